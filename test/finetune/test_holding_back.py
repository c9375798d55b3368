import math
from pathlib import Path

import numpy as np
import pytest

from fastobj_predictor import Frame
from fastobj_predictor.errors import InputError
from fastobj_predictor.finetune import excerpts
from fastobj_predictor.finetune.tuner import BEFORE, choose
from fastobj_predictor.io.frames import Source


class Numbered(Source):
    def __init__(self, first, count):
        self.path, self.first, self.count = Path("numbered"), first, count

    def _read(self):
        return (Frame(np.zeros((2, 2), np.uint8), self.first + i) for i in range(self.count))


@pytest.mark.parametrize("seed", range(5))
def test_every_frame_is_fitted_or_held_back_and_none_is_both(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 20, 4).tolist()
    sources = [Numbered(sum(lengths[:i]), length) for i, length in enumerate(lengths)]
    total = sum(lengths)
    cut = int(rng.integers(total + 1))
    for start, stop in ((0, cut), (cut, total)):
        parts = excerpts.split(sources, lengths, start, stop)
        assert [frame.stamp_ns for part in parts for frame in part] == list(range(start, stop))


def test_the_cut_falls_between_flights_or_else_inside_the_only_one():
    flights = ([1] * 13 + [0] * 4) * 9
    cut = excerpts.find_cut(flights)
    assert flights[cut] == 0 and sum(flights[:cut]) == 6 * 13
    assert excerpts.find_cut([0] * 5 + [1] * 100 + [0] * 5) == 75


def test_reading_ends_once_there_are_enough_detections():
    endless = ((int(index >= 10), 2) for index in range(10**9))
    items, lengths = excerpts.read_enough([Numbered(0, 1)] * 3, endless, lambda count: count)
    assert sum(items) == excerpts.MOST_DETECTIONS and lengths == [10, len(items) - 10, 0]


def test_the_best_variant_that_is_worse_in_nothing_is_chosen():
    errors = {
        BEFORE: {"near": 1.0, "far": 10.0, "missed": 0.0},
        "worse nearby": {"near": 1.01, "far": 1.0, "missed": 0.0},
        "loses the ball": {"near": 0.1, "far": 1.0, "missed": 0.1},
        "gives no forecast": {"near": 0.1, "far": math.inf, "missed": 0.0},
    }
    assert choose(errors, {"missed": 0.02}) == BEFORE
    errors |= {"good": {"near": 1.0, "far": 9.0, "missed": 0.0}, "best": {"near": 0.9, "far": 5.0, "missed": 0.01}}
    assert choose(errors, {"missed": 0.02}) == "best"


def test_nothing_is_chosen_unchecked():
    with pytest.raises(InputError, match="too short"):
        choose({BEFORE: {"far": math.inf, "missed": 0.0}, "new": {"far": 1.0, "missed": 0.0}}, {"missed": 0.02})

from pathlib import Path

import numpy as np
import pytest

from fastobj_predictor.frame import Frame
from fastobj_predictor.imagery.replayed import with_stamped_rate
from fastobj_predictor.io.frames import Source


class Webcam(Source):
    """30 Hz, stamped to the millisecond."""

    path = Path("webcam")

    def _read(self):
        return (Frame(np.zeros((16, 16, 3), np.uint8), round(index / 0.03) * 10**6) for index in range(40))


@pytest.mark.parametrize(("declared", "rate"), [(30.0, 30.0), (60.0, 1000 / 33)])
def test_a_declared_rate_stands_unless_the_stamps_contradict_it(declared, rate):
    source = Webcam()
    source.fps = declared
    source = with_stamped_rate(source)
    assert source.fps == pytest.approx(rate)
    assert len(list(source)) == 40

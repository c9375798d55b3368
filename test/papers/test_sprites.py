import gzip
import struct

import numpy as np
import pytest

from fastobj_predictor.errors import InputError
from fastobj_predictor.papers.sprites import clip_makers, read_digits, shapes_clip

DIGITS = np.arange(1, 21, dtype=np.uint8)[:, None, None] * np.ones((28, 28), np.uint8)
IDX = struct.pack(">4I", 0x803, 20, 28, 28) + DIGITS.tobytes()


def test_each_shape_keeps_its_own_axis_and_its_speed():
    rng = np.random.default_rng(0)
    for _ in range(50):
        clip = shapes_clip(rng, False)
        circle, square, triangle = steps = np.diff(clip.corners, axis=1)
        assert not (circle[:, 0].any() or square[:, 1].any() or clip.bounced)
        assert np.ptp(np.abs(triangle.sum(axis=0))) <= 1
        assert np.abs(steps).max() <= 5
        assert np.ptp(steps, axis=1).max() <= 1
        (x, y), front = clip.corners[2, 3], clip.sprites[2]
        assert np.array_equal(clip.frames[3, y : y + len(front), x : x + len(front)][front > 0], front[front > 0])


def test_open_clips_change_speed_and_sometimes_bounce():
    rng = np.random.default_rng(0)
    clips = [shapes_clip(rng, True) for _ in range(50)]
    assert 5 < sum(clip.bounced for clip in clips) < 45
    assert max(np.ptp(np.diff(clip.corners, axis=1), axis=1).max() for clip in clips if not clip.bounced) > 3


def test_a_users_mnist_reads_in_each_of_its_forms_and_test_digits_are_unseen(tmp_path):
    (tmp_path / "idx").write_bytes(IDX)
    (tmp_path / "idx.gz").write_bytes(gzip.compress(IDX))
    np.savez(tmp_path / "mnist.npz", x_train=DIGITS)
    for name in ("idx", "idx.gz", "mnist.npz"):
        assert np.array_equal(read_digits(str(tmp_path / name)), DIGITS)
    rng, makers = np.random.default_rng(0), clip_makers("mnist", str(tmp_path / "idx"))
    train, test = ({s.max() for _ in range(40) for s in makers[key](rng, False).sprites} for key in ("train", "test"))
    assert train and test and not train & test


@pytest.mark.parametrize("content", [b"", IDX[:-1], struct.pack(">2I", 0x801, 20) + bytes(20)], ids=len)
def test_empty_cut_and_label_files_are_refused(tmp_path, content):
    (tmp_path / "idx").write_bytes(content)
    with pytest.raises(InputError, match="cannot read digits"):
        read_digits(str(tmp_path / "idx"))

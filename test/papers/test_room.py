import numpy as np
import pytest

from fastobj_predictor import InputError
from fastobj_predictor.io.model import load_model
from fastobj_predictor.io.model_folder import open_model
from fastobj_predictor.papers.paper_balls import FTB, SUB_STEPS, ball_clips
from fastobj_predictor.papers.two_frames.room_fit import fit_room
from fastobj_predictor.papers.two_frames.room_model import load_room_model


def test_the_ball_gravity_and_walls_are_recovered_also_from_labels_beside_the_balls_centre(tmp_path):
    clips = ball_clips("ftb", 24, seed=1)
    fit_room(clips | {"positions": clips["positions"] - np.float32([0, 0.4])}, tmp_path / "room", "", 0)
    room, venue = load_room_model(open_model(tmp_path / "room")), load_model(str(tmp_path / "room")).venue
    assert (room.radius, *room.offset) == pytest.approx((FTB.radius, 0, 0.4), abs=0.1)
    pixels = room.radius / venue.lens[4]
    assert venue.mean[:4] * pixels / (room.fps * SUB_STEPS) ** 2 == pytest.approx([0, FTB.gravity, 0, 0], abs=1e-4)
    right, floor = sorted(venue.surfaces, key=lambda surface: surface.normal[0])
    assert (right.point[0] * pixels + 79.5, floor.point[1] * pixels + 59.5) == pytest.approx(FTB.walls[1], abs=0.1)
    assert right.restitution == floor.restitution == FTB.restitution


@pytest.mark.parametrize(
    ("data", "change", "cause"),
    [
        ("fdb2", {}, "one ball"),
        ("fdb1", {"shutter": np.full(2, np.nan)}, "finite"),
        ("fdb1", {"frames": np.zeros((2, 20, 64, 64, 3), np.uint8)}, "nothing but their background"),
    ],
)
def test_clips_that_cannot_be_learned_from_are_refused(tmp_path, data, change, cause):
    with pytest.raises(InputError, match=cause):
        fit_room(ball_clips(data, 2) | change, tmp_path / "room", "", 0)
    assert not (tmp_path / "room").exists()

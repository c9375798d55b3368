import cv2
import numpy as np
import pytest

from fastobj_predictor.gaps.backgrounds import backgrounds_between

TEXTURE = cv2.resize(np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8), (384, 288))


def scene(time):
    """The left half stands still. The right half sinks, and is back where it was at time 1."""
    image = np.roll(TEXTURE, round(16 * time * (1 - time)), 0)
    image[:, :192] = TEXTURE[:, :192]
    return image


@pytest.mark.parametrize("times", [(-0.25, 0, 1, 1.25), (-0.25, 0, 1), (0, 1, 1.25)])
def test_what_turns_back_in_the_gap_is_followed_by_its_speed_outside(times):
    truth = np.array([scene(time) for time in (0.25, 0.5, 0.75)], float)
    curved, straight = (backgrounds_between({time: scene(time) for time in known}, 3) for known in (times, (0, 1)))
    assert np.mean((curved - truth) ** 2) < 0.2 * np.mean((straight - truth) ** 2)


@pytest.mark.parametrize("size", [(8, 8), (48, 1500), (333, 49)])
def test_a_still_scene_of_any_shape_stays_as_it_is(size):
    still = cv2.resize(TEXTURE, size)
    assert np.array_equal(backgrounds_between(dict.fromkeys((-0.5, 0, 1, 1.5), still), 2), [still, still])

"""Markers, the standard messages and the change of frame."""

from dataclasses import replace

import numpy as np
import pytest
from ros_samples import random_result, xyz
from scipy.spatial.transform import Rotation

from fastobj_predictor.io.encodings import stamp_ns
from fastobj_predictor.io.wire import Header
from fastobj_predictor.result import SurfacePatch
from fastobj_predictor.ros import markers, messages
from fastobj_predictor.stabilization.rigid import Rigid

HEADER = Header(5, "camera")


def test_markers_have_unique_ids_and_finite_lifetimes():
    rng = np.random.default_rng(0)
    floor = SurfacePatch(rng.random((4, 2)), rng.random((4, 3)), 0.7)
    drawn = markers.markers_message(HEADER, random_result(rng, count=6), [floor, floor], 0.03).markers
    assert len({(marker.ns, marker.id) for marker in drawn}) == len(drawn)
    assert {marker.ns for marker in drawn} >= {"ball", "path", "uncertainty", "intercept", "bounce", "surface"}
    assert all(stamp_ns(marker.lifetime) > 0 and marker.header.frame_id == "camera" for marker in drawn)
    assert all(marker.frame_locked for marker in drawn)


def test_without_metres_nothing_is_placed_in_space():
    result = random_result(np.random.default_rng(0), metric=False)
    assert [marker.ns for marker in markers.markers_message(HEADER, result, [], None).markers] == ["note"]
    assert not messages.path_message(HEADER, result).poses
    assert messages.point_message(HEADER, result) is messages.intercept_point_message(HEADER, result) is None


def test_only_objects_with_metres_get_markers_and_labels_are_above_in_either_kind_of_frame():
    result, plain = (random_result(np.random.default_rng(1), metric) for metric in (True, False))
    mixed = replace(result, objects=(result.objects[0], *plain.objects[1:]))
    assert "ball" in {marker.ns for marker in markers.markers_message(HEADER, mixed, [], 0.0).markers}
    for z_up, up in ((False, [0, -1, 0]), (True, [0, 0, 1])):
        drawn = {marker.ns: marker for marker in markers.markers_message(HEADER, mixed, [], 0.25, z_up).markers}
        assert {marker.id for marker in drawn.values()} == {result.objects[0].id}
        assert xyz(drawn["intercept_time"].pose.position) - result.objects[0].intercept.position == pytest.approx(up)


def test_the_tube_is_the_90_percent_ellipse_across_the_path():
    centres = np.outer(np.linspace(0, 1, 20), [1, 0, 0])
    corners = markers.tube(centres, np.tile(np.diag([9.0, 0.01, 0.04]), (20, 1, 1)))
    assert (corners[:, 1] / 0.1) ** 2 + (corners[:, 2] / 0.2) ** 2 == pytest.approx(-2 * np.log(0.1), rel=1e-3)
    assert (corners[:, 0].min(), corners[:, 0].max()) == pytest.approx((0, 1))


def test_a_resting_ball_has_a_finite_tube():
    assert np.isfinite(markers.tube(np.ones((5, 3)), np.zeros((5, 3, 3)))).all()


def test_the_standard_messages_follow_the_most_confident_object():
    result = random_result(np.random.default_rng(1))
    best, poses = max(result.objects, key=lambda found: found.confidence), messages.path_message(HEADER, result).poses
    assert xyz(messages.point_message(HEADER, result).point) == list(best.position)
    assert np.array_equal([xyz(pose.pose.position) for pose in poses], best.future.positions)
    assert [(stamp_ns(pose.header.stamp) - result.stamp_ns) / 1e9 for pose in poses] == pytest.approx(best.future.t)
    crossing = messages.intercept_point_message(HEADER, result)
    assert xyz(crossing.point) == list(best.intercept.position)
    assert (stamp_ns(crossing.header.stamp) - result.stamp_ns) / 1e9 == pytest.approx(best.intercept.t)


@pytest.mark.parametrize("seed", range(5))
def test_a_change_of_frame_moves_points_and_only_turns_the_rest(seed):
    rng = np.random.default_rng(seed)
    turn, shift, result = Rotation.from_rotvec(rng.normal(size=3)), rng.normal(size=3), random_result(rng)
    direction = rng.normal(size=3)
    turned = turn.apply(direction)
    for moved, found in zip(Rigid(turn.as_matrix(), shift).apply(result).objects, result.objects):
        assert moved.future.positions == pytest.approx(turn.apply(found.future.positions) + shift)
        variance = direction @ found.future.position_cov @ direction
        assert turned @ moved.future.position_cov @ turned == pytest.approx(variance)
        assert turned @ moved.covariance[3:, 3:] @ turned == pytest.approx(
            direction @ found.covariance[3:, 3:] @ direction
        )
        for new, old in ((moved, found), (moved.intercept, found.intercept), (moved.bounce, found.bounce)):
            assert new is old is None or (new.x, new.y) == (old.x, old.y)
            assert old is None or new.position == pytest.approx(turn.apply(old.position) + shift)
            assert old is None or new.velocity == pytest.approx(turn.apply(old.velocity))

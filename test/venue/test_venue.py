from dataclasses import replace

import numpy as np
import pytest
import yaml
from flights import FLOOR, ROOM, Watcher, at, bounce_time, errors, throw

from fastobj_predictor import InputError
from fastobj_predictor.io.venue_file import load_venue, save_venue
from fastobj_predictor.simulation import flight
from fastobj_predictor.venue.surface import Contact, Surface


def learned_from(room=ROOM, throws=6, watcher=None, **how):
    watcher = watcher or Watcher()
    for seed in range(throws):
        watcher.watch(throw(seed, room, **how))
    return watcher


def foresees_bounce(watcher):
    t, found = watcher.watch(path := throw(99))[5]
    return found.bounce is not None and abs(t + found.bounce.t - bounce_time(path)) < 0.02


def test_a_few_throws_teach_gravity_drag_and_the_floor():
    tilted = np.array([0.1, 0.97, 0.22]) / np.linalg.norm([0.1, 0.97, 0.22])
    venue = learned_from(replace(ROOM, down=tilted, planes=np.array([[*-tilted, -1.3]]), drag=0.08), 8).tracker.venue
    (floor,) = venue.surfaces
    assert np.degrees(np.arccos(venue.down @ tilted)) < 2.5
    assert venue.mean[3] == pytest.approx(0.08, abs=0.02)
    assert floor.point @ tilted == pytest.approx(1.3, abs=0.04)
    assert floor.restitution == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("calibrated", [True, False])
def test_after_a_few_throws_a_bounce_is_forecast_before_it_happens(calibrated):
    watcher = Watcher() if calibrated else Watcher(camera=None)
    assert not foresees_bounce(watcher)
    assert foresees_bounce(learned_from(watcher=watcher, throws=3))


def test_a_wall_is_learned_too():
    room, how = replace(ROOM, planes=np.array([[-1.0, 0, 0, -0.5]])), {"velocity": (6, -3, 0), "seconds": 0.7}
    watcher = learned_from(room, **how)
    assert np.median(errors(watcher.watch(path := throw(99, room, **how)), path, 9)) < 15


def test_a_surface_that_is_gone_is_unlearned():
    watcher = learned_from()
    learned_from(replace(ROOM, planes=FLOOR[:0]), 8, watcher)
    assert not watcher.tracker.venue.surfaces


def test_topspin_is_not_taken_for_a_slippery_floor():
    rng, up = np.random.default_rng(0), np.array([0, -1.0, 0])
    floor = Surface(up, np.array([0, 0.9, 3]), level=True)
    for _ in range(12):
        before, rim = np.array([rng.uniform(4, 6), 3, 0]), np.array([rng.uniform(1.5, 4), 0, 0])
        after = before * (1, -0.8, 1) - 0.3 * (before * (1, 0, 1) - rim)
        floor.add(Contact(floor.point, before, after, np.cross(up, rim), -up))
    assert (floor.friction, floor.spin_coupling) == pytest.approx((0.3, 0.3), abs=0.05)


def test_one_bounce_of_what_may_be_a_hand_is_no_floor():
    venue, down = Watcher().tracker.venue, np.array([0, 1.0, 0])
    bounce = Contact(np.array([0, 0.5, 3]), np.array([1.0, 4, 0]), np.array([1.0, -3, 0]), np.zeros(3), down, False)
    venue.learn_contact(bounce)
    assert not venue.surfaces[0].trusted
    venue.learn_contact(replace(bounce, sure=True))
    assert venue.surfaces[0].trusted


def test_a_bat_is_not_a_wall():
    watcher, air = Watcher(), replace(ROOM, planes=FLOOR[:0])
    for seed in range(6):
        coming = throw(seed, air, (5, -2, 0), seconds=0.4)
        going = flight.fly(air, at(coming, 0.399)[:3], np.array([-7, -1.5, 0]), np.zeros(3), 0.3)
        path = np.vstack([coming, going])
        assert errors(watcher.watch(path)[14:], path, 2).max() < 12
    assert not watcher.tracker.surfaces


def test_gravity_is_found_for_a_camera_on_its_side():
    sideways = replace(ROOM, down=np.array([1.0, 0, 0]), planes=FLOOR[:0])
    venue = learned_from(sideways, 8, velocity=(-3, 2.5, 0), start=(0.3, -1, 2.8), seconds=0.7).tracker.venue
    assert venue.down[0] > 0.99


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("venue") / "hall.yaml"
    save_venue(learned_from().tracker.venue, path)
    return path


def test_a_saved_venue_opens_whole(saved, tmp_path):
    save_venue(load_venue(saved), tmp_path / "again.yaml")
    first, again = (yaml.safe_load(path.read_text()) for path in (saved, tmp_path / "again.yaml"))
    assert again["surfaces"][0].pop("normal") == pytest.approx(first["surfaces"][0].pop("normal"))
    assert again == first


@pytest.mark.parametrize("calibrated", [True, False])
def test_a_saved_venue_forecasts_the_first_bounce_with_or_without_metres(saved, calibrated):
    assert foresees_bounce(Watcher(venue=load_venue(saved), **({} if calibrated else {"camera": None})))


def test_a_version_1_file_opens(tmp_path):
    (tmp_path / "v1.yaml").write_text(
        "format_version: 1\ngravity: [0, 9.81, 0]\ndrag: 0.02\nsize_bias: 0\nlens: [0.859, 0.859, 0, 0, 0.033]\n"
        "metric: true\nsurfaces:\n- {normal: [0, -1, 0], point: [0, 0.9, 2.8], level: true, restitution: 0.75}\n"
    )
    assert foresees_bounce(Watcher(venue=load_venue(tmp_path / "v1.yaml")))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "version 3"),
        ({"gravity": [0, 9.8]}, "gravity must be a list of 3"),
        ({"drag": "nan"}, "drag must be a number"),
        ({"drga": 1}, "drga is not one of"),
        ({"lens": [0, 0, 0, 0, 0]}, "must be positive"),
        ({"surfaces": [{"normal": [0, 1, 0]}]}, "needs a normal and a point"),
        (
            {"surfaces": [{"normal": [0, 1, 0], "point": [0, 1, 2], "restitution": 7}]},
            "restitution must be from 0 to 1",
        ),
    ],
)
def test_a_wrong_file_is_refused_by_name(saved, tmp_path, change, message):
    (tmp_path / "bad.yaml").write_text(yaml.safe_dump(yaml.safe_load(saved.read_text()) | change))
    with pytest.raises(InputError, match=f"bad.yaml.*{message}"):
        load_venue(tmp_path / "bad.yaml")

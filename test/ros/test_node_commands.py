"""The perception node's parameters and services."""

import math

import psutil
import pytest
import yaml
from fastobj_predictor.srv import VenueFile
from node_bench import NODE
from std_srvs.srv import Trigger


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"horizon": 99.0}, "horizon"),
        ({"horizon": math.nan}, "horizon"),
        ({"max_objects": "many"}, "max_objects"),
        ({"max_objects": 129}, "max_objects"),
        ({"plane": [1.0, 2.0]}, "plane takes 4"),
        ({"horizon": 2, "model": "missing"}, "missing"),
        ({"target_frame": "map"}, "read-only"),
    ],
)
def test_a_wrong_parameter_is_refused_with_its_cause(bench, values, words):
    result = bench.rig.set_parameters(NODE, **values)
    assert not result.successful
    assert words in result.reason


def test_a_parameter_takes_effect_while_running(bench, clip):
    assert bench.rig.set_parameters(NODE, horizon=1).successful
    bench.play(clip[:25])
    assert 1.0 <= min(path.future[-1].t for message in bench.predictions for path in message.paths) + 1e-6 < 1.1


def test_reset_forgets_the_tracks(bench, clip):
    assert bench.play(clip[:22])[-1].objects
    assert bench.rig.call(f"{NODE}/reset", Trigger).success
    assert not bench.play(clip[22:23])[0].objects


def test_a_venue_is_saved_and_loaded_again(bench, clip, tmp_path):
    def call(service, name):
        return bench.rig.call(f"{NODE}/{service}_venue", VenueFile, path=str(tmp_path / name))

    def saved(name):
        assert call("save", name).success
        return (tmp_path / name).read_text()

    saved("venue.yaml")
    assert call("load", "venue.yaml").success
    bench.play(clip)
    learned = saved("venue.yaml")
    bench.afresh()
    assert saved("now.yaml") != learned
    assert call("load", "venue.yaml").success
    (tmp_path / "damaged.yaml").write_text("{")
    assert "damaged.yaml" in call("load", "damaged.yaml").message
    assert not call("save", "notes.txt").success
    assert yaml.safe_load(saved("now.yaml"))["gravity"] == pytest.approx(yaml.safe_load(learned)["gravity"])

    limit = psutil.Process(bench.process.pid).rlimit
    limit(psutil.RLIMIT_FSIZE, (10, psutil.RLIM_INFINITY))  # as good as a full disk
    refused = call("save", "venue.yaml")
    limit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert (refused.success, (tmp_path / "venue.yaml").read_text()) == (False, learned)
    bench.says("save_venue failed")

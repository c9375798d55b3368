import numpy as np
import pytest

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.model_folder import Part, digest, open_model, shipped_models, write_card


def make_model(folder, **arrays):
    np.savez(folder / "net.npz", **arrays)
    write_card(folder, "toy", {"net": Part("train", 3, 10, {"loss": 0.5}, {}, {"net.npz": digest(folder / "net.npz")})})
    return folder


def test_half_precision_weights_come_back_single(tmp_path):
    weights = open_model(make_model(tmp_path, w=np.float16([1.5, -2])), "toy").weights("net")
    assert weights["w"].dtype == np.float32
    assert weights["w"].tolist() == [1.5, -2]


@pytest.mark.parametrize("array", [np.array([{}], object), np.array([np.nan]), np.array(["text"])])
def test_pickles_and_other_things_that_are_no_weights_are_refused(tmp_path, array):
    with pytest.raises(InputError, match=r"net\.npz"):
        open_model(make_model(tmp_path, w=array)).weights("net")


def test_changed_and_missing_weights_are_refused(tmp_path):
    model = open_model(make_model(tmp_path, w=np.ones(3)))
    np.savez(tmp_path / "net.npz", w=np.zeros(3))
    with pytest.raises(InputError, match="checksum"):
        model.weights("net")
    (tmp_path / "net.npz").unlink()
    with pytest.raises(InputError, match="has no net"):
        model.weights("net")


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        (b"", "damaged"),
        (b"\xff\x00\x01", "damaged"),
        (b"format_version: one", "damaged"),
        (b"format_version: 1\nkind: toy\nparts: {net: 3}", "damaged"),
        (b"!!python/name:builtins.print", "damaged"),
        (b"format_version: 2", "format version 2"),
    ],
)
def test_bad_cards_are_refused_in_one_line(tmp_path, card, cause):
    (tmp_path / "model.yaml").write_bytes(card)
    with pytest.raises(InputError, match=cause) as refusal:
        open_model(tmp_path)
    assert "\n" not in str(refusal.value)


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="nonesuch is neither"):
        open_model("nonesuch")


def test_shipped_files_are_those_that_their_cards_record():
    for model in map(open_model, shipped_models()):
        for part in model.parts.values():
            assert part.command.startswith("fastobj ")
            assert all(model.file(name).stat().st_size for name in part.files)

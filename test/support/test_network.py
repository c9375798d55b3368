import numpy as np
import pytest
import torch

from fastobj_predictor.errors import InputError
from fastobj_predictor.perception import crops
from fastobj_predictor.perception.encoder import ENCODER, PRECLASSIFIER, SIDES, Encoder
from fastobj_predictor.support import network
from fastobj_predictor.training.encoder import EncoderNetwork


def inputs(part, count):
    return torch.randn(count, SIDES[part], SIDES[part], crops.CHANNELS), torch.randn(count, crops.FEATURES)


@pytest.mark.parametrize("part", [ENCODER, PRECLASSIFIER])
@pytest.mark.parametrize("count", [1, 2, 7])
def test_it_gives_what_torch_gives(part, count):
    torch.manual_seed(count)
    trained = EncoderNetwork(part)
    with torch.no_grad():
        trained(*inputs(part, 9))  # so that the batch norms have something to fold in
        images, features = inputs(part, count)
        expected = trained.eval()(images, features).numpy()
    ours = network.run(Encoder(part, trained.layers()).network, images.numpy(), features.numpy())
    assert ours == pytest.approx(expected, abs=1e-5)


def test_layers_of_any_width_work():
    rng = np.random.default_rng(0)
    shapes = {"0.weight": (7, 2 * 2 * 3 + 1), "0.bias": (7,), "1.weight": (5, 7), "1.bias": (5,)}
    w = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    images, features = rng.normal(size=(3, 2, 2, 3)).astype(np.float32), np.ones((3, 1), np.float32)
    hidden = np.hstack([images.reshape(3, -1), features]) @ w["0.weight"].T + w["0.bias"]
    expected = np.maximum(hidden, 0) @ w["1.weight"].T + w["1.bias"]
    assert network.run(network.pack(w, 2, 3, 1, 5), images, features) == pytest.approx(expected, abs=1e-4)


def test_weights_that_do_not_fit_together_are_refused():
    layers = EncoderNetwork(PRECLASSIFIER).eval().layers()
    for name, array in layers.items():
        cut = array[..., :-1] if array.ndim else np.array(0)
        for damaged in ({**layers, name: cut}, {key: layers[key] for key in layers if key != name}):
            with pytest.raises(InputError, match="damaged"):
                Encoder(PRECLASSIFIER, damaged)

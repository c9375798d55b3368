import numpy as np
import pytest
import torch

from fastobj_predictor.benchmarks.sprites import MODEL, marks, measure
from fastobj_predictor.papers.inbetween_model import InbetweenModel
from fastobj_predictor.papers.inbetween_networks import Generator, Layers
from fastobj_predictor.papers.inbetween_transforms import Motion, Outline
from fastobj_predictor.papers.matching import propose, shifted
from fastobj_predictor.papers.sprites import clip_makers
from fastobj_predictor.papers.tensors import to_tensor


def squares(*placed):
    """An image of squares of 12, 15 and 18 px, each given as a colour and a corner."""
    image = np.zeros((64, 64, 3), np.uint8)
    for side, (colour, (x, y)) in zip((12, 15, 18), placed):
        image[y : y + side, x : x + side] = colour
    return image


def test_correlation_finds_any_shift():
    random = torch.Generator().manual_seed(0)
    images = torch.rand(8, 1, 1, 64, 64, generator=random)
    shifts = torch.randint(-22, 23, (8, 1, 2), generator=random)
    assert torch.equal(propose(images[:, 0], shifted(images, shifts)[:, 0], 3).shift[:, :1], shifts)


@pytest.mark.parametrize("colours", [[(255, 0, 0), (255, 20, 0), (0, 0, 255)], [(255, 255, 255)] * 3])
def test_each_sprite_gets_a_layer_whether_or_not_their_colours_differ(colours):
    corners = np.array([[(4, 4), (40, 8), (20, 36)], [(13, 4), (40, 25), (9, 45)]])
    start, end = (to_tensor(squares(*zip(colours, places)))[None] for places in corners)
    assert sorted(propose(start, end, 3).shift[0].tolist()) == sorted((corners[1] - corners[0]).tolist())


def test_no_mask_takes_pixels_of_another_colour():
    torch.manual_seed(0)
    generator = Generator(3)
    generator.masks[-1].weight.data *= 1000
    layers = generator.read(*to_tensor(clip_makers("shapes")["test"](np.random.default_rng(0), True).frames[::4, None]))
    assert torch.allclose(layers.whole[:, :, :3], layers.whole[:, :, 3:] * layers.tint[..., None, None], atol=1e-5)


def test_a_transform_moves_a_layer_and_deforms_it_about_its_centre():
    layer = torch.zeros(1, 1, 2, 64, 64)
    layer[..., 10:14, 20:24] = 1
    low, high = torch.tensor([[[[20, 10]]], [[[24, 14]]]])
    layers = Layers(layer, layer, None, Outline(None, low, high, None, None))
    motion = Motion(torch.tensor([[[7.0, 30.0]]]), torch.tensor([[[[0.5, 0], [0, 0]]]]), torch.zeros(1, 1))
    y, x = (Generator(1).draw(layers, motion)[0, 0] > 0.5).nonzero().T
    assert (x.min(), x.max(), y.min(), y.max()) == (25, 32, 40, 43)


@pytest.mark.parametrize("open_ended", [False, True])
@pytest.mark.parametrize("name", ["shapes", "mnist"])
def test_the_shipped_models_hold_their_marks(name, open_ended):
    if name == "mnist":
        pytest.importorskip("mlxtend")
    rng, make = np.random.default_rng(6), clip_makers(name)["test"]
    clips = [make(rng, open_ended) for _ in range(48)]  # the ratios are then good to 0.04
    figures = measure(InbetweenModel(name), clips)
    _, ratio, most = marks(figures, open_ended)
    assert figures[MODEL]["whole"] > 0.9
    assert figures[MODEL]["diversity"] > 0.05
    assert not open_ended or figures[MODEL]["bounce"] > 0.6
    assert ratio <= most


@pytest.mark.parametrize("frames", [1, 4, 7])
def test_a_gap_of_any_length_is_crossed_at_an_even_pace(frames):
    start, end = (squares(((255, 0, 80), (x, 26))) for x in (18, 34))
    columns = InbetweenModel("shapes").sample(start, end, frames, 16)[..., 0].sum(axis=2)
    centres = np.median(columns @ np.arange(64) / columns.sum(axis=2), axis=0)
    assert centres == pytest.approx(np.linspace(23.5, 39.5, frames + 2)[1:-1], abs=2)

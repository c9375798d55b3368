from dataclasses import replace

import numpy as np
import pytest

from fastobj_predictor import Camera
from fastobj_predictor.simulation import ball, throws

WIDE = Camera(320, 240, 130.0, 130.0, 159.5, 119.5)
WHITE = ball.Paint(np.full(3, 255.0), np.zeros(3), shading=0.0)
RADIUS = 0.1


def painted(look, centre, wall=0):
    image = np.full((WIDE.height, WIDE.width, 3), wall, np.uint8)
    ball.paint(image, look, throws.project(WIDE, np.array([centre], float), RADIUS), np.zeros(1), camera=WIDE)
    return image[..., 1].astype(int)


def traced(centre):
    """How far each pixel's ray passes from the centre, in radii, and the normal where it meets the sphere."""
    y, x = np.indices((WIDE.height, WIDE.width))
    rays = np.stack([(x - WIDE.cx) / WIDE.fx, (y - WIDE.cy) / WIDE.fy, np.ones(x.shape)], -1)
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    miss = np.linalg.norm(np.cross(rays, centre), axis=-1) / RADIUS
    distance = rays @ centre - RADIUS * np.sqrt(np.maximum(1 - miss**2, 0))
    return miss, (rays * distance[..., None] - centre) / RADIUS


@pytest.mark.parametrize("centre", [(0, 0, 1), (0.6, -0.4, 0.7), (0.03, 0.02, 0.16)], ids=["axis", "corner", "near"])
def test_the_outline_is_that_of_a_ray_traced_sphere(centre):
    covered, inside = (painted(WHITE, centre) / 255) ** ball.GAMMA > 0.5, traced(centre)[0] < 1
    assert (covered != inside).sum() < 0.005 * inside.sum()


@pytest.mark.parametrize("lamp", [(1.0, 0.0, 0.0), (0.0, 0.6, -0.8), (-0.8, 0.0, 0.6)])
def test_the_shading_follows_lamberts_law_from_any_side(lamp):
    centre = (0.3, -0.2, 0.5)
    miss, normals = traced(centre)
    expected = 255 * (0.2 + 0.8 * np.maximum(normals @ lamp, 0)) ** (1 / ball.GAMMA)
    assert np.abs(painted(replace(WHITE, shading=0.8, lamp=lamp), centre) - expected)[miss < 0.9].max() < 1


def test_the_highlight_is_where_the_lamp_is_mirrored_into_the_lens():
    centre, lamp = np.array([0.3, -0.2, 0.5]), (-0.6, 0.0, -0.8)
    image = painted(replace(WHITE, colour=np.zeros(3), gloss=1.0, lamp=lamp), centre)
    normal = traced(centre)[1].reshape(-1, 3)[image.argmax()]
    ray = (centre + RADIUS * normal) / np.linalg.norm(centre + RADIUS * normal)
    assert (ray - 2 * (ray @ normal) * normal) @ lamp > 0.99


def test_a_seam_marks_a_thin_line():
    centre = (0, 0, 0.4)
    assert 0.02 < np.mean(painted(replace(WHITE, seam=0.08), centre)[traced(centre)[0] < 0.95] < 128) < 0.15


def test_the_unlit_side_of_a_matching_ball_is_lost_against_the_wall():
    centre, look = (0, 0, 0.4), ball.matching(replace(WHITE, shading=0.7, lamp=(1.0, 0.0, 0.0)), np.full(3, 100.0), 0)
    changed = np.abs(painted(look, centre, wall=100) - 100)
    assert changed[:, :160].max() <= 1 and changed[:, 160:].max() > 50

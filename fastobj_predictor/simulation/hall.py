"""A ray-traced hall with a textured floor, walls and near pillars, which shows true parallax to a camera that moves."""

import cv2
import numpy as np

from fastobj_predictor.camera import Camera
from fastobj_predictor.simulation.backdrop import blotches, random_backdrop
from fastobj_predictor.support.arrays import Array, Image
from fastobj_predictor.support.compiled import kernel

# In metres of the world frame, whose floor is z = 0. Balls fly along x, or across it at 2 to 3 m.
CORNERS = np.array([[-3.0, -4.0, 0.0], [7.0, 4.0, 4.5]])
PILLARS = np.array([[1.8, 0.85, 0.06], [2.0, -0.95, 0.06], [5.4, 1.1, 0.2]])  # x, y and radius
TEXELS, TEXEL_M, LEVELS = 512, 0.012, 6  # each level of a texture is twice as blurred as the last
_SUBPIXELS = np.array([[-1, 0], [0, 1], [1, -1]]) / 3


class Hall:
    """Dim, so that ordinary balls stand out."""

    SAMPLES = len(_SUBPIXELS)

    def __init__(self, rng: np.random.Generator) -> None:
        self._textures = np.array([_texture(rng) for _ in range(4)])  # walls across x, across y, the floor, pillars

    def render(self, camera: Camera, poses: Array) -> tuple[Image, Array]:
        """The image, and depth in metres, from SAMPLES poses (4 x 4) through the exposure."""
        light = np.zeros((camera.height, camera.width, 3), np.float32)
        depths = np.empty((self.SAMPLES, camera.height, camera.width), np.float32)
        for pose, (dx, dy), depth in zip(poses, _SUBPIXELS, depths):
            rays = pose[:3, :3] @ np.linalg.inv(camera.matrix) @ [[1, 0, dx], [0, 1, dy], [0, 0, 1]]
            _trace(pose[:3, 3].copy(), rays, camera.fx, CORNERS, PILLARS, self._textures, light, depth)
        return np.asarray(cv2.convertScaleAbs(light, alpha=1 / self.SAMPLES), np.uint8), depths[self.SAMPLES // 2]


def _texture(rng: np.random.Generator) -> Array:
    size = np.array([TEXELS, TEXELS])
    tiles = cv2.resize(rng.normal(0, 9, (16, 16)), (TEXELS, TEXELS), interpolation=cv2.INTER_NEAREST)[..., None]
    sharp = 0.3 * random_backdrop(rng, TEXELS, TEXELS) + [56, 52, 48] + tiles + 3 * blotches(rng, size, 6, 1)
    levels = [np.tile(sharp.clip(0, 255).astype(np.uint8), (2, 2, 1))]  # it repeats, so it is blurred across its seams
    for _ in range(LEVELS - 1):
        levels.append(cv2.pyrDown(levels[-1]))
    middle = slice(TEXELS // 2, TEXELS // 2 + TEXELS + 1)
    return np.array([cv2.resize(level, (2 * TEXELS, 2 * TEXELS))[middle, middle] for level in levels])


@kernel
def _trace(
    origin: Array,
    rays: Array,
    focal: float,
    corners: Array,
    pillars: Array,
    textures: Array,
    light: Array,
    depth: Array,
) -> None:
    """Add what each pixel's ray meets to `light`. `rays` takes a pixel to its ray, of unit depth."""
    ray = np.empty(3)
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            far, surface = np.inf, 0
            for i in range(3):
                ray[i] = rays[i, 0] * x + rays[i, 1] * y + rays[i, 2] + 1e-12
                to_wall = (corners[1 if ray[i] > 0 else 0, i] - origin[i]) / ray[i]
                if to_wall < far:
                    far, surface = to_wall, i
            across, up = 1 if surface == 0 else 0, 1 if surface == 2 else 2
            u, v, facing = origin[across] + far * ray[across], origin[up] + far * ray[up], abs(ray[surface])
            flat = ray[0] ** 2 + ray[1] ** 2
            for k in range(len(pillars)):
                px, py, radius = pillars[k, 0] - origin[0], pillars[k, 1] - origin[1], pillars[k, 2]
                along = (px * ray[0] + py * ray[1]) / flat
                inside = along**2 - (px * px + py * py - radius**2) / flat
                if inside > 0 and 0 < along - np.sqrt(inside) < far:
                    far, surface, facing = along - np.sqrt(inside), 3, np.sqrt(inside) * flat / radius
                    u, v = k + radius * np.arctan2(py - far * ray[1], px - far * ray[0]), origin[2] + far * ray[2]
            depth[y, x], footprint, level = far, far / focal / np.sqrt(facing) / TEXEL_M, 0
            while footprint > 2 and level < LEVELS - 1:
                footprint, level = footprint / 2, level + 1
            u, v = u / TEXEL_M + 8 * TEXELS, v / TEXEL_M + 8 * TEXELS
            column, row, right, down = int(u) % TEXELS, int(v) % TEXELS, u - int(u), v - int(v)
            for c in range(3):
                for j in range(2):
                    left = textures[surface, level, row + j, column, c] * (1 - right)
                    mixed = left + textures[surface, level, row + j, column + 1, c] * right
                    light[y, x, c] += mixed * (down if j else 1 - down)

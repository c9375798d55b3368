"""Draws a result on its image, for people to look at."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from fastobj_predictor.result import Event, InferredObject, Result, SurfacePatch, TrackedObject
from fastobj_predictor.support.arrays import Array, Image

CHI2_90 = 4.605  # the squared Mahalanobis radius that holds 90 % of a 2D Gaussian
Colour = tuple[int, int, int]
# BGR: bright, and distinct under the common kinds of colour blindness.
_COLOURS = ((0, 200, 255), (255, 200, 70), (140, 230, 0), (220, 130, 255), (70, 245, 245), (60, 120, 255))
_SURFACE, _INK = (235, 235, 235), (20, 20, 20)
_ELLIPSES = 5  # along each path; more would hide the image
_SHIFT = 4  # OpenCV draws in sixteenths of a pixel
_FAR_PX = 20_000  # beyond any image, and within the range of OpenCV's fixed-point drawing
_BASE_SIDE_PX = 480  # lines are 1 px wide on an image this high, and grow with it
_RING = np.exp(2j * np.pi * np.arange(32) / 32).view(float).reshape(-1, 2)


def colour_of(identity: int) -> Colour:
    """The BGR colour in which an object is drawn."""
    return _COLOURS[identity % len(_COLOURS)]


def draw(image: Image, result: Result, surfaces: Iterable[SurfacePatch] = ()) -> Image:
    """A BGR copy of the image with streaks, ids, forecast paths, 90 % ellipses, surfaces, bounces and intercepts."""
    canvas = np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), np.uint8) if image.ndim == 2 else image.copy()
    for surface in surfaces:
        a, b, c, d = surface.pixels
        lines(canvas, [surface.pixels], _SURFACE, closed=True)
        lines(canvas, [np.array([a, c]), np.array([b, d])], _SURFACE)
    for found in result.objects:
        _draw_object(canvas, found)
    return canvas


def lines(image: Image, paths: Sequence[Array], colour: Colour, weight: int = 1, closed: bool = False) -> None:
    """Draw (N, 2) paths in place, at sub-pixel positions."""
    fixed = [(path.clip(-_FAR_PX, _FAR_PX) * 2**_SHIFT).astype(np.int32) for path in paths if np.isfinite(path).all()]
    cv2.polylines(image, fixed, closed, colour, round(weight * _scale(image)), cv2.LINE_AA, _SHIFT)


def caption(image: Image, text: str, x: float, y: float, colour: Colour = _SURFACE) -> None:
    """Write ASCII text in place on a dark plate, moved as far as it takes to stay inside the image."""
    scale = _scale(image)
    size, weight, margin = 0.42 * scale, round(scale), round(3 * scale)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, weight)
    left = int(max(min(x, image.shape[1] - width - margin), margin))
    bottom = int(max(min(y, image.shape[0] - margin), height + margin))
    cv2.rectangle(image, (left - margin, bottom - height - margin), (left + width + margin, bottom + margin), _INK, -1)
    cv2.putText(image, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, size, colour, weight, cv2.LINE_AA)


def ring(centre: Array | tuple[float, float], radius: float) -> Array:
    """The outline of a circle."""
    return _RING * radius + centre


def _scale(image: Image) -> float:
    return max(min(image.shape[:2]) / _BASE_SIDE_PX, 1.0)


def _draw_object(image: Image, found: TrackedObject) -> None:
    colour, path, scale = colour_of(found.id), found.future, _scale(image)
    every = max(len(path.t) // _ELLIPSES, 1)
    ellipses = [_ellipse(cov) + centre for centre, cov in zip(path.pixels[::-every], path.cov[::-every])]
    # An ellipse larger than the image says nothing that can be seen, and is dear to draw.
    lines(image, [e for e in ellipses if np.ptp(e, axis=0).max() < max(image.shape)], colour, closed=True)
    lines(image, [np.vstack([(found.x, found.y), path.pixels])], colour, 2 if found.seen else 1)
    clear = found.radius + 2 * scale  # the outline leaves the object itself in view
    outline = _outline(found.streak, clear) if found.seen and len(found.streak) else ring((found.x, found.y), clear)
    lines(image, [outline], colour, closed=True)
    text = f"#{found.id}" + ("" if found.seen else " inferred" if isinstance(found, InferredObject) else " unseen")
    if found.velocity is not None and found.seen:
        text += f" {np.linalg.norm(found.velocity):.1f} m/s"
    caption(image, text, found.x + clear, found.y - clear - 6 * scale, colour)
    _draw_event(image, found.bounce, _RING[::8], "bounce", colour)
    _draw_event(image, found.intercept, _RING[4::8], "intercept", colour)


def _draw_event(image: Image, event: Event | None, shape: Array, name: str, colour: Colour) -> None:
    if event and 0 <= event.x < image.shape[1] and 0 <= event.y < image.shape[0]:
        size = 7 * _scale(image)
        lines(image, [shape * size + (event.x, event.y)], colour, 2, closed=True)
        caption(image, f"{name} {event.t:.2f} s", event.x + 2 * size, event.y + 3 * size, colour)


def _ellipse(cov: Array) -> Array:
    """The 90 % outline about 0: a circle through the covariance's Cholesky factor."""
    xx, xy, yy = (float(value) for value in cov)
    lean = xy / math.sqrt(xx) if xx > 0 else 0.0
    factor = [[math.sqrt(max(xx, 0.0)), lean], [0.0, math.sqrt(max(yy - lean * lean, 0.0))]]
    return _RING @ factor * math.sqrt(CHI2_90)


def _outline(streak: Array, radius: float) -> Array:
    """The edge of the area that a disc sweeps along a path."""
    centres = streak[:, 0] + 1j * streak[:, 1]
    ahead = np.exp(1j * np.angle(np.gradient(centres))) if len(centres) > 1 else np.ones(1)
    side, cap = 1j * radius * ahead, np.exp(-1j * np.linspace(0, np.pi, 9))
    edge = [centres + side, centres[-1] + side[-1] * cap, (centres - side)[::-1], centres[0] - side[0] * cap]
    return np.concatenate(edge).view(float).reshape(-1, 2)

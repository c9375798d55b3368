"""A result as RViz markers: each ball, its path in a tube of uncertainty, its intercept, surfaces and cameras."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from fastobj_predictor.camera import Camera
from fastobj_predictor.imagery.overlay import CHI2_90, Colour, colour_of
from fastobj_predictor.io.wire import Header
from fastobj_predictor.result import Result, SurfacePatch, TrackedObject
from fastobj_predictor.ros.messages import header_message, points
from fastobj_predictor.support.arrays import Array

LIFETIME_NS = 250_000_000  # outlasts a frame of any useful camera, so nothing flickers and nothing lingers
TUBES = 4  # each takes about a millisecond to build, so only the most confident objects get one
RINGS, SIDES = 13, 8
ARROW_S = 0.04  # an event's arrow is the travel of this long
UNSIZED_RADIUS_M = 0.03  # for drawing a flight that has metres before the size has been learned
FRUSTUM_M = 0.25  # the depth to which a camera's view is drawn
NO_METRES = "no metres yet: they need camera_info, and a few throws unless ball or object_radius is set"
_GREY = (200, 200, 200)


def markers_message(
    header: Header,
    result: Result,
    surfaces: Sequence[SurfacePatch],
    radius_m: float | None,
    z_up: bool = False,
    cameras: Mapping[str, tuple[Camera, Array]] | None = None,
) -> MarkerArray:
    """Without `radius_m` or an object in metres, a note is all there is to show. Optical frames are not `z_up`.

    `cameras` are each one's calibration and 4 x 4 pose, by name.
    """
    placed = [found for found in result.objects if found.position is not None]
    if not (radius_m or placed):
        markers = [_marker("note", 0, Marker.TEXT_VIEW_FACING, _GREY, 1.0, 0.1, text=textwrap.fill(NO_METRES, 40))]
    else:
        radius_m = radius_m or UNSIZED_RADIUS_M
        ranked = sorted(placed, key=lambda found: -found.confidence)
        up = np.array([0.0, 0.0, 1.0] if z_up else [0.0, -1.0, 0.0])
        markers = [marker for rank, found in enumerate(ranked) for marker in _object(found, radius_m, up, rank < TUBES)]
        for index, surface in enumerate(surfaces):
            if surface.corners is not None:
                face, edge = points(surface.corners[[0, 1, 2, 0, 2, 3]]), points(surface.corners[[0, 1, 2, 3, 0]])
                markers.append(_marker("surface", index, Marker.TRIANGLE_LIST, _GREY, 0.3, 1.0, points=face))
                markers.append(_marker("surface_edge", index, Marker.LINE_STRIP, _GREY, 1.0, radius_m / 4, points=edge))
    markers += [_frustum(name, camera, pose) for name, (camera, pose) in (cameras or {}).items()]
    stamped = header_message(header)
    for marker in markers:
        marker.header = stamped
    return MarkerArray(markers=markers)


def tube(centres: Array, covariances: Array) -> Array:
    """Triangles, as (3 M, 3) corners, around a path. Across the path, 90 % of the probability is inside them."""
    chosen = np.unique(np.linspace(0, len(centres) - 1, RINGS).round().astype(int))
    # A flight lies nearly in a plane, whose normal is across the path everywhere, so the rings do not twist.
    normal = np.linalg.svd(centres - centres.mean(0))[2][-1]
    across = np.cross(np.gradient(centres, axis=0)[chosen], normal)
    across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-12)
    axes = np.stack([across, np.broadcast_to(normal, across.shape)], axis=1)
    values, vectors = np.linalg.eigh(axes @ covariances[chosen] @ axes.transpose(0, 2, 1))
    root = (vectors * np.sqrt(CHI2_90 * values.clip(0))[:, None]) @ vectors.transpose(0, 2, 1)
    circle = np.exp(2j * np.pi * np.arange(SIDES) / SIDES).view(float).reshape(-1, 2)
    ring = centres[chosen, None] + circle @ root @ axes
    turned = np.roll(ring, -1, axis=1)
    return np.stack([ring[:-1], ring[1:], turned[:-1], turned[:-1], ring[1:], turned[1:]], axis=2).reshape(-1, 3)


def _object(found: TrackedObject, radius_m: float, up: Array, with_tube: bool) -> Iterator[Marker]:
    path, covariances = found.future.positions, found.future.position_cov
    if found.position is None or path is None or covariances is None:
        return
    colour, opacity, here = colour_of(found.id), 1.0 if found.seen else 0.4, points(found.position)
    yield _marker("ball", found.id, Marker.SPHERE, colour, opacity, 2 * radius_m, pose=Pose(position=here[0]))
    yield _marker("path", found.id, Marker.LINE_STRIP, colour, opacity, radius_m / 3, points=here + points(path))
    if with_tube and len(path) > 1:
        corners = points(tube(path, covariances))
        yield _marker("uncertainty", found.id, Marker.TRIANGLE_LIST, colour, 0.4, 1.0, points=corners)
    for name, event in (("intercept", found.intercept), ("bounce", found.bounce)):
        if event and event.position is not None and event.velocity is not None:
            ends = points(np.array([event.position - ARROW_S * event.velocity, event.position]))
            arrow = _marker(name, found.id, Marker.ARROW, colour, opacity, radius_m, points=ends)
            arrow.scale = Vector3(x=radius_m / 2, y=1.5 * radius_m, z=0.0)  # shaft, head, and a head of usual length
            yield arrow
            above = Pose(position=points(event.position + 4 * radius_m * up)[0])
            label = {"pose": above, "text": f"{name}\n{event.t:.2f}s"}
            yield _marker(f"{name}_time", found.id, Marker.TEXT_VIEW_FACING, colour, opacity, 2 * radius_m, **label)


def _frustum(name: str, camera: Camera, pose: Array) -> Marker:
    """A pyramid of its view, with a peak on the image's top edge."""
    outline = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0.5, -0.3)]) * (camera.width, camera.height)
    rays = np.column_stack([outline, np.ones(len(outline))]) @ np.linalg.inv(camera.matrix).T
    corners = np.vstack([FRUSTUM_M * rays, np.zeros(3)]) @ pose[:3, :3].T + pose[:3, 3]
    ends = points(corners[[0, 1, 1, 2, 2, 3, 3, 0, 0, 4, 4, 1, 5, 0, 5, 1, 5, 2, 5, 3]])
    return _marker(f"camera {name}", 0, Marker.LINE_LIST, _GREY, 1.0, FRUSTUM_M / 40, points=ends)


def _marker(name: str, number: int, shape: int, colour: Colour, opacity: float, size: float, **rest: Any) -> Marker:
    blue, green, red = (value / 255 for value in colour)
    return Marker(
        ns=name,
        id=number % 2**31,
        type=shape,
        color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
        scale=Vector3(x=size, y=size, z=size),
        frame_locked=True,  # or RViz hides it whenever a moving frame's transform comes later than the image
        lifetime=Duration(nanosec=LIFETIME_NS),
        **rest,
    )

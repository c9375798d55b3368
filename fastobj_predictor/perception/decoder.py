"""The motion decoder: the blur model, which refinement, masking and drawing all share.

In linear light, pixel = background + coverage x (colour - background), where coverage is the share of the exposure
for which the object is over the pixel. The object's edge falls linearly in distance squared, from r² - 2rw to
r² + 2rw: its area is exactly pi r², and its integral along a straight leg has a closed form. Distances are measured
so that a sphere's ellipse, off the lens's axis, is round.

A lit sphere's brightness is nearly quadratic in its normal, whatever the lights. So the colour is multiplied by a
quadratic in the place (x, y) on the disc, in radii. Its terms are the patterns 1, 1 - 2x² - 2y², x, y,
x² - y² and 2xy, and blur acts on each alone.
"""

import numpy as np

from fastobj_predictor.perception.detection import GAMMA, Detection, Shading, colour_of, geometry_of, shading_of
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, inlined, kernel

LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)

# Points are worked on in a flat buffer of rows of one fixed length, so the compiler sees that rows do not overlap.
CAPACITY = 1040  # not a power of two, or the rows would share cache lines
AT_X, AT_Y = 0, CAPACITY
PATTERNS = 6
COVERAGE = 2 * CAPACITY  # the first of the rows of the blurred patterns
GRADIENT = COVERAGE + PATTERNS * CAPACITY  # eight rows: d coverage / d (the path's coefficients, radius, softness)
BUFFER_SIZE = GRADIENT + 8 * CAPACITY

# The model's parameters: three xy coefficients of the path, then these. The coverage depends on those before COLOUR.
SLOPE, BEND, RADIUS, SOFTNESS, COLOUR, SHADING, PARAMETERS = 2, 4, 6, 7, 8, 11, 16
RADIAL, ELONGATION = PARAMETERS, PARAMETERS + 2  # these may follow, and are not fitted


@kernel
def parameters_of(d: Detection) -> Array:
    """As `sweep` takes them."""
    outline = d.radial_x, d.radial_y, d.elongation
    return np.array((*geometry_of(d), d.softness, *colour_of(d), *shading_of(d), *outline))


@inlined
def shading_in(numbers: Array) -> Shading:
    s = numbers[SHADING:]
    return f32(s[0]), f32(s[1]), f32(s[2]), f32(s[3]), f32(s[4])


@inlined
def lit(buffer: Array, i: int, shading: Shading) -> float:
    """The share of its colour that the object gives to a point that has been swept."""
    total = buffer[COVERAGE + i] + shading[0] * buffer[COVERAGE + CAPACITY + i]
    total += shading[1] * buffer[COVERAGE + 2 * CAPACITY + i] + shading[2] * buffer[COVERAGE + 3 * CAPACITY + i]
    return total + shading[3] * buffer[COVERAGE + 4 * CAPACITY + i] + shading[4] * buffer[COVERAGE + 5 * CAPACITY + i]


def to_levels(linear: Array) -> Array:
    """Linear light, as 0 to 255."""
    return np.asarray(255 * np.clip(linear, 0, 1) ** (1 / GAMMA))


def straight_legs(points: int) -> Array:
    """The shape of a path whose three coefficients are Legendre's, as equal legs. See `sweep`."""
    tau = np.linspace(-1, 1, points)
    return np.column_stack([tau, np.ones(points), tau, 1.5 * tau**2 - 0.5])


ARC = straight_legs(5)


@inlined
def _chord(square: float, u: float, length: float) -> tuple[float, float, float, float, float, float]:
    """Over the part of a leg within a circle: the integrals of 1, t, t², f = half chord² - t², t f and t² f."""
    square = max(square, f32(0))
    half = np.sqrt(square)
    low, high = max(min(u - length, half), -half), max(min(u, half), -half)
    m0, squares, both = high - low, low * low + high * high, low * high
    m1, m2 = m0 * (low + high) * f32(0.5), m0 * (squares + both) * f32(1 / 3)
    m4 = m0 * (squares * (squares + both) - both * both) * f32(0.2)
    return m0, m1, m2, square * m0 - m2, m1 * (square - f32(0.5) * squares), square * m2 - m4


@inlined
def _rounded(x: float, y: float, nx: float, ny: float, squash: float) -> tuple[float, float]:
    """A vector, with a share of its part along n taken away."""
    part = squash * (x * nx + y * ny)
    return x - part * nx, y - part * ny


@kernel
def sweep(buffer: Array, count: int, shape: Array, numbers: Array) -> None:
    """Fill in the blurred patterns at the buffer's first `count` points, and the gradient of the coverage.

    `numbers` are three xy coefficients, the radius and the softness. Each row of `shape` is a corner of the path:
    its time from -1 to 1, and the weights of the three coefficients in its position.
    """
    for row in range(COVERAGE, BUFFER_SIZE, CAPACITY):
        buffer[row : row + count] = 0
    radius, softness = f32(numbers[RADIUS]), f32(numbers[SOFTNESS])
    edge = f32(2) * radius * softness
    outer, inner = radius * radius + edge, radius * radius - edge
    nx, ny, squash, per_radius = f32(1), f32(0), f32(0), f32(1) / radius
    if len(numbers) > ELONGATION:
        nx, ny, squash = f32(numbers[RADIAL]), f32(numbers[RADIAL + 1]), f32(1 - 1 / numbers[ELONGATION])
    for leg in range(len(shape) - 1):
        a0, a1, a2 = f32(shape[leg, 1]), f32(shape[leg, 2]), f32(shape[leg, 3])
        d0, d1, d2 = f32(shape[leg + 1, 1] - a0), f32(shape[leg + 1, 2] - a1), f32(shape[leg + 1, 3] - a2)
        ax = f32(a0 * numbers[0] + a1 * numbers[2] + a2 * numbers[4])
        ay = f32(a0 * numbers[1] + a1 * numbers[3] + a2 * numbers[5])
        dx = f32(d0 * numbers[0] + d1 * numbers[2] + d2 * numbers[4])
        dy = f32(d0 * numbers[1] + d1 * numbers[3] + d2 * numbers[5])
        dx, dy = _rounded(dx, dy, nx, ny, squash)
        true_length = np.hypot(dx, dy)
        ex, ey = (dx / true_length, dy / true_length) if true_length > 1e-4 else (f32(1), f32(0))
        length = max(true_length, f32(0.03) * radius)  # single precision cannot integrate over less
        (ux, uy), (vx, vy) = _rounded(ex, ey, nx, ny, squash), _rounded(-ey, ex, nx, ny, squash)
        lead, cos, sin = f32(0.5) * (length - true_length), ex * ex - ey * ey, f32(2) * ex * ey
        scale = f32((shape[leg + 1, 0] - shape[leg, 0]) / 2 / (2 * edge * length))
        twice, per_length, per_edge = f32(2) * scale, f32(1) / length, f32(1) / edge
        for i in range(count):
            x, y = buffer[AT_X + i] - ax, buffer[AT_Y + i] - ay
            u, v = x * ux + y * uy + lead, x * vx + y * vy
            o0, o1, o2, o_area, o_first, o_second = _chord(outer - v * v, u, length)
            i0, i1, i2, i_area, i_first, i_second = _chord(inner - v * v, u, length)
            m0, m1, m2, cover = o0 - i0, o1 - i1, o2 - i2, scale * (o_area - i_area)
            # Along and across: the derivative for moving the whole leg, and for moving its far end alone.
            whole_u, whole_v = twice * m1, twice * v * m0
            end_u, end_v = twice * per_length * (u * m1 - m2), twice * per_length * v * (u * m0 - m1)
            whole_x, whole_y = whole_u * ux + whole_v * vx, whole_u * uy + whole_v * vy
            end_x, end_y = end_u * ux + end_v * vx, end_u * uy + end_v * vy
            by_edge = scale * (o0 + i0) - cover * per_edge
            buffer[COVERAGE + i] += cover
            # The moments of the place on the disc, along the leg and across it, and then in x and y.
            along, across = scale * (o_first - i_first) * per_radius, v * per_radius
            squared, aside = scale * (o_second - i_second) * per_radius * per_radius, cover * across * across
            mixed = f32(2) * along * across
            buffer[COVERAGE + CAPACITY + i] += cover - f32(2) * (squared + aside)
            buffer[COVERAGE + 2 * CAPACITY + i] += along * ex - cover * across * ey
            buffer[COVERAGE + 3 * CAPACITY + i] += along * ey + cover * across * ex
            buffer[COVERAGE + 4 * CAPACITY + i] += (squared - aside) * cos - mixed * sin
            buffer[COVERAGE + 5 * CAPACITY + i] += (squared - aside) * sin + mixed * cos
            buffer[GRADIENT + i] += a0 * whole_x + d0 * end_x
            buffer[GRADIENT + CAPACITY + i] += a0 * whole_y + d0 * end_y
            buffer[GRADIENT + 2 * CAPACITY + i] += a1 * whole_x + d1 * end_x
            buffer[GRADIENT + 3 * CAPACITY + i] += a1 * whole_y + d1 * end_y
            buffer[GRADIENT + 4 * CAPACITY + i] += a2 * whole_x + d2 * end_x
            buffer[GRADIENT + 5 * CAPACITY + i] += a2 * whole_y + d2 * end_y
            buffer[GRADIENT + 6 * CAPACITY + i] += twice * radius * m0 + f32(2) * softness * by_edge
            buffer[GRADIENT + 7 * CAPACITY + i] += f32(2) * radius * by_edge

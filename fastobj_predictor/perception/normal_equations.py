"""The least-squares problem of one Gauss-Newton step, summed over a buffer of samples."""

from fastobj_predictor.perception import decoder, samples
from fastobj_predictor.perception.decoder import CAPACITY, COLOUR, COVERAGE, GRADIENT, PATTERNS, SHADING
from fastobj_predictor.perception.detection import CHROMA, LUMA
from fastobj_predictor.perception.samples import BACKGROUND, CHANGE, WEIGHT
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, inlined, kernel

# Rows after the samples'. In the metric of the error, d is what a pixel gains by coverage, u by shading, and e is its
# error. Each group of three is with the three colours' own gains.
_DD, _DU, _UU, _DE, _UE, _D_COLOUR, _U_COLOUR, SIZE = (
    samples.SIZE + CAPACITY * row for row in (0, 1, 2, 3, 4, 5, 8, 11)
)
_SHADES = COVERAGE + CAPACITY


@kernel
def normal_equations(
    buffer: Array, count: int, numbers: Array, outlier: float, matrix: Array, vector: Array
) -> tuple[float, float, float]:
    """Fill `matrix` and `vector`, once the buffer has been swept. Errors far above `outlier` lose their pull.

    Returns that robust cost, and the plain squared errors with and without the streak.
    """
    l0, l1, l2 = LUMA
    f0, f1, f2 = f32(numbers[COLOUR]), f32(numbers[COLOUR + 1]), f32(numbers[COLOUR + 2])
    shading, per_outlier = decoder.shading_in(numbers), f32(1 / outlier)
    cost = left = whole = v0 = v1 = v2 = m00 = m11 = m22 = m01 = m02 = m12 = f32(0)
    for i in range(count):
        cover, lit = buffer[COVERAGE + i], decoder.lit(buffer, i, shading)
        # An edge that moves brings the shade that the pixel has had on average.
        shade = min(max(lit / (cover + f32(1e-4)), f32(0)), f32(4))
        w0, w1, w2 = buffer[WEIGHT + i], _at(buffer, WEIGHT, 1, i), _at(buffer, WEIGHT, 2, i)
        c0, c1, c2 = w0 * buffer[CHANGE + i], w1 * _at(buffer, CHANGE, 1, i), w2 * _at(buffer, CHANGE, 2, i)
        b0, b1, b2 = w0 * buffer[BACKGROUND + i], w1 * _at(buffer, BACKGROUND, 1, i), w2 * _at(buffer, BACKGROUND, 2, i)
        u0, u1, u2 = w0 * f0, w1 * f1, w2 * f2
        d0, d1, d2 = shade * u0 - b0, shade * u1 - b1, shade * u2 - b2
        e0, e1, e2 = c0 + cover * b0 - lit * u0, c1 + cover * b1 - lit * u1, c2 + cover * b2 - lit * u2
        c_luma, d_luma = l0 * c0 + l1 * c1 + l2 * c2, l0 * d0 + l1 * d1 + l2 * d2
        u_luma, e_luma = l0 * u0 + l1 * u1 + l2 * u2, l0 * e0 + l1 * e1 + l2 * e2
        error = e_luma * e_luma + CHROMA * (e0 * e0 + e1 * e1 + e2 * e2)
        trust = f32(1) / (f32(1) + error * per_outlier)
        cost, left = cost + trust * error, left + error
        whole += c_luma * c_luma + CHROMA * (c0 * c0 + c1 * c1 + c2 * c2)
        w0, w1, w2 = lit * w0, lit * w1, lit * w2
        t0, t1, t2 = trust * w0, trust * w1, trust * w2
        buffer[_DD + i] = trust * (d_luma * d_luma + CHROMA * (d0 * d0 + d1 * d1 + d2 * d2))
        buffer[_DU + i] = trust * (u_luma * d_luma + CHROMA * (u0 * d0 + u1 * d1 + u2 * d2))
        buffer[_UU + i] = trust * (u_luma * u_luma + CHROMA * (u0 * u0 + u1 * u1 + u2 * u2))
        buffer[_DE + i] = trust * (d_luma * e_luma + CHROMA * (d0 * e0 + d1 * e1 + d2 * e2))
        buffer[_UE + i] = trust * (u_luma * e_luma + CHROMA * (u0 * e0 + u1 * e1 + u2 * e2))
        buffer[_D_COLOUR + i] = t0 * (l0 * d_luma + CHROMA * d0)
        buffer[_D_COLOUR + CAPACITY + i] = t1 * (l1 * d_luma + CHROMA * d1)
        buffer[_D_COLOUR + 2 * CAPACITY + i] = t2 * (l2 * d_luma + CHROMA * d2)
        buffer[_U_COLOUR + i] = t0 * (l0 * u_luma + CHROMA * u0)
        buffer[_U_COLOUR + CAPACITY + i] = t1 * (l1 * u_luma + CHROMA * u1)
        buffer[_U_COLOUR + 2 * CAPACITY + i] = t2 * (l2 * u_luma + CHROMA * u2)
        v0, v1 = v0 + t0 * (l0 * e_luma + CHROMA * e0), v1 + t1 * (l1 * e_luma + CHROMA * e1)
        v2 += t2 * (l2 * e_luma + CHROMA * e2)
        m00, m11, m22 = m00 + t0 * w0, m11 + t1 * w1, m22 + t2 * w2
        m01, m02, m12 = m01 + t0 * w1, m02 + t0 * w2, m12 + t1 * w2
    sums = ((m00, m01, m02), (m01, m11, m12), (m02, m12, m22))
    for a in range(3):
        vector[COLOUR + a] = (v0, v1, v2)[a]
        for b in range(3):
            matrix[COLOUR + a, COLOUR + b] = sums[a][b] * (LUMA[a] * LUMA[b] + CHROMA * (a == b))
    for a in range(COLOUR):
        own = buffer[GRADIENT + a * CAPACITY :]
        _add_geometry(buffer, count, own, a, matrix)
        vector[a] = _add_light(buffer, count, own, buffer[_DU:], buffer[_D_COLOUR:], buffer[_DE:], a, matrix)
    for a in range(SHADING, SHADING + PATTERNS - 1):
        own = buffer[_SHADES + (a - SHADING) * CAPACITY :]
        vector[a] = _add_light(buffer, count, own, buffer[_UU:], buffer[_U_COLOUR:], buffer[_UE:], a, matrix)
    return float(cost), float(left), float(whole)


@inlined
def _at(buffer: Array, first: int, row: int, i: int) -> float:
    return buffer[first + row * CAPACITY + i]


@kernel
def _add_geometry(buffer: Array, count: int, own: Array, a: int, matrix: Array) -> None:
    """One geometric unknown against all of them, in a single pass."""
    g0 = g1 = g2 = g3 = g4 = g5 = g6 = g7 = f32(0)
    for i in range(count):
        mine = own[i] * buffer[_DD + i]
        g0, g1 = g0 + mine * _at(buffer, GRADIENT, 0, i), g1 + mine * _at(buffer, GRADIENT, 1, i)
        g2, g3 = g2 + mine * _at(buffer, GRADIENT, 2, i), g3 + mine * _at(buffer, GRADIENT, 3, i)
        g4, g5 = g4 + mine * _at(buffer, GRADIENT, 4, i), g5 + mine * _at(buffer, GRADIENT, 5, i)
        g6, g7 = g6 + mine * _at(buffer, GRADIENT, 6, i), g7 + mine * _at(buffer, GRADIENT, 7, i)
    for b, total in enumerate((g0, g1, g2, g3, g4, g5, g6, g7)):
        matrix[a, b] = total


@kernel
def _add_light(
    buffer: Array, count: int, own: Array, by_shade: Array, by_colour: Array, by_error: Array, a: int, matrix: Array
) -> float:
    """One unknown against the colour and the shading. Returns its product with the error."""
    c0 = c1 = c2 = s0 = s1 = s2 = s3 = s4 = pull = f32(0)
    for i in range(count):
        mine, shaded = own[i], own[i] * by_shade[i]
        c0, c1 = c0 + mine * by_colour[i], c1 + mine * by_colour[CAPACITY + i]
        c2, pull = c2 + mine * by_colour[2 * CAPACITY + i], pull + mine * by_error[i]
        s0, s1 = s0 + shaded * _at(buffer, _SHADES, 0, i), s1 + shaded * _at(buffer, _SHADES, 1, i)
        s2, s3 = s2 + shaded * _at(buffer, _SHADES, 2, i), s3 + shaded * _at(buffer, _SHADES, 3, i)
        s4 += shaded * _at(buffer, _SHADES, 4, i)
    for b, total in enumerate((c0, c1, c2, s0, s1, s2, s3, s4)):
        matrix[a, COLOUR + b] = matrix[COLOUR + b, a] = total
    return float(pull)

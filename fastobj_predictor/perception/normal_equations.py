"""The least-squares problem of one Gauss-Newton step, summed over a buffer of samples."""

from fastobj_predictor.perception import samples
from fastobj_predictor.perception.decoder import CAPACITY, COLOUR, COVERAGE, GRADIENT, LOWNESS, SHADING
from fastobj_predictor.perception.detection import CHROMA, LUMA
from fastobj_predictor.perception.samples import BACKGROUND, CHANGE, WEIGHT
from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import f32, kernel

# Rows after the samples': the factors that the eight gradients of the coverage are multiplied by.
_FACTORS = samples.SIZE
SIZE = _FACTORS + 6 * CAPACITY


@kernel
def normal_equations(
    buffer: Array, count: int, numbers: Array, outlier: float, matrix: Array, vector: Array
) -> tuple[float, float, float]:
    """Fill `matrix` and `vector`, once the buffer has been swept. Errors far above `outlier` lose their pull.

    Returns that robust cost, and the plain squared errors with and without the streak.
    """
    l0, l1, l2 = LUMA
    # d is what a pixel gains by coverage, u by shading, c its change and e its error.
    f0, f1, f2, per_outlier = (
        f32(numbers[COLOUR]),
        f32(numbers[COLOUR + 1]),
        f32(numbers[COLOUR + 2]),
        f32(1 / outlier),
    )
    cost = left = whole = v0 = v1 = v2 = m00 = m11 = m22 = m01 = m02 = m12 = f32(0)
    shading = f32(numbers[SHADING])
    uu = ue = u_0 = u_1 = u_2 = f32(0)
    for i in range(count):
        cover, low = buffer[COVERAGE + i], buffer[LOWNESS + i]
        w0, w1, w2 = buffer[WEIGHT + i], buffer[WEIGHT + CAPACITY + i], buffer[WEIGHT + 2 * CAPACITY + i]
        c0, c1, c2 = w0 * buffer[CHANGE + i], w1 * buffer[CHANGE + CAPACITY + i], w2 * buffer[CHANGE + 2 * CAPACITY + i]
        d0, d1 = w0 * (f0 - buffer[BACKGROUND + i]), w1 * (f1 - buffer[BACKGROUND + CAPACITY + i])
        d2 = w2 * (f2 - buffer[BACKGROUND + 2 * CAPACITY + i])
        u0, u1, u2 = low * w0 * f0, low * w1 * f1, low * w2 * f2
        e0, e1, e2 = c0 - cover * d0 - shading * u0, c1 - cover * d1 - shading * u1, c2 - cover * d2 - shading * u2
        c_luma, d_luma = l0 * c0 + l1 * c1 + l2 * c2, l0 * d0 + l1 * d1 + l2 * d2
        u_luma = l0 * u0 + l1 * u1 + l2 * u2
        e_luma = c_luma - cover * d_luma - shading * u_luma
        error = e_luma * e_luma + CHROMA * (e0 * e0 + e1 * e1 + e2 * e2)
        trust = f32(1) / (f32(1) + error * per_outlier)
        cost, left = cost + trust * error, left + error
        whole += c_luma * c_luma + CHROMA * (c0 * c0 + c1 * c1 + c2 * c2)
        w0, w1, w2 = cover * w0, cover * w1, cover * w2
        t0, t1, t2 = trust * w0, trust * w1, trust * w2
        buffer[_FACTORS + i] = trust * (d_luma * d_luma + CHROMA * (d0 * d0 + d1 * d1 + d2 * d2))
        buffer[_FACTORS + CAPACITY + i] = trust * (d_luma * e_luma + CHROMA * (d0 * e0 + d1 * e1 + d2 * e2))
        buffer[_FACTORS + 2 * CAPACITY + i] = t0 * (l0 * d_luma + CHROMA * d0)
        buffer[_FACTORS + 3 * CAPACITY + i] = t1 * (l1 * d_luma + CHROMA * d1)
        buffer[_FACTORS + 4 * CAPACITY + i] = t2 * (l2 * d_luma + CHROMA * d2)
        buffer[_FACTORS + 5 * CAPACITY + i] = trust * (u_luma * d_luma + CHROMA * (u0 * d0 + u1 * d1 + u2 * d2))
        uu += trust * (u_luma * u_luma + CHROMA * (u0 * u0 + u1 * u1 + u2 * u2))
        ue += trust * (u_luma * e_luma + CHROMA * (u0 * e0 + u1 * e1 + u2 * e2))
        u_0, u_1 = u_0 + t0 * (l0 * u_luma + CHROMA * u0), u_1 + t1 * (l1 * u_luma + CHROMA * u1)
        u_2 += t2 * (l2 * u_luma + CHROMA * u2)
        v0, v1 = v0 + t0 * (l0 * e_luma + CHROMA * e0), v1 + t1 * (l1 * e_luma + CHROMA * e1)
        v2 += t2 * (l2 * e_luma + CHROMA * e2)
        m00, m11, m22 = m00 + t0 * w0, m11 + t1 * w1, m22 + t2 * w2
        m01, m02, m12 = m01 + t0 * w1, m02 + t0 * w2, m12 + t1 * w2
    sums = ((m00, m01, m02), (m01, m11, m12), (m02, m12, m22))
    matrix[SHADING, SHADING], vector[SHADING] = uu, ue
    for a in range(3):
        matrix[SHADING, COLOUR + a] = matrix[COLOUR + a, SHADING] = (u_0, u_1, u_2)[a]
        vector[COLOUR + a] = (v0, v1, v2)[a]
        for b in range(3):
            matrix[COLOUR + a, COLOUR + b] = sums[a][b] * (LUMA[a] * LUMA[b] + CHROMA * (a == b))
    for a in range(COLOUR):
        _add_row(buffer, count, a, matrix, vector)
    return float(cost), float(left), float(whole)


@kernel
def _add_row(buffer: Array, count: int, a: int, matrix: Array, vector: Array) -> None:
    """One geometric unknown against all the others, in a single pass."""
    own = buffer[GRADIENT + a * CAPACITY :]
    g0 = g1 = g2 = g3 = g4 = g5 = g6 = g7 = c0 = c1 = c2 = shade = pull = f32(0)
    for i in range(count):
        mine = own[i]
        weighted = mine * buffer[_FACTORS + i]
        g0, g1 = g0 + weighted * buffer[GRADIENT + i], g1 + weighted * buffer[GRADIENT + CAPACITY + i]
        g2, g3 = (
            g2 + weighted * buffer[GRADIENT + 2 * CAPACITY + i],
            g3 + weighted * buffer[GRADIENT + 3 * CAPACITY + i],
        )
        g4, g5 = (
            g4 + weighted * buffer[GRADIENT + 4 * CAPACITY + i],
            g5 + weighted * buffer[GRADIENT + 5 * CAPACITY + i],
        )
        g6, g7 = (
            g6 + weighted * buffer[GRADIENT + 6 * CAPACITY + i],
            g7 + weighted * buffer[GRADIENT + 7 * CAPACITY + i],
        )
        pull, c0 = pull + mine * buffer[_FACTORS + CAPACITY + i], c0 + mine * buffer[_FACTORS + 2 * CAPACITY + i]
        c1, c2 = c1 + mine * buffer[_FACTORS + 3 * CAPACITY + i], c2 + mine * buffer[_FACTORS + 4 * CAPACITY + i]
        shade += mine * buffer[_FACTORS + 5 * CAPACITY + i]
    vector[a] = pull
    for b, total in enumerate((g0, g1, g2, g3, g4, g5, g6, g7, c0, c1, c2, shade)):
        matrix[a, b] = matrix[b, a] = total

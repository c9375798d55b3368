"""Small dense algebra for compiled code, where a call into LAPACK costs more than the sums."""

import numpy as np

from fastobj_predictor.support.arrays import Array
from fastobj_predictor.support.compiled import kernel


@kernel
def invert(matrix: Array) -> float:
    """Invert a symmetric positive definite matrix in place. Returns its log determinant: infinity if it is not one."""
    size, log_determinant = len(matrix), 0.0
    for k in range(size):
        pivot = matrix[k, k]
        if not 0 < pivot < np.inf:
            return np.inf
        log_determinant += np.log(pivot)
        matrix[k, k] = 1
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant


@kernel
def product(a: Array, b: Array) -> Array:
    """a @ b, quickest when `a` is sparse."""
    result = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            factor = a[i, k]
            if factor != 0:
                for j in range(b.shape[1]):
                    result[i, j] += factor * b[k, j]
    return result


@kernel
def transposed(a: Array) -> Array:
    result = np.empty((a.shape[1], a.shape[0]))
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            result[j, i] = a[i, j]
    return result


@kernel
def sandwich(a: Array, covariance: Array) -> Array:
    """a @ covariance @ a.T."""
    return product(a, transposed(product(a, covariance)))


@kernel
def assign(target: Array, source: Array) -> None:
    """target[...] = source, for contiguous arrays. numba's own takes seconds to compile at each use."""
    flat_target, flat_source = target.reshape(-1), source.reshape(-1)
    for i in range(len(flat_source)):
        flat_target[i] = flat_source[i]

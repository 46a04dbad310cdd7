"""Every large matrix product, and the small array operations that all the methods share.

The products go through scipy's BLAS, because some QGIS builds for Windows have a numpy with no
optimised BLAS while their scipy has one. BLAS works on matrices in Fortran order, and numpy's are
mostly in C order. So a @ b is computed as (bᵀ aᵀ)ᵀ, which needs no copy.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .progress import SILENT, Progress

_LARGEST_FOR_SCIPY = 2000  # rows of a matrix; scipy's eigensolver holds up other threads


def _in_fortran_order(matrix: np.ndarray) -> tuple[np.ndarray, bool]:
    """A view of the matrix that BLAS takes without a copy, and whether it is the transpose."""
    if matrix.flags.f_contiguous:
        return matrix, False
    return matrix.T, True


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The product a @ b of a matrix or vector `a` and a matrix `b`, in the wider precision."""
    from scipy.linalg import get_blas_funcs

    if a.size == 0 or b.size == 0:
        return np.zeros(a.shape[:-1] + b.shape[1:], np.result_type(a, b))
    left, transpose_left = _in_fortran_order(b.T)
    if a.ndim == 1:
        gemv = get_blas_funcs("gemv", (a, b))  # BLAS's matrix times vector
        return gemv(1.0, left, a, trans=transpose_left)
    right, transpose_right = _in_fortran_order(a.T)
    gemm = get_blas_funcs("gemm", (a, b))  # BLAS's matrix times matrix
    return gemm(1.0, left, right, trans_a=transpose_left, trans_b=transpose_right).T


def triangular_product(upper: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The product upper @ columns for a square, upper triangular matrix.

    It may overwrite `columns`.
    """
    from scipy.linalg import get_blas_funcs

    matrix, transposed = _in_fortran_order(upper)
    trmm = get_blas_funcs("trmm", (upper, columns))  # BLAS's triangular matrix times matrix
    return trmm(1.0, matrix, columns, lower=transposed, trans_a=transposed, overwrite_b=True)


def product_in(buffer: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The product a @ b, written over the start of a `buffer`, since fresh memory is slow.

    buffer: a flat array that is long enough, in the precision of `a` and `b`.
    """
    from scipy.linalg import get_blas_funcs

    left, transpose_left = _in_fortran_order(b.T)
    right, transpose_right = _in_fortran_order(a.T)
    size = len(a) * b.shape[1]
    out = buffer[:size].reshape(len(a), -1)
    gemm = get_blas_funcs("gemm", (a, b))
    transposed_result = gemm(
        alpha=1.0,
        a=left,
        b=right,
        beta=0.0,  # nothing of the buffer's contents is added
        c=out.T,
        trans_a=transpose_left,
        trans_b=transpose_right,
        overwrite_c=True,
    )
    return transposed_result.T


def half_gram(block: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """The lower triangle of `scale` × block @ block.T, for half the work of the full product.

    Sum these over the blocks, and then have the sum `mirrored`.
    """
    from scipy.linalg import get_blas_funcs

    matrix, transposed = _in_fortran_order(block)
    syrk = get_blas_funcs("syrk", (block,))  # BLAS's matrix times its own transpose
    return syrk(scale, matrix, trans=transposed, lower=True)


def mirrored(lower: np.ndarray) -> np.ndarray:
    """The symmetric matrix that has this lower triangle. It is completed in place."""
    for column in range(1, len(lower)):
        lower[:column, column] = lower[column, :column]
    return lower.T


def column_squares(block: np.ndarray) -> np.ndarray:
    """Σ x² down each column of (rows, columns), summed in float64 with no squared copy."""
    return np.einsum("ij,ij->j", block, block, dtype=np.float64)


def column_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Σ x y down each pair of columns of two (rows, columns), summed in their own precision."""
    return np.einsum("ij,ij->j", first, second)


def unit_columns(values: np.ndarray) -> np.ndarray:
    """Each column of (rows, columns) scaled to Σ x² = 1, in float64. A column of zeros stays so.

    >>> unit_columns(np.array([[3.0, 0], [4, 0]])).tolist()
    [[0.6, 0.0], [0.8, 0.0]]
    """
    return safe_divide(values, np.sqrt(column_squares(values)), 0.0)


def safe_divide(
    numerator: np.ndarray, denominator: np.ndarray, otherwise: float = np.nan
) -> np.ndarray:
    """The quotient in float64, with `otherwise` wherever the denominator is not positive.

    So a caller can rule out some elements by multiplying the denominator by a mask.

    >>> safe_divide(np.ones(3), np.array([2, 0, -2])).tolist()
    [0.5, nan, nan]
    """
    shape = np.broadcast(numerator, denominator).shape
    out = np.full(shape, otherwise)
    return np.divide(numerator, denominator, out=out, where=denominator > 0)


def project_out(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The residuals y - Qᵀ Q y of least squares on an orthonormal basis Q.

    basis: Q, (terms, dates). values: y, (dates,) or (dates, series), whose precision is kept.
    """
    if not len(basis):
        return values
    basis = basis.astype(values.dtype)
    columns = values.reshape(len(values), -1)
    coefficients = product(basis, columns)
    return values - product(basis.T, coefficients).reshape(values.shape)


def eigen(
    matrix: np.ndarray, count: int, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues of a symmetric matrix, falling, and their vectors as rows."""
    from scipy.linalg import eigh

    size = len(matrix)
    if not 1 < size <= _LARGEST_FOR_SCIPY:  # scipy 1.10 fails on a single row
        values, vectors = progress.wait_for(lambda: np.linalg.eigh(matrix))
    elif count < size // 4:
        values, vectors = eigh(matrix, subset_by_index=(size - count, size - 1))
    else:
        values, vectors = eigh(matrix, driver="evd")
    falling_values = values[::-1]
    falling_vectors = vectors.T[::-1]
    return falling_values[:count], np.ascontiguousarray(falling_vectors[:count])


def iterated_eigen(
    apply: Callable[[np.ndarray], np.ndarray], size: int, count: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The result of `eigen` by Lanczos iteration, for a matrix that is never formed.

    apply: gives the product of the matrix, (`size`, `size`), with a vector.
    """
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator((size, size), matvec=apply, dtype=np.float64)
    start = np.random.default_rng(0).standard_normal(size)
    values, vectors = eigsh(operator, count, which="LA", v0=start, tol=tolerance)
    return values[::-1], np.ascontiguousarray(vectors.T[::-1])

"""Every large matrix product.

They go through scipy's BLAS, because some QGIS builds for Windows have a numpy with no optimised
BLAS while their scipy has one.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .progress import SILENT, Progress


def _fortran(matrix: np.ndarray) -> tuple[np.ndarray, bool]:
    """The matrix as BLAS wants it, and whether that is its transpose. It avoids a copy."""
    return (matrix, False) if matrix.flags.f_contiguous else (matrix.T, True)


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b for a matrix `b`, in the wider of their two precisions."""
    from scipy.linalg import get_blas_funcs

    if a.size == 0 or b.size == 0:
        return np.zeros(a.shape[:-1] + b.shape[1:], np.result_type(a, b))
    left, flip_left = _fortran(b.T)
    if a.ndim == 1:
        return get_blas_funcs("gemv", (a, b))(1.0, left, a, trans=flip_left)
    right, flip_right = _fortran(a.T)
    gemm = get_blas_funcs("gemm", (a, b))
    return gemm(1.0, left, right, trans_a=flip_left, trans_b=flip_right).T


def triangular_product(upper: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """upper @ columns for a square, upper triangular matrix. It may overwrite `columns`."""
    from scipy.linalg import get_blas_funcs

    matrix, flipped = _fortran(upper)
    trmm = get_blas_funcs("trmm", (upper, columns))
    return trmm(1.0, matrix, columns, lower=flipped, trans_a=flipped, overwrite_b=True)


def product_in(room: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b, written over the start of a flat array of their precision. Fresh memory is slow."""
    from scipy.linalg import get_blas_funcs

    (left, flip_left), (right, flip_right) = _fortran(b.T), _fortran(a.T)
    out = room[: len(a) * b.shape[1]].reshape(len(a), -1).T
    gemm = get_blas_funcs("gemm", (a, b))
    return gemm(1.0, left, right, 0.0, out, flip_left, flip_right, overwrite_c=True).T


def half_gram(block: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """The lower triangle of `scale` × block @ block.T. Sum these, and then have it `mirrored`."""
    from scipy.linalg import get_blas_funcs

    matrix, flipped = _fortran(block)
    return get_blas_funcs("syrk", (block,))(scale, matrix, trans=flipped, lower=True)


def mirrored(lower: np.ndarray) -> np.ndarray:
    """The symmetric matrix with this lower triangle, completed in place."""
    for column in range(1, len(lower)):
        lower[:column, column] = lower[column, :column]
    return lower.T


def column_squares(block: np.ndarray) -> np.ndarray:
    """Σ x² down each column of (rows, columns), summed in float64 with no squared copy."""
    return np.einsum("ij,ij->j", block, block, dtype=np.float64)


def safe_divide(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    """top / bottom, and `otherwise` where bottom is not positive."""
    out = np.full(np.broadcast(top, bottom).shape, otherwise)
    return np.divide(top, bottom, out=out, where=bottom > 0)


def project_out(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`values`, (dates,) or (dates, n), less their part along an orthonormal basis (k, dates)."""
    if not len(basis):
        return values
    basis = basis.astype(values.dtype)
    columns = values.reshape(len(values), -1)
    return values - product(basis.T, product(basis, columns)).reshape(values.shape)


def eigen(
    matrix: np.ndarray, count: int, progress: Progress = SILENT
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenvalues of a symmetric matrix, falling, and their vectors as rows."""
    from scipy.linalg import eigh

    size = len(matrix)
    if not 1 < size <= 2000:  # scipy's solver holds up other threads, and in 1.10 fails on one row
        values, vectors = progress.wait_for(lambda: np.linalg.eigh(matrix))
    elif count < size // 4:
        values, vectors = eigh(matrix, subset_by_index=(size - count, size - 1))
    else:
        values, vectors = eigh(matrix, driver="evd")
    return values[::-1][:count], np.ascontiguousarray(vectors.T[::-1][:count])


def iterated_eigen(
    apply: Callable[[np.ndarray], np.ndarray], size: int, count: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """As `eigen`, by Lanczos iteration, for a matrix known by its products with vectors."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator((size, size), matvec=apply, dtype=np.float64)
    start = np.random.default_rng(0).standard_normal(size)
    values, vectors = eigsh(operator, count, which="LA", v0=start, tol=tolerance)
    return values[::-1], np.ascontiguousarray(vectors.T[::-1])

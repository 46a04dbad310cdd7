"""Empirical orthogonal functions, with varimax rotation and North's errors."""

from __future__ import annotations

import numpy as np

from .decomposition.covariance import EXHAUSTED, Covariance
from .decomposition.modes import (
    Modes,
    check_count,
    explained_percent,
    partial_loadings,
    report_shortfall,
)
from .errors import require_choice
from .runtime.linalg import column_squares, product, ratio
from .runtime.progress import SILENT, Progress
from .series import Series

ROTATIONS = ("none", "varimax")
LOADINGS = ("correlation", "partial correlation")
_VARIMAX_ROUNDS = 2000


def eof(
    series: Series,
    count: int = 10,
    rotation: str = "none",
    loading: str = "correlation",
    progress: Progress = SILENT,
) -> Modes:
    """The leading eigenvectors of X diag(w) X', as components of unit variance.

    Each is signed so that its largest absolute loading is positive. The sampling error of an
    eigenvalue is its size times sqrt(2 / dates) (North et al. 1982); rotated modes have none.
    """
    check_count(count)
    require_choice("ROTATION", rotation, ROTATIONS)
    require_choice("LOADING", loading, LOADINGS)
    values, basis = Covariance(series, progress.part(0, 0.7)).leading(count)
    basis = basis[values > EXHAUSTED]
    report_shortfall(len(basis), count, progress)
    projections = series.project(basis, progress.part(0.7, 0.9))
    if rotation == "varimax":
        what = f"rotating {len(basis)} components of {len(series.cells):,} cells"
        series.workspace.require(36 * projections.size, what, "lower COUNT")
        turn = varimax(projections, series.weights, progress)
        basis, projections = product(turn.T, basis), product(turn.T.astype(np.float32), projections)
    variance = explained_percent(series, projections)
    order = np.argsort(-variance, kind="stable")
    basis, loadings, variance = basis[order], projections[order], variance[order]
    if loading == "correlation":
        loadings /= np.sqrt(series.squares)
        np.clip(loadings, -1, 1, out=loadings)
    else:
        loadings = partial_loadings(series, basis, loadings, progress)
    signs = np.array([np.sign(row[np.abs(row).argmax()]) for row in loadings])
    loadings *= signs[:, None]
    error = variance * (np.sqrt(2 / series.dates) if rotation == "none" else np.nan)
    components = basis.T * signs * np.sqrt(series.dates)
    return Modes("EOF", components, loadings, variance, details={"north_error_percent": error})


def varimax(loadings: np.ndarray, weights: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """The rotation (k, k) that maximises the weighted variance of the squared loadings (k, cells).

    Cells are first scaled to unit length (Kaiser 1958).
    """
    unit = ratio(loadings, np.sqrt(column_squares(loadings)), 0.0)
    shares = weights / weights.sum()
    turn = np.eye(len(loadings))
    for _ in range(_VARIMAX_ROUNDS):
        progress.check()
        turned = product(turn.T, unit)
        pull = turned**2
        pull -= product(shares, pull.T)[:, None]
        pull *= turned
        pull *= shares
        left, _, right = np.linalg.svd(product(unit, pull.T))
        turn, before = left @ right, turn
        if np.abs(turn - before).max() < 1e-7:
            return turn
    progress.warn(f"Varimax had not settled after {_VARIMAX_ROUNDS} rounds. Try a lower COUNT.")
    return turn

"""Rotating components towards simple, regional patterns."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, product, safe_divide
from ..runtime.progress import SILENT, Progress

ROTATIONS = ("none", "varimax")
_VARIMAX_ROUNDS = 2000


def varimax(
    loadings: np.ndarray, weights: np.ndarray, progress: Progress = SILENT, tolerance: float = 1e-7
) -> np.ndarray:
    """Find the rotation that makes each component's loadings either large or near zero.

    Each cell's loadings are first scaled to unit length (Kaiser 1958), giving L. The orthogonal T,
    (k, k), maximises the sum over the rows b of TᵀL of Σ s b⁴ - (Σ s b²)², with s each cell's
    share of the weight.

    loadings: (k, cells), in any unit. weights: (cells,).

    Three cells that each load on several components come to load on one each:

    >>> mixed = np.array([[6.0, 3, 2], [-2, 6, -3], [-3, 2, 6]]) / 7
    >>> np.abs(varimax(mixed, np.ones(3)).T @ mixed).round(3).tolist()
    [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """
    unit = safe_divide(loadings, np.sqrt(column_squares(loadings)), 0.0)
    shares = weights / weights.sum()
    turn, step, damping = np.eye(len(loadings)), np.zeros(1), 0.0
    for _ in range(_VARIMAX_ROUNDS):
        progress.check()
        turned = product(turn.T, unit)
        pull = turned**2
        pull -= product(shares, pull.T)[:, None]
        pull *= turned
        pull *= shares
        left, _, right = np.linalg.svd(product(unit, pull.T) + damping * turn)
        turn, step, before = left @ right, left @ right - turn, step
        if np.abs(step).max() < tolerance:
            return turn
        if (step * before).sum() < -0.8 * (before**2).sum():  # clean regions make it overshoot
            damping += 0.25 / len(turn)
    progress.warn(f"Varimax had not settled after {_VARIMAX_ROUNDS} rounds. Try a lower `count`.")
    return turn

"""Rotating components towards simple, regional patterns."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, product, ratio
from ..runtime.progress import SILENT, Progress

ROTATIONS = ("none", "varimax")
_VARIMAX_ROUNDS = 2000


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
    progress.warn(f"Varimax had not settled after {_VARIMAX_ROUNDS} rounds. Try a lower `count`.")
    return turn

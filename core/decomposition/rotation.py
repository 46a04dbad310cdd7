"""Rotating components towards simple, regional patterns, and choosing their signs."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import product, unit_columns
from ..runtime.progress import SILENT, Progress

ROTATIONS = ("none", "varimax")
# Varimax has settled when no element of the rotation changes by this much in a round.
TOLERANCE = 1e-7
REFIT_TOLERANCE = 1e-3
_VARIMAX_ROUNDS = 2000
_OVERSHOOT = 0.8  # a step that undoes more than this share of the last one calls for damping
_DAMPING_STEP = 0.25  # over the number of components


def varimax(
    loadings: np.ndarray,
    weights: np.ndarray,
    progress: Progress = SILENT,
    tolerance: float = TOLERANCE,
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
    normalised = unit_columns(loadings)
    shares = weights / weights.sum()
    rotation = np.eye(len(loadings))
    previous_step = np.zeros(1)
    damping = 0.0
    for _ in range(_VARIMAX_ROUNDS):
        progress.check()
        gradient = _varimax_gradient(normalised, shares, rotation)
        # The next rotation is the orthogonal matrix that is nearest to the gradient.
        u, _, vt = np.linalg.svd(gradient + damping * rotation)
        next_rotation = u @ vt
        step = next_rotation - rotation
        rotation = next_rotation
        if np.abs(step).max() < tolerance:
            return rotation
        # Cleanly separate regions make the iteration overshoot, and swing to and fro.
        if (step * previous_step).sum() < -_OVERSHOOT * (previous_step**2).sum():
            damping += _DAMPING_STEP / len(rotation)
        previous_step = step
    progress.warn(f"Varimax had not settled after {_VARIMAX_ROUNDS} rounds. Try a lower `count`.")
    return rotation


def _varimax_gradient(loadings: np.ndarray, shares: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """A quarter of the criterion's gradient by T: L times s b (b² - Σ s b²) for each row b."""
    rotated = product(rotation.T, loadings)
    terms = rotated**2
    terms -= product(shares, terms.T)[:, None]
    terms *= rotated
    terms *= shares
    return product(loadings, terms.T)


def peak_signs(maps: np.ndarray) -> np.ndarray:
    """The sign of the value that is largest in size, in each row of `maps`, (k, cells).

    >>> peak_signs(np.array([[0.2, -0.9], [0.5, -0.1]])).tolist()
    [-1.0, 1.0]
    """
    peaks = [row[np.abs(row).argmax()] for row in maps]
    return np.sign(peaks)

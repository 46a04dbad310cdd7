"""Removing the line through a fold's training years, and how far to trust such a line."""

from __future__ import annotations

import numpy as np

# The F ratios between which a trend goes from unused to used in full: around the 5% point, which
# is 4. Chosen on the five real cases of the manual's table. Lower values gain a little on
# temperature, and lose on rain and pressure, whose trends often do not last.
_NEGLIGIBLE_F = 3.0
_CLEAR_F = 6.0


def detrending_matrix(years: np.ndarray, training: np.ndarray) -> np.ndarray:
    """R, (years, years), such that R x is a series less its line through the `training` years.

    (R x)(t) = x(t) - x̄ - β (t - s̄), where β = Σ (s - s̄) x(s) / Σ (s - s̄)² over the training
    years s. Unlike `stats.slopes.fit_lines` it needs no values, so it can detrend a whole field
    through its years × years matrix, as R G Rᵀ.

    >>> matrix = detrending_matrix(np.arange(4), np.array([True, True, True, False]))
    >>> round(float(matrix[-1] @ [1, 3, 5, 10]), 6)
    3.0
    """
    offsets = years - years[training].mean()
    year_squares = (offsets[training] ** 2).sum()
    mean_weights = training / training.sum()
    slope_weights = offsets * training / year_squares
    identity = np.eye(len(years))
    return identity - mean_weights - np.outer(offsets, slope_weights)


def trend_weight(f_ratio: np.ndarray) -> np.ndarray:
    """The share of a fitted trend that a forecast keeps: none up to F = 3, and all from F = 6.

    F is the squared t of the slope. A line through noise adds error when it is extended, so a
    doubtful one is dropped. Unlike a plain test, the ramp lets no single year flip a forecast. The
    rule is ours.

    >>> trend_weight(np.array([0.0, 3, 4.5, 100])).tolist()
    [0.0, 0.0, 0.5, 1.0]
    """
    ramp = (f_ratio - _NEGLIGIBLE_F) / (_CLEAR_F - _NEGLIGIBLE_F)
    return np.clip(ramp, 0, 1)

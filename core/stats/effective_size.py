"""How many independent dates a record is worth, given its autocorrelation.

All rest on Bartlett's formula (Bartlett 1935): between unrelated series with the autocorrelations
ρ and ρ′, the variance of r is Σ ρ(k) ρ′(k) / n, summed over lags of either sign. So n dates are
worth n over that sum. The versions differ in what is known of ρ. The test of a correlation has a
further one, which also allows for gaps and for a variance that changes with the season: see
`significance`.
"""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import product
from ..timeline import Timeline
from .autocorrelation import calendar_autocorrelation, grid_positions


def bartlett_inflation(first: np.ndarray, second: np.ndarray, length: int) -> np.ndarray:
    """Σ (1 - |k|/L) ρ(k) ρ′(k) over lags of either sign: L times the variance of r over L dates.

    first, second: ρ and ρ′, each (lags, series), as from `autocorrelation_by_row`.
    length: L. The result has a row for each series of `first`, and a column for each of `second`.

    >>> bartlett_inflation(np.array([[1.0], [0.5]]), np.array([[1.0, 1], [0.5, 0]]), 2).tolist()
    [[1.25, 1.0]]
    """
    lags = np.arange(len(first))
    signs_of_lag = np.where(lags, 2, 1)
    weights = signs_of_lag * np.maximum(1 - lags / length, 0)
    return product(first.T * weights, second.astype(float))


def ar1_effective_size(count: np.ndarray, lag_one_product: np.ndarray) -> np.ndarray:
    """n (1 - ab) / (1 + ab): Bartlett's formula for two AR(1) series, with ρ(k) = aᵏ and bᵏ.

    It suits a few dozen years, in which only the first lag can be estimated.

    count: n, or a statistic that grows in proportion to it, such as F. lag_one_product: ab.

    >>> ar1_effective_size(np.array(100), np.array(0.25)).item()
    60.0
    """
    return count * (1 - lag_one_product) / (1 + lag_one_product)


def effective_sample_size(series: np.ndarray, timeline: Timeline) -> float:
    """How many independent dates would give the variance of a series as well: n / Σ ρ(k)².

    With w the taper of the `calendar_autocorrelation`, and n(k) its pairs at lag k, the sum is

        Σ (n(k) / n) (w(k) ρ(k))² / (1 + Σ w(k)² / n),

    over lags of either sign, those below the line without lag 0. That divisor is our own: it allows
    for each estimate of ρ² being too large by its sampling variance. The result is at most n.

    series: (dates,), centred, with no gaps.

    >>> white = np.random.default_rng(0).standard_normal(400)
    >>> round(effective_sample_size(white, Timeline.undated(400)), -2)
    400.0
    """
    count = len(series)
    valid = np.ones(count, bool)
    rho, taper, pairs = calendar_autocorrelation(series, valid, grid_positions(timeline))
    rho_squares = 2 * (pairs * (taper * rho) ** 2).sum() / count - 1
    taper_squares = taper[1:] ** 2
    sampling_noise = 2 * taper_squares[pairs[1:] > 0].sum() / count
    inflation = max(rho_squares / (1 + sampling_noise), 1)
    return float(count / inflation)

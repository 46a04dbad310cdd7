"""Statistics of order: ranks, normal scores and quantiles, down the columns of an array."""

from __future__ import annotations

from functools import lru_cache

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 down each column of (dates, series). Ties share their mean; NaN stays NaN.

    >>> ranks(np.array([[5.0], [np.nan], [2], [5]]))[:, 0].tolist()
    [2.5, nan, 1.0, 2.5]
    """
    series = np.ascontiguousarray(values.T)
    order = np.argsort(series, axis=1)
    ordered = np.take_along_axis(series, order, axis=1)
    positions = np.broadcast_to(np.arange(1.0, len(values) + 1), series.shape)
    equals_next = ordered[:, 1:] == ordered[:, :-1]
    if equals_next.any():
        positions = _mean_positions_of_ties(positions, equals_next)
    ranked = np.empty(series.shape)
    np.put_along_axis(ranked, order, positions, axis=1)
    return np.where(np.isnan(values), np.nan, ranked.T)


def _mean_positions_of_ties(positions: np.ndarray, equals_next: np.ndarray) -> np.ndarray:
    """The mean of the first and the last position in each run of equal values, along each row."""
    first = positions.copy()
    first[:, 1:][equals_next] = 0
    first = np.maximum.accumulate(first, axis=1)
    last = positions.copy()
    last[:, :-1][equals_next] = np.inf
    last = np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]
    return (first + last) / 2


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Each value as Φ⁻¹((r - ½) / n), with r its rank among n, and Φ the normal distribution.

    The scores keep the order of the values, and have no heavy tails.

    values: (n dates, series), with no gaps.

    >>> normal_scores(np.array([[1.0], [100], [2]])).round(2).ravel().tolist()
    [-0.97, 0.97, 0.0]
    """
    from scipy.special import ndtri

    return ndtri((ranks(values) - 0.5) / len(values))


@lru_cache(16)
def normal_score_table(most: int) -> np.ndarray:
    """The scores Φ⁻¹(r / (m + 1)) for samples of every size m up to `most`, in float32.

    Row m has them for the ranks r = 1, 1.5, ... m, and then zeros. Unlike in `normal_scores`, the
    share is r / (m + 1): the chance that one more value falls below rank r, as a forecast needs.
    The table is shared between callers, so it must not be changed.
    """
    from scipy.special import ndtri

    doubled_ranks = np.arange(2, 2 * most + 1)
    sizes = np.arange(most + 1)[:, None]
    shares = doubled_ranks / (2 * (sizes + 1))
    return ndtri(np.where(shares < 1, shares, 0.5)).astype(np.float32)


def quantiles(values: np.ndarray, counts: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """The quantiles of each column, (shares, series), interpolated linearly between its values.

    The result is that of numpy's nanquantile, which would loop over the columns.

    values: (dates, series), with NaN in gaps. counts: (series,), how many values each has.
    """
    ordered = np.sort(values, axis=0)  # NaN goes last
    positions = np.round(np.outer(shares, counts - 1), 9)
    below = np.take_along_axis(ordered, np.floor(positions).astype(int), 0)
    above = np.take_along_axis(ordered, np.ceil(positions).astype(int), 0)
    return below + positions % 1 * (above - below)

"""Statistics of order: ranks, normal scores and quantiles, down the columns of an array."""

from __future__ import annotations

from functools import lru_cache

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1 down each column of (dates, series). Ties share their mean; NaN stays NaN.

    >>> ranks(np.array([[5.0], [np.nan], [2], [5]]))[:, 0].tolist()
    [2.5, nan, 1.0, 2.5]
    """
    series = np.ascontiguousarray(values.T)  # each series in one piece of memory, to sort fast
    order = np.argsort(series, axis=1)
    ordered = np.take_along_axis(series, order, axis=1)
    one_to_n = np.arange(1.0, len(values) + 1)
    positions = np.broadcast_to(one_to_n, series.shape)
    equals_next = ordered[:, 1:] == ordered[:, :-1]
    if equals_next.any():
        positions = _mean_positions_of_ties(positions, equals_next)
    ranked = np.empty(series.shape)
    np.put_along_axis(ranked, order, positions, axis=1)  # back in the order of the dates
    return np.where(np.isnan(values), np.nan, ranked.T)


def _mean_positions_of_ties(positions: np.ndarray, equals_next: np.ndarray) -> np.ndarray:
    """The mean of the first and the last position in each run of equal values, along each row."""
    # Only the first of a run keeps its position, and a running maximum carries it along the run.
    first = positions.copy()
    first[:, 1:][equals_next] = 0
    first = np.maximum.accumulate(first, axis=1)
    # Likewise only the last keeps its position, and a running minimum carries it backwards.
    last = positions.copy()
    last[:, :-1][equals_next] = np.inf
    last_reversed = np.minimum.accumulate(last[:, ::-1], axis=1)
    last = last_reversed[:, ::-1]
    return (first + last) / 2


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Each value as Φ⁻¹((r - ½) / n), with r its rank among n, and Φ the normal distribution.

    The scores keep the order of the values, and have no heavy tails.

    values: (dates, series). A NaN stays NaN, and does not count in n.

    >>> normal_scores(np.array([[1.0], [100], [2]])).round(2).ravel().tolist()
    [-0.97, 0.97, 0.0]
    """
    from scipy.special import ndtri

    counts = np.sum(~np.isnan(values), axis=0)
    shares = (ranks(values) - 0.5) / np.maximum(counts, 1)
    return ndtri(shares)


@lru_cache(16)
def normal_score_table(most: int) -> np.ndarray:
    """The scores Φ⁻¹(r / (m + 1)) for samples of every size m up to `most`, in float32.

    Row m has them for the ranks r = 1, 1.5, ... m, and the rest of it is padding. Unlike in
    `normal_scores`, the share is r / (m + 1): the chance that one more value falls below rank r, as
    a forecast needs. The table is shared between callers, so it must not be changed.
    """
    from scipy.special import ndtri

    doubled_ranks = np.arange(2, 2 * most + 1)  # ties give half ranks
    sizes = np.arange(most + 1)[:, None]
    shares = doubled_ranks / (2 * (sizes + 1))
    shares[shares >= 1] = 0.5  # which has a score of 0
    return ndtri(shares).astype(np.float32)


def quantiles(values: np.ndarray, counts: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """The quantiles of each column, (shares, series), interpolated linearly between its values.

    The result is that of numpy's nanquantile, which would loop over the columns.

    values: (dates, series), with NaN in gaps. counts: (series,), how many values each has.
    """
    ordered = np.sort(values, axis=0)  # NaN goes last
    # The quantile q of n values lies at row q (n - 1), which may be between two rows.
    positions = np.outer(shares, counts - 1)
    positions = np.round(positions, 9)  # so that a whole row is not missed by a rounding error
    rows_below = np.floor(positions).astype(int)
    rows_above = np.ceil(positions).astype(int)
    below = np.take_along_axis(ordered, rows_below, axis=0)
    above = np.take_along_axis(ordered, rows_above, axis=0)
    fractions = positions % 1
    return below + fractions * (above - below)

"""p values for correlations between series that have memory."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, ratio


def p_value(r: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The chance of a correlation at least this strong, of either sign, between unrelated series.

    It is the two-sided test of t = r sqrt((n - 2) / (1 - r²)), with n - 2 degrees of freedom.

    r, size: broadcast together. `size` is n, the independent pairs, and need not be whole.

    >>> p_value(np.array([0.0, 0.632]), np.array(10)).round(3).tolist()
    [1.0, 0.05]
    """
    from scipy.special import betainc

    freedom = np.maximum(size - 2.0, 1e-9)
    return betainc(freedom / 2, 0.5, np.clip(1 - np.square(r), 0, 1))


def lag_one(centred: np.ndarray, valid: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Each column's autocorrelation at one step, held within ±0.999.

    It is the mean of x(t) x(t + 1) over the pairs that exist, divided by the mean of x².

    centred: x, (dates, cells), zero wherever `valid`, of the same shape, is false.
    neighbours: (dates - 1,), the rows that the next follows directly, so no pair spans a gap.

    >>> x = np.array([[1.0], [1], [-1], [-1]])
    >>> lag_one(x, np.ones((4, 1), bool), np.ones(3, bool)).round(3).tolist()
    [0.333]
    """
    pairs = (valid[:-1] & valid[1:] & neighbours[:, None]).sum(axis=0)
    earlier = centred[:-1] if neighbours.all() else centred[:-1] * neighbours[:, None]
    covariance = ratio(np.einsum("ij,ij->j", earlier, centred[1:]), pairs, 0.0)
    variance = ratio(column_squares(centred), valid.sum(axis=0), 0.0)
    return np.clip(ratio(covariance, variance, 0.0), -0.999, 0.999)


def effective_size(size: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many independent pairs two series with memory are worth.

    It is n (1 - r₁r₂) / (1 + r₁r₂), and at most n.

    size: n, the number of pairs.
    first, second: r₁ and r₂, the autocorrelations at one step. All three broadcast together.

    >>> effective_size(np.array(100), np.array(0.5), np.array([0.5, -0.5])).tolist()
    [60.0, 100.0]
    """
    memory = np.maximum(first * second, 0)
    return size * (1 - memory) / (1 + memory)


def discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """Flag the tests that pass at a false discovery rate (Benjamini and Hochberg 1995).

    With the m values of p in rising order, all pass up to the last one with pₖ ≤ rate × k / m.

    p: of any shape, NaN where there was no test. The result is 1, 0 or NaN in the same shape.
    rate: a share, from 0 to 1.

    >>> discoveries(np.array([0.02, 0.03, 0.2, np.nan]), 0.05).tolist()
    [1.0, 1.0, 0.0, nan]
    """
    tested = np.sort(p[~np.isnan(p)])
    passing = tested[tested <= rate * np.arange(1, len(tested) + 1) / max(len(tested), 1)]
    return np.where(np.isnan(p), np.nan, p <= passing.max(initial=-1.0))

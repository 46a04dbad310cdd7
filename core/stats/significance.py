"""p values for correlations between series that have memory."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, ratio


def p_value(r: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The two-sided t test of a correlation among `size` independent pairs."""
    from scipy.special import betainc

    freedom = np.maximum(size - 2.0, 1e-9)
    return betainc(freedom / 2, 0.5, np.clip(1 - np.square(r), 0, 1))


def lag_one(centred: np.ndarray, valid: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Each column's autocorrelation at one step.

    `centred` is zero wherever `valid` is false. `neighbours` marks the rows that the next follows
    directly, so pairs across a gap do not count.
    """
    pairs = (valid[:-1] & valid[1:] & neighbours[:, None]).sum(axis=0)
    earlier = centred[:-1] if neighbours.all() else centred[:-1] * neighbours[:, None]
    covariance = ratio(np.einsum("ij,ij->j", earlier, centred[1:]), pairs, 0.0)
    variance = ratio(column_squares(centred), valid.sum(axis=0), 0.0)
    return np.clip(ratio(covariance, variance, 0.0), -0.999, 0.999)


def effective_size(size: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """n (1 - r1 r2) / (1 + r1 r2) from two lag-1 autocorrelations, and at most n."""
    memory = np.maximum(first * second, 0)
    return size * (1 - memory) / (1 + memory)


def discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """1 where p passes at this false discovery rate (Benjamini and Hochberg 1995), else 0."""
    tested = np.sort(p[~np.isnan(p)])
    passing = tested[tested <= rate * np.arange(1, len(tested) + 1) / max(len(tested), 1)]
    return np.where(np.isnan(p), np.nan, p <= passing.max(initial=-1.0))

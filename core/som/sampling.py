"""Drawing a few cells that stand for many."""

from __future__ import annotations

import numpy as np


def stand_ins(weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The weight that each cell stands for in a sample of at most `count`; 0 if it is not drawn.

    The cells are cut into runs of equal weight, and one is drawn from each. A regular stride could
    fall in step with the grid's rows.

    >>> stand_ins(np.array([1.0, 1, 2]), 2, np.random.default_rng(0)).tolist()
    [0.0, 2.0, 2.0]
    """
    ends, shares = np.cumsum(weights), (np.arange(count) + random.random(count)) / count
    drawn = np.searchsorted(ends, shares * ends[-1])
    return np.bincount(drawn, minlength=len(weights)) * (ends[-1] / count)

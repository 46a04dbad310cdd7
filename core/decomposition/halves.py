"""Whether a T-mode component comes out of two separate halves of the record."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..runtime.linalg import product, safe_divide
from ..runtime.progress import Progress
from ..stats.resampling import block_length
from .images import Images
from .stability import RECURS, Resampling, testable

_ALIKE = 0.05  # a mean r between images, below which they share no state
Fit = Callable[[np.ndarray], np.ndarray]  # from the images' correlations to mixes, (k, dates)


def recurrence(
    images: Images, mixes: np.ndarray, fit: Fit, resampling: Resampling, progress: Progress
) -> np.ndarray | None:
    """The percent of splits in which both halves have a map like each of the `mixes`' own.

    The dates are dealt into halves in blocks, and a map is alike at |r| ≥ `RECURS` over the area.
    Drawing with replacement would not do: a map made of a few images comes back whenever those are
    drawn, even in noise. None if there is no test.
    """
    dates, gram = images.series.timeline, images.gram
    if not testable(len(dates), resampling, progress):
        return None
    length = max(block_length(dates), _memory(gram))
    along = product(_unit(mixes, gram), gram)

    def draw(seed: int, stretch: Progress) -> np.ndarray:
        random = np.random.default_rng(seed)
        counts = np.zeros(len(mixes))
        for _ in stretch.each(range(resampling.count)):
            blocks = (np.arange(len(dates)) + random.integers(len(dates))) % len(dates) // length
            sides = (random.permutation(blocks.max() + 1) % 2)[blocks]
            in_both = np.ones(len(mixes), bool)
            for side in (0, 1):
                rows = np.flatnonzero(sides == side)
                half = gram[np.ix_(rows, rows)]
                r = product(along[:, rows], _unit(fit(half), half).T)
                in_both &= (np.abs(r) >= RECURS).any(axis=1)
            counts += in_both
        return 100 * counts / resampling.count

    return resampling.percent(draw, progress)


def _memory(gram: np.ndarray) -> int:
    """Three times the lag at which images lose their likeness, up to a quarter of the record.

    With shorter blocks, both halves would share the state of a slow field.
    """
    most = len(gram) // 4
    alike = np.array([np.diagonal(gram, lag).mean() for lag in range(1, most // 3 + 2)])
    return min(3 * int(np.cumprod(alike > max(alike[0] / np.e, _ALIKE)).sum()), most)


def _unit(mixes: np.ndarray, gram: np.ndarray) -> np.ndarray:
    return safe_divide(
        mixes, np.sqrt((product(mixes, gram) * mixes).sum(axis=1, keepdims=True)), 0.0
    )

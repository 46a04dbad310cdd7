"""Whether a T-mode component comes out of two separate halves of the record."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..runtime.linalg import product, safe_divide
from ..runtime.progress import Progress
from ..stats.resampling import block_halves, block_length
from .images import Images
from .stability import RECURRENCE_R, Resampling, should_test

_UNRELATED_R = 0.05  # a mean r between images, below which they share no state
_DECAY_TIMES = 3  # in a block

# Fits a method: from the images' correlations, (dates, dates), to its maps' mixes, (k, dates).
FitMaps = Callable[[np.ndarray], np.ndarray]


def split_half_percent(
    images: Images, mixes: np.ndarray, fit: FitMaps, resampling: Resampling, progress: Progress
) -> np.ndarray | None:
    """For each map, the percent of random splits in which both halves give a map like it.

    The dates are split into halves in blocks, and two maps are alike if |r| ≥ `RECURRENCE_R` over
    the area. A bootstrap would not do: a map made of a few images comes back whenever those are
    drawn, even in noise.

    mixes: (k, dates), which make the maps to test from the `images`.

    The result is None if there is no test.
    """
    timeline = images.series.timeline
    gram = images.gram
    if not should_test(len(timeline), resampling, progress):
        return None
    length = max(block_length(timeline), _decorrelation_length(gram))
    image_r = product(_at_unit_variance(mixes, gram), gram)  # of each map with each image

    def recurs_in(rows: np.ndarray) -> np.ndarray:
        half_gram = gram[np.ix_(rows, rows)]
        half_mixes = _at_unit_variance(fit(half_gram), half_gram)
        r = product(image_r[:, rows], half_mixes.T)
        return (np.abs(r) >= RECURRENCE_R).any(axis=1)

    def draw(seed: int, round_progress: Progress) -> np.ndarray:
        generator = np.random.default_rng(seed)
        recurrences = np.zeros(len(mixes))
        for _ in round_progress.each(range(resampling.count)):
            halves = block_halves(len(timeline), length, generator)
            in_first = recurs_in(np.flatnonzero(halves == 0))
            in_second = recurs_in(np.flatnonzero(halves == 1))
            recurrences += in_first & in_second
        return 100 * recurrences / resampling.count

    return resampling.percent(draw, progress)


def _decorrelation_length(gram: np.ndarray) -> int:
    """Three times the lag up to which images stay alike, and at most a quarter of the record.

    With shorter blocks, both halves would share the state of a slow field. Images are alike while
    their mean r exceeds both 1/e of that at lag 1 and `_UNRELATED_R`. This is a correlation between
    maps, read from the diagonals of their `gram`, so the kit's autocorrelations do not apply.
    """
    longest = len(gram) // 4
    lags = range(1, longest // _DECAY_TIMES + 2)
    mean_r = np.array([np.diagonal(gram, lag).mean() for lag in lags])
    is_alike = mean_r > max(mean_r[0] / np.e, _UNRELATED_R)
    decay_time = int(np.cumprod(is_alike).sum())  # the lags before the first that is not alike
    return min(_DECAY_TIMES * decay_time, longest)


def _at_unit_variance(mixes: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """Each mix a over sqrt(aᵀGa), so that its map has a variance of 1 over the area."""
    variances = (product(mixes, gram) * mixes).sum(axis=1, keepdims=True)
    return safe_divide(mixes, np.sqrt(variances), 0.0)

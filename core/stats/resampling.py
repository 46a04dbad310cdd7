"""Drawing a record's dates again, in blocks that keep its memory."""

from __future__ import annotations

import numpy as np

from ..timeline import Timeline

BLOCK_YEARS = 2
FEWEST_BLOCKS = 10


def block_length(timeline: Timeline) -> int:
    """How many dates two years hold, or fewer where that would give under `FEWEST_BLOCKS` blocks.

    >>> [block_length(Timeline.starting("1981", "month", count)) for count in (432, 120)]
    [24, 12]
    """
    length = max(len(timeline) // FEWEST_BLOCKS, 1)
    if not timeline.dated or length == 1:
        return length
    years = timeline.axis()
    within = np.searchsorted(years, years + BLOCK_YEARS - 1e-3) - np.arange(len(years))
    return min(int(np.median(within)), length)


def resampled_rows(timeline: Timeline, count: int, seed: int) -> np.ndarray:
    """(count, dates): row numbers, in blocks that start anywhere and wrap round the record's end.

    >>> resampled_rows(Timeline.starting("1981", "year", 20), 1, seed=0)[0, :6].tolist()
    [17, 18, 12, 13, 10, 11]
    """
    size, length = len(timeline), block_length(timeline)
    starts = np.random.default_rng(seed).integers(size, size=(count, -(-size // length), 1))
    return (starts + np.arange(length)).reshape(count, starts.shape[1] * length)[:, :size] % size

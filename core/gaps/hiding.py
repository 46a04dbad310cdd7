"""The cells from which gap filling learns, and the observed values that are hidden to judge it.

The random draws have a fixed seed, so the same data are always filled in the same way.
"""

from __future__ import annotations

import numpy as np

from ..stats.sampling import GOLDEN_RATIO, golden_ratio_sample

HIDDEN_SHARE = 0.05  # of the observed values
_FEWEST_PATCHES = 12
_EXTRA_FOR_PATCHES = 3  # to get that many patches, up to this many times the share is hidden
_MOST_OF_A_DATE = 0.75  # the share of one date's values that may be hidden
_PASSES = 8  # over the dates, at most
_SAMPLE_VALUES = 2**20
_SAMPLE_CELLS = (500, 4000)  # the fewest and the most


def sample_columns(size: int, dates: int) -> np.ndarray:
    """Choose ascending columns out of `size`, evenly spread, that hold about a million values.

    >>> len(sample_columns(300, 400)), len(sample_columns(1_000_000, 400))
    (300, 2621)
    """
    count = int(np.clip(_SAMPLE_VALUES // dates, *_SAMPLE_CELLS))
    return golden_ratio_sample(size, count)


def hidden_patches(observed: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Flag about 5% of the observed values, in patches that have the shapes of real gaps.

    Lone values would be too easy to estimate from their neighbours, so each date in turn borrows
    the gaps of a random date. If one pass over the dates hides too little, later passes move the
    shapes to other cells as well. No date loses over three quarters of its values.

    observed: flags the values that may be hidden, (dates, cells).
    gaps: flags the gaps whose shapes to copy, (dates, cells).

    >>> gaps = np.arange(40) // 4 == np.arange(20)[:, None] % 10  # a cloud of 4 cells
    >>> hidden = hidden_patches(~gaps, gaps)
    >>> sorted(set(hidden.sum(axis=1).tolist())), bool((hidden & gaps).any())
    ([0, 4], False)
    """
    date_count, cell_count = observed.shape
    generator = np.random.default_rng(0)
    shapes = _gap_shapes(gaps)
    observed_counts = observed.sum(axis=1)
    target = HIDDEN_SHARE * observed_counts.sum()

    hidden = np.zeros_like(observed)
    hidden_counts = np.zeros_like(observed_counts)
    for pass_number in range(_PASSES):
        for date in generator.permutation(date_count):
            shift = generator.integers(cell_count) if pass_number else 0
            shape = shapes[generator.integers(len(shapes))]
            patch = np.roll(shape, shift) & observed[date]
            patch |= hidden[date]
            patch_size = patch.sum()
            if patch_size <= _MOST_OF_A_DATE * observed_counts[date]:
                hidden[date] = patch
                hidden_counts[date] = patch_size
            if _is_enough(hidden_counts, target):
                return hidden
    return hidden


def _gap_shapes(gaps: np.ndarray) -> np.ndarray:
    """List the gaps of each date that has any, (shapes, cells); or else a run of 5% of cells."""
    shapes = gaps[gaps.any(axis=1)]
    if len(shapes):
        return shapes
    cell_count = gaps.shape[1]
    first_cells = np.arange(cell_count) <= HIDDEN_SHARE * cell_count
    return first_cells[None]


def _is_enough(hidden_counts: np.ndarray, target: float) -> bool:
    """Tell whether the `target` number of values is hidden, on enough different dates."""
    if np.count_nonzero(hidden_counts) < _FEWEST_PATCHES:
        target = target * _EXTRA_FOR_PATCHES
    return hidden_counts.sum() >= target


def hidden_dates(empty: np.ndarray) -> np.ndarray:
    """Flag 5% or more of the dates to hide, in runs like those of the dates that have no data.

    Copies of the pattern of empty dates are laid at evenly spread shifts, until enough is hidden.

    empty: flags the dates with no data, (dates,). These are never hidden.

    >>> int(hidden_dates(np.arange(100) == 7).sum())
    5
    """
    date_count = len(empty)
    pattern = empty
    if not empty.any():
        pattern = np.arange(date_count) == 0

    hidden = np.zeros_like(empty)
    for copy_number in range(1, date_count):
        fraction = copy_number * GOLDEN_RATIO % 1
        shift = int(fraction * date_count)
        hidden |= np.roll(pattern, shift) & ~empty
        if hidden.sum() >= HIDDEN_SHARE * date_count:
            break
    return hidden

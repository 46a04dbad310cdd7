"""The cells from which gap filling learns, and the observed values hidden to judge it."""

from __future__ import annotations

import numpy as np

HIDDEN_SHARE = 0.05
_FEWEST_PATCHES = 12  # to get them, up to three times that share is hidden
_SAMPLE_VALUES, _SAMPLE_CELLS = 2**20, (500, 4000)
_GOLDEN = (5**0.5 - 1) / 2
_ROUNDS = 8


def sample_columns(size: int, dates: int) -> np.ndarray:
    """Rising columns out of `size`, spread evenly, with no stride that a grid's rows could share.

    >>> len(sample_columns(300, 400)), len(sample_columns(1_000_000, 400))
    (300, 2621)
    """
    count = int(np.clip(_SAMPLE_VALUES // dates, *_SAMPLE_CELLS))
    if size <= count:
        return np.arange(size)
    edges = np.arange(count + 1) * size // count
    return edges[:-1] + (np.arange(count) * _GOLDEN % 1 * np.diff(edges)).astype(int)


def hidden_patches(observed: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Flags for about 5% of the `observed` values, (dates, cells), in the shapes of the `gaps`.

    Lone values would be too easy to guess from their neighbours, so dates borrow the gaps of other
    dates. Where gaps are too few for that, they are laid on other cells as well. No date loses over
    three quarters of its values.

    >>> gaps = np.arange(40) // 4 == np.arange(20)[:, None] % 10  # a cloud of 4 cells
    >>> hidden = hidden_patches(~gaps, gaps)
    >>> sorted(set(hidden.sum(axis=1).tolist())), bool((hidden & gaps).any())
    ([0, 4], False)
    """
    random, hidden = np.random.default_rng(0), np.zeros_like(observed)
    counts, cells = observed.sum(axis=1), observed.shape[1]
    wanted, shapes = HIDDEN_SHARE * counts.sum(), gaps[gaps.any(axis=1)]
    taken = np.zeros_like(counts)
    if not len(shapes):
        shapes = (np.arange(cells) <= HIDDEN_SHARE * cells)[None]
    for again in range(_ROUNDS):
        for date in random.permutation(len(observed)):
            shift = random.integers(cells) if again else 0
            patch = np.roll(shapes[random.integers(len(shapes))], shift) & observed[date]
            patch |= hidden[date]
            if 4 * patch.sum() <= 3 * counts[date]:
                hidden[date], taken[date] = patch, patch.sum()
            if taken.sum() >= wanted * (1 if np.count_nonzero(taken) >= _FEWEST_PATCHES else 3):
                return hidden
    return hidden


def hidden_dates(empty: np.ndarray) -> np.ndarray:
    """Flags for 5% or more of the dates, in runs like those of the `empty` ones, and outside them.

    >>> int(hidden_dates(np.arange(100) == 7).sum())
    5
    """
    hidden = np.zeros_like(empty)
    shape = empty if empty.any() else np.arange(len(empty)) == 0
    for turn in range(1, len(empty)):
        hidden |= np.roll(shape, int(turn * _GOLDEN % 1 * len(empty))) & ~empty
        if hidden.sum() >= HIDDEN_SHARE * len(empty):
            break
    return hidden

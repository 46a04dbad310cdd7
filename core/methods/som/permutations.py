"""Cutting two records into blocks of years and dealing them out again, for a permutation test."""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import product, safe_divide
from ...stats.autocorrelation import autocorrelation_by_row
from ...stats.effective_size import bartlett_inflation
from ...stats.resampling import BLOCK_YEARS
from ...timeline import Timeline
from .thinned import FEWEST_DATES, Thinned

FEWEST_BLOCKS = 5  # in each record
FEWEST_LONG_BLOCKS = 9  # with fewer, longer blocks cost most of the power


def block_lengths(timeline: Timeline, shortest: int) -> list[int]:
    """The dates in two years, three and so on, while the shorter record holds enough blocks.

    A short record gets one year, and one that is too short for that gets nothing.

    >>> months = Timeline.starting("1981", "month", 432)
    >>> [block_lengths(months, shortest) for shortest in (432, 119, 59)]
    [[24, 36, 48], [12], []]
    """
    if shortest < FEWEST_DATES:
        return []
    year = max(shortest // (4 * FEWEST_BLOCKS), 1)  # an undated record counts as twenty years
    if timeline.dated:
        years = timeline.axis()
        within = np.searchsorted(years, years + 1 - 1e-3) - np.arange(len(years))
        if not len(whole := within[years + 1 <= years[-1]]):
            return []
        year = int(np.median(whole))
    usual = min(shortest // (FEWEST_BLOCKS * year), BLOCK_YEARS)
    most = max(shortest // (FEWEST_LONG_BLOCKS * year), usual)
    return [year * count for count in range(usual or 1, most + 1)]


def block_permutations(
    first: int, second: int, length: int, count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pool's rows in each of two records: the real pair, and then `count` dealt ones.

    Dates left over from the whole blocks stay with their record, so that the lengths never change.
    Each deal cuts at another time of year, since a cut in a stormy season loses more memory.

    >>> one, other = block_permutations(5, 4, 2, 1, seed=0)[1]
    >>> len(one), len(other), int(one[-1]), sorted([*one.tolist(), *other.tolist()])
    (5, 4, 4, [0, 1, 2, 3, 4, 5, 6, 7, 8])
    """
    real = np.arange(first), first + np.arange(second)
    whole, rests = zip(*(np.split(rows, [len(rows) // length * length]) for rows in real))
    pairs, random = [real], np.random.default_rng(seed)
    for shift in random.integers(length, size=count):
        blocks = np.concatenate([np.roll(rows, shift) for rows in whole]).reshape(-1, length)
        dealt_first, dealt_second = np.split(random.permutation(blocks).ravel(), [len(whole[0])])
        pairs.append((np.append(dealt_first, rests[0]), np.append(dealt_second, rests[1])))
    return pairs


def lost_memory(
    pool: Thinned, members: np.ndarray, records: list[slice], lengths: list[int]
) -> np.ndarray:
    """(block lengths, regions): the factor by which dealing understates a mean map's variance.

    Dealing cuts the memory between one block and the next. So the factor is the `inflation` of a
    whole record over that of a block, for the region's mean series with the average cell.
    """
    of_records = np.zeros(len(members))
    of_blocks = np.zeros((len(lengths), len(members)))
    for base, target in ((pool.base[rows], pool.target[rows]) for rows in records):
        size, regions = len(base), autocorrelation_by_row(product(base, members.T))
        cells = np.zeros((len(regions), 1))
        for run in chunk_slices(len(pool.weights), size):
            cells += product(autocorrelation_by_row(target[:, run]), pool.weights[run, None])
        of_records += bartlett_inflation(regions, cells, size)[:, 0] / size
        by_length = [bartlett_inflation(regions, cells, length)[:, 0] for length in lengths]
        of_blocks += np.array(by_length) / size
    return np.maximum(safe_divide(of_records, of_blocks, 1.0), 1)

"""Drawing a record's dates again, in blocks that keep its autocorrelation, and the p that follows.

Blocks assume that dates more than a block apart are nearly independent. Their length, of two years
as a rule, is our own choice.
"""

from __future__ import annotations

import numpy as np

from ..timeline import Timeline

BLOCK_YEARS = 2
FEWEST_RESAMPLES = 20  # with fewer, no Monte Carlo p is under the level of 0.05
_FEWEST_BLOCKS = 10
_SLACK_YEARS = 1e-3  # so that rounding does not count an anniversary as within the span


def _dates_within(time: np.ndarray, years: int) -> np.ndarray:
    """For each date, how many dates lie in the `years` that start with it. `time` is in years."""
    ends = np.searchsorted(time, time + years - _SLACK_YEARS)
    return ends - np.arange(len(time))


def dates_per_year(timeline: Timeline) -> int:
    """The median number of dates in a year of a dated record; 0 if it spans under a year.

    >>> dates_per_year(Timeline.starting("1981", "month", 30))
    12
    """
    time = timeline.axis()
    starts_full_year = time + 1 <= time[-1]
    if not starts_full_year.any():
        return 0
    counts = _dates_within(time, years=1)
    return int(np.median(counts[starts_full_year]))


def block_length(timeline: Timeline) -> int:
    """How many dates two years hold, or a tenth of the record if that is less.

    >>> [block_length(Timeline.starting("1981", "month", count)) for count in (432, 120)]
    [24, 12]
    """
    longest = max(len(timeline) // _FEWEST_BLOCKS, 1)
    if not timeline.dated or longest == 1:
        return longest
    counts = _dates_within(timeline.axis(), BLOCK_YEARS)
    usual = int(np.median(counts))
    return min(usual, longest)


def block_bootstrap(timeline: Timeline, count: int, seed: int) -> np.ndarray:
    """The row numbers of `count` resamples, (count, dates), by the circular block bootstrap.

    Blocks of `block_length` are drawn with replacement. They start anywhere, and wrap round the
    record's end (Politis and Romano 1992).

    >>> block_bootstrap(Timeline.starting("1981", "year", 20), 1, seed=0)[0, :6].tolist()
    [17, 18, 12, 13, 10, 11]
    """
    size = len(timeline)
    length = block_length(timeline)
    block_count = (size + length - 1) // length  # rounded up
    generator = np.random.default_rng(seed)
    starts = generator.integers(size, size=(count, block_count, 1))
    blocks = starts + np.arange(length)  # (resamples, blocks, dates of a block)
    end_to_end = blocks.reshape(count, block_count * length)
    rows = end_to_end[:, :size]  # the last block may be cut short
    return rows % size


def block_halves(size: int, length: int, generator: np.random.Generator) -> np.ndarray:
    """Split `size` dates at random into two halves that share none: 0 or 1 for each date.

    The record is cut into blocks of `length` from a random date on, wrapping round its end.
    """
    offset = generator.integers(size)
    shifted_rows = (np.arange(size) + offset) % size
    block_of_date = shifted_rows // length
    block_count = block_of_date.max() + 1
    half_of_block = generator.permutation(block_count) % 2  # as many odd as even, to within one
    return half_of_block[block_of_date]


def block_permutations(
    first_size: int, second_size: int, length: int, count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows of two records in their pool: the real pair, and then `count` permuted pairs.

    Both records are cut into blocks of `length` dates, which are shuffled between them. Dates left
    over from the full blocks stay with their record, so that the sizes never change. Each
    permutation cuts at another time of year, since a cut in a stormy season loses more
    autocorrelation.

    >>> first, second = block_permutations(5, 4, 2, 1, seed=0)[1]
    >>> len(first), len(second), int(first[-1]), sorted([*first.tolist(), *second.tolist()])
    (5, 4, 4, [0, 1, 2, 3, 4, 5, 6, 7, 8])
    """
    first_rows = np.arange(first_size)
    second_rows = first_size + np.arange(second_size)
    first_blocked, first_rest = _full_blocks_and_rest(first_rows, length)
    second_blocked, second_rest = _full_blocks_and_rest(second_rows, length)
    generator = np.random.default_rng(seed)
    pairs = [(first_rows, second_rows)]
    for shift in generator.integers(length, size=count):
        first_shifted = np.roll(first_blocked, shift)
        second_shifted = np.roll(second_blocked, shift)
        pool = np.concatenate([first_shifted, second_shifted])
        blocks = pool.reshape(-1, length)
        shuffled = generator.permutation(blocks).ravel()  # each block stays in one piece
        first_drawn, second_drawn = np.split(shuffled, [len(first_blocked)])
        first = np.append(first_drawn, first_rest)
        second = np.append(second_drawn, second_rest)
        pairs.append((first, second))
    return pairs


def _full_blocks_and_rest(rows: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The `rows` that fill whole blocks of `length`, and those that remain at the end."""
    end = len(rows) // length * length
    return rows[:end], rows[end:]


def monte_carlo_p(observed: np.ndarray, null_scores: np.ndarray) -> np.ndarray:
    """The p of each `observed` score: (1 + resamples that reach it) / (1 + resamples).

    If each of the `null_scores` is the best over a family of tests, p allows for all of them (the
    max-T rule). A score of -inf, which stands for no test, gets NaN.

    null_scores: (1 + resamples,), which must include that of the real record.

    >>> monte_carlo_p(np.array([3.0, 1, -np.inf]), np.array([3.0, 0, 1, 2])).tolist()
    [0.25, 0.75, nan]
    """
    count = len(null_scores)
    lower_counts = np.searchsorted(np.sort(null_scores), observed)  # of the scores under each
    p = (count - lower_counts) / count
    return np.where(np.isinf(observed), np.nan, p)

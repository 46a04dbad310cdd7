"""The target's ranks among a fold's training years, and the terciles and normal scores they give.

Of m training years, the terciles are the j-th least and the j-th greatest value, for the j nearest
(m + 1) / 3. Another year lies beyond either with the chance j / (m + 1), or less if it is tied.
The normal score of the rank r is Φ⁻¹(r / (m + 1)). Only ranks are used, so skew does not matter.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.ranking import normal_score_table

_INT8_YEARS = 64  # with fewer years, the counts fit in int8


class Ranked(NamedTuple):
    """A block of the target as one fold sees it.

    scores: (training years, cells), normal scores, centred, and 0 in the gaps.
    valid: flags the `scores` that are not gaps; None if the block has no gaps.
    climatology: (2, cells), the chances of a year below and above normal. They are NaN where a
        third of the training years share an extreme, so that there are no three classes.
    outcome: (2, cells), whether the year to predict was below and above normal.
    """

    scores: np.ndarray
    valid: np.ndarray | None
    climatology: np.ndarray
    outcome: np.ndarray


def tercile_rank(count: np.ndarray) -> np.ndarray:
    """j, the whole number nearest (m + 1) / 3, for a `count` of m training years."""
    return (count + 2) // 3


def tercile_outcomes(training_values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Whether a year was below and above the terciles of the training years, (2, cells).

    It is below normal if fewer than j training years are as low. `Ranks.within` gives the same
    from its counts, for a year of the block that it has ranked.

    training_values: (years, cells), with NaN in gaps. observed: (cells,).
    """
    valid = ~np.isnan(training_values)
    j = tercile_rank(valid.sum(axis=0))
    as_low = (training_values <= observed).sum(axis=0)
    as_high = (training_values >= observed).sum(axis=0)
    return np.array([as_low < j, as_high < j])


class Ranks:
    """Ranks a block's `values`, (years, cells) with NaN in gaps, within any training years.

    Nothing is sorted. Each value has a count of the training years that are lower. Successive folds
    differ by a year or two, so those counts are only brought up to date. A cell with gaps or ties
    is called irregular, and needs a count of the higher years as well.

    >>> ranked = Ranks(np.arange(9.0)[:, None]).within(np.arange(9) < 8, 8)
    >>> ranked.climatology.round(3).ravel().tolist(), ranked.outcome.ravel().tolist()
    ([0.333, 0.333], [False, True])
    """

    def __init__(self, values: np.ndarray) -> None:
        year_count = len(values)
        dtype = np.int8 if year_count < _INT8_YEARS else np.int16
        self._valid = ~np.isnan(values)
        self._has_gaps = not self._valid.all()
        self._excluded_rows: set[int] = set()

        self._lower = np.zeros(values.shape, dtype)
        for row in values:
            is_lower = row < values
            self._lower += is_lower.view(np.int8)

        # Ranks compare as their values do, and faster. A gap must be neither above nor below any
        # year, so it ranks last on the left of a "<", and first on its right.
        self._ranks_gaps_first = self._lower.copy()
        self._ranks_gaps_last = np.where(self._valid, self._lower, year_count).astype(dtype)

        # With no gap or tie, the counts are 0, 1, ... n - 1. Any gap or tie lowers their sum.
        regular_sum = year_count * (year_count - 1) // 2
        sums = self._lower.sum(axis=0)
        self._irregular = np.flatnonzero(sums != regular_sum)
        irregular_values = values.take(self._irregular, axis=1)
        self._irregular_values = irregular_values
        self._higher = np.zeros(irregular_values.shape, dtype)
        for row in irregular_values:
            is_higher = row > irregular_values
            self._higher += is_higher.view(np.int8)

    def within(self, training: np.ndarray, row: int) -> Ranked:
        """Rank the years that are flagged as `training`.

        row: the year to predict. One past the end of the block has no outcome.
        """
        excluded_rows = np.flatnonzero(~training)
        self._exclude(set(excluded_rows.tolist()))
        lower = self._lower[training]
        year_count, cell_count = lower.shape
        if self._has_gaps:
            valid = self._valid[training]
            count = valid.sum(axis=0)
        else:
            valid = None
            count = np.full(cell_count, year_count)

        if row < len(training):
            outcome = self._outcome(row, count)
        else:
            outcome = np.zeros((2, cell_count), bool)

        whole_rank_scores = normal_score_table(year_count)[year_count, ::2]
        scores = whole_rank_scores.take(lower, mode="clip")
        chance = tercile_rank(count) / (count + 1)
        climatology = np.array([chance, chance])

        irregular = self._irregular
        if len(irregular):
            lower = lower.take(irregular, axis=1)
            higher = self._higher[training]
            present = np.ones(lower.shape, bool)
            if valid is not None:
                present = valid.take(irregular, axis=1)
            scores[:, irregular] = _irregular_scores(lower, higher, present)
            climatology[:, irregular] = _irregular_climatology(lower, higher, present)
        return Ranked(scores, valid, climatology, outcome)

    def _exclude(self, rows: set[int]) -> None:
        """Bring the counts up to date, so that they leave out these years and no others."""
        irregular_values = self._irregular_values
        for row in rows ^ self._excluded_rows:
            update = np.subtract if row in rows else np.add
            is_lower = self._ranks_gaps_last[row] < self._ranks_gaps_first
            update(self._lower, is_lower.view(np.int8), out=self._lower)
            is_higher = irregular_values[row] > irregular_values
            update(self._higher, is_higher.view(np.int8), out=self._higher)
        self._excluded_rows = rows

    def _outcome(self, row: int, count: np.ndarray) -> np.ndarray:
        """The `tercile_outcomes` of an excluded year, among each cell's `count` training years."""
        lower = self._lower[row]
        higher = count - lower
        higher[self._irregular] = self._higher[row]
        as_low = count - higher
        as_high = count - lower
        j = tercile_rank(count)
        return np.array([as_low < j, as_high < j])


def _irregular_scores(lower: np.ndarray, higher: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The centred normal scores of cells with gaps or ties, with 0 in the gaps.

    Tied years share their mean rank, r = (m + 1 + lower - higher) / 2. Its score is in row m of the
    table, and in column 2 (r - 1).

    lower, higher: (training years, cells), how many training years are lower and higher than each.
    """
    count = valid.sum(axis=0)
    table = normal_score_table(len(valid))
    row_starts = count * table.shape[1]
    middle_ranks = row_starts + count - 1
    positions = middle_ranks + (lower - higher)
    scores = table.take(positions, mode="clip")
    scores *= valid
    divisor = np.maximum(count, 1).astype(np.float32)
    scores -= scores.sum(axis=0) / divisor
    scores *= valid
    return scores


def _irregular_climatology(lower: np.ndarray, higher: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The chances of below and above normal, (2, cells), in cells with gaps or ties.

    Each is (i + 1) / (m + 1), where i training years lie strictly beyond the tercile. Without ties,
    i = j - 1. If i is 0 on either side, both chances are NaN.
    """
    count = valid.sum(axis=0)
    j = tercile_rank(count).astype(lower.dtype)
    by_side = []
    for more_extreme in (lower, higher):
        within_tercile = (more_extreme < j) & valid
        counts_in_tercile = more_extreme * within_tercile
        by_side.append(counts_in_tercile.max(axis=0))
    beyond = np.array(by_side)
    has_three_classes = (beyond > 0).all(axis=0)
    chances = (beyond + 1) / (count + 1)
    return np.where(has_three_classes, chances, np.nan)

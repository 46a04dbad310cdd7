"""Filling the gaps of a stored series, with no second read of its source.

1. As each block is stored, `note_gaps` counts its gaps and sets aside what filling needs.
2. `GapNotes` adds up the counts, and learns the modes from a sample of the stored cells.
3. The store passes each block that has gaps through `fill_block`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..field import Field
from ..prepare import Fit, Fitted, Preparer
from ..runtime.blocks import Block, Blocks, Centred
from ..runtime.progress import Progress
from ..runtime.stored import Stored
from ..runtime.workspace import Fetch
from ..units.numbers import number_words
from .filler import Filler, ValueRange
from .learning import LearnedModes, column_chunks, columns_to_learn_from, learn


class Filling(NamedTuple):
    """How a series' gaps were filled.

    learned: the modes, and their error.
    shifts: for each block that was filled, its span of columns, and how far the filling moved its
        means: (times of year, columns), in the prepared field's units.
    """

    learned: LearnedModes
    shifts: Sequence[tuple[slice, Fetch]]


class Note(NamedTuple):
    """The range of one block's values, and the numbers of its gaps.

    fillable: the gaps that modes could fill.
    unfillable: those at a time of year that their cell never has.
    """

    value_range: ValueRange
    fillable: int = 0
    unfillable: int = 0


class NotedBlock(NamedTuple):
    """A prepared block that is ready to be stored.

    centred: the block less its means, with zero in its gaps.
    fill_arrays: those means, and then the arrays of its `Fit`. It is empty if there are no gaps.
    """

    centred: Centred
    fill_arrays: list[np.ndarray]
    note: Note


def note_gaps(fitted: Fitted) -> NotedBlock:
    """Centre a prepared block, count its gaps, and set aside what is needed to fill them."""
    block, fit, _ = fitted
    cells, values, gaps, _ = block
    if not fit.preparer.leaves_no_mean:
        block = Block(cells, values, gaps).centred()
    value_range = ValueRange.of(fit)
    if gaps is None:
        return NotedBlock(block, [], Note(value_range))

    means = values.sum(axis=0) / (~gaps).sum(axis=0)
    _, *fit_arrays = fit
    cells_without_normal = np.isnan(fit.normals).sum(axis=1)  # for each time of year
    unfillable = int(cells_without_normal[fit.preparer.cycle.index].sum())
    fillable = int(gaps.sum()) - unfillable
    return NotedBlock(block, [means, *fit_arrays], Note(value_range, fillable, unfillable))


class GapNotes:
    """The sum of the `Note`s of a field's blocks, and the filling that follows from it."""

    def __init__(self, field: Field) -> None:
        self._field = field
        self._value_range = ValueRange()
        self._fillable = 0
        self._unfillable = 0

    def add(self, note: Note) -> None:
        """Count one more block."""
        self._value_range = self._value_range.union(note.value_range)
        self._fillable += note.fillable
        self._unfillable += note.unfillable

    def learn_modes(self, series: Blocks[Stored]) -> LearnedModes | None:
        """Learn the modes of the stored `series`, and log them. It is None if no gap can be filled.

        Every block must have been added first.
        """
        field = self._field
        date_count = len(field.timeline)
        learned = None
        if self._fillable:
            columns = columns_to_learn_from(series.size, date_count, field.workspace)
            read_sample = partial(_columns_with_gaps, columns)
            sample = np.hstack(list(series.map(read_sample, field.progress.still())))
            learned = learn(sample, field.preparer.cycle, field.progress.still())
        self._log(learned, series.size * date_count)
        return learned

    def fill_function(self, learned: LearnedModes) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
        """Bind `fill_block` to this field, which leaves a function of a block and its arrays."""
        filler = Filler(learned.modes, self._value_range)
        return partial(fill_block, filler, self._field.preparer, self._field.progress)

    def _log(self, learned: LearnedModes | None, value_count: int) -> None:
        """Say what became of the gaps, in a series of `value_count` values."""
        name = self._field.name
        progress = self._field.progress
        if learned is not None:
            percent = 100 * self._fillable / value_count
            progress.log(
                f"{name}: {self._fillable:,} gaps ({number_words(percent, 2)}% of the values) "
                f"were filled {learned.method_and_error_words()}."
            )
        if self._unfillable:
            progress.log(
                f"{name}: {self._unfillable:,} gaps are at a time of year that their cell never "
                "has, as in polar night or under ice. They count as zero anomaly."
            )


def fill_block(
    filler: Filler,
    preparer: Preparer,
    progress: Progress,
    block: Stored,
    fill_arrays: Sequence[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Fill the gaps of a stored block, and take the anomalies from the filled cells' means.

    fill_arrays: those of the block's `NotedBlock`.

    Returns the centred values, float64 (dates, cells) on the block's stored scale, and the shifts
    that were subtracted from them, (times of year, cells).
    """
    centred = block.with_gaps().values * block.scales
    shifts = []
    for chunk in column_chunks(centred):
        means, *fit_arrays = (array[..., chunk] for array in fill_arrays)
        fit = Fit(preparer, *fit_arrays)
        centred[:, chunk], shift = _fill_and_centre(centred[:, chunk], means, fit, filler, progress)
        shifts.append(shift)
    centred /= block.scales
    return centred, np.hstack(shifts)


def _fill_and_centre(
    centred: np.ndarray, means: np.ndarray, fit: Fit, filler: Filler, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Do `fill_block` for a few cells, whose prepared values are `centred` + `means`."""
    values = filler(centred + means, fit, progress) - means
    valid = ~np.isnan(values)
    values[~valid] = 0

    # The cells that had gaps lose the seasonal means that they have once filled.
    anomalies = values.copy()
    seasonal_means = fit.preparer.cycle.remove_means(anomalies, valid.copy())
    had_gaps = np.isnan(centred).any(axis=0)
    np.copyto(values, anomalies, where=had_gaps)

    level = values.sum(axis=0) / valid.sum(axis=0)
    shifts = np.nan_to_num(seasonal_means) * had_gaps + level
    return values - level * valid, shifts


def _columns_with_gaps(columns: np.ndarray, block: Stored) -> np.ndarray:
    """Read those of a series' `columns` that lie in a block, in float32 with NaN in gaps."""
    inside, values = block.select_columns(columns)
    gaps = block.gaps()
    if gaps is not None:
        block_columns = columns[inside] - block.span.start
        values[gaps[:, block_columns]] = np.nan
    return values.astype(np.float32)

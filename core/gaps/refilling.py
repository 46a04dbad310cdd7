"""What a series notes of its gaps while it is read, to fill them with no second read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..field import Field
from ..prepare import Fit, Fitted, Preparer
from ..runtime.blocks import Block, Blocks, Centred, chunk_slices
from ..runtime.progress import Progress
from ..runtime.stored import Stored
from ..runtime.workspace import Fetch
from .learning import NO_LIMITS, Filler, Learned, learn, sample_of, widened


class Filling(NamedTuple):
    """What was `learned` to fill a series' gaps.

    `shifts` has, for each block that was filled, its span and how far that moved its means:
    (times of year, columns), in the field's units.
    """

    learned: Learned
    shifts: Sequence[tuple[slice, Fetch]]


class Note(NamedTuple):
    """Of one block: its least and greatest value, and its gaps as `GapNotes` counts them."""

    limits: tuple[float, float]
    fillable: int = 0
    lacking: int = 0


def noted(fitted: Fitted) -> tuple[Centred, list[np.ndarray], Note]:
    """A block centred with zero in its gaps; if it has any, its means and its fit; and its note."""
    block, fit, _ = fitted
    cells, values, gaps, _ = block
    parts, note = [], Note(widened(NO_LIMITS, fit))
    if gaps is not None:
        parts = [values.sum(axis=0) / (~gaps).sum(axis=0), *fit[1:]]
        lacking = int((np.isnan(fit.normals).sum(axis=1)[fit.preparer.cycle.index]).sum())
        note = Note(note.limits, int(gaps.sum()) - lacking, lacking)
    centred = block if fit.preparer.leaves_no_mean else Block(cells, values, gaps).centred()
    return centred, parts, note


def filled(
    filler: Filler,
    preparer: Preparer,
    progress: Progress,
    block: Stored,
    parts: Sequence[np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """A block that has gaps, filled and centred, in float64 on its stored scale.

    `parts` are as `noted` gave them. Its cells with gaps lose the seasonal means that they have
    once filled. The second result is all that they lost, (times of year, cells).
    """
    centred, shifts = block.with_gaps().values * block.scales, []
    for run in chunk_slices(centred.shape[1], len(centred)):
        means, *own = (part[..., run] for part in parts)
        centred[:, run], shift = _filled(
            centred[:, run], means, Fit(preparer, *own), filler, progress
        )
        shifts.append(shift)
    centred /= block.scales
    return centred, np.hstack(shifts)


class GapNotes:
    """Once every block is noted, `fillable` counts the gaps that modes could fill, and `lacking`
    those at a time of year that their cell never has."""

    def __init__(self, field: Field) -> None:
        self._field, self._limits = field, NO_LIMITS
        self.fillable = self.lacking = 0

    def add(self, note: Note) -> None:
        """That of one more block."""
        self._limits = min(self._limits[0], note.limits[0]), max(self._limits[1], note.limits[1])
        self.fillable += note.fillable
        self.lacking += note.lacking

    def learned_from(self, series: Blocks[Stored]) -> Learned | None:
        """How to fill the stored `series`, which is also logged; None if no gap can be filled."""
        field, learned, dates = self._field, None, len(self._field.timeline)
        if self.fillable:
            columns = sample_of(series.size, dates, field.workspace)
            sample = np.hstack(list(series.map(partial(_sampled, columns), field.progress.still())))
            learned = learn(sample, field.preparer.cycle, field.progress.still())
        self._log(learned, series.size * dates)
        return learned

    def filling(self, learned: Learned) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
        """`filled`, as a function of a block and its parts."""
        field = self._field
        return partial(filled, Filler(learned.modes, self._limits), field.preparer, field.progress)

    def _log(self, learned: Learned | None, values: int) -> None:
        """Say what became of the gaps among so many `values`."""
        name, log = self._field.name, self._field.progress.log
        if learned:
            share = f"{100 * self.fillable / values:.2g}% of the values"
            log(f"{name}: {self.fillable:,} gaps ({share}) were filled {learned.words()}.")
        if self.lacking:
            log(
                f"{name}: {self.lacking:,} gaps are at a time of year that their cell never has, "
                "as in polar night or under ice. They count as zero anomaly."
            )


def _filled(
    centred: np.ndarray, means: np.ndarray, fit: Fit, filler: Filler, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    values = filler(centred + means, fit, progress) - means
    valid = ~np.isnan(values)
    values[~valid] = 0
    anomalies = values.copy()
    shifts = fit.preparer.cycle.remove_means(anomalies, valid.copy())
    gappy = np.isnan(centred).any(axis=0)
    np.copyto(values, anomalies, where=gappy)
    level = values.sum(axis=0) / valid.sum(axis=0)
    return values - level * valid, np.nan_to_num(shifts) * gappy + level


def _sampled(columns: np.ndarray, block: Stored) -> np.ndarray:
    own, values = block.select_columns(columns)
    if (gaps := block.gaps()) is not None:
        values[gaps[:, columns[own] - block.span.start]] = np.nan
    return values.astype(np.float32)

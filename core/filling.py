"""A stack with its gaps filled, in its own units, and the error of that on hidden values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .decomposition.gaps import (
    NO_LIMITS,
    Filler,
    Learned,
    hidden_by,
    learn,
    normal_values,
    sample_of,
    widened,
)
from .decomposition.reconstruction import TemporalModes
from .errors import require_choice
from .field import Field
from .runtime.blocks import RawBlock, runs
from .runtime.linalg import ratio
from .runtime.progress import SILENT, Progress
from .stats.cycle import cycle_of

METHODS = ("eof", "linear", "climatology")


class GapFilling:
    """The chosen cells of a field's source on all its dates, with their gaps filled by a `method`.

    eof: the values that a `Series` of the field holds, with the preparation undone.
    linear: the straight line in time between the values before and after.
    climatology: the cell's mean for that time of year, whatever the preparation. With none, a
        source that is undated or under two years long gets the cell's overall mean.

    Observed values stay as they are, and filled ones lie within their range. Cells under
    `min_valid` keep their gaps.

    errors: by method, the r.m.s. error in the source's units on `compared` hidden values.
    learned: the modes, for 'eof'.
    missing, left: for each date, the gaps before and after, among the cells that have data.
    percent_filled: of the dates, for each cell of the grid; NaN for one with no data.

    The last three are complete once `blocks` has been read.

    >>> from teleconnect.core.field import ArraySource
    >>> from teleconnect.core.prepare import Preparation
    >>> from teleconnect.core.timeline import Timeline
    >>> source = ArraySource(np.array([[1.0], [np.nan], [5], [6]]), Timeline.undated(4))
    >>> [(cells, values)] = GapFilling(Field(source, Preparation("none")), "linear").blocks()
    >>> values.ravel().tolist()
    [1.0, 3.0, 5.0, 6.0]
    """

    def __init__(self, field: Field, method: str = "eof") -> None:
        require_choice("method", method, METHODS)
        self.method, self.timeline = method, field.source.timeline
        if method == "linear" and not self._has_cycle():  # a line needs none
            field = replace(field, preparation=replace(field.preparation, method="none"))
        self.field = field
        self.learned: Learned | None = None
        self._limits, analysed = NO_LIMITS, []
        for _, fit, _ in field.fitted():
            self._limits = widened(self._limits, fit)
            analysed.append(fit.cells)
        base = self.timeline.select(*field.preparation.base, prefix="base_")
        deseasoned = field.preparation.method != "none"
        self._seasonal = deseasoned or self._has_cycle()
        self._cycles = {
            "eof": cycle_of(self.timeline, base, deseasoned),
            "climatology": cycle_of(self.timeline, base, self._seasonal),
        }
        self.errors, self.compared = self._tried(np.concatenate(analysed))
        self.missing, self.left = np.zeros((2, len(self.timeline)), int)
        self.percent_filled = np.full(field.grid.size, np.nan, np.float32)

    def _has_cycle(self) -> bool:
        dates = self.timeline
        return dates.dated and bool(np.median([len(rows) for rows in dates.seasons()]) >= 2)

    def _tried(self, analysed: np.ndarray) -> tuple[dict[str, float], int]:
        """Learn from a sample, and hide the same values of it from each method."""
        field, progress = self.field, self.field.progress.still()
        cells = analysed[sample_of(len(analysed), len(field.timeline), field.workspace)]
        keep = np.zeros(field.grid.size, bool)
        keep[cells] = True
        raw = np.hstack([own for _, own in field.source.blocks(field.workspace, keep, progress)])
        raw[np.isinf(raw)] = np.nan
        spans, prepared = runs(len(cells), len(raw)), np.empty(raw[field.rows].shape, np.float32)
        for span in spans:
            prepared[:, span] = _standard(field, cells[span], raw[field.rows, span])
        hidden = np.zeros(raw.shape, bool)
        modes: dict[str, TemporalModes | None] = {"linear": None, "climatology": None}
        if self.method == "eof":
            self.learned = learn(prepared, field.preparer.cycle, progress)
            hidden[field.rows], modes = self.learned.hidden, {"eof": self.learned.trial, **modes}
        else:
            hidden[field.rows] = hidden_by(prepared, field.preparer.cycle)
        misses = []
        for span in spans:
            progress.check()
            own, places = raw[:, span], hidden[:, span]
            shown = cells[span], np.where(places, np.nan, own)
            guesses = [self._guess(method, shown, modes[method], True) for method in modes]
            misses.append(np.array([guess[places] - own[places] for guess in guesses]))
        errors = np.hstack(misses)
        errors = errors[:, ~np.isnan(errors).any(axis=0)]
        if not errors.size:
            return {}, 0
        return dict(zip(modes, np.sqrt((errors**2).mean(axis=1)).tolist())), errors.shape[1]

    def _guess(
        self, method: str, raw: RawBlock, modes: TemporalModes | None, on_trial: bool = False
    ) -> np.ndarray:
        """For each date and cell; NaN where the method has none."""
        (cells, values), field = raw, self.field
        if method == "linear":
            return _lines(values, self.timeline.ticks)
        guess = normal_values(values, self._cycles[method])
        if modes is not None:
            guess[~field.rows] = np.nan
            preparer = field.preparer.lenient() if on_trial else field.preparer
            (used, prepared, gaps, _), fit, _ = preparer((cells, values[field.rows]))
            if gaps is not None and len(used):
                prepared[gaps] = np.nan
                filled = Filler(modes, self._limits)(prepared, fit, field.progress)
                guess[np.ix_(field.rows, np.searchsorted(cells, used))] = fit.restore(filled)
        # Cells that the analyses leave out as constant may lie beyond the limits of the others.
        least = np.fmin(self._limits[0], np.fmin.reduce(values).astype(np.float64))
        most = np.fmax(self._limits[1], np.fmax.reduce(values).astype(np.float64))
        return np.clip(guess, least, most)

    def blocks(self, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The filled stack, NaN where gaps are left. It ends by logging what was done."""
        field, modes = self.field, self.learned.modes if self.learned else None
        self.missing[:] = self.left[:] = 0
        for cells, raw in field.source.blocks(field.workspace, field.keep, progress):
            gaps = ~np.isfinite(raw)
            values = np.where(gaps, np.nan, raw)
            counts = len(raw) - gaps.sum(axis=0)
            wanted = np.flatnonzero(field.preparer.enough(counts) & (counts < len(raw)))
            for columns in (wanted[run] for run in runs(len(wanted), len(raw))):
                progress.check()
                own = values.take(columns, axis=1)
                guess = self._guess(self.method, (cells[columns], own), modes)
                values[:, columns] = np.where(np.isnan(own), guess, own)
            before, after = gaps[:, counts > 0], np.isnan(values)[:, counts > 0]
            self.missing += before.sum(axis=1)
            self.left += after.sum(axis=1)
            self.percent_filled[cells[counts > 0]] = 100 * (before & ~after).mean(axis=0)
            yield cells, values
        field.progress.log(f"{field.name}: {' '.join(self.findings())}")
        if self.method == "eof" and (empty := int((~field.rows).sum())):
            field.progress.warn(
                f"{empty:,} of the dates of '{field.name}' had no data at all, which modes cannot "
                "fill. To fill those too, run this again on the result with `method` 'linear' or "
                "'climatology'."
            )

    @property
    def cell_count(self) -> int:
        """How many of the chosen cells have any data."""
        return int(np.isfinite(self.percent_filled).sum())

    def findings(self) -> list[str]:
        """Sentences on how much was filled, how, and how well."""
        missing, left = int(self.missing.sum()), int(self.left.sum())
        if not missing:
            return ["There were no gaps to fill."]
        share = 100 * (missing - left) / (self.cell_count * len(self.timeline))
        how = {"linear": "by straight lines in time", "climatology": "with each cell's normal"}
        way = self.learned.source() if self.learned else how[self.method]
        said = [f"{missing - left:,} gaps ({share:.2g}% of the values) were filled {way}."]
        if self.errors:
            others = [
                f"{own:.3g} for {one}" for one, own in self.errors.items() if one != self.method
            ]
            error = f"{self.errors[self.method]:.3g} {self.field.source.units}".strip()
            said.append(
                f"On {self.compared:,} hidden values the r.m.s. error was {error}, against "
                f"{' and '.join(others)}."
            )
        else:
            said.append("There were too few values to hide some and measure the error.")
        if not self._seasonal and (self.errors or self.method == "climatology"):
            said.append(
                "Without two years of dates, climatology is each cell's overall mean, with no "
                "seasonal cycle."
            )
        if left:
            said.append(
                f"{left:,} gaps are left: in cells with under "
                f"{self.field.preparation.min_valid:g}% of the dates, {_LEFT[self.method]}."
            )
        return said


_LEFT = {
    "eof": "at a time of year that their cell never has, or on dates with no data at all",
    "linear": "or before a cell's first value or after its last",
    "climatology": "or at a time of year that their cell never has",
}


def _standard(field: Field, cells: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """Analysed cells, prepared and at a size that float32 holds, with NaN in their gaps."""
    _, values, gaps, squares = field.preparer((cells, raw)).block
    return np.where(False if gaps is None else gaps, np.nan, values / np.sqrt(squares))


def _lines(values: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """Each NaN of (dates, cells) from the values before and after it; NaN if it lacks either."""
    rows, seen, last = np.arange(len(values))[:, None], ~np.isnan(values), len(values) - 1
    before = np.maximum.accumulate(np.where(seen, rows, 0))
    after = np.minimum.accumulate(np.where(seen, rows, last)[::-1])[::-1]
    first, second = (
        np.take_along_axis(values, one, 0).astype(np.float64) for one in (before, after)
    )
    share = ratio(ticks[:, None] - ticks[before], ticks[after] - ticks[before], 0.0)
    return first + share * (second - first)

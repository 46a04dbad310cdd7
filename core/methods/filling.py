"""A stack with its gaps filled, in its own units, and the error of that on hidden values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..errors import require_choice
from ..field import Field
from ..gaps.hiding import hidden_dates
from ..gaps.learning import (
    NO_LIMITS,
    Filler,
    Learned,
    hidden_by,
    keep_in_season,
    learn,
    normal_values,
    sample_of,
    widened,
)
from ..gaps.reconstruction import TemporalModes
from ..runtime.blocks import RawBlock, chunk_slices
from ..runtime.linalg import column_squares, safe_divide
from ..runtime.progress import SILENT, Progress
from ..stats.interpolation import fading_anomalies, straight_lines
from ..stats.smooth_cycle import cycle_of
from ..time.absent import is_regular, with_absent_dates
from ..timeline import Timeline
from ..units.words import unit_words

METHODS = ("eof", "linear", "climatology")
_STRONG_TREND = 0.1  # of the variance of the anomalies, beyond what a line takes from noise


class GapFilling:
    """The chosen cells of a field's source, with their gaps filled by a `method`.

    eof: the values that a `Series` of the field holds, with the preparation undone. Modes cannot
        tell of a date with no data at all, which gets its normal and `fading_anomalies`.
    linear: the straight line in time between the values before and after. With two years of
        dates it is held near the cell's values of that calendar month; see `keep_in_season`.
    climatology: the cell's mean for that time of year, whatever the preparation. With none, a
        source that is undated or under two years long gets the cell's overall mean. If the
        preparation removes the trend, the cell's line is added.

    Observed values stay as they are, and filled ones lie within their range. Cells under
    `min_valid` keep their gaps.

    months: any that the source was cut to, outside which no date is added.

    timeline: the source's, with its absent dates added; see `with_absent_dates`.
    errors: by method, the r.m.s. error in the source's units on `compared` hidden values.
    learned: the modes, for 'eof', unless its only gaps are whole dates.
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

    def __init__(self, field: Field, method: str = "eof", months: str = "") -> None:
        require_choice("method", method, METHODS)
        self.method = method
        self.timeline = _completed(field, months)
        self._source_rows = self.timeline.rows_at(field.source.timeline.ticks)
        if method == "linear" and not self._has_cycle:  # a line needs none
            field = replace(field, preparation=replace(field.preparation, method="none"))
        self.field = field
        self.learned: Learned | None = None
        self._limits, analysed = NO_LIMITS, []
        self._has_partial_dates = False
        for block, fit, _ in field.fitted():
            self._has_partial_dates |= block.gaps is not None
            self._limits = widened(self._limits, fit)
            analysed.append(fit.cells)
        self._field_rows = self._source_rows[field.rows]
        base = self.timeline.select(*field.preparation.base, prefix="base_")
        deseasoned = field.preparation.method != "none"
        self._seasonal = deseasoned or self._has_cycle
        self._cycles = {
            "eof": cycle_of(self.timeline, base, deseasoned),
            "climatology": cycle_of(self.timeline, base, self._seasonal),
        }
        self.errors, self.compared = self._tried(np.concatenate(analysed))
        self.missing, self.left = np.zeros((2, len(self.timeline)), int)
        self.percent_filled = np.full(field.grid.size, np.nan, np.float32)

    @cached_property
    def _has_cycle(self) -> bool:
        """Whether most calendar months occur in two years or more."""
        year_months = {date[:2] for date in self.timeline.dates}
        years_of_month = Counter(month for _, month in year_months)
        return self.timeline.dated and bool(np.median(list(years_of_month.values())) >= 2)

    def _padded(self, raw: np.ndarray) -> np.ndarray:
        """A copy of the source's values on `timeline`, with NaN in every gap."""
        values = np.full(
            (len(self.timeline), raw.shape[1]), np.nan, np.result_type(raw, np.float32)
        )
        values[self._source_rows] = raw
        values[np.isinf(values)] = np.nan
        return values

    def _tried(self, analysed: np.ndarray) -> tuple[dict[str, float], int]:
        """Learn from a sample, and hide the same values of it from each method."""
        field, progress = self.field, self.field.progress.still()
        cells = analysed[sample_of(len(analysed), len(field.timeline), field.workspace)]
        keep = np.zeros(field.grid.size, bool)
        keep[cells] = True
        raw = np.hstack([own for _, own in field.source.blocks(field.workspace, keep, progress)])
        raw = self._padded(raw)
        if self.method == "climatology" and not field.preparation.detrend:
            self._warn_of_trend(raw)
        spans, prepared = (
            chunk_slices(len(cells), len(raw)),
            np.empty(raw[self._field_rows].shape, np.float32),
        )
        for span in spans:
            prepared[:, span] = _standard(field, cells[span], raw[self._field_rows, span])
        hidden = np.zeros(raw.shape, bool)
        modes: dict[str, TemporalModes | None] = {"linear": None, "climatology": None}
        if self.method == "eof" and self._has_partial_dates:
            self.learned = learn(prepared, field.preparer.cycle, progress)
            hidden[self._field_rows], modes = (
                self.learned.hidden,
                {"eof": self.learned.trial, **modes},
            )
        else:
            if self._has_partial_dates:
                hidden[self._field_rows] = hidden_by(prepared, field.preparer.cycle)
            else:
                hidden[hidden_dates(np.isnan(raw).all(axis=1))] = True
            modes = {"eof": None, **modes} if self.method == "eof" else modes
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

    def _warn_of_trend(self, sample: np.ndarray) -> None:
        """Normals are too high at one end of a trend and too low at the other."""
        if not (gap_share := np.isnan(sample).mean()):
            return
        shares = []
        for span in chunk_slices(sample.shape[1], len(sample)):
            values = sample[:, span]
            anomalies = np.nan_to_num(values - self._climatology(values, False))
            residuals = np.nan_to_num(values - self._climatology(values, True))
            shares.append(
                1 - safe_divide(column_squares(residuals), column_squares(anomalies), 1.0)
            )
        if np.concatenate(shares).mean() > _STRONG_TREND + 2 / len(sample):
            self.field.progress.warn(
                f"'{self.field.name}' has a strong trend. Filling its gaps with normals weakens "
                f"the trend by about {100 * gap_share:.2g}%. To keep it, use `method` 'eof', or "
                "set `detrend`, which adds each cell's trend to its normals."
            )

    def _climatology(self, values: np.ndarray, with_trend: bool) -> np.ndarray:
        cycle = self._cycles["climatology"]
        if not with_trend:
            return normal_values(values, cycle)
        valid = ~np.isnan(values)
        anomalies = np.where(valid, values, 0).astype(np.float64)
        normals = cycle.remove_means(anomalies, valid)
        period = self.timeline.select(*self.field.preparation.period)
        line = cycle.remove_line(anomalies, valid, normals, period)
        time = self.timeline.ticks[:, None] - line.middle
        return normals[cycle.index] + line.level + line.slope * time

    def _from_neighbours(self, values: np.ndarray) -> np.ndarray:
        """What 'eof' gives the dates that have no data at all."""
        normals = self._climatology(values, True)
        steps = self.timeline.ticks / self.timeline.step.stride
        return normals + fading_anomalies(values - normals, steps)

    def _reconstruction(self, raw: RawBlock, modes: TemporalModes, on_trial: bool) -> np.ndarray:
        cells, values = raw
        rows = self._field_rows
        guess = normal_values(values, self._cycles["eof"])
        preparer = self.field.preparer.lenient() if on_trial else self.field.preparer
        (used, prepared, gaps, _), fit, _ = preparer((cells, values[rows]))
        if gaps is not None and len(used):
            prepared[gaps] = np.nan
            filled = Filler(modes, self._limits)(prepared, fit, self.field.progress)
            guess[np.ix_(rows, np.searchsorted(cells, used))] = fit.restore(filled)
        if len(rows) < len(values) and not on_trial:
            known = values.astype(np.float64)
            known[rows] = np.where(np.isnan(values[rows]), guess[rows], values[rows])
            empty = np.setdiff1d(np.arange(len(values)), rows)
            guess[empty] = self._from_neighbours(known)[empty]
        return guess

    def _guess(
        self, method: str, raw: RawBlock, modes: TemporalModes | None, on_trial: bool = False
    ) -> np.ndarray:
        """For each date and cell; NaN where the method has none. Only 'eof' may have `modes`."""
        values = raw[1]
        if method == "linear":
            guess = straight_lines(values, self.timeline.ticks)
            if self._has_cycle:
                keep_in_season(guess, values, self.timeline)
            return guess
        if method == "climatology":
            guess = self._climatology(values, self.field.preparation.detrend)
        elif modes is None:
            guess = self._from_neighbours(values)
        else:
            guess = self._reconstruction(raw, modes, on_trial)
        keep_in_season(guess, values, self.timeline)
        # Cells that the analyses leave out as constant may lie beyond the limits of the others.
        least = np.fmin(self._limits[0], np.fmin.reduce(values).astype(np.float64))
        most = np.fmax(self._limits[1], np.fmax.reduce(values).astype(np.float64))
        return np.clip(guess, least, most)

    def blocks(self, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The filled stack, NaN where gaps are left. It ends by logging what was done."""
        field, modes = self.field, self.learned.modes if self.learned else None
        self.missing[:] = self.left[:] = 0
        for cells, raw in field.source.blocks(field.workspace, field.keep, progress):
            values = self._padded(raw)
            gaps = np.isnan(values)
            counts = len(values) - gaps.sum(axis=0)
            wanted = np.flatnonzero(
                field.preparer.has_enough_dates(counts) & (counts < len(values))
            )
            for columns in (wanted[run] for run in chunk_slices(len(wanted), len(values))):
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

    @property
    def cell_count(self) -> int:
        """How many of the chosen cells have any data."""
        return int(np.isfinite(self.percent_filled).sum())

    def findings(self) -> list[str]:
        """Sentences on how much was filled, how, and how well."""
        missing, left = int(self.missing.sum()), int(self.left.sum())
        if not missing:
            return ["There were no gaps to fill.", *self._date_findings()]
        share = 100 * (missing - left) / (self.cell_count * len(self.timeline))
        how = {
            "eof": "from the dates around them",
            "linear": "by straight lines in time",
            "climatology": "with each cell's normal",
        }
        way = self.learned.source() if self.learned else how[self.method]
        said = [f"{missing - left:,} gaps ({share:.2g}% of the values) were filled {way}."]
        said += self._date_findings()
        if self.errors:
            others = [
                f"{own:.3g} for {one}" for one, own in self.errors.items() if one != self.method
            ]
            error = f"{self.errors[self.method]:.3g} {unit_words(self.field.source.units)}".strip()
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

    def _date_findings(self) -> list[str]:
        sentences = []
        if self.timeline.dated and not is_regular(self.timeline):
            sentences.append("The dates follow no regular step, so none could be added.")
        if added := len(self.timeline) - len(self._source_rows):
            counted = "1 absent date was" if added == 1 else f"{added:,} absent dates were"
            sentences.append(f"{counted} added, which makes {len(self.timeline):,}.")
        if self.method == "eof" and (empty := len(self.timeline) - len(self._field_rows)):
            sentences.append(
                f"{empty:,} of the dates had no data at all, which modes cannot fill. They got "
                "each cell's normal and trend, with an anomaly from the dates before and after."
            )
            if self.learned:
                sentences[-1] += " Expect a larger error there."
        return sentences


def _completed(field: Field, months: str) -> Timeline:
    """The source's dates with the absent ones, unless that leaves every cell under `min_valid`."""
    timeline = field.source.timeline
    completed = with_absent_dates(timeline)
    completed = completed.take(
        completed.select(months=months) | np.isin(completed.ticks, timeline.ticks)
    )
    percent = 100 * len(timeline) / len(completed)
    if percent < field.preparation.min_valid:
        field.progress.warn(
            f"'{field.name}' has only {percent:.2g}% of the dates that its step ({timeline.step}) "
            "implies, so the absent ones were not added. To add them, lower `min_valid`."
        )
        return timeline
    return completed


_LEFT = {
    "eof": "or at a time of year that their cell never has",
    "linear": "or before a cell's first value or after its last",
    "climatology": "or at a time of year that their cell never has",
}


def _standard(field: Field, cells: np.ndarray, raw: np.ndarray) -> np.ndarray:
    """Analysed cells, prepared and at a size that float32 holds, with NaN in their gaps."""
    _, values, gaps, squares = field.preparer((cells, raw)).block
    return np.where(False if gaps is None else gaps, np.nan, values / np.sqrt(squares))

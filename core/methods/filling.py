"""A stack with its gaps filled, in its own units, and the error of that on hidden values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..errors import require_choice
from ..field import Field
from ..gaps.estimators import GapEstimator, months_repeat
from ..gaps.filler import ValueRange
from ..gaps.hiding import hidden_dates
from ..gaps.learning import (
    LearnedModes,
    column_chunks,
    columns_to_learn_from,
    learn,
    values_to_hide,
)
from ..runtime.blocks import RawBlock, chunk_slices
from ..runtime.linalg import column_squares, safe_divide
from ..runtime.progress import SILENT, Progress
from ..time.absent import is_regular, with_absent_dates
from ..timeline import Timeline
from ..units.numbers import number_words
from ..units.words import unit_words

METHODS = ("eof", "linear", "climatology")
_STRONG_TREND = 0.1  # of the variance of the anomalies, beyond what a line takes from noise
_METHOD_WORDS = {
    "eof": "from the dates around them",  # where there are no modes, as only whole dates lack data
    "linear": "by straight lines in time",
    "climatology": "with each cell's normal",
}
_UNFILLABLE_WORDS = {
    "eof": "or at a time of year that their cell never has",
    "linear": "or before a cell's first value or after its last",
    "climatology": "or at a time of year that their cell never has",
}


class GapFilling:
    """The chosen cells of a field's source, with their gaps filled.

    Observed values stay as they are, and filled ones lie within their range. Cells under
    `min_valid` keep their gaps. To measure the error, the same values of a sample of cells are
    hidden from the method, and from 'linear' and 'climatology' for comparison.

    method: one of `METHODS`, which `gaps.estimators` describes.
    months: any that the source was cut to, outside which no date is added.

    These are known at once:

    timeline: the source's, with its absent dates added; see `with_absent_dates`.
    errors: by method, the r.m.s. error in the source's units on `hidden_count` hidden values.
    learned: the modes, for 'eof', unless its only gaps are whole dates.

    These are complete once `blocks` has been read:

    gaps_before, gaps_after: their numbers on each date, among the cells that have data.
    percent_filled: of the dates, for each cell of the grid; NaN for one with no data.

    >>> from teleconnect.core.field import ArraySource
    >>> from teleconnect.core.prepare import Preparation
    >>> source = ArraySource(np.array([[1.0], [np.nan], [5], [6]]), Timeline.undated(4))
    >>> [(cells, values)] = GapFilling(Field(source, Preparation("none")), "linear").blocks()
    >>> values.ravel().tolist()
    [1.0, 3.0, 5.0, 6.0]
    """

    def __init__(self, field: Field, method: str = "eof", months: str = "") -> None:
        require_choice("method", method, METHODS)
        self.method = method
        self.timeline = _completed_timeline(field, months)
        self._source_rows = self.timeline.rows_at(field.source.timeline.ticks)
        if method == "linear" and not months_repeat(self.timeline):
            # A line needs no seasonal cycle, so a short record must not be refused for lack of one.
            preparation = replace(field.preparation, method="none")
            field = replace(field, preparation=preparation)
        self.field = field

        value_range = ValueRange()
        analysed_cells = []
        self._has_partial_dates = False  # on which some analysed cells have data and others none
        for block, fit, _ in field.fitted():
            self._has_partial_dates |= block.gaps is not None
            value_range = value_range.union(ValueRange.of(fit))
            analysed_cells.append(fit.cells)
        self._field_rows = self._source_rows[field.rows]
        self._estimator = GapEstimator(field, self.timeline, self._field_rows, value_range)

        sample = self._read_sample(np.concatenate(analysed_cells))
        if method == "climatology" and not field.preparation.detrend:
            self._warn_of_trend(sample)
        self.learned, hidden = self._learn_and_hide(sample)
        self.errors, self.hidden_count = self._errors_on_hidden(sample, hidden)

        self.gaps_before = np.zeros(len(self.timeline), int)
        self.gaps_after = np.zeros(len(self.timeline), int)
        self.percent_filled = np.full(field.grid.size, np.nan, np.float32)

    def _on_timeline(self, raw: np.ndarray) -> np.ndarray:
        """Copy the source's values onto `timeline`, with NaN in every gap and for infinities."""
        shape = (len(self.timeline), raw.shape[1])
        values = np.full(shape, np.nan, np.result_type(raw, np.float32))
        values[self._source_rows] = raw
        values[np.isinf(values)] = np.nan
        return values

    def _read_sample(self, analysed_cells: np.ndarray) -> RawBlock:
        """Read an evenly spread sample of the analysed cells, on `timeline`."""
        field = self.field
        columns = columns_to_learn_from(len(analysed_cells), len(field.timeline), field.workspace)
        cells = analysed_cells[columns]
        keep = np.zeros(field.grid.size, bool)
        keep[cells] = True
        blocks = field.source.blocks(field.workspace, keep, field.progress.still())
        raw = np.hstack([values for _, values in blocks])
        return cells, self._on_timeline(raw)

    def _warn_of_trend(self, sample: RawBlock) -> None:
        """Warn of a strong trend, as normals are too high at one end and too low at the other."""
        _, values = sample
        gap_share = np.isnan(values).mean()
        if not gap_share:
            return
        trend_shares = [self._trend_shares(values[:, chunk]) for chunk in column_chunks(values)]
        noise_allowance = 2 / len(values)
        if np.concatenate(trend_shares).mean() > _STRONG_TREND + noise_allowance:
            self.field.progress.warn(
                f"'{self.field.name}' has a strong trend. Filling its gaps with normals weakens "
                f"the trend by about {number_words(100 * gap_share, 2)}%. To keep it, use "
                "`method` 'eof', or set `detrend`, which adds each cell's trend to its normals."
            )

    def _trend_shares(self, values: np.ndarray) -> np.ndarray:
        """Work out the share of each cell's anomaly variance that a straight line explains."""
        anomalies = values - self._estimator.climatology(values, with_trend=False)
        residuals = values - self._estimator.climatology(values, with_trend=True)
        total_squares = column_squares(np.nan_to_num(anomalies))
        residual_squares = column_squares(np.nan_to_num(residuals))
        return 1 - safe_divide(residual_squares, total_squares, 1.0)

    def _learn_and_hide(self, sample: RawBlock) -> tuple[LearnedModes | None, np.ndarray]:
        """Learn the modes if the method needs them, and flag the sample's values to hide.

        What is hidden is like the real gaps: patches of cells, or else whole dates.
        """
        _, values = sample
        hidden = np.zeros(values.shape, bool)
        if not self._has_partial_dates:
            empty_dates = np.isnan(values).all(axis=1)
            hidden[hidden_dates(empty_dates)] = True
            return None, hidden

        prepared = self._prepare(sample)
        cycle = self.field.preparer.cycle
        if self.method != "eof":
            hidden[self._field_rows] = values_to_hide(prepared, cycle)
            return None, hidden
        learned = learn(prepared, cycle, self.field.progress.still())
        hidden[self._field_rows] = learned.hidden
        return learned, hidden

    def _prepare(self, sample: RawBlock) -> np.ndarray:
        """Prepare the sample on the field's dates, in float32 with NaN in its gaps.

        Each cell is scaled to unit length, so that float32 can hold it whatever its units.
        """
        cells, values = sample
        prepared = np.empty((len(self._field_rows), len(cells)), np.float32)
        for chunk in column_chunks(values):
            raw = (cells[chunk], values[self._field_rows, chunk])
            block = self.field.preparer(raw).block
            scaled = block.values / np.sqrt(block.squares)
            if block.gaps is not None:
                scaled[block.gaps] = np.nan
            prepared[:, chunk] = scaled
        return prepared

    def _errors_on_hidden(
        self, sample: RawBlock, hidden: np.ndarray
    ) -> tuple[dict[str, float], int]:
        """Measure each method's r.m.s. error, on the hidden values that all of them can estimate.

        Returns the errors by method, and the number of those values.
        """
        cells, values = sample
        methods = METHODS if self.method == "eof" else ("linear", "climatology")
        misses_by_chunk = []
        for chunk in column_chunks(values):
            self.field.progress.check()
            block = (cells[chunk], values[:, chunk])
            misses_by_chunk.append(self._misses(methods, block, hidden[:, chunk]))
        misses = np.hstack(misses_by_chunk)
        estimated_by_all = ~np.isnan(misses).any(axis=0)
        misses = misses[:, estimated_by_all]
        if not misses.size:
            return {}, 0
        errors = np.sqrt((misses**2).mean(axis=1))
        return dict(zip(methods, errors.tolist())), misses.shape[1]

    def _misses(self, methods: tuple[str, ...], block: RawBlock, hidden: np.ndarray) -> np.ndarray:
        """Subtract the `hidden` values from their estimates, as (methods, hidden values)."""
        cells, values = block
        modes = None if self.learned is None else self.learned.trial_modes
        visible = (cells, np.where(hidden, np.nan, values))
        misses = []
        for method in methods:
            estimates = self._estimator.estimate(method, visible, modes, in_trial=True)
            misses.append(estimates[hidden] - values[hidden])
        return np.array(misses)

    def blocks(self, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """Yield the filled stack, with NaN where gaps remain. At the end, log what was done."""
        field = self.field
        self.gaps_before[:] = 0
        self.gaps_after[:] = 0
        for cells, raw in field.source.blocks(field.workspace, field.keep, progress):
            values = self._on_timeline(raw)
            gaps = np.isnan(values)
            observed_counts = len(values) - gaps.sum(axis=0)
            self._fill(cells, values, observed_counts, progress)

            has_data = observed_counts > 0
            gaps_before = gaps[:, has_data]
            gaps_after = np.isnan(values)[:, has_data]
            self.gaps_before += gaps_before.sum(axis=1)
            self.gaps_after += gaps_after.sum(axis=1)
            filled_shares = (gaps_before & ~gaps_after).mean(axis=0)
            self.percent_filled[cells[has_data]] = 100 * filled_shares
            yield cells, values
        field.progress.log(f"{field.name}: {' '.join(self.findings())}")

    def _fill(
        self, cells: np.ndarray, values: np.ndarray, observed_counts: np.ndarray, progress: Progress
    ) -> None:
        """Fill, in place, the gaps of those cells of a block that have enough dates."""
        date_count = len(values)
        modes = None if self.learned is None else self.learned.modes
        has_enough = self.field.preparer.has_enough_dates(observed_counts)
        has_gaps = observed_counts < date_count
        columns_to_fill = np.flatnonzero(has_enough & has_gaps)
        for chunk in chunk_slices(len(columns_to_fill), date_count):
            progress.check()
            columns = columns_to_fill[chunk]
            observed = values.take(columns, axis=1)
            estimates = self._estimator.estimate(self.method, (cells[columns], observed), modes)
            values[:, columns] = np.where(np.isnan(observed), estimates, observed)

    @property
    def cell_count(self) -> int:
        """The number of chosen cells that have any data."""
        return int(np.isfinite(self.percent_filled).sum())

    def findings(self) -> list[str]:
        """Write sentences on how much was filled, how, and how well."""
        gap_count = int(self.gaps_before.sum())
        if not gap_count:
            return ["There were no gaps to fill.", *self._date_findings()]

        unfilled_count = int(self.gaps_after.sum())
        sentences = [
            self._filled_finding(gap_count - unfilled_count),
            *self._date_findings(),
            self._error_finding(),
        ]
        mentions_climatology = bool(self.errors) or self.method == "climatology"
        if mentions_climatology and not self._estimator.seasonal:
            sentences.append(
                "Without two years of dates, climatology is each cell's overall mean, with no "
                "seasonal cycle."
            )
        if unfilled_count:
            min_valid = self.field.preparation.min_valid
            sentences.append(
                f"{unfilled_count:,} gaps are left: in cells with under {min_valid:g}% of the "
                f"dates, {_UNFILLABLE_WORDS[self.method]}."
            )
        return sentences

    def _filled_finding(self, filled_count: int) -> str:
        value_count = self.cell_count * len(self.timeline)
        percent = 100 * filled_count / value_count
        method_words = _METHOD_WORDS[self.method]
        if self.learned is not None:
            method_words = self.learned.method_words()
        share = number_words(percent, 2, "%")
        return f"{filled_count:,} gaps ({share} of the values) were filled {method_words}."

    def _error_finding(self) -> str:
        if not self.errors:
            return "There were too few values to hide some and measure the error."
        units = unit_words(self.field.source.units)
        error_words = f"{number_words(self.errors[self.method])} {units}".strip()
        comparisons = [
            f"{number_words(error)} for {method}"
            for method, error in self.errors.items()
            if method != self.method
        ]
        return (
            f"On {self.hidden_count:,} hidden values the r.m.s. error was {error_words}, against "
            f"{' and '.join(comparisons)}."
        )

    def _date_findings(self) -> list[str]:
        """Write sentences on the dates that were added, and on those with no data at all."""
        sentences = []
        date_count = len(self.timeline)
        if self.timeline.dated and not is_regular(self.timeline):
            sentences.append("The dates follow no regular step, so none could be added.")

        added_count = date_count - len(self._source_rows)
        if added_count:
            subject = f"{added_count:,} absent dates were"
            if added_count == 1:
                subject = "1 absent date was"
            sentences.append(f"{subject} added, which makes {date_count:,}.")

        empty_count = date_count - len(self._field_rows)
        if self.method == "eof" and empty_count:
            sentence = (
                f"{empty_count:,} of the dates had no data at all, which modes cannot fill. They "
                "got each cell's normal and trend, with an anomaly from the dates before and after."
            )
            if self.learned is not None:
                sentence += " Expect a larger error there."
            sentences.append(sentence)
        return sentences


def _completed_timeline(field: Field, months: str) -> Timeline:
    """Add the source's absent dates, unless that would put every cell under `min_valid`."""
    timeline = field.source.timeline
    completed = with_absent_dates(timeline)
    in_months = completed.select(months=months)
    in_source = np.isin(completed.ticks, timeline.ticks)
    completed = completed.take(in_months | in_source)

    percent = 100 * len(timeline) / len(completed)
    if percent < field.preparation.min_valid:
        field.progress.warn(
            f"'{field.name}' has only {number_words(percent, 2)}% of the dates that its step "
            f"({timeline.step}) implies, so the absent ones were not added. To add them, lower "
            "`min_valid`."
        )
        return timeline
    return completed

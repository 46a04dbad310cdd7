"""Preparing each cell's series: anomalies, detrending, scaling, and leaving out unusable cells.

For a cell with values x(t), where s(t) is the time of year of date t, the prepared series is

    z(t) = (x(t) - m[s(t)] - a - b t) / d[s(t)]

m is the mean of the base period at each time of year, a + b t the least-squares line, which is
fitted together with m, and d a standard deviation. A `Fit` holds them, so it can prepare any other
dates. For steps under a month, m and d change smoothly through the year: see `stats.smooth_cycle`.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .errors import TeleconnectError, require_choice
from .runtime.blocks import Block, Centred, RawBlock
from .runtime.linalg import column_squares, safe_divide
from .runtime.progress import SILENT, Progress
from .stats.cycle import root_mean_square, valid_counts, valid_rows
from .stats.smooth_cycle import SmoothCycle, cycle_of
from .timeline import Timeline

METHODS = ("none", "anomalies", "standardized", "zscore")
FEWEST_DATES = 3
# Variation below this share of a cell's values may be only the rounding of a float32 file.
_RELATIVE_ROUNDING = 2 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Preparation:
    """What to remove from each cell before it is analysed.

    method: 'none' keeps the seasonal cycle. 'anomalies' removes it. 'standardized' then divides by
        the cell's standard deviation, and 'zscore' by that of each time of year.
    detrend: whether to remove the linear trend, before any division.
    min_valid: the percent of the dates that a cell must have.
    base: the first and last date behind the means and deviations, as text; empty means all.
    period: the same for the trend.
    """

    method: str = "anomalies"
    detrend: bool = False
    min_valid: float = 50.0
    base: tuple[str, str] = ("", "")
    period: tuple[str, str] = ("", "")

    def fit(self, values: np.ndarray, timeline: Timeline) -> Fit:
        """Learn the means, trends and deviations of `values`, (dates, cells) with NaN in gaps.

        >>> years = Timeline.starting("2001", "year", 4)
        >>> rain = np.array([[1.0], [2.0], [3.0], [9.0]])
        >>> fit = Preparation("anomalies").fit(rain[:3], years.take(np.arange(3)))
        >>> fit.apply(rain, years).values.ravel().tolist()
        [-1.0, 0.0, 1.0, 7.0]
        """
        preparer = Preparer(self, timeline)
        cells = np.arange(values.shape[1])
        return preparer((cells, values)).fit


class Fit(NamedTuple):
    """What a preparation learned of the `cells` that it could use, which are in ascending order.

    normals: m, (times of year, cells), in the data's units. For 'none' it is the one mean.
    trend: a and b, (2, cells), with t in steps from the middle of the period.
    factors: 1 / d, (times of year, cells); 0 for a time of year that never varies.
    extremes: the least and the greatest value, (2, cells).
    """

    preparer: Preparer
    cells: np.ndarray
    normals: np.ndarray
    trend: np.ndarray
    factors: np.ndarray
    extremes: np.ndarray

    @classmethod
    def concatenate(cls, fits: Sequence[Fit]) -> Fit:
        """Join the fits of consecutive blocks into one."""
        preparers, *arrays_by_field = zip(*fits)
        return cls(preparers[0], *map(np.hstack, arrays_by_field))

    def apply(self, values: np.ndarray, timeline: Timeline) -> Block:
        """Prepare `values`, (dates of `timeline`, all cells), with nothing learned from them."""
        dates = self.preparer.aligned(timeline)
        cycle = self.preparer.cycle
        intercept, slope = self.trend
        time = dates.ticks - self.preparer.middle
        prepared = values[:, self.cells] - intercept - np.outer(time, slope)
        if self.preparer.settings.method != "none":
            prepared = (prepared - cycle.at(self.normals, dates)) * cycle.at(self.factors, dates)
        return Block.of(self.cells, prepared)

    def baseline_and_factors(self) -> tuple[np.ndarray, np.ndarray]:
        """The baseline m + a + b t and the factor 1 / d on the fit's dates, each (dates, cells)."""
        time_of_year = self.preparer.cycle.index
        baseline = self.normals[time_of_year]
        if self.preparer.settings.detrend:
            intercept, slope = self.trend
            time = self.preparer.timeline.ticks - self.preparer.middle
            baseline += intercept + np.outer(time, slope)
        return baseline, self.factors[time_of_year]

    def restore(self, prepared: np.ndarray) -> np.ndarray:
        """Turn prepared values on the fit's dates back into the data's units."""
        baseline, factors = self.baseline_and_factors()
        return baseline + safe_divide(prepared, factors, 0.0)


class Tally(NamedTuple):
    """How many cells are analysed, how many are left out for each reason, and how many gaps remain.

    An empty cell has no value at all, and a sparse one too few for `Preparer.has_enough_dates`.

    cells_with_data: in the tally of one block, the numbers of its cells that are not empty.
    """

    analysed: int = 0
    empty: int = 0
    sparse: int = 0
    constant: int = 0
    gaps: int = 0
    cells_with_data: np.ndarray | None = None

    def plus(self, other: Tally) -> Tally:
        """Add the counts of another block."""
        return Tally(
            self.analysed + other.analysed,
            self.empty + other.empty,
            self.sparse + other.sparse,
            self.constant + other.constant,
            self.gaps + other.gaps,
        )


class Fitted(NamedTuple):
    """A prepared `block`, the `fit` behind it, and a `tally` of the raw block's cells.

    The block has lost its mean even if the method is 'none'.
    """

    block: Centred
    fit: Fit
    tally: Tally


class _UsableCells(NamedTuple):
    """The cells of a raw block that have enough dates.

    values: a float64 copy, (dates, cells), with 0 in the gaps.
    valid: flags the observed values; None if all are.
    extremes: the least and the greatest value, (2, cells).
    cells_with_data: those of the raw block's cells that had any value at all.
    """

    cells: np.ndarray
    values: np.ndarray
    valid: np.ndarray | None
    extremes: np.ndarray
    cells_with_data: np.ndarray


class _Scaling(NamedTuple):
    """Which cells vary, their sums of squares once scaled, and 1 / d, (times of year, cells)."""

    varies: np.ndarray
    squares: np.ndarray
    factors: np.ndarray


class Preparer:
    """A preparation on one run of dates. Calling it on a raw block fits and prepares that block.

    name: what messages call the data.

    `seasons` has the rows of each time of year, `cycle` is the seasonal cycle to fit, and `middle`
    is the tick at the middle of the trend's period, where t = 0.
    """

    def __init__(
        self,
        settings: Preparation,
        timeline: Timeline,
        name: str = "the stack",
        progress: Progress = SILENT,
    ) -> None:
        check_dates(settings, timeline, name)
        self.settings = settings
        self.timeline = timeline
        self._in_base = timeline.select(*settings.base, prefix="base_")
        self._in_period = timeline.select(*settings.period)
        seasonal = settings.method != "none"
        self.seasons = timeline.seasons() if seasonal else [np.arange(len(timeline))]
        self.cycle = cycle_of(timeline, self._in_base, seasonal)
        self._check_seasons(name, progress)
        self.middle = timeline.ticks[self._in_period].mean()

    @property
    def leaves_no_mean(self) -> bool:
        """Whether every prepared cell is certain to have a mean of zero over the timeline."""
        if self._has_smooth_cycle:
            return False
        if self.settings.method == "zscore" and self.cycle.uneven:
            return False
        return bool(self._in_base.all() and self._in_period.all())

    @property
    def _has_smooth_cycle(self) -> bool:
        return isinstance(self.cycle, SmoothCycle)

    def lenient(self) -> Preparer:
        """A copy that leaves no cell out for being under `min_valid`."""
        preparer = copy(self)
        preparer.settings = replace(self.settings, min_valid=0)
        return preparer

    def aligned(self, timeline: Timeline) -> Timeline:
        """Count other dates in the step and the calendar of the fit. Refuse an unsuitable step."""
        fitted = self.timeline
        if timeline is fitted:
            return fitted
        if fitted.dated:
            timeline.require_dates("a fit on dated values needs")
        step_differs = len(timeline) > 1 and timeline.step != fitted.step
        if step_differs and (not fitted.dated or _has_finer_step(timeline, fitted)):
            raise TeleconnectError(
                f"The fit is for {fitted.describe()}, and these are {timeline.describe()}. Give "
                "values at its step."
            )
        if not fitted.dated:
            return timeline
        return Timeline.of(timeline.dates, fitted.calendar, fitted.step)

    def has_enough_dates(self, counts: np.ndarray) -> np.ndarray:
        """Flag the cells whose `counts` of observed dates reach `min_valid` and `FEWEST_DATES`."""
        reaches_percent = counts * 100 >= self.settings.min_valid * len(self.timeline)
        return reaches_percent & (counts >= FEWEST_DATES)

    def _check_seasons(self, name: str, progress: Progress) -> None:
        """Refuse dates from which the seasonal cycle cannot be learned, and warn of poor ones."""
        if not self.cycle.covered:
            raise TeleconnectError(
                "The base period does not cover every time of year that the stack has. "
                "Widen `base_start` and `base_end` to at least one whole year."
            )
        base_years = max(self._in_base[rows].sum() for rows in self.seasons)
        if self.settings.method == "zscore" and base_years < 2 and not self._has_smooth_cycle:
            raise TeleconnectError(
                "A z-score needs two or more years. "
                "Use a longer period, or another `preparation.method`."
            )
        unrepeated = self._count_unrepeated_dates()
        if 2 * unrepeated > len(self.timeline):
            raise TeleconnectError(
                f"Too few dates to remove the seasonal cycle: '{name}' has "
                f"{self.timeline.describe()}, so most times of year occur once and their anomaly "
                "would be 0. Use two or more years, or set `preparation.method` to 'none'."
            )
        if self._has_smooth_cycle:
            return
        if self.timeline.step.name == "irregular" and self.settings.method != "none":
            progress.warn("The dates follow no regular step; anomalies are by calendar month.")
        if unrepeated:
            anomaly = "only the slow change of the other dates" if self.cycle.uneven else "0"
            progress.warn(
                f"{unrepeated} times of year occur only once; their anomaly is {anomaly}."
            )

    def _count_unrepeated_dates(self) -> int:
        """How many dates are at a time of year that only one year has."""
        if not (self._has_smooth_cycle and self.cycle.uneven):
            return sum(len(rows) == 1 for rows in self.seasons)
        # Uneven dates seldom fall on the same day twice, and the smooth cycle does not need that.
        years_by_month = self.timeline.years_by_month()
        return sum(years_by_month[date.month] == 1 for date in self.timeline.dates)

    def __call__(self, raw: RawBlock) -> Fitted:
        """Fit and prepare a raw block, leaving out its empty, sparse and constant cells."""
        raw_cells, raw_values = raw
        cells, values, valid, extremes, cells_with_data = self._usable_cells(raw_cells, raw_values)

        # Each of these steps changes `values` in place.
        normals = self.cycle.remove_means(values, valid)
        rounding = _RELATIVE_ROUNDING * np.fmax.reduce(np.abs(normals), initial=0.0)
        trend = np.zeros((2, len(cells)))
        if self.settings.detrend:
            rounding += _RELATIVE_ROUNDING * root_mean_square(values, valid)
            line = self.cycle.remove_line(values, valid, normals, self._in_period)
            intercept = line.level + line.slope * (self.middle - line.middle)
            trend = np.array([intercept, line.slope])
        varies, squares, factors = self._scale(values, valid, rounding, len(normals))

        gaps = None if valid is None else ~valid.compress(varies, axis=1)
        tally = Tally(
            analysed=int(varies.sum()),
            empty=len(raw_cells) - len(cells_with_data),
            sparse=len(cells_with_data) - len(cells),
            constant=int((~varies).sum()),
            gaps=0 if gaps is None else int(gaps.sum()),
            cells_with_data=cells_with_data,
        )

        def varying(array: np.ndarray) -> np.ndarray:
            return array.compress(varies, axis=-1) if tally.constant else array

        block = Centred(varying(cells), varying(values), gaps, varying(squares))
        fit = Fit(self, block.cells, *map(varying, (normals, trend, factors, extremes)))
        return Fitted(block, fit, tally)

    def _usable_cells(self, cells: np.ndarray, raw: np.ndarray) -> _UsableCells:
        """Leave out the cells that have too few dates. Infinities count as gaps."""
        extremes = np.array([raw.min(axis=0), raw.max(axis=0)], np.float64)
        if np.isfinite(extremes).all():  # so there are no gaps
            return _UsableCells(cells, raw.astype(np.float64, order="C"), None, extremes, cells)

        valid = np.isfinite(raw)
        counts = valid.view(np.uint8).sum(axis=0, dtype=np.int32)
        cells_with_data = cells[counts > 0]
        usable = self.has_enough_dates(counts)
        values = raw.compress(usable, axis=1).astype(np.float64)
        if (counts[usable] == len(raw)).all():  # only the cells left out had gaps, as land does
            return _UsableCells(cells[usable], values, None, extremes[:, usable], cells_with_data)

        valid = valid.compress(usable, axis=1)
        gap_positions = np.flatnonzero(~valid)
        values.put(gap_positions, np.nan)  # so that the extremes pass over infinities too
        extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        values.put(gap_positions, 0.0)
        return _UsableCells(cells[usable], values, valid, extremes, cells_with_data)

    def _scale(
        self, anomalies: np.ndarray, valid: np.ndarray | None, rounding: np.ndarray, times: int
    ) -> _Scaling:
        """Divide the `anomalies` by d in place, if the method has one.

        rounding: for each cell, the deviation up to which it counts as constant.
        times: the number of times of year.
        """
        squares = column_squares(anomalies)
        deviation = np.sqrt(safe_divide(squares, valid_counts(anomalies, valid), 0.0))
        varies = deviation > rounding
        factors = np.ones((times, len(rounding)))
        if self.settings.method == "standardized":
            if not self._in_base.all():
                base_valid = valid_rows(valid, self._in_base)
                deviation = root_mean_square(anomalies[self._in_base], base_valid)
                varies &= deviation > rounding
            factors[:] = safe_divide(np.ones(1), deviation, 0.0)
            anomalies *= factors[0]
            squares = safe_divide(squares, deviation**2, 0.0)
        elif self.settings.method == "zscore":
            deviations = self.cycle.deviations(anomalies, valid)
            # A time of year that never varies, such as an ice-bound month, stays at 0.
            factors = safe_divide(deviations > rounding, deviations, 0.0)
            anomalies *= factors[self.cycle.index]
            squares = column_squares(anomalies)
            varies &= squares > 0
        return _Scaling(varies, squares, factors)


def check_dates(settings: Preparation, timeline: Timeline, name: str) -> None:
    """Refuse a `timeline` that is too short, or lacks the dates that the `settings` need."""
    require_choice("preparation.method", settings.method, METHODS)
    if len(timeline) < FEWEST_DATES:
        raise TeleconnectError(
            f"Too few dates: '{name}' has data on {len(timeline)}, and at least {FEWEST_DATES} are "
            "needed. Widen `start`, `end` and `months`, or join more dates by `stacking`."
        )
    if settings.method != "none":
        remedy = "If it has no cycle, set `preparation.method` to 'none'."
        timeline.require_dates("removing the seasonal cycle needs", remedy)


def _has_finer_step(timeline: Timeline, fitted: Timeline) -> bool:
    """Whether two dates of `timeline` fall within one step of the `fitted` one.

    The steps' names cannot tell: a few dates of a monthly series may look yearly.
    """
    ticks = {fitted.step.tick(date, fitted.calendar) for date in timeline.dates}
    return len(ticks) < len(timeline)

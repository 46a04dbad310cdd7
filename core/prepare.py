"""Preparing each cell's series: anomalies, detrending, scaling, and leaving out unusable cells.

For a cell with values x(t), where s(t) is the time of year of date t, the prepared series is

    z(t) = (x(t) - m[s(t)] - a - b t) / d[s(t)]

m is the mean of the base period at each time of year, a + b t the least-squares line, which is
fitted together with m, and d a standard deviation. A `Fit` holds them, so it can prepare any other
dates. For steps under a month, m and d change smoothly through the year: see `stats.smooth_cycle`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .errors import TeleconnectError, require_choice
from .runtime.blocks import Block, Centred, RawBlock
from .runtime.linalg import column_squares, safe_divide
from .runtime.progress import SILENT, Progress
from .stats.cycle import spread
from .stats.smooth_cycle import SmoothCycle, cycle_of
from .timeline import Timeline

METHODS = ("none", "anomalies", "standardized", "zscore")
FEWEST_DATES = 3
_ROUNDING = 2 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Preparation:
    """What to take from each cell before it is analysed.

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
        return Preparer(self, timeline)((np.arange(values.shape[1]), values)).fit


class Fit(NamedTuple):
    """What a preparation learned of the rising `cells` that it could use.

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
    def joined(cls, fits: Sequence[Fit]) -> Fit:
        """The fits of consecutive blocks as one."""
        return cls(fits[0].preparer, *(np.hstack(part) for part in list(zip(*fits))[1:]))

    def apply(self, values: np.ndarray, timeline: Timeline) -> Block:
        """Prepare `values`, (dates of `timeline`, all cells), with nothing learned from them."""
        dates, cycle = self.preparer.aligned(timeline), self.preparer.cycle
        time = dates.ticks - self.preparer.middle
        own = values[:, self.cells] - self.trend[0] - np.outer(time, self.trend[1])
        if self.preparer.settings.method != "none":
            own = (own - cycle.at(self.normals, dates)) * cycle.at(self.factors, dates)
        return Block.of(self.cells, own)

    def usual(self) -> tuple[np.ndarray, np.ndarray]:
        """m + a + b t and 1 / d on the fit's own dates, each (dates, cells)."""
        index = self.preparer.cycle.index
        usual = self.normals[index]
        if self.preparer.settings.detrend:
            time = self.preparer.timeline.ticks - self.preparer.middle
            usual += self.trend[0] + np.outer(time, self.trend[1])
        return usual, self.factors[index]

    def restore(self, prepared: np.ndarray) -> np.ndarray:
        """Prepared values on the fit's own dates, back in the data's units."""
        usual, factors = self.usual()
        return usual + safe_divide(prepared, factors, 0.0)


class Tally(NamedTuple):
    """How many cells are analysed, how many are left out for each reason, and the gaps."""

    analysed: int = 0
    empty: int = 0
    sparse: int = 0
    constant: int = 0
    gaps: int = 0

    def plus(self, other: Tally) -> Tally:
        """Add the counts of another block."""
        return Tally._make(first + second for first, second in zip(self, other))


class Fitted(NamedTuple):
    """A prepared block, less its mean if the method is 'none', with the fit behind it.

    `tally` counts the cells that are analysed, empty, sparse and constant, and the gaps.
    """

    block: Centred
    fit: Fit
    tally: Tally


class Preparer:
    """A preparation on one run of dates. Calling it on a raw block fits and prepares that block.

    `seasons` has the rows of each time of year, and `name` stands for the data in messages.
    """

    def __init__(
        self,
        settings: Preparation,
        timeline: Timeline,
        name: str = "the stack",
        progress: Progress = SILENT,
    ) -> None:
        check_dates(settings, timeline, name)
        self.settings, self.timeline = settings, timeline
        self._base = timeline.select(*settings.base, prefix="base_")
        self._period = timeline.select(*settings.period)
        whole = [np.arange(len(timeline))]
        self.seasons = whole if settings.method == "none" else timeline.seasons()
        self.cycle = cycle_of(timeline, self._base, settings.method != "none")
        self._check_seasons(name, progress)
        self.middle = timeline.ticks[self._period].mean()

    @property
    def leaves_no_mean(self) -> bool:
        """Whether every prepared cell has a mean of zero over the timeline."""
        rescaled = self.settings.method == "zscore" and self.cycle.uneven
        return bool(self._base.all() and self._period.all() and not (rescaled or self._smooth))

    @property
    def _smooth(self) -> bool:
        return isinstance(self.cycle, SmoothCycle)

    def lenient(self) -> Preparer:
        """The same with no `min_valid`."""
        other = copy(self)
        other.settings = replace(self.settings, min_valid=0)
        return other

    def aligned(self, timeline: Timeline) -> Timeline:
        """Any dates, counted in the step and the calendar of the fit."""
        if timeline is (own := self.timeline):
            return own
        if own.dated:
            timeline.require_dates("a fit on dated values needs")
        if (
            len(timeline) > 1
            and timeline.step != own.step
            and (not own.dated or _finer(timeline, own))
        ):
            raise TeleconnectError(
                f"The fit is for {own.describe()}, and these are {timeline.describe()}. Give "
                "values at its step."
            )
        return Timeline.of(timeline.dates, own.calendar, own.step) if own.dated else timeline

    def _check_seasons(self, name: str, progress: Progress) -> None:
        in_base = np.array([self._base[rows].sum() for rows in self.seasons])
        if not self.cycle.covered:
            raise TeleconnectError(
                "The base period does not cover every time of year that the stack has. "
                "Widen `base_start` and `base_end` to at least one whole year."
            )
        if in_base.max() < 2 and not self._smooth and self.settings.method == "zscore":
            raise TeleconnectError(
                "A z-score needs two or more years. "
                "Use a longer period, or another `preparation.method`."
            )
        alone = self._dates_alone()
        if 2 * alone > len(self.timeline):
            raise TeleconnectError(
                f"Too few dates to remove the seasonal cycle: '{name}' has "
                f"{self.timeline.describe()}, so most times of year occur once and their anomaly "
                "would be 0. Use two or more years, or set `preparation.method` to 'none'."
            )
        if self._smooth:
            return
        if self.timeline.step.name == "irregular" and self.settings.method != "none":
            progress.warn("The dates follow no regular step; anomalies are by calendar month.")
        if alone:
            anomaly = "only the slow change of the other dates" if self.cycle.uneven else "0"
            progress.warn(f"{alone} times of year occur only once; their anomaly is {anomaly}.")

    def _dates_alone(self) -> int:
        """How many dates are at a time of year that only one year has."""
        if not (self._smooth and self.cycle.uneven):
            return sum(len(rows) == 1 for rows in self.seasons)
        # Such dates seldom fall on the same day twice, and the smooth cycle does not need that.
        year_months = {date[:2] for date in self.timeline.dates}
        years_of_month = Counter(month for _, month in year_months)
        return sum(years_of_month[date.month] == 1 for date in self.timeline.dates)

    def __call__(self, raw: RawBlock) -> Fitted:
        cells, values, valid, extremes, empty = self._drop_sparse(*raw)
        normals = self.cycle.remove_means(values, valid)
        noise = _ROUNDING * np.fmax.reduce(np.abs(normals), initial=0.0)
        trend = np.zeros((2, len(cells)))
        if self.settings.detrend:
            noise += _ROUNDING * spread(values, valid)
            line = self.cycle.remove_line(values, valid, normals, self._period)
            trend = np.array([line.level + line.slope * (self.middle - line.middle), line.slope])
        varies, squares, factors = self._scale(values, valid, noise, len(normals))
        parts = cells, values, squares, normals, trend, factors, extremes
        if not varies.all():
            parts = tuple(part.compress(varies, axis=-1) for part in parts)  # type: ignore[assignment]
        gaps = None if valid is None else ~valid.compress(varies, axis=1)
        sparse, gap_count = len(raw[0]) - len(cells) - empty, 0 if gaps is None else gaps.sum()
        tally = Tally(int(varies.sum()), empty, sparse, int((~varies).sum()), int(gap_count))
        cells, values, squares, *learned = parts
        return Fitted(Centred(cells, values, gaps, squares), Fit(self, cells, *learned), tally)

    def _drop_sparse(
        self, cells: np.ndarray, raw: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray, int]:
        """Cells with enough dates, their float64 values with 0 in gaps, where those exist, their
        extremes, and how many cells were empty."""
        extremes = np.array([raw.min(axis=0), raw.max(axis=0)], np.float64)
        if np.isfinite(extremes).all():
            return cells, raw.astype(np.float64, order="C"), None, extremes, 0
        valid = np.isfinite(raw)
        counts = valid.view(np.uint8).sum(axis=0, dtype=np.int32)
        enough = self.enough(counts)
        values, empty = raw.compress(enough, axis=1).astype(np.float64), int((counts == 0).sum())
        if (counts[enough] == len(raw)).all():
            return cells[enough], values, None, extremes[:, enough], empty
        valid = valid.compress(enough, axis=1)
        gaps = np.flatnonzero(~valid)
        values.put(gaps, np.nan)  # infinities too
        extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        values.put(gaps, 0.0)
        return cells[enough], values, valid, extremes, empty

    def enough(self, counts: np.ndarray) -> np.ndarray:
        """Whether cells with these `counts` of dates have enough of them."""
        least = self.settings.min_valid * len(self.timeline)
        return (counts * 100 >= least) & (counts >= FEWEST_DATES)

    def _scale(
        self, values: np.ndarray, valid: np.ndarray | None, noise: np.ndarray, times: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Gives the cells that vary by more than `noise`, their sums of squares, and 1 / d."""
        squares, factors = column_squares(values), np.ones((times, len(noise)))
        size = np.sqrt(
            safe_divide(squares, np.array(len(values)) if valid is None else valid.sum(axis=0), 0.0)
        )
        varies = size > noise
        if self.settings.method == "standardized":
            if not self._base.all():
                size = spread(values[self._base], None if valid is None else valid[self._base])
                varies &= size > noise
            factors[:] = safe_divide(np.ones(1), size, 0.0)
            values *= factors[0]
            squares = safe_divide(squares, size**2, 0.0)
        elif self.settings.method == "zscore":
            deviations = self.cycle.deviations(values, valid)
            factors = safe_divide(deviations > noise, deviations, 0.0)  # ice-bound months stay at 0
            values *= factors[self.cycle.index]
            squares = column_squares(values)
            varies &= squares > 0
        return varies, squares, factors


def check_dates(settings: Preparation, timeline: Timeline, name: str) -> None:
    """Refuse a `timeline` that is too short, or lacks the dates that the `settings` need."""
    require_choice("preparation.method", settings.method, METHODS)
    if len(timeline) < FEWEST_DATES:
        raise TeleconnectError(
            f"Too few dates: '{name}' has data on {len(timeline)}, and at least {FEWEST_DATES} are "
            "needed. Widen `start`, `end` and `months`, or join more dates by `stacking`."
        )
    if settings.method != "none":
        otherwise = "If it has no cycle, set `preparation.method` to 'none'."
        timeline.require_dates("removing the seasonal cycle needs", otherwise)


def _finer(timeline: Timeline, own: Timeline) -> bool:
    """A few dates of a monthly series may look yearly, but no two share a month."""
    return len({own.step.tick(date, own.calendar) for date in timeline.dates}) < len(timeline)

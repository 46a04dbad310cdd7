"""The dates of a series, the intervals that they name, and selecting among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np

from .errors import TeleconnectError, require_choice, require_kind
from .time.calendars import DAY, GREGORIAN, Date, date_exists, day_of_year
from .time.intervals import Interval, month_word
from .time.months import parse_months
from .time.parsing import parse_bound, whole_periods
from .time.steps import COMPOSITE_DAYS, MONTHS_IN, ON_CALENDAR, Step, infer_step

STEP_CHOICES = (
    "day",
    "8-day",
    "16-day",
    "month",
    "year",
    "season",
    "half-month",
    "dekad",
    "week",
    "pentad",
    "5-day",
)
UNDATED = Step("band")
DATES_REMEDY = "Give its first date in `first_date` (such as 1982-01) and its time step in `step`."


@dataclass(frozen=True, eq=False)
class Timeline:
    """The rising dates of a series, each of which names an interval such as a month or a winter.

    Make one with `starting`, `of` or `undated`.

    ticks: (dates,), each date's place on the step's count, so a missing date leaves a gap in them.
        In an undated series they are positions among the bands.
    dates: empty in an undated series.
    length: the number of bands that an undated series had before any were selected; else 0.
    stated_intervals: each date's, where the step does not settle it, as with a season's months.
    may_start: the dates are yearly with unknown months, and may as well start their intervals as
        lie in the middle of them.
    """

    ticks: np.ndarray
    step: Step = UNDATED
    dates: tuple[Date, ...] = ()
    calendar: str = GREGORIAN
    length: int = 0
    stated_intervals: tuple[Interval, ...] = ()
    may_start: bool = False

    @classmethod
    def undated(cls, length: int) -> Timeline:
        """Make a timeline for bands that have only their order."""
        return cls(np.arange(length), length=length)

    @classmethod
    def of(
        cls,
        dates: Sequence[Date],
        calendar: str = GREGORIAN,
        step: Step | None = None,
        intervals: Sequence[Interval] = (),
    ) -> Timeline:
        """Make a timeline from sorted, distinct dates.

        step: inferred from the dates if it is None.
        intervals: one for each date, or none. They are stored only if the step does not imply them.
        """
        if step is None:
            step = infer_step(dates, calendar)
        ticks = np.array([step.tick(date, calendar) for date in dates], dtype=np.int64)
        labels = tuple(step.label(date) for date in dates)
        timeline = cls(ticks, step, labels, calendar)
        if not intervals or step.name in ("day", *ON_CALENDAR):
            return timeline
        if timeline.has_unknown_months or tuple(intervals) != timeline.intervals:
            return replace(timeline, stated_intervals=tuple(intervals))
        return timeline

    @classmethod
    def starting(cls, first_date: str, step: str, length: int) -> Timeline:
        """Make `length` Gregorian dates from a typed first one, at a step of `STEP_CHOICES`.

        8-day and 16-day steps restart each year, as MODIS composites do, if the first date is a
        multiple of 8 days after 1 January.

        >>> Timeline.starting("2001-12-19", "8-day", 3).labels
        ['2001-12-19', '2001-12-27', '2002-01-01']
        """
        require_choice("step", step, STEP_CHOICES)
        require_kind("first_date", first_date, str, "it as text, such as '1982-01'")
        require_kind("length", length, Integral, "the number of dates")
        first, _ = parse_bound(first_date, "first_date")

        if step in MONTHS_IN:
            shifts = [index * MONTHS_IN[step] for index in range(length)]
            dates = [first.plus_months(shift) for shift in shifts]
            first_interval = _first_interval(first_date, first, step)
            intervals = []
            if first_interval is not None:
                intervals = [first_interval.plus_months(shift) for shift in shifts]
            return cls.of(dates, GREGORIAN, Step(step), intervals)

        if not date_exists(first, GREGORIAN):
            raise TeleconnectError(
                f"`first_date` is {first_date}, which is not a day of that month."
            )
        short_step = _short_step(step, first)
        dates = [first]
        while len(dates) < length:
            dates.append(short_step.interval(dates[-1], GREGORIAN).end)
        return cls.of(dates, step=short_step)

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def dated(self) -> bool:
        """Whether the rows have dates, and not only band numbers."""
        return self.step != UNDATED

    def require_dates(self, purpose: str, other_way: str = "") -> None:
        """Refuse an undated series.

        purpose: ends the sentence 'The stack has no dates, which ...'.
        other_way: a sentence with a remedy besides giving dates.
        """
        if not self.dated:
            raise TeleconnectError(
                f"The stack has no dates, which {purpose}. {DATES_REMEDY} {other_way}".strip()
            )

    def take(self, rows: np.ndarray) -> Timeline:
        """Select dates by a mask or by rising row numbers."""
        all_rows = np.arange(len(self))
        rows = all_rows[rows]
        if np.array_equal(rows, all_rows):
            return self
        dates = tuple(self.dates[row] for row in rows) if self.dated else ()
        stated = tuple(self.stated_intervals[row] for row in rows) if self.stated_intervals else ()
        return replace(self, ticks=self.ticks[rows], dates=dates, stated_intervals=stated)

    @property
    def has_unknown_months(self) -> bool:
        """Whether its dates are of seasons or years whose months are not known."""
        return self.step.name in ("season", "year") and not self.stated_intervals

    @property
    def is_scattered(self) -> bool:
        """Whether its dates follow no step and have no stated intervals, as single scenes do."""
        return self.step.name == "irregular" and not self.stated_intervals

    @cached_property
    def intervals(self) -> tuple[Interval, ...]:
        """The interval that each date stands for. Unknown months are centred on the date."""
        if self.stated_intervals:
            return self.stated_intervals
        return tuple(self.step.interval(date, self.calendar) for date in self.dates)

    def words(self, row: int) -> str:
        """Name a row for a reader, as 'Sep-Nov 1997'."""
        if not self.dated:
            return self.labels[row]
        if self.has_unknown_months:
            date = self.dates[row]
            return f"the value dated {month_word(date.month)} {date.year}"
        # Selecting the row first spares working out the intervals of all the others.
        interval = self.take(np.array([row])).intervals[0]
        return interval.words(self.calendar)

    @cached_property
    def labels(self) -> list[str]:
        """Each row as an ISO date, with the time for steps under a day, or as 'band 1'."""
        if not self.dated:
            return [f"band {tick + 1}" for tick in self.ticks]
        with_time = self.step.name == "seconds"
        return [date.iso(with_time) for date in self.dates]

    def describe(self) -> str:
        """State the number of dates, their range and their step, as a phrase for messages.

        >>> Timeline.starting("2000-01", "month", 12).describe()
        '12 dates from 2000-01-01 to 2000-12-01, step: month'
        """
        if not self.dated:
            return f"{len(self):,} undated steps"
        if len(self) == 1:
            text = f"1 date, {self.labels[0]}"
        else:
            text = f"{len(self):,} dates from {self.labels[0]} to {self.labels[-1]}"
        text += f", step: {self.step}"
        # In these cases the step does not tell what a date stands for.
        if self.stated_intervals or self.step.name == "days":
            text += f", the first for {self.words(0)}"
        return text

    def axis(self) -> np.ndarray:
        """Return positions for a plot: decimal years with equal months, or band numbers."""
        if not self.dated:
            return self.ticks + 1.0
        years, months, days, seconds = self._date_fields
        days_into_month = days - 1 + seconds / DAY
        months_into_year = months - 1 + days_into_month / 31
        return years + months_into_year / 12

    @cached_property
    def _date_fields(self) -> np.ndarray:
        """The years, months, days and seconds, (4, dates)."""
        return np.array(self.dates).T

    def season_keys(self) -> np.ndarray:
        """Number each date's time of year. The numbers rise through the year, alike every year."""
        return self._season_keys.copy()

    @cached_property
    def _season_keys(self) -> np.ndarray:
        return np.array([self.step.season_key(date, self.calendar) for date in self.dates])

    def seasons(self) -> list[np.ndarray]:
        """Group the rows by time of year, such as by calendar month, in the year's order."""
        keys = self.season_keys()
        order = np.argsort(keys, kind="stable")
        group_starts = np.flatnonzero(np.diff(keys[order])) + 1
        return np.split(order, group_starts)

    def years_by_month(self) -> Counter[int]:
        """Count, for each calendar month that occurs, the years that have a date in it.

        >>> years = Timeline.starting("2000-01-01", "day", 400).years_by_month()
        >>> years[1], years[3]
        (2, 1)
        """
        year_months = {(date.year, date.month) for date in self.dates}
        return Counter(month for _, month in year_months)

    def select(
        self, start: str = "", end: str = "", months: str = "", prefix: str = ""
    ) -> np.ndarray:
        """Flag the dates from `start` to `end`, both inclusive, that are in the listed `months`.

        All three are as the user typed them, and an empty one sets no limit. In messages, `prefix`
        goes before the names of the first two.
        """
        selected = np.ones(len(self), bool)
        if not (start or end or months):
            return selected
        self.require_dates("choosing a period or months needs")
        if start:
            first, _ = parse_bound(start, f"{prefix}start")
            first = self.step.label(first)
            selected &= [date >= first for date in self.dates]
        if end:
            _, last = parse_bound(end, f"{prefix}end")
            selected &= [date <= last for date in self.dates]
        if months:
            selected &= np.isin([date.month for date in self.dates], parse_months(months))
        if not selected.any():
            arguments = {f"{prefix}start": start, f"{prefix}end": end, "months": months}
            terms = ", ".join(f"`{name}` = {text}" for name, text in arguments.items() if text)
            raise TeleconnectError(
                f"No date is left with {terms}. Choose among the data's {self.describe()}."
            )
        return selected

    def rows_at(self, ticks: np.ndarray) -> np.ndarray:
        """Find the row that has each tick, or -1 where none has."""
        rows = np.minimum(np.searchsorted(self.ticks, ticks), len(self) - 1)
        return np.where(self.ticks[rows] == ticks, rows, -1)

    def lagged_rows(self, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """Find the pairs of rows, (earlier, later), that are `lag` calendar steps apart."""
        earlier = self.rows_at(self.ticks - lag * self.step.stride)
        has_partner = earlier >= 0
        return earlier[has_partner], np.flatnonzero(has_partner)

    def neighbours(self) -> np.ndarray:
        """Flag the rows that the next row follows at the shortest gap, (dates - 1,)."""
        gaps = np.diff(self.ticks)
        if not len(gaps):
            return np.zeros(0, bool)
        return gaps == gaps.min()


def _first_interval(text: str, first: Date, step: str) -> Interval | None:
    """Find the months that a typed first date stands for, if the step does not settle them.

    A season's three months start with the date, unless the text names them. A year's are unknown,
    unless the text is a season or a year alone.
    """
    if step == "month":
        return None
    periods = whole_periods([text], [first])
    named = periods[0] if periods else None
    if step == "season" and (named is None or named.months != 3):
        return Interval.of_months(first, 3)
    return named


def _short_step(name: str, first: Date) -> Step:
    """Return the step of under a month that has this name and starts on a date."""
    if name == "week":
        return Step("days", 7)
    if name in COMPOSITE_DAYS and day_of_year(first, GREGORIAN) % 8 != 0:
        return Step("days", COMPOSITE_DAYS[name])
    return Step(name)


def require_timeline(timeline: object) -> None:
    """Refuse dates in any form but a `Timeline`."""
    remedy = "Timeline.starting('1982-01', 'month', len(values)), or use teleconnect.api"
    require_kind("timeline", timeline, Timeline, remedy)

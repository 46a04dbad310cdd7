"""The dates of a series, the intervals that they name, and selecting among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np

from .errors import TeleconnectError, require_choice, require_kind
from .time.calendars import GREGORIAN, Date, day_of_year, exists
from .time.intervals import Interval, month_word
from .time.parsing import parse_bound, parse_months, whole_periods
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
    """Rising dates. `ticks` count calendar steps, so a missing date leaves a gap in them.

    An undated series has no `dates`; its ticks are positions among `length` bands. Each date names
    an interval. `stated` has those where the step leaves them open, as it does a season's months.
    `may_start` marks open yearly dates that may as well start their intervals as lie amid them.
    """

    ticks: np.ndarray
    step: Step = UNDATED
    dates: tuple[Date, ...] = ()
    calendar: str = GREGORIAN
    length: int = 0
    stated: tuple[Interval, ...] = ()
    may_start: bool = False

    @classmethod
    def undated(cls, length: int) -> Timeline:
        """For bands that have only their order."""
        return cls(np.arange(length), length=length)

    @classmethod
    def of(
        cls,
        dates: Sequence[Date],
        calendar: str = GREGORIAN,
        step: Step | None = None,
        intervals: Sequence[Interval] = (),
    ) -> Timeline:
        """From sorted, distinct dates."""
        step = step or infer_step(dates, calendar)
        ticks = np.array([step.tick(date, calendar) for date in dates], dtype=np.int64)
        made = cls(ticks, step, tuple(step.label(date) for date in dates), calendar)
        implied = step.name in ("day", *ON_CALENDAR) or not intervals
        if implied or not (made.is_open or tuple(intervals) != made.intervals):
            return made
        return replace(made, stated=tuple(intervals))

    @classmethod
    def starting(cls, first_date: str, step: str, length: int) -> Timeline:
        """`length` Gregorian dates from a typed first one, at a step of `STEP_CHOICES`.

        8-day and 16-day steps restart each year, as MODIS composites do, if the first date is a
        multiple of 8 days after 1 January.

        >>> Timeline.starting("2001-12-19", "8-day", 3).labels
        ['2001-12-19', '2001-12-27', '2002-01-01']
        """
        require_choice("step", step, STEP_CHOICES)
        require_kind("first_date", first_date, str, "it as text, such as '1982-01'")
        require_kind("length", length, Integral, "the number of dates")
        first = parse_bound(first_date, "first_date")[0]
        if step in MONTHS_IN:
            shifts = [index * MONTHS_IN[step] for index in range(length)]
            periods = whole_periods([first_date], [first]) if step != "month" else []
            if step == "season" and not (periods and periods[0].months == 3):
                periods = [Interval.of_months(first, 3)]
            intervals = [one.plus_months(n) for one in periods for n in shifts]
            return cls.of([first.plus_months(n) for n in shifts], GREGORIAN, Step(step), intervals)
        if not exists(first, GREGORIAN):
            raise TeleconnectError(
                f"`first_date` is {first_date}, which is not a day of that month."
            )
        own = Step("days", 7) if step == "week" else Step(step)
        if step in COMPOSITE_DAYS and day_of_year(first, GREGORIAN) % 8:
            own = Step("days", COMPOSITE_DAYS[step])
        dates = [first]
        while len(dates) < length:
            dates.append(own.interval(dates[-1], GREGORIAN).end)
        return cls.of(dates, step=own)

    def __len__(self) -> int:
        return len(self.ticks)

    @property
    def dated(self) -> bool:
        """False if the rows are known only by their band numbers."""
        return self.step != UNDATED

    def require_dates(self, purpose: str, other_way: str = "") -> None:
        """Refuse an undated series. `purpose` ends 'The stack has no dates, which ...'."""
        if not self.dated:
            raise TeleconnectError(
                f"The stack has no dates, which {purpose}. {DATES_REMEDY} {other_way}".strip()
            )

    def take(self, rows: np.ndarray) -> Timeline:
        """A subset, by mask or by rising row numbers."""
        rows = np.arange(len(self))[rows]
        if np.array_equal(rows, np.arange(len(self))):
            return self
        dates = tuple(self.dates[row] for row in rows) if self.dated else ()
        stated = tuple(self.stated[row] for row in rows) if self.stated else ()
        return replace(self, ticks=self.ticks[rows], dates=dates, stated=stated)

    @property
    def is_open(self) -> bool:
        """Whether its dates are of seasons or years whose months are not known."""
        return self.step.name in ("season", "year") and not self.stated

    @cached_property
    def intervals(self) -> tuple[Interval, ...]:
        """What each date stands for. Where that is open, they are centred on the dates."""
        return self.stated or tuple(self.step.interval(date, self.calendar) for date in self.dates)

    def words(self, row: int) -> str:
        """A row for a reader, as 'Sep-Nov 1997'."""
        if not self.dated:
            return self.labels[row]
        date = self.dates[row]
        if self.is_open:
            return f"the value dated {month_word(date.month)} {date.year}"
        return self.take(np.array([row])).intervals[0].words(self.calendar)

    @cached_property
    def labels(self) -> list[str]:
        """Each row as an ISO date, with the time for steps under a day, or as 'band 1'."""
        if not self.dated:
            return [f"band {tick + 1}" for tick in self.ticks]
        return [date.iso(self.step.name == "seconds") for date in self.dates]

    def describe(self) -> str:
        """The number of dates, their range and their step, as a phrase for messages."""
        if not self.dated:
            return f"{len(self):,} undated steps"
        text = f"{len(self):,} dates from {self.labels[0]} to {self.labels[-1]}, step: {self.step}"
        if len(self) == 1:
            text = f"1 date, {self.labels[0]}, step: {self.step}"
        unclear = self.stated or self.step.name == "days"
        return f"{text}, the first for {self.words(0)}" if unclear else text

    def axis(self) -> np.ndarray:
        """Positions for a plot: decimal years, or band numbers."""
        if not self.dated:
            return self.ticks + 1.0
        years, months, days, seconds = self._numbers
        return years + (months - 1 + (days - 1 + seconds / 86_400) / 31) / 12

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.array(self.dates).T

    def season_keys(self) -> np.ndarray:
        """A number for each date that rises through the year, and is the same every year."""
        return self._season_keys.copy()

    @cached_property
    def _season_keys(self) -> np.ndarray:
        return np.array([self.step.season(date, self.calendar) for date in self.dates])

    def seasons(self) -> list[np.ndarray]:
        """The rows of each calendar month, or of its like for other steps, through the year."""
        keys = self.season_keys()
        order = np.argsort(keys, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)

    def select(
        self, start: str = "", end: str = "", months: str = "", prefix: str = ""
    ) -> np.ndarray:
        """A mask of the dates from `start` to `end`, both inclusive, in the listed months."""
        keep = np.ones(len(self), bool)
        if not (start or end or months):
            return keep
        self.require_dates("choosing a period or months needs")
        if start:
            first = self.step.label(parse_bound(start, f"{prefix}start")[0])
            keep &= [date >= first for date in self.dates]
        if end:
            last = parse_bound(end, f"{prefix}end")[1]
            keep &= [date <= last for date in self.dates]
        if months:
            keep &= np.isin([date.month for date in self.dates], parse_months(months))
        if not keep.any():
            chosen = {f"{prefix}start": start, f"{prefix}end": end, "months": months}
            terms = ", ".join(f"`{name}` = {text}" for name, text in chosen.items() if text)
            raise TeleconnectError(
                f"No date is left with {terms}. Choose among the data's {self.describe()}."
            )
        return keep

    def rows_at(self, ticks: np.ndarray) -> np.ndarray:
        """The row that has each tick, or -1."""
        rows = np.minimum(np.searchsorted(self.ticks, ticks), len(self) - 1)
        return np.where(self.ticks[rows] == ticks, rows, -1)

    def lagged_rows(self, lag: int) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of rows (earlier, later) that are `lag` calendar steps apart."""
        earlier = self.rows_at(self.ticks - lag * self.step.stride)
        return earlier[earlier >= 0], np.flatnonzero(earlier >= 0)

    def neighbours(self) -> np.ndarray:
        """A mask of the rows, bar the last, that the next row follows at the shortest gap."""
        gaps = np.diff(self.ticks)
        return gaps == gaps.min() if len(gaps) else np.zeros(0, bool)


def require_timeline(timeline: object) -> None:
    """Refuse dates in any other form."""
    remedy = "Timeline.starting('1982-01', 'month', len(values)), or use teleconnect.api"
    require_kind("timeline", timeline, Timeline, remedy)

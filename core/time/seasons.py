"""One season of each year, from monthly or finer dates, or from dates that are seasons already."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing
from ..timeline import Timeline
from .calendars import Date
from .intervals import MONTH_NAMES, Interval, month_word
from .parsing import parse_months, season_in_year
from .period_means import Period, PeriodMeans, plan_means, timeline_of
from .steps import MONTHS_IN, Step

_INITIALS = "JFMAMJJASOND" * 2


class Season(NamedTuple):
    """So many `months` in a row, from the month `first` on.

    >>> Season.of("1,2,12"), Season.of("Jun-Sep").name, Season(3, 1).name
    (Season(first=12, months=3), 'JJAS', 'Mar')
    """

    first: int
    months: int

    @classmethod
    def of(cls, text: str, argument: str = "season") -> Season:
        """From text such as 'SON' or '9,10,11'. `argument` names it in messages."""
        listed = parse_months(text, argument)
        starts = [month for month in listed if (month - 2) % 12 + 1 not in listed]
        if len(starts) > 1:
            raise TeleconnectError(
                f"`{argument}` is '{text}'. Give months that follow one another, as SON or 9,10,11."
            )
        return cls((starts or listed)[0], len(listed))

    @property
    def name(self) -> str:
        """Its initials, or for one or two months or a whole year their names."""
        if 3 <= self.months < 12:
            return _INITIALS[self.first - 1 :][: self.months]
        ends = dict.fromkeys([self.first, (self.first + self.months - 2) % 12 + 1])
        return "-".join(map(month_word, ends))

    @property
    def words(self) -> str:
        """As 'September-November'."""
        ends = dict.fromkeys([self.first, (self.first + self.months - 2) % 12 + 1])
        return "-".join(MONTH_NAMES[month - 1].title() for month in ends)

    @property
    def listed(self) -> str:
        """As '12,1,2'."""
        return ",".join(str((self.first + n - 1) % 12 + 1) for n in range(self.months))

    def earlier(self, months: int) -> Season:
        """As long, and starting so many months before."""
        return Season((self.first - months - 1) % 12 + 1, self.months)

    def near(self, date: Date) -> Interval:
        """The one whose middle is nearest to the middle of a date's month."""
        own = [Interval.of_months(Date(date.year + n, self.first), self.months) for n in (-1, 0, 1)]
        return min(own, key=lambda one: abs(one.middle() - date.month_count - 0.5))


def single_months(text: str) -> str:
    """Words for months that are kept apart, which must not read as their season's mean.

    >>> single_months("SON"), single_months("7"), single_months("1,7")
    ('single months Sep-Nov', 'Jul', 'single months 1,7')
    """
    try:
        season = Season.of(text)
    except TeleconnectError:
        return f"single months {text}"
    if season.months == 1:
        return season.name
    last = season.earlier(1 - season.months).first
    return f"single months {month_word(season.first)}-{month_word(last)}"


def season_of(timeline: Timeline) -> Season:
    """That of a timeline from `plan_season`."""
    first = timeline.intervals[0]
    return Season(first.start.month, first.months)


def is_seasonal(timeline: Timeline) -> bool:
    """Whether its dates are seasons or years already."""
    return MONTHS_IN.get(timeline.step.name, 1) > 1


def are_calendar_years(timeline: Timeline) -> bool:
    """Whether each date stands for January to December, as a year that is written alone does."""
    return bool(timeline.stated) and all(
        (span.start.month, span.months) == (1, 12) for span in timeline.stated
    )


def as_season(dates: Timeline, season: Season) -> Timeline | None:
    """Dates that come one a year and name no season, each taken as that `season`; else None.

    They are calendar years, or the same month of every year, as when a winter is dated 15 January.

    >>> as_season(Timeline.starting("1998", "year", 2), Season.of("DJF")).words(0)
    'Dec 1997-Feb 1998'
    """
    if are_calendar_years(dates) and season != (1, 12):
        intervals = [season_in_year(*season, date.year) for date in dates.dates]
        return timeline_of(intervals, Step("year"), dates.calendar)
    months = {date.month for date in dates.dates}
    one_month = dates.step.name == "month" and len(dates) > 1 and len(months) == 1
    if one_month and season.months > 1 and (months.pop() - season.first) % 12 < season.months:
        intervals = [
            Interval.of_months(date.plus_months(-((date.month - season.first) % 12)), season.months)
            for date in dates.dates
        ]
        return timeline_of(intervals, Step("year"), dates.calendar)
    return None


def refuse_both(season: str, months: str) -> None:
    """A run takes seasonal values or single months."""
    if season and months:
        raise TeleconnectError(
            "Give `season` or `months`, but not both. The first makes one value for each year, and "
            "the second keeps each of its months as a date of its own."
        )


def years_apart(months: int) -> int:
    """The lag, in years, at which a `Join` pairs two seasons that lie so many `months` apart.

    At lag 0 it takes the nearest season, and on a tie the one that comes first.

    >>> [years_apart(months) for months in (-6, -5, 6, 7, 18, 19)]
    [-1, 0, 0, 1, 1, 2]
    """
    return (months + 5) // 12


def required_season(timeline: Timeline, season: str, name: str, argument: str) -> Season:
    """The `season` of monthly or finer dates, which cannot do without one."""
    if not season:
        raise TeleconnectError(
            f"'{name}' has {timeline.describe()}. Give the months in `{argument}`, as SON or "
            "9,10,11."
        )
    return Season.of(season, argument)


def no_whole_season(
    timeline: Timeline, season: Season, name: str, argument: str
) -> TeleconnectError:
    """For dates among which a `season` never lies."""
    return TeleconnectError(
        f"'{name}' has {timeline.describe()}. No {season.name} among them is whole. Choose months "
        f"that it has in `{argument}`, or widen `start` and `end`."
    )


def plan_season(
    timeline: Timeline, season: str, name: str, argument: str = "season"
) -> PeriodMeans:
    """The means of a `season`, one for each year in which the record spans it; see `plan_means`.

    Dates that are seasons or years already are picked, not averaged; if they are one a year,
    `season` may be empty. The result's intervals always state their months. `name` and `argument`
    stand for the data and the season in messages.

    >>> plan = plan_season(Timeline.starting("2000-01", "month", 30), "DJF", "rain")
    >>> [plan.timeline.words(row) for row in range(2)]
    ['Dec 2000-Feb 2001', 'Dec 2001-Feb 2002']
    """
    timeline.require_dates("taking seasons needs")
    if is_seasonal(timeline):
        has = f"'{name}' has {timeline.describe()}."
        return _picked(timeline, Season.of(season, argument) if season else None, has, argument)
    wanted = required_season(timeline, season, name, argument)
    plan = plan_means(timeline, "season", wanted.listed)
    if plan is None:
        raise no_whole_season(timeline, wanted, name, argument)
    return plan


def _picked(timeline: Timeline, wanted: Season | None, has: str, argument: str) -> PeriodMeans:
    intervals = timeline.intervals
    if timeline.is_open and timeline.step.name == "year":
        if wanted is None:
            raise TeleconnectError(f"{has} Say in `{argument}` which months they stand for.")
        intervals = tuple(_holding(wanted, date, has, argument) for date in timeline.dates)
    held = [Season(one.start.month, one.months) for one in intervals]
    kinds = list(dict.fromkeys(held))
    wanted = wanted or (kinds[0] if len(kinds) == 1 else None)
    if wanted not in kinds or not wanted or not wanted.months:
        raise TeleconnectError(
            f"{has} They are means of {listing([one.name for one in kinds])}. Give one of those in "
            f"`{argument}`, or start from monthly data."
        )
    rows = [row for row, one in enumerate(held) if one == wanted]
    years = timeline_of([intervals[row] for row in rows], Step("year"), timeline.calendar)
    periods = [Period(np.array([row]), np.ones(1)) for row in rows]
    return PeriodMeans(years, periods, np.zeros(len(timeline), int))


def _holding(season: Season, date: Date, has: str, argument: str) -> Interval:
    """For a yearly date whose months are open. 1 January may stand for any season of its year."""
    own = season.near(date)
    if own.start <= date < own.end:
        return own
    if date.month == 1:
        return Interval.of_months(Date(date.year, season.first), season.months)
    raise TeleconnectError(f"{has} Their dates lie outside {season.name}. Check `{argument}`.")

"""One season of each year, from monthly or finer dates, or from dates that are seasons already."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing
from ..timeline import Timeline
from .aggregation import timeline_of
from .calendars import Date
from .intervals import MONTH_NAMES, Interval, month_word
from .months import MONTH_INITIALS, parse_months, run_starts, season_in_year, wrap_month
from .period_means import Period, PeriodMeans, plan_means
from .steps import MONTHS_IN, Step


class Season(NamedTuple):
    """Consecutive months of any year: the `first` of them, from 1 to 12, and their number.

    >>> Season.of("1,2,12"), Season.of("Jun-Sep").name, Season(3, 1).name
    (Season(first=12, months=3), 'JJAS', 'Mar')
    """

    first: int
    months: int

    @classmethod
    def of(cls, text: str, argument: str = "season") -> Season:
        """Read a season from text such as 'SON' or '9,10,11'. `argument` names it in messages."""
        months = parse_months(text, argument)
        starts = run_starts(months)
        if len(starts) > 1:
            raise TeleconnectError(
                f"`{argument}` is '{text}'. Give months that follow one another, as SON or 9,10,11."
            )
        first = starts[0] if starts else months[0]  # twelve months start where the text does
        return cls(first, len(months))

    @property
    def last(self) -> int:
        """Its last month, from 1 to 12."""
        return wrap_month(self.first + self.months - 1)

    @property
    def name(self) -> str:
        """Its initials, as 'SON'. One or two months, or a whole year, are written as 'Jan-Feb'."""
        if 3 <= self.months < 12:
            start = self.first - 1
            return MONTH_INITIALS[start : start + self.months].upper()
        if self.first == self.last:
            return month_word(self.first)
        return f"{month_word(self.first)}-{month_word(self.last)}"

    @property
    def words(self) -> str:
        """Its first and last month in full, as 'September-November'."""
        first_name = MONTH_NAMES[self.first - 1].title()
        if self.first == self.last:
            return first_name
        return f"{first_name}-{MONTH_NAMES[self.last - 1].title()}"

    @property
    def as_numbers(self) -> str:
        """Its months by number, as '12,1,2'."""
        return ",".join(str(wrap_month(self.first + offset)) for offset in range(self.months))

    def earlier(self, months: int) -> Season:
        """Return the season of the same length that starts so many months before."""
        return Season(wrap_month(self.first - months), self.months)

    def near(self, date: Date) -> Interval:
        """Place it in the year in which its middle is nearest to the middle of a date's month."""
        years = (date.year - 1, date.year, date.year + 1)
        candidates = [Interval.of_months(Date(year, self.first), self.months) for year in years]
        return min(candidates, key=lambda season: abs(season.middle() - date.month_count - 0.5))


WHOLE_YEAR = Season(first=1, months=12)


def _season_of_interval(interval: Interval) -> Season:
    return Season(interval.start.month, interval.months)


def describe_single_months(text: str) -> str:
    """Describe months that stay separate dates, so that they do not read as their season's mean.

    >>> describe_single_months("SON"), describe_single_months("7"), describe_single_months("1,7")
    ('single months Sep-Nov', 'Jul', 'single months 1,7')
    """
    try:
        season = Season.of(text)
    except TeleconnectError:
        return f"single months {text}"
    if season.months == 1:
        return season.name
    return f"single months {month_word(season.first)}-{month_word(season.last)}"


def season_of(timeline: Timeline) -> Season:
    """Return the season of a timeline that has one a year, as those of `plan_season` do."""
    return _season_of_interval(timeline.intervals[0])


def is_seasonal(timeline: Timeline) -> bool:
    """Tell whether a timeline's dates are seasons or years already."""
    return MONTHS_IN.get(timeline.step.name, 1) > 1


def are_calendar_years(timeline: Timeline) -> bool:
    """Tell whether each date stands for January to December, as a year written alone does."""
    if not timeline.stated_intervals:
        return False
    return all(
        _season_of_interval(interval) == WHOLE_YEAR for interval in timeline.stated_intervals
    )


def as_season(timeline: Timeline, season: Season) -> Timeline | None:
    """Take dates that come once a year and name no season to be of the given `season`.

    They are calendar years, or the same month of every year, as when a winter is dated 15 January.
    That month must lie in the season. For any other dates it is None.

    >>> as_season(Timeline.starting("1998", "year", 2), Season.of("DJF")).words(0)
    'Dec 1997-Feb 1998'
    """
    dates = timeline.dates
    if are_calendar_years(timeline) and season != WHOLE_YEAR:
        intervals = [season_in_year(season.first, season.months, date.year) for date in dates]
        return timeline_of(intervals, Step("year"), timeline.calendar)

    months = {date.month for date in dates}
    one_month_a_year = timeline.step.name == "month" and len(dates) > 1 and len(months) == 1
    if not one_month_a_year or season.months <= 1:
        return None
    months_into_season = (dates[0].month - season.first) % 12
    if months_into_season >= season.months:
        return None
    starts = [date.plus_months(-months_into_season) for date in dates]
    intervals = [Interval.of_months(start, season.months) for start in starts]
    return timeline_of(intervals, Step("year"), timeline.calendar)


def refuse_season_with_months(season: str, months: str) -> None:
    """Refuse a run that asks for both seasonal values and single months."""
    if season and months:
        raise TeleconnectError(
            "Give `season` or `months`, but not both. The first makes one value for each year, and "
            "the second keeps each of its months as a date of its own."
        )


def years_apart(months: int) -> int:
    """Return the lag, in years, at which a `Join` pairs two seasons so many `months` apart.

    At lag 0 it takes the nearest season, and on a tie the one that comes first.

    >>> [years_apart(months) for months in (-6, -5, 6, 7, 18, 19)]
    [-1, 0, 0, 1, 1, 2]
    """
    return (months + 5) // 12


def required_season(timeline: Timeline, season: str, name: str, argument: str) -> Season:
    """Read the `season` for monthly or finer dates, which cannot do without one."""
    if not season:
        raise TeleconnectError(
            f"'{name}' has {timeline.describe()}. Give the months in `{argument}`, as SON or "
            "9,10,11."
        )
    return Season.of(season, argument)


def no_complete_season_error(
    timeline: Timeline, season: Season, name: str, argument: str
) -> TeleconnectError:
    """Make the error for a record that never spans the `season`."""
    return TeleconnectError(
        f"'{name}' has {timeline.describe()}. No {season.name} among them is whole. Choose months "
        f"that it has in `{argument}`, or widen `start` and `end`."
    )


def plan_season(
    timeline: Timeline, season: str, name: str, argument: str = "season"
) -> PeriodMeans:
    """Plan the mean of a `season` for each year in which the record spans it; see `plan_means`.

    Dates that are seasons or years already are picked, not averaged; if they are one a year,
    `season` may be empty. The result's intervals always state their months. `name` and `argument`
    stand for the data and the season in messages.

    >>> plan = plan_season(Timeline.starting("2000-01", "month", 30), "DJF", "rain")
    >>> [plan.timeline.words(row) for row in range(2)]
    ['Dec 2000-Feb 2001', 'Dec 2001-Feb 2002']
    """
    timeline.require_dates("taking seasons needs")
    if is_seasonal(timeline):
        chosen = Season.of(season, argument) if season else None
        return _pick_season(timeline, chosen, name, argument)
    chosen = required_season(timeline, season, name, argument)
    plan = plan_means(timeline, "season", chosen.as_numbers)
    if plan is None:
        raise no_complete_season_error(timeline, chosen, name, argument)
    return plan


def _pick_season(
    timeline: Timeline, season: Season | None, name: str, argument: str
) -> PeriodMeans:
    """Plan to take the rows of one season from dates that are seasons or years already."""
    description = f"'{name}' has {timeline.describe()}."
    intervals = timeline.intervals
    if timeline.has_unknown_months and timeline.step.name == "year":
        if season is None:
            raise TeleconnectError(
                f"{description} Say in `{argument}` which months they stand for."
            )
        intervals = tuple(
            _season_at_date(season, date, description, argument) for date in timeline.dates
        )

    row_seasons = [_season_of_interval(interval) for interval in intervals]
    available = list(dict.fromkeys(row_seasons))
    if season is None and len(available) == 1:
        season = available[0]
    if season is None or season not in available or season.months == 0:
        names = listing([candidate.name for candidate in available])
        raise TeleconnectError(
            f"{description} They are means of {names}. Give one of those in "
            f"`{argument}`, or start from monthly data."
        )
    rows = [row for row, row_season in enumerate(row_seasons) if row_season == season]
    years = timeline_of([intervals[row] for row in rows], Step("year"), timeline.calendar)
    periods = [Period(rows=np.array([row]), shares=np.ones(1)) for row in rows]
    return PeriodMeans(years, periods, times_of_year=np.zeros(len(timeline), int))


def _season_at_date(season: Season, date: Date, description: str, argument: str) -> Interval:
    """Place a season around a yearly date whose months are unknown.

    A date in January may also stand for any season that starts in its year.
    """
    nearest = season.near(date)
    if nearest.holds(date):
        return nearest
    if date.month == 1:
        return Interval.of_months(Date(date.year, season.first), season.months)
    raise TeleconnectError(
        f"{description} Their dates lie outside {season.name}. Check `{argument}`."
    )

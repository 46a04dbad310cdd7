"""The intervals of a table's dates: in columns of their own, or in how the dates are written."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...time.calendars import GREGORIAN, Date, date_exists
from ...time.counts import second_year
from ...time.intervals import Interval
from ...time.parsing import looks_like_date, parse_dates, whole_periods
from ...timeline import Timeline
from .layout import line_labels
from .row_dates import DateParts

INTERVAL_TITLES = ("date_start", "date_end")

_BOUND_TITLE = r"(date|period|time)?[\W_]*({})[\W_]*(date|time)?"
_START_TITLE = re.compile(_BOUND_TITLE.format("start|begin|from"), re.IGNORECASE)
_END_TITLE = re.compile(_BOUND_TITLE.format("end|stop|to|until"), re.IGNORECASE)
# 198202, 1982-02 and Feb 1982
_MONTH_WITHOUT_DAY = re.compile(r"\d{6}|\W*\w+\W+\w+\W*")
_FIRST_OF_MONTH = re.compile(r"\d{4}[-/]\d\d[-/]01")
_LETTER = re.compile("[A-Za-z]")


def interval_columns(timeline: Timeline) -> dict[str, list[str]]:
    """Return columns of each date's first and last day, for a table that we write.

    There are none where the dates alone would be read back rightly.

    >>> interval_columns(Timeline.starting("DJF 1998", "year", 1))
    {'date_start': ['1997-12-01'], 'date_end': ['1998-02-28']}
    """
    if timeline.has_unknown_months and timeline.may_start:  # empty, to say that they are not known
        return {title: [""] * len(timeline) for title in INTERVAL_TITLES}
    is_monthly = timeline.step.name == "month"
    would_pass_for_years = is_monthly and all(date.month == 1 for date in timeline.dates)
    if not (timeline.stated_intervals or would_pass_for_years):
        return {}

    intervals = timeline.intervals
    if not intervals:
        return {}
    has_times = any(interval.start.second or interval.end.second for interval in intervals)
    timed = has_times or timeline.step.name == "seconds"
    starts = []
    ends = []
    for interval in intervals:
        end = interval.end if timed else interval.last_day(timeline.calendar)
        starts.append(interval.start.iso(timed))
        ends.append(end.iso(timed))
    return dict(zip(INTERVAL_TITLES, (starts, ends)))


def stated_intervals(
    titles: Sequence[str], columns: Sequence[Sequence[str]], parts: DateParts, lines: Sequence[int]
) -> list[Interval]:
    """Read each row's interval from columns for its start and its end; none without them.

        date_start  date_end    rain
        1981-12-01  1982-02-28  95.0

    An end is the last day or month within the interval, unless it has a time of day or is the next
    row's start.
    """
    if "end" in parts:
        start_cells = parts["date"]
        end_cells = parts["end"]
    else:
        start_cells = _written_dates_under(_START_TITLE, titles, columns)
        end_cells = _written_dates_under(_END_TITLE, titles, columns)
    if not start_cells or not end_cells:
        return []
    places = line_labels(lines)
    starts = parse_dates(start_cells, places)
    ends = parse_dates(end_cells, places)

    has_clock = all(":" in cell for cell in end_cells)
    timed = has_clock and any(date.second for date in (*starts, *ends))
    ends_are_next_starts = starts != ends and not set(starts).isdisjoint(ends)
    if timed or ends_are_next_starts:
        return list(map(Interval, starts, ends))
    if all(map(_MONTH_WITHOUT_DAY.fullmatch, end_cells)):
        return [Interval(start, end.plus_months(1)) for start, end in zip(starts, ends)]
    calendar = GREGORIAN if all(date_exists(end, GREGORIAN) for end in ends) else "360_day"
    return [Interval.of_days(start, end, calendar) for start, end in zip(starts, ends)]


def implied_intervals(parts: DateParts, dates: Sequence[Date]) -> list[Interval]:
    """Return the intervals of rows dated as 1982, a whole year, or as DJF 1982, three months.

    Running means, as the ONI's twelve seasons a year are, get none. They stand for their middle
    months.
    """
    are_whole_seasons_apart = len({date.month % 3 for date in dates}) <= 1
    if "day" in parts or not are_whole_seasons_apart:
        return []
    return whole_periods(_first_part(parts, ("month", "date", "year")), dates)


def year_form(parts: DateParts, intervals: Sequence[Interval]) -> str:
    """Return 'alone' for years written as 1982, 'both' for 1981/82, and else ''."""
    cells = _first_part(parts, ("date", "year"))
    if not intervals:
        return "both" if all(map(second_year, cells)) else ""
    if intervals[0].months == 12 and not _LETTER.search(cells[0]):
        return "alone"
    return ""


def has_our_date_column(titles: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Return whether a table is dated as ours are, and has no columns for the intervals.

        fid  date        SC1
        1    1982-07-01  0.4

    Such a date is all that the tables of version 1 say of a season.
    """
    leading_titles = titles[: min(len(columns), 2)]
    if "date" not in leading_titles or INTERVAL_TITLES[0] in titles:
        return False
    return all(map(_FIRST_OF_MONTH.fullmatch, columns[titles.index("date")]))


def _written_dates_under(
    title_pattern: re.Pattern[str], titles: Sequence[str], columns: Sequence[Sequence[str]]
) -> Sequence[str]:
    """Return the cells of the first column with such a title, if they are dates, not numbers."""
    for title, cells in zip(titles, columns):
        if title_pattern.fullmatch(title):
            are_dates = all(looks_like_date(cell) and not cell.isdecimal() for cell in cells)
            return cells if are_dates else []
    return []


def _first_part(parts: DateParts, roles: Sequence[str]) -> Sequence[str]:
    """Return the cells of the first of these roles that the table has, or else one empty cell."""
    for role in roles:
        if role in parts:
            return parts[role]
    return [""]

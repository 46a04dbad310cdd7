"""The intervals of a table's dates: in columns of their own, or in how the dates are written."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ...time.calendars import GREGORIAN, Date, date_exists, plus_days
from ...time.counts import second_year
from ...time.intervals import Interval
from ...time.parsing import looks_like_date, parse_dates, whole_periods
from ...timeline import Timeline

COLUMNS = ("date_start", "date_end")
_ENDS = [
    re.compile(rf"(date|period|time)?[\W_]*({words})[\W_]*(date|time)?", re.I)
    for words in ("start|begin|from", "end|stop|to|until")
]


def interval_columns(timeline: Timeline) -> dict[str, list[str]]:
    """Each date's first and last day; nothing where the dates alone would be read rightly.

    >>> interval_columns(Timeline.starting("DJF 1998", "year", 1))
    {'date_start': ['1997-12-01'], 'date_end': ['1998-02-28']}
    """
    if timeline.has_unknown_months and timeline.may_start:  # empty, to say that they are not known
        return {name: [""] * len(timeline) for name in COLUMNS}
    januaries = timeline.step.name == "month" and all(date.month == 1 for date in timeline.dates)
    if not (timeline.stated_intervals or januaries):
        return {}
    timed = (
        any(end.second for one in timeline.intervals for end in one)
        or timeline.step.name == "seconds"
    )
    ends = [
        (one.start, one.end if timed else one.last_day(timeline.calendar))
        for one in timeline.intervals
    ]
    return {name: [date.iso(timed) for date in own] for name, own in zip(COLUMNS, zip(*ends))}


def stated_intervals(
    titles: Sequence[str],
    columns: Sequence[Sequence[str]],
    parts: Mapping[str, Sequence[str]],
    lines: Sequence[int],
) -> list[Interval]:
    """From columns for the start and the end.

    An end is a last day or month, unless it has a time of day or is the next start.
    """
    found = [
        next((cells for title, cells in zip(titles, columns) if pattern.fullmatch(title)), None)
        for pattern in _ENDS
    ]
    texts = [
        cells
        for cells in found
        if cells and all(looks_like_date(c) and not c.isdecimal() for c in cells)
    ]
    texts = [parts["date"], parts["end"]] if "end" in parts else texts
    if len(texts) < 2:
        return []
    starts, ends = (parse_dates(cells, [f"line {line}" for line in lines]) for cells in texts)
    timed = all(":" in text for text in texts[1]) and any(date.second for date in (*starts, *ends))
    if timed or (set(starts) & set(ends) and starts != ends):
        return list(map(Interval, starts, ends))
    by_month = all(re.fullmatch(r"\d{6}|\W*\w+\W+\w+\W*", text) for text in texts[1])
    calendar = GREGORIAN if all(date_exists(end, GREGORIAN) for end in ends) else "360_day"
    return [
        Interval(start, end.plus_months(1) if by_month else plus_days(end, 1, calendar))
        for start, end in zip(starts, ends)
    ]


def implied_intervals(parts: Mapping[str, Sequence[str]], dates: Sequence[Date]) -> list[Interval]:
    """A year alone is whole, and a season is its months.

    Running means, as the ONI's twelve seasons a year are, stand for their middle months.
    """
    if "day" in parts or len({date.month % 3 for date in dates}) > 1:
        return []
    return whole_periods(
        parts.get("month") or parts.get("date") or parts.get("year") or [""], dates
    )


def year_form(parts: Mapping[str, Sequence[str]], intervals: Sequence[Interval]) -> str:
    """'alone' for years as 1982, 'both' for 1981/82, and else empty."""
    cells = parts.get("date") or parts.get("year") or [""]
    if not intervals:
        return "both" if all(map(second_year, cells)) else ""
    return "alone" if intervals[0].months == 12 and not re.search("[A-Za-z]", cells[0]) else ""


def is_own_form(titles: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether it is dated as our tables are, which in version 1 was all they said of a season."""
    if "date" not in titles[: min(len(columns), 2)] or COLUMNS[0] in titles:
        return False
    return all(re.fullmatch(r"\d{4}[-/]\d\d[-/]01", cell) for cell in columns[titles.index("date")])

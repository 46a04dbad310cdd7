"""The dates that forecasts are for, from their starts and their lead.

| Lead | Convention | Is for |
|---|---|---|
| `forecastMonth` n | Copernicus | the nth month, where the start's own month is the first |
| 2.5 months, with a `pointwidth` of 3 | IRI | the 3 months around start + lead |
| days or hours | CF | start + lead |
| a whole number of months or years, or no unit | none | not known: it may count from 0 or 1 |

GRIB stamps a forecast of a month's mean with the end of that month, and cfgrib keeps the stamp.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .axes import Axis
from .calendars import DAY, date_at, moment
from .intervals import SHORTEST_MONTH, Interval
from .stamps import Stamps

_LEAD = re.compile(r"(forecast|fcst)_?(month|year|period|hour)|lead(_?time)?(_\w+)?|step|l", re.I)
_PLAINLY_LEAD = re.compile(r"lead|f(ore)?ca?st_?(month|year)", re.I)
_FROM_ONE = re.compile(r"forecast_?month|leadtime_month", re.I)
_START = re.compile(r"\b(forecast_reference_time|reftime|init\w*|start\w*|issue\w*|s)\b", re.I)
_SECONDS = {"day": DAY, "d": DAY, "hour": 3600, "h": 3600, "hr": 3600, "minute": 60, "second": 1}
_SECONDS |= {"week": 7 * DAY}


class Variable(NamedTuple):
    """A coordinate's name and attributes, and for a lead its one value, or one for each date."""

    name: str
    facts: Mapping[str, Any]
    values: Sequence[float] = ()

    @property
    def is_lead(self) -> bool:
        """Whether it counts the time since a forecast began."""
        standard = self.facts.get("standard_name") == "forecast_period"
        return standard or bool(_LEAD.fullmatch(self.name))

    @property
    def is_start(self) -> bool:
        """Whether it holds the times at which forecasts began."""
        return bool(_START.search(f"{self.name} {self.facts.get('standard_name', '')}"))

    @property
    def unit(self) -> str:
        """In lower case and in the singular, as 'hour'."""
        return str(self.facts.get("units", "")).strip().lower().removesuffix("s")


def target_stamps(
    stamps: Stamps, time: Variable, leads: Sequence[Variable], facts: Mapping[str, Any]
) -> Stamps | Axis:
    """From the `stamps` of `time`. They are kept if they are not those of forecasts.

    `facts` are the attributes of the forecast variable. An `Axis` stands for dates left in doubt.

    >>> from .calendars import Date
    >>> lead = Variable("L", {"units": "months", "pointwidth": 3}, [2.5])
    >>> target = target_stamps(Stamps([Date(1991, 5)]), Variable("S", {}), [lead], {})
    >>> target.intervals[0].words("standard")
    'Jun-Aug 1991'
    """
    for lead in sorted(leads, key=lambda lead: not _FROM_ONE.fullmatch(lead.name)):
        if time.name == "valid_time":
            if _are_month_ends(stamps, lead, facts):
                return _months_before(stamps)
        elif len(set(lead.values)) == 1 and (time.is_start or _PLAINLY_LEAD.search(lead.name)):
            return _at_lead(stamps, time, lead, facts)
    return stamps


def _at_lead(
    starts: Stamps, time: Variable, lead: Variable, facts: Mapping[str, Any]
) -> Stamps | Axis:
    value = float(lead.values[0])
    on_firsts = all(date.day == 1 for date in starts.dates)
    if _FROM_ONE.fullmatch(lead.name) and on_firsts and value >= 1:
        return _months(starts, int(value) - 1, 1)
    if value == 0:
        return starts
    if not time.is_start:
        if time.facts.get("standard_name") == "time" and not _FROM_ONE.fullmatch(lead.name):
            return starts  # CF's name for the time that a value is for
        return _in_doubt(starts, time, lead, "it may or may not have been added to them")
    if lead.unit == "month" and on_firsts:
        width = float(lead.facts.get("pointwidth") or 1)
        first = value - width / 2
        if first % 1 == 0 and width % 1 == 0:
            return _months(starts, int(first), int(width))
    if lead.unit not in _SECONDS:
        return _in_doubt(starts, time, lead, "that may count from 0 or from 1")
    seconds = round(value * _SECONDS[lead.unit])
    calendar = starts.calendar
    dates = [date_at(moment(start, calendar) + seconds, calendar) for start in starts.dates]
    targets = Stamps(dates, calendar)
    if _are_month_ends(targets, lead, facts):
        return _months_before(targets)
    if on_firsts and seconds >= SHORTEST_MONTH and not all(13 < date.day < 18 for date in dates):
        return _in_doubt(starts, time, lead, "that may be the start or the end of a month's mean")
    return targets


def _months(starts: Stamps, first: int, count: int) -> Stamps:
    """`count` whole months, from `first` months after each start."""
    intervals = [Interval.of_months(date.plus_months(first), count) for date in starts.dates]
    return Stamps([interval.label() for interval in intervals], starts.calendar, intervals)


def _are_month_ends(stamps: Stamps, lead: Variable, facts: Mapping[str, Any]) -> bool:
    """Whether these are the stamps that cfgrib gives to monthly means of forecasts."""
    from_grib = lead.name == "step" or any(key.startswith("GRIB_") for key in facts)
    instant = facts.get("GRIB_dataType") == "fc" and facts.get("GRIB_stepType") == "instant"
    if stamps.intervals or instant or not from_grib or lead.unit not in _SECONDS:
        return False
    late = min(lead.values) * _SECONDS[lead.unit] >= SHORTEST_MONTH
    return late and all(date[2:] == (1, 0) for date in stamps.dates)


def _months_before(stamps: Stamps) -> Stamps:
    intervals = [Interval(date.plus_months(-1), date) for date in stamps.dates]
    return replace(stamps, dates=[start for start, _ in intervals], intervals=intervals)


def _in_doubt(starts: Stamps, time: Variable, lead: Variable, reason: str) -> Axis:
    doubt = f"its lead is {lead.name} = {lead.values[0]:g}, but {reason}"
    months = [date.month_count for date in starts.dates]
    if len(set(months)) == len(months) and len({date.day for date in starts.dates}) == 1:
        return Axis(time.name, months, True, doubt)
    days = [moment(date, starts.calendar) / DAY for date in starts.dates]
    return Axis(time.name, days, False, doubt)

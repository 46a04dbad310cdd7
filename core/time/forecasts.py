"""The dates that forecasts are for, from their starts and their lead.

| Lead | Convention | Is for |
|---|---|---|
| `forecastMonth` n | Copernicus | the nth month, where the start's own month is the first |
| 2.5 months, with a `pointwidth` of 3 | IRI | the 3 months around start + lead |
| days or hours | CF | start + lead |
| a whole number of months or years, or no unit | none | not known: it may count from 0 or 1 |
| NaN, or a fill value | none | not known |

GRIB stamps a forecast of a month's mean with the end of that month, and cfgrib keeps the stamp.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .axes import Axis
from .calendars import DAY, HOUR, MINUTE, plus_seconds, second_number
from .intervals import SHORTEST_MONTH, Interval
from .stamps import Stamps, distinct_labels

_LEAD_NAME = re.compile(
    r"""
      (forecast|fcst) _? (month|year|period|hour)
    | lead (_?time)? (_\w+)?
    | step      # cfgrib's
    | l         # IRI's
    """,
    re.IGNORECASE | re.VERBOSE,
)
# These mark a forecast even where the time's name does not say that it holds starts.
_UNMISTAKABLE_LEAD_NAME = re.compile(r"lead|f(ore)?ca?st_?(month|year)", re.IGNORECASE)
_LEAD_NAME_COUNTING_FROM_ONE = re.compile(r"forecast_?month|leadtime_month", re.IGNORECASE)
_START_NAME = re.compile(
    r"\b(forecast_reference_time|reftime|init\w*|start\w*|issue\w*|s)\b", re.IGNORECASE
)
_SECONDS_IN_UNIT = {
    "week": 7 * DAY,
    "day": DAY,
    "d": DAY,
    "hour": HOUR,
    "hr": HOUR,
    "h": HOUR,
    "minute": MINUTE,
    "second": 1,
}
_LONGEST_LEAD = 1e15  # in any unit; beyond it lie only fill values, such as 1e20


class Variable(NamedTuple):
    """A coordinate's name and attributes, and for a lead its one value, or one for each date."""

    name: str
    attributes: Mapping[str, Any]
    values: Sequence[float] = ()

    @property
    def is_lead(self) -> bool:
        """Whether it counts the time since a forecast began."""
        if self.attributes.get("standard_name") == "forecast_period":
            return True
        return bool(_LEAD_NAME.fullmatch(self.name))

    @property
    def is_start(self) -> bool:
        """Whether it holds the times at which forecasts began."""
        standard_name = self.attributes.get("standard_name", "")
        return bool(_START_NAME.search(f"{self.name} {standard_name}"))

    @property
    def unit(self) -> str:
        """Its unit in lower case and in the singular, as 'hour'."""
        units = str(self.attributes.get("units", ""))
        return units.strip().lower().removesuffix("s")


def target_stamps(
    stamps: Stamps, time: Variable, leads: Sequence[Variable], attributes: Mapping[str, Any]
) -> Stamps | Axis:
    """Date forecasts by the time that they are for. Other data keep their stamps.

    Where that time is in doubt, the result is an `Axis` of the starts, with the reason.

    stamps: the dates of the coordinate `time`.
    leads: the coordinates that count the time since the start.
    attributes: those of the variable that is forecast.

    >>> from .calendars import Date
    >>> lead = Variable("L", {"units": "months", "pointwidth": 3}, [2.5])
    >>> target = target_stamps(Stamps([Date(1991, 5)]), Variable("S", {}), [lead], {})
    >>> target.intervals[0].words("standard")
    'Jun-Aug 1991'
    """
    # A lead that numbers the months says most, so it is tried first.
    for lead in sorted(leads, key=_counts_from_one, reverse=True):
        if time.name == "valid_time":  # the lead has been added already
            if _are_grib_month_ends(stamps, lead, attributes):
                return _preceding_months(stamps)
            continue
        missing_values = [value for value in lead.values if _is_missing(value)]
        if missing_values and time.is_start:
            missing_lead = lead._replace(values=missing_values)
            return _axis_of_starts(stamps, time, missing_lead, "that is a missing value")
        has_one_value = len(set(lead.values)) == 1
        if has_one_value and (time.is_start or _UNMISTAKABLE_LEAD_NAME.search(lead.name)):
            return _add_lead(stamps, time, lead, attributes)
    for lead in leads:
        has_one_for_each_date = len(lead.values) == len(stamps.dates) > 1
        if time.is_start and has_one_for_each_date:
            return _axis_of_starts(stamps, time, lead, "it is not the same for every start")
    return stamps


def _is_missing(lead_value: float) -> bool:
    """Tell whether a lead is NaN, infinite or a fill value."""
    return math.isnan(lead_value) or abs(lead_value) > _LONGEST_LEAD


def _counts_from_one(lead: Variable) -> bool:
    """Tell whether a lead numbers the months as Copernicus does, with the start's own as 1."""
    return bool(_LEAD_NAME_COUNTING_FROM_ONE.fullmatch(lead.name))


def _add_lead(
    starts: Stamps, time: Variable, lead: Variable, attributes: Mapping[str, Any]
) -> Stamps | Axis:
    """Apply the table at the top of this module to a lead that has one value."""
    lead_value = float(lead.values[0])
    on_first_days = all(date.day == 1 for date in starts.dates)
    if _counts_from_one(lead) and on_first_days and 1 <= lead_value <= _LONGEST_LEAD:
        return _target_months(starts, offset=int(lead_value) - 1, length=1)
    if lead_value == 0:
        return starts
    if not time.is_start:
        if time.attributes.get("standard_name") == "time" and not _counts_from_one(lead):
            return starts  # CF's name for the time that a value is for
        return _axis_of_starts(starts, time, lead, "it may or may not have been added to them")

    if lead.unit == "month" and on_first_days:
        width = lead.attributes.get("pointwidth") or 1
        length = _positive_number(width)
        if length is None:
            reason = f"its pointwidth, '{width}', is not a positive number"
            return _axis_of_starts(starts, time, lead, reason)
        offset = lead_value - length / 2
        if offset.is_integer() and length.is_integer():
            return _target_months(starts, int(offset), int(length))
    if lead.unit not in _SECONDS_IN_UNIT:
        return _axis_of_starts(starts, time, lead, "that may count from 0 or from 1")

    lead_seconds = round(lead_value * _SECONDS_IN_UNIT[lead.unit])
    dates = [plus_seconds(start, lead_seconds, starts.calendar) for start in starts.dates]
    targets = Stamps(dates, starts.calendar)
    if _are_grib_month_ends(targets, lead, attributes):
        return _preceding_months(targets)
    mid_month = all(13 < date.day < 18 for date in dates)
    if on_first_days and lead_seconds >= SHORTEST_MONTH and not mid_month:
        reason = "that may be the start or the end of a month's mean"
        return _axis_of_starts(starts, time, lead, reason)
    return targets


def _positive_number(attribute: Any) -> float | None:
    """Read an attribute as a number above 0, or give None if it is not one."""
    try:
        number = float(attribute)
    except (TypeError, ValueError):
        return None
    return number if number > 0 else None


def _target_months(starts: Stamps, offset: int, length: int) -> Stamps:
    """Stamp `length` whole months, from `offset` months after each start."""
    intervals = [Interval.of_months(date.plus_months(offset), length) for date in starts.dates]
    labels = [interval.label() for interval in intervals]
    return Stamps(distinct_labels(labels, intervals), starts.calendar, intervals)


def _are_grib_month_ends(stamps: Stamps, lead: Variable, attributes: Mapping[str, Any]) -> bool:
    """Tell whether these are the stamps that cfgrib gives to monthly means of forecasts."""
    from_grib = lead.name == "step" or any(key.startswith("GRIB_") for key in attributes)
    instantaneous = (
        attributes.get("GRIB_dataType") == "fc" and attributes.get("GRIB_stepType") == "instant"
    )
    if stamps.intervals or instantaneous or not from_grib or lead.unit not in _SECONDS_IN_UNIT:
        return False
    shortest_lead = min(lead.values) * _SECONDS_IN_UNIT[lead.unit]
    return shortest_lead >= SHORTEST_MONTH and all(date.starts_month for date in stamps.dates)


def _preceding_months(stamps: Stamps) -> Stamps:
    """Replace each stamp by the month that ends at it."""
    intervals = [Interval(date.plus_months(-1), date) for date in stamps.dates]
    starts = [interval.start for interval in intervals]
    return replace(stamps, dates=starts, intervals=intervals)


def _axis_of_starts(starts: Stamps, time: Variable, lead: Variable, reason: str) -> Axis:
    """Keep the spacing of forecasts whose targets are unknown: in months if it can, else days."""
    doubt = f"its lead is {lead.name} = {lead.values[0]:g}, but {reason}"
    months = [date.month_count for date in starts.dates]
    days_of_month = {date.day for date in starts.dates}
    if len(set(months)) == len(months) and len(days_of_month) == 1:
        return Axis(time.name, months, in_months=True, doubt=doubt)
    days = [second_number(date, starts.calendar) / DAY for date in starts.dates]
    return Axis(time.name, days, in_months=False, doubt=doubt)

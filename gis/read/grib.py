"""The messages of a GRIB file: which make one series, and the interval of each."""

from __future__ import annotations

import mmap
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...core.errors import TeleconnectError
from ...core.time.calendars import DAY, GREGORIAN, Date, date_of_second, second_number
from ...core.time.intervals import SHORTEST_MONTH, Interval
from ...core.time.stamps import Stamps
from .band_choice import choose_bands
from .choices import choose_variable
from .stack import RasterSource

Message = Mapping[str, str]  # a band's metadata, with its description under "description"
_EPOCH = second_number(Date(1970), GREGORIAN)
# The units of time in both editions, by their code.
_SECONDS_IN_UNIT = {0: 60, 1: 3600, 2: DAY, 10: 10_800, 11: 21_600, 12: 43_200, 13: 1, 254: 1}
_MONTHS_IN_UNIT = {3: 1, 4: 12}
# What marks a statistic over a period: GRIB 1's time range indicators, and GRIB 2's templates.
_PERIOD_INDICATORS = (2, 3, 4, 5)
_PERIOD_TEMPLATES = (8, 9, 10, 11, 12, 13, 14, 42, 43, 46, 47, 61)
_HEADER_BYTES = 29  # of a GRIB 1 message, up to the end of its time range
_MOST_HOURS_IN_NAME = 72


class _TimeRange(NamedTuple):
    """GRIB 1's period, whose `start` and `end` count units from the reference time."""

    unit: int
    start: int
    end: int
    indicator: int


def grib_stamps(messages: Sequence[Message], source: RasterSource) -> tuple[list[int], Stamps]:
    """Return the bands, from 0, of the chosen series, and their dates.

    A band's date is its valid time. The dates have intervals only if all bands state a period, or
    all are the monthly means of a seasonal forecast.
    """
    valid_times = [_time(message, "VALID") for message in messages]
    time_ranges = _first_edition_ranges(source.uri, len(messages))
    periods = list(map(_period, messages, time_ranges))
    variables = list(map(_variable_name, messages, periods))
    bands = _choose_series(messages, variables, source)

    dates = [valid_times[band] for band in bands]
    intervals = list(filter(None, (periods[band] for band in bands)))
    if not intervals and all(_ends_forecast_month(messages[band]) for band in bands):
        intervals = [Interval(date.plus_months(-1), date) for date in dates]
    return bands, Stamps(dates, intervals=intervals if len(intervals) == len(dates) else ())


def _time(message: Message, kind: str) -> Date:
    """Return the "REF" or the "VALID" time, which GDAL gives in seconds from 1970."""
    seconds = float(message[f"GRIB_{kind}_TIME"].split()[0])
    return date_of_second(_EPOCH + round(seconds), GREGORIAN)


def _lead(message: Message) -> Interval:
    """Return the interval from the reference time, when a forecast starts, to the valid time."""
    return Interval(_time(message, "REF"), _time(message, "VALID"))


def _ends_forecast_month(message: Message) -> bool:
    """Tell whether it is valid as a month starts, and a month or more after its reference time.

    Seasonal forecasts give a month's mean as if it were for the month's last instant.
    """
    lead = _lead(message)
    at_turn_of_month = lead.end.day == 1 and lead.end.second == 0
    return at_turn_of_month and lead.seconds(GREGORIAN) >= SHORTEST_MONTH


def _add_time(date: Date, count: int, unit: int) -> Date:
    """Move a date by `count` units, given by their GRIB code. An unknown unit moves nothing."""
    if unit in _MONTHS_IN_UNIT:
        return date.plus_months(count * _MONTHS_IN_UNIT[unit])
    seconds = count * _SECONDS_IN_UNIT.get(unit, 0)
    return date_of_second(second_number(date, GREGORIAN) + seconds, GREGORIAN)


def _period(message: Message, time_range: _TimeRange | None) -> Interval | None:
    """Return what a mean or a total runs over, or None for an instant.

    time_range: that of a GRIB 1 message. Without it, the period is sought in GRIB 2's template.
    """
    if time_range is None:
        return _second_edition_period(message)
    reference_time = _time(message, "REF")
    start = _add_time(reference_time, time_range.start, time_range.unit)
    end = _add_time(reference_time, time_range.end, time_range.unit)
    if time_range.indicator in _PERIOD_INDICATORS and start < end:
        return Interval(start, end)
    return None


def _second_edition_period(message: Message) -> Interval | None:
    reference_time, valid_time = _lead(message)
    template = int(message.get("GRIB_PDS_PDTN", 0))
    values = [int(text) for text in message.get("GRIB_PDS_TEMPLATE_ASSEMBLED_VALUES", "").split()]
    if template not in _PERIOD_TEMPLATES or len(values) < 14:
        return None
    # The templates differ in length, but end alike if they have a single time range.
    end_year = values[-14]
    range_count = values[-8]
    if range_count == 1 and end_year == valid_time.year:
        unit, length = values[-4:-2]
        start = _add_time(valid_time, -length, unit)
    else:
        unit, forecast_time = values[7:9]
        start = _add_time(reference_time, forecast_time, unit)
    return Interval(start, valid_time) if start < valid_time else None


def _first_edition_ranges(path: str, band_count: int) -> list[_TimeRange | None]:
    """Read each GRIB 1 message's time range from the file, as GDAL does not pass it on.

    A GRIB 2 message gets None. So do all, if the file's messages do not match GDAL's bands.
    """
    unknown: list[_TimeRange | None] = [None] * band_count
    if not os.path.isfile(path):
        return unknown
    ranges: list[_TimeRange | None] = []
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.find(b"GRIB", 0)
        while 0 <= start <= len(data) - _HEADER_BYTES:
            header = data[start : start + _HEADER_BYTES]
            edition = header[7]
            if edition == 1:
                ranges.append(_TimeRange(*header[25:]))
                length = int.from_bytes(header[4:7], "big")
            else:
                ranges.append(None)
                length = int.from_bytes(header[8:16], "big")
            start = data.find(b"GRIB", start + max(length, 4))
    return ranges if len(ranges) == band_count else unknown


def _variable_name(message: Message, period: Interval | None) -> str:
    """Return the variable's name, without the hours of a long period.

    GDAL adds a total's hours to its name, which would make months of unlike length two variables.
    """
    name = message.get("GRIB_ELEMENT", "")
    hours = period.seconds(GREGORIAN) // 3600 if period else 0
    if hours > _MOST_HOURS_IN_NAME:
        return name.removesuffix(str(hours))
    return name


def _choose_series(
    messages: Sequence[Message], variables: Sequence[str], source: RasterSource
) -> list[int]:
    """Return the bands of the chosen variable, level, member and lead.

    If both the variable and the selection are unclear, the error tells of both at once, to spare
    the user a second try.
    """
    names = list(dict.fromkeys(variables))
    variable = (source.variable or names[0]).lower()
    of_variable = {
        band: messages[band] for band, name in enumerate(variables) if name.lower() == variable
    }
    coordinates = _coordinates(of_variable)
    problems = []
    try:
        choose_variable(names, source.variable, source.name)
    except TeleconnectError as error:
        problems.append(str(error))
    try:
        bands = choose_bands(coordinates, source) if coordinates else []
    except TeleconnectError as error:
        problems.append(str(error))
    if problems:
        raise TeleconnectError(" ".join(problems))
    return bands


def _coordinates(messages: Mapping[int, Message]) -> dict[int, dict[str, str]]:
    """Return each band's level and member, and its lead if a valid time occurs at several leads.

    Messages that repeat a level, a reference time and a valid time are members, numbered from 0.
    """
    leads = {band: _lead(message) for band, message in messages.items()}
    valid_times = {lead.end for lead in leads.values()}
    has_several_leads = len(valid_times) < len(set(leads.values()))
    members_so_far: Counter[tuple[str, Interval]] = Counter()
    coordinates = {}
    for band, lead in leads.items():
        level = _level(messages[band])
        coordinates[band] = {"level": level, "member": str(members_so_far[level, lead])}
        members_so_far[level, lead] += 1
        if has_several_leads:
            coordinates[band]["lead"] = _lead_label(lead)
    return coordinates


def _level(message: Message) -> str:
    """Return the number in a name such as 50000-ISBL, with pressures in hPa; else the name."""
    name = message.get("GRIB_SHORT_NAME", "")
    match = re.fullmatch(r"([\d.]+)-(\w+)", name)
    if not match:
        return name
    value = float(match[1])
    if match[2] == "ISBL" and "[Pa]" in message["description"]:
        value /= 100
    return f"{value:g}"


def _lead_label(lead: Interval) -> str:
    """Write a lead as SELECT takes it: a number of months, or else hours, as "36h"."""
    if lead.months:
        return str(lead.months)
    return f"{lead.seconds(GREGORIAN) / 3600:g}h"

"""The messages of a GRIB file: which make one series, and the interval of each."""

from __future__ import annotations

import mmap
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from ...core.errors import TeleconnectError
from ...core.time.calendars import DAY, GREGORIAN, Date, date_at, moment
from ...core.time.intervals import SHORTEST_MONTH, Interval
from ...core.time.stamps import Stamps
from .band_choice import choose_bands
from .choices import choose_variable
from .stack import RasterSource

Message = Mapping[str, str]  # a band's metadata, with its description under "description"
_EPOCH = moment(Date(1970), GREGORIAN)
# The units of time in both editions, by their code.
_SECONDS = {0: 60, 1: 3600, 2: DAY, 10: 10_800, 11: 21_600, 12: 43_200, 13: 1, 254: 1}
_MONTHS = {3: 1, 4: 12}
_OVER_TIME = (8, 9, 10, 11, 12, 13, 14, 42, 43, 46, 47, 61)  # GRIB 2's templates for such fields


def grib_stamps(messages: Sequence[Message], source: RasterSource) -> tuple[list[int], Stamps]:
    """The chosen bands, and their dates."""
    valid = [_time(one, "VALID") for one in messages]
    ranges = _first_edition_ranges(source.uri, len(messages))
    periods = [_period(one, ranges[band] if ranges else b"") for band, one in enumerate(messages)]
    chosen = _chosen(messages, [_variable(*pair) for pair in zip(messages, periods)], source)
    dates = [valid[band] for band in chosen]
    stated = [period for band in chosen if (period := periods[band])]
    # Seasonal forecasts give a month's mean as if it were for the month's last instant.
    if not stated and all(
        valid[b][2:] == (1, 0) and _lead(messages[b]).seconds(GREGORIAN) >= SHORTEST_MONTH
        for b in chosen
    ):
        stated = [Interval(date.plus_months(-1), date) for date in dates]
    return chosen, Stamps(dates, intervals=stated if len(stated) == len(dates) else ())


def _time(message: Message, kind: str) -> Date:
    return date_at(_EPOCH + round(float(message[f"GRIB_{kind}_TIME"].split()[0])), GREGORIAN)


def _lead(message: Message) -> Interval:
    return Interval(_time(message, "REF"), _time(message, "VALID"))


def _later(date: Date, count: int, unit: int) -> Date:
    if unit in _MONTHS:
        return date.plus_months(count * _MONTHS[unit])
    return date_at(moment(date, GREGORIAN) + count * _SECONDS.get(unit, 0), GREGORIAN)


def _period(message: Message, first_edition: bytes) -> Interval | None:
    """What a mean or a total runs over; None for an instant."""
    issued, valid = _lead(message)
    if first_edition:
        unit, first, last, kind = first_edition
        period = Interval(_later(issued, first, unit), _later(issued, last, unit))
        return period if kind in (2, 3, 4, 5) and period.start < period.end else None
    values = [int(text) for text in message.get("GRIB_PDS_TEMPLATE_ASSEMBLED_VALUES", "").split()]
    if int(message.get("GRIB_PDS_PDTN", 0)) not in _OVER_TIME or len(values) < 14:
        return None
    one_range = values[-8] == 1 and values[-14] == valid.year
    start = (
        _later(valid, -values[-3], values[-4])
        if one_range
        else _later(issued, values[8], values[7])
    )
    return Interval(start, valid) if start < valid else None


def _first_edition_ranges(path: str, count: int) -> list[bytes]:
    """Each GRIB 1 message's unit, two times and kind of range, which GDAL does not pass on."""
    ranges = []
    if os.path.isfile(path):
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            at = 0
            while (at := data.find(b"GRIB", at)) >= 0 and len(head := data[at : at + 29]) == 29:
                ranges.append(head[25:] if head[7] == 1 else b"")
                at += max(int.from_bytes(head[4:7] if head[7] == 1 else head[8:16], "big"), 4)
    return ranges if len(ranges) == count else []


def _variable(message: Message, period: Interval | None) -> str:
    """GDAL adds a total's hours to its name, and months differ in those."""
    name, hours = (
        message.get("GRIB_ELEMENT", ""),
        period.seconds(GREGORIAN) // 3600 if period else 0,
    )
    return name.removesuffix(str(hours)) if hours > 72 else name


def _chosen(
    messages: Sequence[Message], variables: Sequence[str], source: RasterSource
) -> list[int]:
    """Messages that repeat a level and a time are leads, or else members, numbered from 0."""
    names = list(dict.fromkeys(variables))
    bands = [
        band
        for band, name in enumerate(variables)
        if name.lower() == (source.variable or names[0]).lower()
    ]
    runs = {_lead(messages[band]) for band in bands}
    several_leads = len({run.end for run in runs}) < len(runs)
    seen: Counter[tuple[str, Interval]] = Counter()
    facts = {}
    for band in bands:
        level, lead = messages[band].get("GRIB_SHORT_NAME", ""), _lead(messages[band])
        if number := re.fullmatch(r"([\d.]+)-(\w+)", level):
            pascals = number[2] == "ISBL" and "[Pa]" in messages[band]["description"]
            level = f"{float(number[1]) / (100 if pascals else 1):g}"
        facts[band] = {"level": level, "member": str(seen[level, lead])}
        if several_leads:
            facts[band]["lead"] = str(lead.months or f"{lead.seconds(GREGORIAN) / 3600:g}h")
        seen[level, lead] += 1
    problems = []
    try:
        choose_variable(names, source.variable, source.name)
    except TeleconnectError as error:
        problems.append(str(error))
    try:
        chosen = choose_bands(facts, source) if facts else []
    except TeleconnectError as error:
        problems.append(str(error))
    if problems:  # both at once, to spare the user a second try
        raise TeleconnectError(" ".join(problems))
    return chosen

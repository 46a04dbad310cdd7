"""Telling amounts, which add up over a season, from rates and states, which are averaged.

Rain of 100 mm in each of four months is a season of 400 mm. Rain of 3 mm/day, a temperature of
300 K and a sea level of 100 mm stay what they are over any number of months.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ..time.steps import Step

# Units are matched in lower case, without spaces and the signs of powers: 'kg m**-2' is 'kgm-2'.
_RAIN_GAUGE_UNITS = r"mm|millimet(er|re)s?|in|inch(es)?|(kg|l)(m-2|/m2)"
_CENTIMETRES = r"cm|centimet(er|re)s?"
_METRES = r"m|met(er|re)s?|mofwater(equivalent)?"
_MAY_ADD_UP = r"days?|h|hrs?|hours?|[km]?j(m-2|/m2)|kwh(m-2|/m2)|gc?(m-2|/m2)|kgc(m-2|/m2)|m3|count"
_NO_UNIT = r"|-|none|unitless|unknown|n/?a"
# What counts as a unit in a column's title. Case matters: (IN) and (M) are more likely codes.
_BRACKETED_UNIT = (
    rf"{_RAIN_GAUGE_UNITS}|{_CENTIMETRES}|{_METRES}|{_MAY_ADD_UP}"
    r"|[°º] ?[CF]|deg ?[CF]|℃|K|%|hPa|kg|t"
    r"|(mm|cm|in|m[3³]?|k?g|t|l|[kM]?J|W) ?(/|per ).+|(mm|kg|m[3³]?|W) \w+-\d.*"
)

# Names are matched as whole words of the variable's name, its long name or the file's name. A
# number may follow, as in 'rain2020'.
_FLOWS = (
    r"(daily|monthly|mon|annual|total|tot|acc|sum)?(rain(s|falls?|c|nc)?|precip(s|tot|ita[tczç]\w+)?)"
    r"|prcp|pre?|prec|ppt|tp|rr|rf|rfe|apcp|chirps|gpcc|tamsat|lluvias?|chuvas?|pluies?"
    r"|niederschlag\w*|snowfall|(p|pot|act|pan|total)?evap(ora\w+|o?transp\w*)?|transpiration"
    r"|[ap]?et[0o]?|runoff|s?s?ro|(snow|ice)?melt"
)
_STATES = (
    r"level|sla|ssha?|zos|adt|msl|height|elevation|altitude|depth|hgt|geopotential|z\d+|thickness"
    r"|soil([lmw]|moist(ure)?|water)?|moisture|mrsos?|storage|twsa?|lwe|grace|swe|snw|equivalent|content|precipitable"
    r"|prw|pwat|wtr|tcwv?|vapou?r|column|displacement|deformation|subsidence"
    r"|temp(s|erat\w+)?|(er|oi|hadi?)?sst(a|anom|v)?|tas|t2m|tm(in|ax|ean)|lst|pressure|m?slp|wind"
    r"|ndvi|evi|lai|spe?i|pdsi"
)
_NOT_TOTALS = r"rate|intensity|max(imum)?|min(imum)?|rx\d+day"
_STEP_WORDS = {"8-day": "8 days", "16-day": "16 days", "5-day": "5 days", "irregular": "date"}


class Summary(NamedTuple):
    """How the steps of a season make one value: their `total`, or else their mean; and its unit."""

    total: bool
    units: str

    @property
    def word(self) -> str:
        """'total' or 'mean'."""
        return "total" if self.total else "mean"


def summary_of(units: str, step: Step, *names: str) -> Summary:
    """Whether a season of these data is their total or their mean, and what to call its unit.

    units: as the data state them, or empty.
    step: of the data, which is a month or finer.
    names: whatever says what the data are, the most telling first: the variable's name and long
        name, and then the file's.

    The units of a rain gauge (mm, inches, kg m-2) are an amount unless a name tells of a state,
    such as a sea level or soil moisture. Centimetres and metres are a state unless a name tells of
    a flow, such as rain. Where neither tells, the mean is taken and the unit says so.

    >>> month = Step("month")
    >>> summary_of("mm", month, "rain"), summary_of("mm", month, "sea level")
    (Summary(total=True, units='mm'), Summary(total=False, units='mm'))
    >>> summary_of("mm/day", month, "rain").total, summary_of("", Step("day"), "gauge").units
    (False, '(mean per day)')
    """
    unit = re.sub(r"[\s_*^.{}()]", "", units.lower().translate(str.maketrans("²⁻", "2-")))
    kind = next(filter(None, map(_kind_named, names)), "")
    if re.fullmatch(_NO_UNIT, unit):
        units = unit = _unit_named(names) if kind == "flow" else ""
    if kind == "state":
        return Summary(False, units)

    unsure = Summary(False, f"{units} (mean per {step_word(step)})".strip())
    if not unit or re.fullmatch(_MAY_ADD_UP, unit):
        return unsure
    metres = re.fullmatch(_METRES, unit)
    length = metres or re.fullmatch(_CENTIMETRES, unit)
    if not (re.fullmatch(_RAIN_GAUGE_UNITS, unit) or (length and kind == "flow")):
        return Summary(False, units)
    if metres and step.name == "month":
        # ERA5's monthly rain is in metres a day, and says only 'm'. Others' is the month's total.
        return Summary(False, f"{units} (mean of the monthly values)")
    # Scattered dates leave out the days between them, so they have no total.
    return unsure if step.name == "irregular" else Summary(True, units)


def mean_units(units: str, step: Step, *names: str) -> str:
    """The unit of a mean over several steps, which for an amount is a rate.

    >>> mean_units("mm", Step("day"), "rain"), mean_units("K", Step("day"))
    ('mm per day', 'K')
    """
    summary = summary_of(units, step, *names)
    return f"{summary.units} per {step_word(step)}" if summary.total else units


def unit_in_title(title: str) -> str:
    """The unit that a column's title states in brackets, or ends with; else empty.

    >>> [unit_in_title(title) for title in ("Ubud (mm)", "Ubud_mm_day", "Ubud (Bali) [°C]", "Ubud")]
    ['mm', 'mm/day', '°C', '']
    """
    title = re.sub(r"(?<![A-Za-z])(MM|Mm|Inch(es)?)\b", lambda match: match[0].lower(), title)
    for text in re.findall(r"[(\[]\s*(.+?)\s*[)\]]", title):
        if re.fullmatch(_BRACKETED_UNIT, text):
            return str(text)
    ending = re.search(r"[ _](mm|cm|inches|degC)(?:[ _/](?:per[ _])?(day|month))?$", title)
    return "/".join(filter(None, ending.groups())) if ending else ""


def step_word(step: Step) -> str:
    """What follows 'per' for one step, as 'month' or '8 days'."""
    return _STEP_WORDS.get(step.name, str(step))


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)  # as in MonthlyRain
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _kind_named(name: str) -> str:
    """'flow', 'state', or empty. A flow wins, as in CF's 'thickness_of_rainfall_amount'."""
    words = _words(name)
    if re.search(rf"\b({_NOT_TOTALS}|pr wtr)\b", words):
        return "state"
    if re.search(rf"\b({_FLOWS})\d*\b", words):
        return "flow"
    return "state" if re.search(rf"\b({_STATES})\d*\b", words) else ""


def _unit_named(names: tuple[str, ...]) -> str:
    """The unit in a name such as 'rain_mm' or 'Rain (mm/day)', for data that state none."""
    for name in names:
        match = re.search(r"\b(mm|inches)(?: (?:per )?(day|month))?\b", _words(name))
        if match and not re.search(r"\byy(yy)? mm\b|\bmm (d|hr?|s|yr?|year)\b", _words(name)):
            return "/".join(filter(None, match.groups()))
    return ""

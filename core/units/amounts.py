"""Telling amounts, which add up over a season, from rates and states, which are averaged.

Rain of 100 mm in each of four months is a season of 400 mm. Rain of 3 mm/day, a temperature of
300 K and a sea level of 100 mm stay what they are over any number of months.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..time.steps import Step

# Units are matched in lower case, without spaces and the signs of powers: 'kg m**-2' is 'kgm-2'.
_SUPERSCRIPTS = str.maketrans("²⁻", "2-")
_IGNORED_IN_UNITS = re.compile(r"[\s_*^.{}()]")
_PER_AREA = r"(m-2|/m2)"
_RAIN_GAUGE_UNITS = rf"mm|millimet(er|re)s?|in|inch(es)?|(kg|l){_PER_AREA}"
_CENTIMETRES = r"cm|centimet(er|re)s?"
_METRES = r"m|met(er|re)s?|mofwater(equivalent)?"
_UNITS_THAT_MAY_ADD_UP = rf"days?|h|hrs?|hours?|([km]?j|kwh|gc?|kgc){_PER_AREA}|m3|count"
_NO_UNIT = r"|-|none|unitless|unknown|n/?a"

# What counts as a unit in a column's title. Case matters: (IN) and (M) are more likely codes.
_UNIT_IN_BRACKETS = re.compile(
    rf"""
      {_RAIN_GAUGE_UNITS} | {_CENTIMETRES} | {_METRES} | {_UNITS_THAT_MAY_ADD_UP}
    | [°º][ ]?[CF] | deg[ ]?[CF] | ℃ | K | % | hPa | kg | t
    | (mm|cm|in|m[3³]?|k?g|t|l|[kM]?J|W) [ ]? (/|per[ ]) .+     # as mm/day
    | (mm|kg|m[3³]?|W) [ ] \w+ -\d .*                           # as kg m-2 s-1
    """,
    re.VERBOSE,
)
_CAPITALISED_UNIT = re.compile(r"(?<![A-Za-z])(MM|Mm|Inch(es)?)\b")
_TEXT_IN_BRACKETS = re.compile(r"[(\[]\s*(.+?)\s*[)\]]")
_UNIT_AT_END = re.compile(
    r"[ _](?P<unit>mm|cm|inches|degC)(?:[ _/](?:per[ _])?(?P<per>day|month))?$"
)

# Names are matched as whole words of the variable's name, its long name or the file's name. A
# number may follow, as in 'rain2020'.
_FLOW_NAME = re.compile(
    r"""\b(
        # Precipitation
          (daily|monthly|mon|annual|total|tot|acc|sum)?
          ( rain(s|falls?|c|nc)? | precip(s|tot|ita[tczç]\w+)? )
        | prcp | pre? | prec | ppt | tp | rr | rf | rfe | apcp | chirps | gpcc | tamsat
        | lluvias? | chuvas? | pluies? | niederschlag\w* | snowfall
        # Evaporation
        | (p|pot|act|pan|total)? evap(ora\w+|o?transp\w*)? | transpiration | [ap]?et[0o]?
        # Runoff and melt
        | runoff | s?s?ro | (snow|ice)?melt
    )\d*\b""",
    re.VERBOSE,
)
_STATE_NAME = re.compile(
    r"""\b(
        # Levels and heights
          level | sla | ssha? | zos | adt | msl | height | elevation | altitude | depth | hgt
        | geopotential | z\d+ | thickness
        # Water stored in the ground or as snow
        | soil([lmw]|moist(ure)?|water)? | moisture | mrsos? | storage | twsa? | lwe | grace
        | swe | snw | equivalent | content
        # Water in the air
        | precipitable | prw | pwat | wtr | tcwv? | vapou?r | column
        # Movement of the ground
        | displacement | deformation | subsidence
        # Temperature, pressure and wind
        | temp(s|erat\w+)? | (er|oi|hadi?)?sst(a|anom|v)? | tas | t2m | tm(in|ax|ean) | lst
        | pressure | m?slp | wind
        # Indices of vegetation and drought
        | ndvi | evi | lai | spe?i | pdsi
    )\d*\b""",
    re.VERBOSE,
)
# These do not add up even beside the name of a flow. 'pr_wtr' is precipitable water.
_NEVER_A_TOTAL = re.compile(r"\b(rate|intensity|max(imum)?|min(imum)?|rx\d+day|pr wtr)\b")
_UNIT_IN_NAME = re.compile(r"\b(?P<unit>mm|inches)(?: (?:per )?(?P<per>day|month))?\b")
# Here mm is the month of a date's format, or part of a rate that is not read.
_MM_THAT_IS_NO_AMOUNT = re.compile(r"\byy(yy)? mm\b|\bmm (d|hr?|s|yr?|year)\b")
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")  # as in MonthlyRain
_STEP_WORDS = {"8-day": "8 days", "16-day": "16 days", "5-day": "5 days", "irregular": "date"}


class Summary(NamedTuple):
    """How the steps of a season make one value: their `total`, or else their mean; and its unit."""

    total: bool
    units: str

    @property
    def word(self) -> str:
        """The statistic's name: 'total' or 'mean'."""
        return "total" if self.total else "mean"


def summary_of(units: str, step: Step, *names: str) -> Summary:
    """Decide whether a season of these data is their total or their mean, and name its unit.

    The units of a rain gauge (mm, inches, kg m-2) are an amount unless a name tells of a state,
    such as a sea level or soil moisture. Centimetres and metres are a state unless a name tells of
    a flow, such as rain. Where neither tells, the mean is taken and the unit says so.

    units: as the data state them, or empty.
    step: of the data, which is a month or finer.
    names: whatever says what the data are, the most telling first: the variable's name and long
        name, and then the file's.

    >>> month = Step("month")
    >>> summary_of("mm", month, "rain"), summary_of("mm", month, "sea level")
    (Summary(total=True, units='mm'), Summary(total=False, units='mm'))
    >>> summary_of("mm/day", month, "rain").total, summary_of("", Step("day"), "gauge").units
    (False, '(mean of the season)')
    """
    spelling = _IGNORED_IN_UNITS.sub("", units.lower().translate(_SUPERSCRIPTS))
    kind = _kind_of_quantity(names)
    if re.fullmatch(_NO_UNIT, spelling):
        units = _unit_in_names(names) if kind == "flow" else ""
        spelling = units

    plain_mean = Summary(total=False, units=units)
    mean_per_step = Summary(total=False, units=f"{units} (mean per {_step_word(step)})")
    if not units:  # alone, 'per month' would be read as the unit of what may be millimetres a day
        mean_per_step = Summary(total=False, units="(mean of the season)")
    if kind == "state":
        return plain_mean
    if not spelling or re.fullmatch(_UNITS_THAT_MAY_ADD_UP, spelling):
        return mean_per_step

    in_metres = re.fullmatch(_METRES, spelling)
    is_length = in_metres or re.fullmatch(_CENTIMETRES, spelling)
    is_amount = re.fullmatch(_RAIN_GAUGE_UNITS, spelling) or (is_length and kind == "flow")
    if not is_amount:
        return plain_mean
    if in_metres and step.name == "month":
        # ERA5's monthly rain is in metres a day, and says only 'm'. Others' is the month's total.
        return Summary(total=False, units=f"{units} (mean of the monthly values)")
    if step.name == "irregular":
        # Scattered dates leave out the days between them, so they have no total.
        return mean_per_step
    return Summary(total=True, units=units)


def mean_units(units: str, step: Step, *names: str) -> str:
    """Name the unit of a mean over several steps, which for an amount is a rate.

    The arguments are those of `summary_of`.

    >>> mean_units("mm", Step("day"), "rain"), mean_units("K", Step("day"))
    ('mm per day', 'K')
    """
    summary = summary_of(units, step, *names)
    if summary.total:
        return f"{summary.units} per {_step_word(step)}"
    return units


def unit_in_title(title: str) -> str:
    """Find the unit that a column's title states in brackets, or ends with. It may be empty.

    >>> [unit_in_title(title) for title in ("Ubud (mm)", "Ubud_mm_day", "Ubud (Bali) [°C]", "Ubud")]
    ['mm', 'mm/day', '°C', '']
    """
    title = _CAPITALISED_UNIT.sub(lambda match: match[0].lower(), title)
    for text in _TEXT_IN_BRACKETS.findall(title):
        if _UNIT_IN_BRACKETS.fullmatch(text):
            return str(text)
    ending = _UNIT_AT_END.search(title)
    return _matched_unit(ending) if ending else ""


def _matched_unit(match: re.Match[str]) -> str:
    """Write the groups 'unit' and 'per' as 'mm' or 'mm/day'."""
    if match["per"]:
        return f"{match['unit']}/{match['per']}"
    return match["unit"]


def _step_word(step: Step) -> str:
    """Name one step as it follows 'per', such as 'month' or '8 days'."""
    return _STEP_WORDS.get(step.name, str(step))


def _lower_case_words(name: str) -> str:
    """Split a name into words, with single spaces between: 'MonthlyRain_mm' has three."""
    spaced = _CAMEL_CASE_BREAK.sub(" ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _kind_of_quantity(names: Sequence[str]) -> str:
    """Return 'flow' or 'state' by the first name that tells, or else an empty text.

    Within a name a flow wins, as in CF's 'thickness_of_rainfall_amount'.
    """
    for name in names:
        words = _lower_case_words(name)
        if _NEVER_A_TOTAL.search(words):
            return "state"
        if _FLOW_NAME.search(words):
            return "flow"
        if _STATE_NAME.search(words):
            return "state"
    return ""


def _unit_in_names(names: Sequence[str]) -> str:
    """Find the unit in a name such as 'rain_mm' or 'Rain (mm/day)', for data that state none."""
    for name in names:
        words = _lower_case_words(name)
        match = _UNIT_IN_NAME.search(words)
        if match and not _MM_THAT_IS_NO_AMOUNT.search(words):
            return _matched_unit(match)
    return ""

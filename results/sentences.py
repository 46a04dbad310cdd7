"""A result's value at one cell, in a sentence. A new result needs only a line in `SENTENCES`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ..core.errors import TeleconnectError
from ..core.methods.leadlag import SEASONS
from ..core.time.intervals import month_word
from ..core.time.seasons import Season
from ..core.units.words import unit_words
from .looks import Look, number

_WAYS = {
    "plants": ("greener", "browner"),
    "rain": ("wetter", "drier"),
    "temperature": ("warmer", "cooler"),
}
_COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NAMED_STEPS = ("day", "pentad", "dekad", "half-month", "month", "season", "year")


@dataclass(frozen=True)
class Reading:
    """A cell of a result: its value in each band, by name, and the `band` that is shown.

    `months` are those analysed, as the user gave them: `single` months, or else a season. The
    band's series came `lag` `step`s first.
    """

    values: Mapping[str, float]
    band: str
    units: str = ""
    meaning: str = ""
    look: Look | None = None
    index: str = ""
    months: str = ""
    lag: int = 0
    step: str = "month"
    single: bool = False
    phases: tuple[str, str] = ("positive", "negative")  # of the index, as El Niño and La Niña

    @property
    def season(self) -> str:
        """As 'Dec–Feb', or empty."""
        try:
            listed = Season.of(self.months).as_numbers.split(",") if self.months else []
        except TeleconnectError:
            return f"months {self.months}"
        ends = dict.fromkeys(listed[:1] + listed[-1:])
        words = "\N{EN DASH}".join(month_word(int(month)) for month in ends)
        return f"the single months of {words}" if self.single and len(ends) > 1 else words

    @property
    def series(self) -> str:
        """The band's name, less any lag in it."""
        return self.band.removesuffix(f" lag {self.lag}")

    @property
    def delay(self) -> str:
        """As 'three months'."""
        size, unit = abs(self.lag), self.step if self.step in _NAMED_STEPS else "step"
        return f"{_COUNTS[size] if size < len(_COUNTS) else size} {unit}{'s' * (size > 1)}"

    def shifted(self, name: str) -> str:
        """As 'ONI three months earlier'."""
        name, way = name.removesuffix(f" lag {self.lag}"), "earlier" if self.lag > 0 else "later"
        return f"{name} {self.delay} {way}" if self.lag else name

    @property
    def value(self) -> float:
        return self.values[self.band]

    def amount(self, value: float) -> str:
        """To three figures, with the unit; or the name of its class."""
        if self.look and self.look.kind != "steps" and value in self.look.values:
            return self.look.legend()[list(self.look.values).index(value)]
        unit = "%" if self.units == "%" else f" {unit_words(self.units)}".rstrip()
        return number(float(f"{value:.3g}")) + unit

    def way(self, sign: float) -> str:
        return _WAYS.get(self.meaning, ("higher", "lower"))[int(sign < 0)]


def worded(meaning: str, title: str) -> str:
    """Vegetation shares the colours of rain, but not its words."""
    plants = meaning == "rain" and re.search(r"ndvi|(?<![a-z])(evi|lai)(?![a-z])", title.lower())
    return "plants" if plants else meaning


def _r(value: float) -> str:
    return f"{value:.2f}".replace("-", "\N{MINUS SIGN}")


def _link(cell: Reading, r: float, index: str, measure: str = "r") -> str:
    start = f"{measure} = {_r(r)}: {cell.season and f'in {cell.season}, '}this cell"
    if abs(r) < 0.1:
        return f"{start} hardly follows {cell.shifted(index)}."
    when = f"{cell.delay} {'after' if cell.lag > 0 else 'before'}" if cell.lag else "when"
    return f"{start} tends to be {cell.way(r)} {when} {index} is high."


def loading(cell: Reading) -> str:
    """For any decomposition's map of a component."""
    if math.isnan(cell.value):
        return _NOTHING
    way = f": it tends to be {cell.way(cell.value)} when that is high" * (abs(cell.value) >= 0.1)
    start = f"In {cell.season}, this" if cell.season else "This"
    return f"{start} cell has {cell.amount(cell.value)} on the map of {cell.band}{way}."


def _pattern(cell: Reading) -> str:
    return f"On average, {_link(cell, cell.value, f'the base region of {cell.band}')}"


def _events(cell: Reading, phase: str) -> str:
    years = f"{cell.phases[int(phase == 'negative')]} years"
    return f"{years} ({cell.shifted(cell.index)})" if cell.index and cell.lag else years


def _season(cell: Reading) -> str:
    return cell.season or "the season"


def _composite(cell: Reading) -> str:
    way, size = cell.way(cell.value), cell.amount(abs(cell.value))
    if cell.band == "difference":
        return (
            f"{cell.season or 'The season'} is {way} in {_events(cell, 'positive')} than in "
            f"{cell.phases[1]} years, by {size}."
        )
    years = _events(cell, cell.band)
    return f"In {years}, {_season(cell)} is {way} than normal, on average by {size}."


def _odds(cell: Reading) -> str:
    phase, third = cell.band.split()[:2]
    return f"In {cell.value:.0f}% of {_events(cell, phase)}, {_season(cell)} was {third} normal."


def _lead(cell: Reading, r: float, season: str, lag: int) -> str:
    return _link(replace(cell, months=season, lag=lag, step="month"), r, cell.index or "the index")


def season_and_lag(algorithm: str, cell: Reading) -> tuple[str, int] | None:
    """For results whose season and lead change from band to band, or from cell to cell."""
    if algorithm != "leadlag":
        return None
    if "season" not in cell.values:
        season, _, lag = cell.band.split()
        return season, int(lag)
    if math.isnan(cell.values["season"]):
        return None
    return SEASONS[int(cell.values["season"]) - 1].name, int(cell.values["lag"])


def _leadlag(cell: Reading) -> str:
    if (pairing := season_and_lag("leadlag", cell)) is None:
        return "No season or lead has a significant link here, or the cell has no data."
    if "r" in cell.values:
        return f"{_lead(cell, cell.values['r'], *pairing)} That strongest link is significant."
    return _NOTHING if math.isnan(cell.value) else _lead(cell, cell.value, *pairing)


_NOTHING = "The map has no value here."
_WHY_EMPTY = dict.fromkeys(
    ("outlook PROBABILITIES", "outlook FORECAST"),
    "There is no forecast here: neither the predictor nor a trend has shown skill, or the cell has "
    "no data.",
)
_CHANGE = "For each unit that {band} rises, this cell is {way} by {size}"
# By algorithm and output; by output alone for the shared maps of links and tests. Texts may use
# band, amount, size, way and percent.
SENTENCES: dict[str, str | Callable[[Reading], str]] = {
    "R": lambda cell: _link(cell, cell.value, cell.series),
    "R2": "{band} explains {percent} of this cell's variance.",
    "SLOPE": f"{_CHANGE}.",
    "INTERCEPT": "Where {band} is 0, this cell is expected at {amount}.",
    "P_VALUE": "With no real effect, a result this strong would have a chance of {amount}.",
    "SIGNIFICANT": "For {band}, this cell is {amount} at the run's false discovery rate.",
    "partialr OUTPUT": lambda cell: (
        f"With the other series allowed for, {_link(cell, cell.value, cell.series, 'partial r')}"
    ),
    "partialr COEFFICIENTS": f"{_CHANGE}, with the other series held fixed.",
    "partialr R2": "Together, the series explain {percent} of this cell's variance.",
    "teleconnectivity OUTPUT": "This cell's strongest opposite has r = \N{MINUS SIGN}{size}.",
    "toprank OUTPUT": lambda cell: (
        f"This cell is {'' if round(cell.value) else 'not '}among the {cell.band} of the map."
    ),
    "composite ANOMALY": _composite,
    "composite PERCENT_OF_NORMAL": lambda cell: (
        f"In {_events(cell, cell.band)}, {_season(cell)} averages {cell.value:.0f}% of normal."
    ),
    "composite TERCILES": _odds,
    "leadlag BEST": _leadlag,
    "leadlag R": _leadlag,
    "trend SLOPE": "Over the years, this cell has tended {way}, by {size}.",
    "trend TAU": "Kendall's tau is {amount}: later years tend to be {way} than earlier ones.",
    "outlook LIKELIEST": "The outlook for {band} is: {amount}.",
    "outlook PROBABILITIES": "The chance of a season that is {band} normal is {amount}.",
    "outlook FORECAST": "{band} is forecast to be {way} than normal, by {size}.",
    "outlook P_VALUE": "The chance that an unrelated predictor does this well is {amount}.",
    "outlook SKILL": "In past years, the outlook's {band} here was {amount}.",
    "outlook TREND_SKILL": "In past years, the {band} of the trend alone was {amount} here.",
    "correlationsom REGIONS": "This cell's correlation map is most like those of {amount}.",
    "correlationsom UNITS": "This cell's correlation map is nearest to that of {amount}.",
    "correlationsom STABILITY": "This cell stays with its region in {amount} of the refits.",
    "correlationsom PATTERNS": _pattern,
    "correlationsom UNIT_PATTERNS": _pattern,
    "somcompare GROUP_REGIONS": "In {band}, this cell's correlation map belongs to {amount}.",
    "somcompare REGIONS": "In {band}, this cell's correlation map belongs to {amount}.",
    "somcompare PATTERNS": "In {band}, the base points' mean r with this cell is {amount}.",
    "somcompare DIFFERENCES": "In {band}, the mean r differs from the reference's by {amount}.",
    "somcompare AGREEMENT": "In {band}, against the reference's region, this cell is: {amount}.",
}
_LINKS, _TESTS = ("correlate", "pointcorrelation"), ("P_VALUE", "SIGNIFICANT")
_UNTESTED = ("INTERCEPT", "SIGNIFICANT")


def explain(
    algorithm: str, output: str, cell: Reading, passed: float | None = None, p: float = math.nan
) -> str:
    """`passed` is the cell's value in the significance map, or None if there is no such map.

    >>> explain("trend", "SLOPE", Reading({"slope": -2.0}, "slope", "mm per decade", "rain"))
    'Over the years, this cell has tended drier, by 2 mm per decade.'
    """
    general = SENTENCES.get(output) if algorithm in _LINKS or output in _TESTS else None
    sentence = SENTENCES.get(f"{algorithm} {output}") or general or "Here, {band} is {amount}."
    if math.isnan(value := cell.value) and sentence is not _leadlag:
        return _WHY_EMPTY.get(f"{algorithm} {output}", _NOTHING)
    if callable(sentence):
        words = sentence(cell)
    else:
        sizes = {"amount": cell.amount(value), "size": cell.amount(abs(value))}
        words = sentence.format(
            band=cell.shifted(cell.band), way=cell.way(value), percent=f"{value:.0%}", **sizes
        )
    if cell.season and cell.season not in words:
        words = f"{words[:-1]} ({cell.season})."
    if algorithm == "outlook":
        return f"{words} {_predictor_verdict(p)}".strip()
    return words if output in _UNTESTED else f"{words} {_verdict(passed, p)}".strip()


def _predictor_verdict(p: float) -> str:
    """An outlook's p is its predictor's. A forecast may rest on the trend, whatever that p is."""
    if math.isnan(p):
        return ""
    chance = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if p < 0.05:
        return f"The predictor adds to any long-term trend here ({chance})."
    return f"The predictor may add nothing here ({chance}), so any skill is the long-term trend's."


def _verdict(passed: float | None, p: float) -> str:
    chance = "" if math.isnan(p) else "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if passed is None:
        return chance and f"On its own, the cell has {chance}."
    if math.isnan(passed):
        return "It could not be tested against chance."
    verdict = "That is significant" if passed else "That may be chance: it is not significant"
    return f"{verdict} at the map's false discovery rate{chance and f' ({chance})'}."


def same_band(name: str, own: Sequence[str], others: Sequence[str], loosely: bool = False) -> int:
    """Which of `others` goes with the band `name` of `own`, or -1.

    `loosely` also takes one that the name starts with, as 'model' for 'model: Cluster 2'.

    >>> same_band("tau", ["tau"], ["slope"]), same_band("b: 2", [], ["a", "b"], loosely=True)
    (0, 1)
    """
    if name in others:
        return list(others).index(name)
    starts = [one for one in others if loosely and name.startswith((f"{one}:", f"{one} "))]
    if starts:
        return list(others).index(max(starts, key=len))
    return 0 if len(own) == len(others) == 1 else -1

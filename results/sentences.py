"""A result's value at one cell, in a sentence: its description's template, filled as plain text."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.errors import TeleconnectError
from ..core.methods.leadlag import SEASONS
from ..core.time.intervals import month_word
from ..core.time.seasons import Season
from ..core.time.wording import steps_word
from ..core.units.numbers import decimal_words, number_words, p_words, percent_words
from .description import UNNAMED_PHASES, ChanceTest, Description
from .facts import band_label

# The words for a positive and for a negative value, by what the data are of.
_DIRECTIONS = {
    "plants": ("greener", "browner"),
    "rain": ("wetter", "drier"),
    "temperature": ("warmer", "cooler"),
    "": ("higher", "lower"),
}
_VEGETATION = re.compile(r"ndvi|(?<![a-z])(evi|lai)(?![a-z])")
# The least size of r for each word. The scale is only a convention.
_STRENGTHS = (
    (0.8, "very strong"),
    (0.6, "strong"),
    (0.4, "moderate"),
    (0.2, "weak"),
    (0, "very weak"),
)
_COMPONENT_AT_LAG = re.compile(r"(?P<component>.+), lag (?P<lag>-?\d+)")
PER_INDEX_UNIT = "per unit of the index"  # how the units of a regression's slope end


class SeasonAndLag(NamedTuple):
    """A season, and the number of months by which the index came before it."""

    season: str
    lag: int


def direction_words(meaning: str) -> tuple[str, str]:
    """The words for more and for less of data with this `meaning`, as 'wetter' and 'drier'."""
    return _DIRECTIONS[meaning]


def fill(template: str, words: Mapping[str, str]) -> str:
    """A template with each {name} replaced by its words. Any other text stays as it is.

    Templates come from files, so this is not `str.format`, which follows attributes and indices.

    >>> fill("{a} and {a.__class__} and {b}", {"a": "{b}"})
    '{b} and {a.__class__} and {b}'
    """
    return re.sub(r"\{(\w+)\}", lambda match: words.get(match[1], match[0]), template)


@dataclass(frozen=True)
class Reading:
    """One cell of a result.

    values: the cell's value in each band, NaN where it has none.
    band: the one that is on view, from 0.
    """

    description: Description
    band_names: Sequence[str]
    values: Sequence[float]
    band: int = 0

    @property
    def band_name(self) -> str:
        """The name of the band that is on view."""
        return self.band_names[self.band]

    @property
    def value(self) -> float:
        """The value that the sentence speaks of."""
        value_band = self.description.sentence.value_band
        if value_band:
            return self._value_in(value_band)
        return self.values[self.band]

    @property
    def season_and_lag(self) -> SeasonAndLag | None:
        """Those of this band or this cell, for a result in which they vary. Otherwise None."""
        pairing = self.description.pairing
        if self.band_name in pairing.band_seasons:
            season = pairing.band_seasons[self.band_name]
            return SeasonAndLag(season, pairing.band_lags.get(self.band_name, 0))
        middle_month = self._value_in("season")
        lag = self._value_in("lag")
        if pairing.by_cell and 1 <= middle_month <= len(SEASONS) and math.isfinite(lag):
            return SeasonAndLag(SEASONS[int(middle_month) - 1].name, int(lag))
        return None

    @property
    def lag(self) -> int:
        """The number of steps by which the index came first."""
        varying = self.season_and_lag
        if varying:
            return varying.lag
        return self.description.pairing.band_lags.get(self.band_name, 0)

    @property
    def season(self) -> str:
        """The months that were analysed, as 'Dec–Feb'. Empty for all months."""
        pairing = self.description.pairing
        varying = self.season_and_lag
        months = varying.season if varying else pairing.months
        if not months:
            return ""
        try:
            month_numbers = Season.of(months).as_numbers.split(",")
        except TeleconnectError:
            return f"months {months}"
        first = month_word(int(month_numbers[0]))
        last = month_word(int(month_numbers[-1]))
        if first == last:
            return first
        span = f"{first}\N{EN DASH}{last}"
        return f"the single months of {span}" if pairing.single_months else span

    def with_lag(self, name: str) -> str:
        """A series' name and the lag in words, as 'ONI 3 months earlier'."""
        return self._without_lag(name) + self._earlier()

    def words(self) -> dict[str, str]:
        """What a template may name, for a cell that has a value.

        band: the band's name. series: the same without any 'lag 3' at its end.
        amount: the value to three figures with its unit, or the name of its class.
        size: the same without the sign.
        change: the size without `PER_INDEX_UNIT`, for a sentence that says so in its own words.
        r, rounded, percent: the value as '−0.52', as '35', and times 100 as '35%'.
        strength: of a correlation, as 'a very strong link'.
        loading: as 'a strong link, r = 0.72', or the amount for a map that has a unit.
        component_is_high: as 'when SC1 is high', or '2 months before SC1 is high'.
        as_in_high: as ', as with El Niño', or nothing if the series is no known index.
        direction: as 'wetter' or 'drier', by the value's sign and what the data are of.
        index: the name of the index. high, low: those of its phases, as 'El Niño'.
        earlier: as ' 3 months earlier', or nothing at lag 0.
        when: as '3 months after', or 'when' at lag 0.
        index_lag: as ' (ONI 3 months earlier)', or nothing at lag 0.
        season, Season: as 'Sep–Nov', or 'the season'.
        this_cell, This_cell: as 'in Sep–Nov, this cell', or 'this cell'.
        """
        value = self.value
        season = self.season
        index = self.description.pairing.series
        high, low = self.description.phases
        size = self._amount(abs(value))
        return {
            "band": self.band_name,
            "series": self._without_lag(band_label(self.description, self.band_name)),
            "amount": self._amount(value),
            "size": size,
            "change": size.removesuffix(f" {PER_INDEX_UNIT}"),
            "r": decimal_words(value),
            "rounded": decimal_words(value, 0),
            "percent": percent_words(100 * value),
            "strength": self._strength(),
            "loading": self._loading(),
            "component_is_high": self._component_is_high(),
            "as_in_high": self._as_in_high(),
            "direction": self._direction(),
            "index": index or "the index",
            "high": high,
            "low": low,
            "earlier": self._earlier(),
            "when": self._when(),
            "index_lag": f" ({self.with_lag(index)})" if index and self.lag else "",
            "season": season or "the season",
            "Season": season or "The season",
            "this_cell": f"in {season}, this cell" if season else "this cell",
            "This_cell": f"In {season}, this cell" if season else "This cell",
        }

    def _strength(self) -> str:
        word = next(word for least, word in _STRENGTHS if abs(self.value) >= least)
        return f"a {word} link"

    def _loading(self) -> str:
        if self.description.units:
            return self._amount(self.value)
        measure = "partial r" if self.description.measure(self.band) == "partial r" else "r"
        return f"{self._strength()}, {measure} = {decimal_words(self.value)}"

    def _component_is_high(self) -> str:
        """A component with lags has a band for each, whose map comes so long before it."""
        lagged = _COMPONENT_AT_LAG.fullmatch(self.band_name)
        if not lagged:
            return f"when {self.band_name} is high"
        lag = int(lagged["lag"])
        pairing = self.description.pairing
        steps = steps_word(pairing.lag_step if pairing.band_lags else "", abs(lag))
        when = f"{abs(lag)} {steps} {'before' if lag > 0 else 'after'}" if lag else "when"
        return f"{when} {lagged['component']} is high"

    def _as_in_high(self) -> str:
        description = self.description
        high, _ = description.pairing.phases.get(self.band_name, description.phases)
        is_named = high != UNNAMED_PHASES[0] and not high.startswith("high ")
        return f", as with {high}" if is_named else ""

    def _value_in(self, band_name: str) -> float:
        if band_name not in self.band_names:
            return math.nan
        return self.values[self.band_names.index(band_name)]

    def _without_lag(self, name: str) -> str:
        return name.removesuffix(f" lag {self.lag}")

    def _delay(self) -> str:
        """The size of the lag, as '3 months'."""
        size = abs(self.lag)
        return f"{size} {steps_word(self.description.pairing.lag_step, size)}"

    def _earlier(self) -> str:
        if not self.lag:
            return ""
        return f" {self._delay()} {'earlier' if self.lag > 0 else 'later'}"

    def _when(self) -> str:
        if not self.lag:
            return "when"
        return f"{self._delay()} {'after' if self.lag > 0 else 'before'}"

    def _amount(self, value: float) -> str:
        look = self.description.look(self.band)
        if look and look.kind != "steps" and value in look.values:
            return look.legend()[list(look.values).index(value)]
        return number_words(value, units=self.description.units)

    def _direction(self) -> str:
        meaning = self.description.meaning
        # Vegetation shares the colours of rain, but not its words.
        if meaning == "rain" and _VEGETATION.search(self.description.title.lower()):
            meaning = "plants"
        positive, negative = direction_words(meaning)
        return negative if self.value < 0 else positive


def explain(cell: Reading, passed: float | None = None, p: float = math.nan) -> str:
    """The sentence for a cell, and the verdict of its test.

    passed: the cell's value in the significance map (1, 0 or NaN), or None without such a map.
    p: its value in the map of p, or NaN.

    >>> from .description import Sentence
    >>> sentence = Sentence("It got {direction} by {size}.")
    >>> explain(Reading(Description(units="mm", meaning="rain", sentence=sentence), ["a"], [-2.0]))
    'It got drier by 2 mm.'
    """
    sentence = cell.description.sentence
    if math.isnan(cell.value):
        return sentence.no_value
    template = sentence.by_band.get(cell.band_name, sentence.template)
    if abs(cell.value) < sentence.weak_below:
        template = sentence.weak
    text = fill(template, cell.words())
    if sentence.adds_season and cell.season not in text:
        text = _with_season(text, cell.season)
    if not sentence.adds_verdict:
        return text
    return f"{text} {_verdict(cell.description.test, passed, p)}".strip()


def _with_season(text: str, season: str) -> str:
    """A sentence with the season in brackets at its end, or within those that already end it."""
    text = text.removesuffix(".")
    if text.endswith(")"):
        return f"{text.removesuffix(')')}; {season})."
    return f"{text} ({season})."


def _verdict(test: ChanceTest, passed: float | None, p: float) -> str:
    p_text = p_words(p)
    if passed is None:
        if not p_text:
            return ""
        if test.passed:
            return fill(test.passed if p < test.level else test.failed, {"p": p_text})
        return f"On its own, the cell has {p_text}."
    if math.isnan(passed):
        return "It could not be tested against chance."
    verdict = "That is significant" if passed else "That may be chance: it is not significant"
    verdict += " at the map's false discovery rate"
    return f"{verdict} ({p_text})." if p_text else f"{verdict}."


def same_band(
    name: str, band_names: Sequence[str], other_names: Sequence[str], loosely: bool = False
) -> int:
    """Which band of another raster of the run goes with the band `name` of this one, or -1.

    It is the band of the same name, or the only band if both rasters have just one. `loosely`
    also takes a band whose name starts this one's, as 'model' does 'model: Cluster 2'.

    >>> same_band("tau", ["tau"], ["slope"]), same_band("b: 2", [], ["a", "b"], loosely=True)
    (0, 1)
    """
    if name in other_names:
        return other_names.index(name)
    if loosely:
        prefixes = [other for other in other_names if name.startswith((f"{other}:", f"{other} "))]
        if prefixes:
            return other_names.index(max(prefixes, key=len))
    return 0 if len(band_names) == len(other_names) == 1 else -1

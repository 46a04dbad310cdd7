"""How a map's values become colours, on the canvas, on a sheet and in a report alike.

A `Style` is what an algorithm asks for. Given some of the values and what the data are of, it gives
a `Look`, which is plain data and is stored in the raster's description.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from ..core.units.numbers import number_words, unit_suffix
from . import colours
from .decoding import decode, parse_json

CLEAR = "#00ffffff"  # colours are #rrggbb, or #aarrggbb
# For each meaning, the words that tell it in a variable's name, a unit or a stack's name.
MEANINGS = {
    "rain": r"precip(?!ice)\w*|(?:tot(?:al)?|daily|monthly|annual)?rain(?:s|fall|rate|c|nc)?\d*|"
    r"prcp|pre?|prate|precc?[lt]|ppt|tp|mtpr|apcp\d*"
    r"|gpc[cp]|cmap|chirps|imerg|trmm|mswep|persiann|tamsat|spe?i\d*|pdsi|soilw?|moisture"
    r"|runoff|ndvi|evi|lai|mm (?:per )?(?:day|d|month|hr?)|kg m 2 s 1",
    "temperature": r"temp(?:erat\w*|anom\w*|m(?:in|ax|ean))?\d*"
    r"|(?:oi|er|hadi?|gh?r)?sst(?:a|anom\w*|v?\d+)?"
    r"|tos|tas|tasm(?:in|ax)|ts|t2m|2t|lst|tm(?:in|ax|ean|p)|air",
}
_DEGREES = {"k", "kelvin", "degc", "deg c", "degk", "c", "celsius", "degrees c", "degree c", "degf"}
_KINDS = ("steps", "classes", "significance")
_COLOUR = re.compile(r"#([0-9a-f]{2}){3,4}")
_ROUND_FACTORS = (1, 2, 2.5, 5, 10)
_FEWEST_STEPS_EACH_SIDE = 5  # of a diverging look, so that its neutral class hides no real signal
_USUAL_CHOSEN_STEPS = 12
_USUAL_SEQUENTIAL_STEPS = 10
_ROUNDING = 1e-9  # a limit within this share of a step from an edge is taken to lie on it
_FIGURES_OF_EDGES = 7
_MOST_CHOSEN_STEPS = 16  # that a chosen range is cut into so that its ends are edges


@dataclass(frozen=True)
class Ramp:
    """Classes that are the rising steps of one amount, and so can be keyed by one colour bar.

    classes: their values, from the lowest step up.
    edges: of the steps, so one more than the classes.
    """

    title: str
    classes: Sequence[float]
    edges: Sequence[float]


@dataclass(frozen=True)
class Look:
    """The colours of a map. `kind` is 'steps', 'classes' or 'significance'.

    Steps have one more of `values` than of `colours`: their edges, each in the step below it. With
    `open`, the first and last step go on past those. Classes have a value and a label each.

    Diverging steps have a neutral class, of the colour `colours.NEUTRAL`, that is two steps wide
    and has the centre in its middle. So the centre is no edge. Some classes may form `ramps`.
    """

    kind: str
    values: Sequence[float]
    colours: Sequence[str]
    labels: Sequence[str] = ()
    open: bool = False
    ramps: Sequence[Ramp] = ()

    def is_sound(self) -> bool:
        """Whether its parts fit together, as those from a file need not."""
        value_count = len(self.colours)
        if self.kind == "steps":
            value_count += 1
        return (
            self.kind in _KINDS
            and len(self.colours) > 0
            and len(self.values) == value_count
            and len(self.labels) in (0, len(self.colours))
            and (self.kind == "steps" or len(self.labels) > 0)
            and all(map(math.isfinite, self.values))
            and all(map(_COLOUR.fullmatch, self.colours))
            and all(map(self._holds_ramp, self.ramps))
        )

    def _holds_ramp(self, ramp: Ramp) -> bool:
        return (
            self.kind == "classes"
            and 0 < len(ramp.classes) == len(ramp.edges) - 1
            and set(ramp.classes) <= set(self.values)
        )

    @property
    def centre(self) -> float | None:
        """The value that diverging steps part from, or None for any other look."""
        if self.kind != "steps":
            return None
        if colours.NEUTRAL in self.colours[1:-1]:
            neutral = list(self.colours).index(colours.NEUTRAL)
            return _tidy((self.values[neutral] + self.values[neutral + 1]) / 2)
        if self._early_diverging_palette():
            return self.values[len(self.colours) // 2]
        return None

    def _early_diverging_palette(self) -> Sequence[str]:
        """Releases up to 2.0.0 stored diverging steps with no neutral class: their palette."""
        for palette in (colours.DIVERGING, colours.DRY_WET):
            if list(self.colours) == _steps(self.values, palette, self.open).colours:
                return palette
        return ()

    def over(self, low: float, high: float) -> Look:
        """The same colours in new steps, for a range that a user chose. Classes stay as they are.

        `low` and `high` are edges. One more step beyond each takes all that lies outside, unless
        they are the ends of all that there can be. Diverging steps keep their centre.

        >>> diverging(1)(np.empty(0), "").over(-0.3, 0.3).values
        [-0.35, -0.3, -0.25, -0.2, -0.15, -0.1, -0.05, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]
        """
        if not (math.isfinite(low) and math.isfinite(high) and low < high):
            raise ValueError("a range must run from a lower to a higher number")
        if self.kind != "steps":
            return self
        centre = self.centre
        origin = centre or 0
        step = _step_for_range(low - origin, high - origin)
        first = math.floor((low - origin) / step + _ROUNDING)
        last = math.ceil((high - origin) / step - _ROUNDING)
        edges = [low, *(origin + step * np.arange(first + 1, last)), high]
        is_open = self.open or low > self.values[0] or high < self.values[-1]
        if is_open:
            edges = [low - step, *edges, high + step]
        if centre is None:
            return _steps(edges, self.colours, is_open)
        return _diverging_steps(edges, centre, self._diverging_palette(), is_open)

    def _diverging_palette(self) -> Sequence[str]:
        """The palette of diverging steps, which have its darkest colour at one end at least."""
        ends = np.array([1 - colours.DARKEST_PLACE, colours.DARKEST_PLACE]).round(9)
        darkest = colours.sampled(colours.DRY_WET, ends)
        if set(darkest) & set(self.colours):
            return colours.DRY_WET
        return self._early_diverging_palette() or colours.DIVERGING

    def ramp_bars(self) -> list[tuple[Look, str]]:
        """For each of the `ramps`, the steps of its colour bar and its title."""
        colour_by_value = dict(zip(self.values, self.colours))
        bars = []
        for ramp in self.ramps:
            shades = [colour_by_value[value] for value in ramp.classes]
            bars.append((Look("steps", ramp.edges, shades), ramp.title))
        return bars

    def single_classes(self) -> list[tuple[str, str]]:
        """The colour and label of each class that is in no ramp. Classes alike count once."""
        in_ramps = {value for ramp in self.ramps for value in ramp.classes}
        entries = zip(self.values, self.colours, self.legend())
        keys = [(colour, label) for value, colour, label in entries if value not in in_ramps]
        return list(dict.fromkeys(keys))

    def legend(self, units: str = "") -> list[str]:
        """A label for each colour.

        >>> diverging()(np.array([-1.3, 0.2]), "").legend("K")[:2]
        ['−1.25 K or less', '−1.25 to −1 K']
        """
        if self.labels:
            return list(self.labels)
        edges = [number(value) for value in self.values]
        suffix = unit_suffix(units)
        if suffix.startswith(" ("):  # a remark, as '(mean of the season)', is not for every row
            suffix = ""
        labels = [f"{low} to {high}{suffix}" for low, high in zip(edges, edges[1:])]
        if self.open and len(labels) > 2:
            labels[0] = f"{edges[1]}{suffix} or less"
            labels[-1] = f"over {edges[-2]}{suffix}"
        return labels


Style = Callable[[np.ndarray, str], Look]  # from a sample of the values, and their meaning


def number(value: float) -> str:
    """An edge or a class for a reader. They are round, and so are written in full."""
    return number_words(value, _FIGURES_OF_EDGES)


def meaning_of(variable: str, units: str, name: str) -> str:
    """What data are of: 'rain' for all of which more is wetter or greener, 'temperature', or ''.

    >>> meaning_of("pr", "", "sst_run"), meaning_of("", "", "gpcp_1982"), meaning_of("", "K", "x")
    ('rain', 'rain', 'temperature')

    Only whole words count, and a unit of temperature outranks any name.

    >>> meaning_of("", "", "bahrain_template_crosstab"), meaning_of("soil_heat", "K", "")
    ('', 'temperature')
    """
    if _plain_words(units) in _DEGREES:
        return "temperature"
    for text in (variable, units, name):
        words = _plain_words(text)
        for meaning, pattern in MEANINGS.items():
            if re.search(rf"\b(?:{pattern})\b", words):
                return meaning
    return ""


def _plain_words(text: str) -> str:
    """In lower case, with single spaces in place of all that is not a letter or a digit."""
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def as_text(looks: Sequence[Look]) -> str:
    """Looks as JSON, for the metadata item that holds only them."""
    return json.dumps([asdict(look) for look in looks], ensure_ascii=False)


def from_text(text: str) -> list[Look]:
    """The looks that `as_text` wrote. Any other text gives none."""
    try:
        looks = list(decode(Sequence[Look], parse_json(text)))
    except ValueError:
        return []
    return looks if all(look.is_sound() for look in looks) else []


def round_step(size: float) -> float:
    """The least of 1, 2, 2.5 and 5 times a power of ten that is not under `size`."""
    power = 10.0 ** math.floor(math.log10(size))
    steps = (power * factor for factor in _ROUND_FACTORS)
    return next(step for step in steps if step >= size * (1 - _ROUNDING))


def _round_step_within(size: float) -> float:
    """The greatest of 1, 2, 2.5 and 5 times a power of ten that is not over `size`."""
    power = 10.0 ** math.floor(math.log10(size))
    steps = (power * factor for factor in _ROUND_FACTORS)
    return max(step for step in steps if step <= size * (1 + _ROUNDING))


def _step_for_range(low: float, high: float) -> float:
    """A round step. If possible it has both ends among its multiples."""
    usual_step = round_step((high - low) / _USUAL_CHOSEN_STEPS)
    finest_step = round_step((high - low) / _MOST_CHOSEN_STEPS)
    coarser_step = round_step(1.1 * usual_step)
    for step in (usual_step, coarser_step, finest_step):
        multiples = np.array([low, high]) / step
        if np.allclose(multiples, np.rint(multiples), rtol=0, atol=1e-6):
            return step
    return usual_step


def _tidy(edge: float) -> float:
    """Without the error of binary fractions. Adding 0 turns -0 into 0."""
    return float(f"{edge:.12g}") + 0.0


def _steps(edges: Iterable[float], palette: Sequence[str], is_open: bool) -> Look:
    """Each step takes the palette's colour at its own middle."""
    tidy_edges = [_tidy(edge) for edge in edges]
    step_count = len(tidy_edges) - 1
    middles = (np.arange(step_count) + 0.5) / step_count
    return Look("steps", tidy_edges, colours.sampled(palette, middles), open=is_open)


def _diverging_steps(
    edges: Iterable[float], centre: float, palette: Sequence[str], is_open: bool
) -> Look:
    """The two steps that meet at the centre become one neutral class, so noise has no colour.

    The other steps darken with their distance from the centre, alike on both sides.
    """
    tidy_edges = np.array([_tidy(edge) for edge in edges])
    is_centre = np.abs(tidy_edges - centre) < _ROUNDING * np.ptp(tidy_edges)
    is_centre[[0, -1]] = False
    tidy_edges = tidy_edges[~is_centre]
    is_neutral = (tidy_edges[:-1] <= centre) & (centre <= tidy_edges[1:])
    offsets = (tidy_edges[:-1] + tidy_edges[1:]) / 2 - centre
    distances = np.abs(offsets)
    coloured_distances = distances[~is_neutral]
    extremes = (coloured_distances.min(), coloured_distances.max())
    places = np.interp(distances, extremes, (colours.PALEST_PLACE, colours.DARKEST_PLACE))
    shades = colours.sampled(palette, np.where(offsets > 0, places, 1 - places).round(9))
    step_colours = np.where(is_neutral, colours.NEUTRAL, shades)
    return Look("steps", tidy_edges.tolist(), step_colours.tolist(), open=is_open)


def diverging(limit: float | None = None, centre: float = 0, neutral: bool = False) -> Style:
    """Equal steps on both sides of a neutral class: brown to green for rain, and else blue to red.

    limit: the greatest distance from the `centre`. Without one, the steps hold all but the most
        extreme values. A limit of 1, or one that reaches down to 0, is all that there can be, so
        its ends are closed.
    neutral: blue to red for rain too, as for a score.
    """

    def style(sample: np.ndarray, meaning: str) -> Look:
        reach = limit or colours.reach(sample - centre)
        step = _round_step_within(reach / _FEWEST_STEPS_EACH_SIDE)
        count = math.ceil(reach / step - _ROUNDING)
        edges = centre + step * np.arange(-count, count + 1)
        palette = colours.diverging_palette("" if neutral else meaning)
        return _diverging_steps(edges, centre, palette, is_open=limit not in (1, centre))

    return style


def sequential(limits: tuple[float, float] | None = None, palette: Sequence[str] = ()) -> Style:
    """Equal steps from low to high.

    limits: the ends, for shares and scores. Without them it is for the data's own values: the
        steps hold the middle 98%, their ends are open, and the meaning chooses the colours.
    """

    def style(sample: np.ndarray, meaning: str) -> Look:
        low, high = limits or _usual_range(sample)
        width = high - low or abs(low) or 1
        step = round_step(width / _USUAL_SEQUENTIAL_STEPS)
        first = math.floor(low / step + _ROUNDING)
        last = max(math.ceil(high / step - _ROUNDING), first + 1)
        edges = step * np.arange(first, last + 1)
        usual_palette = colours.SEQUENTIAL if limits else colours.AMOUNTS[meaning]
        return _steps(edges, palette or usual_palette, is_open=not limits)

    return style


def _usual_range(sample: np.ndarray) -> tuple[float, float]:
    """The 1st and the 99th percentile, or 0 and 1 if there are no values."""
    finite = sample[np.isfinite(sample)]
    if len(finite) == 0:
        return 0, 1
    low, high = np.percentile(finite, (1, 99)).tolist()
    return low, high


def fixed(look: Look) -> Style:
    """The style that gives one look, whatever the values."""
    return lambda *_: look


def classes(entries: Sequence[tuple[int, str, str]]) -> Style:
    """The style of a map of classes. Each entry is a value, its colour and its label."""
    values, class_colours, labels = zip(*entries)
    return fixed(Look("classes", list(values), list(class_colours), list(labels)))


P_VALUES = fixed(
    Look(
        "steps",
        [0, 0.001, 0.01, 0.05, 0.1, 1],
        ["#081d58", "#225ea8", "#41b6c4", "#c7e9b4", "#f7f7f7"],
    )
)
# On its own, a grey veil over what may be chance, so that significant cells keep their colours.
SIGNIFICANCE = fixed(
    Look("significance", [0, 1], ["#c8b0b0b0", CLEAR], ["not significant", "significant"])
)

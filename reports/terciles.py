"""Tercile maps as weather services draw them: the likeliest third, shaded by its probability."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.methods.outlook.terciles import likeliest_tercile
from ..core.methods.outlook.verified import CLASSES
from ..results import colours
from ..results.declared.outlook import CLEAR_SIGNAL_PERCENT, NO_SKILL_WORDS
from ..results.looks import Look, Ramp, Style

NO_SKILL = 0  # the class of a cell without a forecast
_NO_SIGNAL_WORDS = f"no clear signal (odds under {CLEAR_SIGNAL_PERCENT}%)"
_LIKELIEST_EDGES = (CLEAR_SIGNAL_PERCENT, 50, 60, 70, 100)  # of a tercile's shades, in percent
_ODDS_EDGES = (0, CLEAR_SIGNAL_PERCENT, 50, 60, 70, 80, 90, 100)
_CLASSES_PER_TERCILE = len(_LIKELIEST_EDGES)  # its shades, and first one for no clear signal
_NEAR = CLASSES.index("near")
# Near normal is not grey, which would be taken for no result. Of the hues that were tried, these
# stay furthest from the shades of below and above for people with colour blindness.
_PURPLES = ("#c2a5e0", "#9d75cf", "#7646b5", "#4a1486")  # between brown and green
_LIMES = ("#f0f59a", "#d9e84f", "#b4cc14", "#8aa800")  # between blue and red


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Class each cell by its likeliest tercile and that tercile's probability.

    Classes 1 to 5 are below normal, 6 to 10 near and 11 to 15 above, each with rising probability.
    The first of each, 1, 6 and 11, is no clear signal. Even odds lean to neither side, so are 6.

    probabilities: (3, cells) in percent, for below, near and above normal; NaN for `NO_SKILL`.

    >>> odds = [[65, 30, 34, np.nan], [20, 34, 32, np.nan], [15, 36, 34, np.nan]]
    >>> likeliest(np.array(odds)).tolist()
    [4, 11, 6, 0]
    """
    tercile = likeliest_tercile(probabilities)
    highest = probabilities.max(axis=0)
    shade = np.digitize(highest, _LIKELIEST_EDGES[:-1])
    classes = np.where(tercile < 0, _first_class(_NEAR), _first_class(tercile) + shade)
    return np.where(np.isnan(highest), NO_SKILL, classes)


def _first_class(tercile: Any) -> Any:
    """The class of no clear signal of a tercile, or of each in an array, counted from 0."""
    return 1 + _CLASSES_PER_TERCILE * tercile


def _shades(tercile: str, meaning: str, count: int) -> list[str]:
    """So many colours of a tercile, from pale to dark."""
    if tercile == "near":
        palette = _PURPLES if meaning == "rain" else _LIMES
        return colours.sampled(palette, np.linspace(0, 1, count))
    places = np.linspace(colours.PALEST_PLACE, colours.DARKEST_PLACE, count)
    if tercile == "below":
        places = 1 - places
    return colours.sampled(colours.diverging_palette(meaning), places)


def likeliest_style(_: np.ndarray, meaning: str) -> Look:
    """The classes of `likeliest`: a ramp for each tercile, no clear signal, and no skill."""
    edges = _LIKELIEST_EDGES
    ranges = [f"{low} to {high}%" for low, high in zip(edges, edges[1:-1])]
    ranges.append(f"{edges[-2]}% or more")
    entries: list[tuple[int, str, str]] = []
    ramps = []
    for number, tercile in enumerate(CLASSES):
        classes = [_first_class(number) + shade for shade in range(1, _CLASSES_PER_TERCILE)]
        labels = [f"{tercile} normal, {percents}" for percents in ranges]
        entries += zip(classes, _shades(tercile, meaning, len(classes)), labels)
        ramps.append(Ramp(f"{tercile.title()} normal (%)", classes, list(edges)))
    for number in range(len(CLASSES)):
        entries.append((_first_class(number), colours.NEUTRAL, _NO_SIGNAL_WORDS))
    entries.append((NO_SKILL, colours.NO_RESULT, NO_SKILL_WORDS))
    values, class_colours, class_labels = map(list, zip(*entries))
    return Look("classes", values, class_colours, class_labels, ramps=ramps)


def _odds_style(tercile: str) -> Style:
    """The style of one tercile's probability. Odds that are not clearly raised have no colour."""

    def style(_: np.ndarray, meaning: str) -> Look:
        shades = _shades(tercile, meaning, len(_ODDS_EDGES) - 2)
        return Look("steps", list(_ODDS_EDGES), [colours.NEUTRAL, *shades])

    return style


ODDS = [_odds_style(tercile) for tercile in CLASSES]  # for bands below, near and above

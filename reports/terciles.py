"""Tercile maps as weather services draw them: the likeliest third, shaded by its probability."""

from __future__ import annotations

import numpy as np

from ..core.methods.outlook.terciles import likeliest_tercile
from ..results import colours
from ..results.looks import Look, Style, sequential

_TERCILES = ("below", "near", "above")
_PERCENT_EDGES = (40, 50, 60, 70)  # between the shades of a tercile
_SHADES = len(_PERCENT_EDGES) + 1
_GREYS = ("#e6e6e6", "#b0b0b0", "#707070")
_PURPLES = ("#dadaeb", "#9e9ac8", "#54278f")  # ColorBrewer's


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Class each cell by its likeliest tercile and that tercile's probability.

    Classes 1 to 5 are below normal, 6 to 10 near and 11 to 15 above, each with rising probability.
    Class 0 has no forecast, or even odds.

    probabilities: (3, cells) in percent, for below, near and above normal.

    >>> likeliest(np.array([[65, 30, np.nan], [20, 34, np.nan], [15, 36, np.nan]])).tolist()
    [4, 11, 0]
    """
    tercile = likeliest_tercile(probabilities)
    shade = np.digitize(probabilities.max(axis=0), _PERCENT_EDGES)
    classes = 1 + _SHADES * tercile + shade
    return np.where(tercile < 0, 0, classes)


def _palettes(meaning: str) -> dict[str, tuple[str, ...]]:
    """The colours of each tercile, from pale to dark."""
    ramp = colours.DRY_WET if meaning == "rain" else colours.DIVERGING
    return {"below": ramp[4:0:-1], "near": _GREYS, "above": ramp[6:10]}


def likeliest_style(_: np.ndarray, meaning: str) -> Look:
    """The colours and labels of the classes of `likeliest`."""
    inner = [f"{low} to {high}%" for low, high in zip(_PERCENT_EDGES, _PERCENT_EDGES[1:])]
    ranges = [f"under {_PERCENT_EDGES[0]}%", *inner, f"{_PERCENT_EDGES[-1]}% or more"]
    shades = []
    labels = []
    for tercile, palette in _palettes(meaning).items():
        shades += colours.sampled(palette, np.linspace(0, 1, _SHADES))
        labels += [f"{tercile} normal, {percentages}" for percentages in ranges]
    return Look(
        "classes",
        [*range(1, len(shades) + 1), 0],
        [*shades, "#ffffff"],
        [*labels, "no forecast, or even odds"],
    )


def _odds_style(tercile: str) -> Style:
    """The style of one tercile's probability, from white at 0% to its darkest colour at 100%."""

    def style(sample: np.ndarray, meaning: str) -> Look:
        # Near normal is purple here, as grey would be taken for no data.
        shades = _PURPLES if tercile == "near" else _palettes(meaning)[tercile]
        palette = ("#ffffff", "#ffffff", *shades)
        percent_style = sequential((0, 100), palette)
        return percent_style(sample, meaning)

    return style


ODDS = [_odds_style(tercile) for tercile in _TERCILES]  # for bands below, near and above

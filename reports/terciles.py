"""Tercile maps as weather services draw them: the likeliest third, shaded by its probability."""

from __future__ import annotations

import numpy as np

from ..core.methods.outlook.terciles import leaning
from ..results import colours
from ..results.looks import Look, Style, sequential

_THIRDS = ("below", "near", "above")
_STEPS = (40, 50, 60, 70)  # percent
_GREYS = ("#e6e6e6", "#b0b0b0", "#707070")
_PURPLES = ("#dadaeb", "#9e9ac8", "#54278f")  # ColorBrewer's


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """From (3, cells) in percent to classes: 1 to 5 below, 6 to 10 near, 11 to 15 above, each with
    rising probability; 0 where there is no forecast, or the odds are even.

    >>> likeliest(np.array([[65, 30, np.nan], [20, 34, np.nan], [15, 36, np.nan]])).tolist()
    [4, 11, 0]
    """
    third, step = leaning(probabilities), np.digitize(probabilities.max(axis=0), _STEPS)
    return np.where(third < 0, 0, 1 + (len(_STEPS) + 1) * third + step)


def _palettes(meaning: str) -> list[tuple[str, ...]]:
    """For each third, from pale to dark."""
    ramp = colours.DRY_WET if meaning == "rain" else colours.DIVERGING
    return [ramp[4:0:-1], _GREYS, ramp[6:10]]


def likeliest_style(_: np.ndarray, meaning: str) -> Look:
    inner = [f"{low} to {high}%" for low, high in zip(_STEPS, _STEPS[1:])]
    spans = [f"under {_STEPS[0]}%", *inner, f"{_STEPS[-1]}% or more"]
    places = np.linspace(0, 1, len(spans))
    shades = [shade for one in _palettes(meaning) for shade in colours.sampled(one, places)]
    labels = [f"{third} normal, {span}" for third in _THIRDS for span in spans]
    return Look(
        "classes",
        [*range(1, len(shades) + 1), 0],
        [*shades, "#ffffff"],
        [*labels, "no forecast, or even odds"],
    )


def _odds_style(third: int) -> Style:
    def style(sample: np.ndarray, meaning: str) -> Look:
        shades = _PURPLES if third == 1 else _palettes(meaning)[third]  # grey would be nodata
        palette = ("#ffffff", "#ffffff", *shades)
        return sequential((0, 100), palette)(sample, meaning)

    return style


ODDS = [_odds_style(third) for third in range(3)]  # for bands below, near and above

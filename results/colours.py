"""Colours that the reports and the canvas share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, filterfalse

import numpy as np

from ..core.methods.eomsap.miner import Pattern

# ColorBrewer's RdBu, YlGnBu and BrBG (Cynthia Brewer), which people with colour blindness can read.
DIVERGING = (
    "#053061", "#2166ac", "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7",
    "#fddbc7", "#f4a582", "#d6604d", "#b2182b", "#67001f",
)  # fmt: skip
SEQUENTIAL = ("#ffffd9", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#081d58")
DRY_WET = (
    "#543005", "#8c510a", "#bf812d", "#dfc27d", "#f6e8c3", "#f5f5f5",
    "#c7eae5", "#80cdc1", "#35978f", "#01665e", "#003c30",
)  # fmt: skip
# Where on a diverging palette the first and last step above the neutral class take their colours.
PALEST_PLACE = 0.65
DARKEST_PLACE = 0.95
# For the data's own values, by their meaning: BrBG, RdYlBu, and viridis (Smith and van der Walt).
AMOUNTS = {
    "rain": DRY_WET[3:5] + DRY_WET[6:],
    "temperature": ("#313695", "#74add1", "#e0f3f8", "#fee090", "#f46d43", "#a50026"),
    "": ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"),
}
# The twelve months round a ring whose hue and lightness both change.
CYCLE = (
    "#2f4b9e", "#3f83bd", "#6fb7c9", "#a9d9b8", "#e3eaa0", "#f6cf65",
    "#ee9b45", "#d6603a", "#a83350", "#762064", "#4a1c6b", "#2b2a75",
)  # fmt: skip
RISE = DIVERGING[-2]
DROP = DIVERGING[1]
INK = "#222222"
# Three kinds of "nothing here". The last two are stone and not pure grey, which is how the greens
# of `DRY_WET` look to people who lack the red or the green cones.
NEUTRAL = "#eeeeee"  # a result that is near zero, or normal
NO_RESULT = "#8a8878"  # a cell that was analysed and has no result; opaque, on the canvas too
NO_DATA = "#cbc7b8"  # on a page, a cell that was not analysed; on the canvas it is clear
NO_RESULT_WORDS = "analysed, but no result"  # unless the description's `blank` says more
NO_DATA_WORDS = "outside, or no data"
# From Okabe and Ito's palette. The phases must stand out against the ends of the diverging ramp.
PHASES = {1: "#f0e442", -1: "#009e73"}
# Dots mean significance only. So a cell that defines a component, a centre of action, is a triangle
# that points up if it is in phase and down if not. The marks are matplotlib's.
PHASE_MARKS = {1: "^", -1: "v"}
PHASE_WORDS = {1: "centre of action, in phase", -1: "centre of action, opposite phase"}
# A cell of a compared region: in both, only in the reference's, and only in the other.
SAME = "#009e73"
MISSING = "#e69f00"
EXTRA = "#cc79a7"
# Paul Tol's muted scheme, which people with colour blindness can tell apart.
_MUTED = (
    "#332288", "#ddcc77", "#44aa99", "#cc6677", "#88ccee", "#117733", "#aa4499", "#999933",
    "#882255",
)  # fmt: skip
_DRY = DRY_WET[1]
_WET = DRY_WET[8]
# For association patterns.
_WARM = ("#c1272d", "#f39c34", "#b5508f", "#e8d33f", _DRY, "#f4a6b7", "#ff6a3d", "#6d1a4f")
_COOL = ("#2166ac", _WET, "#5e3c99", "#92c5de", "#1b6e3c", "#a99be0", "#0b2a5b", "#8fcf7a")
# Where those run out, they go on with the colours of clusters from these numbers on.
_FIRST_AFTER_WARM = 7
_FIRST_AFTER_COOL = 1007
_MOST_TINT = 0.7  # the greatest share of white or black in a cluster's colour
_GOLDEN_RATIO = 0.618  # its multiples, less their whole part, spread evenly from 0 to 1


def sampled(palette: Sequence[str], places: np.ndarray) -> list[str]:
    """The colours at `places` from 0 to 1 along a palette.

    >>> sampled(["#000000", "#ff0080"], np.array([0.25]))
    ['#400020']
    """
    channels = np.array(
        [list(bytes.fromhex(colour[1:])) for colour in palette]
    ).T  # red, green, blue
    stops = np.linspace(0, 1, len(palette))
    mixed_channels = [np.interp(places, stops, channel) for channel in channels]
    mixed_colours = np.rint(mixed_channels).astype(int).T.tolist()
    return [f"#{bytes(colour).hex()}" for colour in mixed_colours]


def diverging_palette(meaning: str) -> tuple[str, ...]:
    """From less to more: brown to green for rain, and else blue to red."""
    return DRY_WET if meaning == "rain" else DIVERGING


def reach(values: np.ndarray) -> float:
    """A limit that holds all but the most extreme hundredth of the values' sizes. It is never 0."""
    sizes = np.abs(values[np.isfinite(values)])
    if len(sizes) == 0:
        return 1.0
    limit = float(np.percentile(sizes, 99))
    return limit if limit > 0 else 1.0


def category(number: int) -> str:
    """The colour of a cluster, from 0. Past the ninth, they return lighter and darker by turns."""
    repeat, position = divmod(number, len(_MUTED))
    tint = "#ffffff" if repeat % 2 else "#000000"
    share = _MOST_TINT * ((repeat + 1) // 2 * _GOLDEN_RATIO % 1)
    return sampled([_MUTED[position], tint], np.array([share]))[0]


def _endless(palette: Sequence[str], first_category: int) -> Iterator[str]:
    """A palette, and after it colours that are only told apart."""
    yield from palette
    yield from map(category, count(first_category))


def rise_and_drop(meaning: str) -> tuple[str, str]:
    """The colours of a rise and of a drop: green and brown for rain, and else red and blue."""
    return (_WET, _DRY) if meaning == "rain" else (RISE, DROP)


def by_phase(phases: Sequence[str], red: str, blue: str) -> tuple[str, str]:
    """The colours of an index's high and low `phases`. High is red, unless that is La Niña.

    El Niño is red by convention, and it is the low phase of the SOI. The exchange is its own
    inverse, so given the phases in place of the colours, this gives the red one and the blue one.

    >>> by_phase(("La Niña", "El Niño"), "red", "blue")
    ('blue', 'red')
    """
    return (blue, red) if phases[0] == "La Niña" or phases[1] == "El Niño" else (red, blue)


def pattern_colours(patterns: Iterable[Pattern], meanings: Sequence[str]) -> dict[Pattern, str]:
    """A colour for each association pattern. `meanings` are those of the variables.

    It is warm where rain drops, or without rain where the first variable rises, and else cool.
    The first variable of rain, on its own, is brown or green. Both events share the colours.
    """
    rain_variables = [variable for variable, meaning in enumerate(meanings) if meaning == "rain"]
    reserved: dict[Pattern, str] = {}
    if rain_variables:
        rain = rain_variables[0]
        reserved = {((rain, 1),): _WET, ((rain, -1),): _DRY}
    is_reserved = set(reserved.values()).__contains__
    warm_colours = filterfalse(is_reserved, _endless(_WARM, _FIRST_AFTER_WARM))
    cool_colours = filterfalse(is_reserved, _endless(_COOL, _FIRST_AFTER_COOL))
    colour_by_pattern = {}
    for pattern in dict.fromkeys(patterns):
        if pattern in reserved:
            colour_by_pattern[pattern] = reserved[pattern]
        elif _is_warm(pattern, rain_variables):
            colour_by_pattern[pattern] = next(warm_colours)
        else:
            colour_by_pattern[pattern] = next(cool_colours)
    return colour_by_pattern


def _is_warm(pattern: Pattern, rain_variables: Sequence[int]) -> bool:
    for variable, level in pattern:
        if variable in rain_variables:
            return level < 0
    _, first_level = pattern[0]
    return first_level > 0

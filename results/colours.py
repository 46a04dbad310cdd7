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
RISE, DROP, NEUTRAL, INK = DIVERGING[-2], DIVERGING[1], "#f0f0f0", "#222222"
NO_DATA = "#cfcfcf"
# From Okabe and Ito's palette. The phases must stand out against the ends of the diverging ramp.
PHASES = {1: "#f0e442", -1: "#009e73"}
SAME, MISSING, EXTRA = "#009e73", "#e69f00", "#cc79a7"
# Paul Tol's muted scheme, which people with colour blindness can tell apart.
_MUTED = (
    "#332288", "#ddcc77", "#44aa99", "#cc6677", "#88ccee", "#117733", "#aa4499", "#999933",
    "#882255",
)  # fmt: skip
_DRY, _WET = DRY_WET[1], DRY_WET[8]
_WARM = ("#c1272d", "#f39c34", "#b5508f", "#e8d33f", _DRY, "#f4a6b7", "#ff6a3d", "#6d1a4f")
_COOL = ("#2166ac", _WET, "#5e3c99", "#92c5de", "#1b6e3c", "#a99be0", "#0b2a5b", "#8fcf7a")


def sampled(palette: Sequence[str], places: np.ndarray) -> list[str]:
    """The colours at `places` from 0 to 1 along a palette.

    >>> sampled(["#000000", "#ff0080"], np.array([0.25]))
    ['#400020']
    """
    parts = np.array([list(bytes.fromhex(colour[1:])) for colour in palette]).T
    mixed = [np.interp(places, np.linspace(0, 1, len(palette)), part) for part in parts]
    return [f"#{bytes(one).hex()}" for one in np.rint(mixed).astype(int).T.tolist()]


def reach(values: np.ndarray) -> float:
    """A limit that holds all but the most extreme hundredth of the values' sizes."""
    sizes = np.abs(values[np.isfinite(values)])
    return (float(np.percentile(sizes, 99)) if len(sizes) else 0) or 1.0


def category(number: int) -> str:
    """The colour of a cluster, from 0. Past the ninth, they return lighter and darker by turns."""
    turn, place = divmod(number, len(_MUTED))
    share = 0.7 * ((turn + 1) // 2 * 0.618 % 1)
    return sampled([_MUTED[place], "#ffffff" if turn % 2 else "#000000"], np.array([share]))[0]


def _shades(palette: Sequence[str]) -> Iterator[str]:
    """Past the palette, colours are only told apart."""
    yield from palette
    yield from map(category, count(7 if palette is _WARM else 1007))


def rise_and_drop(meaning: str) -> tuple[str, str]:
    """Green and brown for rain, and else red and blue."""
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
    """Warm where rain drops, or without rain where the first variable rises, and else cool.

    The first variable of rain, on its own, is brown or green. Both events share the colours.
    """
    rains = [variable for variable, meaning in enumerate(meanings) if meaning == "rain"]
    own: dict[Pattern, str] = {}
    if rains:
        own = {((rains[0], 1),): _WET, ((rains[0], -1),): _DRY}
    taken = set(own.values())
    palettes = {
        warmth: filterfalse(taken.__contains__, _shades(palette))
        for warmth, palette in ((1, _WARM), (-1, _COOL))
    }
    found = {}
    for pattern in dict.fromkeys(patterns):
        warmth = next((-level for one, level in pattern if one in rains), pattern[0][1])
        found[pattern] = own.get(pattern) or next(palettes[warmth])
    return found

"""Stepped colours for figures, from the same looks as the canvas has."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, to_hex, to_rgb

from ..results import colours, looks
from ..results.looks import Look

# Maps give these the colours of their data's meaning; elsewhere they are as defined here.
DIVERGING = LinearSegmentedColormap.from_list("diverging", colours.DIVERGING)
AMOUNTS = LinearSegmentedColormap.from_list("amounts", colours.AMOUNTS[""])
BELOW = LinearSegmentedColormap.from_list("below", colours.DIVERGING[5::-1])
ABOVE = LinearSegmentedColormap.from_list("above", colours.DIVERGING[5:])
_OF_RAIN = {"below": colours.DRY_WET[5::-1], "above": colours.DRY_WET[5:]}
# These keep their colours.
NEUTRAL = LinearSegmentedColormap.from_list("neutral", colours.DIVERGING)
DRY_WET = LinearSegmentedColormap.from_list("dry to wet", colours.DRY_WET)
SEQUENTIAL = LinearSegmentedColormap.from_list("sequential", colours.SEQUENTIAL)


def on_white(colour: str) -> tuple[float, ...]:
    """A look's colour as it shows on paper.

    >>> on_white("#00123456"), on_white("#ff0000")
    ((1.0, 1.0, 1.0), (1.0, 0.0, 0.0))
    """
    cover = int(colour[1:-6] or "ff", 16) / 255
    return tuple(cover * part + (1 - cover) for part in to_rgb(f"#{colour[-6:]}"))


class Stepped(ListedColormap):
    """The colours of a look."""

    def __init__(self, look: Look) -> None:
        super().__init__([on_white(colour) for colour in look.colours])
        self.look = look

    def paint(self, values: np.ndarray) -> np.ndarray:
        """(values, 4) bytes; clear for NaN, and for what is in no class."""
        edges, known = np.array(self.look.values, float), ~np.isnan(values)
        if self.look.kind == "steps":
            places = np.searchsorted(edges[1:-1], values)
        else:
            order = np.argsort(edges)
            places = order[np.searchsorted(edges[order], values).clip(max=len(edges) - 1)]
            known &= edges[places] == values
        palette = np.rint(255 * self(np.arange(self.N))).astype(np.uint8)
        return np.asarray(palette[places] * known[:, None])


def stepped(
    ramp: Colormap, limits: tuple[float, float], values: np.ndarray, meaning: str
) -> Colormap:
    """A smooth ramp in round steps that hold the `limits`. A list of colours stays as it is."""
    if isinstance(ramp, ListedColormap):
        return ramp
    low, high = map(float, limits)
    if ramp is DIVERGING or ramp is NEUTRAL:
        style = looks.diverging((high - low) / 2, (high + low) / 2, ramp is NEUTRAL)
    elif ramp is AMOUNTS:
        style = looks.sequential()
    else:
        own = _OF_RAIN.get(ramp.name) if meaning == "rain" else None
        style = looks.sequential((low, high), own or [to_hex(ramp(n / 30)) for n in range(31)])
    return Stepped(style(values, meaning))

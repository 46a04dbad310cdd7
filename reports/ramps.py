"""Stepped colours for figures, from the same looks as the canvas has."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, ListedColormap, to_hex, to_rgb

from ..results import colours, looks
from ..results.looks import Look
from . import terciles

# On a map, these ramps take the colours of what the data are of. Elsewhere they are as here.
DIVERGING = LinearSegmentedColormap.from_list("diverging", colours.DIVERGING)
AMOUNTS = LinearSegmentedColormap.from_list("amounts", colours.AMOUNTS[""])
BELOW = LinearSegmentedColormap.from_list("below", colours.DIVERGING[5::-1])
ABOVE = LinearSegmentedColormap.from_list("above", colours.DIVERGING[5:])
# These ramps always keep their colours.
NEUTRAL = LinearSegmentedColormap.from_list("neutral", colours.DIVERGING)
SEQUENTIAL = LinearSegmentedColormap.from_list("sequential", colours.SEQUENTIAL)


def diverging_ramp(meaning: str) -> Colormap:
    """The smooth ramp of what the data are of, for a chart that is no map."""
    return LinearSegmentedColormap.from_list("by meaning", colours.diverging_palette(meaning))


def on_white(colour: str) -> tuple[float, ...]:
    """The red, green and blue that a colour, #rrggbb or #aarrggbb, shows on white paper.

    >>> on_white("#00123456"), on_white("#ff0000")
    ((1.0, 1.0, 1.0), (1.0, 0.0, 0.0))
    """
    alpha = colour[1:-6]
    opacity = int(alpha, 16) / 255 if alpha else 1.0
    channels = to_rgb(f"#{colour[-6:]}")
    return tuple(opacity * channel + (1 - opacity) for channel in channels)


class Stepped(ListedColormap):
    """The colours of a look, as a matplotlib colour map."""

    def __init__(self, look: Look) -> None:
        super().__init__([on_white(colour) for colour in look.colours])
        self.look = look

    def paint(self, values: np.ndarray) -> np.ndarray:
        """The RGBA bytes of values, (values, 4). NaN is clear, and so is a value in no class."""
        levels = np.array(self.look.values, float)
        valid = ~np.isnan(values)
        if self.look.kind == "steps":
            inner_edges = levels[1:-1]  # so the end steps take all that lies beyond them
            indices = np.searchsorted(inner_edges, values)
        else:
            # Each value is looked up among the sorted classes, and must then equal the one found.
            order = np.argsort(levels)
            indices = np.searchsorted(levels[order], values)
            indices = order[indices.clip(max=len(levels) - 1)]
            valid &= levels[indices] == values
        rgba = self(np.arange(self.N))  # of each colour, from 0 to 1
        palette = np.rint(255 * rgba).astype(np.uint8)
        return np.asarray(palette[indices] * valid[:, None])


def stepped(
    ramp: Colormap, limits: tuple[float, float], values: np.ndarray, meaning: str
) -> Colormap:
    """Cut a smooth ramp into round steps that hold the `limits`. A list of colours stays as it is.

    values: those to be drawn. The steps of `AMOUNTS` fit them, and not the limits. `BELOW` and
        `ABOVE` are for odds in percent, and have the steps of those on the canvas.
    meaning: what the data are of, such as 'rain'.
    """
    if isinstance(ramp, ListedColormap):
        return ramp
    low, high = map(float, limits)
    if ramp is DIVERGING or ramp is NEUTRAL:
        half_range = (high - low) / 2
        middle = (high + low) / 2
        style = looks.diverging(half_range, middle, ramp is NEUTRAL)
    elif ramp is AMOUNTS:
        style = looks.sequential()
    elif ramp is BELOW or ramp is ABOVE:
        below, _, above = terciles.ODDS
        style = below if ramp is BELOW else above
    else:
        palette = [to_hex(ramp(n / 30)) for n in range(31)]
        style = looks.sequential((low, high), palette)
    return Stepped(style(values, meaning))

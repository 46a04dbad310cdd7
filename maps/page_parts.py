"""The parts of a planned page, as plain data for a painter.

Lengths are in inches from the page's upper left corner, and the sizes of fonts in points.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..results.looks import Look
from .drawing_parts import LINE_SPACING, Box, Group, Text  # noqa: F401
from .sheet import Panel


class PlacedPanel(NamedTuple):
    """A panel, the box of its map, and its caption. The graticule's labels go outside the box."""

    panel: Panel
    box: Box
    caption: Text
    overlays: Sequence[Group] = ()


class ColourBar(NamedTuple):
    """A horizontal bar of steps. Its numbers go between its box and its label."""

    look: Look
    box: Box
    label: Text


class Key(NamedTuple):
    """What a legend explains. `symbol` is 'box', 'line', 'point', or empty for none."""

    symbol: str
    colour: str
    label: str


class LegendEntry(NamedTuple):
    """A key on the page. `box` holds its symbol."""

    key: Key
    box: Box
    label: Text


class PagePlan(NamedTuple):
    """Everything on a page, from the top down.

    small_font: the size of the numbers on graticules, colour bars and classes.
    """

    width: float
    height: float
    title: Text
    period: Text
    panels: Sequence[PlacedPanel]
    colour_bars: Sequence[ColourBar]
    legend: Sequence[LegendEntry]
    notes: Text
    small_font: float
    groups: Sequence[Group] = ()

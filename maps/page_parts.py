"""The parts of a planned page, as plain data for a painter.

Lengths are in inches from the page's upper left corner, and the sizes of fonts in points.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..results.looks import Look
from .sheet import Panel

LINE_SPACING = 1.35  # times the size of the font


class Box(NamedTuple):
    """A rectangle on the page."""

    left: float
    top: float
    width: float
    height: float

    @property
    def bottom(self) -> float:
        """The distance of the lower edge from the top of the page."""
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y of the middle."""
        return self.left + self.width / 2, self.top + self.height / 2


class Text(NamedTuple):
    """A block of text, which may be empty.

    content: the text with a line break between paragraphs only, for a painter that wraps it.
    rows: the same text, wrapped to the box.
    """

    content: str
    rows: Sequence[str]
    box: Box
    size: float
    bold: bool = False
    centred: bool = False
    spacing: float = LINE_SPACING


class PlacedPanel(NamedTuple):
    """A panel, the box of its map, and its caption. The graticule's labels go outside the box."""

    panel: Panel
    box: Box
    caption: Text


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

"""A planned page, as plain data for a painter.

Lengths are in inches from the page's upper left corner, and the sizes of fonts in points.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .drawing_parts import Box, Group
from .sheet import Panel


class PlacedPanel(NamedTuple):
    """A panel and the box of its map. The graticule's labels go outside the box.

    overlays: all that goes over its cells and dots, the lowest first. A group that every panel has
        is one object.
    """

    panel: Panel
    box: Box
    overlays: Sequence[Group]


class PagePlan(NamedTuple):
    """Everything on a page.

    groups: all but the maps, each with a name of its own.
    small_font: the size of the numbers on graticules.
    """

    width: float
    height: float
    panels: Sequence[PlacedPanel]
    groups: Sequence[Group]
    small_font: float

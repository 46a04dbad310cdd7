"""The few kinds of parts that everything on a sheet is drawn with, apart from a map's cells.

On the page, points are in inches from its upper left corner. On a map they are in the frame's
coordinates: degrees within the frame's own longitudes, or a projected grid's units. There they are
already cut to the frame and into short pieces, so a painter has only to project each point.

Widths of lines, and sizes of markers and fonts, are in points. Colours are #rrggbb.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Union

import numpy as np

from ..results.colours import INK, sampled

LINE_SPACING = 1.35  # times the size of the font
MARKER_SHAPES = ("circle", "square", "star", "triangle", "triangle down", "cross")


class Box(NamedTuple):
    """A rectangle on the page."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """The distance of the right edge from the left of the page."""
        return self.left + self.width

    @property
    def bottom(self) -> float:
        """The distance of the lower edge from the top of the page."""
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        """The x and y of the middle."""
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def ring(self) -> np.ndarray:
        """The corners as a closed ring, (5, 2)."""
        x = [self.left, self.right, self.right, self.left, self.left]
        y = [self.top, self.top, self.bottom, self.bottom, self.top]
        return np.column_stack([x, y])


class Text(NamedTuple):
    """A block of text on the page, which starts at the top of its box.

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


class Lines(NamedTuple):
    """Lines of one kind.

    points: (points, 2), with a row of NaN between lines.
    halo: whether they have a white edge, so that they show on any colour.
    """

    points: np.ndarray
    colour: str
    width: float
    dashed: bool = False
    halo: bool = False


class Polygons(NamedTuple):
    """Areas of one colour, with an outline unless `edge` is empty.

    polygons: each is a list of closed rings, (points, 2): the outer one, and then its holes, which
        wind the other way. Those on the page have no holes.
    """

    polygons: Sequence[Sequence[np.ndarray]]
    fill: str
    edge: str = ""
    width: float = 0.35


class Markers(NamedTuple):
    """Symbols at `points`, (points, 2). `shape` is one of `MARKER_SHAPES`, and `size` its width."""

    points: np.ndarray
    fill: str
    edge: str = INK
    size: float = 4.0
    shape: str = "circle"


class Tags(NamedTuple):
    """Short texts on a map, each centred on one of `points`, (texts, 2), with a white halo."""

    points: np.ndarray
    texts: Sequence[str]
    size: float


Part = Union[Text, Lines, Polygons, Markers, Tags]


class Group(NamedTuple):
    """Parts that belong together, such as 'Legend' or 'Borders', to be painted in their order.

    A group on the page has no `Tags`, and one on a map has no `Text`.
    """

    name: str
    parts: Sequence[Part]


class Block(NamedTuple):
    """Parts of a page that are laid out from (0, 0), before it is known where they will go."""

    parts: Sequence[Part] = ()
    height: float = 0.0

    def at(self, left: float, top: float) -> list[Part]:
        """The parts, moved so that the block starts at a point of the page."""
        return [_moved(part, left, top) for part in self.parts]


def _moved(part: Part, right: float, down: float) -> Part:
    if isinstance(part, Text):
        box = part.box._replace(left=part.box.left + right, top=part.box.top + down)
        return part._replace(box=box)
    shift = np.array([right, down])
    if isinstance(part, Polygons):
        polygons = [[ring + shift for ring in rings] for rings in part.polygons]
        return part._replace(polygons=polygons)
    return part._replace(points=part.points + shift)


def on_paper(colour: str) -> str:
    """The opaque colour that a look's, which may be #aarrggbb, shows on white paper.

    >>> on_paper("#00123456"), on_paper("#ff0000")
    ('#ffffff', '#ff0000')
    """
    alpha = colour[1:-6]
    opacity = int(alpha, 16) / 255 if alpha else 1.0
    return sampled(["#ffffff", f"#{colour[-6:]}"], np.array([opacity]))[0]

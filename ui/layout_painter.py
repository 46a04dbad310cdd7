"""Paints the parts of a planned page as the items of a QGIS layout.

`maps/page_plan.py` says what goes where, in inches. They become millimetres as items are placed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from qgis.core import (
    QgsLayoutItem,
    QgsLayoutItemGroup,
    QgsLayoutItemLabel,
    QgsLayoutItemMarker,
    QgsLayoutItemPolygon,
    QgsLayoutItemPolyline,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsPrintLayout,
    QgsUnitTypes,
)
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QFont, QFontMetricsF, QPolygonF

from ..maps.drawing_parts import Box, Group, Lines, Markers, Part, Polygons, Text
from ..maps.page_plan import MM_PER_INCH
from ..maps.typesetting import POINTS_PER_INCH, Typesetter
from .layout_symbols import symbol_of, text_format

_MEASURING_PIXELS = 100  # text is measured at this size, and scaled
_SPARE_WIDTH = 1.05  # so that QGIS breaks no line earlier than the plan does


class QtTypesetter(Typesetter):
    """Measures text in QGIS's font."""

    def width(self, text: str, size: float, bold: bool = False) -> float:
        """The width of one row of text, in inches, with a little to spare."""
        font = QFont()
        font.setPixelSize(_MEASURING_PIXELS)
        font.setBold(bold)
        ems = float(QFontMetricsF(font).horizontalAdvance(text)) / _MEASURING_PIXELS
        return ems * size / POINTS_PER_INCH * _SPARE_WIDTH


def escape_expressions(text: str) -> str:
    """Keep a layout's label from running [% expressions %] and filling in $CURRENT_DATE.

    >>> escape_expressions("[% 1+1 %]")
    "[% '[' %]% 1+1 %]"
    """
    return re.sub(r"\[(?=%)|\$(?=CURRENT_DATE)", r"[% '\g<0>' %]", text)


def pieces_of(points: np.ndarray) -> list[np.ndarray]:
    """The runs of two or more points between rows of NaN."""
    is_valid = np.isfinite(points).all(axis=1)
    changes = np.flatnonzero(np.diff(is_valid, prepend=False, append=False))
    return [points[start:end] for start, end in changes.reshape(-1, 2) if end - start > 1]


class PagePainter:
    """Adds items to an empty layout, whose page it gives a width and a height."""

    def __init__(self, layout: QgsPrintLayout, width: float, height: float) -> None:
        self.layout = layout
        page_size = QgsLayoutSize(width * MM_PER_INCH, height * MM_PER_INCH)
        layout.pageCollection().page(0).setPageSize(page_size)

    def add_group(self, group: Group) -> None:
        """Add a group's parts, under its name in the layout's list of items."""
        items = []
        for part in group.parts:
            items += self._add_part(part)
        self.gather(group.name, items)

    def gather(self, name: str, items: Sequence[QgsLayoutItem]) -> None:
        """Give a name to an item, or to a new group of several."""
        if len(items) == 1:
            items[0].setId(name)
        elif items:
            group = QgsLayoutItemGroup(self.layout)
            group.setId(name)
            self.layout.addLayoutItem(group)
            for item in items:
                group.addItem(item)

    def place(self, item: QgsLayoutItem, box: Box) -> None:
        """Add an item that fills a box."""
        left, top, width, height = (length * MM_PER_INCH for length in box)
        self.layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(width, height))
        item.attemptMove(QgsLayoutPoint(left, top))

    def add_text(self, text: Text) -> QgsLayoutItemLabel:
        """Add a label. QGIS wraps it, so that it can be edited."""
        label = QgsLayoutItemLabel(self.layout)
        lettering = text_format(text.size, text.bold)
        if hasattr(lettering, "setLineHeightUnit"):  # from QGIS 3.28
            lettering.setLineHeightUnit(QgsUnitTypes.RenderUnit.RenderPoints)
            lettering.setLineHeight(text.spacing * text.size)
        if hasattr(label, "setTextFormat"):  # from QGIS 3.24
            label.setTextFormat(lettering)
        else:
            font = lettering.font()
            font.setPointSizeF(text.size)
            label.setFont(font)
            label.setFontColor(lettering.color())
        label.setText(escape_expressions(text.content))
        alignment = Qt.AlignmentFlag.AlignHCenter if text.centred else Qt.AlignmentFlag.AlignLeft
        label.setHAlign(alignment)
        self.place(label, text.box)
        return label

    def _add_part(self, part: Part) -> list[QgsLayoutItem]:
        if isinstance(part, Text):
            return [self.add_text(part)] if part.content else []
        if isinstance(part, Lines):
            pieces = pieces_of(part.points)
            return [self._add_shape(QgsLayoutItemPolyline, piece, part) for piece in pieces]
        if isinstance(part, Polygons):
            rings = [polygon[0][:-1] for polygon in part.polygons]  # QGIS closes them itself
            return [self._add_shape(QgsLayoutItemPolygon, ring, part) for ring in rings]
        if isinstance(part, Markers):
            return [self._add_marker(x, y, part) for x, y in part.points.tolist()]
        raise TypeError(f"A page cannot hold {type(part).__name__}.")

    def _add_shape(self, kind: Any, points: np.ndarray, part: Lines | Polygons) -> QgsLayoutItem:
        nodes = [QPointF(x, y) for x, y in (points * MM_PER_INCH).tolist()]
        item = kind(QPolygonF(nodes), self.layout)
        item.setSymbol(symbol_of(part))
        self.layout.addLayoutItem(item)
        return item

    def _add_marker(self, x: float, y: float, part: Markers) -> QgsLayoutItem:
        item = QgsLayoutItemMarker(self.layout)
        item.setSymbol(symbol_of(part))
        self.layout.addLayoutItem(item)
        item.attemptMove(QgsLayoutPoint(x * MM_PER_INCH, y * MM_PER_INCH))  # by its middle
        return item

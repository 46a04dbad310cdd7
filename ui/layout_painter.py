"""Paints the plan of a sheet's page as the items of a QGIS layout.

`maps/page_plan.py` says what goes where, in inches. They become millimetres as items are placed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsLayoutItem,
    QgsLayoutItemGroup,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPolygon,
    QgsLayoutItemShape,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsMapLayer,
    QgsPrintLayout,
    QgsRectangle,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QColor, QFont, QFontMetricsF, QPolygonF

from ..maps.colour_bars import step_outlines, step_ticks
from ..maps.frames import Frame
from ..maps.graticule import MERIDIAN, PARALLEL, Graticule, Label
from ..maps.page_parts import LINE_SPACING, Box, ColourBar, LegendEntry, PagePlan, Text
from ..maps.page_plan import MM_PER_INCH
from ..maps.projections import Equirectangular
from ..maps.typesetting import POINTS_PER_INCH, Typesetter
from ..results import colours
from .backdrop import GRATICULE
from .layout_layers import SheetLayers
from .projections import Projection

_RIM_ALLOWANCE = 1.01  # a curved map's item is so much larger, or half its rim would be cut off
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


def map_extent(frame: Frame, projection: Projection | None) -> QgsRectangle:
    """The rectangle that holds a frame: in a projection, or with None in the grid's units."""
    if projection:
        return projection.extent()
    return QgsRectangle(frame.west, frame.south, frame.east, frame.north)


def escape_expressions(text: str) -> str:
    """Keep a layout's label from running [% expressions %] and filling in $CURRENT_DATE.

    >>> escape_expressions("[% 1+1 %]")
    "[% '[' %]% 1+1 %]"
    """
    return re.sub(r"\[(?=%)|\$(?=CURRENT_DATE)", r"[% '\g<0>' %]", text)


class LayoutPainter:
    """Adds the items of a page to an empty layout. All its maps have one frame and graticule."""

    def __init__(
        self,
        layout: QgsPrintLayout,
        frame: Frame,
        projection: Projection | None,
        graticule: Graticule,
    ) -> None:
        self._layout = layout
        self._frame = frame
        self._projection = projection
        self._graticule = graticule

    def paint(self, plan: PagePlan, layers: SheetLayers) -> None:
        """Size the page and add every part of the plan, each with an id that names it."""
        page_size = QgsLayoutSize(plan.width * MM_PER_INCH, plan.height * MM_PER_INCH)
        self._layout.pageCollection().page(0).setPageSize(page_size)
        self._add_text("Title", plan.title)
        self._add_text("Period", plan.period)
        for index, placed in enumerate(plan.panels):
            self._add_text(f"Caption {index + 1}", placed.caption)
            self._add_map(f"Map {index + 1}", layers.of_map(index), placed.box, plan.small_font)
        for index, bar in enumerate(plan.colour_bars):
            name = f"Colour bar {index + 1}" if index else "Colour bar"
            self._group(name, self._add_colour_bar(bar, plan.small_font))
        if plan.legend:
            self._group("Legend", self._add_legend(plan.legend))
        self._add_text("Notes", plan.notes)

    def _place(self, item: QgsLayoutItem, name: str, box: Box) -> None:
        left, top, width, height = (length * MM_PER_INCH for length in box)
        item.setId(name)
        self._layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(width, height))
        item.attemptMove(QgsLayoutPoint(left, top))

    def _group(self, name: str, items: Sequence[QgsLayoutItem | None]) -> None:
        group = QgsLayoutItemGroup(self._layout)
        group.setId(name)
        self._layout.addLayoutItem(group)
        for item in items:
            if item is not None:
                group.addItem(item)

    def _add_text(self, name: str, text: Text) -> QgsLayoutItemLabel | None:
        """Add a label, unless the text is empty. QGIS wraps it, so that it can be edited."""
        if not text.content:
            return None
        label = QgsLayoutItemLabel(self._layout)
        text_format = _text_format(text.size, text.bold)
        if hasattr(label, "setTextFormat"):  # from QGIS 3.24
            label.setTextFormat(text_format)
        else:
            font = text_format.font()
            font.setPointSizeF(text.size)
            label.setFont(font)
        label.setText(escape_expressions(text.content))
        alignment = Qt.AlignmentFlag.AlignHCenter if text.centred else Qt.AlignmentFlag.AlignLeft
        label.setHAlign(alignment)
        self._place(label, name, text.box)
        return label

    def _add_number(
        self, text: str, size: float, x: float, y: float, right: float, up: float
    ) -> Any:
        """Add a short label at a point, or beside it in the direction of an offset in points."""
        width = QtTypesetter().width(text, size) + 2 / POINTS_PER_INCH
        height = LINE_SPACING * size / POINTS_PER_INCH
        left = x + right / POINTS_PER_INCH + (np.sign(right) - 1) * width / 2
        top = y - up / POINTS_PER_INCH - (np.sign(up) + 1) * height / 2
        box = Box(left, top, width, height)
        label: Any = self._add_text("", Text(text, [text], box, size, centred=True))
        label.setVAlign(Qt.AlignmentFlag.AlignVCenter)
        return label

    def _add_colour_bar(self, bar: ColourBar, font_size: float) -> list[QgsLayoutItem | None]:
        box = bar.box
        step_width = box.width / len(bar.look.colours)
        outlines = step_outlines(bar.look) * (step_width, box.height) + (box.left, box.top)
        items = []
        for outline, colour in zip(outlines * MM_PER_INCH, bar.look.colours):
            corners = dict.fromkeys(map(tuple, outline.tolist()))  # a pointed step has three
            step = QgsLayoutItemPolygon(QPolygonF([QPointF(*xy) for xy in corners]), self._layout)
            step.setSymbol(_outlined_fill(colour))
            self._layout.addLayoutItem(step)
            items.append(step)
        for edge, text in step_ticks(bar.look, box.width, font_size).items():
            x = box.left + edge * step_width
            items.append(self._add_number(text, font_size, x, box.bottom, right=0, up=-2))
        return [*items, self._add_text("Measure", bar.label)]

    def _add_legend(self, entries: Sequence[LegendEntry]) -> list[QgsLayoutItem | None]:
        items = []
        for entry in entries:
            if entry.key.symbol == "box":
                swatch = QgsLayoutItemShape(self._layout)
                swatch.setSymbol(_outlined_fill(entry.key.colour))
                self._place(swatch, "", entry.box)
                items.append(swatch)
            items.append(self._add_text("", entry.label))
        return items

    def _add_map(
        self, name: str, layers: Sequence[QgsMapLayer], box: Box, font_size: float
    ) -> None:
        curved = self._frame.curved
        scale = _RIM_ALLOWANCE if curved else 1
        extent = map_extent(self._frame, self._projection)
        extent.scale(scale)
        item = QgsLayoutItemMap(self._layout)
        self._place(item, name, _scaled(box, scale))
        item.setCrs(layers[-1].crs())
        item.setLayers(list(layers))
        item.setKeepLayerSet(True)
        item.setExtent(extent)
        item.setFrameEnabled(not curved)
        item.setBackgroundColor(QColor(colours.NO_DATA))
        item.setBackgroundEnabled(not curved)
        if curved:  # QGIS's grid cannot follow a curved rim, so the lines are among the layers
            labels = [self._add_degrees(label, box) for label in self._graticule.labels]
            self._group(f"{name}: degrees", labels)
        elif self._graticule.lines:
            item.grids().addGrid(self._map_grid(item, font_size))
            item.updateBoundingRect()

    def _add_degrees(self, label: Label, map_box: Box) -> QgsLayoutItem:
        extent = self._frame.extent
        x = map_box.left + (label.anchor[0] - extent.left) / extent.width * map_box.width
        y = map_box.top + (extent.top - label.anchor[1]) / extent.height * map_box.height
        item = self._add_number(label.line.text, label.size, x, y, label.right, label.up)
        if label.over_data:
            item.setBackgroundColor(QColor(255, 255, 255, 180))
            item.setBackgroundEnabled(True)
        return item

    def _map_grid(self, item: QgsLayoutItemMap, font_size: float) -> QgsLayoutItemMapGrid:
        """QGIS's grid at the graticule's spacing, which follows if the map is moved or zoomed."""
        grid_class: Any = QgsLayoutItemMapGrid
        grid = grid_class("Graticule", item)
        x_step = self._graticule.spacing(MERIDIAN)
        y_step = self._graticule.spacing(PARALLEL)
        flat = self._projection.in_metres if self._projection else None
        if isinstance(flat, Equirectangular):
            # QGIS's grid of degrees breaks at 180°, so this one is in the map's metres.
            x_scale, y_scale = flat.degree_lengths
            x_step *= x_scale
            y_step *= y_scale
            grid.setOffsetX(-flat.central_meridian * x_scale % x_step)
            lon = f"@grid_number / {x_scale} + {flat.central_meridian}"
            grid.setAnnotationExpression(_degrees_expression(lon, f"@grid_number / {y_scale}"))
        else:
            grid.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
            grid.setAnnotationExpression(_degrees_expression("@grid_number", "@grid_number"))
        grid.setIntervalX(x_step)
        grid.setIntervalY(y_step)
        grid.setLineSymbol(GRATICULE.symbol())
        grid.setAnnotationEnabled(True)
        grid.setAnnotationFrameDistance(2)  # or two labels touch at a corner
        grid.setAnnotationFormat(grid_class.AnnotationFormat.CustomFormat)
        grid.setAnnotationTextFormat(_text_format(font_size))
        mode = grid_class.DisplayMode
        side = grid_class.BorderSide
        grid.setAnnotationDisplay(mode.LatitudeOnly, side.Left)
        grid.setAnnotationDisplay(mode.LongitudeOnly, side.Bottom)
        grid.setAnnotationDisplay(mode.HideAll, side.Top)
        grid.setAnnotationDisplay(mode.HideAll, side.Right)
        return grid


def _degrees_expression(lon: str, lat: str) -> str:
    """A QGIS expression that labels a grid's line, as '150°W', from expressions for its degrees."""
    angle = f"if(@grid_axis = 'x', (round({lon}, 3) + 900) % 360 - 180, {lat})"
    hemisphere = "if(@grid_axis = 'x', if(@at < 0, 'W', 'E'), if(@at < 0, 'S', 'N'))"
    text = f"abs(@at) || '°' || if(@at in (0, -180), '', {hemisphere})"
    return f"with_variable('at', round({angle}, 3), {text})"


def _scaled(box: Box, scale: float) -> Box:
    """A box enlarged about its centre."""
    x, y = box.centre
    width = box.width * scale
    height = box.height * scale
    return Box(x - width / 2, y - height / 2, width, height)


def _text_format(size: float, bold: bool = False) -> QgsTextFormat:
    font = QFont()
    font.setBold(bold)
    text_format = QgsTextFormat()
    text_format.setFont(font)
    text_format.setSize(size)
    return text_format


def _outlined_fill(colour: str) -> QgsFillSymbol:
    fill = QgsFillSymbol.createSimple({"outline_color": colours.INK, "outline_width": "0.1"})
    fill.setColor(QColor(colour))
    return fill

"""The map items of a sheet's print layout, with their graticules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayoutItem,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsMapLayer,
    QgsRectangle,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..maps.drawing_parts import LINE_SPACING, Box, Text
from ..maps.graticule import MERIDIAN, PARALLEL, Graticule, Label
from ..maps.projections import Equirectangular
from ..maps.sheet import Sheet
from ..maps.typesetting import POINTS_PER_INCH
from .backdrop import GRATICULE
from .layout_layers import crs_of
from .layout_painter import PagePainter, QtTypesetter
from .layout_symbols import text_format
from .projections import Projection

_RIM_ALLOWANCE = 1.01  # a curved map's item is so much larger, or half its rim would be cut off
_EDGE_ALLOWANCE = 1.0002  # or a line of the graticule on the very edge would lose its label
_DEGREES_GAP_MM = 1.3  # with less, two labels touch at a corner


class MapPainter:
    """Adds a sheet's maps to a page. All have one frame and one graticule.

    projection: None for a projected grid, which is drawn as it is.
    font_size: that of the graticule's degrees.
    """

    def __init__(
        self,
        page: PagePainter,
        sheet: Sheet,
        projection: Projection | None,
        graticule: Graticule,
        font_size: float,
    ) -> None:
        self._page = page
        self._frame = sheet.frame
        self._crs = crs_of(sheet, projection)
        self._ground = sheet.ground
        self._projection = projection
        self._graticule = graticule
        self._font_size = font_size

    def add_map(self, name: str, layers: Sequence[QgsMapLayer], box: Box) -> None:
        """Add a map that draws these layers, the uppermost first, whatever the canvas shows."""
        curved = self._frame.curved
        scale = _RIM_ALLOWANCE if curved else 1
        extent = self._extent()
        extent.scale(scale * _EDGE_ALLOWANCE)
        item = QgsLayoutItemMap(self._page.layout)
        item.setId(name)
        self._page.place(item, _scaled(box, scale))
        item.setCrs(self._crs)
        item.setLayers(list(layers))
        item.setKeepLayerSet(True)
        item.zoomToExtent(extent)
        item.setFrameEnabled(not curved)
        item.setBackgroundColor(QColor(self._ground))
        item.setBackgroundEnabled(not curved)
        if curved:  # QGIS's grid cannot follow a curved rim, so the lines are among the layers
            labels = [self._add_degrees(label, box) for label in self._graticule.labels]
            self._page.gather(f"{name}: degrees", labels)
        elif self._graticule.lines:
            item.grids().addGrid(self._map_grid(item))
            item.updateBoundingRect()

    def _extent(self) -> QgsRectangle:
        if self._projection:
            return self._projection.extent()
        frame = self._frame
        return QgsRectangle(frame.west, frame.south, frame.east, frame.north)

    def _add_degrees(self, label: Label, map_box: Box) -> QgsLayoutItem:
        """Add a label at its anchor, or beside it in the direction of its offset."""
        extent = self._frame.extent
        x = map_box.left + (label.anchor[0] - extent.left) / extent.width * map_box.width
        y = map_box.top + (extent.top - label.anchor[1]) / extent.height * map_box.height
        text = label.line.text
        width = QtTypesetter().width(text, label.size) + 2 / POINTS_PER_INCH
        height = LINE_SPACING * label.size / POINTS_PER_INCH
        left = x + label.right / POINTS_PER_INCH + (np.sign(label.right) - 1) * width / 2
        top = y - label.up / POINTS_PER_INCH - (np.sign(label.up) + 1) * height / 2
        box = Box(left, top, width, height)
        item = self._page.add_text(Text(text, [text], box, label.size, centred=True))
        item.setVAlign(Qt.AlignmentFlag.AlignVCenter)
        if label.over_data:
            item.setBackgroundColor(QColor(255, 255, 255, 180))
            item.setBackgroundEnabled(True)
        return item

    def _map_grid(self, item: QgsLayoutItemMap) -> QgsLayoutItemMapGrid:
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
        grid.setAnnotationFrameDistance(_DEGREES_GAP_MM)
        grid.setAnnotationFormat(grid_class.AnnotationFormat.CustomFormat)
        grid.setAnnotationTextFormat(text_format(self._font_size))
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

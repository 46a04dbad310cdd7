"""A map sheet as a QGIS print layout, in which every part can be edited. Lengths are in mm."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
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
    QgsLayoutItemShape,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLineSymbol,
    QgsMapLayer,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QFont, QFontMetricsF

from ..algorithms.framework.layers import raster_source
from ..algorithms.framework.sheets import all_on_one_sheet, describe
from ..core.space.compass import compass_degrees
from ..gis.read.own_format import STEP_KEY
from ..gis.read.reader import split_uri
from ..maps.sheet import PAPERS, Sheet
from ..results import colours, looks
from .backdrop import round_step
from .canvas import shown_band
from .layout_layers import new_folder, panel_layers
from .projections import RADIUS, Projection
from .standins import in_degrees
from .subjects import metadata_of

_MARGIN, _LINE, _FONT, _TITLE_FONT, _MOST_KEYS = 15, 4.4, 9, 14, 40
_ABOVE, _LEFT, _BELOW, _RIGHT = 7, 12, 6, 5  # around each map
_BAR = 3.8 * _LINE
_PROJECTIONS = {
    "Pacific-centred": "pacific",
    "Equal Earth, Pacific": "pacific",
    "Atlantic-centred": "atlantic",
    "North polar": "north polar",
    "South polar": "south polar",
}
Box = tuple[float, float, float, float]  # left, top, width, height


def choices(layer: QgsRasterLayer, view: str) -> dict[str, str]:
    """For `mapsheet`: all of a result's few like bands, or else the one shown, in the view."""
    metadata = metadata_of(layer)
    ours = metadata and STEP_KEY not in metadata
    return {
        "BANDS": ""
        if ours and all_on_one_sheet(metadata, layer.bandCount())
        else str(shown_band(layer)),
        "PROJECTION": _PROJECTIONS.get(view, "auto") if in_degrees(layer) else "auto",
    }


def literal(text: str) -> str:
    """For a layout's label, which would run [% expressions %] and fill in $CURRENT_DATE.

    >>> literal("[% 1+1 %]")
    "[% '[' %]% 1+1 %]"
    """
    return re.sub(r"\[(?=%)|\$(?=CURRENT_DATE)", r"[% '\g<0>' %]", text)


def add_layout(layer: QgsRasterLayer, view: str) -> tuple[QgsPrintLayout, Path]:
    """To the project, with its layers in a group that is switched off. Also gives their folder."""
    project, asked = QgsProject.instance(), choices(layer, view)
    sheet = describe(raster_source(layer), asked["BANDS"], projection=asked["PROJECTION"])
    frame, folder = sheet.frame, new_folder(split_uri(layer.source())[0])
    parallel = max(-72, min((frame.south + frame.north) / 2, 72))
    projection = None if frame.kind == "layer" else Projection(frame, parallel)
    shared, own, ground = panel_layers(sheet, projection, folder)
    layout, manager = QgsPrintLayout(project), project.layoutManager()
    layout.initializeDefaults()
    names = (sheet.title + f" ({n})" * (n > 1) for n in count(1))
    layout.setName(next(name for name in names if manager.layoutByName(name) is None))
    group = project.layerTreeRoot().addGroup(f"Layout: {layout.name()}")
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    for one in (*shared, *(one for layers in own for one in layers), *ground):
        group.addLayer(project.addMapLayer(one, False))
    _Page(layout, sheet, projection).fill([[*shared, *layers, *ground] for layers in own])
    layout.undoStack().stack().clear()
    manager.addLayout(layout)
    return layout, folder


def _text_format(size: float, bold: bool = False) -> QgsTextFormat:
    text, font = QgsTextFormat(), QFont()
    font.setBold(bold)
    text.setFont(font)
    text.setSize(size)
    return text


def _width(text: str, size: float, bold: bool = False) -> float:
    (font := QFont()).setPixelSize(100)
    font.setBold(bold)
    return float(QFontMetricsF(font).horizontalAdvance(text)) * size / 100 * 25.4 / 72


def _height(text: str, room: float, size: float, bold: bool = False) -> float:
    """With some to spare, as lines break between words."""
    lines = sum(math.ceil(_width(one, size, bold) / (0.9 * room)) for one in text.split("\n"))
    return lines * _LINE * size / _FONT


class _Page:
    def __init__(self, layout: QgsPrintLayout, sheet: Sheet, projection: Projection | None) -> None:
        self._layout, self._sheet, self._projection = layout, sheet, projection
        frame = sheet.frame
        own = QgsRectangle(frame.west, frame.south, frame.east, frame.north)
        self._extent = projection.extent() if projection else own
        if frame.curved:  # or half the rim's line would be cut off
            self._extent.scale(1.01)
        self._aspect = self._extent.height() / self._extent.width()
        self._keys = sheet.keys if sheet.look.kind != "steps" else []
        if (more := len(self._keys) - _MOST_KEYS + 1) > 1:
            self._keys[_MOST_KEYS - 1 :] = [(looks.CLEAR, f"and {more:,} more")]
        self._keys += sheet.blank_keys
        self._notes = "\n".join(sheet.notes)

    def _key_columns(self, room: float) -> int:
        widest = max(_width(label, _FONT) for _, label in self._keys) + 12
        return max(min(int(room / widest), len(self._keys)), 1)

    def _heights(self, room: float) -> tuple[float, float, float, float]:
        """Of the title, the period, the colour bar or keys, and the notes."""
        rows = math.ceil(len(self._keys) / self._key_columns(room)) + 1 if self._keys else 0
        return (
            _height(self._sheet.title, room, _TITLE_FONT, True),
            _height(self._sheet.period, room, _FONT),
            rows * _LINE + _BAR * bool(self._sheet.bars),
            _height(self._notes, room, _FONT - 1),
        )

    def _above(self, across: float) -> float:
        """Room for the longest caption."""
        tallest = max(_height(one.caption, across + _RIGHT, _FONT) for one in self._sheet.panels)
        return _ABOVE + min(max(tallest - _LINE, 0), 2 * _LINE)

    def _across(self, page: Sequence[float], columns: int) -> float:
        room, rows = page[0] - 2 * _MARGIN, math.ceil(len(self._sheet.panels) / columns)
        high = (page[1] - 2 * _MARGIN - sum(self._heights(room))) / rows - _BELOW
        across = max(room / columns - _LEFT - _RIGHT, 10)
        for _ in range(3):  # a narrower map may need another line of caption
            across = max(min(across, (high - self._above(across)) / self._aspect), 10)
        return float(across)

    def fill(self, layers: Sequence[Sequence[QgsMapLayer]]) -> None:
        """The paper is turned if that makes the maps larger."""
        sheet, paper = self._sheet, PAPERS["A4"]
        plans = [(page, n + 1) for page in (paper, paper[::-1]) for n in range(len(layers))]
        page, columns = max(plans, key=lambda plan: self._across(*plan))
        self._layout.pageCollection().page(0).setPageSize(QgsLayoutSize(*page))
        room, across = page[0] - 2 * _MARGIN, self._across(page, columns)
        title, period, legend, notes = self._heights(room)
        above = self._above(across)
        pitch, row = across + _LEFT + _RIGHT, across * self._aspect + above + _BELOW
        maps = row * math.ceil(len(layers) / columns)
        top = max((page[1] - title - period - maps - legend - notes) / 2, _MARGIN)
        self._label("Title", sheet.title, (_MARGIN, top, room, title), _TITLE_FONT, bold=True)
        self._label("Period", sheet.period, (_MARGIN, top + title, room, period))
        top += title + period
        for number, (panel, own) in enumerate(zip(sheet.panels, layers)):
            left = (page[0] - columns * pitch) / 2 + _LEFT + number % columns * pitch
            upper = top + number // columns * row
            self._label(
                f"Caption {number + 1}",
                panel.caption,
                (left, upper + 2, across + _RIGHT, above - 2),
            )
            self._map(
                f"Map {number + 1}", own, (left, upper + above, across, across * self._aspect)
            )
        top += maps
        for number, (look, label) in enumerate(sheet.bars):
            share = room / len(sheet.bars)
            middle = _MARGIN + (number + 0.5) * share + (_LEFT - _RIGHT) / 2
            bar = self._bar(look, label, middle, top + 2, min(0.85 * share, 140))
            self._group("Colour bar" + f" {number + 1}" * bool(number), bar)
        if self._keys:
            self._group("Legend", self._legend(top + _BAR * bool(sheet.bars), room))
        self._label("Notes", self._notes, (_MARGIN, top + legend, room, notes), _FONT - 1)

    def _place(self, item: QgsLayoutItem, name: str, box: Box) -> QgsLayoutItem:
        item.setId(name)
        self._layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(*box[2:]))
        item.attemptMove(QgsLayoutPoint(*box[:2]))
        return item

    def _label(
        self, name: str, text: str, box: Box, size: float = _FONT, bold: bool = False
    ) -> QgsLayoutItemLabel | None:
        if not text:
            return None
        label, look = QgsLayoutItemLabel(self._layout), _text_format(size, bold)
        if hasattr(label, "setTextFormat"):  # QGIS 3.24
            label.setTextFormat(look)
        else:
            (font := look.font()).setPointSizeF(size)
            label.setFont(font)
        label.setText(literal(text))
        return self._place(label, name, box)

    def _swatch(self, colour: str, box: Box) -> QgsLayoutItem:
        shape = QgsLayoutItemShape(self._layout)
        fill = QgsFillSymbol.createSimple({"outline_color": "#222222", "outline_width": "0.1"})
        fill.setColor(QColor(colour))
        shape.setSymbol(fill)
        return self._place(shape, "", box)

    def _group(self, name: str, items: Sequence[QgsLayoutItem | None]) -> None:
        group = QgsLayoutItemGroup(self._layout)
        group.setId(name)
        self._layout.addLayoutItem(group)
        for item in items:
            if item is not None:
                group.addItem(item)

    def _bar(
        self, look: looks.Look, measure: str, middle: float, top: float, long: float
    ) -> list[QgsLayoutItem | None]:
        """Open ends have no number, as their colours go on."""
        step, left = long / len(look.colours), middle - long / 2
        ticks = [looks.number(value) for value in look.values]
        every = math.ceil((max(_width(one, _FONT - 1) for one in ticks) + 2) / step)
        zero = list(look.values).index(0) if 0 in look.values else 0
        labels = [
            self._label("", tick, (left + n * step - 15, top + 3.6, 30, _LINE), _FONT - 1)
            for n, tick in enumerate(ticks)
            if (n - zero) % every == 0 and not (look.open and n in (0, len(ticks) - 1))
        ]
        labels.append(self._label("Measure", measure, (left, top + 8, long, _LINE)))
        for label in labels:
            if label is not None:
                label.setHAlign(Qt.AlignmentFlag.AlignHCenter)
        boxes = ((left + n * step, top, step, 3) for n in count())
        return [*map(self._swatch, look.colours, boxes), *labels]

    def _legend(self, top: float, room: float) -> list[QgsLayoutItem | None]:
        columns, items = self._key_columns(room), []
        for number, (colour, text) in enumerate(self._keys):
            x, y = _MARGIN + number % columns * room / columns, top + number // columns * _LINE
            items.append(self._swatch(colour, (x, y + 0.4, 5, 3)))
            items.append(self._label("", text, (x + 6.5, y, room / columns - 7, _LINE)))
        return items

    def _map(self, name: str, layers: Sequence[QgsMapLayer], box: Box) -> None:
        item, curved = QgsLayoutItemMap(self._layout), self._sheet.frame.curved
        self._place(item, name, box)
        item.setCrs(layers[-1].crs())
        item.setLayers(list(layers))
        item.setKeepLayerSet(True)
        item.setExtent(self._extent)
        item.setFrameEnabled(not curved)
        item.setBackgroundColor(QColor(colours.NO_DATA))
        item.setBackgroundEnabled(not curved)
        if curved and self._projection:
            self._group(f"{name}: degrees", self._rim_labels(self._projection, box))
        elif item.crs().isValid():
            self._graticule(item, box[2])

    def _rim_labels(self, projection: Projection, box: Box) -> list[QgsLayoutItem | None]:
        """Just outside a curved map."""
        frame, extent, scale = projection.frame, self._extent, box[2] / self._extent.width()
        edge = frame.north if frame.pole < 0 else frame.south
        spots: list[tuple[str, float, float]]
        spots = [(compass_degrees(lon, "EW"), lon, edge) for lon in range(-720, 720, 60)]
        spots = [one for one in spots if frame.west < one[1] < frame.east + abs(frame.pole)]
        if frame.pole:  # none at the top, where the caption is
            spots = [one for one in spots if (one[1] - 90 * (1 + frame.pole)) % 360]
        else:
            spots = spots[:: math.ceil(110 / box[2])]
            parallels = (lat for lat in range(-60, 61, 30) if frame.south < lat < frame.north)
            spots += [(compass_degrees(lat, "NS"), frame.west, lat) for lat in parallels]
        labels: list[QgsLayoutItem | None] = []
        for text, lon, lat in spots:
            x, y = map(float, projection.forward(np.array(float(lon)), np.array(float(lat))))
            out = (0.0, -1.0) if lat == edge else (-1.0 - abs(lat) / 200, 0.0)
            if frame.pole:
                out = x / math.hypot(x, y), y / math.hypot(x, y)
            across = box[0] + (x - extent.xMinimum()) * scale + 5 * out[0]
            down = box[1] + (extent.yMaximum() - y) * scale - 3 * out[1]
            if label := self._label("", text, (across - 6, down - 2, 12, 4), _FONT - 2):
                label.setHAlign(Qt.AlignmentFlag.AlignHCenter)
                label.setVAlign(Qt.AlignmentFlag.AlignVCenter)
                labels.append(label)
        return labels

    def _graticule(self, item: QgsLayoutItemMap, across: float) -> None:
        """QGIS's grid of degrees breaks at 180°, so a flat map's is laid out in its own metres."""
        kind: Any = QgsLayoutItemMapGrid
        grid, frame = kind("Graticule", item), self._sheet.frame
        counts = max(int(across / 18), 2), max(int(across * self._aspect / 10), 2)
        if self._projection is None:
            km = self._extent.width() / 1000, self._extent.height() / 1000
            steps = [round_step(size / 90, n) for size, n in zip(km, counts)]
            grid.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
            sides = "@grid_number", "@grid_number"
        else:
            degree = math.radians(RADIUS)
            scales = degree * math.cos(math.radians(self._projection.parallel)), degree
            spans = frame.east - frame.west, frame.north - frame.south
            steps = [round_step(span, n) * scale for span, n, scale in zip(spans, counts, scales)]
            grid.setOffsetX(-frame.middle * scales[0] % steps[0])
            sides = f"@grid_number / {scales[0]} + {frame.middle}", f"@grid_number / {degree}"
        value = f"if(@grid_axis = 'x', (round({sides[0]}, 3) + 900) % 360 - 180, {sides[1]})"
        grid.setAnnotationExpression(
            f"with_variable('at', round({value}, 3), abs(@at) || '°' || if(@at in (0, -180), '', "
            "if(@grid_axis = 'x', if(@at < 0, 'W', 'E'), if(@at < 0, 'S', 'N'))))"
        )
        grid.setIntervalX(steps[0])
        grid.setIntervalY(steps[1])
        grid.setLineSymbol(QgsLineSymbol.createSimple({"color": "80,80,80,130", "width": "0.12"}))
        grid.setAnnotationEnabled(True)
        grid.setAnnotationFrameDistance(2)  # or two labels touch at a corner
        grid.setAnnotationFormat(kind.AnnotationFormat.CustomFormat)
        grid.setAnnotationTextFormat(_text_format(_FONT - 2))
        shown, side = kind.DisplayMode, kind.BorderSide
        for border, mode in (
            (side.Left, shown.LatitudeOnly),
            (side.Bottom, shown.LongitudeOnly),
            (side.Top, shown.HideAll),
            (side.Right, shown.HideAll),
        ):
            grid.setAnnotationDisplay(mode, border)
        item.grids().addGrid(grid)
        item.updateBoundingRect()

"""Coasts, borders and a graticule, as layers for the canvas and for a layout."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsLabelLineSettings,
    QgsLineSymbol,
    QgsPalLayerSettings,
    QgsSingleSymbolRenderer,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.framework import settings
from ..algorithms.framework.features import geometry_of
from ..algorithms.framework.layers import crs_text
from ..core.errors import TeleconnectError
from ..gis.geometry.crs import transform, wgs84
from ..gis.geometry.outlines import world_lines
from ..maps.graticule import Line, meridian, multiples, parallel
from .projections import Projection

_BREAK = np.full((1, 2), np.nan)
_WKB_LITTLE_ENDIAN = 1
_WKB_LINE_STRING = 2
# How many countries of the world map an edge belongs to.
_COAST_SIDES = 1
_BORDER_SIDES = 2
DETAIL = 3  # QGIS can zoom in, so its curves have so many times the pieces that a figure's have


class Pen(NamedTuple):
    """A kind of line: the name of its layer, its colour as QGIS writes it, and its width in mm."""

    name: str
    colour: str
    width: float

    def symbol(self) -> QgsLineSymbol:
        """A new symbol that draws such lines."""
        properties = {"color": self.colour, "width": str(self.width), "joinstyle": "round"}
        return QgsLineSymbol.createSimple(properties)


COASTS = Pen("Coasts", "#333333", 0.2)
BORDERS = Pen("Borders", "#444444", 0.15)
GRATICULE = Pen("Graticule", "80,80,80,130", 0.12)


def line_layer(
    pen: Pen, crs: QgsCoordinateReferenceSystem, lines: Sequence[tuple[str, np.ndarray]]
) -> QgsVectorLayer:
    """A layer in memory. Each of `lines` is a label, and (points, 2) with NaN between pieces."""
    layer = QgsVectorLayer("LineString?crs=EPSG:4326&field=label:string", pen.name, "memory")
    layer.setCrs(crs)
    features = []
    for label, points in lines:
        for piece in _pieces(points):
            feature = QgsFeature(layer.fields())
            feature.setAttributes([label])
            feature.setGeometry(piece)
            features.append(feature)
    layer.dataProvider().addFeatures(features)
    layer.setRenderer(QgsSingleSymbolRenderer(pen.symbol()))
    return layer


def _pieces(points: np.ndarray) -> list[QgsGeometry]:
    """A geometry for each run of two or more points between NaNs."""
    valid = np.isfinite(points).all(axis=1)
    changes = np.flatnonzero(np.diff(valid, prepend=False, append=False))
    pieces = []
    for start, end in changes.reshape(-1, 2).tolist():
        if end - start > 1:
            header = struct.pack("<BII", _WKB_LITTLE_ENDIAN, _WKB_LINE_STRING, end - start)
            pieces.append(geometry_of(header + points[start:end].astype("<f8").tobytes()))
    return pieces


def coasts_and_borders(
    projection: Projection | None, canvas_crs: QgsCoordinateReferenceSystem
) -> list[QgsVectorLayer]:
    """Layers for a canvas that is in a view's projection, or with None in any other system."""
    layers = []
    for pen, sides in ((COASTS, _COAST_SIDES), (BORDERS, _BORDER_SIDES)):
        if projection:
            crs = projection.crs
            points = projection.lines(world_lines(settings.world_map(), sides))
        elif canvas_crs.isValid() and not canvas_crs.isGeographic():
            crs = canvas_crs
            points = _world_lines_in(sides, crs_text(crs), crs.toProj())
        else:  # layers in degrees may lie to either side of -180 to 180
            crs = QgsCoordinateReferenceSystem("EPSG:4326")
            world = np.vstack([world_lines(settings.world_map(), sides), _BREAK])
            points = np.vstack([np.add(world, (shift, 0)) for shift in (-360, 0, 360)])
        layers.append(line_layer(pen, crs, [("", points)]))
    return layers


@lru_cache(maxsize=2)
def _world_lines_in(sides: int, wkt: str, proj: str) -> np.ndarray:
    """The world's lines, cut at the map's edge. QGIS would streak them, or lose those past 180°."""
    points = world_lines(settings.world_map(), sides)
    match = re.search(r"lon_0=(-?[\d.]+)", proj)
    central_meridian = float(match[1]) if match else 0
    from_western_edge = (points[:, 0] - central_meridian + 180) % 360
    jumps = np.flatnonzero(np.abs(np.diff(from_western_edge)) > 180)
    points = np.insert(points, jumps + 1, np.nan, axis=0)
    try:
        return np.column_stack(transform(points[:, 0], points[:, 1], wgs84(), wkt))
    except TeleconnectError:  # a map of another planet
        return _BREAK


def canvas_graticule(projection: Projection) -> QgsVectorLayer:
    """The rim and graticule of a view. Each line is labelled where it comes into sight."""
    lines = [(line.text, line.points) for line in _canvas_lines(projection)]
    layer = line_layer(GRATICULE, projection.crs, [("", projection.rim()), *lines])

    halo = QgsTextBufferSettings()
    halo.setEnabled(True)
    halo.setSize(0.5)
    text_format = QgsTextFormat()
    text_format.setBuffer(halo)
    text_format.setSize(8)
    text_format.setColor(QColor("#333333"))
    labels = QgsPalLayerSettings()
    labels.setFormat(text_format)
    labels.fieldName = "label"
    labels.placement = QgsPalLayerSettings.Placement.Horizontal
    labels.lineSettings().setLineAnchorPercent(0.04)
    labels.lineSettings().setAnchorType(QgsLabelLineSettings.AnchorType.Strict)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
    return layer


def _canvas_lines(projection: Projection) -> list[Line]:
    """Lines at a fixed spacing, as the canvas has no fixed size. Each starts by its label."""
    frame = projection.frame
    longitudes = multiples(60 if frame.kind == "world" else 30, frame.west, frame.east)
    latitudes = multiples(20 if frame.pole else 30, frame.south, frame.north)
    longitudes = longitudes[longitudes < frame.east]
    latitudes = latitudes[(latitudes > frame.south) & (latitudes < frame.north)]
    if frame.pole:
        # Meridians stop short of the pole, and parallels start between two meridians.
        meridian_span = frame._replace(south=max(frame.south, -80), north=min(frame.north, 80))
        parallel_span = frame._replace(west=frame.west + 15, east=frame.east + 15)
    else:
        longitudes = longitudes[longitudes > frame.west]  # the rim is there
        meridian_span = frame
        parallel_span = frame
    meridians = [meridian(meridian_span, lon, projection.in_metres, DETAIL) for lon in longitudes]
    parallels = [parallel(parallel_span, lat, projection.in_metres, DETAIL) for lat in latitudes]
    if frame.pole < 0:  # start at the rim
        meridians = [line._replace(points=line.points[::-1]) for line in meridians]
    return meridians + parallels

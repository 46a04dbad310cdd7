"""Coasts, borders and a graticule, as layers for the canvas and for a layout."""

from __future__ import annotations

import re
import struct
from collections.abc import Sequence
from functools import lru_cache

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
from ..core.space.compass import compass_degrees
from ..gis.geometry.crs import transform, wgs84
from ..gis.geometry.outlines import world_lines
from .projections import Projection

_BREAK = np.full((1, 2), np.nan)
_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60)


def line_layer(
    name: str,
    crs: QgsCoordinateReferenceSystem,
    lines: Sequence[tuple[str, np.ndarray]],
    colour: str,
    width: float,
) -> QgsVectorLayer:
    """Each of `lines` is a label, and points with NaN between its pieces. `width` is in mm."""
    layer = QgsVectorLayer("LineString?crs=EPSG:4326&field=label:string", name, "memory")
    layer.setCrs(crs)
    features = []
    for label, points in lines:
        ends = np.flatnonzero(np.diff(np.isfinite(points).all(axis=1), prepend=False, append=False))
        for first, last in ends.reshape(-1, 2).tolist():
            if last - first > 1:
                features.append(QgsFeature(layer.fields()))
                features[-1].setAttributes([label])
                features[-1].setGeometry(_line(points[first:last]))
    layer.dataProvider().addFeatures(features)
    look = {"color": colour, "width": str(width), "joinstyle": "round"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsLineSymbol.createSimple(look)))
    return layer


def _line(points: np.ndarray) -> QgsGeometry:
    return geometry_of(struct.pack("<BII", 1, 2, len(points)) + points.astype("<f8").tobytes())


@lru_cache(maxsize=2)
def _projected(sides: int, wkt: str, proj: str) -> np.ndarray:
    """The world's lines, cut at the map's edge. QGIS would streak them, or lose those past 180°."""
    points, middle = world_lines(settings.world_map(), sides), re.search(r"lon_0=(-?[\d.]+)", proj)
    lon = (points[:, 0] - (float(middle[1]) if middle else 0) + 180) % 360
    points = np.insert(points, np.flatnonzero(np.abs(np.diff(lon)) > 180) + 1, np.nan, axis=0)
    try:
        return np.column_stack(transform(points[:, 0], points[:, 1], wgs84(), wkt))
    except TeleconnectError:  # a map of another planet
        return _BREAK


def coasts(
    projection: Projection | None, shown_in: QgsCoordinateReferenceSystem | None = None
) -> list[QgsVectorLayer]:
    """Coasts and borders. With no projection they are for a canvas `shown_in` any other CRS."""
    layers, crs = [], projection.crs if projection else QgsCoordinateReferenceSystem("EPSG:4326")
    for name, sides, colour, width in (
        ("Coasts", 1, "#333333", 0.16),
        ("Borders", 2, "#777777", 0.1),
    ):
        points = world_lines(settings.world_map(), sides)
        if projection:
            points = projection.lines(points)
        elif shown_in is not None and shown_in.isValid() and not shown_in.isGeographic():
            crs, points = shown_in, _projected(sides, crs_text(shown_in), shown_in.toProj())
        elif shown_in is not None:
            points = np.vstack(
                [one for x in (-360, 0, 360) for one in (np.add(points, (x, 0)), _BREAK)]
            )
        layers.append(line_layer(name, crs, [("", points)], colour, width))
    return layers


def round_step(span: float, count: int) -> float:
    """Degrees between about `count` lines."""
    return next((step for step in _STEPS if step * count >= span), _STEPS[-1])


def graticule(projection: Projection, across: float = 30, size: float = 8) -> QgsVectorLayer:
    """Meridians `across` degrees apart, labelled in `size` points where they come into view."""
    frame, lines = projection.frame, [("", projection.rim())]
    across, up = 60 if frame.kind == "world" else across, 20 if frame.pole else 30
    lat = np.linspace(
        max(frame.south, -80 if frame.pole else -90), min(frame.north, 80 if frame.pole else 90), 91
    )
    for lon in np.arange(np.ceil(frame.west / across) * across, frame.east, across):
        line = projection.forward(np.full(91, lon), lat[:: frame.pole or 1])
        if frame.pole or lon > frame.west:
            lines.append((compass_degrees(lon, "EW"), np.column_stack(line)))
    along = np.linspace(frame.west, frame.east, 361) + 15 * abs(frame.pole)
    for parallel in range(-(89 // up) * up, 90, up):
        if frame.south < parallel < frame.north:
            line = projection.forward(along, np.full(361, parallel))
            lines.append((compass_degrees(parallel, "NS"), np.column_stack(line)))
    layer = line_layer("Graticule", projection.crs, lines, "80,80,80,130", 0.12)
    labels, text, halo = QgsPalLayerSettings(), QgsTextFormat(), QgsTextBufferSettings()
    halo.setEnabled(True)
    halo.setSize(0.5)
    text.setBuffer(halo)
    text.setSize(size)
    text.setColor(QColor("#333333"))
    labels.setFormat(text)
    labels.fieldName, labels.placement = "label", QgsPalLayerSettings.Placement.Horizontal
    labels.lineSettings().setLineAnchorPercent(0.04)
    labels.lineSettings().setAnchorType(QgsLabelLineSettings.AnchorType.Strict)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    layer.setLabelsEnabled(True)
    return layer

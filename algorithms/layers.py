"""What a run needs from a QGIS layer, as plain data."""

from __future__ import annotations

import math
import os
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ..core import limits
from ..core.calendars import Date
from ..core.errors import TeleconnectError
from ..core.tables.cells import Row
from ..gis.shapes import Shapes
from ..gis.stack import RasterSource
from ..gis.tables import LAYER_SUFFIXES, TableSource, cell_text


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    variant = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL
    return str(crs.toWkt(variant)) if crs.isValid() else ""


def _location(layer: QgsMapLayer) -> tuple[str, str]:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return str(parts.get("path") or ""), str(parts.get("layerName") or "")


def raster_source(layer: QgsRasterLayer) -> RasterSource:
    provider = layer.dataProvider()
    if layer.providerType() != "gdal" or provider is None:
        raise TeleconnectError(f"'{layer.name()}' is not a file. Export it as a GeoTIFF first.")
    nodata = {
        band - 1: [(_bound(one.min(), -math.inf), _bound(one.max(), math.inf)) for one in ranges]
        for band in range(1, layer.bandCount() + 1)
        if (ranges := provider.userNoDataValues(band))
    }
    # Only a CRS that the user assigned overrides the file's.
    crs = "" if layer.crs() == provider.crs() else crs_text(layer.crs())
    return RasterSource(layer.source().split("|")[0], layer.name(), crs, nodata, _band_dates(layer))


def _bound(value: float, if_open: float) -> float:
    return if_open if math.isnan(value) else value


def _band_dates(layer: QgsRasterLayer) -> list[Date]:
    properties = layer.temporalProperties()
    ranges = properties.fixedRangePerBand() if hasattr(properties, "fixedRangePerBand") else {}
    starts = [ranges[band].begin() for band in sorted(ranges)]
    if len(starts) != layer.bandCount() or not all(start.isValid() for start in starts):
        return []
    return [
        Date._make([*start.date().getDate(), start.time().msecsSinceStartOfDay() // 1000])
        for start in starts
    ]


def _text(value: Any) -> str:
    if hasattr(value, "isNull") and value.isNull():
        return ""
    formats = {"QDate": "yyyy-MM-dd", "QDateTime": "yyyy-MM-dd HH:mm:ss"}
    kind = type(value).__name__
    return str(value.toString(formats[kind])) if kind in formats else cell_text(value)


def table_source(layer: QgsVectorLayer) -> TableSource:
    """Text files and workbooks are read afresh, as QGIS takes their first line for the header."""
    path, sheet = _location(layer)
    path = path if layer.providerType() in ("ogr", "delimitedtext") else ""
    own_fields = layer.dataProvider().fields().count() if layer.dataProvider() else 0
    changed = layer.subsetString() or layer.isModified() or layer.fields().count() > own_fields
    if path and not changed and not path.lower().endswith(LAYER_SUFFIXES) and os.path.isfile(path):
        return TableSource(layer.name(), path, sheet)
    limits.enforce(layer.featureCount(), limits.TABLE_ROWS, "rows", "Use a shorter table.")
    rows = [Row(0, layer.fields().names())]
    for number, feature in enumerate(layer.getFeatures(), 1):
        rows.append(Row(number, [_text(value) for value in feature.attributes()]))
    return TableSource(layer.name(), path, sheet, rows)


def shapes_of(layer: QgsVectorLayer) -> Shapes:
    features = [feature for feature in layer.getFeatures() if feature.hasGeometry()]
    if not features:
        raise TeleconnectError(f"'{layer.name()}' has no points or polygons. Choose another layer.")
    fields = {
        name: [_text(feature[column]) for feature in features]
        for column, name in enumerate(layer.fields().names())
    }
    geometries = [bytes(feature.geometry().asWkb()) for feature in features]
    return Shapes(layer.name(), crs_text(layer.crs()), geometries, fields, *_location(layer))

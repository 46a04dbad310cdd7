"""What a run needs from a QGIS layer, as plain data."""

from __future__ import annotations

import math
import os
import re
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ...core.errors import TeleconnectError
from ...core.io.tables.cells import Row
from ...core.runtime import limits
from ...core.time.calendars import Date
from ...gis.geometry.shapes import Shapes
from ...gis.read.excel_1904 import counts_from_1904
from ...gis.read.stack import RasterSource
from ...gis.read.tables import LAYER_SUFFIXES, TableSource, cell_text
from ...gis.read.vectors import layer_name
from ...gis.write.ingredients import Ingredient
from .styles import has_our_dates

_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    variant = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL
    return str(crs.toWkt(variant)) if crs.isValid() else ""


def location(layer: QgsMapLayer) -> Ingredient:
    """The file or database that holds a layer, and its table there."""
    source, provider = layer.source(), layer.providerType()
    if provider == "gdal":
        return Ingredient(source.split("|")[0], "")
    parts = QgsProviderRegistry.instance().decodeUri(provider, source)
    path, table = str(parts.get("path") or ""), str(parts.get("layerName") or "")
    if provider == "ogr" and ("|layerid=" in source or path.lower().endswith(LAYER_SUFFIXES)):
        table = layer_name(path, f"{source}|layerid=0")  # QGIS shows the first, if none is named
    uri = QgsDataSourceUri(source)
    return Ingredient(path or uri.database() or uri.service() or source, table or uri.table())


def layer_sources(layer: QgsMapLayer, project: QgsProject | None) -> list[Ingredient]:
    """Its own, and those of the layers that it joins or queries."""
    layers, found = [layer], []
    for one in layers:
        own, query = location(one), getattr(one, "subsetString", str)()
        found.append(Ingredient(own.path) if "select" in query.lower() else own)
        others = [project.mapLayer(need.layerId()) for need in one.dependencies() if project]
        others += [join.joinLayer() for join in getattr(one, "vectorJoins", list)()]
        if one.providerType() == "virtual":
            parts = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(one.source().encode()))
            found += [Ingredient(part.source()) for part in parts.sourceLayers() if part.source()]
        layers += [other for other in others if other is not None and other not in layers]
    return found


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
    whole = len(starts) == layer.bandCount() and all(start.isValid() for start in starts)
    if not whole or has_our_dates(layer):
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
    """Files are read afresh: QGIS may hold old values, and takes any first line for the header."""
    path, sheet = location(layer)
    path = path if layer.providerType() in ("ogr", "delimitedtext") else ""
    own_fields = layer.dataProvider().fields().count() if layer.dataProvider() else 0
    changed = layer.subsetString() or layer.isModified() or layer.fields().count() > own_fields
    if not changed and os.path.isfile(path):
        return TableSource(layer.name(), path, sheet or "")
    limits.enforce(layer.featureCount(), limits.TABLE_ROWS, "rows", "Use a shorter table.")
    rows = [Row(0, layer.fields().names())]
    for number, feature in enumerate(layer.getFeatures(), 1):
        rows.append(Row(number, [_text(value) for value in feature.attributes()]))
    _refuse_dates_from_1904(layer, rows)
    return TableSource(layer.name(), rows=rows)


def _refuse_dates_from_1904(layer: QgsVectorLayer, rows: list[Row]) -> None:
    """No shift is safe: filters, edits and expressions were made on the dates that QGIS shows."""
    paths = [one.path.split("|")[0] for one in layer_sources(layer, QgsProject.instance())]
    if (book := next(filter(counts_from_1904, paths), None)) and (
        len(paths) > 1 or any(_DATE.match(cell) for row in rows for cell in row.cells)
    ):
        raise TeleconnectError(
            f"'{layer.name()}' is filtered, edited or joined, and '{os.path.basename(book)}' is in "
            "Excel's 1904 date system, whose dates QGIS shows four years early. Give the file "
            "itself to 'Import climate index', and filter or edit the result."
        )


def shapes_of(layer: QgsVectorLayer) -> Shapes:
    features = [feature for feature in layer.getFeatures() if feature.hasGeometry()]
    fields = {
        name: [_text(feature[column]) for feature in features]
        for column, name in enumerate(layer.fields().names())
    }
    geometries = [bytes(feature.geometry().asWkb()) for feature in features]
    return Shapes(layer.name(), crs_text(layer.crs()), geometries, fields)

"""What a run needs from a QGIS layer, as plain data."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QDateTime, QUrl

from ...core.errors import TeleconnectError
from ...core.io.tables.cells import Row
from ...core.runtime import limits
from ...core.time.calendars import Date
from ...gis.geometry.shapes import Shapes
from ...gis.read.excel_1904 import counts_from_1904
from ...gis.read.reader import is_raster
from ...gis.read.stack import RasterSource
from ...gis.read.tables import LAYER_SUFFIXES, TableSource, cell_text
from ...gis.read.vectors import layer_name
from ...gis.write.ingredients import Ingredient, file_in
from .styles import has_our_dates
from .text_tables import text_table_of

_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")
_QT_DATE_FORMATS = {"QDate": "yyyy-MM-dd", "QDateTime": "yyyy-MM-dd HH:mm:ss"}


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """Return a coordinate system as the WKT that GDAL prefers, or nothing if it is invalid."""
    if not crs.isValid():
        return ""
    return str(crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL))


def is_bare_geopackage(layer: QgsMapLayer) -> bool:
    """Return whether a vector layer's source is a GeoPackage's path, with no table named."""
    return bool(layer.providerType() == "ogr" and layer.source().lower().endswith(".gpkg"))


def location(layer: QgsMapLayer) -> Ingredient:
    """Return the file or database that holds a layer, and its table there."""
    source = layer.source()
    provider = layer.providerType()
    if provider == "gdal":
        return Ingredient(_without_options(source), "")
    text_table = text_table_of(layer)
    if text_table:
        return Ingredient(text_table, "")

    parts = QgsProviderRegistry.instance().decodeUri(provider, source)
    path = str(parts.get("path") or "")
    table = str(parts.get("layerName") or "")
    may_hold_several = "|layerid=" in source or path.lower().endswith(LAYER_SUFFIXES)
    if provider == "ogr" and may_hold_several:
        table = layer_name(path, f"{source}|layerid=0")  # QGIS shows the first, if none is named
    uri = QgsDataSourceUri(source)
    place = path or uri.database() or uri.service() or source
    return Ingredient(place, table or uri.table())


def _without_options(source: str) -> str:
    return source.split("|")[0]


def layer_sources(layer: QgsMapLayer, project: QgsProject | None) -> list[Ingredient]:
    """Return the files and tables of a layer, and of all the layers that it joins or queries."""
    layers = [layer]
    sources = []
    for current in layers:  # the list grows as further layers are discovered
        sources += _direct_sources(current)
        linked = _linked_layers(current, project)
        layers += [other for other in linked if other is not None and other not in layers]
    return sources


def _direct_sources(layer: QgsMapLayer) -> list[Ingredient]:
    """Return a layer's file and table, and for a virtual layer, the sources that it embeds."""
    source = location(layer)
    query = layer.subsetString() if hasattr(layer, "subsetString") else ""
    if "select" in query.lower():  # it may read any of the file's tables
        source = Ingredient(source.path)
    sources = [source]
    if layer.providerType() == "virtual":
        url = QUrl.fromEncoded(layer.source().encode())
        embedded = QgsVirtualLayerDefinition.fromUrl(url).sourceLayers()
        sources += [Ingredient(part.source()) for part in embedded if part.source()]
    return sources


def _linked_layers(layer: QgsMapLayer, project: QgsProject | None) -> list[QgsMapLayer | None]:
    """Return the layers that a layer depends on or joins, with None for any that has gone."""
    linked = []
    if project:
        for dependency in layer.dependencies():
            linked.append(project.mapLayer(dependency.layerId()))
    if hasattr(layer, "vectorJoins"):
        linked += [join.joinLayer() for join in layer.vectorJoins()]
    return linked


def raster_source(layer: QgsRasterLayer) -> RasterSource:
    """Return a raster layer's file, with the CRS, nodata and dates that were set in QGIS."""
    provider = layer.dataProvider()
    if layer.providerType() != "gdal" or provider is None:
        raise TeleconnectError(f"'{layer.name()}' is not a file. Export it as a GeoTIFF first.")
    nodata = {}
    for band in range(layer.bandCount()):
        ranges = provider.userNoDataValues(band + 1)
        if ranges:
            nodata[band] = [_range_limits(nodata_range) for nodata_range in ranges]
    # Only a CRS that the user assigned overrides the file's.
    crs = "" if layer.crs() == provider.crs() else crs_text(layer.crs())
    uri = _without_options(layer.source())
    return RasterSource(uri, layer.name(), crs, nodata, _band_dates(layer))


def mesh_source(layer: QgsMapLayer) -> RasterSource | None:
    """Return the raster that a mesh layer's file also is, as a NetCDF or a GRIB file may be.

    QGIS offers such a file as a mesh too, when it is dragged in. None for any other layer.
    """
    if layer.providerType() != "mdal":
        return None
    path = file_in(location(layer).path)
    if not path or not is_raster(path):
        return None
    return RasterSource(path, Path(path).stem)


def _range_limits(nodata_range: QgsRasterRange) -> tuple[float, float]:
    """Return a range's two ends. QGIS marks an open end with NaN."""
    low = nodata_range.min()
    high = nodata_range.max()
    if math.isnan(low):
        low = -math.inf
    if math.isnan(high):
        high = math.inf
    return low, high


def _band_dates(layer: QgsRasterLayer) -> list[Date]:
    """Return the start of each band's temporal range, if the user has set one for every band."""
    properties = layer.temporalProperties()
    if not hasattr(properties, "fixedRangePerBand"):  # an older QGIS
        return []
    ranges = properties.fixedRangePerBand()
    starts = [ranges[band].begin() for band in sorted(ranges)]
    if len(starts) != layer.bandCount():
        return []
    if not all(start.isValid() for start in starts) or has_our_dates(layer):
        return []
    return [_date_of(start) for start in starts]


def _date_of(moment: QDateTime) -> Date:
    year, month, day = moment.date().getDate()
    second = moment.time().msecsSinceStartOfDay() // 1000
    return Date(year, month, day, second)


def _attribute_text(value: Any) -> str:
    """Return a feature's attribute as the text that a table's reader expects."""
    if hasattr(value, "isNull") and value.isNull():
        return ""
    date_format = _QT_DATE_FORMATS.get(type(value).__name__)
    if date_format:
        return str(value.toString(date_format))
    return cell_text(value)


def table_source(layer: QgsVectorLayer) -> TableSource:
    """Return a table layer's file, or its rows if it has none or QGIS shows it altered.

    Files are read afresh: QGIS may hold old values, and takes any first line for the header.
    """
    path, sheet = location(layer)
    is_file = layer.providerType() in ("ogr", "delimitedtext") and os.path.isfile(path)
    is_file = is_file or bool(text_table_of(layer))
    if is_file and not _differs_from_file(layer):
        return TableSource(layer.name(), path, sheet or "")

    limits.enforce(layer.featureCount(), limits.TABLE_ROWS, "rows", "Use a shorter table.")
    rows = [Row(0, layer.fields().names())]
    for number, feature in enumerate(layer.getFeatures(), 1):
        cells = [_attribute_text(value) for value in feature.attributes()]
        rows.append(Row(number, cells))
    _refuse_dates_from_1904(layer, rows)
    return TableSource(layer.name(), rows=rows)


def _differs_from_file(layer: QgsVectorLayer) -> bool:
    """Return whether a layer is filtered, has unsaved edits, or has joined or virtual fields."""
    provider = layer.dataProvider()
    stored_field_count = provider.fields().count() if provider else 0
    has_added_fields = layer.fields().count() > stored_field_count
    return bool(layer.subsetString() or layer.isModified() or has_added_fields)


def _refuse_dates_from_1904(layer: QgsVectorLayer, rows: list[Row]) -> None:
    """Refuse rows whose dates may come from a workbook in Excel's 1904 date system.

    No shift is safe: filters, edits and expressions were made on the dates that QGIS shows.
    """
    sources = layer_sources(layer, QgsProject.instance())
    paths = [_without_options(source.path) for source in sources]
    workbook = next(filter(counts_from_1904, paths), None)
    if not workbook:
        return
    is_joined = len(paths) > 1
    if is_joined or any(map(_has_date, rows)):
        file_name = os.path.basename(workbook)
        raise TeleconnectError(
            f"'{layer.name()}' is filtered, edited or joined, and '{file_name}' is in "
            "Excel's 1904 date system, whose dates QGIS shows four years early. Give the file "
            "itself to 'Import climate index', and filter or edit the result."
        )


def _has_date(row: Row) -> bool:
    return any(map(_DATE.match, row.cells))


def shapes_of(layer: QgsVectorLayer) -> Shapes:
    """Return those features of a layer that have a geometry, with their attributes as text."""
    features = [feature for feature in layer.getFeatures() if feature.hasGeometry()]
    fields = {}
    for column, name in enumerate(layer.fields().names()):
        fields[name] = [_attribute_text(feature[column]) for feature in features]
    geometries = [bytes(feature.geometry().asWkb()) for feature in features]
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    return Shapes(layer.name(), crs_text(layer.crs()), geometries, fields, style.xmlData())

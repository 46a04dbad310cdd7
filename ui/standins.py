"""A layer's copy in a view's projection. The canvas draws it; the project never holds it."""

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsDateTimeRange,
    QgsFeature,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework import settings
from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.styles import RUN_PROPERTY
from ..gis.geometry.crs import is_georeferenced, unit_km, wgs84
from ..gis.geometry.grid import Grid
from ..gis.read.reader import split_uri
from ..gis.write.writer import RasterPlan, RasterWriter
from .projections import Projection

LIVE_PROPERTY = "teleconnect/live"  # marks the explorer's layers, of no run and of no user
LIVE_MAP = "map"  # that property's value for the map itself, and not for its dots or its fill
_MOST_CELLS = 30_000_000
_MOST_FEATURES = 20_000
_LOCAL_PROVIDERS = ("ogr", "memory", "delimitedtext", "spatialite")
_GEOMETRY = QgsWkbTypes.GeometryType
_FINE_CELL = 0.05  # degrees; QGIS keeps more detail of a finer grid than a stand-in would
_FINE_CELL_KM = 5  # the same, for a projected grid
# The attributes by which a raster's style names the bands that it draws.
_BAND_ROLES = ("band", "grayBand", "redBand", "greenBand", "blueBand", "alphaBand")
_NUMPY_TYPES = {
    "Byte": "u1",
    "Int8": "i1",
    "UInt16": "u2",
    "Int16": "i2",
    "UInt32": "u4",
    "Int32": "i4",
    "Float32": "f4",
    "Float64": "f8",
}


def temporary_raster() -> str:
    """An unused path for a GeoTIFF, in a folder that QGIS clears when it exits."""
    return os.path.join(QgsProcessingUtils.tempFolder(), f"map_{uuid.uuid4().hex}.tif")


def discard(path: str) -> None:
    """Delete a temporary raster if that is possible. Windows keeps it while it is drawn."""
    with suppress(OSError):
        os.remove(path)


def modified_time(layer: QgsMapLayer) -> float:
    """The time at which a layer's file was last modified, or 0 if it has none."""
    with suppress(OSError):
        return os.path.getmtime(split_uri(layer.source().split("|")[0])[0])
    return 0.0


def in_degrees(layer: QgsMapLayer) -> bool:
    """Whether a layer's coordinates are plain longitudes and latitudes.

    QGIS gives many NetCDF layers no coordinate system, so those are known by their extent.
    """
    extent = layer.extent()
    crs = layer.crs()
    farthest_x = max(-extent.xMinimum(), extent.xMaximum())
    farthest_y = max(-extent.yMinimum(), extent.yMaximum())
    unrotated = crs.isGeographic() and "ob_tran" not in crs.toProj()
    return bool(farthest_x < 541 and farthest_y < 96 and (unrotated or not crs.isValid()))


def is_our_shapes(layer: QgsVectorLayer) -> bool:
    """Whether a layer is a run's, or the explorer's, or QGIS's world map."""
    is_world_map = layer.source().startswith(settings.world_map())
    is_ours = layer.customProperty(RUN_PROPERTY) or layer.customProperty(LIVE_PROPERTY)
    return bool(is_ours or is_world_map)


def needs_stand_in(layer: QgsMapLayer) -> bool:
    """Whether every view redraws a layer itself, and does not leave it to QGIS.

    It redraws coarse rasters, any in degrees that QGIS would misplace, and our shapes.
    """
    if not layer.isValid() or not layer.isSpatial():
        return False
    if not (in_degrees(layer) or is_georeferenced(crs_text(layer.crs()))):
        return False
    if isinstance(layer, QgsVectorLayer):
        return is_our_shapes(layer)
    if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
        return False
    if not (layer.renderer() and _dtype(layer, 1)) or layer.width() * layer.height() > _MOST_CELLS:
        return False
    if not in_degrees(layer):
        return bool(layer.rasterUnitsPerPixelX() * unit_km(crs_text(layer.crs())) > _FINE_CELL_KM)
    extent = layer.extent()
    passes_180 = max(-extent.xMinimum(), extent.xMaximum()) > 180.001
    coarse = layer.rasterUnitsPerPixelX() > _FINE_CELL * 0.99
    return bool(passes_180 or coarse or not layer.crs().isValid())


def would_streak(layer: QgsMapLayer, projection: Projection) -> bool:
    """Whether a layer has lines or polygons across a view's edge, and few enough to be copied."""
    if not isinstance(layer, QgsVectorLayer) or layer.providerType() not in _LOCAL_PROVIDERS:
        return False
    has_edges = layer.geometryType() in (_GEOMETRY.LineGeometry, _GEOMETRY.PolygonGeometry)
    if not has_edges or not 0 < layer.featureCount() <= _MOST_FEATURES:
        return False
    if in_degrees(layer):
        return not projection.holds(layer.extent())
    if not is_georeferenced(crs_text(layer.crs())):
        return False
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    to_degrees = QgsCoordinateTransform(layer.crs(), degrees, QgsProject.instance())
    try:
        return not projection.holds(to_degrees.transformBoundingBox(layer.extent()))
    except QgsCsException:
        return False


def grid_of(layer: QgsRasterLayer) -> Grid:
    """A raster's cells where QGIS draws them."""
    extent = layer.extent()
    rows = layer.height()
    columns = layer.width()
    cell_size = (extent.width() / columns, extent.height() / rows)
    return Grid(extent.xMinimum(), extent.yMaximum(), *cell_size, rows, columns, _crs_of(layer))


def _crs_of(layer: QgsMapLayer) -> str:
    return wgs84() if in_degrees(layer) else crs_text(layer.crs())


def write_picture(path: str, grid: Grid, maps: np.ndarray, names: Sequence[str]) -> None:
    """Write maps (bands, cells) to a raster, with a name for each band."""
    with RasterWriter(path, RasterPlan(grid, names, maps.dtype.type)) as writer:
        writer.write_maps(maps)


class StandIn(QObject):
    """Keeps a projected copy of a layer.

    layer: the copy, or None if nothing of the original is on the map.
    stale: emitted when the original changes, so that `update` is due.
    """

    stale = pyqtSignal()

    def __init__(self, original: QgsMapLayer, projection: Projection) -> None:
        super().__init__()
        self.layer: QgsMapLayer | None = None
        self.projection = projection
        self._path = ""
        self._style_xml = ""
        self._data_version: tuple[object, ...] = ()
        self._edit_count = 0
        self._copy_ids: dict[int, int] = {}  # by the ids of the original's features
        for signal in (
            original.repaintRequested,
            original.styleChanged,
            original.rendererChanged,
            original.crsChanged,
        ):
            signal.connect(self._on_restyled)
        if isinstance(original, QgsVectorLayer):
            original.dataChanged.connect(self._on_edited)
            original.editingStarted.connect(self._on_restyled)
            original.selectionChanged.connect(self._on_restyled)

    @pyqtSlot()
    def _on_restyled(self) -> None:
        self.stale.emit()

    @pyqtSlot()
    def _on_edited(self) -> None:
        self._edit_count += 1
        self.stale.emit()

    def update(self, original: QgsMapLayer, time: QgsDateTimeRange | None) -> None:
        """Copy the original's data if they have changed, and its style if that has.

        time: the canvas's, if its temporal controller is on.
        """
        style = QDomDocument()
        original.exportNamedStyle(style)
        is_raster = isinstance(original, QgsRasterLayer)
        bands = []
        if is_raster:
            bands = _bands_at(original, _adapt_style(style, original.bandCount()), time)
        no_data = [_no_data_ranges(original, band) for band in bands]
        # As text, since NaN is not equal to itself.
        version = (
            original.source(),
            crs_text(original.crs()),
            modified_time(original),
            self._edit_count,
            bands,
            repr(no_data),
        )
        if version != self._data_version:
            self.close()
            if is_raster:
                self.layer = self._copy_raster(original, bands)
            else:
                self.layer = self._copy_vector(original)
            self._data_version = version
            self._style_xml = ""
        if self.layer is not None and style.toString() != self._style_xml:
            self._style_xml = style.toString()
            self.layer.importNamedStyle(style)
            self.layer.setCrs(self.projection.crs)
            self.layer.triggerRepaint()
        if self.layer is not None and not is_raster:
            self._copy_selection(original, self.layer)

    def close(self) -> None:
        """Drop the copy and its file."""
        self.layer = None
        discard(self._path)

    def _copy_raster(self, original: QgsRasterLayer, bands: Sequence[int]) -> QgsRasterLayer | None:
        if not bands:
            return None
        maps = np.array([read_band(original, band) for band in bands])
        picture = self.projection.picture(grid_of(original), maps)
        if picture is None:
            return None
        self._path = temporary_raster()
        write_picture(self._path, *picture, [original.bandName(band) for band in bands])
        return QgsRasterLayer(self._path, original.name(), "gdal")

    def _copy_vector(self, original: QgsVectorLayer) -> QgsVectorLayer:
        geometry_type = QgsWkbTypes.multiType(QgsWkbTypes.flatType(original.wkbType()))
        layer = QgsMemoryProviderUtils.createMemoryLayer(
            original.name(), original.fields(), geometry_type, self.projection.crs
        )
        crs = _crs_of(original)
        copies = []
        original_ids = []
        for feature in original.getFeatures():
            shape = self.projection.shape(feature.geometry(), crs)
            if shape.isEmpty():
                continue
            shape.convertToMultiType()
            copy = QgsFeature(feature)
            copy.setGeometry(shape)
            copies.append(copy)
            original_ids.append(feature.id())
        _, copies = layer.dataProvider().addFeatures(copies)
        self._copy_ids = dict(zip(original_ids, (copy.id() for copy in copies)))
        return layer

    def _copy_selection(self, original: QgsVectorLayer, copy: QgsVectorLayer) -> None:
        selected = self._copy_ids.keys() & original.selectedFeatureIds()
        copy_ids = {self._copy_ids[feature_id] for feature_id in selected}
        if copy_ids != set(copy.selectedFeatureIds()):
            copy.selectByIds(list(copy_ids))


def _dtype(layer: QgsRasterLayer, band: int) -> str:
    """The numpy type of a band, or empty for one that holds no real numbers."""
    data_type = layer.dataProvider().dataType(band)
    for name, dtype in _NUMPY_TYPES.items():
        if getattr(Qgis.DataType, name, None) == data_type:
            return dtype
    return ""


def _no_data_ranges(layer: QgsRasterLayer, band: int) -> list[tuple[float, float]]:
    """The ranges that the user has marked as no data. An end that is NaN is open."""
    return [(span.min(), span.max()) for span in layer.dataProvider().userNoDataValues(band)]


def read_band(layer: QgsRasterLayer, band: int) -> np.ndarray:
    """A band's cells as QGIS would draw them: north up, scaled, and NaN where it has no data."""
    block = layer.dataProvider().block(band, layer.extent(), layer.width(), layer.height())
    raw = np.frombuffer(bytes(block.data()), _dtype(layer, band))
    values = raw.astype(np.result_type(raw, np.float32))
    if block.hasNoDataValue():
        values[values == values.dtype.type(block.noDataValue())] = np.nan
    for low, high in _no_data_ranges(layer, band):
        values[~((values < low) | (values > high))] = np.nan
    return values


def _adapt_style(style: QDomDocument, band_count: int) -> list[int]:
    """Change a raster's style to suit a copy of only the bands that it draws, and return those."""
    renderer = style.elementsByTagName("rasterrenderer").at(0).toElement()
    bands = []
    for role in _BAND_ROLES:
        band = int(renderer.attribute(role, "0"))
        if 0 < band <= band_count:
            bands.append(band)
            renderer.setAttribute(role, str(len(bands)))
    root = style.documentElement()
    for part in ("noData", "temporal", "elevation"):
        root.removeChild(root.firstChildElement(part))
    return bands


def _bands_at(layer: QgsRasterLayer, bands: list[int], time: QgsDateTimeRange | None) -> list[int]:
    """The bands to draw at the canvas's time, in place of the `bands` of the layer's style."""
    dates = layer.temporalProperties()
    if time is None or not dates.isActive():
        return bands
    bands_have_dates = hasattr(dates, "fixedRangePerBand") and dates.fixedRangePerBand()
    if len(bands) == 1 and bands_have_dates:
        band = dates.bandForTemporalRange(layer, time)
        return [band] if band > 0 else []
    return bands if dates.isVisibleInTemporalRange(time) else []

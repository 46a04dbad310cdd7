"""A layer's double in a view's projection. The canvas draws it; the project never holds it."""

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsFeature,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework import settings
from ..algorithms.framework.styles import RUN_PROPERTY
from ..gis.geometry.crs import wgs84
from ..gis.geometry.grid import Grid
from ..gis.read.reader import split_uri
from ..gis.write.writer import RasterPlan, RasterWriter
from .projections import Projection

_MOST_CELLS, _FINE_CELL = 30_000_000, 0.05  # QGIS keeps more detail of a grid finer than that
_BAND_ROLES = ("band", "grayBand", "redBand", "greenBand", "blueBand", "alphaBand")
_TYPES = {"Byte": "u1", "Int8": "i1", "UInt16": "u2", "Int16": "i2", "UInt32": "u4",
          "Int32": "i4", "Float32": "f4", "Float64": "f8"}  # fmt: skip


def temporary_raster() -> str:
    return os.path.join(QgsProcessingUtils.tempFolder(), f"map_{uuid.uuid4().hex}.tif")


def discard(path: str) -> None:
    with suppress(OSError):  # Windows keeps it while it is drawn; QGIS clears the folder on exit
        os.remove(path)


def changed_at(layer: QgsMapLayer) -> float:
    with suppress(OSError):
        return os.path.getmtime(split_uri(layer.source().split("|")[0])[0])
    return 0.0


def in_degrees(layer: QgsMapLayer) -> bool:
    """QGIS gives many NetCDF layers no coordinate system, so those are known by their extent."""
    box, crs = layer.extent(), layer.crs()
    fits = max(-box.xMinimum(), box.xMaximum()) < 541 and max(-box.yMinimum(), box.yMaximum()) < 96
    plain = crs.isGeographic() and "ob_tran" not in crs.toProj()
    return bool(fits and (plain or not crs.isValid()))


def needs_one(layer: QgsMapLayer) -> bool:
    """Rasters in degrees, our runs' shapes and QGIS's world map. Others are left to QGIS."""
    if isinstance(layer, QgsVectorLayer):
        ours = layer.customProperty(RUN_PROPERTY) or layer.source().startswith(settings.world_map())
        return bool(ours and layer.isSpatial() and not layer.isEditable() and in_degrees(layer))
    if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
        return False
    if not (layer.isValid() and layer.renderer() and _dtype(layer, 1) and in_degrees(layer)):
        return False
    box = layer.extent()
    awkward = max(-box.xMinimum(), box.xMaximum()) > 180.001 or not layer.crs().isValid()
    coarse = layer.rasterUnitsPerPixelX() > _FINE_CELL * 0.99
    return layer.width() * layer.height() <= _MOST_CELLS and (awkward or coarse)


def _dtype(layer: QgsRasterLayer, band: int) -> str:
    kind = layer.dataProvider().dataType(band)
    return next((t for name, t in _TYPES.items() if getattr(Qgis.DataType, name, None) == kind), "")


def _band(layer: QgsRasterLayer, band: int) -> np.ndarray:
    """As QGIS would draw it: north up, scaled, and NaN where it has no data."""
    provider = layer.dataProvider()
    block = provider.block(band, layer.extent(), layer.width(), layer.height())
    raw = np.frombuffer(bytes(block.data()), _dtype(layer, band))
    values = raw.astype(np.result_type(raw, np.float32))
    if block.hasNoDataValue():
        values[values == values.dtype.type(block.noDataValue())] = np.nan
    for one in provider.userNoDataValues(band):
        values[~((values < one.min()) | (values > one.max()))] = np.nan
    return values


def write_picture(path: str, grid: Grid, maps: np.ndarray, names: Sequence[str]) -> None:
    with RasterWriter(path, RasterPlan(grid, names, maps.dtype.type)) as writer:
        writer.write_maps(maps)


class StandIn(QObject):
    """`layer` is None if nothing of the original is on the map. `stale` follows its changes."""

    stale = pyqtSignal()

    def __init__(self, original: QgsMapLayer, projection: Projection) -> None:
        super().__init__()
        self.layer: QgsMapLayer | None = None
        self.projection, self._path, self._style = projection, "", ""
        self._key: tuple[object, ...] = ()
        self._edits = 0
        for signal in (original.repaintRequested, original.styleChanged, original.rendererChanged):
            signal.connect(self._changed)
        if isinstance(original, QgsVectorLayer):
            original.dataChanged.connect(self._edited)

    @pyqtSlot()
    def _changed(self) -> None:
        self.stale.emit()

    @pyqtSlot()
    def _edited(self) -> None:
        self._edits += 1
        self.stale.emit()

    def update(self, original: QgsMapLayer, time: QgsDateTimeRange | None) -> None:
        """`time` is the canvas's, if its temporal controller is on."""
        style, raster = QDomDocument(), isinstance(original, QgsRasterLayer)
        original.exportNamedStyle(style)
        bands = _renumber(original, style, time) if raster else []
        nodata = [
            repr((one.min(), one.max()))
            for band in bands
            for one in original.dataProvider().userNoDataValues(band)
        ]
        key = (original.source(), changed_at(original), self._edits, bands, nodata)
        if key != self._key:
            self.close()
            self.layer = self._raster(original, bands) if raster else self._vector(original)
            self._key, self._style = key, ""
        if self.layer is not None and style.toString() != self._style:
            self._style = style.toString()
            self.layer.importNamedStyle(style)
            self.layer.setCrs(self.projection.crs)
            self.layer.triggerRepaint()

    def _raster(self, original: QgsRasterLayer, bands: Sequence[int]) -> QgsRasterLayer | None:
        if not bands:
            return None
        box, rows, columns = original.extent(), original.height(), original.width()
        cell = box.width() / columns, box.height() / rows
        grid = Grid(box.xMinimum(), box.yMaximum(), *cell, rows, columns, wgs84())
        found = self.projection.picture(grid, np.array([_band(original, one) for one in bands]))
        if found is None:
            return None
        self._path = temporary_raster()
        write_picture(self._path, *found, [original.bandName(one) for one in bands])
        return QgsRasterLayer(self._path, original.name(), "gdal")

    def _vector(self, original: QgsVectorLayer) -> QgsVectorLayer:
        kind, features = QgsWkbTypes.multiType(QgsWkbTypes.flatType(original.wkbType())), []
        layer = QgsMemoryProviderUtils.createMemoryLayer(
            original.name(), original.fields(), kind, self.projection.crs
        )
        for feature in original.getFeatures():
            if not (shape := self.projection.shape(feature.geometry())).isEmpty():
                shape.convertToMultiType()
                features.append(QgsFeature(feature))
                features[-1].setGeometry(shape)
        layer.dataProvider().addFeatures(features)
        return layer

    def close(self) -> None:
        self.layer = None
        discard(self._path)


def _renumber(
    original: QgsRasterLayer, style: QDomDocument, time: QgsDateTimeRange | None
) -> list[int]:
    """The bands that are drawn, which alone are copied. The `style` then counts those from 1."""
    root, bands = style.documentElement(), []
    renderer = style.elementsByTagName("rasterrenderer").at(0).toElement()
    for role in _BAND_ROLES:
        if 0 < (band := int(renderer.attribute(role, "0"))) <= original.bandCount():
            bands.append(band)
            renderer.setAttribute(role, str(len(bands)))
    for part in ("noData", "temporal", "elevation"):
        root.removeChild(root.firstChildElement(part))
    dates = original.temporalProperties()
    if time is None or not dates.isActive():
        return bands
    if len(bands) == 1 and getattr(dates, "fixedRangePerBand", dict)():
        return [band for band in [dates.bandForTemporalRange(original, time)] if band > 0]
    return bands if dates.isVisibleInTemporalRange(time) else []

"""Everything that the explorer puts on the map: its tool, marks and temporary layer."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsPointXY,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.gui import (
    QgisInterface,
    QgsMapCanvas,
    QgsMapMouseEvent,
    QgsMapTool,
    QgsRubberBand,
    QgsVertexMarker,
)
from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework import styles
from ..algorithms.framework.features import geometry_of
from ..algorithms.framework.layers import crs_text
from ..algorithms.framework.loading import apply_style
from ..gis.geometry.grid import Grid
from ..gis.geometry.outlines import class_polygons
from ..gis.geometry.shapes import Place
from ..gis.write.writer import RasterPlan, RasterWriter
from ..reports import colours, looks
from ..reports.looks import Look

_DRAG_MILLISECONDS = 40


class PickTool(QgsMapTool):
    """Reports a click, and while the button is held only the latest position, so it never lags."""

    picked = pyqtSignal(object)

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._point, self._held = QgsPointXY(), False
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._report)

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        self._point, self._held = event.mapPoint(), event.button() == Qt.MouseButton.LeftButton
        if self._held:
            self._report()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._held:
            self._point = event.mapPoint()
            if not self._timer.isActive():
                self._timer.start(_DRAG_MILLISECONDS)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        self._held = False

    def _report(self) -> None:
        crs = crs_text(self.canvas().mapSettings().destinationCrs())
        self.picked.emit(Place(self._point.x(), self._point.y(), crs))


class TemporaryMap:
    """One layer, on a new file for each map, since the canvas may still be drawing the last."""

    def __init__(self, insert: Callable[[QgsMapLayer], None]) -> None:
        self.layer_id, self._path, self._insert = "", "", insert

    def show(
        self,
        plan: RasterPlan,
        cells: np.ndarray,
        values: np.ndarray,
        name: str,
        look: Look,
    ) -> None:
        before = self._path
        self._path = os.path.join(QgsProcessingUtils.tempFolder(), f"map_{uuid.uuid4().hex}.tif")
        with RasterWriter(self._path, plan) as writer:
            writer.write_maps([values], cells)
        layer = QgsProject.instance().mapLayer(self.layer_id)
        if layer is None:
            layer = QgsRasterLayer(self._path, name, "gdal")
            apply_style(layer, styles.raster_qml(styles.raster_renderer(look)))
            self.layer_id = layer.id()
            self._insert(layer)
        else:
            layer.setDataSource(self._path, name, "gdal", layer.dataProvider().ProviderOptions())
            layer.triggerRepaint()
        _discard(before)

    def hide(self) -> bool:
        """Gives whether it was shown."""
        if shown := QgsProject.instance().mapLayer(self.layer_id) is not None:
            QgsProject.instance().removeMapLayer(self.layer_id)
        _discard(self._path)
        self.layer_id = self._path = ""
        return shown


class Overlay:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface, self._canvas = iface, iface.mapCanvas()
        self._marker = QgsVertexMarker(self._canvas)
        self._marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
        self._marker.setFillColor(QColor(colours.PHASES[1]))
        self._marker.setColor(QColor("black"))
        self._marker.hide()
        self._outline = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self._outline.setFillColor(QColor(0, 0, 0, 0))
        self._outline.setStrokeColor(QColor(colours.PHASES[1]))
        self._outline.setSecondaryStrokeColor(QColor("black"))
        self._outline.setWidth(2)
        self.map, self.veil = TemporaryMap(self._insert), TemporaryMap(self._insert)
        QgsProject.instance().writeProject.connect(self._keep_out_of_project)

    def mark(self, place: Place) -> None:
        self._marker.setCenter(QgsPointXY(place.x, place.y))
        self._marker.show()

    def outline(self, grid: Grid, cells: np.ndarray) -> None:
        inside = np.zeros(grid.size, np.int32)
        inside[cells] = 1
        geometry = geometry_of(class_polygons(grid, inside, 1)[0])
        self._outline.setToGeometry(geometry, QgsCoordinateReferenceSystem.fromWkt(grid.crs))

    def show_map(self, grid: Grid, cells: np.ndarray, r: np.ndarray, name: str) -> None:
        self.veil.hide()
        self.map.show(RasterPlan(grid, ["r"]), cells, r, name, looks.diverging(1)(r, ""))

    def show_significance(self, grid: Grid, cells: np.ndarray, flags: np.ndarray) -> None:
        plan = RasterPlan(grid, ["significant"], np.int16)
        self.veil.show(plan, cells, flags, "Its significance", looks.SIGNIFICANCE(flags, ""))

    def _insert(self, layer: QgsMapLayer) -> None:
        """Over the other rasters and under the outlines, leaving the active layer as it is."""
        root, active = QgsProject.instance().layerTreeRoot(), self._iface.activeLayer()
        place = 0
        if isinstance(layer, QgsRasterLayer):
            tops = [getattr(node, "layer", lambda: None)() for node in root.children()]
            place = next(
                (n for n, top in enumerate(tops) if not isinstance(top, QgsVectorLayer)), len(tops)
            )
        QgsProject.instance().addMapLayer(layer, False)
        root.insertLayer(place, layer)
        if active is not None:
            self._iface.setActiveLayer(active)

    def add_coastlines(self) -> None:
        if (layer := styles.countries()).isValid():
            self._insert(layer)

    def clear(self) -> None:
        self._marker.hide()
        self._outline.reset(QgsWkbTypes.GeometryType.PolygonGeometry)
        self.hide_map()

    def hide_map(self) -> None:
        if self.veil.hide() | self.map.hide():
            self._canvas.refresh()

    def _keep_out_of_project(self, document: QDomDocument) -> None:
        """Its file is temporary, so a reopened project would report it as lost."""
        nodes = document.elementsByTagName("layer-tree-layer")
        for node in [nodes.at(index).toElement() for index in range(nodes.count())]:
            if node.attribute("id") in {self.map.layer_id, self.veil.layer_id} - {""}:
                node.parentNode().removeChild(node)
        self.clear()

    def remove(self) -> None:
        QgsProject.instance().writeProject.disconnect(self._keep_out_of_project)
        self.clear()
        for item in (self._marker, self._outline):
            self._canvas.scene().removeItem(item)


def _discard(path: str) -> None:
    with suppress(OSError):  # Windows keeps it while it is drawn; QGIS clears the folder on exit
        os.remove(path)


def show_band(layer: QgsRasterLayer, band: int) -> None:
    """A stack that QGIS opened as red, green and blue gets a one-band ramp first."""
    renderer = layer.renderer()
    if renderer.type() not in ("singlebandpseudocolor", "singlebandgray", "paletted"):
        found = layer.dataProvider().bandStatistics(band, sampleSize=50_000)
        look = looks.sequential()(np.array([found.minimumValue, found.maximumValue]), "")
        apply_style(layer, styles.raster_qml(styles.raster_renderer(look)))
        renderer = layer.renderer()
    if hasattr(renderer, "setInputBand"):  # QGIS 3.38
        renderer.setInputBand(band)
    elif renderer.type() == "paletted":
        layer.setRenderer(type(renderer)(layer.dataProvider(), band, renderer.classes()))
    else:
        (renderer.setBand if renderer.type() == "singlebandpseudocolor" else renderer.setGrayBand)(
            band
        )
    layer.emitStyleChanged()
    layer.legendChanged.emit()
    layer.triggerRepaint()

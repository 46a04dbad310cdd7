"""Everything that the explorer puts on the map: its tool, marks and temporary layer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTreeGroup,
    QgsMapLayer,
    QgsPointXY,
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
from ..gis.geometry.crs import transform
from ..gis.geometry.grid import Grid
from ..gis.geometry.outlines import class_polygons
from ..gis.geometry.shapes import Place
from ..gis.write.writer import RasterPlan, RasterWriter
from ..results import colours, looks
from ..results.looks import Look
from .standins import discard, in_degrees, temporary_raster
from .views import Views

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
        self._path = temporary_raster()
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
        discard(before)

    def hide(self) -> bool:
        """Gives whether it was shown."""
        if shown := QgsProject.instance().mapLayer(self.layer_id) is not None:
            QgsProject.instance().removeMapLayer(self.layer_id)
        discard(self._path)
        self.layer_id = self._path = ""
        return shown


class Overlay:
    def __init__(self, iface: QgisInterface, views: Views) -> None:
        self._iface, self._canvas, self._views = iface, iface.mapCanvas(), views
        self.meaning, self._middle = "", 0.0
        self._cell: tuple[Grid, int] | None = None
        self._region: tuple[Grid, np.ndarray] | None = None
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
        views.changed.connect(self._move_marks)

    def follow(self, layer: QgsRasterLayer, meaning: str) -> None:
        """Temporary maps take the colours of the layer's meaning, and lie on its longitudes."""
        self.meaning, self._middle = meaning, layer.extent().center().x() * in_degrees(layer)

    def _over_layer(self, grid: Grid, cells: np.ndarray) -> tuple[Grid, np.ndarray]:
        """We read longitudes from -180 on, but QGIS draws a file's own, such as 0 to 360."""
        shift = (self._middle - (grid.west + grid.east) / 2) * grid.geographic
        if not grid.wraps:
            return replace(grid, west=grid.west + 360 * round(shift / 360)), cells
        rows, columns = np.divmod(cells, grid.columns)
        steps = round(shift / grid.width)
        moved = replace(grid, west=grid.west + steps * grid.width)
        return moved, rows * grid.columns + (columns - steps) % grid.columns

    def mark(self, place: Place, grid: Grid, cell: int) -> None:
        self._cell = (grid, cell) if cell >= 0 else None
        self._marker.setCenter(QgsPointXY(place.x, place.y))
        self._marker.show()

    def _move_marks(self) -> None:
        """To where they lie in a new view."""
        self._marker.hide()
        if self._cell:
            grid, cells = self._over_layer(self._cell[0], np.array([self._cell[1]]))
            crs = crs_text(QgsProject.instance().crs())
            x, y = transform(*grid.centres(cells), grid.crs, crs)
            self._marker.setCenter(QgsPointXY(x[0], y[0]))
            self._marker.setVisible(bool(np.isfinite(x[0])))
        if self._region:
            self.outline(*self._region)

    def outline(self, grid: Grid, cells: np.ndarray) -> None:
        self._region = grid, cells
        grid, cells = self._over_layer(grid, cells)
        inside = np.zeros(grid.size, np.int32)
        inside[cells] = 1
        geometry = geometry_of(class_polygons(grid, inside, 1)[0])
        crs = QgsCoordinateReferenceSystem.fromWkt(grid.crs)
        if (projection := self._views.projection) and grid.geographic:
            geometry, crs = projection.shape(geometry), QgsProject.instance().crs()
        self._outline.setToGeometry(geometry, crs)

    def show_map(self, grid: Grid, cells: np.ndarray, r: np.ndarray, name: str) -> None:
        self.veil.hide()
        grid, cells = self._over_layer(grid, cells)
        self.map.show(RasterPlan(grid, ["r"]), cells, r, name, looks.diverging(1)(r, self.meaning))

    def show_significance(self, grid: Grid, cells: np.ndarray, flags: np.ndarray) -> None:
        grid, cells = self._over_layer(grid, cells)
        plan = RasterPlan(grid, ["significant"], np.int16)
        self.veil.show(plan, cells, flags, "Its significance", looks.SIGNIFICANCE(flags, ""))

    def _insert(self, layer: QgsMapLayer) -> None:
        """Over the other rasters and under the outlines, leaving the active layer as it is."""
        active, (group, place) = (
            self._iface.activeLayer(),
            _top(QgsProject.instance().layerTreeRoot()),
        )
        QgsProject.instance().addMapLayer(layer, False)
        group.insertLayer(place, layer)
        if active is not None:
            self._iface.setActiveLayer(active)

    def clear(self) -> None:
        self._cell = self._region = None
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
        self._views.changed.disconnect(self._move_marks)
        self.clear()
        for item in (self._marker, self._outline):
            self._canvas.scene().removeItem(item)


def _top(group: QgsLayerTreeGroup) -> tuple[QgsLayerTreeGroup, int]:
    """The place just over the uppermost raster that is shown, which may be in a run's group."""
    for place, node in enumerate(group.children()):
        if node.isVisible() and isinstance(node, QgsLayerTreeGroup):
            if (inner := _top(node))[1] < len(node.children()):
                return inner
        elif node.isVisible() and not isinstance(node.layer(), QgsVectorLayer):
            return group, place
    return group, len(group.children())


def shown_band(layer: QgsRasterLayer) -> int:
    return max([*(layer.renderer().usesBands() if layer.renderer() else ()), 1][0], 1)


def show_band(layer: QgsRasterLayer, band: int, meaning: str = "") -> None:
    """A stack that QGIS opened as red, green and blue gets a one-band ramp first."""
    renderer = layer.renderer()
    if renderer.type() not in ("singlebandpseudocolor", "singlebandgray", "paletted"):
        found = layer.dataProvider().bandStatistics(band, sampleSize=50_000)
        look = looks.sequential()(np.array([found.minimumValue, found.maximumValue]), meaning)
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

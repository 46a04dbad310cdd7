"""What the explorer draws on the map: a marker, a region's outline and temporary maps."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsLayerTreeGroup,
    QgsLayerTreeNode,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsWkbTypes,
)
from qgis.gui import QgisInterface, QgsMapCanvas, QgsRubberBand, QgsVertexMarker
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework.features import geometry_of
from ..algorithms.framework.layers import crs_text
from ..core.runtime.progress import SILENT
from ..core.units.numbers import number_words
from ..gis.geometry.crs import transform
from ..gis.geometry.grid import Grid
from ..gis.geometry.outlines import class_polygons
from ..gis.geometry.shapes import Place
from ..results import colours
from ..results.live_maps import LiveMap
from .area_tool import AreaTool
from .debounced import single_shot_timer
from .project_file import layer_tree_entries
from .standins import in_degrees
from .subjects import is_result_map, metadata_of
from .temporary_map import TemporaryDots, TemporaryFill, TemporaryMap, save_with_test
from .views import Views

_HIGHLIGHT_COLOUR = colours.PHASES[1]
_POLYGON = QgsWkbTypes.GeometryType.PolygonGeometry


class Overlay:
    """The marks and temporary layers of the explorer. All of its panels share one overlay.

    correlation_map: the layer of the live map: correlations, a date, or a SOM's pattern.
    significance_map: the dots over its significant cells.
    no_result_map: the fill of its cells that were analysed and have no result.
    area_tool: the map tool that draws an area.
    """

    def __init__(self, iface: QgisInterface, views: Views) -> None:
        self.canvas = iface.mapCanvas()
        self._views = views
        self._live_map: LiveMap | None = None
        self._central_longitude = 0.0
        # The marks are also remembered as cells, so that they can be placed again in a new view.
        self._marked_cell: tuple[Grid, int] | None = None
        self._outlined_cells: tuple[Grid, np.ndarray] | None = None
        self._marker = _new_marker(self.canvas)
        self._outline = _new_outline(self.canvas)
        self.correlation_map = TemporaryMap(iface)
        self.significance_map = TemporaryDots(iface)
        self.no_result_map = TemporaryFill(iface)
        self.area_tool = AreaTool(self.canvas)
        # The map goes later, as whoever switches layers on may be walking through the layer tree.
        self._hiding_timer = single_shot_timer(self.area_tool, self.hide_map)
        QgsProject.instance().layerTreeRoot().visibilityChanged.connect(self._give_way_to_result)
        QgsProject.instance().writeProject.connect(self._keep_out_of_project)
        views.changed.connect(self._move_marks_to_view)

    @property
    def live_map(self) -> LiveMap | None:
        """The map that the explorer has drawn, unless the user has removed or hidden its layer."""
        node = QgsProject.instance().layerTreeRoot().findLayer(self.correlation_map.layer_id)
        if node is None or not node.isVisible():
            return None
        return self._live_map

    def live_layer(self) -> QgsRasterLayer | None:
        """The layer of `live_map`. Its file is replaced at the next click."""
        return self.correlation_map.layer if self.live_map else None

    def save_live_map(self, folder: str) -> str | None:
        """Write `live_map` as a described raster that lasts, with its test, and return its path."""
        live_map = self.live_map
        if live_map is None:
            return None
        return save_with_test(live_map.tested(SILENT), folder)

    def follow(self, layer: QgsRasterLayer) -> None:
        """Draw on this layer's longitudes from now on."""
        self._central_longitude = layer.extent().center().x() if in_degrees(layer) else 0.0

    def has_layer(self, layer_id: str) -> bool:
        """Whether a layer is one of the temporary maps."""
        maps = (self.correlation_map, self.significance_map, self.no_result_map)
        return bool(layer_id) and layer_id in (temporary.layer_id for temporary in maps)

    def mark(self, place: Place, grid: Grid, cell: int) -> None:
        """Put the marker on a place of the canvas. `cell` is its cell, or -1 off the grid."""
        self._marked_cell = (grid, cell) if cell >= 0 else None
        self._marker.setCenter(QgsPointXY(place.x, place.y))
        self._marker.show()

    def outline(self, grid: Grid, cells: np.ndarray) -> None:
        """Draw a line around some cells of a grid, in place of any earlier outline."""
        self._outlined_cells = (grid, cells)
        grid, cells = self._on_longitudes_of_layer(grid, cells)
        classes = np.zeros(grid.size, np.int32)
        classes[cells] = 1
        polygons = class_polygons(grid, classes, 1)
        geometry = geometry_of(polygons[0])
        crs = QgsCoordinateReferenceSystem.fromWkt(grid.crs)
        projection = self._views.projection
        if projection:
            geometry = projection.shape(geometry, grid.crs)
            crs = QgsProject.instance().crs()
        self._outline.setToGeometry(geometry, crs)

    def show_map(self, live_map: LiveMap) -> None:
        """Show a map in place of the last one and its dots."""
        self._hiding_timer.stop()
        self.significance_map.hide()
        self._live_map = live_map
        grid, cells = self._on_longitudes_of_layer(live_map.grid, live_map.cells)
        self.correlation_map.show(replace(live_map, grid=grid, cells=cells))
        grid, blank_cells = self._on_longitudes_of_layer(live_map.grid, live_map.blank_cells)
        self.no_result_map.show(grid, blank_cells, self.correlation_map.layer_id)

    def show_significance(self, tested_map: LiveMap) -> None:
        """Take the map on view with its finished test, and put dots on the cells that pass."""
        self._live_map = tested_map
        verdicts = tested_map.verdicts
        if verdicts is None or not (verdicts == 1).any():
            return
        grid, cells = self._on_longitudes_of_layer(tested_map.grid, tested_map.cells)
        rate = number_words(100 * tested_map.description.test.level, units="%")
        key = f"significant (false discovery rate {rate})"
        self.significance_map.show(grid, cells[verdicts == 1], key)

    def hide_map(self) -> None:
        """Remove the temporary maps, and leave the marks."""
        self._live_map = None
        had_significance = self.significance_map.hide()
        had_fill = self.no_result_map.hide()
        had_correlations = self.correlation_map.hide()
        if had_significance or had_fill or had_correlations:
            self.canvas.refresh()

    def clear_marks(self) -> None:
        """Remove the marker and the outline."""
        self._marked_cell = None
        self._outlined_cells = None
        self._marker.hide()
        self._outline.reset(_POLYGON)

    def clear(self) -> None:
        """Remove the marks and the temporary maps."""
        self.clear_marks()
        self.hide_map()

    def remove(self) -> None:
        """Leave nothing behind in QGIS, when the plugin is unloaded."""
        # This is no QObject, so its connections would outlive it.
        QgsProject.instance().writeProject.disconnect(self._keep_out_of_project)
        QgsProject.instance().layerTreeRoot().visibilityChanged.disconnect(self._give_way_to_result)
        self._views.changed.disconnect(self._move_marks_to_view)
        self.clear()
        self.canvas.scene().removeItem(self._marker)
        self.canvas.scene().removeItem(self._outline)
        self.canvas.unsetMapTool(self.area_tool)
        self.canvas.scene().removeItem(self.area_tool.sketch)
        sip.delete(self.area_tool)  # it belongs to the canvas, so it would outlive the plugin

    def _give_way_to_result(self, node: QgsLayerTreeNode) -> None:
        """A result that is switched on must not lie under the live map."""
        if self._live_map is None or not node.isVisible():
            return
        for child in node.findLayers() if isinstance(node, QgsLayerTreeGroup) else [node]:
            if not self.has_layer(child.layerId()) and is_result_map(metadata_of(child.layer())):
                self._hiding_timer.start(0)
                return

    def _on_longitudes_of_layer(self, grid: Grid, cells: np.ndarray) -> tuple[Grid, np.ndarray]:
        """Move a grid to where QGIS draws the layer, and number the cells in the moved grid.

        We read longitudes from -180 on, but QGIS draws those of the file, such as 0 to 360.
        A regional grid moves by whole turns. A global one has its columns rolled round.
        """
        degrees_east = 0.0
        if grid.geographic:
            grid_centre = (grid.west + grid.east) / 2
            degrees_east = self._central_longitude - grid_centre
        if not grid.wraps:
            turns = round(degrees_east / 360)
            return replace(grid, west=grid.west + 360 * turns), cells
        columns_east = round(degrees_east / grid.width)
        moved_grid = replace(grid, west=grid.west + columns_east * grid.width)
        rows, columns = np.divmod(cells, grid.columns)
        moved_columns = (columns - columns_east) % grid.columns
        return moved_grid, rows * grid.columns + moved_columns

    def _move_marks_to_view(self) -> None:
        self._marker.hide()
        if self._marked_cell:
            self._mark_centre(*self._marked_cell)
        if self._outlined_cells:
            self.outline(*self._outlined_cells)

    def _mark_centre(self, grid: Grid, cell: int) -> None:
        """Put the marker on a cell's centre, if the project's CRS has a place for that."""
        grid, cells = self._on_longitudes_of_layer(grid, np.array([cell]))
        project_crs = crs_text(QgsProject.instance().crs())
        x, y = transform(*grid.centres(cells), grid.crs, project_crs)
        self._marker.setCenter(QgsPointXY(x[0], y[0]))
        self._marker.setVisible(bool(np.isfinite(x[0])))

    def _keep_out_of_project(self, document: QDomDocument) -> None:
        """The maps' files are temporary, so a reopened project would report them as lost."""
        for entry in layer_tree_entries(document):
            if self.has_layer(entry.attribute("id")):
                entry.parentNode().removeChild(entry)
        self.clear()


def _new_marker(canvas: QgsMapCanvas) -> QgsVertexMarker:
    marker = QgsVertexMarker(canvas)
    marker.setIconType(QgsVertexMarker.IconType.ICON_CIRCLE)
    marker.setFillColor(QColor(_HIGHLIGHT_COLOUR))
    marker.setColor(QColor("black"))
    marker.hide()
    return marker


def _new_outline(canvas: QgsMapCanvas) -> QgsRubberBand:
    outline = QgsRubberBand(canvas, _POLYGON)
    outline.setFillColor(QColor(0, 0, 0, 0))
    outline.setStrokeColor(QColor(_HIGHLIGHT_COLOUR))
    outline.setSecondaryStrokeColor(QColor("black"))
    outline.setWidth(2)
    return outline

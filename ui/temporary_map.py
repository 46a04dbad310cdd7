"""A raster layer that the explorer adds to the project, and replaces at each click."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsLayerTreeGroup, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgisInterface

from ..algorithms.framework import styles
from ..algorithms.framework.loading import apply_style
from ..gis.write.writer import RasterPlan, RasterWriter
from ..results.looks import Look
from .standins import discard, temporary_raster


class TemporaryMap:
    """One layer, with a new file for each map, since the canvas may still be drawing the last.

    layer_id: empty while no map is shown. The user may remove the layer at any time, so it is
        always looked up by this id.
    """

    def __init__(self, iface: QgisInterface) -> None:
        self.layer_id = ""
        self._iface = iface
        self._path = ""

    def show(
        self, plan: RasterPlan, cells: np.ndarray, values: np.ndarray, name: str, look: Look
    ) -> None:
        """Show a value at each of some cells of the plan's grid.

        name: the layer's name.
        look: its colours, if the layer is new. An existing layer keeps its style.
        """
        previous_path = self._path
        self._path = temporary_raster()
        with RasterWriter(self._path, plan) as writer:
            writer.write_maps([values], cells)
        layer = QgsProject.instance().mapLayer(self.layer_id)
        if layer is None:
            self._add_layer(name, look)
        else:
            options = layer.dataProvider().ProviderOptions()
            layer.setDataSource(self._path, name, "gdal", options)
            layer.triggerRepaint()
        discard(previous_path)

    def _add_layer(self, name: str, look: Look) -> None:
        """Add it over the other rasters and under the outlines. The active layer stays active."""
        layer = QgsRasterLayer(self._path, name, "gdal")
        renderer = styles.raster_renderer(look)
        apply_style(layer, styles.raster_qml(renderer))
        self.layer_id = layer.id()  # before the project's signals, whose slots may ask for it

        project = QgsProject.instance()
        active_layer = self._iface.activeLayer()
        group, position = _position_above_rasters(project.layerTreeRoot())
        project.addMapLayer(layer, False)
        group.insertLayer(position, layer)
        if active_layer is not None:
            self._iface.setActiveLayer(active_layer)

    def hide(self) -> bool:
        """Remove the layer and its file. Return whether there was a layer to remove."""
        project = QgsProject.instance()
        had_layer = project.mapLayer(self.layer_id) is not None
        if had_layer:
            project.removeMapLayer(self.layer_id)
        discard(self._path)
        self.layer_id = ""
        self._path = ""
        return had_layer


def _position_above_rasters(group: QgsLayerTreeGroup) -> tuple[QgsLayerTreeGroup, int]:
    """The group of the uppermost visible raster, which may be a run's, and its position there.

    If no raster is visible, it is the end of `group`.
    """
    for position, node in enumerate(group.children()):
        if not node.isVisible():
            continue
        if isinstance(node, QgsLayerTreeGroup):
            inner_group, inner_position = _position_above_rasters(node)
            if inner_position < len(node.children()):
                return inner_group, inner_position
        elif not isinstance(node.layer(), QgsVectorLayer):
            return group, position
    return group, len(group.children())

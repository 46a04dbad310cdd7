"""The layers that the explorer adds to the project and replaces at each click, and their files."""

from __future__ import annotations

import os
import uuid
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QColor

from ..algorithms.framework import styles
from ..algorithms.framework.features import geometry_of
from ..algorithms.framework.layer_text import describe_layer
from ..algorithms.framework.loading import apply_style
from ..gis.geometry.grid import Grid
from ..gis.geometry.outlines import class_polygons
from ..gis.write.staging import Staging
from ..gis.write.writer import RasterPlan, RasterWriter
from ..results import colours, looks, sidecar
from ..results.cell_status import CellTest, MapCells, add_cell_status
from ..results.description import Description
from ..results.keys import CELLS_KEY, RUN_KEY, SIDECAR_KEY
from ..results.live_maps import LiveMap
from ..results.provenance import Provenance
from ..results.stored import as_metadata
from .standins import LIVE_MAP, LIVE_PROPERTY, discard, temporary_raster, write_picture

_CELLS_NAME = "MAP"  # of a saved map, in its sidecar


class TemporaryLayer:
    """A layer that lies over the project's other maps until it is hidden.

    layer_id: empty while it is not shown. The user may remove the layer at any time, so it is
        always looked up by this id.
    """

    def __init__(self, iface: QgisInterface) -> None:
        self.layer_id = ""
        self._iface = iface

    @property
    def layer(self) -> QgsMapLayer | None:
        """The layer, if it is in the project."""
        return QgsProject.instance().mapLayer(self.layer_id)

    def hide(self) -> bool:
        """Remove the layer. Return whether there was one to remove."""
        had_layer = self.layer is not None
        if had_layer:
            QgsProject.instance().removeMapLayer(self.layer_id)
        self.layer_id = ""
        return had_layer

    def _add(self, layer: QgsMapLayer, role: str, under: str = "") -> None:
        """Add a layer outside any group, so that no run takes it. The active layer stays active.

        under: the id of a layer that it is to lie just under.
        """
        layer.setCustomProperty(LIVE_PROPERTY, role)
        self.layer_id = layer.id()  # before the project's signals, whose slots may ask for it
        project = QgsProject.instance()
        active_layer = self._iface.activeLayer()
        root = project.layerTreeRoot()
        position = _position_above_rasters(root)
        if root.findLayer(under) in root.children():
            position = root.children().index(root.findLayer(under)) + 1
        project.addMapLayer(layer, False)
        _open_legend(root.insertLayer(position, layer))
        if active_layer is not None:
            self._iface.setActiveLayer(active_layer)


class TemporaryMap(TemporaryLayer):
    """One raster, with a new file for each map, since the canvas may still be drawing the last."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(iface)
        self._path = ""
        self._key: tuple[looks.Look, str] | None = None

    def show(self, live_map: LiveMap) -> None:
        """Show a map. The layer keeps any style that the user gave it, until its look changes."""
        description = live_map.description
        previous_path = self._path
        self._path = temporary_raster()
        _write(self._path, live_map, live_map.values, description, {})
        layer = self.layer
        is_new = layer is None
        node = QgsProject.instance().layerTreeRoot().findLayer(self.layer_id)
        was_open = node is not None and node.isExpanded()
        if layer is None:
            layer = QgsRasterLayer(self._path, description.title, "gdal")
        else:
            options = layer.dataProvider().ProviderOptions()
            layer.setDataSource(self._path, description.title, "gdal", options)
        key = (description.looks[0], description.units)
        if is_new or key != self._key:
            self._key = key
            apply_style(layer, styles.raster_qml(styles.raster_renderer(*key)))
            layer.setCustomProperty(LIVE_PROPERTY, LIVE_MAP)  # a style replaces the properties
        describe_layer(layer, description)
        if is_new:
            self._add(layer, LIVE_MAP)
        elif node is not None:
            node.setItemVisibilityChecked(True)
            if was_open:  # QGIS folds a long legend whenever it is rebuilt
                _open_legend(node)
        layer.triggerRepaint()
        discard(previous_path)

    def hide(self) -> bool:
        """Remove the layer and its file. Return whether there was a layer to remove."""
        had_layer = super().hide()
        discard(self._path)
        self._path = ""
        return had_layer


class TemporaryFill(TemporaryLayer):
    """The opaque fill of a live map's cells that were analysed and have no result.

    It is a raster, as a stack's gaps differ from date to date, and outlining them would be slow.
    """

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(iface)
        self._path = ""

    def show(self, grid: Grid, cells: np.ndarray, map_id: str) -> None:
        """Fill some cells of a grid, under the layer with the id `map_id`."""
        if not len(cells):
            self.hide()
            return
        flags = np.full((1, grid.size), np.nan, np.float32)
        flags[0, cells] = 1
        previous_path = self._path
        self._path = temporary_raster()
        write_picture(self._path, grid, flags, ["Cells"])
        layer = self.layer
        if layer is None:
            layer = QgsRasterLayer(self._path, "No result", "gdal")
            colour = QColor(colours.NO_RESULT)
            key = QgsPalettedRasterRenderer.Class(1, colour, colours.NO_RESULT_WORDS)
            apply_style(layer, styles.raster_qml(QgsPalettedRasterRenderer(None, 1, [key])))
            self._add(layer, "fill", under=map_id)
        else:
            options = layer.dataProvider().ProviderOptions()
            layer.setDataSource(self._path, layer.name(), "gdal", options)
            layer.triggerRepaint()
        discard(previous_path)

    def hide(self) -> bool:
        """Remove the layer and its file. Return whether there was a layer to remove."""
        had_layer = super().hide()
        discard(self._path)
        self._path = ""
        return had_layer


class TemporaryDots(TemporaryLayer):
    """The dots over a live map's significant cells."""

    def show(self, grid: Grid, cells: np.ndarray, key: str) -> None:
        """Put dots on some cells of a grid. `key` says in the legend what they mean."""
        self.hide()
        flags = np.zeros(grid.size, np.int32)
        flags[cells] = 1
        layer = QgsVectorLayer("MultiPolygon?field=band:integer", "Significant cells", "memory")
        layer.setCrs(QgsCoordinateReferenceSystem.fromWkt(grid.crs))
        layer.setCustomProperty("skipMemoryLayersCheck", 1)  # closing the project loses nothing
        feature = QgsFeature(layer.fields())
        feature.setAttributes([1])
        feature.setGeometry(geometry_of(class_polygons(grid, flags, 1)[0]))
        layer.dataProvider().addFeatures([feature])
        layer.updateExtents()
        layer.setRenderer(styles.stipple_renderer([key]))
        self._add(layer, "dots")


def save_with_test(live_map: LiveMap, folder: str) -> str:
    """Write a map into a folder as a result, with its sidecar and any test. Return its path."""
    run = uuid.uuid4().hex
    stem = f"explorer_{run[:8]}"
    description = live_map.description
    verdicts = live_map.verdicts
    rasters = []
    if live_map.p is not None and verdicts is not None:
        test = replace(
            description.test, significance_map=f"{stem}_significant.tif", p_map=f"{stem}_p.tif"
        )
        description = replace(description, test=test)
        for name, values, style, title in (
            (test.significance_map, verdicts, looks.SIGNIFICANCE, "Significant cells"),
            (test.p_map, live_map.p, looks.P_VALUES, "p"),
        ):
            rasters.append((name, values, Description(title, looks=[style(values, "")])))
    rasters.append((f"{stem}.tif", live_map.values, description))
    sidecar_name = stem + sidecar.SUFFIX
    links = {RUN_KEY: run, SIDECAR_KEY: sidecar_name, CELLS_KEY: _CELLS_NAME}
    with Staging() as staging:
        staged_sidecar = staging.claim(os.path.join(folder, sidecar_name), "The explorer's file")
        sidecar.save_provenance(staged_sidecar, run, Provenance(rasters={}))
        add_cell_status(staged_sidecar, {_CELLS_NAME: _cells_of(live_map)})
        for name, values, raster_description in rasters:
            staged_path = staging.claim(os.path.join(folder, name), raster_description.title)
            _write(staged_path, live_map, values, raster_description, links)
        staging.commit()
    return os.path.join(folder, f"{stem}.tif")


def _cells_of(live_map: LiveMap) -> MapCells:
    bands = [live_map.band]
    p = live_map.p
    verdicts = live_map.verdicts
    test = None
    if p is not None and verdicts is not None:
        test = CellTest(bands, live_map.cells, lambda _band: p, lambda _p: verdicts)
    return MapCells(bands, live_map.analysed, test)


def _write(
    path: str,
    live_map: LiveMap,
    values: np.ndarray,
    description: Description,
    links: Mapping[str, str],
) -> None:
    """Write a described raster that has a value at each of a map's cells."""
    metadata = {**as_metadata(description), **links}
    plan = RasterPlan(live_map.grid, [live_map.band], units=description.units, metadata=metadata)
    with RasterWriter(path, plan) as writer:
        writer.write_maps([values], live_map.cells)


def _open_legend(node: QgsLayerTreeLayer) -> None:
    node.setExpanded(False)  # the view follows only a change
    node.setExpanded(True)


def _position_above_rasters(root: QgsLayerTreeGroup) -> int:
    """The position of the uppermost raster, mesh or group that is switched on, or else the end."""
    for position, node in enumerate(root.children()):
        if not node.isVisible():
            continue
        nodes = node.findLayers() if isinstance(node, QgsLayerTreeGroup) else [node]
        if not all(isinstance(child.layer(), QgsVectorLayer) for child in nodes):
            return position
    return len(root.children())

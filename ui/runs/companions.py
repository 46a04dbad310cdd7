"""The dots, the marks and the "No result" fill of a result's file that the user has added.

They are made from the result's sidecar, and live in memory, so nothing is written beside the file.
A saved project holds them as empty layers, which are filled again when it is opened.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from qgis.core import (
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsMemoryProviderUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ...algorithms.framework.canvas_layers import CanvasLayer, LoadedMap, canvas_layers
from ...algorithms.framework.loading import apply_style
from ...algorithms.framework.result_inputs import is_result_map
from ...algorithms.framework.styles import RUN_PROPERTY
from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT
from ...gis.read.cell_status import cell_status
from ...gis.read.descriptions import description_of
from ...gis.read.reader import band_names, open_raster
from ...gis.read.stack import RasterSource
from ...gis.write.canvas_files import NO_RESULT_SUFFIX, STIPPLE_SUFFIX
from ...results.cell_status import CellTest, MapCells
from ...results.keys import RUN_KEY
from ..layer_bands import displayed_band, give_stored_look
from ..standins import grid_of, read_band
from ..subjects import layers_of_run, metadata_of
from . import tree

_MAP_PROPERTY = "teleconnect/companion_of"  # the id of the raster's layer
_KIND_PROPERTY = "teleconnect/companion_kind"  # the ending that a run would give its file


def map_id_of(layer: QgsMapLayer) -> str:
    """The id of the raster that a layer was made for here. Empty for any other layer."""
    return str(layer.customProperty(_MAP_PROPERTY) or "")


def companions_in_project() -> list[QgsVectorLayer]:
    """All the layers that were made here."""
    return list(filter(map_id_of, QgsProject.instance().mapLayers().values()))


def update(added_layers: Iterable[QgsMapLayer], warn: Callable[[str], None]) -> None:
    """Give the results among `added_layers` their companions, and keep each beside its map."""
    project = QgsProject.instance()
    rasters = [layer for layer in added_layers if is_result_map(metadata_of(layer))]
    for raster in rasters:
        give_stored_look(raster)
    for companion in companions_in_project():
        raster = project.mapLayer(map_id_of(companion))
        if raster is None:
            project.removeMapLayer(companion.id())
        elif not raster.isValid():  # the user may yet find its file
            continue
        elif metadata_of(raster).get(RUN_KEY) != companion.customProperty(RUN_PROPERTY):
            project.removeMapLayer(companion.id())  # a later run has replaced the file
            rasters.append(raster)
        elif _has_file_layer(raster, companion.customProperty(_KIND_PROPERTY)):
            project.removeMapLayer(companion.id())
        else:
            _place_beside(companion, raster)
    for raster in {raster.id(): raster for raster in rasters}.values():
        _add_companions(raster, warn)
    _fill_empty_companions(warn)


def follow_visibility(node: QgsLayerTreeLayer) -> None:
    """Switch the companions of a raster's node on or off with it."""
    for companion in companions_in_project():
        companion_node = tree.root().findLayer(companion.id())
        if map_id_of(companion) == node.layerId() and companion_node is not None:
            companion_node.setItemVisibilityChecked(node.itemVisibilityChecked())


def _has_file_layer(raster: QgsRasterLayer, suffix: str) -> bool:
    """Whether the project has such a layer as the run wrote it. A run's maps share their dots."""
    ending = suffix if suffix == STIPPLE_SUFFIX else os.path.splitext(raster.source())[0] + suffix
    layers = layers_of_run(metadata_of(raster).get(RUN_KEY, ""))
    return any(layer.source().split("|")[0].endswith(ending) for layer in layers)


def _add_companions(raster: QgsRasterLayer, warn: Callable[[str], None]) -> None:
    if tree.root().findLayer(raster.id()) is None:
        return
    for plan in _plans(raster, warn):
        if _has_file_layer(raster, plan.suffix):
            continue
        layer = QgsMemoryProviderUtils.createMemoryLayer(plan.title, *plan.features.schema())
        apply_style(layer, plan.qml)
        layer.setCrs(raster.crs())
        layer.setCustomProperty(_MAP_PROPERTY, raster.id())
        layer.setCustomProperty(_KIND_PROPERTY, plan.suffix)
        layer.setCustomProperty("skipMemoryLayersCheck", 1)  # closing the project loses nothing
        layer.setReadOnly(True)
        _fill(layer, plan)
        _show_rule_of_band(layer, displayed_band(raster))
        QgsProject.instance().addMapLayer(layer, False)
        _insert_beside(layer, raster)


def _fill_empty_companions(warn: Callable[[str], None]) -> None:
    """Those of a project that has been opened. One that can no longer be made is removed."""
    project = QgsProject.instance()
    empty = [layer for layer in companions_in_project() if layer.dataProvider().featureCount() == 0]
    empty = [layer for layer in empty if not layer.subsetString()]
    for raster_id in {map_id_of(layer) for layer in empty}:
        raster = project.mapLayer(raster_id)
        if not raster.isValid():
            continue
        plans = {plan.suffix: plan for plan in _plans(raster, warn)}
        for layer in [layer for layer in empty if map_id_of(layer) == raster_id]:
            plan = plans.get(layer.customProperty(_KIND_PROPERTY))
            if plan is None:
                empty.remove(layer)
                project.removeMapLayer(layer.id())
            else:
                _fill(layer, plan)


def _fill(layer: QgsVectorLayer, plan: CanvasLayer) -> None:
    plan.features.fill(layer.dataProvider(), plan.title, SILENT)
    layer.updateExtents()
    layer.dataChanged.emit()  # so that a view copies it again
    layer.triggerRepaint()


def _show_rule_of_band(layer: QgsVectorLayer, band: int) -> None:
    rules = layer.renderer().rootRule().children()
    band_rules = [rule for rule in rules if '"band"' in rule.filterExpression()]
    for number, rule in enumerate(band_rules, 1):
        rule.setActive(number == band)


# Reading the result


def _plans(raster: QgsRasterLayer, warn: Callable[[str], None]) -> list[CanvasLayer]:
    """The layers that a run would have loaded with this map alone."""
    metadata = metadata_of(raster)
    if not is_result_map(metadata) or RUN_KEY not in metadata:
        return []
    try:
        loaded = _as_loaded(raster, warn)
        return list(canvas_layers([loaded], "", metadata[RUN_KEY], SILENT))
    except TeleconnectError as error:
        warn(str(error))
        return []


def _as_loaded(raster: QgsRasterLayer, warn: Callable[[str], None]) -> LoadedMap:
    path = raster.source()
    stack = open_raster(RasterSource(path, raster.name()))
    description = description_of(stack)
    names = band_names(stack)
    grid = grid_of(raster)
    status = cell_status(path, 0)
    if status.problem:
        warn(status.problem)
    analysed = np.zeros(grid.size, bool) if status.analysed is None else status.analysed
    blank = np.zeros(grid.size, bool)
    for band in range(1, len(names) + 1):
        blank |= analysed & np.isnan(read_band(raster, band))
    test = None
    if any(cell_status(path, band).passed is not None for band in range(len(names))):
        # The verdicts are stored, so they stand in for the p from which a run works them out.
        stored_verdicts = partial(_dotted_cells, path, grid.size)
        test = CellTest(names, np.arange(grid.size), stored_verdicts, np.asarray)
    return LoadedMap(raster.id(), grid, description, MapCells(names, analysed, test), blank)


def _dotted_cells(path: str, size: int, band: int) -> np.ndarray:
    passed = cell_status(path, band).passed
    return np.zeros(size, bool) if passed is None else passed


# Their places in the Layers panel


def _lies_under(companion: QgsMapLayer) -> bool:
    return bool(companion.customProperty(_KIND_PROPERTY) == NO_RESULT_SUFFIX)


def _insert_beside(companion: QgsVectorLayer, raster: QgsRasterLayer) -> None:
    root = tree.root()
    map_node = root.findLayer(raster.id())
    group = map_node.parent()
    offset = int(_lies_under(companion))
    node = group.insertLayer(group.children().index(map_node) + offset, companion)
    node.setItemVisibilityChecked(map_node.itemVisibilityChecked())
    order = [layer for layer in root.customLayerOrder() if layer is not companion]
    if root.hasCustomLayerOrder() and raster in order:
        order.insert(order.index(raster) + offset, companion)
        root.setCustomLayerOrder(order)


def _place_beside(companion: QgsVectorLayer, raster: QgsRasterLayer) -> None:
    """Follow a map that has been moved to another group, or past its companion."""
    node = tree.root().findLayer(companion.id())
    map_node = tree.root().findLayer(raster.id())
    if node is None or map_node is None:
        return
    group = map_node.parent()
    siblings = group.children()
    position = siblings.index(map_node)
    is_under = _lies_under(companion)
    if node not in (siblings[position:] if is_under else siblings[:position]):
        tree.move(node, group, position + int(is_under))

"""Switching layers off and on, so that one result shows alone and one click undoes that."""

from __future__ import annotations

from collections.abc import Collection

from qgis.core import QgsLayerTreeLayer, QgsLayerTreeNode, QgsMapLayer, QgsRasterLayer

from . import tree
from .companions import companions_in_project, map_id_of
from .run import Run

# Marks a node that the plugin has switched off, and not the user. It is saved with the project.
_SWITCHED_OFF = "teleconnect/switched_off"
# The blank cells and the marks of a raster are outputs that have its name and one of these.
_COMPANION_ENDINGS = (" (no result)", " (marks)")


def is_switched_off(node: QgsLayerTreeNode) -> bool:
    """Whether the plugin has switched a node off, and it has not been switched on since."""
    return bool(node.customProperty(_SWITCHED_OFF)) and not node.itemVisibilityChecked()


def forget_if_checked(node: QgsLayerTreeNode) -> None:
    """Once a node is on again, whether it is off is the user's choice."""
    if node.itemVisibilityChecked() and node.customProperty(_SWITCHED_OFF):
        node.removeCustomProperty(_SWITCHED_OFF)


def switch_off(node: QgsLayerTreeNode) -> None:
    """Switch a node off, and remember who did."""
    node.setCustomProperty(_SWITCHED_OFF, "yes")
    node.setItemVisibilityChecked(False)


def switch_on(node: QgsLayerTreeNode) -> None:
    """Switch a node on, and the groups around it."""
    for part in tree.lineage(node):
        part.setItemVisibilityChecked(True)
        part.removeCustomProperty(_SWITCHED_OFF)


def nodes_of(layer_ids: Collection[str]) -> list[QgsLayerTreeLayer]:
    """The nodes of some layers, from the top."""
    return [node for node in tree.layer_nodes(tree.root()) if node.layerId() in layer_ids]


def switch_off_run(run: Run, layer_ids: Collection[str]) -> None:
    """Switch off a run's group, or its layers one by one where the user has mixed in others."""
    group = tree.group_of(run.id)
    if group is not None and group.itemVisibilityChecked():
        others = [node for node in tree.layer_nodes(group) if node.layerId() not in layer_ids]
        layers = [node.layer() for node in others if node.layer().isSpatial()]
        if run.has_map and all(map(tree.is_explorers_map, layers)):
            group.setItemVisibilityChecked(False)
            group.setExpanded(False)  # its legend would crowd out that of the result on view
    for node in nodes_of(layer_ids):
        if node.isVisible() and node.layer().isSpatial():
            switch_off(node)


def switch_off_data(run_layer_ids: Collection[str]) -> list[str]:
    """Switch off the user's stacks and meshes, and return their names."""
    names = []
    for node in tree.layer_nodes(tree.root()):
        is_users = node.layerId() not in run_layer_ids
        if is_users and node.isVisible() and tree.is_data(node.layer()):
            switch_off(node)
            names.append(node.name())
    return names


def layer_on_top(run_layer_ids: Collection[str]) -> QgsMapLayer | None:
    """The uppermost layer that is drawn, of the runs' layers and the user's stacks and meshes."""
    drawn_ids = {node.layerId() for node in tree.layer_nodes(tree.root()) if node.isVisible()}
    for layer in tree.root().layerOrder():
        if layer.id() in drawn_ids and is_explorable(layer, run_layer_ids):
            return layer
    return None


def is_explorable(layer: QgsMapLayer | None, run_layer_ids: Collection[str]) -> bool:
    """Whether a layer is a part of a run's map, or a stack or a mesh."""
    if layer is None or not layer.isSpatial():
        return False
    return layer.id() in run_layer_ids or tree.is_data(layer)


def companions_of(run: Run) -> dict[str, str]:
    """For the id of each layer that is shown only with one of a run's rasters, that raster's id."""
    companions = {layer.id(): map_id_of(layer) for layer in companions_in_project()}
    for name, source in run.outputs.items():
        for ending in _COMPANION_ENDINGS:
            raster = run.outputs.get(name.removesuffix(ending))
            if name.endswith(ending) and raster is not None:
                companions[source.layer_id] = raster.layer_id
    return companions


def switch_on_run(run: Run, layer_ids: Collection[str], chosen: QgsMapLayer) -> None:
    """Show one of a run's layers with its outlines and dots, and none of its other rasters."""
    companions = companions_of(run)
    for node in nodes_of(layer_ids):
        if chosen.id() in (node.layerId(), companions.get(node.layerId())):
            switch_on(node)
            node.setExpanded(True)
        elif isinstance(node.layer(), QgsRasterLayer) or node.layerId() in companions:
            node.setItemVisibilityChecked(False)
            node.setExpanded(False)
        elif is_switched_off(node) or node.itemVisibilityChecked():
            switch_on(node)
    group = tree.group_of(run.id)
    if group is not None:
        group.setExpanded(True)


def raster_on_view(run: Run, layer_ids: Collection[str]) -> QgsMapLayer | None:
    """The run's raster that was last on view, or failing that its main layer."""
    companions = companions_of(run)
    for node in nodes_of(layer_ids):
        is_map = isinstance(node.layer(), QgsRasterLayer) and node.layerId() not in companions
        if is_map and (node.itemVisibilityChecked() or is_switched_off(node)):
            return node.layer()
    return run.main_layer

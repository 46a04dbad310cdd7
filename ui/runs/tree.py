"""A run's group in the Layers panel: making it, and where it belongs among the user's layers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from qgis.core import (
    QgsLayerTree,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsLayerTreeNode,
    QgsMapLayer,
    QgsMeshLayer,
    QgsProject,
    QgsRasterLayer,
    QgsRenderContext,
    QgsSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ...gis.read.reader import split_uri
from ..standins import LIVE_PROPERTY
from ..subjects import SHEET_PROPERTY, layer_to_explore

GROUP_PROPERTY = "teleconnect/group"  # of a run's group: the run's id
_DATA_SUFFIXES = (".nc", ".nc4", ".cdf", ".grib", ".grb", ".grib2", ".grb2")
_SOLID_OPACITY = 0.5  # a fill that is more opaque than this hides the colours under it


def root() -> QgsLayerTree:
    """The project's layer tree."""
    return QgsProject.instance().layerTreeRoot()


def groups_under(group: QgsLayerTreeGroup) -> Iterator[QgsLayerTreeGroup]:
    """All the groups in a group, at any depth."""
    for child in group.children():
        if isinstance(child, QgsLayerTreeGroup):
            yield child
            yield from groups_under(child)


def group_of(run_id: str) -> QgsLayerTreeGroup | None:
    """A run's group, wherever the user has moved it."""
    for group in groups_under(root()):
        if group.customProperty(GROUP_PROPERTY) == run_id:
            return group
    return None


def layer_nodes(node: QgsLayerTreeNode) -> list[QgsLayerTreeLayer]:
    """A layer's node, or those in a group, from the top. Layers that are missing are left out."""
    nodes = node.findLayers() if isinstance(node, QgsLayerTreeGroup) else [node]
    return [layer_node for layer_node in nodes if layer_node.layer() is not None]


def lineage(node: QgsLayerTreeNode) -> Iterator[QgsLayerTreeNode]:
    """A node and the groups around it, from the inside out, without the root."""
    while node.parent() is not None:
        yield node
        node = node.parent()


def is_explorers_map(layer: QgsMapLayer) -> bool:
    """Whether a layer is one that the explorer or a print layout has added and will remove."""
    return bool(layer.customProperty(LIVE_PROPERTY) or layer.customProperty(SHEET_PROPERTY))


def is_data(layer: QgsMapLayer) -> bool:
    """Whether a layer is a stack or a mesh, whose colours could be taken for a result's.

    A picture, a web map or a single band such as a hillshade is a basemap, and is not.
    """
    if isinstance(layer, QgsMeshLayer):
        return True
    if not isinstance(layer, QgsRasterLayer) or is_explorers_map(layer):
        return False
    path = split_uri(layer.source())[0]
    return path.lower().endswith(_DATA_SUFFIXES) or layer_to_explore(layer) is not None


def _hides_what_is_under(layer: QgsMapLayer) -> bool:
    """Points, lines and outlines do not. Rasters, tiles and filled polygons do."""
    if not isinstance(layer, QgsVectorLayer):
        return True
    renderer = layer.renderer()
    symbols = renderer.symbols(QgsRenderContext()) if renderer else []
    return any(_is_solid_fill(symbol, layer.opacity()) for symbol in symbols)


def _is_solid_fill(symbol: QgsSymbol, layer_opacity: float) -> bool:
    for part in symbol.symbolLayers():
        if part.layerType() in ("GradientFill", "ShapeburstFill", "RasterFill"):
            return True
        if part.layerType() == "SimpleFill" and part.brushStyle() == Qt.BrushStyle.SolidPattern:
            opacity = layer_opacity * symbol.opacity() * part.fillColor().alphaF()
            if opacity > _SOLID_OPACITY:
                return True
    return False


def _lasting_nodes(run_layer_ids: Collection[str]) -> list[QgsLayerTreeLayer]:
    """The user's layers that stay on view with any result, from the top."""
    nodes = []
    for node in layer_nodes(root()):
        layer = node.layer()
        is_drawn = node.isVisible() and layer.isSpatial()
        is_users = layer.id() not in run_layer_ids and not is_explorers_map(layer)
        if is_drawn and is_users and not is_data(layer):
            nodes.append(node)
    return nodes


def place_on_top(run_layer_ids: Collection[str]) -> tuple[QgsLayerTreeGroup, int]:
    """The group and the position where nothing hides a result, and it hides the least.

    That is the top of the tree, or just under the user's points, lines and outlines, as far as
    those lie above the uppermost basemap. `run_layer_ids` are those of all runs.
    """
    last_outlines = None
    first_cover = None
    for node in _lasting_nodes(run_layer_ids):
        if _hides_what_is_under(node.layer()):
            first_cover = node
            break
        last_outlines = node
    if last_outlines is None:
        return root(), 0

    # The result goes into a group of the user's only if that holds the basemap too.
    around_cover = list(lineage(first_cover)) if first_cover is not None else []
    anchor = last_outlines
    for node in lineage(last_outlines):
        if node not in around_cover or node.customProperty(GROUP_PROPERTY):
            anchor = node
    return anchor.parent(), anchor.parent().children().index(anchor) + 1


def is_covered(layer: QgsMapLayer, run_layer_ids: Collection[str]) -> bool:
    """Whether a basemap or filled polygons of the user's lie above a layer."""
    order = [node.layerId() for node in layer_nodes(root())]
    ids_above = order[: order.index(layer.id())] if layer.id() in order else []
    nodes_above = [node for node in _lasting_nodes(run_layer_ids) if node.layerId() in ids_above]
    return any(_hides_what_is_under(node.layer()) for node in nodes_above)


def move(node: QgsLayerTreeNode, group: QgsLayerTreeGroup, position: int) -> QgsLayerTreeNode:
    """Move a node, and return its new self. The copy comes first, so that its layers stay."""
    clone = node.clone()
    group.insertChildNode(position, clone)
    node.parent().removeChildNode(node)
    return clone


def gather(
    run_id: str, title: str, layers: Sequence[QgsMapLayer], run_layer_ids: Collection[str]
) -> list[QgsLayerTreeLayer]:
    """Put layers in this order in a run's group, which is made if need be. Return their nodes."""
    group = group_of(run_id)
    if group is None:
        parent, position = place_on_top(run_layer_ids)
        group = parent.insertGroup(position, title)
        group.setCustomProperty(GROUP_PROPERTY, run_id)
    nodes = []
    for position, layer in enumerate(layers):
        node = root().findLayer(layer.id())
        if node is None:
            nodes.append(group.insertLayer(position, layer))
        else:
            nodes.append(move(node, group, position))
    _raise_in_custom_order(layers, run_layer_ids)
    return nodes


def _raise_in_custom_order(layers: Sequence[QgsMapLayer], run_layer_ids: Collection[str]) -> None:
    """Where the Layer Order panel decides what lies on top, QGIS puts new layers at its foot."""
    if not root().hasCustomLayerOrder():
        return
    lasting_ids = {node.layerId() for node in _lasting_nodes(run_layer_ids)}
    order = [layer for layer in root().customLayerOrder() if layer not in layers]
    position = 0
    for number, layer in enumerate(order, 1):
        if layer.id() in lasting_ids:
            if _hides_what_is_under(layer):
                break
            position = number
    order[position:position] = [layer for layer in layers if layer.isSpatial()]
    root().setCustomLayerOrder(order)


def move_out_of_runs(layer_ids: Collection[str]) -> None:
    """Move the user's new layers from inside a run's group to just above it.

    QGIS adds a layer beside the selected one, which after a run is that run's.
    """
    for group in list(groups_under(root())):
        if not group.customProperty(GROUP_PROPERTY):
            continue
        for child in list(group.children()):
            ids = {node.layerId() for node in layer_nodes(child)}
            if ids and ids.issubset(layer_ids):
                move(child, group.parent(), group.parent().children().index(group))


def remove_if_empty(run_id: str) -> None:
    """Remove a run's group if nothing is left in it."""
    group = group_of(run_id)
    if group is not None and not group.children():
        group.parent().removeChildNode(group)

"""Putting a run's layers in one group of the layer tree, with only the main raster shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from qgis.core import QgsLayerTreeGroup, QgsLayerTreeLayer, QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QTimer

# Heights in the group, of which the greater lie on top.
OVERLAY_HEIGHT = 9  # outlines and dots
TABLE_HEIGHT = -999

# Functions that select a layer in the layer tree. The desktop adds its own.
SELECTORS: list[Callable[[QgsMapLayer], object]] = []
_GROUP_PROPERTY = "teleconnect/group"  # marks the groups that runs have added


class Group:
    """Collects a run's layers as QGIS loads them, and then moves them into one group.

    title: the group's name. Without one, it takes the main layer's.
    heights: the height of each output that belongs in the group.
    main: the output that is expanded and selected, and that lies just under the overlays.
    hidden: the outputs whose layers are switched off.
    """

    def __init__(
        self, title: str, heights: Mapping[str, int], main: str, hidden: Sequence[str]
    ) -> None:
        self._title = title
        self._heights = heights
        self._main = main
        self._hidden = hidden
        self._layer_ids: dict[str, str] = {}

    def add(self, output: str, layer: QgsMapLayer, project: QgsProject | None) -> None:
        """Note an output's loaded layer, to be arranged when the event loop next runs.

        Arranging waits because versions of QGIS put a layer in the tree before or after this call.
        """
        if project is None or output not in self._heights:
            return
        if not self._layer_ids:
            QTimer.singleShot(0, lambda: self._arrange(project))
        self._layer_ids[output] = layer.id()

    def _arrange(self, project: QgsProject) -> None:
        nodes = self._take_nodes(project)
        if len(nodes) < 2:  # a single layer needs no group
            for node in nodes.values():
                node.setExpanded(True)
            return

        main_layer = None
        title = self._title
        if self._main in nodes:
            main_layer = nodes[self._main].layer()
        if main_layer and not title:
            title = main_layer.name()
        first_node = next(iter(nodes.values()))
        group = _insert_group(first_node, title)
        for output in sorted(nodes, key=self._order_from_top):
            self._move_into(group, output, nodes[output])
        if main_layer:  # moving its node has unselected it
            for select in SELECTORS:
                select(main_layer)

    def _take_nodes(self, project: QgsProject) -> dict[str, QgsLayerTreeLayer]:
        """Return the nodes of the noted layers that are in the tree, and forget the layers."""
        layer_ids = self._layer_ids
        self._layer_ids = {}
        nodes = {}
        for output, layer_id in layer_ids.items():
            node = project.layerTreeRoot().findLayer(layer_id)
            if node is not None:
                nodes[output] = node
        return nodes

    def _order_from_top(self, output: str) -> tuple[bool, bool, int]:
        """Sort the overlays first, then the main output, and then the others by height."""
        height = self._heights[output]
        return height < OVERLAY_HEIGHT, output != self._main, -height

    def _move_into(self, group: QgsLayerTreeGroup, output: str, node: QgsLayerTreeLayer) -> None:
        clone = node.clone()
        clone.setItemVisibilityChecked(output not in self._hidden)
        clone.setExpanded(False)
        group.addChildNode(clone)
        clone.setExpanded(output == self._main)
        node.parent().removeChildNode(node)


def _insert_group(node: QgsLayerTreeLayer, title: str) -> QgsLayerTreeGroup:
    """Add a group just above a node, but outside the group of any earlier run.

    The node may be inside one, since QGIS adds layers beside the selected layer.
    """
    parent = node.parent()
    while parent.customProperty(_GROUP_PROPERTY):
        node = parent
        parent = parent.parent()
    position = parent.children().index(node)
    group = parent.insertGroup(position, title)
    group.setCustomProperty(_GROUP_PROPERTY, "yes")
    return group

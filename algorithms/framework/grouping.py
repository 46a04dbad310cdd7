"""Putting a run's layers in one group of the layer tree, with only the main raster shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QTimer

OVERLAY, TABLE = 9, -999  # the heights of outlines and dots, and of tables
_OURS = "teleconnect/group"
SELECTORS: list[Callable[[QgsMapLayer], object]] = []  # the desktop adds its own


class Group:
    """For the outputs in `heights`, of which the greater lie on top. `main` names the group."""

    def __init__(
        self, title: str, heights: Mapping[str, int], main: str, hidden: Sequence[str]
    ) -> None:
        self._title, self._heights, self._main, self._hidden = title, heights, main, hidden
        self._layers: dict[str, str] = {}

    def add(self, output: str, layer: QgsMapLayer, project: QgsProject | None) -> None:
        """Versions of QGIS put a layer in the tree before or after this, so arranging waits."""
        if project is None or output not in self._heights:
            return
        if not self._layers:
            QTimer.singleShot(0, lambda: self._arrange(project))
        self._layers[output] = layer.id()

    def _arrange(self, project: QgsProject) -> None:
        layers, self._layers = self._layers, {}
        found = {name: project.layerTreeRoot().findLayer(key) for name, key in layers.items()}
        nodes = {name: node for name, node in found.items() if node is not None}
        if len(nodes) < 2:
            for node in nodes.values():
                node.setExpanded(True)
            return
        parent = (first := next(iter(nodes.values()))).parent()
        while parent.customProperty(_OURS):  # QGIS adds layers beside the selected one
            first, parent = parent, parent.parent()
        place = parent.children().index(first)
        main = nodes[self._main].layer() if self._main in nodes else None
        group = parent.insertGroup(place, self._title or (main.name() if main else ""))
        group.setCustomProperty(_OURS, "yes")
        for name in sorted(
            nodes,
            key=lambda name: (
                self._heights[name] < OVERLAY,
                name != self._main,
                -self._heights[name],
            ),
        ):
            moved = nodes[name].clone()
            moved.setItemVisibilityChecked(name not in self._hidden)
            moved.setExpanded(False)
            group.addChildNode(moved)
            moved.setExpanded(name == self._main)
            nodes[name].parent().removeChildNode(nodes[name])
        for select in SELECTORS if main else ():  # moving its node has unselected it
            select(main)

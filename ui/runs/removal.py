"""Taking a run's layers out of the project, in a way that can be undone."""

from __future__ import annotations

from collections.abc import Collection

from qgis.core import QgsProject

from . import tree
from .run import Run


class RemovedRun:
    """Takes a run's layers out when it is made, and holds them for as long as it lives.

    Layers that the user put in the run's group stay, in the group's place.
    """

    def __init__(self, run: Run) -> None:
        self.run = run
        project = QgsProject.instance()
        layers = run.layers
        nodes = tree.layer_nodes(tree.root())
        self._unchecked_ids = {node.layerId() for node in nodes if not node.itemVisibilityChecked()}
        self._layers = [project.takeMapLayer(layer) for layer in layers]
        group = tree.group_of(run.id)
        if group is not None:
            parent = group.parent()
            for child in list(group.children()):
                tree.move(child, parent, parent.children().index(group))
            parent.removeChildNode(group)

    def put_back(self, run_layer_ids: Collection[str]) -> None:
        """Add the layers again, on top. `run_layer_ids` are those of the project's other runs."""
        if not self._layers:
            return
        QgsProject.instance().addMapLayers(self._layers, False)
        for node in tree.gather(self.run.id, self.run.title, self._layers, run_layer_ids):
            node.setItemVisibilityChecked(node.layerId() not in self._unchecked_ids)
        self._layers = []

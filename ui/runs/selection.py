"""Telling when the user has chosen a layer or a run's group in the Layers panel."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsLayerTreeGroup, QgsLayerTreeLayer, QgsLayerTreeNode
from qgis.gui import QgsLayerTreeView
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication

from ..debounced import single_shot_timer
from . import tree

_POLL_INTERVAL_MS = 30


class Selection(QObject):
    """Not every change of the selection is a choice.

    QGIS also selects a layer whose box is ticked, several layers that are to be moved, and the
    neighbour of one that is removed.

    chosen: emitted with the key of what is selected, and of what was before. A key is a layer's
        id, or for a run's group that run's id.
    """

    chosen = pyqtSignal(str, str)

    def __init__(self, view: QgsLayerTreeView, parent: QObject) -> None:
        super().__init__(parent)
        self._view = view
        self._timer = single_shot_timer(self, self._announce)
        self._key = _key_of(view.currentNode())
        self._previous_key = ""
        self._is_ignoring = False
        view.selectionModel().currentChanged.connect(self._note_change)
        tree.root().willRemoveChildren.connect(self._ignore_neighbour)
        tree.root().visibilityChanged.connect(self._ignore_tick)

    @property
    def is_ignoring(self) -> bool:
        """Whether the plugin, and not the user, is changing the Layers panel."""
        return self._is_ignoring

    @contextmanager
    def ignoring(self) -> Iterator[None]:
        """Take no change inside the block for a choice."""
        was_ignoring = self._is_ignoring
        self._is_ignoring = True
        try:
            yield
        finally:
            self._is_ignoring = was_ignoring

    def cancel(self) -> None:
        """Forget a change that has not been announced yet."""
        self._timer.stop()

    def _note_change(self, *_: object) -> None:
        key = _key_of(self._view.currentNode())
        if key == self._key:
            return
        self._previous_key = self._key
        self._key = key
        if not self._is_ignoring:
            self._timer.start(0)

    def _ignore_neighbour(self, group: QgsLayerTreeGroup, first: int, last: int) -> None:
        """The view has moved its selection by the time that this is called."""
        if self._is_ignoring or not self._timer.isActive():
            return
        for node in group.children()[first : last + 1]:
            inner_nodes = node.findLayers() if isinstance(node, QgsLayerTreeGroup) else []
            if self._previous_key in map(_key_of, [node, *inner_nodes]):
                self.cancel()

    def _ignore_tick(self, node: QgsLayerTreeNode) -> None:
        if not self._is_ignoring and _key_of(node) == self._key:
            self.cancel()

    def _announce(self) -> None:
        # A box is ticked when the button is released, but its layer is selected on the press.
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._timer.start(_POLL_INTERVAL_MS)
        elif self._key and len(self._view.selectedNodes()) <= 1:
            self.chosen.emit(self._key, self._previous_key)


def _key_of(node: QgsLayerTreeNode | None) -> str:
    if isinstance(node, QgsLayerTreeLayer):
        return str(node.layerId())
    if node is None:
        return ""
    return str(node.customProperty(tree.GROUP_PROPERTY) or "")

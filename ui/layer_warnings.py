"""A sign beside each layer that has warnings, in the Layers panel. Its tooltip gives them."""

from __future__ import annotations

from html import escape

from qgis.core import QgsApplication, QgsLayerTree, QgsLayerTreeNode, QgsProject
from qgis.gui import QgsLayerTreeView, QgsLayerTreeViewIndicator
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QCursor
from qgis.PyQt.QtWidgets import QToolTip

from ..algorithms.framework.layer_text import warnings_of

SIGN_NAME = "TeleconnectWarning"  # the object name that tells our indicators from QGIS's own


class WarningSigns(QObject):
    """Owns the signs. Call `update` when layers or their abstracts may have changed."""

    def __init__(self, view: QgsLayerTreeView, parent: QObject) -> None:
        super().__init__(parent)
        self._view = view
        # The view would keep a sign under its node's address, which a new node may get.
        QgsProject.instance().layerTreeRoot().willRemoveChildren.connect(self._forget_children)

    def update(self) -> None:
        """Give a sign to just those layers that have warnings."""
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            warnings = warnings_of(node.layer()) if node.layer() else []
            tooltip = "".join(f"<p>{escape(warning, quote=False)}</p>" for warning in warnings)
            if tooltip == "".join(sign.toolTip() for sign in self._signs_of(node)):
                continue
            self._remove_from(node)
            if tooltip:
                self._view.addIndicator(node, self._new_sign(tooltip))
            self._view.viewport().update()

    def remove(self) -> None:
        """Take all of the signs out of the panel."""
        self._remove_from(QgsProject.instance().layerTreeRoot())

    def _new_sign(self, tooltip: str) -> QgsLayerTreeViewIndicator:
        sign = QgsLayerTreeViewIndicator(self)
        sign.setObjectName(SIGN_NAME)
        sign.setIcon(QgsApplication.getThemeIcon("/mIconWarning.svg"))
        sign.setToolTip(tooltip)
        sign.clicked.connect(lambda _: QToolTip.showText(QCursor.pos(), tooltip))
        return sign

    def _signs_of(self, node: QgsLayerTreeNode) -> list[QgsLayerTreeViewIndicator]:
        return [sign for sign in self._view.indicators(node) if sign.objectName() == SIGN_NAME]

    def _forget_children(self, parent: QgsLayerTreeNode, first: int, last: int) -> None:
        for child in parent.children()[first : last + 1]:
            self._remove_from(child)

    def _remove_from(self, node: QgsLayerTreeNode) -> None:
        """Remove the sign of a layer, or those of all the layers in a group."""
        layer_nodes = node.findLayers() if QgsLayerTree.isGroup(node) else [node]
        for layer_node in layer_nodes:
            for sign in self._signs_of(layer_node):
                self._view.removeIndicator(layer_node, sign)
                sign.deleteLater()

"""Where a print layout's layers are kept: inside the project, for as long as the layout is.

Their files are attachments of the project. So they go wherever it is saved or moved, and need
nothing of the result that they were drawn from. A layout, its group in the Layers panel, its layers
and the names of its files all carry one tag.
"""

from __future__ import annotations

import os
import uuid
from collections.abc import Sequence

from qgis.core import QgsLayoutItemMap, QgsMapLayer, QgsPrintLayout, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSlot

from .debounced import single_shot_timer
from .subjects import SHEET_PROPERTY


class LayoutStorage:
    """Gives a new layout its files and its group. As a context, it drops the files on an error."""

    def __init__(self, layout: QgsPrintLayout) -> None:
        self._layout = layout
        self._tag = f"sheet{uuid.uuid4().hex[:12]}"
        layout.setCustomProperty(SHEET_PROPERTY, self._tag)

    def __enter__(self) -> LayoutStorage:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        if error_type is not None:
            _detach_unused_files(self._tag)

    def new_file(self, suffix: str) -> str:
        """The path of a new, empty file that is saved with the project."""
        return str(QgsProject.instance().createAttachedFile(f"{self._tag}{suffix}"))

    def add_layers(self, layers_of_maps: Sequence[Sequence[QgsMapLayer]]) -> None:
        """Add each map's layers to the project, once, in a group that is switched off."""
        project = QgsProject.instance()
        group = project.layerTreeRoot().addGroup(f"Layout: {self._layout.name()}")
        group.setCustomProperty(SHEET_PROPERTY, self._tag)
        group.setItemVisibilityChecked(False)
        group.setExpanded(False)
        for layers in layers_of_maps:
            for layer in layers:
                if project.mapLayer(layer.id()) is None:
                    layer.setCustomProperty(SHEET_PROPERTY, self._tag)
                    group.addLayer(project.addMapLayer(layer, False)).setExpanded(False)


class LayoutCleaner(QObject):
    """Takes a layout's layers and files out of the project when the user deletes the layout."""

    def __init__(self) -> None:
        super().__init__()
        self._tags: set[str] = set()
        # Closing a project removes its layouts too, and its files must not be touched meanwhile.
        self._timer = single_shot_timer(self, self._clean)
        project = QgsProject.instance()
        project.cleared.connect(self._forget)
        project.layoutManager().layoutAboutToBeRemoved.connect(self._note_removal)

    @pyqtSlot(str)
    def _note_removal(self, name: str) -> None:
        layout = QgsProject.instance().layoutManager().layoutByName(name)
        if isinstance(layout, QgsPrintLayout) and layout.customProperty(SHEET_PROPERTY):
            self._tags.add(layout.customProperty(SHEET_PROPERTY))
            self._timer.start(0)

    @pyqtSlot()
    def _forget(self) -> None:
        self._tags.clear()

    def _clean(self) -> None:
        while self._tags:
            tag = self._tags.pop()
            _remove_unused_layers(tag)
            _detach_unused_files(tag)


def _remove_unused_layers(tag: str) -> None:
    """Empty a layout's group, but for what the user put there and what another layout draws."""
    project = QgsProject.instance()
    ids_in_use: set[str] = set()
    for layout in project.layoutManager().printLayouts():
        for item in layout.items():
            if isinstance(item, QgsLayoutItemMap):
                ids_in_use.update(layer.id() for layer in item.layers())
    for group in project.layerTreeRoot().findGroups(True):
        if group.customProperty(SHEET_PROPERTY) != tag:
            continue
        for layer_id in set(group.findLayerIds()) - ids_in_use:
            layer = project.mapLayer(layer_id)
            if layer is not None and layer.customProperty(SHEET_PROPERTY) == tag:
                group.removeLayer(layer)
                project.removeMapLayer(layer_id)
        if not group.children():
            group.parent().removeChildNode(group)
        return


def _detach_unused_files(tag: str) -> None:
    project = QgsProject.instance()
    sources = [layer.source() for layer in project.mapLayers().values()]
    for path in project.attachedFiles():
        name = os.path.basename(path)
        if tag in name and not any(name in source for source in sources):
            project.removeAttachedFile(path)

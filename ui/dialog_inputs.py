"""Helping with the inputs of our algorithms' dialogs, which are QGIS's own."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from qgis.core import QgsMapLayer, QgsProcessingAlgorithm, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface, QgsMessageBar, QgsProcessingMapLayerComboBox
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QApplication, QWidget

from ..algorithms.framework import base
from ..algorithms.framework.layers import location, mesh_source
from ..algorithms.framework.result_inputs import is_result_map, source_stack_uri
from ..algorithms.framework.shared import Common
from ..algorithms.framework.text_tables import text_table_in
from ..core.errors import TeleconnectError
from ..gis.read.reader import split_uri
from .index_layers import index_layer
from .subjects import layer_to_explore, metadata_of, source_of

_WATCHED_PROPERTY = "teleconnect_watched"


class DialogInputs:
    """Preselects a stack in each dialog, and opens the index files that are picked in it."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        base.DIALOG_PREPARERS.append(self._prepare)

    def remove(self) -> None:
        """Stop, as the plugin is unloaded."""
        base.DIALOG_PREPARERS.remove(self._prepare)

    def _prepare(self, algorithm: QgsProcessingAlgorithm) -> None:
        """QGIS would preselect the selected layer, which after a run is that run's result."""
        definition = algorithm.parameterDefinition(Common.INPUT.name)
        if definition is not None and definition.description() == Common.INPUT.label:
            stack = likeliest_stack(self._iface.activeLayer())
            if stack:
                definition.setGuiDefaultValueOverride(stack)
        QTimer.singleShot(0, partial(_watch_dialogs, algorithm.id()))


def likeliest_stack(selected: QgsMapLayer | None) -> str:
    """The id or the path of the stack that the user most likely means; nothing if there is none.

    It is the `selected` layer's: itself, or the stack that it was made from. Failing that, it is
    the first that is found from the top of the Layers panel.
    """
    layers = QgsProject.instance().layerTreeRoot().findLayers()
    for layer in (selected, *(node.layer() for node in layers)):
        stack = _stack_of(layer) if layer is not None else ""
        if stack:
            return stack
    return ""


def _stack_of(layer: QgsMapLayer) -> str:
    if mesh_source(layer) is not None:
        return _layer_of_uri(source_of(layer).uri)
    raster = layer_to_explore(layer)
    if raster is None:
        return ""
    if not is_result_map(metadata_of(raster)):
        return str(raster.id())
    return _layer_of_uri(source_stack_uri(raster.source()))


def _layer_of_uri(uri: str) -> str:
    """The id of the raster layer of a file's variable, or else that `uri` itself."""
    for layer in QgsProject.instance().mapLayers().values():
        if isinstance(layer, QgsRasterLayer) and split_uri(location(layer).path) == split_uri(uri):
            return str(layer.id())
    return uri


def _watch_dialogs(algorithm_id: str) -> None:
    """Follow the layer boxes of an algorithm's open dialogs."""
    for dialog in QApplication.allWidgets():
        if not _is_dialog_of(dialog, algorithm_id) or dialog.property(_WATCHED_PROPERTY):
            continue
        dialog.setProperty(_WATCHED_PROPERTY, True)
        for box in layer_boxes(dialog):
            open_its_file = partial(_open_index_file, box, dialog.messageBar())
            box.valueChanged.connect(open_its_file)
            open_its_file()


def layer_boxes(dialog: QWidget) -> list[QgsProcessingMapLayerComboBox]:
    """The boxes in which a dialog's layers are chosen. PyQGIS finds them only as plain widgets."""
    widgets = dialog.findChildren(QWidget)
    boxes = [widget for widget in widgets if widget.inherits("QgsProcessingMapLayerComboBox")]
    return [sip.cast(box, QgsProcessingMapLayerComboBox) for box in boxes]


def _is_dialog_of(widget: QWidget, algorithm_id: str) -> bool:
    """The dialog's class differs between releases of QGIS, so it is known by what it can do."""
    if not (hasattr(widget, "algorithm") and hasattr(widget, "messageBar")):
        return False
    algorithm = widget.algorithm()
    return algorithm is not None and algorithm.id() == algorithm_id


def _open_index_file(box: QgsProcessingMapLayerComboBox, message_bar: QgsMessageBar) -> None:
    """Put a layer in place of an index file, so that the dialog can offer its columns."""
    path = text_table_in(box.currentText())
    if not path:
        return
    with suppress(TeleconnectError):  # the run will give the reason, or read it with MISSING
        box.setLayer(index_layer(path))
    message_bar.clearWidgets()  # QGIS has said there that it could not load the file

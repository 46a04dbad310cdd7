"""Index files that QGIS cannot open, such as NOAA's oni.data, as table layers.

Such a layer lives in memory and cannot be edited. It holds what our reader understood, and is
filled from its file again whenever its project is opened.
"""

from __future__ import annotations

from html import escape
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface, QgsCustomDropHandler
from qgis.PyQt.QtXml import QDomElement

from ..algorithms.framework.features import Features
from ..algorithms.framework.month_names import languages
from ..algorithms.framework.text_tables import FILE_PROPERTY, text_table_in, text_table_of
from ..core.errors import TeleconnectError
from ..core.runtime.progress import SILENT
from ..gis.read.tables import TableSource, read_table

_PATH_ATTRIBUTE = "teleconnect_file"  # of the layer in a project file, as that file writes paths


def index_layer(path: str) -> QgsVectorLayer:
    """The project's layer of an index file, which is added if there is none.

    A file that holds no dated series is refused, with the reason.
    """
    project = QgsProject.instance()
    for layer in project.mapLayers().values():
        if text_table_of(layer) == path:
            _fill_from_file(layer)
            return layer
    layer = QgsVectorLayer("None", Path(path).stem, "memory")
    layer.setCustomProperty(FILE_PROPERTY, path)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)  # closing the project loses nothing
    _fill_from_file(layer)
    layer.setReadOnly(True)
    project.addMapLayer(layer, False)
    project.layerTreeRoot().addLayer(layer)  # at the foot, and not in the selected run's group
    return layer


def _fill_from_file(layer: QgsVectorLayer) -> None:
    """Replace a layer's columns and rows by those that its file has now."""
    path = text_table_of(layer)
    table = read_table(TableSource(Path(path).stem, path), languages=languages)
    features = Features.of_index(table)
    provider = layer.dataProvider()
    provider.truncate()
    provider.deleteAttributes(provider.attributeIndexes())
    provider.addAttributes(features.schema().fields.toList())
    layer.updateFields()
    features.fill(provider, layer.name(), SILENT)


class IndexFiles(QgsCustomDropHandler):
    """Opens index files that are dropped on QGIS, and keeps their layers in a saved project."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface = iface
        iface.registerCustomDropHandler(self)
        QgsProject.instance().writeMapLayer.connect(self._write_path)
        QgsProject.instance().readMapLayer.connect(self._read_again)

    def remove(self) -> None:
        """Stop, as the plugin is unloaded."""
        self._iface.unregisterCustomDropHandler(self)
        QgsProject.instance().writeMapLayer.disconnect(self._write_path)
        QgsProject.instance().readMapLayer.disconnect(self._read_again)

    def handleFileDrop(self, file: str) -> bool:
        """Open a text file that holds dated series. Any other is left to QGIS."""
        if not text_table_in(file):
            return False
        try:
            layer = index_layer(file)
        except TeleconnectError as error:
            # It may be a list of points or a grid, which QGIS will open, so this is no warning.
            self._iface.messageBar().pushInfo("Not a climate index", escape(str(error)))
            return False
        self._iface.setActiveLayer(layer)
        return True

    def _write_path(self, layer: QgsMapLayer, element: QDomElement, *_: object) -> None:
        if layer.customProperty(FILE_PROPERTY):
            path = QgsProject.instance().writePath(text_table_of(layer))
            element.setAttribute(_PATH_ATTRIBUTE, path)

    def _read_again(self, layer: QgsMapLayer, element: QDomElement) -> None:
        if not element.hasAttribute(_PATH_ATTRIBUTE):
            return
        path = QgsProject.instance().readPath(element.attribute(_PATH_ATTRIBUTE))
        layer.setCustomProperty(FILE_PROPERTY, path)
        try:
            _fill_from_file(layer)
        except TeleconnectError as error:
            self._iface.messageBar().pushWarning("An index is empty", escape(str(error)))

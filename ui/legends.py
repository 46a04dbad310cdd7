"""Heading our rasters' legends with the band's name, where QGIS writes 'Band 1: SC1 (Gray)'."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from qgis.core import QgsLayerTreeLayer, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework.styles import STYLED_PROPERTY
from ..core.errors import TeleconnectError
from ..core.time.parsing import looks_like_date
from ..gis.read.reader import open_raster
from ..gis.read.stack import RasterSource
from .debounced import single_shot_timer
from .layer_bands import band_name
from .project_file import elements_with_tag, layer_tree_entries
from .standins import modified_time

_HEADING_PROPERTY = "legend/label-0"  # of a node in the layer tree
_RENDERERS_WITH_HEADING = ("singlebandpseudocolor", "paletted")


class Legends(QObject):
    """Keeps the heading of each of our rasters' legends in step with the band that is displayed.

    The headings are not saved with the project, as they could then go stale.
    """

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._tree_model = iface.layerTreeView().layerTreeModel()
        self._timer = single_shot_timer(self, self._update_headings)
        project = QgsProject.instance()
        project.layersAdded.connect(self._watch_layers)
        project.layerTreeRoot().addedChildren.connect(self._update_soon)
        project.writeProject.connect(self._keep_out_of_project)
        self._watch_layers(list(project.mapLayers().values()))

    def remove(self) -> None:
        """Give the legends QGIS's headings again. Deleting this object ends its connections."""
        for node in _nodes_of_our_rasters():
            self._set_heading(node, None)

    def _watch_layers(self, layers: list[QgsMapLayer]) -> None:
        for layer in layers:
            layer.styleChanged.connect(self._update_soon)
            layer.rendererChanged.connect(self._update_soon)
        self._update_soon()

    def _update_soon(self, *_: object) -> None:
        """The signals come in bursts, so update once they are over."""
        self._timer.start(0)

    def _update_headings(self) -> None:
        for node in _nodes_of_our_rasters():
            self._set_heading(node, _heading(node.layer()))

    def _set_heading(self, node: QgsLayerTreeLayer, heading: str | None) -> None:
        if node.customProperty(_HEADING_PROPERTY) == heading:
            return
        node.removeCustomProperty(_HEADING_PROPERTY)
        if heading:
            node.setCustomProperty(_HEADING_PROPERTY, heading)
        self._tree_model.refreshLayerLegend(node)

    def _keep_out_of_project(self, document: QDomDocument) -> None:
        for entry in layer_tree_entries(document):
            layer = QgsProject.instance().mapLayer(entry.attribute("id"))
            if not _is_our_raster(layer):
                continue
            for option in elements_with_tag(entry, "Option"):
                if option.attribute("name") == _HEADING_PROPERTY:
                    option.parentNode().removeChild(option)


def _is_our_raster(layer: QgsMapLayer | None) -> bool:
    return isinstance(layer, QgsRasterLayer) and bool(layer.customProperty(STYLED_PROPERTY))


def _nodes_of_our_rasters() -> list[QgsLayerTreeLayer]:
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    return [node for node in nodes if _is_our_raster(node.layer())]


def _heading(layer: QgsRasterLayer) -> str | None:
    """The displayed band's name, or its date in words. None if the legend has no heading."""
    renderer = layer.renderer()
    if not layer.isValid() or renderer is None or renderer.type() not in _RENDERERS_WITH_HEADING:
        return None
    name = band_name(layer, renderer.usesBands()[0])
    if not looks_like_date(name):
        return name
    words_by_date = _words_by_date(layer.source(), modified_time(layer))
    return words_by_date.get(name, name)


@lru_cache(maxsize=32)
def _words_by_date(source: str, _modified_time: float) -> dict[str, str]:
    """A stack's dates in words, by their labels. It is empty if they cannot be told.

    A date only stands for its month or season, so 1983-01-01 may be 'Dec 1982-Feb 1983'. The
    time is only for the cache, so that a file that has been written again is read again.
    """
    with suppress(TeleconnectError):
        timeline = open_raster(RasterSource(source, source)).timeline
        if not timeline.has_unknown_months:
            return {label: timeline.words(row) for row, label in enumerate(timeline.labels)}
    return {}

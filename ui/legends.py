"""Heading our rasters' legends with the band's name, where QGIS writes 'Band 1: SC1 (Gray)'."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from qgis.core import QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, QTimer
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework.styles import STYLED_PROPERTY
from ..core.errors import TeleconnectError
from ..core.time.parsing import looks_like_date
from ..gis.read.reader import open_raster
from ..gis.read.stack import RasterSource
from .standins import modified_time

_HEADING = "legend/label-0"  # a property of a node in the layer tree
_WITH_HEADING = ("singlebandpseudocolor", "paletted")


class Legends(QObject):
    """Headings follow the band that is shown. They are not saved, as they could then go stale."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._model, self._timer = iface.layerTreeView().layerTreeModel(), QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._update)
        project = QgsProject.instance()
        project.layersAdded.connect(self._watch)
        project.layerTreeRoot().addedChildren.connect(self._soon)
        project.writeProject.connect(self._keep_out_of_project)
        self._watch(list(project.mapLayers().values()))

    def _watch(self, layers: list[QgsMapLayer]) -> None:
        for layer in layers:
            layer.styleChanged.connect(self._soon)
            layer.rendererChanged.connect(self._soon)
        self._soon()

    def _soon(self, *_: object) -> None:
        self._timer.start(0)

    def _update(self, shown: bool = True) -> None:
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            if _is_ours(layer := node.layer()):
                heading = _heading(layer) if shown else None
                if node.customProperty(_HEADING) != heading:
                    node.removeCustomProperty(_HEADING)
                    if heading:
                        node.setCustomProperty(_HEADING, heading)
                    self._model.refreshLayerLegend(node)

    def _keep_out_of_project(self, document: QDomDocument) -> None:
        nodes = document.elementsByTagName("layer-tree-layer")
        for node in (nodes.at(index).toElement() for index in range(nodes.count())):
            if _is_ours(QgsProject.instance().mapLayer(node.attribute("id"))):
                options = node.elementsByTagName("Option")
                for option in [options.at(index).toElement() for index in range(options.count())]:
                    if option.attribute("name") == _HEADING:
                        option.parentNode().removeChild(option)

    def remove(self) -> None:
        """Deleting it then ends its connections."""
        self._update(shown=False)


def _is_ours(layer: QgsMapLayer | None) -> bool:
    return isinstance(layer, QgsRasterLayer) and bool(layer.customProperty(STYLED_PROPERTY))


def _heading(layer: QgsRasterLayer) -> str | None:
    renderer = layer.renderer()
    if not layer.isValid() or renderer is None or renderer.type() not in _WITH_HEADING:
        return None
    name = str(layer.bandName(renderer.usesBands()[0]).split(": ", 1)[-1])
    dated = looks_like_date(name) and _date_words(layer.source(), modified_time(layer))
    return dated.get(name, name) if dated else name


@lru_cache(32)
def _date_words(source: str, _: float) -> dict[str, str]:
    """A date only stands for its month or season, so 1983-01-01 may be 'Dec 1982-Feb 1983'."""
    with suppress(TeleconnectError):
        dates = open_raster(RasterSource(source, source)).timeline
        if not dates.has_unknown_months:
            return {label: dates.words(row) for row, label in enumerate(dates.labels)}
    return {}

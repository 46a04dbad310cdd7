"""What the Layers panel says of results and stacks: legends' headings, abstracts and warnings."""

from __future__ import annotations

from functools import lru_cache

from qgis.core import QgsLayerTreeLayer, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtXml import QDomDocument

from ..algorithms.framework.layer_text import describe_layer
from ..algorithms.framework.styles import STYLED_PROPERTY
from ..core.errors import TeleconnectError
from ..gis.read.reader import plugin_metadata
from ..results.description import Description
from ..results.stored import read_description
from .band_words import band_caption, band_words, has_coded_dates
from .debounced import single_shot_timer
from .layer_bands import band_name, displayed_band, drawn_band
from .layer_warnings import WarningSigns
from .project_file import elements_with_tag, layer_tree_entries
from .standins import modified_time

# Properties of a node in the layer tree, by which QGIS lets a legend be reworded.
_LABELS = ("legend/label-0", "legend/label-1", "legend/label-2")
_ORDER = "legend/node-order"  # the positions of the entries to show
_REWORDED = "teleconnect/reworded"  # marks a node whose legend has properties of ours
_PROPERTIES = (*_LABELS, _ORDER, _REWORDED)
_RENDERERS_WITH_HEADING = ("singlebandpseudocolor", "singlebandgray", "paletted")
_CHANNELS = ("Red", "Green", "Blue")


class Legends(QObject):
    """Keeps the words of each result and stack in step with the band that is displayed.

    A legend is headed by its band's name or date, where QGIS writes 'Band 1: SC1 (Gray)'. The
    headings are not saved with the project, as they could then go stale.
    """

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._tree_model = iface.layerTreeView().layerTreeModel()
        self._canvas = iface.mapCanvas()
        self._signs = WarningSigns(iface.layerTreeView(), self)
        self._timer = single_shot_timer(self, self._update)
        project = QgsProject.instance()
        project.layersAdded.connect(self._watch_layers)
        project.layerTreeRoot().addedChildren.connect(self._update_soon)
        # While a project is being read, its nodes do not have their layers yet.
        project.readProject.connect(self._update_soon)
        project.writeProject.connect(self._keep_out_of_project)
        self._canvas.temporalRangeChanged.connect(self._update_soon)
        self._watch_layers(list(project.mapLayers().values()))

    def remove(self) -> None:
        """Give the legends QGIS's headings again. Deleting this object ends its connections."""
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            self._reword(node, {})
        self._signs.remove()

    def _watch_layers(self, layers: list[QgsMapLayer]) -> None:
        for layer in layers:
            layer.styleChanged.connect(self._update_soon)
            layer.rendererChanged.connect(self._update_soon)
            layer.dataSourceChanged.connect(self._update_soon)
            layer.metadataChanged.connect(self._update_soon)
        self._update_soon()

    def _update_soon(self, *_: object) -> None:
        """The signals come in bursts, so update once they are over."""
        self._timer.start(0)

    def _update(self) -> None:
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            layer = node.layer()
            if not _is_readable_raster(layer):
                continue
            description = _stored_description(layer.source(), modified_time(layer))
            if description:
                describe_layer(layer, description, band_name(layer, displayed_band(layer)))
            is_ours = description or layer.customProperty(STYLED_PROPERTY)
            has_our_words = is_ours or has_coded_dates(layer)
            self._reword(node, self._legend_properties(layer, description) if has_our_words else {})
        self._signs.update()

    def _legend_properties(
        self, layer: QgsRasterLayer, description: Description | None
    ) -> dict[str, str]:
        renderer = layer.renderer()
        if renderer.type() == "multibandcolor":
            return dict(zip(_LABELS, _channel_labels(layer)))
        if renderer.type() not in _RENDERERS_WITH_HEADING:
            return {}
        band = drawn_band(layer, self._canvas.mapSettings())
        properties = {_LABELS[0]: _heading(layer, band, description)}
        if renderer.type() == "paletted":
            properties.update(_without_repeated_keys(layer))
        return properties

    def _reword(self, node: QgsLayerTreeLayer, properties: dict[str, str]) -> None:
        """Give a node's legend these properties in place of those that it had from us."""
        if properties:
            properties = {**properties, _REWORDED: "yes"}
        elif not node.customProperty(_REWORDED):
            return
        if all(node.customProperty(name) == properties.get(name) for name in _PROPERTIES):
            return
        for name in _PROPERTIES:
            node.removeCustomProperty(name)
        for name, value in properties.items():
            node.setCustomProperty(name, value)
        self._tree_model.refreshLayerLegend(node)

    def _keep_out_of_project(self, document: QDomDocument) -> None:
        for entry in layer_tree_entries(document):
            options = elements_with_tag(entry, "Option")
            if not any(option.attribute("name") == _REWORDED for option in options):
                continue
            for option in options:
                if option.attribute("name") in _PROPERTIES:
                    option.parentNode().removeChild(option)


def _is_readable_raster(layer: QgsMapLayer | None) -> bool:
    return isinstance(layer, QgsRasterLayer) and layer.isValid() and layer.renderer() is not None


@lru_cache(maxsize=256)
def _stored_description(source: str, _modified_time: float) -> Description | None:
    """That of a raster which the plugin wrote. The time is only for the cache."""
    metadata = plugin_metadata(source)
    if not metadata:
        return None
    try:
        return read_description(metadata)
    except TeleconnectError as error:  # it is of a newer release
        return Description(warnings=[str(error)])


def _heading(layer: QgsRasterLayer, band: int, description: Description | None) -> str:
    """What a page calls a band (from 1), such as 'El Niño, 10 events', or else its name or date."""
    words = band_words(layer, band)
    if description is None:
        return words
    return band_caption(description, band - 1, words)


def _channel_labels(layer: QgsRasterLayer) -> list[str]:
    """For a stack that QGIS opened as a picture, the date that each colour shows."""
    renderer = layer.renderer()
    bands = (renderer.redBand(), renderer.greenBand(), renderer.blueBand())
    return [
        f"{channel}: {band_words(layer, band)}"
        for channel, band in zip(_CHANNELS, bands)
        if band > 0
    ]


def _without_repeated_keys(layer: QgsRasterLayer) -> dict[str, str]:
    """The property that keys classes of one colour and label once, if there are any such."""
    keys = [(entry.color.rgba(), entry.label) for entry in layer.renderer().classes()]
    first_positions: dict[tuple[int, str], int] = {}
    for position, key in enumerate(keys, start=1):  # the heading is at 0
        first_positions.setdefault(key, position)
    if len(first_positions) == len(keys):
        return {}
    return {_ORDER: ",".join(map(str, [0, *first_positions.values()]))}

"""Stepping through a result's bands, with the other layers of its run following."""

from __future__ import annotations

from qgis.core import QgsProject, QgsRasterLayer, QgsRuleBasedRenderer, QgsVectorLayer
from qgis.PyQt.QtWidgets import QWidget

from ..algorithms.framework import styles
from ..gis.read.own_format import STEP_KEY
from ..results.sentences import same_band
from ..results.stored import read_description
from .band_words import band_caption
from .layer_bands import band_name, display_band, displayed_band
from .panel import item_stepper, narrow_combo_box
from .subjects import Subject, layers_of_run, metadata_of


class BandChooser(QWidget):
    """A list of a result's bands between two arrows. It is hidden if there is only one band.

    Choosing a band displays it, with the matching bands of the run's other maps and the matching
    dots of significance.

    box: the list. Its index is the band, counted from 0.
    """

    def __init__(self, layer_id: str, subject: Subject) -> None:
        super().__init__()
        self._layer_id = layer_id
        self._subject = subject
        self._names = list(subject.bands)
        captions = [
            band_caption(subject.description, band, name) for band, name in enumerate(self._names)
        ]
        self.box = narrow_combo_box(captions)
        self.box.currentIndexChanged.connect(self._display_in_all_layers)
        self.setLayout(item_stepper(self.box))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.setHidden(len(self._names) < 2)
        self.follow_layer()

    def follow_layer(self) -> None:
        """Select the layer's band, which another layer's panel or the user may have changed."""
        layer = QgsProject.instance().mapLayer(self._layer_id)
        self.box.blockSignals(True)  # the user has chosen nothing, so no layer is to change
        self.box.setCurrentIndex(displayed_band(layer) - 1)
        self.box.blockSignals(False)

    def _display_in_all_layers(self, band_index: int) -> None:
        explored_layer = QgsProject.instance().mapLayer(self._layer_id)
        name = self._names[band_index]
        self._display(explored_layer, band_index)
        for layer in layers_of_run(self._subject.run):
            if isinstance(layer, QgsVectorLayer):
                self._display_matching_dots(layer, name)
            elif layer is not explored_layer and STEP_KEY not in metadata_of(layer):
                self._display_matching_band(layer, name)

    def _display_matching_band(self, layer: QgsRasterLayer, name: str) -> None:
        bands = range(1, layer.bandCount() + 1)
        names_in_layer = [band_name(layer, band) for band in bands]
        band_index = same_band(name, self._names, names_in_layer, loosely=True)
        if band_index >= 0:
            self._display(layer, band_index)

    def _display(self, layer: QgsRasterLayer, band_index: int) -> None:
        """Display a band. The user's colours stay, unless the bands hold different measures."""
        description = read_description(metadata_of(layer))
        stored_looks = description.looks
        if len(stored_looks) > 1:
            look = stored_looks[band_index % len(stored_looks)]
            is_explored_layer = layer.id() == self._layer_id
            units = self._subject.description.units if is_explored_layer else description.units
            opacity = layer.renderer().opacity()
            layer.setRenderer(styles.raster_renderer(look, units))
            layer.renderer().setOpacity(opacity)
        display_band(layer, band_index + 1)

    def _display_matching_dots(self, layer: QgsVectorLayer, name: str) -> None:
        """A layer of dots has a rule for each band. Leave only this band's rule switched on."""
        if not isinstance(layer.renderer(), QgsRuleBasedRenderer):
            return
        renderer = layer.renderer().clone()
        rules = renderer.rootRule().children()
        band_rules = [rule for rule in rules if '"band"' in rule.filterExpression()]
        labels = [rule.label() for rule in band_rules]
        matching_index = same_band(name, self._names, labels)
        for index, rule in enumerate(band_rules):
            rule.setActive(index == matching_index)
        layer.setRenderer(renderer)
        layer.triggerRepaint()

"""Stepping through a result's bands, with the other layers of its run following."""

from __future__ import annotations

from qgis.core import QgsProject, QgsRasterLayer, QgsRuleBasedRenderer, QgsVectorLayer
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ..algorithms.framework import styles
from ..gis.read.own_format import STEP_KEY
from ..results.sentences import same_band
from ..results.stored import read_description
from .canvas import show_band, shown_band
from .panel import stepper
from .subjects import Subject, layers_of_run, metadata_of


def band_names(layer: QgsRasterLayer) -> list[str]:
    return [layer.bandName(n + 1).split(": ", 1)[-1] for n in range(layer.bandCount())]


class Bands(QWidget):
    def __init__(self, layer_id: str, subject: Subject) -> None:
        super().__init__()
        self._layer_id, self._subject, self.box = layer_id, subject, QComboBox()
        self.names = list(subject.bands)
        self.box.addItems(self.names)
        self.box.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.box.currentIndexChanged.connect(self._show)
        self.setLayout(stepper(self.box, self._step))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.setHidden(len(self.names) < 2)
        self.follow()

    def follow(self) -> None:
        """Take up the layer's band, which another layer's panel or the user may have changed."""
        self.box.blockSignals(True)
        self.box.setCurrentIndex(shown_band(QgsProject.instance().mapLayer(self._layer_id)) - 1)
        self.box.blockSignals(False)

    def _step(self, move: int) -> None:
        self.box.setCurrentIndex((self.box.currentIndex() + move) % self.box.count())

    def _show(self, number: int) -> None:
        own, name = QgsProject.instance().mapLayer(self._layer_id), self.names[number]
        self._show_band(own, number)
        for layer in layers_of_run(self._subject.run):
            if isinstance(layer, QgsVectorLayer):
                self._show_dots(layer, name)
            elif layer is not own and STEP_KEY not in metadata_of(layer):
                band = same_band(name, self.names, band_names(layer), loosely=True)
                if band >= 0:
                    self._show_band(layer, band)

    def _show_band(self, layer: QgsRasterLayer, number: int) -> None:
        """The user's own colours stay, unless the bands hold different measures."""
        stored = read_description(metadata_of(layer)).looks
        if len(stored) > 1:
            opacity = layer.renderer().opacity()
            units = self._subject.description.units * (layer.id() == self._layer_id)
            layer.setRenderer(styles.raster_renderer(stored[number % len(stored)], units))
            layer.renderer().setOpacity(opacity)
        show_band(layer, number + 1)

    def _show_dots(self, layer: QgsVectorLayer, name: str) -> None:
        if not isinstance(layer.renderer(), QgsRuleBasedRenderer):
            return
        renderer = layer.renderer().clone()
        rules = [r for r in renderer.rootRule().children() if '"band"' in r.filterExpression()]
        chosen = same_band(name, self.names, [rule.label() for rule in rules])
        for number, rule in enumerate(rules):
            rule.setActive(number == chosen)
        layer.setRenderer(renderer)
        layer.triggerRepaint()

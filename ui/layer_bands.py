"""Which band a raster layer displays, and how to change that. Bands count from 1, as in QGIS."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from qgis.core import QgsMapSettings, QgsRasterLayer

from ..algorithms.framework import styles
from ..algorithms.framework.loading import apply_style
from ..core.errors import TeleconnectError
from ..results import looks
from ..results.stored import read_description
from .subjects import metadata_of

_ONE_BAND_RENDERERS = ("singlebandpseudocolor", "singlebandgray", "paletted")
_RENDERERS_WITHOUT_STYLE = ("singlebandgray", "multibandcolor")
_CELLS_SAMPLED_FOR_RANGE = 50_000
_STYLE_NAME = "Teleconnect"


def band_name(layer: QgsRasterLayer, band: int) -> str:
    """A band's name without the number that QGIS puts first: 'SC1' for 'Band 1: SC1'."""
    numbered_name: str = layer.bandName(band)
    return numbered_name.split(": ", 1)[-1]


def displayed_band(layer: QgsRasterLayer) -> int:
    """The first band that the layer's renderer draws, or 1 if it draws none."""
    renderer = layer.renderer()
    bands: list[int] = renderer.usesBands() if renderer else []
    if not bands:
        return 1
    return max(bands[0], 1)


def drawn_band(layer: QgsRasterLayer, settings: QgsMapSettings) -> int:
    """The band on a map. The Temporal Controller has a stack draw that of its date instead."""
    dates = layer.temporalProperties()
    if settings.isTemporal() and dates.isActive() and hasattr(dates, "bandForTemporalRange"):
        band: int = dates.bandForTemporalRange(layer, settings.temporalRange())
        if band > 0:
            return band
    return displayed_band(layer)


def display_band(layer: QgsRasterLayer, band: int) -> None:
    """Make a layer draw another band, in the colours that it already has.

    One that is drawn as red, green and blue is first given colours for one band.
    """
    if layer.renderer().type() not in _ONE_BAND_RENDERERS:
        give_stored_look(layer)
    if layer.renderer().type() not in _ONE_BAND_RENDERERS:
        _apply_colour_ramp(layer, band)
    _set_band_of_renderer(layer, band)
    layer.emitStyleChanged()
    layer.legendChanged.emit()
    layer.triggerRepaint()


def give_stored_look(layer: QgsRasterLayer) -> None:
    """Give a result that QGIS has opened without a style the colours that its file holds."""
    if layer.renderer().type() not in _RENDERERS_WITHOUT_STYLE:
        return
    with suppress(TeleconnectError):  # it is of a newer release, which its layer's sign says
        description = read_description(metadata_of(layer))
        if description.looks:
            _add_style(layer, description.looks[0], description.units)


def _apply_colour_ramp(layer: QgsRasterLayer, band: int) -> None:
    """For a raster that has no stored colours."""
    statistics = layer.dataProvider().bandStatistics(band, sampleSize=_CELLS_SAMPLED_FOR_RANGE)
    value_range = np.array([statistics.minimumValue, statistics.maximumValue])
    choose_look = looks.sequential()
    _add_style(layer, choose_look(value_range, ""))


def _add_style(layer: QgsRasterLayer, look: looks.Look, units: str = "") -> None:
    """It is a new style of the layer, so the earlier one stays in its Styles menu."""
    layer.styleManager().addStyleFromLayer(_STYLE_NAME)
    layer.styleManager().setCurrentStyle(_STYLE_NAME)
    apply_style(layer, styles.raster_qml(styles.raster_renderer(look, units)))


def _set_band_of_renderer(layer: QgsRasterLayer, band: int) -> None:
    """QGIS 3.38 has one method for this. Before that, each kind of renderer has its way."""
    renderer = layer.renderer()
    if hasattr(renderer, "setInputBand"):
        renderer.setInputBand(band)
    elif renderer.type() == "paletted":
        renderer_class = type(renderer)
        layer.setRenderer(renderer_class(layer.dataProvider(), band, renderer.classes()))
    elif renderer.type() == "singlebandpseudocolor":
        renderer.setBand(band)
    else:
        renderer.setGrayBand(band)

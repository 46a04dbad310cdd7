"""Styles as QML text. They are built without a layer, so a run can write them beside its files."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsColorRampShader,
    QgsDateTimeRange,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsObjectCustomProperties,
    QgsPalettedRasterRenderer,
    QgsPalLayerSettings,
    QgsPointPatternFillSymbolLayer,
    QgsRasterLayer,
    QgsRasterLayerTemporalProperties,
    QgsRasterRenderer,
    QgsRasterShader,
    QgsReadWriteContext,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from ...core.time.calendars import DAY, GREGORIAN, Date, month_length
from ...core.time.intervals import Interval
from ...core.timeline import Timeline
from ...results import colours
from ...results.looks import Look

RUN_PROPERTY = "teleconnect/run"  # of a vector layer: the id of the run that wrote it
STYLED_PROPERTY = "teleconnect/styled"  # marks a raster layer that got a style of ours
OTHER_CENTRES = "other components"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARGIN_SECONDS = 1  # by which our bands' dates end early, so that `has_our_dates` knows them
_OUR_RENDERERS = ("singlebandpseudocolor", "paletted")
_HOUR = 3600  # seconds
_DOT_SPACING_MM = 2.2
_TRIANGLE = "equilateral_triangle"


def raster_renderer(look: Look, units: str = "", band: int = 1) -> QgsRasterRenderer:
    """The renderer that draws a band (from 1) in a look, with `units` in its legend."""
    qt_colours = [QColor(colour) for colour in look.colours]
    labels = look.legend(units)
    if look.kind != "steps":
        classes = map(QgsPalettedRasterRenderer.Class, look.values, qt_colours, labels)
        # A value in no class is not drawn either, and has no blank swatch in the legend.
        visible_classes = [entry for entry in classes if entry.color.alpha() > 0]
        return QgsPalettedRasterRenderer(None, band, visible_classes)
    low = look.values[0]
    high = look.values[-1]
    upper_edges = [*look.values[1:-1], np.inf]
    ramp = QgsColorRampShader(low, high, None, QgsColorRampShader.Type.Discrete)
    ramp.setColorRampItemList(list(map(ramp.ColorRampItem, upper_edges, qt_colours, labels)))
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(None, band, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return renderer


def _new_style() -> tuple[QDomDocument, QDomElement]:
    """An empty QML document, and its root."""
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    root.setAttribute("version", Qgis.QGIS_VERSION)
    document.appendChild(root)
    return document, root


def _as_text(document: QDomDocument) -> str:
    """Qt writes characters that XML forbids, and QGIS then cannot read the style."""
    return _NOT_XML.sub("", document.toString())


def _set_property(document: QDomDocument, root: QDomElement, key: str, value: str) -> None:
    properties = QgsObjectCustomProperties()
    properties.setValue(key, value)
    properties.writeXml(root, document)


def raster_qml(renderer: QgsRasterRenderer, timeline: Timeline | None = None) -> str:
    """A raster's style. A stack's `timeline` dates its bands, where QGIS can hold such dates."""
    document, root = _new_style()
    pipe = document.createElement("pipe")
    root.appendChild(pipe)
    renderer.writeXml(document, pipe)
    _set_property(document, root, STYLED_PROPERTY, "yes")
    properties = QgsRasterLayerTemporalProperties()
    if timeline is not None and timeline.dated and hasattr(properties, "setFixedRangePerBand"):
        properties.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
        properties.setFixedRangePerBand(_band_ranges(timeline))
        properties.setIsActive(True)
        properties.writeXml(root, document, QgsReadWriteContext())
    return _as_text(document)


def _qt_time(date: Date) -> QDateTime:
    """A date of any calendar, in UTC.

    Qt has only real days, so 30 February becomes a late hour of the month's last day.
    """
    last_day = month_length(date.year, date.month, GREGORIAN)
    second = date.second
    if date.day > last_day:
        hours_before_midnight = 32 - date.day
        second = DAY - _HOUR * hours_before_midnight
    time = QDateTime.fromSecsSinceEpoch(0).toUTC()
    time.setDate(QDate(max(date.year, 1), date.month, min(date.day, last_day)))
    time.setTime(QTime(0, 0).addSecs(second))
    return time


def _band_ranges(timeline: Timeline) -> dict[int, QgsDateTimeRange]:
    """Each band (from 1) lasts for its interval, less a second, and without its end."""
    intervals = timeline.intervals
    lasts_until_next = timeline.step.name in ("year", "irregular") and not timeline.stated_intervals
    if lasts_until_next:
        starts = timeline.dates
        last_end = starts[-1].plus_months(12) if timeline.has_unknown_months else intervals[-1].end
        intervals = tuple(map(Interval, starts, [*starts[1:], last_end]))
    return {
        band: QgsDateTimeRange(
            _qt_time(start), _qt_time(end).addSecs(-_MARGIN_SECONDS), True, False
        )
        for band, (start, end) in enumerate(intervals, 1)
    }


def has_our_dates(layer: QgsRasterLayer) -> bool:
    """Whether a layer's dates per band came with a style of ours, which may be another file's.

    QGIS's dialog makes ranges that include their end. Ours leave it out and are in UTC, but so may
    a script's. So the layer must also show our style, or else the ranges our margin: that is all
    that is left of a style when only its dates are pasted.
    """
    properties = layer.temporalProperties()
    if not hasattr(properties, "fixedRangePerBand"):
        return False
    ranges = properties.fixedRangePerBand().values()
    if not ranges or not all(map(_is_half_open_in_utc, ranges)):
        return False
    return _shows_our_style(layer) or all(map(_has_our_margin, ranges))


def _is_half_open_in_utc(dates: QgsDateTimeRange) -> bool:
    return not dates.includeEnd() and dates.end().timeSpec() == Qt.TimeSpec.UTC


def _shows_our_style(layer: QgsRasterLayer) -> bool:
    """A style of ours marks its layer. Those of version 1.0.0 are known only by their renderer."""
    if layer.customProperty(STYLED_PROPERTY):
        return True
    renderer = layer.renderer()
    return renderer is not None and renderer.type() in _OUR_RENDERERS


def _has_our_margin(dates: QgsDateTimeRange) -> bool:
    """Whether a range stops `_MARGIN_SECONDS` short of a whole minute, as `_band_ranges` has it."""
    interval_end = dates.end().addSecs(_MARGIN_SECONDS)
    return interval_end.time().second() == 0


def haloed_labels(field: str) -> QgsPalLayerSettings:
    """Labels from a `field`, inside their polygons, with a halo so that they show on any colour."""
    halo = QgsTextBufferSettings()
    halo.setEnabled(True)
    text_format = QgsTextFormat()
    text_format.setBuffer(halo)
    labels = QgsPalLayerSettings()
    labels.fieldName = field
    labels.centroidInside = True
    labels.setFormat(text_format)
    return labels


def vector_qml(renderer: QgsFeatureRenderer, run: str, label_field: str = "") -> str:
    """A vector layer's style, which also ties the layer to its `run`."""
    document, root = _new_style()
    root.setAttribute("styleCategories", "Symbology|Labeling|CustomProperties")
    root.appendChild(renderer.save(document, QgsReadWriteContext()))
    _set_property(document, root, RUN_PROPERTY, run)
    if label_field:
        labelling = QgsVectorLayerSimpleLabeling(haloed_labels(label_field))
        root.setAttribute("labelsEnabled", "1")
        root.appendChild(labelling.save(document, QgsReadWriteContext()))
    return _as_text(document)


def other_centres(component: str) -> str:
    """The expression that picks the centres of action of all components but one."""
    return f"\"component\" <> '{component}'"


def _marker(
    colour: str, rim_colour: str, rim_mm: str, size_mm: str, **more: str
) -> QgsMarkerSymbol:
    properties = {"color": colour, "outline_color": rim_colour, "outline_width": rim_mm}
    return QgsMarkerSymbol.createSimple({**properties, "size": size_mm, **more})


def _outline(colour: str, width_mm: str) -> QgsFillSymbol:
    properties = {"style": "no", "outline_color": colour, "outline_width": width_mm}
    return QgsFillSymbol.createSimple(properties)


def centres_renderer(components: Sequence[str]) -> QgsFeatureRenderer:
    """Centres of action as triangles, which point up if in phase. Dots are for significance.

    Only the first component starts switched on, as the loadings show only its band. The centres of
    the others are small and white, as partial r swells there.
    """
    root = QgsRuleBasedRenderer.Rule(None)
    for number, name in enumerate(components):
        group = QgsRuleBasedRenderer.Rule(None, filterExp=f"\"component\" = '{name}'", label=name)
        group.setActive(number == 0)
        for phase, colour in colours.PHASES.items():
            angle = "0" if phase > 0 else "180"
            marker = _marker(colour, "black", "0.15", "2.6", name=_TRIANGLE, angle=angle)
            label = colours.PHASE_WORDS[phase]
            rule = QgsRuleBasedRenderer.Rule(marker, filterExp=f'"phase" = {phase}', label=label)
            group.appendChild(rule)
        root.appendChild(group)
    pale = _marker("white", "#666666", "0.12", "2", name=_TRIANGLE)
    others = other_centres(components[0])
    root.appendChild(QgsRuleBasedRenderer.Rule(pale, filterExp=others, label=OTHER_CENTRES))
    return QgsRuleBasedRenderer(root)


def stipple_renderer(bands: Sequence[str]) -> QgsFeatureRenderer:
    """Dots with a pale rim, which show on any colour. Only the first band starts switched on."""
    root = QgsRuleBasedRenderer.Rule(None)
    for band, name in enumerate(bands, 1):
        dots = QgsPointPatternFillSymbolLayer()
        dots.setSubSymbol(_marker("black", "white", "0.1", "0.65"))
        dots.setDistanceX(_DOT_SPACING_MM)
        dots.setDistanceY(_DOT_SPACING_MM)
        fill = QgsFillSymbol()
        fill.changeSymbolLayer(0, dots)
        rule = QgsRuleBasedRenderer.Rule(fill, filterExp=f'"band" = {band}', label=name)
        rule.setActive(band == 1)
        root.appendChild(rule)
    return QgsRuleBasedRenderer(root)


def no_result_renderer(words: str = "") -> QgsFeatureRenderer:
    """An opaque fill for the analysed area. Under a result, it shows where that has no value.

    words: its key, if the description's `blank` has one.
    """
    # The outline closes the seam of a pixel that would show between the fill and the raster.
    properties = {"outline_color": colours.NO_RESULT, "outline_width": "0.3", "joinstyle": "miter"}
    fill = QgsFillSymbol.createSimple({"color": colours.NO_RESULT, **properties})
    root = QgsRuleBasedRenderer.Rule(None)
    root.appendChild(QgsRuleBasedRenderer.Rule(fill, label=words or colours.NO_RESULT_WORDS))
    return QgsRuleBasedRenderer(root)


def regions_renderer(clusters: Sequence[int]) -> QgsFeatureRenderer:
    """The regions of clusters (from 1) as outlines only, so that a pattern underneath shows."""
    categories = []
    for cluster in clusters:
        outline = _outline(colours.category(cluster - 1), "0.5")
        categories.append(QgsRendererCategory(cluster, outline, f"Cluster {cluster}"))
    return QgsCategorizedSymbolRenderer("cluster", categories)


def links_renderer() -> QgsFeatureRenderer:
    """Lines between the centres of dipoles. One that is only a shared trend is grey and dashed."""
    dipole = {"color": colours.RISE, "width": "0.7", "capstyle": "round"}
    trend = {"color": "#777777", "width": "0.5", "line_style": "dash"}
    categories = [
        QgsRendererCategory(0, QgsLineSymbol.createSimple(dipole), "Dipole"),
        QgsRendererCategory(1, QgsLineSymbol.createSimple(trend), "Only opposite trends"),
    ]
    return QgsCategorizedSymbolRenderer("shared_trend", categories)

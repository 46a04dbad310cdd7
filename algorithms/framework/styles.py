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
    QgsSingleSymbolRenderer,
    QgsTextBufferSettings,
    QgsTextFormat,
    QgsVectorLayer,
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
from . import settings

RUN_PROPERTY, STYLED_PROPERTY = "teleconnect/run", "teleconnect/styled"
OTHER_CENTRES = "other components"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def raster_renderer(look: Look, units: str = "", band: int = 1) -> QgsRasterRenderer:
    entries = list(zip(map(QColor, look.colours), look.legend(units)))
    if look.kind != "steps":
        kind = QgsPalettedRasterRenderer
        return kind(None, band, [kind.Class(v, *one) for v, one in zip(look.values, entries)])
    low, high = look.values[0], look.values[-1]
    function = QgsColorRampShader(low, high, None, QgsColorRampShader.Type.Discrete)
    tops = [*look.values[1:-1], np.inf]
    function.setColorRampItemList(
        [function.ColorRampItem(v, *one) for v, one in zip(tops, entries)]
    )
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(function)
    renderer = QgsSingleBandPseudoColorRenderer(None, band, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return renderer


def _document() -> tuple[QDomDocument, QDomElement]:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    root.setAttribute("version", Qgis.QGIS_VERSION)
    document.appendChild(root)
    return document, root


def _xml(document: QDomDocument) -> str:
    """Qt writes characters that XML forbids, and QGIS then cannot read the style."""
    return _NOT_XML.sub("", document.toString())


def _set_property(document: QDomDocument, root: QDomElement, key: str, value: str) -> None:
    properties = QgsObjectCustomProperties()
    properties.setValue(key, value)
    properties.writeXml(root, document)


def raster_qml(renderer: QgsRasterRenderer, timeline: Timeline | None = None) -> str:
    document, root = _document()
    pipe = document.createElement("pipe")
    root.appendChild(pipe)
    renderer.writeXml(document, pipe)
    _set_property(document, root, STYLED_PROPERTY, "yes")
    properties = QgsRasterLayerTemporalProperties()
    if timeline is not None and timeline.dated and hasattr(properties, "setFixedRangePerBand"):
        properties.setMode(Qgis.RasterTemporalMode.FixedRangePerBand)
        properties.setFixedRangePerBand(_ranges(timeline))
        properties.setIsActive(True)
        properties.writeXml(root, document, QgsReadWriteContext())
    return _xml(document)


def _moment(date: Date) -> QDateTime:
    """Qt has only real days: 30 February becomes an hour late on the last of the month."""
    last = month_length(date.year, date.month, GREGORIAN)
    second = date.second if date.day <= last else DAY - 3600 * (32 - date.day)
    day = QDate(max(date.year, 1), date.month, min(date.day, last))
    moment = QDateTime.fromSecsSinceEpoch(0).toUTC()
    moment.setDate(day)
    moment.setTime(QTime(0, 0).addSecs(second))
    return moment


def _ranges(timeline: Timeline) -> dict[int, QgsDateTimeRange]:
    """Each band lasts for its interval, less a second; see `has_our_dates`."""
    intervals = timeline.intervals
    if (
        timeline.step.name in ("year", "irregular") and not timeline.stated_intervals
    ):  # until the next
        starts = timeline.dates
        last = starts[-1].plus_months(12) if timeline.has_unknown_months else intervals[-1].end
        intervals = tuple(map(Interval, starts, [*starts[1:], last]))
    return {
        band: QgsDateTimeRange(_moment(start), _moment(end).addSecs(-1), True, False)
        for band, (start, end) in enumerate(intervals, 1)
    }


def has_our_dates(layer: QgsRasterLayer) -> bool:
    """Whether its dates per band came with a style of ours, which may be another file's.

    QGIS's dialog makes ranges that include their end. Ours leave it out, are in UTC, and stop a
    second short. The styles of version 1.0.0 lack that second, and are known by their renderer.
    """
    properties = layer.temporalProperties()
    ranges = (
        properties.fixedRangePerBand().values() if hasattr(properties, "fixedRangePerBand") else ()
    )
    styled = layer.renderer() and layer.renderer().type() in ("singlebandpseudocolor", "paletted")
    return bool(ranges) and all(
        not one.includeEnd()
        and one.end().timeSpec() == Qt.TimeSpec.UTC
        and (styled or one.end().time().second() == 59)
        for one in ranges
    )


def haloed_labels(field: str) -> QgsPalLayerSettings:
    halo, text, labels = QgsTextBufferSettings(), QgsTextFormat(), QgsPalLayerSettings()
    halo.setEnabled(True)
    text.setBuffer(halo)
    labels.fieldName = field
    labels.centroidInside = True
    labels.setFormat(text)
    return labels


def vector_qml(renderer: QgsFeatureRenderer, run: str, label_field: str = "") -> str:
    document, root = _document()
    root.setAttribute("styleCategories", "Symbology|Labeling|CustomProperties")
    root.appendChild(renderer.save(document, QgsReadWriteContext()))
    _set_property(document, root, RUN_PROPERTY, run)
    if label_field:
        labels = haloed_labels(label_field)
        root.setAttribute("labelsEnabled", "1")
        root.appendChild(QgsVectorLayerSimpleLabeling(labels).save(document, QgsReadWriteContext()))
    return _xml(document)


def other_centres(component: str) -> str:
    return f"\"component\" <> '{component}'"


def centres_renderer(components: Sequence[str]) -> QgsFeatureRenderer:
    """By phase. Only the first component starts switched on, as the loadings show only its band.

    The others are small crosses, as partial r swells there.
    """
    rule = QgsRuleBasedRenderer.Rule
    root = rule(None)
    for number, name in enumerate(components):
        group = rule(None, filterExp=f"\"component\" = '{name}'", label=name)
        group.setActive(number == 0)
        for phase, colour in colours.PHASES.items():
            look = {
                "color": colour,
                "outline_color": "black",
                "outline_width": "0.15",
                "size": "1.8",
            }
            label = "in phase" if phase > 0 else "opposite phase"
            group.appendChild(
                rule(
                    QgsMarkerSymbol.createSimple(look), filterExp=f'"phase" = {phase}', label=label
                )
            )
        root.appendChild(group)
    look = {"color": "black", "outline_color": "white", "outline_width": "0.12", "size": "1.5"}
    cross = QgsMarkerSymbol.createSimple({**look, "name": "cross_fill", "angle": "45"})
    root.appendChild(rule(cross, filterExp=other_centres(components[0]), label=OTHER_CENTRES))
    return QgsRuleBasedRenderer(root)


def stipple_renderer(bands: Sequence[str]) -> QgsFeatureRenderer:
    """Dots with a pale rim, which show on any colour. Only the first band starts switched on."""
    rule = QgsRuleBasedRenderer.Rule
    root = rule(None)
    for number, name in enumerate(bands):
        look = {"color": "black", "outline_color": "white", "outline_width": "0.1", "size": "0.65"}
        dots = QgsPointPatternFillSymbolLayer()
        dots.setSubSymbol(QgsMarkerSymbol.createSimple(look))
        dots.setDistanceX(2.2)
        dots.setDistanceY(2.2)
        (fill := QgsFillSymbol()).changeSymbolLayer(0, dots)
        own = rule(fill, filterExp=f'"band" = {number + 1}', label=name)
        own.setActive(number == 0)
        root.appendChild(own)
    return QgsRuleBasedRenderer(root)


def regions_renderer(clusters: Sequence[int]) -> QgsFeatureRenderer:
    """Outlines only, so that a pattern underneath shows."""
    categories = []
    for cluster in clusters:
        look = {
            "style": "no",
            "outline_color": colours.category(cluster - 1),
            "outline_width": "0.5",
        }
        categories.append(
            QgsRendererCategory(cluster, QgsFillSymbol.createSimple(look), f"Cluster {cluster}")
        )
    return QgsCategorizedSymbolRenderer("cluster", categories)


def links_renderer() -> QgsFeatureRenderer:
    """A link that is only a shared trend is grey and dashed."""
    dipole = {"color": colours.RISE, "width": "0.7", "capstyle": "round"}
    trend = {"color": "#777777", "width": "0.5", "line_style": "dash"}
    categories = [
        QgsRendererCategory(0, QgsLineSymbol.createSimple(dipole), "Dipole"),
        QgsRendererCategory(1, QgsLineSymbol.createSimple(trend), "Only opposite trends"),
    ]
    return QgsCategorizedSymbolRenderer("shared_trend", categories)


def countries() -> QgsVectorLayer:
    """QGIS's own world map as thin outlines, to lay over a result."""
    layer = QgsVectorLayer(f"{settings.world_map()}|layername=countries", "Countries", "ogr")
    look = {"style": "no", "outline_color": "#444444", "outline_width": "0.12"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look)))
    layer.setReadOnly(True)
    return layer

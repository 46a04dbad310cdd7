"""What a vector layer's QML style says: how each feature is drawn, and of which result it is.

A vector file has no place for a result's description, so that travels in its style.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from qgis.core import (
    QgsExpressionContext,
    QgsFeature,
    QgsFeatureRenderer,
    QgsObjectCustomProperties,
    QgsReadWriteContext,
    QgsRenderContext,
    QgsRuleBasedRenderer,
    QgsSimpleFillSymbolLayer,
    QgsSimpleLineSymbolLayer,
    QgsSimpleMarkerSymbolLayer,
    QgsSymbol,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from ...gis.geometry.shapes import Shapes
from ...results.description import Description
from ...results.stored import as_json, from_json
from .features import Features, geometry_of
from .styles import RUN_PROPERTY

_DESCRIPTION_PROPERTY = "teleconnect/description"


class FeatureClass(NamedTuple):
    """Features that are drawn alike, by their positions in the layer.

    shape: that of their points, one of `drawing_parts.MARKER_SHAPES`.
    """

    label: str
    colour: str
    features: Sequence[int]
    shape: str = "circle"
    dashed: bool = False


def with_description(qml: str, description: Description) -> str:
    """A style that holds a result's description too."""
    document = _document(qml)
    root = document.documentElement()
    properties = _properties(root)
    properties.setValue(_DESCRIPTION_PROPERTY, as_json(description))
    properties.writeXml(root, document)
    return str(document.toString())


def description_in(shapes: Shapes) -> Description:
    """The description that a layer's style holds, or else an empty one."""
    text = _properties(_document(shapes.style).documentElement()).value(_DESCRIPTION_PROPERTY)
    with suppress(ValueError):
        return from_json(str(text), shapes.name)
    return Description()


def is_result(shapes: Shapes) -> bool:
    """Whether a layer has the style that a run gave it."""
    return bool(_properties(_document(shapes.style).documentElement()).value(RUN_PROPERTY))


def feature_labels(shapes: Shapes) -> list[str]:
    """Each feature's label, if the style labels them by a field; else none."""
    root = _document(shapes.style).documentElement()
    if root.attribute("labelsEnabled") != "1":
        return []
    settings = root.firstChildElement("labeling").firstChildElement("settings")
    field = settings.firstChildElement("text-style").attribute("fieldName")
    return shapes.fields.get(field, [])


def style_groups(shapes: Shapes) -> list[str]:
    """The names of a style's groups of rules. Centres of action have one for each component."""
    renderer = _renderer(shapes)
    if not isinstance(renderer, QgsRuleBasedRenderer):
        return []
    return [rule.label() for rule in renderer.rootRule().children() if rule.children()]


def styled_classes(shapes: Shapes, group: str = "") -> list[FeatureClass]:
    """The classes that a layer's style shows, in its legend's order. None, without a style.

    group: one of the `style_groups`, to be shown alone.
    """
    renderer = _renderer(shapes)
    if renderer is None:
        return []
    if group:
        for rule in renderer.rootRule().children():
            rule.setActive(rule.label() == group)
    features_by_key = _features_by_legend_key(renderer, shapes)
    classes = []
    for item in renderer.legendSymbolItems():
        features = features_by_key.get(item.ruleKey())
        is_checked = renderer.legendSymbolItemChecked(item.ruleKey()) or not item.isCheckable()
        if item.symbol() and features and is_checked:
            classes.append(_class_of(item.symbol(), item.label() or shapes.name, features))
    return classes


def _renderer(shapes: Shapes) -> QgsFeatureRenderer | None:
    element = _document(shapes.style).documentElement().firstChildElement("renderer-v2")
    if element.isNull():
        return None
    return QgsFeatureRenderer.load(element, QgsReadWriteContext())


def _document(qml: str) -> QDomDocument:
    document = QDomDocument()
    document.setContent(qml)
    return document


def _properties(root: QDomElement) -> QgsObjectCustomProperties:
    properties = QgsObjectCustomProperties()
    properties.readXml(root)
    return properties


def _features_by_legend_key(renderer: QgsFeatureRenderer, shapes: Shapes) -> dict[str, list[int]]:
    """The attributes are texts, which QGIS's rules compare as numbers where they are such."""
    fields = Features(shapes.fields).schema().fields
    expressions = QgsExpressionContext()
    expressions.setFields(fields)
    context = QgsRenderContext()
    context.setExpressionContext(expressions)
    features_by_key: dict[str, list[int]] = {}
    renderer.startRender(context, fields)
    try:
        for number, wkb in enumerate(shapes.geometries):
            feature = QgsFeature(fields)
            feature.setAttributes([column[number] or None for column in shapes.fields.values()])
            feature.setGeometry(geometry_of(wkb))
            context.expressionContext().setFeature(feature)
            for key in renderer.legendKeysForFeature(feature, context):
                features_by_key.setdefault(key, []).append(number)
    finally:
        renderer.stopRender(context)
    return features_by_key


def _class_of(symbol: QgsSymbol, label: str, features: Sequence[int]) -> FeatureClass:
    """A symbol as its colour, and its shape or its dashes. An unfilled one has its outline's."""
    layer = symbol.symbolLayer(0)
    plain = FeatureClass(label, symbol.color().name(), features)
    if isinstance(layer, QgsSimpleFillSymbolLayer) and layer.brushStyle() == Qt.BrushStyle.NoBrush:
        return plain._replace(colour=layer.strokeColor().name())
    if isinstance(layer, QgsSimpleLineSymbolLayer):
        return plain._replace(dashed=layer.penStyle() != Qt.PenStyle.SolidLine)
    if isinstance(layer, QgsSimpleMarkerSymbolLayer):
        return plain._replace(shape=_marker_shape(layer))
    return plain


def _marker_shape(layer: Any) -> str:
    name = str(layer.properties().get("name", ""))
    if "triangle" in name:
        return "triangle down" if 90 < layer.angle() % 360 < 270 else "triangle"
    return next((shape for shape in ("cross", "star", "square") if shape in name), "circle")

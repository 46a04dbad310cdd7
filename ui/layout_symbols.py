"""QGIS's symbols for the parts of a sheet, on the page and on a map alike."""

from __future__ import annotations

from qgis.core import (
    QgsFillSymbol,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsSymbol,
    QgsTextBackgroundSettings,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QSizeF
from qgis.PyQt.QtGui import QColor, QFont

from ..maps.drawing_parts import Lines, Markers, Polygons
from ..results import colours

_HALO_FACTOR = 2  # a line's halo is so many times as wide as the line
_HALO_COLOUR = "255,255,255,128"
_WIDEST_MARKER_EDGE = 0.7  # points; a small marker's edge is a tenth of its size
# QGIS's name for each of `MARKER_SHAPES`, and the degrees by which to turn it.
_MARKERS = {
    "circle": ("circle", 0),
    "square": ("square", 0),
    "star": ("star", 0),
    "triangle": ("triangle", 0),
    "triangle down": ("triangle", 180),
    "cross": ("cross_fill", 45),
}
_TAG_BOX_OPACITY = 0.8
_TAG_MARGIN_MM = 0.2


def symbol_of(part: Lines | Polygons | Markers) -> QgsSymbol:
    """A new symbol that draws a part."""
    if isinstance(part, Lines):
        symbol = _line(part.colour, part.width, part.dashed)
        if part.halo and not part.dashed:
            # On screen a thin line fades into its halo. A hairline keeps it, and adds no width.
            hairline = _line(part.colour, 0, dashed=False)
            symbol.appendSymbolLayer(hairline.symbolLayer(0).clone())
        if part.halo:
            halo = _line(_HALO_COLOUR, _HALO_FACTOR * part.width, dashed=False)
            for layer in symbol.symbolLayers():
                layer.setRenderingPass(1)
            symbol.insertSymbolLayer(0, halo.symbolLayer(0).clone())
        return symbol
    if isinstance(part, Polygons):
        properties = {"color": part.fill, **_outline(part.edge, part.width)}
        if not part.fill:
            properties["style"] = "no"
        return QgsFillSymbol.createSimple(properties)
    name, angle = _MARKERS[part.shape]
    shape = {"name": name, "angle": str(angle), "size": str(part.size), "size_unit": "Point"}
    edge = _outline(part.edge, min(part.size / 10, _WIDEST_MARKER_EDGE))
    return QgsMarkerSymbol.createSimple({"color": part.fill, **shape, **edge})


def text_format(size: float, bold: bool = False) -> QgsTextFormat:
    """QGIS's usual font at a size in points, in the sheet's ink."""
    font = QFont()
    font.setBold(bold)
    lettering = QgsTextFormat()
    lettering.setFont(font)
    lettering.setSize(size)
    lettering.setColor(QColor(colours.INK))
    return lettering


def tag_labels(field: str, size: float) -> QgsPalLayerSettings:
    """Labels from a `field`, each on a pale box and centred on its point. None is left out."""
    labels = QgsPalLayerSettings()
    labels.fieldName = field
    box = QgsTextBackgroundSettings()
    box.setEnabled(True)
    box.setFillColor(QColor("white"))
    box.setOpacity(_TAG_BOX_OPACITY)
    box.setSize(QSizeF(_TAG_MARGIN_MM, 0))
    lettering = text_format(size)
    lettering.setBackground(box)
    labels.setFormat(lettering)
    labels.placement = labels.Placement.OverPoint
    labels.displayAll = True
    return labels


def _line(colour: str, width: float, dashed: bool) -> QgsLineSymbol:
    properties = {
        "line_color": colour,
        "line_width": str(width),
        "line_width_unit": "Point",
        "line_style": "dash" if dashed else "solid",
        "joinstyle": "round",
        "capstyle": "flat",
    }
    return QgsLineSymbol.createSimple(properties)


def _outline(colour: str, width: float) -> dict[str, str]:
    if not colour:
        return {"outline_style": "no"}
    return {"outline_color": colour, "outline_width": str(width), "outline_width_unit": "Point"}

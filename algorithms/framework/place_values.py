"""The values of the parameters that take a box, a point or a coordinate system.

Typed coordinates are parsed here, since QGIS would swap the ends of a box across the date line.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingParameters,
    QgsRectangle,
)

from ...core.errors import TeleconnectError
from ...gis.geometry.shapes import Box, Place
from .extents import refuse_rewritten, refuse_swapped
from .layers import crs_text
from .parameters import Definition

_NUMBER = r"\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*"
_BOX = re.compile(rf"{_NUMBER},{_NUMBER},{_NUMBER},{_NUMBER}(?:\[(.*)\])?\s*")
_POINT = re.compile(rf"\s*\(?{_NUMBER},{_NUMBER}\)?\s*(?:\[(.*)\])?\s*")
_FROM_WIDGET = re.compile(r"-?\d+\.\d{9}")  # QGIS's Extent field always writes nine decimals


class _Coordinates(NamedTuple):
    """The numbers of a box or a point as they were written, and its CRS as WKT or else empty."""

    numbers: list[str]
    crs: str


def read_box(definition: Definition, value: Any, context: QgsProcessingContext) -> Box:
    """Return the box of an extent parameter. One that QGIS may have rewritten is refused."""
    name = definition.name()
    coordinates = _parse_coordinates(_BOX, name, value, context)
    if coordinates is not None:
        west, east, south, north = map(float, coordinates.numbers)
        box = Box(west, east, south, north, coordinates.crs)
        if all(map(_FROM_WIDGET.fullmatch, coordinates.numbers)):
            refuse_rewritten(box, name)
        return box

    _require_acceptable(definition, value, context, "170,190,-5,5 (west, east, south, north)")
    parameters = {name: value}
    edges = QgsProcessingParameters.parameterAsExtent(definition, parameters, context)
    crs = QgsProcessingParameters.parameterAsExtentCrs(definition, parameters, context)
    box = Box(edges.xMinimum(), edges.xMaximum(), edges.yMinimum(), edges.yMaximum(), crs_text(crs))
    if isinstance(value, QgsRectangle):
        refuse_swapped(box, name)
    return box


def read_point(definition: Definition, value: Any, context: QgsProcessingContext) -> Place:
    """Return the place of a point parameter, which was typed, clicked or passed as an object."""
    name = definition.name()
    coordinates = _parse_coordinates(_POINT, name, value, context)
    if coordinates is not None:
        x, y = map(float, coordinates.numbers)
        return Place(x, y, coordinates.crs)

    _require_acceptable(definition, value, context, "-20,65 (x, y)")
    parameters = {name: value}
    point = QgsProcessingParameters.parameterAsPoint(definition, parameters, context)
    crs = QgsProcessingParameters.parameterAsPointCrs(definition, parameters, context)
    return Place(point.x(), point.y(), crs_text(crs))


def valid_crs_text(crs: QgsCoordinateReferenceSystem, name: str, value: Any) -> str:
    """Return a CRS as WKT. If it is invalid, refuse the `value` of the parameter `name`."""
    if not crs.isValid():
        raise TeleconnectError(
            f"{name} is '{value}', which has no known CRS. Write it as EPSG:4326."
        )
    return crs_text(crs)


def _require_acceptable(
    definition: Definition, value: Any, context: QgsProcessingContext, example: str
) -> None:
    if not definition.checkValueIsAcceptable(value, context):
        raise TeleconnectError(f"{definition.name()} is '{value}'. Write it as {example}.")


def _parse_coordinates(
    pattern: re.Pattern[str], name: str, value: Any, context: QgsProcessingContext
) -> _Coordinates | None:
    """Parse text such as "-20,65 [EPSG:4326]". Return None for a value of any other form."""
    if not isinstance(value, str):
        return None
    match = pattern.fullmatch(value)
    if match is None:
        return None
    *numbers, crs_name = match.groups()
    if not all(map(_is_number, numbers)):
        return None

    crs = _project_crs_without_code(crs_name, context)
    if crs is None and crs_name:
        crs = QgsCoordinateReferenceSystem(crs_name)
    if crs is None:
        return _Coordinates(numbers, "")
    return _Coordinates(numbers, valid_crs_text(crs, name, value))


def _is_number(text: str) -> bool:
    """Rule out "1.2.3", "." and ".e5", which `_NUMBER` matches."""
    try:
        float(text)
    except ValueError:
        return False
    return True


def _project_crs_without_code(
    crs_name: str | None, context: QgsProcessingContext
) -> QgsCoordinateReferenceSystem | None:
    """Return the project's CRS if it has no code, and `crs_name` is what widgets write for it.

    QGIS's widgets write such a CRS's name after a box, and empty brackets after a point.
    """
    project = context.project()
    if not project:
        return None
    crs = project.crs()
    if not crs.isValid() or crs.authid():
        return None
    # The enum moved in QGIS 3.36.
    identifier_types = getattr(Qgis, "CrsIdentifierType", None) or crs.IdentifierType
    short_name = crs.userFriendlyIdentifier(identifier_types.ShortString)
    if crs_name in ("", short_name, crs.userFriendlyIdentifier()):
        return crs
    return None

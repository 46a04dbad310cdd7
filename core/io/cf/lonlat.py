"""Which variables give the longitude and the latitude of each cell."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...errors import TeleconnectError, listing
from .variables import CFVariable

V = TypeVar("V", bound=CFVariable)

# How far, in cells, the axes may be from the cells' own coordinates. A projection may differ by
# its datum, or by coordinates that are those of a corner.
GEOGRAPHIC_SLACK = 0.25
PROJECTED_SLACK = 1.0

_AFFIXED = r"(\w*_)?(geo|grid|nav|[xtuvnec])?{}s?(2d|[tuv]|_\w+)?"
_SAME_DEGREES = 1e-4
_LARGEST_ANGLE = 1e15  # beyond it lie only fills


class Direction(NamedTuple):
    """The marks of a longitude or of a latitude."""

    standard_name: str
    units: re.Pattern[str]
    names: re.Pattern[str]


LONGITUDE = Direction(
    "longitude",
    re.compile("deg(rees?)?[_ ]?e(ast)?"),
    re.compile(_AFFIXED.format("(lon|long|longitude|glam[tuvf])"), re.I),
)
LATITUDE = Direction(
    "latitude",
    re.compile("deg(rees?)?[_ ]?n(orth)?"),
    re.compile(_AFFIXED.format("(lat|latitude|gphi[tuvf])"), re.I),
)


def listed_coordinates(attributes: Mapping[str, Any]) -> list[str]:
    """Return the names in a variable's `coordinates` attribute, without their groups."""
    paths = str(attributes.get("coordinates", "")).replace(",", " ").split()
    return [path.rsplit("/", 1)[-1] for path in paths]


def is_coordinate(variable: CFVariable, direction: Direction) -> bool:
    """Whether a variable holds true longitudes, or latitudes, and not those of a rotated grid.

    Its standard name or its units tell. A name such as nav_lon is enough for a whole map of angles.
    """
    standard_name = variable.attributes.get("standard_name")
    units = variable.units.lower()
    if standard_name in ("grid_longitude", "grid_latitude"):
        return False
    if standard_name == direction.standard_name or direction.units.fullmatch(units):
        return True
    may_be_angle = not units or units.startswith(("deg", "rad"))
    is_map = len(variable.dimensions) > 1
    return may_be_angle and is_map and bool(direction.names.fullmatch(variable.name))


def best_coordinates(
    variables: Sequence[V], direction: Direction, listed: Sequence[str]
) -> list[V]:
    """Return the likeliest longitudes, or latitudes, among the variables on a grid.

    Maps win over lines. Then those that are `listed` win, as a staggered grid has several.
    """
    options = [variable for variable in variables if is_coordinate(variable, direction)]
    maps = [variable for variable in options if len(variable.dimensions) > 1]
    if maps:
        options = maps
    named = [variable for variable in options if variable.name in listed]
    return named if named else options


def in_degrees(
    stored: np.ndarray,
    scaling: tuple[float, float],
    variable: CFVariable,
    nodata: float | None = None,
) -> np.ndarray:
    """Unpack some of a coordinate's `stored` numbers to degrees, with NaN where they are missing.

    nodata: a code that the reader knows of, beside those in the attributes.
    """
    attributes = variable.attributes
    codes = [nodata, attributes.get("_FillValue"), attributes.get("missing_value")]
    is_code = np.isin(stored, [code for code in codes if isinstance(code, (int, float))])
    is_fill = ~(np.abs(stored) < _LARGEST_ANGLE)
    scale, offset = scaling
    angles = np.where(is_code | is_fill, np.nan, stored * scale + offset)
    return np.degrees(angles) if variable.units.lower().startswith("rad") else angles


def same_angles(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two arrays of degrees agree but for rounding, and have the same gaps."""
    return bool(np.allclose(first, second, rtol=0, atol=_SAME_DEGREES, equal_nan=True))


def several_grids(file: str, variable: str, coordinates: Sequence[CFVariable]) -> TeleconnectError:
    """Return the error for a variable that could lie on any of several grids."""
    names = listing(coordinate.name for coordinate in coordinates)
    return TeleconnectError(
        f"'{file}' has several grids ({names}), and does not say which "
        f"'{variable}' is on. Name its longitude and latitude in its "
        "'coordinates' attribute, or remove the others."
    )


def within_cells(errors: np.ndarray, axis: np.ndarray, cells: float) -> bool:
    """Whether no error is larger than so many of the usual steps of an axis."""
    if len(axis) < 2:
        return True
    return bool((np.abs(errors) <= cells * np.median(np.abs(np.diff(axis)))).all())

"""The longitudes and latitudes that a NetCDF gives for each cell, apart from its axes."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError, listing
from ..gdal_calls import as_array
from ..geometry.thinned import Corners
from .netcdf_arrays import attributes, is_numeric, scaling
from .netcdf_axes import Axes

_AFFIXED = r"(\w*_)?(geo|grid|nav|[xtuvnec])?{}s?(2d|[tuv]|_\w+)?"
LONGITUDE = re.compile(_AFFIXED.format("(lon|long|longitude|glam[tuvf])"), re.I)
LATITUDE = re.compile(_AFFIXED.format("(lat|latitude|gphi[tuvf])"), re.I)
_KINDS = (("longitude", "e(ast)?", LONGITUDE), ("latitude", "n(orth)?", LATITUDE))


class Coordinate(NamedTuple):
    """An array, and the position of each of its dimensions among those of the variable."""

    array: gdal.MDArray
    along: list[int]


def listed(axes: Axes) -> list[str]:
    """The names in the variable's `coordinates` attribute."""
    words = str(attributes(axes.array).get("coordinates", "")).replace(",", " ").split()
    return [word.rsplit("/", 1)[-1] for word in words]


def candidates(axes: Axes) -> tuple[list[Coordinate], list[Coordinate]]:
    """Longitudes and latitudes. Those that the variable lists win, as staggered grids have many."""
    names, found = listed(axes), []
    on_grid = [
        Coordinate(array, along)
        for array in axes.arrays.values()
        if (along := _along(array, axes)) and is_numeric(array)
    ]
    for standard, direction, pattern in _KINDS:
        fitting = [c for c in on_grid if _is_kind(c, standard, direction, pattern)]
        fitting = [c for c in fitting if len(c.along) > 1] or fitting
        found.append([c for c in fitting if c.array.GetName() in names] or fitting)
    lons, lats = found
    spanned = {axis for one in lons[:1] + lats[:1] for axis in one.along[-2:]}
    return (lons, lats) if lons and lats and len(spanned) == 2 else ([], [])


def _along(array: gdal.MDArray, axes: Axes) -> list[int]:
    own, whole = array.GetDimensions(), [d.GetFullName() for d in axes.array.GetDimensions()]
    if not 0 < len(own) <= 3 or (len(own) == 1 and own[0].GetName() == array.GetName()):
        return []
    if all(dimension.GetFullName() in whole for dimension in own):
        return [whole.index(dimension.GetFullName()) for dimension in own]
    # Plain HDF5 and Zarr have no shared dimensions, so only the shape tells.
    unnamed = all(re.match(r"(phony_)?dim_?\d", dimension.GetName()) for dimension in own)
    if unnamed and len(own) == 2 and [dimension.GetSize() for dimension in own] == axes.sizes[-2:]:
        return [len(whole) - 2, len(whole) - 1]
    return []


def _is_kind(one: Coordinate, standard: str, direction: str, pattern: re.Pattern[str]) -> bool:
    facts = attributes(one.array)
    units, stated = facts["units"].lower(), facts.get("standard_name")
    if stated in ("grid_longitude", "grid_latitude"):
        return False
    if stated == standard or re.fullmatch(f"deg(rees?)?[_ ]?{direction}", units):
        return True
    angular = not units or units.startswith(("deg", "rad"))
    return angular and len(one.along) > 1 and bool(pattern.fullmatch(one.array.GetName()))


def only_pair(
    lons: list[Coordinate], lats: list[Coordinate], axes: Axes
) -> tuple[Coordinate, Coordinate]:
    """Refuses candidates that differ."""
    for several in (lons, lats):
        if not all(_same(degrees(several[0], axes), degrees(one, axes)) for one in several[1:]):
            names = listing(one.array.GetName() for one in lons + lats)
            raise TeleconnectError(
                f"'{axes.name}' has several grids ({names}), and does not say which "
                f"'{axes.array.GetName()}' is on. Name its longitude and latitude in its "
                "'coordinates' attribute, or remove the others."
            )
    return lons[0], lats[0]


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.allclose(first, second, 0, 1e-4, equal_nan=True))


def degrees(
    one: Coordinate, axes: Axes, rows: range | None = None, columns: range | None = None
) -> np.ndarray:
    """(rows, columns), or one line of that, with NaN where missing. By default all are read."""
    spans = {
        axes.y: rows or range(axes.sizes[axes.y]),
        axes.x: columns or range(axes.sizes[axes.x]),
    }
    values = _read(one, axes, [spans.get(axis, range(1)) for axis in one.along])
    if any(axes.sizes[axis] > 1 for axis in one.along if axis not in spans):  # WRF's have a time
        ends = [spans.get(axis, range(axes.sizes[axis])[-1:]) for axis in one.along]
        if not _same(values, _read(one, axes, ends)):
            raise TeleconnectError(
                f"The grid of '{axes.name}' moves from date to date, as a nest that follows a "
                "storm does, so a cell has no series. Use a fixed domain."
            )
    return values


def corners(lon: Coordinate, lat: Coordinate, axes: Axes) -> Corners | None:
    """A way to read the cells' bounds, if they have four each."""
    named = {array.GetName(): array for array in axes.arrays.values()}
    bounds = [named.get(str(attributes(one.array).get("bounds"))) for one in (lon, lat)]
    shape = [axes.sizes[axes.y], axes.sizes[axes.x], 4]
    if lon.along != [axes.y, axes.x] or not all(
        array is not None and [d.GetSize() for d in array.GetDimensions()] == shape
        for array in bounds
    ):
        return None

    def read(rows: range, columns: range) -> tuple[np.ndarray, np.ndarray]:
        x, y = (_angles(array, [rows, columns, range(4)]) for array in bounds)
        return x, y

    return read


def _read(one: Coordinate, axes: Axes, spans: list[range]) -> np.ndarray:
    plane = [one.along.index(axis) for axis in (axes.y, axes.x) if axis in one.along]
    shape = [len(spans[one.along.index(a)]) if a in one.along else 1 for a in (axes.y, axes.x)]
    return np.moveaxis(_angles(one.array, spans), plane, range(len(plane))).reshape(shape)


def _angles(array: gdal.MDArray, spans: list[range]) -> np.ndarray:
    facts, counts = attributes(array), [len(span) for span in spans]
    data = array.Read(
        array_start_idx=[span.start for span in spans],
        count=counts,
        array_step=[span.step for span in spans],
        buffer_datatype=gdal.ExtendedDataType.Create(gdal.GDT_Float64),
    )
    values = as_array(data, np.float64).reshape(counts)
    codes = (array.GetNoDataValueAsDouble(), facts.get("_FillValue"), facts.get("missing_value"))
    missing = np.isin(values, [code for code in codes if isinstance(code, (int, float))])
    scale, offset = scaling(array)
    values = np.where(missing | ~(np.abs(values) < 1e15), np.nan, values * scale + offset)
    return np.degrees(values) if facts["units"].lower().startswith("rad") else values

"""Which of an array's dimensions is its time."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import xarray as xr

from ..core.io.cf.axes import Dimension, horizontal_axes, time_dimension
from ..core.time.calendars import is_time_unit
from .variables import XarrayVariable

INTERVAL_ENDS = ("time_start", "time_end")  # unlike CF's bounds, these stay with a DataArray

_CUSTOMARY_NAMES = ("valid_time", "time", "t", "date", "year", "band", "init")


def find_time(array: xr.DataArray, by_elimination: bool = True) -> Dimension | None:
    """Return the dimension along an array's dates, or None if that cannot be told.

    Unlike the plugin's rasters, an array may keep further dimensions, such as stations or leads.
    So a coordinate of dates, and then a customary name, narrow the choice for the CF rule.

    by_elimination: whether a lone dimension beside x and y is the time, whatever its name.
    """
    coordinates = [
        XarrayVariable(key, variable)
        for key, variable in array.coords.variables.items()
        if variable.ndim == 1 and key not in INTERVAL_ENDS
    ]
    dated = [coordinate for coordinate in coordinates if is_time_unit(coordinate.units)]
    if dated:
        return _dated_dimension(dated)
    dimensions = [_dimension(key, size, coordinates) for key, size in array.sizes.items()]
    customary = [
        dimension
        for name in _CUSTOMARY_NAMES
        for dimension in dimensions
        if dimension.name.lower() == name
    ]
    for dimension in customary:
        if dimension.size > 1:
            return dimension
    horizontal = horizontal_axes(dimensions) or ()
    others = [dimension for axis, dimension in enumerate(dimensions) if axis not in horizontal]
    time = time_dimension(others, by_elimination and bool(horizontal))
    if time is None and customary:
        return customary[0]
    return time


def _dated_dimension(dated: Sequence[XarrayVariable]) -> Dimension | None:
    """Choose among the dimensions of some coordinates of dates."""
    by_name = {
        coordinate.name.lower(): coordinate for coordinate in dated if coordinate.shape != (1,)
    }
    customary = [by_name[name] for name in _CUSTOMARY_NAMES if name in by_name]
    if customary:
        dated = customary[:1]
    dimensions = [
        Dimension(coordinate.dimensions[0], coordinate.shape[0], coordinate, coordinate.attributes)
        for coordinate in dated
    ]
    return time_dimension(dimensions, by_elimination=False)


def _dimension(key: Hashable, size: int, coordinates: Sequence[XarrayVariable]) -> Dimension:
    along = [coordinate for coordinate in coordinates if coordinate.variable.dims == (key,)]
    return Dimension.of(str(key), size, along)

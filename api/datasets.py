"""Choosing the array to work on, from a Dataset or a DataArray."""

from __future__ import annotations

from typing import Any

import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.io.cf.dates import names_bounds
from ..core.io.cf.variables import auxiliary_names
from ..core.time.calendars import is_time_unit
from .time_axis import find_time
from .variables import XarrayVariable, decoded

REAL_KINDS = "fiub"  # numpy's letters for floats, integers and booleans


def variables_of(dataset: xr.Dataset) -> list[Any]:
    """Name the variables that hold numbers along time, and are not dates, bounds or coordinates.

    Those whose time is only the dimension left beside x and y count if there are no others.
    """
    variables = {key: XarrayVariable(key, value) for key, value in dataset.variables.items()}
    auxiliary = auxiliary_names(variables.values())
    arrays = {
        key: array
        for key, array in dataset.data_vars.items()
        if array.dtype.kind in REAL_KINDS
        and key not in auxiliary
        and not _is_bounds(str(key), dataset)
        and not is_time_unit(variables[key].units)
    }
    dated = [name for name, array in arrays.items() if find_time(array, by_elimination=False)]
    if dated:
        return dated
    return [name for name, array in arrays.items() if find_time(array)]


def _is_bounds(name: str, dataset: xr.Dataset) -> bool:
    """Whether a variable is named like bounds, to which nothing need link."""
    if name.endswith(("_bnds", "_bounds")):
        return True
    return any(names_bounds(name, str(coordinate)) for coordinate in dataset.coords)


def chosen_array(data: Any, argument: str, variable: Any) -> xr.DataArray:
    """Return the `decoded` array of real numbers that an argument stands for.

    variable: which of a Dataset's. It is meant for `data`, so another argument that has a single
        variable need not have that one.
    """
    if isinstance(data, xr.Dataset):
        names = variables_of(data)
        must_have_it = bool(variable) and argument == "data"
        if variable in names:
            data = data[variable]
        elif len(names) == 1 and not must_have_it:
            data = data[names[0]]
        else:
            raise TeleconnectError(
                f"`{argument}` is a Dataset with the variables {listing(names) or '(none)'}. "
                "Name one of them in `variable`."
            )
    if not isinstance(data, xr.DataArray):
        raise TeleconnectError(
            f"`{argument}` is of type {type(data).__name__}. Give an xarray DataArray or "
            "Dataset with a time coordinate."
        )
    if data.dtype.kind not in REAL_KINDS:
        raise TeleconnectError(f"`{argument}` holds {data.dtype} values. Give real numbers.")
    return decoded(data)


def renamed(data: Any, name: str) -> Any:
    """Name a DataArray, or the only variable of a Dataset. Anything else is returned as it is."""
    if isinstance(data, xr.DataArray):
        return data.rename(name)
    if isinstance(data, xr.Dataset):
        names = variables_of(data)
        if len(names) == 1:
            return data.rename({names[0]: name})
    return data

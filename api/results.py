"""From arrays of `core` to Datasets."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError
from ..core.field import Field
from ..core.runtime.blocks import Block, chunk_slices
from ..core.stats.multiple_testing import benjamini_hochberg

Statistic = Callable[[Block], Mapping[str, np.ndarray]]


def dataset(
    method: str, variables: Mapping[str, Any], coordinates: Mapping[str, Any]
) -> xr.Dataset:
    """The result of a `method`."""
    try:
        return xr.Dataset(variables, coordinates, {"source": f"Teleconnect: {method}"})
    except ValueError as error:
        raise TeleconnectError(
            f"A coordinate of the input has a name that the result needs. Rename it. ({error})"
        ) from None


def along(dimension: str, columns: Mapping[str, Any]) -> dict[str, Any]:
    """A table's columns as variables along a `dimension`. One of that name is left out."""
    units = {"percent": {"units": "percent"}, "km2": {"units": "km2"}}
    return {
        name: (dimension, np.asarray(values), units.get(name.rpartition("_")[2], {}))
        for name, values in columns.items()
        if name != dimension
    }


def apart(maps: xr.DataArray, name: str) -> xr.DataArray:
    """With the coordinates of a further grid renamed, as lat to `name`_lat."""
    own = {*maps.dims, *maps.coords} - {"component", "cluster", "lag"}
    return maps.rename({key: f"{name}_{key}" for key in own})


def cell_maps(
    field: Field, statistic: Statistic, units: Mapping[str, str], dimension: str, rate: float
) -> dict[str, xr.DataArray]:
    """The maps named in `units`, with their bands along a `dimension`, and those `significant`."""
    pieces = [one for some in field.map(partial(_maps, statistic, list(units))) for one in some]
    cells, grid = np.concatenate([own for own, _ in pieces]), field.grid
    found = {name: np.hstack([maps.pop(name) for _, maps in pieces]) for name in units}
    if "p_value" in found:
        found["significant"] = np.array([benjamini_hochberg(p, rate) for p in found["p_value"]])
    return {
        name: grid.labelled(maps, cells, [dimension], units.get(name, ""))
        for name, maps in found.items()
    }


def _maps(
    statistic: Statistic, names: Sequence[str], block: Block
) -> list[tuple[np.ndarray, dict[str, np.ndarray]]]:
    found = (
        (block.cells[s], statistic(block.columns(s))) for s in chunk_slices(len(block.cells), 6)
    )
    return [(cells, {name: maps[name] for name in names}) for cells, maps in found]

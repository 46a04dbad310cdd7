"""Where an array's cells lie: their order, areas and coordinates."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.field import positive_weights
from ..core.runtime.progress import SILENT, Progress
from ..core.space import sphere
from .calls import PROGRESS
from .lonlat import find_degrees
from .variables import XarrayVariable, companions

_KM2_IN = {"m2": 1e-6, "km2": 1.0}


class _Sizes(NamedTuple):
    """Numbers in proportion to the cells' areas, and whether they are the areas in km²."""

    values: np.ndarray
    in_km2: bool


class Places:
    """The cells of an array, numbered as the plugin does: row by row, from the north.

    So the order of the array's dimensions changes no result.

    time: the name of its dimension along the dates.
    parent: what the user gave, which may hold bounds and cell areas.

    `dims` and `shape` are those of a map in that order, and `size` is the number of cells.
    """

    def __init__(self, array: xr.DataArray, time: Hashable, parent: Any, name: str) -> None:
        self.name = name
        self._time = time
        self._variables = companions(array, parent)
        attributes = XarrayVariable(array.name, array.variable).attributes
        self._cell_measures = attributes.get("cell_measures", "")
        self._map = without_dates(array, time).isel({time: 0})
        self._lon, self._lat = find_degrees(array, time, self._variables, name)
        self.dims = self._ordered_dimensions()
        self.shape = tuple(array.sizes[key] for key in self.dims)
        self.size = int(np.prod(self.shape))
        if not self.size:
            raise TeleconnectError(
                f"'{name}' has no cells. Check how it was selected: a slice must run the same way "
                "as its coordinate."
            )
        self._flips = {}
        rows = self._row_latitudes
        if rows is not None and rows.values[0] < rows.values[-1]:
            self._flips = {rows.dims[0]: slice(None, None, -1)}

    def _ordered_dimensions(self) -> tuple[Hashable, ...]:
        """Put the latitude's and the longitude's dimensions last, and the others by name."""
        horizontal: list[Hashable] = []
        for coordinate in (self._lat, self._lon):
            if coordinate is not None:
                horizontal += coordinate.dims
        if self._lat is not None and self._lat.ndim == 2:
            horizontal.sort(key=str, reverse=True)  # y before x, and j before i
        others = sorted(set(self._map.dims) - set(horizontal), key=str, reverse=True)
        return tuple(dict.fromkeys([*others, *horizontal]))

    @property
    def _row_latitudes(self) -> xr.Variable | None:
        """The latitudes, if each is that of a whole row, and not of a station or a single cell."""
        if self._lat is None or self._lat.ndim != 1:
            return None
        if self._lon is not None and self._lon.dims == self._lat.dims:
            return None
        return self._lat

    def ordered(self, array: xr.DataArray) -> Any:
        """Return its numpy or Dask array, with the dates first and then the cells in order."""
        return array.variable.transpose(self._time, *self.dims).isel(self._flips).data

    def _flat(self, values: xr.Variable) -> np.ndarray:
        """Spread a variable over a whole map, and return a value for each cell."""
        whole_map = values.set_dims(dict(zip(self.dims, self.shape)))
        return whole_map.isel(self._flips).values.ravel()

    def flat(self, array: Any, argument: str) -> np.ndarray:
        """Return a float for each cell, from a user's DataArray along any of a map's dimensions."""
        if not isinstance(array, xr.DataArray) or not set(array.dims) <= set(self.dims):
            raise TeleconnectError(
                f"`{argument}` must be a DataArray with no other dimensions than those of a map of "
                f"'{self.name}': {listing(self.dims)}."
            )
        return self._flat(self.aligned(array, f"`{argument}`").variable).astype(float)

    def aligned(self, array: xr.DataArray, label: str) -> xr.DataArray:
        """Select these cells, in their order, from another array. `label` names it in the error."""
        indexes = self._map.indexes
        try:
            for key in set(array.indexes) & set(indexes) & set(self.dims):
                if not array.indexes[key].equals(indexes[key]):
                    array = array.sel({key: indexes[key].values})
            return xr.align(array, self._map, join="exact", copy=False)[0]
        except (KeyError, ValueError):
            raise TeleconnectError(
                f"{label} is not on the grid of '{self.name}'. Bring it there first, as with "
                "xarray's `interp_like` or `reindex_like`."
            ) from None

    @cached_property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's longitude and latitude; NaN if it has none."""
        lon = np.full(self.size, np.nan) if self._lon is None else self._flat(self._lon)
        lat = np.full(self.size, np.nan) if self._lat is None else self._flat(self._lat)
        return lon, lat

    def places(self, cells: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Return the cells' positions, (cells, 3), in km from the Earth's centre."""
        all_lon, all_lat = self.degrees
        lon = all_lon[cells]
        lat = np.where(np.isnan(lon), np.nan, all_lat[cells])
        return sphere.EARTH_RADIUS_KM * sphere.unit_vectors(lon, lat)

    def areas(self, progress: Progress = SILENT) -> np.ndarray:
        """Return each cell's area in km²; NaN if they are not known."""
        if self._sizes is None or not self._sizes.in_km2:
            return np.full(self.size, np.nan)
        return self._sizes.values

    def weights(self) -> np.ndarray:
        """Return weights in proportion to the areas. If those are not known, they are equal."""
        if self._sizes is not None:
            return positive_weights(self._sizes.values)
        PROGRESS.warn(
            f"'{self.name}' has no grid of latitudes and longitudes, so all its places weigh the "
            "same. Give their areas as `area_weight`, or set that to False."
        )
        return np.ones(self.size)

    @cached_property
    def _sizes(self) -> _Sizes | None:
        """The areas that the file gives, or else those that the coordinates imply."""
        stated = self._stated_sizes()
        if stated is not None:
            return stated
        lat = self._lat
        lon = self._lon
        if lat is None:
            return None
        if (np.abs(lat.values) > 90.001).any():
            raise TeleconnectError(
                f"The latitudes of '{self.name}' go past 90°. Give them in degrees, with NaN where "
                "there are none, or rename that coordinate."
            )
        if self._row_latitudes is not None:
            heights = xr.Variable(
                lat.dims, sphere.row_areas_per_degree(lat.values, self._bounds(lat))
            )
            if lon is None or lon.ndim != 1:
                return _Sizes(self._flat(heights), in_km2=False)
            widths = xr.Variable(lon.dims, sphere.column_widths(lon.values, self._bounds(lon)))
            return _Sizes(self._flat(heights * widths), in_km2=min(lat.size, lon.size) > 1)
        if lon is not None and lat.ndim == lon.ndim == 2 and min(lat.shape) > 1:
            areas = sphere.mesh_areas(lon.transpose(*lat.dims).values, lat.values)
            return _Sizes(self._flat(xr.Variable(lat.dims, areas)), in_km2=True)
        return None

    def _stated_sizes(self) -> _Sizes | None:
        """Read the variable that CF's `cell_measures` names, as in 'area: areacella'."""
        link = re.search(r"area: *(\S+)", self._cell_measures)
        areas = self._variables.get(link[1]) if link else None
        if areas is None or self._time in areas.dims:
            return None
        units = re.sub(r"[\^* ]", "", areas.attrs.get("units", ""))
        values = np.nan_to_num(self._flat(areas)) * _KM2_IN.get(units, 1.0)
        return _Sizes(values, in_km2=units in _KM2_IN)

    def _bounds(self, axis: xr.Variable) -> np.ndarray | None:
        """Return the edges of an axis's cells, (cells, 2), if the user's Dataset has them."""
        bounds = self._variables.get(axis.attrs["bounds"])
        if bounds is None or bounds.ndim != 2 or axis.dims[0] not in bounds.dims:
            return None
        return bounds.transpose(axis.dims[0], ...).values.astype(float)

    def labelled(
        self,
        values: np.ndarray,
        cells: np.ndarray | None = None,
        leading: Sequence[str] = (),
        units: str = "",
    ) -> xr.DataArray:
        """Lay out a result as maps on the array's own dimensions and coordinates.

        values: (the `leading` dimensions, cells).
        cells: the numbers of those cells, if they are not all. The rest are NaN.
        """
        clashes = set(leading) & {*self.dims, *self._map.coords}
        if clashes:
            raise TeleconnectError(
                f"'{self.name}' has a coordinate named '{clashes.pop()}', as the result does. "
                "Rename or drop it."
            )
        leading_shape = values.shape[:-1]
        all_cells = values
        if cells is not None and len(cells) < self.size:
            dtype = np.result_type(values, np.float32)
            all_cells = np.full((*leading_shape, self.size), np.nan, dtype)
            all_cells[..., cells] = values
        maps = xr.Variable((*leading, *self.dims), all_cells.reshape((*leading_shape, *self.shape)))
        maps = maps.isel(self._flips).transpose(*leading, *self._map.dims)
        return xr.DataArray(maps, self._coordinates, attrs={"units": units} if units else {})

    @cached_property
    def _coordinates(self) -> dict[Hashable, xr.Variable]:
        """A map's coordinates, free of what `to_netcdf` would refuse, and of links to bounds."""
        indexes = self._map.indexes
        stacked = [key for key in self._map.dims if key in indexes and indexes[key].nlevels > 1]
        coordinates = {}
        for key, coordinate in self._map.reset_index(stacked).coords.items():
            if key != "time":
                attributes = dict(coordinate.attrs)
                attributes.pop("bounds", None)
                coordinates[key] = xr.Variable(coordinate.dims, coordinate.values, attributes)
        return coordinates


def without_dates(array: xr.DataArray, time: Hashable) -> xr.DataArray:
    """Drop the coordinates that lie along the dimension `time`."""
    dated = [key for key, coordinate in array.coords.items() if time in coordinate.dims]
    return array.drop_vars(dated)

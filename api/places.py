"""Where an array's cells lie: their order, areas and coordinates."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.field import positive_weights
from ..core.runtime.progress import SILENT, Progress
from ..core.space import sphere
from .calls import PROGRESS

_LATITUDE = r"(nav_|x|t|c)?lat(itude)?|degrees?_?n(orth)?"
_LONGITUDE = r"(nav_|x|t|c)?lon(g|gitude)?|degrees?_?e(ast)?"


class Places:
    """The cells of an `array`, numbered as the plugin does: row by row, from the north.

    So the order of the dimensions changes no result. `whole` may hold bounds and cell areas.
    """

    def __init__(self, array: xr.DataArray, time: Hashable, whole: Any, name: str) -> None:
        self.name, self._time = name, time
        self._held = whole.variables if isinstance(whole, xr.Dataset) else {}
        self._measures = array.attrs.get("cell_measures") or array.encoding.get("cell_measures", "")
        dated = [key for key, one in array.coords.items() if time in one.dims]
        self._map = array.isel({time: 0}, drop=True).drop_vars(dated, errors="ignore")
        self._lat, self._lon = self._find(_LATITUDE), self._find(_LONGITUDE)
        last = [d for one in (self._lat, self._lon) if one is not None for d in one.dims]
        if self._lat is not None and self._lat.ndim == 2:
            last = sorted(last, key=str, reverse=True)  # y before x, and j before i
        others = sorted(set(self._map.dims) - set(last), key=str, reverse=True)
        self.dims = tuple(dict.fromkeys([*others, *last]))
        self.shape = tuple(array.sizes[one] for one in self.dims)
        self.size = int(np.prod(self.shape))
        self._flips = {}
        if self._in_rows and self._lat.values[0] < self._lat.values[-1]:
            self._flips = {self._lat.dims[0]: slice(None, None, -1)}
        if not self.size:
            raise TeleconnectError(
                f"'{name}' has no cells. Check how it was selected: a slice must run the same way "
                "as its coordinate."
            )

    def _find(self, pattern: str) -> Any:
        known = {**self._held, **{key: one.variable for key, one in self._map.coords.items()}}
        for word in ("standard_name", "units", ""):
            for key, one in known.items():
                said = str(one.attrs.get(word, "") if word else key)
                if set(one.dims) <= set(self._map.dims) and re.fullmatch(pattern, said, re.I):
                    radians = str(one.attrs.get("units", "")).startswith("rad")
                    values = one.values.astype(float)
                    return xr.Variable(
                        one.dims,
                        np.degrees(values) if radians else values,
                        {
                            "bounds": ""
                            if radians
                            else one.attrs.get("bounds") or one.encoding.get("bounds")
                        },
                    )
        return None

    @property
    def _in_rows(self) -> bool:
        lat, lon = self._lat, self._lon
        return (
            lat is not None and lat.ndim == 1 and lat.size and (lon is None or lon.dims != lat.dims)
        )

    def ordered(self, array: xr.DataArray) -> Any:
        """Its numpy or Dask array, with the dates first and then the cells in their order."""
        return array.variable.transpose(self._time, *self.dims).isel(self._flips).data

    def _flat(self, values: xr.Variable) -> np.ndarray:
        return values.set_dims(dict(zip(self.dims, self.shape))).isel(self._flips).values.ravel()

    def flat(self, given: Any, argument: str) -> np.ndarray:
        """A user's DataArray on these cells, or along some of their dimensions."""
        if not isinstance(given, xr.DataArray) or not set(given.dims) <= set(self.dims):
            raise TeleconnectError(
                f"`{argument}` must be a DataArray with no other dimensions than those of a map of "
                f"'{self.name}': {listing(self.dims)}."
            )
        return self._flat(self.aligned(given, f"`{argument}`").variable).astype(float)

    def aligned(self, given: xr.DataArray, what: str) -> xr.DataArray:
        """An array that has these cells, in their order."""
        try:
            for key in set(given.indexes) & set(self._map.indexes) & set(self.dims):
                if not given.indexes[key].equals(self._map.indexes[key]):
                    given = given.sel({key: self._map.indexes[key].values})
            return xr.align(given, self._map, join="exact", copy=False)[0]
        except (KeyError, ValueError):
            raise TeleconnectError(
                f"{what} is not on the grid of '{self.name}'. Bring it there first, as with "
                "xarray's `interp_like` or `reindex_like`."
            ) from None

    @cached_property
    def degrees(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's longitude and latitude; NaN if it has none."""
        lon, lat = (
            np.full(self.size, np.nan) if one is None else self._flat(one)
            for one in (self._lon, self._lat)
        )
        return lon, lat

    def places(self, cells: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """(cells, 3), in km from the Earth's centre."""
        lon, lat = (one[cells] for one in self.degrees)
        return sphere.EARTH_RADIUS_KM * sphere.on_sphere(lon, lat + 0 * lon)

    def _bounds(self, axis: xr.Variable) -> np.ndarray | None:
        found = self._held.get(axis.attrs["bounds"])
        if found is None or found.ndim != 2 or axis.dims[0] not in found.dims:
            return None
        return found.transpose(axis.dims[0], ...).values.astype(float)

    @cached_property
    def _sizes(self) -> tuple[np.ndarray | None, bool]:
        """Numbers in proportion to the cells' areas, if known, and whether they are in km²."""
        lat, lon, named = self._lat, self._lon, re.search(r"area: *(\S+)", self._measures)
        known = {**self._held, **self._map.coords.variables}
        if named and (given := known.get(named[1])) is not None and self._time not in given.dims:
            unit = {"m2": 1e-6, "km2": 1.0}.get(re.sub(r"[\^* ]", "", given.attrs.get("units", "")))
            return np.nan_to_num(self._flat(given)) * (unit or 1.0), bool(unit)
        if lat is not None and (np.abs(lat.values) > 90.001).any():
            raise TeleconnectError(
                f"The latitudes of '{self.name}' go past 90°. Give them in degrees, with NaN where "
                "there are none, or rename that coordinate."
            )
        if self._in_rows:
            rows = xr.Variable(lat.dims, sphere.band_heights(lat.values, self._bounds(lat)))
            if lon is None or lon.ndim != 1:
                return self._flat(rows), False
            widths = xr.Variable(lon.dims, sphere.column_widths(lon.values, self._bounds(lon)))
            return self._flat(rows * widths), min(lat.size, lon.size) > 1
        if lat is not None and lon is not None and lat.ndim == lon.ndim == 2 and min(lat.shape) > 1:
            areas = sphere.mesh_areas(lon.transpose(*lat.dims).values, lat.values)
            return self._flat(xr.Variable(lat.dims, areas)), True
        return None, False

    def areas(self, progress: Progress = SILENT) -> np.ndarray:
        """Each cell's in km²; NaN if they are not known."""
        sizes, in_km2 = self._sizes
        return sizes if sizes is not None and in_km2 else np.full(self.size, np.nan)

    def weights(self) -> np.ndarray:
        """In proportion to the areas, or else equal."""
        if (sizes := self._sizes[0]) is not None:
            return positive_weights(sizes)
        PROGRESS.warn(
            f"'{self.name}' has no grid of latitudes and longitudes, so all its places weigh the "
            "same. Give their areas as `area_weight`, or set that to False."
        )
        return np.ones(self.size)

    def labelled(
        self,
        values: np.ndarray,
        cells: np.ndarray | None = None,
        leading: Sequence[str] = (),
        units: str = "",
    ) -> xr.DataArray:
        """Maps, (the `leading` dimensions, `cells`), on the array's own dimensions."""
        if clash := set(leading) & {*self.dims, *self._map.coords}:
            raise TeleconnectError(
                f"'{self.name}' has a coordinate named '{clash.pop()}', as the result does. Rename "
                "or drop it."
            )
        full = values
        if cells is not None and len(cells) < self.size:
            kind = np.result_type(values, np.float32)
            full = np.full((*values.shape[:-1], self.size), np.nan, kind)
            full[..., cells] = values
        maps = xr.Variable((*leading, *self.dims), full.reshape(*full.shape[:-1], *self.shape))
        maps = maps.isel(self._flips).transpose(*leading, *self._map.dims)
        return xr.DataArray(maps, self._coordinates, attrs={"units": units} if units else {})

    @cached_property
    def _coordinates(self) -> dict[Hashable, xr.Variable]:
        """Free of what `to_netcdf` would refuse, and of names of bounds that are left behind."""
        own = self._map
        own = own.reset_index(
            [d for d in own.dims if d in own.indexes and own.indexes[d].nlevels > 1]
        )
        return {
            key: xr.Variable(
                one.dims, one.values, {k: v for k, v in one.attrs.items() if k != "bounds"}
            )
            for key, one in own.coords.items()
            if key != "time"
        }

"""NetCDF through GDAL's multidimensional API, which is faster and leaves the values alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.formats.fills import is_ordinary
from ...core.timeline import Timeline
from ..gdal_calls import as_array, reading
from .choices import choose_positions, choose_variable
from .netcdf_arrays import Arrays, attributes, is_numeric, scaling
from .netcdf_axes import Axes
from .netcdf_dates import array_stamps
from .netcdf_place import horizontal_axes, placed
from .netcdf_size import require_whole
from .packing import Packing, as_sequence, declared_codes, sampled_dates, stored_type
from .stack import Notes, RasterSource, Stack

_MOST_CODES = 16  # more distinct values than this outside a valid range are data, not flags
_DEFAULT_FILLS = {"int16": -32767, "int32": -2147483647}


def open_netcdf(source: RasterSource, path: str, variable: str) -> Stack:
    with reading(source.name):
        dataset = gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER | gdal.OF_VERBOSE_ERROR)
        arrays = _all_arrays(dataset.GetRootGroup())
        require_whole(path)
        array = arrays[
            choose_variable(_fields(arrays, variable, source.name), variable, source.name)
        ]
        axes = Axes(array, arrays, source.name, horizontal_axes)
        if not all(axes.sizes):
            raise TeleconnectError(f"'{source.name}' holds no dates. Download it again.")
        extra = {axes.names[axis]: axes.labels(axis) for axis in axes.others}
        positions = choose_positions(extra, source.select, source.name)
        stamps = array_stamps(axes, positions, notes := Notes())
        bands = np.arange(1 if axes.time is None else axes.sizes[axes.time])
        timeline = Timeline.undated(len(bands))
        stored = _NetcdfBands(source, dataset, array, axes, positions, notes)
        placement, reader = placed(axes, stored, source, notes)
        return Stack(
            source.name,
            placement,
            timeline,
            bands,
            reader,
            [path],
            array.GetUnit(),
            notes=notes,
            stamps=stamps,
        )


def is_netcdf4(path: str) -> bool:
    """Whether an HDF5 file has coordinate variables, as NetCDF does."""
    with reading(path):
        dataset = gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER | gdal.OF_VERBOSE_ERROR)
        arrays = _all_arrays(dataset.GetRootGroup()).values()
        return any(attributes(array).get("CLASS") == "DIMENSION_SCALE" for array in arrays)


def _all_arrays(group: gdal.Group, prefix: str = "") -> dict[str, gdal.MDArray]:
    names = group.GetMDArrayNames(["SHOW_ALL=YES"]) or ()
    arrays = {prefix + name: group.OpenMDArray(name) for name in names}
    for name in group.GetGroupNames() or ():
        arrays.update(_all_arrays(group.OpenGroup(name), f"{prefix}{name}/"))
    return arrays


def _fields(arrays: Arrays, wanted: str, file: str) -> list[str]:
    """The variables that are maps. Unless one is named, those that change in time come first."""
    helpers = {
        word
        for array in arrays.values()
        for key, value in attributes(array).items()
        if key in ("bounds", "coordinates", "climatology", "cell_measures")
        for word in str(value).split()
    }
    fields = [
        name
        for name, array in arrays.items()
        if array.GetDimensionCount() >= 2 and is_numeric(array) and name not in helpers
        if not name.lower().endswith(("bnds", "bounds"))
    ]
    if not fields:
        raise TeleconnectError(f"'{file}' has no maps in it. Choose a gridded file.")
    series = [name for name in fields if arrays[name].GetDimensionCount() > 2]
    return series if series and not wanted else fields


class _NetcdfBands:
    def __init__(
        self,
        source: RasterSource,
        dataset: gdal.Dataset,
        array: gdal.MDArray,
        axes: Axes,
        positions: Mapping[str, int],
        notes: Notes,
    ) -> None:
        self._name, self._dataset, self._array, self._axes = source.name, dataset, array, axes
        self._start = [positions.get(name, 0) for name in axes.names]
        sizes = array.GetBlockSize()
        self.chunk = (
            1 if axes.time is None else sizes[axes.time] or 1,
            sizes[axes.y] or 1,
            sizes[axes.x] or axes.sizes[axes.x],
        )
        facts = attributes(array)
        self._type = stored = stored_type(array.GetDataType().GetNumericDataType(), source.name)
        codes = [array.GetNoDataValueAsDouble(), *as_sequence(facts.get("missing_value"))]
        codes.append(facts.get("_FillValue", _DEFAULT_FILLS.get(str(stored))))
        self._packing = Packing(
            declared_codes(codes),
            *scaling(array),
            excluded=tuple(sorted({span for spans in source.nodata.values() for span in spans})),
        )
        self.dtype = self._packing.precision(stored)
        self._packing = replace(self._packing, valid=self._valid_range(facts, notes))

    def _stored(self, first: int, count: int, rows: slice, columns: slice) -> np.ndarray:
        axes, start, counts = self._axes, list(self._start), [1] * len(self._start)
        spans = {axes.time: slice(first, first + count), axes.y: rows, axes.x: columns}
        for axis, span in spans.items():
            if axis is not None:
                start[axis], counts[axis] = span.start, span.stop - span.start
        order = [*axes.others, *(axis for axis in spans if axis is not None)]
        # Not ReadAsArray, which in GDAL 3.6 gives whatever is in memory for a damaged chunk.
        data = self._array.Read(array_start_idx=start, count=counts)
        values = as_array(data, self._type).reshape(counts).transpose(order)
        return np.ascontiguousarray(values).reshape(count, counts[axes.y], counts[axes.x])

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        parts = []
        # Dates that share no chunk are read apart, so that those between take no memory.
        for run in np.split(bands, np.flatnonzero(np.diff(bands) > self.chunk[0]) + 1):
            first, count = int(run[0]), int(run[-1] - run[0]) + 1
            with reading(self._name):
                stored = self._stored(first, count, rows, columns)
            parts.append(stored if count == len(run) else stored[run - first])
        return self._packing.unpack(
            parts[0] if len(parts) == 1 else np.concatenate(parts),
            self.dtype,
            lambda: self._ordinary,
        )

    @cached_property
    def _ordinary(self) -> bool:
        axes = self._axes
        whole = [slice(0, axes.sizes[axis]) for axis in (axes.y, axes.x)]
        dates = sampled_dates(1 if axes.time is None else axes.sizes[axes.time])
        with reading(self._name):
            return is_ordinary(np.array([self._stored(date, 1, *whole) for date in dates]))

    def _valid_range(self, facts: Mapping[str, Any], notes: Notes) -> tuple[float, float] | None:
        """In stored units. Files give it in those or in physical ones, or keep a stale one."""
        ends = as_sequence(facts.get("valid_range"))
        if len(ends) != 2:
            ends = (facts.get("valid_min", -np.inf), facts.get("valid_max", np.inf))
        bounds = [end for end in ends if isinstance(end, (int, float))]
        if len(bounds) != 2 or bounds == [-np.inf, np.inf]:
            return None
        axes, packing = self._axes, self._packing
        dates = 1 if axes.time is None else axes.sizes[axes.time]
        rows, columns = (slice(0, axes.sizes[axis]) for axis in (axes.y, axes.x))
        sample = self._stored(
            0, min(dates, 100_000 // (rows.stop * columns.stop) + 1), rows, columns
        )
        values = np.unique(Packing(packing.codes).unpack(sample, np.float64))
        values = values[~np.isnan(values)]
        physical = sorted((end - packing.offset) / packing.scale for end in bounds)
        if sample.dtype.kind != "f":
            physical = [physical[0] - 0.5, physical[1] + 0.5]
        readings = [bounds, physical]
        in_physical = any(isinstance(end, float) and abs(end) < np.inf for end in bounds)
        for low, high in reversed(readings) if in_physical else readings:
            outside = int(((values < low) | (values > high)).sum())
            if outside <= _MOST_CODES and 2 * outside <= len(values):
                return low, high
        notes.warn(
            f"Its valid range, {bounds[0]:g} to {bounds[1]:g}, does not fit its values and is "
            "ignored."
        )
        return None

"""NetCDF, HDF5 and Zarr through GDAL's multidimensional API, which leaves the values alone."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io.missing import Missing
from ...core.timeline import Timeline
from ..gdal_calls import as_array, reading
from .choices import choose_positions, choose_variable
from .declared import Declared
from .decoding import Decoder, Stored
from .netcdf_arrays import (
    Arrays,
    all_arrays,
    attributes,
    credit_of,
    declared_of,
    is_numeric,
    open_arrays,
)
from .netcdf_axes import Axes
from .netcdf_dates import array_stamps
from .netcdf_place import horizontal_axes, placed
from .netcdf_size import require_whole
from .own_format import DATA_KEY
from .packing import stored_type
from .stack import Notes, RasterSource, Stack
from .zarr_stores import describing_files

_VERSIONS = "expver"  # ERA5 keeps its final data at 1, and its latest months at 5


def open_netcdf(source: RasterSource, path: str, variable: str) -> Stack:
    with reading(source.name):
        dataset = open_arrays(path)
        arrays = all_arrays(dataset.GetRootGroup())
        require_whole(path)
        name = choose_variable(_fields(arrays, variable, source.name), variable, source.name)
        axes = Axes(arrays[name], arrays, source.name, horizontal_axes)
        if not all(axes.sizes):
            raise TeleconnectError(f"'{source.name}' holds no dates. Download it again.")
        kind = dataset.GetDriver().ShortName.replace("netCDF", "NetCDF")
        declared, notes = declared_of(dataset, axes.array, name, path), Notes()
        notes.facts.update(Format=kind, Variable=declared.title)
        layers = _layers(axes, source, notes)
        stamps = array_stamps(axes, layers[0], notes)
        bands = np.arange(1 if axes.time is None else axes.sizes[axes.time])
        timeline = Timeline.undated(len(bands))
        stored = _ArrayBands(source, dataset, axes, layers, declared, notes)
        placement, reader = placed(axes, stored, source, notes)
        files = describing_files(path) if kind == "Zarr" else [path]
        return Stack(
            source.name,
            placement,
            timeline,
            bands,
            reader,
            files,
            declared.units,
            {DATA_KEY: credit_of(dataset)},
            notes=notes,
            stamps=stamps,
        )


def has_coordinates(path: str) -> bool:
    """Whether an HDF5 file is placed by coordinate variables, as NetCDF is."""
    with reading(path):
        dataset = open_arrays(path)
        return dataset.GetDriver().ShortName == "netCDF" or any(
            attributes(array).get("CLASS") == "DIMENSION_SCALE"
            or (array.GetDimensionCount() == 1 and re.match("lat", array.GetName(), re.I))
            for array in all_arrays(dataset.GetRootGroup()).values()
        )


def variables_in(path: str, wanted: str, file: str) -> list[str]:
    """Those that `open_netcdf` would choose from."""
    with reading(file):
        dataset = open_arrays(path)
        return _fields(all_arrays(dataset.GetRootGroup()), wanted, file)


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
        if array.GetDimensionCount() >= 2 and is_numeric(array)
        if not helpers & {name, array.GetName()}
        if not name.lower().endswith(("bnds", "bounds"))
    ]
    if not fields:
        raise TeleconnectError(f"'{file}' has no maps in it. Choose a gridded file.")
    series = [name for name in fields if arrays[name].GetDimensionCount() > 2]
    return series if series and not wanted else fields


def _layers(axes: Axes, source: RasterSource, notes: Notes) -> list[dict[str, int]]:
    """The positions to read along the other dimensions, then any that fill their gaps."""
    extra = {axes.names[axis]: axes.labels(axis) for axis in axes.others}
    versions = extra.get(_VERSIONS, [])
    if len(versions) < 2 or _VERSIONS in source.select.lower():
        return [choose_positions(extra, source.select, source.name)]
    del extra[_VERSIONS]
    positions = choose_positions(extra, source.select, source.name)
    order = sorted(range(len(versions)), key=lambda position: versions[position].zfill(9))
    merged = " then ".join(versions[position] for position in order)
    notes.facts["Variable"] += f", merged from {_VERSIONS} {merged}"
    return [{**positions, _VERSIONS: position} for position in order]


class _ArrayBands:
    def __init__(
        self,
        source: RasterSource,
        dataset: gdal.Dataset,
        axes: Axes,
        layers: Sequence[Mapping[str, int]],
        declared: Declared,
        notes: Notes,
    ) -> None:
        self._layers = [_Layer(source.name, dataset, axes, positions) for positions in layers]
        first = self._layers[0]
        self.chunk = first.chunk
        dates = np.arange(1 if axes.time is None else axes.sizes[axes.time])
        shape = (axes.sizes[axes.y], axes.sizes[axes.x])
        stored = Stored(
            source.name,
            first.read,
            dates,
            shape,
            first.dtype,
            self.chunk[0],
            self.chunk[1:],
            source.progress,
        )
        excluded = sorted({span for spans in source.nodata.values() for span in spans})
        self._decoder = Decoder(declared, stored, notes, excluded, Missing.parse(source.missing))
        self.dtype = self._decoder.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        first, *others = self._layers
        values = self._decoder.decode(first.read(bands, rows, columns), self.dtype, not others)
        for layer in others:
            if (lacking := np.isnan(values).any(axis=(1, 2))).any():
                more = layer.read(bands[lacking], rows, columns)
                more, own = self._decoder.decode(more, self.dtype, False), values[lacking]
                values[lacking] = np.where(np.isnan(own), more, own)
        return values


class _Layer:
    """A variable's stored numbers at one position along each of its other dimensions."""

    def __init__(
        self, name: str, dataset: gdal.Dataset, axes: Axes, positions: Mapping[str, int]
    ) -> None:
        self._name, self._dataset, self._array, self._axes = name, dataset, axes.array, axes
        self._start = [positions.get(name, 0) for name in axes.names]
        sizes = self._array.GetBlockSize()
        self.chunk = (
            1 if axes.time is None else sizes[axes.time] or 1,
            sizes[axes.y] or 1,
            sizes[axes.x] or axes.sizes[axes.x],
        )
        self.dtype = stored_type(self._array.GetDataType().GetNumericDataType(), name)

    def _stored(self, first: int, count: int, rows: slice, columns: slice) -> np.ndarray:
        axes, start, counts = self._axes, list(self._start), [1] * len(self._start)
        spans = {axes.time: slice(first, first + count), axes.y: rows, axes.x: columns}
        for axis, span in spans.items():
            if axis is not None:
                start[axis], counts[axis] = span.start, span.stop - span.start
        order = [*axes.others, *(axis for axis in spans if axis is not None)]
        # Not ReadAsArray, which in GDAL 3.6 gives whatever is in memory for a damaged chunk.
        data = self._array.Read(array_start_idx=start, count=counts)
        values = as_array(data, self.dtype).reshape(counts).transpose(order)
        return np.ascontiguousarray(values).reshape(count, counts[axes.y], counts[axes.x])

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        parts = []
        # Dates that share no chunk are read apart, so that those between take no memory.
        for run in np.split(bands, np.flatnonzero(np.diff(bands) > self.chunk[0]) + 1):
            first, count = int(run[0]), int(run[-1] - run[0]) + 1
            with reading(self._name):
                stored = self._stored(first, count, rows, columns)
            parts.append(stored if count == len(run) else stored[run - first])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

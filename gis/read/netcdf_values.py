"""Reading windows of a NetCDF variable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from osgeo import gdal

from ...core.io.cf.declared import Declared
from ...core.io.cf.stored import Stored
from ...core.io.missing import Missing
from ..gdal_calls import as_array, reading
from .data_types import stored_type
from .decoding import Decoder
from .netcdf_axes import Axes
from .stack import Notes, RasterSource


class ArrayBands:
    """The physical values of a variable, with a band for each date.

    layers: the positions along the other dimensions. The first layer is read, and any further
        ones fill its gaps.
    """

    def __init__(
        self,
        source: RasterSource,
        dataset: gdal.Dataset,
        axes: Axes,
        layers: Sequence[Mapping[str, int]],
        declared: Declared,
        notes: Notes,
    ) -> None:
        self._layers = [_Layer(dataset, axes, positions) for positions in layers]
        first = self._layers[0]
        self.chunk = first.chunk
        stored = Stored(
            source.name,
            first.read,
            np.arange(axes.date_count),
            axes.map_shape,
            first.dtype,
            self.chunk[0],
            self.chunk[1:],
            source.progress,
        )
        excluded = sorted({span for spans in source.nodata.values() for span in spans})
        self._decoder = Decoder(declared, stored, notes, excluded, Missing.parse(source.missing))
        self.dtype = self._decoder.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Return a window, (bands, rows, columns), with NaN where there is no value."""
        first, *others = self._layers
        decode = self._decoder.decode
        values = decode(first.read(bands, rows, columns), self.dtype, is_sampled=not others)
        for layer in others:
            has_gaps = np.isnan(values).any(axis=(1, 2))
            if has_gaps.any():
                filling = layer.read(bands[has_gaps], rows, columns)
                filling = decode(filling, self.dtype, is_sampled=False)
                with_gaps = values[has_gaps]
                values[has_gaps] = np.where(np.isnan(with_gaps), filling, with_gaps)
        return values


class _Layer:
    """A variable's stored numbers at one position along each of its other dimensions."""

    def __init__(self, dataset: gdal.Dataset, axes: Axes, positions: Mapping[str, int]) -> None:
        self._dataset = dataset  # its arrays can be read only while it is open
        self._axes = axes
        self._array = axes.variable.array
        self._start = [positions.get(name, 0) for name in axes.variable.dimensions]
        self.dtype = stored_type(self._array.GetDataType().GetNumericDataType(), axes.file)
        block = self._array.GetBlockSize()  # 0 where the file has no chunks
        dates = 1 if axes.time is None else max(block[axes.time], 1)
        columns = block[axes.x] if block[axes.x] else axes.map_shape[1]
        self.chunk = (dates, max(block[axes.y], 1), columns)

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Return a window, (bands, rows, columns). The bands must be rising."""
        # Dates that share no chunk are read apart, so that those between take no memory.
        breaks = np.flatnonzero(np.diff(bands) > self.chunk[0]) + 1
        parts = []
        for run in np.split(bands, breaks):
            dates = slice(int(run[0]), int(run[-1]) + 1)
            with reading(self._axes.file):
                stored = self._read_box(dates, rows, columns)
            parts.append(stored if len(stored) == len(run) else stored[run - dates.start])
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _read_box(self, dates: slice, rows: slice, columns: slice) -> np.ndarray:
        axes = self._axes
        spans = {axes.y: rows, axes.x: columns}
        if axes.time is not None:
            spans = {axes.time: dates, **spans}
        start = list(self._start)
        counts = [1] * len(start)
        for axis, span in spans.items():
            start[axis] = span.start
            counts[axis] = span.stop - span.start
        # Not ReadAsArray, which in GDAL 3.6 gives whatever is in memory for a damaged chunk.
        data = self._array.Read(array_start_idx=start, count=counts)
        values = as_array(data, self.dtype).reshape(counts).transpose([*axes.others, *spans])
        shape = (dates.stop - dates.start, counts[axes.y], counts[axes.x])
        return np.ascontiguousarray(values).reshape(shape)

"""The one way to write a raster: a GeoTIFF with its CRS, nodata, band names and dates."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.runtime.blocks import chunk_slices
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import MEGABYTE
from ...core.timeline import Timeline
from ..gdal_calls import guarded
from ..geometry.grid import Grid
from ..read.own_format import (
    CALENDAR_KEY,
    FORMAT_KEY,
    FORMAT_VERSION,
    INTERVAL_KEY,
    STEP_KEY,
    UNKNOWN,
    interval_text,
)

_GDAL_TYPES = {
    "float32": gdal.GDT_Float32,
    "float64": gdal.GDT_Float64,
    "int16": gdal.GDT_Int16,
    "int32": gdal.GDT_Int32,
}
_BUFFER_BYTES = 16 * MEGABYTE
_MOST_STRIP_ROWS = 256
_SAMPLE_SIZE = 50_000  # about this many values are sampled, for choosing a colour range
INTEGER_NODATA = -32768


@dataclass(frozen=True, eq=False)
class RasterPlan:
    """What a raster will be, apart from its values.

    content: the names of its bands, or their dates if it is a stack.
    buffer_share: its fraction of the write buffer, for rasters that are written side by side.
    """

    grid: Grid
    content: Sequence[str] | Timeline
    dtype: type = np.float32
    units: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    buffer_share: float = 1.0

    @property
    def bands(self) -> Sequence[str]:
        """The name of each band. Those of a stack are the labels of its dates."""
        return self.content.labels if isinstance(self.content, Timeline) else self.content

    @property
    def timeline(self) -> Timeline | None:
        """The dates of the bands, or None if the raster is not a stack."""
        return self.content if isinstance(self.content, Timeline) else None


class RasterWriter:
    """Writes a GeoTIFF, either map by map or in blocks of cells. NaN stands for a missing value.

    Use it as a context manager: leaving the block closes the file, and checks that it is complete.
    The file is stored in strips of rows. Blocks are gathered in a buffer that holds one strip of
    every band, so memory use does not grow with the number of rows.

    value_counts: for a map, in how many bands each cell has been given a value. None for a stack.
    """

    def __init__(self, path: str, plan: RasterPlan, progress: Progress = SILENT) -> None:
        self._path = path
        self._plan = plan
        self._progress = progress
        self._dtype = np.dtype(plan.dtype)
        self._nodata = np.nan if self._dtype.kind == "f" else INTEGER_NODATA
        self._samples = [np.empty(0)]
        self._buffered_strip: int | None = None

        grid = plan.grid
        band_count = len(plan.bands)
        self.value_counts = np.zeros(grid.size, np.int32) if plan.timeline is None else None
        row_bytes = grid.columns * band_count * self._dtype.itemsize
        _require_disk_space(path, grid.rows * row_bytes)
        rows_in_buffer = max(int(_BUFFER_BYTES * plan.buffer_share) // row_bytes, 1)
        self._strip_rows = min(rows_in_buffer, grid.rows, _MOST_STRIP_ROWS)
        # Uncompressed is ten times faster to write; by band is fastest for QGIS to draw.
        options = [
            "INTERLEAVE=BAND",
            "BIGTIFF=IF_SAFER",
            f"BLOCKYSIZE={self._strip_rows}",
            "PHOTOMETRIC=MINISBLACK",
        ]
        with self._writing():
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                path, grid.columns, grid.rows, band_count, _GDAL_TYPES[self._dtype.name], options
            )
            self._describe_file()
            self._describe_bands()

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type:
            with suppress(TeleconnectError):  # a failure to close must not hide the first error
                self._close()
            return
        try:
            self._flush_strip()
        finally:
            self._close()
        self._require_complete()

    def write_maps(self, maps: Iterable[np.ndarray], cells: np.ndarray | None = None) -> None:
        """Write the bands one after another, from the first.

        maps: each has a value for every cell of the grid, or else for each of `cells`.
        """
        for band, values in enumerate(maps, 1):
            if cells is None:
                self._write_rows(values, 0, [band])
            else:
                self._write_rows(spread_over_grid(values, cells, self._plan.grid.size), 0, [band])

    def add_block(self, cells: np.ndarray, values: np.ndarray) -> None:
        """Write all bands at once, at some cells.

        cells: their numbers in the grid, rising, and after those of the block before.
        values: (bands, cells).
        """
        strip_size = self._strip_rows * self._plan.grid.columns
        for strip in range(cells[0] // strip_size, cells[-1] // strip_size + 1):
            first_cell = strip * strip_size
            start, stop = np.searchsorted(cells, (first_cell, first_cell + strip_size))
            if start == stop:
                continue
            if self._buffered_strip != strip:
                self._flush_strip()
                cell_count = min(strip_size, self._plan.grid.size - first_cell)
                float_type = np.result_type(np.float32, self._dtype)
                self._buffer = np.full((len(values), cell_count), np.nan, float_type)
                self._buffered_strip = strip
            positions = cells[start:stop] - first_cell
            if positions[-1] - positions[0] + 1 == len(positions):  # a slice is copied faster
                self._buffer[:, positions[0] : positions[-1] + 1] = values[:, start:stop]
            else:
                self._buffer[:, positions] = values[:, start:stop]

    def finish(self) -> np.ndarray:
        """Write what is still buffered, and return a sample of the valid values.

        Call it after the last values. The sample serves to choose a colour range.
        """
        self._flush_strip()
        sample = np.concatenate(self._samples)
        return sample[~np.isnan(sample)]

    def annotate(self, key: str, text: str) -> None:
        """Set an item of the file's metadata, at any time before it is closed."""
        with self._writing():
            self._dataset.SetMetadataItem(key, text)

    def _writing(self) -> AbstractContextManager[None]:
        name = os.path.basename(self._path)
        return guarded(f"'{name}' cannot be written", "Check the disk's space.")

    def _describe_file(self) -> None:
        plan = self._plan
        self._dataset.SetGeoTransform(plan.grid.geotransform)
        self._dataset.SetProjection(plan.grid.crs)
        metadata = {**plan.metadata, FORMAT_KEY: str(FORMAT_VERSION)}
        if plan.timeline is not None:
            metadata[STEP_KEY] = f"{plan.timeline.step.name} {plan.timeline.step.stride}"
            metadata[CALENDAR_KEY] = plan.timeline.calendar
        self._dataset.SetMetadata(metadata)

    def _describe_bands(self) -> None:
        timeline = self._plan.timeline
        for row, name in enumerate(self._plan.bands):
            band = self._dataset.GetRasterBand(row + 1)
            band.SetDescription(name)
            if timeline is not None and timeline.stated_intervals:
                band.SetMetadataItem(INTERVAL_KEY, interval_text(timeline.stated_intervals[row]))
            elif timeline is not None and timeline.may_start:
                band.SetMetadataItem(INTERVAL_KEY, UNKNOWN)
            band.SetNoDataValue(self._nodata)
            if self._plan.units:
                band.SetUnitType(self._plan.units)

    def _flush_strip(self) -> None:
        """Write the buffered strip, if any. GDAL fills strips that no block reached with nodata."""
        if self._buffered_strip is None:
            return
        first_row = int(self._buffered_strip) * self._strip_rows
        self._buffered_strip = None
        self._write_rows(self._buffer, first_row, range(1, len(self._buffer) + 1))
        del self._buffer

    def _write_rows(self, values: np.ndarray, first_row: int, bands: Sequence[int]) -> None:
        """Sample and write complete rows of these bands, which count from 1."""
        self._progress.check()
        value_count = self._plan.grid.size * len(self._plan.bands)
        odd_stride = (value_count // _SAMPLE_SIZE + 1) | 1
        self._samples.append(values.ravel()[::odd_stride].astype(np.float64))
        by_band = values.reshape(len(bands), -1)
        # A few bands at a time, as writing copies them twice.
        for chunk in chunk_slices(*by_band.shape):
            self._write_chunk(by_band[chunk], first_row, bands[chunk])

    def _write_chunk(self, values: np.ndarray, first_row: int, bands: Sequence[int]) -> None:
        if self.value_counts is not None:
            first_cell = first_row * self._plan.grid.columns
            counts = self.value_counts[first_cell : first_cell + values.shape[1]]
            counts += (~np.isnan(values)).sum(axis=0, dtype=np.int32)
        if self._dtype.kind != "f":
            values = np.where(np.isnan(values), self._nodata, values)
        data = values.astype(self._dtype, copy=False).tobytes()
        columns = self._plan.grid.columns
        rows = values.size // len(bands) // columns
        with self._writing():
            self._dataset.WriteRaster(0, first_row, columns, rows, data, band_list=list(bands))
            for band in bands:
                self._dataset.GetRasterBand(band).FlushCache()

    def _close(self) -> None:
        with self._writing():
            try:
                if hasattr(self._dataset, "Close"):  # from GDAL 3.8
                    self._dataset.Close()
                else:
                    self._dataset.FlushCache()
            finally:
                del self._dataset

    def _require_complete(self) -> None:
        """Open the file again and read its end, as not every GDAL reports a failure on closing."""
        grid = self._plan.grid
        last_row = grid.rows - 1
        last_strip = last_row // self._strip_rows
        with self._writing():
            dataset = gdal.OpenEx(self._path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
            last_band = dataset.GetRasterBand(len(self._plan.bands))
            offset = last_band.GetMetadataItem(f"BLOCK_OFFSET_0_{last_strip}", "TIFF")
            has_last_strip = int(offset or 0) != 0
            is_described = dataset.GetMetadataItem(FORMAT_KEY) and (
                dataset.GetProjection() or not grid.crs
            )
            if not (has_last_strip and is_described and last_band.ReadRaster(0, last_row, 1, 1)):
                raise RuntimeError("the file came out incomplete")


def _require_disk_space(path: str, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(os.path.dirname(path)).free
    if needed_bytes > free_bytes:
        raise TeleconnectError(
            f"'{os.path.basename(path)}' needs {needed_bytes / MEGABYTE:,.1f} MB, and its disk has "
            f"{free_bytes / MEGABYTE:,.1f} MB free. Free some space, or save it elsewhere."
        )


def spread_over_grid(values: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    """Return a flat map of `size` cells that has `values` at `cells`, and NaN elsewhere."""
    flat_map = np.full(size, np.nan, np.result_type(np.float32, values))
    flat_map[cells] = values
    return flat_map

"""The one way to write a raster: a GeoTIFF with its CRS, nodata, band names and dates."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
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

_TYPES = {"float32": gdal.GDT_Float32, "float64": gdal.GDT_Float64, "int16": gdal.GDT_Int16,
          "int32": gdal.GDT_Int32}  # fmt: skip
_BUFFER_BYTES = 16 * MEGABYTE
INTEGER_NODATA = -32768


@dataclass(frozen=True, eq=False)
class RasterPlan:
    """What a raster will be, apart from its values. `content` names its bands, or dates them."""

    grid: Grid
    content: Sequence[str] | Timeline
    dtype: type = np.float32
    units: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    share: float = 1.0  # of the buffer, for rasters that are written side by side

    @property
    def bands(self) -> Sequence[str]:
        return self.content.labels if isinstance(self.content, Timeline) else self.content

    @property
    def timeline(self) -> Timeline | None:
        return self.content if isinstance(self.content, Timeline) else None


class RasterWriter:
    """Takes NaN for missing values."""

    def __init__(self, path: str, plan: RasterPlan, progress: Progress = SILENT) -> None:
        self._plan, self._progress, self._dtype = plan, progress, np.dtype(plan.dtype)
        self._nodata = np.nan if self._dtype.kind == "f" else INTEGER_NODATA
        self._failure = (f"'{os.path.basename(path)}' cannot be written", "Check the disk's space.")
        self._path, self._samples = path, [np.empty(0)]
        self._open_strip: int | None = None
        grid, bands = plan.grid, plan.bands
        size, free = (
            grid.size * len(bands) * self._dtype.itemsize,
            shutil.disk_usage(os.path.dirname(path)).free,
        )
        if size > free:
            raise TeleconnectError(
                f"'{os.path.basename(path)}' needs {size / MEGABYTE:,.1f} MB, and its disk has "
                f"{free / MEGABYTE:,.1f} MB free. Free some space, or save it elsewhere."
            )
        row_bytes = grid.columns * len(bands) * self._dtype.itemsize
        self._strip = min(max(int(_BUFFER_BYTES * plan.share) // row_bytes, 1), grid.rows, 256)
        # Uncompressed is ten times faster to write; by band is fastest for QGIS to draw.
        options = [
            "INTERLEAVE=BAND",
            "BIGTIFF=IF_SAFER",
            f"BLOCKYSIZE={self._strip}",
            "PHOTOMETRIC=MINISBLACK",
        ]
        with guarded(*self._failure):
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                path, grid.columns, grid.rows, len(bands), _TYPES[self._dtype.name], options
            )
            self._describe()

    def _describe(self) -> None:
        plan = self._plan
        self._dataset.SetGeoTransform(plan.grid.geotransform)
        self._dataset.SetProjection(plan.grid.crs)
        metadata = {**plan.metadata, FORMAT_KEY: str(FORMAT_VERSION)}
        if plan.timeline is not None:
            metadata[STEP_KEY] = f"{plan.timeline.step.name} {plan.timeline.step.stride}"
            metadata[CALENDAR_KEY] = plan.timeline.calendar
        self._dataset.SetMetadata(metadata)
        for number, name in enumerate(plan.bands, 1):
            band = self._dataset.GetRasterBand(number)
            band.SetDescription(name)
            if plan.timeline is not None and plan.timeline.stated:
                band.SetMetadataItem(INTERVAL_KEY, interval_text(plan.timeline.stated[number - 1]))
            elif plan.timeline is not None and plan.timeline.may_start:
                band.SetMetadataItem(INTERVAL_KEY, UNKNOWN)
            band.SetNoDataValue(self._nodata)
            if plan.units:
                band.SetUnitType(plan.units)

    def finish(self) -> np.ndarray:
        """After the last values. Gives some of them, for choosing a colour range."""
        self._end_strip()
        values = np.concatenate(self._samples)
        return values[~np.isnan(values)]

    def annotate(self, key: str, text: str) -> None:
        with guarded(*self._failure):
            self._dataset.SetMetadataItem(key, text)

    def __enter__(self) -> RasterWriter:
        return self

    def __exit__(self, failed: object, *_: object) -> None:
        with suppress(TeleconnectError) if failed else nullcontext():
            try:
                if not failed:
                    self._end_strip()
            finally:
                self._close()
        if not failed:
            self._check()

    def _close(self) -> None:
        with guarded(*self._failure):
            try:
                getattr(self._dataset, "Close", self._dataset.FlushCache)()  # Close is in GDAL 3.8
            finally:
                del self._dataset

    def _check(self) -> None:
        """Not every GDAL reports a failure on closing, so the file is opened again."""
        plan = self._plan
        with guarded(*self._failure):
            dataset = gdal.OpenEx(self._path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
            last = dataset.GetRasterBand(len(plan.bands))
            end = int(
                last.GetMetadataItem(
                    f"BLOCK_OFFSET_0_{(plan.grid.rows - 1) // self._strip}", "TIFF"
                )
                or 0
            )
            described = dataset.GetMetadataItem(FORMAT_KEY) and (
                dataset.GetProjection() or not plan.grid.crs
            )
            if not (end and described and last.ReadRaster(0, plan.grid.rows - 1, 1, 1)):
                raise RuntimeError("the file came out incomplete")

    def _put(self, values: np.ndarray, first_row: int, bands: Sequence[int]) -> None:
        self._progress.check()
        step = self._plan.grid.size * len(self._plan.bands) // 50_000 + 1
        self._samples.append(values.ravel()[:: step | 1].astype(np.float64))
        maps = values.reshape(len(bands), -1)
        for run in chunk_slices(*maps.shape):  # a few bands at a time, as writing copies them twice
            self._write(maps[run], first_row, bands[run])

    def _write(self, values: np.ndarray, first_row: int, bands: Sequence[int]) -> None:
        if self._dtype.kind != "f":
            values = np.where(np.isnan(values), self._nodata, values)
        data, rows = (
            values.astype(self._dtype, copy=False).tobytes(),
            values.size // len(bands) // self._plan.grid.columns,
        )
        with guarded(*self._failure):
            self._dataset.WriteRaster(
                0, first_row, self._plan.grid.columns, rows, data, band_list=list(bands)
            )
            for band in bands:
                self._dataset.GetRasterBand(band).FlushCache()

    def write_maps(self, maps: Iterable[np.ndarray], cells: np.ndarray | None = None) -> None:
        """Band by band, each with a value for every cell of the grid or for each of `cells`."""
        for band, values in enumerate(maps, 1):
            self._put(
                values if cells is None else spread(values, cells, self._plan.grid.size), 0, [band]
            )

    def add_block(self, cells: np.ndarray, values: np.ndarray) -> None:
        """All bands at once, at cells that follow those of the block before."""
        per_strip = self._strip * self._plan.grid.columns
        for strip in range(cells[0] // per_strip, cells[-1] // per_strip + 1):
            first, last = np.searchsorted(cells, (strip * per_strip, (strip + 1) * per_strip))
            if first == last:
                continue
            if self._open_strip != strip:
                self._end_strip()
                size = min(per_strip, self._plan.grid.size - strip * per_strip)
                floats = np.result_type(np.float32, self._dtype)
                self._buffer, self._open_strip = np.full((len(values), size), np.nan, floats), strip
            places = cells[first:last] - strip * per_strip
            run = places[-1] - places[0] + 1 == len(places)
            self._buffer[:, slice(places[0], places[-1] + 1) if run else places] = values[
                :, first:last
            ]

    def _end_strip(self) -> None:
        """GDAL fills the strips that no block reached with nodata."""
        if self._open_strip is not None:
            strip, self._open_strip = self._open_strip, None
            self._put(self._buffer, int(strip) * self._strip, range(1, len(self._buffer) + 1))
            del self._buffer


def spread(values: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    """A value for every cell of a grid, NaN except at `cells`."""
    whole = np.full(size, np.nan, np.result_type(np.float32, values))
    whole[cells] = values
    return whole

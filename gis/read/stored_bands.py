"""Reading the numbers in a raster's bands as they are stored, before any decoding."""

from __future__ import annotations

import os
from contextlib import nullcontext
from functools import cached_property
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ..gdal_calls import as_array, configured, prints_diverted, reading
from .data_types import stored_type
from .stack import RasterSource

_MOST_DIRECT_BYTES = 64 * 2**20  # of a window that is read with all of its bands
_RAW_DRIVERS = ("ENVI", "EHdr", "RST", "SAGA")  # these read a missing tail as zeros
_DRIVERS_THAT_READ_BLOCKS = ("GTiff", "HFA", *_RAW_DRIVERS)  # others are read map by map
_GRIB_TAIL_BYTES = 4096
_GRIB_PADDING = b"\0\r\n\x03 "
_GRIB_END_MARK = b"7777"


class _Window(NamedTuple):
    """A rectangle of cells, in the order in which GDAL's reads take it."""

    column: int
    row: int
    width: int
    height: int

    @classmethod
    def of(cls, rows: slice, columns: slice) -> _Window:
        return cls(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)


class StoredBands:
    """The bands of an open dataset. A file that is cut short is refused.

    dtype: of the stored numbers; float64 if the bands differ in theirs.
    chunk: how many (bands, rows, columns) are best read together.
    """

    def __init__(self, source: RasterSource, dataset: gdal.Dataset, bands: list[gdal.Band]) -> None:
        self._name = source.name
        self._dataset = dataset
        self.bands = bands
        first = bands[0]
        driver = dataset.GetDriver().ShortName
        self._quietly = prints_diverted if driver == "GRIB" else nullcontext
        self._has_mask = first.GetMaskFlags() == gdal.GMF_PER_DATASET

        has_single_type = len({band.DataType for band in bands}) == 1
        self._gdal_type = first.DataType if has_single_type else gdal.GDT_Float64
        self.dtype = stored_type(self._gdal_type, source.name)
        if first.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE":
            self.dtype = np.dtype(np.int8)

        # With nothing else in its structure, it is not compressed either.
        structure = dataset.GetMetadata("IMAGE_STRUCTURE")
        self._is_plain_by_pixel = driver == "GTiff" and structure == {"INTERLEAVE": "PIXEL"}
        block_columns, block_rows = first.GetBlockSize()
        if self._is_plain_by_pixel:
            self.chunk = (len(bands), 1, block_columns)
        elif driver in _DRIVERS_THAT_READ_BLOCKS:
            self.chunk = (1, block_rows, block_columns)
        else:
            self.chunk = (1, first.YSize, first.XSize)

        data_bytes = first.XSize * first.YSize * len(bands) * self.dtype.itemsize
        if _is_cut_short(source.uri, driver, data_bytes):
            raise TeleconnectError(f"'{source.name}' is cut short. Copy or download it again.")

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Return the stored numbers, (bands, rows, columns), of rising bands that count from 0."""
        window = _Window.of(rows, columns)
        bytes_of_all_bands = window.width * window.height * len(self.bands) * self.dtype.itemsize
        with reading(self._name), self._quietly():
            if self._is_plain_by_pixel and bytes_of_all_bands <= _MOST_DIRECT_BYTES:
                return self._read_by_pixel(bands, window)
            return self._read_by_band(bands, window)

    def masked(self, rows: slice, columns: slice) -> np.ndarray | None:
        """Flag the cells that the file's mask band rules out; None if it has no mask band."""
        if not self._has_mask:
            return None
        window = _Window.of(rows, columns)
        with reading(self._name):
            mask = as_array(self.bands[0].GetMaskBand().ReadRaster(*window), np.uint8)
        return np.asarray(mask.reshape(window.height, window.width) == 0)

    def _read_by_band(self, bands: np.ndarray, window: _Window) -> np.ndarray:
        data = self._dataset.ReadRaster(
            *window, buf_type=self._gdal_type, band_list=(bands + 1).tolist()
        )
        for band in bands:  # GDAL's cache would count against the budget and is not read again
            self.bands[band].FlushCache()
        return as_array(data, self.dtype).reshape(len(bands), window.height, window.width)

    def _read_by_pixel(self, bands: np.ndarray, window: _Window) -> np.ndarray:
        """Read every band in the file's order, past GDAL's cache: about four times as fast."""
        value_bytes = self.dtype.itemsize
        pixel_bytes = value_bytes * len(self.bands)
        data = self._uncached_dataset.ReadRaster(
            *window,
            buf_pixel_space=pixel_bytes,
            buf_line_space=pixel_bytes * window.width,
            buf_band_space=value_bytes,
        )
        values = as_array(data, self.dtype).reshape(window.height, window.width, -1)
        if len(bands) != len(self.bands):
            values = values.take(bands, axis=2)
        return values.transpose(2, 0, 1)

    @cached_property
    def _uncached_dataset(self) -> gdal.Dataset:
        with configured(GTIFF_DIRECT_IO="YES"):
            return gdal.OpenEx(
                self._dataset.GetDescription(), gdal.OF_VERBOSE_ERROR | gdal.OF_RASTER
            )


def _is_cut_short(path: str, driver: str, data_bytes: int) -> bool:
    """Tell whether a file lacks its end, in the formats where GDAL would not say so."""
    if driver == "GRIB" and os.path.isfile(path):
        # GDAL would pass over a last message that lacks its end mark.
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - _GRIB_TAIL_BYTES, 0))
            return not file.read().rstrip(_GRIB_PADDING).endswith(_GRIB_END_MARK)
    if driver in _RAW_DRIVERS and os.path.isfile(path) and not path.endswith(".gz"):
        return os.path.getsize(path) < data_bytes
    return False

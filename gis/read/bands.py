"""Rasters with one band per date: GeoTIFF, GRIB, TerrSet and whatever else GDAL reads."""

from __future__ import annotations

import os
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.formats.fills import is_ordinary
from ...core.runtime import limits
from ...core.timeline import Timeline
from ..gdal_calls import as_array, configured, prints_diverted, reading
from .band_dates import band_stamps
from .band_place import placed
from .choices import choose_variable
from .packing import Packing, declared_codes, sampled_dates, stored_type
from .stack import Notes, RasterSource, Stack

_MOST_DIRECT_BYTES = 64 * 2**20
_HEADERLESS = ("ENVI", "EHdr", "RST", "SAGA")  # these read a missing tail as zeros


def open_bands(source: RasterSource) -> Stack:
    with reading(source.name):
        dataset = gdal.OpenEx(source.uri, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
        if not dataset.RasterCount:
            parts = [name for name, _ in dataset.GetSubDatasets()]
            if not parts:
                raise TeleconnectError(f"'{source.name}' has no bands. Choose another raster.")
            short = [part.rsplit(":", 1)[-1].strip('/"') for part in parts]
            chosen = choose_variable(short, source.variable, source.name)
            return open_bands(replace(source, uri=parts[short.index(chosen)], variable=""))
        limits.enforce(dataset.RasterCount, limits.DATES, "bands", "Use a shorter period.")
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        notes = Notes()
        order, stamps = band_stamps(dataset, bands, source, notes)
        timeline = Timeline.undated(len(order))
        placement, reader = placed(dataset, _GdalBands(source, dataset, bands), source, notes)
        first = bands[order[0]]
        units = first.GetUnitType() or (first.GetMetadataItem("GRIB_UNIT") or "").strip("[]")
        files, metadata = dataset.GetFileList() or [], dataset.GetMetadata()
        return Stack(
            source.name, placement, timeline, order, reader, files, units, metadata, notes, stamps
        )


class _GdalBands:
    def __init__(self, source: RasterSource, dataset: gdal.Dataset, bands: list[gdal.Band]) -> None:
        self._name, self._dataset, self._bands = source.name, dataset, bands
        driver, first = dataset.GetDriver().ShortName, bands[0]
        self._quietly = prints_diverted if driver == "GRIB" else nullcontext
        self._type = first.DataType if len({b.DataType for b in bands}) == 1 else gdal.GDT_Float64
        self._stored = stored_type(self._type, source.name)
        if first.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE":
            self._stored = np.dtype(np.int8)
        self._packings = [
            Packing(
                tuple(
                    code for code in declared_codes([band.GetNoDataValue()]) if not np.isnan(code)
                ),
                band.GetScale() or 1.0,
                band.GetOffset() or 0.0,
                excluded=tuple(source.nodata.get(number, ())),
            )
            for number, band in enumerate(bands)
        ]
        self.dtype = max(self._packings, key=lambda p: p.packed).precision(self._stored)
        self._masked = first.GetMaskFlags() == gdal.GMF_PER_DATASET
        structure = dataset.GetMetadata("IMAGE_STRUCTURE")
        self._plain_pixels = driver == "GTiff" and structure == {"INTERLEAVE": "PIXEL"}
        columns, rows = first.GetBlockSize()
        piecewise = driver in ("GTiff", "HFA", *_HEADERLESS)
        self.chunk = (1, rows, columns) if piecewise else (1, first.YSize, first.XSize)
        if self._plain_pixels:
            self.chunk = (len(bands), 1, columns)
        if driver == "GRIB" and os.path.isfile(source.uri):
            _require_whole_grib(source)
        size = first.XSize * first.YSize * len(bands) * self._stored.itemsize
        plain = driver in _HEADERLESS and os.path.isfile(source.uri) and source.uri[-3:] != ".gz"
        if plain and os.path.getsize(source.uri) < size:
            raise TeleconnectError(f"'{source.name}' is cut short. Copy or download it again.")

    def _read_by_band(self, bands: np.ndarray, window: tuple[int, ...]) -> np.ndarray:
        data = self._dataset.ReadRaster(
            *window, buf_type=self._type, band_list=(bands + 1).tolist()
        )
        for band in bands:  # GDAL's cache would count against the budget and is not read again
            self._bands[band].FlushCache()
        return as_array(data, self._stored).reshape(len(bands), window[3], window[2])

    @cached_property
    def _ordinary(self) -> bool:
        whole = (0, 0, self._dataset.RasterXSize, self._dataset.RasterYSize)
        with reading(self._name):
            return is_ordinary(self._read_by_band(np.array(sampled_dates(len(self._bands))), whole))

    @cached_property
    def _direct(self) -> gdal.Dataset:
        with configured(GTIFF_DIRECT_IO="YES"):
            return gdal.OpenEx(
                self._dataset.GetDescription(), gdal.OF_VERBOSE_ERROR | gdal.OF_RASTER
            )

    def _read_by_pixel(self, bands: np.ndarray, window: tuple[int, ...]) -> np.ndarray:
        """Every band in the file's own order, past GDAL's cache: about four times as fast."""
        size = self._stored.itemsize
        pixel = size * len(self._bands)
        data = self._direct.ReadRaster(
            *window, buf_pixel_space=pixel, buf_line_space=pixel * window[2], buf_band_space=size
        )
        stored = as_array(data, self._stored).reshape(window[3], window[2], -1)
        return (stored if len(bands) == len(self._bands) else stored.take(bands, axis=2)).transpose(
            2, 0, 1
        )

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        window = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        every_band = window[2] * window[3] * len(self._bands) * self._stored.itemsize
        by_pixel = self._plain_pixels and every_band <= _MOST_DIRECT_BYTES
        with reading(self._name), self._quietly():
            stored = (self._read_by_pixel if by_pixel else self._read_by_band)(bands, window)
            if self._masked:
                mask = as_array(self._bands[0].GetMaskBand().ReadRaster(*window), np.uint8)
        parts, first = [], 0
        for packing, run in groupby(bands.tolist(), self._packings.__getitem__):
            count = len(list(run))
            parts.append(
                packing.unpack(stored[first : first + count], self.dtype, lambda: self._ordinary)
            )
            first += count
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if self._masked:
            values[:, mask.reshape(values.shape[1:]) == 0] = np.nan
        return values


def _require_whole_grib(source: RasterSource) -> None:
    """GDAL would pass over a last message that lacks its end mark."""
    with open(source.uri, "rb") as file:
        file.seek(max(os.path.getsize(source.uri) - 4096, 0))
        if not file.read().rstrip(b"\0\r\n\x03 ").endswith(b"7777"):
            raise TeleconnectError(f"'{source.name}' is cut short. Copy or download it again.")

"""Rasters with one band per date: GeoTIFF, GRIB, TerrSet and whatever else GDAL reads."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io.missing import Missing
from ...core.runtime import limits
from ...core.timeline import Timeline
from ..gdal_calls import as_array, configured, prints_diverted, reading
from .band_dates import band_stamps
from .band_place import placed
from .choices import choose_variable
from .common_unit import UNCHANGED, Part, to_one_unit
from .declared import Declared, declared_by, is_relevant
from .decoding import Decoder, Stored
from .opening import open_dataset
from .own_format import FORMAT_KEY
from .packing import stored_type
from .stack import Notes, RasterSource, Stack

_MOST_DIRECT_BYTES = 64 * 2**20
_FORMATS = {"GTiff": "GeoTIFF", "RST": "TerrSet", "HFA": "Erdas Imagine", "AAIGrid": "ASCII grid"}
_HEADERLESS = ("ENVI", "EHdr", "RST", "SAGA")  # these read a missing tail as zeros


def open_bands(source: RasterSource) -> Stack:
    with reading(source.name):
        dataset = open_dataset(source.uri, gdal.OF_RASTER)
        opened_as = dataset.GetDescription()  # which may be a link that is gone by now
        if not dataset.RasterCount:
            parts = [name.replace(opened_as, source.uri) for name, _ in dataset.GetSubDatasets()]
            if not parts:
                raise TeleconnectError(f"'{source.name}' has no bands. Choose another raster.")
            short = [part.rsplit(":", 1)[-1].strip('/"') for part in parts]
            chosen = choose_variable(short, source.variable, source.name)
            return open_bands(replace(source, uri=parts[short.index(chosen)], variable=""))
        limits.enforce(dataset.RasterCount, limits.DATES, "bands", "Use a shorter period.")
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        driver = dataset.GetDriver().ShortName
        notes = Notes({"Format": _FORMATS.get(driver, driver)})
        order, stamps = band_stamps(dataset, bands, source, notes)
        timeline = Timeline.undated(len(order))
        values = _GdalBands(source, dataset, _StoredBands(source, dataset, bands), order, notes)
        placement, reader = placed(dataset, values, source, notes)
        files = [file.replace(opened_as, source.uri) for file in dataset.GetFileList() or ()]
        metadata = dataset.GetMetadata()
        units = values.units
        return Stack(
            source.name, placement, timeline, order, reader, files, units, metadata, notes, stamps
        )


class _GdalBands:
    """The `chosen` bands as physical values. Those that declare the same are judged together."""

    def __init__(
        self,
        source: RasterSource,
        dataset: gdal.Dataset,
        stored: _StoredBands,
        chosen: np.ndarray,
        notes: Notes,
    ) -> None:
        self._stored, self.chunk = stored, stored.chunk
        overall, alike = dataset.GetMetadata(), defaultdict(list)
        for number in sorted(chosen.tolist()):
            band = stored.bands[number]
            own = tuple(item for item in band.GetMetadata().items() if is_relevant(item[0]))
            # As text, since NaN equals nothing.
            numbers = repr(
                (band.GetNoDataValue(), band.GetScale(), band.GetOffset(), band.GetUnitType())
            )
            alike[own, numbers, tuple(source.nodata.get(number, ()))].append(number)
        self._decoders: dict[int, Decoder] = {}
        parts: dict[Decoder, Part] = {}
        shape = (dataset.RasterYSize, dataset.RasterXSize)
        for (_, _, excluded), group in alike.items():
            declared = _declared(stored.bands[group[0]], overall, dataset.GetDescription())
            part = Stored(
                source.name,
                stored.read,
                np.array(group),
                shape,
                stored.dtype,
                self.chunk[0],
                self.chunk[1:],
                source.progress,
            )
            if not self._decoders:
                notes.facts.update({"Variable": declared.title} if declared.title else {})
            decoder = Decoder(declared, part, notes, excluded, Missing.parse(source.missing))
            self._decoders.update(dict.fromkeys(group, decoder))
            label = f"band {group[0] + 1} of '{source.name}'"
            first_map = partial(_first_map, decoder, part)
            parts[decoder] = Part(label, decoder.units, declared.title, first_map)
        self.units, lines = to_one_unit(list(parts.values()), notes)
        self._lines = dict(zip(parts, lines))
        precisions = {decoder.dtype for decoder in self._decoders.values()}
        self.dtype: type = np.float64 if np.float64 in precisions else np.float32

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        stored, parts, first = self._stored.read(bands, rows, columns), [], 0
        for decoder, run in groupby(bands.tolist(), self._decoders.__getitem__):
            count = len(list(run))
            values = decoder.decode(stored[first : first + count], self.dtype)
            scale, shift = self._lines[decoder]
            if (scale, shift) != UNCHANGED:
                values = (values.astype(np.float64) * scale + shift).astype(self.dtype)
            parts.append(values)
            first += count
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if (masked := self._stored.masked(rows, columns)) is not None:
            values[:, masked] = np.nan
        return values


def _first_map(decoder: Decoder, stored: Stored) -> np.ndarray:
    rows, columns = stored.shape
    return decoder.decode(
        stored.read(stored.bands[:1], slice(0, rows), slice(0, columns)), decoder.dtype
    )


def _declared(band: gdal.Band, overall: Mapping[str, str], path: str) -> Declared:
    """A conversion leaves a variable's attributes on the file, there as sst#units, or the band."""
    own = band.GetMetadata()
    name = own.get("NETCDF_VARNAME") or own.get("GRIB_ELEMENT", "")
    facts = {key.removeprefix(f"{name}#"): value for key, value in overall.items()} | own
    if units := band.GetUnitType() or own.get("GRIB_UNIT", "").strip("[]"):
        facts["units"] = units
    if "GRIB_COMMENT" in own:
        facts["long_name"] = own["GRIB_COMMENT"].rpartition(" [")[0]
    scaling = (band.GetScale(), band.GetOffset())
    return replace(
        declared_by(facts, name, path, band.GetNoDataValue(), scaling),
        grib_celsius=own.get("GRIB_UNIT") == "[C]",
        complete=overall.get(FORMAT_KEY, "1") != "1",  # version 1 let undeclared codes through
    )


class _StoredBands:
    def __init__(self, source: RasterSource, dataset: gdal.Dataset, bands: list[gdal.Band]) -> None:
        self._name, self._dataset, self.bands = source.name, dataset, bands
        driver, first = dataset.GetDriver().ShortName, bands[0]
        self._quietly = prints_diverted if driver == "GRIB" else nullcontext
        self._type = first.DataType if len({b.DataType for b in bands}) == 1 else gdal.GDT_Float64
        self.dtype = stored_type(self._type, source.name)
        if first.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") == "SIGNEDBYTE":
            self.dtype = np.dtype(np.int8)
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
        size = first.XSize * first.YSize * len(bands) * self.dtype.itemsize
        plain = driver in _HEADERLESS and os.path.isfile(source.uri) and source.uri[-3:] != ".gz"
        if plain and os.path.getsize(source.uri) < size:
            raise TeleconnectError(f"'{source.name}' is cut short. Copy or download it again.")

    def _read_by_band(self, bands: np.ndarray, window: tuple[int, ...]) -> np.ndarray:
        data = self._dataset.ReadRaster(
            *window, buf_type=self._type, band_list=(bands + 1).tolist()
        )
        for band in bands:  # GDAL's cache would count against the budget and is not read again
            self.bands[band].FlushCache()
        return as_array(data, self.dtype).reshape(len(bands), window[3], window[2])

    @cached_property
    def _direct(self) -> gdal.Dataset:
        with configured(GTIFF_DIRECT_IO="YES"):
            return gdal.OpenEx(
                self._dataset.GetDescription(), gdal.OF_VERBOSE_ERROR | gdal.OF_RASTER
            )

    def _read_by_pixel(self, bands: np.ndarray, window: tuple[int, ...]) -> np.ndarray:
        """Every band in the file's own order, past GDAL's cache: about four times as fast."""
        size = self.dtype.itemsize
        pixel = size * len(self.bands)
        data = self._direct.ReadRaster(
            *window, buf_pixel_space=pixel, buf_line_space=pixel * window[2], buf_band_space=size
        )
        stored = as_array(data, self.dtype).reshape(window[3], window[2], -1)
        return (stored if len(bands) == len(self.bands) else stored.take(bands, axis=2)).transpose(
            2, 0, 1
        )

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        window = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        every_band = window[2] * window[3] * len(self.bands) * self.dtype.itemsize
        by_pixel = self._plain_pixels and every_band <= _MOST_DIRECT_BYTES
        with reading(self._name), self._quietly():
            return (self._read_by_pixel if by_pixel else self._read_by_band)(bands, window)

    def masked(self, rows: slice, columns: slice) -> np.ndarray | None:
        """The cells that a mask band rules out, if there is one."""
        if not self._masked:
            return None
        window = (columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)
        with reading(self._name):
            mask = as_array(self.bands[0].GetMaskBand().ReadRaster(*window), np.uint8)
        return np.asarray(mask.reshape(window[3], window[2]) == 0)


def _require_whole_grib(source: RasterSource) -> None:
    """GDAL would pass over a last message that lacks its end mark."""
    with open(source.uri, "rb") as file:
        file.seek(max(os.path.getsize(source.uri) - 4096, 0))
        if not file.read().rstrip(b"\0\r\n\x03 ").endswith(b"7777"):
            raise TeleconnectError(f"'{source.name}' is cut short. Copy or download it again.")

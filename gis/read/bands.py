"""Rasters with one band per date: GeoTIFF, GRIB, TerrSet and whatever else GDAL reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io.cf.declared import Declared, declared_by, is_relevant
from ...core.io.cf.stored import Stored
from ...core.io.missing import Missing
from ...core.runtime import limits
from ...core.timeline import Timeline
from ..gdal_calls import reading
from .band_dates import band_stamps
from .band_place import place_bands
from .choices import choose_variable
from .common_unit import SeriesPart, to_common_unit
from .decoding import Decoder
from .opening import open_dataset
from .own_format import FORMAT_KEY
from .stack import Notes, RasterSource, Stack
from .stored_bands import StoredBands

_FORMAT_NAMES = {
    "GTiff": "GeoTIFF",
    "RST": "TerrSet",
    "HFA": "Erdas Imagine",
    "AAIGrid": "ASCII grid",
}


def open_bands(source: RasterSource) -> Stack:
    """Open a raster as an undated stack, with the stamps that its bands have."""
    with reading(source.name):
        dataset = open_dataset(source.uri, gdal.OF_RASTER)
        if not dataset.RasterCount:
            return open_bands(_choose_subdataset(dataset, source))
        limits.enforce(dataset.RasterCount, limits.DATES, "bands", "Use a shorter period.")
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        driver = dataset.GetDriver().ShortName
        notes = Notes({"Format": _FORMAT_NAMES.get(driver, driver)})
        chosen_bands, stamps = band_stamps(dataset, bands, source, notes)
        timeline = Timeline.undated(len(chosen_bands))
        stored = StoredBands(source, dataset, bands)
        decoded = _DecodedBands(source, dataset, stored, chosen_bands, notes)
        placement, reader = place_bands(dataset, decoded, source, notes)
        return Stack(
            name=source.name,
            placement=placement,
            timeline=timeline,
            bands=chosen_bands,
            reader=reader,
            files=[_with_real_path(file, dataset, source) for file in dataset.GetFileList() or ()],
            units=decoded.units,
            metadata=dataset.GetMetadata(),
            notes=notes,
            stamps=stamps,
        )


def _with_real_path(name: str, dataset: gdal.Dataset, source: RasterSource) -> str:
    """Put the source's path in a name from GDAL, which may have opened a link that is gone."""
    return name.replace(dataset.GetDescription(), source.uri)


def _choose_subdataset(dataset: gdal.Dataset, source: RasterSource) -> RasterSource:
    """Return the source of the chosen variable, in a file that has subdatasets and no bands."""
    uris = [_with_real_path(uri, dataset, source) for uri, _ in dataset.GetSubDatasets()]
    if not uris:
        raise TeleconnectError(f"'{source.name}' has no bands. Choose another raster.")
    variables = [uri.rsplit(":", 1)[-1].strip('/"') for uri in uris]
    variable = choose_variable(variables, source.variable, source.name)
    return replace(source, uri=uris[variables.index(variable)], variable="")


class _DecodedBands:
    """A `Bands` reader of the chosen bands, as physical values in a common unit.

    Bands that declare the same codes, scale and unit share a decoder, and so are judged together.
    """

    def __init__(
        self,
        source: RasterSource,
        dataset: gdal.Dataset,
        stored: StoredBands,
        chosen_bands: np.ndarray,
        notes: Notes,
    ) -> None:
        self._stored = stored
        self.chunk = stored.chunk
        self._decoder_of_band: dict[int, Decoder] = {}
        parts: dict[Decoder, SeriesPart] = {}
        file_metadata = dataset.GetMetadata()
        for group in _group_by_declarations(stored, chosen_bands, source):
            first = group[0]
            declared = _declared(stored.bands[first], file_metadata, dataset.GetDescription())
            if not parts and declared.title:
                notes.facts["Variable"] = declared.title
            stored_group = Stored(
                source.name,
                stored.read,
                np.array(group),
                (dataset.RasterYSize, dataset.RasterXSize),
                stored.dtype,
                self.chunk[0],
                self.chunk[1:],
                source.progress,
            )
            qgis_nodata = tuple(source.nodata.get(first, ()))
            missing = Missing.parse(source.missing)
            decoder = Decoder(declared, stored_group, notes, qgis_nodata, missing)
            self._decoder_of_band.update(dict.fromkeys(group, decoder))
            parts[decoder] = SeriesPart(
                label=f"band {first + 1} of '{source.name}'",
                units=decoder.units,
                description=declared.title,
                first_map=partial(_first_map, decoder, stored_group),
            )
        self.units, conversions = to_common_unit(list(parts.values()), notes)
        self._conversions = dict(zip(parts, conversions))
        dtypes = {decoder.dtype for decoder in parts}
        self.dtype: type = np.float64 if np.float64 in dtypes else np.float32

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        stored = self._stored.read(bands, rows, columns)
        pieces = []
        start = 0
        for decoder, run in groupby(bands.tolist(), self._decoder_of_band.__getitem__):
            stop = start + len(list(run))
            values = decoder.decode(stored[start:stop], self.dtype)
            values = self._conversions[decoder].apply(values).astype(self.dtype, copy=False)
            pieces.append(values)
            start = stop
        values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        masked = self._stored.masked(rows, columns)
        if masked is not None:
            values[:, masked] = np.nan
        return values


def _group_by_declarations(
    stored: StoredBands, chosen_bands: np.ndarray, source: RasterSource
) -> list[list[int]]:
    """Group the bands that agree in all that bears on decoding, in the file and in QGIS."""
    groups = defaultdict(list)
    for number in sorted(chosen_bands.tolist()):
        band = stored.bands[number]
        attributes = tuple(item for item in band.GetMetadata().items() if is_relevant(item[0]))
        properties = (band.GetNoDataValue(), band.GetScale(), band.GetOffset(), band.GetUnitType())
        qgis_nodata = tuple(source.nodata.get(number, ()))
        # The properties are compared as text, since NaN equals nothing.
        groups[attributes, repr(properties), qgis_nodata].append(number)
    return list(groups.values())


def _first_map(decoder: Decoder, stored: Stored) -> np.ndarray:
    return decoder.decode(stored.whole_maps([0]), decoder.dtype)


def _declared(band: gdal.Band, file_metadata: Mapping[str, str], path: str) -> Declared:
    """Gather what a band declares about its values, under the names of the CF conventions.

    A conversion from NetCDF leaves a variable's attributes on the band, or else on the file, under
    names such as sst#units. The band's win.
    """
    band_metadata = band.GetMetadata()
    name = band_metadata.get("NETCDF_VARNAME") or band_metadata.get("GRIB_ELEMENT", "")
    attributes = {key.removeprefix(f"{name}#"): value for key, value in file_metadata.items()}
    attributes.update(band_metadata)
    units = band.GetUnitType() or band_metadata.get("GRIB_UNIT", "").strip("[]")
    if units:
        attributes["units"] = units
    if "GRIB_COMMENT" in band_metadata:  # as "Temperature [C]"
        attributes["long_name"] = band_metadata["GRIB_COMMENT"].rpartition(" [")[0]
    scaling = (band.GetScale(), band.GetOffset())
    return replace(
        declared_by(attributes, name, path, band.GetNoDataValue(), scaling),
        grib_celsius=band_metadata.get("GRIB_UNIT") == "[C]",
        # Our own files declare every code, but version 1 let undeclared codes through.
        complete=file_metadata.get(FORMAT_KEY, "1") != "1",
    )

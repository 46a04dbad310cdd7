"""The dates of bands: our own, GRIB's, those that a NetCDF or R leaves behind, or their names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError, listing
from ...core.time.axes import Axis
from ...core.time.calendars import calendar_named, decode_times, exists, is_time_unit
from ...core.time.forecasts import Variable, target_stamps
from ...core.time.names import stamps_in_names
from ...core.time.parsing import looks_like_date, parse_dates, whole_periods
from ...core.time.stamps import Stamps
from ...core.time.years import year_stamps
from .band_choice import choose_bands, variable_bands
from .choices import choose_positions, is_level_or_member
from .declared import numbers_in
from .grib import grib_stamps
from .own_format import FORMAT_KEY, check_version, own_stamps
from .stack import Notes, RasterSource

_DIMENSION = "NETCDF_DIM_"
_DATE_KEYS = ("date_time", "datetime", "time", "date", "start_datetime")


def band_stamps(
    dataset: gdal.Dataset, bands: Sequence[gdal.Band], source: RasterSource, notes: Notes
) -> tuple[np.ndarray, Stamps | None]:
    """The bands of one series, from 0, and their dates if they have any."""
    metadata, first = dataset.GetMetadata(), bands[0].GetMetadata()
    check_version(metadata, source.name)
    chosen, stamps = list(range(len(bands))), None
    if "GRIB_VALID_TIME" in first:
        messages = [{**band.GetMetadata(), "description": band.GetDescription()} for band in bands]
        chosen, stamps = grib_stamps(messages, source)
    elif any(key.startswith(_DIMENSION) for key in first):
        chosen, stamps = _converted_netcdf(bands, metadata, source, notes)
    else:
        choose_positions({}, source.select, source.name)
    if FORMAT_KEY in metadata:
        return np.array(chosen), own_stamps(dataset)
    if stamps is None:
        names = [bands[band].GetDescription() for band in chosen]
        chosen = [chosen[place] for place in variable_bands(names, source)]
        own = [bands[band] for band in chosen]
        stamps = _in_metadata(own) or _in_names([band.GetDescription() for band in own], notes)
        if stamps and not all(exists(date, stamps.calendar) for date in stamps.dates):
            short = all(exists(date, "360_day") for date in stamps.dates)
            stamps = replace(stamps, calendar="360_day" if short else "all_leap")
    return np.array(chosen), stamps


def _in_metadata(bands: Sequence[gdal.Band]) -> Stamps | None:
    """As R's terra writes them. A date that every band has tells when the file was made."""
    keys = {key.lower(): key for key in bands[0].GetMetadata()}
    for key in filter(None, map(keys.get, _DATE_KEYS)):
        texts = [band.GetMetadataItem(key) or "" for band in bands]
        if all(map(looks_like_date, texts)) and (
            len(set(texts)) > 1 or (key == "DATE_TIME" and len(texts) == 1)
        ):
            dates = parse_dates(texts, [f"the {key} of band {band.GetBand()}" for band in bands])
            return Stamps(dates, intervals=whole_periods(texts, dates))
    return None


def _in_names(names: Sequence[str], notes: Notes) -> Stamps | None:
    """Names such as NDVI_2001_23 only seem to be dates, and must not stand in FIRST_DATE's way."""
    plain = all(map(looks_like_date, names))
    try:
        stamps = stamps_in_names(names, "day" if plain and len(names[0]) > 9 else "")
    except TeleconnectError:
        if plain:
            raise
        notes.warn(f"Its band names ({listing(names, 3)}) could be read as dates in two ways.")
        return None
    if stamps and len(set(stamps.dates)) < len(names) and not plain:
        notes.warn(f"Its band names ({listing(names, 3)}) do not give each band its own date.")
        return None
    return stamps


def _converted_netcdf(
    bands: Sequence[gdal.Band], metadata: Mapping[str, str], source: RasterSource, notes: Notes
) -> tuple[list[int], Stamps | None]:
    facts = {
        number: {
            key.removeprefix(_DIMENSION): value
            for key, value in band.GetMetadata().items()
            if key.startswith(_DIMENSION)
        }
        for number, band in enumerate(bands)
    }
    timed = [name for name in facts[0] if is_time_unit(metadata.get(f"{name}#units", ""))]
    plain = [name for name in facts[0] if not is_level_or_member(name)]
    plain.sort(key=lambda name: _dimension(name, metadata).is_lead)
    time = _dimension(next(iter(timed + plain), ""), metadata)
    texts = {band: own.pop(time.name, "nan") for band, own in facts.items()}
    chosen = choose_bands(facts, source)
    try:
        values = np.array([float(texts[band]) for band in chosen])
        notes.axis = Axis(time.name, values.tolist())
        stamps = None if timed else year_stamps(values)
        if stamps is None:
            calendar = calendar_named(time.facts.get("calendar", ""))
            dates = decode_times(values, time.facts.get("units", ""), calendar)
            bounded = "bounds" in time.facts or "climatology" in time.facts
            stamps = Stamps(dates, calendar, lost_bounds=bounded)
    except (TeleconnectError, ValueError) as error:
        notes.warn(f"The dates in its metadata are not used. {error}")
        return chosen, None
    others = [_dimension(name, metadata, text) for name, text in facts[chosen[0]].items()]
    leads = [other for other in others if other.is_lead and other.values]
    return chosen, notes.stamps_or_axis(target_stamps(stamps, time, leads, bands[0].GetMetadata()))


def _dimension(name: str, metadata: Mapping[str, str], value: str = "") -> Variable:
    """A conversion keeps a coordinate's attributes as time#units and so on."""
    prefix = f"{name}#"
    facts = {key[len(prefix) :]: text for key, text in metadata.items() if key.startswith(prefix)}
    return Variable(name, facts, numbers_in(value))

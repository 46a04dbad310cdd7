"""The dates of bands: our own, GRIB's, those that a NetCDF or R leaves behind, or their names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError, listing
from ...core.io.cf.axes import names_level_or_member
from ...core.io.cf.declared import numbers_in
from ...core.runtime.progress import SideNote
from ...core.time.axes import Axis
from ...core.time.calendars import calendar_named, date_exists, decode_times, is_time_unit
from ...core.time.forecasts import Variable, target_stamps
from ...core.time.names import stamps_in_names
from ...core.time.parsing import looks_like_date, parse_dates, whole_periods
from ...core.time.stamps import Stamps
from ...core.time.years import year_stamps
from .band_choice import choose_bands, variable_bands
from .choices import choose_positions
from .grib import grib_stamps
from .own_format import FORMAT_KEY, check_version, own_stamps
from .stack import Notes, RasterSource

_DIMENSION_PREFIX = "NETCDF_DIM_"
_DATE_KEYS = ("date_time", "datetime", "time", "date", "start_datetime")
_FULL_DATE_LENGTH = len("2001-01-31")


def band_stamps(
    dataset: gdal.Dataset, bands: Sequence[gdal.Band], source: RasterSource, notes: Notes
) -> tuple[np.ndarray, Stamps | None]:
    """Return the numbers, from 0, of the bands of one series, and their dates if they have any."""
    metadata = dataset.GetMetadata()
    first_band = bands[0].GetMetadata()
    check_version(metadata, source.name)
    stamps: Stamps | None
    if "GRIB_VALID_TIME" in first_band:
        messages = [{**band.GetMetadata(), "description": band.GetDescription()} for band in bands]
        chosen, stamps = grib_stamps(messages, source)
    elif any(key.startswith(_DIMENSION_PREFIX) for key in first_band):
        chosen, stamps = _converted_netcdf(bands, metadata, source, notes)
    else:
        choose_positions({}, source.select, source.name)  # refuses any selection
        chosen = list(range(len(bands)))
        stamps = None
    if FORMAT_KEY in metadata:
        return np.array(chosen), own_stamps(dataset)
    if stamps is None:
        names = [bands[number].GetDescription() for number in chosen]
        chosen = [chosen[position] for position in variable_bands(names, source)]
        stamps = _dates_in_text([bands[number] for number in chosen], notes)
    return np.array(chosen), stamps


def _dates_in_text(bands: Sequence[gdal.Band], notes: Notes) -> Stamps | None:
    """Read dates from the bands' metadata or names. One such as 30 February shows the calendar."""
    stamps = _dates_in_metadata(bands)
    if stamps is None:
        stamps = _dates_in_names([band.GetDescription() for band in bands], notes)
    if stamps is None:
        return None
    for calendar in (stamps.calendar, "360_day"):
        if all(date_exists(date, calendar) for date in stamps.dates):
            return replace(stamps, calendar=calendar)
    return replace(stamps, calendar="all_leap")


def _dates_in_metadata(bands: Sequence[gdal.Band]) -> Stamps | None:
    """Read dates as R's terra writes them. One that every band has tells when the file was made."""
    spellings = {key.lower(): key for key in bands[0].GetMetadata()}
    for key in filter(None, map(spellings.get, _DATE_KEYS)):
        texts = [band.GetMetadataItem(key) or "" for band in bands]
        dates_the_bands = len(set(texts)) > 1 or (key == "DATE_TIME" and len(texts) == 1)
        if dates_the_bands and all(map(looks_like_date, texts)):
            dates = parse_dates(texts, [f"the {key} of band {band.GetBand()}" for band in bands])
            return Stamps(dates, intervals=whole_periods(texts, dates))
    return None


def _dates_in_names(names: Sequence[str], notes: Notes) -> Stamps | None:
    """Read dates from the bands' names.

    Names such as NDVI_2001_23 may only seem to be dates, and must not stand in FIRST_DATE's way.
    So trouble with them is a warning, and is an error only for names that are nothing but dates.
    """
    are_bare_dates = all(map(looks_like_date, names))
    step = "day" if are_bare_dates and len(names[0]) >= _FULL_DATE_LENGTH else ""
    try:
        stamps = stamps_in_names(names, step)
    except TeleconnectError:
        if are_bare_dates:
            raise
        notes.warn(
            SideNote(f"Its band names ({listing(names, 3)}) could be read as dates in two ways.")
        )
        return None
    if stamps and len(set(stamps.dates)) < len(names) and not are_bare_dates:
        notes.warn(
            SideNote(f"Its band names ({listing(names, 3)}) do not give each band its own date.")
        )
        return None
    return stamps


def _converted_netcdf(
    bands: Sequence[gdal.Band], metadata: Mapping[str, str], source: RasterSource, notes: Notes
) -> tuple[list[int], Stamps | None]:
    """Choose and date the bands of a raster that GDAL made from a NetCDF.

    Each band has its place along each dimension, as NETCDF_DIM_time. The bounds are lost.
    """
    places = {
        number: _with_prefix(band.GetMetadata(), _DIMENSION_PREFIX)
        for number, band in enumerate(bands)
    }
    time_name = _time_name(list(places[0]), metadata)
    time_texts = {number: place.pop(time_name, "nan") for number, place in places.items()}
    chosen = choose_bands(places, source)
    try:
        times = np.array([float(time_texts[number]) for number in chosen])
        notes.axis = Axis(time_name, times.tolist())
        stamps = _decoded(times, _with_prefix(metadata, f"{time_name}#"))
    except (TeleconnectError, ValueError) as error:
        notes.warn(SideNote(f"The dates in its metadata are not used. {error}"))
        return chosen, None
    others = [_coordinate(name, metadata, text) for name, text in places[chosen[0]].items()]
    leads = [other for other in others if other.is_lead and other.values]
    time = _coordinate(time_name, metadata)
    return chosen, notes.stamps_or_axis(target_stamps(stamps, time, leads, bands[0].GetMetadata()))


def _time_name(dimensions: Sequence[str], metadata: Mapping[str, str]) -> str:
    """Name the time: the first dimension in units of dates, or else no level, and a lead last.

    A conversion loses the dimensions' lengths and coordinates, which `time_dimension` goes by.
    """
    for name in dimensions:
        if is_time_unit(metadata.get(f"{name}#units", "")):
            return name
    possible = [name for name in dimensions if not names_level_or_member(name)]
    return min(possible, key=lambda name: _coordinate(name, metadata).is_lead, default="")


def _decoded(times: np.ndarray, attributes: Mapping[str, str]) -> Stamps:
    """Return the dates of a time coordinate, which is in CF's units or counts years."""
    units = attributes.get("units", "")
    if not is_time_unit(units):
        years = year_stamps(times)
        if years is not None:
            return years
    calendar = calendar_named(attributes.get("calendar", ""))
    had_bounds = "bounds" in attributes or "climatology" in attributes
    return Stamps(decode_times(times, units, calendar), calendar, lost_bounds=had_bounds)


def _coordinate(name: str, metadata: Mapping[str, str], value: str = "") -> Variable:
    """Describe a coordinate, whose attributes a conversion keeps as time#units and so on."""
    return Variable(name, _with_prefix(metadata, f"{name}#"), numbers_in(value))


def _with_prefix(metadata: Mapping[str, str], prefix: str) -> dict[str, str]:
    """Return the items whose keys have this prefix, without it."""
    return {
        key.removeprefix(prefix): text for key, text in metadata.items() if key.startswith(prefix)
    }

"""The dates of bands: from GRIB, from the metadata that a NetCDF leaves behind, or from names."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from osgeo import gdal

from ...core.dates.calendars import (
    GREGORIAN,
    Date,
    calendar_named,
    decode_times,
    exists,
    is_time_unit,
)
from ...core.dates.parsing import dates_in_names, looks_like_date
from ...core.dates.steps import Step
from ...core.errors import TeleconnectError, listing
from ...core.timeline import Timeline, in_date_order
from ..gdal_calls import configured
from .choices import choose_positions, choose_variable, is_level_or_member
from .stack import Notes, RasterSource

FORMAT_KEY, FORMAT_VERSION = "TELECONNECT_FORMAT", 1
STEP_KEY, CALENDAR_KEY = "TELECONNECT_STEP", "TELECONNECT_CALENDAR"  # only stacks have them
_DIMENSION = "NETCDF_DIM_"


def band_timeline(
    dataset: gdal.Dataset, bands: Sequence[gdal.Band], source: RasterSource, notes: Notes
) -> tuple[Timeline, np.ndarray]:
    """The timeline, and the band, from 0, of each of its dates."""
    metadata, first = dataset.GetMetadata(), bands[0].GetMetadata()
    chosen, step, calendar = list(range(len(bands))), None, GREGORIAN
    dates: list[Date] = []
    if FORMAT_KEY in metadata:
        _check_version(metadata[FORMAT_KEY], source.name)
    if "GRIB_VALID_TIME" in first:
        chosen, dates = _grib(bands, source)
    elif any(key.startswith(_DIMENSION) for key in first):
        chosen, dates, calendar = _converted_netcdf(bands, metadata, source, notes)
    else:
        choose_positions({}, source.select, source.name)
    if not dates and (STEP_KEY in metadata or FORMAT_KEY not in metadata):
        names = _written_names(dataset) or [band.GetDescription() for band in bands]
        dates = _named_dates([names[band] for band in chosen], notes)
        calendar = calendar_named(metadata.get(CALENDAR_KEY, GREGORIAN))
        if stated := re.fullmatch(r"(\S+) ([1-9]\d*)", metadata.get(STEP_KEY, "")):
            step = Step(stated[1], int(stated[2]))
        if not all(exists(date, calendar) for date in dates):
            calendar = "360_day" if all(exists(date, "360_day") for date in dates) else "all_leap"
    if not dates:
        return Timeline.undated(len(chosen)), np.array(chosen)
    places = [f"band {band + 1} of '{source.name}'" for band in chosen]
    timeline, order = in_date_order(dates, places, calendar, step)
    return timeline, np.array(chosen)[order]


def _written_names(dataset: gdal.Dataset) -> list[str]:
    """The band names inside a stack of ours. Its .aux.xml may still have an earlier file's."""
    path = dataset.GetDescription()
    if not dataset.GetMetadataItem(STEP_KEY) or not os.path.isfile(f"{path}.aux.xml"):
        return []
    with configured(GDAL_PAM_ENABLED="NO"):
        bare = gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)
        names = [bare.GetRasterBand(n + 1).GetDescription() for n in range(bare.RasterCount)]
    return names if all(names) else []


def _named_dates(names: Sequence[str], notes: Notes) -> list[Date]:
    """Names such as NDVI_2001_23 only seem to be dates, and must not stand in FIRST_DATE's way."""
    dates = dates_in_names(names) or []
    if len(set(dates)) < len(dates) and not all(map(looks_like_date, names)):
        notes.warn(f"Its band names ({listing(names, 3)}) do not give each band its own date.")
        return []
    return dates


def _check_version(version: str, name: str) -> None:
    if version.isdecimal() and int(version) > FORMAT_VERSION:
        raise TeleconnectError(f"'{name}' was written by a newer Teleconnect. Update the plugin.")


def _choose(facts: Mapping[int, Mapping[str, str]], source: RasterSource) -> list[int]:
    """The bands at the selected value of every dimension in `facts`."""
    names = next(iter(facts.values()))
    values = {
        name: list(dict.fromkeys(own.get(name, "") for own in facts.values())) for name in names
    }
    positions = choose_positions(values, source.select, source.name)
    wanted = {name: values[name][position] for name, position in positions.items()}
    chosen = [band for band, own in facts.items() if own == wanted]
    if not chosen:
        raise TeleconnectError(f"'{source.name}' has no image at {source.select}. Change SELECT.")
    return chosen


def _grib(bands: Sequence[gdal.Band], source: RasterSource) -> tuple[list[int], list[Date]]:
    """Messages that repeat a level and a time are members, numbered from 0 in file order."""
    metadata = [band.GetMetadata() for band in bands]
    names = list(dict.fromkeys(own.get("GRIB_ELEMENT", "") for own in metadata))
    variable = source.variable or names[0]
    seen: Counter[tuple[str, str]] = Counter()
    facts = {}
    for band, own in enumerate(metadata):
        if own.get("GRIB_ELEMENT", "").lower() == variable.lower():
            level = own.get("GRIB_SHORT_NAME", "")
            if number := re.fullmatch(r"([\d.]+)-(\w+)", level):
                pascals = number[2] == "ISBL" and "[Pa]" in bands[band].GetDescription()
                level = f"{float(number[1]) / (100 if pascals else 1):g}"
            facts[band] = {"level": level, "member": str(seen[level, own["GRIB_VALID_TIME"]])}
            seen[level, own["GRIB_VALID_TIME"]] += 1
    problems = []
    try:
        choose_variable(names, source.variable, source.name)
    except TeleconnectError as error:
        problems.append(str(error))
    try:
        chosen = _choose(facts, source) if facts else []
    except TeleconnectError as error:
        problems.append(str(error))
    if problems:  # both at once, to spare the user a second try
        raise TeleconnectError(" ".join(problems))
    seconds = [float(metadata[band]["GRIB_VALID_TIME"].split()[0]) for band in chosen]
    return chosen, decode_times(seconds, "seconds since 1970-01-01", GREGORIAN)


def _converted_netcdf(
    bands: Sequence[gdal.Band], metadata: Mapping[str, str], source: RasterSource, notes: Notes
) -> tuple[list[int], list[Date], str]:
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
    time = next(iter(timed + plain), "")
    stamps = {band: own.pop(time, "nan") for band, own in facts.items()}
    chosen = _choose(facts, source)
    try:
        calendar = calendar_named(metadata.get(f"{time}#calendar", ""))
        values = [float(stamps[band]) for band in chosen]
        return chosen, decode_times(values, metadata.get(f"{time}#units", ""), calendar), calendar
    except (TeleconnectError, ValueError) as error:
        notes.warn(f"The dates in its metadata are not used. {error}")
        return chosen, [], GREGORIAN

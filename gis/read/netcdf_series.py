"""Series in a NetCDF: variables along time alone, or along time and stations."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable
from ...core.io.cf.declared import Declared
from ...core.io.cf.stored import Stored
from ...core.io.names import distinct
from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ...core.time.calendars import is_time_unit
from ...core.time.forecasts import Variable, target_stamps
from ...core.time.stamps import Stamps
from ..gdal_calls import as_array, reading
from .data_types import stored_type
from .decoding import Decoder
from .netcdf_arrays import all_arrays, attributes, declared_of, is_numeric, numbers, open_arrays
from .netcdf_dates import time_stamps
from .netcdf_size import refuse_if_cut_short
from .stack import Notes

_HELPERS = ("bounds", "climatology", "coordinates", "ancillary_variables")


def is_netcdf(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(4) in (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def read_series(path: str, title: str, stamp: str, progress: Progress) -> IndexTable:
    """Every series in the file, empty where the file declares a value missing."""
    with reading(title):
        dataset = open_arrays(path)
        refuse_if_cut_short(path)
        arrays = list(all_arrays(dataset.GetRootGroup()).values())
        time, variables = _time_and_variables(arrays, title)
        stamps = time_stamps(time, {one.GetFullName(): one for one in arrays}, notes := Notes())
        stamps = _targets(stamps, time, arrays, title)
        places = [f"step {n + 1} of '{title}'" for n in range(len(stamps.dates))]
        timeline, order = stamps.timeline(places, stamp, progress)
        along = _dimensions(time)[0]
        names, blocks = [], []
        for array in variables:
            own, labels = array.GetName(), _stations(array, along, arrays)
            if labels and len(variables) > 1:
                labels = [f"{label}_{own}" for label in labels]
            names += labels or [own]
            limits.enforce(len(names), limits.SERIES, "series", "Use a file with fewer.")
            values = _values(array, declared_of(dataset, array, own, path), title, notes)
            values = np.moveaxis(values, _dimensions(array).index(along), 0)
            blocks.append(values.reshape(len(order), -1)[order])
    notes.relay(title, progress)
    return IndexTable(title, timeline, distinct(names, taken=["date"]), np.hstack(blocks))


def _targets(stamps: Stamps, time: gdal.MDArray, arrays: list[gdal.MDArray], title: str) -> Stamps:
    """A forecast of an index is dated by what it is for, as a raster's is."""
    leads = []
    for array in arrays:
        lead = Variable(array.GetName(), attributes(array))
        if lead.is_lead and is_numeric(array) and array.GetDimensionCount() <= 1:
            leads.append(lead._replace(values=numbers(array).ravel().tolist()))
    start = Variable(time.GetName(), attributes(time))
    targets = target_stamps(stamps, start, leads, {})
    several = start.is_start and any(len(set(lead.values)) > 1 for lead in leads)
    if isinstance(targets, Stamps) and not several:
        return targets
    doubt = "it has several leads" if isinstance(targets, Stamps) else targets.doubt
    raise TeleconnectError(
        f"'{title}' is dated by the starts of its forecasts, and {doubt}. Save one lead as a table "
        "with the dates that the forecasts are for."
    )


def _dimensions(array: gdal.MDArray) -> list[str]:
    return [dimension.GetFullName() for dimension in array.GetDimensions()]


def _across(array: gdal.MDArray, along: str) -> list[gdal.Dimension]:
    return [d for d in array.GetDimensions() if d.GetFullName() != along and d.GetSize() != 1]


def _time_and_variables(
    arrays: list[gdal.MDArray], title: str
) -> tuple[gdal.MDArray, list[gdal.MDArray]]:
    facts = [attributes(array) for array in arrays]
    if any({"sample_dimension", "instance_dimension"} & set(own) for own in facts):
        raise TeleconnectError(
            f"'{title}' keeps its stations in a ragged array. Save it as a table with columns "
            "for the station, the date and the value."
        )
    helpers = {word for own in facts for key in _HELPERS for word in str(own.get(key, "")).split()}
    numeric = [(array, own["units"]) for array, own in zip(arrays, facts) if is_numeric(array)]
    times = [a for a, units in numeric if is_time_unit(units) and a.GetDimensionCount() == 1]
    times = [time for time in times if time.GetTotalElementsCount() > 1]
    if len({_dimensions(time)[0] for time in times}) != 1:
        raise TeleconnectError(
            f"'{title}' is a NetCDF with {'more than one' if times else 'no'} axis of dates in "
            "units like 'days since 1900-01-01'. Save the series as a table with a date column."
        )
    time = min(times, key=lambda one: (one.GetName() != "valid_time", one.GetName() != "time"))
    along = _dimensions(time)[0]
    variables = [
        array
        for array, units in numeric
        if along in _dimensions(array) and not is_time_unit(units)
        if array.GetName() not in helpers and not array.GetName().endswith(("bnds", "bounds"))
        if array.GetFullName() != along
    ]
    series = [array for array in variables if len(_across(array, along)) < 2]
    # Beside maps, what runs along time is mostly bookkeeping, such as CESM's date and datesec.
    if not series or (len(series) < len(variables) and all(map(_is_bookkeeping, series))):
        raise TeleconnectError(
            f"'{title}' is a NetCDF with {'maps' if variables else 'no series'} in it, and no "
            "index. To take series from maps, use `profile`."
        )
    limits.enforce(time.GetTotalElementsCount(), limits.TABLE_ROWS, "dates", "Use a shorter file.")
    return time, series


def _is_bookkeeping(array: gdal.MDArray) -> bool:
    return bool(re.search(r"date|time|expver|number", array.GetName().lower()))


def _stations(array: gdal.MDArray, along: str, arrays: list[gdal.MDArray]) -> list[str]:
    """A label for each of a variable's series; none if it has only one."""
    for dimension in _across(array, along):
        name, size = dimension.GetName(), dimension.GetSize()
        beside = [other for other in arrays if _dimensions(other) == [dimension.GetFullName()]]
        for other in sorted(beside, key=lambda other: "cf_role" not in attributes(other)):
            if not is_numeric(other):
                labels = [str(text or "").strip() for text in other.Read()]
            elif other.GetName() == name or "cf_role" in attributes(other):
                labels = [f"{name}_{value:.12g}" for value in numbers(other)]
            else:
                continue
            if all(labels) and len(set(labels)) == size:
                return labels
        return [f"{name}_{number + 1}" for number in range(size)]
    return []


def _values(array: gdal.MDArray, declared: Declared, title: str, notes: Notes) -> np.ndarray:
    """By the rule for rasters, but undeclared codes are left to be judged series by series."""
    dtype = stored_type(array.GetDataType().GetNumericDataType(), title)
    stored = as_array(array.Read(), dtype).reshape(1, 1, -1)
    whole = Stored(title, lambda *_: stored.copy(), np.arange(1), (1, stored.size), dtype, 1)
    decoder = Decoder(replace(declared, complete=True), whole, notes)
    values = decoder.decode(stored.copy(), decoder.dtype)
    if values.dtype == np.float32:  # so that 0.1 is written as 0.1, and -99.9 matches its code
        values = values.astype(str)
    return values.astype(float).reshape([one.GetSize() for one in array.GetDimensions()])

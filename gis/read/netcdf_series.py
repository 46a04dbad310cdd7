"""Series in a NetCDF: variables along time alone, or along time and stations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable
from ...core.io.cf.dates import time_stamps
from ...core.io.cf.declared import Declared
from ...core.io.cf.stored import Stored
from ...core.names import distinct
from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ...core.time.calendars import is_time_unit
from ...core.time.forecasts import Variable, target_stamps
from ...core.time.stamps import Stamps
from ..gdal_calls import as_array, reading
from .data_types import stored_type
from .decoding import Decoder
from .netcdf_arrays import GdalVariable, all_variables, declared_of, open_arrays
from .netcdf_size import refuse_if_cut_short
from .stack import Notes

_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
# Attributes that name variables which are not series. Unlike `cf.variables.LINKING_ATTRIBUTES`,
# these include that of quality flags, since every variable that is left over is read as a series.
_LINKING_ATTRIBUTES = ("bounds", "climatology", "coordinates", "ancillary_variables")
_RAGGED_ATTRIBUTES = {"sample_dimension", "instance_dimension"}
_BOOKKEEPING_NAME = re.compile(r"date|time|expver|number")


def is_netcdf(path: str) -> bool:
    """Return whether a file begins as a NetCDF does, classic or HDF5."""
    with open(path, "rb") as file:
        return file.read(4) in _SIGNATURES


def read_series(path: str, title: str, stamp: str, progress: Progress) -> IndexTable:
    """Read every series in a file, with NaN where the file declares a value missing.

    A variable such as rain(time, station) gives a series for each station.

    title: names the table in messages.
    stamp: which end of its interval a date marks.
    """
    notes = Notes()
    with reading(title):
        dataset = open_arrays(path)
        refuse_if_cut_short(path)
        variables = list(all_variables(dataset).values())
        _refuse_ragged_arrays(variables, title)
        time = _time_variable(variables, title)
        time_dimension = time.dimension_paths[0]
        series_variables = _series_variables(variables, time_dimension, title)
        limits.enforce(time.shape[0], limits.TABLE_ROWS, "dates", "Use a shorter file.")

        stamps = _read_stamps(time, variables, title, notes)
        places = [f"step {step + 1} of '{title}'" for step in range(len(stamps.dates))]
        timeline, order = stamps.timeline(places, stamp, progress)

        names = []
        blocks = []
        for variable in series_variables:
            stations = _station_labels(variable, time_dimension, variables)
            if not stations:
                names.append(variable.name)
            elif len(series_variables) > 1:
                names += [f"{station}_{variable.name}" for station in stations]
            else:
                names += stations
            limits.enforce(len(names), limits.SERIES, "series", "Use a file with fewer.")
            declared = declared_of(dataset, variable.array, variable.name, path)
            values = _decoded_values(variable, declared, title, notes)
            values = np.moveaxis(values, variable.dimension_paths.index(time_dimension), 0)
            blocks.append(values.reshape(len(order), -1)[order])
    notes.relay(title, progress)
    return IndexTable(title, timeline, distinct(names, taken=["date"]), np.hstack(blocks))


def _refuse_ragged_arrays(variables: Sequence[GdalVariable], title: str) -> None:
    if any(_RAGGED_ATTRIBUTES.intersection(variable.attributes) for variable in variables):
        raise TeleconnectError(
            f"'{title}' keeps its stations in a ragged array. Save it as a table with columns "
            "for the station, the date and the value."
        )


def _time_variable(variables: Sequence[GdalVariable], title: str) -> GdalVariable:
    """Return the dates of the file's one axis of time: valid_time, else time, else the first."""
    times = []
    for variable in variables:
        is_axis = len(variable.shape) == 1 and variable.shape[0] > 1
        if is_axis and variable.is_numeric and is_time_unit(variable.units):
            times.append(variable)
    if len({time.dimension_paths for time in times}) != 1:
        raise TeleconnectError(
            f"'{title}' is a NetCDF with {'more than one' if times else 'no'} axis of dates in "
            "units like 'days since 1900-01-01'. Save the series as a table with a date column."
        )
    return min(times, key=lambda time: (time.name != "valid_time", time.name != "time"))


def _series_variables(
    variables: Sequence[GdalVariable], time_dimension: str, title: str
) -> list[GdalVariable]:
    """Return the measurements that run along time and at most one other dimension."""
    linked_names = set()
    for variable in variables:
        for key in _LINKING_ATTRIBUTES:
            linked_names.update(str(variable.attributes.get(key, "")).split())

    series = []
    has_maps = False
    for variable in variables:
        if not variable.is_numeric or time_dimension not in variable.dimension_paths:
            continue
        is_time = variable.path == time_dimension or is_time_unit(variable.units)
        is_auxiliary = variable.name in linked_names or variable.name.endswith(("bnds", "bounds"))
        if is_time or is_auxiliary:
            continue
        if len(_other_axes(variable, time_dimension)) < 2:
            series.append(variable)
        else:
            has_maps = True

    # Beside maps, what runs along time is mostly bookkeeping, such as CESM's date and datesec.
    only_bookkeeping = all(_BOOKKEEPING_NAME.search(variable.name.lower()) for variable in series)
    if not series or (has_maps and only_bookkeeping):
        raise TeleconnectError(
            f"'{title}' is a NetCDF with {'maps' if has_maps else 'no series'} in it, and no "
            "index. To take series from maps, use `profile`."
        )
    return series


def _other_axes(variable: GdalVariable, time_dimension: str) -> list[int]:
    """Return the places of a variable's dimensions, but for time and those of length 1."""
    return [
        axis
        for axis, dimension in enumerate(variable.dimension_paths)
        if dimension != time_dimension and variable.shape[axis] != 1
    ]


def _read_stamps(
    time: GdalVariable, variables: Sequence[GdalVariable], title: str, notes: Notes
) -> Stamps:
    """Read the dates. A forecast of an index is dated by what it is for, as a raster's is."""
    stamps = time_stamps(time, variables, notes, positions={})
    leads = []
    for variable in variables:
        lead = Variable(variable.name, variable.attributes)
        if lead.is_lead and variable.is_numeric and len(variable.shape) <= 1:
            leads.append(lead._replace(values=variable.numbers().ravel().tolist()))
    start = Variable(time.name, time.attributes)
    targets = target_stamps(stamps, start, leads, {})
    if not isinstance(targets, Stamps):
        doubt = targets.doubt
    elif start.is_start and any(len(set(lead.values)) > 1 for lead in leads):
        doubt = "it has several leads"
    else:
        return targets
    raise TeleconnectError(
        f"'{title}' is dated by the starts of its forecasts, and {doubt}. Save one lead as a table "
        "with the dates that the forecasts are for."
    )


def _station_labels(
    variable: GdalVariable, time_dimension: str, variables: Sequence[GdalVariable]
) -> list[str]:
    """Return a label for each of a variable's series; none if it has only one.

    They come from a variable along the stations that names each differently, by preference one
    with a `cf_role`. Without one, the stations are numbered.
    """
    axes = _other_axes(variable, time_dimension)
    if not axes:
        return []
    dimension = variable.dimensions[axes[0]]
    dimension_path = variable.dimension_paths[axes[0]]
    station_count = variable.shape[axes[0]]
    coordinates = [other for other in variables if other.dimension_paths == (dimension_path,)]
    coordinates.sort(key=lambda coordinate: "cf_role" not in coordinate.attributes)
    for coordinate in coordinates:
        if not coordinate.is_numeric:
            labels = [str(text or "").strip() for text in coordinate.array.Read()]
        elif coordinate.name == dimension or "cf_role" in coordinate.attributes:
            labels = [f"{dimension}_{value:.12g}" for value in coordinate.numbers()]
        else:
            continue
        if all(labels) and len(set(labels)) == station_count:
            return labels
    return [f"{dimension}_{number + 1}" for number in range(station_count)]


def _decoded_values(
    variable: GdalVariable, declared: Declared, title: str, notes: Notes
) -> np.ndarray:
    """Unpack a variable by the rules for rasters, as if it were an image of one row.

    Undeclared codes are not looked for here. They are judged later, series by series.
    """
    dtype = stored_type(variable.array.GetDataType().GetNumericDataType(), title)
    image = as_array(variable.array.Read(), dtype).reshape(1, 1, -1)
    stored = Stored(title, lambda *_: image.copy(), np.arange(1), (1, image.size), dtype, 1)
    decoder = Decoder(replace(declared, complete=True), stored, notes)
    values = decoder.decode(image.copy(), decoder.dtype)
    if values.dtype == np.float32:  # so that 0.1 is written as 0.1, and -99.9 matches its code
        values = values.astype(str)
    return values.astype(float).reshape(variable.shape)

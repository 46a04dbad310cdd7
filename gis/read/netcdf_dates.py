"""The dates of a NetCDF variable, and their bounds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.time.axes import Axis
from ...core.time.calendars import Date, calendar_named, decode_times, is_time_unit
from ...core.time.forecasts import Variable, target_stamps
from ...core.time.intervals import Interval, hold_their_dates
from ...core.time.names import stamps_in_names
from ...core.time.stamps import Stamps
from ...core.time.years import year_stamps
from .netcdf_arrays import Arrays, attributes, is_numeric, numbers
from .netcdf_axes import Axes
from .stack import Notes


def array_stamps(axes: Axes, positions: Mapping[str, int], notes: Notes) -> Stamps | None:
    """Along the time axis, at the chosen `positions` of the other dimensions.

    Where there are none, `notes` gets whatever the axis tells of the spacing.
    """
    time = _time_variable(axes)
    coordinate = None if axes.time is None else axes.coordinates[axes.time]
    try:
        stamps = (
            time_stamps(time, axes.arrays, notes, positions) if time is not None else _counted(axes)
        )
    except TeleconnectError as error:
        notes.warn(f"Its own dates are not used. {error}")
        stamps = None
    along = coordinate if time is None else time
    if along is None:
        return stamps
    if stamps is None:
        if coordinate is not None and is_numeric(coordinate):
            notes.axis = Axis(coordinate.GetName(), numbers(coordinate).tolist())
        return None
    variable = Variable(along.GetName(), attributes(along))
    targets = target_stamps(stamps, variable, _leads(axes, positions), attributes(axes.array))
    return notes.stamps_or_axis(targets)


def _counted(axes: Axes) -> Stamps | None:
    """Those of an axis that is not in CF's units: years, or dates written out."""
    if axes.time is None:  # WRF often writes a file for each time
        one_time = ("Time", 1) in zip(axes.names, axes.sizes)
        return _written_out(axes.arrays, "Time") if one_time else None
    if (coordinate := axes.coordinates[axes.time]) is None:
        return _written_out(axes.arrays, axes.names[axes.time])
    years = year_stamps(numbers(coordinate)) if is_numeric(coordinate) else None
    return years or stamps_in_names(axes.labels(axes.time))


def _leads(axes: Axes, positions: Mapping[str, int]) -> list[Variable]:
    """A forecast's leads at the chosen `positions`: one value each, or one for each date."""
    known = {*positions, *([] if axes.time is None else [axes.names[axes.time]])}
    leads = []
    for array in axes.arrays.values():
        along = [dimension.GetName() for dimension in array.GetDimensions()]
        if len(along) > 1 or not is_numeric(array) or not set(along) <= known:
            continue
        lead = Variable(array.GetName(), attributes(array))
        if lead.is_lead:
            values = numbers(array)[tuple(positions.get(name, slice(None)) for name in along)]
            leads.append(lead._replace(values=np.ravel(values).tolist()))
    return leads


def _written_out(arrays: Arrays, dimension: str) -> Stamps | None:
    """WRF has its times as text, in a variable of another name."""
    for array in arrays.values():
        if [own.GetName() for own in array.GetDimensions()] == [dimension] and not is_numeric(
            array
        ):
            return stamps_in_names([str(text) for text in array.Read()], "day")
    return None


def _time_variable(axes: Axes) -> gdal.MDArray | None:
    """A forecast's valid time comes before the time it was started."""
    along = set() if axes.time is None else {axes.names[axes.time]}
    allowed = along | {axes.names[axis] for axis in axes.others}
    options = []
    for array in axes.arrays.values():
        dimensions = {dimension.GetName() for dimension in array.GetDimensions()}
        if (
            along <= dimensions <= allowed
            and is_numeric(array)
            and is_time_unit(attributes(array)["units"])
        ):
            name = array.GetName()
            options.append(((name != "valid_time", name not in {*along, "time"}, name), array))
    return min(options, key=lambda option: option[0])[1] if options else None


def time_stamps(
    time: gdal.MDArray, arrays: Arrays, notes: Notes, positions: Mapping[str, int] | None = None
) -> Stamps:
    """Those of a CF time variable."""
    facts = attributes(time)
    calendar = calendar_named(str(facts.get("calendar") or facts.get("calendar_type", "")))
    at = tuple((positions or {}).get(own.GetName(), slice(None)) for own in time.GetDimensions())
    stamps = Stamps(
        decode_times(np.atleast_1d(numbers(time)[at]), facts["units"], calendar), calendar
    )
    named = str(facts.get("bounds") or facts.get("climatology") or "")
    bounds = _bounds(time, named, arrays)
    if bounds is None:
        return replace(stamps, lost_bounds=bool(named))
    units = next(filter(is_time_unit, (attributes(bounds)["units"], facts["units"])))
    try:
        ends = decode_times(np.sort(numbers(bounds)[at].reshape(-1, 2)).ravel(), units, calendar)
    except TeleconnectError:
        return replace(stamps, lost_bounds=True)
    intervals = [
        _in_one_year(Interval(*pair), date)
        for date, *pair in zip(stamps.dates, ends[::2], ends[1::2])
    ]
    if not hold_their_dates(intervals, stamps.dates, calendar):
        notes.warn("Its time bounds do not hold its dates, and are not used.")
        return replace(stamps, lost_bounds=True)
    return replace(stamps, intervals=intervals, cf_bounds=True)


def _bounds(time: gdal.MDArray, named: str, arrays: Arrays) -> gdal.MDArray | None:
    """The named ones, or others that are plainly this variable's. Those in its group come first."""
    group, shape = (
        time.GetFullName().rpartition("/")[0],
        [own.GetSize() for own in time.GetDimensions()],
    )
    plain = re.compile(rf"({re.escape(time.GetName())}|climatology)_?(bnds?|bounds?)", re.I)
    options = [
        (
            (
                array.GetName() != named.rpartition("/")[2],
                not array.GetFullName().startswith(f"{group}/"),
            ),
            array,
        )
        for array in arrays.values()
        if array.GetName() == named.rpartition("/")[2] or plain.fullmatch(array.GetName())
        if is_numeric(array) and [own.GetSize() for own in array.GetDimensions()] == [*shape, 2]
    ]
    return min(options, key=lambda option: option[0])[1] if options else None


def _in_one_year(bounds: Interval, date: Date) -> Interval:
    """A climatology's bounds run from its first January to its last: take that of the stamp."""
    start, end = bounds
    if end <= start.plus_months(12) or end[1:] == start[1:]:
        return bounds
    start = start._replace(year=date.year - (start[1:] > date[1:]))
    return Interval(start, end._replace(year=start.year + (end[1:] < start[1:])))

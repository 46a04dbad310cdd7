"""The dates of a NetCDF variable, and their bounds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ...core.dates.calendars import Date, calendar_named, decode_times, is_time_unit
from ...core.dates.intervals import Interval, hold_their_dates
from ...core.dates.names import stamps_in_names
from ...core.dates.stamps import Stamps
from ...core.dates.years import year_stamps
from ...core.errors import TeleconnectError
from .netcdf_arrays import Arrays, attributes, is_numeric, numbers
from .netcdf_axes import Axes
from .stack import Notes

_LEAD = re.compile(r"forecast_?(month|period)|lead(_?time)?(_month)?|step|l", re.I)
_START = re.compile(r"\b(forecast_reference_time|reftime|init\w*|s)\b", re.I)


def array_stamps(axes: Axes, positions: Mapping[str, int], notes: Notes) -> Stamps | None:
    """Along the time axis, at the chosen `positions` of the other dimensions."""
    try:
        if (time := _time_variable(axes)) is not None:
            return _at_lead(time_stamps(time, axes.arrays, notes, positions), time, axes, positions)
        if axes.time is None:  # WRF often writes a file for each time
            one_time = ("Time", 1) in zip(axes.names, axes.sizes)
            return _written_out(axes.arrays, "Time") if one_time else None
        if (coordinate := axes.coordinates[axes.time]) is None:
            return _written_out(axes.arrays, axes.names[axes.time])
        years = year_stamps(numbers(coordinate)) if is_numeric(coordinate) else None
        return years or stamps_in_names(axes.labels(axes.time))
    except TeleconnectError as error:
        notes.warn(f"Its own dates are not used. {error}")
        return None


def _at_lead(
    stamps: Stamps, time: gdal.MDArray, axes: Axes, positions: Mapping[str, int]
) -> Stamps:
    """A forecast that has only its start and its lead is dated by the month that it is for."""
    names = f"{time.GetName()} {attributes(time).get('standard_name', '')}"
    for array in axes.arrays.values():
        name, along = array.GetName(), [own.GetName() for own in array.GetDimensions()]
        if not (_LEAD.fullmatch(name) and is_numeric(array) and set(along) <= set(positions)):
            continue
        lead = float(np.reshape(numbers(array)[tuple(positions[own] for own in along) or ...], ()))
        monthly = name.lower().endswith("month") and time.GetName() != "valid_time"
        if monthly and all(date.day == 1 for date in stamps.dates):  # C3S's first month is 1
            dates = [date.plus_months(int(lead) - 1) for date in stamps.dates]
            return Stamps(dates, stamps.calendar, [Interval.of_months(one, 1) for one in dates])
        if monthly or (lead and _START.search(names)):
            raise TeleconnectError(
                f"They are the starts of forecasts at {name} = {lead:g}. Give the date that the "
                "first one is for in FIRST_DATE, and their STEP."
            )
    return stamps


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

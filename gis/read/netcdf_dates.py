"""The dates of a NetCDF variable."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from osgeo import gdal

from ...core.dates.calendars import (
    DAY,
    GREGORIAN,
    Date,
    calendar_named,
    day_number,
    decode_times,
    is_time_unit,
)
from ...core.dates.parsing import dates_in_names
from ...core.errors import TeleconnectError
from ...core.timeline import Timeline, in_date_order
from .netcdf_arrays import attributes, is_numeric, numbers
from .netcdf_axes import Axes
from .stack import Notes, RasterSource


def array_timeline(
    axes: Axes, positions: Mapping[str, int], source: RasterSource, notes: Notes
) -> tuple[Timeline, np.ndarray]:
    """The timeline, and the position along the time axis of each of its dates."""
    count = 1 if axes.time is None else axes.sizes[axes.time]
    try:
        dates, calendar = _dates(axes, positions)
    except TeleconnectError as error:
        dates = []
        notes.warn(f"Its own dates are not used. {error}")
    if not dates:
        return Timeline.undated(count), np.arange(count)
    places = [f"step {step + 1} of '{source.name}'" for step in range(count)]
    return in_date_order(dates, places, calendar)


def _dates(axes: Axes, positions: Mapping[str, int]) -> tuple[list[Date], str]:
    """The dates and their calendar; no dates if the file has none."""
    stamps = _time_variable(axes)
    if stamps is None:
        texts = [] if axes.time is None else axes.labels(axes.time)
        dated = axes.time is not None and axes.coordinates[axes.time] is not None
        return (dates_in_names(texts) or [] if dated else []), GREGORIAN
    facts = attributes(stamps)
    calendar = calendar_named(str(facts.get("calendar", "")))
    at = tuple(positions.get(own.GetName(), slice(None)) for own in stamps.GetDimensions())
    values = np.atleast_1d(numbers(stamps)[at])
    bounds = axes.arrays.get(str(facts.get("bounds")))
    if bounds is not None and is_numeric(bounds) and numbers(bounds).shape == (len(values), 2):
        values = _within_bounds(values, numbers(bounds), facts["units"], calendar)
    return decode_times(values, facts["units"], calendar), calendar


def _time_variable(axes: Axes) -> gdal.MDArray | None:
    """A forecast's valid time comes before the time it was started."""
    along = set() if axes.time is None else {axes.names[axes.time]}
    allowed = along | {axes.names[axis] for axis in axes.others}
    options = []
    for array in axes.arrays.values():
        dimensions = {dimension.GetName() for dimension in array.GetDimensions()}
        if along <= dimensions <= allowed and is_numeric(array) and is_time_unit(array.GetUnit()):
            name = array.GetName()
            options.append(((name != "valid_time", name not in {*along, "time"}, name), array))
    return min(options, key=lambda option: option[0])[1] if options else None


def _within_bounds(stamps: np.ndarray, bounds: np.ndarray, units: str, calendar: str) -> np.ndarray:
    """Some models stamp January's mean at midnight on 1 February, the end of its bounds."""
    if not ((stamps == bounds[:, 1]) & (bounds[:, 1] > bounds[:, 0])).all():
        return stamps
    first, last = (
        day_number(date, calendar) * DAY + date.second
        for date in decode_times(bounds[0], units, calendar)
    )
    return bounds.mean(axis=1) if last - first >= 27 * DAY else bounds[:, 0]

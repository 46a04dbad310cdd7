"""The dates of a variable: from units and calendars, bounds, climatologies and forecast leads."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...runtime.progress import SideNote
from ...time.axes import Axis
from ...time.calendars import Date, calendar_named, decode_times, is_time_unit
from ...time.forecasts import Variable, target_stamps
from ...time.intervals import Interval, bounds_contain_dates
from ...time.names import stamps_in_names
from ...time.stamps import Stamps
from ...time.years import year_stamps
from .axes import Dimension
from .variables import CFVariable, ReadingLog


class ImageSeries(NamedTuple):
    """One series of images within a variable, and the rest of its file.

    time: the dimension along the images; None if there is a single image.
    positions: by name, the chosen position along each dimension that is neither time nor place.
    attributes: the variable's.
    variables: all those of the file, with the coordinates.
    not_times: the names of any among them that hold dates, but are not to date the images.
    """

    time: Dimension | None
    positions: Mapping[str, int]
    attributes: Mapping[str, Any]
    variables: Sequence[CFVariable]
    not_times: Sequence[str] = ()

    @property
    def dimensions(self) -> set[str]:
        """The names of the dimensions that a time or a lead may vary along."""
        names = set(self.positions)
        if self.time is not None:
            names.add(self.time.name)
        return names


def series_dates(series: ImageSeries, log: ReadingLog) -> Stamps | Axis | None:
    """Return the dates that the images are for.

    Where those are not known, the result is an `Axis` if the file at least tells their spacing.
    """
    return target_dates(series, written_dates(series, log))


def written_dates(series: ImageSeries, log: ReadingLog) -> Stamps | None:
    """Return the dates as the file has them, which for forecasts may be their starts."""
    time = time_variable(series)
    try:
        if time is None:
            return _dates_without_units(series)
        return time_stamps(time, series.variables, log, series.positions)
    except TeleconnectError as error:
        log.warn(f"Its own dates are not used. {error}")
        return None


def target_dates(series: ImageSeries, written: Stamps | None) -> Stamps | Axis | None:
    """Move the `written` dates by a forecast's lead. Without a lead they are returned as is."""
    coordinate = None if series.time is None else series.time.coordinate
    if written is None:
        if coordinate is not None and coordinate.is_numeric:
            return Axis(coordinate.name, coordinate.numbers().tolist())
        return None
    time = time_variable(series)
    if time is None:
        time = coordinate
    if time is None:
        return written
    start = Variable(time.name, time.attributes)
    return target_stamps(written, start, _leads(series), series.attributes)


def time_variable(series: ImageSeries) -> CFVariable | None:
    """Find the variable in CF's units of time. A forecast's valid time wins over its start."""
    required = set() if series.time is None else {series.time.name}
    allowed = series.dimensions
    options = [
        variable
        for variable in series.variables
        if required <= set(variable.dimensions) <= allowed
        and variable.is_numeric
        and is_time_unit(variable.units)
        and variable.name not in series.not_times
    ]

    def rank(variable: CFVariable) -> tuple[bool, bool, str]:
        is_usual = variable.name == "time" or variable.name in required
        return variable.name != "valid_time", not is_usual, variable.name

    return min(options, key=rank, default=None)


def _dates_without_units(series: ImageSeries) -> Stamps | None:
    """Read an axis that is not in CF's units: years, or dates that are written out."""
    if series.time is None:  # WRF often writes a file for each time
        if "Time" not in series.positions:
            return None
        return _dates_in_text(series.variables, "Time", size=1)
    coordinate = series.time.coordinate
    if coordinate is None:
        return _dates_in_text(series.variables, series.time.name, series.time.size)
    if coordinate.is_numeric:
        years = year_stamps(coordinate.numbers())
        if years is not None:
            return years
    return stamps_in_names(coordinate.labels())


def _dates_in_text(variables: Sequence[CFVariable], dimension: str, size: int) -> Stamps | None:
    """Read times as WRF has them: as text, in a variable that is not named as its dimension."""
    for variable in variables:
        along_time = variable.dimensions == (dimension,) and variable.shape == (size,)
        if along_time and not variable.is_numeric:
            return stamps_in_names(variable.texts(), "day")
    return None


def _leads(series: ImageSeries) -> list[Variable]:
    """Return a forecast's leads at the chosen positions: one value each, or one for each date."""
    allowed = series.dimensions
    leads = []
    for variable in series.variables:
        fits = len(variable.dimensions) <= 1 and set(variable.dimensions) <= allowed
        if fits and variable.is_numeric and Variable(variable.name, variable.attributes).is_lead:
            values = variable.numbers_at(series.positions).ravel().tolist()
            leads.append(Variable(variable.name, variable.attributes, values))
    return leads


def calendar_of(attributes: Mapping[str, Any]) -> str:
    """Return the calendar that a time variable's attributes name."""
    name = attributes.get("calendar") or attributes.get("calendar_type", "")
    return calendar_named(str(name))


def time_stamps(
    time: CFVariable,
    variables: Sequence[CFVariable],
    log: ReadingLog,
    positions: Mapping[str, int],
) -> Stamps:
    """Decode a CF time variable, with its bounds if they are among `variables` and make sense.

    positions: along those of its dimensions that are not the time.
    """
    calendar = calendar_of(time.attributes)
    index = tuple(positions.get(name, slice(None)) for name in time.dimensions)
    dates = decode_times(np.atleast_1d(time.numbers()[index]), time.units, calendar)
    bounds_path = str(time.attributes.get("bounds") or time.attributes.get("climatology") or "")
    bounds = _bounds_variable(time, bounds_path, variables)
    if bounds is None:
        return Stamps(dates, calendar, lost_bounds=bool(bounds_path))
    without_bounds = Stamps(dates, calendar, lost_bounds=True)
    units = bounds.units if is_time_unit(bounds.units) else time.units
    pairs = np.sort(bounds.numbers()[index].reshape(-1, 2))
    try:
        edges = decode_times(pairs.ravel(), units, calendar)
    except TeleconnectError:
        return without_bounds
    intervals = [
        _within_one_year(Interval(start, end), date)
        for date, start, end in zip(dates, edges[::2], edges[1::2])
    ]
    return with_intervals(without_bounds, intervals, log, cf_bounds=True)


def with_intervals(
    stamps: Stamps, intervals: Sequence[Interval], log: ReadingLog, cf_bounds: bool
) -> Stamps:
    """Give each date its interval, unless the intervals do not contain the dates."""
    if not bounds_contain_dates(intervals, stamps.dates, stamps.calendar):
        log.warn(SideNote("Its time bounds do not hold its dates, and are not used."))
        return replace(stamps, lost_bounds=True)
    return replace(stamps, intervals=intervals, cf_bounds=cf_bounds, lost_bounds=False)


def names_bounds(name: str, coordinate: str) -> bool:
    """Whether a name is customary for a coordinate's bounds, as time_bnds is for time."""
    return bool(
        re.fullmatch(rf"({re.escape(coordinate)}|climatology)_?(bnds?|bounds?)", name, re.I)
    )


def _bounds_variable(
    time: CFVariable, bounds_path: str, variables: Sequence[CFVariable]
) -> CFVariable | None:
    """Find the bounds that `time` names, or else others that are plainly its own.

    Among equals, those in its group come first.
    """
    bounds_name = bounds_path.rpartition("/")[2]
    group = time.path.rpartition("/")[0]
    options = [
        variable
        for variable in variables
        if (variable.name == bounds_name or names_bounds(variable.name, time.name))
        and variable.is_numeric
        and variable.shape == (*time.shape, 2)
    ]

    def rank(variable: CFVariable) -> tuple[bool, bool]:
        return variable.name != bounds_name, not variable.path.startswith(f"{group}/")

    return min(options, key=rank, default=None)


def _within_one_year(bounds: Interval, date: Date) -> Interval:
    """Cut a climatology's bounds to the year of its date. Other bounds are returned as they are.

    Those of a mean January run from the first January of the record to the end of the last.

    >>> _within_one_year(Interval(Date(1991, 1), Date(2020, 2)), Date(2005, 1, 16)).end.iso()
    '2005-02-01'
    """
    start, end = bounds
    start_in_year = start[1:]
    end_in_year = end[1:]
    if end <= start.plus_months(12) or end_in_year == start_in_year:
        return bounds
    start_year = date.year - 1 if start_in_year > date[1:] else date.year
    end_year = start_year + 1 if end_in_year < start_in_year else start_year
    return Interval(start._replace(year=start_year), end._replace(year=end_year))

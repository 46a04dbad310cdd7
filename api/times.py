"""From a time coordinate to a timeline, and back."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.io.cf.dates import (
    ImageSeries,
    target_dates,
    time_variable,
    with_intervals,
    written_dates,
)
from ..core.time.axes import Axis
from ..core.time.calendars import GREGORIAN, Date, decode_times, is_time_unit
from ..core.time.intervals import Interval
from ..core.time.stamps import Stamps
from ..core.timeline import Timeline
from .calls import PROGRESS
from .time_axis import INTERVAL_ENDS, find_time
from .variables import NamedLog, XarrayVariable, companions, date_of


@dataclass(frozen=True, eq=False)
class Times:
    """The dates of an array.

    coordinate: the array's own, along its time.
    order: the position along that coordinate of each date of the `timeline`.
    stamps: the coordinate's dates. None if they are not the timeline's, as a forecast's are not.
    """

    coordinate: xr.DataArray
    timeline: Timeline
    order: np.ndarray
    stamps: Stamps | None = None

    @classmethod
    def of(
        cls,
        array: xr.DataArray,
        parent: xr.Dataset | xr.DataArray,
        name: str,
        stamp: str = "auto",
        first_date: str = "",
        step: str = "month",
    ) -> Times:
        """Date an array by the CF rules.

        parent: what the user gave, which may hold the bounds.
        stamp, first_date, step: as in `Options`.
        """
        dimension, series = _image_series(array, parent, name)
        time = cast("XarrayVariable | None", time_variable(series))
        coordinate = array[dimension] if time is None else _along(time, dimension)
        written = _written_dates(series, time, name)
        dates = target_dates(series, written)
        # A count of years, or text, gives way to the dates that the user types.
        overruled = bool(first_date) and time is None
        if overruled and written is not None and coordinate.dtype.kind in "iuf":
            Axis(str(dimension), coordinate.values.tolist()).require_even(name)
        if isinstance(dates, Axis):
            spaced = dates.timeline(name, first_date, step)
            if spaced:
                return cls(coordinate, *spaced)
        if overruled or not isinstance(dates, Stamps):
            count = coordinate.size
            if first_date:
                return cls(coordinate, Timeline.starting(first_date, step, count), np.arange(count))
            return cls(coordinate, Timeline.undated(count), np.arange(count))
        if first_date:
            PROGRESS.warn(f"'{name}' has dates of its own, so `first_date` is not applied to it.")
        timeline, order = _timeline(dates, name, stamp)
        return cls(coordinate, timeline, order, written if dates is written else None)

    @property
    def dimension(self) -> Hashable:
        """The name of the array's dimension along the dates."""
        return self.coordinate.dims[0]

    def coordinates(self, dates: Timeline) -> dict[str, Any]:
        """Return the time coordinates for a result on some of the dates.

        `time` is the input's own, unless that lies outside what it stands for. Stated intervals
        come as `time_start` and `time_end`.
        """
        rows = self.order[self.timeline.rows_at(dates.ticks)]
        values = self.coordinate.values[rows]
        if not dates.dated:
            return {"time": values}
        are_dates = values.dtype.kind == "M" or hasattr(values[0], "calendar")
        if not (are_dates and self._stamps_lie_within(rows, dates)):
            values = self._like_coordinate(dates.dates, dates.calendar)
        coordinates: dict[str, Any] = {"time": values}
        for key, ends in zip(INTERVAL_ENDS, zip(*dates.stated_intervals)):
            coordinates[key] = ("time", self._like_coordinate(ends, dates.calendar))
        return coordinates

    def _stamps_lie_within(self, rows: np.ndarray, dates: Timeline) -> bool:
        """Whether the coordinate's dates at `rows` each lie in their interval of `dates`."""
        if self.stamps is None or dates.step != self.timeline.step:  # as for seasons made of months
            return False
        stamps = [self.stamps.dates[row] for row in rows]
        # Plain months are the usual case, and much quicker to compare.
        if dates.step.name == "month" and not dates.stated_intervals:
            return all(stamp[:2] == month[:2] for stamp, month in zip(stamps, dates.dates))
        return all(start <= stamp < end for stamp, (start, end) in zip(stamps, dates.intervals))

    def _like_coordinate(self, dates: Sequence[Date], calendar: str) -> np.ndarray:
        """Convert to cftime's dates if the input has those or the calendar needs them."""
        template = self.coordinate.values[0]
        if not hasattr(template, "calendar"):
            if calendar in ("standard", GREGORIAN):
                return np.array([date.iso(True) for date in dates], "M8[s]")
            template = xr.date_range("2000", periods=1, calendar=calendar, use_cftime=True)[0]
        return np.array([_as_cftime(date, template) for date in dates])


def _as_cftime(date: Date, template: Any) -> Any:
    minutes, second = divmod(date.second, 60)
    hour, minute = divmod(minutes, 60)
    return template.replace(
        year=date.year, month=date.month, day=date.day, hour=hour, minute=minute, second=second
    )


def _image_series(array: xr.DataArray, parent: Any, name: str) -> tuple[Hashable, ImageSeries]:
    """Return an array's dimension of time, and the description that the CF rules need."""
    time = find_time(array)
    if time is None:
        raise TeleconnectError(
            f"The time of '{name}' cannot be told among its dimensions "
            f"({listing(array.dims) or 'none'}). Give it one coordinate of dates, or rename that "
            "dimension to 'time'."
        )
    if not time.size:
        raise TeleconnectError(f"'{name}' has no dates left. Check how it was selected.")
    dimension = next(key for key in array.dims if str(key) == time.name)
    variables = companions(array, parent)
    file_units = variables[dimension].encoding.get("units") if dimension in variables else None
    described = []
    for key, variable in variables.items():
        if variable.ndim == 2 and variable.dims[1] == dimension and variable.shape[0] == 2:
            variable = variable.T  # bounds in a Dataset that was transposed
        description = XarrayVariable(key, variable)
        if file_units and variable.shape == (time.size, 2) and not description.units:
            # xarray decodes only the bounds that the time names. Others are in the file's units.
            description.attributes["units"] = file_units
        described.append(description)
    positions = {str(key): 0 for key, size in array.sizes.items() if size == 1 and key != dimension}
    attributes = {str(key): value for key, value in array.attrs.items()}
    return dimension, ImageSeries(time, positions, attributes, described, INTERVAL_ENDS)


def _along(time: XarrayVariable, dimension: Hashable) -> xr.DataArray:
    """Return a time variable without its other dimensions, which have a length of 1."""
    others = {key: 0 for key in time.variable.dims if key != dimension}
    return xr.DataArray(time.variable.isel(others).to_base_variable(), name=time.key)


def _written_dates(series: ImageSeries, time: XarrayVariable | None, name: str) -> Stamps | None:
    """Read the dates by the CF rules, and the intervals that only pandas and our results have."""
    log = NamedLog(name)
    if time is not None and time.holds_dates:
        values = time.variable.values
        if (values != values).any():
            raise TeleconnectError(f"Some dates of '{name}' are missing (NaT). Drop those.")
        if time.holds_periods:
            intervals = [Interval(date_of(period), date_of(period + 1)) for period in values]
            return Stamps([start for start, _ in intervals], GREGORIAN, intervals)
    stamps = written_dates(series, log)
    if stamps is None or time is None or stamps.intervals:
        return stamps
    by_name = {variable.name: variable for variable in series.variables}
    if not all(key in by_name for key in INTERVAL_ENDS):
        return stamps
    edges = []
    for key in INTERVAL_ENDS:
        units = by_name[key].units if is_time_unit(by_name[key].units) else time.units
        edges.append(decode_times(by_name[key].numbers().ravel(), units, stamps.calendar))
    return with_intervals(stamps, list(map(Interval, *edges)), log, cf_bounds=False)


def _timeline(stamps: Stamps, name: str, stamp: str) -> tuple[Timeline, np.ndarray]:
    """Call `Stamps.timeline`, with the input's name in its warnings and errors."""
    hint = " Or give the Dataset that has the bounds." if stamps.lost_bounds else ""
    progress = replace(PROGRESS, warn=lambda text: PROGRESS.warn(f"'{name}': {text}{hint}"))
    places = [f"position {position}" for position in range(len(stamps.dates))]
    try:
        return stamps.timeline(places, stamp, progress)
    except TeleconnectError as error:
        raise TeleconnectError(f"'{name}': {error}{hint}") from None

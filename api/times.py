"""From a time coordinate to a timeline, and back."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.time.axes import Axis
from ..core.time.calendars import GREGORIAN, Date, calendar_named, decode_times, is_time_unit
from ..core.time.forecasts import Variable, target_stamps
from ..core.time.intervals import Interval, hold_their_dates
from ..core.time.stamps import Stamps
from ..core.time.years import year_stamps
from ..core.timeline import Timeline
from .calls import PROGRESS

_NAMES = ("valid_time", "time", "t", "date", "year", "band", "init")
_ENDS = ("time_start", "time_end")  # unlike CF's bounds, these stay with a DataArray


def _is_time(coordinate: xr.DataArray) -> bool:
    if coordinate.dtype.kind == "M" or is_time_unit(str(coordinate.attrs.get("units", ""))):
        return True
    first = coordinate.values.flat[0] if coordinate.size and coordinate.dtype.kind == "O" else None
    return hasattr(first, "month")


def time_of(array: xr.DataArray, name: str) -> xr.DataArray:
    """The coordinate along the dates. A forecast's valid time comes before its start."""
    found = {
        key: one
        for key, one in array.coords.items()
        if one.ndim == 1 and key not in _ENDS and _is_time(one)
    }
    named = {str(key).lower(): key for key in found or array.dims}
    for key in (named[word] for word in _NAMES if word in named):
        return array[key]
    if len({one.dims for one in found.values()}) != 1:
        raise TeleconnectError(
            f"The time of '{name}' cannot be told among its dimensions "
            f"({listing(array.dims) or 'none'}). Give it one coordinate of dates, or rename that "
            "dimension to 'time'."
        )
    return next(iter(found.values()))


def _dates(values: np.ndarray, facts: dict[str, Any], name: str) -> tuple[list[Date], str]:
    values = values.ravel()
    if values.dtype.kind in "iuf":
        calendar = calendar_named(str(facts.get("calendar", "")))
        return list(decode_times(values, facts["units"], calendar)), calendar
    if (values != values).any():
        raise TeleconnectError(f"Some dates of '{name}' are missing (NaT). Drop those.")
    if values.dtype.kind == "M":
        values = (values + np.timedelta64(500, "ms")).astype("M8[s]").astype(object)
    dates = [
        Date(t.year, t.month, t.day, 3600 * t.hour + 60 * t.minute + t.second)
        if hasattr(t, "hour")
        else Date(t.year, t.month, t.day)
        for t in values
    ]
    return dates, calendar_named(getattr(values[0], "calendar", GREGORIAN))


def _stamps(time: xr.DataArray, whole: xr.Dataset | xr.DataArray, name: str) -> Stamps | None:
    values = time.values
    if not _is_time(time):
        return year_stamps(values.astype(float)) if values.dtype.kind in "iuf" else None
    if hasattr(values[0], "start_time"):  # pandas' periods
        starts, ends = (np.array([(one + n).start_time for one in values]) for n in (0, 1))
        first, last = (_dates(one, {}, name)[0] for one in (starts, ends))
        return Stamps(first, GREGORIAN, list(map(Interval, first, last)))
    stamps = Stamps(*_dates(values, time.attrs, name))
    named = time.attrs.get("bounds") or time.encoding.get("bounds")
    held = whole.variables if isinstance(whole, xr.Dataset) else whole.coords
    key = next(
        (one for one in (named, f"{time.name}_bnds", f"{time.name}_bounds") if one in held), None
    )
    if key is not None and held[key].ndim == 2 and time.dims[0] in held[key].dims:
        ends = np.sort(held[key].transpose(time.dims[0], ...).values)
    elif all(one in held for one in _ENDS):
        ends = np.column_stack([held[one].values for one in _ENDS])
    else:
        return replace(stamps, lost_bounds=bool(named))
    facts = {**time.encoding, **time.attrs}
    edges = _dates(ends, facts, name)[0] if "units" in facts or ends.dtype.kind in "MO" else []
    intervals = list(map(Interval, edges[::2], edges[1::2]))
    if not intervals or not hold_their_dates(intervals, stamps.dates, stamps.calendar):
        PROGRESS.warn(f"The time bounds of '{name}' do not hold its dates, and are not used.")
        return replace(stamps, lost_bounds=True)
    return replace(stamps, intervals=intervals, cf_bounds=key is not None)


def _variable(coordinate: xr.DataArray) -> Variable:
    return Variable(str(coordinate.name), {**coordinate.encoding, **coordinate.attrs})


def _leads(array: xr.DataArray, time: xr.DataArray) -> list[Variable]:
    """A forecast's leads: one value each, or one for each date."""
    leads = []
    for coordinate in array.coords.values():
        lead = _variable(coordinate)
        if not lead.is_lead or not (coordinate.size == 1 or coordinate.dims == time.dims):
            continue
        values = coordinate.values.ravel()
        if values.dtype.kind == "m":
            days = values / np.timedelta64(1, "D")
            leads.append(Variable(lead.name, {"units": "days"}, days.tolist()))
        elif values.dtype.kind in "iuf":
            leads.append(lead._replace(values=values.tolist()))
    return leads


@dataclass(frozen=True, eq=False)
class Times:
    """A `timeline`, with the place of each of its dates along the `coordinate` that gave it."""

    coordinate: xr.DataArray
    timeline: Timeline
    order: np.ndarray
    stamps: Stamps | None = None

    @classmethod
    def of(
        cls,
        array: xr.DataArray,
        whole: xr.Dataset | xr.DataArray,
        name: str,
        stamp: str = "auto",
        first_date: str = "",
        step: str = "month",
    ) -> Times:
        """`whole` may hold the bounds. `first_date` and `step` date an array that has no dates."""
        time = time_of(array, name)
        if not time.size:
            raise TeleconnectError(f"'{name}' has no dates left. Check how it was selected.")
        stamps, count = _stamps(time, whole, name), time.size
        axis = None
        moved = False  # whether the dates are not the coordinate's, as a forecast's are not
        if stamps is None and time.dtype.kind in "iuf":
            axis = Axis(str(time.name), time.values.tolist())
        elif stamps is not None:
            targets = target_stamps(stamps, _variable(time), _leads(array, time), array.attrs)
            axis = targets if isinstance(targets, Axis) else None
            moved = targets is not stamps
            stamps = targets if isinstance(targets, Stamps) else None
        if stamps is not None and first_date and not _is_time(time):
            Axis(str(time.name), time.values.tolist()).require_even(name)
        if axis and (spaced := axis.timeline(name, first_date, step)):
            return cls(time, *spaced)
        if stamps is None or (first_date and not _is_time(time)):
            typed = Timeline.starting(first_date, step, count) if first_date else None
            return cls(time, typed or Timeline.undated(count), np.arange(count))
        if first_date:
            PROGRESS.warn(f"'{name}' has dates of its own, so `first_date` is not applied to it.")
        hint = " Or give the Dataset that has the bounds." * stamps.lost_bounds
        noting = replace(PROGRESS, warn=lambda text: PROGRESS.warn(f"'{name}': {text}{hint}"))
        try:
            found = stamps.timeline([f"position {n}" for n in range(count)], stamp, noting)
        except TeleconnectError as error:
            raise TeleconnectError(f"'{name}': {error}{hint}") from None
        return cls(time, *found, None if moved else stamps)

    @property
    def dimension(self) -> Hashable:
        """That of the dates."""
        return self.coordinate.dims[0]

    def coordinates(self, dates: Timeline) -> dict[str, Any]:
        """For a result on some of the dates.

        They are the input's own, unless those lie outside what they stand for.
        """
        rows = self.order[self.timeline.rows_at(dates.ticks)]
        values = self.coordinate.values[rows]
        if not dates.dated:
            return {"time": values}
        own = [self.stamps.dates[row] for row in rows] if self.stamps else []
        if dates.step != self.timeline.step:  # seasons that were made from the input's dates
            own = []
        if dates.step.name == "month" and not dates.stated:  # the usual case, and much quicker
            inside = own and all(a[:2] == b[:2] for a, b in zip(own, dates.dates))
        else:
            inside = own and all(a <= date < b for date, (a, b) in zip(own, dates.intervals))
        if not inside or not (values.dtype.kind == "M" or hasattr(values[0], "calendar")):
            values = self._values(dates.dates, dates.calendar)
        ends = (("time", self._values(one, dates.calendar)) for one in zip(*dates.stated))
        return {"time": values, **dict(zip(_ENDS, ends))}

    def _values(self, dates: Any, calendar: str) -> np.ndarray:
        like = self.coordinate.values[0]
        if not hasattr(like, "calendar") and calendar in ("standard", GREGORIAN):
            return np.array([date.iso(True) for date in dates], "M8[s]")
        if not hasattr(like, "calendar"):
            like = xr.date_range("2000", periods=1, calendar=calendar, use_cftime=True)[0]
        clock = [(date.second // 3600, date.second // 60 % 60, date.second % 60) for date in dates]
        names = "year", "month", "day", "hour", "minute", "second"
        return np.array(
            [like.replace(**dict(zip(names, (*d[:3], *c)))) for d, c in zip(dates, clock)]
        )

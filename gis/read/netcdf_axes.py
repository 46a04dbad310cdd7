"""What a NetCDF variable's dimensions mean: place, time, or something to choose from."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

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
from ..gdal_calls import as_array
from ..geometry.crs import is_geographic, spatial_reference, wgs84
from ..geometry.grid import REMAP, Placement, assumed_crs, place
from .choices import is_level_or_member

Arrays = Mapping[str, gdal.MDArray]
_X = re.compile(r"degrees?_?e(ast)?|longitude|lon|long|projection_x_coordinate|x|easting|rlon")
_Y = re.compile(r"degrees?_?n(orth)?|latitude|lat|projection_y_coordinate|y|northing|rlat")


def attributes(array: gdal.MDArray) -> dict[str, Any]:
    found = {item.GetName(): item.Read() for item in array.GetAttributes(["SHOW_ALL=YES"])}
    return {**found, "units": array.GetUnit() or str(found.get("units", ""))}


def is_numeric(array: gdal.MDArray) -> bool:
    return bool(array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC)


def numbers(array: gdal.MDArray) -> np.ndarray:
    double = gdal.ExtendedDataType.Create(gdal.GDT_Float64)
    values = as_array(array.Read(buffer_datatype=double), np.float64)
    values = values.reshape([dimension.GetSize() for dimension in array.GetDimensions()])
    scale, offset = scaling(array)
    return values * scale + offset


def scaling(array: gdal.MDArray) -> tuple[float, float]:
    """The scale and the offset. GDAL's HDF5 driver leaves them among the attributes."""
    facts = attributes(array)
    scale = array.GetScale() or facts.get("scale_factor") or 1
    return float(scale), float(array.GetOffset() or facts.get("add_offset") or 0)


class Axes:
    """`x`, `y` and `time` are positions among the variable's dimensions; `time` may be None."""

    def __init__(self, array: gdal.MDArray, arrays: Arrays, name: str) -> None:
        self._array, self._arrays, self._name = array, arrays, name
        self.names = [dimension.GetName() for dimension in array.GetDimensions()]
        self.sizes = [dimension.GetSize() for dimension in array.GetDimensions()]
        self._coordinates = [self._coordinate(dimension) for dimension in array.GetDimensions()]
        self._facts = [{} if c is None else attributes(c) for c in self._coordinates]
        self.x, self.y = self._find(_X), self._find(_Y)
        self.others = [axis for axis in range(len(self.names)) if axis not in (self.x, self.y)]
        self.time = self._find_time()
        self.others = [axis for axis in self.others if axis != self.time]

    def _coordinate(self, dimension: gdal.Dimension) -> gdal.MDArray | None:
        along = [
            array
            for array in self._arrays.values()
            if [own.GetFullName() for own in array.GetDimensions()] == [dimension.GetFullName()]
        ]
        named = [array for array in along if array.GetName() == dimension.GetName()]
        placed = [a for a in along if re.match(r"degree|.* since ", a.GetUnit() or "")]
        return next(iter(named + placed), None)

    def _find(self, pattern: re.Pattern[str]) -> int:
        for axis, (name, facts) in enumerate(zip(self.names, self._facts)):
            words = (name, *(facts.get(key, "") for key in ("units", "standard_name", "axis")))
            if facts and any(pattern.fullmatch(str(word).lower()) for word in words):
                return axis
        raise self._curvilinear()

    def _curvilinear(self) -> TeleconnectError:
        return TeleconnectError(
            f"'{self._name}' is not on a regular grid: its dimensions ({', '.join(self.names)}) "
            f"are not plain longitudes and latitudes, as on a curvilinear or rotated grid. {REMAP}"
        )

    def _find_time(self) -> int | None:
        timed = [axis for axis in self.others if is_time_unit(self._facts[axis].get("units", ""))]
        plain = [axis for axis in self.others if self.sizes[axis] > 1 and not self._is_level(axis)]
        named = [a for a in plain if re.search(r"time|date|^t$", self.names[a].lower())]
        options = timed or named or (plain if len(plain) == 1 else [])
        return max(options, key=self.sizes.__getitem__, default=None)

    def _is_level(self, axis: int) -> bool:
        facts, name = self._facts[axis], self.names[axis]
        vertical = "positive" in facts or facts.get("axis") == "Z"
        pressure = facts.get("units", "").lower() in (
            "hpa",
            "pa",
            "mb",
            "millibar",
            "millibars",
            "m",
        )
        return vertical or pressure or (is_level_or_member(name) and name != "z")  # R names time z

    def labels(self, axis: int) -> list[str]:
        coordinate = self._coordinates[axis]
        if coordinate is None:
            return [str(position) for position in range(self.sizes[axis])]
        if is_numeric(coordinate):
            return [f"{value:.8g}" for value in numbers(coordinate)]
        return [str(value) for value in coordinate.Read()]

    def placement(self, assigned_crs: str) -> tuple[Placement, list[str]]:
        x, y = (numbers(self._coordinates[axis]) for axis in (self.x, self.y))
        facts, notes = self._facts[self.x], []
        if facts.get("standard_name") == "grid_longitude" or self.names[self.x] == "rlon":
            raise self._curvilinear()
        own = self._array.GetSpatialRef()
        crs = own.ExportToWkt() if own else ""
        degrees = facts["units"].startswith("degree") or "lon" in self.names[self.x].lower()
        if (degrees and not crs) or (is_geographic(crs) and not own.GetAuthorityCode(None)):
            crs = wgs84()
        as_hdf5 = "CLASS" in facts  # that driver does not read grid mappings
        if as_hdf5 and not (crs or assigned_crs) and "grid_mapping" in attributes(self._array):
            raise TeleconnectError(
                f"The projection of '{self._name}' cannot be read. On Windows, move the file to a "
                "path with plain letters and no accents. Otherwise assign its CRS in QGIS."
            )
        if not crs and any(
            array.GetDimensionCount() == 2 and "lat" in name.lower() and "b" not in name.lower()
            for name, array in self._arrays.items()
        ):
            raise self._curvilinear()
        if not (crs := assigned_crs or crs) and (crs := assumed_crs(x, y)):
            notes.append("It has no coordinate system; its x and y are taken as WGS 84 degrees.")
        if crs and facts["units"].lower().startswith(("km", "kilomet")) and not is_geographic(crs):
            factor = 1000 / spatial_reference(crs).GetLinearUnits()
            x, y = x * factor, y * factor
        return place(x, y, crs, self._name), notes

    def dates(self, positions: Mapping[str, int]) -> tuple[list[Date], str]:
        """The dates and their calendar; no dates if the file has none."""
        stamps = self._time_variable()
        if stamps is None:
            texts = [] if self.time is None else self.labels(self.time)
            dated = self.time is not None and self._coordinates[self.time] is not None
            return (dates_in_names(texts) or [] if dated else []), GREGORIAN
        facts = attributes(stamps)
        calendar = calendar_named(str(facts.get("calendar", "")))
        at = tuple(positions.get(own.GetName(), slice(None)) for own in stamps.GetDimensions())
        values = np.atleast_1d(numbers(stamps)[at])
        bounds = self._arrays.get(str(facts.get("bounds")))
        if bounds is not None and is_numeric(bounds) and numbers(bounds).shape == (len(values), 2):
            values = _within_bounds(values, numbers(bounds), facts["units"], calendar)
        return decode_times(values, facts["units"], calendar), calendar

    def _time_variable(self) -> gdal.MDArray | None:
        """A forecast's valid time comes before the time it was started."""
        along = set() if self.time is None else {self.names[self.time]}
        allowed = along | {self.names[axis] for axis in self.others}
        options = []
        for array in self._arrays.values():
            dimensions = {dimension.GetName() for dimension in array.GetDimensions()}
            if (
                along <= dimensions <= allowed
                and is_numeric(array)
                and is_time_unit(array.GetUnit())
            ):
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

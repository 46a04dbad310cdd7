"""What a NetCDF variable's dimensions mean: place, time, or something to choose from."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
from osgeo import gdal

from ...core.time.calendars import is_time_unit
from ...core.time.forecasts import Variable
from .choices import is_level_or_member
from .netcdf_arrays import Arrays, attributes, is_numeric, numbers

_NAMELESS = re.compile(r"(phony_dim_|dim)\d+")


class Axes:
    """`x`, `y` and `time` are positions among the variable's dimensions; `time` may be None."""

    def __init__(
        self,
        array: gdal.MDArray,
        arrays: Arrays,
        name: str,
        horizontal: Callable[[Axes], tuple[int, int]],
    ) -> None:
        self.array, self.arrays, self.name = array, arrays, name
        self.names = [dimension.GetName() for dimension in array.GetDimensions()]
        self.sizes = [dimension.GetSize() for dimension in array.GetDimensions()]
        self.coordinates = [self._coordinate(dimension) for dimension in array.GetDimensions()]
        self.facts = [{} if c is None else attributes(c) for c in self.coordinates]
        for axis, name in enumerate(self.names):
            if _NAMELESS.fullmatch(name) and (found := self._by_length(axis)) is not None:
                self.coordinates[axis] = found
                self.facts[axis] = {"standard_name": found.GetName(), **attributes(found)}
        self.x, self.y = horizontal(self)
        self.others = [axis for axis in range(len(self.names)) if axis not in (self.x, self.y)]
        self.time = self._find_time()
        self.others = [axis for axis in self.others if axis != self.time]

    def _coordinate(self, dimension: gdal.Dimension) -> gdal.MDArray | None:
        if re.fullmatch(r"dim\d+", dimension.GetName()) and not dimension.GetIndexingVariable():
            return None  # GDAL calls the first dimension of every such array dim0
        along = [
            array
            for array in self.arrays.values()
            if [own.GetFullName() for own in array.GetDimensions()] == [dimension.GetFullName()]
        ]
        named = [array for array in along if array.GetName() == dimension.GetName()]
        placed = [a for a in along if re.match(r"degree|.* since ", a.GetUnit() or "")]
        return next(iter(named + placed), None)

    def _by_length(self, axis: int) -> gdal.MDArray | None:
        """Plain HDF5 links no coordinates to a variable. Only an unmistakable one is taken."""
        listed = str(attributes(self.array).get("DimensionNames", "")).split(",")
        named = len(listed) == len(self.sizes)
        options = [
            array
            for array in self.arrays.values()
            if [own.GetSize() for own in array.GetDimensions()] == [self.sizes[axis]]
            if not named or array.GetName() == listed[axis].strip()
        ]
        sure = len(options) == 1 and (named or self.sizes.count(self.sizes[axis]) == 1)
        return options[0] if sure else None

    def _find_time(self) -> int | None:
        timed = [axis for axis in self.others if is_time_unit(self.facts[axis].get("units", ""))]
        plain = [axis for axis in self.others if self.sizes[axis] > 1 and not self._is_level(axis)]
        named = [a for a in plain if re.search(r"time|date|^t$", self.names[a].lower())]
        variables = {axis: Variable(self.names[axis], self.facts[axis]) for axis in plain}
        starts = [axis for axis in plain if variables[axis].is_start]
        named = [axis for axis in named if not variables[axis].is_lead] or starts or named
        options = timed or named or (plain if len(plain) == 1 else [])
        return max(options, key=self.sizes.__getitem__, default=None)

    def _is_level(self, axis: int) -> bool:
        facts, name = self.facts[axis], self.names[axis]
        standard = str(facts.get("standard_name", ""))
        vertical = "positive" in facts or facts.get("axis") == "Z" or is_level_or_member(standard)
        vertical = vertical or bool(re.search("pressure|level|depth|height", f"{name} {standard}"))
        pressure = facts.get("units", "").lower() in (
            "hpa",
            "pa",
            "mb",
            "millibar",
            "millibars",
            "m",
        )
        return vertical or pressure or (is_level_or_member(name) and not self._counts_layers(axis))

    def _counts_layers(self, axis: int) -> bool:
        """R numbers a stack's layers along z, which other files use for levels."""
        if self.names[axis] != "z":
            return False
        own = self.coordinates[axis]
        return own is None or not is_numeric(own) or bool((np.diff(numbers(own)) == 1).all())

    def labels(self, axis: int) -> list[str]:
        coordinate = self.coordinates[axis]
        if coordinate is None:
            return [str(position) for position in range(self.sizes[axis])]
        if is_numeric(coordinate):
            return [f"{value:.8g}" for value in numbers(coordinate)]
        return [str(value) for value in coordinate.Read()]

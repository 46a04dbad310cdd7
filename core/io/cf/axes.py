"""What a variable's dimensions mean: place, time, or a level or member to choose from."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...time.calendars import is_time_unit
from ...time.forecasts import Variable
from .variables import CFVariable

LEVEL_NAMES = frozenset(
    {"level", "lev", "plev", "pressure_level", "isobaricinhpa", "depth", "zlev", "height", "z"}
    | {"levels", "levelist", "pressure", "isobaric", "altitude", "olevel", "deptht", "z_t"}
)
MEMBER_NAMES = frozenset({"member", "number", "realization", "ensemble", "ens", "member_id"})

_VERTICAL_WORD = re.compile("pressure|level|depth|height")
_VERTICAL_UNITS = ("hpa", "pa", "mb", "millibar", "millibars", "m")
_TIME_WORD = re.compile(r"time|date|^t$")
_PLACE_OR_TIME_UNITS = re.compile(r"degree|.* since ")
_X_WORD = re.compile(
    r"degrees?_?e(ast)?|(grid_)?longitude|long?|projection_x_\w*coordinate|x|easting|rlon"
)
_Y_WORD = re.compile(
    r"degrees?_?n(orth)?|(grid_)?latitude|lat|projection_y_\w*coordinate|y|northing|rlat"
)


class Dimension(NamedTuple):
    """A dimension of a variable, with the coordinate along it and that coordinate's attributes."""

    name: str
    size: int
    coordinate: CFVariable | None
    attributes: Mapping[str, Any]

    @classmethod
    def of(cls, name: str, size: int, variables_along: Sequence[CFVariable]) -> Dimension:
        """Describe a dimension, from the variables that lie along it and no other.

        Its coordinate has its name, as in CF. Failing that, it is the first in degrees or dates.
        """
        options = [variable for variable in variables_along if variable.name == name]
        if not options:
            options = [
                variable
                for variable in variables_along
                if _PLACE_OR_TIME_UNITS.match(variable.units)
            ]
        if not options:
            return cls(name, size, None, {})
        return cls(name, size, options[0], options[0].attributes)

    @property
    def units(self) -> str:
        """The units of its coordinate, or an empty text."""
        return str(self.attributes.get("units", ""))

    @property
    def is_lead(self) -> bool:
        """Whether it counts the time since a forecast began."""
        return Variable(self.name, self.attributes).is_lead

    @property
    def is_start(self) -> bool:
        """Whether it holds the times at which forecasts began."""
        return Variable(self.name, self.attributes).is_start

    @property
    def is_level_or_member(self) -> bool:
        """Whether its attributes or its name show a vertical level or an ensemble member."""
        standard_name = str(self.attributes.get("standard_name", ""))
        return (
            "positive" in self.attributes
            or self.attributes.get("axis") == "Z"
            or names_level_or_member(standard_name)
            or bool(_VERTICAL_WORD.search(f"{self.name} {standard_name}"))
            or self.units.lower() in _VERTICAL_UNITS
            or (names_level_or_member(self.name) and not self._counts_layers())
        )

    def _counts_layers(self) -> bool:
        """Whether it is the z along which R numbers a stack's layers, and not a level."""
        if self.name != "z":
            return False
        if self.coordinate is None or not self.coordinate.is_numeric:
            return True
        return bool((np.diff(self.coordinate.numbers()) == 1).all())

    def labels(self) -> list[str]:
        """Return a text for each position. Without a coordinate they count from 0."""
        if self.coordinate is None:
            return [str(position) for position in range(self.size)]
        return self.coordinate.labels()


def names_level_or_member(name: str) -> bool:
    """Whether this is a customary name for a vertical level or an ensemble member."""
    return name.lower() in LEVEL_NAMES or name.lower() in MEMBER_NAMES


def horizontal_axes(dimensions: Sequence[Dimension]) -> tuple[int, int] | None:
    """Return the positions of x and y among the dimensions, if their coordinates show both."""
    x = _first_marked(dimensions, _X_WORD)
    y = _first_marked(dimensions, _Y_WORD)
    if x is None or y is None or x == y:
        return None
    return x, y


def _first_marked(dimensions: Sequence[Dimension], word: re.Pattern[str]) -> int | None:
    """Find the first dimension with a coordinate, whose name or attributes match the word."""
    for position, dimension in enumerate(dimensions):
        if dimension.coordinate is None:
            continue
        marks = [dimension.attributes.get(key, "") for key in ("units", "standard_name", "axis")]
        if any(word.fullmatch(str(mark).lower()) for mark in (dimension.name, *marks)):
            return position
    return None


def time_dimension(dimensions: Sequence[Dimension], by_elimination: bool) -> Dimension | None:
    """Choose the time among the dimensions that are not x or y.

    The first of these tests that any dimension passes decides, and the longest then wins:

    1. Its units are CF's for dates.
    2. It is named like a time, and is not a forecast's lead.
    3. It holds the starts of forecasts.
    4. It is named like a time, and is a lead.
    5. With `by_elimination`, it is the only one left. That suits maps, but not stations.

    Levels, members and dimensions of length 1 can pass only the first.
    """
    options = [dimension for dimension in dimensions if is_time_unit(dimension.units)]
    if not options:
        options = _undated_times(dimensions, by_elimination)
    return max(options, key=lambda dimension: dimension.size, default=None)


def _undated_times(dimensions: Sequence[Dimension], by_elimination: bool) -> list[Dimension]:
    """Apply tests 2 to 5 of `time_dimension`."""
    possible = [
        dimension
        for dimension in dimensions
        if dimension.size > 1 and not dimension.is_level_or_member
    ]
    named = [dimension for dimension in possible if _TIME_WORD.search(dimension.name.lower())]
    not_leads = [dimension for dimension in named if not dimension.is_lead]
    starts = [dimension for dimension in possible if dimension.is_start]
    for options in (not_leads, starts, named):
        if options:
            return options
    return possible if by_elimination and len(possible) == 1 else []

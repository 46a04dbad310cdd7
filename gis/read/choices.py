"""Choosing one variable, level and member of a file that has several."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from ...core.errors import TeleconnectError, listing
from ...core.io.cf.axes import LEVEL_NAMES, MEMBER_NAMES

_RELATIVE_TOLERANCE = 1e-5  # between a typed number and a coordinate
_MOST_LISTED = 40


def choose_variable(names: Sequence[str], requested: str, file: str) -> str:
    """Return the variable that the user means, or refuse with a list of those in the file.

    An exact match comes first, then a match in another letter case, and then the only variable
    of that name in any group. A file with a single variable needs no request.

    >>> choose_variable(["/Grid/precipitation", "/Grid/error"], "Precipitation", "imerg.h5")
    '/Grid/precipitation'
    """
    for name in names:
        if name.strip("/") == requested.strip("/"):
            return name
    for name in names:
        if name.lower().strip("/") == requested.lower():
            return name
    in_groups = [name for name in names if name.lower().endswith(f"/{requested.lower()}")]
    if len(in_groups) == 1:
        return in_groups[0]
    if len(names) == 1 and not requested:
        return names[0]
    problem = f"has no variable '{requested}'" if requested else "has several variables"
    raise TeleconnectError(
        f"'{file}' {problem}. Choose one of: {listing(names, _MOST_LISTED)}. Add it to QGIS as a "
        "sublayer, or give it as VARIABLE in 'Build stack'."
    )


def choose_positions(
    dimensions: Mapping[str, Sequence[str]], select: str, file: str
) -> dict[str, int]:
    """Return a position along each dimension, or refuse if `select` leaves any undecided.

    dimensions: the values, as text, of each dimension that is not time, x or y. A dimension with
        a single value needs no selection.
    select: the user's text, such as "level=500, member=0".

    >>> choose_positions({"plev": ["850", "500"], "number": ["0"]}, "level = 500", "z.nc")
    {'number': 0, 'plev': 1}
    """
    positions = {name: 0 for name, values in dimensions.items() if len(values) == 1}
    without_spaces_at_equals = re.sub(r"\s*=\s*", "=", select)
    for term in re.findall(r"[^,;\s]+", without_spaces_at_equals):
        key, _, requested = term.partition("=")
        names = _dimensions_called(key, dimensions)
        values = dimensions[names[0]] if len(names) == 1 else []
        matches = [index for index, value in enumerate(values) if _same_value(value, requested)]
        if not matches:
            raise TeleconnectError(
                f"SELECT has '{term}', which '{file}' lacks. It has {_describe(dimensions)}. Write "
                "SELECT as level=500, with commas between several."
            )
        positions[names[0]] = matches[0]

    undecided = {name: values for name, values in dimensions.items() if name not in positions}
    if undecided:
        example = ", ".join(f"{name}={values[0]}" for name, values in undecided.items())
        raise TeleconnectError(
            f"'{file}' has more than one image for each date: {_describe(undecided)}. Choose one "
            f"with SELECT in 'Build stack', as in {example}."
        )
    return positions


def _synonyms(dimension: str) -> frozenset[str]:
    """Return all names for this kind of dimension; none unless it is a level or a member."""
    for names in (LEVEL_NAMES, MEMBER_NAMES):
        if dimension.lower() in names:
            return names
    return frozenset()


def _dimensions_called(key: str, names: Collection[str]) -> list[str]:
    """Return the dimensions of this name in any letter case, or else those of a synonym."""
    same_name = [name for name in names if name.lower() == key.lower()]
    if same_name:
        return same_name
    return [name for name in names if name.lower() in _synonyms(key)]


def _describe(dimensions: Mapping[str, Sequence[str]]) -> str:
    if not dimensions:
        return "no levels or members"
    parts = [f"{name} = {listing(values, _MOST_LISTED)}" for name, values in dimensions.items()]
    return "; ".join(parts)


def _same_value(value: str, requested: str) -> bool:
    """Compare as numbers if both are numbers, and else as words in any letter case."""
    try:
        return abs(float(value) - float(requested)) <= _RELATIVE_TOLERANCE * abs(float(value))
    except ValueError:
        return value.lower() == requested.lower()

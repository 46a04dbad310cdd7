"""Choosing one variable, level and member of a file that has several."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ...core.errors import TeleconnectError, listing

_SYNONYMS = (
    {"level", "lev", "plev", "pressure_level", "isobaricinhpa", "depth", "zlev", "height", "z"}
    | {"levels", "levelist", "pressure", "isobaric", "altitude", "olevel", "deptht", "z_t"},
    {"member", "number", "realization", "ensemble", "ens", "member_id"},
)


def is_level_or_member(dimension: str) -> bool:
    return any(dimension.lower() in names for names in _SYNONYMS)


def choose_variable(names: Sequence[str], wanted: str, file: str) -> str:
    exact = [name for name in names if name.strip("/") == wanted.strip("/")]
    matches = exact or [name for name in names if name.lower().strip("/") == wanted.lower()]
    ends = [name for name in names if name.lower().endswith(f"/{wanted.lower()}")]
    matches = matches or (ends if len(ends) == 1 else [])  # without the group that it is in
    if matches or (len(names) == 1 and not wanted):
        return (matches or names)[0]
    problem = f"has no variable '{wanted}'" if wanted else "has several variables"
    raise TeleconnectError(
        f"'{file}' {problem}. Choose one of: {listing(names, 40)}. Add it to QGIS as a sublayer, "
        "or give it as VARIABLE in 'Build stack'."
    )


def choose_positions(
    dimensions: Mapping[str, Sequence[str]], select: str, file: str
) -> dict[str, int]:
    """A position along each dimension that is not time, x or y, from text like 'level=500'."""
    positions = {name: 0 for name, values in dimensions.items() if len(values) == 1}
    for term in re.findall(r"[^,;\s]+", re.sub(r"\s*=\s*", "=", select)):
        key, _, wanted = term.partition("=")
        alike = next((names for names in _SYNONYMS if key.lower() in names), set())
        names = [name for name in dimensions if name.lower() == key.lower()]
        names = names or [name for name in dimensions if name.lower() in alike]
        values = dimensions[names[0]] if len(names) == 1 else []
        found = [position for position, value in enumerate(values) if _same(value, wanted)]
        if not found:
            raise TeleconnectError(
                f"SELECT has '{term}', which '{file}' lacks. It has {_describe(dimensions)}. Write "
                "SELECT as level=500, with commas between several."
            )
        positions[names[0]] = found[0]
    undecided = {name: values for name, values in dimensions.items() if name not in positions}
    if undecided:
        example = ", ".join(f"{name}={values[0]}" for name, values in undecided.items())
        raise TeleconnectError(
            f"'{file}' has more than one image for each date: {_describe(undecided)}. Choose one "
            f"with SELECT in 'Build stack', as in {example}."
        )
    return positions


def _describe(dimensions: Mapping[str, Sequence[str]]) -> str:
    parts = [f"{name} = {listing(values, 40)}" for name, values in dimensions.items()]
    return "; ".join(parts) or "no levels or members"


def _same(value: str, wanted: str) -> bool:
    try:
        return abs(float(value) - float(wanted)) <= 1e-5 * abs(float(value))
    except ValueError:
        return value.lower() == wanted.lower()

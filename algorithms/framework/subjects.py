"""What a run is about: the stacks that it opened, and the words that tell it from other runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ...core.time.seasons import Season, describe_single_months
from ...gis.geometry.grid import Grid
from ...gis.read.own_format import DATA_KEY, MEANING_KEY, PERIOD_KEY
from ...gis.read.stack import Stack
from ...results.looks import MEANINGS, meaning_of

_LONGEST_REGION = 40  # characters, in a layer's name


class _Subject(NamedTuple):
    grid: Grid
    meaning: str
    period: str
    data: str


def stack_meaning(stack: Stack) -> str:
    """One of `MEANINGS`, or empty."""
    variable = stack.notes.facts.get("Variable", "")
    meaning = stack.metadata.get(MEANING_KEY) or meaning_of(variable, stack.units, stack.name)
    return meaning if meaning in MEANINGS else ""


class Subjects:
    """`choices` are the run's season, region, lag, period and detrending, where they are set."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._stacks: list[_Subject] = []
        self.choices = [choice for choice in _choices(values) if choice]

    def add(self, stack: Stack) -> None:
        own, dates = stack.metadata, stack.timeline
        period = ""
        if dates.dated:
            first, last = (dates.take(np.array([row])).intervals[0] for row in (0, len(dates) - 1))
            years = first.start.year, last.last_day(dates.calendar).year
            period = "\N{EN DASH}".join(map(str, dict.fromkeys(years)))
        data = own.get("CREDIT") or own.get(DATA_KEY) or stack.name
        self._stacks.append(_Subject(stack.grid, stack_meaning(stack), period, data))

    def titled(self, title: str) -> str:
        """With the choices that it does not name already."""
        choices = [choice for choice in self.choices if choice not in title.split(", ")]
        return f"{title} ({', '.join(choices)})" if choices else title

    def meaning(self, grid: Grid) -> str:
        """That of the stack on this grid, or else of the first."""
        own = [one for one in self._stacks if one.grid is grid] or self._stacks
        return own[0].meaning if own else ""

    def metadata(self) -> dict[str, str]:
        """For the run's rasters."""
        periods = [one.period for one in self._stacks if one.period]
        return {
            PERIOD_KEY: "; ".join(dict.fromkeys(periods)),
            DATA_KEY: "; ".join(dict.fromkeys(one.data for one in self._stacks)),
        }


def _choices(values: Mapping[str, Any]) -> Iterator[str]:
    if season := values.get("SEASON"):
        yield _season_name(season)
    if months := values.get("MONTHS"):
        averaged = values.get("PERIOD") in ("season", "year")
        yield _season_name(months) if averaged else describe_single_months(months)
    if known := values.get("PREDICTOR_SEASON"):
        yield f"from {_season_name(known)}"
    for region in filter(None, map(values.get, ("REGION", "TARGET_REGION"))):
        yield region if len(region) <= _LONGEST_REGION else f"{region[: _LONGEST_REGION - 1]}…"
    lag = str(values.get("LAG") or 0).replace(" ", "")
    if lag != "0":
        yield f"lag {lag}"
    start = values.get("START", "")
    end = values.get("END", "")
    if start and end:
        yield f"{start} to {end}"
    elif start or end:
        yield f"from {start}" if start else f"to {end}"
    if values.get("DETREND"):
        yield "detrended"


def _season_name(text: str) -> str:
    with suppress(TeleconnectError):
        return Season.of(text).name
    return f"months {text}"

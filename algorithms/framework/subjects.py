"""What a run is about: the stacks that it opened, and the words that tell it from other runs."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...core.dates.seasons import Season
from ...core.errors import TeleconnectError
from ...gis.geometry.grid import Grid
from ...gis.read.own_format import DATA_KEY, MEANING_KEY, PERIOD_KEY
from ...gis.read.stack import Stack
from ...reports.looks import MEANINGS, meaning_of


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
    """`choices` are the run's months, lag, period and detrending, where the user set them."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._stacks: list[_Subject] = []
        months, lag = values.get("MONTHS", ""), str(values.get("LAG") or 0).replace(" ", "")
        start, end = values.get("START", ""), values.get("END", "")
        period = f"{start} to {end}" if start and end else f"from {start}" if start else f"to {end}"
        self.choices = [
            *([_months(months)] if months else []),
            *([f"from {_months(known)}"] if (known := values.get("PREDICTOR_SEASON")) else []),
            *[f"lag {lag}"] * (lag != "0"),
            *[period] * bool(start or end),
            *["detrended"] * bool(values.get("DETREND")),
        ]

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
        return f"{title} ({', '.join(self.choices)})" if self.choices else title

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


def _months(text: str) -> str:
    with suppress(TeleconnectError):
        return Season.of(text).name
    return f"months {text}"

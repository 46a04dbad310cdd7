"""What a run is about: the stacks that it opened, and the words that tell it from other runs."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...core.errors import TeleconnectError
from ...core.time.seasons import Season, describe_single_months
from ...core.timeline import Timeline
from ...gis.geometry.grid import Grid
from ...gis.read.stack import Stack
from ...results import keys, run_settings
from ...results.description import DatesUsed
from ...results.looks import MEANINGS, meaning_of

_LONGEST_REGION = 40  # characters, in a layer's name


class OpenedStack(NamedTuple):
    """What is noted of a stack that a run opened. Its `timeline` is cut to the run's period."""

    grid: Grid
    timeline: Timeline
    meaning: str
    credit: str


def stack_meaning(stack: Stack) -> str:
    """What a stack is of: one of `MEANINGS`, or empty."""
    meaning = stack.metadata.get(keys.MEANING_KEY)
    if not meaning:
        variable = stack.notes.facts.get("Variable", "")
        meaning = meaning_of(variable, stack.units, stack.name)
    return meaning if meaning in MEANINGS else ""


class Subjects:
    """The `stacks` that a run has opened so far, and its choices of months, area and so on."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.stacks: list[OpenedStack] = []
        self._choices = [choice for choice in _choices(values) if choice]

    def add(self, stack: Stack) -> None:
        """Note a stack that the run analyses."""
        credit = run_settings.stack_credit(stack.metadata, stack.name)
        self.stacks.append(OpenedStack(stack.grid, stack.timeline, stack_meaning(stack), credit))

    def titled(self, title: str) -> str:
        """A title with those of the run's choices that it does not name already."""
        choices = [choice for choice in self._choices if choice not in title.split(", ")]
        return f"{title} ({', '.join(choices)})" if choices else title

    def meaning(self, grid: Grid) -> str:
        """What the stack on this grid is of, or else what the first stack is of."""
        candidates = [stack for stack in self.stacks if stack.grid is grid] or self.stacks
        return candidates[0].meaning if candidates else ""

    def years(self) -> str:
        """The years of each stack that has dates, as '1982–2017; 1950–2023'."""
        timelines = [stack.timeline for stack in self.stacks if stack.timeline.dated]
        spans = [DatesUsed.of(timeline).years for timeline in timelines]
        return "; ".join(dict.fromkeys(spans))

    def metadata(self) -> dict[str, str]:
        """The items that tell which stacks are behind a raster."""
        credits = dict.fromkeys(stack.credit for stack in self.stacks)
        return {keys.PERIOD_KEY: self.years(), keys.DATA_KEY: "; ".join(credits)}


def _choices(values: Mapping[str, Any]) -> list[str]:
    """The run's season, region, lag, period and detrending in words, where they are set."""
    choices = _month_choices(values)
    for name in ("REGION", "TARGET_REGION"):
        region = values.get(name) or ""
        if len(region) > _LONGEST_REGION:
            region = f"{region[: _LONGEST_REGION - 1]}…"
        choices.append(region)
    lag = str(values.get("LAG") or 0).replace(" ", "")
    if lag != "0":
        choices.append(f"lag {lag}")
    choices.append(_period_choice(values.get("START", ""), values.get("END", "")))
    if values.get("DETREND"):
        choices.append("detrended")
    return choices


def _month_choices(values: Mapping[str, Any]) -> list[str]:
    choices = []
    if values.get("SEASON"):
        choices.append(_season_name(values["SEASON"]))
    months = values.get("MONTHS")
    if months:
        are_averaged = values.get("PERIOD") in ("season", "year")
        choices.append(_season_name(months) if are_averaged else describe_single_months(months))
    if values.get("PREDICTOR_SEASON"):
        choices.append(f"from {_season_name(values['PREDICTOR_SEASON'])}")
    return choices


def _period_choice(start: str, end: str) -> str:
    if start and end:
        return f"{start} to {end}"
    if start:
        return f"from {start}"
    return f"to {end}" if end else ""


def _season_name(text: str) -> str:
    with suppress(TeleconnectError):
        return Season.of(text).name
    return f"months {text}"

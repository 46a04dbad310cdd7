"""What a run is about: the stacks that it opened, and the words that tell it from other runs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...core.field import Field, Source
from ...core.indices.table import IndexTable
from ...core.seasonal import own_months
from ...core.timeline import Timeline
from ...core.units.variables import lower_case_word, variable_words
from ...gis.geometry.grid import Grid
from ...gis.read.stack import Stack
from ...results import keys, run_settings, titles
from ...results.description import DatesUsed, Pairing
from ...results.looks import MEANINGS, meaning_of

_UNNAMED_STACK = "Stack"  # what layers that are joined into one stack are called
_SUBLAYER_SEPARATOR = re.compile(r" [—–-] |:")  # as QGIS names a variable of a file


class OpenedStack(NamedTuple):
    """What is noted of a stack that a run opened. Its `timeline` is cut to the run's period.

    name: that of its layer or file.
    variable: what it is of, within a title. It is empty where the `name` is to be used.
    """

    grid: Grid
    timeline: Timeline
    meaning: str
    credit: str
    name: str
    variable: str


def stack_meaning(stack: Stack) -> str:
    """What a stack is of: one of `MEANINGS`, or empty."""
    meaning = stack.metadata.get(keys.MEANING_KEY)
    if not meaning:
        variable = stack.notes.facts.get("Variable", "")
        meaning = meaning_of(variable, stack.units, stack.name)
    return meaning if meaning in MEANINGS else ""


def stack_variable(stack: Stack) -> str:
    """What a stack is of, within a title. Empty if the user has named it, or if nothing tells."""
    stored_title = stack.metadata.get(keys.TITLE_KEY, "")
    if stack.name != stored_title and _is_named_by_user(stack):
        return ""
    if not stored_title:
        return variable_words(stack.description, stack.name)
    if stored_title.startswith(stack.metadata.get(keys.DATA_KEY) or stored_title):
        return stored_title  # it begins with a name, which keeps its capital
    first_word, space, rest = stored_title.partition(" ")
    return lower_case_word(first_word) + space + rest


def _is_named_by_user(stack: Stack) -> bool:
    """Whether its name is more than QGIS or we would make of its file, folder and variable."""
    if stack.copy is not None:  # it is called after its archive
        return False
    given_names = {_UNNAMED_STACK, stack.description.partition(" ")[0]}
    for path in map(Path, stack.files):
        given_names.update((path.name, path.stem, path.name.partition(".")[0], path.parent.name))
    if stack.name in given_names:
        return False
    return not given_names.issuperset(_SUBLAYER_SEPARATOR.split(stack.name))


class Subjects:
    """The `stacks` that a run has opened so far, and its choices of months, area and so on.

    index_months: the season of the run's index, if it has a value for only one in each year.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.stacks: list[OpenedStack] = []
        self.index_months = ""
        self._has_yearly_index = False
        self._values = values
        self._pairings: list[str] = []

    def add(self, stack: Stack) -> None:
        """Note a stack that the run analyses."""
        typed_names = [name.strip() for name in self._values.get("NAMES", "").split(",")]
        opened = OpenedStack(
            grid=stack.grid,
            timeline=stack.timeline,
            meaning=stack_meaning(stack),
            credit=run_settings.stack_credit(stack.metadata, stack.name),
            name=stack.name,
            variable="" if stack.name in typed_names else stack_variable(stack),
        )
        self.stacks.append(opened)

    def add_index(self, index: IndexTable) -> None:
        """Note the months of an index that has one season a year, which no lag can change."""
        self._has_yearly_index = index.timeline.step.name == "year"
        self.index_months = own_months(index)

    def of(self, source: Source | Field) -> str:
        """What a title calls a stack, or a field made of it: its variable, or else its name.

        Where two stacks of the run hold the same variable, their names tell them apart.
        """
        variable = self.variable_of(source)
        alike = {stack.name for stack in self.stacks if stack.variable == variable}
        if len(alike) <= 1 or source.name not in alike:
            return variable
        file_names = {name: _SUBLAYER_SEPARATOR.split(name)[0] for name in alike}
        are_files_distinct = len(set(file_names.values())) == len(alike)
        return f"{variable} ({file_names[source.name] if are_files_distinct else source.name})"

    def variable_of(self, source: Source | Field) -> str:
        """A stack's variable, or else its name, for a title in which no other stack is meant."""
        namesakes = [stack for stack in self.stacks if stack.name == source.name]
        candidates = [stack for stack in namesakes if stack.grid is source.grid] or namesakes
        if not candidates or not candidates[0].variable:
            return source.name
        return candidates[0].variable

    def paired(self, source: Source | Field, partner: str, link: str = "with") -> str:
        """A stack and a `partner` that leads it by LAG, as 'rain in Sep-Nov with ONI in Jun-Aug'.

        A title that holds these words is not given the season and the lag again.
        """
        return self._paired(source, f"{link} {partner}", self._values)

    def paired_as(self, source: Source | Field, pairing: Pairing) -> str:
        """The same for one of two stacks, whose months and lag need not be the run's parameters."""
        values = {**self._values, "LAG": next(iter(pairing.band_lags.values()), 0)}
        for name in ("SEASON", "MONTHS"):
            if values.get(name) and pairing.months:
                values[name] = pairing.months
        return self._paired(source, f"with {pairing.series}", values)

    def _paired(self, source: Source | Field, partner: str, values: Mapping[str, Any]) -> str:
        pairing = titles.pairing(self.of(source), partner, values, self._step(), self.index_months)
        self._pairings.append(pairing)
        return pairing

    def titled(self, title: str) -> str:
        """A title with those of the run's choices that it does not name already."""
        years = self.years()
        choices = titles.other_choices(self._values, names_period=bool(years) and years in title)
        if not any(pairing in title for pairing in self._pairings):
            choices[:0] = titles.time_choices(self._values, self._step(), self._has_yearly_index)
        if any(stack.variable and title.startswith(stack.variable) for stack in self.stacks):
            title = title[0].upper() + title[1:]
        return titles.with_choices(title, choices)

    def _step(self) -> str:
        """The name of the step that lags count, where no season is chosen."""
        return self.stacks[0].timeline.step.name if self.stacks else ""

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

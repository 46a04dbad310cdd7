"""Stacks and tables as one mean a year."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .dates.aggregation import Aggregation
from .dates.joins import Join
from .dates.seasons import plan_season, season_of
from .field import Source
from .indices.table import IndexTable
from .runtime.blocks import RawBlock
from .runtime.progress import SILENT, Progress
from .runtime.remote import Remote, remote_blocks
from .runtime.workspace import Workspace
from .timeline import Timeline


@dataclass(frozen=True, eq=False)
class Aggregated:
    """A `Source` that summarises another by a `plan`, and reads only the dates that it needs."""

    source: Source
    plan: Aggregation

    @property
    def name(self) -> str:
        """The source's."""
        return self.source.name

    @property
    def units(self) -> str:
        """The source's."""
        return self.source.units

    @property
    def grid(self) -> Any:
        """The source's."""
        return self.source.grid

    @property
    def timeline(self) -> Timeline:
        """The plan's."""
        return self.plan.timeline

    def take(self, rows: np.ndarray) -> Aggregated:
        """The same on some of its dates."""
        groups = [self.plan.groups[row] for row in np.arange(len(self.timeline))[rows]]
        return Aggregated(
            self.source, replace(self.plan, timeline=self.timeline.take(rows), groups=groups)
        )

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """The cells flagged in `keep`, or all if that is None, in rising order."""
        source, plan = self._needed()
        return map(partial(_applied, plan), source.blocks(workspace, keep, progress))

    def remote(self, keep: Any) -> Remote | None:
        """The same on other machines, if the source lies there."""
        source, plan = self._needed()
        blocks = remote_blocks(source, keep)
        return blocks and blocks.then(partial(_applied, plan))

    def _needed(self) -> tuple[Source, Aggregation]:
        needed = np.unique(np.concatenate([rows for rows, _ in self.plan.groups]))
        groups = [(np.searchsorted(needed, rows), shares) for rows, shares in self.plan.groups]
        return self.source.take(needed), replace(self.plan, groups=groups)


def _applied(plan: Aggregation, block: RawBlock) -> RawBlock:
    return block[0], plan.apply(block[1])


def seasonal(
    source: Source, season: str, argument: str = "season", progress: Progress = SILENT
) -> Aggregated:
    """A source's means of one season a year; see `plan_season`.

    >>> from teleconnect.core.field import ArraySource
    >>> months = ArraySource(np.arange(24.0)[:, None], Timeline.starting("2000-01", "month", 24))
    >>> next(seasonal(months, "JJA").blocks(Workspace(), None, SILENT))[1].tolist()
    [[6.0], [18.0]]
    """
    return Aggregated(source, plan_season(source.timeline, season, source.name, argument, progress))


def seasonal_table(
    table: IndexTable, season: str, argument: str = "season", progress: Progress = SILENT
) -> IndexTable:
    """The same for a table."""
    own = table.trimmed()
    plan = plan_season(own.timeline, season, own.title, argument, progress)
    return replace(own, timeline=plan.timeline, values=plan.apply(own.values))


def leading_means(
    index: IndexTable,
    seasons: Timeline,
    name: str,
    lags: Sequence[int],
    progress: Progress = SILENT,
) -> np.ndarray:
    """(lags, `seasons`, series): an index's means over the months that lie a lag before each.

    An index of one value a year gives the one whose middle is nearest to those months. `seasons`
    come from `plan_season`, and `name` stands for their data in messages.

    >>> months = Timeline.starting("2000-01", "month", 24)
    >>> index = IndexTable("ONI", months, ["ONI"], np.arange(24.0)[:, None])
    >>> leading_means(index, plan_season(months, "JJA", "rain").timeline, "rain", [3]).ravel()
    array([ 3., 15.])
    """
    found = []
    for lag in lags:
        moved = [one.plus_months(-lag) for one in seasons.intervals]
        dates = Timeline.of([one.label() for one in moved], seasons.calendar, seasons.step, moved)
        means = index.trimmed()
        if means.timeline.step.name != "year":
            means = seasonal_table(means, season_of(dates).listed)
        rows = Join(dates, means.timeline, (name, index.title)).rows([0])[0]
        found.append(np.where(rows[:, None] >= 0, means.values[rows], np.nan))
        if len(found) == 1:
            row = int(np.argmax(rows >= 0))
            pair = f"{means.timeline.words(rows[row])} with {seasons.words(row)}"
            progress.log(
                f"'{index.title}' is paired with '{name}' at lag {lag}: {pair}, and so on."
            )
    return np.array(found)

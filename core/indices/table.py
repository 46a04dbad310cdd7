"""Named series on a timeline."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..dates.joins import Join, common_rows
from ..dates.seasons import Season, plan_season
from ..errors import TeleconnectError, listing
from ..formats.names import distinct
from ..prepare import FEWEST_DATES
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .yearly import WHOLE_YEAR, Years


@dataclass(frozen=True, eq=False)
class IndexTable:
    """`values` is (dates, series), NaN where missing. `title` names the table in messages.

    `years` is there while its dates are years whose months depend on the series that are picked.
    """

    title: str
    timeline: Timeline
    names: Sequence[str]
    values: np.ndarray
    years: Years | None = None

    def pick(self, wanted: Sequence[str]) -> IndexTable:
        """The named columns, in any letter case; all of them if none is named."""
        if not wanted:
            return self
        known = [name.casefold() for name in self.names]
        columns = []
        for text in wanted:
            for name in [text] if text.strip().casefold() in known else text.split(","):
                if name.strip().casefold() not in known:
                    raise TeleconnectError(
                        f"'{self.title}' has no column of numbers named '{name}'. Choose from: "
                        f"{listing(self.names)}."
                    )
                columns.append(known.index(name.strip().casefold()))
        columns = list(dict.fromkeys(columns))
        names = [self.names[column] for column in columns]
        return replace(self, names=names, values=self.values[:, columns]).in_named_season()

    def in_named_season(self) -> IndexTable:
        """Years as the season that its series name, if they all name the same."""
        seasons = self.years.seasons(self.names) if self.years else []
        if len(seasons) != 1 or seasons[0] in (None, WHOLE_YEAR):
            return self
        return self.in_season(seasons[0])

    def in_season(self, season: Season) -> IndexTable:
        """One value a year, as that season's. Dates that know their months must be that season."""
        if self.years:
            if set(Years(self.years.form).seasons(self.names)) - {None, WHOLE_YEAR, season}:
                self.of_one_season()
            return replace(self, timeline=self.years.dated(self.timeline, season), years=None)
        plan = plan_season(self.timeline, season.listed, self.title, "months")
        return replace(self, timeline=plan.timeline, values=plan.apply(self.values))

    def of_one_season(self) -> IndexTable:
        """Itself, unless its series stand for different months, which one timeline cannot hold."""
        seasons = self.years.seasons(self.names) if self.years else []
        if len(seasons) > 1:
            named = listing(one.name if one else "an unnamed one" for one in seasons)
            raise TeleconnectError(
                f"'{self.title}' has a row for each year and names several seasons ({named}), "
                "which are paired differently. Choose the columns of one season, here or with "
                "`column` in `importing`, which can also state their months."
            )
        return self

    def single(self) -> IndexTable:
        """Itself, unless it has several series."""
        if len(self.names) > 1:
            raise TeleconnectError(
                f"'{self.title}' has {len(self.names)} series. Choose one in `index_fields`: "
                f"{listing(self.names)}."
            )
        return self

    def take(self, rows: np.ndarray) -> IndexTable:
        """Some of the dates, by mask or by rising row numbers."""
        return replace(self, timeline=self.timeline.take(rows), values=self.values[rows])

    def padded_to(self, timeline: Timeline) -> IndexTable:
        """On a timeline that its own is part of, empty at the other dates."""
        values = np.full((len(timeline), len(self.names)), np.nan)
        values[timeline.rows_at(self.timeline.ticks)] = self.values
        return replace(self, timeline=timeline, values=values)

    def trimmed(self) -> IndexTable:
        """Without the empty dates at either end."""
        filled = np.flatnonzero(~np.isnan(self.values).all(axis=1))
        if not self.timeline.dated or not len(filled):
            return self
        return self.take(np.arange(filled[0], filled[-1] + 1))

    def lagged(
        self, timeline: Timeline, name: str, lags: Sequence[int], progress: Progress = SILENT
    ) -> np.ndarray:
        """(lags, dates of `timeline`, series): the values that many steps before each date."""
        table = self.trimmed()
        join = Join(timeline, table.timeline, (name, self.title), lags)
        join.require_whole_steps(lags)
        progress.log(join.words())
        rows = join.rows(lags)
        return np.where(rows[..., None] >= 0, table.values[rows], np.nan)

    def values_for(
        self, timeline: Timeline, name: str, lag: int = 0, progress: Progress = SILENT
    ) -> np.ndarray:
        """As `lagged` for one lag, for series that must each be fit to correlate with."""
        values = self.lagged(timeline, name, [lag], progress)[0]
        for series, column in zip(self.names, values.T):
            present = column[~np.isnan(column)]
            if len(present) < FEWEST_DATES or np.ptp(present) == 0:
                fault = "is constant on" if len(present) >= FEWEST_DATES else "has values on only"
                raise TeleconnectError(
                    f"The series '{series}' {fault} {len(present)} of the {timeline.describe()}, "
                    f"of '{name}'. Choose another period, or leave it out with `index_fields`."
                )
        return values


def index_names(tables: Sequence[IndexTable]) -> list[str]:
    """Column names; one that several tables share is preceded by its table's."""
    names = [name.lower() for table in tables for name in table.names]
    return distinct(
        f"{table.title} {name}" if names.count(name.lower()) > 1 and table.title != name else name
        for table in tables
        for name in table.names
    )


def joined(
    tables: Sequence[IndexTable], progress: Progress = SILENT, leader: int = 0
) -> IndexTable:
    """Side by side, on the dates that all have. On a tie, the table at `leader` comes first."""
    if len(tables) == 1:
        return tables[0]
    rows = common_rows(
        [table.timeline for table in tables], [table.title for table in tables], progress, leader
    )
    values = np.hstack([table.values[own] for table, own in zip(tables, rows)])
    return replace(tables[0].take(rows[0]), names=index_names(tables), values=values, years=None)

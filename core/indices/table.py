"""Named series on a timeline."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..errors import TeleconnectError, listing
from ..io.names import distinct
from ..io.tables.yearly import WHOLE_YEAR, Years
from ..prepare import FEWEST_DATES
from ..runtime.progress import SILENT, Progress
from ..time.joins import Join, common_rows
from ..time.seasons import Season, plan_season
from ..timeline import Timeline
from .catalogue import ONE_MONTH, Identity, Window
from .recognition import index_named, may_be_anomalies

# As MCA1 or CCA2_response, also with what a join puts before or after it.
_COUPLED_MODE = re.compile(r"(?<![a-z])[mc]ca\d", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class IndexTable:
    """`values` is (dates, series), NaN where missing. `title` names the table in messages.

    `years` is there while its dates are years whose months depend on the series that are picked.
    `identities` says what each series is, by its name. One that is not given is told from the name.

    >>> table = IndexTable("", Timeline.starting("2000-01", "month", 1), ["oni"], np.ones((1, 1)))
    >>> table.phases("oni"), table.window("oni").months
    (('El Niño', 'La Niña'), 3)
    """

    title: str
    timeline: Timeline
    names: Sequence[str]
    values: np.ndarray
    years: Years | None = None
    identities: Mapping[str, Identity] = field(default_factory=dict)

    def __post_init__(self) -> None:
        identities = {
            name: self.identities.get(name) or self.identity_by_name(name, column)
            for column, name in enumerate(self.names)
        }
        object.__setattr__(self, "identities", identities)

    def identity_by_name(self, name: str, column: int) -> Identity:
        """What a column would be taken for if nothing but this name were known of it."""
        index = index_named(name)
        if index and may_be_anomalies(self.values[:, column]):
            return Identity.of(index)
        return Identity(fitted=bool(_COUPLED_MODE.search(name)))

    def phases(self, name: str) -> tuple[str, str]:
        """Words for a series' high and low values: a known index's own, or 'high X', 'low X'."""
        return self.identities[name].phases(name)

    def window(self, name: str) -> Window:
        """The months that each row of a series averages, around the month of its date.

        Only rows that are dated by single months can hide a running mean. Rows of seasons or years
        state their own months, so for those this is `ONE_MONTH`, as for any plain series.
        """
        return self.identities[name].window if self.has_monthly_rows else ONE_MONTH

    @cached_property
    def has_monthly_rows(self) -> bool:
        """Whether each row is dated by one month, though other months may be absent."""
        if self.timeline.stated_intervals:
            return all(span.months == 1 for span in self.timeline.stated_intervals)
        return self.timeline.step.name == "month"

    def renamed(self, names: Sequence[str]) -> IndexTable:
        """The same series under other names. One that was unknown may be known by its new name."""
        identities = {}
        for column, name in enumerate(names):
            identity = self.identities[self.names[column]]
            if not identity.index:
                named = self.identity_by_name(name, column)
                window = named.window if identity.window == ONE_MONTH else identity.window
                identity = Identity(named.index, window, identity.fitted or named.fitted)
            identities[name] = identity
        return replace(self, names=names, identities=identities)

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
        plan = plan_season(self.timeline, season.as_numbers, self.title, "months")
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
    names = index_names(tables)
    identities = [table.identities[name] for table in tables for name in table.names]
    timeline = tables[0].timeline.take(rows[0])
    return IndexTable(tables[0].title, timeline, names, values, None, dict(zip(names, identities)))

"""Stacks and tables as one value a year: the mean or the total of a season."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from .errors import listing
from .field import Source
from .indices.season_values import period_values
from .indices.table import IndexTable
from .io.tables.yearly import WHOLE_YEAR
from .runtime.blocks import RawBlock
from .runtime.distributed import Remote, remote_blocks
from .runtime.progress import SILENT, Progress
from .runtime.workspace import Workspace
from .time.joins import Join, lag_words
from .time.period_means import PeriodMeans, gap_counts, log_gaps, timeline_of
from .time.seasons import (
    Season,
    as_season,
    is_seasonal,
    no_whole_season,
    plan_season,
    required_season,
    season_of,
)
from .time.steps import Step
from .timeline import Timeline
from .units.amounts import Summary, mean_units, summary_of, unit_in_title


@dataclass(frozen=True, eq=False)
class Seasonal:
    """A `Source` with one value a year, which a `plan` makes from all the dates of another.

    `rows` are the plan's seasons that it gives. All are worked out, so that a season with gaps has
    the same value whichever others are taken.
    """

    source: Source
    plan: PeriodMeans
    summary: Summary
    rows: np.ndarray
    timeline: Timeline
    _logged: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.source.name

    @property
    def units(self) -> str:
        """Those of a season's value; see `summary_of`."""
        return self.summary.units

    @property
    def grid(self) -> Any:
        """Where its cells lie."""
        return self.source.grid

    def take(self, rows: np.ndarray) -> Seasonal:
        """The same in some of its years."""
        return replace(self, rows=self.rows[rows], timeline=self.timeline.take(rows))

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """The cells flagged in `keep`, or all if that is None, in rising order."""
        counts = np.zeros(4, int)
        for cells, values in self.source.blocks(workspace, keep, progress):
            if not self._logged:
                counts += gap_counts(self.plan.observed(values)[self.rows])
            yield _applied(self.plan, self.rows, (cells, values))
        if not self._logged:
            self._logged.add(self.name)
            log_gaps(self.name, counts, "cell", progress)

    def remote(self, keep: Any) -> Remote | None:
        """The same on other machines, if the source lies there."""
        blocks = remote_blocks(self.source, keep)
        return blocks and blocks.then(partial(_applied, self.plan, self.rows))


def _applied(plan: PeriodMeans, rows: np.ndarray, block: RawBlock) -> RawBlock:
    cells, values = block
    return cells, plan.apply(values)[rows]


def seasonal(
    source: Source, season: str, argument: str = "season", progress: Progress = SILENT
) -> Seasonal:
    """A source's one value a year for a `season`: the total of amounts, and otherwise the mean.

    See `plan_season` for the dates, `PeriodMeans` for gaps, and `summary_of` for what is an amount.

    >>> from teleconnect.core.field import ArraySource
    >>> months = ArraySource(np.arange(24.0)[:, None], Timeline.starting("2000-01", "month", 24))
    >>> next(seasonal(months, "JJA").blocks(Workspace(), None, SILENT))[1].tolist()
    [[6.0], [18.0]]
    >>> next(seasonal(replace(months, units="mm"), "JJA").blocks(Workspace(), None, SILENT))[1][0]
    array([18.])
    """
    dates = source.timeline
    if season and (taken := as_season(dates, Season.of(season, argument))):
        dates = taken
        progress.warn(
            f"'{source.name}' has one value a year, which is taken to be of the season given: "
            f"{dates.words(0)}, and so on. If they stand for other months, change `{argument}`."
        )
    plan = plan_season(dates, season, source.name, argument)
    summary = Summary(False, source.units)
    if not is_seasonal(dates):
        record = _without_empty_ends(source, progress)
        if record is not source:
            source = record
            plan = plan_season(source.timeline, season, source.name, argument)
        if season_of(plan.timeline).months > 1 or source.timeline.step.name != "month":
            names = getattr(source, "description", ""), source.name  # a plain array has none
            summary = summary_of(source.units, source.timeline.step, *names)
        _log_seasons(source.name, plan.timeline, summary.word, progress)
        if plan.cut_short:
            left_out = " and ".join(one.words(plan.timeline.calendar) for one in plan.cut_short)
            progress.log(f"{source.name}: left out, as the record holds only a part: {left_out}.")
    needed, plan = replace(plan, total=summary.total).compact()
    return Seasonal(
        source.take(needed), plan, summary, np.arange(len(plan.timeline)), plan.timeline
    )


def in_season(source: Source, season: str, earlier: int = 0, progress: Progress = SILENT) -> Source:
    """The `seasonal` values of the months that lie so many `earlier` than a `season`.

    With no season, and for a source that is `Seasonal` already, it is the source itself.
    """
    if not season or isinstance(source, Seasonal):
        return source
    return seasonal(source, Season.of(season).earlier(earlier).listed, progress=progress)


def _without_empty_ends(source: Source, progress: Progress) -> Source:
    """Some files are padded with empty maps to the end of the year. Their record ends before those.

    Only the first and the last date are read, unless they are empty.
    """
    dates = np.arange(len(source.timeline))
    last = _first_with_values(source, dates[::-1], progress)
    if last is None:
        return source
    first = _first_with_values(source, dates, progress)
    if first == 0 and last == dates[-1]:
        return source
    return source.take(dates[first : last + 1])


def _first_with_values(source: Source, dates: np.ndarray, progress: Progress) -> int | None:
    """The first of these rows at which any cell has a value."""
    start = 0
    while start < len(dates):
        batch = dates[start : 4 * start + 1]
        filled = np.zeros(len(source.timeline), bool)
        rows = np.sort(batch)
        if remote := remote_blocks(source.take(rows), None):
            filled[rows] = remote.then(_dates_with_values).total() > 0
        else:
            for block in source.take(rows).blocks(Workspace(), None, progress.still()):
                filled[rows] |= _dates_with_values(block)
                if filled[batch[0]]:
                    break
        if filled.any():
            return int(batch[np.argmax(filled[batch])])
        start += len(batch)
    return None


def _dates_with_values(block: RawBlock) -> np.ndarray:
    return np.isfinite(block[1]).any(axis=1)


def _log_seasons(name: str, years: Timeline, word: str, progress: Progress) -> None:
    span = f"{years.words(0)} to {years.words(len(years) - 1)}"
    progress.log(f"{name}: {word}s of {len(years):,} seasons, from {span}.")


def table_summary(table: IndexTable, progress: Progress = SILENT) -> tuple[Summary, list[str]]:
    """How the seasons of a table of stations are made, and the unit of each station's.

    The unit is that in a station's title, as 'Ubud (mm)', or in the file's name, as 'rain_mm'.
    Seasons are totals only if all stations are amounts in one unit.
    """
    step = table.timeline.step
    columns = [(unit_in_title(name), name) for name in table.names]
    if is_seasonal(table.timeline):
        units = [_unit_of_given_seasons(unit, name) for unit, name in columns]
        return Summary(False, units[0] if len(set(units)) == 1 else ""), units
    summaries = [summary_of(unit, step, name, table.title) for unit, name in columns]
    if len(set(summaries)) == 1:
        return summaries[0], [summary.units for summary in summaries]
    units = [mean_units(unit, step, name, table.title) for unit, name in columns]
    units = [unit or summary.units for unit, summary in zip(units, summaries)]
    if any(summary.total for summary in summaries):
        averaged = [f"'{name}'" for name, kind in zip(table.names, summaries) if not kind.total]
        exceptions = f" These do not read as amounts: {listing(averaged)}." if averaged else ""
        progress.warn(
            f"The series of '{table.title}' are not all in one unit, or not all amounts, so each "
            f"season is a mean and not a total.{exceptions} For totals, choose only amounts, and "
            "give all their titles the same unit, as in 'Rain (mm)'."
        )
    return summary_of("", step), units


def _unit_of_given_seasons(unit: str, name: str) -> str:
    """A table of seasons does not say whether its amounts are totals or means of the months."""
    is_amount = unit and summary_of(unit, Step("month"), name).total
    return f"{unit} (as in the table)" if is_amount else unit


def seasonal_table(
    table: IndexTable,
    season: str,
    argument: str = "season",
    progress: Progress = SILENT,
    total: bool = False,
) -> IndexTable:
    """A table's one value a year for a `season`: its mean, or with `total` its sum.

    A running mean gives the season's own row; see `period_values`. A bare year, which names no
    months, is taken to be of the season.
    """
    table = table.trimmed()
    table.timeline.require_dates("taking seasons needs")
    if season and has_bare_years(table):
        table = table.in_season(Season.of(season, argument))
        progress.log(f"{table.title}: its years are taken as {table.timeline.words(0)}, and so on.")
    if is_seasonal(table.timeline):
        plan = plan_season(table.timeline, season, table.title, argument)
        return replace(table, timeline=plan.timeline, values=plan.apply(table.values), years=None)
    wanted = required_season(table.timeline, season, table.title, argument)
    seasons = period_values(table, "season", wanted.listed, total, progress)
    if seasons is None:
        raise no_whole_season(table.timeline, wanted, table.title, argument)
    _log_seasons(table.title, seasons.timeline, "total" if total else "value", progress)
    return seasons


def has_bare_years(table: IndexTable) -> bool:
    """Whether it has a value for each year, and nothing in it says of which months."""
    dates = table.timeline
    if not table.years:
        return dates.is_open and dates.step.name == "year" and {d.month for d in dates.dates} == {1}
    return set(table.years.seasons(table.names)) <= {None, WHOLE_YEAR}


def leading_means(
    index: IndexTable,
    seasons: Timeline,
    name: str,
    lags: Sequence[int],
    progress: Progress = SILENT,
) -> np.ndarray:
    """(lags, `seasons`, series): an index's values for the months that lie a lag before each.

    An index of one value a year gives the one whose middle is nearest to those months; a bare year
    is taken to be of them. `seasons` come from `plan_season`, and `name` stands for their data.

    >>> months = Timeline.starting("2000-01", "month", 24)
    >>> index = IndexTable("ONI", months, ["ONI"], np.arange(24.0)[:, None])
    >>> leading_means(index, plan_season(months, "JJA", "rain").timeline, "rain", [3]).ravel()
    array([ 3., 15.])
    """
    by_lag: list[np.ndarray] = []
    for lag in lags:
        logged = SILENT if by_lag else progress
        moved = [interval.plus_months(-lag) for interval in seasons.intervals]
        dates = timeline_of(moved, seasons.step, seasons.calendar)
        means = index.trimmed()
        if has_bare_years(means) or means.timeline.step.name != "year":
            means = seasonal_table(means, season_of(dates).listed, progress=logged)
        rows = Join(dates, means.timeline, (name, index.title)).rows([0])[0]
        by_lag.append(np.where(rows[:, None] >= 0, means.values[rows], np.nan))
        row = int(np.argmax(rows >= 0))
        pair = f"{means.timeline.words(rows[row])} with {seasons.words(row)}"
        logged.log(
            f"'{index.title}' is paired with '{name}'{lag_words(lag, 'month')}: {pair}, and so on."
        )
    return np.array(by_lag)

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
from .runtime.blocks import RawBlock
from .runtime.distributed import Remote, remote_blocks
from .runtime.progress import SILENT, Progress
from .runtime.workspace import Workspace
from .time.aggregation import timeline_of
from .time.joins import Join, at_lag_words
from .time.period_means import PeriodMeans, gap_counts, log_gaps
from .time.seasons import (
    WHOLE_YEAR,
    Season,
    as_season,
    is_seasonal,
    no_complete_season_error,
    plan_season,
    required_season,
    season_of,
)
from .time.steps import Step
from .timeline import Timeline
from .units.amounts import Summary, mean_units, summary_of, unit_in_title

_BATCH_GROWTH = 4  # the factor by which the search for a date with values widens


@dataclass(frozen=True, eq=False)
class Seasonal:
    """A `Source` with one value a year, which a `plan` makes from the dates of another `source`.

    summary: whether a season is a total or a mean, and its unit.
    rows: which of the plan's seasons it gives. All are worked out, so that a season with gaps has
        the same value whichever others are taken.
    timeline: the dates of those rows.
    """

    source: Source
    plan: PeriodMeans
    summary: Summary
    rows: np.ndarray
    timeline: Timeline
    # The copies that `take` makes share this set, so that the gaps are logged only once.
    _gaps_logged: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        """The name that messages call it by."""
        return self.source.name

    @property
    def units(self) -> str:
        """The units of a season's value; see `summary_of`."""
        return self.summary.units

    @property
    def grid(self) -> Any:
        """The grid on which its cells lie."""
        return self.source.grid

    def take(self, rows: np.ndarray) -> Seasonal:
        """Select some of its years."""
        return replace(self, rows=self.rows[rows], timeline=self.timeline.take(rows))

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """Yield the cells flagged in `keep`, or all if that is None, in rising order.

        The first complete pass logs how many seasons have gaps.
        """
        counts = np.zeros(4, int)
        for cells, values in self.source.blocks(workspace, keep, progress):
            if not self._gaps_logged:
                counts += gap_counts(self.plan.observed(values)[self.rows])
            yield _seasonal_block(self.plan, self.rows, (cells, values))
        if not self._gaps_logged:
            self._gaps_logged.add(self.name)
            log_gaps(self.name, counts, "cell", progress)

    def remote(self, keep: Any) -> Remote | None:
        """Give the same blocks on other machines, or None if the source does not lie there."""
        blocks = remote_blocks(self.source, keep)
        if blocks is None:
            return None
        return blocks.then(partial(_seasonal_block, self.plan, self.rows))


def _seasonal_block(plan: PeriodMeans, rows: np.ndarray, block: RawBlock) -> RawBlock:
    cells, values = block
    return cells, plan.apply(values)[rows]


def seasonal(
    source: Source, season: str, argument: str = "season", progress: Progress = SILENT
) -> Seasonal:
    """Reduce a source to one value a year: the `season`'s total of amounts, or else its mean.

    See `plan_season` for the dates, `PeriodMeans` for gaps, and `summary_of` for what is an amount.
    `argument` names the season in messages.

    >>> from teleconnect.core.field import ArraySource
    >>> months = ArraySource(np.arange(24.0)[:, None], Timeline.starting("2000-01", "month", 24))
    >>> next(seasonal(months, "JJA").blocks(Workspace(), None, SILENT))[1].tolist()
    [[6.0], [18.0]]
    >>> next(seasonal(replace(months, units="mm"), "JJA").blocks(Workspace(), None, SILENT))[1][0]
    array([18.])
    """
    timeline = _with_yearly_dates_as_season(source, season, argument, progress)
    plan = plan_season(timeline, season, source.name, argument)
    summary = Summary(total=False, units=source.units)
    if not is_seasonal(timeline):
        trimmed = _without_empty_ends(source, progress)
        if trimmed is not source:
            source = trimmed
            plan = plan_season(source.timeline, season, source.name, argument)
        step = source.timeline.step
        combines_steps = season_of(plan.timeline).months > 1 or step.name != "month"
        if combines_steps:
            description = getattr(source, "description", "")  # a plain array has none
            summary = summary_of(source.units, step, description, source.name)
        _log_seasons(source.name, plan.timeline, summary.word, progress)
        _log_cut_short(source.name, plan, progress)

    input_rows, plan = replace(plan, total=summary.total).compact()
    all_seasons = np.arange(len(plan.timeline))
    return Seasonal(source.take(input_rows), plan, summary, all_seasons, plan.timeline)


def in_season(source: Source, season: str, earlier: int = 0, progress: Progress = SILENT) -> Source:
    """Take the `seasonal` values of the months that lie so many months `earlier` than a `season`.

    With no season, and for a source that is `Seasonal` already, it is the source itself.
    """
    if not season or isinstance(source, Seasonal):
        return source
    shifted = Season.of(season).earlier(earlier)
    return seasonal(source, shifted.as_numbers, progress=progress)


def _with_yearly_dates_as_season(
    source: Source, season: str, argument: str, progress: Progress
) -> Timeline:
    """Return the source's dates. If they are yearly and name no season, they get this one."""
    if not season:
        return source.timeline
    timeline = as_season(source.timeline, Season.of(season, argument))
    if not timeline:
        return source.timeline
    progress.warn(
        f"'{source.name}' has one value a year, which is taken to be of the season given: "
        f"{timeline.words(0)}, and so on. If they stand for other months, change `{argument}`."
    )
    return timeline


def _without_empty_ends(source: Source, progress: Progress) -> Source:
    """Drop the empty maps at either end, with which some files are padded to the end of the year.

    Only the first and the last date are read, unless they are empty.
    """
    rows = np.arange(len(source.timeline))
    last = _first_row_with_values(source, rows[::-1], progress)
    if last is None:
        return source
    first = _first_row_with_values(source, rows, progress)
    if first == 0 and last == rows[-1]:
        return source
    return source.take(rows[first : last + 1])


def _first_row_with_values(source: Source, rows: np.ndarray, progress: Progress) -> int | None:
    """Find the first of these rows at which any cell has a value, reading ever larger batches."""
    start = 0
    while start < len(rows):
        batch = rows[start : _BATCH_GROWTH * start + 1]
        rising = np.sort(batch)
        maps = source.take(rising)
        has_values = np.zeros(len(source.timeline), bool)
        remote = remote_blocks(maps, None)
        if remote is not None:
            has_values[rising] = remote.then(_dates_with_values).total() > 0
        else:
            for block in maps.blocks(Workspace(), None, progress.still()):
                has_values[rising] |= _dates_with_values(block)
                if has_values[batch[0]]:  # no further block can give an earlier answer
                    break
        if has_values.any():
            return int(batch[np.argmax(has_values[batch])])
        start += len(batch)
    return None


def _dates_with_values(block: RawBlock) -> np.ndarray:
    _, values = block
    return np.isfinite(values).any(axis=1)


def _log_seasons(name: str, years: Timeline, statistic: str, progress: Progress) -> None:
    span = f"{years.words(0)} to {years.words(len(years) - 1)}"
    progress.log(f"{name}: {statistic}s of {len(years):,} seasons, from {span}.")


def _log_cut_short(name: str, plan: PeriodMeans, progress: Progress) -> None:
    if plan.cut_short:
        left_out = " and ".join(season.words(plan.timeline.calendar) for season in plan.cut_short)
        progress.log(f"{name}: left out, as the record holds only a part: {left_out}.")


def table_summary(table: IndexTable, progress: Progress = SILENT) -> tuple[Summary, list[str]]:
    """Decide whether a table's seasons are totals or means, and give each station's unit.

    The unit is that in a station's title, as 'Ubud (mm)', or in the file's name, as 'rain_mm'.
    Seasons are totals only if all stations are amounts in one unit.
    """
    step = table.timeline.step
    columns = [(unit_in_title(name), name) for name in table.names]
    if is_seasonal(table.timeline):
        units = [_unit_of_tabulated_seasons(unit, name) for unit, name in columns]
        shared_unit = units[0] if len(set(units)) == 1 else ""
        return Summary(total=False, units=shared_unit), units

    summaries = [summary_of(unit, step, name, table.title) for unit, name in columns]
    if len(set(summaries)) == 1:
        return summaries[0], [summary.units for summary in summaries]

    if any(summary.total for summary in summaries):
        _warn_of_mixed_series(table, summaries, progress)
    units = []
    for (unit, name), summary in zip(columns, summaries):
        unit_of_mean = mean_units(unit, step, name, table.title)
        units.append(unit_of_mean if unit_of_mean else summary.units)
    return summary_of("", step), units


def _warn_of_mixed_series(
    table: IndexTable, summaries: Sequence[Summary], progress: Progress
) -> None:
    """Warn that amounts are averaged, because the table's other series differ from them."""
    not_amounts = [
        f"'{name}'" for name, summary in zip(table.names, summaries) if not summary.total
    ]
    exceptions = f" These do not read as amounts: {listing(not_amounts)}." if not_amounts else ""
    progress.warn(
        f"The series of '{table.title}' are not all in one unit, or not all amounts, so each "
        f"season is a mean and not a total.{exceptions} For totals, choose only amounts, and "
        "give all their titles the same unit, as in 'Rain (mm)'."
    )


def _unit_of_tabulated_seasons(unit: str, name: str) -> str:
    """Qualify an amount's unit: a table of seasons does not say if it holds totals or means."""
    if unit and summary_of(unit, Step("month"), name).total:
        return f"{unit} (as in the table)"
    return unit


def seasonal_table(
    table: IndexTable,
    season: str,
    argument: str = "season",
    progress: Progress = SILENT,
    total: bool = False,
) -> IndexTable:
    """Reduce a table to one value a year: the `season`'s mean, or with `total` its sum.

    A running mean gives the season's own row; see `period_values`. A bare year, which names no
    months, is taken to be of the season. `argument` names the season in messages.
    """
    table = table.trimmed()
    table.timeline.require_dates("taking seasons needs")
    if season and has_bare_years(table):
        table = table.in_season(Season.of(season, argument))
        progress.log(f"{table.title}: its years are taken as {table.timeline.words(0)}, and so on.")
    if is_seasonal(table.timeline):
        plan = plan_season(table.timeline, season, table.title, argument)
        return replace(table, timeline=plan.timeline, values=plan.apply(table.values), years=None)

    chosen = required_season(table.timeline, season, table.title, argument)
    seasons = period_values(table, "season", chosen.as_numbers, total, progress)
    if seasons is None:
        raise no_complete_season_error(table.timeline, chosen, table.title, argument)
    _log_seasons(table.title, seasons.timeline, "total" if total else "value", progress)
    return seasons


def has_bare_years(table: IndexTable) -> bool:
    """Tell whether a table has a value for each year, and nothing in it says of which months."""
    if table.years:
        return set(table.years.seasons(table.names)) <= {None, WHOLE_YEAR}
    timeline = table.timeline
    if not timeline.has_unknown_months or timeline.step.name != "year":
        return False
    return {date.month for date in timeline.dates} == {1}


def own_months(table: IndexTable) -> str:
    """Name the season of a table that has only one in each year. It is empty for any other."""
    if table.timeline.step.name != "year" or has_bare_years(table):
        return ""
    return season_of(table.timeline).name


def leading_means(
    index: IndexTable,
    seasons: Timeline,
    name: str,
    lags: Sequence[int],
    progress: Progress = SILENT,
) -> np.ndarray:
    """Take an index for the months that lie a lag before each season, as (lags, seasons, series).

    An index of one value a year gives the value whose middle is nearest to those months; a bare
    year is taken to be of them. A season that the index does not reach gets NaN.

    seasons: from `plan_season`.
    name: of the seasons' data, for messages.
    lags: in months. The pairing is logged for the first.

    >>> months = Timeline.starting("2000-01", "month", 24)
    >>> index = IndexTable("ONI", months, ["ONI"], np.arange(24.0)[:, None])
    >>> leading_means(index, plan_season(months, "JJA", "rain").timeline, "rain", [3]).ravel()
    array([ 3., 15.])
    """
    values_by_lag = []
    for lag in lags:
        values_by_lag.append(_index_at_lag(index, seasons, name, lag, progress))
        progress = SILENT
    return np.array(values_by_lag)


def _index_at_lag(
    index: IndexTable, seasons: Timeline, name: str, lag: int, progress: Progress
) -> np.ndarray:
    """Take an index for the months that lie `lag` months before each season, (seasons, series)."""
    earlier_intervals = [interval.plus_months(-lag) for interval in seasons.intervals]
    earlier_seasons = timeline_of(earlier_intervals, seasons.step, seasons.calendar)
    yearly = index.trimmed()
    if has_bare_years(yearly) or yearly.timeline.step.name != "year":
        yearly = seasonal_table(yearly, season_of(earlier_seasons).as_numbers, progress=progress)

    join = Join(earlier_seasons, yearly.timeline, (name, index.title))
    index_rows = join.rows([0])[0]
    paired = index_rows >= 0
    first = int(np.argmax(paired))
    pair = f"{yearly.timeline.words(index_rows[first])} with {seasons.words(first)}"
    progress.log(
        f"'{index.title}' is paired with '{name}'{at_lag_words(lag, 'month')}: {pair}, and so on."
    )
    return np.where(paired[:, None], yearly.values[index_rows], np.nan)

"""The two sides of an outlook, each a stack or a table, as fields of one season a year."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.field import ArraySource, Field
from ...core.indices.table import IndexTable
from ...core.methods.outlook.predictors import refuse_fitted
from ...core.prepare import Preparation
from ...core.seasonal import has_bare_years, seasonal, seasonal_table, table_summary
from ...core.time.seasons import Season, is_seasonal, season_of
from ...core.time.steps import MONTHS_IN
from ...core.timeline import Timeline
from ...gis.read.area import Area, area_weights
from ...results.findings.outlook import Record
from ..framework import inputs, shared
from ..framework import parameters as p
from ..framework.areas import area
from ..framework.job import Job
from ..framework.shared import Index, Preparing, Weighted


class Sides:
    PREDICTOR = p.raster(
        "Predictor stack", "What is known first: SST, say, or a model's forecasts.", optional=True
    )
    INDEX = replace(Index.INDEX, label="Or predictor indices").but(
        "An index table, in place of the predictor stack.", optional=True
    )
    INDEX_FIELDS = Index.INDEX_FIELDS.advanced()
    PREDICTOR_SEASON = shared.season("Predictor season", "the predictor")
    TARGET = p.raster("Target stack", "What to predict, on any grid.", optional=True)
    TARGET_TABLE = p.table(
        "Or target stations", "A table with a date column and a column for each station."
    ).but(optional=True)
    TARGET_FIELDS = p.columns("Stations", "Without a choice, all.", "TARGET_TABLE").advanced()
    TARGET_SEASON = shared.season("Target season", "the season to predict")


class Side(NamedTuple):
    """The predictor or the target.

    table: as it was read, within the period; None for a stack.
    records: where the stack ends, or each series of the table.
    one_season: whether it came with no other months than its season, as a model's forecasts do.
    units: of each station of a target table.
    """

    field: Field
    table: IndexTable | None
    records: list[Record]
    one_season: bool
    units: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        """The names of a table's series. A stack has none."""
        return list(self.table.names) if self.table else []


def predictor_of(job: Job) -> Side:
    if _is_stack(job, Sides.PREDICTOR, Sides.INDEX):
        return _stack(job, Sides.PREDICTOR, Sides.PREDICTOR_SEASON, area(job, "PREDICTOR_"))
    season = job[Sides.PREDICTOR_SEASON]
    whole = _read_table(job, Sides.INDEX, Sides.INDEX_FIELDS, Sides.PREDICTOR_SEASON)
    table = inputs.within_period(job, whole)
    refuse_fitted(table)
    seasons = seasonal_table(table, season, "predictor_season", job.progress)
    job.outputs.tracing.index(seasons)
    complete = ~np.isnan(seasons.values).any(axis=1, keepdims=True)
    if not complete.any():
        raise _no_whole_season(table, "all", Sides.PREDICTOR_SEASON)
    seasons = replace(seasons, values=np.where(complete, seasons.values, np.nan))
    if fault := _constant_series(seasons):
        raise TeleconnectError(f"{fault} Choose series that vary from year to year.")
    return _table_side(job, whole, table, seasons, "")


def target_of(job: Job) -> Side:
    if _is_stack(job, Sides.TARGET, Sides.TARGET_TABLE):
        return _stack(job, Sides.TARGET, Sides.TARGET_SEASON, area(job, "TARGET_"))
    season = job[Sides.TARGET_SEASON]
    whole = _read_table(job, Sides.TARGET_TABLE, Sides.TARGET_FIELDS, Sides.TARGET_SEASON)
    table = inputs.within_period(job, whole)
    summary, units = table_summary(table, job.progress)
    seasons = seasonal_table(table, season, "target_season", job.progress, summary.total)
    if np.isnan(seasons.values).all():
        raise _no_whole_season(table, "any", Sides.TARGET_SEASON)
    if fault := _constant_series(seasons):
        if not _varies(seasons).any():
            raise TeleconnectError(f"{fault} Choose series that vary from year to year.")
        job.progress.warn(f"{fault} They get no outlook.")
    return _table_side(job, whole, table, seasons, summary.units)._replace(units=units)


def _is_stack(job: Job, stack: p.Parameter, table: p.Parameter) -> bool:
    if bool(job[stack]) == bool(job[table]):
        given = "Both {} and {} are set" if job[stack] else "Neither {} nor {} is set"
        raise TeleconnectError(f"{given.format(stack.name, table.name)}. Give one of them.")
    return bool(job[stack])


def _stack(job: Job, source: p.Parameter, season: p.Parameter[str], region: Area) -> Side:
    whole = inputs.whole_stack(job, job[source])
    stack = inputs.cut_to_period(job, job[source], whole)
    means = seasonal(stack, job[season], season.name.lower(), job.progress)
    keep = region.flags(stack.grid, stack.name, job.progress)
    weigh = partial(area_weights, stack.grid, stack.name, job.progress)
    field = Field(
        means, _as_given(job), keep, weigh if job[Weighted.AREA_WEIGHT] else None, job.workspace
    )
    job.outputs.tracing.fields.append(field)
    record = Record.of(stack.name, stack.timeline, len(stack.timeline) - 1)
    record = record.cut_from(Record.of(stack.name, whole.timeline, len(whole.timeline) - 1))
    return Side(field, None, [record], _holds_only(stack.timeline, season_of(means.timeline)))


def _read_table(
    job: Job, source: p.Parameter, columns: p.Parameter, season: p.Parameter[str]
) -> IndexTable:
    """Bare years get their months first, as those decide whether they lie within the period."""
    table = inputs.chosen_series(job, job[source], job[columns])
    if job[season] and has_bare_years(table):
        table = table.in_season(Season.of(job[season], season.name.lower()))
        first = table.timeline.words(0)
        job.progress.log(f"{table.title}: its years are taken as {first}, and so on.")
    return table


def _table_side(
    job: Job, whole: IndexTable, table: IndexTable, seasons: IndexTable, units: str
) -> Side:
    """`table` is the part of the `whole` that lies within the period."""
    series = ArraySource(seasons.values, seasons.timeline, seasons.title, units=units)
    field = Field(series, _as_given(job), workspace=job.workspace, place="column")
    has_values = np.flatnonzero(~np.isnan(table.values).all(axis=0)).tolist()
    records = [_record(table, column).cut_from(_record(whole, column)) for column in has_values]
    return Side(field, table, records, _holds_only(table.timeline, season_of(seasons.timeline)))


def _record(table: IndexTable, column: int) -> Record:
    name = table.names[column] if len(table.names) > 1 else table.title
    last_row = np.flatnonzero(~np.isnan(table.values[:, column]))[-1]
    return Record.of(name, table.timeline, int(last_row))


def _no_whole_season(table: IndexTable, how_many: str, season: p.Parameter) -> TeleconnectError:
    return TeleconnectError(
        f"No year has a whole season in {how_many} of the series of '{table.title}'. Choose other "
        f"columns, or other months in {season.name}."
    )


def _varies(seasons: IndexTable) -> np.ndarray:
    return np.fmax.reduce(seasons.values) > np.fmin.reduce(seasons.values)


def _constant_series(seasons: IndexTable) -> str:
    """A sentence that names the series that never change, if there are any."""
    names = [f"'{name}'" for name, varies in zip(seasons.names, _varies(seasons)) if not varies]
    if not names:
        return ""
    return f"Constant or empty in this season of '{seasons.title}': {listing(names)}."


def _as_given(job: Job) -> Preparation:
    """Each fold takes its own means, trends and deviations."""
    return Preparation("none", min_valid=job[Preparing.MIN_VALID])


def _holds_only(timeline: Timeline, season: Season) -> bool:
    """Whether the dates are one a year, or all lie in a season that is not the whole year."""
    if MONTHS_IN.get(timeline.step.name) == 12:
        return True
    if is_seasonal(timeline) or season.months == 12:
        return False
    return all((date.month - season.first) % 12 < season.months for date in timeline.dates)

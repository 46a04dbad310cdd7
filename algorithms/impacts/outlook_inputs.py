"""The two sides of an outlook, each a stack or a table, as fields of one season a year."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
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
from ...gis.read.area import Area
from ...results.findings.outlook import Record
from ..framework import inputs, shared
from ..framework import parameters as p
from ..framework.areas import area
from ..framework.job import Job
from ..framework.shared import Index, Preparing

_CONSTANT_REMEDY = "Choose series that vary from year to year."


class Sides:
    """The parameters for the predictor and the target, each either a stack or a table."""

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

    field: its season in each year.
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


def read_predictor(job: Job) -> Side:
    """Read the predictor. A table of indices keeps only the years in which all have a value."""
    if _is_stack(job, Sides.PREDICTOR, Sides.INDEX):
        return _stack_side(job, Sides.PREDICTOR, Sides.PREDICTOR_SEASON, area(job, "PREDICTOR_"))

    full_table = _read_table(job, Sides.INDEX, Sides.INDEX_FIELDS, Sides.PREDICTOR_SEASON)
    table = inputs.within_period(job, full_table)
    refuse_fitted(table)
    seasons = seasonal_table(table, job[Sides.PREDICTOR_SEASON], "predictor_season", job.progress)
    job.outputs.tracing.index(seasons)

    is_complete_year = ~np.isnan(seasons.values).any(axis=1, keepdims=True)
    if not is_complete_year.any():
        raise _no_complete_season_error(table, "all", Sides.PREDICTOR_SEASON)
    seasons = replace(seasons, values=np.where(is_complete_year, seasons.values, np.nan))
    if not _varies(seasons).all():
        raise TeleconnectError(f"{_constant_series_words(seasons)} {_CONSTANT_REMEDY}")
    return _table_side(job, full_table, table, seasons, units="")


def read_target(job: Job) -> Side:
    """Read the target. Stations that never vary are warned of, and refused only if all are so."""
    if _is_stack(job, Sides.TARGET, Sides.TARGET_TABLE):
        return _stack_side(job, Sides.TARGET, Sides.TARGET_SEASON, area(job, "TARGET_"))

    full_table = _read_table(job, Sides.TARGET_TABLE, Sides.TARGET_FIELDS, Sides.TARGET_SEASON)
    table = inputs.within_period(job, full_table)
    summary, station_units = table_summary(table, job.progress)
    months = job[Sides.TARGET_SEASON]
    seasons = seasonal_table(table, months, "target_season", job.progress, summary.total)
    if np.isnan(seasons.values).all():
        raise _no_complete_season_error(table, "any", Sides.TARGET_SEASON)

    varies = _varies(seasons)
    if not varies.any():
        raise TeleconnectError(f"{_constant_series_words(seasons)} {_CONSTANT_REMEDY}")
    if not varies.all():
        job.progress.warn(f"{_constant_series_words(seasons)} They get no outlook.")
    side = _table_side(job, full_table, table, seasons, summary.units)
    return side._replace(units=station_units)


def _is_stack(job: Job, stack: p.Parameter, table: p.Parameter) -> bool:
    """Return whether a side is its stack, and not its table. Exactly one of them must be set."""
    if job[stack] and job[table]:
        raise TeleconnectError(f"Both {stack.name} and {table.name} are set. Give one of them.")
    if not job[stack] and not job[table]:
        raise TeleconnectError(f"Neither {stack.name} nor {table.name} is set. Give one of them.")
    return bool(job[stack])


def _stack_side(job: Job, source: p.Parameter, season: p.Parameter[str], region: Area) -> Side:
    full_stack = inputs.open_stack(job, job[source])
    stack = inputs.cut_to_period(job, job[source], full_stack)
    seasons = seasonal(stack, job[season], season.name.lower(), job.progress)
    is_in_area = region.flags(stack.grid, stack.name, job.progress)
    compute_weights = inputs.weighting(job, stack)
    field = Field(seasons, _no_preparation(job), is_in_area, compute_weights, job.workspace)
    job.outputs.tracing.fields.append(field)

    record = _stack_record(stack.name, stack.timeline)
    full_record = _stack_record(stack.name, full_stack.timeline)
    one_season = _holds_only(stack.timeline, season_of(seasons.timeline))
    return Side(field, None, [record.cut_from(full_record)], one_season)


def _stack_record(name: str, timeline: Timeline) -> Record:
    """Return where a stack ends."""
    return Record.of(name, timeline, len(timeline) - 1)


def _read_table(
    job: Job, source: p.Parameter, columns: p.Parameter, season: p.Parameter[str]
) -> IndexTable:
    """Read a side's table, with all its dates.

    Bare years get their months here, as those decide whether they lie within the period.
    """
    table = inputs.chosen_series(job, job[source], job[columns])
    if job[season] and has_bare_years(table):
        table = table.in_season(Season.of(job[season], season.name.lower()))
        first_season = table.timeline.words(0)
        job.progress.log(f"{table.title}: its years are taken as {first_season}, and so on.")
    return table


def _table_side(
    job: Job, full_table: IndexTable, table: IndexTable, seasons: IndexTable, units: str
) -> Side:
    """Return a side whose field has a cell for each of a table's series.

    table: the part of `full_table` that lies within the period.
    seasons: its season in each year.
    """
    source = ArraySource(seasons.values, seasons.timeline, seasons.title, units=units)
    field = Field(source, _no_preparation(job), workspace=job.workspace, place="column")
    has_values = ~np.isnan(table.values).all(axis=0)
    records = []
    for column in np.flatnonzero(has_values).tolist():
        record = _series_record(table, column)
        records.append(record.cut_from(_series_record(full_table, column)))
    one_season = _holds_only(table.timeline, season_of(seasons.timeline))
    return Side(field, table, records, one_season)


def _series_record(table: IndexTable, column: int) -> Record:
    """Return where one series of a table ends."""
    name = table.names[column] if len(table.names) > 1 else table.title
    has_value = ~np.isnan(table.values[:, column])
    last_row = np.flatnonzero(has_value)[-1]
    return Record.of(name, table.timeline, int(last_row))


def _no_complete_season_error(
    table: IndexTable, any_or_all: str, season: p.Parameter
) -> TeleconnectError:
    return TeleconnectError(
        f"No year has a whole season in {any_or_all} of the series of '{table.title}'. Choose "
        f"other columns, or other months in {season.name}."
    )


def _varies(seasons: IndexTable) -> np.ndarray:
    """Return a flag for each series: whether it has two different values."""
    return np.fmax.reduce(seasons.values) > np.fmin.reduce(seasons.values)


def _constant_series_words(seasons: IndexTable) -> str:
    """Return a sentence that names the series that never change."""
    names = [f"'{name}'" for name, varies in zip(seasons.names, _varies(seasons)) if not varies]
    return f"Constant or empty in this season of '{seasons.title}': {listing(names)}."


def _no_preparation(job: Job) -> Preparation:
    """Leave the values as they are, since each fold takes its own means, trends and deviations."""
    return Preparation("none", min_valid=job[Preparing.MIN_VALID])


def _holds_only(timeline: Timeline, season: Season) -> bool:
    """Return whether the dates are one a year, or all lie in a season shorter than a year."""
    if MONTHS_IN.get(timeline.step.name) == 12:
        return True
    if is_seasonal(timeline) or season.months == 12:
        return False
    months_into_season = [(date.month - season.first) % 12 for date in timeline.dates]
    return all(months < season.months for months in months_into_season)

"""From the values of the shared parameters to stacks, fields and index tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core import seasonal
from ...core.errors import TeleconnectError
from ...core.field import Field, Source
from ...core.indices.table import IndexTable
from ...core.io.tables.raw_values import without_raw_values
from ...core.names import distinct
from ...core.prepare import Preparation
from ...core.time.parsing import parse_lags
from ...core.time.seasons import (
    are_calendar_years,
    plan_season,
    refuse_season_with_months,
    years_apart,
)
from ...core.timeline import Timeline
from ...core.units.amounts import summary_of
from ...gis.geometry.grid import Grid
from ...gis.read.area import area_weights
from ...gis.read.dating import apply_user_dates
from ...gis.read.descriptions import description_of
from ...gis.read.reader import open_raster
from ...gis.read.stack import RasterSource, Stack
from ...gis.read.tables import TableSource, read_table
from ...results.declared.options import LONGEST_LAG
from .areas import area
from .job import Job
from .month_names import languages
from .parameters import Parameter
from .result_inputs import refuse_result
from .shared import Base, Bounds, Common, Dating, Index, Period, Preparing, Stacks, Weighted


def stack(job: Job, source: RasterSource | Stack | None = None, months: bool = True) -> Stack:
    """Open and date a stack, and cut it to the run's period along with any base period.

    It still has all its steps where SEASON is set: `in_season` and `field` make the seasons.

    source: by default INPUT.
    months: whether to keep only the dates in MONTHS.
    """
    chosen_season(job)  # a refusal comes before the file is opened
    source = source or job[Common.INPUT]
    return cut_to_period(job, source, open_stack(job, source), months)


def open_stack(job: Job, source: RasterSource | Stack) -> Stack:
    """Open a stack with all its dates, dated as the user says, and protect its files."""
    stamp = job.get(Dating.STAMP, "auto")
    first_date = job.get(Dating.FIRST_DATE, "")
    if isinstance(source, Stack):
        opened = source
    else:
        if not (first_date or job.record.algorithm.TAKES_RESULTS):
            refuse_result(source)
        opened = open_raster(replace(source, stamp=stamp, progress=job.progress))
    job.protect(opened.files)
    step = job.get(Dating.STEP, "")
    return apply_user_dates(opened, first_date, step, stamp, job.progress)


def cut_to_period(
    job: Job, source: RasterSource | Stack, full_stack: Stack, months: bool = True
) -> Stack:
    """Return the part of a stack that the run uses, and record it as one of the run's inputs.

    full_stack: the source, opened with all its dates.
    months: whether to keep only the dates in MONTHS.
    """
    season = chosen_season(job)
    is_used = _dates_used(job, full_stack.timeline, season, months)
    aggregation = description_of(full_stack).aggregation
    if aggregation:
        full_stack = _as_aggregated(full_stack, season, aggregation)
    cut_stack = full_stack.take(is_used)

    job.outputs.subjects.add(cut_stack)
    if isinstance(source, RasterSource):
        stamped_source = replace(source, stamp=job.get(Dating.STAMP, "auto"))
        job.outputs.tracing.stacks.append((stamped_source, cut_stack))
    return cut_stack


def _dates_used(job: Job, timeline: Timeline, season: str, months: bool) -> np.ndarray:
    """Return a flag for each date: whether it is in the period or in the base period."""
    month_list = job.get(Period.MONTHS, "") if months else ""
    is_used = timeline.select(*_period(job), month_list)
    base_period = _base_period(job)
    if any(base_period):
        is_used |= timeline.select(*base_period, month_list, "base_")
        if season:  # a season across the end of either period needs its other months too
            rows = np.flatnonzero(is_used)
            is_used[rows[0] : rows[-1]] = True
    return is_used


def _as_aggregated(stack: Stack, season: str, statistic: str) -> Stack:
    """Allow for a stack's having been written by *Aggregate in time* with this `statistic`.

    Its years are whole calendar years, and not bare ones that could stand for any season. Only its
    sums are amounts that add up, though up to 2.0.0 its means of daily rain kept the unit mm.
    """
    if season and are_calendar_years(stack.timeline):
        plan_season(stack.timeline, season, stack.name)  # called for its refusal
    if statistic == "sum":
        return stack
    summary = summary_of(stack.units, stack.timeline.step, stack.description)
    if not summary.total:
        return stack
    return replace(stack, units=f"{stack.units} per step before aggregation")


def chosen_season(job: Job) -> str:
    """Return SEASON, or nothing if the algorithm has none. It is refused together with MONTHS."""
    season = job.get(Period.SEASON, "")
    refuse_season_with_months(season, job.get(Period.MONTHS, ""))
    return season


def in_season(job: Job, source: Source, earlier: int = 0) -> Source:
    """Return one value a year for SEASON, or the source as it is if no season is set.

    earlier: how many months to move the season back, for a stack that leads another.
    """
    return seasonal.in_season(source, chosen_season(job), earlier, job.progress)


def lag_in_steps(job: Job, lag: int) -> int:
    """Return a lag in time steps of the data that are analysed.

    With SEASON, `lag` counts months and `in_season` has moved one stack's season by it. The steps
    are then the years that remain between the two stacks.
    """
    return years_apart(lag) if chosen_season(job) else lag


def _period(job: Job) -> tuple[str, str]:
    return job[Bounds.START], job[Bounds.END]


def _base_period(job: Job) -> tuple[str, str]:
    return job.get(Base.BASE_START, ""), job.get(Base.BASE_END, "")


def named_sources(
    job: Job, stacks: Parameter[list[RasterSource]] = Stacks.INPUTS
) -> list[RasterSource]:
    """Return a list parameter's stacks with distinct names, from NAMES or else their layers."""
    sources = job[stacks]
    typed_names = job[Stacks.NAMES]
    if typed_names:
        names = [name.strip() for name in typed_names.split(",")]
        if len(names) != len(sources) or not all(names):
            raise TeleconnectError(
                f"NAMES is '{typed_names}'. Give {len(sources)} names, one for each stack."
            )
    else:
        names = [source.name for source in sources]
    return [replace(source, name=name) for source, name in zip(sources, distinct(names))]


def chosen_cells(job: Job, grid: Grid, name: str) -> np.ndarray:
    """Return a flag for each cell of the stack `name`: whether REGION, MASK and EXTENT keep it."""
    return area(job).flags(grid, name, job.progress)


def weighting(job: Job, source: Source) -> Callable[[], np.ndarray] | None:
    """Return the function that gives a stack's area weights, or None if AREA_WEIGHT is off."""
    if not job[Weighted.AREA_WEIGHT]:
        return None
    return partial(area_weights, source.grid, source.name, job.progress)


def field(job: Job, source: Source | None = None, until: float = 1, masked: bool = True) -> Field:
    """Return a stack as a field, in SEASON and prepared as the run's parameters say.

    source: by default INPUT.
    until: how far reading the field takes the progress bar, from 0 to 1.
    masked: whether to keep only the cells in REGION, MASK and EXTENT.
    """
    source = in_season(job, source or stack(job))
    is_in_area = None
    if masked:
        is_in_area = chosen_cells(job, source.grid, source.name)
    compute_weights = weighting(job, source)
    preparation = Preparation(
        method=job[Preparing.PREPROCESS],
        detrend=job[Preparing.DETREND],
        min_valid=job[Preparing.MIN_VALID],
        base=_base_period(job),
        period=_period(job),
    )
    progress = job.progress.part(0, until)
    prepared = Field(source, preparation, is_in_area, compute_weights, job.workspace, progress)
    job.outputs.tracing.fields.append(prepared)
    return prepared


def plain_field(job: Job, source: Source, until: float, method: str = "none") -> Field:
    """Return a field in the run's area, for an algorithm that decides its own preparation.

    The field is prepared by `method`. It keeps its trend, and SEASON is not applied to it.
    """
    values = {
        **job.values,
        Preparing.PREPROCESS.name: method,
        Preparing.DETREND.name: False,
        Period.SEASON.name: "",
    }
    return field(replace(job, values=values), source, until)


def table(
    job: Job,
    source: TableSource,
    columns: Sequence[str] = (),
    missing: str = "",
    dated: bool = True,
    one_season: bool = True,
) -> IndexTable:
    """Read a table of series, and log its dates.

    columns: the series to take. Without any, all are taken.
    missing: the user's codes for missing values.
    one_season: whether to refuse a yearly table that mixes seasons. A table that was read without
        this check must not be joined as it is.
    """
    series = read_table(source, missing, dated, job.progress, languages, columns)
    if one_season:
        series = series.require_one_season()
    dates = series.trimmed().timeline.describe()
    job.progress.log(f"{source.name}: {dates}.")
    return series


def compared_table(job: Job, source: TableSource) -> IndexTable:
    """Read a table of indices to search through. With SEASON, its bare years are of that season."""
    indices = chosen_series(job, source, ())
    season = chosen_season(job)
    if season and seasonal.has_bare_years(indices):
        return seasonal.seasonal_table(indices, season, progress=job.progress)
    return indices


def chosen_series(job: Job, source: TableSource, columns: Sequence[str]) -> IndexTable:
    """Read the `columns`, or with no choice, all but the raw values beside a known index."""
    series = table(job, source, columns)
    if columns:
        return series
    return without_raw_values(series, job.progress)


def index(job: Job) -> IndexTable:
    """Read the INDEX_FIELDS of INDEX, and record them as the run's index."""
    series = chosen_series(job, job[Index.INDEX], job[Index.INDEX_FIELDS])
    job.outputs.subjects.add_index(series)
    return job.outputs.tracing.index(series)


def within_period(job: Job, series: IndexTable, months: str = "") -> IndexTable:
    """Return a table's rows from START to END, and of the `months` if any are listed."""
    series = series.trimmed()
    is_in_period = series.timeline.select(*_period(job), months)
    return series.take(is_in_period)


def lags(job: Job, parameter: Parameter[str], with_season: str = "years") -> list[int]:
    """Return the lags that a parameter lists.

    with_season: the unit that they count if SEASON is set, as in `shared.lags`. It is logged.
    """
    numbers = parse_lags(job[parameter], LONGEST_LAG)
    if chosen_season(job) and any(numbers):
        job.progress.log(f"With SEASON, {parameter.name} counts {with_season}.")
    return numbers

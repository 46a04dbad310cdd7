"""From the values of the shared parameters to stacks, fields and index tables."""

from __future__ import annotations

from collections.abc import Sequence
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
from ...core.units.amounts import summary_of
from ...gis.geometry.grid import Grid
from ...gis.read.area import area_weights
from ...gis.read.dating import apply_user_dates
from ...gis.read.descriptions import description_of
from ...gis.read.reader import open_raster
from ...gis.read.stack import RasterSource, Stack
from ...gis.read.tables import TableSource, read_table
from .areas import area
from .job import Job
from .month_names import languages
from .parameters import Parameter
from .shared import (
    LONGEST_LAG,
    Base,
    Bounds,
    Common,
    Dating,
    Index,
    Period,
    Preparing,
    Stacks,
    Weighted,
)


def stack(job: Job, source: RasterSource | Stack | None = None, months: bool = True) -> Stack:
    """By default INPUT. It is dated, and cut to the period along with any base period.

    It still has all its steps where SEASON is set: `in_season` and `field` make the seasons.
    """
    season_asked(job)  # a refusal comes before the file is opened
    source = source or job[Common.INPUT]
    return cut_to_period(job, source, whole_stack(job, source), months)


def whole_stack(job: Job, source: RasterSource | Stack) -> Stack:
    """Dated, and with all its dates."""
    stamp = job.get(Dating.STAMP, "auto")
    whole = (
        source
        if isinstance(source, Stack)
        else open_raster(replace(source, stamp=stamp, progress=job.progress))
    )
    job.protect(whole.files)
    return apply_user_dates(
        whole, job.get(Dating.FIRST_DATE, ""), job.get(Dating.STEP, ""), stamp, job.progress
    )


def cut_to_period(
    job: Job, source: RasterSource | Stack, whole: Stack, months: bool = True
) -> Stack:
    """The part of a source's `whole_stack` that the run uses, which is recorded as its input."""
    season = season_asked(job)
    stamp = job.get(Dating.STAMP, "auto")
    listed = job.get(Period.MONTHS, "") if months else ""
    chosen = whole.timeline.select(*_period(job), listed)
    if any(_base(job)):
        chosen |= whole.timeline.select(*_base(job), listed, "base_")
        if season:  # a season across the end of either period needs its other months too
            first, last = np.flatnonzero(chosen)[[0, -1]]
            chosen[first:last] = True
    aggregation = description_of(whole).aggregation
    if aggregation:
        whole = _as_aggregated(whole, season, aggregation)
    job.outputs.subjects.add(own := whole.take(chosen))
    if isinstance(source, RasterSource):
        job.outputs.tracing.stacks.append((replace(source, stamp=stamp), own))
    return own


def _as_aggregated(stack: Stack, season: str, statistic: str) -> Stack:
    """What *Aggregate in time* wrote has whole years, not bare ones, and only its sums add up.

    Up to 2.0.0, its means of daily rain kept the unit mm.
    """
    if season and are_calendar_years(stack.timeline):
        plan_season(stack.timeline, season, stack.name)
    summed = statistic == "sum"
    if summed or not summary_of(stack.units, stack.timeline.step, stack.description).total:
        return stack
    return replace(stack, units=f"{stack.units} per step before aggregation")


def season_asked(job: Job) -> str:
    """SEASON, where the algorithm has it. It is refused together with MONTHS."""
    season = job.get(Period.SEASON, "")
    refuse_season_with_months(season, job.get(Period.MONTHS, ""))
    return season


def in_season(job: Job, source: Source, earlier: int = 0) -> Source:
    """With SEASON, one value a year, for the months so many `earlier`. Otherwise the source."""
    return seasonal.in_season(source, season_asked(job), earlier, job.progress)


def lag_in_steps(job: Job, lag: int) -> int:
    """For two stacks that are `in_season` a `lag` apart, the years that remain between them."""
    return years_apart(lag) if season_asked(job) else lag


def _period(job: Job) -> tuple[str, str]:
    return job[Bounds.START], job[Bounds.END]


def _base(job: Job) -> tuple[str, str]:
    return job.get(Base.BASE_START, ""), job.get(Base.BASE_END, "")


def named_sources(
    job: Job, stacks: Parameter[list[RasterSource]] = Stacks.INPUTS
) -> list[RasterSource]:
    sources, typed = job[stacks], job[Stacks.NAMES]
    names = [name.strip() for name in typed.split(",")] if typed else []
    if names and (len(names) != len(sources) or not all(names)):
        raise TeleconnectError(
            f"NAMES is '{typed}'. Give {len(sources)} names, one for each stack."
        )
    names = distinct(names or [source.name for source in sources])
    return [replace(source, name=name) for source, name in zip(sources, names)]


def chosen_cells(job: Job, grid: Grid, name: str) -> np.ndarray:
    return area(job).flags(grid, name, job.progress)


def field(job: Job, source: Source | None = None, until: float = 1, masked: bool = True) -> Field:
    """By default INPUT, in its area and SEASON. Reading it takes the progress bar up to `until`."""
    source = in_season(job, source or stack(job))
    steps = job[Preparing.PREPROCESS], job[Preparing.DETREND], job[Preparing.MIN_VALID]
    keep = chosen_cells(job, source.grid, source.name) if masked else None
    weigh = partial(area_weights, source.grid, source.name, job.progress)
    made = Field(
        source,
        Preparation(*steps, _base(job), _period(job)),
        keep,
        weigh if job[Weighted.AREA_WEIGHT] else None,
        job.workspace,
        job.progress.part(0, until),
    )
    job.outputs.tracing.fields.append(made)
    return made


def table(
    job: Job,
    source: TableSource,
    columns: Sequence[str] = (),
    missing: str = "",
    dated: bool = True,
    one_season: bool = True,
) -> IndexTable:
    """Without `one_season` a yearly table may mix seasons, and must not be joined as it is."""
    found = read_table(source, missing, dated, job.progress, languages, columns)
    found = found.require_one_season() if one_season else found
    job.progress.log(f"{source.name}: {found.trimmed().timeline.describe()}.")
    return found


def compared_table(job: Job, source: TableSource) -> IndexTable:
    """A table of indices to search through. With SEASON, its bare years are of that season."""
    indices = table(job, source)
    if (season := season_asked(job)) and seasonal.has_bare_years(indices):
        return seasonal.seasonal_table(indices, season, progress=job.progress)
    return indices


def chosen_series(job: Job, source: TableSource, columns: Sequence[str]) -> IndexTable:
    """The `columns`, or with no choice all but the raw values that stand beside a known index."""
    series = table(job, source, columns)
    return series if columns else without_raw_values(series, job.progress)


def index(job: Job) -> IndexTable:
    return job.outputs.tracing.index(chosen_series(job, job[Index.INDEX], job[Index.INDEX_FIELDS]))


def within_period(job: Job, whole: IndexTable, months: str = "") -> IndexTable:
    whole = whole.trimmed()
    return whole.take(whole.timeline.select(*_period(job), months))


def lags(job: Job, parameter: Parameter[str], with_season: str = "years") -> list[int]:
    """`with_season` is what they count with SEASON, as in `shared.lags`."""
    numbers = parse_lags(job[parameter], LONGEST_LAG)
    if season_asked(job) and any(numbers):
        job.progress.log(f"With SEASON, {parameter.name} counts {with_season}.")
    return numbers


def plain_field(job: Job, source: Source, until: float, method: str = "none") -> Field:
    """Within MASK and EXTENT, with its trend, for an algorithm that decides its own preparation."""
    settings: dict[str, object] = {Preparing.PREPROCESS.name: method, Preparing.DETREND.name: False}
    settings[Period.SEASON.name] = ""
    return field(replace(job, values={**job.values, **settings}), source, until)

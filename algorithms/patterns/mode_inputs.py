"""The reading of a decomposition's fields, lags and indices."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.decomposition.covariance import reserve_matrix
from ...core.decomposition.images import reserve_images
from ...core.decomposition.lagged import (
    check_lags,
    lagged_copies,
    select_lagged_months,
    with_lagged_response,
)
from ...core.decomposition.stability import Resampling
from ...core.field import Field, on_common_dates
from ...core.indices.season_values import moving_seasons
from ...core.indices.table import IndexTable
from ...core.methods.tmode import refuse_saving
from ...core.runtime.progress import Progress
from ...core.series import Series
from ...gis.read.stack import RasterSource
from ..framework import inputs
from ..framework.job import Job
from ..framework.shared import Period
from .mode_parameters import ModeOutputs, ModeParameters, Variants

_READING_END = 0.3  # of the progress bar
_FITTING_END = 0.7


def in_t_mode(job: Job) -> bool:
    """Tell whether the run is in T-mode. If so, a modes file is refused."""
    is_t_mode = job.get(Variants.ORIENTATION, "S") == "T"
    if is_t_mode and job.outputs.wants(ModeOutputs.MODES):
        refuse_saving()
    return is_t_mode


def chosen_lags(job: Job) -> list[int]:
    """Read and check the lags at which the field is copied."""
    lags = inputs.lags(job, Variants.LAG)
    check_lags(lags)
    return lags


def field_for_lags(job: Job, lags: Sequence[int], source: RasterSource | None = None) -> Field:
    """Prepare a field on the months of the components, and on those that the lags reach."""
    stack = inputs.stack(job, source, months=False)
    return inputs.field(job, select_lagged_months(stack, lags, job[Period.MONTHS]))


def join_with_lags(job: Job, members: Sequence[Series], lags: Sequence[int]) -> Series:
    """Join the fields' series, and their lagged copies, along the cells."""
    count = job[ModeParameters.COUNT]
    return lagged_copies(members, lags, job[Period.MONTHS], count, job.progress.still())


def resampling(job: Job) -> Resampling:
    """Return the settings of the test of stability."""
    return Resampling(job[ModeParameters.RESAMPLES], job[ModeParameters.SEED])


def fitting_progress(job: Job) -> Progress:
    """Return the part of the progress bar between the reading and the writing."""
    return job.progress.part(_READING_END, _FITTING_END)


def load(
    job: Job, fields: Sequence[Field], response_lag: int = 0, matrices: int = 2
) -> tuple[list[Series], list[IndexTable]]:
    """Read the fields on their common dates, and the indices to compare the components with.

    Too small a memory budget, and an index that cannot be joined, are refused before the fit.

    response_lag: by how many steps the last field comes after the others.
    matrices: how many matrices of dates × dates the method holds at once.
    """
    unlagged_fields = fields[:-1] if response_lag else fields
    sources = on_common_dates([field.source for field in unlagged_fields])
    date_count = len(sources[0].timeline)
    count = job[ModeParameters.COUNT]
    if in_t_mode(job):
        reserve_images(job.workspace, date_count, count)
    else:
        reserve_matrix(job.workspace, date_count, count, matrices)
    members = with_lagged_response(fields, response_lag, job.progress.part(0, _READING_END))

    tables = [inputs.compared_table(job, source) for source in job[ModeParameters.INDICES]]
    dates = members[0].timeline
    for table in tables:
        # The result is not needed: this raises if the table cannot be joined to those dates.
        moving_seasons(table, dates).lagged(dates, fields[0].name, [0])
    return members, tables

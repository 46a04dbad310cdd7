"""EOMSAP's inputs as levels, on one grid and one run of dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.dates.joins import Join
from ...core.eomsap.chance import Sample
from ...core.eomsap.events import Events
from ...core.eomsap.fields import PackedField
from ...core.eomsap.inputs import index_events, packed_levels
from ...core.eomsap.shifts import Shifts
from ...core.errors import TeleconnectError
from ...core.field import Field, on_common_dates
from ...core.indices.table import IndexTable
from ...core.prepare import Preparation
from ...core.runtime.progress import Progress
from ...gis.read.regrid import regridded, typical_area
from ...gis.read.stack import RasterSource, Stack
from ..framework import inputs
from ..framework.job import Job
from ..framework.shared import Index, Preparing
from .association_parameters import (
    LEVELS_KEY,
    Mining,
    chosen_shifts,
    one_series,
)


@dataclass(frozen=True, eq=False)
class Levels:
    """`field` is the first variable's, for its grid, dates and weights.

    The `steady` levels are those for the test against chance, on the cells of the `sample`.
    """

    field: Field
    names: Sequence[str]
    variables: Sequence[PackedField]
    core: Events | PackedField
    shifts: Shifts | None
    sample: Sample
    steady: Sequence[PackedField]
    steady_core: np.ndarray | PackedField


def read_levels(job: Job, core_stack: RasterSource | None, lag: int, progress: Progress) -> Levels:
    if bool(job[Index.INDEX]) == bool(core_stack):
        raise TeleconnectError(
            "Events need one source. Give either an INDEX table or a CORE stack."
        )
    sources = [s for s in inputs.named_sources(job) if not core_stack or s.uri != core_stack.uri]
    if not sources:
        raise TeleconnectError("INPUTS holds only the CORE stack. Add at least one other variable.")
    opened = [inputs.stack(job, source) for source in filter(None, (*sources, core_stack))]
    shared = on_common_dates(opened, progress, len(sources) if core_stack else 0)
    if core_stack and lag:
        names = shared[0].name, core_stack.name
        progress.log(
            f"For the events, {Join(shared[0].timeline, shared[-1].timeline, names, [lag]).words()}"
        )
    stacks = _on_coarsest_grid(shared, progress)
    core: Events | PackedField
    steady_core: np.ndarray | PackedField
    if not core_stack:
        index = one_series(inputs.index(job), "INDEX_FIELDS")
        preparation = Preparation(job[Preparing.PREPROCESS], job[Preparing.DETREND])
        core, stacks = index_events(
            index, stacks, preparation, job[Mining.INDEX_SIGMA], lag, progress
        )
        steady_core = core.levels
        name = core.name + f" lag {lag}" * bool(lag)
        used = IndexTable(index.title, stacks[0].timeline, [name], core.values[:, None])
        job.outputs.tracing.index(used, core.levels.tolist())
    field, shares = (
        inputs.field(job, stacks[0]),
        (progress.share(n, len(stacks)) for n in range(len(stacks))),
    )
    quantized = any(LEVELS_KEY in stack.metadata for stack in stacks[: len(sources)])
    shifts = chosen_shifts(job, stacks[0].timeline, quantized)
    if shifts and shifts.obstacle:
        progress.warn("The maps are therefore empty. RESAMPLES = 0 maps all patterns, untested.")
    sample = Sample.of(field.keep, field.grid.size, job[Mining.SEED])
    tested = sample.cells if shifts and not shifts.obstacle else ()
    if len(tested) and sample.scale > 1:
        progress.log(f"The test takes {len(tested):,} evenly spread cells of {field.size:,}.")

    for whole, stack in zip(opened, stacks):
        steps = Preparation("none") if LEVELS_KEY in stack.metadata else field.preparation
        taken = replace(field, source=stack, preparation=steps)
        job.outputs.tracing.analysed(taken, whole, _resampling(whole))

    def packed(stack: Stack, sigma: float, lag: int) -> tuple[PackedField, PackedField]:
        own = replace(field, source=stack, progress=next(shares))
        return packed_levels(own, sigma, lag, LEVELS_KEY in stack.metadata, tested)

    if core_stack:
        core, steady_core = packed(stacks[-1], job[Mining.INDEX_SIGMA], lag)
    variables, steady = zip(*(packed(one, job[Mining.SIGMA], 0) for one in stacks[: len(sources)]))
    return Levels(
        field,
        [source.name for source in sources],
        variables,
        core,
        shifts,
        sample,
        steady,
        steady_core,
    )


def _on_coarsest_grid(stacks: Sequence[Stack], progress: Progress) -> list[Stack]:
    coarsest = max(stacks, key=lambda stack: round(np.log(typical_area(stack.grid)), 2))
    for stack in stacks:
        if not stack.grid.matches(coarsest.grid):
            progress.log(
                f"{stack.name} is regridded to the coarsest grid, that of {coarsest.name}: "
                f"{coarsest.grid.describe()}."
            )
    return [regridded(stack, coarsest.grid, _resampling(stack), progress) for stack in stacks]


def _resampling(stack: Stack) -> str:
    return "nearest" if LEVELS_KEY in stack.metadata else "auto"

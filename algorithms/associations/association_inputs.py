"""EOMSAP's inputs as levels, on one grid and one run of dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.dates.joins import Join
from ...core.eomsap.events import Events
from ...core.eomsap.search import Levels, Search, levels_of
from ...core.errors import TeleconnectError
from ...core.field import on_common_dates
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
    one_series,
)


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
    index = None if core_stack else one_series(inputs.index(job), "INDEX_FIELDS")
    preparation = Preparation(job[Preparing.PREPROCESS], job[Preparing.DETREND])
    sigmas = job[Mining.SIGMA], job[Mining.INDEX_SIGMA]
    search = Search(preparation, *sigmas, lag, job[Mining.RESAMPLES], job[Mining.SEED])
    quantized = [LEVELS_KEY in stack.metadata for stack in stacks]
    levels = levels_of(stacks, index, partial(inputs.field, job), search, progress, quantized)
    field, core = levels.field, levels.core
    if index and isinstance(core, Events):
        name = core.name + f" lag {lag}" * bool(lag)
        used = IndexTable(index.title, field.source.timeline, [name], core.values[:, None])
        job.outputs.tracing.index(used, core.levels.tolist())
    for whole, source, is_levels in zip(opened, levels.sources, quantized):
        steps = Preparation("none") if is_levels else field.preparation
        taken = replace(field, source=source, preparation=steps)
        job.outputs.tracing.analysed(taken, whole, _resampling(whole))
    return levels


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

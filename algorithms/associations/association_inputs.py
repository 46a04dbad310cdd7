"""EOMSAP's inputs as levels, on one grid and one run of dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import on_common_dates
from ...core.indices.catalogue import Identity
from ...core.indices.phase_names import phase_names
from ...core.indices.table import IndexTable
from ...core.methods.eomsap.events import Events
from ...core.methods.eomsap.search import Levels, SearchSettings, quantize_sources
from ...core.prepare import Preparation
from ...core.runtime.progress import Progress
from ...core.time.joins import Join
from ...gis.read.regrid import regridded, typical_area
from ...gis.read.stack import RasterSource, Stack
from ..framework import inputs
from ..framework.job import Job
from ..framework.shared import Index, Preparing
from .association_parameters import (
    LEVELS_KEY,
    Mining,
    named_events,
    one_series,
    typed_names,
)


def read_levels(
    job: Job, core_stack: RasterSource | None, lag: int, progress: Progress
) -> tuple[Levels, dict[int, str]]:
    """The levels, and the words for the events +1 and -1."""
    if bool(job[Index.INDEX]) == bool(core_stack):
        raise TeleconnectError(
            "Events need one source. Give either an INDEX table or a CORE stack."
        )
    sources = [s for s in inputs.named_sources(job) if not core_stack or s.uri != core_stack.uri]
    if not sources:
        raise TeleconnectError("INPUTS holds only the CORE stack. Add at least one other variable.")
    opened = [inputs.stack(job, source) for source in filter(None, (*sources, core_stack))]
    if inputs.season_asked(job) and any(LEVELS_KEY in stack.metadata for stack in opened):
        raise TeleconnectError(
            "Levels cannot be averaged over SEASON. Give the stacks as they were before they were "
            "quantized, or quantize them with that SEASON and leave it empty here."
        )
    in_season = [inputs.in_season(job, stack) for stack in _on_coarsest_grid(opened, progress)]
    stacks = on_common_dates(in_season, progress, len(sources) if core_stack else 0)
    if core_stack and lag:
        names = stacks[0].name, core_stack.name
        progress.log(
            f"For the events, {Join(stacks[0].timeline, stacks[-1].timeline, names, [lag]).words()}"
        )
    index = None if core_stack else one_series(inputs.index(job), "INDEX_FIELDS")
    preparation = Preparation(job[Preparing.PREPROCESS], job[Preparing.DETREND])
    sigmas = job[Mining.SIGMA], job[Mining.INDEX_SIGMA]
    search = SearchSettings(preparation, *sigmas, lag, job[Mining.RESAMPLES], job[Mining.SEED])
    quantized = [LEVELS_KEY in stack.metadata for stack in opened]
    levels = quantize_sources(
        stacks, index, partial(inputs.field, job), search, progress, quantized
    )
    field, core = levels.field, levels.core
    if index and isinstance(core, Events):
        name = core.name + f" lag {lag}" * bool(lag)
        used = IndexTable(index.title, field.source.timeline, [name], core.values[:, None])
        job.outputs.tracing.index(used, core.levels.tolist())
    for whole, source, is_levels in zip(opened, levels.sources, quantized):
        steps = Preparation("none") if is_levels else field.preparation
        taken = replace(field, source=source, preparation=steps)
        job.outputs.tracing.analysed(taken, whole, _resampling(whole))
    if index:
        return levels, named_events(job, index, index.names[0])
    typed = typed_names(job)
    if typed == ("El Niño", "La Niña"):  # once the defaults, so saved models hold them
        typed = ("", "")
    return levels, phase_names(opened[-1].name, Identity(), typed)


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

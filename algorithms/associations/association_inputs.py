"""EOMSAP's inputs as levels, on one grid and one run of dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import Source, on_common_dates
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
from .association_parameters import LEVELS_KEY, Mining, named_events, one_series, typed_names

# Saved models hold these as the names of the events, whatever their core stack is of.
_SAVED_MODEL_NAMES = ("El Niño", "La Niña")


def read_levels(
    job: Job, core_stack: RasterSource | None, lag: int, progress: Progress
) -> tuple[Levels, dict[int, str], str]:
    """Quantize the variables and the events, name the events +1 and -1, and tell the lag's unit.

    core_stack: the stack whose cells each have their own events, or None to take them from INDEX.
    lag: by how many steps the events come before the variables.
    """
    if bool(job[Index.INDEX]) == bool(core_stack):
        raise TeleconnectError(
            "Events need one source. Give either an INDEX table or a CORE stack."
        )
    stacks = _open_stacks(job, core_stack)
    aligned = _align(job, stacks, core_stack, lag, progress)
    index = None
    if not core_stack:
        index = one_series(inputs.index(job), "INDEX_FIELDS")

    search = SearchSettings(
        preparation=Preparation(job[Preparing.PREPROCESS], job[Preparing.DETREND]),
        sigma=job[Mining.SIGMA],
        index_sigma=job[Mining.INDEX_SIGMA],
        lag=lag,
        resamples=job[Mining.RESAMPLES],
        seed=job[Mining.SEED],
    )
    quantized = [_is_quantized(stack) for stack in stacks]
    levels = quantize_sources(
        aligned, index, partial(inputs.field, job), search, progress, quantized
    )

    if index:
        _trace_events(job, levels, index, lag)
    _trace_stacks(job, levels, stacks)
    lag_step = levels.field.source.timeline.step.name
    if not index:
        return levels, _core_event_names(job, stacks[-1]), lag_step
    if inputs.chosen_season(job) and index.timeline.step.name != "year":
        lag_step = "month"
    return levels, named_events(job, index, index.names[0]), lag_step


def _open_stacks(job: Job, core_stack: RasterSource | None) -> list[Stack]:
    """Open the variables, and after them any core stack, which does not count as a variable."""
    sources = inputs.named_sources(job)
    if core_stack:
        sources = [source for source in sources if source.uri != core_stack.uri]
    if not sources:
        raise TeleconnectError("INPUTS holds only the CORE stack. Add at least one other variable.")
    if core_stack:
        sources.append(core_stack)
    stacks = [inputs.stack(job, source) for source in sources]
    if inputs.chosen_season(job) and any(map(_is_quantized, stacks)):
        raise TeleconnectError(
            "Levels cannot be averaged over SEASON. Give the stacks as they were before they were "
            "quantized, or quantize them with that SEASON and leave it empty here."
        )
    return stacks


def _align(
    job: Job, stacks: Sequence[Stack], core_stack: RasterSource | None, lag: int, progress: Progress
) -> list[Source]:
    """Bring the stacks to one grid, to any season, and to their common dates."""
    on_one_grid = _on_coarsest_grid(stacks, progress)
    in_season = [inputs.in_season(job, stack) for stack in on_one_grid]
    leader = len(stacks) - 1 if core_stack else 0
    aligned = on_common_dates(in_season, progress, leader)
    if core_stack and lag:
        names = (aligned[0].name, core_stack.name)
        join = Join(aligned[0].timeline, aligned[-1].timeline, names, [lag])
        progress.log(f"For the events, {join.words()}")
    return aligned


def _on_coarsest_grid(stacks: Sequence[Stack], progress: Progress) -> list[Stack]:
    coarsest = max(stacks, key=_coarseness)
    for stack in stacks:
        if not stack.grid.matches(coarsest.grid):
            progress.log(
                f"{stack.name} is regridded to the coarsest grid, that of {coarsest.name}: "
                f"{coarsest.grid.describe()}."
            )
    return [regridded(stack, coarsest.grid, _resampling(stack), progress) for stack in stacks]


def _coarseness(stack: Stack) -> float:
    """Rank a grid by its cells' area. The rounding lets the first of two near equals win."""
    return round(np.log(typical_area(stack.grid)), 2)


def _is_quantized(stack: Stack) -> bool:
    return LEVELS_KEY in stack.metadata


def _resampling(stack: Stack) -> str:
    """Choose how to regrid a stack. Levels are classes, so they must not be averaged."""
    return "nearest" if _is_quantized(stack) else "auto"


def _trace_events(job: Job, levels: Levels, index: IndexTable, lag: int) -> None:
    """Record the index as it was used, with its events, for the outputs' descriptions."""
    events = levels.core
    if not isinstance(events, Events):
        return
    name = f"{events.name} lag {lag}" if lag else events.name
    dates = levels.field.source.timeline
    identities = {name: index.identities[index.names[0]]}
    table = IndexTable(index.title, dates, [name], events.values[:, None], identities=identities)
    job.outputs.tracing.index(table, events.levels.tolist())


def _trace_stacks(job: Job, levels: Levels, stacks: Sequence[Stack]) -> None:
    """Record the dates and the preparation of each stack. Levels are taken as they are."""
    for stack, source in zip(stacks, levels.sources):
        preparation = Preparation("none") if _is_quantized(stack) else levels.field.preparation
        field = replace(levels.field, source=source, preparation=preparation)
        job.outputs.tracing.analysed(field, stack, _resampling(stack))


def _core_event_names(job: Job, core_stack: Stack) -> dict[int, str]:
    names = typed_names(job)
    if names == _SAVED_MODEL_NAMES:
        names = ("", "")
    return phase_names(core_stack.name, Identity(), names)

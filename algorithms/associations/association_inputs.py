"""EOMSAP's inputs as levels, on one grid and one run of dates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.eomsap.events import Events, classify
from ...core.eomsap.fields import PackedField
from ...core.eomsap.levels import quantize
from ...core.errors import TeleconnectError
from ...core.prepare import Preparation
from ...core.runtime.blocks import RawBlock
from ...core.runtime.progress import Progress
from ...gis.read.area import Field, on_common_dates
from ...gis.read.regrid import regridded, typical_area
from ...gis.read.stack import Stack
from ..framework import inputs as common
from ..framework.job import Job
from .association_parameters import LEVELS_KEY, one_series


@dataclass(frozen=True, eq=False)
class Levels:
    """`field` is the first variable's, for its grid, dates and weights."""

    field: Field
    names: Sequence[str]
    variables: Sequence[PackedField]
    core: Events | PackedField


def read_levels(job: Job, progress: Progress) -> Levels:
    if bool(job["INDEX"]) == bool(job["CORE"]):
        raise TeleconnectError(
            "Events need one source. Give either an INDEX table or a CORE stack."
        )
    sources = [
        one for one in common.named_inputs(job) if not job["CORE"] or one.uri != job["CORE"].uri
    ]
    if not sources:
        raise TeleconnectError("INPUTS holds only the CORE stack. Add at least one other variable.")
    stacks = [job.stack(source) for source in (*sources, *([job["CORE"]] if job["CORE"] else []))]
    stacks = _on_coarsest_grid(on_common_dates(stacks, progress), progress)
    core: Events | PackedField
    if job["INDEX"]:
        index = one_series(job.index(job["INDEX"], job["INDEX_FIELDS"]), "INDEX_FIELDS")
        values = index.on(stacks[0].timeline, stacks[0].name, job["LAG"])[:, 0]
        stacks = [stack.take(~np.isnan(values)) for stack in stacks]
        if np.isnan(values).any():
            progress.log(
                f"Using the dates that the index also has: {stacks[0].timeline.describe()}."
            )
        core = classify(
            index.names[0], values[~np.isnan(values)], job["INDEX_SIGMA"], None, progress
        )
        core.require_some()
    field = common.field(job, stacks[0])
    parts = [progress.share(number, len(stacks)) for number in range(len(stacks))]
    if job["CORE"]:
        core = _packed(replace(field, stack=stacks.pop()), job["INDEX_SIGMA"], job["LAG"], parts[0])
    variables = [
        _packed(replace(field, stack=s), job["SIGMA"], 0, part)
        for s, part in zip(stacks, parts[-len(stacks) :])
    ]
    return Levels(field, [source.name for source in sources], variables, core)


def _on_coarsest_grid(stacks: Sequence[Stack], progress: Progress) -> list[Stack]:
    coarsest = max(stacks, key=lambda stack: round(np.log(typical_area(stack.grid)), 2))
    for stack in stacks:
        if not stack.grid.matches(coarsest.grid):
            progress.log(
                f"{stack.name} is regridded to the coarsest grid, that of {coarsest.name}: "
                f"{coarsest.grid.describe()}."
            )
    return [
        regridded(s, coarsest.grid, "nearest" if LEVELS_KEY in s.metadata else "auto", progress)
        for s in stacks
    ]


def _packed(field: Field, sigma: float, lag: int, progress: Progress) -> PackedField:
    """Each date holds the level of `lag` steps before. Wholly empty dates stay, as gaps."""
    timeline, ready = field.stack.timeline, LEVELS_KEY in field.stack.metadata
    if ready:
        progress.log(f"{field.name} is already quantized, and is used as it is.")
        field = replace(field, preparation=Preparation("none", False, field.preparation.min_valid))
    prepared = field.prepared(progress)
    rows = prepared.timeline.rows_at(timeline.ticks - lag * timeline.step.stride)
    if (rows < 0).all():
        raise TeleconnectError(
            f"At LAG = {lag} no dates of '{field.name}' are left. Use a shorter lag."
        )

    def blocks() -> Iterator[RawBlock]:
        for block in prepared:
            levels = (np.rint(block.values) if ready else quantize(block.values, sigma))[rows]
            levels[rows < 0] = np.nan
            yield block.cells, levels

    return PackedField(blocks(), field.grid.size, field.workspace)

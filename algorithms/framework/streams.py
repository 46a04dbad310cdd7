"""Rasters that are written block by block: within the budget, and in enough precision."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ...core.runtime.blocks import RawBlock
from ...gis.write.writer import RasterPlan
from .job import Job
from .styles import RasterStyle

Look = tuple[RasterPlan, RasterStyle, str]  # with the layer's title
_SINGLE = (1e-29, 1e29)  # float32's range, less a margin for the blocks that follow the first


def write_streams(
    job: Job,
    rasters: Mapping[str, Look],
    blocks: Iterable[tuple[np.ndarray, Mapping[str, np.ndarray]]],
    with_units: Collection[str] = (),
) -> None:
    """Those `with_units` become float64 if their first block is too large or small for float32."""
    wanted = {name: look for name, look in rasters.items() if job.outputs.wants(name)}
    if not wanted:
        return
    bands = sum(len(plan.bands) for plan, _, _ in wanted.values())
    _require_rows(job, [plan for plan, _, _ in wanted.values()])
    blocks = iter(blocks)
    first = list(islice(blocks, 1))
    for name, (plan, style, title) in wanted.items():
        if name in with_units and not all(_fit_single(values[name]) for _, values in first):
            plan = replace(plan, dtype=np.float64)
        wanted[name] = (replace(plan, share=len(plan.bands) / bands), style, title)
    _require_rows(job, [plan for plan, _, _ in wanted.values()])  # again, as some may have doubled
    job.outputs.streams(wanted, chain((first.pop() for _ in range(len(first))), blocks))


def write_stream(
    job: Job, name: str, look: Look, blocks: Iterable[RawBlock], with_units: bool = False
) -> None:
    named = ((cells, {name: values}) for cells, values in blocks)
    write_streams(job, {name: look}, named, [name] if with_units else [])


def _require_rows(job: Job, plans: Sequence[RasterPlan]) -> None:
    """A writer holds at least one row of the grid in every band."""
    bands, columns = sum(len(plan.bands) for plan in plans), plans[0].grid.columns
    size = sum(len(plan.bands) * max(np.dtype(plan.dtype).itemsize, 4) for plan in plans) * columns
    what = f"writing {bands:,} bands of {columns:,} columns"
    job.workspace.require(size, what, "ask for fewer dates, series or outputs")


def _fit_single(values: np.ndarray) -> bool:
    size = float(np.fmax.reduce(np.abs(values), axis=None, initial=0))
    return size == 0 or _SINGLE[0] < size < _SINGLE[1]

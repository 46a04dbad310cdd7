"""Rasters that are written block by block, in a precision that holds their values."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from ..core.blocks import RawBlock
from ..gis.writer import RasterPlan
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
    blocks = iter(blocks)
    first = list(islice(blocks, 1))
    for name, (plan, style, title) in wanted.items():
        if name in with_units and not all(_fit_single(values[name]) for _, values in first):
            wanted[name] = (replace(plan, dtype=np.float64), style, title)
    job.outputs.streams(wanted, chain((first.pop() for _ in range(len(first))), blocks))


def write_stream(
    job: Job, name: str, look: Look, blocks: Iterable[RawBlock], with_units: bool = False
) -> None:
    named = ((cells, {name: values}) for cells, values in blocks)
    write_streams(job, {name: look}, named, [name] if with_units else [])


def _fit_single(values: np.ndarray) -> bool:
    size = float(np.fmax.reduce(np.abs(values), axis=None, initial=0))
    return size == 0 or _SINGLE[0] < size < _SINGLE[1]

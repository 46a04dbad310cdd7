"""From fields and an index to the levels that are mined."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..errors import TeleconnectError
from ..field import Field, S
from ..indices.table import IndexTable
from ..prepare import Preparation
from ..runtime.blocks import Block, RawBlock
from ..runtime.progress import Progress
from .events import Events, classify
from .fields import PackedField
from .levels import quantize


def index_events(
    index: IndexTable, sources: Sequence[S], sigma: float, lag: int, progress: Progress
) -> tuple[Events, list[S]]:
    """The events of an index `lag` steps earlier, and the `sources` on the dates that have one.

    The sources must be on the same dates. `sigma` is in standard deviations of the index.
    """
    values = index.values_for(sources[0].timeline, sources[0].name, lag, progress)[:, 0]
    present = ~np.isnan(values)
    shared = [source.take(present) for source in sources]
    if not present.all():
        progress.log(f"Using the dates that the index also has: {shared[0].timeline.describe()}.")
    events = classify(index.names[0], values[present], sigma, None, progress)
    events.require_some()
    return events, shared


def packed_levels(field: Field, sigma: float, lag: int, quantized: bool = False) -> PackedField:
    """A field as levels, with each date holding that of `lag` steps before.

    `sigma` is in each cell's standard deviations. A field that is `quantized` already is taken as
    it is. Wholly empty dates stay, as gaps.
    """
    if quantized:
        field.progress.log(f"{field.name} is already quantized, and is used as it is.")
        field = replace(field, preparation=Preparation("none", False, field.preparation.min_valid))
    dates = field.source.timeline
    rows = field.timeline.rows_at(dates.ticks - lag * dates.step.stride)
    if (rows < 0).all():
        raise TeleconnectError(
            f"At `lag` = {lag} no dates of '{field.name}' are left. Use a shorter lag."
        )
    blocks = field.map(partial(_levels, rows, None if quantized else sigma))
    return PackedField(blocks, field.grid.size, field.workspace)


def _levels(rows: np.ndarray, sigma: float | None, block: Block) -> RawBlock:
    levels = (np.rint(block.values) if sigma is None else quantize(block.values, sigma))[rows]
    levels[rows < 0] = np.nan
    return block.cells, levels

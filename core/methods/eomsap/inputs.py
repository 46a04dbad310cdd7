"""From fields and an index to the levels that are mined."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import TeleconnectError
from ...field import Field, S
from ...indices.season_values import moving_seasons
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime.blocks import Block
from ...runtime.progress import Progress
from ...timeline import Timeline
from .events import Events, classify, prepared_index
from .fields import PackedField, chunks
from .levels import DateSets, Steadying, quantize
from .trends import NO_TREND, EventTrend

_CELLS_FOR_TREND = 500


def index_events(
    index: IndexTable,
    sources: Sequence[S],
    preparation: Preparation,
    sigma: float,
    lag: int,
    progress: Progress,
) -> tuple[Events, list[S]]:
    """The events of an index `lag` steps earlier, and the `sources` on the dates that have one.

    The sources must be on the same dates. `sigma` is in standard deviations of the index, once it
    has lost what the `preparation` takes from them.
    """
    index = moving_seasons(index.trimmed(), sources[0].timeline, progress)
    values = index.values_for(sources[0].timeline, sources[0].name, lag, progress)[:, 0]
    present = ~np.isnan(values)
    shared = [source.take(present) for source in sources]
    if not present.all():
        progress.log(f"Using the dates that the index also has: {shared[0].timeline.describe()}.")
    name = index.names[0]
    values = prepared_index(name, values[present], shared[0].timeline, preparation, progress)
    events = classify(name, values, sigma, None, progress)
    events.require_some()
    return events, shared


def field_trend(core: PackedField, timeline: Timeline) -> EventTrend:
    """Of a stack in which each cell has its own events, from the levels of evenly spread cells."""
    stride = int(core.analysed.sum()) // _CELLS_FOR_TREND + 1
    samples = [
        sets.columns(slice(None, None, stride)).levels(len(timeline))
        for _, sets in chunks(core.analysed, core)
    ]
    return EventTrend.of(np.hstack(samples), timeline)


def packed_levels(
    field: Field,
    sigma: float,
    lag: int,
    quantized: bool = False,
    sample: Sequence[int] | np.ndarray = (),
    trend: EventTrend = NO_TREND,
) -> tuple[PackedField, PackedField]:
    """A field as levels, twice, with each date holding that of `lag` steps before.

    `sigma` is in each cell's standard deviations. A field that is `quantized` already is taken as
    it is. Wholly empty dates stay, as gaps. The second is for the test against chance: the
    rising cells in `sample`, numbered by their place in it, under a `Steadying` for the
    events' `trend`.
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
    levels = PackedField((), field.grid.size, field.workspace)
    steady = PackedField((), len(sample), field.workspace)
    steadying = Steadying(field.timeline, trend) if len(sample) else None

    def lagged(own: np.ndarray) -> DateSets:
        own = own[rows]
        own[rows < 0] = np.nan
        return DateSets.of(own)

    def packed(block: Block) -> list[tuple[np.ndarray, DateSets]]:
        cells, values = block[:2]
        own = np.rint(values) if quantized else quantize(values, sigma)
        found = [(cells, lagged(own))]
        if steadying:
            _, columns, places = np.intersect1d(cells, sample, True, return_indices=True)
            if quantized:
                steadied = steadying.of_levels(own[:, columns])
            else:
                steadied = steadying.levels(values[:, columns], sigma)
            found.append((places, lagged(steadied)))
        return found

    for found in field.map(packed):
        for target, own in zip((levels, steady), found):
            target.add_sets(*own)
    return levels, steady

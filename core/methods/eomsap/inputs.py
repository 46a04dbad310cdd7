"""From fields and an index to the levels that are mined."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import TeleconnectError
from ...field import Field, S
from ...indices.season_values import moving_seasons
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime.blocks import Block
from ...runtime.progress import Progress
from ...timeline import Timeline
from .date_sets import DateSets
from .events import Events, classify, prepared_index
from .fields import PackedField, event_chunks
from .levels import DetrendingQuantizer, quantize
from .trends import NO_TREND, EventTrend

_CELLS_FOR_TREND = 500
_CellsAndSets = tuple[np.ndarray, DateSets]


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
    first_source = sources[0]
    index = moving_seasons(index.trimmed(), first_source.timeline, progress)
    values = index.values_for(first_source.timeline, first_source.name, lag, progress)[:, 0]
    has_index = ~np.isnan(values)
    sources = [source.take(has_index) for source in sources]
    timeline = sources[0].timeline
    if not has_index.all():
        progress.log(f"Using the dates that the index also has: {timeline.describe()}.")

    name = index.names[0]
    values = prepared_index(name, values[has_index], timeline, preparation, progress)
    events = classify(name, values, sigma, progress=progress)
    events.require_events()
    return events, sources


def field_trend(core: PackedField, timeline: Timeline) -> EventTrend:
    """The trend of a stack that gives each cell its events, from evenly spread cells' levels."""
    # The cells come a chunk at a time, so a stride stands in for `stratified_sample`.
    stride = int(core.analysed.sum()) // _CELLS_FOR_TREND + 1
    samples = []
    for _, sets in event_chunks(core.analysed, core):
        sampled_sets = sets.columns(slice(None, None, stride))
        samples.append(sampled_sets.levels(len(timeline)))
    return EventTrend.of(np.hstack(samples), timeline)


def packed_levels(
    field: Field,
    sigma: float,
    lag: int,
    quantized: bool = False,
    sample: Sequence[int] | np.ndarray = (),
    trend: EventTrend = NO_TREND,
) -> tuple[PackedField, PackedField]:
    """Read a field once, and give its levels for mining and those for the test against chance.

    Each date holds the level of `lag` steps before. Wholly empty dates stay, as gaps.

    sigma: in each cell's standard deviations.
    quantized: whether the field is levels already, and so is taken as it is.
    sample: the rising cells to test. The second result has only these, numbered by their places.
    trend: that of the events, which decides what the levels for the test lose; see
        `DetrendingQuantizer`.
    """
    if quantized:
        field.progress.log(f"{field.name} is already quantized, and is used as it is.")
        unprepared = Preparation("none", detrend=False, min_valid=field.preparation.min_valid)
        field = replace(field, preparation=unprepared)
    all_dates = field.source.timeline
    earlier_ticks = all_dates.ticks - lag * all_dates.step.stride
    lagged_rows = field.timeline.rows_at(earlier_ticks)
    if (lagged_rows < 0).all():
        raise TeleconnectError(
            f"At `lag` = {lag} no dates of '{field.name}' are left. Use a shorter lag."
        )

    levels = PackedField((), field.grid.size, field.workspace)
    detrended = PackedField((), len(sample), field.workspace)
    for_test = DetrendingQuantizer(field.timeline, trend) if len(sample) else None
    packer = _BlockPacker(sigma, quantized, lagged_rows, sample, for_test)
    for block_levels, block_detrended in field.map(packer):
        levels.add(*block_levels)
        if block_detrended is not None:
            detrended.add(*block_detrended)
    return levels, detrended


@dataclass(frozen=True, eq=False)
class _BlockPacker:
    """Does the work of `packed_levels` for one block, wherever that block is read.

    lagged_rows: the row of a block that each date takes, or -1 for none.
    for_test: makes the levels of the `sample`; None if there is no test.
    """

    sigma: float
    quantized: bool
    lagged_rows: np.ndarray
    sample: Sequence[int] | np.ndarray
    for_test: DetrendingQuantizer | None

    def __call__(self, block: Block) -> tuple[_CellsAndSets, _CellsAndSets | None]:
        levels = np.rint(block.values) if self.quantized else quantize(block.values, self.sigma)
        for_mining = (block.cells, self._lagged_sets(levels))
        if self.for_test is None:
            return for_mining, None

        _, columns, places_in_sample = np.intersect1d(
            block.cells, self.sample, assume_unique=True, return_indices=True
        )
        if self.quantized:
            detrended = self.for_test.of_levels(levels[:, columns])
        else:
            detrended = self.for_test.levels(block.values[:, columns], self.sigma)
        return for_mining, (places_in_sample, self._lagged_sets(detrended))

    def _lagged_sets(self, levels: np.ndarray) -> DateSets:
        lagged = levels[self.lagged_rows]
        lagged[self.lagged_rows < 0] = np.nan
        return DateSets.of(lagged)

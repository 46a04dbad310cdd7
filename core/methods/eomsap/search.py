"""The whole search on fields that share a grid and dates: their levels, patterns and test."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...field import Field, Source
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime import limits
from ...runtime.progress import Progress
from ...timeline import Timeline
from .events import Events
from .fields import MEASURES, Associations, PackedField, mine_fields
from .inputs import field_trend, index_events, packed_levels
from .miner import Thresholds, pattern_code
from .permutation_test import Sample, judge_fields
from .shifts import Shifts
from .trends import NO_TREND, EventTrend


class Search(NamedTuple):
    """`sigma` makes the variables' levels, and `index_sigma` the events, `lag` steps earlier."""

    preparation: Preparation
    sigma: float
    index_sigma: float
    lag: int
    resamples: int
    seed: int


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
    sources: Sequence[Source]
    event_trend: EventTrend

    def mined(self, thresholds: Thresholds, progress: Progress) -> Associations:
        """The strong patterns, tested if there are `shifts`. The grid must give its `areas`."""
        field, core = self.field, self.core.levels if isinstance(self.core, Events) else self.core
        measures = field.weights, field.grid.areas(progress)
        found = mine_fields(
            self.variables, core, thresholds, *measures, field.workspace, progress.part(0, 0.4)
        )
        found = replace(found, events_follow_time=self.event_trend.notable)
        if not self.shifts:
            return found
        return judge_fields(
            found, self.steady, self.steady_core, thresholds, self.shifts, self.sample.scale,
            field.workspace, progress.part(0.4, 1),
        )  # fmt: skip


def shifts_for(
    timeline: Timeline, resamples: int, seed: int, quantized: bool, progress: Progress
) -> Shifts | None:
    """None if no test is wanted. `quantized` says that some variables came as levels."""
    if not resamples:
        return None
    shifts = Shifts(timeline, resamples, seed)
    if shifts.obstacle:
        progress.warn(f"{shifts.obstacle} No pattern has a p.")
        return shifts
    progress.log(f"The test against chance shifts the events in {len(shifts) - 1:,} ways.")
    if quantized:
        progress.log(
            "Variables that came as levels lose only a strong trend for the test, so a weak one or "
            "a seasonal cycle that they share with the events can pass for a link. Remove those "
            "before quantizing."
        )
    return shifts


def levels_of(
    sources: Sequence[Source],
    index: IndexTable | None,
    field_of: Callable[[Source], Field],
    search: Search,
    progress: Progress,
    quantized: Sequence[bool] = (),
) -> Levels:
    """Read the `sources`. Without an `index`, the last of them gives each cell its events.

    quantized: flags those that are levels already.
    """
    flags, count = quantized or [False] * len(sources), len(sources) - (index is None)
    core: Events | PackedField
    steady_core: np.ndarray | PackedField
    if index is not None:
        options = search.preparation, search.index_sigma, search.lag, progress
        core, sources = index_events(index, sources, *options)
        steady_core = core.levels
        trend = EventTrend.of(core.values[:, None], sources[0].timeline)
    field, dates = field_of(sources[0]), sources[0].timeline
    shares = (progress.share(n, len(sources)) for n in range(len(sources)))
    shifts = shifts_for(dates, search.resamples, search.seed, any(flags[:count]), progress)
    if shifts and shifts.obstacle:
        progress.warn("The maps are therefore empty. `resamples` = 0 maps all patterns, untested.")
    sample = Sample.of(field.keep, field.grid.size, search.seed)
    tested = sample.cells if shifts and not shifts.obstacle else ()
    if len(tested) and sample.scale > 1:
        progress.log(f"The test takes {len(tested):,} evenly spread cells of {field.size:,}.")

    def packed(
        number: int, sigma: float, lag: int, trend: EventTrend = NO_TREND
    ) -> tuple[PackedField, PackedField]:
        own = replace(field, source=sources[number], progress=next(shares))
        return packed_levels(own, sigma, lag, flags[number], tested, trend)

    if index is None:
        core, steady_core = packed(-1, search.index_sigma, search.lag)
        trend = field_trend(core, dates)
    if trend.notable:
        name = sources[-1].name if index is None else index.names[0]
        progress.warn(f"{trend.words(name)} To remove a straight trend first, use `detrend`.")
    pairs = [packed(number, search.sigma, 0, trend) for number in range(count)]
    variables, steady = zip(*pairs)
    names = [one.name for one in sources[:count]]
    return Levels(
        field, names, variables, core, shifts, sample, steady, steady_core, sources, trend
    )


def pattern_table(
    names: Sequence[str], result: Associations, phases: Mapping[int, str]
) -> dict[str, Any]:
    """A row for each pattern of the variables with these `names`. `phases` names the events."""
    patterns, values = result.patterns, np.arange(1, len(result.patterns) + 1)
    shown = np.array([result.shows(strong) for strong in patterns], bool)
    bands = np.cumsum(shown)
    return {
        "event": np.array([strong.event for strong in patterns], int),
        "pattern": [pattern_code(strong.pattern, names) for strong in patterns],
        "size": np.array([len(strong.pattern) for strong in patterns], int),
        "cells": np.array([strong.cells for strong in patterns], int),
        "area_km2": np.array([strong.area for strong in patterns]),
        **dict(zip(MEASURES, np.reshape([strong.means for strong in patterns], (-1, 3)).T)),
        "band": np.where(shown & (bands <= limits.PATTERN_BANDS), bands, np.nan),
        "value": values,
        "p": np.array([strong.chance.p for strong in patterns]),
        "chance_cells": np.array([strong.chance.shifted for strong in patterns]),
        "phase": [phases[strong.event] for strong in patterns],
        "shared_trend": np.array([result.is_shared_trend(strong) for strong in patterns], int),
    }

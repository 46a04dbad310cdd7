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
from ...runtime.progress import GraveWarning, Progress
from ...timeline import Timeline
from .events import Events
from .fields import MEASURES, Associations, PackedField, mine_fields
from .inputs import field_trend, index_events, packed_levels
from .miner import Thresholds, pattern_code
from .permutation_test import Sample, with_p_values
from .shifts import EventShifts
from .trends import NO_TREND, EventTrend

_MINING_SHARE = 0.4  # of the progress; the test has the rest


class SearchSettings(NamedTuple):
    """How stacks and an index become levels and events, and how the patterns are tested.

    preparation: that of the stacks. The index loses the same.
    sigma, index_sigma: the standard deviations from which a variable is abnormal, and from which
        the core item has an event.
    lag: the time steps by which the events come first.
    resamples, seed: for the test against chance. With no resamples there is none.
    """

    preparation: Preparation
    sigma: float
    index_sigma: float
    lag: int
    resamples: int
    seed: int


@dataclass(frozen=True, eq=False)
class Levels:
    """Variables and events that have been read, and are ready to be mined.

    field: the first variable's, for its grid, dates and weights.
    names, variables: the name and the levels of each variable.
    core: the events, of an index or of a stack that gives each cell its own.
    shifts: those of the test against chance; None if there is to be no test.
    detrended_variables, core_for_test: the levels for that test, on the cells of the `sample`.
    sources: the stacks, on the dates that are used.
    event_trend: that of the series behind the events.
    """

    field: Field
    names: Sequence[str]
    variables: Sequence[PackedField]
    core: Events | PackedField
    shifts: EventShifts | None
    sample: Sample
    detrended_variables: Sequence[PackedField]
    core_for_test: np.ndarray | PackedField
    sources: Sequence[Source]
    event_trend: EventTrend

    def find_patterns(self, thresholds: Thresholds, progress: Progress) -> Associations:
        """The strong patterns, tested if there are `shifts`. The grid must give its `areas`."""
        core = self.core.levels if isinstance(self.core, Events) else self.core
        workspace = self.field.workspace
        weights = self.field.weights
        areas = self.field.grid.areas(progress)
        mining_progress = progress.part(0, _MINING_SHARE)
        associations = mine_fields(
            self.variables, core, thresholds, weights, areas, workspace, mining_progress
        )
        associations = replace(associations, events_follow_time=self.event_trend.notable)
        if self.shifts is None:
            return associations
        return with_p_values(
            associations,
            self.detrended_variables,
            self.core_for_test,
            thresholds,
            self.shifts,
            self.sample.scale,
            workspace,
            progress.part(_MINING_SHARE, 1),
        )


def shifts_for(
    timeline: Timeline, resamples: int, seed: int, quantized: bool, progress: Progress
) -> EventShifts | None:
    """The shifts for the test against chance, which it logs; None if there are no `resamples`.

    quantized: whether some variables came as levels, which limits what the test can allow for.
    """
    if not resamples:
        return None
    shifts = EventShifts(timeline, resamples, seed)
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


def quantize_sources(
    sources: Sequence[Source],
    index: IndexTable | None,
    field_of: Callable[[Source], Field],
    search: SearchSettings,
    progress: Progress,
    quantized: Sequence[bool] = (),
) -> Levels:
    """Read stacks as the levels of the variables, and an `index` as the events.

    sources: on one grid and the same dates. Without an index, the last gives each cell its events.
    field_of: makes the field of the first source. The others are read with the same settings.
    quantized: flags the sources that are levels already. By default none is.
    """
    if not quantized:
        quantized = [False for _ in sources]
    core: Events | PackedField
    core_for_test: np.ndarray | PackedField
    if index is None:
        variable_count = len(sources) - 1
        core_name = sources[-1].name
    else:
        variable_count = len(sources)
        core_name = index.names[0]
        core, sources = index_events(
            index, sources, search.preparation, search.index_sigma, search.lag, progress
        )
        core_for_test = core.levels
        trend = EventTrend.of(core.values[:, None], sources[0].timeline)

    field = field_of(sources[0])
    timeline = sources[0].timeline
    any_quantized = any(quantized[:variable_count])
    shifts = shifts_for(timeline, search.resamples, search.seed, any_quantized, progress)
    sample = Sample.of(field.keep, field.grid.size, search.seed)
    tested_cells = _cells_to_test(sample, shifts, field, progress)
    progress_shares = (progress.share(number, len(sources)) for number in range(len(sources)))

    def read(
        number: int, sigma: float, lag: int, trend: EventTrend
    ) -> tuple[PackedField, PackedField]:
        source_field = replace(field, source=sources[number], progress=next(progress_shares))
        return packed_levels(source_field, sigma, lag, quantized[number], tested_cells, trend)

    # The events come first, as their trend decides what the variables lose for the test.
    if index is None:
        core, core_for_test = read(-1, search.index_sigma, search.lag, NO_TREND)
        trend = field_trend(core, timeline)
    if trend.notable:
        progress.warn(
            GraveWarning(
                f"{trend.words(core_name)} To remove a straight trend first, use `detrend`."
            )
        )
    readings = [read(number, search.sigma, 0, trend) for number in range(variable_count)]
    variables, detrended_variables = zip(*readings)
    return Levels(
        field=field,
        names=[source.name for source in sources[:variable_count]],
        variables=variables,
        core=core,
        shifts=shifts,
        sample=sample,
        detrended_variables=detrended_variables,
        core_for_test=core_for_test,
        sources=sources,
        event_trend=trend,
    )


def _cells_to_test(
    sample: Sample, shifts: EventShifts | None, field: Field, progress: Progress
) -> Sequence[int] | np.ndarray:
    """The cells of the `sample`, or none if no test is to be made or can be. It logs which."""
    if shifts is None:
        return ()
    if shifts.obstacle:
        progress.warn("The maps are therefore empty. `resamples` = 0 maps all patterns, untested.")
        return ()
    if sample.scale > 1:
        progress.log(f"The test takes {len(sample.cells):,} evenly spread cells of {field.size:,}.")
    return sample.cells


def pattern_table(
    names: Sequence[str], result: Associations, phases: Mapping[int, str]
) -> dict[str, Any]:
    """The columns of a table with a row for each strong pattern.

    Its `value` is the pattern's number on the map of leading patterns. Its `band` is that in the
    maps of the measures, and is NaN for a pattern that they do not have.

    names: of the variables. phases: the name of each event.
    """
    patterns = result.patterns
    is_mapped = np.array([result.is_mapped(strong) for strong in patterns], bool)
    bands = np.cumsum(is_mapped)
    has_band = is_mapped & (bands <= limits.PATTERN_BANDS)
    means = np.reshape([strong.means for strong in patterns], (-1, len(MEASURES)))
    return {
        "event": np.array([strong.event for strong in patterns], int),
        "pattern": [pattern_code(strong.pattern, names) for strong in patterns],
        "size": np.array([len(strong.pattern) for strong in patterns], int),
        "cells": np.array([strong.cells for strong in patterns], int),
        "area_km2": np.array([strong.area for strong in patterns]),
        **dict(zip(MEASURES, means.T)),
        "band": np.where(has_band, bands, np.nan),
        "value": np.arange(1, len(patterns) + 1),
        "p": np.array([strong.chance.p for strong in patterns]),
        "chance_cells": np.array([strong.chance.chance_cells for strong in patterns]),
        "phase": [phases[strong.event] for strong in patterns],
        "shared_trend": np.array([result.is_shared_trend(strong) for strong in patterns], int),
    }

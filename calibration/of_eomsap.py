"""Trials of EOMSAP's tests: whether any pattern is mapped on a grid, or passes in a table.

Each trial gives the least p of all its patterns, as the test claims to allow for all of them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from noises import Case, Random
from real_nulls import Null, RealTrial
from trials import Trial

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.eomsap.events import classify, prepared_index
from teleconnect.core.methods.eomsap.fields import mine_fields
from teleconnect.core.methods.eomsap.inputs import packed_levels
from teleconnect.core.methods.eomsap.levels import DetrendingQuantizer, quantize
from teleconnect.core.methods.eomsap.miner import Thresholds
from teleconnect.core.methods.eomsap.permutation_test import rule_p_values, with_p_values
from teleconnect.core.methods.eomsap.shifts import EventShifts
from teleconnect.core.methods.eomsap.table import mine_table
from teleconnect.core.methods.eomsap.trends import EventTrend
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.timeline import Timeline

GRID_ROWS = 6
GRID_COLUMNS = 8
GRID_VARIABLES = 2
TABLE_COLUMNS = 6
LINKED_COLUMNS = 2
MOST_REAL_CELLS = 150
RESAMPLES = 99
LINK_R = 0.7
SIGMA = 1
PREPARATION = Preparation("zscore", min_valid=0)


class _IndexEvents(NamedTuple):
    """The `levels` of an index, (dates,), its trend, and the shifts for the test."""

    levels: np.ndarray
    trend: EventTrend
    shifts: EventShifts


def _thresholds(timeline: Timeline) -> Thresholds:
    """Thresholds that are low enough for noise to give strong patterns, so the test decides."""
    confidence = 50 if len(timeline) < 120 else 30
    return Thresholds(support=3, confidence=confidence)


def _index_events(timeline: Timeline, index: np.ndarray, random: Random) -> _IndexEvents:
    """The events of an `index`, (dates, 1), which is prepared as the variables are."""
    values = prepared_index("index", index[:, 0], timeline, PREPARATION)
    levels = classify("index", values).levels
    trend = EventTrend.of(values[:, None], timeline)
    seed = int(random.integers(2**31))
    return _IndexEvents(levels, trend, EventShifts(timeline, RESAMPLES, seed))


def _least_p(p_values: list[float], shifts: EventShifts) -> np.ndarray:
    """The least p, (1,). It is 1 if there is no pattern, and NaN if there can be no test."""
    if shifts.obstacle:
        return np.array([np.nan])
    return np.array([min(p_values, default=1.0)])


def _map_p(
    timeline: Timeline, index: np.ndarray, variables: list[np.ndarray], random: Random
) -> np.ndarray:
    """The least p of any pattern of the `variables`, each (dates, cells)."""
    events, trend, shifts = _index_events(timeline, index, random)
    cells = np.arange(variables[0].shape[1])
    readings = []
    for values in variables:
        field = Field(ArraySource(values, timeline), PREPARATION)
        readings.append(packed_levels(field, SIGMA, lag=0, sample=cells, trend=trend))
    levels, detrended = zip(*readings)

    ones = np.ones(len(cells))  # the cells' weights and areas
    workspace = Workspace()
    thresholds = _thresholds(timeline)
    untested = mine_fields(levels, events, thresholds, ones, ones, workspace)
    tested = with_p_values(
        untested, detrended, events, thresholds, shifts, scale=1, workspace=workspace
    )
    return _least_p([strong.chance.p for strong in tested.patterns], shifts)


def _table_p(
    timeline: Timeline, index: np.ndarray, values: np.ndarray, random: Random
) -> np.ndarray:
    """The least p of any pattern among the columns of `values`, (dates, columns)."""
    events, trend, shifts = _index_events(timeline, index, random)
    scores = PREPARATION.fit(values, timeline).apply(values, timeline).values
    thresholds = _thresholds(timeline)
    rules = mine_table(quantize(scores, SIGMA), events, thresholds)
    detrended = DetrendingQuantizer(timeline, trend).levels(values, SIGMA)
    p = rule_p_values(rules, detrended, events, thresholds, shifts)
    return _least_p(p.tolist(), shifts)


def _mix(index: np.ndarray, noise: np.ndarray, linked_count: int) -> np.ndarray:
    """The `noise`, (dates, series), with so many of its first series following the `index`."""
    r = np.zeros(noise.shape[1])
    r[:linked_count] = LINK_R
    return r * index + np.sqrt(1 - r**2) * noise


def on_a_map(case: Case, random: Random, linked: bool) -> np.ndarray:
    """Two synthetic variables. With a link, a third of their cells follow the index at `LINK_R`."""
    index = case.draw(case.index, random, 1)
    linked_count = GRID_ROWS * GRID_COLUMNS // 3 if linked else 0
    variables = []
    for _ in range(GRID_VARIABLES):
        noise = case.smooth(random, GRID_ROWS, GRID_COLUMNS, 0.6)
        values = _mix(index, noise, linked_count)
        variables.append(case.as_observed(values, random))
    return _map_p(case.timeline, case.as_observed(index), variables, random)


def in_a_table(case: Case, random: Random, linked: bool) -> np.ndarray:
    """Six synthetic columns. With a link, two of them follow the index at `LINK_R`."""
    index = case.draw(case.index, random, 1)
    noise = case.draw(case.cell, random, TABLE_COLUMNS)
    linked_count = LINKED_COLUMNS if linked else 0
    values = case.as_observed(_mix(index, noise, linked_count), random)
    return _table_p(case.timeline, case.as_observed(index), values, random)


def on_a_real_map(null: Null, random: Random) -> np.ndarray:
    """One real variable, on at most `MOST_REAL_CELLS` of its cells, evenly spread."""
    stride = null.cells.shape[1] // MOST_REAL_CELLS + 1
    values = null.cells[:, ::stride]
    return _map_p(null.timeline, null.index(), [values], random)


def in_a_real_table(null: Null, random: Random) -> np.ndarray:
    """Six cells of a real variable, drawn at random, as the columns of a table."""
    columns = random.choice(null.cells.shape[1], TABLE_COLUMNS, replace=False)
    return _table_p(null.timeline, null.index(), null.cells[:, columns], random)


TRIALS = [
    Trial("EOMSAP", on_a_map, runs=240, whole_map=True, powers={"red": 95, "DJF only": 80}),
    Trial("EOMSAP on a table", in_a_table, runs=240, whole_map=True),
]
REAL_TRIALS = [
    RealTrial("EOMSAP", on_a_real_map, runs=40),
    RealTrial("EOMSAP on a table", in_a_real_table, runs=40),
]

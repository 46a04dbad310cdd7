"""EOMSAP's tests: whether any pattern of two variables is mapped, or passes in a table."""

from __future__ import annotations

import numpy as np
from noises import Case, Random
from real_nulls import Null, RealTrial
from trials import Trial

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.eomsap.events import classify, prepared_index
from teleconnect.core.methods.eomsap.fields import mine_fields
from teleconnect.core.methods.eomsap.inputs import packed_levels
from teleconnect.core.methods.eomsap.levels import Steadying, quantize
from teleconnect.core.methods.eomsap.miner import Thresholds
from teleconnect.core.methods.eomsap.permutation_test import judge_fields, judge_rules
from teleconnect.core.methods.eomsap.shifts import Shifts
from teleconnect.core.methods.eomsap.table import mine_table
from teleconnect.core.methods.eomsap.trends import EventTrend
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.timeline import Timeline

ROWS, COLUMNS, RESAMPLES, R = 6, 8, 99, 0.7
PREPARATION = Preparation("zscore", min_valid=0)


def _thresholds(timeline: Timeline) -> Thresholds:
    """Low enough for noise to give strong patterns, so that the test decides."""
    return Thresholds(support=3, confidence=50 if len(timeline) < 120 else 30)


def _events(
    timeline: Timeline, index: np.ndarray, random: Random
) -> tuple[np.ndarray, EventTrend, Shifts]:
    """The levels of an `index`, (dates, 1), its trend, and their shifts."""
    values = prepared_index("index", index[:, 0], timeline, PREPARATION)
    shifts = Shifts(timeline, RESAMPLES, int(random.integers(2**31)))
    trend = EventTrend.of(values[:, None], timeline)
    return classify("index", values).levels, trend, shifts


def _least(p: list[float], shifts: Shifts) -> np.ndarray:
    return np.array([np.nan if shifts.obstacle else min(p, default=1.0)])


def _map_p(
    timeline: Timeline, index: np.ndarray, variables: list[np.ndarray], random: Random
) -> np.ndarray:
    """The least p of any pattern of the `variables`, each (dates, cells)."""
    events, trend, shifts = _events(timeline, index, random)
    cells = np.arange(variables[0].shape[1])
    fields = [Field(ArraySource(values, timeline), PREPARATION) for values in variables]
    levels, steady = zip(*(packed_levels(field, 1, 0, False, cells, trend) for field in fields))
    ones = np.ones(len(cells))
    space = Workspace()
    thresholds = _thresholds(timeline)
    found = mine_fields(levels, events, thresholds, ones, ones, space)
    found = judge_fields(found, steady, events, thresholds, shifts, 1, space)
    return _least([one.chance.p for one in found.patterns], shifts)


def _table_p(
    timeline: Timeline, index: np.ndarray, values: np.ndarray, random: Random
) -> np.ndarray:
    """The least p of any pattern among the columns of `values`."""
    events, trend, shifts = _events(timeline, index, random)
    levels = quantize(PREPARATION.fit(values, timeline).apply(values, timeline).values)
    thresholds = _thresholds(timeline)
    rules = mine_table(levels, events, thresholds)
    steady = Steadying(timeline, trend).levels(values, 1)
    return _least(judge_rules(rules, steady, events, thresholds, shifts).tolist(), shifts)


def on_a_map(case: Case, random: Random, linked: bool) -> np.ndarray:
    """With a link, a third of each variable's cells follow the index at r = `R`."""
    index = case.draw(case.index, random, 1)
    r = R * linked * (np.arange(ROWS * COLUMNS) < ROWS * COLUMNS // 3)
    variables = []
    for _ in range(2):
        values = r * index + np.sqrt(1 - r**2) * case.smooth(random, ROWS, COLUMNS, 0.6)
        variables.append(case.as_observed(values, random))
    return _map_p(case.timeline, case.as_observed(index), variables, random)


def in_a_table(case: Case, random: Random, linked: bool) -> np.ndarray:
    """With a link, two of six columns follow the index at r = `R`."""
    index = case.draw(case.index, random, 1)
    r = R * linked * (np.arange(6) < 2)
    values = case.as_observed(
        r * index + np.sqrt(1 - r**2) * case.draw(case.cell, random, 6), random
    )
    return _table_p(case.timeline, case.as_observed(index), values, random)


def on_a_real_map(null: Null, random: Random) -> np.ndarray:
    """One variable, on at most about 150 of its cells."""
    cells = null.cells[:, :: null.cells.shape[1] // 150 + 1]
    return _map_p(null.timeline, null.index(), [cells], random)


def in_a_real_table(null: Null, random: Random) -> np.ndarray:
    """Six cells as the columns."""
    columns = random.choice(null.cells.shape[1], 6, replace=False)
    return _table_p(null.timeline, null.index(), null.cells[:, columns], random)


TRIALS = [
    Trial("EOMSAP", on_a_map, 240, True, {"red": 95, "DJF only": 80}),
    Trial("EOMSAP on a table", in_a_table, 240, True),
]
REAL_TRIALS = [
    RealTrial("EOMSAP", on_a_real_map, runs=40),
    RealTrial("EOMSAP on a table", in_a_real_table, runs=40),
]

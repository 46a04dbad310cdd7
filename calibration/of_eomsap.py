"""EOMSAP's tests: whether any pattern of two variables is mapped, or passes in a table."""

from __future__ import annotations

import numpy as np
from noises import Case, Random
from trials import Trial

from teleconnect.core.eomsap.chance import judge_fields, judge_rules
from teleconnect.core.eomsap.events import classify, prepared_index
from teleconnect.core.eomsap.fields import mine_fields
from teleconnect.core.eomsap.inputs import packed_levels
from teleconnect.core.eomsap.levels import quantize, steady_levels, steadying
from teleconnect.core.eomsap.miner import Thresholds
from teleconnect.core.eomsap.shifts import Shifts
from teleconnect.core.eomsap.table import mine_table
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.workspace import Workspace

ROWS, COLUMNS, RESAMPLES, R = 6, 8, 99, 0.7
PREPARATION = Preparation("zscore", min_valid=0)


def _thresholds(case: Case) -> Thresholds:
    """Low enough for noise to give strong patterns, so that the test decides."""
    return Thresholds(support=3, confidence=50 if len(case.timeline) < 120 else 30)


def _events(case: Case, random: Random) -> tuple[np.ndarray, np.ndarray, Shifts]:
    index = case.draw(case.index, random, 1)
    values = prepared_index("index", case.dressed(index)[:, 0], case.timeline, PREPARATION)
    shifts = Shifts(case.timeline, RESAMPLES, int(random.integers(2**31)))
    return index, classify("index", values).levels, shifts


def _least(p: list[float], shifts: Shifts) -> np.ndarray:
    return np.array([np.nan if shifts.obstacle else min(p, default=1.0)])


def on_a_map(case: Case, random: Random, linked: bool) -> np.ndarray:
    """With a link, a third of each variable's cells follow the index at r = `R`."""
    (index, events, shifts), cells, space = (
        _events(case, random),
        np.arange(ROWS * COLUMNS),
        Workspace(),
    )
    r, ones, packed = R * linked * (cells < len(cells) // 3), np.ones(len(cells)), []
    for _ in range(2):
        values = r * index + np.sqrt(1 - r**2) * case.smooth(random, ROWS, COLUMNS, 0.6)
        field = Field(ArraySource(case.dressed(values, random), case.timeline), PREPARATION)
        packed.append(packed_levels(field, 1, 0, sample=cells))
    levels, steady = zip(*packed)
    found = mine_fields(levels, events, _thresholds(case), ones, ones, space)
    found = judge_fields(found, steady, events, _thresholds(case), shifts, 1, space)
    return _least([one.chance.p for one in found.patterns], shifts)


def in_a_table(case: Case, random: Random, linked: bool) -> np.ndarray:
    """With a link, two of six columns follow the index at r = `R`."""
    index, events, shifts = _events(case, random)
    r, dates = R * linked * (np.arange(6) < 2), case.timeline
    values = case.dressed(r * index + np.sqrt(1 - r**2) * case.draw(case.cell, random, 6), random)
    levels = quantize(PREPARATION.fit(values, dates).apply(values, dates).values)
    rules, steady = (
        mine_table(levels, events, _thresholds(case)),
        steady_levels(values, steadying(dates), 1),
    )
    return _least(judge_rules(rules, steady, events, _thresholds(case), shifts).tolist(), shifts)


TRIALS = [
    Trial("EOMSAP", on_a_map, 240, True, {"red": 95, "DJF only": 80}),
    Trial("EOMSAP on a table", in_a_table, 240, True),
]

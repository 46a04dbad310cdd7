"""Composites, and the search over seasons and leads, on the winters or months of each record."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from noises import Case, Random
from real_nulls import Null, Outcome, RealTrial
from trials import Trial

from teleconnect.core.errors import TeleconnectError
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods import leadlag
from teleconnect.core.methods.composite import phases
from teleconnect.core.methods.composite.composite import Composite
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.multiple_testing import benjamini_hochberg_threshold
from teleconnect.core.time.seasons import plan_season

NO_P = np.array(np.nan)


def composite(case: Case, random: Random, linked: bool) -> np.ndarray:
    """The p of the positive phase in 20 skewed cells. A link has r = 0.6."""
    season = "" if case.timeline.step.name == "year" else "DJF"
    plan = plan_season(case.timeline, season, case.name)
    index, cells = map(plan.apply, replace(case, r=0.6, gaps=0).pair(random, 20, linked))
    cells = np.exp((cells - cells.mean()) / 2)
    cells[random.random(cells.shape) < case.gaps] = np.nan
    try:
        phases.require_years(plan.timeline, case.name)
        events = phases.phases_of_index("x", index[:, 0], plan.timeline, (0.5, None), True)
        events.check()
    except TeleconnectError:
        return NO_P
    test = Composite(events, seed=int(random.integers(2**31)))
    return test(Block.of(np.arange(20), cells))["p_value"][0]


def searched(case: Case, random: Random, linked: bool) -> np.ndarray:
    """Whether any of 50 smooth cells has a strongest link; a fifth of them follow the index."""
    index = case.draw(case.index, random, 1)
    noise = case.smooth(random, 5, 10)
    r = 0.6 * linked * (np.arange(50) < 10)
    with_fewer_gaps = replace(case, gaps=case.gaps / 4)
    cells = with_fewer_gaps.as_observed(r * index + np.sqrt(1 - r**2) * noise, random)
    table = IndexTable("x", case.timeline, ["x"], case.as_observed(index))
    try:
        field = Field(ArraySource(cells, case.timeline), Preparation("none"))
        best = field.join(
            lambda block: leadlag.LeadLag(field, table, 6, False, 0.05)(block)["best"]
        )
    except TeleconnectError:
        return NO_P
    return np.array(np.isnan(leadlag.significant_best(best, 0.05)).all(), float)


TRIALS = [
    Trial("Composite", composite, 400, each_cell=True),
    Trial("Seasons and leads", searched, 100, True),
]


def real_composite(null: Null, random: Random) -> np.ndarray:
    """The p of the positive phase in each cell, in a random season and with the defaults."""
    season = leadlag.SEASONS[random.integers(12)]
    plan = plan_season(null.timeline, season.as_numbers, "cells")
    index = plan.apply(null.index())[:, 0]
    events = phases.phases_of_index("x", index, plan.timeline, (0.5, None))
    cells = plan.apply(null.cells)
    test = Composite(events, seed=int(random.integers(2**31)))
    return test(Block.of(np.arange(cells.shape[1]), cells))["p_value"][0]


def real_search(null: Null, random: Random) -> Outcome:
    """Each season's and lag's p, and whether the report would tell of any link."""
    table = IndexTable("x", null.timeline, ["x"], null.index())
    field = Field(ArraySource(null.cells[:, ::3], null.timeline), Preparation("none"))
    search = leadlag.LeadLag(field, table, 3, False, 0.05)
    p, best = np.split(field.join(partial(_searched_maps, search)), [-4])
    anywhere = (p <= benjamini_hochberg_threshold(p, 0.05)).any()
    return Outcome(p.ravel(), anywhere or np.isfinite(leadlag.significant_best(best, 0.05)).any())


def _searched_maps(search: leadlag.LeadLag, block: Block) -> np.ndarray:
    maps = search(block)
    return np.vstack([maps["p_value"], maps["best"]])


REAL_TRIALS = [
    RealTrial("Composite", real_composite, 30),
    RealTrial("Seasons and leads", real_search, 8),
]

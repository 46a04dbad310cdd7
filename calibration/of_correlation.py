"""The p of a correlation, as the correlation maps and the explorer give it."""

from __future__ import annotations

from functools import partial

import numpy as np
from noises import Case, Random
from real_nulls import Null, RealTrial
from trials import Trial

from teleconnect.core.indices.preparing import prepared_like
from teleconnect.core.methods.links.maps import correlation_maps, regression_maps
from teleconnect.core.methods.links.regression import Regression
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.stats.multiple_testing import benjamini_hochberg
from teleconnect.core.stats.significance import CorrelationTests

POWERS = {
    "red": 59,
    "DJF only": 44,
    "40% gaps": 55,
    "oscillating": 88,
    "slow under weather": 58,
    "daily": 98,
    "trends": 100,
}


def prepared(case: Case | Null, index: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, Block]:
    """The index and the cells as anomalies, as the algorithms have them by default."""
    preparation = Preparation(min_valid=30)
    dates = case.timeline
    block = preparation.fit(cells, dates).apply(cells, dates)
    return prepared_like(index, dates, preparation), block


def p_values(case: Case | Null, index: np.ndarray, cells: np.ndarray, method: str) -> np.ndarray:
    """The p of each cell's correlation with the index."""
    series, block = prepared(case, index, cells)
    tests = CorrelationTests(series, case.timeline, method)
    return correlation_maps(series, method, tests, None, block)["p_value"][0]


def single(method: str, case: Case, random: Random, linked: bool) -> np.ndarray:
    """The p of 20 cells with one index."""
    return p_values(case, *case.pair(random, 20, linked), method)


def given_another(case: Case, random: Random, linked: bool) -> np.ndarray:
    """The index and the cells both follow a second series."""
    index, cells = case.pair(random, 20, linked)
    other = case.as_observed(case.draw(case.index, random, 1))
    return partial_p_values(case, np.hstack([index + other, other]), cells + other)


def partial_p_values(case: Case | Null, indices: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The p of each cell's partial correlation with the first index, given the others."""
    series, block = prepared(case, indices, cells)
    tests = CorrelationTests(series, case.timeline, partial=True)
    return regression_maps(Regression(series, "ab", Workspace()), tests, block)["p_value"][0]


def whole_map(case: Case, random: Random, linked: bool) -> np.ndarray:
    """Whether any of 200 smooth cells is significant; a quarter of them follow the index."""
    index = case.draw(case.index, random, 1)
    cells = case.smooth(random, 10, 20)
    r = case.r * linked * (np.arange(200) < 50)
    cells = case.as_observed(r * index + np.sqrt(1 - r**2) * cells, random)
    return 1 - np.max(
        benjamini_hochberg(p_values(case, case.as_observed(index), cells, "pearson"), 0.05)
    )


TRIALS = [
    Trial("Pearson", partial(single, "pearson"), 400, each_cell=True, powers=POWERS),
    Trial("Spearman", partial(single, "spearman"), 400, each_cell=True),
    Trial("Partial r", given_another, 400, each_cell=True),
    Trial("A map of r", whole_map, 400, whole_map=True),
]


def real_map(null: Null, random: Random) -> np.ndarray:
    """The p of each cell with an index from other years."""
    return p_values(null, null.index(), null.cells, "pearson")


def real_partial_map(null: Null, random: Random) -> np.ndarray:
    """The p of each cell with an index from other years, given a second such index."""
    return partial_p_values(null, null.index(2), null.cells)


REAL_TRIALS = [RealTrial("Pearson", real_map, 60), RealTrial("Partial r", real_partial_map, 40)]

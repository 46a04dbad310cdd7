"""The p of a trend. The link is a rise of 1.5 standard deviations over the record."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from noises import Case, Random
from real_nulls import Null, RealTrial
from trials import Trial

from teleconnect.core.methods.trend.slope import Trend
from teleconnect.core.prepare import Preparation


def tested(method: str, case: Case, random: Random, linked: bool) -> np.ndarray:
    """The p of the trend in each of 200 cells."""
    cells = replace(case, trend=1.5 * linked).as_observed(case.draw(case.cell, random, 200), random)
    block = Preparation(min_valid=30).fit(cells, case.timeline).apply(cells, case.timeline)
    return Trend(case.timeline, method, tau=False)(block)["p_value"][0]


def real_tested(months: slice, null: Null, random: Random) -> np.ndarray:
    """The p of each cell of a record with no trend, in some `months` of the year."""
    rows = np.arange(len(null.timeline)).reshape(-1, 12)[:, months].ravel()
    timeline = null.timeline.take(rows)
    cells = null.cells[rows]
    block = Preparation().fit(cells, timeline).apply(cells, timeline)
    return Trend(timeline, tau=False)(block)["p_value"][0]


# A swing about as long as the record cannot be told from a trend.
_SLOW = {"slow under weather": 18, "long memory": 13}
TRIALS = [
    Trial("Theil-Sen", partial(tested, "theil-sen"), 20, each_cell=True, known_sizes=_SLOW),
    Trial("Least squares", partial(tested, "least squares"), 20, each_cell=True, known_sizes=_SLOW),
]
REAL_TRIALS = [
    RealTrial(name, partial(real_tested, months), 100, lambda case: case.stationary)
    for name, months in (("Whole years", slice(None)), ("June-August", slice(5, 8)))
]

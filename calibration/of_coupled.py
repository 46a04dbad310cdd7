"""Trials of the shift test of coupled modes, on synthetic fields and on unrelated real ones."""

from __future__ import annotations

from functools import partial

import numpy as np
from noises import Case, Random
from real_nulls import Null, Outcome, RealTrial
from trials import Trial

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.coupled.modes import METHODS, coupled, paired
from teleconnect.core.prepare import Preparation
from teleconnect.core.stats.multiple_testing import LEVEL
from teleconnect.core.timeline import Timeline

SHIFTS = 99
TIE_MARGIN = 1e-6  # makes a p of exactly 5 in 100 count as under 0.05
REAL_CELL_STRIDE = 7  # the real fields are thinned, for speed


def pair_p(
    arrays: list[np.ndarray], timeline: Timeline, method: str, count: int, eofs: int
) -> np.ndarray:
    """The p of the `count` leading pairs of two (dates, cells), as standardized anomalies."""
    preparation = Preparation("standardized")
    first, second = [Field(ArraySource(values, timeline), preparation) for values in arrays]
    series, response = paired(first, second, 0)
    return coupled(series, response, method, count, (eofs, eofs), SHIFTS).p


def leading_pair_p(method: str, case: Case, random: Random, linked: bool) -> np.ndarray:
    """The p of two smooth synthetic fields. If `linked`, one series is added to all their cells."""
    amplitude = 2 * case.r if linked else 0.0
    shared = amplitude * case.draw(case.index, random, 1)
    arrays = []
    for _ in range(2):
        noise = case.smooth(random, 3, 4, 0.6)
        arrays.append(case.as_observed(noise + shared, random))
    return pair_p(arrays, case.timeline, method, count=1, eofs=3) - TIE_MARGIN


TRIALS = [Trial(method.upper(), partial(leading_pair_p, method), 240) for method in METHODS]


def real_pairs(method: str, null: Null, random: Random) -> Outcome:
    """The p of three pairs of two unrelated real fields, and whether the first passes."""
    fields = (null.cells, null.other_field().values)
    thinned = [values[:, ::REAL_CELL_STRIDE] for values in fields]
    p = pair_p(thinned, null.timeline, method, count=3, eofs=5)
    return Outcome(p, p[0] < LEVEL)


REAL_TRIALS = [RealTrial(method.upper(), partial(real_pairs, method), 40) for method in METHODS]

"""The leading pair of two smooth fields."""

from __future__ import annotations

from functools import partial

import numpy as np
from noises import Case, Random
from real_nulls import Null, Outcome, RealTrial
from trials import Trial

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.coupled.modes import coupled, paired
from teleconnect.core.prepare import Preparation


def leading(method: str, case: Case, random: Random, linked: bool) -> np.ndarray:
    """With a link, one series is added to every cell of both."""
    shared = 2 * case.r * linked * case.draw(case.index, random, 1)
    preparation = Preparation("standardized")
    arrays = (case.as_observed(case.smooth(random, 3, 4, 0.6) + shared, random) for _ in range(2))
    first, second = (Field(ArraySource(one, case.timeline), preparation) for one in arrays)
    sides = paired(first, second, 0)
    return coupled(*sides, method, 1, (3, 3), 99).p - 1e-6  # 5 in 100 counts as under 0.05


TRIALS = [Trial(name.upper(), partial(leading, name), 240) for name in ("mca", "cca")]


def real_pairs(method: str, null: Null, random: Random) -> Outcome:
    """The p of three pairs, and whether the first passes. Both fields are thinned, for speed."""
    arrays = (null.cells[:, ::7], null.other_field().values[:, ::7])
    preparation = Preparation("standardized")
    first, second = (Field(ArraySource(values, null.timeline), preparation) for values in arrays)
    p = coupled(*paired(first, second, 0), method, 3, (5, 5), 99).p
    return Outcome(p, p[0] < 0.05)


REAL_TRIALS = [RealTrial(name.upper(), partial(real_pairs, name), 40) for name in ("mca", "cca")]

"""Matching a series with indices over 25 lags."""

from __future__ import annotations

from functools import partial

import numpy as np
from noises import Case, Random
from real_nulls import Null, Outcome, RealTrial
from trials import Trial

from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.matching.compare import Matching, compare_indices
from teleconnect.core.prepare import Preparation


def matched(count: int, case: Case, random: Random, linked: bool) -> np.ndarray:
    """The least `p_family` among `count` indices; with one, that is its `p_adjusted`."""
    first, series = case.pair(random, 1, linked)
    others = case.as_observed(case.draw(case.index, random, count))[:, 1:]
    table = IndexTable("series", case.timeline, ["x"], series)
    indices = IndexTable("indices", case.timeline, "abcdef"[:count], np.hstack([first, others]))
    settings = Matching(prewhiten="none", resamples=199, seed=int(random.integers(2**31)))
    # Halfway between its steps of 1/200, so that a true test gives exactly 5%.
    return (
        np.min([match.p_family for match in compare_indices(table, [indices], settings)]) - 1 / 400
    )


TRIALS = [
    Trial("One index", partial(matched, 1), 1000),
    Trial("Six indices", partial(matched, 6), 1000),
]


def components_matched(null: Null, random: Random) -> Outcome:
    """A field's ten leading EOFs against four indices: each `p_adjusted`, and any `p_family`."""
    cells = null.cells[:, ::3]
    anomalies = Preparation("standardized").fit(cells, null.timeline).apply(cells, null.timeline)
    components = np.linalg.svd(anomalies.values, full_matrices=False)[0][:, :10]
    series = IndexTable("components", null.timeline, "0123456789", components)
    indices = IndexTable("indices", null.timeline, "abcd", null.index(4))
    settings = Matching(prewhiten="none", resamples=199, seed=int(random.integers(2**31)))
    matches = compare_indices(series, [indices], settings)
    p_adjusted = np.array([match.p_adjusted for match in matches])
    return Outcome(p_adjusted - 1 / 400, any(match.significant for match in matches))


REAL_TRIALS = [RealTrial("Ten components, four indices", components_matched, 30)]

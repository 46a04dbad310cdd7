"""The level of significance, and the corrections for making many tests at once.

For a map, we limit the false discovery rate: the expected share of false findings among the cells
that pass. For a search with resamples, we limit the chance of any false finding, by the max-T rule,
which sets each score against the best of every resample. For one list of such maxima, see
`monte_carlo_p`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np

from ..runtime.linalg import safe_divide

Key = TypeVar("Key")
LEVEL = 0.05  # a single p under this is significant
FALSE_DISCOVERY_RATE = 0.05  # the default for a map
_BIN_EDGES = np.logspace(-12, 0, 2401)  # of p, each about 1% above the last
_TIE = 1e-6  # standard deviations; scores that differ by less are equal but for rounding


def benjamini_hochberg(p: np.ndarray, rate: float) -> np.ndarray:
    """Flag the tests that pass at a false discovery rate (Benjamini and Hochberg 1995).

    With the m values of p in rising order, all pass up to the last one with pₖ ≤ rate × k / m.
    That assumes tests that are independent, or positively dependent as neighbouring cells are.

    p: of any shape, NaN where there was no test. The result is 1, 0 or NaN in the same shape.
    rate: a share, from 0 to 1.

    >>> benjamini_hochberg(np.array([0.02, 0.03, 0.2, np.nan]), 0.05).tolist()
    [1.0, 1.0, 0.0, nan]
    """
    rising = np.sort(p[~np.isnan(p)])
    count = len(rising)
    ranks = np.arange(1, count + 1)
    limits = rate * ranks / max(count, 1)
    within_limit = rising[rising <= limits]
    threshold = within_limit.max(initial=-1.0)  # with none, no p is under it
    return np.where(np.isnan(p), np.nan, p <= threshold)


def benjamini_hochberg_adjusted(p: np.ndarray) -> np.ndarray:
    """The least rate at which each test passes `benjamini_hochberg`: min of pⱼ m / j for j ≥ k.

    It is for a table, in which each test needs a p of its own.

    p: (tests,), NaN where there was no test.

    >>> benjamini_hochberg_adjusted(np.array([0.02, np.nan, 0.5, 0.015])).round(3).tolist()
    [0.03, nan, 0.5, 0.03]
    """
    count = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:count]  # NaN goes last
    ranks = np.arange(1, count + 1)
    scaled = p[order] * count / ranks
    # A running minimum from the largest p downwards is the minimum over j ≥ k.
    running_minimum = np.minimum.accumulate(scaled[::-1])
    adjusted = p.copy()
    adjusted[order] = running_minimum[::-1]
    return adjusted


def benjamini_hochberg_threshold(maps: Iterable[np.ndarray], rate: float) -> float:
    """The p up to which tests pass, if all `maps` of p are held to one false discovery `rate`.

    It is -1 if none passes. The values are counted in bins 1% wide, so that the maps need not be in
    memory together. No test passes that `benjamini_hochberg` would fail.

    >>> maps = [np.array([0.001, 0.02]), np.array([0.5, 0.9])]
    >>> round(benjamini_hochberg_threshold(maps, 0.05), 3)
    0.025
    """
    counts = np.zeros(len(_BIN_EDGES))
    total = 0
    for p in maps:
        total += int(np.count_nonzero(~np.isnan(p)))
        candidates = p[p <= rate]  # no larger p can pass
        bins = np.searchsorted(_BIN_EDGES, candidates)
        counts += np.bincount(bins, minlength=len(_BIN_EDGES))
    # The rule pₖ ≤ rate × k / m, with each bin's upper edge for pₖ and the tests up to it for k.
    ranks = counts.cumsum()
    limits = rate * ranks / max(total, 1)
    within_limit = _BIN_EDGES[limits >= _BIN_EDGES]
    return float(within_limit.max(initial=-1))


def max_t_p(statistics: np.ndarray) -> np.ndarray:
    """A p for each of several tests that allows for all of them, by the single-step max-T rule.

    Each test's statistic is first standardised over the rows, so that all weigh alike. Its p is the
    share of rows whose largest score reaches its real one (Westfall and Young 1993).

    statistics: (1 + resamples, tests), with the real ones first. Large values are the rare ones.

    >>> max_t_p(np.array([[9.0, 0], [1, 10], [2, 20], [3, 30]])).tolist()
    [0.25, 1.0]
    """
    means = statistics.mean(axis=0)
    deviations = statistics.std(axis=0)
    scores = safe_divide(statistics - means, deviations, 0.0)
    real_scores = scores[0]
    maxima = scores.max(axis=1, keepdims=True)
    reaches_real = maxima >= real_scores - _TIE
    return reaches_real.mean(axis=0)


def step_down_max_t_p(scores: Mapping[Key, np.ndarray]) -> dict[Key, float]:
    """A p for each of several tests that allows for all of them, by the step-down max-T rule.

    A test's p is the share of the resamples, counting the real record, in which it or any test that
    ranks below it scores as much; and at least the p of those that rank above it. So, unlike in
    `max_t_p`, a strong finding does not hide a weaker one. The scores must be comparable already.
    The rule is from Westfall and Young (1993).

    scores: (1 + resamples,) for each test, with the real one first.

    >>> step_down_max_t_p({"a": np.array([9, 0, 5, 0]), "b": np.array([2, 3, 0, 0])})
    {'a': 0.25, 'b': 0.5}
    """
    weakest_first = sorted(scores, key=lambda key: scores[key][0])
    maxima = np.array(-np.inf)  # of each resample, over this test and the weaker ones
    shares = []
    for key in weakest_first:
        real_score = scores[key][0]
        maxima = np.maximum(maxima, scores[key])
        shares.append(np.mean(maxima >= real_score))
    # A running maximum from the strongest test down keeps each p at least that of those above.
    strongest_first = weakest_first[::-1]
    p = np.maximum.accumulate(shares[::-1])
    return dict(zip(strongest_first, p.tolist()))

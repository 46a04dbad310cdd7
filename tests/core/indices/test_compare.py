"""The search over lags, and what it does to p."""

from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from support.arrays import monthly
from support.fields import red_noise
from teleconnect.core.indices.compare import best_match, compare_indices
from teleconnect.core.indices.table import IndexTable


def table(values, first="1990-01", names="a"):
    return IndexTable(names, monthly(len(values), first), names, values.reshape(len(values), -1))


def test_every_series_meets_every_index_and_a_positive_lag_means_the_index_leads():
    random = np.random.default_rng(0)
    indices = random.standard_normal((120, 3))
    own = np.column_stack([indices[9:105, 2], -indices[14:110, 0]]) + random.normal(0, 0.3, (96, 2))
    tables = [table(indices[:, :2], "1989-01", "xy"), table(indices[:, 2], "1989-01", "z")]
    matches = compare_indices(table(own, names="ab"), tables, 4)
    assert [one.series + one.index for one in matches] == ["ax", "ay", "az", "bx", "by", "bz"]
    for match, (row, column) in zip(matches, np.ndindex(2, 3)):
        shifted = [indices[12 - lag : 108 - lag, column] for lag in range(-4, 5)]
        assert_allclose(match.curve, np.corrcoef(own[:, row], shifted)[0, 1:], atol=1e-9)
    assert (matches[2].lag, matches[3].lag) == (3, -2)


def test_a_lag_that_keeps_under_half_of_the_pairs_cannot_win():
    own, index = np.random.default_rng(0).standard_normal((2, 40))
    own[28:] = index[:12]  # r is 1 at a lag of 28
    (match,) = compare_indices(table(own), [table(index)], 30)
    assert (np.flatnonzero(~np.isnan(match.curve)) - 30).tolist() == list(range(-20, 21))
    assert match.n == 40 - abs(match.lag) >= 20


def test_p_is_adjusted_for_every_lag_that_was_searched():
    own, noise = np.random.default_rng(0).standard_normal((2, 40))
    pair = table(own), [table(0.8 * own + noise)]
    alone, among = (compare_indices(*pair, most, "none")[0] for most in (0, 30))
    assert among.lag == 0 and 1e-9 < alone.p_adjusted < 0.01
    assert_allclose(among.p_adjusted, 1 - (1 - alone.p_adjusted) ** 41, rtol=1e-5)


def test_a_link_whose_sign_prewhitening_reverses_is_not_significant():
    random = np.random.default_rng(0)
    slow, fast = red_noise(random, 0.98, 400), 2 * random.standard_normal(400)
    (match,) = compare_indices(table(slow + fast), [table(slow - fast)], 0, "difference")
    assert match.r > 0.3 and match.p < 1e-6
    assert match.p_adjusted == 1 and not match.significant


def test_among_lags_that_are_equally_good_the_shortest_wins():
    cycle = np.tile([1.0, 5, 2, -3], 20)
    (match,) = compare_indices(table(cycle[12:60]), [table(cycle, "1989-01")], 8)
    assert_allclose(match.curve[::4], 1)
    assert match.lag == 0


def test_the_best_match_is_the_strongest_significant_one_if_there_is_any():
    own, index = np.random.default_rng(0).standard_normal((2, 40))
    (match,) = compare_indices(table(own), [table(index)], 0)
    pairs = (0.9, 0.2), (0.5, 0.001), (-0.6, 0.04), (0.3, 0.1)
    matches = [replace(match, r=r, p_adjusted=p) for r, p in pairs]
    assert best_match(matches, "a").r == -0.6
    assert best_match(matches[::3], "a").r == 0.9

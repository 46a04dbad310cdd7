"""The search over lags, and what it does to p."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.arrays import monthly
from support.fields import red_noise
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.matching import surrogate_test
from teleconnect.core.methods.matching.compare import Matching, best_match, compare_indices
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import Progress


def table(values, first="1990-01", names="a"):
    return IndexTable(names, monthly(len(values), first), names, values.reshape(len(values), -1))


def test_every_series_meets_every_index_and_a_positive_lag_means_the_index_leads():
    random = np.random.default_rng(0)
    indices = random.standard_normal((120, 3))
    own = np.column_stack([indices[9:105, 2], -indices[14:110, 0]]) + random.normal(0, 0.3, (96, 2))
    tables = [table(indices[:, :2], "1989-01", "xy"), table(indices[:, 2], "1989-01", "z")]
    matches = compare_indices(table(own, names="ab"), tables, Matching(4))
    assert [one.series + one.index for one in matches] == ["ax", "ay", "az", "bx", "by", "bz"]
    for match, (row, column) in zip(matches, np.ndindex(2, 3)):
        shifted = [indices[12 - lag : 108 - lag, column] for lag in range(-4, 5)]
        assert_allclose(match.curve, np.corrcoef(own[:, row], shifted)[0, 1:], atol=1e-9)
    assert (matches[2].lag, matches[3].lag) == (3, -2)


def test_a_lag_that_keeps_under_half_of_the_pairs_cannot_win():
    own, index = np.random.default_rng(0).standard_normal((2, 40))
    own[28:] = index[:12]  # r is 1 at a lag of 28
    (match,) = compare_indices(table(own), [table(index)], Matching(30))
    assert (np.flatnonzero(~np.isnan(match.curve)) - 30).tolist() == list(range(-20, 21))
    assert match.n == 40 - abs(match.lag) >= 20


def test_p_grows_with_the_lags_and_the_indices_that_were_searched():
    own, *others = np.random.default_rng(0).standard_normal((9, 400))
    indices = table(np.column_stack([others[0] + 0.085 * own, *others[1:]]), names="stuvwxyz")
    alone, among = (compare_indices(table(own), [indices], Matching(n))[0] for n in (0, 12))
    assert among.lag == 0
    # For white noise each lag and each index is nearly a test of its own.
    assert 8 < among.p_adjusted / alone.p_adjusted < 50
    assert among.p_family == pytest.approx(1 - (1 - among.p_adjusted) ** 8, rel=0.3)


def test_a_link_that_owes_its_sign_to_a_trend_is_not_significant():
    noise, time = np.random.default_rng(0).standard_normal(400), np.arange(400) / 50
    (match,) = compare_indices(table(time + noise), [table(time - noise)], Matching(0))
    assert match.r > 0.3 and match.p_adjusted == match.p_family == 1


def test_changes_prove_a_link_that_a_few_slow_swings_cannot():
    random, time = np.random.default_rng(0), np.arange(120)
    slow, fast = 5 * np.sin(time / 9), random.standard_normal((2, 120))
    shared, apart = (table(slow + one) for one in fast)
    found = [compare_indices(table(slow + fast[0]), [one])[0] for one in (shared, apart)]
    assert found[0].p_adjusted == 1 / 2000 and found[1].r > 0.9 and found[1].p_adjusted > 0.002


def test_months_choose_the_series_dates_and_the_index_follows_the_lag():
    index, own = np.random.default_rng(0).standard_normal((2, 360))
    own[7::12] = index[5::12]
    found = [compare_indices(table(own), [table(index)], Matching(3, months=m))[0] for m in "89"]
    assert (found[0].lag, found[0].n, found[0].stars) == (2, 30, "***")
    assert found[0].r == pytest.approx(1) and not found[1].significant


def test_a_plain_cycle_is_taken_from_an_index():
    own = np.random.default_rng(0).standard_normal(240)
    pair = table(own), [table(own + np.arange(240) % 12)]
    assert compare_indices(*pair)[0].r > 0.95


@pytest.mark.parametrize("detrend", [False, True])
@pytest.mark.parametrize("method", ["none", "anomalies", "standardized"])
def test_a_component_has_one_r_whether_or_not_its_preparation_is_known(method, detrend):
    random, time = np.random.default_rng(0), np.arange(360)
    signal = red_noise(random, 0.7, 360) + time / 200
    index = signal + 0.4 * np.sin(time * np.pi / 6)  # too weak a cycle to be plain
    cell = signal + random.standard_normal(360) + time % 12
    preparation = Preparation(method, detrend)
    component = preparation.fit(cell[:, None], monthly(360)).apply(cell[:, None], monthly(360))
    pair = table(component.values.astype(np.float32)), [table(index)]
    known, unknown = (
        compare_indices(*pair, Matching(0, resamples=0, preparation=given))[0]
        for given in (preparation, None)
    )
    design = np.column_stack([time[:, None] % 12 == np.arange(12), time * detrend])
    both = np.column_stack([cell, index])
    residuals = both - design @ np.linalg.lstsq(design, both, rcond=None)[0]
    assert known.r == unknown.r == pytest.approx(np.corrcoef(residuals.T)[0, 1], abs=0.005)
    assert ("without the seasonal cycle" in known.words()) == (method == "none")


@pytest.mark.parametrize("months", ["", "DJF"])
def test_few_runs_find_any_link_among_ten_unrelated_series(months):
    random, runs = np.random.default_rng(0), []
    rows = monthly(240).select(months=months)
    for seed in range(40):
        values = red_noise(random, 0.5, 240, 11)
        series = table(values[:, 1:], names="abcdefghij").take(rows)
        matches = compare_indices(series, [table(values[:, 0])], Matching(1, "none", "", 99, seed))
        runs.append(any(match.significant for match in matches))
    assert np.mean(runs) <= 0.125  # ten tests at 5% each would give 40%


def test_a_link_at_one_lag_does_not_vouch_for_a_chance_peak_at_another():
    """Two slow swings happen to line up 12 months apart. The weather is shared at lag 0."""
    time, (weather, *noises) = np.arange(120), np.random.default_rng(0).standard_normal((3, 120))
    swings = (5 * np.sin((time + lead) / 8) for lead in (0, 12))
    series, index = (swing + 2 * weather + noise for swing, noise in zip(swings, noises))
    (match,) = compare_indices(table(series), [table(index)])
    assert match.significant and abs(match.lag) > 8 and abs(match.r) > 0.5
    assert not match.close and "That peak may be chance" in match.claim()


def test_a_copy_of_a_series_costs_the_family_nothing():
    own, index = np.random.default_rng(0).standard_normal((2, 400))
    twice = table(np.column_stack([own, own]), names="ab")
    first, _ = compare_indices(twice, [table(index + 0.1 * own)], Matching(2))
    assert first.p_family == first.p_adjusted


@pytest.mark.parametrize(
    ("r", "lag", "words"),
    [
        (0.96, 1, "matches a, r = 0.96 (p = 0.01), and comes 1 month after it."),
        (-0.5, 0, "matches a, r = −0.50 (p = 0.01)."),
        (-0.3, -9, "comes 9 months before a, and shares 9% of its variance (r = −0.30, p = 0.01)."),
        (0.49, 0, "varies with a, and shares 24% of its variance (r = 0.49, p = 0.01)."),
    ],
)
def test_only_a_strong_link_is_called_a_match(r, lag, words):
    own, index = np.random.default_rng(0).standard_normal((2, 40))
    (match,) = compare_indices(table(own), [table(index)], Matching(0, resamples=0))
    match = replace(match, r=r, lag=lag, p_family=0.01)
    assert match.claim() == words and match.close == words.startswith("matches")


def test_a_short_record_or_no_resamples_give_no_p():
    own, index = np.random.default_rng(0).standard_normal((2, 40))
    warnings = []
    progress = Progress(warn=warnings.append)
    (short,) = compare_indices(table(own[:18]), [table(index)], Matching(0), progress)
    (unasked,) = compare_indices(table(own), [table(index)], Matching(resamples=0), progress)
    assert np.isnan([short.p_adjusted, short.p_family, unasked.p_family]).all()
    assert len(warnings) == 1 and "too short" in warnings[0] and "not tested" in short.words()


def test_p_does_not_depend_on_how_the_search_is_cut_up(monkeypatch):
    own, *indices = red_noise(np.random.default_rng(0), 0.7, 120, 4).T
    arguments = table(own), [table(np.transpose(indices), names="xyz")], Matching(resamples=199)
    whole = [(one.p_adjusted, one.p_family) for one in compare_indices(*arguments)]
    monkeypatch.setattr(surrogate_test, "_SURROGATE_VALUES", 4000)
    monkeypatch.setattr(surrogate_test, "_LAGGED_VALUES", 4000)
    assert [(one.p_adjusted, one.p_family) for one in compare_indices(*arguments)] == whole


def test_among_lags_that_are_equally_good_the_shortest_wins():
    cycle = np.tile([1.0, 5, 2, -3], 20)
    (match,) = compare_indices(table(cycle[12:60]), [table(cycle, "1989-01")], Matching(8))
    assert_allclose(match.curve[::4], 1)
    assert match.lag == 0


def test_the_best_match_is_the_strongest_significant_one_if_there_is_any():
    own, index = np.random.default_rng(0).standard_normal((2, 40))
    (match,) = compare_indices(table(own), [table(index)], Matching(0))
    pairs = (0.9, 0.2), (0.5, 0.001), (-0.6, 0.04), (0.3, 0.1)
    matches = [replace(match, r=r, p_family=p) for r, p in pairs]
    assert best_match(matches, "a").r == -0.6
    assert best_match(matches[::3], "a").r == 0.9


def test_unrelated_skewed_series_are_not_linked_by_storms_that_happen_to_meet():
    def passes(seed):
        values = np.exp(np.random.default_rng(seed).standard_normal((240, 4)))
        indices = [table(values[:, 1:], names="xyz")]
        settings = Matching(prewhiten="none", resamples=99)
        return any(
            match.significant for match in compare_indices(table(values[:, 0]), indices, settings)
        )

    assert sum(map(passes, range(150))) <= 12  # 8%


def test_a_link_between_skewed_series_with_gaps_is_found():
    shared, *noises = np.random.default_rng(0).standard_normal((3, 240))
    series, index = np.exp(0.7 * (shared + noises))
    index[::7] = np.nan
    (match,) = compare_indices(table(series), [table(index, names="b")], Matching(resamples=199))
    assert match.lag == 0 and match.p_family < 0.01

"""The kit's ranks, correlations, autocorrelations and tails, beside plain loops and scipy."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

from support.arrays import monthly
from support.fields import red_noise
from support.twins import twin_of
from teleconnect.core.stats import autocorrelation, correlation, effective_size, ranking, tails
from teleconnect.core.stats.prewhiten import choose_method
from teleconnect.core.stats.surrogates import Surrogates

MONTHS = np.flatnonzero(np.arange(120) % 12 < 5)  # January to May, of ten years
SPRINGS = monthly(120).take(MONTHS)


def noise(*shape, gaps=0.0, seed=0):
    random = np.random.default_rng(seed)
    return np.where(random.random(shape) < gaps, np.nan, red_noise(random, 0.6, *shape))


def products_at(lag, x, time):
    """x(t) x(t + lag) for every pair of dates that far apart."""
    by_time = dict(zip(time, x))
    return [by_time[t] * by_time[t + lag] for t in by_time if t + lag in by_time]


def tapered_autocorrelation(x, time):
    """ρ, its taper and its pairs, as docs/significance-formulas.md words them."""
    span = np.ptp(time) + 1
    lags = np.arange(span // 3 + 1)
    products = [products_at(lag, x, time) for lag in lags]
    pairs = np.array([len(terms) for terms in products])
    means = [np.mean(terms) for terms in products if terms]
    rho = np.interp(lags, lags[pairs > 0], means) / np.mean(x**2)
    return rho, np.interp(lags, [span / 6, span / 3], [1, 0]), pairs


@twin_of(ranking.ranks, ranking.quantiles)
def test_ranks_and_quantiles_skip_gaps():
    values = noise(30, 4, gaps=0.2).round()
    valid = ~np.isnan(values)
    for y, ranks, rows in zip(values.T, ranking.ranks(values).T, valid.T):
        assert_array_equal(ranks[rows], stats.rankdata(y[rows]))
        assert np.isnan(ranks[~rows]).all()
    shares = (0, 1 / 3, 0.5, 0.9, 1)
    expected = np.nanquantile(values, shares, axis=0)
    assert_allclose(ranking.quantiles(values, valid.sum(axis=0), shares), expected, atol=1e-8)


@twin_of(ranking.normal_scores, ranking.normal_score_table)
def test_normal_scores_are_quantiles_of_the_normal_distribution():
    values = noise(30, 2)
    expected = stats.norm.ppf((stats.rankdata(values, axis=0) - 0.5) / 30)
    assert_allclose(ranking.normal_scores(values), expected)
    for size, row in enumerate(ranking.normal_score_table(6)):
        ranks = np.arange(1, size + 0.25, 0.5)
        assert_allclose(row[: len(ranks)], stats.norm.ppf(ranks / (size + 1)), atol=1e-6)


@twin_of(correlation.column_correlations, correlation.uncentred_correlations)
def test_pairs_of_columns_are_correlated_on_their_shared_dates():
    first = noise(30, 4, gaps=0.2)
    second = noise(30, 4, gaps=0.2, seed=1)
    pearson = correlation.column_correlations(first, second)
    uncentred = correlation.uncentred_correlations(np.nan_to_num(first), np.nan_to_num(second))
    for column, (x, y) in enumerate(zip(first.T, second.T)):
        both = ~np.isnan(x + y)
        assert_allclose(pearson[column], stats.pearsonr(x[both], y[both])[0])
        cosine = np.nansum(x * y) / np.sqrt(np.nansum(x**2) * np.nansum(y**2))
        assert_allclose(uncentred[column], cosine)


@twin_of(correlation.group_by_gaps)
def test_columns_share_a_group_only_if_they_have_the_same_gaps():
    values = noise(3, 20, gaps=0.3)
    gaps = np.isnan(values)
    expected = {tuple(np.flatnonzero((column == gaps.T).all(axis=1))) for column in gaps.T}
    assert sorted(map(tuple, correlation.group_by_gaps(values))) == sorted(expected)


@twin_of(
    autocorrelation.previous_values,
    autocorrelation.lag_one_autocorrelation,
    autocorrelation.lag_one_by_sums,
    autocorrelation.lag_one_by_pairs,
)
def test_the_three_estimators_at_lag_one():
    x = noise(50, gaps=0.1)
    x -= np.nanmean(x)
    by_month = dict(zip(MONTHS, x))
    previous = np.array([by_month.get(month - 1, np.nan) for month in MONTHS])
    assert_array_equal(autocorrelation.previous_values(x, SPRINGS), previous)
    paired = ~np.isnan(x + previous)
    total = x[paired] @ previous[paired]
    of_means = total / paired.sum() / np.nanmean(x**2)
    assert_allclose(autocorrelation.lag_one_autocorrelation(x, SPRINGS), of_means)
    arguments = np.nan_to_num(x)[:, None], SPRINGS.neighbours()
    assert_allclose(autocorrelation.lag_one_by_sums(*arguments), total / np.nansum(x**2))
    lengths = np.linalg.norm(x[paired]) * np.linalg.norm(previous[paired])
    assert_allclose(autocorrelation.lag_one_by_pairs(*arguments), total / lengths)


@twin_of(autocorrelation.lagged_sums, autocorrelation.autocorrelation_by_row)
def test_lags_in_rows():
    x = noise(30)
    products = [products_at(lag, x, range(30)) for lag in range(10)]
    assert_allclose(autocorrelation.lagged_sums(x[None], 10)[0], list(map(sum, products)))
    expected = np.array(list(map(np.mean, products))) / np.mean(x**2)
    assert_allclose(autocorrelation.autocorrelation_by_row(x[:, None])[:, 0], expected)


@twin_of(autocorrelation.grid_positions, autocorrelation.on_grid)
def test_dates_are_put_on_the_calendar():
    assert_array_equal(autocorrelation.grid_positions(SPRINGS), MONTHS)
    values = noise(5, 1)
    for positions in np.array([[0, 1, 2, 3, 4], [0, 2, 3, 6, 7], [0, 1, 1, 4, 4]]):
        expected = np.bincount(positions, values[:, 0], minlength=9)
        assert_allclose(autocorrelation.on_grid(values, positions, 9)[0], expected)


@twin_of(autocorrelation.calendar_autocorrelation, autocorrelation.power_spectrum)
def test_lags_in_time_and_their_spectrum():
    x = noise(50)
    valid = np.arange(50) % 7 != 3
    arguments = x * valid, valid, MONTHS
    rho, taper, pairs = tapered_autocorrelation(x[valid], MONTHS[valid])
    actual = autocorrelation.calendar_autocorrelation(*arguments)
    assert_allclose(actual, [rho, taper, pairs], atol=1e-12)
    cosines = np.cos(2 * np.pi * np.outer(np.arange(81) / 160, np.arange(1, len(rho))))
    power = np.maximum(1 + 2 * cosines @ (rho * taper)[1:], 0)
    for wave in reversed(range(160 // len(rho))):
        power[wave] = max(power[wave], power[wave + 1])
    assert_allclose(autocorrelation.power_spectrum(*arguments, 160), power, atol=1e-12)


@twin_of(effective_size.bartlett_inflation, effective_size.ar1_effective_size)
def test_bartletts_sum():
    lags = np.arange(60)[:, None]
    dates = np.arange(20)
    double_sum = ((0.8 * 0.5) ** np.abs(dates[:, None] - dates)).sum()
    assert_allclose(effective_size.bartlett_inflation(0.8**lags, 0.5**lags, 20), double_sum / 20)
    endless_sum = sum((0.8 * 0.5) ** abs(lag) for lag in range(-60, 61))
    assert_allclose(effective_size.ar1_effective_size(100, 0.8 * 0.5), 100 / endless_sum)


@twin_of(effective_size.effective_sample_size)
def test_the_effective_size_for_a_variance():
    x = red_noise(np.random.default_rng(0), 0.9, 120)[MONTHS]
    x -= x.mean()
    rho, taper, pairs = tapered_autocorrelation(x, MONTHS)
    lags = [abs(lag) for lag in range(1 - len(rho), len(rho)) if pairs[abs(lag)]]
    total = sum(pairs[lag] / 50 * (taper[lag] * rho[lag]) ** 2 for lag in lags)
    total /= 1 + sum(taper[lag] ** 2 / 50 for lag in lags if lag)
    assert total > 1
    assert_allclose(effective_size.effective_sample_size(x, SPRINGS), 50 / total)


@twin_of(tails.t_upper_tail, tails.t_critical_value, tails.f_upper_tail, tails.correlation_p)
def test_tails_are_integrals_of_the_densities():
    def beyond(value, density):
        return integrate.quad(density.pdf, value, np.inf)[0]

    assert_allclose(tails.t_upper_tail(-1.3, 7.5), beyond(-1.3, stats.t(7.5)))
    assert_allclose(beyond(tails.t_critical_value(0.05, 9), stats.t(9)), 0.025, rtol=1e-6)
    assert_allclose(tails.f_upper_tail(2.5, 3, 20), beyond(2.5, stats.f(3, 20)))
    r, p = stats.pearsonr(*noise(30, 2).T)
    assert_allclose(tails.correlation_p(r, 30), p)


@twin_of(choose_method)
def test_a_pair_is_differenced_twice_if_either_ones_changes_persist():
    walks = [red_noise(np.random.default_rng(0), phi, 200).cumsum() for phi in (0, 0.3, 0.8)]
    for first in walks:
        for second in walks:
            changes = np.diff([first, second])
            largest = max(np.corrcoef(x[1:], x[:-1])[0, 1] for x in changes)
            expected = "second difference" if largest > 0.5 else "difference"
            assert choose_method(first, second, monthly(200)) == expected


@twin_of(Surrogates)
def test_a_surrogate_is_the_sum_of_the_series_waves_at_new_phases():
    surrogates = Surrogates(noise(41), monthly(492).take(np.arange(0, 492, 12)))
    copy = surrogates.draw(np.random.default_rng(3), 1)[0, 0]
    turns = np.random.default_rng(3).random(21, np.float32)
    time = np.arange(41)
    expected = np.zeros(41)
    for wave in range(1, 21):
        cycle = np.exp(2j * np.pi * wave * time / 41)
        amplitude = surrogates.original[0] @ cycle.conj() / 41
        expected += 2 * (amplitude * np.exp(2j * np.pi * turns[wave]) * cycle).real
    assert_allclose(copy, expected, atol=1e-4)

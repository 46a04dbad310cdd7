"""The kit's fits, beside numpy's and scipy's on one series at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support import literal
from support.arrays import monthly
from support.fields import red_noise
from support.twins import twin_of
from teleconnect.core.stats import interpolation, least_squares, polynomials, slopes, step_change
from teleconnect.core.stats.detrending import DeseasonDetrend

TIME = np.arange(40)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def with_gaps(values):
    """A fifth of the values are NaN, but none in the first column."""
    gaps = np.random.default_rng(1).random(values.shape) < 0.2
    gaps[:, 0] = False
    return np.where(gaps, np.nan, values)


def lstsq(design, values):
    return np.linalg.lstsq(design.astype(float), values, rcond=None)[0]


def residuals(design, values):
    return values - design @ lstsq(design, values)


@twin_of(least_squares.centre)
def test_centring_leaves_out_the_gaps():
    values = with_gaps(noise(40, 4) + 5)
    centred, means = least_squares.centre(values, ~np.isnan(values))
    assert_allclose(means, np.nanmean(values, axis=0))
    assert_allclose(centred, np.nan_to_num(values - np.nanmean(values, axis=0)))


@twin_of(
    least_squares.normal_matrices,
    least_squares.inverse_normal_matrices,
    least_squares.fit_with_gaps,
    least_squares.slopes_by_series,
)
def test_each_series_is_fitted_on_its_own_dates():
    design = noise(40, 3, seed=2)
    values = with_gaps(noise(40, 4))
    valid = ~np.isnan(values)
    normals = np.array([design[rows].T @ design[rows] for rows in valid.T])
    expected = [lstsq(design[rows], y[rows]) for rows, y in zip(valid.T, values.T)]
    fit = least_squares.fit_with_gaps(design, np.nan_to_num(values), valid)
    assert_allclose(least_squares.normal_matrices(design, 1.0 * valid.T), normals)
    assert_allclose(least_squares.inverse_normal_matrices(design, valid), np.linalg.inv(normals))
    assert_allclose(fit.inverses, np.linalg.inv(normals))
    assert_allclose(fit.coefficients.T, expected)
    assert_allclose(least_squares.slopes_by_series(design, values, valid).T, expected)


def test_too_few_dates_or_collinear_terms_have_no_inverse():
    design = np.column_stack([np.ones(40), TIME >= 20])
    valid = np.column_stack([TIME < 20, TIME % 20 == 0, TIME >= 0])
    inverses = least_squares.inverse_normal_matrices(design, valid)
    assert np.isnan(inverses).all(axis=(1, 2)).tolist() == [True, True, False]


@twin_of(least_squares.dual_basis, least_squares.partial_correlation)
def test_a_term_given_the_others_is_its_residual_on_them():
    design = noise(40, 3, seed=2)
    values = noise(40, 4)
    factors = np.diag(np.linalg.inv(design.T @ design))
    effects = lstsq(design, values) / np.sqrt(factors)[:, None]
    errors = (residuals(design, values) ** 2).sum(axis=0)
    partial_r = least_squares.partial_correlation(effects, errors, (values**2).sum(axis=0))
    for term in range(3):
        others = np.delete(design, term, axis=1)
        x = residuals(others, design[:, term])
        y = residuals(others, values)
        assert_allclose(least_squares.dual_basis(design)[:, term], x / (x @ x))
        assert_allclose(partial_r[term], x @ y / np.linalg.norm(x) / np.linalg.norm(y, axis=0))


@twin_of(
    slopes.least_squares_slopes,
    slopes.theil_sen_slopes,
    slopes.thinned_theil_sen_slope,
    slopes.kendall_tau,
)
def test_slopes_and_tau_are_scipys():
    values = with_gaps(noise(40, 4) + 0.05 * TIME[:, None])
    for column, y in enumerate(values.T):
        rows = np.flatnonzero(~np.isnan(y))
        sen = np.median([(y[j] - y[i]) / (j - i) for i in rows for j in rows if j > i])
        line = stats.linregress(rows, y[rows])
        assert_allclose(slopes.least_squares_slopes(values)[column], line.slope)
        assert_allclose(slopes.theil_sen_slopes(values)[column], sen)
        assert_allclose(slopes.thinned_theil_sen_slope(1.0 * TIME, y), sen)
        assert_allclose(slopes.kendall_tau(values, 0.0)[column], stats.kendalltau(rows, y[rows])[0])


@twin_of(slopes.fit_lines)
def test_each_fold_has_the_line_of_its_training_years():
    years = 1981 + TIME
    values = with_gaps(noise(40, 4))
    training = np.array([TIME < 30, TIME % 3 > 0])
    lines = slopes.fit_lines(years, np.nan_to_num(values), np.isnan(values), training)
    for fold, column in np.ndindex(2, 4):
        rows = training[fold] & ~np.isnan(values[:, column])
        expected = np.polyval(np.polyfit(years[rows], values[rows, column], 1), years)
        assert_allclose(lines.at(fold, years)[:, column], expected, atol=1e-9)


@twin_of(polynomials.polynomial_basis, polynomials.trend_basis)
def test_projecting_on_a_basis_is_the_least_squares_fit():
    timeline = monthly(40)
    y = noise(40)
    time = timeline.axis() - timeline.axis()[0]
    rows = polynomials.polynomial_basis(timeline, 3)
    assert_allclose(rows.T @ rows @ y, np.polyval(np.polyfit(time, y, 3), time), atol=1e-9)
    assert rows[1, -1] > 0
    columns = polynomials.trend_basis(TIME, 2, [25])
    design = np.column_stack([np.vander(TIME, 3), TIME >= 25])
    assert_allclose(columns @ columns.T @ y, design @ lstsq(design, y) - y.mean(), atol=1e-9)


@twin_of(polynomials.polynomial_residual_squares)
def test_each_series_gets_polynomials_in_its_own_times():
    values = literal.centred(noise(40, 3))
    times = np.abs(noise(40, 3, seed=1)).cumsum(axis=0)
    squares = polynomials.polynomial_residual_squares(values, times, 3)
    for degree in (1, 2, 3):
        expected = [np.polyfit(t, y, degree, full=True)[1][0] for t, y in zip(times.T, values.T)]
        assert_allclose(squares[degree - 1], expected)


@twin_of(step_change.fitted_steps)
def test_each_series_gets_the_best_of_all_its_steps():
    values = literal.centred(noise(40, 5).cumsum(axis=0))
    designs = [np.column_stack([np.ones(40), row <= TIME]) for row in range(4, 37)]
    for y, step in zip(values.T, step_change.fitted_steps(values).T):
        assert_allclose(step, max((design @ lstsq(design, y) for design in designs), key=np.var))


def best_filtered_step(y, phi):
    """The t, the row and the errors of the best step beside a line, after an AR filter."""
    order = len(phi)

    def filtered(x):
        return x[order:] - sum(phi[k] * x[order - k - 1 : -k - 1] for k in range(order))

    fits = []
    for row in range(order + 3, 40 - order - 2):
        design = filtered(np.column_stack([np.ones(40), TIME, row <= TIME]))
        errors = residuals(design, filtered(y))
        variance = errors @ errors / (len(errors) - 3) * np.linalg.inv(design.T @ design)[2, 2]
        fits.append((abs(lstsq(design, filtered(y))[2]) / np.sqrt(variance), row, errors))
    return max(fits, key=lambda fit: fit[0])


@twin_of(step_change.find_step)
def test_a_step_is_found_by_feasible_generalised_least_squares():
    line = (TIME - TIME.mean())[:, None]
    expected_rows = []
    for seed in range(12):
        y = red_noise(np.random.default_rng(seed), 0.4, 40) + seed / 3 * (TIME >= 25)
        y = residuals(np.vander(TIME, 2), y)
        errors = best_filtered_step(y, [])[2]
        t, row, _ = best_filtered_step(y, [errors[1:] @ errors[:-1] / (errors @ errors)])
        expected_rows.append(row if t >= 3.5 else None)
        assert step_change.find_step(y, line) == expected_rows[-1]
    assert {None, 25} <= set(expected_rows)


@twin_of(step_change.step_fits)
@pytest.mark.parametrize("rho", [0.0, 0.65])
def test_a_step_in_each_year_is_fitted_in_ar1_noise(rho):
    y = noise(40) / np.linalg.norm(noise(40))
    covariance = rho ** np.abs(TIME[:, None] - TIME) / (1 - rho**2)
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    fits = step_change.step_fits(y[:, None], rho)
    for number, year in enumerate(range(3, 37)):
        design = whitener @ np.column_stack([np.ones(40), year == TIME, year < TIME])
        squares = (residuals(design, whitener @ y) ** 2).sum()
        error = np.sqrt(squares / 37 * np.linalg.inv(design.T @ design)[2, 2])
        assert_allclose(fits.residual_squares[number], squares)
        assert_allclose(fits.t[number], lstsq(design, whitener @ y)[2] / error)


@twin_of(DeseasonDetrend)
def test_cycle_parabola_and_step_are_removed_in_one_fit():
    timeline = monthly(96)
    time = np.arange(96)
    values = with_gaps(noise(96, 3) + time[:, None] % 12)
    detrend = DeseasonDetrend(timeline, curved=True, steps=[timeline.ticks[50]])
    actual = detrend(values, ~np.isnan(values))
    for column, y in enumerate(values.T):
        rows = np.flatnonzero(~np.isnan(y))
        expected = literal.departures(y[rows], rows % 12, rows, [50])
        assert_allclose(actual[rows, column], expected, atol=1e-9)
    complete = detrend(values[:, :1])
    assert_allclose(complete, actual[:, :1], atol=1e-9)
    ratios = (complete.reshape(8, 12) ** 2).mean(axis=0) / (complete**2).mean()
    deviations = np.sqrt((7 * ratios + 2) / (7 + 2))
    assert_allclose(detrend.relative_deviations(complete)[:, 0], deviations[time % 12])


@twin_of(interpolation.straight_lines)
def test_straight_lines_are_numpys_interpolation():
    ticks = TIME**2
    values = with_gaps(noise(40, 4))
    for y, filled in zip(values.T, interpolation.straight_lines(values, ticks).T):
        valid = ~np.isnan(y)
        assert_allclose(filled, np.interp(ticks, ticks[valid], y[valid], np.nan, np.nan))


@twin_of(interpolation.fading_anomalies)
def test_a_fading_anomaly_is_the_conditional_mean_given_all_the_values():
    values = with_gaps(red_noise(np.random.default_rng(0), 0.8, 40, 4))
    for y, filled in zip(values.T, interpolation.fading_anomalies(values, TIME).T):
        valid = ~np.isnan(y)
        pairs = np.array([y[:-1], y[1:]])[:, valid[:-1] & valid[1:]]
        r = pairs[0] @ pairs[1] / np.linalg.norm(pairs, axis=1).prod()
        covariance = r ** np.abs(TIME[:, None] - TIME[valid])
        assert_allclose(filled, covariance @ np.linalg.solve(covariance[valid], y[valid]))

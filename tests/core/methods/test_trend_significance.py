"""The test of a trend: against a literal version, on noise, and on curves and steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

from teleconnect.core.methods.trend.shape import CURVE, LINE, STEP, classify_shapes
from teleconnect.core.methods.trend.significance import yearly_p
from teleconnect.core.methods.trend.slope import yearly_slopes
from teleconnect.core.stats.multiple_testing import benjamini_hochberg


def noise(years, cells, autocorrelation=0.0, seed=0):
    factor = np.linalg.cholesky(linalg.toeplitz(autocorrelation ** np.arange(years)))
    return factor @ np.random.default_rng(seed).standard_normal((years, cells))


def p_of(yearly):
    return yearly_p(yearly, yearly_slopes(yearly, "theil-sen"))


def generalised_fit(design, values, covariance):
    """The last coefficient's t, and the restricted log likelihood."""
    precision = np.linalg.inv(covariance)
    normal = design.T @ precision @ design
    coefficients = np.linalg.solve(normal, design.T @ precision @ values)
    residuals = values - design @ coefficients
    freedom = len(values) - design.shape[1]
    variance = residuals @ precision @ residuals / freedom
    determinants = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(normal)[1]
    t = coefficients[-1] / np.sqrt(variance * np.linalg.inv(normal)[-1, -1])
    return t, -(determinants + freedom * np.log(variance)) / 2


def literal_p(series):
    count = len(series)
    years = np.arange(count)
    freedom = round(0.4 * count)
    cosines = [np.cos(np.pi * k * (years + 0.5) / count) for k in range(1, freedom + 1)]
    slow = np.array([years - years.mean(), *cosines])
    tails, weights = [], []
    for rho in np.linspace(-0.3, 0.9, 7):
        covariance = slow @ linalg.toeplitz(rho**years) @ slow.T
        t, likelihood = generalised_fit(slow @ years[:, None], slow @ series, covariance)
        tails.append(2 * stats.t.sf(t, freedom))
        weights.append(np.exp(likelihood) * (1 - max(rho, 0)) ** 1.25)
    steps = [np.column_stack([years >= 0, years == k, years > k]) * 1.0 for k in years[3:-3]]
    t = max(generalised_fit(step, series, linalg.toeplitz(0.65**years))[0] for step in steps)
    step_p = 2 * len(steps) * stats.t.sf(t, count - 3)
    return min(np.average(tails, weights=weights) / 0.9, step_p / 0.1, 1)


@pytest.mark.parametrize("count", [12, 21, 40])
def test_p_is_that_of_literal_regressions(count):
    time = np.linspace(0, 1, count)[:, None]
    series = noise(count, 5, 0.3) + np.hstack(
        [0 * time, time, 4 * time, 9 * time**3, 9 * (time > 0.7)]
    )
    expected = [literal_p(column) for column in series.T]
    assert_allclose(yearly_p(series, np.ones(5)), expected, rtol=1e-5)
    assert_allclose(yearly_p(-1e-80 * series, -np.ones(5)), expected, rtol=1e-5)
    assert (yearly_p(series[:, 2:], -np.ones(3)) == 1).all()


@pytest.mark.parametrize(
    ("count", "autocorrelation", "gaps", "most_cells", "most_maps"),
    [(12, 0, 0, 5, 5), (40, 0.3, 0, 6, 7), (40, 0.6, 0, 10, 11), (30, 0.3, 0.3, 6, 7)],
)
def test_noise_is_seldom_significant(count, autocorrelation, gaps, most_cells, most_maps):
    series = noise(count, 30_000, autocorrelation, seed=7)
    series[np.random.default_rng(1).random(series.shape) < gaps] = np.nan
    p = yearly_p(series, yearly_slopes(series, "least squares"))
    assert 2 < 100 * np.mean(p < 0.05) < most_cells
    maps = [(benjamini_hochberg(cells, 0.05) == 1).any() for cells in p.reshape(300, 100)]
    assert 100 * np.mean(maps) <= most_maps


def test_rare_events_that_fall_together_are_no_step():
    events = np.zeros((20, 1))
    events[-3:] = 1
    assert p_of(events)[0] == pytest.approx(1 / 1140)  # one of the ways to place 3 years in 20


@pytest.mark.parametrize("count", [15, 21, 40])
@pytest.mark.parametrize("change", ["early step", "step", "late step", "cubic", "late ramp"])
def test_steps_and_curves_are_found_and_named(count, change):
    time = np.linspace(0, 1, count)[:, None]
    signal = {
        "early step": 8 * (time > 0.25),
        "step": -8 * (time > 0.5),
        "late step": 8 * (time > 0.75),
        "cubic": 15 * time**3,
        "late ramp": 15 * np.maximum(2 * time - 1, 0),
    }[change]
    series = noise(count, 400) + signal
    assert benjamini_hochberg(p_of(series), 0.05).mean() >= 0.95
    assert np.mean(classify_shapes(series).kind == (STEP if "step" in change else CURVE)) > 0.75


def test_a_noisy_line_is_called_a_line():
    series = noise(30, 400, 0.3) + np.linspace(0, 6, 30)[:, None]
    assert np.mean(classify_shapes(series).kind == LINE) > 0.97


def test_a_line_across_a_long_gap_is_significant_and_a_constant_is_not():
    series = np.column_stack([np.arange(40.0), np.full(40, 0.1)])
    series[5:30] = np.nan
    assert p_of(series)[0] < 1e-9
    assert p_of(series)[1] == 1
    assert classify_shapes(series).kind.tolist() == [LINE, LINE]

"""The seasonal cycle takes no slow change, and the trend leaves no cycle, on any dates."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from teleconnect.core.methods.trend.slope import METHODS, Trend
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import Progress
from teleconnect.core.time.calendars import GREGORIAN, Date, plus_days
from teleconnect.core.timeline import Timeline


def on_days(days):
    return Timeline.of([plus_days(Date(1981), int(day), GREGORIAN) for day in days])


def warming(days, noise, cells=20):
    """A cycle, and a rise of 3 a decade."""
    years = days[:, None] / 365.25
    scatter = noise * np.random.default_rng(0).standard_normal((len(days), cells))
    return 5 * np.cos(2 * np.pi * years) + 0.3 * years + scatter


def prepared(values, timeline, **settings):
    return Preparation(**settings).fit(values, timeline).apply(values, timeline)


@pytest.mark.parametrize(
    ("step", "years"),
    [
        *product([3, 7, 9.9156, 10, 16, 26, 30, 32, 35, 46, 60, 73], [4, 15, 40]),
        *product([88, 91, 110], [15, 40]),  # four years of these are only a dozen dates
    ],
)
def test_anomalies_and_trends_keep_the_slope_at_steps_that_drift(step, years):
    days = np.arange(3, 365.25 * years, step)
    timeline = on_days(days)
    anomalies = prepared(warming(days, 0.1), timeline)
    tolerance = 0.1 if step == 30 else 0.03  # it has plain means, which are coarser
    slope = np.polyfit(days / 3652.5, anomalies.values, 1)[0].mean()
    assert slope == pytest.approx(3, rel=tolerance)
    for method in METHODS:
        slope = Trend(timeline, method)(anomalies)["slope"].mean()
        assert slope == pytest.approx(3, rel=tolerance)


def test_a_fixed_step_is_taken_for_months_only_while_it_keeps_to_them():
    assert str(on_days(np.arange(3, 700, 35)).step) == "35 days"
    assert str(on_days(np.arange(15, 1400, 91)).step) == "season"
    assert str(on_days(np.arange(3, 7000, 91)).step) == "91 days"


@pytest.mark.parametrize("step", [7, 9.9156, 10, 16])
@pytest.mark.parametrize("gaps", [0, 0.3])
def test_anomalies_keep_a_slow_swing_and_a_step(step, gaps):
    days = np.arange(3, 365.25 * 15, step)
    slow = np.sin(days / 350)[:, None] + 3 * (days > 3000)[:, None]
    values = warming(days, 0.1) + slow
    values[np.random.default_rng(1).random(values.shape) < gaps] = np.nan
    errors = prepared(values, on_days(days)).values - slow - 0.3 * days[:, None] / 365.25
    assert np.nanstd(errors, axis=0).mean() < (0.25 if gaps else 0.15)


@pytest.mark.parametrize("count", [60, 120, 400])
@pytest.mark.parametrize("seed", [0, 1])
def test_scattered_dates_have_a_trend_and_a_p(count, seed):
    days = np.sort(np.random.default_rng(seed).choice(24 * 365, count, replace=False))
    timeline = on_days(days)
    anomalies = prepared(warming(days, 0.3), timeline)
    assert np.polyfit(days / 3652.5, anomalies.values, 1)[0].mean() == pytest.approx(3, rel=0.05)
    warnings = []
    trend = Trend(timeline)
    trend.check(Progress(warn=warnings.append))
    maps = trend(anomalies)
    assert not warnings
    assert maps["slope"].mean() == pytest.approx(3, rel=0.05)
    assert (maps["p_value"] < 0.001).all()


@pytest.mark.parametrize("count", [60, 200])
def test_scattered_dates_of_noise_have_no_trend(count):
    days = np.sort(np.random.default_rng(2).choice(24 * 365, count, replace=False))
    values = np.random.default_rng(3).standard_normal((count, 2000))
    p = Trend(on_days(days))(prepared(values, on_days(days)))["p_value"]
    assert np.mean(p < 0.05) < 0.07


@pytest.mark.parametrize(("count", "gaps"), [(60, 0), (67, 0), (67, 0.3)])
def test_detrended_anomalies_are_the_residuals_of_one_regression(count, gaps):
    random = np.random.default_rng(0)
    time = np.arange(count)
    values = random.standard_normal((count, 6)) + (time % 12 + 5.0 * time)[:, None]
    values[random.random(values.shape) < gaps] = np.nan
    anomalies = prepared(values, Timeline.starting("2001-01", "month", count), detrend=True).values
    design = np.column_stack([time, np.eye(12)[time % 12]])
    for cell, residuals in zip(values.T, anomalies.T):
        rows = ~np.isnan(cell)
        fitted = design[rows] @ np.linalg.lstsq(design[rows], cell[rows], rcond=None)[0]
        assert_allclose(residuals[rows], cell[rows] - fitted, atol=1e-9)


@pytest.mark.parametrize(("step", "count"), [("month", 67), ("8-day", 200), ("week", 230)])
@pytest.mark.parametrize("base", [("", ""), ("2002", "2004")])
def test_a_line_leaves_no_sawtooth(step, count, base):
    timeline = Timeline.starting("2001-01-01", step, count)
    noise = 0.01 * np.random.default_rng(0).standard_normal((count, 3))
    values = noise + np.linspace(0, 100, count)[:, None]
    assert prepared(values, timeline, detrend=True, base=base).values.std() < 0.012


def test_a_stray_date_leaves_the_anomalies_of_regular_dates_plain():
    rows = np.array([0, *range(1, 240, 12), *range(2, 240, 12)])
    timeline = Timeline.starting("1958-01", "month", 240).take(np.sort(rows))
    values = warming(30.4 * np.sort(rows), 0.1)
    anomalies = prepared(values, timeline).values
    assert not anomalies[0].any()
    assert_allclose(anomalies[1::2], values[1::2] - values[1::2].mean(axis=0), atol=1e-9)

"""Filling dates that a stack lacks, months that are always dry, and gaps under a trend."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.arrays import monthly
from support.clouds import filled
from support.files import months, read, write_tif
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.filling import METHODS, GapFilling
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import Progress
from teleconnect.core.series import Series
from teleconnect.core.time.absent import with_absent_dates
from teleconnect.core.time.calendars import GREGORIAN, Date, plus_days
from teleconnect.core.timeline import STEP_CHOICES, Timeline

TIME = np.arange(168)[:, None]


def fill(values, timeline, how, warnings=None, **settings):
    progress = Progress() if warnings is None else Progress(warn=warnings.append)
    field = Field(ArraySource(values, timeline), Preparation(**settings), progress=progress)
    [(_, result)] = GapFilling(field, how).blocks()
    return result


def with_gaps(values, share=0.25):
    return np.where(np.random.default_rng(1).random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("method", METHODS)
def test_absent_months_are_added_and_filled(run, tmp_path, method):
    random = np.random.default_rng(0)
    truth = 5 * np.cos(TIME * np.pi / 6) + np.sin(TIME / 9) + 0.05 * random.normal(size=(168, 12))
    present = np.ones(168, bool)
    present[random.choice(np.arange(1, 167), 23, replace=False)] = False
    names = [name for name, is_present in zip(months(168), present) if is_present]
    stack = write_tif(tmp_path / "in.tif", truth[present].reshape(-1, 3, 4), names=names)
    result = run("fillgaps", "OUTPUT REPORT", INPUT=stack, METHOD=method)
    output = read(result["OUTPUT"])
    assert [name[:7] for name in output.names] == [name[:7] for name in months(168)]
    assert_array_equal(output.flat[present], truth[present])
    assert np.std((output.flat - truth)[~present]) < (0.2 if method == "eof" else 1.2)
    assert "23 absent dates were added" in result.log
    stated = float(re.search(r"error was ([\d.]+\d)", result.log)[1])
    assert stated == pytest.approx(np.std((output.flat - truth)[~present]), rel=0.5)
    assert not re.search(r"from \d+ mode", result.log)


@pytest.mark.parametrize("step", STEP_CHOICES)
@pytest.mark.parametrize("first", ["2000-01-01", "2000-01-09"])
def test_absent_dates_come_back_at_every_step(step, first):
    whole = Timeline.starting(first, step, 160)
    present = np.random.default_rng(0).random(160) > 0.1
    present[[0, -1]] = True
    completed = with_absent_dates(whole.take(present))
    assert completed.intervals == whole.intervals
    assert_array_equal(completed.ticks, whole.ticks)


def test_months_that_no_year_has_are_not_added(run, tmp_path):
    summers = monthly(120).take(np.isin(np.arange(120) % 12, (5, 6, 7)))
    assert with_absent_dates(summers.take(np.arange(30) != 4)).dates == summers.dates
    stack = write_tif(tmp_path / "in.tif", np.random.default_rng(0).normal(size=(24, 3, 4)))
    result = run("fillgaps", "OUTPUT", INPUT=stack, METHOD="linear", MONTHS="1,2,3,4,5,7,8,9,10")
    assert len(read(result["OUTPUT"]).names) == 18


def test_a_few_scattered_days_do_not_become_a_daily_stack():
    days = [0, 1, *range(20, 2000, 37)]
    timeline = Timeline.of([plus_days(Date(2001), day, GREGORIAN) for day in days])
    warnings = []
    values = np.random.default_rng(0).normal(size=(len(days), 3))
    assert len(fill(values, timeline, "linear", warnings)) == len(days)
    assert "lower `min_valid`" in " ".join(warnings)


def monsoon(drizzle=0.0):
    """Half of the cells are dry from May to October, while it rains in the others."""
    random = np.random.default_rng(0)
    rain = 100 + 30 * random.normal(size=(168, 1)) + 3 * random.normal(size=(168, 60))
    dry = np.isin(TIME % 12, range(4, 10)) & (np.arange(60) < 30)
    return np.where(dry, drizzle * random.random(rain.shape), np.maximum(rain, 0)), dry


@pytest.mark.parametrize("detrend", [False, True])
@pytest.mark.parametrize("preprocess", ["anomalies", "none", "zscore"])
@pytest.mark.parametrize("drizzle", [0, 0.5])
def test_a_dry_month_stays_dry(preprocess, detrend, drizzle):
    rain, dry = monsoon(drizzle)
    result = fill(with_gaps(rain), monthly(168), "eof", method=preprocess, detrend=detrend)
    assert result[dry].max() <= 4 * drizzle
    assert np.std((result - rain)[~dry]) < 8


def test_a_dry_month_stays_dry_in_a_decomposition():
    rain, dry = monsoon()
    series = Series.from_array(with_gaps(rain), monthly(168), Preparation())
    assert series.filling.learned.count
    assert_allclose(filled(series)[dry], 0, atol=1e-3)


@pytest.mark.parametrize("change", [TIME / 168, (TIME / 168) ** 3, TIME > 110])
@pytest.mark.parametrize("method", ["eof", "linear"])
def test_filling_keeps_a_line_a_curve_and_a_step(method, change):
    truth = 10 * change + np.random.default_rng(0).normal(size=(168, 60))
    result = fill(with_gaps(truth), monthly(168), method)
    rise = np.nanmean(result[-36:]) - np.nanmean(result[:36])
    assert rise == pytest.approx(truth[-36:].mean() - truth[:36].mean(), rel=0.02)


def test_climatology_follows_a_trend_if_asked_and_otherwise_warns():
    noise = np.random.default_rng(0).normal(size=(168, 60))
    values = with_gaps(TIME / 16.8 + noise)
    warnings = []
    result = fill(values, monthly(168), "climatology", warnings, detrend=True)
    assert np.polyfit(TIME[:, 0], result, 1)[0].mean() == pytest.approx(1 / 16.8, rel=0.01)
    fill(with_gaps(noise), monthly(168), "climatology", warnings)
    assert not warnings
    fill(values, monthly(168), "climatology", warnings)
    assert "weakens the trend" in warnings[0]

"""Trends against pymannkendall, least squares and the literal test."""

from pathlib import Path

import numpy as np
import pymannkendall
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support.fields import red_noise
from support.files import read, write_tif
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.trend import Trend
from teleconnect.core.timeline import Timeline


def record(seed, count=240, gaps=0.0):
    """With a cycle and ties. The first row rises by 1 a decade."""
    random, time = np.random.default_rng(seed), np.arange(count)[:, None]
    values = red_noise(random, 0.5, count, 12) + time % 12 + time / 120 * (np.arange(12) < 4)
    values = np.round(values, 1).astype(np.float32)
    values[random.random(values.shape) < gaps] = np.nan
    return values.reshape(count, 3, 4)


@pytest.mark.parametrize(("count", "gaps"), [(240, 0), (180, 0), (233, 0), (240, 0.2)])
def test_slope_and_tau_are_pymannkendalls(run, tmp_path, count, gaps):
    values = record(0, count, gaps)
    result = run("trend", "SLOPE TAU", INPUT=write_tif(tmp_path / "in.tif", values))
    peers = [
        pymannkendall.seasonal_test(cell) for cell in values.reshape(count, -1).T.astype(float)
    ]
    assert_allclose(read(result["SLOPE"]).flat[0], [10 * one.slope for one in peers], atol=1e-5)
    assert_allclose(read(result["TAU"]).flat[0], [one.Tau for one in peers], atol=1e-6)


def test_least_squares_gives_each_month_its_level(run, tmp_path):
    values, time = record(1, 233, 0.2), np.arange(233)
    result = run(
        "trend", "SLOPE", INPUT=write_tif(tmp_path / "in.tif", values), METHOD="least squares"
    )
    design = np.column_stack([time / 120, np.eye(12)[time % 12]])
    for found, cell in zip(read(result["SLOPE"]).flat[0], values.reshape(233, -1).T):
        rows = ~np.isnan(cell)
        assert found == pytest.approx(
            np.linalg.lstsq(design[rows], cell[rows], rcond=None)[0][0], abs=1e-5
        )


@pytest.mark.parametrize("season", ["", "DJF"])
def test_p_is_the_t_test_of_the_yearly_means_with_fewer_years(run, tmp_path, season):
    values = record(2, 360)
    given = {"INPUT": write_tif(tmp_path / "in.tif", values), "METHOD": "least squares"}
    result = run("trend", "SLOPE P_VALUE SIGNIFICANT REPORT", SEASON=season, **given)
    years = values[11:-1].reshape(29, 12, 12)[:, :3] if season else values.reshape(30, 12, 12)
    n, expected = len(years), []
    for means in years.astype(float).mean(axis=1).T:
        fit = stats.linregress(np.arange(n), means)
        left = means - fit.intercept - fit.slope * np.arange(n)
        r = np.clip((n * (left[1:] @ left[:-1]) / (left @ left) + 2) / (n - 4), 0, 0.99)
        free = n * (1 - r) / (1 + r) - 2
        t = abs(fit.slope) / fit.stderr * np.sqrt(free / (n - 2))
        expected.append([10 * fit.slope, 2 * stats.t.sf(t, free)])
    found = np.vstack([read(result[name]).flat for name in ("SLOPE", "P_VALUE")])
    assert_allclose(found.T, expected, rtol=1e-4, atol=1e-7)
    assert read(result["SIGNIFICANT"]).flat[0, :4].sum() >= 3
    assert "significantly rising in" in Path(result["REPORT"]).read_text()


@pytest.mark.parametrize("step", ["day", "week", "8-day", "dekad", "season"])
@pytest.mark.parametrize("unit", [1e-60, 1e40])
def test_any_step_and_unit_give_the_slope_of_a_line(step, unit):
    count = {"day": 1461, "season": 16, "dekad": 144}.get(step, 200)
    dates = Timeline.starting("2001-01-01", step, count)
    line = Block.of(np.arange(1), unit * (dates.axis()[:, None] - 2003))
    for method in ("theil-sen", "least squares"):
        maps = Trend(dates, method)(line)
        assert maps["slope"].item() / unit == pytest.approx(10, rel=0.01) and maps["tau"] == 1


def test_short_or_undated_records(run, tmp_path):
    stack = write_tif(tmp_path / "in.tif", record(3))
    short = run("trend", "SLOPE P_VALUE REPORT", INPUT=stack, END="1998")
    assert "too short" in short.warnings and np.isnan(read(short["P_VALUE"]).flat).all()
    assert "Too few years" in run.refusal("trend", "SLOPE", INPUT=stack, END="1991")
    assert "not both" in run.refusal("trend", "SLOPE", INPUT=stack, SEASON="JJA", MONTHS="7")
    undated = write_tif(tmp_path / "undated.tif", record(3), names=None)
    assert "FIRST_DATE" in run.refusal("trend", "SLOPE", INPUT=undated)


def test_a_mostly_dry_cell_keeps_its_p_though_ties_hold_its_slope_at_zero(run, tmp_path):
    random, wetter = np.random.default_rng(0), np.linspace(0.05, 0.4, 360)[:, None, None]
    rain = (random.random((360, 3, 4)) < wetter) * random.gamma(4, size=(360, 3, 4))
    result = run("trend", "SLOPE P_VALUE", INPUT=write_tif(tmp_path / "in.tif", rain))
    assert not read(result["SLOPE"]).flat.any()
    assert np.median(read(result["P_VALUE"]).flat) < 0.01
    assert "least squares" in result.warnings

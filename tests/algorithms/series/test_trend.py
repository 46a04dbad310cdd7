"""Trends against pymannkendall and least squares, and on records whose change is known."""

import html
import re
from pathlib import Path

import netCDF4
import numpy as np
import pymannkendall
import pytest
from numpy.testing import assert_allclose

from support.fields import red_noise
from support.files import read, write_nc, write_tif
from teleconnect.core.methods.trend.significance import yearly_p
from teleconnect.core.methods.trend.slope import METHODS, Trend
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.stats.multiple_testing import benjamini_hochberg
from teleconnect.core.timeline import Timeline


def record(seed, count=240):
    """With a cycle. The first row rises by 1 a decade."""
    random, time = np.random.default_rng(seed), np.arange(count)[:, None]
    values = red_noise(random, 0.5, count, 12) + time % 12 + time / 120 * (np.arange(12) < 4)
    values = values.astype(np.float32)
    return values.reshape(count, 3, 4)


def slopes(values, timeline, method):
    block = Preparation(min_valid=10).fit(values, timeline).apply(values, timeline)
    return Trend(timeline, method)(block)["slope"][0]


def report_of(result):
    return html.unescape(Path(result["REPORT"]).read_text(encoding="utf-8"))


@pytest.mark.parametrize("count", [240, 180, 243])
def test_slope_and_tau_are_pymannkendalls_on_the_yearly_means(run, tmp_path, count):
    values = record(0, count)
    result = run("trend", "SLOPE TAU", INPUT=write_tif(tmp_path / "in.tif", values))
    yearly = values[: count // 12 * 12].reshape(-1, 12, 12).mean(axis=1, dtype=float)
    peers = [pymannkendall.original_test(cell) for cell in yearly.T]
    assert_allclose(read(result["SLOPE"]).flat[0], [10 * peer.slope for peer in peers], atol=1e-5)
    assert_allclose(read(result["TAU"]).flat[0], [peer.Tau for peer in peers], atol=1e-6)


@pytest.mark.parametrize("chosen", [{}, {"SEASON": "DJF"}, {"MONTHS": "12,1,2"}])
def test_least_squares_and_p_are_those_of_the_yearly_means(run, tmp_path, chosen):
    values = record(2, 360)
    given = {"INPUT": write_tif(tmp_path / "in.tif", values), "METHOD": "least squares"}
    if chosen:
        given.update(chosen, START="1990-12", END="2019-11")
    result = run("trend", "SLOPE P_VALUE SIGNIFICANT REPORT", **given)
    years = values[11:-1].reshape(29, 12, 12)[:, :3] if chosen else values.reshape(30, 12, 12)
    yearly = years.mean(axis=1, dtype=float)
    slope = np.polyfit(np.arange(len(yearly)), yearly, 1)[0]
    assert_allclose(read(result["SLOPE"]).flat[0], 10 * slope, atol=1e-5)
    assert_allclose(read(result["P_VALUE"]).flat[0], yearly_p(yearly, slope), rtol=1e-3)
    assert read(result["SIGNIFICANT"]).flat[0, :4].sum() >= 3
    assert "significantly rising in" in report_of(result)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("loss", ["none", "partial ends", "cloudy wet season", "cloudy at first"])
def test_a_change_of_the_wet_season_alone_has_the_slope_of_the_whole_year(method, loss):
    months = np.arange(180)[:, None]
    wet = months % 12 < 4
    rain = np.tile(wet * (200 - 3.0 * (months // 12)), 40)
    chance = np.random.default_rng(0).random(rain.shape)
    lost = {
        "none": chance < 0,
        "partial ends": (chance >= 0) & ((months < 5) | (months > 173)),
        "cloudy wet season": wet & (chance < 0.3),
        "cloudy at first": wet & (chance < 0.6) & (months < 60),
    }[loss]
    rain[lost] = np.nan
    assert_allclose(slopes(rain, Timeline.starting("2001-01", "month", 180), method), -10)


def test_the_slope_of_an_amount_says_what_it_is_per(run, tmp_path):
    stack = write_nc(tmp_path / "rain.nc", record(0) + 9, attributes={"units": "mm"})
    assert "mm per month per decade" in report_of(run("trend", "REPORT", INPUT=stack))
    season = report_of(run("trend", "REPORT", INPUT=stack, SEASON="JJA"))
    assert "mm per decade" in season and "per month per" not in season


@pytest.mark.parametrize("shape", ["line", "curve", "step"])
def test_the_report_names_the_shape_and_tests_the_areas_mean(run, tmp_path, shape):
    time = np.linspace(0, 1, 252)[:, None, None]
    change = {"line": 15 * time, "curve": 15 * time**3, "step": 15 * (time > 0.74)}[shape]
    values = np.random.default_rng(0).standard_normal((252, 3, 4)) + change
    result = run("trend", "SIGNIFICANT REPORT", INPUT=write_tif(tmp_path / "in.tif", values))
    report = report_of(result)
    assert read(result["SIGNIFICANT"]).flat.all()
    assert re.search(r"The mean over the area rises by [\d.]+ per decade, which is signif", report)
    assert ("follow a curve rather than" in report) == (shape == "curve")
    assert ("the mean went up by 15 around 2005" in report) == (shape == "step")
    assert ("in 100% of the significant area" in report) == (shape != "line")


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


def test_a_cell_that_is_dry_in_most_years_still_has_a_slope(run, tmp_path):
    rain = np.zeros((360, 1, 2))
    rain[[300, 312, 336, 348], 0] = [[30, 5], [20, 9], [40, 7], [35, 8]]
    result = run("trend", "SLOPE", INPUT=write_tif(tmp_path / "in.tif", rain))
    expected = np.polyfit(np.arange(30) / 10, rain.reshape(30, 12, 2).mean(axis=1), 1)[0]
    assert_allclose(read(result["SLOPE"]).flat[0], expected, rtol=1e-5)


@pytest.mark.parametrize(("start", "least"), [(1981, 0.55), (1994, 0.12)])
def test_tropical_warming_is_found(run, data, start, least):
    result = run("trend", "SIGNIFICANT", INPUT=data / "sst/era5_sst_tropics.nc", START=start)
    assert np.nanmean(read(result["SIGNIFICANT"]).flat) >= least


def test_a_field_that_was_planted_is_significant(run, data):
    result = run("trend", "SLOPE SIGNIFICANT", INPUT=data / "land/ndvi_central_chile.tif")
    assert read(result["SLOPE"]).flat[0, 8] > 1000
    assert read(result["SIGNIFICANT"]).flat[0, 8] == 1


def test_the_wet_season_sets_the_trend_of_monsoon_rain(run, data):
    rain = data / "rain/gpcp_australia_undated.tif"
    result = run("trend", "SLOPE", INPUT=rain, FIRST_DATE="1982-01")
    assert read(result["SLOPE"]).flat[0, 28] == pytest.approx(0.45, abs=0.05)


@pytest.mark.parametrize("years", [15, 20, 25, 30, 40])
def test_few_maps_of_a_control_run_have_a_trend(data, years):
    with netCDF4.Dataset(data / "model/access_tas_control.nc") as file:
        values = np.asarray(file["tas"][:], float).reshape(960, -1)
    trend = Trend(Timeline.starting("1901-01", "month", 12 * years), tau=False)
    maps = []
    for first in range(0, 961 - 12 * years, 24):
        block = Block.of(np.arange(values.shape[1]), values[first : first + 12 * years])
        maps.append(benjamini_hochberg(trend(block)["p_value"], 0.05).any())
    assert np.mean(maps) <= 0.08

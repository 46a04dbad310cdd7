import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

from support import literal
from support.arrays import monthly
from support.clouds import clouds, filled
from support.fields import climate
from support.files import read, write_tif
from support.jobs import definition
from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.filling import METHODS, GapFilling
from teleconnect.core.prepare import Preparation
from teleconnect.core.series import Series
from teleconnect.core.timeline import Timeline

GRID = (-180, 18, 0, 90, 0, -18)
TRUTH = climate(0, 144, 10, 20)
CLOUDY = np.where(clouds(TRUTH.shape, 0.25, 2), np.nan, TRUTH)


def fill(run, values, outputs="OUTPUT", **options):
    result = run(
        "fillgaps", outputs, INPUT=write_tif(run.folder / "in.tif", values, GRID), **options
    )
    return read(result["OUTPUT"]).flat, result


def flat(values):
    return values.reshape(len(values), -1)


@pytest.mark.parametrize("method", METHODS)
def test_observed_values_are_unchanged_and_the_stated_error_is_the_true_one(run, method):
    found, result = fill(run, CLOUDY, METHOD=method)
    seen = ~np.isnan(flat(CLOUDY))
    assert_array_equal(found[seen], flat(CLOUDY)[seen])
    true = np.sqrt(np.nanmean((found - flat(TRUTH))[~seen] ** 2))
    assert float(re.search(r"error was ([\d.]+\d)", result.log)[1]) == pytest.approx(true, rel=0.2)


@pytest.mark.parametrize(
    "method, detrend",
    [("anomalies", False), ("none", False), ("standardized", True), ("zscore", True)],
)
def test_eof_gives_the_field_that_the_decompositions_use(run, method, detrend):
    found, _ = fill(run, CLOUDY, PREPROCESS=method, DETREND=detrend)
    settings, dates = Preparation(method, detrend), monthly(144)
    prepared = settings.fit(flat(CLOUDY), dates).apply(found, dates).values
    series = Series.from_array(CLOUDY, dates, settings)
    assert series.filling.learned.count
    again = "none" if method == "none" else "anomalies"  # the means of the filled field
    assert_allclose(literal.centred(literal.prepare(prepared, again)), filled(series), atol=5e-3)


def test_linear_and_climatology_follow_their_definitions(run):
    x, time = flat(CLOUDY).astype(float), np.arange(144)
    lines = [
        np.interp(time, time[has], c[has], np.nan, np.nan) for c, has in zip(x.T, ~np.isnan(x.T))
    ]
    assert_allclose(fill(run, CLOUDY, METHOD="linear")[0], np.transpose(lines), atol=1e-4)
    normals = np.tile(np.nanmean(x.reshape(12, 12, -1), axis=0), (12, 1))
    wanted = np.where(np.isnan(x), normals, x)
    assert_allclose(fill(run, CLOUDY, METHOD="climatology")[0], wanted, atol=1e-4)


def test_a_line_follows_the_dates_and_needs_no_seasonal_cycle():
    source = ArraySource(
        np.array([[0.0], [np.nan], [8], [9]]), monthly(6).take(np.array([0, 1, 4, 5]))
    )
    [(_, values)] = GapFilling(Field(source, Preparation()), "linear").blocks()
    assert values.ravel().tolist() == [0, 2, 4, 6, 8, 9]


def test_daily_values_are_filled_round_their_smooth_cycle():
    random, days = np.random.default_rng(0), Timeline.starting("2001-01-01", "day", 730)
    truth = 9 * np.cos(np.arange(730) / 58.1)[:, None] + np.outer(
        random.normal(size=730), random.normal(size=40)
    )
    values = np.where(random.random(truth.shape) < 0.3, np.nan, truth)
    [(_, found)] = GapFilling(Field(ArraySource(values, days), Preparation())).blocks()
    assert np.std((found - truth)[np.isnan(values)]) < 0.2


def test_rain_is_never_negative(run):
    rain = np.maximum(CLOUDY - 284, 0)
    found, _ = fill(run, rain)
    assert np.nanmin(found) == 0 and (found[np.isnan(flat(rain))] == 0).mean() > 0.05


@pytest.mark.parametrize("method", ["eof", "climatology"])
def test_land_ice_desert_sparse_cells_and_an_empty_date(run, method):
    values = CLOUDY.copy()
    values[:, 0, 0] = values[::12, 0, 1] = values[60:, 0, 2] = values[50] = np.nan
    values[:, 0, 3] *= 0
    found, result = fill(run, values, "OUTPUT REPORT", METHOD=method, MISSING="none")
    wanted = np.zeros(found.shape, bool)
    wanted[:, 0] = wanted[::12, 1] = True
    wanted[:, 2] = np.isnan(values[:, 0, 2])
    assert_array_equal(np.isnan(found), wanted)
    assert np.nanmax(np.abs(found[:, 3])) == 0
    assert ("had no data at all" in result.log) == (method == "eof")
    page = Path(result["REPORT"]).read_text("utf-8")
    assert f"{wanted.sum() - 144:,} gaps are left" in page and f"{method} (used)" in page


def test_a_complete_stack_is_copied(run):
    found, result = fill(run, TRUTH, "OUTPUT REPORT")
    assert_array_equal(found, flat(TRUTH))
    assert "no gaps to fill" in result.log


def test_a_cell_needs_half_the_dates_but_a_period_needs_more():
    defaults = [
        definition(one).parameterDefinition("MIN_VALID").defaultValue()
        for one in ("sata", "fillgaps", "aggregate")
    ]
    assert defaults == [Preparation().min_valid, 50, 80]


@pytest.mark.parametrize("share", [0.15, 0.25, 0.4])
def test_the_pacific_under_synthetic_cloud(run, data, share):
    file = gdal.Open(str(data / "sst/oisst_pacific_undated.tif"))
    sst, grid = file.ReadAsArray(), file.GetGeoTransform()
    whole, cloudy = (
        run("sata", "SUMMARY COMPONENTS", INPUT=write_tif(run.folder / name, values, grid), COUNT=2)
        for name, values in (
            ("a.tif", sst),
            ("b.tif", np.where(clouds(sst.shape, share, 6), np.nan, sst)),
        )
    )
    assert int(re.search(r"([\d,]+) cells analysed", cloudy.log)[1].replace(",", "")) > 0.98 * 3941
    first = [one.column("SUMMARY", "variance_percent")[0] for one in (whole, cloudy)]
    assert first[1] == pytest.approx(first[0], abs=3)
    assert np.corrcoef(*(one.column("COMPONENTS", "SC1") for one in (whole, cloudy)))[0, 1] > 0.97


def test_climatology_is_the_seasonal_mean_whatever_the_preparation(run):
    x = flat(CLOUDY).astype(float)
    normals = np.tile(np.nanmean(x.reshape(12, 12, -1), axis=0), (12, 1))
    found, _ = fill(run, CLOUDY, METHOD="climatology", PREPROCESS="none")
    assert_allclose(found, np.where(np.isnan(x), normals, x), atol=1e-4)
    true = np.sqrt(np.nanmean((normals - flat(TRUTH))[np.isnan(x)] ** 2))
    for method in ("eof", "linear"):
        log = fill(run, CLOUDY, METHOD=method, PREPROCESS="none")[1].log
        quoted = float(re.search(r"([\d.]+) for climatology", log)[1])
        assert quoted == pytest.approx(true, rel=0.2) and "overall mean" not in log


def test_a_stack_too_short_for_seasonal_means_says_what_climatology_is(run):
    x = flat(CLOUDY[:14])
    found, result = fill(run, CLOUDY[:14], METHOD="climatology", PREPROCESS="none", MIN_VALID=1)
    assert_allclose(found, np.where(np.isnan(x), np.nanmean(x, axis=0), x), atol=1e-3)
    assert "climatology is each cell's overall mean" in result.log

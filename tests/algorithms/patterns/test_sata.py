import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.arrays import monthly
from support.clouds import filled, observed, observed_loadings, observed_variance
from support.fields import area_weights, climate, red_noise
from support.files import months, read, write_index, write_tif
from teleconnect.core.decomposition import covariance
from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series


@pytest.mark.parametrize(("seed", "gaps", "percent"), [(0, 0, 5), (1, 0.04, 12), (2, 0, 30)])
def test_sata_matches_the_literal_procedure(run, tmp_path, seed, gaps, percent):
    values = climate(seed, 120, 12, 24, gaps)
    stack = write_tif(tmp_path / "in.tif", values, (-180, 15, 0, 90, 0, -15))
    result = run(
        "sata", "LOADINGS COMPONENTS SUMMARY RESIDUALS", INPUT=stack, COUNT=6, TOP_PERCENT=percent
    )
    x, weights = literal.prepare(values, "standardized"), area_weights(12, 24)
    whole = x
    if gaps:  # test_gaps.py checks the filling
        series = Series.from_array(values, monthly(120), Preparation("standardized"))
        x, whole = observed(series), filled(series)
    components, left = literal.sata(whole, weights, 6, percent)
    loadings = observed_loadings(x, components)
    assert_allclose(result.series("COMPONENTS"), components, atol=1e-5)
    assert_allclose(read(result["LOADINGS"]).flat, loadings, atol=1e-5)
    assert_allclose(
        read(result["RESIDUALS"]).flat,
        np.where(np.isnan(values.reshape(120, -1)), np.nan, left),
        atol=1e-4,
    )
    assert_allclose(
        result.column("SUMMARY", "variance_percent"),
        observed_variance(x, components, weights),
        rtol=1e-4,
    )
    earth = 510_065_622 * weights / weights.sum()
    assert_allclose(result.column("SUMMARY", "area_km2"), (loadings**2 >= 0.5) @ earth, rtol=1e-6)


def test_a_planted_dipole_is_one_component_with_both_poles(run, tmp_path):
    random = np.random.default_rng(3)
    signal, values = red_noise(random, 0.5, 120), random.standard_normal((120, 30, 60))
    values[:, 14:16, 10:13] += 4 * signal[:, None, None]
    values[:, 14:16, 40:42] -= 4 * signal[:, None, None]
    stack = write_tif(tmp_path / "in.tif", values, (-180, 6, 0, 90, 0, -6))
    result = run(
        "sata", "LOADINGS COMPONENTS SUMMARY CENTRES", INPUT=stack, COUNT=2, TOP_PERCENT=0.87
    )
    loading = read(result["LOADINGS"]).values[0]
    assert loading[14:16, 10:13].min() > 0.9 and loading[14:16, 40:42].max() < -0.9
    assert result.column("SUMMARY", "opposite_percent")[0] == pytest.approx(40)
    first = [row for row in result.rows("CENTRES") if row["component"] == "SC1"]
    assert {(float(row["x"]) < 0, int(row["phase"]), float(row["r"]) > 0) for row in first} == {
        (True, 1, True),
        (False, -1, False),
    }


@pytest.mark.parametrize("width", [1, 7, 50])
def test_the_block_size_changes_nothing(width):
    whole, blocked = (sata(Series.from_array(climate(4), width=w), 5, 10) for w in (None, width))
    assert_allclose(blocked.components, whole.components, atol=1e-9)
    assert_allclose(blocked.loadings, whole.loadings, atol=1e-5)


def test_the_solver_for_long_series_agrees(monkeypatch):
    series = Series.from_array(climate(5, 240))
    held = sata(series, 5, 10)
    monkeypatch.setattr(covariance, "MOST_DATES_HELD", 0)
    assert_allclose(sata(series, 5, 10).components, held.components, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-15, 1e12])
def test_units_do_not_matter(scale):
    plain, scaled = (
        sata(Series.from_array(climate(6).astype(float) * s), 3, 10) for s in (1, scale)
    )
    assert_allclose(scaled.loadings, plain.loadings, atol=1e-5)


@pytest.mark.parametrize("algorithm", ["sata", "eot", "eof"])
@pytest.mark.parametrize("dates", [8, 120])
def test_it_stops_and_says_so_when_the_rank_runs_out(run, tmp_path, algorithm, dates):
    random = np.random.default_rng(7)
    values = (random.standard_normal((dates, 3)) @ random.standard_normal((3, 72))).reshape(
        -1, 6, 12
    )
    stack = write_tif(tmp_path / "in.tif", values, names=None)
    result = run(algorithm, "LOADINGS SUMMARY REPORT", INPUT=stack, PREPROCESS="none")
    assert "Only 3 of the 10" in result.warnings
    assert result.column("SUMMARY", "variance_percent").sum() == pytest.approx(100, abs=1e-3)
    assert (np.abs(read(result["LOADINGS"]).values) <= 1).all()


def test_outputs_have_their_place_nodata_names_and_parameters(run, tmp_path):
    values = climate()
    values[:, 2, 3] = np.nan
    stack = write_tif(tmp_path / "in.tif", values, (150, 10, 0, 30, 0, -10))
    result = run("sata", "LOADINGS COMPONENTS", INPUT=stack, COUNT=2)
    out = read(result["LOADINGS"])
    assert (out.names, out.x[0], out.x[-1], out.y[0]) == (["SC1", "SC2"], 155, 265, 25)
    assert out.profile["crs"].to_epsg() == 4326 and np.isnan(out.profile["nodata"])
    assert np.argwhere(np.isnan(out.values[0])).tolist() == [[2, 3]]
    assert json.loads(out.tags["TELECONNECT_PARAMETERS"])["COUNT"] == "2"
    assert result.texts("COMPONENTS", "date") == months(96)


def test_extended_sata_joins_stacks_on_common_dates_with_equal_weight(run, tmp_path):
    first, second = climate(8, 120), climate(9, 120, 4, 5)
    second[30] = np.nan
    stacks = [
        write_tif(tmp_path / "sst.tif", first),
        write_tif(tmp_path / "rain.tif", second, (10, 1, 0, 2, 0, -1), months(120, 1992)),
    ]
    result = run(
        "extendedsata", "LOADINGS COMPONENTS CENTRES REPORT", INPUTS=stacks, COUNT=3, TOP_PERCENT=20
    )
    time = np.delete(np.arange(24, 120), 30)
    x = np.hstack(
        [literal.prepare(v, "standardized", time=time) for v in (first[time], second[time - 24])]
    )
    own = area_weights(), np.repeat(np.cos(np.radians([1.5, 0.5, -0.5, -1.5])), 5)
    components = literal.sata(x, np.concatenate([w / w.sum() for w in own]), 3, 20)[0]
    assert_allclose(result.series("COMPONENTS"), components, atol=1e-5)
    loadings = np.hstack([read(path).flat for path in result["ALL_LOADINGS"]])
    assert_allclose(loadings, literal.partial_r(x, components), atol=1e-5)
    assert set(result.texts("CENTRES", "input")) == {"sst", "rain"}


@pytest.mark.parametrize("algorithm", ["sata", "eot", "eof"])
def test_the_report_names_the_best_match(run, tmp_path, algorithm):
    stack = write_tif(tmp_path / "in.tif", climate(dates=240))
    first = run(algorithm, "COMPONENTS", INPUT=stack, COUNT=1).series("COMPONENTS")[:, 0]
    noise = np.random.default_rng(0).standard_normal(240)
    index = write_index(tmp_path / "i.csv", {"NOISE": noise, "ONI": first}, months(240, 1989, 12))
    run(algorithm, INPUT=stack, COUNT=1, INDICES=[index], REPORT=tmp_path / "report.html")
    assert "1: ONI 1 month earlier, r = 1.00</h3>" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("algorithm", ["sata", "eot", "eof"])
def test_components_are_judged_named_and_given_their_plain_r(run, tmp_path, algorithm):
    random = np.random.default_rng(0)
    signal, values = random.standard_normal((2, 242)), random.standard_normal((240, 12, 24))
    values[:, :4, :6] += 2 * signal[0, :240, None, None]
    index = write_index(tmp_path / "i.csv", {"OTHER": signal[1, 2:], "TRUE": signal[0, 2:]})
    given = {"INPUT": write_tif(tmp_path / "in.tif", values, (0, 1, 0, 6, 0, -1)), "COUNT": 3}
    result = run(algorithm, "SUMMARY COMPONENTS CORRELATIONS REPORT", INDICES=[index], **given)
    first = result.rows("SUMMARY")[0]
    assert [first[k] for k in ("match", "match_lag", "match_p")] == ["TRUE", "2", "0.0005"]
    assert result.texts("SUMMARY", "robust") == ["1", "0", "0"]
    cells, found = literal.prepare(values, "anomalies"), result.series("COMPONENTS").T
    expected = [literal.correlations(one, cells) for one in found]
    assert_allclose(read(result["CORRELATIONS"]).flat, expected, atol=1e-5)
    page = Path(result["REPORT"]).read_text()
    assert "1: TRUE" in page and page.count('<section class="doubtful">') == 2
    assert page.index("is robust") < page.index("<table>")
    untested = run(algorithm, "SUMMARY", RESAMPLES=0, **given).rows("SUMMARY")[0]
    assert untested["robust"] == untested["stability_percent"] == "" and "match" not in untested

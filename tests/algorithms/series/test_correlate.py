from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support import literal
from support.arrays import monthly
from support.fields import climate, red_noise
from support.files import months, read, write_index, write_tif
from teleconnect.core.field import ArraySource
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.stats.detrending import DeseasonDetrend
from teleconnect.core.timeline import Timeline
from teleconnect.results.exploring import ReadyStack


@pytest.fixture
def pair(tmp_path):
    """A stack with gaps and ties, and two indices with gaps that start a year before it."""
    values, index = (
        np.round(climate(gaps=0.05)),
        np.round(red_noise(np.random.default_rng(1), 0.5, 108, 2), 1),
    )
    index[[20, 50], 0] = np.nan
    files = {
        "INPUT": write_tif(tmp_path / "in.tif", values),
        "INDEX": write_index(
            tmp_path / "i.csv", {"A": index[:, 0], "B": index[:, 1]}, months(108, 1989)
        ),
    }
    return values.reshape(96, -1).astype(float), index, files


@pytest.mark.parametrize(("method", "lag"), [("pearson", 0), ("pearson", 3), ("spearman", 1)])
def test_correlate_matches_scipy_cell_by_cell(run, pair, method, lag):
    x, index, files = pair
    result = run(
        "correlate", "R R2 SLOPE INTERCEPT", METHOD=method, LAG=lag, PREPROCESS="none", **files
    )
    maps = {name: read(result[name]).flat for name in ("R", "R2", "SLOPE", "INTERCEPT")}
    for band, series in enumerate(index[12 - lag : 108 - lag].T):
        for number, cell in enumerate(x.T):
            both = ~np.isnan(cell + series)
            fit = stats.linregress(series[both], cell[both])
            r = fit.rvalue if method == "pearson" else stats.spearmanr(series[both], cell[both])[0]
            found = [values[band, number] for values in maps.values()]
            assert_allclose(found, [r, r**2, fit.slope, fit.intercept], rtol=1e-5, atol=1e-7)


def test_partial_r_and_residuals_use_the_dates_that_exist(run, pair):
    x, index, files = pair
    partial = read(run("partialr", "OUTPUT", PREPROCESS="none", **files)["OUTPUT"])
    left = read(run("correlate", "RESIDUALS", PREPROCESS="none", **files)["RESIDUALS"]).flat
    assert partial.names == ["A", "B"]
    for number, cell in enumerate(x.T):
        rows = ~np.isnan(cell + index[12:].sum(axis=1))
        expected = literal.partial_r(cell[rows, None], index[12:][rows])[:, 0]
        assert_allclose(partial.flat[:, number], expected, atol=1e-6)
        assert_allclose(
            left[rows, number], literal.residuals(cell[rows], index[12:][rows]), atol=1e-5
        )
        assert np.isnan(left[~rows, number]).all()


def test_p_is_the_literal_one_and_the_mask_controls_false_discoveries(run, tmp_path):
    values, time = climate(2), np.arange(96)
    x = literal.departures(values.reshape(96, -1).astype(float), time % 12, time)
    index = x[:, 5] + np.random.default_rng(0).standard_normal(96)
    files = {
        "INPUT": write_tif(tmp_path / "in.tif", values),
        "INDEX": write_index(tmp_path / "i.csv", {"A": index}),
    }
    result = run("correlate", "P_VALUE SIGNIFICANT REPORT", DETREND=True, **files)
    p, months = read(result["P_VALUE"]).flat[0], monthly(96)
    steps = np.array(DeseasonDetrend.for_test(months, index[:, None]).steps) - months.ticks[0]
    left = literal.departures(np.column_stack([index, x]), time % 12, time, steps).T
    expected = np.array([literal.link_p(left[0], cell, time, steps) for cell in left[1:]])
    expected[(left[0] @ left[1:].T) * (index @ x) < 0] = 1  # r owes its sign to a step
    assert_allclose(stats.norm.isf(p / 2), stats.norm.isf(expected / 2), rtol=0.05, atol=0.03)
    limit = max(value for rank, value in enumerate(np.sort(p), 1) if value <= 0.05 * rank / 72)
    assert (read(result["SIGNIFICANT"]).flat[0] == (p <= limit)).all()
    assert "When A is high, it is significantly higher" in Path(result["REPORT"]).read_text()


@pytest.mark.parametrize("algorithm", ["correlate", "partialr"])
@pytest.mark.parametrize("detrend", [False, True])
def test_a_cell_of_the_raw_stack_as_the_index_has_a_slope_of_one(run, tmp_path, algorithm, detrend):
    values = climate(3) + np.arange(96)[:, None, None] / 10
    longer = np.append(np.full(24, 500), 2 * values[:, 1, 1])  # with years that the stack lacks
    outputs = "R SLOPE" if algorithm == "correlate" else "OUTPUT COEFFICIENTS"
    result = run(
        algorithm, outputs, INPUT=write_tif(tmp_path / "in.tif", values), DETREND=detrend,
        INDEX=write_index(tmp_path / "i.csv", {"A": longer}, months(120, 1988)), MISSING="none",
    )  # fmt: skip
    assert_allclose([read(result[one]).values[0, 1, 1] for one in outputs.split()], [1, 0.5], 1e-5)


def test_a_short_record_gets_no_p_and_says_so(run, pair):
    result = run("correlate", "R P_VALUE SIGNIFICANT REPORT", END="1991-06", **pair[2])
    assert np.isfinite(read(result["R"]).flat).any() and "too short" in result.warnings
    assert np.isnan([read(result[one]).flat for one in ("P_VALUE", "SIGNIFICANT")]).all()
    assert "allows no test for A, B" in Path(result["REPORT"]).read_text()


def test_an_index_that_preparing_would_empty_is_refused(run, tmp_path, pair):
    cycle = write_index(tmp_path / "c.csv", {"SUN": np.arange(96.0) % 12})
    assert "PREPROCESS" in run.refusal("correlate", "R", INPUT=pair[2]["INPUT"], INDEX=cycle)


@pytest.mark.parametrize(
    ("fields", "lags", "terms", "names"),
    [
        ("", "2, 5", [(0, 2), (1, 5)], ["A", "B"]),
        ("", 4, [(0, 4), (1, 4)], ["A", "B"]),
        ("B", "0,3,6", [(1, 0), (1, 3), (1, 6)], ["B lag 0", "B lag 3", "B lag 6"]),
    ],
)
def test_the_lagged_linear_model_is_least_squares(run, pair, fields, lags, terms, names):
    x, index, files = pair
    outputs = "OUTPUT COEFFICIENTS R2 RESIDUALS SIGNIFICANT REPORT"
    result = run("partialr", outputs, LAG=lags, INDEX_FIELDS=fields, PREPROCESS="none", **files)
    found = {name: read(result[name]) for name in outputs.split()[:4]}
    design = np.column_stack([index[12 - lag : 108 - lag, column] for column, lag in terms])
    assert found["OUTPUT"].names == found["COEFFICIENTS"].names == names
    for number, cell in enumerate(x.T):
        rows = ~np.isnan(cell + design.sum(axis=1))
        full = np.column_stack([design[rows], np.ones(rows.sum())])
        slopes = np.linalg.lstsq(full, cell[rows], rcond=None)[0]
        left = cell[rows] - full @ slopes
        assert_allclose(found["COEFFICIENTS"].flat[:, number], slopes[:-1], atol=1e-5)
        assert_allclose(found["R2"].flat[0, number], 1 - left.var() / cell[rows].var(), atol=1e-6)
        assert_allclose(found["RESIDUALS"].flat[rows, number], left, atol=1e-4)


@pytest.mark.parametrize(
    ("lags", "words"), [("1,2,3", "3 numbers for 2"), ("1.5", "whole"), ("5000", "at most 1,000")]
)
def test_lags_that_make_no_sense_are_refused(run, pair, lags, words):
    assert words in run.refusal("partialr", "OUTPUT", LAG=lags, **pair[2])


def test_a_lag_reaches_months_that_were_not_kept(run, tmp_path):
    index = np.random.default_rng(4).standard_normal(96)
    values = climate()
    values[3:, 1, 1] = index[:-3]
    files = {
        "INPUT": write_tif(tmp_path / "in.tif", values),
        "INDEX": write_index(tmp_path / "i.csv", {"A": index}),
    }
    result = run("correlate", "R", LAG=3, MONTHS="12,1,2", PREPROCESS="none", **files)
    assert read(result["R"]).values[0, 1, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        (
            months(96, 1890),
            ["1890-01-01 to 1897-12-01", "1990-01-01 to 1997-12-01", "no date in common"],
        ),
        (
            Timeline.starting("1990", "day", 96).labels,
            ["step: day", "step: month", "Aggregate in time"],
        ),
        ([str(1950 + n) for n in range(96)], ["step: year", "step: month", "PERIOD"]),
    ],
)
def test_series_that_cannot_be_joined_say_why(run, tmp_path, dates, words):
    index = write_index(tmp_path / "i.csv", {"A": np.arange(96.0)}, dates)
    message = run.refusal(
        "correlate", "R", INPUT=write_tif(tmp_path / "in.tif", climate()), INDEX=index
    )
    assert all(word in message for word in words), message


def test_only_undated_inputs_of_equal_length_join_in_order(run, tmp_path):
    undated = {"INPUT": write_tif(tmp_path / "in.tif", climate(), names=None), "PREPROCESS": "none"}
    first = run("eot", "COMPONENTS", COUNT=1, **undated)["COMPONENTS"]
    assert read(run("correlate", "R", INDEX=first, **undated)["R"]).values.max() == pytest.approx(1)
    assert "FIRST_DATE" in run.refusal(
        "correlate", "R", INDEX=write_index(tmp_path / "i.csv", {"A": np.arange(96.0)}), **undated
    )
    (tmp_path / "short.csv").write_text("A\n" + "\n".join(map(str, range(95))))
    assert "equally long" in run.refusal("correlate", "R", INDEX=tmp_path / "short.csv", **undated)


def test_series_that_follow_from_one_another_are_refused(run, tmp_path):
    a, b, c = np.random.default_rng(5).standard_normal((3, 96))
    index = write_index(tmp_path / "i.csv", {"A": a, "B": b, "C": c, "SUM": a + b})
    assert "A, B, SUM" in run.refusal(
        "partialr", "OUTPUT", INPUT=write_tif(tmp_path / "in.tif", climate()), INDEX=index
    )


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_point_maps_in_the_toolbox_and_the_explorer(run, tmp_path, gaps):
    values = climate(6, gaps=gaps)
    x = np.ma.masked_invalid(literal.prepare(values, "anomalies"))
    expected = [stats.mstats.pearsonr(x[:, 26], cell)[0] for cell in x.T]
    result = run(
        "pointcorrelation",
        "R SIGNIFICANT",
        INPUT=write_tif(tmp_path / "in.tif", values),
        POINT="255,15 [EPSG:4326]",
    )
    assert_allclose(read(result["R"]).flat[0], expected, atol=1e-6)
    timeline = Timeline.starting("1990", "month", 96)
    ready = ReadyStack(ArraySource(values, timeline, width=20), Workspace())
    assert_allclose(ready.correlation_map(26), expected, atol=1e-5)
    flags = ready.significant(26, ready.correlation_map(26))
    assert 0 < flags.mean() < 1 and (flags == read(result["SIGNIFICANT"]).flat[0]).all()
    assert_allclose(ready.history(26)[0], values[:, 2, 2], rtol=1e-6)


def test_a_leading_base_point_may_lie_before_the_chosen_months(run, tmp_path):
    values = climate(6)
    x = literal.prepare(values, "anomalies")
    rows = np.flatnonzero(np.isin(np.arange(96) % 12, (5, 6, 7)))
    expected = [stats.pearsonr(x[rows - 4, 26], cell)[0] for cell in x[rows].T]
    stack, point = write_tif(tmp_path / "in.tif", values), "255,15 [EPSG:4326]"
    result = run("pointcorrelation", "R", INPUT=stack, POINT=point, MONTHS="JJA", LAG=4)
    assert_allclose(read(result["R"]).flat[0], expected, atol=1e-5)


def test_teleconnectivity_is_the_strongest_negative_correlation(run, tmp_path):
    values = climate(7, 48, 45, 90)
    values[:, 20, 1] = -values[:, 25, 88]
    result = run(
        "teleconnectivity",
        "OUTPUT LINKS",
        INPUT=write_tif(tmp_path / "in.tif", values, (-180, 4, 0, 90, 0, -4)),
    )
    expected = -np.corrcoef(literal.prepare(values, "anomalies").T).min(axis=1)
    assert_allclose(read(result["OUTPUT"]).flat[0], expected, atol=1e-5)
    assert [result.column("LINKS", name)[0] for name in ("x1", "y1", "x2", "y2")] == [
        -174,
        8,
        174,
        -12,
    ]

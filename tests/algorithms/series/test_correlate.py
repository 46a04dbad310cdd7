import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from support import literal
from support.fields import climate, red_noise
from support.files import months, read, write_index, write_tif
from teleconnect.core.field import ArraySource
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.core.stats.correlation import correlate
from teleconnect.core.stats.exploring import ReadyStack
from teleconnect.core.timeline import Timeline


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


def test_p_uses_the_effective_size_and_the_mask_controls_false_discoveries(run, tmp_path):
    values = climate(2)
    x = literal.prepare(values, "anomalies")
    index = x[:, 5] + np.random.default_rng(0).standard_normal(96)
    files = {
        "INPUT": write_tif(tmp_path / "in.tif", values),
        "INDEX": write_index(tmp_path / "i.csv", {"A": index}),
    }
    result = run("correlate", "P_VALUE SIGNIFICANT", **files)

    def memory(series):
        series = series - series.mean(axis=0)
        return (series[1:] * series[:-1]).mean(axis=0) / series.var(axis=0)

    both, r = memory(x) * memory(index), literal.correlations(index, x)
    freedom = np.minimum(96 * (1 - both) / (1 + both), 96) - 2
    p = 2 * stats.t.sf(np.abs(r) * np.sqrt(freedom / (1 - r**2)), freedom)
    assert_allclose(read(result["P_VALUE"]).flat[0], p, rtol=1e-4)
    limit = max(value for rank, value in enumerate(np.sort(p), 1) if value <= 0.05 * rank / 72)
    assert (read(result["SIGNIFICANT"]).flat[0] == (p <= limit)).all()


def test_independent_red_noise_is_rarely_significant():
    random, p = np.random.default_rng(3), []
    for _ in range(2000):
        pair = red_noise(random, 0.9, 432, 2)
        block = Block(np.arange(1), pair[:, :1], None)
        p.append(correlate(block, pair[:, 1:], neighbours=np.ones(431, bool)).p[0, 0])
    assert 0.02 < np.mean(np.array(p) < 0.05) <= 0.07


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
        "R",
        INPUT=write_tif(tmp_path / "in.tif", values),
        POINT="255,15 [EPSG:4326]",
    )
    assert_allclose(read(result["R"]).flat[0], expected, atol=1e-6)
    timeline = Timeline.starting("1990", "month", 96)
    ready = ReadyStack(ArraySource(values, timeline, width=20), Workspace())
    assert_allclose(ready.correlation_map(26), expected, atol=1e-5)
    assert_allclose(ready.history(26)[0], values[:, 2, 2], rtol=1e-6)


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

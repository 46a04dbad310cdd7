from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from support.fields import red_noise
from support.files import write_index
from teleconnect.core.indices.table import IndexTable
from teleconnect.core.methods.matching.compare import Matching, compare_indices
from teleconnect.core.stats.prewhiten import prewhiten
from teleconnect.core.timeline import Timeline

MONTHS = Timeline.starting("1982", "month", 432)


def match(series, index, method="auto"):
    tables = [
        IndexTable(name, MONTHS, [name], v[:, None]) for name, v in (("s", series), ("i", index))
    ]
    return compare_indices(tables[0], tables[1:], Matching(12, method, resamples=0))[0]


@pytest.mark.parametrize(
    ("method", "order"), [("none", 0), ("difference", 1), ("second difference", 2)]
)
def test_a_planted_lag_is_found_and_tested_as_scipy_would(run, tmp_path, method, order):
    random = np.random.default_rng(1)
    index = red_noise(random, 0.9, 243)
    series = index[:-3] + red_noise(random, 0.5, 240)
    result = run(
        "compareindices", "OUTPUT REPORT", PREWHITEN=method,
        SERIES=write_index(tmp_path / "s.csv", {"SC1": series}),
        INDICES=[write_index(tmp_path / "i.csv", {"ONI": index[3:]})],
    )  # fmt: skip
    (row,) = result.rows("OUTPUT")
    assert (row["series"], row["index"], row["lag"], row["n"], row["prewhitening"]) == (
        "SC1",
        "ONI",
        "3",
        "237",
        method,
    )
    pair = series[3:], index[3:-3]
    assert float(row["r"]) == pytest.approx(stats.pearsonr(*pair)[0])
    assert float(row["p"]) == pytest.approx(
        stats.pearsonr(*np.diff(pair, order))[1], rel=1e-6, abs=0
    )
    assert row["p_adjusted"] == row["p_family"] == "0.0005"
    assert "SC1 matches ONI" in Path(result["REPORT"]).read_text()


def test_auto_differences_twice_only_where_once_is_not_enough():
    rough = red_noise(np.random.default_rng(2), 0.9, 432, 2).T
    assert match(*rough).prewhitening == "difference"
    assert (
        match(rough[0], np.convolve(rough[1], np.ones(5), "same")).prewhitening
        == "second difference"
    )


def test_differences_do_not_bridge_a_gap():
    winters = MONTHS.take(MONTHS.select("1982", "1983", "12,1,2"))
    changes = prewhiten(winters.ticks.astype(float), winters, "difference")
    np.testing.assert_array_equal(changes, [np.nan, 1, np.nan, 1, 1, np.nan])


def test_trend_preserving_prewhitening_keeps_the_slope_and_removes_the_memory():
    time = np.arange(432)
    whitened = prewhiten(
        0.05 * time + red_noise(np.random.default_rng(3), 0.6, 432), MONTHS, "trend preserving"
    )
    fit = stats.linregress(time[1:], whitened[1:])
    left = whitened[1:] - fit.slope * time[1:]
    assert fit.slope == pytest.approx(0.05, rel=0.06)
    assert abs(np.corrcoef(left[1:], left[:-1])[0, 1]) < 0.05


def test_a_season_meets_a_monthly_index_at_a_lag_in_months(run, tmp_path):
    index, noise = np.random.default_rng(4).standard_normal((2, 364))
    series = index[:360] + 0.5 * noise[:360]
    result = run(
        "compareindices", "OUTPUT REPORT", SEASON="JJA",
        SERIES=write_index(tmp_path / "s.csv", {"Flow": series}),
        INDICES=[write_index(tmp_path / "i.csv", {"Driver": index[4:]})],
    )  # fmt: skip
    (row,) = result.rows("OUTPUT")
    summers = [values[:360].reshape(30, 12)[:, 5:8].mean(axis=1) for values in (series, index)]
    assert (row["lag"], row["n"]) == ("4", "30")
    assert float(row["r"]) == pytest.approx(stats.pearsonr(*summers)[0], abs=1e-5)
    assert "comes 4 months after it" in Path(result["REPORT"]).read_text()

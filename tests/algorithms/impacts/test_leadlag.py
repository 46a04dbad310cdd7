"""The search over seasons and leads, against numpy and against the same runs by hand."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.files import months, read, write_index, write_tif
from teleconnect.core.stats.multiple_testing import benjamini_hochberg, benjamini_hochberg_threshold
from teleconnect.core.timeline import Timeline


@pytest.fixture
def linked(tmp_path):
    """From 1990. In the first row, June to August follow the index of four months before."""
    random = np.random.default_rng(0)
    index, values = random.standard_normal(372), random.standard_normal((360, 3, 4))
    summer = np.flatnonzero(np.isin(np.arange(360) % 12, (5, 6, 7)))
    values[summer, 0] += 3 * index[summer + 8, None]
    values += np.arange(360)[:, None, None] / 400
    values[30:60, 2, 3] = np.nan
    files = {
        "INPUT": write_tif(tmp_path / "in.tif", values),
        "INDEX": write_index(tmp_path / "i.csv", {"A": index}, months(372, 1989)),
    }
    return values.reshape(360, -1), index, files


@pytest.mark.parametrize("detrend", [False, True])
def test_every_season_and_lag_is_that_of_numpy(run, linked, detrend):
    values, index, files = linked
    result = run("leadlag", "R SUMMARY", DETREND=detrend, AREA_WEIGHT=False, MAX_LAG=4, **files)
    found = read(result["R"])
    assert found.names[:6] == [*(f"DJF lag {n}" for n in range(5)), "JFM lag 0"]
    for band, (season, lag) in enumerate(np.ndindex(12, 5)):
        rows = np.arange((season - 1) % 12, 358, 12)[:, None] + np.arange(3)
        both = np.column_stack(
            [index[rows + 12 - lag].mean(axis=1), values[rows, :11].mean(axis=1)]
        )
        both = literal.residuals(both, rows[:, :1] * 1.0) if detrend else both
        assert_allclose(found.flat[band, :11], np.corrcoef(both.T)[0, 1:], atol=1e-5)
    assert_allclose(result.column("SUMMARY", "mean_r"), found.flat.mean(axis=1), atol=1e-6)


def test_the_planted_season_and_lead_are_found_and_nothing_else(run, linked):
    result = run("leadlag", "BEST SUMMARY REPORT", AREA_WEIGHT=False, **linked[2])
    best = read(result["BEST"])
    assert best.names == ["r", "season", "lag"] and np.isnan(best.flat[:, 4:]).all()
    assert best.flat[1:, :4].tolist() == [[7] * 4, [4] * 4] and (best.flat[0, :4] > 0.85).all()
    shares = dict(
        zip(
            zip(*(result.texts("SUMMARY", c) for c in ("season", "lag"))),
            result.column("SUMMARY", "significant_percent"),
        )
    )
    assert shares["JJA", "4"] == pytest.approx(100 / 3) and shares["DJF", "0"] == 0
    assert (
        "and strongest in June-August, for A 4 months earlier" in Path(result["REPORT"]).read_text()
    )


def test_a_stack_of_some_months_gives_its_seasons_and_days_are_averaged(run, tmp_path, linked):
    *_, files = linked
    whole = read(run("leadlag", "R", **files)["R"]).flat
    some = run("aggregate", "OUTPUT", INPUT=files["INPUT"], MONTHS="JJAS")["OUTPUT"]
    result = run("leadlag", "R", INPUT=some, INDEX=files["INDEX"])
    assert "DJF, JFM" in result.warnings
    assert_allclose(read(result["R"]).flat[42:56], whole[42:56], atol=1e-6)
    dekads = Timeline.starting("1990-01-01", "dekad", 1080).labels
    finer = write_tif(
        tmp_path / "d.tif", np.repeat(linked[0], 3, 0).reshape(-1, 3, 4), names=dekads
    )
    found = run("leadlag", "R", INPUT=finer, INDEX=files["INDEX"])
    assert_allclose(read(found["R"]).flat, whole, atol=1e-5)


def test_bad_input_gets_its_cause(run, linked):
    files = linked[2]
    assert "Too few years" in run.refusal("leadlag", "BEST", END="1997", **files)
    years = run("aggregate", "OUTPUT", INPUT=files["INPUT"], PERIOD="year")["OUTPUT"]
    assert "monthly" in run.refusal("leadlag", "BEST", INPUT=years, INDEX=files["INDEX"])


@pytest.mark.parametrize("seed", range(5))
def test_the_joint_level_is_benjamini_and_hochbergs_but_for_its_bins(seed):
    p = np.random.default_rng(seed).random((7, 300)) ** 3
    passing = (p <= benjamini_hochberg_threshold(p, 0.05)).sum()
    assert 0.98 * benjamini_hochberg(p, 0.05).sum() <= passing <= benjamini_hochberg(p, 0.05).sum()

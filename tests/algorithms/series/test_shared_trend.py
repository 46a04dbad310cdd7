"""A map that is mostly slow change on both sides says so, as its test leaves that out."""

from pathlib import Path

import numpy as np
import pytest

from support.files import write_index, write_tif
from teleconnect.core.methods.links.shared_trend import SharedTrend, slow_share
from teleconnect.core.runtime.blocks import Block
from teleconnect.core.timeline import Timeline

TIME = np.linspace(0, 1, 360)
CHANGES = {"line": 6 * TIME, "curve": 24 * (TIME - 0.5) ** 2, "step": 4.0 * (TIME > 0.5)}
RUNS = {
    "correlate": {},
    "partialr": {},
    "pointcorrelation": {"POINT": "-165,75"},
    "composite": {"SEASON": "JJA", "RESAMPLES": 99},
    "leadlag": {"MAX_LAG": 0},
}


def log_of(run, algorithm, shared, **more):
    random = np.random.default_rng(1)
    cells = shared[:, None, None] + random.standard_normal((360, 6, 12))
    given = {"INPUT": write_tif(run.folder / "a.tif", cells), **RUNS[algorithm], **more}
    if algorithm != "pointcorrelation":
        given["INDEX"] = write_index(run.folder / "i.csv", {"A": shared + random.normal(size=360)})
    return run(algorithm, "SUMMARY" if algorithm == "leadlag" else "SIGNIFICANT", **given)


@pytest.mark.parametrize("algorithm", RUNS)
def test_a_line_a_curve_and_a_step_are_named_and_a_real_link_is_not(run, algorithm):
    for change in CHANGES.values():
        assert "Most of the" in log_of(run, algorithm, change).log
    link = np.random.default_rng(2).standard_normal(360)
    assert "shared trend" not in log_of(run, algorithm, link).log


def test_removing_trends_takes_a_line_and_says_that_a_curve_stays(run, tmp_path):
    assert "shared trend" not in log_of(run, "correlate", CHANGES["line"], DETREND=True).log
    result = log_of(run, "correlate", CHANGES["curve"], DETREND=True, REPORT=tmp_path / "r.html")
    warning = Path(result["REPORT"]).read_text("utf-8").split('class="warning"')[1][:500]
    assert "is a shared trend" in warning and "only a straight line" in warning


@pytest.mark.parametrize("given_others", [False, True])
def test_the_share_is_that_of_the_covariance(given_others):
    random, time = np.random.default_rng(3), np.linspace(-1, 1, 60)
    series = time[:, None] * [1, 0.3] + random.standard_normal((60, 2))
    cell = series.sum(axis=1) + 2 * time + random.standard_normal(60)
    trend = SharedTrend(series, Timeline.starting("1950", "year", 60), given_others)
    maps = trend(Block.of(np.arange(1), cell[:, None]))
    index = series[:, 0]
    if given_others:
        index = index - np.polyval(np.polyfit(series[:, 1], index, 1), series[:, 1])
    slow = [np.polyval(np.polyfit(time, one, 2), time) for one in (index, cell)]
    share = slow_share(maps["link_squares"][0], maps["slow_products"][0], np.ones(1))
    assert share == pytest.approx(np.cov(*slow)[0, 1] / np.cov(index, cell)[0, 1], rel=1e-4)

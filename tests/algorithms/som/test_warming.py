"""Regions and dipoles that are only trends are called that."""

import html
import re
from pathlib import Path

import numpy as np
import pytest

from support.fields import red_noise
from support.files import read, write_tif

BELT = (-180, 10, 0, 40, 0, -10)
SMALL = {"ROWS": 4, "COLUMNS": 6, "CLUSTERS": 5, "EPOCHS": 8}
TIME = np.linspace(0, 1, 360)[:, None, None]
CHANGES = {"line": 5 * TIME, "parabola": 5 * TIME**2, "step": 3.0 * (TIME > 0.7)}


def belt(path, change):
    """A true dipole at 150°W and 30°E. The patch at 60°W rises, and that at 120°E falls."""
    random = np.random.default_rng(0)
    values = red_noise(random, 0.3, 360, 8, 36)
    signal = 1.5 * red_noise(random, 0.3, 360, 1, 1)
    for first, series in ((1, signal), (19, -signal), (10, change), (28, -change)):
        values[:, 2:6, first : first + 4] += series
    return write_tif(path, values.astype(np.float32), BELT)


@pytest.mark.parametrize("change", CHANGES)
def test_a_region_that_only_warms_is_a_shared_trend(run, tmp_path, change):
    stack = belt(tmp_path / "a.tif", CHANGES[change])
    result = run("correlationsom", "REGIONS SUMMARY", INPUT=stack, RESAMPLES=0, **SMALL)
    regions = read(result["REGIONS"])
    trends, poles = ([int(regions.at(x, 5)[0]) - 1 for x in xs] for xs in ((-65, 115), (-155, 25)))
    percent = result.column("SUMMARY", "trend_percent")
    assert percent[trends].min() > 90 and percent[poles].max() < 15
    assert "mostly a shared trend, and not a teleconnection" in result.warnings
    assert f"Cluster {trends[0] + 1} (shared trend)" in regions.tags["TELECONNECT_LOOK"]


def test_the_report_leads_with_the_trend_unless_it_was_removed(run, tmp_path):
    given = {**SMALL, "INPUT": belt(tmp_path / "a.tif", CHANGES["line"]), "RESAMPLES": 2}
    page = html.unescape(
        Path(run("correlationsom", "REPORT", **given)["REPORT"]).read_text("utf-8")
    )
    assert "<ul><li>Regions whose pattern is mostly a shared trend" in page
    assert len(re.findall(r"<td>mostly a shared trend, \w+, no remote link</td>", page)) == 2
    assert not run("correlationsom", "SUMMARY", DETREND=True, **given).warnings


@pytest.mark.parametrize("change", CHANGES)
def test_a_dipole_of_opposite_trends_is_marked(run, tmp_path, change):
    result = run(
        "teleconnectivity", "OUTPUT LINKS", INPUT=belt(tmp_path / "a.tif", CHANGES[change])
    )
    strong = result.column("LINKS", "r") < -0.5
    west = np.minimum(result.column("LINKS", "x1"), result.column("LINKS", "x2"))[strong]
    flags = result.column("LINKS", "shared_trend")[strong]
    assert set(flags) == {0, 1} and (flags == (west > -100)).all()
    assert "mostly an opposite trend" in result.warnings
    assert "mostly an opposite trend" in read(result["OUTPUT"]).tags["TELECONNECT_DESCRIPTION"]

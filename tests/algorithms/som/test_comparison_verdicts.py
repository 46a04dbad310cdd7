"""What a comparison with a SOM makes of a warming, of shared years and of a missing pattern."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from support.fields import red_noise
from support.files import write_tif

BELT = (-180, 10, 0, 40, 0, -10)
SMALL = {"ROWS": 4, "COLUMNS": 6, "CLUSTERS": 8, "EPOCHS": 8, "RESAMPLES": 0}
TIME = np.linspace(0, 1, 480)[:, None, None]
CHANGES = {"line": 4 * TIME, "parabola": 4 * TIME**2, "step": 3.0 * (TIME > 0.3)}


def weather(seed, dipole=1.5):
    """Forty years of smooth noise, with opposite poles at 120°W and 60°E."""
    random = np.random.default_rng(seed)
    values = 3 * gaussian_filter(red_noise(random, 0.4, 480, 8, 36), (0, 0.8, 0.8), mode="wrap")
    signal = dipole * red_noise(random, 0.4, 480, 1, 1)
    values[:, 2:6, 3:9] += signal
    values[:, 2:6, 21:27] -= signal
    return values


def compare(run, folder, reference, other, outputs="SUMMARY"):
    stacks = {"observed": reference, "model": other}
    paths = [write_tif(folder / f"{n}.tif", x.astype(np.float32), BELT) for n, x in stacks.items()]
    som = run("correlationsom", "SOM", INPUT=paths[0], **SMALL)["SOM"]
    return run("somcompare", outputs, SOM=som, INPUTS=paths[1:], RESAMPLES=59)


def outside(result):
    names = ("frequency_change_percent", "chance_low", "chance_high")
    change, low, high = (result.column("SUMMARY", name) for name in names)
    return int(((change < low - 1e-3) | (change > high + 1e-3)).sum())


def findings(result):
    page = Path(result["REPORT"]).read_text("utf-8")
    section = re.search('class="findings">(.*?)</section>', page)[1]
    return list(map(html.unescape, re.findall("<li>(.*?)</li>", section)))


@pytest.mark.parametrize("change", CHANGES)
def test_the_range_of_frequencies_has_the_trends_that_the_changes_have(run, tmp_path, change):
    warming = CHANGES[change] * np.linspace(0, 1, 36)
    reference = weather(0) + warming
    for other in (reference[240:], (weather(1) + warming)[:180], weather(2)):
        result = compare(run, tmp_path, reference, other)
        assert outside(result) <= 1
        assert np.nanmin([result.column("SUMMARY", n) for n in ("p", "empty_p")]) > 0.05


def test_the_report_says_how_trends_and_shared_years_are_treated(run, tmp_path):
    reference = weather(0) + CHANGES["line"]
    said = " ".join(findings(compare(run, tmp_path, reference, reference[240:], "REPORT")))
    assert "include each record's own trend, and so does their expected range" in said
    assert re.search(r"is also in model \(about 2[234]\d dates\)", said)


def test_shared_years_narrow_the_range(run, tmp_path):
    widths = []
    for other in (weather(0)[60:], weather(1)[60:]):
        result = compare(run, tmp_path, weather(0), other)
        low, high = (result.column("SUMMARY", name) for name in ("chance_low", "chance_high"))
        widths.append(np.median(high - low))
    assert widths[0] < 0.7 * widths[1]


def test_a_missing_pattern_leads_the_findings(run, tmp_path):
    result = compare(run, tmp_path, weather(0), weather(1, dipole=0), "SUMMARY REPORT")
    empty = result.column("SUMMARY", "hits") == 0
    assert empty.any() and (~np.isnan(result.column("SUMMARY", "empty_p")) == empty).all()
    first, *others = findings(result)
    assert first.startswith("model lacks a pattern of links") and "a real difference" in first
    assert "much the same" not in " ".join(others)


def test_a_model_without_the_observed_enso_is_not_called_like_it(run, data):
    observed = data / "sst/sst_global_1979-2013.nc"
    som = run("correlationsom", "SOM", INPUT=observed, RESAMPLES=0)["SOM"]
    model = data / "model/access_ts_2000-2014.nc"
    said = findings(run("somcompare", "REPORT", SOM=som, INPUTS=[model], RESAMPLES=20))
    assert "lacks a pattern" in said[0] and "much the same" not in " ".join(said)

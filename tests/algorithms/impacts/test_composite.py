"""Composites against plain numpy, and what they refuse."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support import literal
from support.files import months, read, write_index, write_tif
from teleconnect.core.stats.detrending import DeseasonDetrend
from teleconnect.core.timeline import Timeline

YEARS = 30
MAPS = "ANOMALY PERCENT_OF_NORMAL TERCILES"


@pytest.fixture
def rain(tmp_path):
    """Skewed values from 1990, whose first row is dry in winters after a high autumn index."""
    random = np.random.default_rng(0)
    index = np.repeat(random.standard_normal(YEARS + 1), 12)[: 12 * YEARS]
    values = random.standard_normal((12 * YEARS, 3, 4))
    values[3:, 0] -= index[:-3, None]
    values = np.exp(values / 2).astype(np.float32)
    files = {
        "INPUT": write_tif(tmp_path / "in.tif", values),
        "INDEX": write_index(tmp_path / "i.csv", {"A": index}),
    }
    winters = values[11:-1].reshape(YEARS - 1, 12, -1)[:, :3].astype(float).mean(axis=1)
    return values, winters, index[8::12][:-1], files


def expected(seasons, phases):
    anomalies = [np.nanmean(seasons[one], axis=0) - np.nanmean(seasons, axis=0) for one in phases]
    low, high = np.nanquantile(seasons, [1 / 3, 2 / 3], axis=0)
    thirds = seasons < low, (seasons >= low) & (seasons <= high), seasons > high
    return (
        [*anomalies, anomalies[0] - anomalies[1]],
        100 + 100 * np.array(anomalies) / np.nanmean(seasons, axis=0),
        [100 * t[one].sum(0) / np.isfinite(seasons[one]).sum(0) for one in phases for t in thirds],
    )


@pytest.mark.parametrize("rule", [{"SIGMA": 0.5}, {"THRESHOLD": 0.3}])
def test_the_maps_are_those_of_numpy(run, rain, rule):
    _, winters, autumns, files = rain
    result = run(
        "composite", f"{MAPS} SIGNIFICANT EVENTS REPORT", SEASON="DJF", LAG=3, **rule, **files
    )
    scores = (autumns - autumns.mean()) / autumns.std() / 0.5 if "SIGMA" in rule else autumns / 0.3
    phases = scores >= 1, scores <= -1
    for name, maps in zip(MAPS.split(), expected(winters, phases)):
        assert_allclose(read(result[name]).flat, maps, rtol=1e-5, atol=1e-6)
    assert read(result["ANOMALY"]).names == ["positive", "negative", "difference"]
    passed = read(result["SIGNIFICANT"]).values[2].sum(axis=1)
    assert passed[0] >= 3 and passed[1:].sum() <= 1
    assert result.column("EVENTS", "year").tolist() == (1991 + np.flatnonzero(sum(phases))).tolist()
    assert "Sep-Nov 1990 with Dec 1990-Feb 1991" in result.log
    assert "significantly low in" in Path(result["REPORT"]).read_text()


def test_gaps_detrending_and_deviations(run, tmp_path, rain):
    values, winters, autumns, files = rain
    for month in (11, 12, 13):
        values[month:70:12, 1, 1] = winters[:5, 5] = np.nan
    files["INPUT"] = write_tif(tmp_path / "gaps.tif", values)
    given = {"SEASON": "12,1,2", "LAG": 3, "THRESHOLD": 0.3, **files}
    phases, plain = (autumns >= 0.3, autumns <= -0.3), run("composite", MAPS, **given)
    for name, maps in zip(MAPS.split(), expected(winters, phases)):
        assert_allclose(read(plain[name]).flat, maps, rtol=1e-5, atol=1e-6)
    result = run("composite", "ANOMALY", DETREND=True, PREPROCESS="standardized", **given)
    left = literal.residuals(winters[:, :4], np.arange(29.0)[:, None])
    assert_allclose(
        read(result["ANOMALY"]).flat[:, :4], expected(left / left.std(0), phases)[0], atol=1e-5
    )


def test_listed_years_and_ready_seasons_give_the_same(run, rain):
    _, _, autumns, files = rain
    usual = run("composite", "ANOMALY", SEASON="DJF", LAG=3, THRESHOLD=0.3, **files)
    winters = run("aggregate", "OUTPUT", INPUT=files["INPUT"], PERIOD="season")["OUTPUT"]
    index = run("importindex", "OUTPUT", FILE=files["INDEX"], PERIOD="season", MONTHS="SON")
    years = {
        "POSITIVE_YEARS": " ".join(
            f"{y}/{(y + 1) % 100:02d}" for y in 1990 + np.flatnonzero(autumns >= 0.3)
        ),
        "NEGATIVE_YEARS": ",".join(map(str, 1991 + np.flatnonzero(autumns <= -0.3))),
    }
    for given in (years, {"INDEX": index["OUTPUT"], "THRESHOLD": 0.3}):
        found = run("composite", "ANOMALY", INPUT=winters, SEASON="DJF", **given)
        assert_allclose(read(found["ANOMALY"]).flat, read(usual["ANOMALY"]).flat, atol=1e-6)


def test_p_is_that_of_shuffled_years_where_they_have_no_memory(run, rain):
    _, winters, autumns, files = rain
    result = run("composite", "P_VALUE", SEASON="DJF", LAG=3, THRESHOLD=0.3, DETREND=True, **files)
    time, events = np.arange(29), autumns >= 0.3
    steps = DeseasonDetrend.for_test(Timeline.undated(29), autumns[:, None]).steps
    steps = np.array(steps) - Timeline.undated(29).ticks[0]
    noise = literal.departures(autumns, 0 * time, time, steps)
    copies = autumns - noise + np.random.default_rng(0).permuted(np.tile(noise, (9999, 1)), axis=1)
    shuffled = copies >= np.sort(copies)[:, [-events.sum()]]
    flags = literal.departures(np.vstack([events, shuffled]).T * 1.0, 0 * time, time, steps)
    signs = np.sign(events @ literal.residuals(winters, time[:, None]))
    residuals = signs * literal.departures(winters, 0 * time, time, steps)
    r = (flags / np.linalg.norm(flags, axis=0)).T @ residuals
    p = np.minimum(2 * (r >= r[0]).mean(axis=0), 1)
    assert_allclose(read(result["P_VALUE"]).flat[0], p, atol=0.1)


def test_a_desert_has_no_percent_of_normal_and_no_terciles(run, tmp_path, rain):
    values, _, _, files = rain
    values[:300, 2] = 0
    files["INPUT"] = write_tif(tmp_path / "dry.tif", values)
    result = run("composite", MAPS, SEASON="DJF", **files)
    assert "nodata in 4 analysed cells" in result.warnings
    for name, empty in zip(MAPS.split(), (0, 4, 4)):
        assert np.isnan(read(result[name]).flat).sum(axis=1).max() == empty
    files["INPUT"] = write_tif(tmp_path / "celsius.tif", values - 1)
    assert "means nothing" in run.refusal("composite", MAPS, SEASON="DJF", **files)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"THRESHOLD": 2.2}, "Too few events"),
        ({"END": "1998"}, "Too few years"),
        ({"SEASON": ""}, "SEASON"),
        ({"POSITIVE_YEARS": "1992,1995,1998"}, "not both"),
        ({"INDEX": None}, "either INDEX"),
        ({"INDEX": None, "POSITIVE_YEARS": "1992,95,2040"}, "95, 2040"),
        ({"INDEX": None, "POSITIVE_YEARS": "1992-1995"}, "single years"),
        (
            {"INDEX": None, "POSITIVE_YEARS": "1992 1993 1994", "NEGATIVE_YEARS": 1993},
            "both phases",
        ),
    ],
)
def test_bad_input_gets_its_cause(run, rain, given, words):
    assert words in run.refusal("composite", "ANOMALY", **{**rain[3], "SEASON": "JJA", **given})


def test_an_index_with_several_series_or_a_short_one(run, tmp_path, rain):
    given, noise = {"INPUT": rain[3]["INPUT"], "SEASON": "JJA"}, rain[0][:144, 1].T
    index = write_index(tmp_path / "two.csv", dict(zip("AB", noise)), months(144, 2000))
    assert "INDEX_FIELDS" in run.refusal("composite", "ANOMALY", INDEX=index, **given)
    assert "12 dates" in run("composite", "ANOMALY", INDEX=index, INDEX_FIELDS="B", **given).log


def test_el_nino_springs_in_australia(run, data):
    result = run(
        "composite", f"{MAPS} SIGNIFICANT EVENTS", INPUT=data / "rain/gpcp_australia_undated.tif",
        FIRST_DATE="1982-01", INDEX=data / "indices/oni.data", SEASON="SON", THRESHOLD=0.5,
    )  # fmt: skip
    assert (
        "El Niño years (band 'positive'), 10: 1982, 1986, 1987, 1991, 1994, 1997, 2002, 2004, "
        "2006, 2009." in result.log
    )
    maps = [read(result[name]) for name in ("ANOMALY", "PERCENT_OF_NORMAL", "SIGNIFICANT")]
    weights = np.cos(np.radians(maps[0].y)).ravel()
    means = [np.average(one.values.mean(axis=2), axis=1, weights=weights) for one in maps]
    assert_allclose(means[0][:2], [-0.2755, 0.3019], atol=1e-4)
    assert_allclose(means[1], [74.0, 132.9], atol=0.05)
    assert (means[2] > 0.25).all()

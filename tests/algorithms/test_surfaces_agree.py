"""Layers, reports, sheets and `api` say the same true things of a result, on synthetic data."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.files import read, write_index, write_nc, write_tif
from support.labelled import labelled, xr
from teleconnect.results import keys, stored
from teleconnect.results.declared import outlook
from teleconnect.results.description import Description, Pairing, Sentence
from teleconnect.results.sentences import Reading, explain

api = pytest.importorskip("teleconnect.api")
RANDOM = np.random.default_rng(0)
RAIN = labelled(dates=360, name="rain").assign_attrs(units="mm")
RAIN.values = RANDOM.gamma(9, 10, RAIN.shape)
INDEX = xr.DataArray(RANDOM.standard_normal(240), {"time": RAIN.time[:240]}, name="ONI")


@pytest.fixture
def inputs(tmp_path):
    """Thirty years of rain from 1990, and an unrelated index for the first twenty."""
    return {
        "INPUT": write_nc(tmp_path / "rain.nc", RAIN.values, attributes={"units": "mm"}),
        "INDEX": write_index(tmp_path / "oni.csv", {"ONI": INDEX.values}),
    }


def description(path):
    return stored.from_json(read(path).tags[keys.DESCRIPTION_KEY])


def api_description(variable):
    return stored.from_json(variable.attrs["teleconnect_description"])


def test_a_report_tells_its_test_and_the_dates_that_were_used(run, inputs):
    result = run("correlate", "REPORT", SEASON="SON", **inputs)
    page = Path(result["REPORT"]).read_text("utf-8")
    assert "a parabola in time" in page and "Hochberg, Y. (1995)" in page
    assert "The results use 20 dates, from 1990-09-01 to 2009-11-30." in page


def test_slopes_have_the_units_that_api_gives(run, inputs):
    result = run("correlate", "SLOPE INTERCEPT", **inputs)
    maps = api.correlate(RAIN, INDEX)
    slope = description(result["SLOPE"])
    coefficients = description(run("partialr", "COEFFICIENTS", **inputs)["COEFFICIENTS"])
    assert slope.units == coefficients.units == maps.slope.units == "mm per unit of the index"
    assert description(result["INTERCEPT"]).units == maps.intercept.units == "mm"
    assert explain(Reading(slope, ["ONI"], [-193])).endswith(" by 193 mm.")


def test_a_composite_names_its_measure_its_test_and_its_phases(run, inputs):
    result = run("composite", "ANOMALY SIGNIFICANT", SEASON="SON", RESAMPLES=99, **inputs)
    maps = api.composite(RAIN, INDEX, season="SON", resamples=99)
    anomaly = description(result["ANOMALY"])
    assert anomaly.measure(0) == "anomaly of the total"
    assert api_description(maps.anomaly).measures == anomaly.measures
    assert anomaly.test.name.startswith("Monte Carlo test with phase-randomised surrogates")
    for flags in (description(result["SIGNIFICANT"]), api_description(maps.significant)):
        sentence = explain(Reading(flags, ["positive"], [1]))
        assert sentence.startswith(f"For {anomaly.phases[0]} years, this cell is ")


def test_a_search_that_finds_nothing(run, inputs):
    result = run("leadlag", "BEST REPORT", MAX_LAG=1, FALSE_DISCOVERY_RATE=0.001, **inputs)
    best = description(result["BEST"])
    assert "Bonferroni" in best.test.name
    page = Path(result["REPORT"]).read_text("utf-8")
    assert f"The results use {best.dates[0].count} dates" in page
    for bands in ("", "r"):
        refusal = run.refusal("mapsheet", "OUTPUT", INPUT=result["BEST"], BANDS=bands)
        assert "no value in any band" in refusal and "no significant link" in refusal


def test_other_bands_are_advised_only_if_they_have_data(run, tmp_path):
    values = RAIN.values[:2].copy()
    values[0] = np.nan
    path = write_tif(tmp_path / "half.tif", values)
    assert "Choose other BANDS" in run.refusal("mapsheet", "OUTPUT", INPUT=path, BANDS="1")


def test_an_outlook_tells_a_significant_link_from_skill():
    likeliest = Reading(replace(outlook.LIKELIEST, test=outlook.TEST), ["SON"], [0])
    assert "must also be above 0" in explain(likeliest, p=0.039)
    assert "must also be above 0" in explain(Reading(outlook.PROBABILITIES, ["below"], [np.nan]))
    assert "any skill is" not in explain(likeliest, p=0.5)


@pytest.mark.parametrize("index", [INDEX, INDEX.to_series(), INDEX.to_dataset()])
def test_a_title_in_api_names_the_index_and_the_lag(index):
    maps = api.correlate(RAIN, index, lag=3)
    assert maps.r.long_name == "Correlation of rain with ONI 3 months earlier"
    assert maps.p_value.long_name == "p of rain with ONI 3 months earlier"


def test_the_season_joins_a_closing_bracket():
    skewed = Description(sentence=Sentence("Skewed ({amount})."), pairing=Pairing(months="SON"))
    assert explain(Reading(skewed, ["a"], [2])) == "Skewed (2; Sep–Nov)."

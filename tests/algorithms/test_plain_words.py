"""Titles, facts and reports name the variable, the index and the lag plainly, on synthetic data."""

import base64
import html
import re
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsRasterLayer

from support.fields import climate
from support.files import months, read, write_index, write_nc, write_tif
from teleconnect.algorithms.framework.sheet_options import SheetOptions
from teleconnect.algorithms.framework.sheets import make_sheet
from teleconnect.core.units.numbers import number_words, percent_words
from teleconnect.core.units.variables import variable_words
from teleconnect.gis.read.stack import RasterSource
from teleconnect.results import colours, keys, stored
from teleconnect.results.facts import facts_of
from teleconnect.results.sentences import Reading, explain

VALUES = climate(dates=300)
ONI = np.random.default_rng(0).standard_normal(300)


@pytest.fixture
def stack(tmp_path):
    attributes = {"standard_name": "sea_surface_temperature", "units": "K"}
    return write_nc(tmp_path / "run_7.nc", VALUES, attributes=attributes)


@pytest.fixture
def oni(tmp_path):
    return write_index(tmp_path / "oni.ascii.csv", {"ANOM": ONI})


def title(path):
    return read(path).tags[keys.TITLE_KEY]


def description(path):
    return stored.from_json(read(path).tags[keys.DESCRIPTION_KEY])


def figures(report):
    encoded = re.findall(r"svg\+xml;base64,([^\"]+)", Path(report).read_text("utf-8"))
    return [base64.b64decode(figure).decode() for figure in encoded]


@pytest.mark.parametrize(
    ("value", "figure_count", "words"),
    [
        (2071.3, 3, "2,070"),
        (197.0, 3, "197"),
        (999.6, 3, "1,000"),
        (999_600, 3, "1 million"),
        (87_900_285, 2, "88 million"),
        (np.float32(0.1), 7, "0.1"),
        (-0.0, 3, "0"),
        (-2.31e-5, 3, "−0.0000231"),
        (5.46e-8, 3, "5.46 × 10⁻⁸"),
    ],
)
def test_numbers(value, figure_count, words):
    assert number_words(value, figure_count) == words


def test_a_percent_is_all_or_nothing_only_if_it_is():
    shares = (1e-12, 0.4, 99.6, 100 - 1e-12)
    assert list(map(percent_words, shares)) == ["0%", "under 1%", "over 99%", "100%"]


@pytest.mark.parametrize(
    ("variable", "file_name", "words"),
    [
        ("rf (GRIDDED RAINFALL)", "a", "gridded rainfall"),
        ("rlut (TOA Outgoing Longwave Radiation)", "a", "TOA outgoing longwave radiation"),
        ("rain (June to September rain)", "a", "June to September rain"),
        ("Band1 (GDAL Band Number 1)", "chirps_v2", "rain"),
        ("ppt (precipitation_amount)", "a", "precipitation"),
        ("tp", "sst_run", "precipitation"),
        ("", "sst_minus_rain", ""),
        ("", "bahrain", ""),
    ],
)
def test_variables(variable, file_name, words):
    assert variable_words(variable, file_name) == words


@pytest.mark.parametrize(
    ("choices", "in_title", "pairing"),
    [
        (
            {"SEASON": "SON", "LAG": 3},
            "in Sep-Nov with ONI in Jun-Aug",
            "September-November, with ONI of June-August (3 months earlier)",
        ),
        (
            {"SEASON": "SON", "LAG": 12},
            "in Sep-Nov with ONI 12 months earlier",
            "September-November, with ONI of September-November (12 months earlier)",
        ),
        (
            {"MONTHS": "SON", "LAG": -1},
            "in single months Sep-Nov with ONI 1 month later",
            "Single months of September-November, with ONI 1 month later",
        ),
    ],
)
def test_a_correlation_says_what_was_paired(run, stack, oni, choices, in_title, pairing):
    result = run("correlate", "R", INPUT=stack, INDEX=oni, **choices)
    assert title(result["R"]) == f"Correlation of sea surface temperature {in_title}"
    assert facts_of(description(result["R"]), "ANOM").pairing == pairing
    sentence = explain(Reading(description(result["R"]), ["ANOM"], [0.7]))
    assert "ONI is high, as with El Niño (a strong link, r = 0.70)" in sentence


def test_an_index_of_one_season_a_year_keeps_that_season(run, stack, tmp_path):
    index = tmp_path / "summer.csv"
    rows = [f"{1990 + year},{value}" for year, value in enumerate(ONI[:25])]
    index.write_text("\n".join(["year,JJA", *rows]))
    result = run("correlate", "R", INPUT=stack, INDEX=index, SEASON="SON")
    assert title(result["R"]).endswith("in Jun-Aug")
    assert facts_of(description(result["R"])).pairing.endswith("of June-August")


@pytest.mark.parametrize(
    ("algorithm_id", "parameters"),
    [
        ("composite", {"SEASON": "SON", "RESAMPLES": 0}),
        ("leadlag", {"MAX_LAG": 1}),
        ("correlate", {}),
        ("classifyevents", {}),
        ("eomsap", {"RESAMPLES": 0}),
        ("eof", {"COUNT": 1, "RESAMPLES": 0}),
    ],
)
def test_an_index_has_one_name_in_a_report(run, stack, oni, algorithm_id, parameters):
    inputs = {"INPUT": stack, "INPUTS": [stack], "INDEX": oni, "INDICES": [oni]}
    report = run(algorithm_id, "REPORT", **inputs, **parameters)["REPORT"]
    page = Path(report).read_text("utf-8").partition("What was analysed")[0]
    text = html.unescape(re.sub(r"<[^>]+>", " ", page))
    text += " ".join(re.findall(r">([^<]+)</text>", "".join(figures(report))))
    assert "ONI" in text and not re.search(r"ANOM|oni\.ascii", text)


def test_a_layer_that_the_user_renamed_keeps_its_name(run, stack):
    for name, subject in (("run_7", "sea surface temperature"), ("Coral Sea", "Coral Sea")):
        result = run("trend", "SLOPE", INPUT=QgsRasterLayer(str(stack), name))
        assert title(result["SLOPE"]) == f"Trend of {subject}"


def test_a_prepared_stack_hands_its_variable_on(run, stack):
    anomalies = run("anomalies", "OUTPUT", INPUT=stack)["OUTPUT"]
    loadings = run("eof", "LOADINGS", INPUT=anomalies, COUNT=1, RESAMPLES=0)["LOADINGS"]
    assert title(anomalies) == "Sea surface temperature anomalies"
    assert title(loadings) == "EOF loadings of sea surface temperature anomalies"


def test_two_stacks_of_one_variable_are_told_apart_with_their_seasons(run, tmp_path):
    first, second = (write_tif(tmp_path / f"sst_{name}.tif", VALUES) for name in "ab")
    result = run(
        "coupled", "LOADINGS", INPUT=first, RESPONSE=second, SEASON="DJF", LAG=3, RESAMPLES=0
    )
    assert title(result["LOADINGS"]) == (
        "MCA loadings of sea surface temperature (sst_a) in Sep-Nov with sea surface temperature "
        "(sst_b) in the following Dec-Feb"
    )


def test_the_colours_of_a_t_mode_map_reach_past_one_deviation(run, stack):
    result = run("eof", "REPORT", INPUT=stack, ORIENTATION="T", COUNT=1, RESAMPLES=0)
    (figure,) = figures(result["REPORT"])
    colour_bar = figure[: figure.index(">standard deviations<")]
    ticks = map(float, re.findall(r">([\d.]+)</text>", colour_bar))
    assert max(ticks) > 1


@pytest.mark.parametrize("has_sparse_cells", [False, True])
def test_a_report_keys_the_cells_that_were_left_out(run, tmp_path, has_sparse_cells):
    values = VALUES.copy()
    values[20 if has_sparse_cells else 0 :, 2] = np.nan
    stack = write_tif(tmp_path / "a.tif", values, names=months(300))
    page = Path(run("eof", "REPORT", INPUT=stack, COUNT=1, RESAMPLES=0)["REPORT"]).read_text(
        "utf-8"
    )
    assert (colours.NO_RESULT_WORDS in page) == has_sparse_cells


def test_a_warning_about_one_component_stays_off_the_others(run, tmp_path):
    draws = np.random.default_rng(0)
    swing = np.outer(draws.standard_normal(300), np.tile([5, -5], 36))
    rise = np.outer(np.linspace(-2, 2, 300), np.ones(72))
    values = (swing + rise + draws.standard_normal((300, 72))).reshape(300, 6, 12)
    stack = write_tif(tmp_path / "a.tif", values.astype(np.float32))
    loadings = run("eof", "LOADINGS", INPUT=stack, COUNT=2, RESAMPLES=0)["LOADINGS"]
    result = description(loadings)
    warning = "A trend, and not a teleconnection: EOF2."
    assert [warning in facts_of(result, band).warnings for band in ("", "EOF1", "EOF2")] == [
        True,
        False,
        True,
    ]
    for bands, is_warned in (("1", False), ("1,2", True)):
        sheet = make_sheet(RasterSource(loadings, "a"), SheetOptions(bands=bands))
        assert (warning in sheet.warnings) == is_warned


def test_two_periods_of_one_stack_go_by_their_years(run, stack):
    small = {"ROWS": 2, "COLUMNS": 2, "CLUSTERS": 2, "RESAMPLES": 0}
    som = run("correlationsom", "SOM", INPUT=stack, END="2001", **small)["SOM"]
    result = run("somcompare", "REGIONS", SOM=som, INPUTS=[stack], START="2002", RESAMPLES=0)
    assert (
        title(result["REGIONS"])
        == "SOM regions of sea surface temperature, 2002–2014 against 1990–2001"
    )


def test_a_map_names_parameters_by_their_labels_and_places_briefly(run, tmp_path):
    values = VALUES.copy()
    values[20:, 0] = np.nan
    stack = write_tif(tmp_path / "a.tif", values, (0, 1 / 3, 0, 2, 0, -1 / 3))
    result = run("pointcorrelation", "R", INPUT=stack, POINT="0.2,0.2")
    warnings = " ".join(description(result["R"]).warnings)
    assert "MIN_VALID" in result.warnings and "lower '" in warnings and "MIN_VALID" not in warnings
    assert title(result["R"]).endswith("with 0.17°N, 0.17°E")


def test_a_typed_name_is_used_though_the_file_has_it_too(run, stack, oni):
    options = {"INPUTS": [stack], "INDEX": oni, "RESAMPLES": 0}
    typed = run("eomsap", "POSITIVE_MAP", NAMES="run_7", **options)
    assert title(typed["POSITIVE_MAP"]).startswith("Patterns of run_7 during")

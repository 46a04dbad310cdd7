"""The units, the columns and the ends of an outlook's inputs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.files import write_index, write_tif

YEARS = 36  # from 1990
RANDOM = np.random.default_rng(0)
DRIVER = RANDOM.standard_normal(YEARS).repeat(12)
RAIN = 100 + 10 * DRIVER + RANDOM.standard_normal((3, 12 * YEARS))
SEASONS = {"PREDICTOR_SEASON": "MAM", "TARGET_SEASON": "JJAS"}


def outlook(run, stations, file="gauges", index=None, **options):
    return run(
        "outlook",
        "SUMMARY",
        INDEX=write_index(run.folder / "index.csv", index or {"driver": DRIVER}),
        TARGET_TABLE=write_index(run.folder / f"{file}.csv", stations),
        **{**SEASONS, **options},
    )


@pytest.mark.parametrize(
    ("title", "units", "months"),
    [
        ("{} (mm)", "mm", 4),
        ("{}_mm", "mm", 4),
        ("{} [in]", "in", 4),
        ("{} (mm/day)", "mm/day", 1),
        ("{} (°C)", "°C", 1),
        ("{} (IN)", "(mean of the season)", 1),
    ],
)
def test_the_unit_in_the_stations_titles_counts(run, title, units, months):
    names = ["Alder", "Temple", "Bahrain"]
    means = outlook(run, dict(zip(names, RAIN)))
    result = outlook(run, dict(zip(map(title.format, names), RAIN)))
    expected = months * means.column("SUMMARY", "forecast")
    assert_allclose(result.column("SUMMARY", "forecast"), expected, rtol=1e-4)
    assert list(result.rows("SUMMARY")[0])[-1] == "units"
    assert result.texts("SUMMARY", "units") == [units] * 3
    assert f" {units}: " in result.log


def test_stations_in_unlike_units_each_state_their_own(run):
    result = outlook(run, dict(zip(["Alder (mm)", "Birch (°C)", "Cedar"], RAIN)))
    assert result.texts("SUMMARY", "units") == ["mm per month", "°C", "(mean of the season)"]
    assert "not all in one unit" in result.warnings


@pytest.mark.parametrize(("raw", "anomaly"), [("TOTAL", "ONI"), ("NINO3", "NINO3_ANOM")])
def test_an_index_is_used_without_its_raw_values(run, raw, anomaly):
    cycle = 27 + np.sin(np.arange(12 * YEARS) * np.pi / 6)
    index = {raw: cycle + DRIVER, anomaly: DRIVER}
    stations = {"Alder": RAIN[0]}
    log = outlook(run, stations, index=index).log
    assert f"'index' ({anomaly}) in" in log and f"not used: '{raw}'" in log
    assert f"'index' ({raw}) in" in outlook(run, stations, index=index, INDEX_FIELDS=raw).log
    composite = run(
        "composite",
        "EVENTS",
        INPUT=write_tif(run.folder / "rain.tif", RAIN.T[:, None, :]),
        INDEX=run.folder / "index.csv",
        SEASON="JJA",
    )
    assert f"not used: '{raw}'" in composite.log
    unrelated = {raw: cycle + DRIVER[::-1], anomaly: DRIVER}
    assert f"'index' ({raw}, {anomaly}) in" in outlook(run, stations, index=unrelated).log


def test_records_that_the_period_cuts_are_not_said_to_end(run):
    stations = {"Alder": RAIN[0]}
    stack = write_tif(run.folder / "rain.tif", RAIN.T[:, None, :])
    for result in (
        outlook(run, stations, END="2020"),
        outlook(run, stations, END="2020", PREDICTOR_SEASON="SON", TARGET_SEASON="DJF"),
        run("outlook", "SUMMARY", PREDICTOR=stack, TARGET=stack, END="2020", **SEASONS),
    ):
        assert "a season that is past" in result.log and "ends in" not in result.log
        assert "cut by the chosen period at Dec 2020" in result.log and "Dec 2025" in result.log
    stale = {"driver": DRIVER[: 12 * 28]}
    log = outlook(run, stations, index=stale, END="2020").log
    assert (
        "'index' ends in Dec 2017" in log
        and "'gauges' is cut by the chosen period at Dec 2020" in log
    )


def test_places_whose_record_ended_long_ago_are_named_or_counted(run):
    rain = RAIN.copy()
    rain[1, -12 * 7 :] = np.nan
    rain[2, -12 * 2 :] = np.nan
    stations = dict(zip(["Alder", "Birch", "Cedar"], rain))
    result = outlook(run, stations, MIN_VALID=50)
    (finding,) = [line for line in result.log.splitlines() if "'Birch' (2018)" in line]
    assert "Cedar" not in finding and finding in result.warnings
    assert "Birch" not in outlook(run, stations, MIN_VALID=50, YEAR=2015).log
    stack = write_tif(run.folder / "rain.tif", rain.T[:, None, :])
    index = run.folder / "index.csv"
    cells = run("outlook", "SUMMARY", INDEX=index, TARGET=stack, MIN_VALID=50, **SEASONS)
    assert "1 of the 3 cells" in cells.log and "2018" in cells.warnings


def test_a_series_is_not_matched_with_the_raw_values_of_an_index(run):
    cycle = 27 + np.sin(np.arange(12 * YEARS) * np.pi / 6)
    outlook(run, {"Alder": RAIN[0]}, index={"TOTAL": cycle + DRIVER, "ONI": DRIVER})
    stack = write_tif(run.folder / "field.tif", DRIVER[:, None, None] + RAIN.T[:, None, :] / 100)
    indices = [str(run.folder / "index.csv")]
    result = run("eof", "SUMMARY", INPUT=stack, INDICES=indices, COUNT=1, RESAMPLES=0)
    assert "not used: 'TOTAL'" in result.log
    assert result.texts("SUMMARY", "match") == ["ONI"]

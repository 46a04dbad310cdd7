"""Composites and leads on amounts, cloudy stacks, running means and known indices."""

import html
from pathlib import Path

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose

from support.files import read, write_index, write_nc, write_tif

YEARS = 30


def page(result):
    return html.unescape(Path(result["REPORT"]).read_text("utf-8"))


@pytest.fixture
def levels():
    """One for each month, the same through a calendar year."""
    return np.repeat(np.tile([1.0, 0.1, -1.0], YEARS // 3), 12)


def rain_of(levels):
    noise = np.random.default_rng(0).standard_normal((len(levels), 2, 2))
    return 100 - 25 * levels[:, None, None] + noise


@pytest.mark.parametrize(("units", "months"), [("mm", 4), ("mm/day", 1)])
def test_amounts_are_the_seasons_total(run, tmp_path, levels, units, months):
    rain = rain_of(levels)
    attributes = {"units": units, "long_name": "precipitation"}
    stack = write_nc(tmp_path / "a.nc", rain, attributes=attributes)
    index = write_index(tmp_path / "i.csv", {"soi": -levels})
    result = run("composite", "ANOMALY EVENTS REPORT", INPUT=stack, INDEX=index, SEASON="JJAS")
    means = rain.reshape(YEARS, 12, 4)[:, 5:9].mean(axis=1)
    expected = months * (means[::3].mean(axis=0) - means.mean(axis=0))
    assert_allclose(read(result["ANOMALY"]).flat[1], expected, rtol=1e-5)
    assert "In 10 El Niño years, June-September rain was 24% below normal" in page(result)
    assert ("in the season's total" in page(result)) == (months > 1)
    assert {(row["phase"], row["phase_name"]) for row in result.rows("EVENTS")} == {
        ("positive", "La Niña"),
        ("negative", "El Niño"),
    }


def test_a_mean_of_amounts_is_never_added_up(run, tmp_path, levels):
    stack = write_nc(tmp_path / "a.nc", np.ones((730, 2, 2)) + np.arange(730)[:, None, None] % 2,
                     time=np.arange(730), attributes={"units": "mm"})  # fmt: skip
    for statistic, summer in (("mean", 1.5), ("sum", 138)):
        monthly = run("aggregate", "OUTPUT", INPUT=stack, STATISTIC=statistic)["OUTPUT"]
        seasons = run("buildstack", "OUTPUT", SOURCE=monthly, SEASON="JJA")["OUTPUT"]
        assert_allclose(read(seasons).values, summer, rtol=0.01)
    as_in_2_0 = run("aggregate", "OUTPUT", INPUT=stack)["OUTPUT"]
    with rasterio.open(as_in_2_0, "r+") as file:
        assert set(file.units) == {"mm per day"}
        file.units = ["mm"] * file.count
    seasons = run("buildstack", "OUTPUT", SOURCE=as_in_2_0, SEASON="JJA")["OUTPUT"]
    assert_allclose(read(seasons).values, 1.5, rtol=0.01)


def test_an_unknown_index_is_high_or_low(run, tmp_path, levels):
    stack = write_tif(tmp_path / "a.tif", rain_of(levels))
    index = write_index(tmp_path / "i.csv", {"flow": levels})
    words = page(run("composite", "REPORT", INPUT=stack, INDEX=index, SEASON="JJAS"))
    assert (
        "In 10 high flow years" in words and "(mean of the season)" in words and "Niño" not in words
    )


def test_ndj_is_named_by_its_december(run, tmp_path, levels):
    given = {"INPUT": write_tif(tmp_path / "a.tif", rain_of(levels)), "SEASON": "NDJ"}
    result = run("composite", "EVENTS", POSITIVE_YEARS="1991,1994/95,1997", RESAMPLES=0, **given)
    assert result.texts("EVENTS", "year") == ["1991", "1994", "1997"]
    assert result.texts("EVENTS", "season")[0] == "Nov 1991-Jan 1992"


def test_a_row_of_the_oni_on_the_threshold_is_an_event(run, tmp_path, levels):
    oni = np.random.default_rng(0).integers(-30, 30, len(levels)) / 100
    oni[12:61:12], oni[120:161:12] = -0.5, 0.5  # the rows of DJF
    given = {"INPUT": write_tif(tmp_path / "a.tif", rain_of(levels)), "SEASON": "DJF"}
    index = write_index(tmp_path / "i.csv", {"oni": oni})
    result = run("composite", "EVENTS", INDEX=index, THRESHOLD=0.5, **given)
    assert result.column("EVENTS", "index").tolist() == [-0.5] * 5 + [0.5] * 4


def test_clouds_cost_few_results_and_all_are_counted(run, tmp_path):
    random = np.random.default_rng(0)
    signal = np.convolve(random.standard_normal(251), np.ones(12) / 12**0.5, "valid")
    cycle = 5 * np.cos(np.arange(240) * np.pi / 6)
    clear = (signal + cycle)[:, None, None] + random.standard_normal((240, 4, 6))
    cloudy = np.where(random.random(clear.shape) < 0.3, np.nan, clear)
    cloudy[:, 0, 0] = np.where(np.isin(np.arange(240) % 12, (5, 6, 7)), np.nan, clear[:, 0, 0])
    given = {"INDEX": write_index(tmp_path / "i.csv", {"A": signal}), "MAX_LAG": 1}
    whole = run("leadlag", "R", INPUT=write_tif(tmp_path / "a.tif", clear), **given)
    gappy = run("leadlag", "R REPORT", INPUT=write_tif(tmp_path / "b.tif", cloudy), **given)
    difference = np.abs(read(gappy["R"]).flat - read(whole["R"]).flat)
    assert np.isnan(difference).sum() == 2 and np.nanmean(difference) < 0.08
    for words in (gappy.log, page(gappy)):
        assert "1 of the 24 analysed cells have no result in some season (1 in all)" in words


def test_min_valid_decides_how_many_events_a_cell_needs(run, tmp_path, levels):
    rain = rain_of(levels)
    rain[np.flatnonzero(levels == 1)[:72], 0, 0] = np.nan
    given = {"INPUT": write_tif(tmp_path / "a.tif", rain), "SEASON": "JJA"}
    given["INDEX"] = write_index(tmp_path / "i.csv", {"A": levels})
    result = run("composite", "ANOMALY", **given)
    assert np.isnan(read(result["ANOMALY"]).flat[0, 0])
    assert "1 of the 4 analysed cells have no result for high A years" in result.log
    assert np.isfinite(
        read(run("composite", "ANOMALY", MIN_VALID=40, **given)["ANOMALY"]).flat
    ).all()


def test_early_warning_is_from_the_last_row_before_the_season(run, tmp_path, levels):
    given = {"INPUT": write_tif(tmp_path / "a.tif", rain_of(levels))}
    index = write_index(tmp_path / "i.csv", {"oni": levels})
    words = page(run("leadlag", "REPORT", INDEX=index, **given))
    assert "In El Niño years, that season tends to be lower in 100% of the area" in words
    assert "From a lag of 3 months, " in words


def test_real_clouds_lose_no_cell(run, data):
    given = {"INPUT": data / "land/ndvi_atacama.tif", "INDEX": data / "indices/oni.data"}
    assert np.isfinite(
        read(run("composite", "ANOMALY", SEASON="SON", **given)["ANOMALY"]).flat
    ).all()


def test_seasons_of_australian_rain_follow_the_oni_more_closely_than_months(run, data):
    given = {"INPUT": data / "rain/gpcp_australia_undated.tif", "FIRST_DATE": "1982-01"}
    for parameter, lowest in (("MONTHS", -0.52), ("SEASON", -0.73)):
        result = run(
            "correlate", "R", INDEX=data / "indices/oni.data", **{parameter: "SON"}, **given
        )
        assert np.nanmin(read(result["R"]).values) == pytest.approx(lowest, abs=0.01)

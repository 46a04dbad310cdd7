"""Seasons keep their months through every output, and meet the right partner."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest

from support.fields import climate
from support.files import months, read, write_index, write_nc, write_tif

LEVELS = np.random.default_rng(0).standard_normal(13)


def by_water_year(path, first_month=7):
    """Monthly from 1990-01, with one level from each July to the next June."""
    series = LEVELS[(np.arange(144) + 13 - first_month) // 12]
    stack = write_tif(path.with_suffix(".tif"), series[:, None, None] + 0.01 * climate(dates=144))
    return stack, write_index(path.with_suffix(".csv"), {"A": series})


def season(run, stack, chosen):
    return run("aggregate", "OUTPUT", INPUT=stack, PERIOD="season", MONTHS=chosen)["OUTPUT"]


@pytest.mark.parametrize("suffix", [".csv", ".gpkg", ".xlsx", ".ods", ".geojson"])
def test_a_spring_index_meets_the_summer_that_follows(run, tmp_path, suffix):
    stack, index = by_water_year(tmp_path / "a")
    springs = run(
        "importindex", FILE=index, PERIOD="season", MONTHS="SON", OUTPUT=tmp_path / f"son{suffix}"
    )["OUTPUT"]
    summers = run("anomalies", "OUTPUT", INPUT=season(run, stack, "DJF"))["OUTPUT"]
    result = run("correlate", "R", INPUT=summers, INDEX=springs)
    assert read(result["R"]).values.min() > 0.99
    assert "Sep-Nov 1990 with Dec 1990-Feb 1991" in result.log
    assert (
        "Sep-Nov 1990 with Dec 1991-Feb 1992"
        in run("correlate", "R", INPUT=summers, INDEX=springs, LAG=1).log
    )


def test_a_response_and_its_report(run, tmp_path):
    stack, _ = by_water_year(tmp_path / "a")
    given = {"INPUT": season(run, stack, "SON"), "RESPONSE": season(run, stack, "DJF"), "COUNT": 1}
    result = run("eot", "RESPONSE_LOADINGS COMPONENTS REPORT", **given)
    assert read(result["RESPONSE_LOADINGS"]).values.min() > 0.99
    assert "Sep-Nov 1990 with Dec 1990-Feb 1991" in Path(result["REPORT"]).read_text("utf-8")
    first = result.rows("COMPONENTS")[0]
    assert [first[name] for name in ("date", "date_start", "date_end")] == [
        "1990-10-01",
        "1990-09-01",
        "1990-11-30",
    ]


def test_an_ndj_stack_meets_an_index_of_decembers(run, tmp_path):
    stack, index = by_water_year(tmp_path / "a")
    decembers = run("importindex", "OUTPUT", FILE=index, MONTHS="12")["OUTPUT"]
    assert (
        read(
            run("correlate", "R", INPUT=season(run, stack, "NDJ"), INDEX=decembers)["R"]
        ).values.min()
        > 0.99
    )


def test_seasons_stamped_in_their_first_month(run, tmp_path):
    series = np.random.default_rng(1).standard_normal(120)
    index = write_index(tmp_path / "i.csv", {"A": series}, months(120, 1989, 12))
    means = series.reshape(-1, 3).mean(axis=1)[:, None, None] + np.zeros((2, 2))
    stack = write_nc(
        tmp_path / "a.nc", means, time=3 * np.arange(40), units="months since 1989-12-01"
    )
    seasons = run("importindex", "OUTPUT", FILE=index, PERIOD="season")["OUTPUT"]
    for given in (stack, run("buildstack", "OUTPUT", SOURCE=stack)["OUTPUT"]):
        assert (
            read(
                run("correlate", "R", INPUT=given, INDEX=seasons, PREPROCESS="none")["R"]
            ).values.min()
            > 0.9999
        )


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("year,A", "{y},{v}", "Jan-Dec 1991"),
        ("year,ONI_DJF", "{y},{v}", "Dec 1990-Feb 1991"),
        ("SEAS YR A", "JJAS {y} {v}", "Jun-Sep 1991"),
        ("date;A", "DJF {y};{v}", "Dec 1990-Feb 1991"),
        ("Start,End,A", "{y}-03,{y}-05,{v}", "Mar-May 1991"),
        ("start_date,end_date,A", "1 Mar {y},31 May {y},{v}", "Mar-May 1991"),
        ("date,A", "{y}-12-31,{v}", "Jan-Dec 1991"),
    ],
)
def test_tables_that_tell_their_months(run, tmp_path, header, row, words):
    rows = [row.format(y=1991 + n, v=value) for n, value in enumerate(LEVELS)]
    (path := tmp_path / "i.txt").write_text("\n".join([header, *rows]))
    assert f"the first for {words}" in run("importindex", "OUTPUT", FILE=path).log


def test_a_typed_season_settles_a_stack_of_januaries(run, tmp_path):
    stack, index = by_water_year(tmp_path / "a")
    winters = write_tif(
        tmp_path / "w.tif", read(season(run, stack, "DJF")).values, names=months(144)[12::12]
    )
    given = {
        "INPUT": winters,
        "INDEX": run("importindex", "OUTPUT", FILE=index, PERIOD="season", MONTHS="SON")["OUTPUT"],
    }
    assert "DJF 1983" in run.refusal("correlate", "R", **given)
    assert read(run("correlate", "R", FIRST_DATE="DJF 1991", **given)["R"]).values.min() > 0.99
    assert "Sep-Nov 1991 with Jan-Dec 1991" in run("correlate", "R", STAMP="start", **given).log


def test_a_series_in_a_netcdf_is_dated_by_its_bounds(run, tmp_path):
    with netCDF4.Dataset(path := tmp_path / "a.nc", "w") as file:
        file.createDimension("time", 12), file.createDimension("nb", 2)
        file.createVariable("time", "f8", "time")[:] = 30 * np.arange(1, 13)
        file["time"].setncatts({"units": "days since 1990-01-01", "calendar": "360_day"})
        file.createVariable("time_bnds", "f8", ("time", "nb"))[:] = 30 * (
            np.arange(12)[:, None] + [0, 1]
        )
        file.createVariable("soi", "f8", "time")[:] = LEVELS[:12]
    assert run("importindex", "OUTPUT", FILE=path).texts("OUTPUT", "date") == months(12)


def test_el_nino_springs_bring_australia_dry_summers(run, data):
    rain = {"INPUT": data / "rain/gpcp_australia_undated.tif", "FIRST_DATE": "1982-01"}
    summers = run("aggregate", "OUTPUT", PERIOD="season", MONTHS="DJF", **rain)["OUTPUT"]
    oni = run(
        "importindex", "OUTPUT", FILE=data / "indices/oni.data", PERIOD="season", MONTHS="SON"
    )
    r = read(run("correlate", "R", INPUT=summers, INDEX=oni["OUTPUT"])["R"]).values
    assert np.nanmean(r) == pytest.approx(-0.25, abs=0.04)


def test_ndj_in_the_pacific_goes_with_the_onis_decembers(run, data):
    winters = season(run, data / "sst/era5_sst_tropics.nc", "NDJ")
    oni = run("importindex", "OUTPUT", FILE=data / "indices/oni.data", MONTHS="12")["OUTPUT"]
    r = read(run("correlate", "R", INPUT=winters, INDEX=oni)["R"])
    assert r.at(-145, 0)[0] == pytest.approx(0.96, abs=0.03)

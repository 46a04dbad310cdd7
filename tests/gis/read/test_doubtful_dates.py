"""Synthetic files that are easily read a month or a year off: each is read rightly or refused."""

from datetime import date, timedelta

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

from support.files import months, read, write_nc, write_tif
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.tables.reading import read_index
from teleconnect.core.time.calendars import decode_times
from teleconnect.core.time.names import stamps_in_names

YEARS = range(2001, 2013)
A, B = np.random.default_rng(0).standard_normal((2, 12)).round(2)
UNITS = "days since 2001-01-01"


def maps(series):
    return np.asarray(series, "f4")[:, None, None] + np.zeros((2, 2), "f4")


def days(texts):
    return (np.array(texts, "M8[D]") - np.datetime64("2001-01-01")).astype(float)


def stamped(path, texts, series=None, bounds=None):
    values = maps(range(len(texts)) if series is None else series)
    write_nc(path, values, time=days(texts), units=UNITS)
    if bounds:
        with netCDF4.Dataset(path, "a") as file:
            file.createDimension("nb", 2)
            file.createVariable("time_bnds", "f8", ("time", "nb"))[:] = days(bounds)
            file["time"].bounds = "time_bnds"
    return path


def yearly(header, row="{y},{a}"):
    rows = (row.format(y=y, z=y + 1, zz=f"{y + 1}"[2:], a=a, b=b) for y, a, b in zip(YEARS, A, B))
    return "\n".join([header, *rows]) + "\n"


def saved(path, text):
    path.write_text(text)
    return path


def winters(tmp_path):
    return write_tif(tmp_path / "djf.tif", maps(A), names=[f"DJF_{y + 1}" for y in YEARS])


def test_a_picked_season_column_carries_its_months(run, tmp_path):
    index = saved(tmp_path / "i.csv", yearly("Year,DJF,SON", "{y},{b},{a}"))
    given = {"INPUT": winters(tmp_path), "INDEX": index}
    assert read(run("correlate", "R", INDEX_FIELDS=["SON"], **given)["R"]).values.min() > 0.999
    assert "several seasons (DJF, SON)" in run.refusal("correlate", "R", **given)
    assert "several seasons" in run.refusal("importindex", "OUTPUT", FILE=index, MONTHS="SON")


@pytest.mark.parametrize("row", ["{y},{a}", "{y}-01-01,{a}", "{y}/{zz},{a}", "{y}-10-01,{a}"])
def test_months_states_those_of_a_yearly_table(run, tmp_path, row):
    index = saved(tmp_path / "i.csv", yearly("time,x", row))
    result = run("importindex", "OUTPUT", FILE=index, MONTHS="OND")
    assert result.texts("OUTPUT", "date_start") == [f"{y}-10-01" for y in YEARS]
    assert_array_equal(result.column("OUTPUT", "x"), A)


@pytest.mark.parametrize(
    ("header", "row", "words"),
    [
        ("Year,Oct-Dec", "{y},{a}", "Oct-Dec 2001"),
        ("Year,March", "{y},{a}", "Mar 2001"),
        ("date,SON", "{y}-01-01,{a}", "Sep-Nov 2001"),
        ("Winter (DJFM) index", "{y} {a}", "Dec 2000-Mar 2001"),
        ("From Jason, by Son\nyear,x", "{y},{a}", "Jan-Dec 2001"),
        ("winter,x", "{y}-{zz},{a}", "the value dated Jan 2002"),
        ("winter,x", "{y}/{z},{a}", "the value dated Jan 2002"),
        ("winter,DJF", "{y}/{zz},{a}", "Dec 2001-Feb 2002"),
        ("year,season,x", "{y}/{zz},SON,{a}", "Sep-Nov 2001"),
        (",x", "{y}Q1,{a}\n{y}Q2,{b}", "Jan-Mar 2001"),
        ("year,quarter,x", "{y},3,{a}\n{y},4,{b}", "Jul-Sep 2001"),
        ("year,dekad,x", "{y},5,{a}\n{y},6,{b}\n{y},7,0", "11-20 Feb 2001"),
        ("year,month,dekad,x", "{y},2,2,{a}\n{y},2,3,{b}\n{y},3,1,0", "11-20 Feb 2001"),
        ("week,x", "{y}-W02,{a}\n{y}-W03,{b}", "8-14 Jan 2001"),
        ("", "{y}0601,{y}0930,{a}", "Jun-Sep 2001"),
        ("ID;MESS_DATUM_BEGINN;MESS_DATUM_ENDE;x", "44;{y}0101;{y}1231;{a}", "Jan-Dec 2001"),
    ],
)
def test_what_a_tables_first_row_stands_for(header, row, words):
    table = read_index(yearly(header, row), "file").require_one_season()
    assert table.timeline.words(0) == words
    assert table.values[0].tolist() == [A[0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Month,2001,2002\nJan,1,2\nFeb,2,3\nMar,3,5\nApr,1,1", "Transpose"),
        (yearly("The annual index; see also DJFM\nyear,x"), "several seasons"),
        ("time,x\n" + "".join(f"{day},1\n" for day in months(12)[::2]), "2 months apart"),
    ],
    ids=["transposed", "two seasons above", "every other month"],
)
def test_tables_that_are_refused(text, cause):
    with pytest.raises(TeleconnectError, match=cause):
        read_index(text, "file").require_one_season()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sst_DJF_{y}-{z}", "Dec 2001-Feb 2002"),
        ("sst_{y}-{z}_JFM", "Jan-Mar 2002"),
        ("sst_OND_{y}_{zz}", "Oct-Dec 2001"),
        ("snow_{y}-{zz}", "the value dated Jan 2002"),
        ("r_NDJFM_{y}", "Nov 2000-Mar 2001"),
        ("r_Oct-Dec_{y}", "Oct-Dec 2001"),
        ("r_{y}_June_to_Sept", "Jun-Sep 2001"),
        ("r_{y}Q2", "Apr-Jun 2001"),
        ("Q2_{y}", "Apr-Jun 2001"),
        ("jason_{y}_25", "Jan-Dec 2001"),
    ],
)
def test_seasons_in_names(name, words):
    names = [name.format(y=y, z=y + 1, zz=f"{y + 1}"[2:]) for y in YEARS]
    assert stamps_in_names(names).timeline(names)[0].words(0) == words


@pytest.mark.parametrize(("form", "apart"), [("%m%Y", 31), ("%d%m%Y", 9), ("%m%d%Y", 9)])
def test_names_that_end_with_the_year(form, apart):
    dates = [date(2001, 1, 1) + timedelta(apart * n) for n in range(45)]
    found = stamps_in_names([f"r_{day.strftime(form)}" for day in dates]).dates
    assert [one[:3] for one in found] == [
        (day.year, day.month, day.day if apart == 9 else 1) for day in dates
    ]


@pytest.mark.parametrize("form", ["r_{m:02}{y}", "r_{m:02}_{y}"])
def test_names_with_short_years_are_refused(run, tmp_path, form):
    (folder := tmp_path / "in").mkdir()
    for m, y in [(m, y) for m in (1, 2, 3) for y in (95, 96)]:
        write_tif(folder / f"{form.format(m=m, y=y)}.tif", maps([m]), names=None)
    assert "order" in run.refusal("buildstack", "OUTPUT", FOLDER=folder, FIRST_DATE="1995-01")


@pytest.mark.parametrize(
    ("form", "count", "step", "second"),
    [
        ("P{}{:03}.VH", 52, "week", "2001-01-08"),
        ("sst_{}_w{:02}", 52, "week", "2001-01-08"),
        ("r_{}_{:02}", 23, "16-day", "2001-01-17"),
        ("r_{}{:03}", 36, "dekad", "2001-01-11"),
    ],
)
def test_counts_in_names_need_a_step(form, count, step, second):
    names = [form.format(year, n + 1) for year in (2001, 2002) for n in range(count)]
    with pytest.raises(TeleconnectError, match=f"count up to {count}.*`step`"):
        stamps_in_names(names)
    timeline = stamps_in_names(names, step).timeline(names)[0]
    assert timeline.labels[1] == second and set(np.diff(timeline.ticks)) == {timeline.step.stride}


def test_a_step_or_a_season_that_is_not_applied_gets_a_word(run, tmp_path):
    path = write_tif(tmp_path / "a.tif", maps(A), names=[f"y_{y}" for y in YEARS])
    for name, value in (("STEP", "week"), ("FIRST_DATE", "DJF 2001")):
        warnings = run("buildstack", "OUTPUT", SOURCE=path, **{name: value}).warnings
        assert f"{name} is not applied" in warnings
    assert not run("buildstack", "OUTPUT", SOURCE=path, STEP="year", FIRST_DATE="2001").warnings


def test_days_and_months_are_those_of_the_files_zone():
    for zone, times in (("+01:00", [0, 31, 59]), ("+08:00", [0, 1, 2]), ("+10:00", [0])):
        found = decode_times(times, f"{UNITS} 00:00:00 {zone}", "")
        assert days([one.iso() for one in found]).tolist() == times
    hours = decode_times([0, 1], "hours since 2001-01-01 00:00 +01:00", "")
    assert hours[0].iso(True) == "2000-12-31T23:00:00"


def test_years_that_may_start_at_their_stamp(run, tmp_path):
    stack = stamped(tmp_path / "a.nc", [f"{y}-07-01" for y in YEARS], A)
    index = saved(tmp_path / "i.csv", yearly("year,DJF", "{z},{a}"))
    for given in (stack, run("buildstack", "OUTPUT", SOURCE=stack)["OUTPUT"]):
        both = {"INPUT": given, "INDEX": index}
        assert "1 July" in run.refusal("correlate", "R", **both)
        assert read(run("correlate", "R", STAMP="start", **both)["R"]).values.min() > 0.999
        assert (
            "2002 with the value dated Jul 2002"
            in run("correlate", "R", STAMP="middle", **both).log
        )
    table = saved(tmp_path / "t.csv", yearly("time,x", "{y}-04-01,{a}"))
    for given in (table, run("importindex", "OUTPUT", FILE=table)["OUTPUT"]):
        assert "1 April" in run.refusal("correlate", "R", INPUT=winters(tmp_path), INDEX=given)


@pytest.mark.parametrize("outside", [[-1.93], -1.81 - np.arange(30) / 77], ids=["one", "many"])
def test_a_stale_range_removes_no_late_value(run, tmp_path, outside):
    values = np.random.default_rng(0).uniform(-1.5, 1.5, (60, 50, 50)).astype("f4")
    values[45, 0, : len(outside)] = outside
    facts = {"valid_range": np.float32([-1.8, 45])}
    result = run(
        "buildstack", "OUTPUT", SOURCE=write_nc(tmp_path / "a.nc", values, attributes=facts)
    )
    assert_array_equal(read(result["OUTPUT"]).values, values)
    assert "valid range" in result.warnings


def test_the_code_of_grads_is_missing(run, tmp_path):
    values = maps(A)
    values[3, 0, 0] = -9.99e8
    result = run("buildstack", "OUTPUT", SOURCE=write_nc(tmp_path / "a.nc", values))
    assert_array_equal(np.isnan(read(result["OUTPUT"]).values), values < -1e8)


@pytest.mark.parametrize(
    "edges", [[f"{y}-01-01" for y in YEARS], [f"2001-01-0{n}" for n in range(1, 9)]]
)
def test_years_and_days_that_lost_their_bounds(run, tmp_path, edges):
    source = stamped(tmp_path / "a.nc", edges[1:], bounds=list(zip(edges, edges[1:])))
    gdal.Translate(str(path := tmp_path / "a.tif"), str(source))
    assert "STAMP" in run.refusal("buildstack", "OUTPUT", SOURCE=path)
    result = run("buildstack", "OUTPUT", SOURCE=path, STAMP="end")
    assert read(result["OUTPUT"]).names == edges[:-1]


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ("{y}-01-01 {y}-06-16 {y}-12-01", "Jan-Dec 2001"),
        ("{y}-12-01 {z}-01-15 {z}-02-01", "Dec 2001-Feb 2002"),
        ("{y}-12-16 {z}-01-15 {z}-02-15", "Dec 2001-Feb 2002"),
    ],
)
def test_bounds_that_are_the_dates_of_inputs(run, tmp_path, texts, words):
    rows = [texts.format(y=y, z=y + 1).split() for y in YEARS]
    path = stamped(tmp_path / "a.nc", [row[1] for row in rows], bounds=[row[::2] for row in rows])
    assert f"'start' for {words}" in run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert words in run("buildstack", "OUTPUT", SOURCE=path, STAMP="start").log


def test_running_means_dated_by_their_last_month_keep_their_bounds(run, tmp_path):
    edges = months(9, 2001)
    path = stamped(tmp_path / "a.nc", edges[2:-1], bounds=list(zip(edges, edges[3:])))
    assert "Jan-Mar 2001" in run("buildstack", "OUTPUT", SOURCE=path).log


def test_a_forecast_is_dated_by_the_month_that_it_is_for(run, tmp_path):
    with netCDF4.Dataset(path := stamped(tmp_path / "a.nc", months(6, 2001)), "a") as file:
        file.createDimension("forecastMonth", 1)
        file.createVariable("forecastMonth", "i4", "forecastMonth")[:] = 3
        file.createVariable("t", "f4", ("time", "forecastMonth", "lat", "lon"))[:] = 1
    result = run("buildstack", "OUTPUT", SOURCE=path, VARIABLE="t")
    assert read(result["OUTPUT"]).names == months(6, 2001, 3)


def test_means_of_two_months(run, tmp_path):
    path = stamped(tmp_path / "a.nc", months(12, 2001)[::2])
    assert "Jan-Feb 2001" in run("buildstack", "OUTPUT", SOURCE=path, STAMP="start").log


def test_months_of_equal_length(run, tmp_path):
    path = write_nc(tmp_path / "a.nc", maps(range(60)), time=30.4375 * np.arange(60), units=UNITS)
    assert read(run("buildstack", "OUTPUT", SOURCE=path)["OUTPUT"]).names == months(60, 2001)


def test_an_overlap_that_differs_only_by_packing(run, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for rows, scale in ((slice(0, 7), 0.003), (slice(6, 12), 0.007)):
        stored, time = np.rint(maps(A[rows]) / scale).astype("i2"), days(months(12, 2001)[rows])
        facts = {"scale_factor": scale}
        write_nc(folder / f"{rows.start}.nc", stored, time=time, units=UNITS, attributes=facts)
    result = run("buildstack", "OUTPUT", FOLDER=folder)
    assert_allclose(read(result["OUTPUT"]).values, maps(A), atol=0.004)


def test_a_lag_in_months_with_a_yearly_index(run, tmp_path):
    given = {
        "INPUT": write_tif(tmp_path / "a.tif", maps(np.repeat(A, 12)), names=months(144, 2001))
    }
    given.update(INDEX=saved(tmp_path / "i.csv", yearly("year,DJF")), MONTHS="3")
    assert "multiple of 12" in run.refusal("correlate", "R", LAG=1, **given)
    assert "Feb 2001 with Mar 2002" in run("correlate", "R", LAG=12, **given).log


def test_a_label_that_repeats_the_name_is_left_out(run, tmp_path):
    path = write_tif(tmp_path / "a.tif", maps(A[:4]), names=["0_pr", "0_tx", "1_pr", "1_tx"])
    message = run.refusal("buildstack", "OUTPUT", SOURCE=path)
    assert "VARIABLE" in message and "'Variable'" not in message

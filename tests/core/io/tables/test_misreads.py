"""Tables that must be read rightly or refused, and never as something else. All are synthetic."""

import calendar
import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.files import months
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.tables.reading import read_index
from teleconnect.core.runtime.progress import Progress

A, B = np.round(np.random.default_rng(1).standard_normal((2, 36)), 2)
SHUFFLED = np.random.default_rng(2).permutation(36) * 7 + 100
DAYS = [datetime.date(1991, 1, 1) + datetime.timedelta(n) for n in range(731)]


def read(text, **options):
    """The table, and all that was logged."""
    lines = []
    table = read_index(
        text, "file", progress=Progress(log=lines.append, warn=lines.append), **options
    )
    return table, " ".join(lines)


def monthly(header, form):
    """A line for each month from 1990: n counts them, r is a shuffled id, a and b are values."""
    lines = [header]
    for n, date in enumerate(months(36)):
        day = datetime.date.fromisoformat(date)
        last = day.replace(day=calendar.monthrange(day.year, day.month)[1])
        numbers = {"y": day.year, "m": day.month, "n": n, "r": SHUFFLED[n], "a": A[n], "b": B[n]}
        serial = (day - datetime.date(1899, 12, 30)).days
        decimal = day.year + (day.month - 0.5) / 12
        lines.append(form.format(d=day, last=last, serial=serial, decimal=decimal, **numbers))
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        *((title, "{r}") for title in ("fid_2", "id", "OBJECTID_1", "soi_fid", "ogc_fid", "rowID")),
        *((title, "{n}") for title in ("Unnamed: 0", "field_1", "index", "counter", "Nr.")),
        ("fid_2", "1.{r}"),
        ("date_2", "{serial}"),
        ("year_2", "{y}"),
        ("soi_year", "{y}"),
        ("soi_month", "{m}"),
        ("date_2", "{d:%Y%m%d}"),
        ("stamp", "{d:%Y%m}"),
        ("t", "{decimal:.3f}"),
        ("doy", "{d:%j}"),
    ],
)
def test_counters_ids_and_copies_of_the_date_are_left_out_and_named(title, cell):
    table, log = read(monthly(f"date,a,{title},b", "{d},{a}," + cell + ",{b}"))
    assert list(table.names) == ["a", "b"]
    assert_array_equal(table.values, np.column_stack([A, B]))
    assert f"'{title}'" in log


def test_a_counter_with_the_gaps_of_a_join_is_left_out():
    text = monthly("date,a,extra", "{d},{a},{n}").replace(",7\n", ",\n")
    assert list(read(text)[0].names) == ["a"]


def test_ids_are_left_out_where_dates_are_not_read():
    text = monthly("year,month,a,fid_2,year_2,month_2", "{y},{m},{a},{r},{y},{m}")
    assert list(read(text, dated=False)[0].names) == ["a"]


@pytest.mark.parametrize("seed", range(20))
def test_measured_whole_numbers_are_never_taken_for_counters(seed):
    random = np.random.default_rng(seed)
    columns = [random.poisson(3, 36), random.integers(1, 13, 36), random.poisson(3, 36).cumsum()]
    rows = [",".join(map(str, row)) for row in zip(months(36), *columns)]
    table, _ = read("\n".join(["date,index,wet_day,humid", *rows]))
    assert_array_equal(table.values, np.column_stack(columns))


@pytest.mark.parametrize("name", ["Day", "Time", "Season", "Month", "Period", "Row", "ID", "Mo"])
@pytest.mark.parametrize(("header", "form"), [("date", "{d}"), ("year,month", "{y},{m}")])
def test_a_station_with_the_title_of_a_date_is_a_series(name, header, form):
    table, _ = read(monthly(f"{header},{name},b", form + ",{a},{b}"))
    assert list(table.names) == [name, "b"]
    assert table.timeline.labels == months(36)
    assert_array_equal(table.values[:, 0], A)


def test_yearly_totals_at_stations_with_the_titles_of_dates():
    totals = np.random.default_rng(0).integers([200, 1700, 400], [360, 2100, 900], (10, 3))
    rows = [f"{1990 + n},{a},{b},{c}" for n, (a, b, c) in enumerate(totals)]
    table, _ = read("\n".join(["Year,Day,Time,Season", *rows]))
    assert table.timeline.labels == [f"{year}-01-01" for year in range(1990, 2000)]
    assert_array_equal(table.values, totals)


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("STATIONS_ID;MESS_BEGINN;MESS_ENDE;a;eor", "77;{d:%Y%m%d};{last:%Y%m%d};{a};eor"),
        ("a,Zeit", "{a},{d:%Y%m}"),
        ("date,a,remark", "{d},{a},checked; final"),
        ("a,Zeit", "{a},{decimal:.3f}"),
        ("", "{a}, {y},{m:02d},01"),
        ("a,vuosi,kk", "{a},{y},{m}"),
        ("Year\tMonth\tDay\tHour\tPeriod\ta", "{y}\t{m}\tNA\tNA\tmonth\t{a}"),
        ("STN\ta\nLAT\t10.5\nLON\t30.5", "{d:%Y-%m}\t{a}"),
        ("Year,Month,a\nLatitude,,10.5\nLongitude,,30.5\nElevation (m),,12", "{y},{m},{a}"),
    ],
)
def test_dates_are_found_wherever_they_stand(header, form):
    table, _ = read(monthly(header, form))
    assert table.timeline.labels == months(36)
    assert_array_equal(table.values, A[:, None])


def test_days_of_one_year_after_their_values():
    table, _ = read("\n".join(f"{rain(day)}, {day:%Y,%m,%d}" for day in DAYS[:90]))
    assert table.timeline.labels == list(map(str, DAYS[:90]))
    assert table.values.tolist() == [[rain(day)] for day in DAYS[:90]]


def stations(*heading):
    return "\n".join([*heading, *(f"{1991 + n}\t{A[n]}\t{B[n]}" for n in range(30))])


def test_rows_of_coordinates_are_not_titles():
    table, log = read(stations("STN\tALPHA\tBETA", "LAT\t10.5\t11.5", "LON\t30.5\t32.5", "\t-\t-"))
    assert list(table.names) == ["ALPHA", "BETA"]
    assert table.timeline.labels == [f"{year}-01-01" for year in range(1991, 2021)]
    assert_array_equal(table.values, np.column_stack([A, B])[:30])
    assert "'LAT'" in log


def rain(day):
    return day.toordinal() * 37 % 101 / 10


def day_columns(title, filler, extra=""):
    """A row for each month of DAYS."""
    titles = [title.format(number) for number in range(1, 32)]
    lines = [";".join(["Year", "Month", *titles]) + ";Total" * bool(extra)] if title else []
    for first in (day for day in DAYS if day.day == 1):
        cells = [str(rain(day)) for day in DAYS if day.replace(day=1) == first]
        cells += [filler] * (31 - len(cells))
        lines.append(";".join([str(first.year), str(first.month), *cells]) + extra)
    return "\n".join(lines)


@pytest.mark.parametrize(
    "text",
    [
        day_columns("Dia{}", "888.0"),
        day_columns("{}", ""),
        day_columns("D{:02d}", "0", ";55.5"),
        day_columns("VALUE{}", "-9999"),
        day_columns("", "-99"),
        "\n".join(";".join(row.split(";")[::-1]) for row in day_columns("d{}", "-9").split("\n")),
    ],
)
def test_a_column_for_each_day_is_one_daily_series(text):
    table, _ = read(text)
    assert table.timeline.labels == list(map(str, DAYS))
    assert table.values.tolist() == [[rain(day)] for day in DAYS]


def test_thirty_one_stations_are_not_days():
    values = np.random.default_rng(0).standard_normal((36, 31)).round(2)
    header = ",".join(["date", *(f"S{n}" for n in range(1, 32))])
    rows = [",".join([date, *map(str, row)]) for date, row in zip(months(36), values)]
    assert_array_equal(read("\n".join([header, *rows]))[0].values, values)


def yearly(titles):
    values = np.random.default_rng(0).standard_normal((6, len(titles))).round(2)
    rows = [",".join([str(1991 + n), *map(str, row)]) for n, row in enumerate(values)]
    return "\n".join([",".join(["Year", *map(str, titles)]), *rows])


PORTUGUESE = "Jan,Fev,Mar,Abr,Mai,Jun,Jul,Ago,Set,Out,Nov,Dez"
WATER_YEARS = "\n".join(
    ["water_year,month,flow"] + [f"{1991 + n // 12},{(n + 9) % 12 + 1},{A[n]}" for n in range(36)]
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (stations("Ort\tALPHA\tBETA", "Nord\t10.5\t11.5", "Ost\t30.5\t32.5"), "coordinates"),
        (stations("STN\tALPHA\tBETA", "-999\t10.5\t11.5", "-999\t30.5\t32.5"), "holds dates"),
        (monthly("when,a", "{serial},{a}"), "'when' .* holds dates"),
        (monthly("", "{d:%y} {m} {a}"), "holds dates"),
        (monthly("when,a", "{y}年{m}月,{a}"), "'when' .* holds dates"),
        (monthly("when,a", "{d:%Y%m%d}1200,{a}"), "'when' .* holds dates"),
        (monthly("", "1 {m} {y} {a}"), "year, month and day"),
        (yearly(range(1, 37)), "parts of"),
        (yearly([f"week{n}" for n in range(1, 53)]), "parts of"),
        (yearly([10, 11, 12, *range(1, 10)]), "across the new year"),
        (yearly("ONDJFMAMJJAS"), "across the new year"),
        (yearly(["Oct", "Nov", "Jan", "Feb"]), "across the new year"),
        (yearly(PORTUGUESE.split(",")), "'Fev'"),
        (WATER_YEARS, "water year"),
        ("year;rain\n1991;630\n1992;1.060\n1993;985", "'1.060' in line 3 .* thousands"),
    ],
)
def test_what_would_be_misread_is_refused(text, words):
    with pytest.raises(TeleconnectError, match=words):
        read(text)


@pytest.mark.parametrize("titles", ["JFMAMJJASOND", [f"M{n}" for n in range(1, 13)]])
def test_months_by_their_initials_or_numbers(titles):
    assert read(yearly(titles))[0].timeline.labels == months(72, 1991)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (yearly([*calendar.month_abbr[1:], "Annual"]), "Annual"),
        (yearly(["Jun", "Jul", "Aug", "yield"]), "yield"),
        (monthly("date,a,share", "{d},{a},{r}%"), "share"),
        (monthly("date,a,Elevation", "{d},{a},120"), "Elevation"),
    ],
)
def test_no_column_of_numbers_is_left_out_in_silence(text, name):
    table, log = read(text)
    assert len(table.names) == 1
    assert f"'{name}'" in log


def test_names_that_are_not_utf8_are_explained():
    text = monthly("date,降水量", "{d},{a}").encode("shift_jis").decode("utf-8", "replace")
    assert "not UTF-8" in read(text)[1]

"""Layouts that providers use, each with its right dates, names and values."""

import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from support.files import months
from support.index_forms import NAMES
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.tables.reading import read_index

A, B = np.round(np.random.default_rng(1).standard_normal((2, 36)), 2)
MONTHS = " ".join(NAMES)


def dated(form, a=A, b=B):
    """A line for each month; y and m are its year and month, d both, a and b its values."""
    return "".join(
        form.format(y=date[:4], m=int(date[5:7]), d=date[:7], a=one, b=other) + "\n"
        for date, one, other in zip(months(36), a, b)
    )


def yearly(form, values=A):
    """A line for each year; v is its twelve values."""
    return "".join(
        form.format(y=1990 + n, v=" ".join(map(str, v)), mean=v.mean(), sum=v.sum(), other=n + 5)
        + "\n"
        for n, v in enumerate(values.reshape(3, 12))
    )


def commas(text):
    return text.replace(" ", ",")


def check(text, names, *series):
    table = read_index(text, "file")
    assert list(table.names) == names
    assert table.timeline.labels == months(36)
    assert_array_equal(table.values, np.column_stack(series))


ONE = {
    "annual mean": yearly("{y} {v} {mean:.2f}"),
    "annual sum": commas(yearly("{y} {v} {sum:.2f}")),
    "annual mean first": yearly("{y} {mean:.2f} {v}"),
    "seasons and annual mean": yearly("{y} {v} 1 2 3 4 {mean:.2f}"),
    "annual mean, announced": "1990 1992\n" + yearly("{y} {v} {mean:.2f}") + "-99.9\nA note",
    "untitled years": f"{MONTHS} Annual\n" + yearly("{y} {v} {mean:.2f}"),
    "the mean under YEAR": f"{MONTHS} YEAR\n" + yearly("{y} {v} {mean:.2f}"),
    "years with separators": yearly("{y:,} {v} {mean:.2f}").replace(" ", ";"),
    "a remark on each year": yearly("{y} {v} final"),
    "German months": "Jahr Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez\n" + yearly("{y} {v}"),
    "a total": commas(f"Site Year {MONTHS}\n" + yearly("A {y} {v}") + "Total " + " 1" * 12),
    "a note on gaps": "Missing data (over 2 days) are ---\nyyyy mm file\n" + dated("{y} {m} {a}"),
    "units": "year,month,file\n,-,K\n" + dated("{y},{m},{a}"),
    "millimetres": "yyyy mm file\n        mm\n" + dated("{y} {m} {a}"),
    "millimetres in cells": "year,month,file\n,,mm\n" + dated("{y},{m},{a}"),
    "a station's number": "Station number,date,file\n" + dated("9021,{d},{a}"),
    "a short title": "NOAA CPC ONI\n" + dated("{y} {m} {a}"),
    "long comments": "# a b c d e f g h i j k l\n" * 40 + yearly("{y} {v}"),
    "commented months": f"# Year {MONTHS}\n" + yearly("{y} {v}"),
    "commas in months": commas(f"Year {MONTHS}\n") + yearly("{y} {v}"),
    "one station": commas(f"Station Year {MONTHS}\n" + yearly("9021 {y} {v}")),
    "stars": f"YEAR {MONTHS}\n" + yearly("{y}** {v}") + "\n** From a newer analysis",
    "stars apart": f"YEAR {MONTHS}\n" + yearly("{y} * {v}"),
    "stars first": yearly("*{y} {v}"),
    "provisional": commas(f"YEAR {MONTHS}\n" + yearly("{y}(p) {v}")),
    "marked values": dated("{y}† {m} {a}*").rstrip() + " Provisional",
    "an address": "# flux [sfu]\n# page_url :: http://example.org/a\n" + dated("{y} {m} {a}"),
    "a note on time": "# time :: monthly\n" + dated("{y} {m} {a}"),
    "a comment": "# monthly solar flux\n" + dated("{y} {m} {a}"),
    "a title": "Monthly solar flux\n" + dated("{y} {m} {a}"),
    "a long title": "An index of the sea that we made from ship reports, version 2\n"
    + yearly("{y} {v}"),
    "a comment with a comma": "# from NOAA, CPC\n" + dated("{d},{a}"),
}


@pytest.mark.parametrize("form", ONE)
def test_one_monthly_series_named_after_its_file(form):
    check(ONE[form], ["file"], A)


def test_rows_of_coverage_are_a_series_apart():
    cover = np.arange(36) + 40
    rows = zip(yearly("{y} {v} {mean:.2f}").split("\n"), yearly("{y} {v}", cover).split("\n"))
    check("\n".join(map("\n".join, rows)), ["file", "file_2"], A, cover)


LONG = {
    "one after the other": "STATION,DATE,PRCP\n" + dated("A1,{d},{a}") + dated("B2,{d},{b}"),
    "in turn": "date;value;who\n" + dated("{d};{a};A1\n{d};{b};B2"),
    "no header": dated("A1 {y} {m} {a}\nB2 {y} {m} {b}"),
    "other stamps": "id,date,x\n" + dated("A1,{d}-01,{a}\nB2,{d}-15,{b}"),
    "NCEI": "STATION,NAME,LATITUDE,ELEVATION,DATE,PRCP,PRCP_ATTRIBUTES\n"
    + dated('A1,"X, US",1.5,20,{d},{a},",,Z"\nB2,"Y, US",2.5,30,{d},{b},",,W"'),
    "POWER": commas(
        f"PARAMETER YEAR {MONTHS} ANN\n" + yearly("A1 {y} {v} 1") + yearly("B2 {y} {v} 2", B)
    ),
    "years, no header": yearly("A1 {y} {v}") + yearly("B2 {y} {v}", B),
}


@pytest.mark.parametrize("form", LONG)
def test_a_series_for_each_key(form):
    check(LONG[form], ["A1", "B2"], A, B)


def test_keys_that_are_numbers_or_several():
    text = "Station number,Year,Month,Rain\n" + dated("2001,{y},{m},{a}\n9021,{y},{m},{b}")
    check(text, ["2001", "9021"], A, B)
    text = "site,date,u,v\n" + dated("MA,{d},{a},{b}\nJJ,{d},{b},{a}")
    check(text, ["MA_u", "MA_v", "JJ_u", "JJ_v"], A, B, B, A)
    text = "LAT,LON,date,x\n" + dated("1,5,{d},{a}\n1,6,{d},{b}\n2,5,{d},{b}")
    check(text, ["LAT_1_LON_5", "LAT_1_LON_6", "LAT_2_LON_5"], A, B, B)


def test_a_series_with_the_title_of_a_key_stays_a_series():
    rain = np.arange(36) % 3
    check("date,Site,Box\n" + dated("{d},{a},{b}", rain, B), ["Site", "Box"], rain, B)


def test_stations_that_follow_one_another_are_not_spliced():
    table = read_index("station,year,x\nA,1990,1\nA,1991,2\nB,1992,3\nB,1993,4", "file")
    assert_array_equal(table.values.T, [[1, 2, np.nan, np.nan], [np.nan, np.nan, 3, 4]])


BOXES = ["BoxA_SST", "BoxA_SSTA", "BoxB_SST", "BoxB_SSTA"]


@pytest.mark.parametrize(
    ("header", "mark", "names"),
    [
        ("           BoxA     BoxB\nWeek  SST SSTA  SST SSTA", " ", BOXES),
        ("Date       BoxA     BoxB\n        SST SSTA  SST SSTA", " ", BOXES),
        (",BoxA,,BoxB,\nDate,SST,SSTA,SST,SSTA", ",", BOXES),
        ("Date,BoxA,,BoxB,\n,SST,SSTA,SST,SSTA", ",", BOXES),
        (",BoxA,BoxA,BoxB,BoxB\n,SST,SSTA,SST,SSTA\ntime,,,,", ",", BOXES),
        ("Two boxes\nWeek SST SSTA SST SSTA", " ", ["SST", "SSTA", "SST_2", "SSTA_2"]),
        ("date,ANOM,N3,ANOM,N4", ",", ["ANOM", "N3", "ANOM_2", "N4"]),
        ("time,a,b,c,e\nUTC,K,K,K,K", ",", ["a", "b", "c", "e"]),
        ("date   AAA  BBB  Nino 3   Fit. Pct.", " ", ["AAA", "BBB", "Nino 3", "Fit. Pct."]),
        ("date AAA BBB CCC Fit. Pct.", " ", ["AAA", "BBB", "CCC", "Fit. Pct."]),
        ("date a (mm) b (K) c e", " ", ["a (mm)", "b (K)", "c", "e"]),
        ("date, a, b, Nino 3, e.  Missing Value= 1.E36 or 999", " ", ["a", "b", "Nino 3", "e"]),
        ("date,a,b,c,e", ";", ["a", "b", "c", "e"]),
        ("date a b c e", ",", ["a", "b", "c", "e"]),
        ("date a b c", " ", ["file", "file_2", "file_3", "file_4"]),
    ],
)
def test_a_name_is_right_or_neutral(header, mark, names):
    check(f"{header}\n" + dated(mark.join(["{d}", "{a}", "{b}", "{b}", "{a}"])), names, A, B, B, A)


def test_titles_over_a_year_and_a_month():
    check("yyyy mm   AAA   Fit. Pct.\n" + dated("{y} {m} {a} {b}"), ["AAA", "Fit. Pct."], A, B)
    check("year, month, a, b\n" + dated("{y} {m} {a} {b} Final_value"), ["a", "b"], A, B)
    check("YR MON AAA\n" + dated("{y} {m} {a} {b}"), ["file", "file_2"], A, B)


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("-BEGIN HEADER-\nMissing: -999\n-END HEADER-\nYEAR,DOY,T2M", "%Y,%j,"),
        ("Day of year;Year;T2M", "%j;%Y;"),
        ("year day T2M", "%Y %j "),
        ("", "%Y %j "),
        ("date,T2M", "%Y%j,"),
        ("date,T2M", "%Y-%j,"),
    ],
)
def test_days_of_the_year(header, spelling):
    days = [datetime.date(2003, 1, 1) + datetime.timedelta(n) for n in range(731)]
    rows = [f"{day:{spelling}}{n / 8}" for n, day in enumerate(days)]
    table = read_index("\n".join([header, *rows]), "T2M")
    assert (table.names, table.timeline.labels) == (["T2M"], list(map(str, days)))
    assert_array_equal(table.values[:, 0], np.arange(731) / 8)


def test_hr_is_the_hour_only_where_days_repeat():
    table = read_index("YEAR,MO,DY,HR,T\n2001,1,1,0,5\n2001,1,1,12,6\n2001,1,2,0,7", "file")
    assert (table.names, table.timeline.labels[1]) == (["T"], "2001-01-01T12:00:00")
    assert read_index("YEAR,MO,DY,HR,T\n2001,1,1,9,5\n2001,1,2,12,6", "file").names == ["HR", "T"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (yearly("{y} {v} {other}"), "months or separate series"),
        (f"YEAR {MONTHS}\n" + yearly("{y} {v}") + "1993 * 1 2", "star in line 5"),
        (ONE["annual mean"].replace("0.82", "0.8x"), "'0.8x' in line 1"),
        ("YEAR,DOY,x\n2001,365,1\n2001,366,2", "'366' of year '2001' in line 3"),
        ("YEAR,week,x\n2001,1,1\n2001,2,2\n2001,3,2", "numbered weeks"),
        ("date,x,note\n" + dated("{d},{a},final") + "1992-12,1,draft\n", "occurs twice"),
        (LONG["one after the other"] + "B2,1990-01,3", "line 38 and in line 74"),
        (LONG["one after the other"].replace("B2,1990-02", ",1990-02"), "Line 39 does not say"),
        ("xmlns:cpt=http://iri.columbia.edu/CPT/v10/\n\t20\t21\n12\t0\t1\n11\t2\t3", "CPT"),
        ("ncols 2\nnrows 2\n1 2\n3 4\n5 6", "Esri ASCII grid"),
    ],
)
def test_what_could_mean_two_things_is_refused(text, words):
    with pytest.raises(TeleconnectError, match=words):
        read_index(text, "file")

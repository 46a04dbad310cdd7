"""Index files as people download, save and type them."""

import datetime

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr
from qgis.core import QgsVectorLayer

from support.fields import climate
from support.files import months, read, write_index, write_tif
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.tables.reading import read_index

VALUES = np.round(np.random.default_rng(0).standard_normal(36), 2)
VALUES[[5, 30]] = np.nan
DAYS = [datetime.date.fromisoformat(date) for date in months(36)]
NAMES = [day.strftime("%b") for day in DAYS[:12]]
SEASONS = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]


def cell(value, missing):
    return missing if np.isnan(value) else f"{value:.2f}"


def by_date(header, spelling, mark=",", missing="", decimal="."):
    rows = [
        f"{spelling(day) if callable(spelling) else day.strftime(spelling)}{mark}{cell(v, missing).replace('.', decimal)}"
        for day, v in zip(DAYS, VALUES)
    ]
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


def by_year(header, mark=" ", missing="-99.99", footer=""):
    rows = [
        mark.join([str(1990 + n), *(cell(v, missing) for v in year)])
        for n, year in enumerate(VALUES.reshape(3, 12))
    ]
    return "\n".join([header, *rows, footer])


CLEAN = by_date("date,oni", "%Y-%m-%d")
FORMS = {
    "clean": CLEAN,
    "PSL": by_year(" 1990 1992", missing="-7.770", footer=" -7.77\n ONI from CPC\n1981 2010 base"),
    "PSL CSV": by_date(
        "Date, ONI  missing value -99.99 https://example.org", "%Y-%m-%d", ",  ", "-9999.000"
    ),
    "CPC seasons": by_date(
        " SEAS YR ANOM", lambda d: f" {SEASONS[d.month - 1]} {d.year}", " ", "-99.9"
    ),
    "year and month": by_date("YR MON ANOM", lambda d: f"{d.year} {d.month:3}", " ", "-99.99"),
    "year and month, unnamed": by_date("", lambda d: f"{d.year} {d.month:3}", " ", "NaN"),
    "bimonthly": by_year(
        "YEAR  " + " ".join((NAMES[n - 1] + NAMES[n]).upper() for n in range(12)), "\t", "-999"
    ).replace("0.", "."),
    "spreadsheet": by_year("," + ",".join(NAMES).upper(), ",", "99.9").replace("\n", "\r\n"),
    "months as numbers": by_year("Year;" + ";".join(map(str, range(1, 13))), ";", ""),
    "fixed width": by_year("PDO:\nYear " + " ".join(NAMES), " ", "-999.9").replace(
        " -999.9", "-999.9"
    ),
    "JAMSTEC": by_date(
        "http://example.org/emi\n\nDate EMI(=A-B)",
        lambda d: f"{d.year}:{d.month}:16:0",
        " ",
        "-999",
    ),
    "semicolons": by_date("Datum;ONI", "%d.%m.%Y", ";", "", ","),
    "quoted commas": by_date("date,oni", "%Y-%m-%d", ";", "", ",")
    .replace(";", ',"')
    .replace("\n", '"\n')
    .replace('oni"', "oni"),
    "a title and a footer": "My index, 1990-1992,\nMade,2024-05-01\n,,\n"
    + CLEAN
    + "\nSource: NOAA 2024\nMean,0.1\n",
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n,").replace("date", ",DATE"),
    "comments": "# by date\n#" + CLEAN.replace("1991-01", "# a note, 3\n1991-01"),
    "newest first": "\n".join(["date,oni", *CLEAN.splitlines()[:0:-1]]),
    "row numbers": by_date(",time,oni", lambda d: f"{DAYS.index(d)},{d} 12:00:00"),
    "a column of notes": CLEAN.replace("\n", ",El Niño\n"),
    "a true minus sign": CLEAN.replace(",-", ",−"),
    "decimal years": by_date(
        "time,oni", lambda d: f"{d.year + (d.month - 0.5) / 12:.3f}", missing="NA"
    ),
    **{
        spelling: by_date("Month\tONI", spelling, "\t")
        for spelling in (
            "%Y/%m/15",
            "%Y%m",
            "%Y%m%d",
            "%m/%Y",
            "%b %Y",
            "%B-%Y",
            "%d-%b-%Y",
            "%B %d, %Y",
            "%m/%d/%Y",
            "%d/%m/%Y",
            "%YM%m",
            "%Y.%m",
            "%Y-%m-%dT06:00:00Z",
        )
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    table = read_index(FORMS[form], "oni")
    assert table.timeline.labels == months(36)
    assert_array_equal(table.values, VALUES[:, None])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "1990-03-01,1\n", "1990-03-01 occurs twice: in line 4 and in line 38"),
        (CLEAN.replace("1990-03-01", "1990-13-01"), "'1990-13-01' in line 4"),
        (CLEAN.replace("1990-01-01", "199O-01-01"), "line 2"),
        (CLEAN.replace("1990-04-01", "1990-02-30"), "line 5 does not exist"),
        (CLEAN.replace(",0.64", ",0.6a"), "'0.6a' in line 4"),
        (CLEAN.replace(",0.64", ",0,64"), "Line 4 has 3 cells"),
        (by_date("date,oni", "%Y-%m-%d", decimal=","), "decimal point"),
        ("date,a\n01/02/2024,1\n01/03/2024,2\n01/04/2024,4\n", "day or the month comes first"),
        (by_date("date,oni", "%b-%y"), "year in four digits"),
        ("date;a\n2024-01;1,234\n2024-02;2,345\n", "thousands"),
        (by_year("1990 1992", missing=""), "fewer than 12 values"),
        ("d\0a\0t\0e\0", "UTF-8"),
        ("<html>Not found</html>", "no rows of numbers"),
        ("", "no rows of numbers"),
    ],
)
def test_what_is_faulty_or_ambiguous_is_named(text, words):
    with pytest.raises(TeleconnectError, match=words):
        read_index(text, "oni")


def test_columns_get_distinct_names(run, tmp_path):
    (tmp_path / "nino.txt").write_text(
        "YR MON NINO3 ANOM NINO4 ANOM\n1990 1 25 1 28 2\n1990 2 26 3 29 4\n"
    )
    (tmp_path / "soi.txt").write_text(
        by_year("ANOMALY\nYEAR " + " ".join(NAMES))
        + by_year("STANDARDIZED\nYEAR " + " ".join(NAMES))
    )
    for file, options, names in (
        ("nino.txt", {}, ["NINO3", "NINO3_ANOM", "NINO4", "NINO4_ANOM"]),
        ("nino.txt", {"COLUMN": "nino4_anom", "NAME": "N4"}, ["N4"]),
        ("soi.txt", {}, ["soi_ANOMALY", "soi_STANDARDIZED"]),
    ):
        assert list(
            run("importindex", "OUTPUT", FILE=tmp_path / file, **options).rows("OUTPUT")[0]
        ) == ["date", *names]
    assert "NINO3_ANOM, NINO4" in run.refusal(
        "importindex", "OUTPUT", FILE=tmp_path / "nino.txt", COLUMN="ANOM"
    )


@pytest.mark.parametrize(
    ("values", "missing", "lost"),
    [
        ([1003.2, 999.9, 996.5, 1012.0], "", []),
        ([120, 99.9, 3, 450, -99.9], "", [4]),
        ([-150, -99.9, 20, 130, -9999], "", [4]),
        ([1, 2, -5, 88], "-5; 88", [2, 3]),
        ([1, 2, 99.9], "none", []),
    ],
)
def test_a_code_is_missing_only_where_it_cannot_be_data(values, missing, lost):
    table = read_index("\n".join(["x", *map(str, values)]), "t", missing)
    assert np.flatnonzero(np.isnan(table.values)).tolist() == lost


def workbook(path):
    file = ogr.GetDriverByName("XLSX").CreateDataSource(str(path))
    sheet = file.CreateLayer("ONI")
    sheet.CreateField(ogr.FieldDefn("Oceanic Niño Index", ogr.OFTString))
    sheet.CreateField(ogr.FieldDefn("Field2", ogr.OFTString))
    for cells in [
        ("", ""),
        ("Date", "ONI"),
        *((f"{d:%d %b %Y}", cell(v, "-99.9")) for d, v in zip(DAYS, VALUES)),
    ]:
        feature = ogr.Feature(sheet.GetLayerDefn())
        for column, text in enumerate(cells):
            feature.SetField(column, text)
        sheet.CreateFeature(feature)


@pytest.mark.parametrize("as_layer", [False, True])
@pytest.mark.parametrize("file", ["coded.csv", "titled.xlsx", "typed.xlsx", "typed.gpkg"])
def test_a_table_used_directly_follows_the_same_rules(run, tmp_path, file, as_layer):
    path, clean = tmp_path / file, write_index(tmp_path / "clean.csv", {"ONI": VALUES})
    if file == "coded.csv":
        path.write_text(
            "ONI;from NOAA\n\n" + by_date("DATE;ONI", "%d.%m.%Y", ";", "-99.9", ","), "utf-8-sig"
        )
    elif file == "titled.xlsx":
        workbook(path)
    else:
        gdal.VectorTranslate(
            str(path), gdal.OpenEx(str(clean), open_options=["AUTODETECT_TYPE=YES"])
        )
    stack = write_tif(tmp_path / "in.tif", climate())
    found, expected = (
        read(run("correlate", "R", INPUT=stack, INDEX=index, INDEX_FIELDS="oni")["R"]).values
        for index in (QgsVectorLayer(str(path), "a") if as_layer else path, clean)
    )
    assert_array_equal(found, expected)


def test_a_filter_on_the_layer_is_respected(run, tmp_path):
    layer = QgsVectorLayer(str(write_index(tmp_path / "i.csv", {"ONI": VALUES})), "a")
    layer.setSubsetString("date >= '1992'")
    assert run("classifyevents", "OUTPUT", INDEX=layer).texts("OUTPUT", "date") == months(12, 1992)

"""Index files as people download, save and type them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr
from qgis.core import QgsVectorLayer

from support.fields import climate
from support.files import months, read, write_index, write_tif
from support.index_forms import CLEAN, DAYS, FORMS, NAMES, VALUES, by_date, by_year, cell
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.io.tables.reading import read_index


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
        ("year,Dec,Jan,Feb\n1990,1,2,3\n1991,2,3,5\n", "across the new year"),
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
        ("nino.txt", {"COLUMN": "nino4_anom", "NAME": "N4"}, ["N4", "N4_about"]),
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


def test_a_sheet_of_notes_is_passed_over(run, tmp_path):
    clean = gdal.OpenEx(
        str(write_index(tmp_path / "a.csv", {"ONI": VALUES})),
        gdal.OF_VECTOR,
        open_options=["AUTODETECT_TYPE=YES"],
    )
    file = gdal.VectorTranslate(str(tmp_path / "a.xlsx"), clean)
    file.CreateLayer("Read me").CreateField(ogr.FieldDefn("From NOAA", ogr.OFTString))
    del file
    assert run("importindex", "OUTPUT", FILE=tmp_path / "a.xlsx").texts("OUTPUT", "date") == months(
        36
    )

"""The dates of a raster's bands: from the file, from QGIS, and through writing and reading."""

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsDateTimeRange,
    QgsRasterLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.PyQt.QtXml import QDomDocument

from support.fields import climate
from support.files import months, read, write_index, write_nc, write_tif
from support.reading import copied

pytestmark = pytest.mark.usefixtures("either_gdal")


FIELD = climate()
ISO = Qt.DateFormat.ISODate


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 33800, reason="dates per band came with QGIS 3.38")
@pytest.mark.parametrize("zone", ["", "Z"])
def test_dates_per_band_are_read_from_qgis_and_written_for_the_time_slider(run, tmp_path, zone):
    layer = QgsRasterLayer(str(write_tif(tmp_path / "a.tif", FIELD, names=None)), "a")
    starts = [QDateTime.fromString(f"{date}T00:00:00{zone}", ISO) for date in months(97, 2001)]
    spans = {n + 1: QgsDateTimeRange(starts[n], starts[n + 1], True, False) for n in range(96)}
    layer.temporalProperties().setFixedRangePerBand(spans)
    result = run("anomalies", "OUTPUT", INPUT=layer)
    assert read(result["OUTPUT"]).names == months(96, 2001)
    written = QgsRasterLayer(result["OUTPUT"], "b")
    written.loadDefaultStyle()  # as Processing does; on opening, QGIS switches the dates off
    day = QDateTime.fromString("2002-03-15", "yyyy-MM-dd")
    assert written.temporalProperties().isActive()
    assert (
        written.temporalProperties().bandForTemporalRange(written, QgsDateTimeRange(day, day)) == 15
    )


@pytest.mark.parametrize(
    ("units", "calendar", "first"),
    [
        ("days since 0101-01-01", "noleap", "0101-01-01"),
        ("days since 2290-01-01", "julian", "2290-01-01"),
        ("days since 2001-02-25", "360_day", "2001-02-25"),
    ],
)
def test_model_dates_survive_writing_and_reading_again(run, tmp_path, units, calendar, first):
    source = write_nc(tmp_path / "a.nc", FIELD, time=np.arange(96), units=units, calendar=calendar)
    once = run("buildstack", "OUTPUT", SOURCE=source)["OUTPUT"]
    expected = [
        date.strftime("%Y-%m-%d") for date in netCDF4.num2date(np.arange(96), units, calendar)
    ]
    assert expected[0] == first and copied(run, QgsRasterLayer(once, "a")).names == expected
    series = run("eot", "COMPONENTS", INPUT=once, PREPROCESS="none", COUNT=1)["COMPONENTS"]
    assert (
        read(run("correlate", "R", INPUT=source, INDEX=series, PREPROCESS="none")["R"]).values.max()
        > 0.99999
    )


def test_a_stack_cut_to_one_month_still_joins_a_monthly_index(run, tmp_path):
    januaries = run("anomalies", "OUTPUT", INPUT=write_tif(tmp_path / "a.tif", FIELD), MONTHS="1")[
        "OUTPUT"
    ]
    own = run("eot", "COMPONENTS", INPUT=januaries, COUNT=1)["COMPONENTS"]
    for index in (write_index(tmp_path / "i.csv", {"A": FIELD[:, 0, 0]}), own):
        assert read(run("correlate", "R", INPUT=januaries, INDEX=index)["R"]).values.max() > 0.99999


def test_variables_and_levels_are_listed_and_never_read_as_dates(run, tmp_path):
    path = write_nc(tmp_path / "a.nc", FIELD)
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("plev", 2)
        file.createVariable("plev", "f4", ("plev",))[:] = [850, 500]
        file.createVariable("z", "f4", ("time", "plev", "lat", "lon"))[:] = np.stack(
            [FIELD, -FIELD], axis=1
        )
    assert "Choose one of: v, z" in run.refusal("sata", "LOADINGS", INPUT=path)
    gdal.Translate(str(tmp_path / "z.tif"), f'NETCDF:"{path}":z')
    for source in (QgsRasterLayer(f'NETCDF:"{path}":z', "z"), tmp_path / "z.tif"):
        message = run.refusal("sata", "LOADINGS", INPUT=source, FIRST_DATE="1990")
        assert "plev = 850, 500" in message and "SELECT" in message
    assert "plev = 850, 500" in run.refusal(
        "buildstack", "OUTPUT", SOURCE=path, VARIABLE="z", SELECT="level=700"
    )
    for source in (path, tmp_path / "z.tif"):
        out = read(
            run("buildstack", "OUTPUT", SOURCE=source, VARIABLE="Z", SELECT="level = 500")["OUTPUT"]
        )
        assert_array_equal(out.values, -FIELD)
        assert out.names == months(96)


def test_band_names_that_only_seem_to_be_dates_give_way(run, tmp_path):
    names = [f"NDVI_{2001 + n // 23}_{n % 23 + 1}" for n in range(96)]
    out = copied(
        run, write_tif(tmp_path / "a.tif", FIELD, names=names), FIRST_DATE="2001", STEP="16-day"
    )
    assert out.names[22:24] == ["2001-12-19", "2002-01-01"]
    twice = write_tif(tmp_path / "b.tif", FIELD, names=sorted(months(48) * 2))
    assert "occurs twice" in run.refusal("anomalies", "OUTPUT", INPUT=twice, FIRST_DATE="2001")


def test_a_stack_rebuilt_while_it_is_open_has_its_new_dates(run, tmp_path, project):
    options = {
        "SOURCE": write_tif(tmp_path / "a.tif", FIELD, names=None),
        "OUTPUT": tmp_path / "s.tif",
    }
    run("buildstack", FIRST_DATE="1981-01", **options)
    held, shown = (QgsRasterLayer(str(tmp_path / "s.tif"), name) for name in "ab")
    for layer in (held, project.addMapLayer(shown)):
        layer.loadDefaultStyle()
        layer.dataProvider().bandStatistics(1)
    run("buildstack", FIRST_DATE="1990-01", **options)
    assert copied(run, held).names == copied(run, shown).names == months(96)
    if Qgis.QGIS_VERSION_INT >= 33800:
        assert shown.temporalProperties().fixedRangePerBand()[1].begin().date().year() == 1990
    sip.delete(held)  # which saves the old band names beside the new file
    assert copied(run, f"{tmp_path}/./s.tif").names == months(96)


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 33800, reason="dates per band came with QGIS 3.38")
@pytest.mark.parametrize("style", ["whole", "temporal only", "of version 1.0.0"])
def test_a_style_of_ours_never_dates_a_stack(run, tmp_path, style):
    undated = write_tif(tmp_path / "u.tif", FIELD, names=None)
    run("buildstack", SOURCE=undated, FIRST_DATE="1950-01", OUTPUT=tmp_path / "s.tif")
    text, document = (tmp_path / "s.qml").read_text("utf-8"), QDomDocument()
    document.setContent(text.replace("T23:59:59", "T00:00:00") if "1.0.0" in style else text)
    kinds = QgsRasterLayer.StyleCategory
    for file, first in ((undated, "2001-01"), (write_nc(tmp_path / "a.nc", FIELD), "1990-01")):
        layer = QgsRasterLayer(str(file), "a")
        layer.importNamedStyle(
            document, kinds.Temporal if "only" in style else kinds.AllStyleCategories
        )
        assert len(layer.temporalProperties().fixedRangePerBand()) == 96
        assert copied(run, layer, FIRST_DATE="2001-01").names[0] == f"{first}-01"


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 33800, reason="dates per band came with QGIS 3.38")
def test_a_files_own_dates_beat_those_set_in_qgis(run, tmp_path):
    layer = QgsRasterLayer(str(write_tif(tmp_path / "a.tif", FIELD)), "a")
    starts = [QDateTime.fromString(date, "yyyy-MM-dd") for date in months(96, 2001)]
    spans = {n + 1: QgsDateTimeRange(start, start) for n, start in enumerate(starts)}
    layer.temporalProperties().setFixedRangePerBand(spans)
    result = run("anomalies", "OUTPUT", INPUT=layer)
    assert read(result["OUTPUT"]).names == months(96) and "not used" in result.warnings

"""Rasters as people have them. Each must give the clean file's result, or say why it cannot."""

import os
import re

import netCDF4
import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDateTimeRange,
    QgsMeshLayer,
    QgsRasterLayer,
    QgsRasterRange,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QDateTime
from qgis.PyQt.QtXml import QDomDocument

from support.fields import climate
from support.files import box, months, read, write_index, write_nc, write_shapes, write_tif
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource

pytestmark = pytest.mark.usefixtures("either_gdal")

FIELD = climate()
EAST = np.arange(15, 360, 30)


def copied(run, source, **options):
    return read(run("anomalies", "OUTPUT", INPUT=source, PREPROCESS="none", **options)["OUTPUT"])


def one_file_a_month(folder):
    (folder / "months").mkdir()
    for number, (date, image) in enumerate(zip(months(96), FIELD)):
        scale, offset = 0.002 + number / 1e5, 275.0 + number % 7
        packed = np.rint((image - offset) / scale).astype(np.int16)
        write_tif(
            folder / "months" / f"t{date[:7]}.tif",
            packed,
            names=None,
            scales=[scale],
            offsets=[offset],
        )
    return folder / "months"


def month_ends():
    return (np.arange("1990-02", "1998-02", dtype="M8[M]") - np.datetime64("1990-01-01")).astype(
        int
    ) - 0.25


def stamped_at_the_end_of_its_bounds(folder):
    ends = month_ends() + 0.25
    path = write_nc(folder / "a.nc", FIELD, time=ends)
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("nv", 2)
        file.createVariable("time_bnds", "f8", ("time", "nv"))[:] = np.column_stack(
            [[0, *ends[:-1]], ends]
        )
        file["time"].bounds = "time_bnds"
    return path


def transposed(folder):
    with netCDF4.Dataset(write_nc(folder / "a.nc", FIELD), "a") as file:
        file.createDimension("zlev", 1)
        file.createVariable("w", "f4", ("lon", "zlev", "lat", "time"))[:] = FIELD.T[:, None]
    return f'NETCDF:"{folder / "a.nc"}":w'


def converted_by_gdal(folder):
    gdal.Translate(str(folder / "a.tif"), str(write_nc(folder / "a.nc", FIELD, calendar="noleap")))
    return folder / "a.tif"


def packed(folder, **attributes):
    values = np.rint((FIELD - 280) / 0.002).astype(np.int16)
    return write_nc(
        folder / "a.nc",
        values,
        attributes={"scale_factor": 0.002, "add_offset": 280.0, **attributes},
    )


SAVED_AS = {
    "NetCDF with no CRS": lambda f: write_nc(f / "a.nc", FIELD),
    "classic NetCDF": lambda f: write_nc(f / "a.nc", FIELD, kind="NETCDF3_CLASSIC"),
    "0 to 360": lambda f: write_nc(f / "a.nc", np.roll(FIELD, 6, axis=2), EAST),
    "0 to 360 GeoTIFF": lambda f: write_tif(
        f / "a.tif", np.roll(FIELD, 6, axis=2), (0, 30, 0, 90, 0, -30)
    ),
    "a repeated column": lambda f: write_nc(
        f / "a.nc", FIELD[:, :, [*range(6, 12), *range(7)]], [*EAST, 375]
    ),
    "east to west": lambda f: write_nc(f / "a.nc", FIELD[:, :, ::-1], 180 - EAST),
    "south-up": lambda f: write_nc(f / "a.nc", FIELD[:, ::-1], lat=np.arange(-75, 90, 30)),
    "south-up GeoTIFF": lambda f: write_tif(f / "a.tif", FIELD[:, ::-1], (-180, 30, 0, -90, 0, 30)),
    "360-day calendar": lambda f: write_nc(f / "a.nc", FIELD, calendar="360_day", time_name="T"),
    "month-end stamps": lambda f: write_nc(
        f / "a.nc", FIELD, time=month_ends(), time_name="valid_time"
    ),
    "stamped at the end of its bounds": stamped_at_the_end_of_its_bounds,
    "months since": lambda f: write_nc(
        f / "a.nc", FIELD, time=np.arange(96) + 0.5, units="months since 1990-01-01", calendar="360"
    ),
    "newest first": lambda f: write_tif(f / "a.tif", FIELD[::-1], names=months(96)[::-1]),
    "bands named by R": lambda f: write_tif(
        f / "a.tif", FIELD, names=[f"X{d.replace('-', '.')}" for d in months(96)]
    ),
    "transposed, with a level of length 1": transposed,
    "converted by GDAL": converted_by_gdal,
    "one file a month, each packed differently": one_file_a_month,
    "packed": packed,
    "packed, with a physical valid range": lambda f: packed(f, valid_range=np.float32([200, 350])),
    "packed, with a whole physical range": lambda f: packed(f, valid_range=np.int16([200, 350])),
    "a stale valid range": lambda f: write_nc(
        f / "a.nc", FIELD, attributes={"valid_range": np.float32([-5, 40])}
    ),
    "an awkward path": lambda f: write_nc(f / "a.nc", FIELD).rename(f / "El Niño 海温, v2.nc"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_one_field_saved_in_any_way_gives_the_same_sata(run, tmp_path, way):
    source = SAVED_AS[way](tmp_path)
    if os.path.isdir(source):
        source = run("buildstack", "OUTPUT", SOURCE=source)["OUTPUT"]
    clean, other = (
        run("sata", "LOADINGS COMPONENTS", INPUT=stack, COUNT=3, TOP_PERCENT=10)
        for stack in (write_tif(tmp_path / "clean.tif", FIELD), source)
    )
    error = 2e-3 if "packed" in way else 0
    assert other.texts("COMPONENTS", "date") == months(96)
    assert_allclose(other.series("COMPONENTS"), clean.series("COMPONENTS"), atol=error)
    found, expected = read(other["LOADINGS"]), read(clean["LOADINGS"])
    assert_allclose(found.values, expected.values, atol=error)
    assert (found.profile["transform"], found.profile["crs"]) == (
        expected.profile["transform"],
        "EPSG:4326",
    )


@pytest.mark.parametrize(
    "lon",
    [
        np.arange(155, 270, 10),
        (np.arange(155, 270, 10) + 180) % 360 - 180,
        np.arange(-205, -90, 10),
    ],
)
@pytest.mark.parametrize(
    "way", ["box", "box in 0 to 360", "polygon", "split polygon", "Mercator", "raster"]
)
def test_selections_find_the_same_places_across_the_date_line(run, tmp_path, lon, way):
    order, mask = np.argsort(lon), np.zeros((18, 36), np.uint8)
    mask[:, [35, 0, 1]] = 1
    selection = {
        "box": lambda: {"EXTENT": "175,-165,-90,90 [EPSG:4326]"},
        "box in 0 to 360": lambda: {"EXTENT": "175,195,-90,90"},
        "polygon": lambda: {
            "MASK": write_shapes(tmp_path / "m.gpkg", {"a": box(-190, -160, -89, 89)})
        },
        "split polygon": lambda: {
            "MASK": write_shapes(
                tmp_path / "m.gpkg", {"a": box(170, 180, -89, 89), "b": box(-180, -160, -89, 89)}
            )
        },
        "Mercator": lambda: {
            "MASK": write_shapes(tmp_path / "m.gpkg", {"a": box(2.2e6, 5.6e6, -2e7, 2e7)}, 3832)
        },
        "raster": lambda: {
            "MASK": write_tif(tmp_path / "m.tif", mask, (-180, 10, 0, 90, 0, -10), None)
        },
    }[way]()
    out = copied(run, write_nc(tmp_path / "a.nc", FIELD[:, :, order], lon[order]), **selection)
    assert_array_equal(out.x, np.arange(155, 270, 10))
    assert_array_equal(out.values, np.where(np.isin(out.x, [175, 185, 195]), FIELD, np.nan))


def test_a_region_west_of_the_date_line_lies_on_the_basemap(run, tmp_path):
    assert copied(run, write_nc(tmp_path / "a.nc", FIELD, np.arange(190, 250, 5))).x[0] == -170


def test_a_polygon_keeps_its_holes(run, tmp_path):
    ring = "POLYGON((-50 -50,50 -50,50 50,-50 50,-50 -50),(-20 -20,20 -20,20 20,-20 20,-20 -20))"
    out = copied(
        run,
        write_tif(tmp_path / "a.tif", FIELD),
        MASK=write_shapes(tmp_path / "m.gpkg", {"a": ring}),
    )
    assert np.isfinite(out.values[0]).sum() == 12 and np.isnan(out.at(15, 15)).all()


def test_cells_on_the_poles_and_a_repeated_column_add_up_to_the_globe(tmp_path):
    path = write_nc(
        tmp_path / "a.nc",
        climate(rows=7, columns=13),
        np.arange(0, 361, 30),
        np.arange(90, -91, -30),
    )
    areas = open_raster(RasterSource(str(path), "a")).grid.areas()
    assert len(areas) == 84 and areas.sum() == pytest.approx(510_065_622)
    assert areas[0] == pytest.approx(510_065_622 * (1 - np.sin(np.radians(75))) / 24)


def test_projected_cells_weigh_their_true_area(tmp_path):
    path = write_tif(tmp_path / "a.tif", FIELD, (0, 1e6, 0, 9e6, 0, -1e6), crs="EPSG:3857")
    grid = open_raster(RasterSource(str(path), "a")).grid
    assert_allclose(grid.areas()[::12], 1e6 / np.cosh(grid.y / 6378137) ** 2, rtol=0.005)


def test_gaussian_latitudes_are_accepted(run, tmp_path):
    gaussian = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(32)[0]))
    out = copied(run, write_nc(tmp_path / "a.nc", climate(rows=32), lat=gaussian))
    assert_allclose(out.y, gaussian[::-1], atol=0.1)


def test_every_kind_of_missing_value_is_missing(run, tmp_path):
    values = FIELD.copy()
    values[:5, 1, 1] = np.nan, -888, 1e20, -777, 500
    attributes = {"missing_value": np.float32(-777), "valid_max": np.float32(400)}
    out = copied(run, write_nc(tmp_path / "a.nc", values, fill=-888, attributes=attributes))
    assert_array_equal(out.values, np.where(values == FIELD, FIELD, np.nan))


def test_nodata_is_tested_before_scaling(run, tmp_path):
    stored = np.rint(FIELD - 280).astype(np.int16) * 3
    stored[0, 0, :2] = 20, 10  # 10 unpacks to 20, the nodata value
    for path in (
        write_tif(tmp_path / "a.tif", stored, nodata=20, scales=[2] * 96, offsets=[0] * 96),
        write_nc(tmp_path / "a.nc", stored, fill=20, attributes={"scale_factor": 2.0}),
    ):
        assert_array_equal(copied(run, path).values[0, 0, :2], [np.nan, 20])


@pytest.mark.parametrize("suffix", ["nc", "tif"])
def test_the_crs_and_nodata_set_in_qgis_win(run, tmp_path, suffix):
    values = FIELD.copy()
    values[3, 2, 2] = -5.1
    layer = QgsRasterLayer(
        str((write_nc if suffix == "nc" else write_tif)(tmp_path / f"a.{suffix}", values)), "a"
    )
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    for band in range(1, 97):
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(-5.1, -5.1)])
    out = copied(run, layer)
    assert out.profile["crs"].to_epsg() == 3857
    assert np.argwhere(np.isnan(out.values)).tolist() == [[3, 2, 2]]


@pytest.mark.skipif(Qgis.QGIS_VERSION_INT < 33800, reason="dates per band came with QGIS 3.38")
def test_dates_per_band_are_read_from_qgis_and_written_for_the_time_slider(run, tmp_path):
    layer = QgsRasterLayer(str(write_tif(tmp_path / "a.tif", FIELD, names=None)), "a")
    starts = [QDateTime.fromString(date, "yyyy-MM-dd") for date in months(97, 2001)]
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


def test_a_mask_band_marks_missing_cells(run, tmp_path):
    with rasterio.open(write_tif(tmp_path / "a.tif", FIELD), "r+") as file:
        file.write_mask(np.arange(72).reshape(6, 12) != 5)
    assert np.flatnonzero(np.isnan(copied(run, tmp_path / "a.tif").flat[9])).tolist() == [5]


def test_band_names_that_only_seem_to_be_dates_give_way(run, tmp_path):
    names = [f"NDVI_{2001 + n // 23}_{n % 23 + 1}" for n in range(96)]
    out = copied(
        run, write_tif(tmp_path / "a.tif", FIELD, names=names), FIRST_DATE="2001", STEP="16-day"
    )
    assert out.names[22:24] == ["2001-12-19", "2002-01-01"]
    twice = write_tif(tmp_path / "b.tif", FIELD, names=sorted(months(48) * 2))
    assert "occurs twice" in run.refusal("anomalies", "OUTPUT", INPUT=twice, FIRST_DATE="2001")


def test_a_mesh_layer_is_its_file(run, tmp_path):
    mesh = QgsMeshLayer(str(write_nc(tmp_path / "a.nc", FIELD)), "a", "mdal")
    assert mesh.isValid()
    assert_array_equal(copied(run, mesh, MASK=mesh).values, FIELD)


@pytest.fixture
def hdf5_only():
    """As on Windows, where the NetCDF library cannot open a path with accents."""
    driver = gdal.GetDriverByName("netCDF")
    drivers = [gdal.GetDriver(number) for number in range(gdal.GetDriverCount())]
    gdal.SetConfigOption("GDAL_SKIP", "netCDF")  # QGIS registers all drivers now and then
    driver.Deregister()
    yield
    stayed_out = gdal.GetDriverByName("netCDF") is None
    gdal.SetConfigOption("GDAL_SKIP", None)
    for one in drivers:  # in their old order
        one.Deregister()
    for one in drivers:
        one.Register()
    assert stayed_out


@pytest.mark.parametrize(
    "way",
    [way for way in SAVED_AS if re.match("packed|0 to 360$|south-up$|360|stamped|transposed", way)],
)
def test_the_hdf5_driver_gives_the_same_values(run, tmp_path, hdf5_only, way):
    out = copied(run, SAVED_AS[way](tmp_path))
    assert out.names == months(96) and out.x[0] == -165
    assert_allclose(out.values, FIELD, atol=0.0011)


def test_the_hdf5_driver_never_guesses_a_projection(run, tmp_path, hdf5_only):
    with netCDF4.Dataset(path := write_nc(tmp_path / "a.nc", FIELD), "a") as file:
        file.createVariable("crs", "i4").grid_mapping_name = "polar_stereographic"
        for name, size in (("y", 6), ("x", 12)):
            file.createDimension(name, size)
            file.createVariable(name, "f8", (name,))[:] = np.arange(size)
        file.createVariable("w", "f4", ("time", "y", "x")).grid_mapping = "crs"
    path = f'NETCDF:"{path}":w'
    assert "no accents" in run.refusal("anomalies", "OUTPUT", INPUT=path)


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

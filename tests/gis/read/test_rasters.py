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
    QgsCoordinateReferenceSystem,
    QgsMeshLayer,
    QgsRasterLayer,
    QgsRasterRange,
)

from support.fields import climate
from support.files import months, read, write_nc, write_tif
from support.reading import copied

pytestmark = pytest.mark.usefixtures("either_gdal")


FIELD = climate()


EAST = np.arange(15, 360, 30)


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


def test_a_mask_band_marks_missing_cells(run, tmp_path):
    with rasterio.open(write_tif(tmp_path / "a.tif", FIELD), "r+") as file:
        file.write_mask(np.arange(72).reshape(6, 12) != 5)
    assert np.flatnonzero(np.isnan(copied(run, tmp_path / "a.tif").flat[9])).tolist() == [5]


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

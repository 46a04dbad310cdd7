"""Files whose axes or headers, taken at their word by GDAL, would put cells in the wrong place."""

import shutil
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose
from osgeo import gdal, osr

from support.files import write_tif
from support.grids import (
    CUBE,
    EAST,
    NORTH,
    PLANE,
    about,
    errors,
    opened,
    to_degrees,
    vectors,
    write_arrays,
)
from teleconnect.core.errors import TeleconnectError

pytestmark = pytest.mark.usefixtures("either_gdal")

GAUSSIAN = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(64)[0]))[::-1]


def signed(size, *values):
    return b"".join(
        (abs(round(v)) | (round(v) < 0) << (8 * size - 1)).to_bytes(size, "big") for v in values
    )


def write_grib(path, edition, x, y, fields, gaussian=False, pole=None, spin=0):
    """A message a month, of values from -1 to 1."""
    scanning = bytes([0x80 * int(x[1] < x[0]) + 0x40 * int(y[1] > y[0])])
    size, unit = (3, 1e3) if edition == 1 else (4, 1e6)
    first, last = (signed(size, y[at] * unit, x[at] % 360 * unit) for at in (0, -1))
    steps = abs(x[1] - x[0]) * unit, 32 if gaussian else abs(y[1] - y[0]) * unit
    south = signed(size, -pole[1] * unit, (pole[0] + 180) * unit) + signed(4, spin) if pole else b""
    messages = []
    for month, field in enumerate(fields, 1):
        packed = np.rint((field + 1) * 2**14).astype(">u2").tobytes()
        if edition == 1:
            grid = bytes([0, 255, 4 * gaussian + 10 * bool(pole)]) + signed(2, len(x), len(y))
            grid += first + b"\x80" + last + signed(2, *steps) + scanning + bytes(4) + south
            product = bytes([2, 7, 0, 255, 128, 2, 102, 0, 0, 1, month, 1, 0, 0, 1])
            data = b"\x08" + signed(2, -14) + b"\xc1\x10\0\0\x10" + packed + b"\0"
            parts = product + bytes(6) + b"\x15" + bytes(3), grid, data
            body = b"".join(signed(3, len(part) + 3) + part for part in parts)
            messages.append(b"GRIB" + signed(3, len(body) + 12) + b"\1" + body + b"7777")
            continue
        grid = b"\0" + signed(4, field.size) + signed(2, 0, 40 * gaussian + bool(pole))
        grid += b"\6" + bytes(15) + signed(4, len(x), len(y), 0, 0) + first + b"\x30" + last
        parts = {
            1: signed(2, 7, 0) + b"\2\1\1" + signed(2, 2001) + bytes([month, 1, 0, 0, 0, 0, 1]),
            3: grid + signed(4, *steps) + scanning + south,
            4: bytes([0, 0, 0, 0, 3, 1, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 101])
            + bytes(5)
            + b"\xff" * 6,
            5: signed(4, field.size)
            + bytes(2)
            + struct.pack(">f", -1)
            + signed(2, -14, 0)
            + b"\x10\0",
            6: b"\xff",
            7: packed,
        }
        body = b"".join(signed(4, len(p) + 5) + bytes([n]) + p for n, p in parts.items())
        messages.append(b"GRIB\0\0\0\2" + signed(8, len(body) + 20) + body + b"7777")
    path.write_bytes(b"".join(messages))
    return path


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.arange(128) * 2.8125, GAUSSIAN),
        (np.arange(128) * 2.8125, GAUSSIAN[::-1]),
        (np.arange(-10, 20) * 2.8125, GAUSSIAN[5:45]),
        (np.arange(50, 90) * 2.8125, GAUSSIAN[50:20:-1]),
    ],
)
def test_gaussian_grib_cells_hold_their_own_place(tmp_path, edition, x, y):
    stack = opened(write_grib(tmp_path / "a.grb", edition, x, y, vectors(x, y[:, None]), True))
    assert errors(stack).max() < 0.05 * 2.8 and "Remapped" not in stack.notes.facts


@pytest.mark.parametrize("edition", [1, 2])
@pytest.mark.parametrize(
    "x",
    [
        np.arange(0, 360, 10),
        np.arange(5, 360, 10),
        np.arange(-180, 180, 10),
        np.arange(-175, 180, 10),
        np.arange(0, 361, 10),
        np.arange(150, 250, 10),
        np.arange(100, 0, -10),
    ],
)
def test_regular_grib_cells_hold_their_own_place(tmp_path, edition, x):
    y = np.arange(80, -81, -10)
    stack = opened(write_grib(tmp_path / "a.grb", edition, x, y, vectors(x, y[:, None])))
    assert errors(stack).max() < 0.01


def test_a_global_gaussian_grid_that_gdal_converted_is_put_right(tmp_path):
    x = np.arange(128) * 2.8125
    grib = write_grib(tmp_path / "a.grb", 1, x, GAUSSIAN, vectors(x, GAUSSIAN[:, None]), True)
    gdal.Translate(str(tmp_path / "a.tif"), str(grib))
    assert errors(opened(tmp_path / "a.tif")).max() < 0.05 * 2.8
    regular = write_tif(tmp_path / "b.tif", np.zeros((64, 128)), (0, 2.8125, 0, 90, 0, -2.8125))
    assert opened(regular).grid.north == 90


@pytest.mark.parametrize("edition", [1, 2])
def test_rotated_grib_is_remapped(tmp_path, edition):
    x, y, pole = np.arange(-10.0, 11), np.arange(-7.0, 8), (-170, 40)
    fields = vectors(*to_degrees(about(*pole), x, y[:, None]))
    stack = opened(write_grib(tmp_path / "a.grb", edition, x, y, fields, pole=pole))
    assert stack.grid.geographic and np.nanmax(errors(stack)) < 0.72
    with pytest.raises(TeleconnectError, match="turned about its pole"):
        opened(write_grib(tmp_path / "b.grb", edition, x, y, fields, pole=pole, spin=0x41100000))


def on_axes(path, x, y, units, mapping, true, with_degrees=False):
    arrays = {
        "i": (("i",), x, {"units": units, "standard_name": "projection_x_coordinate"}),
        "j": (("j",), y, {"units": units, "standard_name": "projection_y_coordinate"}),
        "crs": ((), 0, mapping),
        "v": (CUBE, vectors(*true), {"grid_mapping": "crs"}),
    }
    if with_degrees:
        arrays.update(lon=(PLANE, true[0], EAST), lat=(PLANE, true[1], NORTH))
    return write_arrays(path, **arrays)


def lambert(path, origin, per_km, with_degrees=False, stated=None, **more):
    """Axes in km about a false `origin` in km, which the file gives in km or in metres."""
    x, y = stated or origin
    x, y = x + np.arange(-5, 6) * 30.0, y + np.arange(-4, 5) * 30.0
    crs = f"+proj=laea +lat_0=52 +lon_0=10 +x_0={origin[0] * 1e3} +y_0={origin[1] * 1e3}"
    mapping = {
        "grid_mapping_name": "lambert_azimuthal_equal_area",
        "longitude_of_projection_origin": 10.0,
        "latitude_of_projection_origin": 52.0,
        "false_easting": float(origin[0] * per_km),
        "false_northing": float(origin[1] * per_km),
        **more,
    }
    true = to_degrees(f"{crs} +datum=WGS84", x * 1e3, y[:, None] * 1e3)
    return on_axes(path, x, y, "km", mapping, true, with_degrees)


@pytest.mark.parametrize("with_degrees", [False, True])
@pytest.mark.parametrize("per_km", [1, 1000])
@pytest.mark.parametrize("origin", [(4321, 3210), (400, -100), (0, 0)])
def test_axes_in_km_with_a_false_origin(tmp_path, origin, per_km, with_degrees):
    stack = opened(lambert(tmp_path / "a.nc", origin, per_km, with_degrees))
    assert errors(stack).max() < 1e-5 and not stack.notes.warnings and not stack.grid.geographic


def test_a_false_origin_that_could_be_either_is_settled_by_the_file_or_the_user(tmp_path):
    with pytest.raises(TeleconnectError, match="in km or in metres. Assign its CRS"):
        opened(lambert(tmp_path / "a.nc", (8, 0), 1000))
    crs = osr.SpatialReference()
    crs.ImportFromProj4("+proj=laea +lat_0=52 +lon_0=10 +x_0=8000 +datum=WGS84")
    for stack in (
        opened(tmp_path / "a.nc", crs=crs.ExportToWkt()),
        opened(lambert(tmp_path / "b.nc", (8, 0), 1000, True)),
        opened(lambert(tmp_path / "c.nc", (8, 0), 1000, crs_wkt=crs.ExportToWkt())),
    ):
        assert errors(stack).max() < 1e-5


def test_a_projection_that_its_own_coordinates_contradict_gives_way(tmp_path):
    stack = opened(lambert(tmp_path / "a.nc", (0, 0), 1, True, longitude_of_projection_origin=20.0))
    assert np.nanmax(errors(stack)) < 0.2 and "does not agree" in stack.notes.warnings[0]


@pytest.mark.parametrize(
    ("units", "per_radian"), [("rad", 1), ("radians", 1), ("microradian", 1e6), ("m", 35786023)]
)
def test_geostationary_axes(tmp_path, units, per_radian):
    x, y, height = np.linspace(-0.08, 0.02, 9), np.linspace(0.1, 0.04, 7), 35786023.0
    mapping = {
        "grid_mapping_name": "geostationary",
        "perspective_point_height": height,
        "longitude_of_projection_origin": -75.0,
        "sweep_angle_axis": "x",
    }
    crs = f"+proj=geos +h={height} +lon_0=-75 +sweep=x +datum=WGS84"
    true = to_degrees(crs, x * height, y[:, None] * height)
    path = on_axes(tmp_path / "a.nc", x * per_radian, y * per_radian, units, mapping, true)
    assert errors(opened(path)).max() < 1e-5


def index_axes(path, lon, lat, **changes):
    arrays = {
        "lat": (("lat",), np.arange(3), {}),
        "lon": (("lon",), np.arange(4), {}),
        "latitude": (("lat", "lon"), lat, NORTH),
        "longitude": (("lat", "lon"), lon, EAST),
        "v": (("time", "lat", "lon"), vectors(lon, lat), {"coordinates": "latitude longitude"}),
        **changes,
    }
    return write_arrays(path, **{name: array for name, array in arrays.items() if array})


def test_axes_that_only_count_give_way_to_true_coordinates(tmp_path):
    lon, lat = np.meshgrid(73.5 + np.arange(4), [-60.0, -58, -56])
    bent = opened(index_axes(tmp_path / "a.nc", lon, lat + 0.3 * np.arange(4)))
    assert np.nanmax(errors(bent)) < 1.2 and bent.grid.west == 73
    lines = {"latitude": (("lat",), lat[:, 0], NORTH), "longitude": (("lon",), lon[0], EAST)}
    for changes in ({}, lines):
        straight = opened(index_axes(tmp_path / f"b{len(changes)}.nc", lon, lat, **changes))
        assert errors(straight).max() < 1e-9 and "Remapped" not in straight.notes.facts
    with pytest.raises(TeleconnectError, match="latitude, longitude, which it lacks"):
        opened(index_axes(tmp_path / "c.nc", lon, lat, latitude=None, longitude=None))


def test_nominal_axes_without_the_true_coordinates_are_doubted(tmp_path):
    path = write_arrays(
        tmp_path / "a.nc",
        i=(("i",), [10, 20], EAST),
        j=(("j",), [70, 80], NORTH),
        v=(CUBE, np.zeros((3, 2, 2)), {"coordinates": "geolon_t geolat_t"}),
    )
    assert "wrong in the Arctic" in opened(path).notes.warnings[0]


def test_the_shared_cases(data, tmp_path):
    if not (cases := data.parent / "cases").is_dir():
        pytest.skip("the shared cases are absent")
    stack = opened(shutil.copy(cases / "gaussian.grib", tmp_path))
    assert_allclose(stack.maps(np.arange(1))[0, :, 0], stack.grid.y, atol=0.05 * 2.8)
    grid = opened(shutil.copy(cases / "index_axes.nc", tmp_path)).grid
    assert_allclose([grid.x.mean(), grid.y.mean()], [75, -58], atol=1)

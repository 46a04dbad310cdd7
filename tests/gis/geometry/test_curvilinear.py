"""Curvilinear, rotated and uneven grids lie where their cells are, and nowhere else."""

import shutil
import tracemalloc

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal, osr
from scipy.spatial import cKDTree

from support.files import read, write_nc, write_tif
from support.grids import (
    CUBE,
    EAST,
    NORTH,
    PLANE,
    about,
    centres,
    errors,
    opened,
    to_degrees,
    tripolar,
    vectors,
    write_arrays,
    write_curvilinear,
)
from teleconnect.core.errors import Cancelled, TeleconnectError
from teleconnect.core.runtime.progress import Progress
from teleconnect.core.runtime.workspace import Workspace
from teleconnect.gis.geometry import curvilinear, remapping

pytestmark = pytest.mark.usefixtures("either_gdal")

LON, LAT = tripolar()
X, Y = np.arange(-10.0, 11), np.arange(-7.0, 8)
EUROPE = to_degrees(about(-162, 39.25), X, Y[:, None])


def maps(path):
    return opened(path).maps(np.arange(3))


@pytest.mark.parametrize("seed", range(12))
def test_any_rotated_region_is_covered_to_its_edge_and_no_further(tmp_path, seed):
    random = np.random.default_rng(seed)
    pole = random.uniform(-180, 180), (0, 5, -10)[seed] if seed < 3 else random.uniform(-90, 90)
    dx, dy = random.uniform(0.4, 1.5, 2)
    lon, lat = to_degrees(about(*pole), X * dx, Y[:, None] * dy)
    order = random.choice([1, -1], 2)
    lon, lat = (a[:: order[0], :: order[1]] for a in (lon % 360 if seed % 2 else lon, lat))
    stack = opened(
        write_curvilinear(tmp_path / "a.nc", *((lon.T, lat.T) if seed % 3 else (lon, lat)))
    )
    off, grid = errors(stack), stack.grid
    assert np.nanmax(off) < 0.52 * np.hypot(dx, dy)
    frame = vectors(*to_degrees(about(*pole), np.array([0, 90, 0]), np.array([0, 0, 90])))
    ahead, east, up = np.tensordot(frame.T, vectors(*centres(grid)), 1)
    beyond = np.maximum(
        np.abs(np.degrees(np.arctan2(east, ahead))) / dx - 10.5,
        np.abs(np.degrees(np.arcsin(up))) / dy - 7.5,
    )
    assert np.isfinite(off[beyond < -0.02]).all() and np.isnan(off[beyond > 0.02]).all()
    area = grid.areas()[np.isfinite(off).ravel()].sum()
    assert area == pytest.approx(21 * 15 * dx * dy * 111.2**2, rel=0.04)
    assert -180 <= grid.x[0] < 180 and grid.size < 8 * lon.size


def test_a_tripolar_grid_has_no_seam_and_keeps_its_regular_part(tmp_path):
    stack = opened(write_curvilinear(tmp_path / "a.nc", LON, LAT))
    grid, off = stack.grid, errors(stack)
    assert grid.wraps and (grid.width, grid.height, grid.north, grid.south) == (4, 3, 90, -78)
    assert off.max() < 2 and off[grid.y < 58].max() < 1e-9


@pytest.mark.parametrize("fault", ["none", "masked halo", "zero halo", "masked inside"])
def test_halos_and_folds_leave_no_mark(tmp_path, fault):
    def with_halo(values):
        values = np.concatenate([values, values[..., -1:, ::-1]], axis=-2)
        return np.concatenate([values[..., -1:], values, values[..., :1]], axis=-1)

    sea = np.where(np.abs(LAT - 20) < 10, np.nan, vectors(LON, LAT))
    values = with_halo(sea)
    if fault == "masked inside":
        values[:, :-2, 1] = np.nan
    elif fault != "none":
        values[:, :, [0, -1]] = values[:, -1] = 0 if fault == "zero halo" else np.nan
    path = write_curvilinear(tmp_path / "a.nc", with_halo(LON), with_halo(LAT), values)
    expected = maps(write_curvilinear(tmp_path / "b.nc", LON, LAT, sea))
    found = maps(path)
    assert_array_equal(np.isnan(found), np.isnan(expected))
    assert_allclose(found, expected, atol=0.05)  # a centre on the fold may go either way


@pytest.mark.parametrize("fill", [None, np.nan, 1e20, -999, -1, 0, 33.0])
def test_nothing_spreads_over_land_whatever_its_coordinates(tmp_path, fill):
    land = np.zeros(LON.shape, bool)
    land[20:32, 10:25] = land[10:30, 40] = land[35, 60] = land[5:15, :3] = True
    land[25, 10:25] = land[22, 15] = False  # a strait and a lake
    values = np.where(land, np.nan, vectors(LON, LAT))
    lon, lat = (a if fill is None else np.where(land, fill, a) for a in (LON, LAT))
    stack = opened(
        write_curvilinear(
            tmp_path / "a.nc", lon, lat, np.nan_to_num(values, nan=np.nan if fill is None else 5)
        )
    )
    off, grid = errors(stack), stack.grid
    dry = grid.locate(LON[land], LAT[land], grid.crs)
    assert np.flatnonzero(np.isnan(off)).tolist() == sorted(dry) and np.nanmax(off) < 2


def test_a_cell_truly_at_the_fill_coordinates_stays(tmp_path):
    lon, lat = np.meshgrid(X, Y)
    lon[:2, :4] = lat[:2, :4] = 0
    off = errors(opened(write_curvilinear(tmp_path / "a.nc", lon, lat)))
    assert np.isnan(off).sum() == 8 and np.nanmax(off) < 1e-9


def test_slanting_cells_keep_their_shape(tmp_path):
    lon, lat = X + 0 * Y[:, None], 3 * Y[:, None] + 0.83 * X
    stack = opened(write_curvilinear(tmp_path / "a.nc", lon, lat, np.array([lon] * 3)))
    found = stack.maps(np.arange(1))[0]
    assert np.nanmax(np.abs(found - stack.grid.x)) < 1e-6 and np.isfinite(found).sum() >= 290


def test_cells_thinned_out_of_a_grid_keep_the_size_of_their_bounds(tmp_path):
    lon, lat = (a[::7, ::10] for a in EUROPE)
    x, y = X[::10, None] + [-0.5, 0.5, -0.5, 0.5], Y[::7, None, None] + [-0.5, -0.5, 0.5, 0.5]
    bounds = to_degrees(about(-162, 39.25), x, y)
    more = {
        "longitude": (PLANE, lon, {**EAST, "bounds": "xv"}),
        "latitude": (PLANE, lat, {**NORTH, "bounds": "yv"}),
        "xv": ((*PLANE, "n"), bounds[0], {}),
        "yv": ((*PLANE, "n"), bounds[1], {}),
    }
    stack = opened(write_curvilinear(tmp_path / "a.nc", lon, lat, **more))
    assert np.nanmax(errors(stack)) < 0.75 and stack.grid.height <= 1.05
    assert np.isin(vectors(lon, lat), stack.maps(np.arange(3))).all()


def _layouts():
    (lon, lat), values = EUROPE, vectors(*EUROPE)
    staggered = {"ULONG": (PLANE, lon + 1, EAST), "ULAT": (PLANE, lat + 1, NORTH)}
    pop = {**staggered, "TLONG": (PLANE, lon, EAST), "TLAT": (PLANE, lat, NORTH)}
    pole = {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_longitude": -162.0,
        "grid_north_pole_latitude": 39.25,
    }
    axes = {
        "i": (("i",), X, {"units": "degrees", "standard_name": "grid_longitude"}),
        "j": (("j",), Y, {"units": "degrees", "standard_name": "grid_latitude"}),
    }
    cordex = {**axes, "pole": ((), 0, pole), "v": (CUBE, values, {"grid_mapping": "pole"})}
    plain = {"lon": (PLANE, lon, {}), "lat": (PLANE, lat, {}), "v": (CUBE, values, {})}
    wrf = {
        "XLONG": (CUBE, [lon] * 3, {"units": "degree_east"}),
        "XLAT": (CUBE, [lat] * 3, {"units": "degree_north"}),
        "v": (CUBE, values, {"coordinates": "XLONG XLAT XTIME"}),
    }
    return {
        "NEMO": {"nav_lon": plain["lon"], "nav_lat": plain["lat"], "v": plain["v"]},
        "POP": {**pop, "v": (CUBE, values, {"coordinates": "TLONG TLAT z_t time"})},
        "MOM": {**plain, "i": (("i",), lon[0], EAST), "j": (("j",), lat[:, 0], NORTH)},
        "WRF": wrf,
        "transposed": {**plain, "lon": (PLANE[::-1], lon.T, {}), "lat": (PLANE[::-1], lat.T, {})},
        "radians": {
            **plain,
            "lon": (PLANE, np.radians(lon), {"units": "radians"}),
            "lat": (PLANE, np.radians(lat), {"units": "radians"}),
        },
        "CORDEX": cordex,
        "CORDEX with coordinates": {**plain, **cordex},
        "CORDEX with coordinates and no pole": {**plain, **axes},
        "CORDEX unlinked": {**cordex, "v": plain["v"]},
        "CORDEX turned": {
            **cordex,
            "i": (("i",), X + 30, axes["i"][2]),
            "pole": ((), 0, {**pole, "north_pole_grid_longitude": 30.0}),
        },
    }, {
        "several grids": {**pop, "v": plain["v"]},
        "moves from date to date": {**wrf, "XLAT": (CUBE, [lat, lat, lat + 1], NORTH)},
        "neither one pole": {**axes, "v": plain["v"]},
        "TLONG, TLAT, which it lacks": {"v": (CUBE, values, {"coordinates": "TLONG TLAT"})},
        "unstructured mesh": {
            "lon": (("n",), lon.ravel(), EAST),
            "lat": (("n",), lat.ravel(), NORTH),
            "v": (("time", "n"), values.reshape(3, -1), {"coordinates": "lon lat"}),
        },
        "no size": {**plain, "lat": (PLANE, lat * np.nan, {})},
    }


READ, REFUSED = _layouts()


@pytest.mark.parametrize("model", READ)
def test_every_model_s_layout_gives_the_same_maps(tmp_path, model):
    stack = opened(write_arrays(tmp_path / "a.nc", **READ[model]))
    assert np.nanmax(errors(stack)) < 0.72 and not stack.notes.warnings
    expected = maps(write_curvilinear(tmp_path / "b.nc", *EUROPE))
    assert_array_equal(stack.maps(np.arange(3)), expected)


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_placed_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(TeleconnectError, match=cause):
        opened(write_arrays(tmp_path / "a.nc", **REFUSED[cause]))


def test_a_rotated_grid_with_no_pole_takes_an_assigned_one(tmp_path):
    crs = osr.SpatialReference()
    crs.ImportFromProj4(about(-162, 39.25))
    path = write_arrays(tmp_path / "a.nc", **REFUSED["neither one pole"])
    assert np.nanmax(errors(opened(path, crs=crs.ExportToWkt(["FORMAT=WKT2"])))) < 0.72


def test_coordinates_in_other_rasters_place_a_virtual_one(tmp_path):
    path = write_curvilinear(tmp_path / "a.nc", *EUROPE)
    gdal.Translate(str(tmp_path / "a.vrt"), f'NETCDF:"{path}":v')
    assert np.nanmax(errors(opened(tmp_path / "a.vrt"))) < 0.72


@pytest.mark.parametrize("angle", [10, 90, 200])
@pytest.mark.parametrize(("crs", "x", "size"), [("EPSG:4326", 178, 1), ("EPSG:32633", 5e5, 1e3)])
def test_a_rotated_geotransform_is_remapped_in_its_own_system(tmp_path, angle, crs, x, size):
    cos, sin = size * np.cos(np.radians(angle)), size * np.sin(np.radians(angle))
    across, down = np.meshgrid(np.arange(20) + 0.5, np.arange(12) + 0.5)
    values = np.array([x + across * cos + down * sin, 30 + across * sin - down * cos])
    stack = opened(write_tif(tmp_path / "a.tif", values, (x, cos, sin, 30, sin, -cos), crs=crs))
    (east, north), grid = stack.maps(np.arange(2)), stack.grid
    off = np.hypot(
        (east - grid.x + 180 * size) % (360 * size) - 180 * size, north - grid.y[:, None]
    )
    assert np.nanmax(off) < 0.71 * size and abs(np.isfinite(off).sum() - 240) < 8


def test_uneven_axes_are_remapped_round_the_globe_but_not_across_a_gap(tmp_path):
    lon = np.r_[np.arange(-280.0, -100, 10), np.arange(-100, 80, 5)]
    lat = np.r_[-64:-20:4, -20:-9:2, 30:60:4].astype(float)
    stack = opened(write_nc(tmp_path / "a.nc", vectors(lon, lat[:, None]), lon, lat))
    off, y = errors(stack), stack.grid.y
    assert stack.grid.wraps and np.nanmax(off) < 5.5 and "uneven" in stack.notes.facts["Remapped"]
    assert_array_equal(np.isnan(off), np.broadcast_to(((y > -9) & (y < 28))[:, None], off.shape))
    with pytest.raises(TeleconnectError, match="missing or repeated"):
        opened(write_nc(tmp_path / "b.nc", np.zeros((3, 4, 5)), lat=[0, 1, 1, 5]))


def test_a_folder_is_looked_up_once_and_the_log_says_so(run, tmp_path, monkeypatch):
    (tmp_path / "files").mkdir()
    for number in range(4):
        write_curvilinear(tmp_path / f"files/{number}.nc", LON, LAT, first_month=3 * number)
    remapping.clear_cache()
    calls, under = [], curvilinear.under
    monkeypatch.setattr(curvilinear, "under", lambda *given: calls.append(1) or under(*given))
    result = run("buildstack", "OUTPUT", SOURCE=tmp_path / "files")
    assert "remapped: from a curvilinear grid of 90 x 56 cells to 90 x 56 of 4° x 3°" in result.log
    assert len(calls) == 1
    assert_allclose(read(result["OUTPUT"]).values[9:], maps(tmp_path / "files/0.nc"), atol=1e-6)


def test_regrid_reaches_the_cells_that_are_finer_than_most(run, tmp_path):
    lat = np.r_[-41:-4:2, -4:4:0.5, 4:41:2][:, None] + 0.01 * X
    path = write_curvilinear(tmp_path / "a.nc", X + 0 * lat, lat)
    out = read(run("regrid", "OUTPUT", INPUT=path, CELL_SIZE=0.25, RESAMPLING="nearest")["OUTPUT"])
    assert len(np.unique(out.values[2][np.isfinite(out.values[2])])) == lat.size


@pytest.mark.parametrize("chunks", [(1, 56, 90), (1500, 4, 6)])
def test_blocks_equal_maps_and_keep_the_budget(tmp_path, chunks):
    values = np.random.default_rng(0).random((1500, *LON.shape))
    stack = opened(write_curvilinear(tmp_path / "a.nc", LON, LAT, values, chunks=chunks))
    expected = stack.maps(np.arange(1500)).reshape(1500, -1)
    tracemalloc.start()
    with Workspace(128) as workspace:
        for cells, block in stack.blocks(workspace):
            assert np.array_equal(block, expected[:, cells])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * values.nbytes


def test_the_lookup_notices_a_cancel(tmp_path):
    remapping.clear_cache()
    with pytest.raises(Cancelled):
        opened(
            write_curvilinear(tmp_path / "a.nc", LON, LAT),
            progress=Progress(cancelled=lambda: True),
        )


@pytest.mark.parametrize(
    ("name", "lon", "lat"),
    [("ocean_bipolar", "lon", "lat"), ("curvilinear", "longitude", "latitude")],
)
def test_the_ocean_samples_stay_by_their_wet_cells(data, tmp_path, name, lon, lat):
    path = shutil.copy(data / f"formats/{name}.nc", tmp_path)
    with netCDF4.Dataset(path) as file:
        own, points = file["tos"][0].filled(np.nan).ravel(), vectors(file[lon][:], file[lat][:])
    stack = opened(path)
    found = stack.maps(np.arange(1)).ravel()
    tree = cKDTree(points.reshape(3, -1).T)
    distances, nearest = tree.query(vectors(*centres(stack.grid)).reshape(3, -1).T)
    wet = np.isfinite(found)
    assert np.degrees(distances[wet]).max() < 1.3 and (found == own[nearest])[wet].mean() > 0.98
    if name == "ocean_bipolar":
        assert (wet != np.isfinite(own[nearest])).mean() < 0.001
    else:
        assert np.isin(own[np.isfinite(own)], found).all()


def test_the_rotated_sample_has_cold_alps_by_a_warm_sea(run, data, tmp_path):
    path = shutil.copy(data / "formats/rotated_pole.nc", tmp_path)
    out = read(run("buildstack", "OUTPUT", SOURCE=path)["OUTPUT"])
    assert out.at(8, 46.5) + 12 < out.at(8, 43) and out.at(-17, 64.5) + 8 < out.at(-17, 63)
    assert np.isnan(out.at(-40, 30))

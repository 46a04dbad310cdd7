"""Any pair of coordinate systems: every value in its place, nodata outside, and no cell lost."""

import re
import subprocess
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.files import box, read, write_shapes, write_tif
from support.places import LAYOUTS, Layout, degrees, km_between, moved, vectors
from support.running import Result

pytestmark = pytest.mark.usefixtures("either_gdal")
PAIRS = [pair for pair in product(LAYOUTS, repeat=2) if pair[0] != pair[1]]


def seeded(*names):
    return np.random.default_rng(list("".join(names).encode()))


def assert_in_place(found, source, target, method):
    """`found` is the source's coordinates, (3, cells), as they arrived on the target."""
    under, filled = source.cells(target.centres), ~np.isnan(found[0])
    held = (under >= 0) & ~np.isnan(source.centres[0, under])
    assert filled[held].all(), "a cell inside the source is empty"
    assert not filled[np.isnan(target.centres[0])].any(), "a cell off the globe has a value"
    if method == "nearest":
        assert_allclose(found[:, held], source.centres[:, under[held]], atol=1e-12)
    error = km_between(found, target.centres)
    coarsest = source.reach_km[np.isfinite(source.reach_km)].max()
    if method == "average":
        assert (error[filled] <= target.reach_km[filled] + coarsest).all()
        homes = target.cells(source.centres)
        homes = homes[(homes >= 0) & ~np.isnan(target.centres[0, homes])]
        assert filled[homes].all(), "a source cell is lost"
    else:
        assert not filled[under == -1].any(), "a cell outside the source has a value"
        assert (error[held] <= 1.01 * source.reach_km[under[held]]).all()
    if method in ("bilinear", "cubic") and len(set(under[held])) > 50:
        assert np.median(error[held] / source.reach_km[under[held]]) < 0.1


@pytest.mark.parametrize(("one", "other"), PAIRS)
def test_regridding_to_a_reference(run, tmp_path, one, other):
    source, target = LAYOUTS[one], LAYOUTS[other]
    files = {
        "INPUT": source.write(tmp_path / "a.tif"),
        "REFERENCE": target.write(tmp_path / "b.tif"),
    }
    if not (source.cells(target.centres) >= 0).any():
        if (target.cells(source.centres) == -1).all():
            assert "do not overlap" in run.refusal(
                "regrid", "OUTPUT", RESAMPLING="nearest", **files
            )
        return
    for method in ("average", seeded(one, other).choice(["nearest", "bilinear", "cubic"])):
        out = read(run("regrid", "OUTPUT", RESAMPLING=str(method), **files)["OUTPUT"])
        assert_in_place(out.flat, source, target, method)


@pytest.mark.parametrize("crs", ["EPSG:4326", "ESRI:54009", "EPSG:8857", "EPSG:6933", "EPSG:3413"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_new_grid_covers_the_stack(run, tmp_path, name, crs):
    source, random = LAYOUTS[name], seeded(name, crs)
    km = np.median(source.reach_km[np.isfinite(source.reach_km)]) * random.uniform(1.5, 3)
    size = int(km / 111 + 1) if crs == "EPSG:4326" else int(km) * 1000
    options = {"INPUT": source.write(tmp_path / "a.tif"), "CRS": crs, "CELL_SIZE": size}
    if (name, crs) == ("antarctic", "EPSG:3413"):
        assert "too far from the centre" in run.refusal("regrid", "OUTPUT", **options)
        return
    result = run("regrid", "OUTPUT", RESAMPLING="average", **options)
    out = read(result["OUTPUT"])
    target = Layout.of(out)
    if np.isclose(out.profile["transform"].a, -out.profile["transform"].e):
        assert_in_place(out.flat, source, target, "average")
    cut = "left out" in result.warnings
    assert cut == (crs == "EPSG:3413" and np.nanmin(source.centres[2]) < -0.9)
    wanted = source.centres[:, source.centres[2] > (0 if cut else -2)]
    assert crs == "EPSG:4326" or (target.cells(wanted) != -1).mean() > (
        0.9 if crs == "EPSG:6933" else 0.9999
    )
    assert np.isfinite(out.flat[0]).mean() > 0.02, "the grid is far larger than the stack"


def kept(run, stack, **selection):
    out = run("buildstack", "OUTPUT", SOURCE=stack, **selection)
    return ~np.isnan(read(out["OUTPUT"]).flat[0])


@pytest.mark.parametrize(("one", "other"), list(product(LAYOUTS, repeat=2)))
def test_masks_boxes_and_sites_in_any_system(run, tmp_path, one, other):
    grid, frame, random = LAYOUTS[one], LAYOUTS[other], seeded(one, other)
    stack, (across, down) = grid.write(tmp_path / "a.tif"), frame.position(grid.centres)
    shared = np.flatnonzero(frame.cells(grid.centres) >= 0)
    if not len(shared):
        mask = frame.write(tmp_path / "m.tif", np.ones(frame.centres.shape[1]))
        assert "No cell centre" in run.refusal("buildstack", "OUTPUT", SOURCE=stack, MASK=mask)
        return
    # A box of the frame's own cells, around a cell that the two share.
    cell, half = random.choice(shared), random.integers(2, 9, 2)
    left, top = np.maximum(np.floor([across[cell], down[cell]]) - half, 0).astype(int)
    right, low = np.minimum((left, top) + 2 * half + 1, (frame.columns, frame.rows))
    inside = (across > left) & (across < right) & (down > top) & (down < low)
    sure = (frame.cells(grid.centres) != -2) & ~np.isnan(grid.centres[0])
    ends = [*(frame.west + frame.size * np.array([left, right])).tolist()]
    ends += (frame.north - frame.size * np.array([low, top])).tolist()
    marked = np.zeros((frame.rows, frame.columns), np.int16)
    marked[top:low, left:right] = 7
    polygon = write_shapes(tmp_path / "m.gpkg", {"a": box(*ends)}, frame.crs)
    raster = frame.write(tmp_path / "m.tif", marked)
    typed = f"{','.join(map(repr, ends))} [{frame.crs}]"
    for selection in ({"MASK": polygon}, {"MASK": raster}, {"EXTENT": typed}):
        assert_array_equal(kept(run, stack, **selection)[sure], inside[sure], str(selection))
    x, y = moved("EPSG:4326", frame.crs, *degrees(grid.centres[:, [cell]]))[:, 0].tolist()
    point = write_shapes(tmp_path / "p.gpkg", {"a": f"POINT({x!r} {y!r})"}, frame.crs)
    varying = grid.write(tmp_path / "v.tif", grid.centres + [[0], [10], [20]])
    profile = run("profile", "OUTPUT", INPUT=varying, SITES=point).series("OUTPUT")
    assert_allclose(profile[:, 0], grid.centres[:, cell] + [0, 10, 20], atol=1e-9)


@pytest.mark.parametrize("name", ["Mollweide", "Equal Earth", "EASE", "arctic"])
def test_degrees_with_no_system_are_degrees_on_a_projected_stack(run, tmp_path, name):
    grid = LAYOUTS[name]
    stack, (lon, lat) = grid.write(tmp_path / "a.tif"), degrees(grid.centres)
    inside = (lon % 360 > 150.1) & (lon % 360 < 230.1) & (lat > 20.1) & (lat < 70.1)
    polygon = write_shapes(tmp_path / "m.shp", {"a": box(150.1, 230.1, 20.1, 70.1)})
    (tmp_path / "m.prj").unlink()
    for selection in ({"EXTENT": "150.1,230.1,20.1,70.1"}, {"MASK": polygon}):
        assert_array_equal(kept(run, stack, **selection), inside)
    r = read(run("pointcorrelation", "R", INPUT=stack, POINT="100,65", PREPROCESS="none")["R"])
    assert r.flat[0, grid.cells(vectors(np.array([100]), np.array([65])))[0]] == pytest.approx(1)


def test_a_mercator_box_drawn_past_the_date_line(run, tmp_path):
    grid = LAYOUTS["global"]
    lon, lat = degrees(grid.centres)
    inside = (np.abs(lon) > 162) & (np.abs(lat) < 18)
    box_drawn = "18033757,22041259,-2037548,2037548 [EPSG:3857]"
    assert_array_equal(kept(run, grid.write(tmp_path / "a.tif"), EXTENT=box_drawn), inside)


@pytest.mark.parametrize("name", ["Mollweide", "Equal Earth", "EASE", "arctic", "UTM"])
def test_the_area_mean_of_a_projected_stack(run, tmp_path, name):
    grid = LAYOUTS[name]
    step = [grid.places(*move) - grid.centres for move in ((1e-3, 0), (0, 1e-3))]
    areas = np.nan_to_num(np.linalg.norm(np.cross(*step, axis=0), axis=0))
    values = grid.centres**2 + [[0], [1], [2]]
    sites = grid.write(tmp_path / "s.tif", np.ones(len(areas)))
    result = run("profile", "OUTPUT", INPUT=grid.write(tmp_path / "a.tif", values), SITES=sites)
    expected = np.average(np.nan_to_num(values), axis=1, weights=areas)
    assert_allclose(result.series("OUTPUT")[:, 0], expected, atol=2e-4)
    assert result.warnings == ""


def test_a_class_smaller_than_a_cell_takes_the_cell_it_lies_in(run, tmp_path):
    grid, classes = LAYOUTS["global"], np.zeros((20, 20), np.int16)
    classes[0, 0], classes[10:] = 1, 2
    sites = write_tif(tmp_path / "s.tif", classes, (0, 0.25, 0, 6, 0, -0.25), None)
    result = run("profile", "OUTPUT", INPUT=grid.write(tmp_path / "a.tif"), SITES=sites)
    assert_allclose(result.series("OUTPUT"), vectors([3, 3], [3, 3]), atol=1e-12)


@pytest.mark.parametrize("resampling", ["bilinear", "cubic"])
def test_interpolation_keeps_the_coast(run, tmp_path, resampling):
    grid = LAYOUTS["regional"]
    land = np.random.default_rng(0).random((grid.rows, grid.columns)) < 0.2
    stack = grid.write(tmp_path / "a.tif", np.where(land.ravel(), np.nan, grid.centres))
    finer = Layout(grid.crs, grid.west, grid.north, 0.5, 3 * grid.columns, 3 * grid.rows)
    options = {"REFERENCE": finer.write(tmp_path / "b.tif"), "RESAMPLING": resampling}
    out = read(run("regrid", "OUTPUT", INPUT=stack, **options)["OUTPUT"])
    assert_array_equal(np.isnan(out.values[0]), np.kron(land, np.ones((3, 3))))


@pytest.mark.parametrize(("resampling", "power"), [("bilinear", 1), ("cubic", 2)])
def test_interpolation_is_exact_for_a_polynomial(run, tmp_path, resampling, power):
    x, y = np.meshgrid(np.arange(12) + 0.5, 9.5 - np.arange(10))
    stack = write_tif(tmp_path / "a.tif", (x * y) ** power, (0, 1, 0, 10, 0, -1))
    out = read(run("regrid", "OUTPUT", INPUT=stack, CELL_SIZE=0.4, RESAMPLING=resampling)["OUTPUT"])
    assert_allclose(out.values[0, 4:-4, 4:-4], np.outer(out.y, out.x)[4:-4, 4:-4] ** power)


def test_centres_that_have_no_place_in_the_first_stacks_system(run, tmp_path):
    random = np.random.default_rng(0)
    stacks = [
        LAYOUTS[name].write(tmp_path / f"{name}.tif", random.random((24, size)))
        for name, size in (("UTM", 780), ("global", 1800))
    ]
    result = Result(run("extendedsata", "CENTRES", INPUTS=stacks, COUNT=1, TOP_PERCENT=100))
    assert np.isfinite(result.column("CENTRES", "x")).all()


def test_a_datum_grid_that_cannot_be_fetched_loses_no_cell(installed, tmp_path, local_catalogue):
    """The local mirror has no such grid."""
    server = re.search(r"http://127.0.0.1:\d+", local_catalogue)[0]
    target = Layout("EPSG:5070", -2.4e6, 3.2e6, 1e5, 47, 30)
    reference = target.write(tmp_path / "b.tif", np.zeros(47 * 30))
    files = {"INPUT": LAYOUTS["global"].write(tmp_path / "a.tif"), "OUTPUT": tmp_path / "o.tif"}
    network = {"PROJ_NETWORK": "ON", "PROJ_NETWORK_ENDPOINT": server}
    network["PROJ_USER_WRITABLE_DIRECTORY"] = str(tmp_path)
    command = installed.command("regrid", {"REFERENCE": reference, **files})
    subprocess.run(command, env={**installed.environment, **network}, check=True)
    assert km_between(read(files["OUTPUT"]).flat, target.centres).max() < 20


def test_a_geocentric_system_is_refused(run, tmp_path):
    options = {"INPUT": LAYOUTS["global"].write(tmp_path / "a.tif"), "CELL_SIZE": 5e5}
    assert "geocentric" in run.refusal("regrid", "OUTPUT", CRS="EPSG:4978", **options)

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.fields import area_weights, climate
from support.files import box, read, write_shapes, write_tif

pytestmark = pytest.mark.usefixtures("either_gdal")


def test_ties_go_north_then_west_and_nodata_is_never_ranked(run, tmp_path):
    values = np.array([[1, 5, 5], [5, 99, 0]], np.int16)
    layer = write_tif(tmp_path / "in.tif", values, names=None, nodata=99)
    for order, expected in (
        ("highest", [0, 1, 1, 0, np.nan, 0]),
        ("lowest", [1, 0, 0, 0, np.nan, 1]),
    ):
        result = run("toprank", "OUTPUT", INPUT=layer, AMOUNT=2, UNIT="cells", ORDER=order)
        assert_allclose(read(result["OUTPUT"]).flat[0], expected)


@pytest.mark.parametrize(
    ("weighted", "percent", "cells"), [(False, 25, 18), (True, 25, 24), (True, 0.001, 1)]
)
def test_a_percentage_is_of_the_area(run, tmp_path, weighted, percent, cells):
    layer = write_tif(tmp_path / "in.tif", -np.arange(72.0).reshape(6, 12), names=None)
    result = run("toprank", "OUTPUT", INPUT=layer, AMOUNT=percent, AREA_WEIGHT=weighted)
    assert np.flatnonzero(read(result["OUTPUT"]).flat[0]).tolist() == list(range(cells))


@pytest.mark.parametrize(
    "statistic", ["mean", "median", "minimum", "maximum", "sum", "standard deviation"]
)
def test_classes_are_summarised_over_the_cells_that_exist(run, tmp_path, statistic):
    values, classes = climate(gaps=0.05), np.arange(72, dtype=np.int16) % 3 * 4
    sites = write_tif(tmp_path / "sites.tif", classes.reshape(6, 12), names=None)
    result = run(
        "profile",
        "OUTPUT",
        INPUT=write_tif(tmp_path / "in.tif", values),
        SITES=sites,
        STATISTIC=statistic,
    )
    x, weights = (
        np.ma.masked_invalid(values.reshape(96, -1)[:, classes == 8].astype(float)),
        area_weights()[classes == 8],
    )
    mean = np.ma.average(x, axis=1, weights=weights)
    expected = {
        "mean": mean,
        "median": np.ma.median(x, axis=1),
        "minimum": x.min(axis=1),
        "maximum": x.max(axis=1),
        "sum": x.sum(axis=1),
        "standard deviation": np.ma.average((x - mean[:, None]) ** 2, axis=1, weights=weights)
        ** 0.5,
    }
    assert list(result.rows("OUTPUT")[0]) == ["date", "site_4", "site_8"]
    assert_allclose(result.column("OUTPUT", "site_8"), expected[statistic], rtol=1e-9)


def test_cells_against_the_dominant_phase_are_inverted(run, tmp_path):
    values, sites, phase = climate(), np.zeros((6, 12), np.int16), np.ones((6, 12))
    sites[2, :3], phase[2, :2] = 1, -1
    layers = {
        n: write_tif(tmp_path / f"{n}.tif", v, names=None)
        for n, v in (("SITES", sites), ("PHASE", phase))
    }
    result = run("profile", "OUTPUT REPORT", INPUT=write_tif(tmp_path / "in.tif", values), **layers)
    assert_allclose(result.column("OUTPUT", "site_1"), values[:, 2, :3] @ [1, 1, -1] / 3, rtol=1e-9)


def test_points_and_polygons_are_named_sites(run, tmp_path):
    values = climate().astype(float)
    stack = write_tif(tmp_path / "in.tif", values)
    shapes = {
        "across": box(150, 210, -20, 20),
        "tiny": box(1, 2, 1, 2),
        "Year": box(15, 45, 15, 15.5),
    }
    result = run("profile", "OUTPUT", INPUT=stack, SITES=write_shapes(tmp_path / "a.gpkg", shapes))
    assert_allclose(
        result.column("OUTPUT", "across"), values[:, 2:4][:, :, [0, 11]].mean(axis=(1, 2))
    )
    assert_allclose(result.column("OUTPUT", "tiny"), values[:, 2, 6])
    assert_allclose(result.column("OUTPUT", "Year series"), values[:, 2, 6:8].mean(axis=1))
    points = write_shapes(tmp_path / "b.gpkg", {"Niño": "POINT(-13400000 1000000)"}, 3857)
    assert_allclose(
        run("profile", "OUTPUT", INPUT=stack, SITES=points).column("OUTPUT", "Niño"),
        values[:, 2, 1],
    )

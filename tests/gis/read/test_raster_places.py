"""Where a raster's cells lie, what they weigh, and which of them a mask or a box selects."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.fields import climate
from support.files import box, write_nc, write_shapes, write_tif
from support.reading import copied
from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource

pytestmark = pytest.mark.usefixtures("either_gdal")


FIELD = climate()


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

"""The cells that a raster mask and a box choose."""

import numpy as np

from support.files import write_tif
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.gis.geometry.shapes import Box
from teleconnect.gis.read.area import Area
from teleconnect.gis.read.stack import RasterSource


def chosen(folder, mask, extent=None):
    """Among six cells of a degree, in a row that starts where the mask does."""
    path = write_tif(folder / "mask.tif", np.array([mask], "f4"), (0, 1, 0, 1, 0, -1), None)
    area = Area(RasterSource(str(path), "mask"), extent)
    return np.flatnonzero(area.flags(Grid(0, 1, 1, 1, 1, 6, wgs84()), "stack")).tolist()


def test_a_mask_chooses_every_value_but_zero_and_nodata(tmp_path):
    assert chosen(tmp_path, [1, 0, -1, np.nan, 0.2, 0]) == [0, 2, 4]


def test_a_mask_chooses_nothing_beyond_its_own_edge(tmp_path):
    assert chosen(tmp_path, [1, 0, 1]) == [0, 2]


def test_a_mask_and_a_box_choose_the_cells_in_both(tmp_path):
    assert chosen(tmp_path, [1, 1, 0, 1, 1, 1], Box(1, 4, 0, 1, wgs84())) == [1, 3]

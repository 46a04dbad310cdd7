"""What the writer puts in a file, as rasterio reads it."""

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_array_equal

from support.files import read
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.gis.write.writer import RasterPlan, RasterWriter


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_scattered_blocks_land_on_their_cells_in_bands_with_names_and_units(tmp_path, dtype):
    path, cells = tmp_path / "out.tif", np.array([1, 2, 700, 767, 768, 2399])
    plan = RasterPlan(Grid(0, 40, 0.1, 0.1, 800, 3, wgs84()), ["a", "b"], dtype, "K")
    wanted = np.full((2, 2400), np.nan)
    wanted[:, cells] = np.arange(12).reshape(2, 6)
    with RasterWriter(str(path), plan) as writer:  # four strips, of which one gets no block
        for block in (cells[:3], cells[3:]):
            writer.add_block(block, wanted[:, block])
    assert_array_equal(read(path).flat, wanted)
    with rasterio.open(path) as file:
        assert file.descriptions == ("a", "b") and file.units == ("K", "K")

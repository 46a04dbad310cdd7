"""Where a grid's cells lie."""

from dataclasses import replace

import numpy as np
import pytest

from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid


@pytest.mark.parametrize("edge", ["west", "north"])
def test_grids_match_to_rounding_but_not_a_part_of_a_cell_apart(edge):
    grid = Grid(0, 0, 2, 2, 3, 4, wgs84())
    assert grid.matches(replace(grid, **{edge: 1e-4}))
    assert not grid.matches(replace(grid, **{edge: 0.2}))


def test_a_point_on_any_outer_edge_is_in_the_grid():
    grid = Grid(10, 6, 2, 2, 3, 4, wgs84())
    x, y = np.transpose([(10, 6), (18, 6), (10, 0), (18, 0), (18.01, 3), (13, -0.01)])
    assert grid.locate(x, y, wgs84()).tolist() == [0, 3, 8, 11, -1, -1]

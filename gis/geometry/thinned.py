"""Grids that keep only every so many of a model's cells, as their cell bounds show."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...core.space.sphere import unit_vectors

# Reads the corners of these rows and columns: longitudes and latitudes, each (rows, columns, 4).
Corners = Callable[[range, range], tuple[np.ndarray, np.ndarray]]

_LEAST_COVER = 0.1  # of the ground; a grid of every second or third cell still makes a map
_SAMPLES_PER_AXIS = 16

# The ways to go round four corners. In each, the first and third are taken to be opposite.
_CORNER_ORDERS = np.array(
    [
        (0, 1, 2, 3),
        (0, 1, 3, 2),
        (0, 2, 1, 3),
    ]
)
# Takes four corners in order to the means of the two pairs of opposite sides.
_CORNERS_TO_SIDES = np.array(
    [
        (-0.5, 0.5, 0.5, -0.5),
        (-0.5, -0.5, 0.5, 0.5),
    ]
)


def thinned_sides(points: np.ndarray, corners: Corners) -> np.ndarray | None:
    """Return each cell's two sides, (rows, columns, 2, 3), if the cells lie far apart; else None.

    Such a cell must not stretch to the next, across whatever land lies between.

    points: the cells' centres as unit vectors, (rows, columns, 3).
    """
    if not _is_thinned(points, corners):
        return None
    row_count, column_count, _ = points.shape
    sides = _cell_sides(corners, range(row_count), range(column_count), points)
    return np.nan_to_num(sides).astype(np.float32)


def _is_thinned(points: np.ndarray, corners: Corners) -> bool:
    """Tell whether most of a sample of cells cover little of the ground between their centres."""
    row_count, column_count, _ = points.shape
    rows = _sample(row_count)
    columns = _sample(column_count)
    if not (rows and columns):
        return False
    row, column = np.ix_(rows, columns)
    centres = points[row, column]
    to_next_row = points[row + 1, column] - centres
    to_next_column = points[row, column + 1] - centres
    ground_areas = _parallelogram_areas(to_next_row, to_next_column)

    sides = _cell_sides(corners, rows, columns, centres)
    cell_areas = _parallelogram_areas(sides[..., 0, :], sides[..., 1, :])
    small = (cell_areas > 0) & (cell_areas < _LEAST_COVER * ground_areas)
    measured = np.isfinite(ground_areas)
    return bool(2 * small.sum() > measured.sum())


def _sample(count: int) -> range:
    """Return evenly spread rows or columns, of those that have another after them."""
    stride = count // _SAMPLES_PER_AXIS + 1
    return range(0, count - 1, stride)


def _parallelogram_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.linalg.norm(np.cross(first, second), axis=-1)


def _cell_sides(corners: Corners, rows: range, columns: range, centres: np.ndarray) -> np.ndarray:
    """Return two sides of each cell as vectors, or NaN if its corners are not around its centre."""
    lon, lat = corners(rows, columns)
    vertices = unit_vectors(lon.ravel(), lat.ravel())
    vertices = _order_corners(vertices.reshape(-1, 4, 3))
    sides = _CORNERS_TO_SIDES @ vertices

    centres = centres.reshape(-1, 3)
    offsets = np.linalg.norm(vertices.mean(axis=1) - centres, axis=1)
    sizes = np.linalg.norm(sides, axis=2).sum(axis=1)
    around_centre = offsets < sizes
    sides[~around_centre] = np.nan
    return sides.reshape(*lon.shape[:2], 2, 3)


def _order_corners(vertices: np.ndarray) -> np.ndarray:
    """Put corners, (cells, 4, 3), in order round each cell.

    The diagonals are the two pairs of corners that have the same midpoint.
    """
    signs = (1, -1, 1, -1)
    midpoint_distances = []
    for order in _CORNER_ORDERS:
        difference = signs @ vertices[:, order]
        midpoint_distances.append(np.linalg.norm(difference, axis=1))
    best = np.argmin(midpoint_distances, axis=0)
    return np.take_along_axis(vertices, _CORNER_ORDERS[best, :, None], 1)

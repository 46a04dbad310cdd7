"""Grids that keep only every so many cells of a model's, as their cell bounds show."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...core.space.sphere import unit_vectors

Corners = Callable[[range, range], tuple[np.ndarray, np.ndarray]]  # each (rows, columns, 4)
_LEAST_COVER = 0.1  # of the ground; a grid of every second or third cell still makes a map


def thinned_sides(points: np.ndarray, corners: Corners) -> np.ndarray | None:
    """Each cell's two sides, (rows, columns, 2, 3), if the cells lie far apart; else None.

    Such a cell must not stretch to the next, across whatever land lies between.
    """
    rows, columns = (range(0, count - 1, count // 16 + 1) for count in points.shape[:2])
    if not (rows and columns):
        return None
    down, across = np.ix_(rows, columns)
    here = points[down, across]
    between = np.cross(points[down + 1, across] - here, points[down, across + 1] - here)
    sides = _sides(*corners(rows, columns), here)
    own = np.linalg.norm(np.cross(sides[..., 0, :], sides[..., 1, :]), axis=-1)
    small = (own > 0) & (own < _LEAST_COVER * np.linalg.norm(between, axis=-1))
    if 2 * small.sum() <= np.isfinite(between[..., 0]).sum():
        return None
    sides = _sides(*corners(*map(range, points.shape[:2])), points)
    return np.nan_to_num(sides).astype(np.float32)


def _sides(lon: np.ndarray, lat: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From corners in any order; NaN where they are not around the centre."""
    corners = unit_vectors(lon.ravel(), lat.ravel()).reshape(-1, 4, 3)
    orders = np.array([(0, 1, 2, 3), (0, 1, 3, 2), (0, 2, 1, 3)])
    # The diagonals are the two pairs with one middle.
    apart = [np.linalg.norm((1, -1, 1, -1) @ corners[:, order], axis=1) for order in orders]
    corners = np.take_along_axis(corners, orders[np.argmin(apart, axis=0), :, None], 1)
    sides = np.array([(-1, 1, 1, -1), (-1, -1, 1, 1)]) / 2 @ corners
    off = np.linalg.norm(corners.mean(axis=1) - centres.reshape(-1, 3), axis=1)
    sides[~(off < np.linalg.norm(sides, axis=2).sum(axis=1))] = np.nan
    return sides.reshape(*lon.shape[:2], 2, 3)

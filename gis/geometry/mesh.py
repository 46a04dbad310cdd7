"""The centres of a curvilinear grid as unit vectors, and the steps between them."""

from __future__ import annotations

import numpy as np

from ...core.errors import TeleconnectError
from ...core.space.sphere import unit_vectors
from .grid import HIGHEST_LATITUDE
from .spacing import crosses_gap

_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])  # in rows and columns
_EXTRAPOLATION_TOLERANCE = 0.4  # of a step
_SAME_POINT = 1e-12  # of the Earth's radius


def are_possible_places(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Flag the coordinates that can be degrees on Earth, as NaN and most fills cannot."""
    return (np.abs(lat) <= HIGHEST_LATITUDE) & (np.abs(lon) <= 720)


def centre_vectors(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return unit vectors, (rows, columns, 3), with NaN for the cells that have no place.

    NEMO leaves 0 or -1 in both coordinates where it skipped land. So a value that several cells
    have in both is taken for a fill, except in a cell whose neighbours show that it truly lies
    there.
    """
    possible = are_possible_places(lon, lat)
    points = unit_vectors(
        np.where(possible, lon, np.nan).ravel(),
        np.where(possible, lat, 0).ravel(),
    )
    points = points.reshape(*lon.shape, 3)

    equal = lon == lat
    values, counts = np.unique(lon[possible & equal], return_counts=True)
    repeated_values = values[counts > 1]
    suspect = equal & np.isin(lon, repeated_values)
    suspect_cells = np.argwhere(suspect)
    stated_points = points[suspect]
    points[suspect | ~possible] = np.nan

    genuine = _continues_neighbours(points, suspect_cells, stated_points)
    rows, columns = suspect_cells[genuine].T
    points[rows, columns] = stated_points[genuine]
    return points


def _continues_neighbours(
    points: np.ndarray, cells: np.ndarray, stated_points: np.ndarray
) -> np.ndarray:
    """Flag the `cells`, (cells, 2), that lie where the next two in some direction lead."""
    last_cell = np.subtract(points.shape[:2], 1)

    def points_at(offset: np.ndarray) -> np.ndarray:
        rows, columns = (cells + offset).clip(0, last_cell).T
        return points[rows, columns]

    continues = np.zeros(len(cells), bool)
    for direction in _DIRECTIONS:
        near = points_at(direction)
        far = points_at(2 * direction)
        extrapolated = 2 * near - far
        error = np.linalg.norm(extrapolated - stated_points, axis=1)
        step = np.linalg.norm(near - far, axis=1)
        continues |= error < _EXTRAPOLATION_TOLERANCE * step
    return continues


def steps_along_first_axis(points: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's step along the first axis, and where it lacks a neighbour.

    A step is the mean of the chords to the cell's two neighbours, or the one chord if it has one.

    points: unit vectors, (rows, columns, 3). The steps have the same shape.
    name: the file's, for messages.

    The second result, (rows, columns, 2), is true if there is no neighbour before, and none after.
    """
    from scipy.ndimage import distance_transform_edt

    row_count, column_count, _ = points.shape
    chords = np.full((row_count + 1, column_count, 3), np.nan, np.float32)
    np.subtract(points[1:], points[:-1], out=chords[1:-1], casting="same_kind")
    lengths = np.linalg.norm(chords, axis=2)
    lengths[lengths < _SAME_POINT] = np.nan
    broken = np.isnan(lengths) | crosses_gap(lengths)
    chords[broken] = 0

    none_before = broken[:-1]
    none_after = broken[1:]
    open_ends = np.stack([none_before, none_after], axis=2)
    steps = chords[:-1] + chords[1:]
    has_both_neighbours = ~open_ends.any(axis=2)
    steps[has_both_neighbours] /= 2

    isolated = open_ends.all(axis=2)
    if isolated.all():
        raise TeleconnectError(
            f"The longitudes and latitudes of '{name}' are missing, or form a single line, so its "
            "cells have no size. Use a file with at least two rows and columns of coordinates."
        )
    if isolated.any():
        # In a strait one cell wide, between cells with no coordinates, the nearest step serves.
        rows, columns = distance_transform_edt(
            isolated, return_distances=False, return_indices=True
        )
        steps[isolated] = steps[rows[isolated], columns[isolated]]
    return steps, open_ends

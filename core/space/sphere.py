"""Places and areas on the Earth, from longitudes and latitudes in degrees."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

EARTH_RADIUS_KM = 6371.0072  # the sphere with the area of WGS 84
_HOLE_RATIO = 3  # a step so many times as long as those beside it is a hole in the grid


def unit_vectors(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Turn longitudes and latitudes in degrees, each (points,), into unit vectors, (points, 3)."""
    lon = np.radians(lon)
    lat = np.radians(lat)
    x = np.cos(lat) * np.cos(lon)
    y = np.cos(lat) * np.sin(lon)
    z = np.sin(lat)
    return np.column_stack([x, y, z])


def distances_km(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Measure the great-circle distances between two sets of places, as (first, second).

    On a sphere of radius R, a chord of length c spans an arc of 2 R arcsin(c / 2R).

    first, second: (places, 3), as vectors from the Earth's centre in km.

    >>> places = EARTH_RADIUS_KM * unit_vectors(np.array([0.0, 90]), np.zeros(2))
    >>> distances_km(places[:1], places).round().tolist()
    [[0.0, 10008.0]]
    """
    from scipy.spatial.distance import cdist

    diameter = 2 * EARTH_RADIUS_KM
    sines = cdist(first, second) / diameter
    return diameter * np.arcsin(np.minimum(sines, 1))


def map_order(places: np.ndarray) -> np.ndarray:
    """The order of `places`, (n, 3) in km, from north to south and then eastward from 180°.

    A sample that is drawn in this order is the same whichever longitude its grid starts at.
    Unknown places, which are NaN, come last.

    >>> places = EARTH_RADIUS_KM * unit_vectors(np.array([0, 270, 0]), np.array([0, 0, 45]))
    >>> map_order(places).tolist()
    [2, 1, 0]
    """
    x, y, z = places.T
    # Both are rounded, so that the cells of one row tie, and 180°E is 180°W.
    southward = -z.round(3)
    longitudes = np.degrees(np.arctan2(y, x)).round(6)
    eastward = (longitudes + 180) % 360
    return np.lexsort([eastward, southward])


def cell_edges(centres: np.ndarray) -> np.ndarray:
    """Place each cell's two edges halfway to its neighbours, as (cells, 2).

    A cell at an end of the axis, or beside a hole in it, is as wide on that side as on the other.
    One with no neighbour takes the shortest step, or 1 if it is the only cell.

    centres: (cells,), distinct and in any order.

    >>> cell_edges(np.array([0.0, 2, 3, 20, 21])).tolist()
    [[-1.0, 1.0], [1.0, 2.5], [2.5, 3.5], [19.5, 20.5], [20.5, 21.5]]
    """
    order = np.argsort(centres)
    steps = np.diff(centres[order])
    padded = np.pad(steps, 1)  # a step at either end has a neighbour of 0 beyond it
    longer_neighbour = np.maximum(padded[:-2], padded[2:])
    is_hole = (steps >= _HOLE_RATIO * longer_neighbour) & (longer_neighbour > 0)
    steps = np.where(is_hole, np.nan, steps)

    step_below = np.append(np.nan, steps)
    step_above = np.append(steps, np.nan)
    sides = np.column_stack([step_below, step_above])
    opposite_sides = sides[:, ::-1]
    sides = np.where(np.isnan(sides), opposite_sides, sides)
    shortest_step = np.nanmin(steps) if len(steps) else 1
    sides[np.isnan(sides)] = shortest_step

    offsets = sides * [-0.5, 0.5]
    original_order = np.argsort(order)  # sorting a permutation gives the one that undoes it
    return centres[:, None] + offsets[original_order]


def row_areas_per_degree(lat: np.ndarray, bounds: np.ndarray | None = None) -> np.ndarray:
    """Work out each row's area in km² for one degree of longitude.

    Between the latitudes φ₁ and φ₂ it is R² |sin φ₂ - sin φ₁| π / 180.

    lat: (rows,), the centres.
    bounds: (rows, 2). Without them, the rows' `cell_edges` are taken.

    >>> round(360 * float(row_areas_per_degree(np.array([60.0, 0, -60])).sum()) / 1e6)
    510
    """
    if bounds is None:
        bounds = cell_edges(lat)
    edges = np.clip(bounds, -90, 90)
    sines = np.sin(np.radians(edges))
    sine_differences = np.abs(sines[:, 1] - sines[:, 0])
    return sine_differences * np.radians(1) * EARTH_RADIUS_KM**2


def column_widths(lon: np.ndarray, bounds: np.ndarray | None = None) -> np.ndarray:
    """Work out each column's width in degrees. Columns on the same meridian share its width.

    lon: (columns,), the centres.
    bounds: (columns, 2). If they are given, they alone decide.

    >>> column_widths(np.array([0.0, 10, 340, 350, 360])).tolist()
    [5.0, 10.0, 10.0, 10.0, 5.0]
    """
    if bounds is not None:
        widths = np.abs(bounds[:, 1] - bounds[:, 0])
        wraps_round = (widths > 180) & (widths < 360)  # as from 359 to 1
        return np.where(wraps_round, 360 - widths, widths)

    meridians, meridian_of_column, copies = np.unique(
        lon.round(4) % 360, return_inverse=True, return_counts=True
    )
    # The grid starts east of its widest gap, wherever its numbers wrap round.
    western_edge = widest_gap(meridians).east
    degrees_east = (meridians - western_edge) % 360
    edges = cell_edges(degrees_east)
    widths = (edges[:, 1] - edges[:, 0]) / copies
    return widths[meridian_of_column]


def gaps_to_east(meridians: np.ndarray) -> np.ndarray:
    """Measure the degrees from each sorted meridian to the next, and from the last to the first."""
    return np.diff(meridians, append=meridians[0] + 360)


class Gap(NamedTuple):
    """A stretch with no meridians, from the one on its `west` side to the one on its `east`.

    So the meridians themselves run eastwards from `east` to `west`. All is in degrees.
    """

    west: float
    east: float
    width: float


def widest_gap(meridians: np.ndarray) -> Gap:
    """Find the widest gap between sorted meridians, counting that from the last round to the first.

    Of equal gaps it is the first, and the one that closes the circle comes last.

    >>> [int(degrees) for degrees in widest_gap(np.array([0, 10, 340, 350]))]
    [10, 340, 330]
    """
    gaps = gaps_to_east(meridians)
    before = gaps.argmax()
    after = (before + 1) % len(meridians)
    return Gap(meridians[before], meridians[after], gaps[before])


def mesh_areas(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Work out the cells' areas in km², from a curvilinear grid's centres, each (rows, columns).

    A cell is the parallelogram of the steps in position along the grid's two axes. A cell beside
    one that has no place takes the median area.
    """
    points = unit_vectors(lon.ravel(), lat.ravel())
    points = points.reshape(*lon.shape, 3)
    sides = []
    for axis in (0, 1):
        edge_order: Literal[1, 2] = 2 if lon.shape[axis] > 2 else 1  # order 2 needs three points
        sides.append(np.gradient(points, axis=axis, edge_order=edge_order))
    # The length of the cross product of two sides is the area of their parallelogram.
    areas = np.linalg.norm(np.cross(*sides), axis=-1) * EARTH_RADIUS_KM**2
    return np.where(np.isnan(areas), np.nanmedian(areas), areas)


def in_box(lon: np.ndarray, lat: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    """Flag the points inside a box or on its edge.

    box: west, east, south and north. It runs east from its western edge.

    >>> in_box(np.array([175.0, 185, 0]), np.zeros(3), (170, -170, -5, 5)).tolist()
    [True, True, False]
    """
    west, east, south, north = box
    circles_globe = east - west >= 360
    width = 360 if circles_globe else (east - west) % 360
    within_longitudes = (lon - west) % 360 <= width
    within_latitudes = (lat >= south) & (lat <= north)
    return within_longitudes & within_latitudes

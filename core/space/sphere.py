"""Places and areas on the Earth, from longitudes and latitudes in degrees."""

from __future__ import annotations

import numpy as np

EARTH_RADIUS_KM = 6371.0072  # the sphere with the area of WGS 84
_HOLE = 3  # a step so many times as long as those beside it is a hole in the grid


def on_sphere(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Unit vectors, (points, 3), from degrees."""
    lon, lat = np.radians(lon), np.radians(lat)
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def distances_km(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Great-circle distances, (first, second), between places given as (places, 3) vectors in km.

    >>> places = EARTH_RADIUS_KM * on_sphere(np.array([0.0, 90]), np.zeros(2))
    >>> distances_km(places[:1], places).round().tolist()
    [[0.0, 10008.0]]
    """
    from scipy.spatial.distance import cdist

    half_chords = cdist(first, second) / (2 * EARTH_RADIUS_KM)
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(half_chords, 1))


def cell_edges(centres: np.ndarray) -> np.ndarray:
    """(cells, 2): halfway to the neighbours, for distinct `centres` in any order.

    >>> cell_edges(np.array([0.0, 2, 3, 20, 21])).tolist()
    [[-1.0, 1.0], [1.0, 2.5], [2.5, 3.5], [19.5, 20.5], [20.5, 21.5]]
    """
    order = np.argsort(centres)
    steps = np.diff(centres[order])
    around = np.pad(steps, 1)
    beside = np.maximum(around[:-2], around[2:])
    steps = np.where((steps >= _HOLE * beside) & (beside > 0), np.nan, steps)
    below, above = np.append(np.nan, steps), np.append(steps, np.nan)
    sides = np.where(np.isnan([below, above]), [above, below], [below, above])
    sides[np.isnan(sides)] = np.nanmin(steps) if len(steps) else 1
    return centres[:, None] + (sides.T * [-0.5, 0.5])[np.argsort(order)]


def band_heights(lat: np.ndarray, bounds: np.ndarray | None = None) -> np.ndarray:
    """Each row's area in km² for one degree of longitude. `bounds` are (rows, 2).

    >>> round(360 * float(band_heights(np.array([60.0, 0, -60])).sum()) / 1e6)
    510
    """
    sines = np.sin(np.radians(np.clip(cell_edges(lat) if bounds is None else bounds, -90, 90)))
    return np.abs(sines[:, 1] - sines[:, 0]) * np.radians(1) * EARTH_RADIUS_KM**2


def column_widths(lon: np.ndarray, bounds: np.ndarray | None = None) -> np.ndarray:
    """Each column's width in degrees. Columns at the same place share theirs.

    >>> column_widths(np.array([0.0, 10, 340, 350, 360])).tolist()
    [5.0, 10.0, 10.0, 10.0, 5.0]
    """
    if bounds is not None:
        widths = np.abs(bounds[:, 1] - bounds[:, 0])
        return np.where((widths > 180) & (widths < 360), 360 - widths, widths)
    places, own, copies = np.unique(lon.round(4) % 360, return_inverse=True, return_counts=True)
    west = places[(np.diff(places, append=places[0] + 360).argmax() + 1) % len(places)]
    return (np.diff(cell_edges((places - west) % 360))[:, 0] / copies)[own]


def mesh_areas(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """In km², for a curvilinear grid's centres, each (rows, columns).

    A cell beside one that has no place takes the median.
    """
    points = on_sphere(lon.ravel(), lat.ravel()).reshape(*lon.shape, 3)
    sides = [np.gradient(points, axis=a, edge_order=1 + (lon.shape[a] > 2)) for a in (0, 1)]
    areas = np.linalg.norm(np.cross(*sides), axis=-1) * EARTH_RADIUS_KM**2
    return np.where(np.isnan(areas), np.nanmedian(areas), areas)


def in_box(lon: np.ndarray, lat: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    """Flags for a box of west, east, south and north, which runs east from its western edge.

    >>> in_box(np.array([175.0, 185, 0]), np.zeros(3), (170, -170, -5, 5)).tolist()
    [True, True, False]
    """
    west, east, south, north = box
    width = 360 if east - west >= 360 else (east - west) % 360
    return ((lon - west) % 360 <= width) & (lat >= south) & (lat <= north)

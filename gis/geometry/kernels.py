"""The weights of interpolation and averaging along one axis of a grid.

Positions are in cells from the grid's first edge: cell i spans i to i + 1, and its centre lies at
i + 0.5.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .grid import containing_index

_LEAST_OVERLAP = 1e-4  # of the smaller of two cells; less is taken for rounding


class Taps(NamedTuple):
    """The rows, columns or cells that each point draws on, and their weights: (points, taps)."""

    indices: np.ndarray
    weights: np.ndarray


# Takes the points' positions, and the number of cells along the axis.
Kernel = Callable[[np.ndarray, int], Taps]


def _nearest(position: np.ndarray, count: int) -> Taps:
    """Give all the weight to the cell that holds the point."""
    indices = containing_index(position, count)
    weights = np.ones((len(position), 1))
    return Taps(indices[:, None], weights)


def _linear(position: np.ndarray, _count: int) -> Taps:
    """Weight the two nearest centres by 1 - d, where d is their distance in cells."""
    indices, d = _nearest_centres(position, (0, 1))
    return Taps(indices, 1 - d)


def _cubic(position: np.ndarray, _count: int) -> Taps:
    """Weight the four nearest centres by Keys's kernel with a = -0.5. At a distance of d cells,

    w = 1.5 d³ - 2.5 d² + 1 if d < 1, and else w = -0.5 d³ + 2.5 d² - 4 d + 2.
    """
    indices, d = _nearest_centres(position, (-1, 0, 1, 2))
    inner = (1.5 * d - 2.5) * d**2 + 1
    outer = ((2.5 - 0.5 * d) * d - 4) * d + 2
    weights = np.where(d < 1, inner, outer)
    return Taps(indices, weights)


def _nearest_centres(
    position: np.ndarray, offsets: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells at `offsets` from the last centre before each point, and their distances."""
    from_first_centre = position[:, None] - 0.5
    indices = np.floor(from_first_centre) + offsets
    distances = np.abs(from_first_centre - indices)
    return indices, distances


_KERNELS_UP_TO: dict[str, list[Kernel]] = {
    "nearest": [_nearest],
    "bilinear": [_nearest, _linear],
    "cubic": [_nearest, _linear, _cubic],
}


def kernels_up_to(method: str) -> list[Kernel]:
    """Return an interpolation method's kernel, after the simpler ones that it falls back on."""
    return _KERNELS_UP_TO[method]


def overlap_taps(starts: np.ndarray, length: float, low: float, high: float) -> Taps:
    """Weight each cell by how much of it an interval covers.

    The intervals begin at `starts`, and all have one `length`. Only what lies between the
    positions `low` and `high` counts.

    >>> overlap_taps(np.array([0.75]), 1.5, 0, 10).weights.tolist()
    [[0.25, 1.0, 0.25]]
    """
    tap_count = math.ceil(length) + 1
    indices = np.floor(starts)[:, None] + np.arange(tap_count)
    ends = np.minimum(starts + length, high)
    starts = np.maximum(starts, low)
    overlaps = np.minimum(indices + 1, ends[:, None])
    overlaps -= np.maximum(indices, starts[:, None])
    least = _LEAST_OVERLAP * min(length, 1)
    weights = np.where(overlaps > least, overlaps, 0.0)
    return Taps(indices, weights)


def restrict_taps(taps: Taps, count: int, wraps: bool = False) -> Taps:
    """Keep taps to an axis of `count` cells.

    Those past its ends go round the globe if it `wraps`, and otherwise lose their weight.
    """
    indices = taps.indices
    if wraps:
        indices = indices % count
    inside = (indices >= 0) & (indices < count)
    return Taps(
        indices=np.where(inside, indices, 0).astype(np.int32),
        weights=np.where(inside, taps.weights, 0.0),
    )


def weight_matrix(taps: Taps, count: int) -> Any:
    """Return the taps as a sparse matrix, (points, count)."""
    from scipy.sparse import csr_matrix

    point_count, tap_count = taps.indices.shape
    row_starts = np.arange(point_count + 1) * tap_count
    weights = taps.weights.ravel()
    indices = taps.indices.ravel()
    matrix = csr_matrix((weights, indices, row_starts), (point_count, count))
    matrix.eliminate_zeros()
    return matrix

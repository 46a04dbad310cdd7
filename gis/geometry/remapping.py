"""Remapping: which cell of an irregular grid lies under each cell of a regular one.

Each regular cell takes the unchanged value of the file's cell under its centre.
"""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...core.runtime.progress import Progress
from .grid import Grid

_CACHE_SIZE = 3
_cache: dict[Hashable, Remapping] = {}
_cache_lock = threading.Lock()


class Cells(Protocol):
    """The cells of a file's irregular grid, numbered row by row.

    `twins`, (pairs, 3), lists the cells that lie at one place. Each row has the cell that is used,
    its copy in a halo or across a fold, and 1 if that copy is nearer the rim of the array.
    """

    crs: str
    twins: np.ndarray

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the cell under each point, or -1."""

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        """Return a regular grid of about this cell size, and the cell under each of its centres."""


def under(cells: Cells, grid: Grid, progress: Progress) -> np.ndarray:
    """Return the file's cell under each centre of `grid`, or -1, as (rows, columns)."""
    sources = np.empty(grid.size, np.int32)
    for chunk in grid.cell_chunks(progress):
        x, y = grid.transformed_centres(chunk, cells.crs)
        sources[chunk] = cells.locate(x, y)
    return sources.reshape(grid.shape)


@dataclass(frozen=True, eq=False)
class Remapping:
    """A regular grid, and where its values come from.

    sources: (rows, columns), the file's cell under each centre of `grid`, or -1.
    twins: the file's cells that lie at one place, as in `Cells`.
    """

    grid: Grid
    sources: np.ndarray
    twins: np.ndarray


def cached_remapping(
    cells: Callable[[Progress], Cells], identity: tuple[object, ...], progress: Progress
) -> Remapping:
    """Return the remapping of a file's cells to a regular grid.

    The last few are cached, since every file of a folder is opened several times.

    cells: builds the file's cells. It is called only if the remapping is not in the cache.
    identity: the arrays and other values that define the cells.
    """
    key = tuple(_hashable(part) for part in identity)
    cached = _cache.get(key)
    if cached is not None:
        return cached
    file_cells = cells(progress)
    grid, sources = file_cells.covered(progress)
    result = Remapping(grid, sources, file_cells.twins)
    with _cache_lock:
        _cache[key] = result
        if len(_cache) > _CACHE_SIZE:
            oldest = next(iter(_cache))
            del _cache[oldest]
    return result


def _hashable(value: object) -> object:
    """Replace an array by its shape and a digest of its values."""
    if not isinstance(value, np.ndarray):
        return value
    contiguous = np.ascontiguousarray(value)
    return value.shape, hashlib.sha256(contiguous.data).digest()


def clear_cache() -> None:
    """Empty the cache, so that the next remapping does all of its work."""
    with _cache_lock:
        _cache.clear()

"""Which cell of an irregular grid lies under each cell of a regular one."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...core.runtime.progress import Progress
from .crs import transform
from .grid import Grid

_JUMP = 3  # a step this many times those around it crosses a gap in the grid
_REMEMBERED = 3
_recent: dict[Hashable, Remapping] = {}
_remembering = threading.Lock()


class Cells(Protocol):
    """A file's own cells, numbered row by row.

    Each row of `twins` has two cells at one place, the second a copy in a halo or across a fold,
    and 1 if that copy is nearer the rim of the array.
    """

    crs: str
    twins: np.ndarray

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The cell under each point, or -1."""

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        """A regular grid of about their size, and `under` for it."""


def under(cells: Cells, grid: Grid, progress: Progress) -> np.ndarray:
    """(rows, columns): the cell under the centre of each of the grid's, or -1."""
    found = np.empty(grid.size, np.int32)
    for run in grid.runs(progress):
        found[run] = cells.locate(*transform(*grid.centres(run), grid.crs, cells.crs))
    return found.reshape(grid.shape)


@dataclass(frozen=True, eq=False)
class Remapping:
    """`sources` is `under` for `grid`, and `twins` are those of the file's cells."""

    grid: Grid
    sources: np.ndarray
    twins: np.ndarray


def remapping(
    cells: Callable[[Progress], Cells], identity: tuple[object, ...], progress: Progress
) -> Remapping:
    """Found once for each `identity`, since every file of a folder is opened several times."""
    key = tuple(
        (part.shape, hashlib.sha256(np.ascontiguousarray(part).data).digest())
        if isinstance(part, np.ndarray)
        else part
        for part in identity
    )
    if (found := _recent.get(key)) is None:
        own = cells(progress)
        found = Remapping(*own.covered(progress), own.twins)
        with _remembering:
            _recent[key] = found
            if len(_recent) > _REMEMBERED:
                del _recent[next(iter(_recent))]
    return found


def forget() -> None:
    """So that the next `remapping` does all of its work."""
    with _remembering:
        _recent.clear()


def jumps(lengths: np.ndarray) -> np.ndarray:
    """Which steps along the first axis are far longer than the median of the five around."""
    padded = np.pad(lengths, [(2, 2)] + [(0, 0)] * (lengths.ndim - 1), constant_values=np.nan)
    near = np.stack([padded[at : at + len(lengths)] for at in range(5)], axis=-1)
    near.sort(axis=-1)
    middle = np.count_nonzero(~np.isnan(near), axis=-1, keepdims=True) // 2
    return lengths > _JUMP * np.take_along_axis(near, middle, -1)[..., 0]


def spacing(centres: np.ndarray, step: float) -> tuple[float, float]:
    """A size in degrees that divides 360 and is about `step`, and the place of one centre.

    Where most centres lie on a lattice it is kept. Another would shift them, and its centres could
    fall on their edges, where rounding would double some cells and drop others.
    """
    size = 360 / max(round(360 / step), 1)
    phase = np.exp(2j * np.pi * centres / size).mean()
    if abs(phase) > 0.4:
        mean = np.angle(phase) / (2 * np.pi)
        usual = mean + np.median((centres / size - mean + 0.5) % 1 - 0.5)
        return size, round(float(usual), 3) * size
    sizes = np.outer(10.0 ** np.arange(-7, 2), (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5)).ravel()
    size = 360 / round(360 / sizes[sizes <= max(1.05 * min(step, 30), sizes[0])].max())
    return size, size / 2

"""Maps from one grid to another, as weights that are found once and serve every date.

GDAL's warper is not used: it works through bounding boxes, which fail at the date line, at the
poles and at the rim of a world map.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.runtime.linalg import safe_divide
from ...core.runtime.progress import Progress
from .crs import same_crs, transform, turn
from .grid import Grid, containing

Weighting = Callable[[np.ndarray], np.ndarray]  # (source cells, dates) to (target cells, dates)
Taps = tuple[np.ndarray, np.ndarray]  # for each point: rows or columns, and their weights
_SAMPLES = 5  # along each side of a target cell that holds few source cells; odd, for its centre


class Resampler:
    """`reach` flags the target's cells that can have a value."""

    def __init__(self, source: Grid, target: Grid, method: str, progress: Progress) -> None:
        self._shape, aligned = target.shape, _aligned(source, target)
        if method == "average":
            steps = [_overlaps(source, target) if aligned else _sampled(source, target, progress)]
        else:
            kernels = list(_KERNELS.values())[: list(_KERNELS).index(method) + 1]
            steps = (_along_axes if aligned else _scattered)(source, target, kernels, progress)
        self._first, *self._finer = steps
        self.reach = self._first(np.ones((source.size, 1)))[:, 0] > 0
        self.reach &= target.on_globe(progress)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """(dates, rows, columns). Interpolation gives no value where the nearest cell has none."""
        values = np.ascontiguousarray(maps.reshape(len(maps), -1).T, np.float64)
        valid = np.isfinite(values)
        values = np.where(valid, values, 0.0)
        valid = (valid[:, :1] if (valid == valid[:, :1]).all() else valid).astype(np.float64)
        out = safe_divide(self._first(values), self._first(valid) * self.reach[:, None])
        for order, weighting in enumerate(self._finer):
            total = weighting(valid)
            # A cubic's weights are not all positive, so it needs all of its neighbours.
            usable = np.abs(total - 1) < 1e-9 if order else total > 0
            np.divide(weighting(values), total, out=out, where=usable & ~np.isnan(out))
        return out.T.reshape(len(maps), *self._shape)


def _aligned(source: Grid, target: Grid) -> bool:
    """Whether the rows and columns of both run along the same axes."""
    if not (source.geographic and target.geographic):
        return same_crs(source.crs, target.crs)
    x, y = source.centres(np.array([source.size // 2]))
    east, north = np.subtract(transform(x, y, source.crs, target.crs), (x, y))
    shift = np.hypot((east + 180) % 360 - 180, north)[0]  # between their datums
    return bool(shift < 0.01 * min(source.height, target.height))


def _nearest(position: np.ndarray, count: int) -> Taps:
    return containing(position, count)[:, None], np.ones((len(position), 1))


def _linear(position: np.ndarray, _: int) -> Taps:
    taps = np.floor(position - 0.5)[:, None] + (0, 1)
    return taps, 1 - np.abs(position[:, None] - 0.5 - taps)


def _cubic(position: np.ndarray, _: int) -> Taps:
    """Keys's kernel with a = -0.5."""
    taps = np.floor(position - 0.5)[:, None] + (-1, 0, 1, 2)
    d = np.abs(position[:, None] - 0.5 - taps)
    return taps, np.where(d < 1, (1.5 * d - 2.5) * d**2 + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)


Kernel = Callable[[np.ndarray, int], Taps]
_KERNELS: dict[str, Kernel] = {"nearest": _nearest, "bilinear": _linear, "cubic": _cubic}


def _within(taps: Taps, count: int, wraps: bool = False) -> Taps:
    """Those past the ends go round the globe, or lose their weight."""
    places = taps[0] % count if wraps else taps[0]
    inside = (places >= 0) & (places < count)
    return np.where(inside, places, 0).astype(np.int32), np.where(inside, taps[1], 0.0)


def _matrix(taps: Taps, count: int) -> Any:
    from scipy.sparse import csr_matrix

    places, weights = taps
    starts = np.arange(len(places) + 1) * places.shape[1]
    matrix = csr_matrix((weights.ravel(), places.ravel(), starts), (len(places), count))
    matrix.eliminate_zeros()
    return matrix


def _by_axes(rows: Any, columns: Any, values: np.ndarray) -> np.ndarray:
    dates, height, width = values.shape[1], rows.shape[0], columns.shape[1]
    half = (rows @ values.reshape(rows.shape[1], -1)).reshape(height, width, dates)
    whole = columns @ half.swapaxes(0, 1).reshape(width, -1)
    return whole.reshape(-1, height, dates).swapaxes(0, 1).reshape(-1, dates)


def _along_axes(source: Grid, target: Grid, kernels: list[Kernel], _: Progress) -> list[Weighting]:
    across, down = source.position(target.x, target.y)
    return [
        partial(
            _by_axes,
            _matrix(_within(kernel(down, source.rows), source.rows), source.rows),
            _matrix(
                _within(kernel(across, source.columns), source.columns, source.wraps),
                source.columns,
            ),
        )
        for kernel in kernels
    ]


def _scattered(
    source: Grid, target: Grid, kernels: list[Kernel], progress: Progress
) -> list[Weighting]:
    from scipy.sparse import vstack

    strips: list[list[Any]] = [[] for _ in kernels]
    for run in target.runs(progress):
        across, down = source.position(*transform(*target.centres(run), target.crs, source.crs))
        for kernel, found in zip(kernels, strips):
            rows, tall = _within(kernel(down, source.rows), source.rows)
            columns, wide = _within(kernel(across, source.columns), source.columns, source.wraps)
            cells = rows[:, :, None] * source.columns + columns[:, None]
            weights = tall[:, :, None] * wide[:, None]
            taps = cells.reshape(len(run), -1), weights.reshape(len(run), -1)
            found.append(_matrix(taps, source.size))
    return [vstack(found, "csr").dot for found in strips]


def _shared_lengths(starts: np.ndarray, length: float, low: float, high: float) -> Taps:
    """How much of each source row or column, between `low` and `high`, each interval covers."""
    taps = np.floor(starts)[:, None] + np.arange(math.ceil(length) + 1)
    shared = np.minimum(taps + 1, np.minimum(starts + length, high)[:, None])
    shared -= np.maximum(taps, np.maximum(starts, low)[:, None])
    return taps, np.where(shared > 1e-4 * min(length, 1), shared, 0.0)


def _overlaps(source: Grid, target: Grid) -> Weighting:
    wests, norths = target.x - target.width / 2, target.y + target.height / 2
    across, down = source.position(wests, norths)
    poles = source.position(np.zeros(2), np.array([90, -90]))[1]
    reach = poles if source.geographic else (0, source.rows)
    tall = _shared_lengths(down, target.height / source.height, *reach)
    # A target cell may begin west of the source, which `position` counts as almost a turn east.
    backs = {0.0, source.columns if source.wraps else turn(source.crs) / source.width}
    wide = [
        _shared_lengths(across - back, target.width / source.width, 0, source.columns)
        for back in backs
    ]
    columns = sum(_matrix(_within(taps, source.columns), source.columns) for taps in wide)
    return partial(_by_axes, _matrix(_within(tall, source.rows), source.rows), columns)


def _sampled(source: Grid, target: Grid, progress: Progress) -> Weighting:
    """Every source cell counts where its centre falls, so none is lost.

    A target cell that holds few of them is sampled evenly too, so none is left empty.
    """
    from scipy.sparse import csr_matrix

    homes = np.concatenate(
        [target.locate(*source.centres(run), source.crs) for run in source.runs(progress)]
    )
    cells = np.flatnonzero(homes >= 0)
    homes, areas = homes[cells], source.areas(progress)[cells] + 1e-12
    counts = np.bincount(homes, minlength=target.size)
    weights = areas * counts[homes] / np.bincount(homes, areas, target.size)[homes]
    entries = [(weights, homes, cells)]
    east, north = np.reshape(
        np.meshgrid(*[(np.arange(_SAMPLES) + 0.5) / _SAMPLES - 0.5] * 2), (2, -1)
    )
    for run in target.runs(progress, 10_000):
        run = run[counts[run] < _SAMPLES**2]
        x, y = target.centres(run[:, None])
        x, y = (x + east * target.width).ravel(), (y + north * target.height).ravel()
        found = source.locate(x, y, target.crs)
        hits = np.flatnonzero(found >= 0)
        pairs, times = np.unique(
            run[hits // len(east)] * source.size + found[hits], return_counts=True
        )
        entries.append((times, *np.divmod(pairs, source.size)))
    weights, homes, cells = (np.concatenate(part) for part in zip(*entries))
    return csr_matrix((weights, (homes, cells)), (target.size, source.size)).dot

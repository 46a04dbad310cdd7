"""Resampling from one regular grid to another, by weights that are found once for all dates.

GDAL's warper is not used: it works through bounding boxes, which fail at the date line, at the
poles and at the rim of a world map.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.runtime.linalg import safe_divide
from ...core.runtime.progress import Progress
from .crs import same_crs, transform, x_period
from .grid import Grid
from .kernels import Kernel, Taps, kernels_up_to, overlap_taps, restrict_taps, weight_matrix

# Takes (source cells, dates) to their weighted sums, (target cells, dates).
Weighting = Callable[[np.ndarray], np.ndarray]

# Along each side of a target cell that holds few source cells. It is odd, to include the centre.
_SAMPLES_PER_SIDE = 5
_SAMPLES_PER_CELL = _SAMPLES_PER_SIDE**2
_SAMPLED_CELLS_AT_ONCE = 10_000
_NEGLIGIBLE_DATUM_SHIFT = 0.01  # of a cell's height


class Resampler:
    """Resamples maps from a source grid to a target grid.

    Each target cell j is a weighted mean of the source cells i that have a value on that date,

        yⱼ = Σ wⱼᵢ vᵢ xᵢ / Σ wⱼᵢ vᵢ,

    where vᵢ is 1 if cell i has a value, and else 0.

    Interpolation starts from the nearest cell, and then improves on it with the bilinear and the
    cubic weights wherever they can be used. So it gives no value where the nearest cell has none,
    and coasts stay where they are.

    method: "average", "nearest", "bilinear" or "cubic".

    `reachable`, (target cells,), is true for the cells that can have a value.
    """

    def __init__(self, source: Grid, target: Grid, method: str, progress: Progress) -> None:
        self._shape = target.shape
        weightings = _weightings(source, target, method, progress)
        self._base = weightings[0]
        self._refinements = weightings[1:]
        total_weight = self._base(np.ones((source.size, 1)))
        self.reachable = total_weight[:, 0] > 0
        self.reachable &= target.on_globe(progress)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """Resample `maps`, (dates, rows, columns), in which NaN is a missing value."""
        date_count = len(maps)
        by_cell = maps.reshape(date_count, -1).T
        values = np.ascontiguousarray(by_cell, np.float64)
        valid = np.isfinite(values)
        values = np.where(valid, values, 0.0)
        same_gaps_on_all_dates = (valid == valid[:, :1]).all()
        if same_gaps_on_all_dates:
            valid = valid[:, :1]  # one sum of weights serves them all
        valid = valid.astype(np.float64)

        reachable = self.reachable[:, None]
        resampled = safe_divide(self._base(values), self._base(valid) * reachable)
        for index, weighting in enumerate(self._refinements):
            total_weight = weighting(valid)
            usable = _can_interpolate(total_weight, is_cubic=index > 0)
            usable = usable & ~np.isnan(resampled)
            np.divide(weighting(values), total_weight, out=resampled, where=usable)
        return resampled.T.reshape(date_count, *self._shape)


def _can_interpolate(total_weight: np.ndarray, is_cubic: bool) -> np.ndarray:
    """Flag the cells with enough valid neighbours, from the total weight of those.

    Any neighbour will do for the bilinear kernel. The cubic's weights are not all positive, so it
    needs all of them.
    """
    if is_cubic:
        return np.abs(total_weight - 1) < 1e-9
    return total_weight > 0


def _weightings(source: Grid, target: Grid, method: str, progress: Progress) -> list[Weighting]:
    """Return the weighting of an average, or those of an interpolation from the nearest cell up."""
    aligned = _share_axes(source, target)
    if method == "average":
        if aligned:
            return [_average_by_overlap(source, target)]
        return [_average_by_sampling(source, target, progress)]
    kernels = kernels_up_to(method)
    if aligned:
        return _interpolate_along_axes(source, target, kernels)
    return _interpolate_at_points(source, target, kernels, progress)


def _share_axes(source: Grid, target: Grid) -> bool:
    """Tell whether the rows and columns of both grids run along the same axes.

    Two grids in degrees do, unless their datums differ by a noticeable part of a cell.
    """
    if not (source.geographic and target.geographic):
        return same_crs(source.crs, target.crs)
    middle_cell = np.array([source.size // 2])
    lon, lat = source.centres(middle_cell)
    target_lon, target_lat = transform(lon, lat, source.crs, target.crs)
    eastward = (target_lon - lon + 180) % 360 - 180
    northward = target_lat - lat
    datum_shift = np.hypot(eastward, northward)[0]
    cell_height = min(source.height, target.height)
    return bool(datum_shift < _NEGLIGIBLE_DATUM_SHIFT * cell_height)


def _apply_separable(row_weights: Any, column_weights: Any, values: np.ndarray) -> np.ndarray:
    """Return R X Cᵀ for each date's map X, which is far cheaper than one matrix over all cells.

    row_weights: R, sparse, (target rows, source rows).
    column_weights: C, sparse, (target columns, source columns).
    values: (source cells, dates). The result is (target cells, dates).
    """
    dates = values.shape[1]
    target_rows, source_rows = row_weights.shape
    target_columns, source_columns = column_weights.shape

    rows_done = row_weights @ values.reshape(source_rows, -1)
    rows_done = rows_done.reshape(target_rows, source_columns, dates)
    by_column = rows_done.swapaxes(0, 1)
    both_done = column_weights @ by_column.reshape(source_columns, -1)
    both_done = both_done.reshape(target_columns, target_rows, dates)
    return both_done.swapaxes(0, 1).reshape(-1, dates)


def _kernel_taps(
    kernel: Kernel, source: Grid, across: np.ndarray, down: np.ndarray
) -> tuple[Taps, Taps]:
    """Return the source's rows, and then its columns, that a kernel weights at these positions."""
    rows = kernel(down, source.rows)
    rows = restrict_taps(rows, source.rows)
    columns = kernel(across, source.columns)
    columns = restrict_taps(columns, source.columns, source.wraps)
    return rows, columns


def _interpolate_along_axes(source: Grid, target: Grid, kernels: list[Kernel]) -> list[Weighting]:
    """Return each kernel's weighting, for grids that share their axes."""
    across, down = source.position(target.x, target.y)
    weightings: list[Weighting] = []
    for kernel in kernels:
        rows, columns = _kernel_taps(kernel, source, across, down)
        row_weights = weight_matrix(rows, source.rows)
        column_weights = weight_matrix(columns, source.columns)
        weightings.append(partial(_apply_separable, row_weights, column_weights))
    return weightings


def _interpolate_at_points(
    source: Grid, target: Grid, kernels: list[Kernel], progress: Progress
) -> list[Weighting]:
    """Return each kernel's weighting, for grids in different coordinate systems.

    Each target centre is transformed to the source's system. A source cell's weight there is the
    product of its row's and its column's.
    """
    from scipy.sparse import vstack

    strips_by_kernel: list[list[Any]] = [[] for _ in kernels]
    for chunk in target.cell_chunks(progress):
        x, y = target.transformed_centres(chunk, source.crs)
        across, down = source.position(x, y)
        for kernel, strips in zip(kernels, strips_by_kernel):
            rows, columns = _kernel_taps(kernel, source, across, down)
            cells = _cell_taps(rows, columns, source.columns)
            strips.append(weight_matrix(cells, source.size))
    return [vstack(strips, "csr").dot for strips in strips_by_kernel]


def _cell_taps(rows: Taps, columns: Taps, column_count: int) -> Taps:
    """Combine each point's rows and columns into the cells where they cross."""
    point_count = len(rows.indices)
    row_starts = rows.indices[:, :, None] * column_count
    cells = row_starts + columns.indices[:, None]
    weights = rows.weights[:, :, None] * columns.weights[:, None]
    return Taps(
        indices=cells.reshape(point_count, -1),
        weights=weights.reshape(point_count, -1),
    )


def _average_by_overlap(source: Grid, target: Grid) -> Weighting:
    """Weight each source cell by its overlap with the target cell, in their shared coordinates."""
    west_edges = target.x - target.width / 2
    north_edges = target.y + target.height / 2
    across, down = source.position(west_edges, north_edges)
    row_weights = _row_overlaps(source, down, target.height)
    column_weights = _column_overlaps(source, across, target.width)
    return partial(_apply_separable, row_weights, column_weights)


def _row_overlaps(source: Grid, starts: np.ndarray, height: float) -> Any:
    """Return the overlaps (target rows, source rows). What lies past a pole does not count."""
    top: float = 0
    bottom: float = source.rows
    if source.geographic:
        pole_latitudes = np.array([90, -90])
        _, pole_positions = source.position(np.zeros(2), pole_latitudes)
        top, bottom = pole_positions
    taps = overlap_taps(starts, height / source.height, top, bottom)
    taps = restrict_taps(taps, source.rows)
    return weight_matrix(taps, source.rows)


def _column_overlaps(source: Grid, starts: np.ndarray, width: float) -> Any:
    """Return the overlaps (target columns, source columns).

    A target cell may begin west of the source, which `Grid.position` counts as almost a turn of
    the globe to the east. So each is also tried one turn farther west.
    """
    count = source.columns
    columns_per_turn = count if source.wraps else x_period(source.crs) / source.width
    shifts = {0.0, columns_per_turn}  # a single shift, if the map does not repeat
    matrices = []
    for shift in shifts:
        taps = overlap_taps(starts - shift, width / source.width, 0, count)
        taps = restrict_taps(taps, count)
        matrices.append(weight_matrix(taps, count))
    return sum(matrices)


def _average_by_sampling(source: Grid, target: Grid, progress: Progress) -> Weighting:
    """Return the weighting of an average between two coordinate systems. The scheme is ours.

    Every source cell counts, by its area, in the target cell that holds its centre, so none is
    lost. The weights in a target cell are scaled to add up to the number of those centres. A
    target cell that holds fewer than 25 also takes 25 evenly spread samples, each of weight 1, so
    none is left empty.
    """
    from scipy.sparse import csr_matrix

    targets = _targets_of_centres(source, target, progress)
    sources = np.flatnonzero(targets >= 0)
    targets = targets[sources]
    areas = source.areas(progress)[sources] + 1e-12  # so that no total is 0
    centre_counts = np.bincount(targets, minlength=target.size)
    weights = areas * centre_counts[targets]
    # Divide by the total area of the source cells that share each one's target cell.
    weights /= np.bincount(targets, weights=areas, minlength=target.size)[targets]

    weight_parts = [weights]
    target_parts = [targets]
    source_parts = [sources]
    for chunk in target.cell_chunks(progress, _SAMPLED_CELLS_AT_ONCE):
        sparse_cells = chunk[centre_counts[chunk] < _SAMPLES_PER_CELL]
        pairs, sample_counts = _sample_cells(source, target, sparse_cells)
        targets, sources = np.divmod(pairs, source.size)
        weight_parts.append(sample_counts)
        target_parts.append(targets)
        source_parts.append(sources)

    weights = np.concatenate(weight_parts)
    targets = np.concatenate(target_parts)
    sources = np.concatenate(source_parts)
    shape = (target.size, source.size)
    return csr_matrix((weights, (targets, sources)), shape).dot


def _targets_of_centres(source: Grid, target: Grid, progress: Progress) -> np.ndarray:
    """Return the target cell that holds each source cell's centre, or -1."""
    targets = []
    for chunk in source.cell_chunks(progress):
        x, y = source.centres(chunk)
        targets.append(target.locate(x, y, source.crs))
    return np.concatenate(targets)


def _sample_cells(source: Grid, target: Grid, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spread samples evenly over the target's `cells`, and count those in each source cell.

    Returns the pairs of cells, coded as target cell * source.size + source cell, and their counts.
    """
    steps = np.arange(_SAMPLES_PER_SIDE) + 0.5
    offsets = steps / _SAMPLES_PER_SIDE - 0.5  # from the centre, in cells
    eastward, northward = np.meshgrid(offsets, offsets)
    x, y = target.centres(cells[:, None])
    x = x + eastward.ravel() * target.width
    y = y + northward.ravel() * target.height

    sources = source.locate(x.ravel(), y.ravel(), target.crs)
    hits = np.flatnonzero(sources >= 0)
    targets = cells[hits // _SAMPLES_PER_CELL]
    pairs = targets * source.size + sources[hits]
    return np.unique(pairs, return_counts=True)

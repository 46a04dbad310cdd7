"""How well each region of a SOM holds when it is trained again on resampled years."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...runtime.blocks import Centred
from ...runtime.linalg import product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.stored import Stored
from ...series import Series
from ...stats.resampling import block_bootstrap
from ...timeline import Timeline
from .embedding import IdenticalMaps
from .maps import CorrelationMaps
from .nearest import Nearest
from .organise import Som, organise
from .thinned import CELLS, FEWEST_DATES, Thinned, UnitSeries, unit_rows

STABLE_PERCENT = 60  # from this mean overlap, a region holds
_DIMENSIONS = 80  # of the maps, that a refit keeps
_FEWEST_CELLS_PER_UNIT = 3
_SUBSPACE_ITERATIONS = 2


@dataclass(frozen=True, eq=False)
class Stability:
    """What the refits gave. A value is NaN where it was not measured.

    percent: (clusters,), each region's mean overlap with its successor.
    cell_percent: (base points,), the percent of refits in which each was in its region's successor.
    """

    percent: np.ndarray
    cell_percent: np.ndarray

    @property
    def measured(self) -> bool:
        """Whether there were any refits."""
        return not np.isnan(self.percent).all()


def unstable(percent: np.ndarray) -> np.ndarray:
    """Flag the regions that do not hold, by the rounded percent that a reader sees.

    A region that was not measured is not flagged.

    >>> unstable(np.array([59.4, 59.6, np.nan])).tolist()
    [True, False, False]
    """
    return percent.round() < STABLE_PERCENT


def stability(
    som: Som,
    resamples: int,
    each_cell: bool = False,
    progress: Progress = SILENT,
) -> Stability:
    """Train and cluster again on resampled years, and measure what stays together. This is ours.

    Each refit takes its dates from the `block_bootstrap`. To be quick it uses the batch engine, a
    `Thinned` grid, and the maps' leading 80 dimensions. A region's successor is the refit's region
    with which it has the largest of the `overlaps`, and its stability is the mean of that overlap
    over the refits. A record of under `FEWEST_DATES` dates gets none.

    resamples: the number of refits.
    each_cell: whether to assign every base point in each refit, for `cell_percent`.
    """
    maps = som.maps
    assignment = som.assignment
    seed = som.settings.seed
    if not resamples or maps.base.date_count < FEWEST_DATES:
        return Stability(np.full(assignment.count, np.nan), np.full(maps.base.size, np.nan))

    cell_count = max(CELLS, _FEWEST_CELLS_PER_UNIT * assignment.lattice.units)
    thinned = Thinned.of(maps, assignment, cell_count)
    clusters = assignment.clusters[thinned.columns]
    generator = np.random.default_rng(seed)
    resampled_rows = list(block_bootstrap(maps.base.timeline, resamples, seed))
    overlap_sums = np.zeros(assignment.count)
    times_in_successor = np.zeros(maps.base.size)
    for number, rows in enumerate(progress.each(resampled_rows)):
        record = thinned.unit_series(rows)
        axes = _leading_axes(record.target, thinned.target_weights, generator)
        settings = replace(som.settings, engine="batch", seed=seed + 1 + number)
        refit_maps = reduced_maps(maps.base, thinned, axes, record)
        try:
            refit = organise(refit_maps, settings, progress.still())
        except IdenticalMaps:  # these years lack all that told the regions apart
            continue
        shares = overlaps(clusters, refit.assignment.clusters, thinned.weights, assignment.count)
        overlap_sums += shares.max(axis=1)
        if each_cell:
            successors = shares.argmax(axis=1)
            refit_clusters = _assign_every_cell(maps.base, rows, refit, axes, progress.still())
            times_in_successor += refit_clusters == successors[assignment.clusters]

    percent = np.where(assignment.hits > 0, 100 * overlap_sums / resamples, np.nan)
    percent_per_refit = 100 / resamples if each_cell else np.nan
    return Stability(percent, times_in_successor * percent_per_refit)


def overlaps(before: np.ndarray, after: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The weight that two regions share, over that of the larger of the two.

    before, after: each cell's cluster in two SOMs, from 0 to `count` - 1.

    The result is (count, count), with a row for each region of `before`. A region scores low if it
    is split, and also if it is swallowed by another:

    >>> overlaps(np.array([0, 0, 0, 1]), np.zeros(4, int), np.ones(4), 2).tolist()
    [[0.75, 0.0], [0.25, 0.0]]
    """
    pair_numbers = before * count + after
    shared = np.bincount(pair_numbers, weights, count**2).reshape(count, count)
    weights_before = shared.sum(axis=1)
    weights_after = shared.sum(axis=0)
    larger = np.maximum(weights_before[:, None], weights_after)
    return safe_divide(shared, larger, 0.0)


def _leading_axes(
    series: np.ndarray, weights: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Orthonormal rows, (at most 80, dates), that about span the leading components of `series`.

    They come from subspace iteration with Z diag(w) Zᵀ, from a random start.
    """
    from scipy.linalg import qr

    dates = len(series)
    if dates <= _DIMENSIONS:
        return np.eye(dates, dtype=np.float32)
    axes = generator.standard_normal((_DIMENSIONS, dates), np.float32)
    for _ in range(_SUBSPACE_ITERATIONS):
        weighted_maps = product(axes, series) * weights.astype(np.float32)
        iterated = product(weighted_maps, series.T)
        orthonormal, _ = qr(iterated.T, mode="economic")
        axes = orthonormal.T
    return axes


def reduced_maps(
    original: Series, thinned: Thinned, axes: np.ndarray, record: UnitSeries
) -> CorrelationMaps:
    """The correlation maps of a `record`, with its coordinates along some `axes` in place of dates.

    original: the series that was thinned, whose field lends its workspace.
    thinned: has the weights of the record's columns.
    axes: (dimensions, dates), orthonormal.
    """

    def reduced_series(values: np.ndarray, weights: np.ndarray) -> Series:
        cells = np.zeros(len(weights), int)  # they are never drawn on a grid
        squares = np.ones(len(weights))  # so that they are not scaled to unit length again
        block = Centred(cells, product(axes, values), None, squares)
        series = Series.collect(original.field, Timeline.undated(len(axes)), [block])
        return replace(series, weights=weights)

    base = reduced_series(record.base, thinned.weights)
    if record.target is record.base:
        return CorrelationMaps(base, base)
    return CorrelationMaps(base, reduced_series(record.target, thinned.target_weights))


def _assign_every_cell(
    base: Series, rows: np.ndarray, refit: Som, axes: np.ndarray, progress: Progress
) -> np.ndarray:
    """The cluster of every base point in a `refit`, from its series on the resampled `rows`."""
    prototypes = refit.maps.draw(refit.prototypes)
    directions, squares = refit.maps.directions(
        lambda spans: (prototypes[:, span] for span in spans), len(prototypes), SILENT
    )
    nearest = Nearest(product(directions, axes), squares)
    units = base.join(partial(_best_units, nearest, rows), progress)
    return refit.assignment.unit_clusters[units]


def _best_units(nearest: Nearest, rows: np.ndarray, block: Stored) -> np.ndarray:
    return nearest(unit_rows(block.unit_columns(), rows).T, 1.0)

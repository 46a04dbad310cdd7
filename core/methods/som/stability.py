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
from .embedding import AllAlike
from .maps import CorrelationMaps, Nearest
from .organise import Som, organise
from .thinned import CELLS, FEWEST_DATES, Thinned, unit_rows

STABLE_PERCENT = 60
DIMENSIONS = 80


@dataclass(frozen=True, eq=False)
class Stability:
    """Percentages, which are NaN where they were not measured.

    percent: (clusters,).
    cell_percent: (base points,), of the refits in which each was in its region's successor.
    """

    percent: np.ndarray
    cell_percent: np.ndarray

    @property
    def measured(self) -> bool:
        """Whether there were any refits."""
        return not np.isnan(self.percent).all()


def unstable(percent: np.ndarray) -> np.ndarray:
    """Flags the regions that do not hold. One that was not measured is not flagged.

    >>> unstable(np.array([59.4, 59.6, np.nan])).tolist()
    [True, False, False]
    """
    return percent.round() < STABLE_PERCENT  # as it is shown


def stability(
    som: Som,
    resamples: int,
    each_cell: bool = False,
    progress: Progress = SILENT,
) -> Stability:
    """Train and cluster again on dates drawn in blocks of two years, and see what stays together.

    A region's stability is the mean of its `overlaps` over the refits. These use the batch engine,
    a `Thinned` grid, and the leading `DIMENSIONS` of the maps. A record of under `FEWEST_DATES`
    dates gets none.

    each_cell: whether to assign every base point in each refit, for `cell_percent`.
    """
    found, maps, settings = som.assignment, som.maps, som.settings
    total, stays = np.zeros(found.count), np.zeros(maps.base.size)
    if not resamples or maps.base.date_count < FEWEST_DATES:
        return Stability(total * np.nan, stays * np.nan)
    thinned = Thinned.of(maps, found, max(CELLS, 3 * found.lattice.units))
    regions, random = found.clusters[thinned.columns], np.random.default_rng(settings.seed)
    draws = block_bootstrap(maps.base.timeline, resamples, settings.seed)
    for number, rows in enumerate(progress.each(list(draws))):
        base, target = thinned.on(rows)
        axes = _leading_axes(target, thinned.target_weights, random)
        own = replace(settings, engine="batch", seed=settings.seed + 1 + number)
        try:
            again = organise(reduced(maps.base, thinned, axes, base, target), own, progress.still())
        except AllAlike:  # these years lack all that told the regions apart
            continue
        shares = overlaps(regions, again.assignment.clusters, thinned.weights, found.count)
        total += shares.max(axis=1)
        if each_cell:
            assign = partial(_units, _nearest(again, axes), rows)
            after = again.assignment.unit_clusters[maps.base.join(assign, progress.still())]
            stays += after == shares.argmax(axis=1)[found.clusters]
    percent = np.where(found.hits > 0, 100 * total / resamples, np.nan)
    return Stability(percent, stays * (100 / resamples if each_cell else np.nan))


def overlaps(before: np.ndarray, after: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """(count, count): the weight that two regions share, over that of the larger of the two.

    So a region scores low if it is split, and also if it is swallowed by another:

    >>> overlaps(np.array([0, 0, 0, 1]), np.zeros(4, int), np.ones(4), 2).tolist()
    [[0.75, 0.0], [0.25, 0.0]]
    """
    shared = np.bincount(before * count + after, weights, count**2).reshape(count, count)
    return safe_divide(shared, np.maximum(shared.sum(axis=1)[:, None], shared.sum(axis=0)), 0.0)


def _leading_axes(
    values: np.ndarray, weights: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Orthonormal rows, (at most `DIMENSIONS`, dates), that about span the leading components."""
    from scipy.linalg import qr

    if len(values) <= DIMENSIONS:
        return np.eye(len(values), dtype=np.float32)
    axes = random.standard_normal((DIMENSIONS, len(values)), np.float32)
    for _ in range(2):
        grown = product(product(axes, values) * weights.astype(np.float32), values.T)
        axes = qr(grown.T, mode="economic")[0].T
    return axes


def reduced(
    whole: Series, thinned: Thinned, axes: np.ndarray, base: np.ndarray, target: np.ndarray
) -> CorrelationMaps:
    """The maps of unit series, with their parts along the `axes` in place of dates."""

    def stored(values: np.ndarray, weights: np.ndarray) -> Series:
        cells = np.zeros(len(weights), int)  # they are never drawn on a grid
        block = Centred(cells, product(axes, values), None, np.ones(len(cells)))
        series = Series.collect(whole.field, Timeline.undated(len(axes)), [block])
        return replace(series, weights=weights)

    first = stored(base, thinned.weights)
    return CorrelationMaps(
        first, first if target is base else stored(target, thinned.target_weights)
    )


def _nearest(refit: Som, axes: np.ndarray) -> Nearest:
    """Finds the refit's unit for any cell's unit series on the resampled dates."""
    prototypes, count = refit.maps.draw(refit.prototypes), len(refit.prototypes)
    directions, squares = refit.maps.directions(
        lambda spans: (prototypes[:, span] for span in spans), count, SILENT
    )
    return Nearest(product(directions, axes), squares)


def _units(nearest: Nearest, rows: np.ndarray, block: Stored) -> np.ndarray:
    return nearest(unit_rows(block.unit_columns(), rows).T, 1.0)

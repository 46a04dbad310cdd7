"""Each base point's place on a trained map."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.blocks import BLOCK_VALUES, chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide, triangular_product
from ...runtime.progress import Progress
from ...runtime.stored import Stored
from .embedding import Embedding, Points
from .maps import CorrelationMaps, Nearest, group_sums


class Placed(NamedTuple):
    """Per base point: its best and second-best unit, and its distance from the best.

    unit_means: (units, dates), as `CorrelationMaps.group_means` gives them.
    """

    units: np.ndarray
    runners_up: np.ndarray
    errors: np.ndarray
    unit_means: np.ndarray


def place_embedded(
    maps: CorrelationMaps, embedding: Embedding, points: np.ndarray, progress: Progress
) -> Placed:
    """For an `embedding` of every base point, with the prototypes at these `points`."""
    # Assigned as a comparison will assign, so that a stack agrees with its own SOM everywhere.
    units = maps.best_units_of(embedding.vectors(points), progress.part(0, 0.5))
    nearest = Nearest(points, column_squares(points.T))

    def measured(block: Points) -> np.ndarray:
        span, own = block
        errors = np.sqrt(column_squares((own - points[units[span]]).T))
        return np.array([errors, nearest(own, embedding.longest, barred=units[span])])

    errors, second = embedding.join(measured, progress.part(0.5, 0.8))
    means = maps.group_means(units, len(points), progress.part(0.8, 1))
    return Placed(units, second.astype(int), errors, means)


def place_all(
    maps: CorrelationMaps, root: np.ndarray, prototypes: np.ndarray, progress: Progress
) -> Placed:
    """The same in one pass, for base points that were not embedded. No map is drawn.

    root: (dates, dimensions), such that the maps of vectors z and p are |(z - p) root| apart.
    prototypes: (units, dates).
    """
    from scipy.linalg import qr

    points, weights, count = product(prototypes, root), maps.weights, len(prototypes)
    nearest = Nearest(product(points, root.T), column_squares(points.T))
    # A triangular root gives the same distances in half the time.
    upper = np.zeros((len(root), len(root)), np.float32)
    upper[: root.shape[1]] = progress.wait_for(lambda: qr(root.T.astype(np.float32), mode="r")[0])
    single = prototypes.astype(np.float32)

    def placed(block: Stored) -> tuple[np.ndarray, np.ndarray]:
        unit, own = block.unit_columns(), weights[block.span]
        found, sums = np.empty((3, len(own))), np.zeros(single.shape)
        for run in chunk_slices(len(own), count, BLOCK_VALUES):
            rows = np.ascontiguousarray(unit[:, run].T)
            best, second = nearest.best_two(rows, 1.0)
            sums += group_sums(rows, best, own[run], count)
            rows -= single[best]
            apart = triangular_product(upper, rows.T)
            found[:, run] = best, second, np.sqrt(np.einsum("ij,ij->j", apart, apart))
        return found, sums

    found, sums = maps.base.join_and_sum(placed, progress)
    units, second = found[:2].astype(int)
    means = safe_divide(sums, np.bincount(units, weights, count)[:, None])
    return Placed(units, second, found[2], means)

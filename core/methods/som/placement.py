"""Finding each base point's best matching unit on a trained map, and its distance from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.blocks import BLOCK_VALUES, chunk_slices
from ...runtime.linalg import (
    column_products,
    column_squares,
    product,
    safe_divide,
    triangular_product,
)
from ...runtime.progress import Progress
from ...runtime.stored import Stored
from .embedding import Embedding, Points
from .maps import CorrelationMaps
from .nearest import Nearest, group_sums


class Placement(NamedTuple):
    """Where the base points lie on a trained map.

    units, second_units: (base points,), the best and the second-best matching unit.
    errors: (base points,), the distance of each map from the prototype of its best unit.
    unit_means: (units, dates), as `CorrelationMaps.group_means` gives them.
    """

    units: np.ndarray
    second_units: np.ndarray
    errors: np.ndarray
    unit_means: np.ndarray


def place_embedded(
    maps: CorrelationMaps, embedding: Embedding, prototypes: np.ndarray, progress: Progress
) -> Placement:
    """Place base points that are all in the `embedding`.

    prototypes: (units, dimensions), in the embedding.
    """
    # Assigned as a comparison will assign, so that a stack agrees with its own SOM everywhere.
    units = maps.best_units_of_vectors(embedding.vectors(prototypes), progress.part(0, 0.5))
    nearest = Nearest.of_points(prototypes)

    def errors_and_second_units(block: Points) -> np.ndarray:
        span, points = block
        best = units[span]
        errors = np.sqrt(column_squares((points - prototypes[best]).T))
        second = nearest(points, embedding.longest, excluded=best)
        return np.array([errors, second])

    errors, second_units = embedding.join(errors_and_second_units, progress.part(0.5, 0.8))
    unit_means = maps.group_means(units, len(prototypes), progress.part(0.8, 1))
    return Placement(units, second_units.astype(int), errors, unit_means)


def place_unembedded(
    maps: CorrelationMaps, root: np.ndarray, prototypes: np.ndarray, progress: Progress
) -> Placement:
    """Place base points of which only a sample was embedded, in one pass and with no map drawn.

    root: (dates, dimensions), such that the maps of vectors z and p are |(z - p) root| apart.
    prototypes: (units, dates), as vectors of dates.
    """
    weights = maps.weights
    unit_count = len(prototypes)
    points = product(prototypes, root)
    nearest = Nearest(product(points, root.T), column_squares(points.T))
    triangular_root = _triangular_root(root, progress)
    prototypes32 = prototypes.astype(np.float32)

    def place_block(block: Stored) -> tuple[np.ndarray, np.ndarray]:
        """The best units, second units and errors as three rows; and each unit's Σ w z."""
        series = block.unit_columns()
        block_weights = weights[block.span]
        measures = np.empty((3, len(block_weights)))
        sums = np.zeros(prototypes32.shape)
        for chunk in chunk_slices(len(block_weights), unit_count, BLOCK_VALUES):
            vectors = np.ascontiguousarray(series[:, chunk].T)
            best, second = nearest.best_two(vectors, 1.0)
            sums += group_sums(vectors, best, block_weights[chunk], unit_count)
            vectors -= prototypes32[best]
            offsets = triangular_product(triangular_root, vectors.T)
            errors = np.sqrt(column_products(offsets, offsets))
            measures[:, chunk] = (best, second, errors)
        return measures, sums

    measures, sums = maps.base.join_and_sum(place_block, progress)
    units, second_units = measures[:2].astype(int)
    unit_weights = np.bincount(units, weights, unit_count)
    unit_means = safe_divide(sums, unit_weights[:, None])
    return Placement(units, second_units, measures[2], unit_means)


def _triangular_root(root: np.ndarray, progress: Progress) -> np.ndarray:
    """An upper triangular U, (dates, dates), with |U v| = |v root|, in half the time."""
    from scipy.linalg import qr

    dates, dimensions = root.shape
    upper = np.zeros((dates, dates), np.float32)
    upper[:dimensions] = progress.wait_for(lambda: qr(root.T.astype(np.float32), mode="r")[0])
    return upper

"""A decomposition's data in many resamples at once.

A resample that draws date t cₜ times is the series with its rows weighted by dₜ = sqrt(cₜ). So one
product with the cells serves all resamples, and their dates × dates matrices are D G D.
"""

from __future__ import annotations

from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np

from ..runtime.blocks import BLOCK_VALUES, chunk_slices, join_arrays
from ..runtime.linalg import half_gram, mirrored, product, safe_divide
from ..runtime.progress import Progress
from ..runtime.stored import Stored
from ..series import Series
from .covariance import MOST_DATES_HELD

_LANCZOS_STEPS = 24
_WARM_STEPS = 12  # as exact on SST and pressure, when started from the last leading vectors
_WARM_VECTORS = 4
SPENT_IN_REFITS = 1e-4  # as `modes.SPENT`, for sums that are kept in single precision


class Thinned(NamedTuple):
    """Some columns of a series, float32 (dates, cells), scaled to a weighted variance of 1."""

    values: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, series: Series, most: int, progress: Progress) -> Thinned:
        """At most `most` columns, spread evenly."""
        columns = spread_over(series.size, most)
        weights = series.weights[columns] / series.weights[columns].sum()
        scales = series.scales[columns]
        factors = scales / np.sqrt((weights * scales**2 * series.squares[columns]).sum())

        def chosen(block: Stored) -> np.ndarray:
            own, values = block.select_columns(columns)
            return (values * factors[own]).astype(np.float32)

        return cls(join_arrays(series.map(chosen, progress), len(columns)), weights)

    def fewer(self, most: int) -> Thinned:
        """Thinned further."""
        columns = spread_over(len(self.weights), most)
        return Thinned(self.values[:, columns], self.weights[columns])


def spread_over(size: int, most: int) -> np.ndarray:
    """One place from each of `most` equal runs, at random so as not to line up in the grid."""
    if size <= most:
        return np.arange(size)
    edges = np.arange(most + 1) * size // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


class Refits:
    """The state of a sequential decomposition in each resample of the `cells`' dates.

    Arrays have the resamples first. A refit's component is held as the series that its cell weights
    give on the whole record, so that it can be compared with the original.

    roots: d, (resamples, dates). found: each component so far, (resamples, dates).
    """

    def __init__(self, cells: Thinned, rows: np.ndarray, progress: Progress) -> None:
        self.cells, self.progress = cells, progress
        counts = [np.bincount(own, minlength=len(cells.values)) for own in rows]
        self.roots = np.sqrt(counts)
        self.found: list[np.ndarray] = []
        # Orthonormal in each resample; the first takes out its mean.
        self._basis = _unit(self.roots)[:, None]
        self._gram: np.ndarray | None = None
        self._warm_start: np.ndarray | None = None

    def left(self, vectors: np.ndarray) -> np.ndarray:
        """Weighted `vectors`, (resamples, dates), less the mean and the components so far."""
        along = self._basis @ vectors[:, :, None]
        return vectors - (along.transpose(0, 2, 1) @ self._basis)[:, 0]

    def along(self, vectors: np.ndarray) -> np.ndarray:
        """(resamples, cells): the product of weighted `vectors` with each weighted cell."""
        return product((vectors * self.roots).astype(np.float32), self.cells.values)

    def made_of(self, factors: np.ndarray) -> np.ndarray:
        """(resamples, dates): the sums of the cells times `factors`, on the whole record."""
        return product(factors.astype(np.float32), self.cells.values.T).astype(np.float64)

    def add(self, whole: np.ndarray) -> np.ndarray:
        """Take these series as the next components, and give them as weighted unit vectors."""
        self.found.append(whole)
        unit = _unit(self.left(whole * self.roots))
        self._basis = np.concatenate([self._basis, unit[:, None]], axis=1)
        return unit

    def squares(self) -> np.ndarray:
        """(resamples, cells): each cell's sum of squares about its mean."""
        counts, sums = (self.roots**2).astype(np.float32), 0.0
        for rows in chunk_slices(len(self.cells.values), len(self.cells.weights)):
            sums = sums + product(counts[:, rows], self.cells.values[rows] ** 2)
        return sums - self.along(self._basis[:, 0]) ** 2

    def times_gram(self, vectors: np.ndarray) -> np.ndarray:
        """G D v for weighted `vectors` v: the series that regression on them gives."""
        values, weights = self.cells
        if len(values) > MOST_DATES_HELD:
            return self.made_of(self.along(vectors) * weights)
        if self._gram is None:
            roots = np.sqrt(weights).astype(np.float32)
            spans = chunk_slices(len(weights), len(values), BLOCK_VALUES)
            self._gram = mirrored(reduce(iadd, (half_gram(values[:, s] * roots[s]) for s in spans)))
        return product((vectors * self.roots).astype(np.float32), self._gram).astype(np.float64)

    def leading(self) -> np.ndarray:
        """The leading eigenvector of what is left in each resample, by Lanczos iteration."""
        count, dates = self.roots.shape
        start = _unit(np.random.default_rng(0).standard_normal(self.roots.shape) * self.roots)
        steps = min(_LANCZOS_STEPS if self._warm_start is None else _WARM_STEPS, dates)
        if self._warm_start is not None:
            start += self._warm_start
        vectors, small = np.zeros((count, steps, start.shape[1])), np.zeros((count, steps, steps))
        following = self.left(start)
        for step in range(steps):
            self.progress.check()
            vectors[:, step] = _unit(following)
            image = self.left(self.times_gram(vectors[:, step]) * self.roots)
            known = vectors[:, : step + 1]
            small[:, step, : step + 1] = along = (known @ image[:, :, None])[..., 0]
            following = image - (along[:, None] @ known)[:, 0]
            following *= _lengths(following) > 1e-4 * _lengths(image)  # else only rounding is left
        ritz = np.linalg.eigh(small)[1][:, :, -_WARM_VECTORS:].transpose(0, 2, 1) @ vectors
        self._warm_start = ritz.sum(axis=1)
        return _unit(ritz[:, -1])


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def _unit(rows: np.ndarray) -> np.ndarray:
    return safe_divide(rows, _lengths(rows), 0.0)

"""A decomposition's data in many resamples at once.

A resample that draws date t cₜ times is the series with its rows weighted by dₜ = sqrt(cₜ). So one
product with the cells serves all resamples, and their dates × dates matrices are D G D, with
D = diag(d). Here a *weighted* vector is one that has been multiplied by d.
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
from ..stats.sampling import stratified_sample
from .covariance import MOST_DATES_HELD

SPENT_SHARE_IN_REFITS = 1e-4  # as `modes.SPENT_SHARE`, for sums that are kept in float32
_FEWEST_CELLS = 200
_LANCZOS_STEPS = 24
_WARM_STEPS = 12  # as exact on SST and pressure, when started from the last leading vectors
_WARM_VECTORS = 4
_LANCZOS_ROUNDING = 1e-4  # a new direction that is relatively shorter is only rounding error


def cell_limit(most_cells: int, most_values: int, date_count: int) -> int:
    """How many cells a refit may use: `most_cells`, or fewer if the record is long.

    The limits are fixed, so that the memory budget changes no result.
    """
    return min(most_cells, max(most_values // date_count, _FEWEST_CELLS))


class ThinnedCells(NamedTuple):
    """An evenly spread sample of a series' columns.

    values: float32 (dates, cells), all scaled by one factor to a weighted sum of squares of 1.
    weights: (cells,), their shares of the weight.
    """

    values: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, series: Series, most: int, progress: Progress) -> ThinnedCells:
        """Read at most `most` columns of a `series`."""
        columns = stratified_sample(series.size, most)
        weights = series.weights[columns]
        weights = weights / weights.sum()
        scales = series.scales[columns]
        weighted_squares = weights * scales**2 * series.squares[columns]
        factors = scales / np.sqrt(weighted_squares.sum())

        def scaled_columns(block: Stored) -> np.ndarray:
            in_block, values = block.select_columns(columns)
            return (values * factors[in_block]).astype(np.float32)

        values = join_arrays(series.map(scaled_columns, progress), len(columns))
        return cls(values, weights)

    def fewer(self, most: int) -> ThinnedCells:
        """At most `most` of these cells, with their values and weights unchanged."""
        columns = stratified_sample(len(self.weights), most)
        return ThinnedCells(self.values[:, columns], self.weights[columns])


class Refits:
    """The state of a sequential decomposition in each resample of the `cells`' dates.

    Every array has the resamples first. A refit's component is stored as the series that its cell
    weights give on the whole record, so that it can be compared with the original.

    rows: (resamples, any), the dates that each resample draws.
    root_counts: d, (resamples, dates).
    components: those so far, each (resamples, dates).
    """

    def __init__(self, cells: ThinnedCells, rows: np.ndarray, progress: Progress) -> None:
        self.cells = cells
        self.progress = progress
        date_count = len(cells.values)
        counts = [np.bincount(drawn, minlength=date_count) for drawn in rows]
        self.root_counts = np.sqrt(counts)
        self.components: list[np.ndarray] = []
        # (resamples, vectors, dates), orthonormal in each resample. The first removes the mean.
        self._basis = _unit_rows(self.root_counts)[:, None]
        self._gram: np.ndarray | None = None
        self._warm_start: np.ndarray | None = None

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """The products of weighted `vectors` with each weighted cell, (resamples, cells)."""
        twice_weighted = (vectors * self.root_counts).astype(np.float32)
        return product(twice_weighted, self.cells.values)

    def combine_cells(self, factors: np.ndarray) -> np.ndarray:
        """The sums of the cells times `factors` on the whole record, (resamples, dates)."""
        sums = product(factors.astype(np.float32), self.cells.values.T)
        return sums.astype(np.float64)

    def add_component(self, components: np.ndarray) -> np.ndarray:
        """Take a series of the whole record as each resample's next component.

        Returns their weighted residuals at unit length, (resamples, dates).
        """
        self.components.append(components)
        residuals = self._residuals(components * self.root_counts)
        unit_vectors = _unit_rows(residuals)
        self._basis = np.concatenate([self._basis, unit_vectors[:, None]], axis=1)
        return unit_vectors

    def squares(self) -> np.ndarray:
        """Each cell's sum of squares about its mean in each resample, (resamples, cells)."""
        values = self.cells.values
        date_count, cell_count = values.shape
        counts = (self.root_counts**2).astype(np.float32)
        squares = 0.0
        for rows in chunk_slices(date_count, cell_count):
            squares = squares + product(counts[:, rows], values[rows] ** 2)
        constant = self._basis[:, 0]
        return squares - self.project(constant) ** 2

    def times_gram(self, vectors: np.ndarray) -> np.ndarray:
        """G D v for weighted `vectors` v: the series of their regression patterns, on all dates."""
        if len(self.cells.values) > MOST_DATES_HELD:
            patterns = self.project(vectors) * self.cells.weights
            return self.combine_cells(patterns)
        if self._gram is None:
            self._gram = _gram(self.cells)
        twice_weighted = (vectors * self.root_counts).astype(np.float32)
        return product(twice_weighted, self._gram).astype(np.float64)

    def leading_vectors(self) -> np.ndarray:
        """The leading eigenvector of each resample's residuals, weighted and of unit length.

        The Lanczos iteration is written out, as scipy's cannot advance many matrices by one
        product. After the first component it starts near the last leading vectors.
        """
        noise = np.random.default_rng(0).standard_normal(self.root_counts.shape)
        start = _unit_rows(noise * self.root_counts)
        steps = _LANCZOS_STEPS
        if self._warm_start is not None:
            start += self._warm_start
            steps = _WARM_STEPS
        lanczos_vectors, reduced_matrices = self._lanczos(start, min(steps, start.shape[1]))

        _, eigenvectors = np.linalg.eigh(reduced_matrices)  # by rising eigenvalue
        leading = eigenvectors[:, :, -_WARM_VECTORS:].transpose(0, 2, 1)
        ritz_vectors = leading @ lanczos_vectors
        self._warm_start = ritz_vectors.sum(axis=1)
        return _unit_rows(ritz_vectors[:, -1])

    def _lanczos(self, start: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Orthonormal vectors V, (resamples, steps, dates), and the lower triangle of V A Vᵀ.

        A is the residuals' Gram matrix in each resample, and V spans the `start` times its powers.
        """
        resample_count, date_count = start.shape
        vectors = np.zeros((resample_count, steps, date_count))
        reduced = np.zeros((resample_count, steps, steps))
        direction = self._residuals(start)
        for step in range(steps):
            self.progress.check()
            vectors[:, step] = _unit_rows(direction)
            multiplied = self._times_residual_gram(vectors[:, step])

            # The next direction is the part of that product which the vectors so far lack.
            earlier = vectors[:, : step + 1]
            coefficients = (earlier @ multiplied[:, :, None])[..., 0]
            reduced[:, step, : step + 1] = coefficients
            fitted = coefficients[:, None] @ earlier
            direction = multiplied - fitted[:, 0]
            rounding = _LANCZOS_ROUNDING * _row_lengths(multiplied)
            is_new = _row_lengths(direction) > rounding
            direction *= is_new
        return vectors, reduced

    def _times_residual_gram(self, vectors: np.ndarray) -> np.ndarray:
        """A v, for weighted `vectors` v that are free of the mean and the components so far."""
        weighted = self.times_gram(vectors) * self.root_counts
        return self._residuals(weighted)

    def _residuals(self, vectors: np.ndarray) -> np.ndarray:
        """Weighted `vectors`, (resamples, dates), less the mean and the components so far."""
        coefficients = self._basis @ vectors[:, :, None]
        fitted = coefficients.transpose(0, 2, 1) @ self._basis
        return vectors - fitted[:, 0]


def _gram(cells: ThinnedCells) -> np.ndarray:
    """G = X diag(w) Xᵀ in float32, summed by chunks of cells so that X is not copied whole."""
    values, weights = cells
    roots = np.sqrt(weights).astype(np.float32)
    chunks = chunk_slices(len(weights), len(values), BLOCK_VALUES)
    triangles = (half_gram(values[:, chunk] * roots[chunk]) for chunk in chunks)
    return mirrored(reduce(iadd, triangles))


def _row_lengths(rows: np.ndarray) -> np.ndarray:
    """The length of each row, as a column."""
    squares = np.einsum("ij,ij->i", rows, rows)
    return np.sqrt(squares)[:, None]


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    return safe_divide(rows, _row_lengths(rows), 0.0)

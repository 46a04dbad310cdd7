"""Iterated EOF reconstruction (Beckers and Rixen 2003), with the weak modes damped.

Let X be the values, (dates, cells), U the k leading eigenvectors of X Xᵀ, (k, dates), and λ their
eigenvalues. The gaps of X take the values of

    Uᵀ diag(s) U X,    sⱼ = 1 - λₖ₊₁ / λⱼ,

and this is repeated until they settle. Without the damping s, a mode that barely stands out would
be copied into the gaps in full, and would then stand out because it had been.

A month's mean over the years that a cell happens to have is not its mean over all years, and in a
short record that error hides much of a pattern. So the seasonal means are rows of U too, fixed and
all but undamped, and the eigenvectors are those of what they leave.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import column_squares, eigen, product, safe_divide
from ..runtime.progress import SILENT, Progress

_SPARE_VECTORS = 6  # carried beyond the k modes, which makes those converge sooner
_WARM_UP_STEPS = 2  # of subspace iteration, after random vectors are added
_SMALLEST_FACTOR = 1e-6  # s is above 0, as a cell's equations divide by it
_LARGEST_FACTOR = 0.999  # s is under 1, so that they have one solution on however few dates
_RESIDUAL_TOLERANCE = 1e-4  # of those equations, for a cell of unit length


class Convergence(NamedTuple):
    """When to stop: once the gaps' r.m.s. change is within `tolerance`, or after `most_rounds`."""

    tolerance: float
    most_rounds: int


@dataclass(frozen=True, eq=False)
class TemporalModes:
    """The modes in time from which gaps are filled.

    vectors: U, (rows, dates), in float32.
    damping: s, (rows,).
    season_count: how many of the first rows stand for seasonal means. The rest are eigenvectors.
    """

    vectors: np.ndarray
    damping: np.ndarray
    season_count: int = 0

    @classmethod
    def none(cls, dates: int) -> TemporalModes:
        """Make an empty set of modes, whose estimate is zero everywhere."""
        return cls(np.empty((0, dates), np.float32), np.empty(0))

    @property
    def count(self) -> int:
        """The number of eigenvectors, k."""
        return len(self.damping) - self.season_count

    def estimate(
        self, values: np.ndarray, gaps: np.ndarray, progress: Progress = SILENT
    ) -> np.ndarray:
        """Find where the iteration would settle for any cells, with these modes fixed.

        For a cell x that is Uᵀa, with the amplitudes a of a ridge regression. They minimise

            Σ (x - Uᵀa)² over the cell's observed dates  +  Σ aⱼ² (1 / sⱼ - 1).

        values: centred, (dates, cells), with zero where the flags `gaps` are set.

        The result is (dates, cells), on the observed dates too.

        >>> modes = TemporalModes(np.float32([[0.5, -0.5, 0.5, -0.5]]), np.array([1.0]))
        >>> cell = np.array([[3.0], [-3], [3], [0]])
        >>> modes.estimate(cell, cell == 0)[:, 0].round(4).tolist()
        [3.0, -3.0, 3.0, -3.0]
        """
        lengths = np.sqrt(column_squares(values))
        inverse_lengths = safe_divide(np.ones(1), lengths, 0.0)
        unit_values = (values * inverse_lengths).astype(np.float32)
        ridge = (1 / self.damping - 1).astype(np.float32)
        amplitudes = _ridge_amplitudes(self.vectors, ridge[:, None], unit_values, gaps, progress)
        return product(self.vectors.T, amplitudes) * lengths


def _ridge_amplitudes(
    vectors: np.ndarray, ridge: np.ndarray, values: np.ndarray, gaps: np.ndarray, progress: Progress
) -> np.ndarray:
    """Solve A a = U x for every cell x at once, where A = U diag(observed) Uᵀ + diag(ridge).

    The method is conjugate gradients, preconditioned by the diagonal of A. Each cell has a
    different A, which is never formed.

    vectors: U, (rows, dates).
    ridge: (rows, 1).
    values: (dates, cells), each cell of unit length, with zero in its `gaps`.
    """
    observed = (~gaps).astype(np.float32)
    diagonal = product(vectors**2, observed) + ridge
    residual = product(vectors, values)
    amplitudes = np.zeros_like(residual)
    direction = residual / diagonal
    squared_norm = (residual * direction).sum(axis=0)
    columns = np.arange(values.shape[1])

    for _ in range(2 * len(ridge)):
        progress.check()
        unsolved = squared_norm > _RESIDUAL_TOLERANCE**2
        if not unsolved.any():
            break
        if 2 * unsolved.sum() < len(unsolved):  # most cells are solved, so go on without them
            columns = columns[unsolved]
            squared_norm = squared_norm[unsolved]
            residual = residual.compress(unsolved, axis=1)
            direction = direction.compress(unsolved, axis=1)
            diagonal = diagonal.compress(unsolved, axis=1)
            observed = observed.compress(unsolved, axis=1)
            unsolved = unsolved[unsolved]

        # Go to the minimum along the direction p, for which A p is needed.
        direction_in_time = product(vectors.T, direction)
        direction_in_time *= observed
        image = product(vectors, direction_in_time) + ridge * direction
        curvature = (direction * image).sum(axis=0)
        step = safe_divide(squared_norm * unsolved, curvature, 0.0).astype(np.float32)
        amplitudes[:, columns] += step * direction
        residual -= step * image

        # The next direction is conjugate to all the earlier ones.
        previous_norm = squared_norm
        squared_norm = (residual**2 / diagonal).sum(axis=0)
        carried_share = safe_divide(squared_norm, previous_norm, 0.0).astype(np.float32)
        direction = residual / diagonal + carried_share * direction
    return amplitudes


class Reconstruction:
    """The iteration at the top of this module, on a sample of cells.

    The eigenvectors get one step of subspace iteration in each round, which is enough as the
    values change little. So neither X Xᵀ nor its decomposition is needed, for any number of dates.

    values: X, float32 (dates, cells), of cells with like variance. Its gaps are filled in place.
    gaps: flags them.
    seasons: a number from 0 for each date. Dates with the same number share a mean.

    `rank` is the most eigenvectors that there can be beside the seasonal means.
    """

    def __init__(self, values: np.ndarray, gaps: np.ndarray, seasons: np.ndarray) -> None:
        date_count, cell_count = values.shape
        self.values = values
        self._gaps = gaps.astype(np.float32)
        self._season_vectors = _season_vectors(seasons)
        self._eigenvectors = np.empty((0, date_count), np.float32)
        self._generator = np.random.default_rng(0)
        self.rank = min(date_count - len(self._season_vectors), cell_count)

    def settle(self, count: int, convergence: Convergence, progress: Progress) -> TemporalModes:
        """Iterate with `count` modes, from the present values and eigenvectors."""
        self._resize(min(count + _SPARE_VECTORS, self.rank))
        season_count = len(self._season_vectors)
        season_damping = np.full(season_count, _LARGEST_FACTOR)
        settled_squares = convergence.tolerance**2 * self._gaps.sum(dtype=np.float64)

        for _ in range(convergence.most_rounds):
            progress.check()
            eigenvalues, projections = self._rayleigh_ritz()
            damping = np.concatenate([season_damping, _damping(eigenvalues, count)])
            vectors = np.vstack([self._season_vectors, self._eigenvectors[:count]])
            season_projections = product(self._season_vectors, self.values)
            amplitudes = np.vstack([season_projections, projections[:count]])
            damped_vectors = vectors.T * damping.astype(np.float32)
            if self._refill(damped_vectors, amplitudes) <= settled_squares:
                break
            self._subspace_step(projections)
        return TemporalModes(vectors, damping, season_count)

    def _refill(self, damped_vectors: np.ndarray, amplitudes: np.ndarray) -> float:
        """Give the gaps the product of Uᵀ diag(s) and U X. Return the sum of squared changes."""
        change = product(damped_vectors, amplitudes)
        change -= self.values
        change *= self._gaps
        self.values += change
        return np.einsum("ij,ij->i", change, change).sum()

    def _resize(self, count: int) -> None:
        """Carry `count` vectors from here on. Any new ones start at random."""
        new_count = max(count - len(self._eigenvectors), 0)
        new_vectors = self._generator.standard_normal((new_count, len(self.values)))
        vectors = np.vstack([self._eigenvectors, new_vectors.astype(np.float32)])
        self._eigenvectors = vectors[:count]
        for _ in range(_WARM_UP_STEPS):
            projections = product(self._eigenvectors, self.values)
            self._subspace_step(projections)

    def _subspace_step(self, projections: np.ndarray) -> None:
        """Replace U by U X Xᵀ, made orthonormal and free of the seasonal means.

        projections: U X, (vectors, cells).
        """
        from scipy.linalg import qr

        images = product(projections, self.values.T)
        rows = np.vstack([self._season_vectors, images])
        orthonormal, _ = qr(rows.T, mode="economic", check_finite=False)
        season_count = len(self._season_vectors)
        self._eigenvectors = orthonormal.T[season_count:]

    def _rayleigh_ritz(self) -> tuple[np.ndarray, np.ndarray]:
        """Rotate the vectors into the best eigenvectors that they span. Return λ and U X."""
        projections = product(self._eigenvectors, self.values)
        gram = product(projections, projections.T).astype(np.float64)
        eigenvalues, rotation = eigen(gram, len(gram))
        rotation = rotation.astype(np.float32)
        self._eigenvectors = product(rotation, self._eigenvectors)
        return np.maximum(eigenvalues, 0), product(rotation, projections)


def _season_vectors(seasons: np.ndarray) -> np.ndarray:
    """Make a unit vector for each season that is constant on its dates, as (seasons, dates)."""
    numbers = np.arange(seasons.max() + 1)
    in_season = seasons == numbers[:, None]
    lengths = np.sqrt(in_season.sum(axis=1, keepdims=True))
    return (in_season / lengths).astype(np.float32)


def _damping(eigenvalues: np.ndarray, count: int) -> np.ndarray:
    """Work out sⱼ = 1 - λₖ₊₁ / λⱼ for the first k = `count` of the falling `eigenvalues`."""
    noise_shares = safe_divide(eigenvalues[count], eigenvalues[:count], 1.0)
    return np.clip(1 - noise_shares, _SMALLEST_FACTOR, _LARGEST_FACTOR)

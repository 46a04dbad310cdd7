"""Iterated EOF reconstruction (Beckers and Rixen 2003), with the weak modes damped.

With U the k leading eigenvectors of X Xᵀ, (k, dates), and λ their eigenvalues, the gaps of X take
the values of

    Uᵀ diag(s) U X,    sⱼ = 1 - λₖ₊₁ / λⱼ,

until they settle. Without s, a mode that barely stands out would be copied into the gaps in full,
and would then stand out because it had been.

A month's mean over the years that a cell happens to have is not its mean over all, and in a short
record that error hides much of a pattern. So the seasonal means are rows of U too, undamped and
fixed, and the eigenvectors are those of what they leave.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..runtime.linalg import column_squares, eigen, product, safe_divide
from ..runtime.progress import SILENT, Progress

_SPARE = 6  # vectors carried beyond the k modes, which make those converge sooner
_MOST_KEPT = 0.999  # of a mode, so that a cell's equations have one solution on however few dates
_SOLVED = 1e-4  # what may be left of a cell's equations


@dataclass(frozen=True, eq=False)
class TemporalModes:
    """U, (k, dates), in float32, and s, (k,). The first `fixed` stand for means."""

    vectors: np.ndarray
    kept: np.ndarray
    fixed: int = 0

    @classmethod
    def none(cls, dates: int) -> TemporalModes:
        """No modes, which estimate zero."""
        return cls(np.empty((0, dates), np.float32), np.empty(0))

    @property
    def count(self) -> int:
        """How many are eigenvectors."""
        return len(self.kept) - self.fixed

    def estimate(
        self, values: np.ndarray, gaps: np.ndarray, progress: Progress = SILENT
    ) -> np.ndarray:
        """Where the iteration settles for any centred cells, (dates, cells), with zero in `gaps`.

        That is Uᵀa, with the a that minimises Σ (x - Uᵀa)² over a cell's observed dates plus
        Σ aⱼ² (1 / sⱼ - 1). Conjugate gradients find it for all the cells at once.

        >>> modes = TemporalModes(np.float32([[0.5, -0.5, 0.5, -0.5]]), np.array([1.0]))
        >>> cell = np.array([[3.0], [-3], [3], [0]])
        >>> modes.estimate(cell, cell == 0)[:, 0].round(4).tolist()
        [3.0, -3.0, 3.0, -3.0]
        """
        sizes, seen = np.sqrt(column_squares(values)), (~gaps).astype(np.float32)
        unit = (values * safe_divide(np.ones(1), sizes, 0.0)).astype(np.float32)
        ridge = (1 / self.kept - 1).astype(np.float32)[:, None]
        diagonal = product(self.vectors**2, seen) + ridge
        left = product(self.vectors, unit)
        amounts, direction = np.zeros_like(left), left / diagonal
        size, active = (left * direction).sum(axis=0), np.arange(len(sizes))
        for _ in range(2 * len(ridge)):
            progress.check()
            if not (going := size > _SOLVED**2).any():
                break
            if 2 * going.sum() < len(going):
                parts = active, size, left, direction, diagonal, seen, going
                active, size, left, direction, diagonal, seen, going = (
                    part.compress(going, axis=-1) for part in parts
                )
            drawn = product(self.vectors.T, direction)
            drawn *= seen
            image = product(self.vectors, drawn) + ridge * direction
            step = safe_divide(size * going, (direction * image).sum(axis=0), 0.0).astype(
                np.float32
            )
            amounts[:, active] += step * direction
            left -= step * image
            before, size = size, (left**2 / diagonal).sum(axis=0)
            direction = (
                left / diagonal + safe_divide(size, before, 0.0).astype(np.float32) * direction
            )
        return product(self.vectors.T, amounts) * sizes


class Reconstruction:
    """Cells of like variance, float32 (dates, cells), whose `gaps` are filled in place.

    The eigenvectors come from one step of subspace iteration a round, which is enough as the
    values change little. So neither X Xᵀ nor its decomposition is needed, for any number of dates.

    seasons: a number from 0 for each date; dates with the same one share a mean.
    """

    def __init__(self, values: np.ndarray, gaps: np.ndarray, seasons: np.ndarray) -> None:
        self.values, self._gaps = values, gaps.astype(np.float32)
        self._vectors = np.empty((0, len(values)), np.float32)
        self._random = np.random.default_rng(0)
        members = seasons == np.arange(seasons.max() + 1)[:, None]
        self._fixed = (members / np.sqrt(members.sum(axis=1, keepdims=True))).astype(np.float32)
        self.rank = min(len(values) - len(members), values.shape[1])

    def settle(
        self, count: int, tolerance: float, rounds: int, progress: Progress
    ) -> TemporalModes:
        """Go on with `count` modes, until the gaps' r.m.s. change is under `tolerance`."""
        self._widen(min(count + _SPARE, self.rank))
        enough = tolerance**2 * self._gaps.sum(dtype=np.float64)
        for _ in range(rounds):
            progress.check()
            sizes, along = self._turn()
            kept = np.clip(1 - safe_divide(sizes[count], sizes[:count], 1.0), 1e-6, _MOST_KEPT)
            kept = np.concatenate([np.full(len(self._fixed), _MOST_KEPT), kept])
            vectors = np.vstack([self._fixed, self._vectors[:count]])
            amounts = np.vstack([product(self._fixed, self.values), along[:count]])
            change = product(vectors.T * kept.astype(np.float32), amounts)
            change -= self.values
            change *= self._gaps
            self.values += change
            if np.einsum("ij,ij->i", change, change).sum() <= enough:
                break
            self._advance(along)
        return TemporalModes(vectors, kept, len(self._fixed))

    def _widen(self, count: int) -> None:
        new = self._random.standard_normal((max(count - len(self._vectors), 0), len(self.values)))
        self._vectors = np.vstack([self._vectors, new.astype(np.float32)])[:count]
        for _ in range(2):
            self._advance(product(self._vectors, self.values))

    def _advance(self, along: np.ndarray) -> None:
        from scipy.linalg import qr

        images = np.vstack([self._fixed, product(along, self.values.T)])
        self._vectors = qr(images.T, mode="economic", check_finite=False)[0].T[len(self._fixed) :]

    def _turn(self) -> tuple[np.ndarray, np.ndarray]:
        """Turn the vectors into the best eigenvectors that they span. Gives λ and U X."""
        along = product(self._vectors, self.values)
        sizes, turn = eigen(product(along, along.T).astype(np.float64), len(along))
        self._vectors = product(turn.astype(np.float32), self._vectors)
        return np.maximum(sizes, 0), product(turn.astype(np.float32), along)

"""Correlation maps as points in at most `dates` dimensions, with exactly their distances.

The distance between two maps is |G^½ (z_i - z_j)| with G = Z diag(w) Z', so y_i = G^½ z_i serves
for all training.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ...decomposition.covariance import gram
from ...errors import TeleconnectError
from ...runtime import limits
from ...runtime.blocks import Blocks
from ...runtime.linalg import column_squares, eigen, product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...series import Series
from .lattice import Lattice
from .maps import CorrelationMaps

Points = tuple[slice, np.ndarray]  # base points, and their places (points, dimensions)
T = TypeVar("T")


class AllAlike(TeleconnectError):
    """The correlation maps do not differ."""


def check_dates(dates: int) -> None:
    """Refuse a series whose dates × dates matrix would be too large to decompose."""
    remedy = "Shorten the period, choose `months`, or use `aggregation`."
    limits.enforce(dates, limits.SOM_DATES, "dates for a SOM", remedy)


class Embedding(Blocks[Points]):
    """The points, less their weighted mean, in blocks of (base points, dimensions).

    With G = V Λ Vᵀ, base point i lies at Λ^½ Vᵀ (zᵢ - z̄). Eigenvalues under 1e-8 of the largest
    are left out. `longest` is the greatest distance of a point from the mean.

    The maps (1, -1, 0) and (-1, 1, 0) are √8 apart, and so are their points:

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> maps = CorrelationMaps.of(Series.from_array(np.column_stack([a, -a, b])))
    >>> first, second = Embedding(maps, SILENT).points(np.array([0, 1]))
    >>> round(float(((first - second) ** 2).sum()), 4)
    8.0
    """

    def __init__(self, maps: CorrelationMaps, progress: Progress) -> None:
        check_dates(maps.base.date_count)
        self.weights = maps.weights
        target = _unit_gram(maps.target, maps.target_weights, progress.part(0, 0.3))
        values, axes = eigen(target, len(target), progress)
        kept = values > 1e-8 * values[0]
        self._roots, self._axes = np.sqrt(values[kept]), _upright(axes[kept])
        self._mean = maps.group_means(np.zeros(len(self.weights), int), 1, progress.part(0.3, 0.5))
        del axes
        if maps.base is not maps.target:
            target = _unit_gram(maps.base, self.weights, progress.still())
        keep = maps.base.field.workspace.keep
        self._base_gram = keep(target)
        root, mean = self.root.astype(np.float32), self._mean.astype(np.float32)
        placed = maps.base.map(
            lambda b: (b.span, product(b.unit_columns().T - mean, root)), progress.part(0.5, 1)
        )
        self._blocks = [(span, keep(points)) for span, points in placed]
        self.longest = float(np.sqrt(self.join(lambda block: column_squares(block[1].T)).max()))
        if self.longest < 1e-5 * self._roots[0]:
            raise AllAlike(
                "Every cell has the same correlation map, so there is nothing to organise. "
                "Use a larger area."
            )

    @property
    def size(self) -> int:
        """The number of base points."""
        return len(self.weights)

    @property
    def root(self) -> np.ndarray:
        """V Λ^½, (dates, dimensions)."""
        return self._axes.T * self._roots

    def map(self, function: Callable[[Points], T], progress: Progress = SILENT) -> Iterator[T]:
        """`function` of each block of points."""
        return (function((span, fetch())) for span, fetch in progress.each(self._blocks))

    def points(self, chosen: np.ndarray) -> np.ndarray:
        """(chosen, dimensions): the places of these base points, which may repeat."""
        out = np.empty((len(chosen), len(self._roots)))
        for span, fetch in self._blocks:
            inside = (chosen >= span.start) & (chosen < span.stop)
            if inside.any():
                out[inside] = fetch()[chosen[inside] - span.start]
        return out

    def draw_base_points(self, count: int, draws: np.random.Generator) -> np.ndarray:
        """Numbers of random base points, with replacement, each as likely as its weight."""
        return draws.choice(len(self.weights), count, p=self.weights / self.weights.sum())

    def vectors(self, points: np.ndarray) -> np.ndarray:
        """The vectors of dates that stand for the maps at these points."""
        return product(points / self._roots, self._axes) + self._mean

    def _scatter(self) -> np.ndarray:
        spread = self._base_gram() / self.weights.sum() - self._mean.T * self._mean
        root = self.root
        return product(root.T, product(spread, root))

    def linear_start(self, lattice: Lattice, progress: Progress) -> np.ndarray:
        """Prototypes spread over the maps' first two principal components (appendix A.1.3).

        A unit starts at x √λ₁ e₁ + y √λ₂ e₂, with λ and e the points' weighted variances and
        principal axes. x runs from -1 to 1 along the lattice's longer side, and y across it. The
        result is (units, dimensions).
        """
        scatter = self._scatter()
        variances, directions = eigen(scatter, min(2, len(scatter)), progress)
        directions *= np.sign(_peaks(product(directions, self._axes)))
        places = lattice.positions - lattice.positions.mean(axis=0)
        places = safe_divide(places, np.abs(places).max(axis=0), 0.0)
        if lattice.rows > lattice.columns:  # the first component runs along the longer side
            places = places[:, ::-1]
        return product(places[:, : len(variances)] * np.sqrt(np.maximum(variances, 0)), directions)


def _unit_gram(series: Series, weights: np.ndarray, progress: Progress) -> np.ndarray:
    return gram(series, safe_divide(weights, series.squares, 0.0), progress)


def _peaks(rows: np.ndarray) -> np.ndarray:
    return np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)


def _upright(rows: np.ndarray) -> np.ndarray:
    """Eigenvectors with their arbitrary signs fixed."""
    return rows * np.sign(_peaks(rows))

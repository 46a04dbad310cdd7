"""Correlation maps as points in at most as many dimensions as dates, with exactly their distances.

The maps of base points i and j are Zᵀzᵢ and Zᵀzⱼ. With G = Z diag(w) Zᵀ, the weighted distance
between them is |G^½ (zᵢ - zⱼ)|. So the points G^½ zᵢ serve for all training, however many cells a
map has.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ...decomposition.covariance import gram
from ...decomposition.rotation import peak_signs
from ...errors import TeleconnectError
from ...runtime import limits
from ...runtime.blocks import Blocks
from ...runtime.linalg import column_squares, eigen, product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.stored import Stored
from ...series import Series
from .lattice import Lattice
from .maps import CorrelationMaps

Points = tuple[slice, np.ndarray]  # a span of base points, and their places (points, dimensions)
T = TypeVar("T")

_LEAST_EIGENVALUE = 1e-8  # as a share of the largest
_LEAST_SPREAD = 1e-5  # as a share of the largest eigenvalue's root; closer maps count as the same


class IdenticalMaps(TeleconnectError):
    """The correlation maps do not differ, so there is nothing to organise."""


def check_date_count(dates: int) -> None:
    """Refuse a series whose dates × dates matrix would be too large to decompose."""
    remedy = "Shorten the period, choose `months`, or use `aggregation`."
    limits.enforce(dates, limits.SOM_DATES, "dates for a SOM", remedy)


class Embedding(Blocks[Points]):
    """The points, less their weighted mean, in blocks of (base points, dimensions).

    With G = V Λ Vᵀ, base point i lies at Λ^½ Vᵀ (zᵢ - z̄). Eigenvalues under 1e-8 of the largest
    are left out.

    weights: the base points', with a mean of 1.
    longest: the greatest distance of a point from the mean.

    The maps (1, -1, 0) and (-1, 1, 0) are √8 apart, and so are their points:

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> maps = CorrelationMaps.of(Series.from_array(np.column_stack([a, -a, b])))
    >>> first, second = Embedding(maps, SILENT).points(np.array([0, 1]))
    >>> round(float(((first - second) ** 2).sum()), 4)
    8.0
    """

    def __init__(self, maps: CorrelationMaps, progress: Progress) -> None:
        check_date_count(maps.base.date_count)
        self.weights = maps.weights
        keep = maps.base.field.workspace.keep

        gram_matrix = _unit_gram(maps.target, maps.target_weights, progress.part(0, 0.3))
        self._root_eigenvalues, self._axes = _principal_axes(gram_matrix, progress)
        one_group = np.zeros(self.size, int)
        self._mean = maps.group_means(one_group, 1, progress.part(0.3, 0.5))
        # The linear start needs the same matrix of the base points.
        if maps.base is not maps.target:
            gram_matrix = _unit_gram(maps.base, self.weights, progress.still())
        self._base_gram = keep(gram_matrix)

        root = self.root.astype(np.float32)
        mean = self._mean.astype(np.float32)

        def embed(block: Stored) -> Points:
            return block.span, product(block.unit_columns().T - mean, root)

        embedded = maps.base.map(embed, progress.part(0.5, 1))
        self._blocks = [(span, keep(points)) for span, points in embedded]
        self.longest = float(np.sqrt(self.join(_squared_lengths).max()))
        if self.longest < _LEAST_SPREAD * self._root_eigenvalues[0]:
            raise IdenticalMaps(
                "Every cell has the same correlation map, so there is nothing to organise. "
                "Use a larger area."
            )

    @property
    def size(self) -> int:
        """The number of base points."""
        return len(self.weights)

    @property
    def root(self) -> np.ndarray:
        """V Λ^½, (dates, dimensions), which takes a vector of dates into the embedding."""
        return self._axes.T * self._root_eigenvalues

    def map(self, function: Callable[[Points], T], progress: Progress = SILENT) -> Iterator[T]:
        """Apply a `function` to each block of points in turn."""
        return (function((span, fetch())) for span, fetch in progress.each(self._blocks))

    def points(self, base_points: np.ndarray) -> np.ndarray:
        """The places, (base points, dimensions), of the base points with these numbers.

        The numbers may repeat.
        """
        places = np.empty((len(base_points), len(self._root_eigenvalues)))
        for span, fetch in self._blocks:
            in_block = (base_points >= span.start) & (base_points < span.stop)
            if in_block.any():
                rows = base_points[in_block] - span.start
                places[in_block] = fetch()[rows]
        return places

    def random_points(self, count: int, generator: np.random.Generator) -> np.ndarray:
        """The places of `count` base points, drawn with replacement in proportion to weight."""
        probabilities = self.weights / self.weights.sum()
        return self.points(generator.choice(self.size, count, p=probabilities))

    def vectors(self, points: np.ndarray) -> np.ndarray:
        """The vectors of dates, (k, dates), of the maps at these `points`, (k, dimensions)."""
        return product(points / self._root_eigenvalues, self._axes) + self._mean

    def linear_start(self, lattice: Lattice, progress: Progress) -> np.ndarray:
        """Prototypes spread over the maps' first two principal components (appendix A.1.3).

        A unit starts at x √λ₁ e₁ + y √λ₂ e₂, with λ and e the points' weighted variances and
        principal axes. x runs from -1 to 1 along the lattice's longer side, and y across it. The
        result is (units, dimensions).
        """
        covariance = self._covariance()
        count = min(2, len(covariance))
        variances, directions = eigen(covariance, count, progress)
        directions *= peak_signs(product(directions, self._axes))[:, None]
        deviations = np.sqrt(np.maximum(variances, 0))

        centred = lattice.positions - lattice.positions.mean(axis=0)
        positions = safe_divide(centred, np.abs(centred).max(axis=0), 0.0)
        if lattice.rows > lattice.columns:  # the first component runs along the longer side
            positions = positions[:, ::-1]
        return product(positions[:, :count] * deviations, directions)

    def _covariance(self) -> np.ndarray:
        """The weighted covariance of the points, (dimensions, dimensions)."""
        between_dates = self._base_gram() / self.weights.sum() - self._mean.T * self._mean
        root = self.root
        return product(root.T, product(between_dates, root))


def _unit_gram(series: Series, weights: np.ndarray, progress: Progress) -> np.ndarray:
    """Z diag(w) Zᵀ, (dates, dates), with Z the series at unit length."""
    return gram(series, safe_divide(weights, series.squares, 0.0), progress)


def _principal_axes(gram_matrix: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Λ^½, (dimensions,), and Vᵀ, (dimensions, dates), without the negligible eigenvalues."""
    eigenvalues, axes = eigen(gram_matrix, len(gram_matrix), progress)
    substantial = eigenvalues > _LEAST_EIGENVALUE * eigenvalues[0]
    axes = axes[substantial]
    axes *= peak_signs(axes)[:, None]  # an eigenvector's sign is arbitrary
    return np.sqrt(eigenvalues[substantial]), axes


def _squared_lengths(block: Points) -> np.ndarray:
    _, points = block
    return column_squares(points.T)

"""The two halves of an epoch: finding each point's nearest unit, and summing points by unit."""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import BLOCK_VALUES, chunk_slices
from ...runtime.linalg import column_squares, product

# Both are shares of the largest possible score.
_CLOSE_CALL = 2e-6  # two float32 scores within this may be in the wrong order
_TIE = 1e-11  # two float64 scores within this count as equal


class Nearest:
    """Finds the unit whose prototype is nearest to a point.

    Since |x - m|² = |x|² - 2 x·m + |m|², that is the unit with the greatest score x·m - |m|² / 2.
    Scores are float32, and close calls are settled in float64, so that the choice does not depend
    on how BLAS rounds. Of units that tie there, the first is chosen.

    directions: (units, dimensions), whose product with a point is x·m.
    squares: (units,), each prototype's |m|².
    """

    def __init__(self, directions: np.ndarray, squares: np.ndarray) -> None:
        self._directions = directions
        self._directions32 = directions.astype(np.float32)
        self._half_squares = squares / 2
        direction_squares = np.einsum("ij,ij->i", directions, directions)
        self._longest_direction = np.sqrt(direction_squares.max())

    @classmethod
    def of_points(cls, prototypes: np.ndarray) -> Nearest:
        """For prototypes, (units, dimensions), that lie in the same space as the points."""
        return cls(prototypes, column_squares(prototypes.T))

    def __call__(
        self, points: np.ndarray, longest_point: float, excluded: np.ndarray | None = None
    ) -> np.ndarray:
        """The nearest unit to each of the `points`, (points, dimensions).

        longest_point: a bound on the points' lengths, which sets the scale of rounding.
        excluded: (points,), for each a unit that it may not choose.
        """
        units = []
        for chunk in chunk_slices(len(points), len(self._half_squares), BLOCK_VALUES):
            chunk_excluded = None if excluded is None else excluded[chunk]
            best, _ = self.best_two(points[chunk], longest_point, chunk_excluded)
            units.append(best)
        return np.concatenate(units)

    def best_two(
        self, points: np.ndarray, longest_point: float, excluded: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nearest unit and the next, for one chunk of points.

        Only the nearest is settled in float64. The arguments are those of a call.
        """
        rows = np.arange(len(points))
        scores = product(points, self._directions32.T)
        scores -= self._half_squares.astype(np.float32)
        if excluded is not None:
            scores[rows, excluded] = -np.inf
        first = scores.argmax(axis=1)
        first_scores = scores[rows, first]
        scores[rows, first] = -np.inf
        second = scores.argmax(axis=1)
        leads = first_scores - scores[rows, second]

        largest_score = longest_point * self._longest_direction + self._half_squares.max()
        close = np.flatnonzero(leads <= _CLOSE_CALL * largest_score)
        exact = product(points[close].astype(np.float64), self._directions.T)
        exact -= self._half_squares
        if excluded is not None:
            exact[np.arange(len(close)), excluded[close]] = -np.inf
        tied = exact >= exact.max(axis=1, keepdims=True) - _TIE * largest_score
        best = first.copy()
        best[close] = tied.argmax(axis=1)
        return best, np.where(best == first, second, first)


def group_sums(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The weighted sum of the rows in each group, (count, columns), in float64.

    rows: (n, columns).
    groups, weights: (n,), with groups from 0 to `count` - 1.

    >>> group_sums(np.array([[1.0], [2], [3]]), np.array([0, 1, 0]), np.full(3, 2.0), 2).tolist()
    [[8.0], [4.0]]
    """
    from scipy.sparse import csc_matrix

    size = len(groups)
    column_starts = np.arange(size + 1)  # each column has one entry: a row's weight, at its group
    members = csc_matrix((weights, groups, column_starts), shape=(count, size))
    return members @ np.ascontiguousarray(rows, dtype=np.float64)

"""EOT in each resample of the dates, for the test of stability.

The exact search of `base_points` would be too slow to repeat so often. Here a thinned set of
candidate cells explains a thinned set of target cells, all in memory and in float32.
"""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, product, project_out, safe_divide
from ..runtime.progress import Progress
from ..series import Series
from ..stats.sampling import stratified_sample
from .refits import SPENT_SHARE_IN_REFITS, Refits, ThinnedCells, cell_limit

_MOST_CANDIDATES = 2500
_MOST_TARGETS = 4000
_MOST_VALUES = 1_750_000  # dates × cells, of the candidates or of the targets
_SCREENING_TARGETS = 500
_SHORTLIST = 128


def thinned_targets(target: Series, progress: Progress) -> ThinnedCells:
    """The cells of the field to explain that the refits use."""
    most = cell_limit(_MOST_TARGETS, _MOST_VALUES, target.date_count)
    return ThinnedCells.of(target, most, progress)


def refit_base_points(
    count: int, by_correlation: bool, targets: ThinnedCells, refits: Refits
) -> list[np.ndarray]:
    """The series of each resample's base points on the whole record, `count` × (resamples, dates).

    by_correlation: whether each target's residual is taken at unit length, as in `eot`.
    """
    most = cell_limit(_MOST_CANDIDATES, _MOST_VALUES, len(targets.values))
    candidates = refits.cells.fewer(most).values
    columns_by_resample = [
        _base_points(count, by_correlation, candidates, targets, root_counts.astype(np.float32))
        for root_counts in refits.progress.each(list(refits.root_counts))
    ]
    columns_by_component = zip(*columns_by_resample)
    return [candidates[:, columns].T.astype(np.float64) for columns in columns_by_component]


class _Resampled:
    """Some cells on the dates of one resample, and how much of each the base points leave.

    values: (drawn dates, cells), each row times the root of its count, and centred by the `basis`.
    """

    def __init__(self, values: np.ndarray, root_counts: np.ndarray, basis: np.ndarray) -> None:
        drawn = root_counts > 0
        self.values = project_out(basis, values[drawn] * root_counts[drawn, None])
        self._squares = column_squares(self.values)
        self._spent_squares = SPENT_SHARE_IN_REFITS * self._squares

    def residual_squares(self) -> np.ndarray:
        """The sum of squares of each cell's residual, or 0 where that is only rounding error."""
        return np.where(self._squares > self._spent_squares, self._squares, 0)

    def regress_out(self, unit_component: np.ndarray) -> np.ndarray:
        """Take a new component out of the sums of squares. Returns its product with each cell."""
        projections = product(unit_component, self.values)
        self._squares = self._squares - projections**2
        return projections


def _base_points(
    count: int,
    by_correlation: bool,
    candidates: np.ndarray,
    targets: ThinnedCells,
    root_counts: np.ndarray,
) -> list[int]:
    """The columns of the `candidates`, (dates, cells), that EOT takes in one resample.

    A few targets give a shortlist of the candidates. All the targets then decide among those, as
    rivals that are far apart can nearly tie.
    """
    constant = root_counts[root_counts > 0] / np.linalg.norm(root_counts)
    basis = constant[None]
    x = _Resampled(candidates, root_counts, basis)
    y = _Resampled(targets.values, root_counts, basis)
    screening = stratified_sample(len(targets.weights), _SCREENING_TARGETS)
    screening_products = product(x.values.T, y.values[:, screening])

    columns = []
    for _ in range(count):
        x_squares = x.residual_squares()
        weights = targets.weights
        if by_correlation:
            weights = safe_divide(weights, y.residual_squares(), 0.0)

        rough_scores = _scores(screening_products, weights[screening], x_squares)
        shortlist = np.argsort(-rough_scores, kind="stable")[:_SHORTLIST]
        residuals = project_out(basis, x.values[:, shortlist])
        scores = _scores(product(residuals.T, y.values), weights, x_squares[shortlist])
        best = scores.argmax()
        columns.append(int(shortlist[best]))

        component = residuals[:, best]
        length = np.linalg.norm(component)
        basis = np.vstack([basis, component / length if length else component])
        x_projections = x.regress_out(basis[-1])
        y_projections = y.regress_out(basis[-1])
        screening_products -= product(x_projections[:, None], y_projections[None, screening])
    return columns


def _scores(products: np.ndarray, weights: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Σ wⱼ (x·yⱼ)² / x·x for each candidate x, from the `products` x·yⱼ, (candidates, targets)."""
    explained = product(weights.astype(np.float32), np.square(products).T)
    return safe_divide(explained, squares, 0.0)

"""The fit behind one year's outlook. It sees the target only in its training years."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...runtime.linalg import column_squares, product, safe_divide
from ..coupled.canonical import canonical_pairs, eof_scores

FEWEST_TRAINING = 10
SPARE_YEARS = 5  # beyond one for each component
_RIDGE = 1e-12  # keeps a cell whose years cannot tell the regressors apart from stopping the run


def fewest_training(components: int) -> int:
    """The years that a fit on so many components needs."""
    return max(FEWEST_TRAINING, components + SPARE_YEARS)


@dataclass(frozen=True, eq=False)
class Fold:
    """Each cell is regressed on `design`, (training years, 1 + k), whose first column is 1.

    at: (1 + k,), the regressors that are expected in the year to predict.
    inner: as `design`, those expected in each training year if that year's target is unknown.
    """

    design: np.ndarray
    at: np.ndarray
    inner: np.ndarray

    @classmethod
    def regression(cls, scores: np.ndarray, at: np.ndarray) -> Fold:
        """On the predictor's `scores`, (training years, k), which are `at` in the year to predict.

        >>> fold = Fold.regression(np.arange(4.0)[:, None], np.array([5.0]))
        >>> fold.predict(np.array([[1.0], [3], [5], [7]]), None).round(6).tolist()
        [11.0]
        """
        mean = scores.mean(axis=0)
        sizes = np.sqrt(column_squares(scores - mean))
        design = _with_ones((scores - mean) / sizes)
        return cls(design, np.append(1, (at - mean) / sizes), design)

    @classmethod
    def canonical(cls, scores: np.ndarray, at: np.ndarray, target: np.ndarray, count: int) -> Fold:
        """On the target's canonical series, each expected to be ρ times the predictor's.

        scores, target: both fields' EOFs in the training years.
        """
        pairs = canonical_pairs(scores, target, count)
        series = product(target, pairs.right)
        inner = cls.regression(scores, at).left_out(series, None)
        expected = product(at, pairs.left) * pairs.strengths
        return cls(_with_ones(series), np.append(1, expected), _with_ones(inner))

    @property
    def reach(self) -> float:
        """How far out the year to predict lies, with 1 for the most extreme training year."""
        return float(safe_divide(np.abs(self.at), np.abs(self.design).max(axis=0), 0.0).max())

    @cached_property
    def _solver(self) -> np.ndarray:
        return np.linalg.pinv(self.design)

    @cached_property
    def weights(self) -> np.ndarray:
        """(training years,): the prediction of a cell with no gaps is this mix of its values."""
        return product(self.at, self._solver)

    @cached_property
    def _inner_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """E and p, such that `left_out` is E y - p y for a cell with no gaps."""
        hat, expected = product(self.design, self._solver), product(self.inner, self._solver)
        pull = safe_divide(np.diag(expected), 1 - np.diag(hat), 0.0)
        return expected + pull[:, None] * hat, pull

    @cached_property
    def _forms(self) -> tuple[np.ndarray, np.ndarray]:
        """What `agreement` applies to the values, and to their squares.

        E has the design's low rank, so it is A Qᵀ for an orthonormal basis Q of the design.
        """
        (mix, pull), basis = self._inner_parts, np.linalg.qr(self.design)[0]
        a = product(mix, basis)
        linear = np.vstack([basis.T, a.T, product(a.T, mix) - 2 * a.T * pull, self.weights])
        return linear.astype(np.float32), np.array([pull**0, -pull, pull**2], np.float32)

    def predict(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """(cells,) from `values`, (training years, cells), which are 0 where not `valid`."""
        if valid is None:
            return product(self.weights.astype(values.dtype), values)
        return product(self.at, fit(self.design, values, valid)[0])

    def left_out(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Each training year as predicted by the others, and 0 where it is not `valid`.

        Without year j the coefficients are b - (DᵀD)⁻¹ dⱼ eⱼ / (1 - hⱼ), for its residual e and
        leverage h, so no refit is needed.
        """
        if valid is None:
            mix, pull = self._inner_parts
            return product(mix, values) - pull[:, None] * values
        slopes, inverses = fit(self.design, values, valid)
        flat = inverses.reshape(len(inverses), -1).T
        leverage, pull = (product(_outer(d, self.design), flat) for d in (self.design, self.inner))
        errors = safe_divide(values - product(self.design, slopes), 1 - leverage, 0.0)
        return (product(self.inner, slopes) - pull * errors) * valid

    def agreement(
        self, values: np.ndarray, squares: np.ndarray, valid: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        """Σ y², Σ y h and Σ h² of each cell's `values` y and their `left_out` h; and `predict`.

        Where there are no gaps, h is never formed.
        """
        if valid is not None:
            h = self.left_out(values, valid)
            return squares.sum(0), _dots(values, h), _dots(h, h), self.predict(values, valid)
        linear, (yy, yh, hh) = (product(*pair) for pair in zip(self._forms, (values, squares)))
        along, with_y, with_h = linear[:-1].reshape(3, -1, linear.shape[1])
        return yy, yh + _dots(along, with_y), hh + _dots(along, with_h), linear[-1]


def fit(design: np.ndarray, values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares on each cell's `valid` years: b, (k, cells), and (DᵀD)⁻¹, (cells, k, k).

    `values` are 0 in the other years. One column of `valid` may stand for all cells.
    """
    size = design.shape[1]
    normal = product(valid.T.astype(float), _outer(design, design)).reshape(-1, size, size)
    inverses = np.linalg.inv(normal + _RIDGE * np.eye(size))
    return np.einsum("...ij,j...->i...", inverses, product(design.T, values)), inverses


def training_scores(gram: np.ndarray, training: np.ndarray, count: int) -> np.ndarray:
    """(years, at most `count`): every year's scores on the EOFs of the `training` years."""
    trained = eof_scores(gram[np.ix_(training, training)], count)
    return product(gram[:, training], trained) / column_squares(trained)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)


def _outer(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a[:, :, None] * b[:, None]).reshape(len(a), -1)


def _with_ones(columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(columns)), columns])

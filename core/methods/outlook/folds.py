"""The folds of an outlook: each year is predicted by a fit that has not seen that year's target.

A fold is the fit for one year t. The predictor x and the target y have one value a year in each
cell, and "year s" of the predictor is the season that comes before the target's season of year s.

What a fold sees
----------------

1. Training years (`training_flags`). They are the m years s of the record for which
   |s - t| > (window - 1) / 2. A year after the record is predicted from all of the record.
   The fold sees x and y in the training years, and x in year t.

What it fits, from the training years alone
-------------------------------------------

2. Standardise (`Yearly.gram_matrices`). Each cell of the predictor loses its least-squares line,
   and is divided by its standard deviation about that line: z(s) = (x(s) - line(s)) / sd. The
   same line and sd give z(t). A gap has z = 0.
3. Components (`project_on_training_eofs`, or `Yearly.sata_scores` for 'sata'). The k leading
   patterns of z, weighted by area, give the scores c(s). Projecting z(t) on them gives c(t).
4. Regressors d (`Fold.regression`, `Fold.canonical`). For 'pcr' and 'sata', d = [1, c] in every
   year. For 'cca' the target goes through steps 2 and 3 too, and the two sets of scores give
   canonical series u of the predictor and v of the target, with correlations ρ. Then
   d(s) = [1, v(s)]. As v(t) is unknown, it is replaced by its expectation: d(t) = [1, ρ u(t)].
5. Trend (`Model.parts`). Each cell of the target has the line ȳ + β (s - s̄), where ȳ and s̄ are
   means over the training years in which it has a value. The residuals are e(s).
6. Regression (`Fold.predict`). With D the matrix whose rows are d(s), each cell has the
   coefficients a = (DᵀD)⁻¹ Dᵀe.

What it predicts
----------------

7. The amount (`Model.hindcasts`), as the normal, the trend's part and the predictor's part:

       ŷ(t) = ȳ + w β (t - s̄) + d(t)ᵀa

   The trend's weight w, from 0 to 1, comes from step 8. The components have lost their own trend,
   so the two parts do not overlap. A cell that was negative in no training year has ŷ ≥ 0.
8. The odds (`Ranks.within`, `forecast_normal_score`, `tercile_probabilities`). Steps 5 and 6 are
   repeated on the normal scores Φ⁻¹(rank / (m + 1)) of y among the training years. Each of their
   residuals e(s) is also predicted from the other training years, as h(s) (`Fold.leave_one_out`).
   With T the sum of squares that the line explains, and L what it adds in year t:

       b = Σ e h / Σ h², kept within 0 and 1          the damping of the predictor
       E = Σ (e - b h)²,  MSE = E / (m - 2)           the errors
       w = (F - 3) / 3, kept within 0 and 1           for F = T / (MSE δ²)
       μ = w L + b d(t)ᵀa                             the mean of the year's normal score
       σ² = (E + (1 - w)² T) / m + w g MSE            for g = 1 / m + (t - s̄)² / Σ (s - s̄)²

   δ is how many times as far t lies from s̄ as the year after the training years would, and at
   least 1. The terciles are the j-th least and the j-th greatest training value, for the j
   nearest (m + 1) / 3. Climatology gives each tail the chance q = j / (m + 1), or less with ties.
   With μ and σ in standard deviations of the training years' normal scores:

       P(below) = Φ((Φ⁻¹(q) - μ) / σ)                 P(above) = Φ((Φ⁻¹(q) + μ) / σ)

The forecast of the trend alone is the same with a = 0 and b = 0, and so has a w of its own.
The amount is never damped by b. The weight w and the damping b are our own rules.

Why nothing of year t leaks
---------------------------

Every mean, line, deviation, pattern, coefficient, rank and tercile above is fitted anew in each
fold. The damping and the spread come from a second cross-validation inside the training years, and
not from the errors of other folds, which were fitted to y(t). The window also hides the years next
to t, which may resemble it. y(t) is read only to score the finished forecast.

That inner validation refits only the regression of step 6. It keeps the fold's ranks, lines and
patterns, which have seen the training year that it leaves out, though never y(t).

Two choices lie outside the folds, and use all years: which cells have enough values to be analysed,
and which are given a forecast (`verdicts`). `retroactive` measures the skill with the second of
them taken from earlier years only.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...runtime.linalg import column_products, column_squares, product, safe_divide
from ...stats.least_squares import fit_with_gaps
from ..coupled.canonical import canonical_pairs, eof_scores

FEWEST_TRAINING_YEARS = 10
_SPARE_YEARS = 5  # that a fit needs beyond one for each component


def fewest_training_years(components: int) -> int:
    """How many training years a fit on so many components needs."""
    return max(FEWEST_TRAINING_YEARS, components + _SPARE_YEARS)


def training_flags(years: np.ndarray, predicted_years: np.ndarray, window: int) -> np.ndarray:
    """Step 1: flag the years of the record that each fold may see, (predicted years, years).

    A fold loses the `window` of calendar years centred on the one that it predicts. A year after
    the record has no outcome that could leak, so its fold keeps every year, as the latest say most
    about the trend.

    >>> training_flags(np.arange(2001, 2007), np.array([2003, 2007]), 3).astype(int).tolist()
    [[1, 0, 0, 0, 1, 1], [1, 1, 1, 1, 1, 1]]
    """
    predicted = predicted_years[:, None]
    outside_window = np.abs(predicted - years) > window // 2
    after_record = predicted > years[-1]
    return outside_window | after_record


def project_on_training_eofs(gram: np.ndarray, training: np.ndarray, count: int) -> np.ndarray:
    """Step 3: every year's scores on the EOFs of the training years, (years, at most `count`).

    The training years' scores C come from their own rows and columns of G. An EOF is Zᵀc / cᵀc for
    a column c of C, so any year's score on it is G[year, training] c / cᵀc.

    gram: G = Z Zᵀ, (years, years), of the standardised and weighted field Z.
    training: (years,), flags.
    """
    training_gram = gram[np.ix_(training, training)]
    training_scores = eof_scores(training_gram, count)
    eigenvalues = column_squares(training_scores)
    return product(gram[:, training], training_scores) / eigenvalues


class InnerValidation(NamedTuple):
    """How well a fold predicts each cell's training years from each other. Each is (cells,).

    ee, eh, hh: Σ e², Σ e h and Σ h², for the residuals e and their leave-one-out predictions h.
    prediction: for the fold's own year, from all of its training years.
    """

    ee: np.ndarray
    eh: np.ndarray
    hh: np.ndarray
    prediction: np.ndarray


@dataclass(frozen=True, eq=False)
class Fold:
    """The regressors of one fold, on which any cell of the target can be fitted.

    design: D, (training years, 1 + k), whose first column is 1.
    regressors: d(t), (1 + k,), those expected in the year to predict.
    inner_design: D̃, like D, those expected in each training year if its target were unknown. It
        differs from D only for 'cca', whose regressors are series of the target.

    The methods take `values`, (training years, cells), with 0 in the gaps, and flags `valid` of
    that shape. Cells with gaps each need a fit of their own. If `valid` is None there are no gaps,
    and one matrix serves all the cells.
    """

    design: np.ndarray
    regressors: np.ndarray
    inner_design: np.ndarray

    @classmethod
    def regression(cls, training_scores: np.ndarray, year_scores: np.ndarray) -> Fold:
        """Step 4 for 'pcr' and 'sata': the regressors are the predictor's components.

        They are centred and scaled to unit length in the training years, which changes no forecast.

        training_scores: c(s), (training years, k). year_scores: c(t), (k,).

        >>> fold = Fold.regression(np.arange(4.0)[:, None], np.array([5.0]))
        >>> fold.predict(np.array([[1.0], [3], [5], [7]]), None).round(6).tolist()
        [11.0]
        """
        means = training_scores.mean(axis=0)
        centred = training_scores - means
        lengths = np.sqrt(column_squares(centred))
        design = _with_intercept(centred / lengths)
        scaled_year = (year_scores - means) / lengths
        return cls(design, np.append(1, scaled_year), inner_design=design)

    @classmethod
    def canonical(
        cls,
        training_scores: np.ndarray,
        year_scores: np.ndarray,
        target_scores: np.ndarray,
        pair_count: int,
    ) -> Fold:
        """Step 4 for 'cca': the regressors are the target's canonical series v.

        In the year to predict, v is expected at ρ u(t). For D̃, each training year's v is predicted
        by its regression on the predictor's EOFs in the other training years. The canonical
        patterns themselves are not fitted again for that.

        training_scores, year_scores: on the predictor's EOFs, as for `regression`.
        target_scores: on the target's EOFs, (training years, EOFs).
        """
        pairs = canonical_pairs(training_scores, target_scores, pair_count)
        target_series = product(target_scores, pairs.right)
        on_predictor = cls.regression(training_scores, year_scores)
        expected_in_training = on_predictor.leave_one_out(target_series, None)
        expected_in_year = product(year_scores, pairs.left) * pairs.strengths
        return cls(
            design=_with_intercept(target_series),
            regressors=np.append(1, expected_in_year),
            inner_design=_with_intercept(expected_in_training),
        )

    @property
    def component_count(self) -> int:
        """k, the number of regressors besides the intercept."""
        return self.design.shape[1] - 1

    @property
    def extrapolation(self) -> float:
        """The greatest |d(t)| / max |d(s)| of any regressor; over 1 beyond the training years."""
        training_extremes = np.abs(self.design).max(axis=0)
        ratios = safe_divide(np.abs(self.regressors), training_extremes, 0.0)
        return float(ratios.max())

    @cached_property
    def year_weights(self) -> np.ndarray:
        """d(t)ᵀ (DᵀD)⁻¹ Dᵀ, (training years,): each year's weight in a prediction with no gaps."""
        return product(self.regressors, self._pseudoinverse)

    def predict(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Step 6: d(t)ᵀa for each cell, (cells,), where a are its least-squares coefficients."""
        if valid is None:
            return product(self.year_weights.astype(values.dtype), values)
        fit = fit_with_gaps(self.design, values, valid)
        return product(self.regressors, fit.coefficients)

    def leave_one_out(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Predict each training year from the others, (training years, cells), with 0 in gaps.

        No refit is needed. If year i has the residual rᵢ and the leverage lᵢ = dᵢᵀ (DᵀD)⁻¹ dᵢ, the
        coefficients without it are a - (DᵀD)⁻¹ dᵢ rᵢ / (1 - lᵢ). So its prediction is

            hᵢ = d̃ᵢᵀa - d̃ᵢᵀ (DᵀD)⁻¹ dᵢ rᵢ / (1 - lᵢ)
        """
        if valid is None:
            matrix, self_weights = self._leave_one_out_operator
            return product(matrix, values) - self_weights[:, None] * values
        fit = fit_with_gaps(self.design, values, valid)
        leverage = _bilinear_forms(self.design, fit.inverses, self.design)
        cross_leverage = _bilinear_forms(self.inner_design, fit.inverses, self.design)
        residuals = values - product(self.design, fit.coefficients)
        residuals = safe_divide(residuals, 1 - leverage, 0.0)
        predictions = product(self.inner_design, fit.coefficients)
        predictions -= cross_leverage * residuals
        return predictions * valid

    def validate(self, values: np.ndarray, valid: np.ndarray | None) -> InnerValidation:
        """The sums that step 8 needs of `values` and their `leave_one_out` predictions."""
        if valid is None:
            return self._validate_without_gaps(values)
        h = self.leave_one_out(values, valid)
        return InnerValidation(
            ee=(values * values).sum(axis=0),
            eh=column_products(values, h),
            hh=column_products(h, h),
            prediction=self.predict(values, valid),
        )

    def _validate_without_gaps(self, values: np.ndarray) -> InnerValidation:
        """The same sums from two thin matrix products, for speed: h is never formed.

        In h = M e - p e, the matrix M has the low rank of the design. So M = A Qᵀ, where Q is an
        orthonormal basis of the design and A = M Q. Then, with P = diag(p):

            Σ e h = (Qᵀe) · (Aᵀe) - Σ p e²
            Σ h²  = (Qᵀe) · (AᵀM e - 2 AᵀP e) + Σ p² e²
        """
        on_values, on_squares = self._validation_matrices
        linear = product(on_values, values)
        ee, diagonal_eh, diagonal_hh = product(on_squares, values * values)
        in_basis, factor_eh, factor_hh = linear[:-1].reshape(3, -1, values.shape[1])
        return InnerValidation(
            ee=ee,
            eh=diagonal_eh + column_products(in_basis, factor_eh),
            hh=diagonal_hh + column_products(in_basis, factor_hh),
            prediction=linear[-1],
        )

    @cached_property
    def _pseudoinverse(self) -> np.ndarray:
        """D⁺ = (DᵀD)⁻¹ Dᵀ."""
        return np.linalg.pinv(self.design)

    @cached_property
    def _leave_one_out_operator(self) -> tuple[np.ndarray, np.ndarray]:
        """M and p, such that `leave_one_out` is h = M e - p e for a cell with no gaps.

        With the hat matrices H = D D⁺ and H̃ = D̃ D⁺, its formula is h = H̃ e - p (e - H e), where
        pᵢ = H̃ᵢᵢ / (1 - Hᵢᵢ). So M = H̃ + diag(p) H.
        """
        hat = product(self.design, self._pseudoinverse)
        inner_hat = product(self.inner_design, self._pseudoinverse)
        leverage = np.diag(hat)
        self_weights = safe_divide(np.diag(inner_hat), 1 - leverage, 0.0)
        matrix = inner_hat + self_weights[:, None] * hat
        return matrix, self_weights

    @cached_property
    def _validation_matrices(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that `_validate_without_gaps` applies to e, and those that it applies to e²."""
        matrix, p = self._leave_one_out_operator
        basis, _ = np.linalg.qr(self.design)
        for_eh = product(matrix, basis).T
        for_hh = product(for_eh, matrix) - 2 * for_eh * p
        on_values = np.vstack([basis.T, for_eh, for_hh, self.year_weights])
        on_squares = np.array([np.ones_like(p), -p, p**2], np.float32)
        return on_values.astype(np.float32), on_squares


def _bilinear_forms(first: np.ndarray, matrices: np.ndarray, second: np.ndarray) -> np.ndarray:
    """aᵀ M b, (years, cells), for each year's rows a of `first` and b of `second`.

    matrices: M of each cell, (cells, terms, terms).
    """
    outer_products = first[:, :, None] * second[:, None]
    by_year = outer_products.reshape(len(first), -1)
    by_cell = matrices.reshape(len(matrices), -1)
    return product(by_year, by_cell.T)


def _with_intercept(columns: np.ndarray) -> np.ndarray:
    ones = np.ones(len(columns))
    return np.column_stack([ones, columns])

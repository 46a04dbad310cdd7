"""The tests of each cell: whether the predictor matters at all, and whether it has a trend.

Both are taken once, on the whole record, and not in the folds.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.linalg import column_squares, product, project_out, safe_divide
from ...stats.autocorrelation import lag_one_by_sums
from ...stats.effective_size import ar1_effective_size
from ...stats.least_squares import fit_with_gaps
from ...stats.slopes import fit_lines
from ...stats.step_change import find_step
from ...stats.tails import f_upper_tail
from ..trend.significance import yearly_p
from .folds import fewest_training_years
from .ranks import Ranks

_SEARCHED_FOR_STEPS = 3  # leading components; each step that is found costs the test a year
_PARABOLA_TERMS = 3
_MAX_LAG_ONE_PRODUCT = 0.8  # so F is divided by 9 at most
_ROUNDING = 1e-12  # of a cell's sum of squares; it keeps F finite for a perfect fit


class PValues(NamedTuple):
    """Each cell's `link_p` and `trend_p`, each (cells,)."""

    link: np.ndarray
    trend: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, years: np.ndarray, observed: np.ndarray) -> PValues:
        """Test the link on the target's normal scores, and the trend on its values.

        scores: the predictor's components, (years, k).
        observed: the target, (years, cells), with NaN in gaps.
        """
        every_year = np.ones(len(years), bool)
        ranked = Ranks(observed).within(every_year, len(years))
        link = link_p(scores, years, ranked.scores, ranked.valid)
        return cls(link, trend_p(years, observed))


def link_p(
    scores: np.ndarray, years: np.ndarray, target: np.ndarray, valid: np.ndarray | None
) -> np.ndarray:
    """The chance that an unrelated predictor adds as much to the trend, (cells,).

    It is the F test of nested regressions. A cell of n years is fitted on the j terms of a
    `_slow_change_design`, which leaves the sum of squares S₀, and then on those and the predictor's
    k components, which leaves S₁:

        F = ((S₀ - S₁) / k) / (S₁ / (n - j - k)),  on k and n - j - k degrees of freedom

    A line would do for a steady trend, but two series whose warming speeds up would then look
    linked. Years that resemble their neighbours are worth fewer independent ones, so F is
    multiplied by (1 - ab) / (1 + ab); see `_lag_one_product`. That use of Bartlett's factor is
    ours. A cell with fewer years than a fold would need gets NaN.

    scores: the predictor's components, (years, k).
    target: (years, cells), with 0 where it is not `valid`. None means that it has no gaps.
    """
    component_count = scores.shape[1]
    if component_count == 0:
        return np.full(target.shape[1], np.nan)
    if valid is None:
        valid = np.ones((len(years), 1), bool)
    count = valid.sum(axis=0)

    slow_design = _slow_change_design(scores, years)
    slow_terms = slow_design.shape[1]
    basis, _ = np.linalg.qr(np.column_stack([slow_design, scores]))
    detrended = _residuals(basis[:, :slow_terms], target, valid)
    total = column_squares(detrended)
    unexplained = column_squares(_residuals(basis, target, valid))

    degrees_of_freedom = np.maximum(count - basis.shape[1], 1)
    gain = np.maximum(total - unexplained, 0) / component_count
    f_ratio = safe_divide(gain * degrees_of_freedom, unexplained + _ROUNDING * total, 0.0)

    detrended_scores = basis[:, slow_terms:]
    ab = _lag_one_product(detrended_scores, detrended, years, count, slow_terms)
    p = f_upper_tail(ar1_effective_size(f_ratio, ab), component_count, degrees_of_freedom)
    return np.where(count >= fewest_training_years(component_count), p, np.nan)


def trend_p(years: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The p that the Trend algorithm gives each cell, in the direction of its least-squares line.

    years: rising, and maybe with holes. values: (years, cells), with NaN in gaps.
    """
    rows = years - years[0]
    consecutive = np.full((rows[-1] + 1, values.shape[1]), np.nan)
    consecutive[rows] = values
    gaps = np.isnan(values)
    every_year = np.ones((1, len(years)), bool)
    lines = fit_lines(years, np.where(gaps, 0, values), gaps, every_year)
    return yearly_p(consecutive, lines.slopes[0])


def _slow_change_design(scores: np.ndarray, years: np.ndarray) -> np.ndarray:
    """A parabola, and a step wherever a leading component has an abrupt one, (years, terms).

    `stats.slow_change` does not serve here: these years may have holes and have no timeline, and
    each component may bring a step of its own.
    """
    time = (years - years.mean()) / np.ptp(years)
    parabola = np.vander(time, _PARABOLA_TERMS, increasing=True)
    basis, _ = np.linalg.qr(parabola)
    residuals = project_out(basis.T, scores[:, :_SEARCHED_FOR_STEPS])
    step_rows = set()
    for component in residuals.T:
        row = find_step(component, basis[:, 1:])
        if row:
            step_rows.add(row)
    rows = np.arange(len(years))
    steps = [rows >= row for row in sorted(step_rows)]
    return np.column_stack([parabola, *steps])


def _residuals(design: np.ndarray, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """What least squares on the `design` leaves of each cell, with 0 in its gaps."""
    fit = fit_with_gaps(design, values, valid)
    return (values - product(design, fit.coefficients)) * valid


def _lag_one_product(
    scores: np.ndarray, cells: np.ndarray, years: np.ndarray, count: np.ndarray, fitted_terms: int
) -> np.ndarray:
    """ab for each cell, kept within 0 and 0.8, from the correlations of successive years.

    a is the mean of that correlation over the components, and b is the cell's. Each fitted term
    makes the residuals alternate, and so takes about 1 / n from their autocorrelation, which is
    added back. The cell gets one more, for the bias that grows with the autocorrelation.

    scores, cells: (years, k) and (years, cells), which have lost the `fitted_terms`.
    count: n, the years that each cell has.
    """
    follows = np.diff(years) == 1
    a = lag_one_by_sums(scores, follows).mean()
    a += fitted_terms / len(years)
    cell_bias = (fitted_terms + 1) / np.maximum(count, 1)
    b = lag_one_by_sums(cells, follows) + cell_bias
    return np.clip(a * b, 0, _MAX_LAG_ONE_PRODUCT)

"""Whether yearly means follow a line, a curve or a step. This describes them, and is no test."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.linalg import column_squares, safe_divide
from .significance import FEWEST_BESIDE_STEP, FEWEST_YEARS, step_fits, without_gaps

LINE, CURVE, STEP = range(3)
_CURVE_DEGREE = 3
_CLEARLY_BETTER = 10  # in the Bayesian information criterion
_MOST_LEFT = 0.5  # of the line's residual squares; slow swings alone seldom leave less
_ROUNDING = 1e-10  # of the sum of squares; what single precision leaves of an exact line


class Shapes(NamedTuple):
    """For each series, its `kind`, and the row of the year in which its best step falls."""

    kind: np.ndarray
    step_row: np.ndarray


def classify_shapes(yearly: np.ndarray) -> Shapes:
    """The shapes of `yearly`, (successive years, series), which has NaN in gaps.

    A cubic curve and a step each take four numbers, against the line's two. The better of them
    replaces the line if it halves the residual sum of squares, S, and lowers n ln S + k ln n, for
    n years and k numbers, by 10. A series of under `FEWEST_YEARS` counts as a line.

    >>> years = np.arange(20.0)[:, None]
    >>> shapes = classify_shapes(np.hstack([years, years**3, years > 12]))
    >>> shapes.kind.tolist()  # a line, a curve and a step
    [0, 1, 2]
    """
    kind = np.full(yearly.shape[1], LINE)
    step_row = np.zeros(yearly.shape[1], int)
    for columns, years, values in without_gaps(yearly, FEWEST_YEARS):
        count = len(values)
        line_squares, *_, curve_squares = _polynomial_residual_squares(values, years)
        squares_by_year = step_fits(values, 0.0).residual_squares
        step_squares = squares_by_year.min(axis=0)
        share = min(_MOST_LEFT, np.exp(-(_CLEARLY_BETTER + 2 * np.log(count)) / count))
        is_better = np.minimum(curve_squares, step_squares) < share * line_squares
        is_better &= line_squares > _ROUNDING
        kind[columns] = np.where(
            is_better, np.where(step_squares < curve_squares, STEP, CURVE), LINE
        )
        best = squares_by_year.argmin(axis=0) + FEWEST_BESIDE_STEP
        step_row[columns] = years[best, np.arange(len(columns))]
    return Shapes(kind, step_row)


def fitted_shape(means: np.ndarray, shapes: Shapes) -> np.ndarray:
    """The least-squares curve or step of one series' `means` and `shapes`, in every year."""
    rows = np.arange(len(means))
    if shapes.kind[0] == CURVE:
        valid = ~np.isnan(means)
        return np.polynomial.Polynomial.fit(rows[valid], means[valid], _CURVE_DEGREE)(rows)
    step_row = shapes.step_row[0]
    levels = np.where(
        rows < step_row, np.nanmean(means[:step_row]), np.nanmean(means[step_row + 1 :])
    )
    levels[step_row] = means[step_row]
    return levels


def _polynomial_residual_squares(values: np.ndarray, years: np.ndarray) -> list[np.ndarray]:
    """For each degree from 1, by Gram and Schmidt's method, as each series has its own `years`."""
    time = (years - years.mean(axis=0)) / years.std(axis=0)
    terms = [np.ones(values.shape)]
    residual_squares = []
    for _ in range(_CURVE_DEGREE):
        term = terms[-1] * time
        for earlier in terms:
            term = _less_projection(term, earlier)
        terms.append(term)
        values = _less_projection(values, term)
        residual_squares.append(column_squares(values))
    return residual_squares


def _less_projection(values: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return values - direction * safe_divide(
        (values * direction).sum(axis=0), column_squares(direction)
    )

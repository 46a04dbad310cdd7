"""Whether yearly means follow a line, a curve or a step. This describes them, and is no test.

`stats.time_shapes` names the same three shapes for one series with no gaps. This takes the cells of
a map together, each with its own missing years. Its curve is a cubic, and its step is that of the
trend's test, in which the year of the step has a level of its own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.polynomials import polynomial_residual_squares
from ...stats.step_change import FEWEST_BESIDE_STEP, step_fits
from .significance import group_by_year_count

LINE, CURVE, STEP = range(3)
_CURVE_DEGREE = 3
_CLEARLY_BETTER = 10  # in the Bayesian information criterion
_MOST_UNEXPLAINED = 0.5  # of the line's residual squares; slow swings alone seldom leave less
_ROUNDING = 1e-10  # of the sum of squares; what single precision leaves of an exact line


class Shapes(NamedTuple):
    """For each series, its `kind`, and the row of the year in which its best step falls."""

    kind: np.ndarray
    step_row: np.ndarray


def classify_shapes(yearly: np.ndarray) -> Shapes:
    """Tell for each series whether it follows a line, a curve or a step.

    A cubic curve and a step each take four numbers, against the line's two. The better of them
    replaces the line if it halves the residual sum of squares, S, and lowers n ln S + k ln n, for
    n years and k numbers, by 10. This rule is our own. A series that is too short for a p counts as
    a line.

    yearly: (successive years, series), with NaN in gaps.

    >>> years = np.arange(20.0)[:, None]
    >>> shapes = classify_shapes(np.hstack([years, years**3, years > 12]))
    >>> shapes.kind.tolist()  # a line, a curve and a step
    [0, 1, 2]
    """
    kind = np.full(yearly.shape[1], LINE)
    step_row = np.zeros(yearly.shape[1], int)
    for columns, years, values in group_by_year_count(yearly):
        squares_by_degree = polynomial_residual_squares(values, years, _CURVE_DEGREE)
        line_squares = squares_by_degree[0]
        curve_squares = squares_by_degree[-1]
        squares_by_year = step_fits(values, autocorrelation=0.0).residual_squares
        step_squares = squares_by_year.min(axis=0)

        # The criterion, solved for S as a share of the line's, with two more numbers fitted.
        count = len(values)
        share_by_criterion = np.exp(-(_CLEARLY_BETTER + 2 * np.log(count)) / count)
        limit = min(_MOST_UNEXPLAINED, share_by_criterion) * line_squares
        beats_line = np.minimum(curve_squares, step_squares) < limit
        beats_line &= line_squares > _ROUNDING
        better_kind = np.where(step_squares < curve_squares, STEP, CURVE)
        kind[columns] = np.where(beats_line, better_kind, LINE)

        best_year = squares_by_year.argmin(axis=0) + FEWEST_BESIDE_STEP
        step_row[columns] = years[best_year, np.arange(len(columns))]
    return Shapes(kind, step_row)


def fitted_shape(means: np.ndarray, shapes: Shapes) -> np.ndarray:
    """The least-squares curve or step of one series, in every year.

    means: (successive years,), with NaN in gaps. shapes: of that series alone, and not a line.
    """
    rows = np.arange(len(means))
    if shapes.kind[0] == CURVE:
        valid = ~np.isnan(means)
        curve = np.polynomial.Polynomial.fit(rows[valid], means[valid], _CURVE_DEGREE)
        return curve(rows)
    step_row = shapes.step_row[0]
    before = np.nanmean(means[:step_row])
    after = np.nanmean(means[step_row + 1 :])
    levels = np.where(rows < step_row, before, after)
    levels[step_row] = means[step_row]
    return levels

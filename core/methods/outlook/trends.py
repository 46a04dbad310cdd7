"""The straight lines that each fold fits through its training years, and how far to trust them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.linalg import product
from ..trend.significance import yearly_p

# The F ratios between which a trend goes from unused to used in full: around the 5% point, which
# is 4. Chosen on the five real cases of the manual's table. Lower values gain a little on
# temperature, and lose on rain and pressure, whose trends often do not last.
_NEGLIGIBLE_F = 3.0
_CLEAR_F = 6.0


class Lines(NamedTuple):
    """Least-squares lines, `means` + `slopes` (year - `centres`), one for each fold and cell.

    Each field is (folds, cells). Where no cell has a gap, those that depend only on the years
    have one column.

    counts: the training years that have a value. centres: their mean.
    year_squares: Σ (year - centre)² over them.
    """

    means: np.ndarray
    slopes: np.ndarray
    counts: np.ndarray
    centres: np.ndarray
    year_squares: np.ndarray

    def at(self, fold: int, years: np.ndarray) -> np.ndarray:
        """(years, cells): the values of one fold's lines."""
        return self.means[fold] + self.slopes[fold] * (years[:, None] - self.centres[fold])


def fit_lines(
    years: np.ndarray, values: np.ndarray, gaps: np.ndarray | None, training: np.ndarray
) -> Lines:
    """Each cell's line through the training years of each fold.

    values: (years, cells), and 0 in the `gaps`. training: (folds, years), flags.

    >>> years, values = np.arange(2001, 2005), np.array([[1.0], [3], [5], [0]])
    >>> lines = fit_lines(years, values, None, np.array([[True, True, True, False]]))
    >>> lines.at(0, years).round(6).ravel().tolist()
    [1.0, 3.0, 5.0, 7.0]
    """
    origin = years.mean()  # sums of squares about the year 0 would lose digits
    elapsed = years - origin
    flags = training.astype(float)
    valid = np.ones((len(years), 1)) if gaps is None else 1.0 - gaps
    counts = np.maximum(product(flags, valid), 1)
    centres = product(flags * elapsed, valid) / counts
    year_squares = product(flags * elapsed**2, valid) - counts * centres**2
    sums = product(flags, values)
    cross_products = product(flags * elapsed, values) - centres * sums
    # Two different years give at least a half. Anything less is rounding.
    slopes = cross_products / np.where(year_squares > 0.25, year_squares, np.inf)
    return Lines(sums / counts, slopes, counts, centres + origin, year_squares)


def detrending_matrix(years: np.ndarray, training: np.ndarray) -> np.ndarray:
    """R, (years, years), such that R x is a series less its line through the `training` years."""
    offsets = years - years[training].mean()
    slope_weights = offsets * training / (offsets[training] ** 2).sum()
    return np.eye(len(years)) - training / training.sum() - np.outer(offsets, slope_weights)


def trend_weight(f_ratio: np.ndarray) -> np.ndarray:
    """The share of a fitted trend that a forecast keeps: none up to F = 3, and all from F = 6.

    F is the squared t of the slope. A line through noise adds error when it is extended, so a
    doubtful one is dropped. Unlike a plain test, the ramp lets no single year flip a forecast.

    >>> trend_weight(np.array([0.0, 3, 4.5, 100])).tolist()
    [0.0, 0.0, 0.5, 1.0]
    """
    return np.clip((f_ratio - _NEGLIGIBLE_F) / (_CLEAR_F - _NEGLIGIBLE_F), 0, 1)


def trend_p(years: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The p that the Trend algorithm gives each cell of `values`, (years, cells), NaN in gaps."""
    consecutive = np.full((years[-1] - years[0] + 1, values.shape[1]), np.nan)
    consecutive[years - years[0]] = values
    gaps = np.isnan(values)
    every_year = np.ones((1, len(years)), bool)
    lines = fit_lines(years, np.where(gaps, 0, values), gaps, every_year)
    return yearly_p(consecutive, lines.slopes[0])

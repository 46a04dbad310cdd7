"""The odds of a season below and above normal: step 8 at the top of `folds`.

The year's normal score is forecast as a normal distribution, and the odds are its two tails.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .folds import Fold
from .ranks import Ranked
from .trends import trend_weight

# The places of the two forecasts along a first axis.
WITH_PREDICTOR = 0
TREND_ALONE = 1

_TINY = 1e-20  # stands for a sum of squares of 0, as in a constant cell
_LEAST_VARIANCE = 1e-6  # of a forecast, as a share of climatology's
# These two only keep the arithmetic finite in cells that have too few years to get a forecast.
_LEAST_COUNT = 3
_LEAST_YEAR_SQUARES = 0.5
# Odds are even if below and above differ by less than the first, and near is under the second.
_EVEN_PERCENT_POINTS = 0.05
_LIKELY_NEAR_PERCENT = 40


class ScoreForecast(NamedTuple):
    """The distribution of a year's normal score, on a scale where climatology is N(0, 1).

    Each field is (2, cells), for `WITH_PREDICTOR` and `TREND_ALONE`.

    trend_weight: the share of the fitted trend that the `mean` holds, from 0 to 1.
    """

    mean: np.ndarray
    deviation: np.ndarray
    trend_weight: np.ndarray


class _ScoreLine(NamedTuple):
    """The least-squares line through each cell's normal scores in the training years s.

    year_count: m. year_squares: Σ (s - s̄)². centre: s̄ - t, for the year t to predict. All three
        have one element if no cell has a gap.
    slope: (cells,), per year. residuals: (training years, cells), with 0 in the gaps.
    """

    year_count: np.ndarray
    centre: np.ndarray
    year_squares: np.ndarray
    slope: np.ndarray
    residuals: np.ndarray

    @classmethod
    def fit(cls, ranked: Ranked, relative_years: np.ndarray) -> _ScoreLine:
        """Unlike `stats.slopes.fit_lines` it works in float32, on scores that are centred already.

        That matters for speed, since every fold has other scores to fit.
        """
        valid = ranked.valid
        if valid is None:
            valid = np.ones((len(relative_years), 1), bool)
        count = np.maximum(valid.sum(axis=0), _LEAST_COUNT).astype(np.float32)
        years = relative_years.astype(np.float32)
        centre = (years[:, None] * valid).sum(axis=0) / count
        offsets = (years[:, None] - centre) * valid
        year_squares = np.maximum((offsets**2).sum(axis=0), _LEAST_YEAR_SQUARES)
        slope = np.einsum("i,ij->j", years, ranked.scores)
        slope /= year_squares
        residuals = ranked.scores - offsets * slope
        return cls(count, centre, year_squares, slope, residuals)

    @property
    def explained(self) -> np.ndarray:
        """T, the sum of squares that the line explains."""
        return self.slope**2 * self.year_squares

    @property
    def prediction(self) -> np.ndarray:
        """L, the line's value in the year to predict."""
        return -self.slope * self.centre

    @property
    def leverage(self) -> np.ndarray:
        """g = 1 / m + (t - s̄)² / Σ (s - s̄)²: the variance of L, for errors of unit variance."""
        return 1 / self.year_count + self.centre**2 / self.year_squares

    @property
    def distance(self) -> np.ndarray:
        """δ, at least 1: |t - s̄| over the distance from s̄ to the year after the training years.

        That distance is taken as √(3 Σ (s - s̄)² / m) + ½, near (m + 1) / 2 for successive years.
        """
        half_span = np.sqrt(3 * self.year_squares / self.year_count)
        to_next_year = half_span + 0.5
        return np.maximum(np.abs(self.centre) / to_next_year, 1)


def forecast_normal_score(fold: Fold, ranked: Ranked, relative_years: np.ndarray) -> ScoreForecast:
    """Forecast each cell's normal score in the fold's year. The method is ours.

    1. A line is taken from the m training years' scores, and leaves the residuals e. It explains
       the sum of squares T, and gives L in the year to predict, whose leverage is g.
    2. Each e is predicted from the others, as h. The fold's prediction P of the year's residual is
       damped by b = Σ e h / Σ h², kept within 0 and 1. For the trend alone, b is 0.
    3. The errors are E = Σ (e - b h)², and MSE = E / (m - 2). The line gets the `trend_weight` w of
       F = T / (MSE δ²): the further it is carried (δ), the clearer it must be.
    4. The mean is w L + b P. The variance is (E + (1 - w)² T) / m + w g MSE: the errors, the part
       of the line that is not used, and the doubt about the part that is.
    5. Both are scaled so that the training years' scores have a variance of 1.

    relative_years: (training years,), each less the year to predict.
    """
    line = _ScoreLine.fit(ranked, relative_years)
    explained = line.explained
    count = line.year_count

    ee, eh, hh, from_predictor = fold.validate(line.residuals, ranked.valid)
    damping = np.clip(eh / np.maximum(hh, _TINY), 0, 1)

    errors_with_predictor = ee - damping * (2 * eh - damping * hh)
    errors = np.maximum([errors_with_predictor, ee], _TINY)
    error_variance = errors / (count - 2)
    f_ratio = explained / error_variance / line.distance**2
    weight = trend_weight(f_ratio)

    mean = weight * line.prediction
    mean[WITH_PREDICTOR] += damping * from_predictor
    unused_trend = (1 - weight) ** 2 * explained
    variance = (errors + unused_trend) / count
    variance += weight * line.leverage * error_variance

    score_variance = np.maximum(ee + explained, _TINY) / count
    relative_variance = np.maximum(variance / score_variance, _LEAST_VARIANCE)
    return ScoreForecast(
        mean=mean / np.sqrt(score_variance),
        deviation=np.sqrt(relative_variance),
        trend_weight=weight,
    )


def tercile_probabilities(
    climatology: np.ndarray, mean: np.ndarray, deviation: np.ndarray
) -> np.ndarray:
    """The probabilities of below and above normal, (2, ..., cells), for a score that is N(μ, σ²).

        P(below) = Φ((Φ⁻¹(q) - μ) / σ)        P(above) = Φ((Φ⁻¹(q) + μ) / σ)

    climatology: q of below and of above normal, (2, ..., cells). mean, deviation: μ and σ.

    >>> tercile_probabilities(np.full((2, 1), 1 / 3), np.zeros(1), np.ones(1)).round(3).tolist()
    [[0.333], [0.333]]
    """
    from scipy.special import ndtr

    chance_below, chance_above = climatology
    below = ndtr((_normal_quantiles(chance_below) - mean) / deviation)
    above = ndtr((_normal_quantiles(chance_above) + mean) / deviation)
    return np.array([below, above])


def likeliest_tercile(percents: np.ndarray) -> np.ndarray:
    """Each cell's likeliest tercile: 0 below, 1 near, 2 above; -1 with no odds, or even ones.

    percents: (3, cells), the probabilities of below, near and above normal.

    >>> odds = np.array([[50, 25, 34, np.nan], [30, 50, 32, np.nan], [20, 25, 34, np.nan]])
    >>> likeliest_tercile(odds)
    array([ 0,  1, -1, -1])
    """
    percents = np.nan_to_num(percents)
    below, near, above = percents
    is_balanced = np.abs(below - above) < _EVEN_PERCENT_POINTS
    is_even = is_balanced & (near < _LIKELY_NEAR_PERCENT)
    return np.where(is_even, -1, percents.argmax(axis=0))


def _normal_quantiles(chances: np.ndarray) -> np.ndarray:
    """Φ⁻¹ of (..., cells). It is slow, and most cells have the first cell's chance in each year."""
    from scipy.special import ndtri

    first_cell = chances[..., :1]
    quantiles = np.array(np.broadcast_to(ndtri(first_cell), chances.shape))
    differs = chances != first_cell
    quantiles[differs] = ndtri(chances[differs])
    return quantiles

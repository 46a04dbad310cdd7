"""Whether yearly means rise or fall by more than their slow swings could give.

Two tests share the level, by Bonferroni's inequality. One looks for a gradual change. It cannot
find a step near either end of the record, whose misfit to a line looks like a slow swing, so the
other looks for a step. Both take the noise to be a first-order autoregression, AR(1), in which
years k apart correlate by ρᵏ.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide

FEWEST_YEARS = 10
FEWEST_BESIDE_STEP = 3  # years before the year of a step, and after it

# These five were tuned on the yearly means of a model's control run (15, 20, 30 and 40 years) and
# of AR(1) noise, for the size, and on ERA5's tropical SST and 200 hPa height, for the power.
_COSINES_PER_YEAR = 0.4  # so swings faster than 5 years, such as most of ENSO, are ignored
_AUTOCORRELATIONS = np.linspace(-0.3, 0.9, 7)
_PRIOR = (1 - np.maximum(_AUTOCORRELATIONS, 0)) ** 1.25
_STEP_AUTOCORRELATION = 0.65
_STEP_SHARE = 0.1

_MOST_COSINES = 40  # more would add hardly any power
_ROUNDING = 1e-14  # of a sum of squares; an exact line or step is taken to leave this much


def yearly_p(yearly: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The two-sided p of a change in the direction of `slope`: min(p_line / 0.9, p_step / 0.1).

    yearly: (successive years, series), with NaN in gaps. The noise on the two sides of a gap is
        taken to be as alike as that of neighbouring years, which errs towards a larger p.
    slope: (series,). Only its sign is used, and p is 1 if the series changes the other way.

    It is NaN with fewer than `FEWEST_YEARS`.

    >>> noise = np.random.default_rng(0).standard_normal((30, 1))
    >>> years = np.arange(30)[:, None]
    >>> series = noise + np.hstack([0 * years, 0.3 * years, 10 * (years > 24)])
    >>> (yearly_p(series, np.ones(3)) < 0.01).tolist()
    [False, True, True]
    """
    p = np.full(yearly.shape[1], np.nan)
    for columns, years, values in without_gaps(yearly, FEWEST_YEARS):
        rising = values * np.sign(slope[columns])
        line_p = _line_p(_evenly_spaced(rising, years))
        step_p = _step_p(rising)
        combined = np.minimum(line_p / (1 - _STEP_SHARE), step_p / _STEP_SHARE)
        p[columns] = np.clip(combined, _chance_of_order(values), 1)
    return p


def without_gaps(
    yearly: np.ndarray, fewest: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The series that have at least `fewest` years, in groups with the same number n of them.

    Gives a group's columns, the rows of its values, (n, columns), and those values, centred and
    scaled to a sum of squares of 1, or 0 if they are constant.
    """
    valid = ~np.isnan(yearly)
    counts = valid.sum(axis=0)
    for count in np.unique(counts[counts >= fewest]):
        group = np.flatnonzero(counts == count)
        for span in chunk_slices(len(group), 4 * count):
            columns = group[span]
            rows = np.nonzero(valid[:, columns].T)[1].reshape(-1, count).T
            values = yearly[rows, columns].astype(np.float64)
            yield columns, rows, _unit_length(values - values[0])


def _unit_length(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return safe_divide(centred, np.sqrt(column_squares(centred)), 0.0)


def _evenly_spaced(values: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Series reflected so that a line through their own `years` becomes one through 0, 1, 2 …

    A (Householder) reflection keeps the slope's sum of squares and that of the residuals, and
    leaves white noise white. So one set of cosines serves all the series of the same length.
    """
    if (years[-1] - years[0] == len(years) - 1).all():
        return values
    normal = _unit_length(years) - _unit_length(np.arange(len(years))[:, None])
    lengths = column_squares(normal)
    along = safe_divide((normal * values).sum(axis=0), lengths * (lengths > _ROUNDING), 0.0)
    return values - 2 * normal * along


def _line_p(values: np.ndarray) -> np.ndarray:
    """The two-sided p of a rising line, for series of unit length, (years, series).

    As in the equal-weighted cosine test (Lazarus, Lewis, Stock and Watson 2018, "HAR inference:
    recommendations for practice"), the slope is judged against the series' projections on the ν
    slowest cosines, made orthogonal to the line. That test takes them to have equal variances,
    which holds only for a small ν, and so costs power. Here they have the covariance that AR(1)
    noise gives them, and for a known ρ, generalised least squares gives an exact t test with ν
    degrees of freedom. Its p is averaged over ρ, weighted by a prior and by the likelihood of the
    ν projections, in which the slope has no part.
    """
    from scipy.special import stdtr

    basis, whiteners = _cosine_model(len(values))
    freedom = basis.shape[1] - 1
    projections = product(basis.T, values)
    tails = np.empty((len(whiteners), values.shape[1]))
    log_likelihoods = np.empty_like(tails)
    for row, whitener in enumerate(whiteners):
        independent = product(whitener, projections)
        variance = np.maximum(column_squares(independent[:-1]), _ROUNDING) / freedom
        tails[row] = stdtr(freedom, -independent[-1] / np.sqrt(variance))
        log_determinant = np.log(np.diag(whitener)[:-1]).sum()
        log_likelihoods[row] = log_determinant - freedom / 2 * np.log(variance)
    weights = _PRIOR[:, None] * np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    return 2 * (weights * tails).sum(axis=0) / weights.sum(axis=0)


@lru_cache(maxsize=64)
def _cosine_model(count: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """An orthonormal basis of ν cosines and then the rising line, (`count` years, ν + 1), and for
    each ρ the lower triangular matrix that makes the projections on it independent."""
    freedom = min(round(_COSINES_PER_YEAR * count), _MOST_COSINES)
    time = (np.arange(count) + 0.5) / count
    cosines = np.cos(np.pi * np.outer(time, np.arange(1, freedom + 1)))
    orthonormal = np.linalg.qr(np.column_stack([np.ones(count), time, cosines]))[0]
    basis = np.hstack([orthonormal[:, 2:], _unit_length(time[:, None])])
    lags = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    whiteners = []
    for autocorrelation in _AUTOCORRELATIONS:
        correlations = (autocorrelation ** np.arange(count))[lags]
        covariance = product(basis.T, product(correlations, basis))
        whiteners.append(np.linalg.inv(np.linalg.cholesky(covariance)))
    return basis, whiteners


class StepFits(NamedTuple):
    """For each year in which a step may fall, (years less 2 × `FEWEST_BESIDE_STEP`, series).

    t: Student's statistic of the rise, with n - 3 degrees of freedom.
    residual_squares: the sum of the squares of the whitened residuals.
    """

    t: np.ndarray
    residual_squares: np.ndarray


def step_fits(values: np.ndarray, autocorrelation: float) -> StepFits:
    """Generalised least squares of a step, in AR(1) noise, for series of unit length.

    The fit has one level before the step's year and one after it. That year has its own, as a step
    seldom falls on 1 January.
    """
    precision, whiteners = _step_model(len(values), autocorrelation)
    weighted = product(precision, values)
    independent = whiteners @ _step_sums(weighted)
    total = (values * weighted).sum(axis=0)
    residual_squares = np.maximum(total - (independent**2).sum(axis=1), _ROUNDING)
    t = independent[:, -1] / np.sqrt(residual_squares / (len(values) - 3))
    return StepFits(t, residual_squares)


def _step_sums(values: np.ndarray) -> np.ndarray:
    """For each year of a step, the sums over all years, over it, and over those after it."""
    years = np.arange(FEWEST_BESIDE_STEP, len(values) - FEWEST_BESIDE_STEP)
    onwards = np.cumsum(values[::-1], axis=0)[::-1]
    return np.stack([onwards[0 * years], values[years], onwards[years + 1]], axis=1)


@lru_cache(maxsize=64)
def _step_model(count: int, autocorrelation: float) -> tuple[np.ndarray, np.ndarray]:
    """The noise's inverse covariance, and for each year of a step the lower triangular matrix
    that makes its three `_step_sums` independent."""
    innovations = np.eye(count) - autocorrelation * np.eye(count, k=-1)
    innovations[0, 0] = np.sqrt(1 - autocorrelation**2)
    precision = product(innovations.T, innovations)
    designs = _step_sums(np.eye(count))
    normal_matrices = _step_sums(precision) @ designs.transpose(0, 2, 1)
    return precision, np.linalg.inv(np.linalg.cholesky(normal_matrices))


def _step_p(values: np.ndarray) -> np.ndarray:
    """The two-sided p of the clearest step up, with Bonferroni's correction for the years tried.

    ρ is fixed and high, so a step must stand out from the changes between neighbouring years.
    """
    from scipy.special import stdtr

    t = step_fits(values, _STEP_AUTOCORRELATION).t
    return 2 * len(t) * stdtr(len(values) - 3, -t.max(axis=0))


def _chance_of_order(values: np.ndarray) -> np.ndarray:
    """The chance that shuffling a series' years gives it back, which no p should be under.

    It is Π mₖ! / n!, where mₖ of the n years share the kth value. It matters where most years are
    equal, as in a count of rare events, whose noise is far from normal.
    """
    ordered = np.sort(values, axis=0)
    positions = np.arange(len(values))[:, None]
    is_new = np.diff(ordered, axis=0, prepend=-np.inf) > 1e-9
    repeats = positions - np.maximum.accumulate(positions * is_new) + 1
    return np.prod(repeats / (positions + 1), axis=0)

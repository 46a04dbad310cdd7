"""Whether yearly means rise or fall by more than their slow swings could give.

Two tests share the level, by Bonferroni's inequality. One looks for a gradual change. It cannot
find a step near either end of the record, whose misfit to a line looks like a slow swing, so the
other looks for a step. Both take the noise to be a first-order autoregression, AR(1), in which
years k apart correlate by ρᵏ. The combination and its constants are our own.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide, unit_columns
from ...stats.step_change import step_fits
from ...stats.tails import t_upper_tail

FEWEST_YEARS = 10

# These five were tuned on the yearly means of a model's control run (15, 20, 30 and 40 years) and
# of AR(1) noise, for the size, and on ERA5's tropical SST and 200 hPa height, for the power.
_COSINES_PER_YEAR = 0.4  # so swings faster than 5 years, such as most of ENSO, are ignored
_AUTOCORRELATIONS = np.linspace(-0.3, 0.9, 7)
_PRIOR = (1 - np.maximum(_AUTOCORRELATIONS, 0)) ** 1.25  # the weight of each of those
_STEP_AUTOCORRELATION = 0.65
_STEP_SHARE = 0.1  # of the level; the test of a line has the rest

_MOST_COSINES = 40  # more would add hardly any power
_ROUNDING = 1e-14  # of a sum of squares; an exact line is taken to leave this much
_TIE = 1e-9  # in a series of unit length; values that differ by less are equal


def yearly_p(yearly: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The two-sided p of a change in the direction of `slope`: min(p_line / 0.9, p_step / 0.1).

    yearly: (successive years, series), with NaN in gaps. The noise on the two sides of a gap is
        taken to be as alike as that of neighbouring years, which errs towards a larger p.
    slope: (series,). Only its sign is used, and p is 1 if the series changes the other way.

    It is NaN with fewer than `FEWEST_YEARS`, and never under the chance that shuffling the years
    gives the same series.

    >>> noise = np.random.default_rng(0).standard_normal((30, 1))
    >>> years = np.arange(30)[:, None]
    >>> series = noise + np.hstack([0 * years, 0.3 * years, 10 * (years > 24)])
    >>> (yearly_p(series, np.ones(3)) < 0.01).tolist()
    [False, True, True]
    """
    p = np.full(yearly.shape[1], np.nan)
    for columns, years, values in group_by_year_count(yearly):
        rising = values * np.sign(slope[columns])
        line_p = _line_p(_evenly_spaced(rising, years))
        step_p = _step_p(rising)
        combined = np.minimum(line_p / (1 - _STEP_SHARE), step_p / _STEP_SHARE)
        p[columns] = np.clip(combined, _chance_of_order(values), 1)
    return p


class YearGroup(NamedTuple):
    """Some series that all have n years, with their gaps closed up.

    columns: their numbers. years: (n, columns), the rows at which each has its values.
    values: (n, columns), centred and scaled to a sum of squares of 1, or 0 if they are constant.
    """

    columns: np.ndarray
    years: np.ndarray
    values: np.ndarray


def group_by_year_count(yearly: np.ndarray) -> Iterator[YearGroup]:
    """The series that have at least `FEWEST_YEARS`, in groups that one model can serve.

    yearly: (successive years, series), with NaN in gaps.
    """
    valid = ~np.isnan(yearly)
    counts = valid.sum(axis=0)
    for count in np.unique(counts[counts >= FEWEST_YEARS]):
        group = np.flatnonzero(counts == count)
        for span in chunk_slices(len(group), 4 * count):
            columns = group[span]
            # Transposed, the flags are read series by series, and each gives `count` rows.
            _, rows = np.nonzero(valid[:, columns].T)
            years = rows.reshape(-1, count).T
            values = yearly[years, columns].astype(np.float64)
            # Less its first value, a constant series is exactly zero, however its mean rounds.
            yield YearGroup(columns, years, _centred_unit_columns(values - values[0]))


def _centred_unit_columns(values: np.ndarray) -> np.ndarray:
    return unit_columns(values - values.mean(axis=0))


def _evenly_spaced(values: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Series reflected so that a line through their own `years` becomes one through 0, 1, 2 …

    A (Householder) reflection keeps the slope's sum of squares and that of the residuals, and
    leaves white noise white. So one set of cosines serves all the series of the same length.
    """
    count = len(years)
    spans = years[-1] - years[0] + 1
    if (spans == count).all():  # no series has a gap
        return values
    even_years = np.arange(count)[:, None]
    # The mirror that swaps two unit vectors is normal to their difference v. It takes a series y
    # to y - 2 v (v·y) / (v·v).
    normal = _centred_unit_columns(years) - _centred_unit_columns(even_years)
    normal_squares = column_squares(normal)
    has_gaps = normal_squares > _ROUNDING
    products = (normal * values).sum(axis=0)
    along_normal = safe_divide(products, normal_squares * has_gaps, 0.0)
    return values - 2 * normal * along_normal


def _line_p(values: np.ndarray) -> np.ndarray:
    """The two-sided p of a rising line, for series of unit length, (years, series).

    As in the equal-weighted cosine test (Lazarus, Lewis, Stock and Watson 2018, "HAR inference:
    recommendations for practice"), the slope is judged against the series' projections on the ν
    slowest cosines, made orthogonal to the line. That test takes them to have equal variances,
    which holds only for a small ν, and so costs power. Here they have the covariance that AR(1)
    noise gives them, and for a known ρ, generalised least squares gives an exact t test with ν
    degrees of freedom.

    Let L Lᵀ be the covariance of the projections on the ν cosines and then the line, and z be L⁻¹
    times those projections. For each ρ,

        σ² = (z₁² + … + z_ν²) / ν,    T = z_(ν+1) / σ,    W = prior / (σ^ν L₁₁ … L_νν).

    So the weight W is the prior times the likelihood of the ν cosines' projections, in which the
    slope has no part. With P the chance that Student's t exceeds T, p = 2 Σ W P / Σ W over the ρ.
    """
    basis, whiteners = _cosine_model(len(values))
    cosine_count = basis.shape[1] - 1
    projections = product(basis.T, values)
    tails = np.empty((len(whiteners), values.shape[1]))
    log_likelihoods = np.empty_like(tails)
    for row, whitener in enumerate(whiteners):
        whitened = product(whitener, projections)
        swings = whitened[:-1]
        slope = whitened[-1]
        swing_squares = np.maximum(column_squares(swings), _ROUNDING)
        variance = swing_squares / cosine_count
        t = slope / np.sqrt(variance)
        tails[row] = t_upper_tail(t, cosine_count)
        # The whitener is triangular, so its determinant for the swings is the product of their
        # part of its diagonal.
        swing_diagonal = np.diag(whitener)[:-1]
        log_determinant = np.log(swing_diagonal).sum()
        log_likelihoods[row] = log_determinant - cosine_count / 2 * np.log(variance)

    # Only their ratios matter, so each series' largest is made 1, which cannot overflow.
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    weights = _PRIOR[:, None] * likelihoods
    weighted_tails = (weights * tails).sum(axis=0)
    return 2 * weighted_tails / weights.sum(axis=0)


@lru_cache(maxsize=64)
def _cosine_model(count: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The basis of `_line_p` for a record of `count` years, and a whitener for each ρ.

    The basis is orthonormal, (years, ν + 1): the ν cosines, and then the rising line. A whitener is
    L⁻¹, where L Lᵀ is the covariance of the noise's projections, and so makes them independent.
    """
    cosine_count = min(round(_COSINES_PER_YEAR * count), _MOST_COSINES)
    years = np.arange(count)
    time = (years + 0.5) / count
    half_waves = np.arange(1, cosine_count + 1)  # of each cosine, over the record
    cosines = np.cos(np.pi * np.outer(time, half_waves))
    # QR makes each column orthogonal to those before it, so the cosines lose the mean and the line.
    design = np.column_stack([np.ones(count), time, cosines])
    orthonormal, _ = np.linalg.qr(design)
    detrended_cosines = orthonormal[:, 2:]
    line = _centred_unit_columns(time[:, None])
    basis = np.hstack([detrended_cosines, line])

    lags = np.abs(np.subtract.outer(years, years))  # between every two years
    whiteners = []
    for autocorrelation in _AUTOCORRELATIONS:
        correlation_at_lag = autocorrelation**years  # ρᵏ
        correlations = correlation_at_lag[lags]
        covariance = product(basis.T, product(correlations, basis))
        factor = np.linalg.cholesky(covariance)  # L
        whiteners.append(np.linalg.inv(factor))
    return basis, whiteners


def _step_p(values: np.ndarray) -> np.ndarray:
    """The two-sided p of the clearest step up, with Bonferroni's correction for the years tried.

    ρ is fixed and high, so a step must stand out from the changes between neighbouring years.
    """
    t = step_fits(values, _STEP_AUTOCORRELATION).t
    years_tried = len(t)
    degrees_of_freedom = len(values) - 3
    tail = t_upper_tail(t.max(axis=0), degrees_of_freedom)
    return 2 * years_tried * tail


def _chance_of_order(values: np.ndarray) -> np.ndarray:
    """The chance that shuffling a series' years gives it back, which no p should be under.

    It is Π mₖ! / n!, where mₖ of the n years share the kth value. It matters where most years are
    equal, as in a count of rare events, whose noise is far from normal.
    """
    ordered = np.sort(values, axis=0)
    positions = np.arange(len(values))[:, None]
    is_new = np.diff(ordered, axis=0, prepend=-np.inf) > _TIE
    # A running maximum carries the position at which a run of equal values starts along the run.
    run_starts = np.maximum.accumulate(positions * is_new)
    place_in_run = positions - run_starts + 1  # 1, 2, … mₖ, whose product is mₖ!
    place_in_series = positions + 1  # 1, 2, … n, whose product is n!
    return np.prod(place_in_run / place_in_series, axis=0)

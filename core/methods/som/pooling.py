"""Two records, detrended and pooled so that their years can be exchanged.

This is step 1 of `permutation_test`. Each cell of each record is fitted by least squares, over the
dates that are observed, as

    y(t) = a + b t + c t² + Σ dₖ [t ≥ τₖ] + e(t),

where t is the row's number, and the τₖ are the steps of the record's area mean, if they are large.
The pool holds the residuals e, at unit variance and with zero in gaps. Each record's trend is
stored too, so that a permuted record can be given it back. The rules are ours.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...stats.correlation import uncentred_correlations
from ...stats.detrending import DeseasonDetrend
from ...stats.polynomials import trend_basis
from ...stats.sampling import stratified_sample
from ...timeline import Timeline
from .thinned import Thinned, UnitSeries

_CELLS_FOR_STEPS = 200
# Of the variance about the parabola. A step of 2 standard deviations holds about 0.15.
_LEAST_STEP_SHARE = 0.1
_LEAST_DEVIATION = 1e-4  # of a series with a variance of 1; less is the rounding of a pure trend


class Trend(NamedTuple):
    """What detrending took from one record's series, with each series scaled to unit length.

    coefficients: (terms, columns), the trend on an orthonormal basis of time.
    residual_lengths: (columns,), the length of what remains.
    """

    coefficients: np.ndarray
    residual_lengths: np.ndarray

    def added_to(self, residuals: np.ndarray) -> np.ndarray:
        """Rows whose products are the correlations that `residuals` would have under this trend.

        A trend is orthogonal to its residuals. So two cells have r = aᵢ·aⱼ + dᵢ dⱼ ρᵢⱼ, with a the
        coefficients, d the residual lengths and ρ the residuals' correlation. The coefficients can
        therefore follow the scaled residuals as further rows.

        residuals: (dates, columns), at unit length. The result is (dates + terms, columns).
        """
        return np.vstack([residuals * self.residual_lengths, self.coefficients])


@dataclass(frozen=True, eq=False)
class Pool:
    """Two records of the same cells. Record 0 is the reference, and record 1 the other.

    residuals: the reference's dates and then the other's, with weights that sum to 1.
    rows: each record's rows in `residuals`.
    base_trends, target_trends: each record's trend, for the base points and for the maps' cells.
    """

    residuals: Thinned
    rows: tuple[np.ndarray, np.ndarray]
    base_trends: list[Trend]
    target_trends: list[Trend]

    @classmethod
    def of(cls, reference: Thinned, other: Thinned) -> Pool:
        """Detrend and pool two records, which have NaN in their gaps."""
        weights = reference.weights / reference.weights.sum()
        base, base_trends = _pooled_residuals(reference.base, other.base, weights)
        if reference.target is reference.base:
            target = base
            target_trends = base_trends
        else:
            target, target_trends = _pooled_residuals(reference.target, other.target, weights)
        residuals = Thinned(reference.columns, weights, base, target)
        first_size = len(reference.base)
        first_rows = np.arange(first_size)
        second_rows = np.arange(first_size, len(base))
        return cls(residuals, (first_rows, second_rows), base_trends, target_trends)

    def with_trend(self, record: int, residuals: UnitSeries) -> UnitSeries:
        """Any rows of the pool's residuals, under the trend of `record`, 0 or 1."""
        base = self.base_trends[record].added_to(residuals.base)
        if residuals.target is residuals.base:
            return UnitSeries(base, base)
        target = self.target_trends[record].added_to(residuals.target)
        return UnitSeries(base, target)

    def trend_percent(self, record: int) -> float:
        """The mean percent of a cell's variance that is in the trend of `record`, 0 or 1."""
        shares = column_squares(self.base_trends[record].coefficients)
        return 100 * float(np.average(shares, weights=self.residuals.weights))

    def shared_dates(self, members: np.ndarray) -> int:
        """How many dates of weather the two records have in common, which cannot differ by chance.

        It is read from the values and not from the dates, since a model's 1998 is not the real one.
        The records are slid along each other until their residuals agree best. Say that m dates
        then overlap, with a correlation of r for a region's mean and r′ for the average cell. The
        sampling errors of the region's mean map covary as if

            s = m r r′

        dates were the same. A negative correlation counts as 0. The least r of the regions is
        taken, so that the test errs on the safe side.

        members: (regions, columns), the weights that give each region's mean.
        """
        weights = self.residuals.weights
        first_size = len(self.rows[0])
        first, second = np.split(self.residuals.base, [first_size])
        offset = _best_offset(first, second, weights)
        first, second = _overlapping_rows(first, second, offset)

        r_by_cell = uncentred_correlations(first, second)
        cell_r = float(np.average(r_by_cell, weights=weights))
        first_means = product(first, members.T)
        second_means = product(second, members.T)
        r_by_region = uncentred_correlations(first_means, second_means)
        region_r = float(r_by_region.min())
        if cell_r <= 0 or region_r <= 0:
            return 0
        return round(len(first) * cell_r * region_r)


def _pooled_residuals(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[Trend]]:
    """The residuals of two records, each (dates, columns), in one array; and their trends."""
    pooled = np.vstack([first, second])
    first_copy, second_copy = np.split(pooled, [len(first)])
    first_trend = _detrend_in_place(first_copy, second, weights)
    second_trend = _detrend_in_place(second_copy, first, weights)
    return pooled, [first_trend, second_trend]


def _detrend_in_place(record: np.ndarray, partner: np.ndarray, weights: np.ndarray) -> Trend:
    """Replace a record by its residuals, at unit variance and with zero in gaps; give its trend.

    Gaps weaken correlations, so the record gets those of its `partner` too, by the row's number and
    not by date, repeated or cut to its length.
    """
    dates, columns = record.shape
    detrend = _choose_detrending(record, weights)
    rows = np.arange(dates)
    partner_rows = rows % len(partner)
    basis = trend_basis(rows, degree=2, steps=detrend.steps)
    terms = basis.shape[1]
    coefficients = np.empty((terms, columns), np.float32)
    residual_lengths = np.empty(columns, np.float32)
    for chunk in chunk_slices(columns, dates):
        values = record[:, chunk]
        valid = ~np.isnan(values)
        valid &= ~np.isnan(partner[partner_rows, chunk])
        residuals = detrend(values, valid)
        residual_squares = column_squares(residuals)
        trend = _centred_trend(values, residuals, valid)
        total_squares = residual_squares + column_squares(trend)
        total_lengths = np.sqrt(total_squares)

        projections = product(basis.T, trend)
        coefficients[:, chunk] = safe_divide(projections, total_lengths, 0.0)
        lengths = np.sqrt(residual_squares)
        residual_lengths[chunk] = safe_divide(lengths, total_lengths, 0.0)

        deviations = np.sqrt(residual_squares / dates)
        varies = deviations > _LEAST_DEVIATION
        scales = safe_divide(varies, deviations, 0.0)
        record[:, chunk] = residuals * scales
    return Trend(coefficients, residual_lengths)


def _centred_trend(values: np.ndarray, residuals: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """What the fit took from `values`, less its mean over the `valid` dates; zero on the others."""
    trend = np.where(valid, values - residuals, 0)
    sums = trend.sum(axis=0)
    counts = valid.sum(axis=0)
    means = safe_divide(sums, counts, 0.0)
    trend -= valid * means
    return trend


def _choose_detrending(record: np.ndarray, weights: np.ndarray) -> DeseasonDetrend:
    """The fit of a parabola, with the abrupt steps of the record's area mean if they are large.

    They are large if together they hold a tenth of the variance about the parabola, in a sample of
    the cells. The search for steps also finds the onset of a strong El Niño, and to take that from
    one record and not from the other would make them differ.
    """
    timeline = Timeline.undated(len(record))
    weights32 = weights.astype(np.float32)
    area_mean = np.nansum(record * weights32, axis=1, dtype=np.float64)
    without_steps = DeseasonDetrend.for_test(timeline)
    with_steps = DeseasonDetrend.for_test(timeline, area_mean[:, None])

    sample = np.nan_to_num(record[:, stratified_sample(len(weights), _CELLS_FOR_STEPS)])
    squares_without = column_squares(without_steps(sample)).sum()
    squares_with = column_squares(with_steps(sample)).sum()
    threshold = (1 - _LEAST_STEP_SHARE) * squares_without
    if squares_with < threshold:
        return with_steps
    return without_steps


def _best_offset(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> int:
    """The k with the largest Σ w first(t + k) second(t), summed over dates and columns.

    The kit's `lagged_sums` sets a series against itself. This is between two records, and its
    spectra are summed over the columns, so that one inverse FFT serves them all.

    >>> values = np.array([[0.0], [1], [-3], [2], [0]])
    >>> _best_offset(values, values[2:], np.ones(1)), _best_offset(values[1:], values, np.ones(1))
    (2, -1)
    """
    from scipy.fft import irfft, next_fast_len, rfft

    both_sizes = len(first) + len(second)
    length = next_fast_len(both_sizes, real=True)  # so that no offset wraps round
    frequencies = length // 2 + 1
    cross_spectrum = np.zeros(frequencies, complex)
    for chunk in chunk_slices(len(weights), 4 * length):
        spectra = rfft(first[:, chunk], length, axis=0)
        spectra *= rfft(second[:, chunk], length, axis=0).conj()
        cross_spectrum += (spectra * weights[chunk]).sum(axis=1)
    offsets = np.arange(1 - len(second), len(first))
    sums = irfft(cross_spectrum, length)[offsets]
    best = sums.argmax()
    return int(offsets[best])


def _overlapping_rows(
    first: np.ndarray, second: np.ndarray, offset: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows first(t + `offset`) and second(t), for every t at which both exist."""
    if offset >= 0:
        first = first[offset:]
    else:
        second = second[-offset:]
    overlap = min(len(first), len(second))
    return first[:overlap], second[:overlap]

"""Two records pooled for a permutation test: their departures, their trends and their overlap."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...stats.detrending import DeseasonDetrend
from ...stats.polynomials import trend_basis
from ...timeline import Timeline
from .thinned import Thinned

_CELLS_FOR_STEPS = 200
_LEAST_STEP_SHARE = (
    0.1  # of the variance about the parabola; a step of 2 deviations holds about 0.15
)
_LEAST_DEVIATION = 1e-4  # of a series with a variance of 1; less is the rounding of a pure trend


class Trend(NamedTuple):
    """What detrending took from one record's series, each at unit length.

    coefficients: (terms, columns), on an orthonormal basis of time.
    remainder: (columns,), the length of what is left.
    """

    coefficients: np.ndarray
    remainder: np.ndarray

    def restored(self, departures: np.ndarray) -> np.ndarray:
        """Rows whose products are the correlations of unit `departures` under this trend.

        A trend is orthogonal to the departures from it, so r = aᵢ·aⱼ + dᵢ dⱼ ρᵢⱼ, with a the
        coefficients, d the remainder and ρ the departures' correlation. The coefficients can
        therefore follow the departures as further rows.
        """
        return np.vstack([departures * self.remainder, self.coefficients])


@dataclass(frozen=True, eq=False)
class Pool:
    """`departures` has the reference's dates and then the other's, detrended and at unit variance.

    rows: those of each record.
    base_trends, target_trends: each record's, for the base points and for the maps' cells.
    """

    departures: Thinned
    rows: tuple[np.ndarray, np.ndarray]
    base_trends: list[Trend]
    target_trends: list[Trend]

    @classmethod
    def of(cls, reference: Thinned, other: Thinned) -> Pool:
        """From two records of the same cells, with NaN in gaps."""
        weights = reference.weights / reference.weights.sum()
        base, base_trends = _detrended(reference.base, other.base, weights)
        if reference.target is reference.base:
            target, target_trends = base, base_trends
        else:
            target, target_trends = _detrended(reference.target, other.target, weights)
        departures = Thinned(reference.columns, weights, base, target)
        first, second = np.split(np.arange(len(base)), [len(reference.base)])
        return cls(departures, (first, second), base_trends, target_trends)

    def with_trend(
        self, record: int, departures: tuple[np.ndarray, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The base and target of any unit `departures`, under the trend of `record`, 0 or 1."""
        base, target = departures
        restored = self.base_trends[record].restored(base)
        if target is base:
            return restored, restored
        return restored, self.target_trends[record].restored(target)

    def trend_percent(self, record: int) -> float:
        """The mean percent of a cell's variance that is in the trend of `record`, 0 or 1."""
        shares = column_squares(self.base_trends[record].coefficients)
        return 100 * float(np.average(shares, weights=self.departures.weights))

    def shared_dates(self, members: np.ndarray) -> int:
        """How many dates of weather the two records have in common, which cannot differ by chance.

        It is read from the values, since a model's 1998 is not the real one: the records are
        slid along each other until their departures agree best. If m dates then overlap, with a
        correlation of r for a region's mean and r′ for the average cell, the sampling errors of the
        region's mean map covary as if m r r′ dates were the same. The least of the regions counts,
        so that the test errs on the safe side.

        members: (regions, columns), weights that give each region's mean.
        """
        first, second = np.split(self.departures.base, [len(self.rows[0])])
        weights = self.departures.weights
        offset = _best_offset(first, second, weights)
        first = first[max(offset, 0) :]
        second = second[max(-offset, 0) :]
        overlap = min(len(first), len(second))
        first = first[:overlap]
        second = second[:overlap]
        cell_r = np.average(_uncentred_r(first, second), weights=weights)
        region_r = _uncentred_r(product(first, members.T), product(second, members.T))
        return round(overlap * max(float(cell_r), 0) * max(float(region_r.min()), 0))


def _detrended(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[Trend]]:
    """Both records without trends, at unit variance and with zero in gaps; and their trends.

    Gaps weaken correlations, so each record gets the other's too, repeated or cut to its length.
    """
    pooled = np.vstack([first, second])
    trends = []
    for record, partner in zip(np.split(pooled, [len(first)]), (second, first)):
        dates, columns = record.shape
        detrend = _trend_remover(record, weights)
        basis = trend_basis(np.arange(dates), 2, detrend.steps)
        coefficients = np.empty((basis.shape[1], columns), np.float32)
        trend = Trend(coefficients, np.empty(columns, np.float32))
        partner_rows = np.arange(dates) % len(partner)
        for run in chunk_slices(columns, dates):
            valid = ~np.isnan(record[:, run] + partner[partner_rows, run])
            departures = detrend(record[:, run], valid)
            removed = np.where(valid, record[:, run] - departures, 0)
            removed -= valid * safe_divide(removed.sum(axis=0), valid.sum(axis=0), 0.0)
            squares = column_squares(departures)
            length = np.sqrt(squares + column_squares(removed))
            trend.coefficients[:, run] = safe_divide(product(basis.T, removed), length, 0.0)
            trend.remainder[run] = safe_divide(np.sqrt(squares), length, 0.0)
            deviations = np.sqrt(squares / dates)
            record[:, run] = departures * safe_divide(
                deviations > _LEAST_DEVIATION, deviations, 0.0
            )
        trends.append(trend)
    return pooled, trends


def _trend_remover(record: np.ndarray, weights: np.ndarray) -> DeseasonDetrend:
    """For each cell's parabola, and for the abrupt steps of the area mean if they are large.

    The search for steps also finds the onset of a strong El Niño. To take that from one record and
    not from the other would make them differ.
    """
    timeline = Timeline.undated(len(record))
    sample = np.nan_to_num(record[:, :: len(weights) // _CELLS_FOR_STEPS + 1])
    area_mean = np.nansum(record * weights.astype(np.float32), axis=1, dtype=np.float64)
    smooth = DeseasonDetrend.for_test(timeline)
    stepped = DeseasonDetrend.for_test(timeline, area_mean[:, None])
    before, after = (column_squares(detrend(sample)).sum() for detrend in (smooth, stepped))
    return stepped if after < (1 - _LEAST_STEP_SHARE) * before else smooth


def _best_offset(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> int:
    """The k with the largest Σ w first(t + k) second(t), summed over dates and columns.

    >>> values = np.array([[0.0], [1], [-3], [2], [0]])
    >>> _best_offset(values, values[2:], np.ones(1)), _best_offset(values[1:], values, np.ones(1))
    (2, -1)
    """
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(len(first) + len(second), real=True)
    cross_spectrum = np.zeros(size // 2 + 1, complex)
    for run in chunk_slices(len(weights), 4 * size):
        spectra = rfft(first[:, run], size, axis=0) * rfft(second[:, run], size, axis=0).conj()
        cross_spectrum += (spectra * weights[run]).sum(axis=1)
    offsets = np.arange(1 - len(second), len(first))
    return int(offsets[irfft(cross_spectrum, size)[offsets].argmax()])


def _uncentred_r(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Σ x y / √(Σ x² Σ y²) for each pair of columns; 0 where either is all zero."""
    lengths = np.sqrt(column_squares(first) * column_squares(second))
    return safe_divide(np.einsum("ij,ij->j", first, second, dtype=np.float64), lengths, 0.0)

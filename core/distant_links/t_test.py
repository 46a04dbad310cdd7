"""The t test of whether a series correlates with cells by more than their nearness explains."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..runtime.blocks import chunk_slices
from ..runtime.linalg import product, unit_columns
from ..stats.autocorrelation import autocorrelation_by_row
from ..stats.effective_size import bartlett_inflation
from ..stats.tails import correlation_p
from ..timeline import Timeline
from .smoothness import Smoothness

_LARGEST_DEVIATION = 3  # standard deviations; else one storm in two places would prove a link
_TINY = 1e-9  # keeps a perfect correlation from dividing by zero


class Removed(NamedTuple):
    """How many numbers the seasonal cycle and the slow changes took from each series."""

    cycle: int
    slow: int


class ExcessTest:
    """Whether a series correlates with each cell by more than the r₀ that their nearness gives.

    Both sides are prewhitened as x(t) - φ x(t - 1), with φ the `persistence`, which may be 0. With
    Fisher's transform,

        e = tanh(atanh |r| - atanh r₀),    t = e sqrt(ν / (1 - e²)),

    where e is the excess. p is two-sided, from Student's distribution with ν degrees of freedom:

        ν = n f / B - (slow terms) - 2,    and at least 1.

    Of the n dates, f is the share that removing the seasonal cycle leaves free. B is the
    `bartlett_inflation` of the two sides' autocorrelations ρ, and at least 1. Each slow term costs
    a whole independent date, as a persistent series has its variance at the slow end.

    cells: (dates, cells), residuals at unit length, with 0 in gaps.
    fields: (cells,), the number of each one's field. places: (cells, 3), in km.
    estimate_autocorrelations: gives ρ, (lags, series), for (dates, series).

    `smoothness` has that of each field, after any prewhitening.
    """

    def __init__(
        self,
        cells: np.ndarray,
        fields: np.ndarray,
        places: np.ndarray,
        timeline: Timeline,
        removed: Removed,
        estimate_autocorrelations: Callable[[np.ndarray], np.ndarray],
        persistence: float,
    ) -> None:
        self._estimate_autocorrelations = estimate_autocorrelations
        self._fields = fields
        self._follows = timeline.neighbours()[:, None]
        self._free_share = 1 - (removed.cycle - 1) / len(cells)
        self._slow_terms = removed.slow
        self._persistence = persistence
        self._cells = self._prewhitened(cells)
        self._observed = self._cells != 0
        self._autocorrelations = np.hstack(
            [estimate_autocorrelations(self._cells[:, span]) for span in column_chunks(cells)]
        )
        self.smoothness = [self._smoothness(fields == field, places) for field in np.unique(fields)]

    def _prewhitened(self, values: np.ndarray) -> np.ndarray:
        """x(t) - φ x(t - 1), `winsorised` again.

        A value with none just before it is only scaled, to the variance of the others.
        """
        if not self._persistence:
            return values
        innovation_scale = np.float32(np.sqrt(1 - self._persistence**2))
        result = values * innovation_scale
        earlier = values[:-1]
        later = values[1:]
        paired = self._follows & (later != 0) & (earlier != 0)
        np.copyto(result[1:], later - self._persistence * earlier, where=paired)
        for span in column_chunks(result):
            result[:, span] = winsorised(result[:, span])
        return result

    def _smoothness(self, in_field: np.ndarray, places: np.ndarray) -> Smoothness:
        """Measure one field, allowing for the sampling error of r between two typical cells."""
        date_count = len(self._cells)
        typical = self._autocorrelations[:, in_field].mean(axis=1, keepdims=True)
        inflation = bartlett_inflation(typical, typical, date_count).item()
        inflation = max(inflation, 1)
        effective_size = date_count * self._free_share / inflation - self._slow_terms
        sampling_error = 1 / np.sqrt(max(effective_size, 1))
        return Smoothness.of(self._cells[:, in_field], places[in_field], sampling_error)

    def distinct_among(self, cells: np.ndarray) -> float:
        """How many tests these `cells` amount to, as near copies of one another count once."""
        shares = np.array([smoothness.distinct_share for smoothness in self.smoothness])
        share_of_each_cell = shares[self._fields[cells]]
        return max(float(share_of_each_cell.sum()), 1)

    def p(self, series: np.ndarray, km: np.ndarray, pattern: np.ndarray, home: int) -> np.ndarray:
        """The p of a `series`, (dates,), with each cell, before any correction for the search.

        km: each cell's distance from the place of the series, which lies in the field `home`.
        pattern: for each cell, the sign that a link must have, and the most that its r counts for.
        """
        series = self._prewhitened(series[:, None])[:, 0].copy()
        r = product(series, self._cells).astype(float)
        r_in_direction = r * np.sign(pattern)  # negative if it has the wrong sign
        strength = np.clip(r_in_direction, 0, np.abs(pattern))
        r0 = self._explained_by_nearness(km, pattern > 0, home)
        # tanh(atanh a - atanh b) = (a - b) / (1 - ab)
        numerator = np.maximum(strength - r0, 0)
        denominator = np.maximum(1 - strength * r0, _TINY)
        excess = np.minimum(numerator / denominator, 1 - _TINY)
        degrees_of_freedom = self._degrees_of_freedom(series)
        return correlation_p(excess, degrees_of_freedom + 2)

    def _explained_by_nearness(self, km: np.ndarray, positive: np.ndarray, home: int) -> np.ndarray:
        """r₀ for each cell.

        Two different variables at one place may go together or against each other. So a cell of
        another field gets the r₀ of a positive link, in whichever of the two fields is smoother.
        """
        elsewhere = self._fields != home
        explained = self.smoothness[home].explained(km, positive | elsewhere)
        for field, smoothness in enumerate(self.smoothness):
            cells = elsewhere & (self._fields == field)
            in_that_field = smoothness.explained(km[cells], np.array(True))
            explained[cells] = np.maximum(explained[cells], in_that_field)
        return explained

    def _degrees_of_freedom(self, series: np.ndarray) -> np.ndarray:
        """ν for each cell.

        With zeros in the gaps, r varies as it would over n₁ n₂ / n₁₂ dates, where the series has n₁
        dates, the cell n₂, and they share n₁₂.
        """
        date_count = len(series)
        observed = series != 0
        series_count = observed.sum()
        cell_counts = self._observed.sum(axis=0)
        shared_counts = self._observed[observed].sum(axis=0)
        counts = series_count * cell_counts / np.maximum(shared_counts, 1)
        counts = np.minimum(counts, date_count)
        series_rho = self._estimate_autocorrelations(series[:, None])
        inflation = bartlett_inflation(series_rho, self._autocorrelations, date_count)[0]
        effective_sizes = counts * self._free_share / np.maximum(inflation, 1)
        return np.maximum(effective_sizes - self._slow_terms - 2, 1)


def first_lobe(values: np.ndarray) -> np.ndarray:
    """Each column's autocorrelations, set to 0 from the first lag at which one is not positive.

    Later lags hold mostly sampling error. Linked series share that error, so it would swell
    Bartlett's sum just where there is a link to find.
    """
    rho = autocorrelation_by_row(values)
    positive_so_far = np.logical_and.accumulate(rho > 0, axis=0)
    return rho * positive_so_far


def column_chunks(values: np.ndarray) -> list[slice]:
    """Slices of the columns, narrow enough for a few copies in double precision."""
    return chunk_slices(values.shape[1], 4 * len(values))


def winsorised(values: np.ndarray) -> np.ndarray:
    """Columns cut at 3 standard deviations, then centred and brought to unit length.

    Zeros, which are gaps, stay zero.
    """
    observed = values != 0
    counts = np.maximum(observed.sum(axis=0), 1)
    # At unit length, n values have a standard deviation of 1 / sqrt(n).
    limit = _LARGEST_DEVIATION / np.sqrt(counts)
    clipped = np.clip(unit_columns(values), -limit, limit)
    means = clipped.sum(axis=0) / counts
    return unit_columns((clipped - means) * observed)

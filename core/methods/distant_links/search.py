"""Whether a series is linked with distant places, as in a teleconnection and not in local noise."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import column_squares, product, project_out, safe_divide
from ...runtime.progress import SILENT, Progress
from ...series import Series, Stored
from ...stats.autocorrelation import autocorrelation_by_row
from ...stats.detrending import DeseasonDetrend
from ...stats.effective_size import bartlett_inflation
from ...stats.polynomials import polynomial_basis
from ...stats.step_change import best_shared_step
from ...stats.time_shapes import TREND_SHARE
from ...timeline import Timeline
from .smoothness import Smoothness

FEWEST_DATES = 20
FEWEST_YEARS = 5
_MOST_CELLS = 3000
_FEWEST_CELLS = 300
_MOST_VALUES = 2**21  # of all the samples; fixed, so that the memory budget changes no result
_DEGREE = 3  # of the polynomial in time that is removed
_HIGH_DEGREE = 7  # where trends dominate, as what a cubic leaves of an S-curve passed for a link
_MOST_STEPS = 3
_FURTHER_STEP = 0.1  # of the cells' variance; what a step after the first must explain
_LARGEST_DEVIATION = 3  # standard deviations; else one storm in two places would prove a link
_LEAST_PERSISTENCE = 0.3  # lag-1 r; with less, prewhitening gains no power
# For the second test; and where there is none, for the methods' leaning to cells with chance links.
# Without it, up to 6% of the components of white local noise north of 20°N had p < 0.05.
_MARGIN = 2
_ROUNDING = 1e-10  # of a sum of squares; what single precision leaves of a pure cycle or trend


class CellSample(NamedTuple):
    """Some rising `columns` of one field.

    values: (dates, columns), with any gaps filled. gaps: flags for those. places: (columns, 3), km.
    """

    columns: np.ndarray
    values: np.ndarray
    gaps: np.ndarray
    places: np.ndarray


class Link(NamedTuple):
    """The surest link of a series: its p, which of the search's cells has it, and how far away.

    Where nothing could be tested, `p` is NaN. Where no cell is a candidate, `cell` is -1.
    """

    p: float
    cell: int = -1
    r: float = np.nan
    km: float = np.nan


def is_long_enough(timeline: Timeline) -> bool:
    """Whether a record has `FEWEST_DATES` for the test, in `FEWEST_YEARS` different years."""
    years = len({date.year for date in timeline.dates}) if timeline.dated else FEWEST_YEARS
    return len(timeline) >= FEWEST_DATES and years >= FEWEST_YEARS


def sample_columns(series: Series, field_count: int = 1, most: int = _MOST_CELLS) -> np.ndarray:
    """Rising columns that are spread evenly over the area of one of `field_count` fields."""
    count = min(most, _MOST_VALUES // (series.date_count * field_count))
    count = max(count, _FEWEST_CELLS)
    if series.size <= count:
        return np.arange(series.size)
    # At random within runs of equal area, as a regular stride could fall in step with the rows.
    shares = (np.arange(count) + np.random.default_rng(0).random(count)) / count
    ends = np.cumsum(series.weights)
    return np.unique(np.searchsorted(ends, shares * ends[-1]))


def sample_cells(
    series: Series, columns: np.ndarray, places: np.ndarray, progress: Progress = SILENT
) -> CellSample:
    """Those of the rising `columns` of a series whose `places` are known."""
    known = ~np.isnan(places).any(axis=1)
    values, gaps = zip(*series.map(partial(_values_and_gaps, columns[known]), progress))
    return CellSample(columns[known], np.hstack(values), np.hstack(gaps), places[known])


def _values_and_gaps(columns: np.ndarray, block: Stored) -> tuple[np.ndarray, np.ndarray]:
    span, values = block.among(columns)
    gaps = block.gaps()
    if gaps is None:
        return values.astype(np.float32), np.zeros(values.shape, bool)
    return values.astype(np.float32), gaps[:, columns[span] - block.span.start]


class LinkSearch:
    """Looks for the surest link of a series among the distant cells of some fields.

    Every series first loses its seasonal cycle of mean and variance, a cubic in time, and the
    steps that explain most of the cells. So a trend, a curve or a step that places share is no
    link. Filled gaps count as zero, since they were made from the field's own patterns.

    A cell is distant beyond the reach of the field's `Smoothness`, and gets the test of `_TTest`.
    A short record of a persistent field holds few swings: ten years of SST cannot prove ENSO's
    links. So such a field is tested a second time, prewhitened. The least p is multiplied by the
    number of distinct cells (Bonferroni's correction), and doubled.

    for_regions: the series are means of cells that were grouped by these very correlations, as a
        SOM's regions are. That gathers chance links, so they get only the first test, with the
        autocorrelation at every lag. Otherwise a third of the SOMs of oscillating noise had a link.

    cells: (dates, cells), the samples side by side as `residuals`, with their `places`.
    fields, columns: for each cell, the number of its sample, and its column in that field.
    smoothness: that of each sample.
    """

    def __init__(
        self, samples: Sequence[CellSample], timeline: Timeline, for_regions: bool = False
    ) -> None:
        sizes = [len(sample.columns) for sample in samples]
        self.fields = np.repeat(np.arange(len(samples)), sizes)
        self.columns = np.concatenate([sample.columns for sample in samples])
        self.places = np.vstack([sample.places for sample in samples])
        values = np.hstack([sample.values for sample in samples])
        self._deseason = DeseasonDetrend(timeline)
        self._slow_changes = self._slow_basis(values, timeline)
        self.cells = self.residuals(values, np.hstack([sample.gaps for sample in samples]))
        removed = _Removed(self._deseason.cycle.freedom, len(self._slow_changes) + 1)
        estimate = autocorrelation_by_row if for_regions else _first_lobe
        test = partial(_TTest, self.cells, self.fields, self.places, timeline, removed, estimate)
        self._tests = [test(0.0)]
        persistence = _lag_one(self.cells, timeline)
        if persistence >= _LEAST_PERSISTENCE and not for_regions:
            self._tests.append(test(persistence))
        self.smoothness = self._tests[0].smoothness

    def _slow_basis(self, values: np.ndarray, timeline: Timeline) -> np.ndarray:
        """Orthonormal rows for what `DeseasonDetrend` leaves of the polynomial and the steps."""
        basis = polynomial_basis(timeline, _DEGREE)
        some_cells = values[:, :: values.shape[1] // _FEWEST_CELLS + 1].astype(float)
        self._deseason.cycle.remove_means(some_cells, None)
        if column_squares(product(basis, _at_unit_length(some_cells))).mean() >= TREND_SHARE:
            basis = polynomial_basis(timeline, _HIGH_DEGREE)
        for number in range(_MOST_STEPS):
            residuals = _at_unit_length(project_out(basis, some_cells))
            row, squares = best_shared_step(residuals, basis)
            if not squares or (number and squares < _FURTHER_STEP * residuals.shape[1]):
                break
            step = project_out(basis, 1.0 * (np.arange(len(timeline)) >= row))
            basis = np.vstack([basis, step / np.linalg.norm(step)])
        vectors, lengths, _ = np.linalg.svd(self._deseason(basis.T), full_matrices=False)
        return vectors.T[lengths > 1e-6]

    def residuals(self, values: np.ndarray, gaps: np.ndarray | None = None) -> np.ndarray:
        """Series, (dates, k), as they are tested: at unit length, and 0 in the `gaps`."""
        result = np.empty(values.shape, np.float32)
        for run in _column_runs(values):
            residuals = project_out(self._slow_changes, self._deseason(values[:, run]))
            residuals *= column_squares(residuals) > _ROUNDING * column_squares(values[:, run])
            if gaps is not None:
                residuals[gaps[:, run]] = 0
            result[:, run] = _winsorised(residuals / self._deseason.relative_deviations(residuals))
        return result

    def reach_km(self, home: int) -> np.ndarray:
        """For each field, how far its cells must lie from a place in the field `home`."""
        reaches = np.array([smoothness.reach_km for smoothness in self.smoothness])
        return np.maximum(reaches, reaches[home])

    def most_significant(
        self, series: np.ndarray, km: np.ndarray, pattern: np.ndarray, home: int = 0
    ) -> Link:
        """The surest link of a `series`, (dates,), that `departures` gave.

        km: each cell's distance from the place of the series, which lies in the field `home`.
        pattern: for each cell, the sign that a link must have, and the most that its r counts for.
        """
        distant = np.flatnonzero(km > self.reach_km(home)[self.fields])
        if not len(distant):
            return Link(1.0 if self.smoothness[home].spans_reach else np.nan)
        p = np.min(
            [
                test.p(series, km, pattern, home)[distant] * test.distinct_among(distant)
                for test in self._tests
            ],
            axis=0,
        )
        cell = int(distant[p.argmin()])
        adjusted = min(float(p.min()) * _MARGIN, 1.0)
        return Link(adjusted, cell, float(series @ self.cells[:, cell]), float(km[cell]))


class _Removed(NamedTuple):
    """How many numbers the seasonal cycle and the slow changes took from each series."""

    cycle: int
    slow: int


class _TTest:
    """Whether a series correlates with each cell by more than the r₀ that their nearness gives.

    Both sides are prewhitened as x(t) - φ x(t - 1), with φ the `persistence`, which may be 0. With
    Fisher's transform,

        ρ = tanh(atanh |r| - atanh r₀),    t = ρ sqrt(ν / (1 - ρ²)),

    and p is two-sided, from Student's distribution. The dates that the cycle leaves are divided
    by Bartlett's Σ ρ(k) ρ′(k), for the autocorrelation. ν is that, less 2 and each slow term: a
    persistent series has its variance at the slow end, so those cost whole independent dates.
    """

    def __init__(
        self,
        cells: np.ndarray,
        fields: np.ndarray,
        places: np.ndarray,
        timeline: Timeline,
        removed: _Removed,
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
            [estimate_autocorrelations(self._cells[:, run]) for run in _column_runs(cells)]
        )
        self.smoothness = [self._smoothness(fields == field, places) for field in np.unique(fields)]

    def _prewhitened(self, values: np.ndarray) -> np.ndarray:
        """A value with none just before it is only scaled, to the variance of the others."""
        if not self._persistence:
            return values
        result = values * np.float32(np.sqrt(1 - self._persistence**2))
        paired = self._follows & (values[1:] != 0) & (values[:-1] != 0)
        np.copyto(result[1:], values[1:] - self._persistence * values[:-1], where=paired)
        for run in _column_runs(result):
            result[:, run] = _winsorised(result[:, run])
        return result

    def _smoothness(self, chosen: np.ndarray, places: np.ndarray) -> Smoothness:
        dates = len(self._cells)
        typical = self._autocorrelations[:, chosen].mean(axis=1, keepdims=True)
        factor = max(bartlett_inflation(typical, typical, dates).item(), 1)
        sampling_error = 1 / np.sqrt(max(dates * self._free_share / factor - self._slow_terms, 1))
        return Smoothness.of(self._cells[:, chosen], places[chosen], sampling_error)

    def distinct_among(self, cells: np.ndarray) -> float:
        """How many tests these `cells` amount to, as near copies of one another count once."""
        shares = np.array([smoothness.distinct_share for smoothness in self.smoothness])
        return max(float(shares[self._fields[cells]].sum()), 1)

    def p(self, series: np.ndarray, km: np.ndarray, pattern: np.ndarray, home: int) -> np.ndarray:
        """For each cell. The arguments are those of `LinkSearch.surest`."""
        from scipy.special import stdtr

        series = self._prewhitened(series[:, None])[:, 0].copy()
        r = product(series, self._cells).astype(float)
        size = np.clip(r * np.sign(pattern), 0, np.abs(pattern))
        nearness = self._explained_by_nearness(km, pattern > 0, home)
        excess = np.maximum(size - nearness, 0) / np.maximum(1 - size * nearness, 1e-9)
        excess = np.minimum(excess, 1 - 1e-9)
        freedom = self._degrees_of_freedom(series)
        return 2 * stdtr(freedom, -excess * np.sqrt(freedom / (1 - excess**2)))

    def _explained_by_nearness(self, km: np.ndarray, positive: np.ndarray, home: int) -> np.ndarray:
        """r₀. Two different variables at one place may go together or against each other."""
        elsewhere = self._fields != home
        explained = self.smoothness[home].explained(km, positive | elsewhere)
        for field, smoothness in enumerate(self.smoothness):
            chosen = elsewhere & (self._fields == field)
            in_that_field = smoothness.explained(km[chosen], np.array(True))
            explained[chosen] = np.maximum(explained[chosen], in_that_field)
        return explained

    def _degrees_of_freedom(self, series: np.ndarray) -> np.ndarray:
        """ν. With zeros in the gaps, r varies as it would over n₁ n₂ / n₁₂ dates."""
        dates = len(series)
        observed = series != 0
        shared = np.maximum(self._observed[observed].sum(axis=0), 1)
        count = np.minimum(observed.sum() * self._observed.sum(axis=0) / shared, dates)
        of_series = self._estimate_autocorrelations(series[:, None])
        factors = bartlett_inflation(of_series, self._autocorrelations, dates)[0]
        independent = count * self._free_share / np.maximum(factors, 1)
        return np.maximum(independent - self._slow_terms - 2, 1)


def _first_lobe(values: np.ndarray) -> np.ndarray:
    """Each column's autocorrelations, as 0 from the first that is negative.

    Later lags hold mostly sampling error. Linked series share that error, so it would swell
    Bartlett's sum just where there is a link to find.
    """
    rho = autocorrelation_by_row(values)
    return rho * np.logical_and.accumulate(rho > 0, axis=0)


def _lag_one(cells: np.ndarray, timeline: Timeline) -> float:
    """The median over the cells of r between one date and the next, where both were observed."""
    earlier = cells[:-1][timeline.neighbours()]
    later = cells[1:][timeline.neighbours()]
    squares = column_squares(earlier * (later != 0)) * column_squares(later * (earlier != 0))
    r = safe_divide(np.einsum("ij,ij->j", earlier, later), np.sqrt(squares), 0.0)
    return min(float(np.median(r)), 0.99)


def _column_runs(values: np.ndarray) -> list[slice]:
    """Narrow enough for a few copies in double precision."""
    return chunk_slices(values.shape[1], 4 * len(values))


def _winsorised(values: np.ndarray) -> np.ndarray:
    """Columns at unit length, with the extremes cut back. Zeros, which are gaps, stay zero."""
    observed = values != 0
    counts = np.maximum(observed.sum(axis=0), 1)
    limit = _LARGEST_DEVIATION / np.sqrt(counts)
    clipped = np.clip(_at_unit_length(values), -limit, limit)
    return _at_unit_length((clipped - clipped.sum(axis=0) / counts) * observed)


def _at_unit_length(values: np.ndarray) -> np.ndarray:
    return safe_divide(values, np.sqrt(column_squares(values)), 0.0)

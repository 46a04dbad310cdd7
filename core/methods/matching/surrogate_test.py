"""The test of a match: would a series like this one do as well with some index, at some lag?

It is a Monte Carlo test with phase-randomised surrogates and the max-T rule, and its details are
our own. docs/significance-formulas.md describes it, and docs/calibration.md gives its measured
size and power.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import product, safe_divide, unit_columns
from ...runtime.progress import Progress
from ...stats.detrending import DeseasonDetrend
from ...stats.heavy_tails import has_heavy_tails, typical_sizes, without_heavy_tails
from ...stats.multiple_testing import LEVEL
from ...stats.resampling import monte_carlo_p
from ...stats.surrogates import Surrogates
from ...timeline import Timeline
from .match import Match

_LAGGED_VALUES = 2**17  # of lagged indices at a time; their residuals need many copies
_SURROGATE_VALUES = 2**18  # of surrogates or of their products, at a time
_DATES_PER_CHANGE = 3  # changes are used only if there is one for every so many dates
_LEAST_LENGTH = 1e-30  # so that r is 0 where there are no dates
_RESIDUALS, _CHANGES = range(2)  # the two kinds of series, along the first axis of an array


class MatchTest:
    """Tests the matches of some series with some indices, allowing for the whole search.

    For each series:

    1. The series loses its seasonal cycle, a parabola and its abrupt steps, which leaves x: see
       `DeseasonDetrend.for_test`. Each index, at each lag l, loses the same, which leaves y. Δx and
       Δy are their changes from one time step to the next. If x has heavy tails, y loses any that
       it has (`without_heavy_tails`). The copies of step 2 have no storms, so one storm in x that
       met one in y at some lag would otherwise prove a link.
    2. Draw B phase-randomised copies of x and Δx (`Surrogates`). The series itself is number 0.
    3. For each copy b, index i and lag l, on the dates that both sides have,

           r = Σxy / sqrt(Σx² Σy²)    and    r′ = ΣΔxΔy / sqrt(ΣΔx² ΣΔy²),

       with r′ set to 0 unless it has the sign of r. r finds slow links, and r′ finds those that the
       few slow swings of a short record cannot prove.
    4. Repeat the search over the lags: S = max |r| and S′ = max |r′|.
    5. Standardise each by its mean and deviation over b = 0, ..., B. The larger is the score:

           T(i, b) = max((S - mean S) / sd S, (S′ - mean S′) / sd S′).

    Then, with M(b) the largest T(i, b) of all the indices and all the series:

    6.     p_adjusted = (1 + the number of copies b with T(i, b) ≥ T(i, 0)) / (1 + B),
           p_family   = (1 + the number of copies b with M(b) ≥ T(i, 0)) / (1 + B).

       Both are 1 if, at the reported lag, the r of step 3 has the opposite sign to the reported r,
       which then owes its sign to the cycle or the trend.
    7. These are the p of a link at some lag. So T(i, 0) is taken again with only the lags
       `_around_peak`. If `p_family` is under 0.05, but would not be with that score, the lag is in
       doubt.

    This assumes that x is stationary but for a seasonal variance, and assumes nothing of y.

    timeline: the dates of the series. in_months: flags those of them to correlate on.
    lags: those of each match's `curve`. resamples: B. seed: for the random phases.
    """

    def __init__(
        self,
        timeline: Timeline,
        in_months: np.ndarray,
        lags: np.ndarray,
        resamples: int,
        seed: int,
        progress: Progress,
    ) -> None:
        self._timeline = timeline
        self._in_months = in_months
        self._lags = lags
        self._resamples = resamples
        self._seed = seed
        self._progress = progress
        self._family_maxima = np.full(1 + resamples, -np.inf)  # M(b)
        # For each match so far:
        self._true_scores: list[float] = []
        self._peak_scores: list[float] = []
        self._p_adjusted: list[float] = []
        self._has_wrong_sign: list[bool] = []

    def add_series(self, values: np.ndarray, column: int, matches: Sequence[Match]) -> None:
        """Take steps 1 to 5 for one series. Of its copies' scores, only M is kept.

        values: (dates,), the series in all months, NaN where it is missing.
        column: its place in its table.
        matches: its match with each index.
        """
        search = _SurrogateSearch(values, self._timeline, self._in_months, self._progress)
        # Series without gaps all take the same random phases, which keeps their correlations with
        # one another. Copies that are drawn from a spectrum would be made alike by that, so each
        # such series has phases of its own.
        seeds = [self._seed]
        if not search.surrogates.keeps_waves:
            seeds.append(column)
        batches = _in_batches(_searched_lags(matches, self._lags))
        maxima, peak_maxima = search.maxima(batches, len(matches), self._resamples, seeds)
        scores = _scores(maxima, maxima)
        peak_scores = _scores(peak_maxima[..., None], maxima)

        self._family_maxima = np.maximum(self._family_maxima, scores.max(axis=0))
        self._peak_scores += peak_scores[:, 0].tolist()
        for match, index_scores in zip(matches, scores):
            true_score = index_scores[0]
            self._true_scores.append(true_score)
            self._p_adjusted.append(float(monte_carlo_p(true_score, index_scores)))
            self._has_wrong_sign.append(search.sign_of_r(match.aligned) * match.r < 0)

    def with_p_values(self, matches: Sequence[Match]) -> list[Match]:
        """Steps 6 and 7: all the `matches` that were added, in that order, each with its p."""
        p_family = monte_carlo_p(np.array(self._true_scores), self._family_maxima)
        p_family = np.where(self._has_wrong_sign, 1.0, p_family)
        p_adjusted = np.where(self._has_wrong_sign, 1.0, self._p_adjusted)
        p_at_peak = monte_carlo_p(np.array(self._peak_scores), self._family_maxima)
        lag_in_doubt = (p_family < LEVEL) & (p_at_peak >= LEVEL)
        return [
            replace(
                match,
                p_adjusted=float(p_adjusted[number]),
                p_family=float(p_family[number]),
                lag_in_doubt=bool(lag_in_doubt[number]),
            )
            for number, match in enumerate(matches)
        ]


def _scores(statistics: np.ndarray, maxima: np.ndarray) -> np.ndarray:
    """Step 5: T, (indices, copies), of `statistics`, (2, indices, copies); -inf for no test.

    maxima: (2, indices, 1 + resamples), S and S′, which give the means and deviations.
    """
    means = maxima.mean(axis=2, keepdims=True)
    deviations = maxima.std(axis=2, keepdims=True)
    standardised = safe_divide(statistics - means, deviations, -np.inf)
    return standardised.max(axis=0)


class _LaggedRows(NamedTuple):
    """Indices on the dates of the series, with a row for each index and lag.

    index_numbers: (rows,), rising; which index each row is of.
    values: (rows, dates of the series), NaN where the index has none.
    near_peak: (rows,), flags the lags that belong to the link which is reported.
    """

    index_numbers: np.ndarray
    values: np.ndarray
    near_peak: np.ndarray


def _searched_lags(matches: Sequence[Match], lags: np.ndarray) -> Iterator[_LaggedRows]:
    """Each match's index at the lags that had enough pairs to be searched, in small pieces."""
    for number, match in enumerate(matches):
        was_searched = ~np.isnan(match.curve)
        searched = lags[was_searched].tolist()
        peak = searched.index(match.lag)
        near_peak = _around_peak(match.curve[was_searched], peak)
        index_numbers = np.full(len(searched), number)
        for span in chunk_slices(len(searched), len(match.values), _LAGGED_VALUES):
            values = match.lagged_index.at(searched[span])
            yield _LaggedRows(index_numbers[span], values, near_peak[span])


def _around_peak(curve: np.ndarray, peak: int) -> np.ndarray:
    """Flags the unbroken run of lags around `peak` at which r keeps its sign and half its size.

    >>> _around_peak(np.array([0.5, 0.1, 0.4, 0.6, -0.5]), 3).tolist()
    [False, False, True, True, False]
    """
    peak_r = curve[peak]
    is_strong = curve * np.sign(peak_r) >= abs(peak_r) / 2
    run_numbers = np.cumsum(~is_strong)
    return is_strong & (run_numbers == run_numbers[peak])


def _in_batches(pieces: Iterable[_LaggedRows]) -> Iterator[_LaggedRows]:
    """Consecutive pieces joined up to `_LAGGED_VALUES`, as each batch draws the copies anew."""
    batch: list[_LaggedRows] = []
    size = 0
    for piece in pieces:
        if batch and size + piece.values.size > _LAGGED_VALUES:
            yield _concatenate(batch)
            batch = []
            size = 0
        batch.append(piece)
        size += piece.values.size
    if batch:
        yield _concatenate(batch)


def _concatenate(pieces: Sequence[_LaggedRows]) -> _LaggedRows:
    return _LaggedRows(*(np.concatenate(arrays) for arrays in zip(*pieces)))


class _IndexResiduals(NamedTuple):
    """y and Δy of some lagged indices. Each array is (2, dates, rows), in float32.

    units: each column scaled to a sum of squares of 1, and 0 where it has no value.
    valid: 1 where it has a value, and otherwise 0.
    """

    units: np.ndarray
    valid: np.ndarray


class _SurrogateSearch:
    """Steps 1 to 4 of `MatchTest` for one series.

    The copies are of the series in all months, and are then sampled in the chosen months as it is.

    values: (dates of `timeline`,), NaN where missing. in_months: flags the dates to correlate on.
    """

    def __init__(
        self, values: np.ndarray, timeline: Timeline, in_months: np.ndarray, progress: Progress
    ) -> None:
        self._progress = progress
        has_value = ~np.isnan(values)
        dates = timeline.take(has_value)
        self.surrogates = Surrogates(values[has_value], dates)

        self._is_correlated = has_value & in_months  # among the dates of the timeline
        self._is_sampled = in_months[has_value]  # the same dates, among those of a copy
        smooth = DeseasonDetrend.for_test(timeline.take(self._is_correlated))
        self._detrend = smooth.with_steps(self.surrogates.detrend.steps)
        has_previous = np.append(False, dates.neighbours() & self._is_sampled[:-1])
        self._has_previous = has_previous[self._is_sampled]
        x = self.surrogates.original[_RESIDUALS, :, None].astype(np.float64)
        self._has_heavy_tails = has_heavy_tails(
            x / typical_sizes(x, self.surrogates.detrend)
        ).item()

    def maxima(
        self, batches: Iterable[_LaggedRows], index_count: int, resamples: int, seeds: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Step 4: S and S′, (2, indices, 1 + resamples), with those of the series itself first.

        With them come those of the series at the lags near the peak alone, (2, indices).
        """
        maxima = np.zeros((2, index_count, 1 + resamples), np.float32)
        peak_maxima = np.zeros((2, index_count), np.float32)
        for batch in batches:
            y = self._index_residuals(batch.values)
            indices, first_rows = np.unique(batch.index_numbers, return_index=True)
            for span, x in self._series_and_copies(resamples, seeds, len(batch.values)):
                self._progress.check()
                strengths = np.abs(self._correlations(x, y))  # (2, copies, rows)
                if span.start == 0:
                    near_peak = strengths[:, 0] * batch.near_peak
                    np.maximum.at(peak_maxima.T, batch.index_numbers, near_peak.T)
                over_lags = np.maximum.reduceat(strengths, first_rows, axis=2).transpose(0, 2, 1)
                # The lags of one index may be spread over several batches.
                maxima[:, indices, span] = np.maximum(maxima[:, indices, span], over_lags)
        return maxima, peak_maxima

    def sign_of_r(self, aligned: np.ndarray) -> float:
        """The sign of step 3's r with an index on the series' dates; 0 if they share too few."""
        x = self.surrogates.original[:, None]
        y = self._index_residuals(aligned[None])
        r = self._correlations(x, y)[_RESIDUALS].item()
        return float(np.sign(r))

    def _index_residuals(self, lagged: np.ndarray) -> _IndexResiduals:
        """Step 1 for lagged indices, (rows, dates). A row with too few dates becomes zero."""
        values = lagged[:, self._is_correlated].T
        valid = ~np.isnan(values)
        valid &= valid.sum(axis=0) >= self._detrend.fewest_dates
        residuals = self._detrend(values, valid)
        if self._has_heavy_tails:
            residuals = without_heavy_tails(residuals, self._detrend, valid)

        previous_is_valid = np.roll(valid, 1, axis=0)
        has_change = valid & previous_is_valid & self._has_previous[:, None]
        has_change &= _DATES_PER_CHANGE * has_change.sum(axis=0) >= valid.sum(axis=0)
        changes = np.diff(residuals, axis=0, prepend=0)
        # Seasonal means from different years leave a cycle in the changes of a series with gaps.
        changes = self._detrend(changes, has_change)

        units = np.array([unit_columns(residuals), unit_columns(changes)], np.float32)
        return _IndexResiduals(units, np.array([valid, has_change], np.float32))

    def _series_and_copies(
        self, resamples: int, seeds: list[int], row_count: int
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Step 2, a few at a time: their numbers b, and their x and Δx, (2, copies, dates).

        Every call gives the same copies, so that they need not be stored.
        """
        yield slice(0, 1), self.surrogates.original[:, None]
        generator = np.random.default_rng(seeds)
        values_per_copy = max(self.surrogates.length, row_count)
        for span in chunk_slices(resamples, values_per_copy, _SURROGATE_VALUES):
            copies = self.surrogates.draw(generator, span.stop - span.start)
            yield slice(1 + span.start, 1 + span.stop), copies

    def _correlations(self, x: np.ndarray, y: _IndexResiduals) -> np.ndarray:
        """Step 3: r and r′, (2, copies, rows), for x of (2, copies, dates).

        It is not `correlate`, as it takes many copies at once, in float32 and with no centring.
        """
        if not self._is_sampled.all():
            x = x[..., self._is_sampled]
        copy_count = x.shape[1]
        row_count = y.units.shape[2]
        r = np.empty((2, copy_count, row_count), np.float32)
        for kind in (_RESIDUALS, _CHANGES):
            x_lengths = np.sqrt(product(x[kind] ** 2, y.valid[kind]))
            products = product(x[kind], y.units[kind])
            np.divide(products, np.maximum(x_lengths, _LEAST_LENGTH), out=r[kind])
        same_sign = r[_RESIDUALS] * r[_CHANGES] > 0
        r[_CHANGES] *= same_sign
        return r

"""The test of a correlation between series that have cycles, trends and autocorrelation.

The test is our own. docs/significance.md describes it, docs/significance-formulas.md has its
formulas, and docs/calibration.md its measured size and power.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..runtime.blocks import Block, chunk_slices
from ..runtime.linalg import column_squares, product, safe_divide, unit_columns
from ..timeline import Timeline
from .autocorrelation import grid_positions, on_grid, power_spectrum
from .correlation import group_by_gaps
from .detrending import FEWEST_FREE, NO_PRIOR, ROUNDING, DeseasonDetrend
from .heavy_tails import without_heavy_tails
from .least_squares import dual_basis, slopes_by_series
from .ranking import ranks
from .tails import correlation_p

_DATES_PER_PARAMETER = 0.75  # what each fitted number costs; set by calibration on short records
_LEAST_EFFECTIVE_SIZE = 3  # which leaves one degree of freedom


class CorrelationTests:
    """Tests whether cells follow each of some series, by more than chance would give.

    1. Both sides lose their seasonal cycle, a parabola and the series' abrupt steps: see
       `DeseasonDetrend.for_test`. That fit uses up m of the n dates. It leaves x of the series and
       y of a cell.
    2. If x has heavy tails, it is replaced as in `without_heavy_tails`, or else one storm that it
       shares with a cell would prove a link. The correlation is then r = Σxy / sqrt(Σx² Σy²).
    3. Let s be the deviation of x at each time of year, and ρ the autocorrelation of x/s, as in
       `power_spectrum`. If x is unrelated to y, the variance of Σxy is

           V = Σₜ Σᵤ ρ(t - u) sₜ yₜ sᵤ yᵤ.

       This assumes that x/s is stationary, and assumes nothing of y.
    4. The record is then worth n′ independent dates, kept between 3 and n - m + 2:

           n′ = 1 + (1 - ¾ m/n) Σx² Σy² / V.

    5. p is the two-sided t test of r, with n′ - 2 degrees of freedom. It is 1 if r has the opposite
       sign to the correlation that is reported, which then owes its sign to the cycle or trend.

    series: (dates of `timeline`, k). Each is tested on the dates where it is not NaN.
    method: 'spearman' replaces x and y by their ranks, which then go through step 1 again.
        It is not offered with `partial`.
    partial: test each series given the others, which are taken from both sides and count in m.

    `possible` flags the series that have enough dates, and are more than a cycle and a trend.

    >>> random, months = np.random.default_rng(0), Timeline.starting("1991", "month", 240)
    >>> index, noise = random.standard_normal((2, 240, 1))
    >>> cells = Block.of(np.arange(2), np.hstack([index + noise, noise]))
    >>> (CorrelationTests(index, months)(cells, np.ones((1, 2))) < 0.05).tolist()
    [[True, False]]
    """

    def __init__(
        self, series: np.ndarray, timeline: Timeline, method: str = "pearson", partial: bool = False
    ) -> None:
        if partial and method == "spearman":
            raise ValueError("there is no partial test of ranks")
        self._groups: list[_Group] = []
        self.possible = np.zeros(series.shape[1], bool)
        for same_dates in group_by_gaps(series):
            first_of_group = series[:, same_dates[0]]
            rows = np.flatnonzero(~np.isnan(first_of_group))
            if not len(rows):
                continue
            dates = timeline.take(rows)
            groups = [same_dates] if partial else _group_by_steps(series[rows], same_dates, dates)
            for columns in groups:
                test = _GroupTest(series[np.ix_(rows, columns)], dates, method, partial)
                self._groups.append(_Group(rows, columns, test))
                self.possible[columns] = test.possible

    def __call__(self, block: Block, r: np.ndarray, up_to: float = 1) -> np.ndarray:
        """The p of each series with each cell, (k, cells); NaN where there are too few dates.

        r: (k, cells), the correlations that are reported. Only their signs and NaNs are used.
        up_to: a p that is sure to be over this is given as 1, which saves most of the time.
        """
        p = np.full(r.shape, np.nan)
        for rows, columns, test in self._groups:
            on_its_dates = block.rows(rows) if len(rows) < len(block.values) else block
            p[columns] = test(on_its_dates, r[columns], up_to)
        return p


class _Group(NamedTuple):
    """The `columns` of the series that have the same `rows` and steps, and so share a `test`."""

    rows: np.ndarray
    columns: np.ndarray
    test: _GroupTest


def _group_by_steps(
    series: np.ndarray, columns: np.ndarray, timeline: Timeline
) -> list[np.ndarray]:
    """The `columns` in groups that have the same steps, so that none loses another's."""
    if len(columns) == 1:
        return [columns]
    smooth = DeseasonDetrend.for_test(timeline)
    groups: dict[tuple[int, ...], list[int]] = {}
    for column in columns:
        steps = smooth.steps_in(series[:, column])
        groups.setdefault(steps, []).append(column)
    return [np.array(group) for group in groups.values()]


class _GroupTest:
    """The five steps of `CorrelationTests`, for series that have no gaps and lose the same steps.

    All that depends only on the series is worked out once, and a call does the rest for a block.
    """

    def __init__(self, series: np.ndarray, timeline: Timeline, method: str, partial: bool) -> None:
        from scipy.fft import next_fast_len

        date_count, series_count = series.shape
        other_series = series_count - 1 if partial else 0
        self._uses_ranks = method == "spearman"
        self._detrend = DeseasonDetrend.for_test(timeline, series)
        self._parameter_count = self._detrend.parameter_count + other_series
        cycle_and_line = self._detrend.cycle.parameter_count + 1
        self._fewest_dates = max(
            self._detrend.fewest_dates, cycle_and_line + other_series + FEWEST_FREE
        )

        # Steps 1 and 2. A series that is all cycle and trend leaves only rounding errors.
        x = self._detrend(series)
        varies = column_squares(x) > ROUNDING * column_squares(series)
        x *= varies
        self.possible = x.any(axis=0) & (date_count >= self._fewest_dates)
        self._partial = _PartialResiduals(x) if other_series else None
        if self._partial is not None:
            x = self._partial.series
        x = self._ranked_if_spearman(x, None)
        x = without_heavy_tails(x, self._detrend)

        # Step 3. x gets a variance of 1, so that s is its relative deviation.
        self._deviations = self._detrend.relative_deviations(x, NO_PRIOR)
        standard_deviations = np.sqrt(column_squares(x) / date_count)
        self._x = safe_divide(x, standard_deviations, 0.0)
        self._positions = grid_positions(timeline)
        # An even length of over 4/3 of the span, so that no lag of up to a third wraps round.
        span = int(self._positions[-1])
        self._fft_length = 2 * next_fast_len(span * 2 // 3 + 2, real=True)
        self._spectra = self._spectra_of(self._x / self._deviations)

    def __call__(self, block: Block, reported_r: np.ndarray, up_to: float) -> np.ndarray:
        p = np.full(reported_r.shape, np.nan)
        if self.possible.any():
            for span in chunk_slices(len(block.cells), self._fft_length):
                p[:, span] = self._test_cells(block.columns(span), reported_r[:, span], up_to)
        return np.where(self.possible[:, None], p, np.nan)

    def _test_cells(self, block: Block, reported_r: np.ndarray, up_to: float) -> np.ndarray:
        valid = None
        if block.gaps is not None and block.gaps.any():
            valid = ~block.gaps
        residuals = self._unit_residuals(block.values, valid)
        date_counts = len(residuals) if valid is None else valid.sum(axis=0)

        r = np.empty(reported_r.shape)
        variance_ratios = np.empty(reported_r.shape)  # Σx² Σy² / V
        for series, y in self._y_for_each_series(residuals, valid):
            x = self._x[:, series]
            if valid is None:
                x_squares = column_squares(x)[:, None]
            else:
                x_squares = product(x.T**2, valid * 1.0)  # over each cell's own dates
            squares = column_squares(y) * x_squares  # Σx² Σy²
            r[series] = safe_divide(product(x.T, y), np.sqrt(squares), 0.0)
            variance_ratios[series] = safe_divide(squares, self._variances(series, y), np.inf)

        sizes = _effective_sizes(variance_ratios, date_counts, self._parameter_count)
        p = _p_if_same_sign(r, sizes, reported_r, up_to)
        is_tested = (date_counts >= self._fewest_dates) & ~np.isnan(reported_r)
        return np.where(is_tested, p, np.nan)

    def _unit_residuals(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Step 1 for the cells, at unit length. One that is all cycle and trend becomes zero."""
        if valid is not None:
            values = np.where(valid, values, 0.0)
        residuals = self._detrend(values, valid)
        squares = column_squares(residuals)
        varies = squares > ROUNDING * column_squares(values)
        residuals *= safe_divide(varies, np.sqrt(squares), 0.0)
        return residuals

    def _y_for_each_series(
        self, residuals: np.ndarray, valid: np.ndarray | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Some of the series, and the y that goes with them. Only a partial test has several."""
        if self._partial is None:
            yield slice(None), self._ranked_if_spearman(residuals, valid)
        else:
            yield from self._partial.of_cells(residuals, valid)

    def _ranked_if_spearman(self, residuals: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        if not self._uses_ranks:
            return residuals
        if valid is not None:
            residuals = np.where(valid, residuals, np.nan)
        return self._detrend(ranks(residuals), valid)

    def _spectra_of(self, standardised: np.ndarray) -> np.ndarray:
        """The Fourier transform of ρ for each column of x/s, (series, frequencies)."""
        valid = np.ones(len(standardised), bool)
        spectra = np.array(
            [
                power_spectrum(column, valid, self._positions, self._fft_length)
                for column in standardised.T
            ],
            np.float32,
        )
        spectra[:, 1:-1] *= 2  # for the negative frequencies
        return spectra

    def _variances(self, series: slice, y: np.ndarray) -> np.ndarray:
        """Step 3: V, (series, cells). With no cycle s is 1, and all series share one transform."""
        spectra = self._spectra[series]
        if self._detrend.cycle.parameter_count == 1:
            return self._double_sum(spectra, np.ones(len(y)), y)
        variances = []
        for spectrum, deviations in zip(spectra, self._deviations.T[series]):
            variances.append(self._double_sum(spectrum, deviations, y))
        return np.array(variances)

    def _double_sum(self, spectra: np.ndarray, deviations: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Σₜ Σᵤ ρ(t - u) zₜ zᵤ for z = s y.

        By Parseval's theorem that is Σ S(f) |Z(f)|² / L, where S and Z are the transforms of ρ and
        z, of length L.
        """
        from scipy.fft import rfft

        z = np.multiply(y, deviations[:, None], dtype=np.float32, casting="same_kind")
        transform = rfft(on_grid(z, self._positions, self._fft_length))
        # The real and imaginary parts lie side by side, so each S(f) is repeated to meet both.
        parts = transform.view(np.float32)
        np.square(parts, out=parts)
        repeated_spectra = np.repeat(spectra, 2, axis=-1)
        return product(repeated_spectra, parts.T) / self._fft_length


def _effective_sizes(
    variance_ratios: np.ndarray, date_counts: np.ndarray | int, parameter_count: int
) -> np.ndarray:
    """Step 4: n′, from Σx² Σy² / V, n and m."""
    used_share = _DATES_PER_PARAMETER * parameter_count / np.maximum(date_counts, parameter_count)
    sizes = 1 + variance_ratios * (1 - used_share)
    largest = np.maximum(date_counts - parameter_count + 2, _LEAST_EFFECTIVE_SIZE)
    return np.clip(sizes, _LEAST_EFFECTIVE_SIZE, largest, out=sizes)


def _p_if_same_sign(
    r: np.ndarray, sizes: np.ndarray, reported_r: np.ndarray, up_to: float
) -> np.ndarray:
    """Step 5: the p of r, or 1 if its sign is not the reported one or p is sure to exceed `up_to`.

    Student's tails are wider than the normal's. So a t that is smaller than the normal deviate z of
    `up_to` has a larger p, which need not be worked out.
    """
    from scipy.special import ndtri

    z = ndtri(up_to / 2)
    # This is t² ≥ z², with t² = r² (n′ - 2) / (1 - r²) multiplied out, as r may be 1.
    may_pass = r**2 * (sizes - 2) >= z**2 * (1 - r**2)
    has_same_sign = r * reported_r > 0
    needs_p = has_same_sign & may_pass
    p = np.ones(r.shape)
    p[needs_p] = correlation_p(r[needs_p], sizes[needs_p])
    return p


class _PartialResiduals:
    """For a partial correlation with each series, takes the other series from both sides.

    x: (dates, k), with no gaps. `series` has each of them less its regression on the others.
    """

    def __init__(self, x: np.ndarray) -> None:
        self._design = unit_columns(x)
        self._duals = dual_basis(self._design)
        # A dual is that residual e over Σ e², so dividing it by its own squares gives e back.
        self.series = safe_divide(self._duals, column_squares(self._duals), 0.0)

    def of_cells(
        self, y: np.ndarray, valid: np.ndarray | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """For each series in turn, the cells less the other series. It overwrites `y`.

        That is the residual on all the series, plus the part that only this one explains.
        """
        slopes = product(self._duals.T, y)
        if valid is not None:
            has_gaps = ~valid.all(axis=0)
            slopes[:, has_gaps] = slopes_by_series(self._design, y[:, has_gaps], valid[:, has_gaps])
        mask = 1 if valid is None else valid
        y -= product(self._design, slopes) * mask
        for number, series in enumerate(self.series.T):
            this_series = slice(number, number + 1)
            yield this_series, y + np.outer(series, slopes[number]) * mask

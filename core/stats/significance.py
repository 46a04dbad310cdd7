"""p values for correlations between series that have memory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..methods.toprank import ranks
from ..runtime.blocks import Block, chunk_slices
from ..runtime.linalg import column_squares, product, safe_divide
from ..timeline import Timeline
from .autocorrelation import FEWEST_FREE, ROUNDING, DeseasonDetrend, on_grid, spectrum
from .correlation import alike

FALSE_DISCOVERY_RATE = 0.05
_SPENT = 0.75  # of a date, for each number that cycle and trend use up; set by calibration
_HEAVY = 4.5  # kurtosis; a normal series has 3


def p_value(r: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The chance of a correlation at least this strong, of either sign, between unrelated series.

    It is the two-sided test of t = r sqrt((n - 2) / (1 - r²)), with n - 2 degrees of freedom.

    r, size: broadcast together. `size` is n, the independent pairs, and need not be whole.

    >>> p_value(np.array([0.0, 0.632]), np.array(10)).round(3).tolist()
    [1.0, 0.05]
    """
    from scipy.special import betainc

    freedom = np.maximum(size - 2.0, 1e-9)
    return betainc(freedom / 2, 0.5, np.clip(1 - np.square(r), 0, 1))


class LinkTest:
    """Whether cells follow each of some series, allowing for the memory of both.

    Both sides lose their cycle, trend and steps, as in `Departures.for_test`. With x what is left
    of a series, y of a cell, and s the deviation of x at each time of year, the variance of Σxy is

        V = Σₜ Σᵤ ρ(t - u) sₜ yₜ sᵤ yᵤ,

    where ρ is the autocorrelation of x/s, as in `memory.spectrum`. That makes the record worth
    n′ = 1 + (1 - ¾ m/n) Σx² Σy² / V independent dates, where cycle and trend use up m of the n. It
    is kept between 3 and the degrees of freedom left, and p is the t test of r with n′ - 2. It is
    NaN with fewer dates than `Departures.fewest`.

    series: (dates, k), which must all exist. method: 'spearman' ranks x and y.
    partial: test each series given the others, which are then taken from both sides too.

    >>> random, months = np.random.default_rng(0), Timeline.starting("1991", "month", 240)
    >>> index, noise = random.standard_normal((2, 240, 1))
    >>> cells = Block.of(np.arange(2), np.hstack([index + noise, noise]))
    >>> (LinkTest(index, months)(cells, np.ones((1, 2))) < 0.05).tolist()
    [[True, False]]
    """

    def __init__(
        self, series: np.ndarray, timeline: Timeline, method: str = "pearson", partial: bool = False
    ) -> None:
        from scipy.fft import next_fast_len

        self._ranked = method == "spearman"
        self._departures = DeseasonDetrend.for_test(timeline, series)
        others = series.shape[1] - 1 if partial else 0
        self._used = self._departures.freedom + others
        self._fewest = max(
            self._departures.fewest, self._departures.cycle.freedom + 1 + others + FEWEST_FREE
        )
        left, everywhere = self._departures(series), np.ones(len(series), bool)
        # A series that is all cycle and trend leaves only rounding errors.
        left *= column_squares(left) > ROUNDING * column_squares(series)
        self.possible = left.any(axis=0) & (len(series) >= self._fewest)
        self._all = left if partial and left.shape[1] > 1 else None
        if self._all is not None:  # the columns of this inverse are each series less the others
            left = safe_divide(left, np.sqrt(column_squares(left)), 0.0)
            self._all, self._duals = left, np.linalg.pinv(left, 1e-7).T
            left = safe_divide(self._duals, column_squares(self._duals), 0.0)
        self._own, self._x = left, self._scored(left, None)
        self._x = self._tamed(self._x)
        self._sizes = self._departures.sizes(self._x, 1e-6)
        self._x = safe_divide(self._x, np.sqrt(column_squares(self._x) / len(left)), 0.0)
        places = self._departures.places
        self._length = 2 * next_fast_len(int(places[-1]) * 2 // 3 + 2, True)  # no lag wraps round
        self._power = np.array(
            [spectrum(one, everywhere, places, self._length) for one in (self._x / self._sizes).T],
            np.float32,
        )
        self._power[:, 1:-1] *= 2  # for the negative frequencies

    def _scored(self, left: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        if not self._ranked:
            return left
        scores = ranks(left if valid is None else np.where(valid, left, np.nan))
        return self._departures(scores, valid)

    def _tamed(self, x: np.ndarray) -> np.ndarray:
        """Normal scores for heavy tails: else one storm that a cell shares would prove a link."""
        from scipy.special import ndtri

        roots = np.sign(x) * np.sqrt(np.abs(x))
        typical = self._departures.sizes(roots, 1e-6) ** 2  # about the mean |x|
        even = x / typical
        if (heavy := np.mean(even**4, axis=0) > _HEAVY * np.mean(even**2, axis=0) ** 2).any():
            scores = ndtri((ranks(even[:, heavy]) - 0.5) / len(x))
            x = x.copy()
            x[:, heavy] = self._departures(scores * typical[:, heavy])
        return x

    def __call__(self, block: Block, r: np.ndarray, up_to: float = 1) -> np.ndarray:
        """p, (k, cells), for the correlations `r`; 1 where cycle and trend gave r its sign.

        A p that is sure to be over `up_to` is given as 1, which saves most of the time.
        """
        p = np.full(r.shape, np.nan)
        if self.possible.any():
            for span in chunk_slices(len(block.cells), self._length):
                p[:, span] = self._test(block.columns(span), r[:, span], up_to)
        return np.where(self.possible[:, None], p, np.nan)

    def _test(self, block: Block, given: np.ndarray, up_to: float) -> np.ndarray:
        from scipy.special import ndtri

        valid = None if block.gaps is None or not block.gaps.any() else ~block.gaps
        values = block.values if valid is None else np.where(valid, block.values, 0.0)
        left = self._departures(values, valid)
        lengths = column_squares(left)
        left *= safe_divide(lengths > ROUNDING * column_squares(values), np.sqrt(lengths), 0.0)
        dates = len(left) if valid is None else valid.sum(axis=0)
        free = dates - self._used
        r, sizes = np.empty((2, *given.shape))
        for rows, y in self._sides(left, valid):
            x = self._x[:, rows].T
            own = column_squares(x.T)[:, None] if valid is None else product(x**2, valid * 1.0)
            squares = column_squares(y) * own
            r[rows] = safe_divide(product(x, y), np.sqrt(squares), 0.0)
            sizes[rows] = safe_divide(squares, self._variances(rows, y), np.inf)
        sizes = 1 + sizes * (1 - _SPENT * self._used / np.maximum(dates, self._used))
        np.clip(sizes, 3, np.maximum(free + 2, 3), out=sizes)
        open_ = (r * given > 0) & (r**2 * (sizes - 2) >= ndtri(up_to / 2) ** 2 * (1 - r**2))
        p = np.ones(given.shape)
        p[open_] = p_value(r[open_], sizes[open_])
        return np.where((dates >= self._fewest) & ~np.isnan(given), p, np.nan)

    def _sides(
        self, left: np.ndarray, valid: np.ndarray | None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """The cells as y, with the series that each form of them is for."""
        if self._all is None:
            yield slice(None), self._scored(left, valid)
            return
        slopes, seen = self._slopes(left, valid), 1 if valid is None else valid
        left -= product(self._all, slopes) * seen
        for row, own in enumerate(self._own.T):
            yield slice(row, row + 1), left + np.outer(own, slopes[row]) * seen

    def _slopes(self, left: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Of each cell on all the series together, over the cell's own dates."""
        slopes = product(self._duals.T, left)
        for cell in np.flatnonzero(~valid.all(axis=0)) if valid is not None else ():
            own = self._all[valid[:, cell]]  # type: ignore[index]
            slopes[:, cell] = np.linalg.lstsq(own, left[valid[:, cell], cell], rcond=1e-7)[0]  # type: ignore[index]
        return slopes

    def _variances(self, rows: slice, y: np.ndarray) -> np.ndarray:
        """V, (series, cells). With one time of year, all series share one transform of y."""
        from scipy.fft import rfft

        def of(power: np.ndarray, sizes: np.ndarray) -> np.ndarray:
            weighted = np.multiply(y, sizes[:, None], dtype=np.float32, casting="same_kind")
            waves = rfft(on_grid(weighted, self._departures.places, self._length)).view(np.float32)
            return product(np.repeat(power, 2, -1), np.square(waves, out=waves).T) / self._length

        if self._departures.cycle.freedom == 1:
            return of(self._power[rows], np.ones(len(y)))
        return np.array(list(map(of, self._power[rows], self._sizes.T[rows])))


class LinkTests:
    """A `LinkTest` of each of the `series`, (dates, k), on the dates where it is not NaN.

    `possible` flags the series that have enough dates, and are more than a cycle and a trend.
    """

    def __init__(
        self, series: np.ndarray, timeline: Timeline, method: str = "pearson", partial: bool = False
    ) -> None:
        self._groups, self.possible = [], np.zeros(series.shape[1], bool)
        for columns in alike(series):
            rows = np.flatnonzero(~np.isnan(series[:, columns[0]]))
            if not len(rows):
                continue
            dates = timeline.take(rows)
            for group in [columns] if partial else _by_steps(series[rows], columns, dates):
                test = LinkTest(series[np.ix_(rows, group)], dates, method, partial)
                self._groups.append((rows, group, test))
                self.possible[group] = test.possible

    def __call__(self, block: Block, r: np.ndarray, up_to: float = 1) -> np.ndarray:
        """As `LinkTest` gives it."""
        p = np.full(r.shape, np.nan)
        for rows, columns, test in self._groups:
            p[columns] = test(
                block.rows(rows) if len(rows) < len(block.values) else block, r[columns], up_to
            )
        return p


def _by_steps(series: np.ndarray, columns: np.ndarray, timeline: Timeline) -> list[np.ndarray]:
    """The `columns` in groups that have the same steps, so that none loses another's."""
    if len(columns) == 1:
        return [columns]
    smooth = DeseasonDetrend.for_test(timeline)
    groups: dict[tuple[int, ...], list[int]] = {}
    for column in columns:
        groups.setdefault(smooth.steps_in(series[:, column]), []).append(column)
    return [np.array(group) for group in groups.values()]


def benjamini_hochberg(p: np.ndarray, rate: float) -> np.ndarray:
    """Flag the tests that pass at a false discovery rate (Benjamini and Hochberg 1995).

    With the m values of p in rising order, all pass up to the last one with pₖ ≤ rate × k / m.

    p: of any shape, NaN where there was no test. The result is 1, 0 or NaN in the same shape.
    rate: a share, from 0 to 1.

    >>> benjamini_hochberg(np.array([0.02, 0.03, 0.2, np.nan]), 0.05).tolist()
    [1.0, 1.0, 0.0, nan]
    """
    tested = np.sort(p[~np.isnan(p)])
    passing = tested[tested <= rate * np.arange(1, len(tested) + 1) / max(len(tested), 1)]
    return np.where(np.isnan(p), np.nan, p <= passing.max(initial=-1.0))

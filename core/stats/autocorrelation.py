"""What tests need of a series: its departures from cycle and trend, and how long they last."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..runtime.linalg import column_squares, product, safe_divide
from ..timeline import Timeline
from .smooth_cycle import cycle_of
from .step_change import find_step

FEWEST_FREE = 8  # dates, beyond what the cycle and the trend use up; with fewer there is no p
FEWEST_CYCLES = 4  # the means of fewer years take up so much of a slow series that p is far too low
ROUNDING = 1e-13  # of a sum of squares; what single precision leaves of a pure cycle or trend
_FEWEST_FOR_CURVE = 15  # dates; in 12 years a parabola cost a seventh of the power
_MOST_STEPS = 3
ENOUGH = f"{FEWEST_CYCLES} years of months or days, or {FEWEST_FREE + 2} yearly values"


class DeseasonDetrend:
    """Takes the seasonal cycle and the trend from series on a `timeline`, by least squares.

    The trend is a line, as *Remove trends* has it. A test of chance needs more: see `for_test`.

    curved: whether the trend is a parabola.
    steps: the ticks of `timeline` from which the series may have a new level.

    `freedom` is how many numbers all these use up, and a p needs `fewest` dates. `places` puts the
    dates on an even grid of time.

    >>> years = Timeline.starting("2001", "year", 4)
    >>> DeseasonDetrend(years)(np.array([[1.0], [1], [2], [4]]))[:, 0].round(2).tolist()
    [0.5, -0.5, -0.5, 0.5]
    """

    def __init__(
        self,
        timeline: Timeline,
        seasonal: bool = True,
        curved: bool = False,
        steps: Collection[int] = (),
    ) -> None:
        self.cycle = cycle_of(timeline, seasonal=seasonal and timeline.dated)
        self.places = _places(timeline)
        self.steps = tuple(sorted(steps))
        self._timeline = timeline
        self._seasonal = seasonal
        self._curved = curved
        ticks = timeline.ticks - timeline.ticks[0]
        time = ticks[:, None] / (ticks[-1] or 1)
        self._terms = [time]
        if curved:
            self._terms.append((time - 0.5) ** 2)
        self._terms += [1.0 * (timeline.ticks[:, None] >= tick) for tick in self.steps]
        self._complete_basis = self._basis(None)
        self.freedom = self.cycle.freedom + len(self._terms)
        self.fewest = max(self.cycle.freedom + 1 + FEWEST_FREE, FEWEST_CYCLES * self.cycle.freedom)

    @classmethod
    def for_test(cls, timeline: Timeline, series: np.ndarray | None = None) -> DeseasonDetrend:
        """What both sides lose before a link between them is tested.

        Unrelated records may share a warming that speeds up, or a jump where an instrument changed.
        So they lose the cycle, a parabola, and a step wherever one of the `series` has an abrupt
        one. A step in one side alone cannot make a false link, so one side is enough to search.
        Under 15 dates the trend stays a line.

        series: (dates, k), with no NaN; usually the index. Without it no step is removed.

        >>> years, time = Timeline.starting("1981", "year", 40), np.arange(40.0)[:, None]
        >>> jumping = np.sin(time**2) + time**2 / 400 + 9 * (time >= 25)
        >>> departures = DeseasonDetrend.for_test(years, jumping)
        >>> departures.freedom, round(departures(jumping).std().item(), 1)
        (4, 0.7)
        """
        smooth = cls(timeline, curved=len(timeline) >= _FEWEST_FOR_CURVE)
        if series is None:
            return smooth
        steps = {tick for column in series.T for tick in smooth.steps_in(column)}
        return smooth.with_steps(steps)

    def with_steps(self, steps: Collection[int]) -> DeseasonDetrend:
        """The same, with a new level from each of these ticks too."""
        if not steps:
            return self
        return DeseasonDetrend(self._timeline, self._seasonal, self._curved, {*self.steps, *steps})

    def steps_in(self, series: np.ndarray) -> tuple[int, ...]:
        """The ticks at which a series, (dates,), jumps to a new level, beyond what this removes."""
        departures = self
        for _ in range(_MOST_STEPS):
            residuals = departures(series[:, None])[:, 0]
            if len(series) < self.fewest or residuals @ residuals <= ROUNDING * (series @ series):
                break
            basis = np.hstack(departures._complete_basis)
            row = find_step(residuals, basis, further=bool(departures.steps))
            if row is None:
                break
            departures = departures.with_steps([int(self._timeline.ticks[row])])
        return departures.steps

    def _without_cycle(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """A copy in float64, which is zero wherever `valid` is false."""
        if valid is None:
            anomalies = values.astype(np.float64)
            self.cycle.remove_means(anomalies, None)
        else:
            anomalies = np.where(valid, values, 0.0).astype(np.float64, copy=False)
            self.cycle.remove_means(anomalies, valid.copy())
        return anomalies

    def _basis(self, valid: np.ndarray | None) -> list[np.ndarray]:
        """The trend's terms less the cycle, made orthonormal on each series' dates (Gram-Schmidt).

        A term that adds nothing is zero, as is a step that comes after a series has ended.
        """
        basis: list[np.ndarray] = []
        for term in self._terms:
            vector = self._without_cycle(term, valid)
            for earlier in basis:
                vector -= earlier * np.einsum("ij,ij->j", earlier, vector)
            squares = column_squares(vector)
            vector *= safe_divide(squares > ROUNDING, np.sqrt(squares), 0.0)
            basis.append(vector)
        return basis

    def __call__(self, values: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """(dates, series) in float64, and zero wherever `valid` is false."""
        residuals = self._without_cycle(values, valid)
        if valid is None:
            basis = np.hstack(self._complete_basis)
            residuals -= product(basis, product(basis.T, residuals))
            return residuals
        for vector in self._basis(valid):
            residuals -= vector * np.einsum("ij,ij->j", vector, residuals)
        return residuals

    def sizes(self, left: np.ndarray, prior: float = 2) -> np.ndarray:
        """(dates, series): the deviation of departures at each date's time of year, relative to
        that of all. It is drawn towards 1 with the weight of `prior` years."""
        own = safe_divide(
            self.cycle.deviations(left, None) ** 2, column_squares(left) / len(left), 1.0
        )
        years = max(len(left) / self.cycle.freedom - 1, 0)
        return np.sqrt((years * np.nan_to_num(own) + prior) / (years + prior))[self.cycle.index]


def _places(timeline: Timeline) -> np.ndarray:
    gaps = np.diff(timeline.ticks)
    spacing = max(gaps.min(), np.median(gaps) / 2) if len(gaps) else 1
    return np.rint((timeline.ticks - timeline.ticks[0]) / spacing).astype(np.int64)


def on_grid(values: np.ndarray, places: np.ndarray, length: int) -> np.ndarray:
    """(series, length) from (dates, series): summed at their `places`, and zero elsewhere."""
    grid = np.zeros((values.shape[1], length), values.dtype)
    if places[-1] + 1 == len(places) and np.diff(places).all():
        grid[:, : len(places)] = values.T
    else:
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        grid[:, places[firsts]] = (
            values if len(firsts) == len(places) else np.add.reduceat(values, firsts)
        ).T
    return grid


def lagged_sums(series: np.ndarray, lags: int) -> np.ndarray:
    """Σ x(t) x(t + k) along each row, for k from 0 to under `lags`.

    >>> lagged_sums(np.array([[1.0, 2, 3]]), 2).round(6).tolist()
    [[14.0, 8.0]]
    """
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(series.shape[1] + lags, real=True)
    return irfft(np.abs(rfft(series, size)) ** 2, size)[:, :lags]


def autocorrelations(values: np.ndarray) -> np.ndarray:
    """ρ(k) down each centred column, for lags k from 0 to under a third of the rows.

    Unlike `autocorrelation` it counts lags in rows, as blocks of resampled dates do.

    >>> autocorrelations(np.array([[1.0, -1] * 3]).T).round(6).ravel().tolist()
    [1.0, -1.0]
    """
    rows = len(values)
    lags, sums = np.arange(rows // 3), lagged_sums(values.T, rows // 3).T
    return sums / np.where(sums[0] > 0, sums[0], 1) * (rows / (rows - lags))[:, None]


def inflation(first: np.ndarray, second: np.ndarray, length: int) -> np.ndarray:
    """Σ (1 - |k|/L) ρ(k) ρ′(k) over lags of either sign, for two sets of `autocorrelations`.

    By Bartlett's formula, that is L times the variance of a correlation over L = `length` dates.
    The result has a row for each column of `first`, and a column for each of `second`.

    >>> inflation(np.array([[1.0], [0.5]]), np.array([[1.0, 1], [0.5, 0]]), 2).tolist()
    [[1.25, 1.0]]
    """
    lags = np.arange(len(first))
    shares = np.where(lags, 2, 1) * np.maximum(1 - lags / length, 0)
    return product(first.T * shares, second.astype(float))


def autocorrelation(
    series: np.ndarray, valid: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """ρ at every lag of the calendar from 0, the weight that each deserves, and its pairs of dates.

    Successive winters are thus twelve months apart. A lag counts in full up to a sixth of the span,
    and not at all from a third. Where it has no pair, ρ is interpolated.

    series: (dates,), with no mean, and zero where `valid` is false.
    places: as in `DeseasonDetrend`.
    """
    span = int(np.ptp(places[valid])) + 1 if valid.any() else 1
    both = on_grid(np.column_stack([series, valid]), places, int(places[-1]) + 1)
    products, pairs = lagged_sums(both, span // 3 + 1)
    lags, seen = np.arange(len(pairs)), pairs > 0.5
    seen[0] = True
    covariance = np.interp(lags, lags[seen], products[seen] / np.maximum(pairs[seen], 1))
    return covariance / (covariance[0] or 1), np.clip(2 - 6 * lags / span, 0, 1), np.rint(pairs)


def spectrum(series: np.ndarray, valid: np.ndarray, places: np.ndarray, length: int) -> np.ndarray:
    """The transform of the tapered `autocorrelation`, at the frequencies of a real FFT of `length`.

    White noise has 1 throughout. Negative power is set to 0. Removing the mean and the trend
    hollows out the waves slower than a third of the span, so power is not let fall towards those.
    """
    rho, taper, _ = autocorrelation(series, valid, places)
    power = np.maximum(2 * np.fft.rfft(rho * taper, length).real - 1, 0)
    slowest = power[: length // len(rho) + 1][::-1]
    np.maximum.accumulate(slowest, out=slowest)
    return power


def dates_for_variance(series: np.ndarray, timeline: Timeline) -> float:
    """How many independent dates would give the variance of a centred `series` as well: n / Σρ².

    Each estimate of ρ² is too large by its own sampling variance, which is allowed for.

    >>> white = np.random.default_rng(0).standard_normal(400)
    >>> round(dates_for_variance(white, Timeline.undated(400)), -2)
    400.0
    """
    count = len(series)
    rho, taper, pairs = autocorrelation(series, np.ones(count, bool), _places(timeline))
    total = 2 * (pairs * (taper * rho) ** 2).sum() / count - 1
    noise = 2 * (taper[1:] ** 2)[pairs[1:] > 0].sum() / count
    return float(count / max(total / (1 + noise), 1))

"""Removing the seasonal cycle, the trend and any steps from series, as every test does first."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ..runtime.linalg import column_products, column_squares, product, safe_divide
from ..timeline import Timeline
from .smooth_cycle import cycle_of
from .step_change import find_step

FEWEST_FREE = 8  # dates, beyond what the cycle and the trend use up; with fewer there is no p
FEWEST_CYCLES = 4  # the means of fewer years take up so much of a slow series that p is far too low
ROUNDING = 1e-13  # of a sum of squares; what single precision leaves of a pure cycle or trend
NO_PRIOR = 1e-6  # years, for `relative_deviations`; it only keeps a deviation above zero
SHORTEST_RECORD_WORDS = (
    f"{FEWEST_CYCLES} years of months or days, or {FEWEST_FREE + 2} yearly values"
)
_FEWEST_FOR_CURVE = 15  # dates; in 12 years a parabola cost a seventh of the power
_MOST_STEPS = 3


class DeseasonDetrend:
    """Takes the seasonal cycle and the trend from series on a `timeline`, by least squares.

    Each series is fitted over its own dates as

        y(t) = cycle(t) + b t + c t² + Σ dₖ [t ≥ τₖ] + e(t),

    and a call gives the residuals e. By default the trend is only the line, as *Remove trends* has
    it. A test of chance needs more: see `for_test`.

    seasonal: whether there is a cycle. Without one, only the mean is removed in its place.
    curved: whether the trend has the term in t².
    steps: the τₖ, ticks of `timeline` from which the series may have a new level.

    `parameter_count` is how many numbers the fit uses up, and a p needs `fewest_dates`.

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
        self.steps = tuple(sorted(steps))
        self._timeline = timeline
        self._seasonal = seasonal
        self._curved = curved
        self._terms = _trend_terms(timeline.ticks, curved, self.steps)
        self._complete_basis = self._basis(None)
        self.parameter_count = self.cycle.parameter_count + len(self._terms)
        cycle_and_line = self.cycle.parameter_count + 1
        self.fewest_dates = max(
            cycle_and_line + FEWEST_FREE, FEWEST_CYCLES * self.cycle.parameter_count
        )

    @classmethod
    def for_test(cls, timeline: Timeline, series: np.ndarray | None = None) -> DeseasonDetrend:
        """What both sides lose before a link between them is tested. The choice is our own.

        Unrelated records may share a warming that speeds up, or a jump where an instrument changed.
        So they lose the cycle, a parabola, and a step wherever one of the `series` has an abrupt
        one. A step in one side alone cannot make a false link, so one side is enough to search.
        Under 15 dates the trend stays a line.

        series: (dates, k), with no NaN; usually the index. Without it no step is removed.

        >>> years, time = Timeline.starting("1981", "year", 40), np.arange(40.0)[:, None]
        >>> jumping = np.sin(time**2) + time**2 / 400 + 9 * (time >= 25)
        >>> detrend = DeseasonDetrend.for_test(years, jumping)
        >>> len(detrend.steps), round(detrend(jumping).std().item(), 1)
        (1, 0.7)
        """
        smooth = cls(timeline, curved=len(timeline) >= _FEWEST_FOR_CURVE)
        if series is None:
            return smooth
        steps: set[int] = set()
        for column in series.T:
            steps.update(smooth.steps_in(column))
        return smooth.with_steps(steps)

    def with_steps(self, steps: Collection[int]) -> DeseasonDetrend:
        """The same fit, with a new level from each of these ticks too."""
        if not steps:
            return self
        return DeseasonDetrend(self._timeline, self._seasonal, self._curved, {*self.steps, *steps})

    def steps_in(self, series: np.ndarray) -> tuple[int, ...]:
        """The ticks of this fit's steps, and of up to three more that a series, (dates,), has.

        Each is sought by `find_step`, in what the fit with those before it leaves.
        """
        detrend = self
        for _ in range(_MOST_STEPS):
            residuals = detrend(series[:, None])[:, 0]
            is_exact_fit = residuals @ residuals <= ROUNDING * (series @ series)
            if len(series) < self.fewest_dates or is_exact_fit:
                break
            basis = np.hstack(detrend._complete_basis)
            row = find_step(residuals, basis, further=bool(detrend.steps))
            if row is None:
                break
            detrend = detrend.with_steps([int(self._timeline.ticks[row])])
        return detrend.steps

    def __call__(self, values: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """The residuals of `values`, (dates, series), in float64; zero where `valid` is false."""
        residuals = self.without_cycle(values, valid)
        if valid is None:
            basis = np.hstack(self._complete_basis)
            residuals -= product(basis, product(basis.T, residuals))
            return residuals
        for vector in self._basis(valid):
            residuals -= vector * column_products(vector, residuals)
        return residuals

    def without_cycle(self, values: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
        """The anomalies, which keep their trend: a copy in float64, zero where `valid` is false."""
        if valid is None:
            anomalies = values.astype(np.float64)
            self.cycle.remove_means(anomalies, None)
        else:
            anomalies = np.where(valid, values, 0.0).astype(np.float64, copy=False)
            self.cycle.remove_means(anomalies, valid.copy())
        return anomalies

    def relative_deviations(self, residuals: np.ndarray, prior_years: float = 2) -> np.ndarray:
        """The standard deviation s at each date's time of year, relative to that of all dates.

        With v the ratio of the two variances, and Y the years of the record less one,

            s² = (Y v + P) / (Y + P).

        So s is drawn towards 1 with the weight of P = `prior_years`.

        residuals: (dates, series), with no gaps. The result has that shape.
        """
        count = len(residuals)
        seasonal_variances = self.cycle.deviations(residuals, None) ** 2
        ratios = safe_divide(seasonal_variances, column_squares(residuals) / count, 1.0)
        years = max(count / self.cycle.parameter_count - 1, 0)
        variances = (years * np.nan_to_num(ratios) + prior_years) / (years + prior_years)
        return np.sqrt(variances)[self.cycle.index]

    def _basis(self, valid: np.ndarray | None) -> list[np.ndarray]:
        """The trend's terms less the cycle, made orthonormal on each series' dates (Gram-Schmidt).

        A term that adds nothing is zero, as is a step that comes after a series has ended.
        """
        basis: list[np.ndarray] = []
        for term in self._terms:
            vector = self.without_cycle(term, valid)
            for earlier in basis:
                vector -= earlier * column_products(earlier, vector)
            squares = column_squares(vector)
            vector *= safe_divide(squares > ROUNDING, np.sqrt(squares), 0.0)
            basis.append(vector)
        return basis


def _trend_terms(ticks: np.ndarray, curved: bool, steps: tuple[int, ...]) -> list[np.ndarray]:
    """The line, any parabola and each step, each (dates, 1), with time running from 0 to 1."""
    elapsed = ticks - ticks[0]
    span = elapsed[-1] or 1
    time = elapsed[:, None] / span
    terms = [time]
    if curved:
        terms.append((time - 0.5) ** 2)
    for step in steps:
        terms.append(1.0 * (ticks[:, None] >= step))
    return terms

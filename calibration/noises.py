"""Synthetic records with no link between them, in the kinds that climate data come in."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import fftconvolve, lfilter

from teleconnect.core.time.calendars import GREGORIAN, Date, plus_days
from teleconnect.core.timeline import Timeline

Random = np.random.Generator
# Takes the number of steps and of series, and gives (steps, series), each of variance 1.
Noise = Callable[[Random, int, int], np.ndarray]

# Each rises from 0 to 1, as `time` runs from 0 to 1. A step comes at `moment`.
CHANGES: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "line": lambda time, moment: time,
    "parabola": lambda time, moment: time**2,
    "step": lambda time, moment: 1.0 * (time > moment),
}
_STEP_MOMENT = 0.6
_VARIANCE_SWING = 0.7  # of the standard deviation, through the year
_CYCLE_AMPLITUDE = 3


def autoregressive(*coefficients: float) -> Noise:
    """Gaussian noise with xₜ = Σₖ aₖ xₜ₋ₖ + εₜ, for the `coefficients` a₁, a₂, …"""
    polynomial = [1, *(-coefficient for coefficient in coefficients)]
    impulse = np.arange(5000) == 0
    gain = np.linalg.norm(lfilter([1.0], polynomial, impulse))
    slowest_decay = max(np.abs(np.roots(polynomial)), default=0)
    spin_up = int(5 / (1 - slowest_decay))

    def noise(random: Random, steps: int, count: int) -> np.ndarray:
        shocks = random.standard_normal((count, steps + spin_up))
        return lfilter([1 / gain], polynomial, shocks)[:, spin_up:].T

    return noise


def moving_average(weights: np.ndarray) -> Noise:
    """Gaussian noise with xₜ = Σₖ wₖ εₜ₋ₖ."""
    kernel = weights[:, None] / np.linalg.norm(weights)

    def noise(random: Random, steps: int, count: int) -> np.ndarray:
        shocks = random.standard_normal((steps + len(kernel) - 1, count))
        return fftconvolve(shocks, kernel, mode="valid", axes=0)

    return noise


def long_memory(order: float, length: int = 1200) -> Noise:
    """Fractionally integrated noise, whose autocorrelation falls as a power of the lag.

    Its weights are w₀ = 1 and wₖ = wₖ₋₁ (k − 1 + d) / k for the `order` d, cut at `length` steps.
    """
    lags = np.arange(1, length)
    ratios = (lags - 1 + order) / lags
    return moving_average(np.cumprod([1, *ratios]))


def under_weather(autocorrelation: float, share: float) -> Noise:
    """A slow AR(1) signal with this `share` of the variance, under weather of AR(1) 0.3."""
    slow = autoregressive(autocorrelation)
    weather = autoregressive(0.3)
    return lambda *size: np.sqrt(share) * slow(*size) + np.sqrt(1 - share) * weather(*size)


def lognormal(gaussian: Noise, sigma: float) -> Noise:
    """Skewed noise, as rain is: exp(σ x) of the `gaussian` noise x, standardised."""
    mean = np.exp(sigma**2 / 2)
    deviation = mean * np.sqrt(np.expm1(sigma**2))
    return lambda *size: (np.exp(sigma * gaussian(*size)) - mean) / deviation


def regimes(mean_length: float) -> Noise:
    """Half weather, and half a level that jumps between −1 and +1 every `mean_length` steps."""
    weather = autoregressive(0.3)

    def noise(random: Random, steps: int, count: int) -> np.ndarray:
        jumps = random.random((steps, count)) < 1 / mean_length
        first_level = random.choice([-1.0, 1.0], count)
        levels = first_level * (-1.0) ** np.cumsum(jumps, axis=0)
        return (levels + weather(random, steps, count)) / np.sqrt(2)

    return noise


@dataclass(frozen=True)
class Case:
    """A kind of record: its dates, and the noise of its `index` and of each `cell`.

    The noise runs on through the dates that `timeline` lacks. Every series has a seasonal cycle.

    r: the correlation of a planted link, for measuring power.
    trend: a change that all series share, in standard deviations over the record.
    change: the shape of that change, one of `CHANGES`.
    gaps: the share of the cells' values that are missing.
    effort: a factor on the number of runs, for a case whose records are long.
    held_out: no constant or method was chosen by looking at this case. Keep it so.
    """

    name: str
    timeline: Timeline
    index: Noise
    cell: Noise
    r: float = 0.3
    trend: float = 0
    seasonal_variance: bool = False
    gaps: float = 0
    effort: float = 1
    change: str = "line"
    held_out: bool = False

    def draw(self, noise: Noise, random: Random, count: int) -> np.ndarray:
        """Bare noise on the case's dates, (dates, count), of variance 1."""
        steps = self.timeline.ticks - self.timeline.ticks[0]
        return noise(random, steps[-1] + 1, count)[steps]

    def as_observed(self, values: np.ndarray, random: Random | None = None) -> np.ndarray:
        """Bare noise with the seasonal variance, cycle and trend; and given `random`, the gaps."""
        years = self.timeline.axis()[:, None]
        angle = 2 * np.pi * years
        if self.seasonal_variance:
            values = values * (1 + _VARIANCE_SWING * np.cos(angle))
        values = values + _CYCLE_AMPLITUDE * np.sin(angle)
        elapsed = (years - years[0]) / np.ptp(years)
        values += self.trend * CHANGES[self.change](elapsed, _STEP_MOMENT)
        if random and self.gaps:
            values[random.random(values.shape) < self.gaps] = np.nan
        return values

    def pair(self, random: Random, cells: int, linked: bool) -> tuple[np.ndarray, np.ndarray]:
        """An index, (dates, 1), and cells, (dates, cells), that each follow it if `linked`."""
        index = self.draw(self.index, random, 1)
        r = self.r if linked else 0
        values = r * index + np.sqrt(1 - r**2) * self.draw(self.cell, random, cells)
        return self.as_observed(index), self.as_observed(values, random)

    def smooth(self, random: Random, rows: int, columns: int, reach: float = 1.0) -> np.ndarray:
        """Bare noise, (dates, cells), correlated as exp(−d² / 4 reach²) at d cells apart."""
        maps = self.draw(self.cell, random, rows * columns).reshape(-1, rows, columns)
        smoothed = gaussian_filter(maps, (0, reach, reach), mode="wrap")
        impulse = np.eye(rows * columns, 1).reshape(rows, -1)
        gain = np.linalg.norm(gaussian_filter(impulse, reach, mode="wrap"))
        return smoothed.reshape(len(maps), -1) / gain


def _irregular() -> Timeline:
    days = np.cumsum(np.random.default_rng(0).integers(9, 24, 432)).tolist()
    return Timeline.of([plus_days(Date(1982), day, GREGORIAN) for day in days])


def _held_out(name: str, noise: Noise) -> Case:
    return Case(name, _MONTHS, noise, noise, held_out=True)


_MONTHS = Timeline.starting("1982", "month", 432)
_DAYS = Timeline.starting("2001", "day", 3652)
_YEARS = Timeline.starting("1971", "year", 50)
_WHITE = autoregressive(0)
_MILD = autoregressive(0.5)
_RED = autoregressive(0.9)
_WAVE = autoregressive(2 * 0.93 * np.cos(2 * np.pi / 45), -(0.93**2))
_DAILY = autoregressive(0.99)
_BASE = Case("red", _MONTHS, _RED, _RED)
CASES = {
    case.name: case
    for case in (
        Case("white", _MONTHS, _WHITE, _WHITE, 0.15),
        _BASE,
        Case("oscillating", _MONTHS, _WAVE, _WAVE, 0.5),
        Case("slow under weather", _MONTHS, under_weather(0.98, 0.7), under_weather(0.98, 0.5)),
        Case("trends", _MONTHS, _MILD, _MILD, trend=2),
        Case("curve", _MONTHS, _MILD, _MILD, trend=4, change="parabola"),
        Case("step", _MONTHS, _MILD, _MILD, trend=4, change="step"),
        Case("seasonal variance", _MONTHS, _MILD, _MILD, 0.2, seasonal_variance=True),
        replace(_BASE, name="DJF only", timeline=_MONTHS.take(_MONTHS.select(months="DJF"))),
        Case("yearly", _YEARS, autoregressive(0.3), autoregressive(0.3), 0.4),
        Case("daily", _DAYS, _DAILY, under_weather(0.99, 0.2), effort=0.25),
        Case("irregular", _irregular(), _DAILY, _DAILY),
        replace(_BASE, name="40% gaps", gaps=0.4),
        Case("five years", _MONTHS.take(np.arange(60)), _MILD, _MILD, 0.5),
        _held_out("long memory", long_memory(0.3)),
        _held_out("running mean", moving_average(np.ones(12))),
        _held_out("skewed", lognormal(_MILD, 0.8)),
        _held_out("regimes", regimes(36)),
    )
}

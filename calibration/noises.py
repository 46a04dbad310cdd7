"""Synthetic records with no link between them, in the kinds that climate data come in."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

from teleconnect.core.time.calendars import GREGORIAN, Date, plus_days
from teleconnect.core.timeline import Timeline

Random = np.random.Generator
Noise = Callable[[Random, int, int], np.ndarray]  # (steps, series), each of variance 1

# Rises from 0 to 1, as `time` runs from 0 to 1. A step comes at `moment`.
CHANGES: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "line": lambda time, moment: time,
    "parabola": lambda time, moment: time**2,
    "step": lambda time, moment: 1.0 * (time > moment),
}


def autoregressive(*coefficients: float) -> Noise:
    poles = [1, *(-one for one in coefficients)]
    gain = np.linalg.norm(lfilter([1.0], poles, np.arange(5000) == 0))
    run_in = int(5 / (1 - max(np.abs(np.roots(poles)), default=0)))

    def noise(random: Random, steps: int, count: int) -> np.ndarray:
        shocks = random.standard_normal((count, steps + run_in))
        return lfilter([1 / gain], poles, shocks)[:, run_in:].T

    return noise


def under_weather(memory: float, share: float) -> Noise:
    """A slow signal with this `share` of the variance, under AR(0.3) weather."""
    slow, weather = autoregressive(memory), autoregressive(0.3)
    return lambda *size: np.sqrt(share) * slow(*size) + np.sqrt(1 - share) * weather(*size)


@dataclass(frozen=True)
class Case:
    """`r` is the link for power. `trend` is over the record, in standard deviations, and `change`
    is its shape.

    `effort` is a factor on the number of runs, for a case whose records are long.

    Noise runs on through the dates that `timeline` lacks. Every series also has a seasonal cycle.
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

    def draw(self, noise: Noise, random: Random, count: int) -> np.ndarray:
        """(dates, count), of variance 1, before `dressed`."""
        steps = self.timeline.ticks - self.timeline.ticks[0]
        return noise(random, steps[-1] + 1, count)[steps]

    def dressed(self, values: np.ndarray, random: Random | None = None) -> np.ndarray:
        """With the cycle, the trend and the seasonal variance; and given `random`, the gaps."""
        years = self.timeline.axis()[:, None]
        angle = 2 * np.pi * years
        values = values * (1 + 0.7 * self.seasonal_variance * np.cos(angle)) + 3 * np.sin(angle)
        values += self.trend * CHANGES[self.change]((years - years[0]) / np.ptp(years), 0.6)
        if random and self.gaps:
            values[random.random(values.shape) < self.gaps] = np.nan
        return values

    def pair(self, random: Random, cells: int, linked: bool) -> tuple[np.ndarray, np.ndarray]:
        """An index, (dates, 1), and cells, (dates, cells), that each follow it if `linked`."""
        index, r = self.draw(self.index, random, 1), self.r * linked
        values = r * index + np.sqrt(1 - r**2) * self.draw(self.cell, random, cells)
        return self.dressed(index), self.dressed(values, random)

    def smooth(self, random: Random, rows: int, columns: int, reach: float = 1.0) -> np.ndarray:
        """(dates, cells) before `dressed`, correlated as exp(-d² / 4 reach²) at d cells apart."""
        maps = self.draw(self.cell, random, rows * columns).reshape(-1, rows, columns)
        point = gaussian_filter(np.eye(rows * columns, 1).reshape(rows, -1), reach, mode="wrap")
        smoothed = gaussian_filter(maps, (0, reach, reach), mode="wrap")
        return smoothed.reshape(len(maps), -1) / np.linalg.norm(point)


def _irregular() -> Timeline:
    days = np.cumsum(np.random.default_rng(0).integers(9, 24, 432)).tolist()
    return Timeline.of([plus_days(Date(1982), day, GREGORIAN) for day in days])


_MONTHS = Timeline.starting("1982", "month", 432)
_DAYS = Timeline.starting("2001", "day", 3652)
_WHITE, _MILD, _RED = autoregressive(0), autoregressive(0.5), autoregressive(0.9)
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
        Case("yearly", Timeline.starting("1971", "year", 50), *[autoregressive(0.3)] * 2, 0.4),
        Case("daily", _DAYS, _DAILY, under_weather(0.99, 0.2), effort=0.25),
        Case("irregular", _irregular(), _DAILY, _DAILY),
        replace(_BASE, name="40% gaps", gaps=0.4),
        Case("five years", _MONTHS.take(np.arange(60)), _MILD, _MILD, 0.5),
    )
}

"""Series that are like a given one in all but their timing."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, safe_divide
from ..timeline import Timeline
from .autocorrelation import DeseasonDetrend, spectrum


class Surrogates:
    """Phase-randomised copies of a series' departures from cycle and trend, and of their changes.

    Each copy keeps the size of every Fourier wave and shifts it at random, in the changes by the
    same angle. The deviation at each time of year is taken out first, and put back after. A series
    with gaps has no such waves: its copies are drawn from its `memory.spectrum` on the whole
    calendar, and sampled on its dates.

    values: (dates of `timeline`,), with no NaN.
    `departures` took the cycle, trend and steps from it; the other side of a test needs the same.
    `own` is (2, dates): the departures, and their change since the step before, or else 0.

    >>> wave = np.sin(np.arange(200) / 5)
    >>> copies = Surrogates(wave, Timeline.undated(200)).draw(np.random.default_rng(0), 3)[0]
    >>> [round(np.corrcoef(one[1:], one[:-1])[0, 1].item(), 2) for one in copies]
    [0.98, 0.98, 0.98]
    """

    def __init__(self, values: np.ndarray, timeline: Timeline) -> None:
        from scipy.fft import next_fast_len

        departures = DeseasonDetrend.for_test(timeline, values[:, None])
        self.departures = departures
        left = departures(values[:, None])
        left = safe_divide(left, np.sqrt(column_squares(left) / len(left)), 0.0)
        sizes, follows = departures.sizes(left)[:, 0], np.append(False, timeline.neighbours())
        even = np.array([left[:, 0] / sizes] * 2)
        even[1] = np.diff(even[0], prepend=0) * follows
        self._factors = np.array([sizes, sizes * follows], np.float32)
        self.own = (even * self._factors).astype(np.float32)
        self._places, self.length = departures.places, len(values)
        waves = np.fft.rfft(even)
        self.keeps_waves = bool(follows[1:].all())
        if not self.keeps_waves:
            self.length = next_fast_len(int(self._places[-1]) * 4 // 3 + 2, True)
            kinds = zip(even, (np.ones(len(values), bool), follows))
            powers = [spectrum(*kind, self._places, self.length) for kind in kinds]
            waves = np.sqrt([_with_unit_mean(one) for one in powers]) + 0j
            waves[1] *= 1j * np.exp(-1j * np.pi * np.fft.rfftfreq(self.length))  # a change's lead
        self._waves = waves.astype(np.complex64)

    def draw(self, draws: np.random.Generator, count: int) -> np.ndarray:
        """(2, count, dates): copies of `own`, at any scale."""
        from scipy.fft import irfft

        angles = np.float32(2 * np.pi) * draws.random((count, self._waves.shape[1]), np.float32)
        turns = np.empty(angles.shape, np.complex64)
        turns.real, turns.imag = np.cos(angles), np.sin(angles)
        real = [0] if self.length % 2 else [0, -1]  # these waves can only change sign
        turns[:, real] = np.copysign(1, turns[:, real].real)
        copies = irfft(self._waves[:, None] * turns, self.length)
        if self.length != len(self._places):
            copies = copies.take(self._places, axis=2)
        copies *= self._factors[:, None]
        return copies


def _with_unit_mean(power: np.ndarray) -> np.ndarray:
    """Less an even floor. Gaps make a spectrum noisy, and setting its negative parts to 0 adds
    white noise that the series lacks."""
    falling = np.sort(power)[::-1]
    floor = ((np.cumsum(falling) - len(power)) / np.arange(1, len(power) + 1)).max()
    return np.maximum(power - max(floor, 0), 0)

"""Surrogate series, which are like a real one in all but their timing."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, safe_divide
from ..timeline import Timeline
from .autocorrelation import grid_positions, power_spectrum
from .detrending import DeseasonDetrend


class Surrogates:
    """Phase-randomised copies of a series' residuals from cycle and trend, and of their changes.

    Each copy keeps the size of every Fourier wave, and so the autocorrelation, and shifts the wave
    at random (Ebisuzaki 1997), in the changes by the same angle. That assumes a stationary series.
    So the deviation at each time of year is taken out first, and put back after.

    A series with gaps has no such waves. Our remedy is to draw its copies from its
    `power_spectrum` on the whole calendar, and to sample them on its dates.

    values: (dates of `timeline`,), with no NaN.

    detrend: what took the cycle, trend and steps from it. The other side of a test needs the same.
    original: (2, dates), the residuals, and their change since the step before, or else 0.
    keeps_waves: whether the copies have the series' own waves, as it has no gaps.
    length: that of the Fourier transform.

    >>> wave = np.sin(np.arange(200) / 5)
    >>> copies = Surrogates(wave, Timeline.undated(200)).draw(np.random.default_rng(0), 3)[0]
    >>> [round(np.corrcoef(copy[1:], copy[:-1])[0, 1].item(), 2) for copy in copies]
    [0.98, 0.98, 0.98]
    """

    def __init__(self, values: np.ndarray, timeline: Timeline) -> None:
        from scipy.fft import next_fast_len

        self.detrend = DeseasonDetrend.for_test(timeline, values[:, None])
        residuals = self.detrend(values[:, None])
        deviation = np.sqrt(column_squares(residuals) / len(residuals))
        residuals = safe_divide(residuals, deviation, 0.0)
        seasonal_deviations = self.detrend.relative_deviations(residuals)[:, 0]
        has_previous = np.append(False, timeline.neighbours())

        levels = residuals[:, 0] / seasonal_deviations
        changes = np.diff(levels, prepend=0) * has_previous
        stationary = np.array([levels, changes])
        self._scales = np.array(
            [seasonal_deviations, seasonal_deviations * has_previous], np.float32
        )
        self.original = (stationary * self._scales).astype(np.float32)

        self._positions = grid_positions(timeline)
        self.keeps_waves = bool(has_previous[1:].all())
        if self.keeps_waves:
            self.length = len(values)
            waves = np.fft.rfft(stationary)
        else:
            span = int(self._positions[-1])
            self.length = next_fast_len(span * 4 // 3 + 2, real=True)  # so that no lag wraps round
            waves = self._waves_from_spectra(levels, changes, has_previous)
        self._waves = waves.astype(np.complex64)

    def _waves_from_spectra(
        self, levels: np.ndarray, changes: np.ndarray, has_previous: np.ndarray
    ) -> np.ndarray:
        """Amplitudes, (2, frequencies), of the levels and changes of a series with gaps."""
        every_date = np.ones(len(levels), bool)
        level_power = power_spectrum(levels, every_date, self._positions, self.length)
        change_power = power_spectrum(changes, has_previous, self._positions, self.length)
        powers = [_with_unit_mean(level_power), _with_unit_mean(change_power)]
        waves = np.sqrt(powers) + 0j
        # A wave's change leads it by a quarter turn (the factor i), less half a step (the other).
        frequencies = np.fft.rfftfreq(self.length)
        waves[1] *= 1j * np.exp(-1j * np.pi * frequencies)
        return waves

    def draw(self, generator: np.random.Generator, count: int) -> np.ndarray:
        """Copies of `original`, (2, count, dates), at an arbitrary scale."""
        from scipy.fft import irfft

        shape = (count, self._waves.shape[1])
        angles = np.float32(2 * np.pi) * generator.random(shape, np.float32)
        rotations = np.empty(shape, np.complex64)  # exp(i × angle)
        rotations.real = np.cos(angles)
        rotations.imag = np.sin(angles)
        # The mean, and the fastest wave of an even length, are real and can only change sign.
        real_waves = [0] if self.length % 2 else [0, -1]
        cosines = rotations[:, real_waves].real
        rotations[:, real_waves] = np.copysign(1, cosines)
        copies = irfft(self._waves[:, None] * rotations, self.length)
        if self.length != len(self._positions):
            copies = copies.take(self._positions, axis=2)
        copies *= self._scales[:, None]
        return copies


def _with_unit_mean(power: np.ndarray) -> np.ndarray:
    """A spectrum less the even floor that brings its mean down to 1, and nowhere below 0.

    Gaps make a spectrum noisy, and setting its negative parts to 0 adds white noise that the series
    lacks.
    """
    # If only the k largest of the n powers stay above the floor, they must sum to n after losing
    # it. So it is (their sum - n) / k, and the right k is that which gives the highest floor.
    count = len(power)
    falling = np.sort(power)[::-1]
    excess = np.cumsum(falling) - count
    floors = excess / np.arange(1, count + 1)
    floor = max(floors.max(), 0)
    return np.maximum(power - floor, 0)

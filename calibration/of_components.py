"""The tests of a decomposition: the share of components called robust, and North's errors."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from noises import Case, Random
from trials import Trial

from teleconnect.core.decomposition.modes import Modes
from teleconnect.core.decomposition.stability import Resampling
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series

ROWS, COLUMNS = 36, 72  # a 5° globe, on which the noise is correlated over about 1,000 km


def series_of(case: Case, values: np.ndarray, random: Random, method: str) -> Series:
    """A trend that all cells share is a true mode, so it is removed."""
    settings = Preparation(method, detrend=bool(case.trend), min_valid=30)
    return Series.from_array(case.dressed(values, random), case.timeline, settings)


def robust(method: Callable[..., Modes], case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 for each robust component of ten; if `linked`, for the one nearest a dipole of 2 sd."""
    values, signal = case.smooth(random, ROWS, COLUMNS), case.draw(case.index, random, 1)
    rows, columns = np.divmod(np.arange(ROWS * COLUMNS), COLUMNS)
    first, second = (np.exp(-((rows - 18) ** 2 + (columns - x) ** 2) / 50) for x in (15, 50))
    series = series_of(
        case, values + 2 * linked * signal * (first - second), random, "standardized"
    )
    modes = method(series, resampling=Resampling(seed=int(random.integers(2**31))))
    nearest = np.abs(np.corrcoef(signal.T, modes.components.T)[0, 1:]).argmax()
    return 1 - (modes.robust[[nearest]] if linked else modes.robust)


def parted(case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 if the bars of two modes are apart. They are equal, or if `linked` as 4 to 1."""
    modes = case.draw(case.cell, random, 2) * [1 + linked, 1]
    values = np.repeat(modes, 10, axis=1) + 0.1 * case.draw(case.cell, random, 20)
    found = eof(series_of(case, values, random, "anomalies"), 2)
    gap = np.ptp(found.variance_percent)
    return np.array(gap <= found.details["north_error_percent"].sum(), float)


TRIALS = [
    Trial("SATA", partial(robust, sata), 16, whole_map=True),
    Trial("EOT", partial(robust, eot), 16, whole_map=True),
    Trial("EOF", partial(robust, eof), 16, whole_map=True),
    Trial("North's errors", parted, 1000),
]

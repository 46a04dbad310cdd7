"""The tests of a decomposition: the share of components called robust, and North's errors.

All the fields are synthetic, except in `distant_link`. Each trial gives values in the manner of a
p: 0 where the test reports a finding, and 1 where it does not.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from local_noise import NORTH, mixing, placed_series
from noises import Case, Random
from real_nulls import Null, RealTrial
from trials import Trial

from teleconnect.core.decomposition.component_links import with_distant_links
from teleconnect.core.decomposition.modes import Modes
from teleconnect.core.decomposition.stability import Resampling
from teleconnect.core.distant_links.search import LinkSearch, sample_cells
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.space.sphere import EARTH_RADIUS_KM, distances_km, unit_vectors

SMOOTHING_KM = (500, 1000, 1800, 2500)
DIPOLE = NORTH.bump(40, 45, 2500) - NORTH.bump(200, 45, 2500)
DIPOLE_STRENGTH = 2  # at its centres, in standard deviations of the noise


def noise_of(case: Case, random: Random) -> np.ndarray:
    """Noise north of 20°N, (dates, cells), whose correlation at a distance d is exp(-(d / L)²).

    L is drawn from `SMOOTHING_KM`.
    """
    km = int(random.choice(SMOOTHING_KM))
    independent = case.draw(case.cell, random, NORTH.size).astype(np.float32)
    return independent @ mixing(NORTH, km)


def planted_dipole(signal: np.ndarray, linked: bool) -> np.ndarray:
    """The `DIPOLE` following a `signal`, (dates, 1), as (dates, cells); zero unless `linked`."""
    strength = DIPOLE_STRENGTH if linked else 0
    return strength * signal * DIPOLE


def series_of(case: Case, values: np.ndarray, random: Random, method: str) -> Series:
    """The `values` as the case observes them, prepared by a `method`.

    Any trend, curve or step stays in, as it does under the defaults.
    """
    return placed_series(case.as_observed(values, random), NORTH, case.timeline, method)


def resampling_of(random: Random) -> Resampling:
    """One short round: more would move only the components at a grade's edge, either way."""
    seed = int(random.integers(2**31))
    return Resampling(20, seed, rounds=1)


def robust(method: Callable[..., Modes], case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 for each of ten components that is robust. If `linked`, only the dipole's is judged."""
    signal = case.draw(case.index, random, 1)
    values = noise_of(case, random) + planted_dipole(signal, linked)
    series = series_of(case, values, random, "standardized")
    modes = method(series, resampling=resampling_of(random))
    modes = with_distant_links(modes)
    if not linked:
        return 1 - modes.robust
    r_with_signal = np.corrcoef(signal.T, modes.components.T)[0, 1:]
    nearest = np.abs(r_with_signal).argmax()
    return 1 - modes.robust[[nearest]]


def distant_link(null: Null, random: Random) -> np.ndarray:
    """The p of an index from other years, as if it were the best cell, at a random place."""
    field = Series.from_array(null.cells, null.timeline, Preparation("standardized"))
    places = EARTH_RADIUS_KM * unit_vectors(*null.field.places)[field.cells]
    sample = sample_cells(field, places)
    search = LinkSearch([sample], null.timeline)

    cell = random.integers(len(places))
    km = distances_km(places[[cell]], search.places)[0]
    index = search.residuals(null.index())[:, 0]
    pattern = np.sign(index @ search.cells)  # at ±1, it puts no limit on a link
    link = search.most_significant(index, km, pattern)
    return np.array([link.p])


def north_bars_apart(case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 if the bars of two modes are apart. Their variances are equal, or if `linked` as 4 to 1."""
    deviations = [2, 1] if linked else [1, 1]
    signals = case.draw(case.cell, random, 2) * deviations
    noise = 0.1 * case.draw(case.cell, random, 20)
    values = np.repeat(signals, 10, axis=1) + noise
    # A trend that all cells share would be a third mode, so it is removed.
    preparation = Preparation("anomalies", detrend=bool(case.trend), min_valid=30)
    series = Series.from_array(case.as_observed(values, random), case.timeline, preparation)
    modes = eof(series, 2)
    difference = np.ptp(modes.variance_percent)
    bars_overlap = difference <= modes.details["north_error_percent"].sum()
    return np.array(bars_overlap, float)


# A shared curve or step is a distinct mode.
_NORTH_SIZES = {"curve": 12, "step": 100}
TRIALS = [
    Trial("SATA", partial(robust, sata), 16, whole_map=True),
    Trial("EOT", partial(robust, eot), 16, whole_map=True),
    Trial("EOF", partial(robust, eof), 16, whole_map=True),
    Trial("North's errors", north_bars_apart, 1000, known_sizes=_NORTH_SIZES),
]
REAL_TRIALS = [RealTrial("A distant link", distant_link, runs=40)]

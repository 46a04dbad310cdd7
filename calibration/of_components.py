"""The tests of a decomposition: the share of components called robust, and North's errors."""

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
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.methods.distant_links.search import LinkSearch, sample_cells
from teleconnect.core.prepare import Preparation
from teleconnect.core.sata import sata
from teleconnect.core.series import Series
from teleconnect.core.space.sphere import EARTH_RADIUS_KM, distances_km, unit_vectors

SMOOTHING_KM = (500, 1000, 1800, 2500)
DIPOLE = NORTH.bump(40, 45, 2500) - NORTH.bump(200, 45, 2500)


def noise_of(case: Case, random: Random) -> np.ndarray:
    """(dates, cells) north of 20°N, correlated as exp(-(d / L)²) with L one of `SMOOTHING_KM`."""
    km = int(random.choice(SMOOTHING_KM))
    return case.draw(case.cell, random, NORTH.size).astype(np.float32) @ mixing(NORTH, km)


def series_of(case: Case, values: np.ndarray, random: Random, method: str) -> Series:
    """Any trend, curve or step stays in, as it does under the defaults."""
    return placed_series(case.as_observed(values, random), NORTH, case.timeline, method)


def resampling_of(random: Random) -> Resampling:
    """One short round: more would move only the components at a grade's edge, either way."""
    return Resampling(20, int(random.integers(2**31)), rounds=1)


def robust(method: Callable[..., Modes], case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 for each robust component of ten; if `linked`, for the one nearest a dipole of 2 sd."""
    signal = case.draw(case.index, random, 1)
    values = noise_of(case, random) + 2 * linked * signal * DIPOLE
    series = series_of(case, values, random, "standardized")
    modes = with_distant_links(method(series, resampling=resampling_of(random)))
    nearest = np.abs(np.corrcoef(signal.T, modes.components.T)[0, 1:]).argmax()
    return 1 - (modes.robust[[nearest]] if linked else modes.robust)


def distant_link(null: Null, random: Random) -> np.ndarray:
    """The p of an index from other years, as if it were the best cell, at a random place."""
    field = Series.from_array(null.cells, null.timeline, Preparation("standardized"))
    places = EARTH_RADIUS_KM * unit_vectors(*null.field.places)[field.cells]
    search = LinkSearch([sample_cells(field, np.arange(field.size), places)], null.timeline)
    km = distances_km(places[[random.integers(len(places))]], search.places)[0]
    series = search.residuals(null.index())[:, 0]
    return np.array([search.most_significant(series, km, np.sign(series @ search.cells)).p])


def parted(case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 if the bars of two modes are apart. They are equal, or if `linked` as 4 to 1."""
    modes = case.draw(case.cell, random, 2) * [1 + linked, 1]
    values = np.repeat(modes, 10, axis=1) + 0.1 * case.draw(case.cell, random, 20)
    # A trend that all cells share would be a third mode, so it is removed.
    settings = Preparation("anomalies", detrend=bool(case.trend), min_valid=30)
    found = eof(Series.from_array(case.as_observed(values, random), case.timeline, settings), 2)
    gap = np.ptp(found.variance_percent)
    return np.array(gap <= found.details["north_error_percent"].sum(), float)


TRIALS = [
    Trial("SATA", partial(robust, sata), 16, whole_map=True),
    Trial("EOT", partial(robust, eot), 16, whole_map=True),
    Trial("EOF", partial(robust, eof), 16, whole_map=True),
    Trial("North's errors", parted, 1000),
]
REAL_TRIALS = [RealTrial("A distant link", distant_link, runs=40)]

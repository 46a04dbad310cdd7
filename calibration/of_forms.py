"""The share of components called robust in T-mode, with lagged copies and a lagged response."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from noises import Case, Random
from of_components import DIPOLE, noise_of, resampling_of, series_of
from trials import Trial

from teleconnect.core.decomposition.component_links import with_distant_links
from teleconnect.core.decomposition.lagged import lagged_copies
from teleconnect.core.decomposition.modes import Modes
from teleconnect.core.decomposition.stability import Resampling
from teleconnect.core.eof import eof
from teleconnect.core.eot import eot
from teleconnect.core.errors import TeleconnectError
from teleconnect.core.methods.tmode import MapModes, eof_t, sata_t
from teleconnect.core.sata import sata
from teleconnect.core.series import Series

COUNT = 5


def robust(method: Callable[..., Modes], case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 for each robust component; if `linked`, for the one nearest a broad dipole of 2 sd."""
    signal = case.draw(case.index, random, 1)
    signal = (signal + np.roll(signal, 1)) / np.sqrt(2)  # so that it lasts, even if white
    values = noise_of(case, random) + 2 * linked * signal * DIPOLE
    series = series_of(case, values, random, "anomalies")
    try:
        modes = with_distant_links(method(series, COUNT, resampling=resampling_of(random)))
    except TeleconnectError:  # irregular dates have no lags
        return np.array([np.nan])
    maps = modes.loadings if isinstance(modes, MapModes) else modes.maps[0].correlations
    nearest = np.abs(maps @ DIPOLE[modes.maps[0].series.cells]).argmax()
    return 1 - (modes.robust[[nearest]] if linked else modes.robust)


def at_lags(method: Callable[..., Modes], series: Series, count: int, **test: Resampling) -> Modes:
    return method(lagged_copies([series], [0, 1, 2]), count, **test)


TRIALS = [
    Trial("T-mode SATA", partial(robust, sata_t), 16, whole_map=True),
    Trial("T-mode EOF", partial(robust, eof_t), 16, whole_map=True),
    Trial("SATA with lags", partial(robust, partial(at_lags, sata)), 16, whole_map=True),
    Trial("EOF with lags", partial(robust, partial(at_lags, eof)), 16, whole_map=True),
    Trial("EOT with a lag", partial(robust, partial(eot, lag=1)), 16, whole_map=True),
]

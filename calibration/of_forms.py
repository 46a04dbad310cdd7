"""The share of components called robust in T-mode, with lagged copies and a lagged response."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from noises import Case, Random
from of_components import DIPOLE, noise_of, planted_dipole, resampling_of, series_of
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
LAGS = (0, 1, 2)


def robust(method: Callable[..., Modes], case: Case, random: Random, linked: bool) -> np.ndarray:
    """0 for each component of a synthetic field that is robust, and else 1.

    If `linked`, a broad dipole is planted, and only the component whose map is most like it is
    judged. The result is NaN if the method refuses the case.
    """
    signal = case.draw(case.index, random, 1)
    signal = (signal + np.roll(signal, 1)) / np.sqrt(2)  # so that it lasts, even if white
    values = noise_of(case, random) + planted_dipole(signal, linked)
    series = series_of(case, values, random, "anomalies")
    try:
        modes = method(series, COUNT, resampling=resampling_of(random))
        modes = with_distant_links(modes)
    except TeleconnectError:  # irregular dates have no lags
        return np.array([np.nan])
    if not linked:
        return 1 - modes.robust

    first_field = modes.maps[0]
    maps = modes.loadings if isinstance(modes, MapModes) else first_field.correlations
    likeness = np.abs(maps @ DIPOLE[first_field.series.cells])
    return 1 - modes.robust[[likeness.argmax()]]


def at_lags(
    method: Callable[..., Modes], series: Series, count: int, resampling: Resampling
) -> Modes:
    """Run a `method` on the copies of a series at the `LAGS`."""
    return method(lagged_copies([series], LAGS), count, resampling=resampling)


TRIALS = [
    Trial("T-mode SATA", partial(robust, sata_t), 16, whole_map=True),
    Trial("T-mode EOF", partial(robust, eof_t), 16, whole_map=True),
    Trial("SATA with lags", partial(robust, partial(at_lags, sata)), 16, whole_map=True),
    Trial("EOF with lags", partial(robust, partial(at_lags, eof)), 16, whole_map=True),
    Trial("EOT with a lag", partial(robust, partial(eot, lag=1)), 16, whole_map=True),
]

"""Both tests of a SOM's regions against chance."""

from __future__ import annotations

import numpy as np

from ...runtime.progress import Progress
from .distant_links import FEWEST_YEARS, RemoteLinks, is_long_enough, remote_links
from .organise import Som
from .stability import Stability, stability, unstable
from .thinned import FEWEST_DATES


def judged(
    som: Som, patterns: np.ndarray, resamples: int, mapped: bool, progress: Progress
) -> tuple[Stability, RemoteLinks]:
    """Whether each region holds, also cell by cell if `mapped`, and has a remote link.

    The fields' grids must give the `places` of cells.
    """
    held = stability(som, resamples, mapped, progress.part(0, 0.9))
    members = (part.series for part in som.maps.parts)
    places = np.vstack([one.field.grid.places(one.cells, progress) for one in members])
    links = remote_links(som, patterns, places, resamples > 0, progress.part(0.9, 1))
    if held.measured:
        holding = (som.assignment.hits > 0) & ~unstable(held.percent)
        progress.log(f"{holding.sum()} regions hold in {resamples} refits on resampled years.")
    elif resamples:
        progress.warn(f"The record is too short to resample: that needs {FEWEST_DATES} dates.")
    elif mapped:
        progress.warn("`resamples` is 0, so the stability map is empty.")
    if resamples and not is_long_enough(som.maps.base.timeline):
        progress.log(
            f"The record is too short to test remote links: that needs {FEWEST_YEARS} years "
            f"and {FEWEST_DATES} dates."
        )
    return held, links


def warn_of_months(som: Som, months: str, progress: Progress) -> None:
    """Say how many base dates are left where chosen `months` meet lags."""
    base = som.maps.base
    if months and any(som.maps.lags):
        progress.warn(
            "A base date counts only if its partner at every lag is in `months` too. That leaves "
            f"{base.date_count:,} of {len(base.field.timeline):,}; add months to keep more."
        )

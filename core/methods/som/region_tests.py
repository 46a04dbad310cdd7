"""Running both tests of a SOM's regions against chance, and telling the user what they rest on."""

from __future__ import annotations

import numpy as np

from ...distant_links import search
from ...runtime.progress import Progress, SideNote
from .distant_links import RemoteLinks, remote_links
from .organise import Som
from .stability import Stability, stability, unstable
from .thinned import FEWEST_DATES


def assess_regions(
    som: Som, patterns: np.ndarray, resamples: int, each_cell: bool, progress: Progress
) -> tuple[Stability, RemoteLinks]:
    """Test whether each region holds in refits on resampled years, and has a remote link.

    The fields' grids must give the `places` of their cells.

    patterns: (clusters, a map's cells).
    resamples: the number of refits. With 0, neither test is made.
    each_cell: whether to measure the stability of every base point too.
    """
    refits = stability(som, resamples, each_cell, progress.part(0, 0.9))
    places = _cell_places(som, progress)
    links = remote_links(som, patterns, places, resamples > 0, progress.part(0.9, 1))
    if refits.measured:
        holding = (som.assignment.hits > 0) & ~unstable(refits.percent)
        progress.log(f"{holding.sum()} regions hold in {resamples} refits on resampled years.")
    elif resamples:
        progress.warn(f"The record is too short to resample: that needs {FEWEST_DATES} dates.")
    elif each_cell:
        progress.warn(SideNote("`resamples` is 0, so the stability map is empty."))
    if resamples and not search.is_long_enough(som.maps.base.timeline):
        progress.log(
            f"The record is too short to test remote links: that needs {search.FEWEST_YEARS} years "
            f"and {search.FEWEST_DATES} dates."
        )
    return refits, links


def _cell_places(som: Som, progress: Progress) -> np.ndarray:
    """Where the cells of a map lie, (cells, 3), in km from the Earth's centre."""
    places = []
    for part in som.maps.parts:
        grid = part.series.field.grid
        places.append(grid.places(part.series.cells, progress))
    return np.vstack(places)


def warn_of_months(som: Som, months: str, progress: Progress) -> None:
    """Warn of how few base dates are left, if the user chose both `months` and a lag."""
    base = som.maps.base
    if months and any(som.maps.lags):
        progress.warn(
            "A base date counts only if its partner at every lag is in `months` too. That leaves "
            f"{base.date_count:,} of {len(base.field.timeline):,}; add months to keep more."
        )

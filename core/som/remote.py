"""Whether a region's pattern reaches far from it, as a teleconnection does and noise does not."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..prepare import Preparation, Preparer
from ..runtime.blocks import runs
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .chance import LEVEL
from .memory import autocorrelations, inflation
from .organise import Som
from .thinned import CELLS, FEWEST_DATES, gathered, unit_rows

REMOTE_KM = 4000
FEWEST_YEARS = 5
_LANDMARKS = 64
_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class RemoteLinks:
    """Each is (clusters,). A region with no cell so far off has NaN, and a column of -1.

    r: the pattern's strongest correlation beyond `REMOTE_KM` from every cell of its region.
    columns: the base point at which it has it.
    degrees: (clusters, 2), the longitude and latitude of that.
    p: of that correlation, allowing for the search over pairs of places; NaN if not tested.
    """

    r: np.ndarray
    columns: np.ndarray
    degrees: np.ndarray
    p: np.ndarray

    @property
    def linked(self) -> np.ndarray:
        """Flags the regions whose remote correlation is more than chance."""
        return self.p < LEVEL


def remote_links(
    som: Som, patterns: np.ndarray, places: np.ndarray, tested: bool, progress: Progress = SILENT
) -> RemoteLinks:
    """Find each pattern's strongest remote correlation, and test it if the record is long enough.

    patterns: (clusters, base points).
    places: (base points, 3), in km from the Earth's centre; NaN if they are not known.
    """
    found = som.assignment
    r, p = np.full((2, found.count), np.nan)
    columns = np.full(found.count, -1)
    for cluster in progress.each(np.flatnonzero(found.hits).tolist()):
        columns[cluster] = _strongest_beyond(places, found.clusters == cluster, patterns[cluster])
    far = np.flatnonzero(columns >= 0)
    r[far] = patterns[far, columns[far]]
    if tested and len(far) and long_enough(som.maps.base.timeline):
        p[far] = _p(som, far, columns[far], np.sign(r[far]))
    x, y, z = np.where(columns >= 0, places[columns].T, np.nan)
    degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    return RemoteLinks(r, columns, degrees, p)


def long_enough(timeline: Timeline) -> bool:
    """Whether a record has the dates for the test, in `FEWEST_YEARS` different years."""
    years = len({date.year for date in timeline.dates}) if timeline.dated else FEWEST_YEARS
    return len(timeline) >= FEWEST_DATES and years >= FEWEST_YEARS


def _strongest_beyond(places: np.ndarray, inside: np.ndarray, pattern: np.ndarray) -> int:
    """The number of the place with the largest |pattern| that is remote from all `inside`, or -1.

    A few of the region's cells rule out most of the near places, so few need the tree.
    """
    from scipy.spatial import cKDTree

    if not len(own := places[inside & ~np.isnan(places[:, 0])]):
        return -1
    radius, landmarks = np.linalg.norm(own[0]), own[:: len(own) // _LANDMARKS + 1]
    angle = REMOTE_KM / radius
    nearness = (product(landmarks, places[run].T) for run in runs(len(places), _LANDMARKS))
    far = np.hstack([one.max(axis=0) < radius**2 * np.cos(angle) for one in nearness])
    left, tree = np.flatnonzero(far), cKDTree(own)
    left = left[np.argsort(-np.abs(pattern[left]), kind="stable")]
    for run in runs(len(left), 1, _AT_ONCE):
        chords = tree.query(places[left[run]], distance_upper_bound=2 * radius * np.sin(angle / 2))
        if (remote := np.isinf(chords[0])).any():
            return int(left[run][remote.argmax()])
    return -1


def _p(som: Som, clusters: np.ndarray, columns: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The t test of each cluster's mean series with a cell, on Bartlett's number of dates.

    Both the region and the cell were chosen for their correlations, so p is multiplied by the
    number of pairs of cells. On a fine grid, which adds few independent ones, by those of `CELLS`.
    """
    from scipy.special import stdtr

    base, target, size = som.maps.base, som.maps.target, som.maps.base.date_count
    distinct, order = np.unique(columns, return_inverse=True)
    regions = _stationary(som.cluster_means[clusters].T, base.timeline)
    cells = _stationary(gathered(target, distinct)[:, order], target.timeline)
    r = np.clip(signs * np.einsum("ij,ij->j", regions, cells, dtype=float), 0, 1 - 1e-9)
    factors = np.maximum(inflation(autocorrelations(regions), autocorrelations(cells), size), 1)
    cycle = len(base.timeline.seasons()) if base.timeline.dated else 1
    freedom = np.maximum((size - cycle) / factors - 2, 1)
    searched = min(base.size, CELLS)
    one_pair = 2 * stdtr(freedom, -r * np.sqrt(freedom / (1 - r**2)))
    return np.minimum(one_pair * searched * (searched - 1) / 2, 1)


def _stationary(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Unit columns with no trend, and no seasonal cycle in their mean or their deviation."""
    prepare = Preparer(Preparation("zscore" if timeline.dated else "none", True), timeline)
    out = np.zeros(values.shape, np.float32)
    block = prepare((np.arange(values.shape[1]), values)).block
    out[:, block.cells] = block.values
    return unit_rows(out, np.arange(len(out)))

"""Whether a region's pattern reaches far from it, as a teleconnection does and noise does not."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..prepare import Preparation, Preparer
from ..runtime.blocks import runs
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..stats.memory import autocorrelations, inflation
from ..timeline import Timeline
from .chance import LEVEL
from .maps import group_sums
from .organise import Som
from .thinned import FEWEST_DATES, Thinned, unit_rows

REMOTE_KM = 4000
FEWEST_YEARS = 5
_LANDMARKS = 64
_AT_ONCE = 512
_STRIDE = 97


@dataclass(frozen=True, eq=False)
class RemoteLinks:
    """Each is (clusters,): NaN, or a column of -1, for a region with no cell so far off.

    r: the pattern's strongest correlation beyond `REMOTE_KM` from every cell of its region.
    p: of its surest one there, allowing for the search over cells and regions; NaN if not tested.
    columns: the map's cell that has the surest, which need not be the strongest.
    surest_r, degrees: the pattern's value there, and (clusters, 2) the longitude and latitude.
    """

    r: np.ndarray
    p: np.ndarray
    columns: np.ndarray
    surest_r: np.ndarray
    degrees: np.ndarray

    @property
    def linked(self) -> np.ndarray:
        """Flags the regions whose remote correlation is more than chance."""
        return self.p < LEVEL


def remote_links(
    som: Som, patterns: np.ndarray, places: np.ndarray, tested: bool, progress: Progress = SILENT
) -> RemoteLinks:
    """Find each pattern's strongest remote correlation, and test it if the record is long enough.

    patterns: (clusters, a map's cells), which begin with the base points.
    places: (those cells, 3), in km from the Earth's centre; NaN if they are not known.
    """
    found, homes = som.assignment, places[: som.maps.base.size]
    r, p = np.full((2, found.count), np.nan)
    columns, tested = np.full(found.count, -1), tested and long_enough(som.maps.base.timeline)
    test = _Test(som) if tested and not np.isnan(homes).all() else None
    for cluster in progress.each(np.flatnonzero(found.hits).tolist()):
        if len(own := homes[(found.clusters == cluster) & ~np.isnan(homes[:, 0])]):
            region = _Region(own)
            r[cluster] = region.strongest_beyond(places, patterns[cluster])
            if test and len(far := np.flatnonzero(region.beyond(places[test.columns]))):
                p[cluster], columns[cluster] = test(cluster, far, patterns[cluster])
    surest = np.where(columns >= 0, patterns[np.arange(found.count), columns], np.nan)
    x, y, z = np.where(columns >= 0, places[columns].T, np.nan)
    degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    return RemoteLinks(r, _for_discoveries(p), columns, surest, degrees)


def long_enough(timeline: Timeline) -> bool:
    """Whether a record has the dates for the test, in `FEWEST_YEARS` different years."""
    years = len({date.year for date in timeline.dates}) if timeline.dated else FEWEST_YEARS
    return len(timeline) >= FEWEST_DATES and years >= FEWEST_YEARS


class _Region:
    """Tells which places lie beyond `REMOTE_KM` from all of its own."""

    def __init__(self, places: np.ndarray) -> None:
        from scipy.spatial import cKDTree

        radius = np.linalg.norm(places[0])
        self._chord = 2 * radius * np.sin(REMOTE_KM / radius / 2)
        self._nearness = radius**2 * np.cos(REMOTE_KM / radius)  # a product of places so far apart
        self._tree, self._landmarks = cKDTree(places), places[:: len(places) // _LANDMARKS + 1]

    def beyond(self, places: np.ndarray) -> np.ndarray:
        flags = self._beyond_landmarks(places)
        chords, _ = self._tree.query(places[flags], distance_upper_bound=self._chord)
        flags[flags] = np.isinf(chords)
        return flags

    def _beyond_landmarks(self, places: np.ndarray) -> np.ndarray:
        """A few of its cells rule out most near places, and far sooner than the tree does."""
        pieces = (product(self._landmarks, places[run].T) for run in runs(len(places), _LANDMARKS))
        return np.hstack([nearness.max(axis=0) < self._nearness for nearness in pieces])

    def strongest_beyond(self, places: np.ndarray, pattern: np.ndarray) -> float:
        least = 0.0
        if len(places) > _AT_ONCE:  # the strongest of a few cells rules out most of the others
            least = np.nan_to_num(abs(self.strongest_beyond(places[::_STRIDE], pattern[::_STRIDE])))
        left = np.flatnonzero(np.abs(pattern) >= least)
        left = left[self._beyond_landmarks(places[left])]
        left = left[np.argsort(-np.abs(pattern[left]), kind="stable")]
        for run in runs(len(left), 1, _AT_ONCE):
            if (remote := self.beyond(places[left[run]])).any():
                return float(pattern[left[run][remote.argmax()]])
        return np.nan


class _Test:
    """The t test of a region's mean series with thinned `columns`, allowing for memory."""

    def __init__(self, som: Som) -> None:
        thinned, timeline = (
            Thinned.of(som.maps, som.assignment).observed(som.maps),
            som.maps.base.timeline,
        )
        self.columns = thinned.target_columns
        self._cells = _stationary(np.nan_to_num(thinned.target), som.maps.target.timeline)
        regions, count = som.assignment.clusters[thinned.columns], som.assignment.count
        sums = group_sums(np.nan_to_num(thinned.base).T, regions, thinned.weights, count)
        self._regions = _stationary(sums.T, timeline)
        memories = autocorrelations(self._regions), autocorrelations(self._cells)
        dates = len(timeline) - (len(timeline.seasons()) if timeline.dated else 1)
        factors = np.maximum(inflation(*memories, len(timeline)), 1)
        self._freedom = np.maximum(dates / factors - 2, 1)

    def __call__(self, cluster: int, far: np.ndarray, pattern: np.ndarray) -> tuple[float, int]:
        """The least p among the `far` ones of `columns`, times their number; and its cell.

        A correlation that has lost the pattern's sign along with the trend counts as none.
        """
        from scipy.special import stdtr

        r = product(self._regions[:, cluster].copy(), self._cells)[far].astype(float)
        r = np.clip(r * np.sign(pattern[self.columns[far]]), 0, 1 - 1e-9)
        freedom = self._freedom[cluster, far]
        p = 2 * stdtr(freedom, -r * np.sqrt(freedom / (1 - r**2)))
        return min(p.min() * len(far), 1), self.columns[far[p.argmin()]]


def _for_discoveries(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjusted values, which hold the false discovery rate.

    >>> _for_discoveries(np.array([0.02, np.nan, 0.5, 0.015])).round(3).tolist()
    [0.03, nan, 0.5, 0.03]
    """
    order, adjusted = np.argsort(p)[: (~np.isnan(p)).sum()], p.copy()
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _stationary(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Unit columns with no trend, and no seasonal cycle in their mean or their deviation."""
    prepare = Preparer(Preparation("zscore" if timeline.dated else "none", True), timeline)
    out = np.zeros(values.shape, np.float32)
    for run in runs(values.shape[1], len(values)):
        block = prepare((np.arange(run.start, run.stop), values[:, run])).block
        out[:, block.cells] = block.values
    return unit_rows(out, np.arange(len(out)))

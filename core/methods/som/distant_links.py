"""Whether a region's pattern reaches far from it, as a teleconnection does and noise does not."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import product
from ...runtime.progress import SILENT, Progress
from ...space.sphere import EARTH_RADIUS_KM
from ...stats.multiple_testing import LEVEL
from ..distant_links.search import (
    FEWEST_DATES,
    FEWEST_YEARS,
    LinkSearch,
    is_long_enough,
    sample_cells,
    sample_columns,
)
from .maps import group_sums
from .organise import Som
from .thinned import Thinned

__all__ = ["FEWEST_YEARS", "REMOTE_KM", "RemoteLinks", "is_long_enough", "remote_links"]

REMOTE_KM = 4000  # where a record is too short to show how smooth its field is
_SAMPLED_CELLS = 800  # of each part; a region is broad, and so is what it is linked with
_LANDMARKS = 64
_AT_ONCE = 512
_STRIDE = 97


@dataclass(frozen=True, eq=False)
class RemoteLinks:
    """Each is (clusters,): NaN, or a column of -1, for a region with no cell so far off.

    r: the pattern's strongest correlation beyond `reach_km` from every cell of its region.
    p: of its surest one there, allowing for the search over cells and regions; NaN if not tested.
    columns: the map's cell that has the surest, which need not be the strongest.
    surest_r, degrees: the pattern's value there, and (clusters, 2) the longitude and latitude.
    reach_km: the one distance beyond which a cell is remote, from the field's smoothness.
    """

    r: np.ndarray
    p: np.ndarray
    columns: np.ndarray
    surest_r: np.ndarray
    degrees: np.ndarray
    reach_km: float = REMOTE_KM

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
    assignment = som.assignment
    homes = places[: som.maps.base.size]
    r, p = np.full((2, assignment.count), np.nan)
    columns = np.full(assignment.count, -1)
    timeline = som.maps.base.timeline
    test = None
    if len(timeline) >= FEWEST_DATES and not np.isnan(homes).all():
        test = _Test(som, places)
    reach_km = test.reach_km if test else REMOTE_KM
    for cluster in progress.each(np.flatnonzero(assignment.hits).tolist()):
        members = homes[(assignment.clusters == cluster) & ~np.isnan(homes[:, 0])]
        if not len(members):
            continue
        region = _Region(members, reach_km)
        r[cluster] = region.strongest_beyond(places, patterns[cluster])
        if test and tested and is_long_enough(timeline):
            p[cluster], columns[cluster] = test(cluster, region, patterns[cluster])
    surest = np.where(columns >= 0, patterns[np.arange(assignment.count), columns], np.nan)
    x, y, z = np.where(columns >= 0, places[columns].T, np.nan)
    degrees = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    return RemoteLinks(r, _for_discoveries(p), columns, surest, degrees, reach_km)


class _Region:
    """Tells which places lie beyond `reach_km` from all of its own."""

    def __init__(self, places: np.ndarray, reach_km: float) -> None:
        from scipy.spatial import cKDTree

        radius = np.linalg.norm(places[0])
        angle = min(reach_km / radius, np.pi)
        self._chord = 2 * radius * np.sin(angle / 2)
        self._nearness = radius**2 * np.cos(angle)  # a product of places so far apart
        self._tree, self._landmarks = cKDTree(places), places[:: len(places) // _LANDMARKS + 1]

    def km_to(self, places: np.ndarray) -> np.ndarray:
        """The distance of each of some places from the region's nearest cell."""
        half_chords = self._tree.query(places)[0] / (2 * EARTH_RADIUS_KM)
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(half_chords, 1))

    def beyond(self, places: np.ndarray) -> np.ndarray:
        flags = self._beyond_landmarks(places)
        chords, _ = self._tree.query(places[flags], distance_upper_bound=self._chord)
        flags[flags] = np.isinf(chords)
        return flags

    def _beyond_landmarks(self, places: np.ndarray) -> np.ndarray:
        """A few of its cells rule out most near places, and far sooner than the tree does."""
        pieces = (
            product(self._landmarks, places[run].T) for run in chunk_slices(len(places), _LANDMARKS)
        )
        return np.hstack([nearness.max(axis=0) < self._nearness for nearness in pieces])

    def strongest_beyond(self, places: np.ndarray, pattern: np.ndarray) -> float:
        least = 0.0
        if len(places) > _AT_ONCE:  # the strongest of a few cells rules out most of the others
            least = np.nan_to_num(abs(self.strongest_beyond(places[::_STRIDE], pattern[::_STRIDE])))
        left = np.flatnonzero(np.abs(pattern) >= least)
        left = left[self._beyond_landmarks(places[left])]
        left = left[np.argsort(-np.abs(pattern[left]), kind="stable")]
        for run in chunk_slices(len(left), 1, _AT_ONCE):
            if (remote := self.beyond(places[left[run]])).any():
                return float(pattern[left[run][remote.argmax()]])
        return np.nan


class _Test:
    """The `LinkSearch` of each region's mean series, among the cells of every part of the maps.

    reach_km: the longest of the parts' reaches.
    """

    def __init__(self, som: Som, places: np.ndarray) -> None:
        parts = som.maps.parts
        samples = []
        for part in parts:
            columns = sample_columns(part.series, len(parts), _SAMPLED_CELLS)
            sample = sample_cells(part.series, columns, places[part.span][columns])
            gaps = part.origin.gaps(sample.columns)
            samples.append(sample._replace(columns=sample.columns + part.span.start, gaps=gaps))
        samples = [sample for sample in samples if len(sample.columns)]
        self._search = LinkSearch(samples, som.maps.base.timeline, for_regions=True)
        self.reach_km = float(self._search.reach_km(0).max())
        self._som = som

    @cached_property
    def _regions(self) -> np.ndarray:
        """(dates, clusters). The cells lose their trends first, so that a gap can count as zero."""
        som = self._som
        thinned = Thinned.of(som.maps, som.assignment)
        gaps = np.isnan(thinned.observed(som.maps).base)
        cells = self._search.residuals(thinned.base, gaps)
        regions = som.assignment.clusters[thinned.columns]
        sums = group_sums(cells.T, regions, thinned.weights, som.assignment.count)
        return self._search.residuals(sums.T)

    def __call__(self, cluster: int, region: _Region, pattern: np.ndarray) -> tuple[float, int]:
        """The p of the surest link, and its cell; NaN and -1 if no cell is remote.

        A correlation that has lost the pattern's sign along with the trend counts as none.
        """
        search = self._search
        km = region.km_to(search.places)
        km[km <= self.reach_km] = 0
        signs = np.sign(np.nan_to_num(pattern[search.columns]))
        link = search.most_significant(self._regions[:, cluster].copy(), km, signs)
        return (link.p, int(search.columns[link.cell])) if link.cell >= 0 else (np.nan, -1)


def _for_discoveries(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjusted values, which hold the false discovery rate.

    >>> _for_discoveries(np.array([0.02, np.nan, 0.5, 0.015])).round(3).tolist()
    [0.03, nan, 0.5, 0.03]
    """
    order, adjusted = np.argsort(p)[: (~np.isnan(p)).sum()], p.copy()
    scaled = p[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted

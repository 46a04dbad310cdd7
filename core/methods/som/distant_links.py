"""Whether a region's pattern reaches far from it, as a teleconnection does and noise does not.

A cell is *remote* from a region if it lies beyond the field's reach from every cell of the region.
The test is ours, and is that of `distant_links.search`, applied to each region's mean series.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...distant_links.search import (
    FEWEST_DATES,
    LinkSearch,
    is_long_enough,
    sample_cells,
)
from ...runtime.blocks import chunk_slices
from ...runtime.linalg import product
from ...runtime.progress import SILENT, Progress
from ...space.sphere import EARTH_RADIUS_KM
from ...stats.multiple_testing import LEVEL, benjamini_hochberg_adjusted
from .nearest import group_sums
from .organise import Som
from .thinned import Thinned

_DEFAULT_REACH_KM = 4000  # where a record is too short to show how smooth its field is
_SAMPLED_CELLS = 800  # of each part; a region is broad, and so is what it is linked with
_NO_CELL = -1
# These three only speed up the search for the strongest remote value.
_LANDMARKS = 64  # the most cells of a region that places are first measured against
_PLACES_PER_QUERY = 512
_PREVIEW_STRIDE = 97


@dataclass(frozen=True, eq=False)
class RemoteLinks:
    """The remote links of a SOM's regions.

    The arrays have a row for each cluster. It is NaN, or -1 in `columns`, for a region that has no
    remote cell.

    r: the pattern's strongest correlation at a remote cell.
    p: of its most significant link, allowing for the search over cells, and adjusted over the
        regions by Benjamini and Hochberg's rule. NaN if it was not tested.
    columns: the map's cell that has the most significant link, which need not be the strongest.
    link_r: the pattern's value at that cell.
    link_lon_lat: (clusters, 2), that cell's longitude and latitude.
    reach_km: the one distance beyond which a cell is remote, from the field's smoothness.
    """

    r: np.ndarray
    p: np.ndarray
    columns: np.ndarray
    link_r: np.ndarray
    link_lon_lat: np.ndarray
    reach_km: float = _DEFAULT_REACH_KM

    @property
    def linked(self) -> np.ndarray:
        """Flags the regions whose remote correlation is more than chance."""
        return self.p < LEVEL


def remote_links(
    som: Som, patterns: np.ndarray, places: np.ndarray, tested: bool, progress: Progress = SILENT
) -> RemoteLinks:
    """Find each pattern's strongest remote correlation, and test its most significant one.

    patterns: (clusters, a map's cells), which begin with the base points.
    places: (those cells, 3), in km from the Earth's centre; NaN if they are not known.
    tested: whether to find p. A record that is too short gets none in any case.
    """
    assignment = som.assignment
    timeline = som.maps.base.timeline
    base_places = places[: som.maps.base.size]
    has_place = ~np.isnan(base_places[:, 0])
    search = None
    reach_km: float = _DEFAULT_REACH_KM
    if len(timeline) >= FEWEST_DATES and has_place.any():
        search = _RegionSearch(som, places)
        reach_km = search.reach_km

    r = np.full(assignment.count, np.nan)
    p = np.full(assignment.count, np.nan)
    columns = np.full(assignment.count, _NO_CELL)
    clusters_with_hits = np.flatnonzero(assignment.hits).tolist()
    for cluster in progress.each(clusters_with_hits):
        members = (assignment.clusters == cluster) & has_place
        if not members.any():
            continue
        region = _Region(base_places[members], reach_km)
        pattern = patterns[cluster]
        r[cluster] = region.strongest_remote(places, pattern)
        if search and tested and is_long_enough(timeline):
            p[cluster], columns[cluster] = search.most_significant(cluster, region, pattern)

    has_link = columns != _NO_CELL
    link_r = patterns[np.arange(assignment.count), columns]
    link_places = np.where(has_link, places[columns].T, np.nan)
    return RemoteLinks(
        r=r,
        p=benjamini_hochberg_adjusted(p),
        columns=columns,
        link_r=np.where(has_link, link_r, np.nan),
        link_lon_lat=_longitudes_and_latitudes(*link_places),
        reach_km=reach_km,
    )


def _longitudes_and_latitudes(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Places about the Earth's centre, in degrees, as (places, 2)."""
    longitudes = np.arctan2(y, x)
    latitudes = np.arctan2(z, np.hypot(x, y))
    return np.degrees([longitudes, latitudes]).T


class _Region:
    """Tells which places are remote from a region. Places are (n, 3), in km from the centre."""

    def __init__(self, places: np.ndarray, reach_km: float) -> None:
        from scipy.spatial import cKDTree

        radius = np.linalg.norm(places[0])
        angle = min(reach_km / radius, np.pi)
        # Two places that lie the reach apart have this chord, and this dot product.
        self._reach_chord = 2 * radius * np.sin(angle / 2)
        self._reach_product = radius**2 * np.cos(angle)
        self._tree = cKDTree(places)
        # Any cells will do as landmarks: they only save time, and the tree decides what is remote.
        stride = len(places) // _LANDMARKS + 1
        self._landmarks = places[::stride]

    def km_to(self, places: np.ndarray) -> np.ndarray:
        """The distance of each place from the region's nearest cell, along the surface."""
        chords, _ = self._tree.query(places)
        diameter = 2 * EARTH_RADIUS_KM
        return diameter * np.arcsin(np.minimum(chords / diameter, 1))

    def strongest_remote(self, places: np.ndarray, pattern: np.ndarray) -> float:
        """The value of greatest size that a `pattern` has at a remote place; NaN if none is remote.

        The places are tried from the strongest down, since the exact test of distance is slow.
        """
        lower_bound = 0.0
        if len(places) > _PLACES_PER_QUERY:  # the strongest of a few rules out most of the others
            few = slice(None, None, _PREVIEW_STRIDE)
            preview = self.strongest_remote(places[few], pattern[few])
            lower_bound = np.nan_to_num(abs(preview))
        candidates = np.flatnonzero(np.abs(pattern) >= lower_bound)
        candidates = candidates[self._beyond_landmarks(places[candidates])]
        strongest_first = np.argsort(-np.abs(pattern[candidates]), kind="stable")
        candidates = candidates[strongest_first]
        for chunk in chunk_slices(len(candidates), 1, _PLACES_PER_QUERY):
            cells = candidates[chunk]
            remote_cells = cells[self._is_remote(places[cells])]
            if len(remote_cells):
                return float(pattern[remote_cells[0]])
        return np.nan

    def _is_remote(self, places: np.ndarray) -> np.ndarray:
        remote = self._beyond_landmarks(places)
        chords, _ = self._tree.query(places[remote], distance_upper_bound=self._reach_chord)
        remote[remote] = np.isinf(chords)
        return remote

    def _beyond_landmarks(self, places: np.ndarray) -> np.ndarray:
        """Flag the places that are beyond the reach of a few of the region's cells.

        That rules out most near places, and far sooner than the tree does.
        """
        flags = []
        for chunk in chunk_slices(len(places), _LANDMARKS):
            products = product(self._landmarks, places[chunk].T)
            flags.append(products.max(axis=0) < self._reach_product)
        return np.hstack(flags)


class _RegionSearch:
    """The `LinkSearch` of each region's mean series, among the cells of every part of the maps.

    reach_km: the longest of the parts' reaches.
    """

    def __init__(self, som: Som, places: np.ndarray) -> None:
        parts = som.maps.parts
        samples = []
        for part in parts:
            sample = sample_cells(part.series, places[part.span], len(parts), _SAMPLED_CELLS)
            gaps = part.origin.gaps(sample.columns)
            map_columns = sample.columns + part.span.start
            if len(map_columns):
                samples.append(sample._replace(columns=map_columns, gaps=gaps))
        self._som = som
        self._search = LinkSearch(samples, som.maps.base.timeline, for_regions=True)
        self.reach_km = float(self._search.reach_km(0).max())

    @cached_property
    def _region_series(self) -> np.ndarray:
        """Each region's series as it is tested, (dates, clusters).

        The cells lose their trends before they are summed, so that a gap can count as zero.
        """
        maps = self._som.maps
        assignment = self._som.assignment
        thinned = Thinned.of(maps, assignment)
        gaps = np.isnan(thinned.with_gaps(maps).base)
        residuals = self._search.residuals(thinned.base, gaps)
        clusters = assignment.clusters[thinned.columns]
        sums = group_sums(residuals.T, clusters, thinned.weights, assignment.count)
        return self._search.residuals(sums.T)

    def most_significant(
        self, cluster: int, region: _Region, pattern: np.ndarray
    ) -> tuple[float, int]:
        """The least p of a region's links, and the map's cell; NaN and -1 if no cell is remote.

        A correlation that has lost the pattern's sign along with the trend counts as none.
        """
        search = self._search
        km = region.km_to(search.places)
        km[km <= self.reach_km] = 0  # so that the longest reach holds for every part
        signs = np.sign(np.nan_to_num(pattern[search.columns]))
        series = self._region_series[:, cluster].copy()
        link = search.most_significant(series, km, signs)
        if link.cell < 0:
            return np.nan, _NO_CELL
        return link.p, int(search.columns[link.cell])

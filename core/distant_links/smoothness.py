"""How far a field's cells resemble one another merely because they are near: its correlogram.

The rules and their constants are our own.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import product
from ..space.sphere import distances_km, map_order

# These four were chosen on noise with a Gaussian correlogram, north of 20°N, and on NCEP pressure.
_REACH = 1.5  # e-folding distances; the NAO's centres are about 1.7 of them apart
_UPPER_PERCENTILE = 90  # so that it holds where, and in the direction that, the field is smoothest
_LEAST_REACH_KM = 2000  # in a rough field, the two sides of one patch are not distant places
_LEAST_FAR_SHARE = 0.01  # of the pairs of cells; with fewer, only the corners are far apart
# Noise that is smoothed cell by cell on a lon-lat grid, or is smoothest in the tropics, reaches
# about three times as far in places as it typically does. The percentile alone missed that.
_SMOOTHEST = 3  # e-folding distances
_UPPER_DEVIATES = 1.28  # that percentile of a normal distribution
_DEEPEST_LOBE = -0.15  # a band-limited or high-passed local field dips to about -0.13
# In a smooth Gaussian field, patches so alike are as many as the independent tests at z = 4.
_NEAR_COPY = 0.94  # r
_BASE_POINTS = 200
_SPARSE_PERCENTILE = 25  # of the cells' numbers of neighbours; up to it, every cell is taken
_NEIGHBOURHOODS = 12  # across the grid, in which the density of cells is measured
_BINS = 40
_FEWEST_PAIRS = 20  # in a bin


@dataclass(frozen=True, eq=False)
class Smoothness:
    """What nearness alone explains of the correlation between two cells.

    reach_km: the distance beyond which two cells count as distant places.
    spans_reach: whether the grid is large enough to hold such pairs.
    distinct_share: the share of the cells that is left if near copies count once.
    e_folding_km: L, the distance at which the median r falls to 1/e; 0 if it never does.
    km: rising distances, at which nearness gives r from `lowest`, 0 or less, to `highest`.
    """

    reach_km: float
    spans_reach: bool
    distinct_share: float
    e_folding_km: float
    km: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, places: np.ndarray, sampling_error: float) -> Smoothness:
        """Measure it from the correlations of up to 200 base points with all the `cells`.

        The reach is 1.5 times the distance at which the median r falls to 1/e. It is no less than
        2,000 km, or a tenth of the grid's width if that is less. `highest` is the 90th percentile
        of r at each distance, less its sampling error. It never rises again with distance, since
        what does so is a link. `lowest` is the median, where that is slightly negative.

        cells: (dates, cells), centred and at unit length. places: (cells, 3), in km.
        sampling_error: the standard deviation of r between unrelated cells.
        """
        # The draws follow the map, so that they are the same whichever longitude a grid starts at.
        in_map_order = map_order(places)
        cells = cells[:, in_map_order]
        places = places[in_map_order]
        generator = np.random.default_rng(0)
        chances = _sampling_chances(places)
        # The order of exponential waiting times is a draw by those chances, without replacement.
        waiting_times = generator.exponential(size=len(places)) / chances
        bases = np.argsort(waiting_times)[:_BASE_POINTS]
        r = product(cells[:, bases].T, cells)
        near_copies = (r > _NEAR_COPY).sum(axis=1)
        near_copies = np.maximum(near_copies, 1)  # a cell of zeros is not even a copy of itself
        distinct_share = float(np.mean(1 / near_copies))

        is_other_cell = np.arange(len(places)) != bases[:, None]
        sampled = is_other_cell & (generator.random(r.shape) < chances)
        pair_r = r[sampled]
        pair_km = distances_km(places[bases], places)[sampled]
        if not pair_km.any():
            return cls(
                reach_km=0.0,
                spans_reach=False,
                distinct_share=distinct_share,
                e_folding_km=0.0,
                km=np.zeros(1),
                lowest=np.zeros(1),
                highest=np.ones(1),
            )
        km, median, upper = _correlogram(pair_km, pair_r)

        width = float(pair_km.max())
        e_folding = _e_folding_km(km, median)
        reach = _reach_km(e_folding, width)

        # The true spread of r and its sampling error add in squares.
        measured_spread = upper - median
        sampling_spread = _UPPER_DEVIATES * sampling_error
        spread_squares = measured_spread**2 - sampling_spread**2
        spread = np.sqrt(np.maximum(spread_squares, 0))
        highest = np.clip(median + spread, 0, 1)
        highest = np.minimum.accumulate(highest)  # the running minimum, which never rises
        lowest = np.clip(median, _DEEPEST_LOBE, 0)
        # Only the cells of another field lie beyond the width, where nothing was measured.
        km = np.append(km, [width, _REACH * width])
        highest = np.append(highest, [highest[-1], 0])
        lowest = np.append(lowest, [lowest[-1], 0])
        far_share = np.mean(pair_km > reach)
        spans_reach = bool(far_share >= _LEAST_FAR_SHARE)
        return cls(reach, spans_reach, distinct_share, e_folding, km, lowest, highest)

    def explained(self, km: np.ndarray, positive: np.ndarray) -> np.ndarray:
        """The size of the r that nearness gives at each distance, of the sign that is flagged.

        A positive one is at least exp(-(d / 3L)²), as part of the field may be smoother.
        """
        highest = np.interp(km, self.km, self.highest)
        if self.e_folding_km:
            scaled_distance = km / (_SMOOTHEST * self.e_folding_km)
            highest = np.maximum(highest, np.exp(-(scaled_distance**2)))
        lowest = np.interp(km, self.km, self.lowest)
        return np.where(positive, highest, -lowest)


def _sampling_chances(places: np.ndarray) -> np.ndarray:
    """Each cell's chance of being taken, up to 1, for pairs that are spread evenly over the area.

    The cells of a lon-lat grid crowd towards the poles, and would make up most of the near pairs.
    """
    from scipy.spatial import cKDTree

    diagonal_km = np.linalg.norm(np.ptp(places, axis=0))  # of the box that holds the places
    radius = diagonal_km / _NEIGHBOURHOODS
    neighbour_counts = cKDTree(places).query_ball_point(places, radius, return_length=True)
    sparse_count = np.percentile(neighbour_counts, _SPARSE_PERCENTILE)
    return np.minimum(sparse_count / neighbour_counts, 1)


class _Correlogram(NamedTuple):
    """For each bin of distance: its mean in `km`, and the `median` and `upper` percentile of r."""

    km: np.ndarray
    median: np.ndarray
    upper: np.ndarray


def _correlogram(pair_km: np.ndarray, pair_r: np.ndarray) -> _Correlogram:
    """Bin the pairs of cells by distance, starting from r = 1 at 0 km.

    The bins are narrowest at short distances, where r changes fastest.
    """
    order = np.argsort(pair_km)
    shares = np.linspace(0, 1, _BINS + 1) ** 2
    edges = (shares * len(order)).astype(int)
    # Edges are rounded down to multiples of the fewest pairs, and those that coincide are merged.
    multiples = np.unique(edges // _FEWEST_PAIRS)
    edges = multiples[1:-1] * _FEWEST_PAIRS  # `split` takes only the inner ones
    bins = [(0.0, 1.0, 1.0)]
    for pairs in np.split(order, edges):
        median, upper = np.percentile(pair_r[pairs], [50, _UPPER_PERCENTILE])
        bins.append((pair_km[pairs].mean(), median, upper))
    km, medians, uppers = np.array(bins).T
    return _Correlogram(km, medians, uppers)


def _e_folding_km(km: np.ndarray, r: np.ndarray) -> float:
    """The distance at which r first falls to 1/e, or 0 if it never does."""
    below = np.flatnonzero(r < 1 / np.e)
    if not len(below):
        return 0.0
    first_below = below[0]
    around = [first_below, first_below - 1]  # in the order of rising r, as `interp` needs
    return float(np.interp(1 / np.e, r[around], km[around]))


def _reach_km(e_folding_km: float, width_km: float) -> float:
    """The reach, to two figures, so that the distance that is reported is the one that was used."""
    scale = e_folding_km if e_folding_km else width_km
    least = min(_LEAST_REACH_KM, width_km / 10)
    reach = max(_REACH * scale, least)
    return float(f"{reach:.2g}")

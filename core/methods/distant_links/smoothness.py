"""How far a field's cells resemble one another merely because they are near: its correlogram."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...runtime.linalg import product
from ...space.sphere import distances_km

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
_NEIGHBOURHOODS = 12  # across the grid, in which the density of cells is measured
_BINS = 40
_FEWEST_PAIRS = 20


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
        generator = np.random.default_rng(0)
        sparsity = _sparsity(places)
        bases = np.argsort(generator.exponential(size=len(places)) / sparsity)[:_BASE_POINTS]
        r = product(cells[:, bases].T, cells)
        copies = np.maximum((r > _NEAR_COPY).sum(axis=1), 1)
        distinct_share = float(np.mean(1 / copies))
        chosen = (np.arange(len(places)) != bases[:, None]) & (generator.random(r.shape) < sparsity)
        pair_r = r[chosen]
        pair_km = distances_km(places[bases], places)[chosen]
        if not pair_km.any():
            return cls(0.0, False, distinct_share, 0.0, np.zeros(1), np.zeros(1), np.ones(1))
        km, median, upper = _correlogram(pair_km, pair_r)
        width = float(pair_km.max())
        least_reach = min(_LEAST_REACH_KM, width / 10)
        e_folding = _e_folding_km(km, median)
        reach = _rounded(max(_REACH * (e_folding or width), least_reach))
        spread = np.sqrt(
            np.maximum((upper - median) ** 2 - (_UPPER_DEVIATES * sampling_error) ** 2, 0)
        )
        highest = np.minimum.accumulate(np.clip(median + spread, 0, 1))
        lowest = np.clip(median, _DEEPEST_LOBE, 0)
        # Only the cells of another field lie beyond the width, where nothing was measured.
        km = np.append(km, [width, _REACH * width])
        highest = np.append(highest, [highest[-1], 0])
        lowest = np.append(lowest, [lowest[-1], 0])
        spans_reach = bool(np.mean(pair_km > reach) >= _LEAST_FAR_SHARE)
        return cls(reach, spans_reach, distinct_share, e_folding, km, lowest, highest)

    def explained(self, km: np.ndarray, positive: np.ndarray) -> np.ndarray:
        """The size of the r that nearness gives at each distance, of the sign that is flagged.

        A positive one is at least exp(-(d / 3L)²), as part of the field may be smoother.
        """
        highest = np.interp(km, self.km, self.highest)
        if self.e_folding_km:
            highest = np.maximum(highest, np.exp(-((km / (_SMOOTHEST * self.e_folding_km)) ** 2)))
        return np.where(positive, highest, -np.interp(km, self.km, self.lowest))


def _sparsity(places: np.ndarray) -> np.ndarray:
    """Each cell's chance of being taken, up to 1, for pairs that are spread evenly over the area.

    The cells of a lon-lat grid crowd towards the poles, and would make up most of the near pairs.
    """
    from scipy.spatial import cKDTree

    radius = np.linalg.norm(np.ptp(places, axis=0)) / _NEIGHBOURHOODS
    neighbours = cKDTree(places).query_ball_point(places, radius, return_length=True)
    return np.minimum(np.percentile(neighbours, 25) / neighbours, 1)


def _correlogram(pair_km: np.ndarray, pair_r: np.ndarray) -> np.ndarray:
    """(3, bins): the mean distance, and the median and upper percentile of r, from r = 1 at 0 km.

    The bins are narrowest at short distances, where r changes fastest.
    """
    order = np.argsort(pair_km)
    edges = (np.linspace(0, 1, _BINS + 1) ** 2 * len(order)).astype(int)
    edges = np.unique(edges // _FEWEST_PAIRS)[1:-1] * _FEWEST_PAIRS
    bins = [(0.0, 1.0, 1.0)]
    for pairs in np.split(order, edges):
        median, upper = np.percentile(pair_r[pairs], [50, _UPPER_PERCENTILE])
        bins.append((pair_km[pairs].mean(), median, upper))
    return np.array(bins).T


def _e_folding_km(km: np.ndarray, r: np.ndarray) -> float:
    """Where r first falls to 1/e, or 0 if it never does."""
    below = np.flatnonzero(r < 1 / np.e)
    if not len(below):
        return 0.0
    around = [below[0], below[0] - 1]
    return float(np.interp(1 / np.e, r[around], km[around]))


def _rounded(km: float) -> float:
    """To two figures, so that the distance that is reported is the one that was used."""
    return float(f"{km:.2g}")

"""How far two records of one climate differ by chance, at the lengths of those compared."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...runtime.linalg import product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...stats.multiple_testing import LEVEL
from .file import SavedSom
from .groups import Groups
from .jackknife import MOST_BLOCKS, Jackknife, mean_maps
from .lattice import pull
from .maps import CorrelationMaps, group_sums
from .permutations import FEWEST_BLOCKS, block_lengths, block_permutations, lost_memory
from .pooling import Pool
from .thinned import FEWEST_DATES, Thinned

_ROUNDING = 1e-10  # a squared RMSE that float32 cannot tell from none
MOST_LOST = 1.25  # the `lost_memory` past which blocks are made longer
FEWEST_CELLS = 30  # of a thinned grid
FEWEST_DEALS = 20  # fewer can give no p under the level


@dataclass(frozen=True, eq=False)
class Chance:
    """A comparison, set against chance.

    low, high: (clusters,), the range that holds 95% of the changes in frequency, in percent, that
        chance and the two records' own trends give. The real changes have those trends too.
    p: (clusters,), of `rmse`, allowing for the number of regions.
    error, chance_error: the `rmse` of all regions taken together by their weight, between the two
        records and from the sampling variance of each.
    margin: half the 95% range of `excess_square`, from the other record's own sampling. The
        reference's is left out, since all that are compared with it share it.
    groups: the same test with named groups in place of clusters.
    rmse: (clusters,), between the two mean maps of each region's cells, without trends.
    empty_p: (clusters,), of a cluster's being empty in the other record, under the same null as the
        range and allowing for the number of clusters. NaN for one that has base points.
    trend_percent: the mean percent of a cell's variance that is trend, in each record.
    shared_dates: see `Pool.shared_dates`.
    """

    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    rmse: np.ndarray
    empty_p: np.ndarray
    error: float
    chance_error: float
    margin: float
    trend_percent: tuple[float, float]
    shared_dates: int
    groups: Chance | None = None

    @property
    def overall_p(self) -> float:
        """Of the comparison as a whole: that of the region which differs most, or is empty.

        The least of the two p is not corrected for there being two, as that of an empty cluster is
        coarse and seldom small by chance. The calibration measures them together.
        """
        return float(np.nanmin([self.p, self.empty_p]))

    @property
    def differs(self) -> bool:
        """Whether any region differs, or is empty, by more than chance and the trends explain."""
        return self.overall_p < LEVEL

    @property
    def excess_square(self) -> float:
        """error² - chance_error², which chance can make negative."""
        return self.error**2 - self.chance_error**2

    @property
    def excess_error(self) -> float:
        """sqrt(error² - chance_error²), or 0: the error that longer records would keep."""
        return max(self.excess_square, 0) ** 0.5

    @property
    def excess_range(self) -> tuple[float, float]:
        """Of `excess_error`, by the `margin`."""
        low, high = (max(self.excess_square + side * self.margin, 0) ** 0.5 for side in (-1, 1))
        return low, high

    def beats(self, other: Chance) -> bool:
        """Whether its error is clearly the smaller."""
        gap = other.excess_error**2 - self.excess_error**2
        return bool(gap > np.hypot(self.margin, other.margin))


def against_chance(
    saved: SavedSom,
    maps: CorrelationMaps,
    deals: int,
    seed: int = 0,
    progress: Progress = SILENT,
    groups: Groups | None = None,
    empty: np.ndarray | None = None,
) -> Chance | str:
    """Test whether another field's correlation maps differ from a SOM's, or say why it can't.

    The two records, detrended and at unit variance, are cut into blocks of two years. These are
    pooled and dealt out again in the same numbers, which gives pairs of records that differ only by
    chance. For each pair, and each of the reference's regions, take the RMSE between the two mean
    correlation maps of that region's cells. Standardise its logarithm over the pairs. A region's p
    is the share of pairs whose largest such value is at least the region's own in the real pair.

    The real frequencies come from maps that keep their trends, as in the paper. So for their range,
    the first of each pair gets the reference's trend back, and the second the other's. A trend is
    thus never counted as a difference. Both tests allow for `lost_memory`, and blocks are longer
    where that is large. Records that share some of their weather give pairs that share as much.

    Dealing mixes the two climates, so it overstates the sampling error of records that differ.
    `chance_error` therefore comes from a `Jackknife` of each record alone.

    A group's RMSE is that of its regions, taken together by their weight. Their maps are not
    averaged, since those of a dipole's two poles would cancel.

    maps: as for `compare`.
    empty: flags the clusters in which `compare` put none of the other's base points.
    """
    if deals < FEWEST_DEALS:
        return f"that takes at least {FEWEST_DEALS} resamples, and {deals} were asked for"
    if (kept := saved.thinned()) is None:
        return (
            "the SOM file is of version 1, which lacks the reference's series (make it again "
            "with this release)"
        )
    shared = np.isin(saved.cells[kept.columns], maps.base.cells)
    if shared.sum() < min(FEWEST_CELLS, maps.base.size):
        return "too few of the cells that the SOM file keeps for the test are in the area"
    first = len(kept.base)
    if not (lengths := block_lengths(maps.base.timeline, min(first, maps.base.date_count))):
        return f"a record is too short (each needs {FEWEST_BLOCKS} years and {FEWEST_DATES} dates)"
    columns = np.searchsorted(maps.base.cells, saved.cells[kept.columns[shared]])
    other = Thinned.at(maps, columns, kept.weights[shared]).observed(maps)
    pool = Pool.of(kept.only(shared), other)
    del kept, other  # the pool has its own copy
    measure = _Measure(pool, saved)
    resampled = _resample(pool, measure, lengths, deals, seed, progress)
    before, after = (mean_maps(measure.members, *pool.departures.on(rows)) for rows in pool.rows)
    knives = [
        _jackknife(pool.departures, measure, rows, after - before, maps) for rows in pool.rows
    ]
    if empty is None:
        empty = np.zeros(saved.assignment.count, bool)
    each_alone = np.eye(saved.assignment.count, dtype=bool)
    test = _judge(each_alone, empty, pool, measure, resampled, knives)
    if groups:
        return replace(test, groups=_judge(groups.members, empty, pool, measure, resampled, knives))
    return test


class _Resampled(NamedTuple):
    """What the deals gave, for each region that has cells in the pool.

    squares: (1 + deals, regions), the squared RMSE, with the real pair first.
    first_shares, second_shares: (deals, regions), of the weight in either record.
    lost_memory: (regions,), by which `squares` is widened already.
    """

    squares: np.ndarray
    first_shares: np.ndarray
    second_shares: np.ndarray
    lost_memory: np.ndarray
    shared_dates: int


def _resample(
    pool: Pool, measure: _Measure, lengths: list[int], deals: int, seed: int, progress: Progress
) -> _Resampled:
    """Deal the pool, in the shortest of the block `lengths` that keeps enough of its memory."""
    first, second = map(len, pool.rows)
    records = [slice(first), slice(first, None)]
    losses = lost_memory(pool.departures, measure.members, records, lengths)
    choice = min((losses @ measure.shares > MOST_LOST).sum(), len(lengths) - 1)
    shared_dates = pool.shared_dates(measure.members)
    real, *pairs = block_permutations(first, second, lengths[choice], deals, seed)
    for one, other in pairs:
        other[:shared_dates] = one[:shared_dates]
    outcomes = [measure.dealt(*pair) for pair in progress.each(pairs)]
    squares, first_shares, second_shares = map(np.array, zip(*outcomes))
    squares = np.vstack([measure.real(*real), squares * losses[choice]])
    return _Resampled(squares, first_shares, second_shares, losses[choice], shared_dates)


def _judge(
    members: np.ndarray,
    empty: np.ndarray,
    pool: Pool,
    measure: _Measure,
    resampled: _Resampled,
    knives: list[Jackknife],
) -> Chance:
    """The test of the sets of clusters that `members`, (sets, clusters), flags."""
    low, high, p, rmse, empty_p = np.full((5, len(members)), np.nan)
    seen = members[:, measure.clusters].any(axis=1)
    sets = members[seen][:, measure.clusters].T.astype(float)
    sizes = product(measure.shares, sets)
    means = sets * measure.shares[:, None] / sizes
    if seen.any():
        before = product(resampled.first_shares, sets)
        after = product(resampled.second_shares, sets)
        widening = np.sqrt(product(resampled.lost_memory, means))
        changes = 100 * safe_divide(after - before, before)
        low[seen], high[seen] = np.transpose(list(map(_range, changes.T, widening)))
        squares = product(resampled.squares, means)
        rmse[seen] = np.sqrt(squares[0])
        p[seen] = family_p(np.log(squares + _ROUNDING))
        is_empty = product(~empty[measure.clusters] * 1.0, sets) == 0
        emptied = np.vstack([is_empty, after == 0]).astype(float)
        empty_p[seen] = np.where(is_empty, family_p(emptied), np.nan)
    parts = safe_divide(sets.sum(axis=1) * measure.shares, sizes.sum())
    error = float((resampled.squares[0] * parts).sum() ** 0.5)
    # With m dates in common, the variance of a difference of two means falls by 2m / (n + n′).
    unshared = 1 - 2 * resampled.shared_dates / len(pool.departures.base)
    variance = unshared * sum(knife.variance(parts) for knife in knives)
    return Chance(
        low,
        high,
        p,
        rmse,
        empty_p,
        error,
        chance_error=variance**0.5,
        margin=knives[1].margin(parts, LEVEL),
        trend_percent=(pool.trend_percent(0), pool.trend_percent(1)),
        shared_dates=resampled.shared_dates,
    )


def working_bytes(saved: SavedSom, dates: int) -> int:
    """The bytes of the arrays that `against_chance` needs for a record of so many dates."""
    (own, cells), units = saved.thinned_shape, saved.assignment.lattice.units
    series = 5 * (own + dates) * cells * (1 + bool(saved.recipe.lag))
    maps = max(6 * units * cells + 8 * units**2, MOST_BLOCKS * saved.assignment.count * cells)
    return 4 * (series + maps) if cells else 0


def family_p(values: np.ndarray) -> np.ndarray:
    """A p for each column, which allows for all of them; large values are the rare ones.

    values: (1 + resamples, columns), with the real ones first.

    >>> family_p(np.array([[9.0, 0], [1, 10], [2, 20], [3, 30]])).tolist()
    [0.25, 1.0]
    """
    scores = safe_divide(values - values.mean(axis=0), values.std(axis=0), 0.0)
    return (scores.max(axis=1)[:, None] >= scores[0] - 1e-6).mean(axis=0)


def _range(changes: np.ndarray, widening: float) -> tuple[float, float]:
    """The two of the defined `changes` that one more would lie between, at `LEVEL`.

    They are moved from the median by the factor `widening`. The median is the trends' doing.
    """
    rising = np.sort(changes[~np.isnan(changes)])
    if not len(rising):
        return np.nan, np.nan
    middle = np.median(rising)
    widened = np.maximum(middle + widening * (rising - middle), -100)
    place = max(int(LEVEL / 2 * (len(rising) + 1)), 1)
    return widened[place - 1], widened[-place]


class _Measure:
    """Compares two records, given as rows of a pool, in the `clusters` that it has cells of.

    members: (clusters, columns), weights that give each region's mean.
    shares: (clusters,), each region's share of the weight.
    """

    def __init__(self, records: Pool, saved: SavedSom) -> None:
        self._records = records
        self._pool = pool = records.departures
        self._found = found = saved.assignment
        regions = found.clusters[pool.columns]
        self.clusters = np.unique(regions)
        self.shares, self.members = self._regions(regions)
        lattice, self._units = found.lattice, found.units[pool.columns]
        pulls = pull(lattice.distances, saved.neighbourhood, lattice.radius(saved.neighbourhood, 1))
        mass = product(np.bincount(self._units, pool.weights, lattice.units), pulls)
        self._reached = mass > 1e-9
        self._pulls = (pulls[self._reached] / mass[self._reached, None]).astype(np.float32)
        (self._prototypes,) = saved.prototypes([pool.columns])

    def real(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The squared RMSE of each of the reference's regions."""
        return self._squares(self.members, self._pool.on(first), self._pool.on(second))

    def dealt(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each region's squared RMSE without trends, and its share of either record with them.

        The real SOM fits the reference's own noise, and not the other's. So the prototypes and the
        regions are fitted to the first record, by one more epoch, or chance would look too small.
        """
        departures = self._pool.on(first), self._pool.on(second)
        records = list(map(self._records.with_trend, (0, 1), departures))
        prototypes = self._fitted(*records[0])
        weighted = prototypes * self._pool.weights.astype(np.float32)
        halves = np.einsum("ij,ij->i", weighted, prototypes) / 2
        scores = (product(base.T, product(target, weighted.T)) - halves for base, target in records)
        (was, members), (now, _) = (
            self._regions(self._found.unit_clusters[own.argmax(axis=1)]) for own in scores
        )
        members[was == 0] = self.members[was == 0]
        return self._squares(members, *departures), was, now

    def _regions(self, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`shares` and `members`, given each cell's cluster."""
        members = (clusters == self.clusters[:, None]) * self._pool.weights
        shares = members.sum(axis=1)
        return shares, safe_divide(members, shares[:, None], 0.0).astype(np.float32)

    def _squares(self, members: np.ndarray, *records: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        one, other = (mean_maps(members, *record) for record in records)
        return np.einsum("ij,j->i", (other - one) ** 2, self._pool.weights)

    def _fitted(self, base: np.ndarray, target: np.ndarray) -> np.ndarray:
        sums = group_sums(base.T, self._units, self._pool.weights, len(self._reached))
        prototypes = self._prototypes.copy()
        prototypes[self._reached] = product(product(self._pulls, sums.astype(np.float32)), target)
        return prototypes


def _jackknife(
    pool: Thinned,
    measure: _Measure,
    rows: np.ndarray,
    difference: np.ndarray,
    maps: CorrelationMaps,
) -> Jackknife:
    """Of the record in these `rows`, with blocks that suit its own length.

    Anomalies from the means of n years make those years alike: their scatter shows n - 2 parts of
    the variance, where the record has n - 1.
    """
    size = len(rows)
    count = min(size // block_lengths(maps.base.timeline, size)[0], MOST_BLOCKS)
    (lost,) = lost_memory(pool, measure.members, [slice(rows[0], rows[-1] + 1)], [size // count])
    used = min(maps.base.field.preparer.cycle.parameter_count / size, 1 / FEWEST_BLOCKS)
    factors = lost * (1 - used) / (1 - 2 * used)
    return Jackknife.of(pool, measure.members, np.array_split(rows, count), difference, factors)

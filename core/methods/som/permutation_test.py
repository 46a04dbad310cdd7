"""Do two records' correlation maps differ by more than chance? A block permutation test.

The paper (Hunt et al. 2013) has no such test, so this one is ours. Its null hypothesis is that the
reference and the other record differ only in their trends and their weather, so that blocks of
detrended years could be exchanged between them.

The records have n and n′ dates. Their cells i and j are the `Thinned` sample of the SOM file, with
weights w that sum to 1. A region k is the cells of one cluster, and its area is aₖ = Σ wᵢ over
those. For any set of dates, with rᵢⱼ the correlation of cells i and j on them, a region's mean map
is

    mₖⱼ = Σ wᵢ rᵢⱼ / aₖ, over the cells i of the region.

1. Pool (`pooling`). Each record gets the other's gaps as well as its own. Each of its cells loses a
   parabola and any large step of the area mean, and is scaled to unit variance.

2. Measure (`region_errors`). The statistic is the squared RMSE between the two records' mean maps
   of each of the reference's regions,

       Dₖ = Σⱼ wⱼ (m′ₖⱼ - mₖⱼ)².

3. Choose the blocks (`blocking`). Cutting a record into blocks loses the autocorrelation between
   them, and so understates the variance of mₖ by a factor λₖ ≥ 1. Blocks are two years long, or one
   if a record has under ten. They grow by a year at a time while Σ aₖ λₖ > 1.25, up to a ninth of
   the shorter record.

4. Permute, B times. The blocks of both records are shuffled, and split again into n and n′ dates.
   If the real records have s dates of weather in common, each permuted pair shares s dates too.
   The regions are refitted to the pair's first record, as the real ones were fitted to the
   reference. With the trends put back, that gives each region's areas aₖ and a′ₖ in the two
   records; and without them its Dₖ, which is multiplied by λₖ.

5. Test (`max_t_p`). Standardise log Dₖ over the B + 1 pairs, the real one included, to Tₖ. Then

       pₖ = (1 + the permutations whose largest T reaches the real Tₖ) / (1 + B).

   This max-T rule allows for the number of regions. The p of a cluster's being empty in the other
   record is found in the same way, with 1 where a′ₖ = 0, and else 0, in place of log Dₖ.

6. Give the range of the change in frequency, c = 100 (a′ₖ - aₖ) / aₖ. The permutations' c are
   widened to median + √λₖ (c - median), and the range holds the middle 95% of them.

7. Give the error beyond chance (`jackknife`). With V and V′ the sampling variances of the two
   records' mean maps, averaged over cells and regions by area,

       error² = Σ aₖ Dₖ,
       chance² = (1 - 2s / (n + n′)) (V + V′),
       excess error = √max(error² - chance², 0).

   Permuting mixes the two climates, so it overstates the sampling error of records that do differ.
   V and V′ therefore come from a jackknife of each record alone.

A named group of clusters is tested on the same permutations. Its areas are the sums of its
regions', and its D and λ their means by area. Their maps are not averaged, since those of a
dipole's two poles would cancel.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...runtime.linalg import product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...stats.multiple_testing import LEVEL, max_t_p
from ...stats.resampling import FEWEST_RESAMPLES, block_permutations
from .blocking import FEWEST_BLOCKS, block_lengths, choose_block_length
from .chance import ComparisonTest
from .file import SavedSom
from .groups import Groups
from .jackknife import MOST_BLOCKS, Jackknife, jackknife_both
from .maps import CorrelationMaps
from .pooling import Pool
from .region_errors import RegionErrors
from .thinned import FEWEST_DATES, Thinned

_ROUNDING = 1e-10  # a squared RMSE that float32 cannot tell from none
_FEWEST_CELLS = 30  # of the thinned grid


def against_chance(
    saved: SavedSom,
    maps: CorrelationMaps,
    resamples: int,
    seed: int = 0,
    progress: Progress = SILENT,
    groups: Groups | None = None,
    empty: np.ndarray | None = None,
) -> ComparisonTest | str:
    """Test whether another field's correlation maps differ from a SOM's, by this module's steps.

    maps: as for `compare`.
    resamples: B, the number of permutations.
    empty: (clusters,), flags those in which `compare` put none of the other's base points.

    Where no test is possible, the result is the reason in words.
    """
    if resamples < FEWEST_RESAMPLES:
        return f"that takes at least {FEWEST_RESAMPLES} resamples, and {resamples} were asked for"
    reference = saved.thinned()
    if reference is None:
        return (
            "the SOM file is of version 1, which lacks the reference's series (make it again "
            "with this release)"
        )
    reference_cells = saved.cells[reference.columns]
    in_both = np.isin(reference_cells, maps.base.cells)
    if in_both.sum() < min(_FEWEST_CELLS, maps.base.size):
        return "too few of the cells that the SOM file keeps for the test are in the area"
    shortest = min(len(reference.base), maps.base.date_count)
    lengths = block_lengths(maps.base.timeline, shortest)
    if not lengths:
        return f"a record is too short (each needs {FEWEST_BLOCKS} years and {FEWEST_DATES} dates)"

    # Step 1.
    other_columns = np.searchsorted(maps.base.cells, reference_cells[in_both])
    other = Thinned.at(maps, other_columns, reference.weights[in_both]).with_gaps(maps)
    pool = Pool.of(reference.select(in_both), other)
    del reference, other  # the pool has a copy of both

    # Steps 2 to 4, and the jackknives of step 7.
    regions = RegionErrors(pool, saved)
    permutations = _permute(pool, regions, lengths, resamples, seed, progress)
    jackknives = jackknife_both(pool, regions.members, maps.base)

    # Steps 5 to 7.
    cluster_count = saved.assignment.count
    if empty is None:
        empty = np.zeros(cluster_count, bool)
    evidence = _Evidence(pool, regions, permutations, jackknives, empty)
    each_cluster_alone = np.eye(cluster_count, dtype=bool)
    test = evidence.test(each_cluster_alone)
    if groups:
        return replace(test, groups=evidence.test(groups.members))
    return test


class _Permutations(NamedTuple):
    """What the permutations gave, for each region that has cells in the pool.

    squared_errors: D, (1 + B, regions), with the real pair first. The others are times λ already.
    first_areas, second_areas: a and a′, each (B, regions).
    variance_factors: λ, (regions,).
    shared_dates: s.
    """

    squared_errors: np.ndarray
    first_areas: np.ndarray
    second_areas: np.ndarray
    variance_factors: np.ndarray
    shared_dates: int


def _permute(
    pool: Pool,
    regions: RegionErrors,
    lengths: list[int],
    resamples: int,
    seed: int,
    progress: Progress,
) -> _Permutations:
    """Steps 2 to 4: measure the real pair, and pairs permuted in blocks of one of the `lengths`."""
    real_errors = regions.of_real_pair()
    length, variance_factors = choose_block_length(pool, regions.members, regions.areas, lengths)
    shared_dates = pool.shared_dates(regions.members)

    first_size, second_size = map(len, pool.rows)
    _, *pairs = block_permutations(first_size, second_size, length, resamples, seed)
    outcomes = []
    for first_rows, second_rows in progress.each(pairs):
        second_rows[:shared_dates] = first_rows[:shared_dates]
        outcomes.append(regions.of_permuted_pair(first_rows, second_rows))

    permuted_errors = np.array([outcome.squared_errors for outcome in outcomes])
    return _Permutations(
        squared_errors=np.vstack([real_errors, permuted_errors * variance_factors]),
        first_areas=np.array([outcome.first_areas for outcome in outcomes]),
        second_areas=np.array([outcome.second_areas for outcome in outcomes]),
        variance_factors=variance_factors,
        shared_dates=shared_dates,
    )


@dataclass(frozen=True, eq=False)
class _Evidence:
    """All that was measured region by region, from which any groups of clusters can be tested.

    jackknives: of the reference, and of the other record.
    empty: (clusters,), flags those that have none of the other record's base points.
    """

    pool: Pool
    regions: RegionErrors
    permutations: _Permutations
    jackknives: list[Jackknife]
    empty: np.ndarray

    def test(self, groups: np.ndarray) -> ComparisonTest:
        """Steps 5 to 7. `groups`, (groups, clusters), flags each group's clusters.

        A group that has no cell in the pool gets NaN.
        """
        areas = self.regions.areas
        group_regions = groups[:, self.regions.clusters]
        tested = group_regions.any(axis=1)
        # Both are (regions, tested groups). A product with them gives each group's sum or mean.
        summing = group_regions[tested].T.astype(float)
        group_areas = product(areas, summing)
        averaging = summing * areas[:, None] / group_areas

        low, high, p, rmse, empty_p = np.full((5, len(groups)), np.nan)
        if tested.any():
            squared_errors = product(self.permutations.squared_errors, averaging)
            rmse[tested] = np.sqrt(squared_errors[0])
            p[tested] = max_t_p(np.log(squared_errors + _ROUNDING))
            empty_p[tested] = self._empty_p(summing)
            low[tested], high[tested] = self._frequency_ranges(summing, averaging)

        # Regions that are in no group are left out of the overall error.
        grouped_areas = summing.sum(axis=1) * areas
        shares = safe_divide(grouped_areas, group_areas.sum())
        real_errors = self.permutations.squared_errors[0]
        error_square = (real_errors * shares).sum()
        _, other_jackknife = self.jackknives
        return ComparisonTest(
            low=low,
            high=high,
            p=p,
            rmse=rmse,
            empty_p=empty_p,
            error=float(error_square**0.5),
            chance_error=self._chance_square(shares) ** 0.5,
            margin=other_jackknife.margin(shares, LEVEL),
            trend_percent=(self.pool.trend_percent(0), self.pool.trend_percent(1)),
            shared_dates=self.permutations.shared_dates,
        )

    def _empty_p(self, summing: np.ndarray) -> np.ndarray:
        """Step 5: the p of each group's being empty in the other record; NaN if it is not."""
        occupied = ~self.empty[self.regions.clusters]
        really_empty = product(occupied.astype(float), summing) == 0
        empty_by_chance = product(self.permutations.second_areas, summing) == 0
        statistics = np.vstack([really_empty, empty_by_chance]).astype(float)
        return np.where(really_empty, max_t_p(statistics), np.nan)

    def _frequency_ranges(self, summing: np.ndarray, averaging: np.ndarray) -> np.ndarray:
        """Step 6: the low and high ends, (2, groups), of the percent change in frequency."""
        first_areas = product(self.permutations.first_areas, summing)
        second_areas = product(self.permutations.second_areas, summing)
        changes = 100 * safe_divide(second_areas - first_areas, first_areas)
        variance_factors = product(self.permutations.variance_factors, averaging)
        ranges = map(_widened_range, changes.T, np.sqrt(variance_factors))
        return np.transpose(list(ranges))

    def _chance_square(self, shares: np.ndarray) -> float:
        """Step 7: chance², for regions with these `shares` of the area."""
        # With s dates in common, the variance of a difference of two means falls by 2s / (n + n′).
        pooled_dates = len(self.pool.residuals.base)
        unshared = 1 - 2 * self.permutations.shared_dates / pooled_dates
        return unshared * sum(jackknife.variance(shares) for jackknife in self.jackknives)


def _widened_range(changes: np.ndarray, widening: float) -> tuple[float, float]:
    """The range in which one more change in frequency would lie, with a chance of 1 - `LEVEL`.

    Of the B `changes` that are not NaN, its ends are those of rank ⌊(B + 1) `LEVEL` / 2⌋ from
    either end, or the extremes if that is 0. Their distance from the median is multiplied by
    `widening`. The median itself stays, since it is the effect of the trends.
    """
    rising = np.sort(changes[~np.isnan(changes)])
    if not len(rising):
        return np.nan, np.nan
    median = np.median(rising)
    widened = median + widening * (rising - median)
    widened = np.maximum(widened, -100)  # a region cannot lose more than all its area
    rank = max(int(LEVEL / 2 * (len(rising) + 1)), 1)
    return widened[rank - 1], widened[-rank]


def working_bytes(saved: SavedSom, dates: int) -> int:
    """The bytes of the arrays that `against_chance` needs for a record of so many dates."""
    reference_dates, cells = saved.thinned_shape
    if not cells:
        return 0
    units = saved.assignment.lattice.units
    series_values = 5 * (reference_dates + dates) * cells
    if saved.recipe.lag:
        series_values *= 2
    refit_values = 6 * units * cells + 8 * units**2
    jackknife_values = MOST_BLOCKS * saved.assignment.count * cells
    return 4 * (series_values + max(refit_values, jackknife_values))

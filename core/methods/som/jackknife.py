"""The sampling error of a record's mean correlation maps, by a block jackknife of its years.

This is step 7 of `permutation_test`, whose symbols these are. The record's n dates are cut into G
blocks, from 5 to 20. Let mₖ(g) be the mean map of region k with block g left out, and m̄ₖ the mean
of those G maps. Their scaled deviations are

    eₖ(g) = √(fₖ (G - 1) / G) (mₖ(g) - m̄ₖ).

With fₖ = 1 this is the usual jackknife, in which Σ e eᵀ over the blocks is the map's covariance.
The factor fₖ = max(λₖ / λ₀, 1) (1 - u) / (1 - 2u) is ours. λₖ makes up for the autocorrelation
between blocks. u is the share of the dates that the seasonal means used up, taken as at most a
fifth: anomalies from the means of Y years make those years alike, so that their scatter shows
Y - 2 parts of the variance where the record has Y - 1.

That likeness is also an autocorrelation, of -1 / (Y - 1) at every whole year, which λₖ would count
a second time. Over its lags, which reach a third of the record, it alone gives about

    λ₀ = 1 + (5 / 9) Y / (Y - 1)² = 1 + (5 / 9) u / (1 - u)².

The record's sampling adds V = Σₖ aₖ Σⱼ wⱼ Σ eₖⱼ(g)² to the squared error of a comparison.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...runtime.linalg import product
from ...series import Series
from ...stats.tails import t_critical_value
from .blocking import FEWEST_BLOCKS, block_lengths, variance_factors
from .pooling import Pool
from .thinned import Thinned

MOST_BLOCKS = 20


@dataclass(frozen=True, eq=False)
class Jackknife:
    """The deviations e of one record, summed over the cells.

    products: (regions, G, G), Σⱼ wⱼ eⱼ(g) eⱼ(h) for each pair of blocks g and h.
    along_difference: (regions, G), Σⱼ wⱼ eⱼ(g) dⱼ, with d = m′ - m between the two real records.
    """

    products: np.ndarray
    along_difference: np.ndarray

    @classmethod
    def of(
        cls,
        residuals: Thinned,
        members: np.ndarray,
        blocks: list[np.ndarray],
        difference: np.ndarray,
        factors: np.ndarray,
    ) -> Jackknife:
        """Leave out each block of a record in turn.

        members: (regions, columns), the weights that give each region's mean.
        blocks: the rows of each block in `residuals`.
        difference: d, (regions, columns).
        factors: f, (regions,).
        """
        count = len(blocks)
        weights = residuals.weights
        deviations = np.empty((len(members), count, len(weights)), np.float32)
        for omitted in range(count):
            rows = np.concatenate(blocks[:omitted] + blocks[omitted + 1 :])
            deviations[:, omitted] = residuals.unit_series(rows).mean_maps(members)
        deviations -= deviations.mean(axis=1, keepdims=True)
        scales = np.sqrt(factors * (count - 1) / count)
        deviations *= scales[:, None, None]

        products = [product(e * weights, e.T.astype(float)) for e in deviations]
        along_difference = np.einsum("ijk,ik->ij", deviations, difference * weights)
        return cls(np.array(products), along_difference)

    def variance(self, areas: np.ndarray) -> float:
        """V, for regions with these `areas`, (regions,), which sum to 1."""
        return float(np.einsum("i,ijj->", areas, self.products))

    def margin(self, areas: np.ndarray, level: float) -> float:
        """Half the range of error² - V over records like this one, at a confidence of 1 - `level`.

        For a difference d whose noise has the covariance C, error² has the variance
        4 dᵀ C d + 2 tr C². With P the `products` and q `along_difference`, each averaged over the
        regions by their `areas`, the estimates are

            dᵀ C d = Σ q²,
            tr C² = Σ P² - (tr P)² / (G - 1), and at least 0.

        The margin is the root of that variance, times Student's t with G - 1 degrees of freedom.
        The measured d holds noise too, so it errs on the wide side.
        """
        along_difference = np.einsum("i,ij->j", areas, self.along_difference)
        products = np.einsum("i,ijk->jk", areas, self.products)
        degrees_of_freedom = len(along_difference) - 1
        # A block's product with itself would count the noise of every cell as shared.
        self_products = np.trace(products) ** 2 / degrees_of_freedom
        trace_of_square = max((products**2).sum() - self_products, 0)
        variance = 4 * (along_difference**2).sum() + 2 * trace_of_square
        return float(t_critical_value(level, degrees_of_freedom) * variance**0.5)


def jackknife_both(pool: Pool, members: np.ndarray, other: Series) -> list[Jackknife]:
    """The jackknives of the reference and the other record, each in blocks that suit its length.

    members: (regions, columns), the weights that give each region's mean.
    other: the other record's series, whose time step and seasonal cycle the reference shares.
    """
    residuals = pool.residuals
    first_maps, second_maps = (residuals.unit_series(rows).mean_maps(members) for rows in pool.rows)
    difference = second_maps - first_maps
    seasonal_means = other.field.preparer.cycle.parameter_count
    jackknives = []
    for rows in pool.rows:
        dates = len(rows)
        usual_length = block_lengths(other.timeline, dates)[0]
        block_count = min(dates // usual_length, MOST_BLOCKS)
        record = slice(rows[0], rows[-1] + 1)
        (for_cuts,) = variance_factors(residuals, members, [record], [dates // block_count])
        used_up = min(seasonal_means / dates, 1 / FEWEST_BLOCKS)
        from_seasonal_means = 1 + 5 / 9 * used_up / (1 - used_up) ** 2  # λ₀
        for_cuts = np.maximum(for_cuts / from_seasonal_means, 1)
        factors = for_cuts * (1 - used_up) / (1 - 2 * used_up)
        blocks = np.array_split(rows, block_count)
        jackknives.append(Jackknife.of(residuals, members, blocks, difference, factors))
    return jackknives

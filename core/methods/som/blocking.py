"""How long the blocks of `permutation_test` are (its step 3), and what cutting them loses.

These rules are ours. Unlike the kit's `block_length`, they give whole years, of which a slow field
gets more.
"""

from __future__ import annotations

import numpy as np

from ...runtime.blocks import chunk_slices
from ...runtime.linalg import product, safe_divide
from ...stats.autocorrelation import autocorrelation_by_row
from ...stats.effective_size import bartlett_inflation
from ...stats.resampling import BLOCK_YEARS, dates_per_year
from ...timeline import Timeline
from .pooling import Pool
from .thinned import FEWEST_DATES, Thinned

FEWEST_BLOCKS = 5  # in each record
_FEWEST_LONG_BLOCKS = 9  # with fewer, longer blocks cost most of the power
_LARGEST_VARIANCE_FACTOR = 1.25  # past this, blocks are made longer
_UNDATED_YEARS = 20  # how long a record with no dates is taken to be


def block_lengths(timeline: Timeline, shortest: int) -> list[int]:
    """The lengths that a block may have, in dates: two years, three and so on.

    A record of under ten years gets blocks of one year, and one of under five gets none. Blocks of
    over two years must fit into the record nine times.

    timeline: tells how many dates a year has.
    shortest: the number of dates in the shorter record.

    >>> months = Timeline.starting("1981", "month", 432)
    >>> [block_lengths(months, shortest) for shortest in (432, 119, 59)]
    [[24, 36, 48], [12], []]
    """
    if shortest < FEWEST_DATES:
        return []
    year = dates_per_year(timeline) if timeline.dated else max(shortest // _UNDATED_YEARS, 1)
    if not year:
        return []
    record_years = shortest // year
    fewest_years = min(record_years // FEWEST_BLOCKS, BLOCK_YEARS)
    if not fewest_years:
        return []
    most_years = max(record_years // _FEWEST_LONG_BLOCKS, fewest_years)
    return [years * year for years in range(fewest_years, most_years + 1)]


def choose_block_length(
    pool: Pool, members: np.ndarray, areas: np.ndarray, lengths: list[int]
) -> tuple[int, np.ndarray]:
    """The shortest of the `lengths` that keeps enough autocorrelation, and each region's λ at it.

    The mean of the `variance_factors` λ, by the regions' `areas`, must be at most 1.25. If no
    length achieves that, the longest is taken.
    """
    first_size = len(pool.rows[0])
    records = [slice(first_size), slice(first_size, None)]
    factors = variance_factors(pool.residuals, members, records, lengths)
    too_short = factors @ areas > _LARGEST_VARIANCE_FACTOR
    choice = min(too_short.sum(), len(lengths) - 1)
    return lengths[choice], factors[choice]


def variance_factors(
    residuals: Thinned, members: np.ndarray, records: list[slice], lengths: list[int]
) -> np.ndarray:
    """λ, the factor by which resampling in blocks understates the variance of a region's mean map.

    By Bartlett's formula, a correlation over n dates has the variance I(n) / n, with

        I(L) = Σ (1 - |k| / L) ρ(k) ρ′(k), over the lags k of either sign.

    Here ρ is the autocorrelation of the region's mean series, and ρ′ the weighted mean of the
    cells'. Independent blocks of L dates give only I(L) / n. So, with sums over the records,

        λ = Σ (I(n) / n) / Σ (I(L) / n), and at least 1.

    members: (regions, columns), the weights that give each region's mean.
    records: the rows of each record in `residuals`.
    lengths: the L to try. The result is (lengths, regions).
    """
    uncut_variances = np.zeros(len(members))
    cut_variances = np.zeros((len(lengths), len(members)))
    for rows in records:
        region_series = product(residuals.base[rows], members.T)
        dates = len(region_series)
        region_rho = autocorrelation_by_row(region_series)
        cell_rho = _mean_autocorrelation(residuals.target[rows], residuals.weights, len(region_rho))
        uncut_variances += bartlett_inflation(region_rho, cell_rho, dates)[:, 0] / dates
        for number, length in enumerate(lengths):
            inflation = bartlett_inflation(region_rho, cell_rho, length)[:, 0]
            cut_variances[number] += inflation / dates
    factors = safe_divide(uncut_variances, cut_variances, 1.0)
    return np.maximum(factors, 1)


def _mean_autocorrelation(cells: np.ndarray, weights: np.ndarray, lags: int) -> np.ndarray:
    """Σ wⱼ ρⱼ(k) over the columns of `cells`, as (lags, 1). The `weights` sum to 1."""
    mean = np.zeros((lags, 1))
    for chunk in chunk_slices(len(weights), len(cells)):
        mean += product(autocorrelation_by_row(cells[:, chunk]), weights[chunk, None])
    return mean

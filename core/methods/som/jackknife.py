"""The sampling error of one record's mean correlation maps, from its own years."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...runtime.linalg import product
from .thinned import Thinned

MOST_BLOCKS = 20


@dataclass(frozen=True, eq=False)
class Jackknife:
    """How a record's maps move when each of B blocks of its dates is left out in turn.

    With eᵢ the move for block i, scaled so that Σ eᵢ eᵢᵀ is the covariance of a region's map:
    products: (regions, B, B), the weighted mean over the cells of eᵢ eⱼ.
    along: (regions, B), that of eᵢ times the map's difference from the other record's.
    """

    products: np.ndarray
    along: np.ndarray

    @classmethod
    def of(
        cls,
        pool: Thinned,
        members: np.ndarray,
        blocks: list[np.ndarray],
        difference: np.ndarray,
        factors: np.ndarray,
    ) -> Jackknife:
        """members, difference: (regions, columns); factors: (regions,), to widen each variance."""
        count = len(blocks)
        moves = np.empty((len(members), count, len(pool.weights)), np.float32)
        for left in range(count):
            rows = np.concatenate(blocks[:left] + blocks[left + 1 :])
            moves[:, left] = mean_maps(members, *pool.on(rows))
        moves -= moves.mean(axis=1, keepdims=True)
        moves *= np.sqrt(factors * (count - 1) / count)[:, None, None]
        products = np.array([product(own * pool.weights, own.T.astype(float)) for own in moves])
        return cls(products, np.einsum("ijk,ik->ij", moves, difference * pool.weights))

    def variance(self, shares: np.ndarray) -> float:
        """What the record's sampling adds to the squared error of regions with these `shares`."""
        return float(np.einsum("i,ijj->", shares, self.products))

    def margin(self, shares: np.ndarray, level: float) -> float:
        """Half the range of the squared error less `variance`, over records like this one.

        For a difference d and a covariance C, its variance is 4 dᵀ C d + 2 tr C². The measured d
        holds noise of its own, so this errs on the wide side.
        """
        from scipy.special import stdtrit

        along = np.einsum("i,ij->j", shares, self.along)
        products = np.einsum("i,ijk->jk", shares, self.products)
        # A block's product with itself would count the noise of every cell as shared.
        shared = (products**2).sum() - np.trace(products) ** 2 / (len(along) - 1)
        variance = 4 * (along**2).sum() + 2 * max(shared, 0)
        return float(stdtrit(len(along) - 1, 1 - level / 2) * variance**0.5)


def mean_maps(members: np.ndarray, base: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(regions, columns): each region's mean correlation map, from a record's `unit_rows`."""
    return product(product(members, base.T), target)

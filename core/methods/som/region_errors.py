"""How far two records' regions differ: the statistic of `permutation_test` (steps 2 and 4)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.linalg import product, safe_divide
from .file import SavedSom
from .lattice import LEAST_INFLUENCE, neighbourhood_function
from .nearest import group_sums
from .pooling import Pool
from .thinned import UnitSeries


class PermutedPair(NamedTuple):
    """The measures of one permuted pair of records, each (regions,).

    squared_errors: D, without trends.
    first_areas, second_areas: each region's share of the weight in either record, with trends.
    """

    squared_errors: np.ndarray
    first_areas: np.ndarray
    second_areas: np.ndarray


class RegionErrors:
    """Compares pairs of records, which are rows of a `Pool`, in the regions of a saved SOM.

    clusters: (regions,), the SOM's clusters that have cells in the pool.
    areas: (regions,), each region's share of the weight.
    members: (regions, columns), the weights that give each region's mean; 0 outside it.
    """

    def __init__(self, pool: Pool, saved: SavedSom) -> None:
        assignment = saved.assignment
        columns = pool.residuals.columns
        self._pool = pool
        self._weights = pool.residuals.weights
        self._unit_clusters = assignment.unit_clusters
        self._cell_units = assignment.units[columns]
        cell_clusters = assignment.clusters[columns]
        self.clusters = np.unique(cell_clusters)
        self.areas, self.members = self._areas_and_members(cell_clusters)

        # All of the batch rule that is the same in every refit: h(u, b) / Σ wᵢ h(u, b(i)).
        lattice = assignment.lattice
        last_radius = lattice.radius(saved.neighbourhood, 1)
        influence = neighbourhood_function(lattice.distances, saved.neighbourhood, last_radius)
        unit_weights = np.bincount(self._cell_units, self._weights, lattice.units)
        totals = product(unit_weights, influence)
        reached = totals > LEAST_INFLUENCE
        self._reached = reached
        self._influence = (influence[reached] / totals[reached, None]).astype(np.float32)
        (self._saved_prototypes,) = saved.prototypes([columns])

    def of_real_pair(self) -> np.ndarray:
        """D, (regions,), between the real records, in the reference's regions."""
        first, second = map(self._pool.residuals.unit_series, self._pool.rows)
        return self._squared_errors(self.members, first, second)

    def of_permuted_pair(self, first_rows: np.ndarray, second_rows: np.ndarray) -> PermutedPair:
        """Measure the records in these rows of the pool, in regions fitted to the first of them.

        The real SOM fits the reference's noise, and not the other's. Without the same advantage for
        the first record here, chance would look too small.

        The real frequencies come from maps that keep their trends, as in the paper. So for the
        regions, the first record gets the reference's trend back, and the second the other's. A
        trend is thus never counted as a difference.
        """
        first = self._pool.residuals.unit_series(first_rows)
        second = self._pool.residuals.unit_series(second_rows)
        first_with_trend = self._pool.with_trend(0, first)
        second_with_trend = self._pool.with_trend(1, second)

        prototypes = self._refitted_prototypes(first_with_trend)
        first_clusters, second_clusters = self._assign(
            prototypes, [first_with_trend, second_with_trend]
        )
        first_areas, members = self._areas_and_members(first_clusters)
        second_areas, _ = self._areas_and_members(second_clusters)

        vanished = first_areas == 0  # such a region is measured on the reference's cells
        members[vanished] = self.members[vanished]
        squared_errors = self._squared_errors(members, first, second)
        return PermutedPair(squared_errors, first_areas, second_areas)

    def _squared_errors(
        self, members: np.ndarray, first: UnitSeries, second: UnitSeries
    ) -> np.ndarray:
        """Dₖ = Σⱼ wⱼ (m′ₖⱼ - mₖⱼ)², between the two records' mean maps of each region k."""
        difference = second.mean_maps(members) - first.mean_maps(members)
        return np.einsum("ij,j->i", difference**2, self._weights)

    def _refitted_prototypes(self, record: UnitSeries) -> np.ndarray:
        """The prototype maps, (units, columns), after one epoch of `train_batch` on a record.

        Each cell stays with the unit that it has in the reference, and the radius is the last of
        the training. A unit that no cell reaches keeps its saved prototype.
        """
        unit_count = len(self._reached)
        sums = group_sums(record.base.T, self._cell_units, self._weights, unit_count)
        vectors = product(self._influence, sums.astype(np.float32))
        prototypes = self._saved_prototypes.copy()
        prototypes[self._reached] = product(vectors, record.target)
        return prototypes

    def _assign(self, prototypes: np.ndarray, records: list[UnitSeries]) -> list[np.ndarray]:
        """For each record, the cluster of the prototype that is nearest to each cell's map.

        For a map c, the prototype m of least Σ w (c - m)² is that of greatest Σ w c m - Σ w m² / 2.
        """
        weighted = prototypes * self._weights.astype(np.float32)
        half_squares = np.einsum("ij,ij->i", weighted, prototypes) / 2
        clusters = []
        for record in records:
            directions = product(record.target, weighted.T)
            scores = product(record.base.T, directions)
            scores -= half_squares
            clusters.append(self._unit_clusters[scores.argmax(axis=1)])
        return clusters

    def _areas_and_members(self, cell_clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `areas` and `members` of the regions in which the cells have these clusters."""
        in_region = cell_clusters == self.clusters[:, None]
        weights = in_region * self._weights
        areas = weights.sum(axis=1)
        members = safe_divide(weights, areas[:, None], 0.0)
        return areas, members.astype(np.float32)

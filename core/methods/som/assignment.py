"""Which unit and cluster each base point belongs to, and the frequencies that follow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...io.archive import Archive
from ...runtime.linalg import safe_divide
from .lattice import Lattice


@dataclass(frozen=True, eq=False)
class Assignment:
    """Base points on a clustered lattice. Units and clusters count from 0 here.

    unit_clusters: (units,), each unit's cluster.
    units: (base points,), each base point's best matching unit.
    weights: (base points,).
    """

    lattice: Lattice
    unit_clusters: np.ndarray
    units: np.ndarray
    weights: np.ndarray

    @classmethod
    def read(cls, archive: Archive) -> Assignment:
        """Read a file that holds the `arrays`. It raises ValueError if they do not fit together."""
        lattice = Lattice(**archive.header["lattice"])
        unit_clusters = archive.array("unit_clusters")
        units = archive.array("units")
        weights = archive.array("weights")
        if not (
            unit_clusters.shape == (lattice.units,)
            and units.shape == weights.shape == archive.shape("cells")
            and _are_indices(units, lattice.units)
            and _are_indices(unit_clusters, lattice.units)
        ):
            raise ValueError("its arrays do not fit together")
        return cls(lattice, unit_clusters, units, weights)

    def arrays(self) -> dict[str, np.ndarray]:
        """What a file must store, beside the lattice, for `read`."""
        return {
            "unit_clusters": self.unit_clusters.astype(np.int32),
            "units": self.units.astype(np.int32),
            "weights": self.weights,
        }

    @property
    def count(self) -> int:
        """The number of clusters, including any with no hits."""
        return int(self.unit_clusters.max()) + 1

    @cached_property
    def clusters(self) -> np.ndarray:
        """The cluster of each base point's best matching unit, (base points,)."""
        return self.unit_clusters[self.units]

    @cached_property
    def hits(self) -> np.ndarray:
        """How many base points each cluster has, whatever their weights, (clusters,)."""
        return np.bincount(self.clusters, minlength=self.count)

    @cached_property
    def unit_percent(self) -> np.ndarray:
        """Each unit's percent of the base points' total weight, (units,)."""
        unit_weights = np.bincount(self.units, self.weights, self.lattice.units)
        return 100 * unit_weights / self.weights.sum()

    @property
    def frequency_percent(self) -> np.ndarray:
        """The paper's frequency of occurrence, (clusters,), as a percent of the total weight."""
        return np.bincount(self.unit_clusters, self.unit_percent, self.count)

    def unit_summary(self) -> dict[str, np.ndarray]:
        """A table with a row for each unit, numbered from 1, and its place on the lattice."""
        units = np.arange(self.lattice.units)
        rows, columns = np.divmod(units, self.lattice.columns)
        return {
            "unit": units + 1,
            "row": rows + 1,
            "column": columns + 1,
            "cluster": self.unit_clusters + 1,
            "hits": np.bincount(self.units, minlength=len(units)),
            "frequency_percent": self.unit_percent,
        }

    def mean_by(self, groups: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
        """The weighted mean of the base points' `values` in each group; NaN for an empty group.

        groups: (base points,), each from 0 to `count` - 1.
        """
        sums = np.bincount(groups, self.weights * values, count)
        group_weights = np.bincount(groups, self.weights, count)
        return safe_divide(sums, group_weights)


def _are_indices(numbers: np.ndarray, size: int) -> bool:
    """Whether all the `numbers` are integers from 0 to under `size`."""
    return bool(numbers.dtype.kind == "i" and 0 <= numbers.min() <= numbers.max() < size)

"""What a result's maps say of the area as a whole: their means, and where they are significant."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.runtime.stored_maps import StoredMaps
from ..core.stats.multiple_testing import benjamini_hochberg
from ..core.units.numbers import percent_words


class AreaMaps(NamedTuple):
    """The maps of a result, with what a report needs to sum them up.

    store: the maps, by measure and band.
    weights: (cells,), in proportion to each cell's area.
    rate: the false discovery rate, or None if no test was made.
    """

    store: StoredMaps
    weights: np.ndarray
    units: str
    rate: float | None

    def mean(self, measure: str, band: int) -> float:
        """A map's mean over the area. It is NaN unless over half of the area has a value."""
        values = self.store.band(measure, band)
        valid = ~np.isnan(values)
        weights = self.weights[valid]
        if 2 * weights.sum() > self.weights.sum():
            return float(np.average(values[valid], weights=weights))
        return np.nan

    def has_p_values(self, band: int) -> bool:
        """Whether any cell of a band was tested."""
        p = self.store.band("p_value", band)
        return not np.isnan(p).all()

    def significant(self, band: int) -> np.ndarray:
        """Flag the cells of a band that pass at the false discovery rate."""
        if self.rate is None:
            return np.zeros(len(self.weights), bool)
        p = self.store.band("p_value", band)
        return benjamini_hochberg(p, self.rate) == 1

    def verdict(self, band: int, values: np.ndarray, directions: tuple[str, str]) -> str:
        """A sentence on how much of the area is significant in a band.

        values: (cells,), whose signs tell the direction.
        directions: the words for positive and for negative values, such as 'high' and 'low'.
        """
        if self.rate is None or not self.has_p_values(band):
            return "This was not tested against chance."
        cell_percent = 100 * self.weights * self.significant(band) / self.weights.sum()
        clauses = []
        for direction, cells in zip(directions, (values > 0, values < 0)):
            if cell_percent[cells].any():
                share = percent_words(cell_percent[cells].sum())
                clauses.append(f"{direction} in {share}")
        if not clauses:
            return "No cell is significant, so this may be chance."
        return f"It is significantly {' and '.join(clauses)} of the area."

"""Components with all that it takes to find them in other data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..indices.table import IndexTable
from .climatology import Climatology


@dataclass(frozen=True, eq=False)
class Reference:
    """One decomposed field, against which new data are prepared, weighted and checked.

    With z its prepared values, the field adds Σ (z(t - lag) - mean) F to the k components at time
    t, summed over its lags and cells. The components count in their standard deviations here, and
    the cells are those of the `climatology`.

    grid: the field's grid, or after reading a file, a mapping of that grid's attributes.
    lags: in steps of its timeline.
    spreads: the standard deviation of z, (cells,).
    means: the mean of z in each lagged copy, (lags, cells).
    filters: F, (lags, cells, k).
    patterns: P, the regression of z on the components, (lags, cells, k).
    zero_is_common: whether exactly 0 was a common value, as in rain.
    largest_anomaly: the greatest of the `Sums.rms_anomalies` of its own dates.
    smallest_size_ratio: the least of their `Sums.size_ratios`, or 1 if that is less.
    """

    name: str
    units: str
    grid: Any
    climatology: Climatology
    lags: Sequence[int]
    spreads: np.ndarray
    means: np.ndarray
    filters: np.ndarray
    patterns: np.ndarray
    zero_is_common: bool = False
    largest_anomaly: float = 0.0
    smallest_size_ratio: float = 1.0


@dataclass(frozen=True, eq=False)
class SavedModes:
    """The components of a decomposition, and the fields that they came from.

    record: the k components on the dates of the analysis, in `units`.
    references: one for each field.
    observed: the part of each value that came from observed cells, (dates, k), in standard
        deviations. The rest came from the gaps, as they were filled.
    method: the name of the decomposition.
    labels: each component's title, and whether it may be chance.
    """

    record: IndexTable
    units: str
    references: Sequence[Reference]
    observed: np.ndarray
    method: str = ""
    labels: Sequence[tuple[str, bool]] = ()

    @property
    def deviations(self) -> np.ndarray:
        """Each component's standard deviation in the record."""
        return self.record.values.std(axis=0)

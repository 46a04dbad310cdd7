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
    """One decomposed field, at the cells of its `climatology`.

    With z its prepared values, the field adds Σ (z(t - lag) - mean) F to the components at t, over
    its lags and cells. Components count in their standard deviations here.

    grid: the field's own, or from a file the mapping of its attributes.
    spreads: (cells,), the standard deviation of z.
    means: (lags, cells). filters: F, (lags, cells, k).
    patterns: (lags, cells, k), the regression of z on the components.
    zeros: whether 0 was a common value, as in rain.
    largest, faintest: the greatest `Sums.departures` and least `Sums.sizes` of its own dates.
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
    zeros: bool = False
    largest: float = 0.0
    faintest: float = 1.0


@dataclass(frozen=True, eq=False)
class Saved:
    """The `record` of the components, in `units`, and the fields that they came from.

    observed: (dates, k), what the observed cells gave of each value, in standard deviations. The
        rest came from the gaps, as they were filled.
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

"""The grid of units, numbered row by row from the top left, and their pull on one another."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..runtime import limits

TOPOLOGIES = ("hexagonal", "rectangular")
NEIGHBOURHOODS = ("epanechnikov", "gaussian", "bubble")
# Radii at which training ends. Each still reaches the adjacent units, which keeps the map ordered.
_LAST_RADIUS = {"epanechnikov": 2.0, "gaussian": 0.85, "bubble": 1.5}


@dataclass(frozen=True)
class Lattice:
    rows: int = 15
    columns: int = 20
    topology: str = "hexagonal"

    def __post_init__(self) -> None:
        require_choice("topology", self.topology, TOPOLOGIES)
        if min(self.rows, self.columns) < 1 or self.units < 2:
            raise TeleconnectError("A SOM needs at least two units. Raise `rows` or `columns`.")
        limits.enforce(self.units, limits.SOM_UNITS, "units", "Lower `rows` or `columns`.")

    @property
    def units(self) -> int:
        return self.rows * self.columns

    @cached_property
    def positions(self) -> np.ndarray:
        """(units, 2): x to the right and y downwards. Adjacent units are 1 apart."""
        row, column = np.divmod(np.arange(self.units), self.columns)
        if self.topology == "hexagonal":
            return np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)])
        return np.column_stack([column, row]).astype(float)

    @cached_property
    def distances(self) -> np.ndarray:
        x, y = self.positions.T
        return np.hypot(x[:, None] - x, y[:, None] - y)

    def touching(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Six units touch a hexagon, and eight a square."""
        return self.distances[first, second] < 1.5

    def radius(self, neighbourhood: str, fraction: float) -> float:
        """It shrinks geometrically from half the map, and rests for the last fifth of training."""
        require_choice("neighbourhood", neighbourhood, NEIGHBOURHOODS)
        last = _LAST_RADIUS[neighbourhood]
        shrink = max(max(self.rows, self.columns) / 4, 1.0)
        if max(self.rows, self.columns) < 4:  # that reach would make a tiny map's units all alike
            last *= 0.6
        return float(last * shrink ** max(1 - fraction / 0.8, 0))


def pull(distances: np.ndarray, neighbourhood: str, radius: float) -> np.ndarray:
    if neighbourhood == "gaussian":
        return np.exp(-0.5 * (distances / radius) ** 2)
    if neighbourhood == "bubble":
        return (distances <= radius).astype(float)
    return np.maximum(1 - (distances / radius) ** 2, 0)

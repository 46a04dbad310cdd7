"""The grid of units, numbered row by row from the top left, and their pull on one another."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import TeleconnectError, require_choice
from ...runtime import limits

TOPOLOGIES = ("hexagonal", "rectangular")
NEIGHBOURHOODS = ("epanechnikov", "gaussian", "bubble")
# Radii at which training ends. Reaching the adjacent units keeps a large map ordered.
_LAST_RADIUS = {"epanechnikov": 2.0, "gaussian": 0.85, "bubble": 1.5}


@dataclass(frozen=True)
class Lattice:
    """The shape of a SOM. The default is the paper's: 15 × 20 hexagons (section 2.2)."""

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
        """How many there are: rows × columns."""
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
        """(units, units): in straight lines on the lattice, where adjacent units are 1 apart."""
        x, y = self.positions.T
        return np.hypot(x[:, None] - x, y[:, None] - y)

    def touching(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Six units touch a hexagon, and eight a square."""
        return self.distances[first, second] < 1.5

    def radius(self, neighbourhood: str, fraction: float) -> float:
        """The reach of the neighbourhood, in unit spacings, at a `fraction` (0 to 1) of training.

        σ = σ₁ s^max(1 - fraction / 0.8, 0), so it shrinks geometrically and rests for the last
        fifth. s is a quarter of the longer side, and at least 1. The last radius σ₁ depends on the
        neighbourhood, and is 0.6 of its usual size on a map under 4 units across.

        >>> [round(Lattice(15, 20).radius("epanechnikov", at), 2) for at in (0, 0.4, 0.8, 1)]
        [10.0, 4.47, 2.0, 2.0]
        """
        require_choice("neighbourhood", neighbourhood, NEIGHBOURHOODS)
        last = _LAST_RADIUS[neighbourhood]
        shrink = max(max(self.rows, self.columns) / 4, 1.0)
        if max(self.rows, self.columns) < 4:  # that reach would make a tiny map's units all alike
            last *= 0.6
        return float(last * shrink ** max(1 - fraction / 0.8, 0))


def pull(distances: np.ndarray, neighbourhood: str, radius: float) -> np.ndarray:
    """The neighbourhood function h: how strongly a unit follows a map that another unit won.

    At a distance d on the lattice and a radius σ, h is max(1 - d²/σ², 0) for 'epanechnikov',
    exp(-d²/2σ²) for 'gaussian', and for 'bubble' 1 up to σ and 0 beyond.

    distances: d, of any shape, in unit spacings as `radius` is. The result has the same shape.

    >>> pull(np.array([0.0, 1, 2, 3]), "epanechnikov", 2).tolist()
    [1.0, 0.75, 0.0, 0.0]
    """
    if neighbourhood == "gaussian":
        return np.exp(-0.5 * (distances / radius) ** 2)
    if neighbourhood == "bubble":
        return (distances <= radius).astype(float)
    return np.maximum(1 - (distances / radius) ** 2, 0)

"""The grid of units, numbered row by row from the top left, and its neighbourhood function."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import TeleconnectError, require_choice
from ...runtime import limits

TOPOLOGIES = ("hexagonal", "rectangular")
NEIGHBOURHOODS = ("epanechnikov", "gaussian", "bubble")
LEAST_INFLUENCE = 1e-9  # a unit on which the base points have less in all keeps its prototype
# The radii at which training ends. Reaching the adjacent units keeps a large map ordered.
_LAST_RADIUS = {"epanechnikov": 2.0, "gaussian": 0.85, "bubble": 1.5}
_SHRINKING_SHARE = 0.8  # of the training; the radius is constant for the rest
_SMALL_SIDE = 4  # units; on a narrower map the usual radius would make the units all alike
_SMALL_MAP_FACTOR = 0.6
_TOUCHING_DISTANCE = 1.5  # beyond a square's diagonal, and short of a hexagon's second ring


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
        """The number of units, which is rows × columns."""
        return self.rows * self.columns

    @cached_property
    def positions(self) -> np.ndarray:
        """Each unit's x to the right and y downwards, (units, 2). Adjacent units are 1 apart."""
        row, column = np.divmod(np.arange(self.units), self.columns)
        if self.topology == "hexagonal":
            x = column + row % 2 / 2  # odd rows are shifted by half a unit
            y = row * np.sqrt(0.75)
            return np.column_stack([x, y])
        return np.column_stack([column, row]).astype(float)

    @cached_property
    def distances(self) -> np.ndarray:
        """The straight distances between the units' `positions`, (units, units)."""
        x, y = self.positions.T
        return np.hypot(x[:, None] - x, y[:, None] - y)

    def touching(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Flag the pairs of units that touch. Six units touch a hexagon, and eight a square."""
        return self.distances[first, second] < _TOUCHING_DISTANCE

    def radius(self, neighbourhood: str, fraction: float) -> float:
        """The reach of the neighbourhood, in unit spacings, at a `fraction` (0 to 1) of training.

        σ = σ₁ s^max(1 - fraction / 0.8, 0), so it shrinks geometrically and rests for the last
        fifth. s is a quarter of the longer side, and at least 1. The last radius σ₁ depends on the
        neighbourhood, and is 0.6 of its usual size on a map under 4 units across.

        >>> [round(Lattice(15, 20).radius("epanechnikov", at), 2) for at in (0, 0.4, 0.8, 1)]
        [10.0, 4.47, 2.0, 2.0]
        """
        require_choice("neighbourhood", neighbourhood, NEIGHBOURHOODS)
        longer_side = max(self.rows, self.columns)
        last_radius = _LAST_RADIUS[neighbourhood]
        if longer_side < _SMALL_SIDE:
            last_radius *= _SMALL_MAP_FACTOR
        first_to_last = max(longer_side / 4, 1.0)
        still_to_shrink = max(1 - fraction / _SHRINKING_SHARE, 0)
        return float(last_radius * first_to_last**still_to_shrink)


def neighbourhood_function(distances: np.ndarray, neighbourhood: str, radius: float) -> np.ndarray:
    """The neighbourhood function h: how strongly a unit follows a map that another unit won.

    At a distance d on the lattice and a radius σ, h is max(1 - d²/σ², 0) for 'epanechnikov',
    exp(-d²/2σ²) for 'gaussian', and for 'bubble' 1 up to σ and 0 beyond.

    distances: d, of any shape, in unit spacings as `radius` is. The result has the same shape.

    >>> neighbourhood_function(np.array([0.0, 1, 2, 3]), "epanechnikov", 2).tolist()
    [1.0, 0.75, 0.0, 0.0]
    """
    if neighbourhood == "gaussian":
        return np.exp(-0.5 * (distances / radius) ** 2)
    if neighbourhood == "bubble":
        return (distances <= radius).astype(float)
    return np.maximum(1 - (distances / radius) ** 2, 0)

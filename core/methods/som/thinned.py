"""A field's series at some of its cells, so that resampling costs no more on a finer grid."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...runtime.linalg import column_squares
from ...series import Series
from .maps import CorrelationMaps
from .organise import JOINED_CELLS, Assignment
from .sampling import stand_ins

CELLS = 1500
FEWEST_DATES = 20  # to resample


@dataclass(frozen=True, eq=False)
class Thinned:
    """`columns` are rising numbers of base points, and `weights` what each stands for.

    base, target: as in `CorrelationMaps`, float32 (dates, columns), with a variance of 1. Without
    a lag they are one array.
    joined: for maps of several parts, the columns and weights that `target` has instead.
    """

    columns: np.ndarray
    weights: np.ndarray
    base: np.ndarray
    target: np.ndarray
    joined: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def target_columns(self) -> np.ndarray:
        """Rising numbers of a map's cells."""
        return self.joined[0] if self.joined else self.columns

    @property
    def target_weights(self) -> np.ndarray:
        """What each of those stands for."""
        return self.joined[1] if self.joined else self.weights

    @classmethod
    def at(cls, maps: CorrelationMaps, columns: np.ndarray, weights: np.ndarray) -> Thinned:
        """Those of `maps` at these columns."""
        base = _gathered(maps.base, columns)
        if maps.is_joined:
            joined = _of_every_part(maps)
            return cls(columns, weights, base, _gathered(maps.target, joined[0]), joined)
        target = base if maps.target is maps.base else _gathered(maps.target, columns)
        return cls(columns, weights, base, target)

    @classmethod
    def of(cls, maps: CorrelationMaps, found: Assignment, count: int = CELLS) -> Thinned:
        """About `count` base points, or all if there are no more. Each region keeps its weight.

        Its `stand_ins` are drawn unit by unit.
        """
        weights = found.weights
        if len(weights) > count:
            weights, chance = np.zeros(len(weights)), np.random.default_rng(0)
            order = np.lexsort((found.units, found.clusters))
            regions = np.split(order, np.cumsum(found.hits)[:-1])
            for members, percent in zip(regions, found.frequency_percent):
                if len(members):
                    draws = int(np.ceil(count * percent / 100))
                    weights[members] = stand_ins(found.weights[members], draws, chance)
        columns = np.flatnonzero(weights)
        return cls.at(maps, columns, weights[columns])

    def observed(self, maps: CorrelationMaps) -> Thinned:
        """With NaN for each value that was filled in.

        Those come from the field's own modes, so a test would take its noise for a pattern.
        """
        base_gaps, target_gaps = maps.gaps(self.columns, self.target_columns)
        base = np.where(base_gaps, np.nan, self.base)
        target = base if self.target is self.base else np.where(target_gaps, np.nan, self.target)
        return replace(self, base=base, target=target)

    def only(self, chosen: np.ndarray) -> Thinned:
        """The columns that are flagged, of maps that are not joined."""
        base = self.base.compress(chosen, axis=1)
        target = base if self.target is self.base else self.target.compress(chosen, axis=1)
        return Thinned(self.columns[chosen], self.weights[chosen], base, target)

    def on(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`base` and `target` as `unit_rows`."""
        base = unit_rows(self.base, rows)
        return base, base if self.target is self.base else unit_rows(self.target, rows)


def unit_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some rows, which may repeat, with each column centred and at unit length; 0 if constant.

    >>> unit_rows(np.array([[1.0, 5], [9, 9], [3, 5]]), np.array([0, 0, 2, 2])).T.tolist()
    [[-0.5, -0.5, 0.5, 0.5], [0.0, 0.0, 0.0, 0.0]]
    """
    taken = values.take(rows, axis=0)
    means = taken.mean(axis=0)
    taken -= means
    squares = np.einsum("ij,ij->j", taken, taken)
    varies = squares > 1e-8 * len(rows) * means**2  # the rest is the rounding of the mean
    taken *= varies / np.sqrt(np.where(varies, squares, 1))
    return taken


def _of_every_part(maps: CorrelationMaps) -> tuple[np.ndarray, np.ndarray]:
    """Some columns of a joined map, and weights with which each part keeps its own."""
    weights, chance = maps.target_weights, np.random.default_rng(0)
    count = min(CELLS, JOINED_CELLS // len(maps.parts))
    for part in maps.parts:
        if part.series.size > count:
            weights[part.span] = stand_ins(weights[part.span], count, chance)
    columns = np.flatnonzero(weights)
    return columns, weights[columns]


def _gathered(series: Series, columns: np.ndarray) -> np.ndarray:
    """Some rising columns of a series, in float32 with a variance of 1."""
    values = np.empty((series.date_count, len(columns)), np.float32)
    for span, own in series.map(lambda block: block.select_columns(columns)):
        deviations = np.sqrt(column_squares(own) / len(own))
        values[:, span] = own / np.where(deviations > 0, deviations, 1)
    return values

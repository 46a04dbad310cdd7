"""A field's series at a sample of its cells, so that resampling costs no more on a finer grid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...runtime.linalg import column_products, column_squares, product
from ...series import Series
from ...stats.sampling import sample_weights
from .assignment import Assignment
from .maps import CorrelationMaps

CELLS = 1500  # about how many a thinned grid has
JOINED_CELLS = 6000  # the most that it has of all the parts of a joined map together
FEWEST_DATES = 20  # to resample
_ROUNDING = 1e-8  # of a squared mean; a smaller variance is only the rounding of that mean


class UnitSeries(NamedTuple):
    """A record's series, each centred and at unit length, so that baseᵀ target holds correlations.

    base, target: (dates, columns). Without a lag they are one array.
    """

    base: np.ndarray
    target: np.ndarray

    def mean_maps(self, members: np.ndarray) -> np.ndarray:
        """Each region's mean correlation map, (regions, the target's columns).

        members: (regions, the base's columns), the weights that give each region's mean.
        """
        region_series = product(members, self.base.T)
        return product(region_series, self.target)


@dataclass(frozen=True, eq=False)
class Thinned:
    """The series of some `CorrelationMaps` at a sample of their cells, in memory.

    columns: the numbers of the sampled base points, rising.
    weights: the weight that each of them stands for.
    base, target: as in `CorrelationMaps`; float32, (dates, columns), with a variance of 1. Without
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
        """The numbers of a map's sampled cells, rising."""
        return self.joined[0] if self.joined else self.columns

    @property
    def target_weights(self) -> np.ndarray:
        """The weight that each of the `target_columns` stands for."""
        return self.joined[1] if self.joined else self.weights

    @classmethod
    def at(cls, maps: CorrelationMaps, columns: np.ndarray, weights: np.ndarray) -> Thinned:
        """Read the series of `maps` at these base points, which stand for these weights."""
        base = _standardised_columns(maps.base, columns)
        if maps.is_joined:
            target_columns, target_weights = _sample_of_each_part(maps)
            target = _standardised_columns(maps.target, target_columns)
            return cls(columns, weights, base, target, (target_columns, target_weights))
        if maps.target is maps.base:
            return cls(columns, weights, base, base)
        return cls(columns, weights, base, _standardised_columns(maps.target, columns))

    @classmethod
    def of(cls, maps: CorrelationMaps, assignment: Assignment, count: int = CELLS) -> Thinned:
        """Sample about `count` base points, or all if there are no more, and read their series."""
        weights = assignment.weights
        if len(weights) > count:
            weights = _sample_of_each_region(assignment, count)
        columns = np.flatnonzero(weights)
        return cls.at(maps, columns, weights[columns])

    def with_gaps(self, maps: CorrelationMaps) -> Thinned:
        """A copy with NaN for each value that was filled in and not observed.

        Such values come from the field's modes, so a test would take its noise for a pattern.
        """
        base_gaps, target_gaps = maps.gaps(self.columns, self.target_columns)
        base = np.where(base_gaps, np.nan, self.base)
        if self.target is self.base:
            return replace(self, base=base, target=base)
        target = np.where(target_gaps, np.nan, self.target)
        return replace(self, base=base, target=target)

    def select(self, chosen: np.ndarray) -> Thinned:
        """The columns that `chosen` flags. The maps must not be joined."""
        base = self.base.compress(chosen, axis=1)
        target = base
        if self.target is not self.base:
            target = self.target.compress(chosen, axis=1)
        return Thinned(self.columns[chosen], self.weights[chosen], base, target)

    def unit_series(self, rows: np.ndarray) -> UnitSeries:
        """The record that consists of these rows, which may repeat."""
        base = unit_rows(self.base, rows)
        if self.target is self.base:
            return UnitSeries(base, base)
        return UnitSeries(base, unit_rows(self.target, rows))


def unit_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some rows, which may repeat, with each column centred and at unit length; 0 if constant.

    Unlike `unit_columns` it stays in float32 and works in place, since every resample calls it.

    >>> unit_rows(np.array([[1.0, 5], [9, 9], [3, 5]]), np.array([0, 0, 2, 2])).T.tolist()
    [[-0.5, -0.5, 0.5, 0.5], [0.0, 0.0, 0.0, 0.0]]
    """
    series = values.take(rows, axis=0)
    means = series.mean(axis=0)
    series -= means
    squares = column_products(series, series)
    varies = squares > _ROUNDING * len(rows) * means**2
    lengths = np.sqrt(np.where(varies, squares, 1))
    series *= varies / lengths
    return series


def _sample_of_each_region(assignment: Assignment, count: int) -> np.ndarray:
    """The weight that each base point stands for, or 0, such that each region keeps its weight.

    A region's base points are put in the order of their units, so that the sample is spread over
    those too. The seed is fixed, so that every run takes the same cells.
    """
    weights = np.zeros(len(assignment.weights))
    generator = np.random.default_rng(0)
    by_cluster_and_unit = np.lexsort((assignment.units, assignment.clusters))
    regions = np.split(by_cluster_and_unit, np.cumsum(assignment.hits)[:-1])
    for members, percent in zip(regions, assignment.frequency_percent):
        if len(members):
            draws = int(np.ceil(count * percent / 100))
            weights[members] = sample_weights(assignment.weights[members], draws, generator)
    return weights


def _sample_of_each_part(maps: CorrelationMaps) -> tuple[np.ndarray, np.ndarray]:
    """Some columns of a joined map, and weights for them such that each part keeps its weight."""
    weights = maps.target_weights
    generator = np.random.default_rng(0)
    count = min(CELLS, JOINED_CELLS // len(maps.parts))
    for part in maps.parts:
        if part.series.size > count:
            weights[part.span] = sample_weights(weights[part.span], count, generator)
    columns = np.flatnonzero(weights)
    return columns, weights[columns]


def _standardised_columns(series: Series, columns: np.ndarray) -> np.ndarray:
    """Some rising columns of a series, in float32 with a variance of 1."""
    standardised = np.empty((series.date_count, len(columns)), np.float32)
    for span, values in series.map(lambda block: block.select_columns(columns)):
        deviations = np.sqrt(column_squares(values) / len(values))
        standardised[:, span] = values / np.where(deviations > 0, deviations, 1)
    return standardised

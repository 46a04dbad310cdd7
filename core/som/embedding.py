"""Correlation maps as points in at most `dates` dimensions, with exactly their distances.

The distance between two maps is |G^½ (z_i - z_j)| with G = Z diag(w) Z', so y_i = G^½ z_i serves
for all training.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..decomposition.covariance import gram
from ..errors import TeleconnectError
from ..runtime import limits
from ..runtime.linalg import column_squares, eigen, product, ratio
from ..runtime.progress import Progress
from ..series import Series
from .lattice import Lattice
from .maps import CorrelationMaps, unit_blocks


def check_dates(dates: int) -> None:
    remedy = "Shorten the period, choose MONTHS, or use 'Aggregate in time'."
    limits.enforce(dates, limits.SOM_DATES, "dates for a SOM", remedy)


class Embedding:
    """The points, less their weighted mean, in blocks of (base points, dimensions)."""

    def __init__(self, maps: CorrelationMaps, progress: Progress) -> None:
        check_dates(maps.base.dates)
        self.weights = maps.weights
        target = self._unit_gram(maps.target, progress.part(0, 0.3))
        values, axes = eigen(target, len(target), progress)
        kept = values > 1e-8 * values[0]
        self._roots, self._axes = np.sqrt(values[kept]), _upright(axes[kept])
        self._mean = maps.group_means(np.zeros(len(self.weights), int), 1, progress.part(0.3, 0.5))
        del axes
        if maps.base is not maps.target:
            target = self._unit_gram(maps.base, progress.still())
        self._base_gram = maps.base.workspace.keep(target)
        root, mean = (self._axes.T * self._roots).astype(np.float32), self._mean.astype(np.float32)
        self._blocks, lengths = [], []
        for span, block in unit_blocks(maps.base, progress.part(0.5, 1)):
            points = product(block.T - mean, root)
            self._blocks.append((span, maps.base.workspace.keep(points)))
            lengths.append(column_squares(points.T).max())
        self.longest = float(np.sqrt(max(lengths)))
        if self.longest < 1e-5 * self._roots[0]:
            raise TeleconnectError(
                "Every cell has the same correlation map, so there is nothing to organise. Use a "
                "larger area."
            )

    def _unit_gram(self, series: Series, progress: Progress) -> np.ndarray:
        return gram(series, ratio(self.weights, series.squares, 0.0), progress)

    def blocks(self, progress: Progress) -> Iterator[tuple[slice, np.ndarray]]:
        for span, fetch in progress.each(self._blocks):
            yield span, fetch()

    def points(self, chosen: np.ndarray) -> np.ndarray:
        out = np.empty((len(chosen), len(self._roots)))
        for span, fetch in self._blocks:
            inside = (chosen >= span.start) & (chosen < span.stop)
            if inside.any():
                out[inside] = fetch()[chosen[inside] - span.start]
        return out

    def draw_base_points(self, count: int, draws: np.random.Generator) -> np.ndarray:
        return draws.choice(len(self.weights), count, p=self.weights / self.weights.sum())

    def vectors(self, points: np.ndarray) -> np.ndarray:
        """The vectors of dates that stand for the maps at these points."""
        return product(points / self._roots, self._axes) + self._mean

    def _scatter(self) -> np.ndarray:
        spread = self._base_gram() / self.weights.sum() - self._mean.T * self._mean
        root = self._axes.T * self._roots
        return product(root.T, product(spread, root))

    def linear_start(self, lattice: Lattice, progress: Progress) -> np.ndarray:
        """Prototypes spread over the maps' first two principal components, one deviation out."""
        scatter = self._scatter()
        variances, directions = eigen(scatter, min(2, len(scatter)), progress)
        directions *= np.sign(_peaks(product(directions, self._axes)))
        places = lattice.positions - lattice.positions.mean(axis=0)
        places = ratio(places, np.abs(places).max(axis=0), 0.0)
        if lattice.rows > lattice.columns:  # the first component runs along the longer side
            places = places[:, ::-1]
        return product(places[:, : len(variances)] * np.sqrt(np.maximum(variances, 0)), directions)


def _peaks(rows: np.ndarray) -> np.ndarray:
    return np.take_along_axis(rows, np.abs(rows).argmax(axis=1)[:, None], axis=1)


def _upright(rows: np.ndarray) -> np.ndarray:
    """Eigenvectors with their arbitrary signs fixed."""
    return rows * np.sign(_peaks(rows))

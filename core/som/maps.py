"""Every point correlation map of a field, without holding any.

With Z the cells at unit length, the map of base point i is Z'z_i. So any mean of maps is Z' times
a vector of dates, and that vector stands for it here.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..prepare import FEWEST_DATES
from ..runtime.blocks import BLOCK_VALUES, Block, runs
from ..runtime.linalg import product, ratio
from ..runtime.progress import SILENT, Progress
from ..series import Series
from ..stats.correlation import METHODS, ranks


@dataclass(frozen=True, eq=False)
class CorrelationMaps:
    """`base` holds the base points' series, `target` those they are correlated with."""

    base: Series
    target: Series

    @classmethod
    def of(
        cls, series: Series, method: str = "pearson", lag: int = 0, progress: Progress = SILENT
    ) -> CorrelationMaps:
        """At a positive `lag` the base point leads."""
        require_choice("METHOD", method, METHODS)
        if method == "pearson" and not lag:
            return cls(series, series)
        earlier, later = series.timeline.lagged_rows(lag)
        if len(later) < FEWEST_DATES:
            raise TeleconnectError(
                f"At LAG = {lag} only {len(later)} pairs of dates are left. Use a shorter lag, or "
                "more MONTHS."
            )
        base = _on_rows(series, earlier, method, progress)
        return cls(base, _on_rows(series, later, method, progress) if lag else base)

    @property
    def weights(self) -> np.ndarray:
        """With a mean of 1, which puts errors on the paper's scale."""
        return self.base.weights / self.base.weights.mean()

    def group_means(self, groups: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        """(count, dates): each group of base points' weighted mean map; NaN if it is empty."""
        weights, sums = self.weights, np.zeros((count, self.base.dates))
        for span, block in unit_blocks(self.base, progress):
            sums += group_sums(block.T, groups[span], weights[span], count)
        return ratio(sums, np.bincount(groups, weights, count)[:, None])

    def spans(self, count: int) -> list[slice]:
        """The cells in runs that are short enough to hold `count` maps of."""
        return [
            slice(span.start + run.start, span.start + run.stop)
            for span in self.target.spans
            for run in _runs(span, count)
        ]

    def draw_blocks(self, vectors: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
        """The float32 maps (k, cells) that `vectors` (k, dates) stand for, in `spans(k)`."""
        empty = np.isnan(vectors[:, :1])
        vectors = np.nan_to_num(vectors).astype(np.float32)
        for _, block in _narrow_blocks(self.target, len(vectors), progress):
            yield np.where(empty, np.nan, product(vectors, block)).astype(np.float32, copy=False)

    def draw(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        maps = np.empty((len(vectors), len(self.target.cells)), np.float32)
        for block, span in zip(self.draw_blocks(vectors, progress), self.spans(len(vectors))):
            maps[:, span] = block
        return maps

    def best_units(
        self, prototypes: Iterable[np.ndarray], count: int, progress: Progress
    ) -> np.ndarray:
        """Each base point's nearest prototype. They come as maps, in `spans(count)`."""
        weights = self.weights
        directions: np.ndarray | float = 0.0
        squares: np.ndarray | float = 0.0
        targets = _narrow_blocks(self.target, count, progress.part(0, 0.6))
        for maps, (span, block) in zip(prototypes, targets):
            weighted = maps * weights[span]
            directions = directions + product(weighted, block.T.astype(np.float64))
            squares = squares + np.einsum("ij,ij->i", weighted, maps)
        nearest = Nearest(np.asarray(directions), np.asarray(squares))
        blocks = unit_blocks(self.base, progress.part(0.6, 1))
        return np.concatenate([nearest(block.T, 1.0) for _, block in blocks])


class Nearest:
    """Finds the unit that maximises point . direction - square / 2, which is the nearest one.

    Scores are float32, and close calls are settled in float64, so that the choice does not depend
    on how BLAS rounds. Units that tie there go to the first.
    """

    def __init__(self, directions: np.ndarray, squares: np.ndarray) -> None:
        self._directions, self._halves = directions, squares / 2
        self._single = directions.astype(np.float32)
        self._longest = np.sqrt(np.einsum("ij,ij->i", directions, directions).max())

    def __call__(
        self, points: np.ndarray, longest_point: float, barred: np.ndarray | None = None
    ) -> np.ndarray:
        """`barred` names a unit for each point that it may not choose."""
        return np.concatenate(
            [
                self._best(points[run], longest_point, None if barred is None else barred[run])
                for run in runs(len(points), len(self._halves), BLOCK_VALUES)
            ]
        )

    def _best(
        self, points: np.ndarray, longest_point: float, barred: np.ndarray | None
    ) -> np.ndarray:
        scale = longest_point * self._longest + self._halves.max()
        scores, rows = product(points, self._single.T), np.arange(len(points))
        scores -= self._halves.astype(np.float32)
        if barred is not None:
            scores[rows, barred] = -np.inf
        best = scores.argmax(axis=1)
        top = scores[rows, best]
        scores[rows, best] = -np.inf
        close = np.flatnonzero(top - scores.max(axis=1) <= 2e-6 * scale)
        exact = product(points[close].astype(np.float64), self._directions.T) - self._halves
        if barred is not None:
            exact[np.arange(len(close)), barred[close]] = -np.inf
        best[close] = (exact >= exact.max(axis=1, keepdims=True) - 1e-11 * scale).argmax(axis=1)
        return best


def unit_blocks(series: Series, progress: Progress) -> Iterator[tuple[slice, np.ndarray]]:
    scale = ratio(np.ones(1), np.sqrt(series.squares), 0.0).astype(np.float32)
    for span, block in series.blocks(progress):
        yield span, block * scale[span]


def _runs(span: slice, count: int) -> list[slice]:
    return runs(span.stop - span.start, count, BLOCK_VALUES)


def _narrow_blocks(
    series: Series, count: int, progress: Progress
) -> Iterator[tuple[slice, np.ndarray]]:
    """With few dates a block has very many cells, each of which would get `count` values."""
    for span, block in unit_blocks(series, progress):
        for run in _runs(span, count):
            yield slice(span.start + run.start, span.start + run.stop), block[:, run]


def group_sums(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """(count, columns): the weighted sum of the rows in each group, in float64."""
    from scipy.sparse import csc_matrix

    members = csc_matrix((weights, groups, np.arange(len(groups) + 1)), (count, len(groups)))
    return members @ np.ascontiguousarray(rows, dtype=np.float64)


def _on_rows(series: Series, rows: np.ndarray, method: str, progress: Progress) -> Series:
    blocks = (block.rows(rows) for block in series.gappy_blocks(progress.still()))
    if method == "spearman":
        blocks = (block._replace(values=ranks(block.values)) for block in blocks)
    weights = np.zeros(series.cells.max() + 1)
    weights[series.cells] = series.weights
    return Series.collect(
        map(Block.centred, blocks), series.timeline.take(rows), series.workspace, weights
    )

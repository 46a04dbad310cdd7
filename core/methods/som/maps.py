"""Every point correlation map of a field, without holding any.

With Z the cells at unit length, the map of base point i is Z'z_i. So any mean of maps is Z' times
a vector of dates, and that vector stands for it here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError, listing, require_choice
from ...prepare import FEWEST_DATES
from ...runtime.blocks import BLOCK_VALUES, Centred, RawBlock, chunk_slices
from ...runtime.linalg import product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.stored import Stored
from ...series import Series
from ...stats.correlation import METHODS
from ...stats.ranking import ranks


class Origin(NamedTuple):
    """The series that another was cut from, and the rows that it took."""

    series: Series
    rows: np.ndarray

    @classmethod
    def whole(cls, series: Series) -> Origin:
        """Of a series that was not cut."""
        return cls(series, np.arange(series.date_count))

    def gaps(self, columns: np.ndarray) -> np.ndarray:
        """Flags, (rows, rising `columns`), of what was not observed."""
        return np.hstack(list(self.series.map(partial(_gaps_among, columns))))[self.rows]


def _gaps_among(columns: np.ndarray, block: Stored) -> np.ndarray:
    span, gaps = block.span, block.gaps()
    own = columns[(columns >= span.start) & (columns < span.stop)] - span.start
    return np.zeros((len(block.values), len(own)), bool) if gaps is None else gaps[:, own]


class Part(NamedTuple):
    """One stack at one lag. `span` has its columns in a joined map."""

    series: Series
    lag: int
    span: slice
    origin: Origin

    @property
    def label(self) -> str:
        """Its name for a reader."""
        return f"{self.series.field.name} at lag {self.lag}"


@dataclass(frozen=True, eq=False)
class CorrelationMaps:
    """`base` holds the base points' series, `target` those they are correlated with.

    `origins` has that of the base, and then that of each of the `parts`, as `lags` has their lags.
    There are none if the series are their own.
    `sample_of` is the number of base points, if `base` is only a sample of them.
    """

    base: Series
    target: Series
    origins: Sequence[Origin] = ()
    lags: Sequence[int] = (0,)
    sample_of: int = 0

    @classmethod
    def of(
        cls, series: Series, method: str = "pearson", lag: int = 0, progress: Progress = SILENT
    ) -> CorrelationMaps:
        """The point correlation map of every cell (the paper's section 2.2).

        With zᵢ the centred series of cell i at unit length, base point i's map has the value
        zᵢ(t) · zⱼ(t + lag) at cell j. Gaps have been filled by the series.

        series: (dates, cells), in any units.
        method: 'pearson', or 'spearman' to rank each cell's values first.
        lag: in time steps. At a positive lag the base point leads.

        With each cell as a group of its own, the mean maps are the rows of the correlation matrix:

        >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
        >>> maps = CorrelationMaps.of(Series.from_array(np.column_stack([a, -2 * a, a + b])))
        >>> first = maps.draw(maps.group_means(np.arange(3), 3, SILENT))[0]
        >>> [round(r, 3) for r in first.tolist()]
        [1.0, -1.0, 0.707]
        """
        return cls.side_by_side([series], method, [lag], progress)

    @classmethod
    def side_by_side(
        cls, stacks: Sequence[Series], method: str, lags: Sequence[int], progress: Progress = SILENT
    ) -> CorrelationMaps:
        """Each base point's maps with every stack at every lag, joined (the paper's section 4).

        Each of those parts has the same total weight. All use the base dates that have a partner
        at every lag.

        stacks: on the same dates. The first has the base points.
        """
        require_choice("method", method, METHODS)
        first, timeline = stacks[0], stacks[0].timeline
        partners = np.full((len(lags), len(timeline)), -1)
        for own, (earlier, later) in zip(partners, map(timeline.lagged_rows, lags)):
            own[earlier] = later
        rows = np.flatnonzero((partners >= 0).all(axis=0))
        if len(rows) < FEWEST_DATES and any(lags):
            raise TeleconnectError(
                f"At `lag` = {listing(lags)} only {len(rows)} pairs of dates are left. "
                "Use a shorter lag, or more `months`."
            )
        if len(lags) > 1:
            progress.log(f"Base dates that have every lag: {timeline.take(rows).describe()}.")
        base = _on_rows(first, rows, method, progress)
        origins = [Origin(one, own[rows]) for one in stacks for own in partners]
        members = [
            base
            if one is first and np.array_equal(own, rows)
            else _on_rows(one, own, method, progress)
            for one, own in origins
        ]
        target = Series.side_by_side(members) if len(members) > 1 else members[0]
        return cls(base, target, [Origin(first, rows), *origins], list(lags) * len(stacks))

    @cached_property
    def parts(self) -> list[Part]:
        """What a map is joined from, by stack and then by lag. A plain map has one."""
        members = self.target.members or [self.target]
        ends = np.cumsum([0, *(one.size for one in members)]).tolist()
        origins = self.origins[1:] or map(Origin.whole, members)
        return list(map(Part, members, self.lags, map(slice, ends, ends[1:]), origins))

    @property
    def is_joined(self) -> bool:
        """Whether a map has several parts."""
        return bool(self.target.members)

    def only(self, part: Part) -> CorrelationMaps:
        """The maps of one part, for drawing."""
        return CorrelationMaps(self.base, part.series)

    def gaps(
        self, columns: np.ndarray, targets: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Flags, (dates, rising `columns`), of what was not observed in `base` and in `target`.

        targets: the columns of `target`, if they are not the same.
        """
        targets = columns if targets is None else targets
        pieces = np.split(targets, np.searchsorted(targets, [one.span.stop for one in self.parts]))
        flags = [one.origin.gaps(own - one.span.start) for one, own in zip(self.parts, pieces)]
        base = self.origins[0] if self.origins else Origin.whole(self.base)
        return base.gaps(columns), np.hstack(flags)

    @property
    def weights(self) -> np.ndarray:
        """Of the base points, with a mean of 1."""
        return self.base.weights / self.base.weights.mean()

    @property
    def target_weights(self) -> np.ndarray:
        """Of a map's cells. Their sum is the number of base points, as on the paper's scale."""
        weights = self.target.weights
        return weights / weights.mean() * ((self.sample_of or self.base.size) / self.target.size)

    def group_means(self, groups: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        """Each group's mean map, as the vector of dates Σ wᵢ zᵢ / Σ wᵢ over its base points.

        groups: (base points,), each from 0 to `count` - 1.

        The result is (count, dates), for `draw`; NaN for an empty group.
        """
        weights = self.weights
        sums = self.base.sum(
            lambda b: group_sums(b.unit_columns().T, groups[b.span], weights[b.span], count),
            progress,
        )
        return safe_divide(sums, np.bincount(groups, weights, count)[:, None])

    def _runs(self, count: int, progress: Progress) -> Iterator[tuple[slice, np.ndarray]]:
        """With few dates a block has very many cells, each of which would get `count` values."""
        narrowed = partial(Stored.unit_chunks, width=max(BLOCK_VALUES // count, 1))
        return chain.from_iterable(self.target.map(narrowed, progress))

    def draw_runs(self, vectors: np.ndarray, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The float32 maps that `vectors` (k, dates) stand for: runs of cells, and (k, cells)."""
        empty = np.isnan(vectors[:, 0])
        vectors = np.nan_to_num(vectors).astype(np.float32)
        for span, unit in self._runs(len(vectors), progress):
            maps = product(vectors, unit)
            maps[empty] = np.nan
            yield self.target.cells[span], maps

    def draw_by_cell(self, vectors: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
        """The maps of `vectors` with no NaN as files hold them: (cells, k) for each run."""
        columns = vectors.T.astype(np.float32)
        return (product(unit.T, columns) for _, unit in self._runs(len(vectors), progress))

    def draw(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """The same maps whole, (k, cells)."""
        single = np.nan_to_num(vectors).astype(np.float32)
        maps = self.target.join(lambda block: product(single, block.unit_columns()), progress)
        maps[np.isnan(vectors[:, 0])] = np.nan
        return maps

    def best_units(
        self,
        prototypes: Callable[[list[slice]], Iterable[np.ndarray]],
        count: int,
        progress: Progress,
    ) -> np.ndarray:
        """Each base point's best matching unit, from 0: the prototype nearest to its map.

        For a map c it is the unit u with the least Σ wⱼ (cⱼ - mᵤⱼ)² over the cells j. With equal
        weights that is the Euclidean distance of the paper's section 2.2.

        prototypes: given runs of columns, it gives the maps m, (count, columns), of each.
        """
        nearest = Nearest(*self.directions(prototypes, count, progress.part(0, 0.6)))
        return self.base.join(
            lambda block: nearest(block.unit_columns().T, 1.0), progress.part(0.6, 1)
        )

    def best_units_of(self, vectors: np.ndarray, progress: Progress) -> np.ndarray:
        """`best_units` for the prototypes that `vectors` stand for, drawn where the cells lie."""
        single, weights = vectors.astype(np.float32), self.target_weights

        def moments(block: Stored) -> np.ndarray:
            sums = np.zeros((len(single), single.shape[1] + 1))
            for span, unit in block.unit_chunks(max(BLOCK_VALUES // len(single), 1)):
                sums += np.column_stack(_moments(product(single, unit), weights[span], unit))
            return sums

        sums = self.target.sum(moments, progress.part(0, 0.6))
        nearest = Nearest(np.ascontiguousarray(sums[:, :-1]), sums[:, -1])
        return self.base.join(
            lambda block: nearest(block.unit_columns().T, 1.0), progress.part(0.6, 1)
        )

    def directions(
        self,
        prototypes: Callable[[list[slice]], Iterable[np.ndarray]],
        count: int,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For `Nearest`: each prototype's Σ wⱼ mⱼ zⱼ, (count, dates), and its Σ wⱼ mⱼ²."""
        weights, spans = self.target_weights, [span for span, _ in self._runs(count, SILENT)]
        directions, squares = np.zeros((count, self.base.date_count)), np.zeros(count)
        for maps, (span, unit) in zip(prototypes(spans), self._runs(count, progress)):
            along, own = _moments(maps, weights[span], unit)
            directions += along
            squares += own
        return directions, squares


def _moments(
    maps: np.ndarray, weights: np.ndarray, unit: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    weighted = maps * weights
    return product(weighted, unit.T.astype(np.float64)), np.einsum("ij,ij->i", weighted, maps)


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
                self.best_two(points[run], longest_point, None if barred is None else barred[run])[
                    0
                ]
                for run in chunk_slices(len(points), len(self._halves), BLOCK_VALUES)
            ]
        )

    def best_two(
        self, points: np.ndarray, longest_point: float, barred: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nearest unit and the next, for one run of points. Only the first is settled."""
        scale = longest_point * self._longest + self._halves.max()
        scores, rows = product(points, self._single.T), np.arange(len(points))
        scores -= self._halves.astype(np.float32)
        if barred is not None:
            scores[rows, barred] = -np.inf
        best = scores.argmax(axis=1)
        top = scores[rows, best]
        scores[rows, best] = -np.inf
        first, second = best.copy(), scores.argmax(axis=1)
        close = np.flatnonzero(top - scores[rows, second] <= 2e-6 * scale)
        exact = product(points[close].astype(np.float64), self._directions.T) - self._halves
        if barred is not None:
            exact[np.arange(len(close)), barred[close]] = -np.inf
        best[close] = (exact >= exact.max(axis=1, keepdims=True) - 1e-11 * scale).argmax(axis=1)
        return best, np.where(best == first, second, first)


def group_sums(rows: np.ndarray, groups: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The weighted sum of the rows in each group, (count, columns), in float64.

    rows: (n, columns). groups, weights: (n,), with groups from 0 to `count` - 1.

    >>> group_sums(np.array([[1.0], [2], [3]]), np.array([0, 1, 0]), np.full(3, 2.0), 2).tolist()
    [[8.0], [4.0]]
    """
    from scipy.sparse import csc_matrix

    members = csc_matrix((weights, groups, np.arange(len(groups) + 1)), (count, len(groups)))
    return members @ np.ascontiguousarray(rows, dtype=np.float64)


def _on_rows(series: Series, rows: np.ndarray, method: str, progress: Progress) -> Series:
    if method == "pearson" and len(rows) == series.date_count:
        return series

    def centred(stored: Stored) -> tuple[Centred, None]:
        block = stored.as_observed().rows(rows)
        block = block._replace(values=ranks(block.values)) if method == "spearman" else block
        return block.centred(), None

    return series.derive(centred, series.timeline.take(rows), progress.still())[0] or series

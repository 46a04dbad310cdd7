"""Every point correlation map of a field, without holding any.

Let Z, (dates, cells), be the cells' series, centred and at unit length. The map of base point i is
Zᵀzᵢ. So any mean of maps is Zᵀ times a vector of dates, and that vector stands for the map here.
To *draw* a vector is to work out its map.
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
from ...runtime.blocks import BLOCK_VALUES, Centred, RawBlock
from ...runtime.linalg import product, safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.stored import Stored
from ...series import Series
from ...stats.correlation import METHODS
from ...stats.ranking import ranks
from ...time.wording import lag_words
from ...timeline import Timeline
from .nearest import Nearest, group_sums

# Takes spans of a map's columns, and gives the prototype maps, (units, columns), of each in turn.
PrototypeReader = Callable[[list[slice]], Iterable[np.ndarray]]


class Origin(NamedTuple):
    """The series that another was cut from, and the rows that were taken. It knows the gaps."""

    series: Series
    rows: np.ndarray

    @classmethod
    def uncut(cls, series: Series) -> Origin:
        """The origin of a series that has all its rows."""
        return cls(series, np.arange(series.date_count))

    def gaps(self, columns: np.ndarray) -> np.ndarray:
        """Flag what was not observed in some rising `columns`, as (rows, columns)."""
        pieces = self.series.map(partial(_gaps_among, columns))
        return np.hstack(list(pieces))[self.rows]


def _gaps_among(columns: np.ndarray, block: Stored) -> np.ndarray:
    in_block = (columns >= block.span.start) & (columns < block.span.stop)
    block_columns = columns[in_block] - block.span.start
    gaps = block.gaps()
    if gaps is None:
        return np.zeros((len(block.values), len(block_columns)), bool)
    return gaps[:, block_columns]


class Part(NamedTuple):
    """One stack at one lag. `span` has its columns in a joined map."""

    series: Series
    lag: int
    span: slice
    origin: Origin

    @property
    def label(self) -> str:
        """The part's name for a reader."""
        return f"{self.series.field.name} {self.time_words}"

    @property
    def time_words(self) -> str:
        """When its map is. At a positive lag, the base points come first."""
        return lag_words(-self.lag, self.series.timeline.step.name) or "at the same time"


@dataclass(frozen=True, eq=False)
class CorrelationMaps:
    """The correlation map of each base point, which is worked out only when it is needed.

    base: the base points' series.
    target: the series that they are correlated with, which are a map's cells.
    origins: that of the base, and then that of each of the `parts`; none if no series was cut.
    lags: that of each of the `parts`.
    sample_of: the number of base points, if `base` is only a sample of them.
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
        """Each base point's maps with every stack at every lag, joined.

        The paper's section 4 only suggests this as future work, so the details are ours.

        Each of those parts has the same total weight. All use the base dates that have a partner
        at every lag.

        stacks: on the same dates. The first has the base points.
        """
        require_choice("method", method, METHODS)
        base_stack = stacks[0]
        base_rows, rows_by_lag = _paired_rows(base_stack.timeline, lags)
        if len(lags) > 1:
            base_dates = base_stack.timeline.take(base_rows)
            progress.log(f"Base dates that have every lag: {base_dates.describe()}.")
        base = _cut_and_rank(base_stack, base_rows, method, progress)

        origins = [Origin(base_stack, base_rows)]
        members = []
        for stack in stacks:
            for rows in rows_by_lag:
                origins.append(Origin(stack, rows))
                if stack is base_stack and np.array_equal(rows, base_rows):
                    members.append(base)
                else:
                    members.append(_cut_and_rank(stack, rows, method, progress))
        target = Series.side_by_side(members) if len(members) > 1 else members[0]
        return cls(base, target, origins, list(lags) * len(stacks))

    @cached_property
    def parts(self) -> list[Part]:
        """What a map is joined from, by stack and then by lag. A plain map has one part."""
        members = self.target.members or [self.target]
        origins = self.origins[1:]
        if not origins:
            origins = [Origin.uncut(series) for series in members]
        parts = []
        start = 0
        for series, lag, origin in zip(members, self.lags, origins):
            stop = start + series.size
            parts.append(Part(series, lag, slice(start, stop), origin))
            start = stop
        return parts

    @property
    def is_joined(self) -> bool:
        """Whether a map has several parts."""
        return bool(self.target.members)

    def for_part(self, part: Part) -> CorrelationMaps:
        """The maps of one part alone, for drawing."""
        return CorrelationMaps(self.base, part.series)

    def gaps(
        self, columns: np.ndarray, target_columns: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Flag what was not observed in `base` and in `target`, each as (dates, columns).

        columns: rising columns of `base`.
        target_columns: those of `target`, if they are not the same.
        """
        if target_columns is None:
            target_columns = columns
        part_ends = [part.span.stop for part in self.parts]
        columns_by_part = np.split(target_columns, np.searchsorted(target_columns, part_ends))
        target_gaps = []
        for part, part_columns in zip(self.parts, columns_by_part):
            target_gaps.append(part.origin.gaps(part_columns - part.span.start))
        base_origin = self.origins[0] if self.origins else Origin.uncut(self.base)
        return base_origin.gaps(columns), np.hstack(target_gaps)

    @property
    def weights(self) -> np.ndarray:
        """The base points' weights, scaled to a mean of 1."""
        return self.base.weights / self.base.weights.mean()

    @property
    def target_weights(self) -> np.ndarray:
        """The weights of a map's cells. As in the paper, their sum is the base points' number."""
        base_points = self.sample_of or self.base.size
        weights = self.target.weights
        return weights / weights.mean() * (base_points / self.target.size)

    def group_means(self, groups: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        """Each group's mean map, as the vector of dates Σ wᵢ zᵢ / Σ wᵢ over its base points.

        groups: (base points,), each from 0 to `count` - 1.

        The result is (count, dates), for `draw`; NaN for an empty group.
        """
        weights = self.weights

        def block_sums(block: Stored) -> np.ndarray:
            return group_sums(
                block.unit_columns().T, groups[block.span], weights[block.span], count
            )

        sums = self.base.sum(block_sums, progress)
        group_weights = np.bincount(groups, weights, count)
        return safe_divide(sums, group_weights[:, None])

    def draw(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """The maps that `vectors`, (k, dates), stand for: (k, cells), in float32.

        A vector of NaN gives a map of NaN.
        """
        vectors32 = np.nan_to_num(vectors).astype(np.float32)
        maps = self.target.join(lambda block: product(vectors32, block.unit_columns()), progress)
        maps[np.isnan(vectors[:, 0])] = np.nan
        return maps

    def draw_chunks(self, vectors: np.ndarray, progress: Progress = SILENT) -> Iterator[RawBlock]:
        """The maps of `draw` a chunk at a time: the chunk's cells, and its values, (k, cells)."""
        undefined = np.isnan(vectors[:, 0])
        vectors = np.nan_to_num(vectors).astype(np.float32)
        for span, series in self._target_chunks(len(vectors), progress):
            maps = product(vectors, series)
            maps[undefined] = np.nan
            yield self.target.cells[span], maps

    def draw_by_cell(self, vectors: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
        """The maps of `vectors`, which have no NaN, as files hold them: chunks of (cells, k)."""
        columns = vectors.T.astype(np.float32)
        chunks = self._target_chunks(len(vectors), progress)
        return (product(series.T, columns) for _, series in chunks)

    def _target_chunks(self, count: int, progress: Progress) -> Iterator[tuple[slice, np.ndarray]]:
        """The target's unit series with their spans, in chunks narrow enough for `count` maps.

        With few dates a block has very many cells, each of which would get `count` values.
        """
        chunks_of_block = partial(Stored.unit_chunks, width=_chunk_width(count))
        return chain.from_iterable(self.target.map(chunks_of_block, progress))

    def best_units(self, prototypes: PrototypeReader, count: int, progress: Progress) -> np.ndarray:
        """Each base point's best matching unit, from 0: the prototype nearest to its map.

        For a map c it is the unit u with the least Σ wⱼ (cⱼ - mᵤⱼ)² over the cells j. With equal
        weights that is the Euclidean distance of the paper's section 2.2.

        prototypes: reads the maps m of the `count` units.
        """
        directions, squares = self.directions(prototypes, count, progress.part(0, 0.6))
        return self._nearest_units(Nearest(directions, squares), progress.part(0.6, 1))

    def best_units_of_vectors(self, vectors: np.ndarray, progress: Progress) -> np.ndarray:
        """As `best_units`, for the prototypes that `vectors`, (units, dates), stand for.

        Their maps are drawn where the blocks lie, so that only the sums come back.
        """
        vectors32 = vectors.astype(np.float32)
        weights = self.target_weights
        count, dates = vectors.shape

        def block_sums(block: Stored) -> np.ndarray:
            """The directions, with the squares as one more column."""
            sums = np.zeros((count, dates + 1))
            for span, series in block.unit_chunks(_chunk_width(count)):
                maps = product(vectors32, series)
                sums += np.column_stack(_directions_and_squares(maps, weights[span], series))
            return sums

        sums = self.target.sum(block_sums, progress.part(0, 0.6))
        directions = np.ascontiguousarray(sums[:, :-1])
        squares = sums[:, -1]
        return self._nearest_units(Nearest(directions, squares), progress.part(0.6, 1))

    def directions(
        self, prototypes: PrototypeReader, count: int, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """What `Nearest` needs of each prototype m: Σ wⱼ mⱼ zⱼ, (count, dates), and Σ wⱼ mⱼ².

        The product of the first with a base point's series is Σ wⱼ mⱼ cⱼ, for its map c.
        """
        weights = self.target_weights
        spans = [span for span, _ in self._target_chunks(count, SILENT)]
        directions = np.zeros((count, self.base.date_count))
        squares = np.zeros(count)
        for maps, (span, series) in zip(prototypes(spans), self._target_chunks(count, progress)):
            chunk_directions, chunk_squares = _directions_and_squares(maps, weights[span], series)
            directions += chunk_directions
            squares += chunk_squares
        return directions, squares

    def _nearest_units(self, nearest: Nearest, progress: Progress) -> np.ndarray:
        return self.base.join(lambda block: nearest(block.unit_columns().T, 1.0), progress)


def _chunk_width(map_count: int) -> int:
    return max(BLOCK_VALUES // map_count, 1)


def _directions_and_squares(
    maps: np.ndarray, weights: np.ndarray, series: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Σ wⱼ mⱼ zⱼ and Σ wⱼ mⱼ² for each of the `maps` m, over one chunk of cells."""
    weighted = maps * weights
    directions = product(weighted, series.T.astype(np.float64))
    squares = np.einsum("ij,ij->i", weighted, maps)
    return directions, squares


def _paired_rows(timeline: Timeline, lags: Sequence[int]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rows that have a partner at every lag, and for each lag the rows of those partners."""
    partners = np.full((len(lags), len(timeline)), -1)
    for number, lag in enumerate(lags):
        rows, lagged_rows = timeline.lagged_rows(lag)
        partners[number, rows] = lagged_rows
    base_rows = np.flatnonzero((partners >= 0).all(axis=0))
    if len(base_rows) < FEWEST_DATES and any(lags):
        raise TeleconnectError(
            f"At `lag` = {listing(lags)} only {len(base_rows)} pairs of dates are left. "
            "Use a shorter lag, or more `months`."
        )
    return base_rows, [at_lag[base_rows] for at_lag in partners]


def _cut_and_rank(series: Series, rows: np.ndarray, method: str, progress: Progress) -> Series:
    """The series on some of its rows, ranked if the method is 'spearman', and centred again."""
    if method == "pearson" and len(rows) == series.date_count:
        return series

    def cut_block(stored: Stored) -> tuple[Centred, None]:
        block = stored.as_observed().rows(rows)
        if method == "spearman":
            block = block._replace(values=ranks(block.values))
        return block.centred(), None

    derived = series.derive(cut_block, series.timeline.take(rows), progress.still())[0]
    return derived or series

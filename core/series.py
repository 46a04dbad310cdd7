"""A prepared field, stored so that a method can pass over it many times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from .decomposition.refilling import Filling, GapNotes
from .errors import TeleconnectError
from .field import ArraySource, Field, on_common_dates, positive_weights
from .prepare import Preparation
from .runtime.blocks import Blocks, Centred
from .runtime.linalg import column_squares, product
from .runtime.progress import SILENT, Progress
from .runtime.stored import Stored
from .runtime.workspace import Fetch, Workspace
from .timeline import Timeline

__all__ = ["Copy", "Series", "Stored"]
T = TypeVar("T")
_MOST_BITS = 30  # columns between 1e-9 and 1e9 long are stored as they are


class Copy(NamedTuple):
    """A series that is some `rows` of its `origin`, `lag` steps before its own dates.

    `means` is what centring took from each of its columns, in the field's units.
    """

    origin: Series
    lag: int
    rows: np.ndarray
    means: np.ndarray


@dataclass(frozen=True, eq=False)
class Series(Blocks[Stored]):
    """X, (dates, columns): the analysed cells of a `field`, or of several `members` side by side.

    cells: each column's number in its flattened grid.
    weights: w, each column's area, or 1.
    scales: what each column is divided by in store: 1, unless float32 could not hold its products.
    squares: each column's sum of squares, as stored.
    filling: how its gaps were filled; None if none were.
    copy: what it is a lagged copy of, if it is one.
    """

    field: Field
    timeline: Timeline
    cells: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    _parts: list[tuple[int, Fetch, Fetch | None]]
    members: Sequence[Series] = ()
    filling: Filling | None = None
    copy: Copy | None = None

    @classmethod
    def from_array(
        cls,
        values: np.ndarray,
        timeline: Timeline | None = None,
        preparation: Preparation | None = None,
        weights: np.ndarray | None = None,
        workspace: Workspace | None = None,
        width: int | None = None,
    ) -> Series:
        """Prepare and store an array, and fill its gaps.

        values: (dates, cells) or (dates, rows, columns), with NaN in gaps.
        timeline: its dates. Without one it is undated.
        preparation: by default, cells are only centred.
        weights: each cell's area in any unit, broadcast to the shape of a map. By default 1.
        workspace, width: where to keep the blocks, and how many cells each has.

        >>> series = Series.from_array(np.array([[1.0, 5, 0], [2, 5, 0], [6, 5, 3]]))
        >>> series.cells.tolist(), series.column(0).tolist()
        ([0, 2], [-2.0, -1.0, 3.0])
        """
        timeline = Timeline.undated(len(values)) if timeline is None else timeline
        if len(timeline) != len(values):
            raise TeleconnectError(f"There are {len(timeline)} dates for {len(values)} steps.")
        source = ArraySource(values, timeline, width=width)
        weigh = None if weights is None else partial(_cell_weights, weights, values)
        settings = preparation or Preparation("none")
        return cls.of(Field(source, settings, None, weigh, workspace or Workspace()))

    @classmethod
    def of(cls, field: Field, copies: int = 1) -> Series:
        """Read and store a field, and fill its gaps.

        `copies` is how many series of this size a method will store.
        """
        series, notes = cls._unfilled(field, copies)
        return series._filled(notes)

    @classmethod
    def _unfilled(cls, field: Field, copies: int = 1) -> tuple[Series, GapNotes]:
        field.workspace.expect(copies * 4 * field.size * len(field.source.timeline))
        notes = GapNotes(field)
        return cls.collect(field, field.timeline, notes.blocks()), notes

    def _filled(self, notes: GapNotes) -> Series:
        """This uses up the series: blocks are replaced one by one, so memory never holds both."""
        if (learned := notes.learned_from(self)) is None:
            return self
        shifts, squares, keep = [], self.squares.copy(), self.field.workspace.keep
        for number, block in enumerate(self.map(lambda block: block, self.field.progress.still())):
            if learned.count and block.packed_gaps is not None:
                values, shift = notes.fill_next(block, learned)
                shifts.append((block.span, keep(shift)))
                squares[block.span] = column_squares(values)
                kept = keep(values.astype(np.float32))
                self._parts[number] = len(block.cells), kept, block.packed_gaps
        return replace(self, squares=squares, filling=Filling(learned, shifts))

    @classmethod
    def together(cls, fields: Sequence[Field], progress: Progress = SILENT) -> list[Series]:
        """Fields on their common dates. A date that one finds wholly empty is dropped from all."""
        sources = on_common_dates([field.source for field in fields], progress)
        return cls.row_by_row([replace(f, source=s) for f, s in zip(fields, sources)], progress)

    @classmethod
    def row_by_row(cls, fields: Sequence[Field], progress: Progress = SILENT) -> list[Series]:
        """The same for fields whose rows already go together, whatever their dates."""
        sources = [field.source for field in fields]
        while True:
            loaded = [
                cls._unfilled(replace(one, source=source, progress=progress.share(n, len(fields))))
                for n, (one, source) in enumerate(zip(fields, sources))
            ]
            filled = [np.flatnonzero(series.field.rows) for series, _ in loaded]
            shared = reduce(np.intersect1d, filled)
            if all(len(rows) == len(shared) for rows in filled):
                return [series._filled(notes) for series, notes in loaded]
            dropped = len(sources[0].timeline) - len(shared)
            progress.log(f"{dropped} dates are empty in an input and are dropped from all.")
            sources = [source.take(shared) for source in sources]

    @classmethod
    def collect(cls, field: Field, timeline: Timeline, blocks: Iterable[Centred]) -> Series:
        """Store centred `blocks` of a field's cells, on the dates of `timeline`."""
        columns, parts, keep = [], [], field.workspace.keep
        for cells, values, gaps, squares in blocks:
            exponents = np.frexp(squares)[1] // 2  # dividing by a power of two changes no digit
            scales = np.ldexp(1.0, np.where(np.abs(exponents) > _MOST_BITS, exponents, 0))
            stored = keep((values if (scales == 1).all() else values / scales).astype(np.float32))
            parts.append((len(cells), stored, None if gaps is None else keep(np.packbits(gaps, 0))))
            columns.append((cells, scales, squares / scales**2))
        cells, scales, squares = map(np.concatenate, zip(*columns))
        return cls(field, timeline, cells, field.weights[cells], scales, squares, parts)

    @classmethod
    def side_by_side(cls, members: Sequence[Series]) -> Series:
        """Series on the same dates as one, in which each has the same total weight."""
        columns = [(s.cells, s.weights / s.weights.sum(), s.scales, s.squares) for s in members]
        cells, weights, scales, squares = map(np.concatenate, zip(*columns))
        first, parts = members[0], [part for one in members for part in one._parts]
        return cls(first.field, first.timeline, cells, weights, scales, squares, parts, members)

    @property
    def size(self) -> int:
        """The number of columns."""
        return len(self.cells)

    @property
    def date_count(self) -> int:
        """The number of rows."""
        return len(self.timeline)

    @property
    def has_gaps(self) -> bool:
        """Whether any block may have values that were not observed."""
        return any(gaps is not None for _, _, gaps in self._parts)

    @cached_property
    def shares(self) -> np.ndarray:
        """Weights for the stored columns that make the field's variance 1, which float32 holds."""
        weights = self.weights * self.scales**2
        return weights / (weights * self.squares).sum()

    def map(self, function: Callable[[Stored], T], progress: Progress = SILENT) -> Iterator[T]:
        """`function` of each block, in the order of the columns."""
        span = slice(0, 0)
        for width, values, gaps in progress.each(self._parts):
            span = slice(span.stop, span.stop + width)
            own = self.cells[span], self.scales[span], self.squares[span]
            yield function(Stored(span, values(), gaps, *own))

    def project(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """vectors @ X as stored: (k, dates) gives (k, columns), in float32."""
        return self.join(partial(_projected, vectors.astype(np.float32)), progress)

    def column(self, column: int) -> np.ndarray:
        """One column's centred values, (dates,), in the field's units."""
        values = np.hstack(list(self.map(lambda block: block.among(np.array([column]))[1])))
        return values[:, 0] * self.scales[column]


def _projected(vectors: np.ndarray, block: Stored) -> np.ndarray:
    if len(vectors) > 2:
        return product(vectors, block.values)
    return np.array([product(vector, block.values) for vector in vectors])  # faster for so few


def _cell_weights(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    try:
        full = np.broadcast_to(np.asarray(weights, float), values.shape[1:])
    except ValueError:
        raise TeleconnectError(
            f"`weights` has the shape {np.shape(weights)}, and a map {values.shape[1:]}. "
            "Give one for each cell, or a column with one for each row."
        ) from None
    if np.isnan(full).any():  # a cell with no data needs no weight
        full = np.where(np.ma.filled(np.isnan(values), True).all(axis=0), 0, full)
    return positive_weights(full.ravel())

"""A prepared field, stored so that a method can pass over it many times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .errors import TeleconnectError, require_kind
from .field import ArraySource, Field, on_common_dates, positive_weights
from .gaps.refilling import Filling, GapNotes, Note, note_gaps
from .prepare import Fitted, Preparation
from .runtime.blocks import Blocks, Centred, join_arrays
from .runtime.linalg import product
from .runtime.progress import SILENT, Progress
from .runtime.store import BlockAndSummary, BlockStore, LocalStore
from .runtime.stored import PackedBlock, Stored
from .runtime.workspace import Workspace
from .timeline import Timeline, require_timeline

T = TypeVar("T")
_FEW_VECTORS = 2  # so few are projected faster one at a time than as a matrix


class LaggedCopy(NamedTuple):
    """Describes a series that is a lagged copy of another, its `origin`.

    lag: how many steps its values come before its dates.
    rows: the origin's rows that it holds.
    means: what centring on those rows removed from each column, in the field's units.
    """

    origin: Series
    lag: int
    rows: np.ndarray
    means: np.ndarray


@dataclass(frozen=True, eq=False)
class Series(Blocks[Stored]):
    """X, (dates, columns): the analysed cells of a `field`, or of several `members` side by side.

    Each column is centred, and its gaps are filled. Start with `from_array` or `of`.

    weights: w, each column's area, or 1.
    store: holds the blocks, in this process or on other machines.
    filling: how its gaps were filled; None if none were.
    copy: what it is a lagged copy of, if it is one.
    """

    field: Field
    timeline: Timeline
    weights: np.ndarray
    store: BlockStore
    members: Sequence[Series] = ()
    filling: Filling | None = None
    copy: LaggedCopy | None = None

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
        values = as_numeric_array(values)
        if timeline is None:
            timeline = Timeline.undated(len(values))
        require_timeline(timeline)
        if len(timeline) != len(values):
            raise TeleconnectError(f"There are {len(timeline)} dates for {len(values)} steps.")
        if not preparation:
            preparation = Preparation("none")
        example = "one such as Preparation('anomalies')"
        require_kind("preparation", preparation, Preparation, example)
        if not workspace:
            workspace = Workspace()
        source = ArraySource(values, timeline, width=width)
        weigh = None if weights is None else partial(_cell_weights, weights, values)
        return cls.of(Field(source, preparation, weigh=weigh, workspace=workspace))

    @classmethod
    def of(cls, field: Field, copies: int = 1) -> Series:
        """Read and store a field, and fill its gaps.

        copies: how many series of this size a method will store, so that a run for which there
            is no room is refused at the start.
        """
        series, gap_notes = cls._read(field, copies)
        return series._fill_gaps(gap_notes)

    @classmethod
    def together(cls, fields: Sequence[Field], progress: Progress = SILENT) -> list[Series]:
        """Store fields on their common dates. A date that is empty in one is dropped from all."""
        sources = on_common_dates([field.source for field in fields], progress)
        aligned = [replace(field, source=source) for field, source in zip(fields, sources)]
        return cls.row_by_row(aligned, progress)

    @classmethod
    def row_by_row(cls, fields: Sequence[Field], progress: Progress = SILENT) -> list[Series]:
        """As `together`, for fields whose rows are already paired, whatever their dates.

        If a row has to be dropped, all are read again, as their preparation depends on the dates.
        """
        while True:
            unfilled = [
                cls._read(replace(field, progress=progress.share(number, len(fields))))
                for number, field in enumerate(fields)
            ]
            rows_with_data = [np.flatnonzero(series.field.rows) for series, _ in unfilled]
            shared_rows = reduce(np.intersect1d, rows_with_data)
            if all(len(rows) == len(shared_rows) for rows in rows_with_data):
                return [series._fill_gaps(gap_notes) for series, gap_notes in unfilled]
            dropped = len(fields[0].source.timeline) - len(shared_rows)
            progress.log(f"{dropped} dates are empty in an input and are dropped from all.")
            fields = [replace(field, source=field.source.take(shared_rows)) for field in fields]

    @classmethod
    def collect(cls, field: Field, timeline: Timeline, blocks: Iterable[Centred]) -> Series:
        """Store centred `blocks` of a field's cells in this process, on the dates of `timeline`.

        There must be at least one block. Gaps are not filled.
        """
        packed = ((block, None) for block in map(PackedBlock.of, blocks))
        store, _ = LocalStore.collect(packed, field.workspace)
        if store is None:
            raise ValueError("A series needs at least one block.")
        return cls._from_store(field, timeline, store)

    @classmethod
    def side_by_side(cls, members: Sequence[Series]) -> Series:
        """Join series on the same dates into one, in which each has the same total weight."""
        first, *others = members
        weights = np.concatenate([member.weights / member.weights.sum() for member in members])
        store = first.store.followed_by([member.store for member in others])
        return cls(first.field, first.timeline, weights, store, members)

    @classmethod
    def _from_store(cls, field: Field, timeline: Timeline, store: BlockStore) -> Series:
        return cls(field, timeline, field.weights[store.layout.cells], store)

    @classmethod
    def _read(cls, field: Field, copies: int = 1) -> tuple[Series, GapNotes]:
        """Store a field with zero in its gaps, and note what is needed to fill them."""
        store, block_notes = field.store(_pack_and_note, copies)
        gap_notes = GapNotes(field)
        for note in block_notes:
            gap_notes.add(note)
        return cls._from_store(field, field.timeline, store), gap_notes

    def _fill_gaps(self, gap_notes: GapNotes) -> Series:
        """Fill the gaps from the series' own modes, if that helps. This series is used up."""
        learned = gap_notes.learn_modes(self)
        if learned is None:
            self.store.discard_fill_arrays()
            return self
        if learned.count == 0:  # no mode beats the zero anomaly that the gaps already hold
            self.store.discard_fill_arrays()
            return replace(self, filling=Filling(learned, []))
        fill = gap_notes.fill_function(learned)
        store, shifts = self.store.fill_gaps(fill, self.field.progress.still())
        return replace(self, store=store, filling=Filling(learned, shifts))

    def derive(
        self,
        function: Callable[[Stored], tuple[Centred, T]],
        timeline: Timeline,
        progress: Progress = SILENT,
    ) -> tuple[Series | None, list[T]]:
        """Make another series from this one, block by block, and store it in the same place.

        function: gives the new block, on the dates of `timeline`, and a small summary of it.

        Returns the series, or None if no cell remains, and the summary of each of its blocks. New
        blocks with no cells are left out.
        """
        store, summaries = self.store.derive(partial(_pack_unless_empty, function), progress)
        if store is None:
            return None, []
        series = self._from_store(self.field, timeline, store)
        return series, list(chain.from_iterable(summaries))

    def renamed(self, name: str) -> Series:
        """Give a series of an array a `name` for messages. Any other keeps that of its source."""
        source = self.field.source
        if not isinstance(source, ArraySource):
            return self
        field = replace(self.field, source=replace(source, name=name))
        return replace(self, field=field)

    @property
    def size(self) -> int:
        """The number of columns."""
        return self.store.size

    @property
    def date_count(self) -> int:
        """The number of rows."""
        return len(self.timeline)

    @property
    def cells(self) -> np.ndarray:
        """Each column's number in its flattened grid."""
        return self.store.layout.cells

    @property
    def scales(self) -> np.ndarray:
        """What each column is divided by in store: 1, unless its products would not fit float32."""
        return self.store.layout.scales

    @property
    def squares(self) -> np.ndarray:
        """Each column's sum of squares, as it is stored."""
        return self.store.layout.squares

    @property
    def has_gaps(self) -> bool:
        """Whether any block may have values that were not observed."""
        return any(self.store.layout.has_gaps)

    @cached_property
    def shares(self) -> np.ndarray:
        """Weights for the stored columns under which the total sum of squares is 1.

        A weighted sum of squares is then a share of the field's variance, which float32 can hold.
        """
        weights = self.weights * self.scales**2
        return weights / (weights * self.squares).sum()

    def map(self, function: Callable[[Stored], T], progress: Progress = SILENT) -> Iterator[T]:
        """Apply `function` to each block, in the order of the columns."""
        return self.store.map(function, progress)

    def sum(
        self, function: Callable[[Stored], np.ndarray], progress: Progress = SILENT
    ) -> np.ndarray:
        """The sum of `function` over the blocks, in float64, taken where they lie."""
        return self.store.sum(function, progress)

    def sum_among(
        self,
        columns: np.ndarray,
        function: Callable[[Stored], np.ndarray],
        progress: Progress = SILENT,
    ) -> np.ndarray:
        """As `sum`, over only the blocks that hold any of one or more `columns`."""
        block_ends = np.cumsum(self.store.layout.widths)
        block_numbers = np.unique(np.searchsorted(block_ends, columns, side="right"))
        return self.store.sum_over(block_numbers.tolist(), function, progress)

    def join_and_sum(
        self,
        function: Callable[[Stored], tuple[np.ndarray, np.ndarray]],
        progress: Progress = SILENT,
    ) -> tuple[np.ndarray, np.ndarray]:
        """In one pass, `join` the first results of a `function` and `sum` the second."""
        pieces, total = self.store.map_and_sum(function, progress)
        return join_arrays(pieces, self.size), total

    def project(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """vectors @ X, with X as it is stored: (k, dates) gives (k, columns), in float32."""
        return self.join(partial(_project_block, vectors.astype(np.float32)), progress)

    def column(self, column: int) -> np.ndarray:
        """One column's centred values, (dates,), in the field's units."""
        columns = np.array([column])
        stored_values = self.sum_among(columns, partial(_sum_columns, columns))
        return stored_values * self.scales[column]


def as_numeric_array(values: Any) -> np.ndarray:
    """Turn a caller's `values` into an array, and refuse anything but numbers along some axis."""
    message = "Give `values` as an array of numbers, with dates along its first axis."
    try:
        array = np.asanyarray(values)
    except ValueError:  # rows of unequal lengths
        raise TeleconnectError(message) from None
    if array.dtype.kind not in "fiub" or array.ndim == 0 or array.size == 0:
        raise TeleconnectError(message)
    return array


def _pack_and_note(fitted: Fitted) -> BlockAndSummary[Note]:
    block, fill_arrays, note = note_gaps(fitted)
    return PackedBlock.of(block, fill_arrays), note


def _pack_unless_empty(
    function: Callable[[Stored], tuple[Centred, T]], block: Stored
) -> BlockAndSummary[list[T]]:
    """Pack what `function` makes of a block. The list holds its summary, if it is to be stored."""
    new_block, summary = function(block)
    if len(new_block.cells) == 0:
        return None, []
    return PackedBlock.of(new_block), [summary]


def _sum_columns(columns: np.ndarray, block: Stored) -> np.ndarray:
    _, values = block.select_columns(columns)
    return values.sum(axis=1)


def _project_block(vectors: np.ndarray, block: Stored) -> np.ndarray:
    if len(vectors) > _FEW_VECTORS:
        return product(vectors, block.values)
    return np.array([product(vector, block.values) for vector in vectors])


def _cell_weights(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Broadcast a caller's `weights` to a map of `values`, and flatten and check them."""
    map_shape = values.shape[1:]
    try:
        weight_map = np.broadcast_to(np.asarray(weights, float), map_shape)
    except ValueError:
        raise TeleconnectError(
            f"`weights` has the shape {np.shape(weights)}, and a map {map_shape}. "
            "Give one for each cell, or a column with one for each row."
        ) from None
    if np.isnan(weight_map).any():  # a cell with no data needs no weight
        has_no_data = np.ma.filled(np.isnan(values), True).all(axis=0)
        weight_map = np.where(has_no_data, 0, weight_map)
    return positive_weights(weight_map.ravel())

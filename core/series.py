"""A prepared field, stored so that a method can pass over it many times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import accumulate, chain, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .decomposition.refilling import Filling, GapNotes, Note, noted
from .errors import TeleconnectError, require_kind
from .field import ArraySource, Field, on_common_dates, positive_weights
from .prepare import Fitted, Preparation
from .runtime.blocks import Blocks, Centred, joined
from .runtime.distributed import Remote
from .runtime.linalg import column_squares, product
from .runtime.progress import SILENT, Progress
from .runtime.stored import Kept, Outline, Stored
from .runtime.workspace import Fetch, Workspace
from .timeline import Timeline, require_timeline

__all__ = ["Copy", "Series", "Stored"]
T = TypeVar("T")


class Copy(NamedTuple):
    """A series that is some `rows` of its `origin`, `lag` steps before its own dates.

    `means` is what centring took from each of its columns, in the field's units.
    """

    origin: Series
    lag: int
    rows: np.ndarray
    means: np.ndarray


class _Part(NamedTuple):
    """A block's number of columns, and its values and packed gaps if they lie here."""

    width: int
    has_gaps: bool
    values: Fetch | None = None
    gaps: Fetch | None = None


@dataclass(frozen=True, eq=False)
class Series(Blocks[Stored]):
    """X, (dates, columns): the analysed cells of a `field`, or of several `members` side by side.

    cells: each column's number in its flattened grid.
    weights: w, each column's area, or 1.
    scales: what each column is divided by in store: 1, unless float32 could not hold its products.
    squares: each column's sum of squares, as stored.
    filling: how its gaps were filled; None if none were.
    copy: what it is a lagged copy of, if it is one.
    remote: its blocks as `Kept`, if they lie on other machines.
    """

    field: Field
    timeline: Timeline
    cells: np.ndarray
    weights: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    _parts: list[_Part]
    members: Sequence[Series] = ()
    filling: Filling | None = None
    copy: Copy | None = None
    remote: Remote | None = None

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
        values = numbers_in(values)
        timeline = Timeline.undated(len(values)) if timeline is None else timeline
        require_timeline(timeline)
        if len(timeline) != len(values):
            raise TeleconnectError(f"There are {len(timeline)} dates for {len(values)} steps.")
        source = ArraySource(values, timeline, width=width)
        weigh = None if weights is None else partial(_cell_weights, weights, values)
        settings = preparation or Preparation("none")
        require_kind("preparation", settings, Preparation, "one such as Preparation('anomalies')")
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
        notes = GapNotes(field)
        if not (found := field.fitted_remotely(_kept_and_noted)):
            field.workspace.expect(copies * 4 * field.size * len(field.source.timeline))
            return cls.collect(field, field.timeline, notes.blocks()), notes
        for _, note in found[1]:
            notes.add(note)
        return cls._outlined(field, field.timeline, [one for one, _ in found[1]], found[0]), notes

    def _filled(self, notes: GapNotes) -> Series:
        """This uses up the series: blocks are replaced one by one, so memory never holds both."""
        if (learned := notes.learned_from(self)) is None:
            return self
        if not learned.count:
            return replace(self, filling=Filling(learned, []))
        shifts: list[tuple[slice, Fetch]] = []
        squares, fill = self.squares.copy(), notes.filling(learned)
        if self.remote:
            remote = self.remote.then(partial(_refilled, fill)).kept()
            squares = np.concatenate(remote.then(attrgetter("squares")).results())
            for number, (span, part) in enumerate(zip(self._spans, self._parts)):
                if part.has_gaps:
                    shifts.append((span, partial(_shift, remote.only([number]))))
            return replace(self, squares=squares, filling=Filling(learned, shifts), remote=remote)
        keep = self.field.workspace.keep
        for number, block in enumerate(self.map(lambda block: block, self.field.progress.still())):
            if block.packed_gaps is not None:
                values, shift = fill(block, [fetch() for fetch in notes.fits.popleft()])
                shifts.append((block.span, keep(shift)))
                squares[block.span] = column_squares(values)
                kept = keep(values.astype(np.float32))
                self._parts[number] = self._parts[number]._replace(values=kept)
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
        outlines, parts, keep = [], [], field.workspace.keep
        for one in map(Kept.of, blocks):
            gaps = None if one.packed_gaps is None else keep(one.packed_gaps)
            parts.append(_Part(len(one.cells), gaps is not None, keep(one.values), gaps))
            outlines.append(one.outline())
        return replace(cls._outlined(field, timeline, outlines), _parts=parts)

    @classmethod
    def _outlined(
        cls,
        field: Field,
        timeline: Timeline,
        outlines: Sequence[Outline],
        remote: Remote | None = None,
    ) -> Series:
        cells, scales, squares = map(np.concatenate, list(zip(*outlines))[:3])
        parts, weights = [_Part(len(one.cells), one.has_gaps) for one in outlines], field.weights
        return cls(field, timeline, cells, weights[cells], scales, squares, parts, remote=remote)

    def remade(
        self,
        function: Callable[[Stored], tuple[Centred, T]],
        timeline: Timeline,
        progress: Progress = SILENT,
    ) -> tuple[Series | None, list[T]]:
        """Another series, stored where this one is; None if no cell is left.

        `function` gives each new block, on the `timeline`, and anything small to go with it.
        """
        if self.remote:
            made = self._remotely(self.remote, partial(_kept_with, function)).kept()
            found = made.then(lambda pair: (pair[0].outline(), pair[1])).results()
            full = [number for number, (outline, _) in enumerate(found) if len(outline.cells)]
            outlines, extras = ([found[number][side] for number in full] for side in (0, 1))
            remote = made.only(full).then(itemgetter(0))
            return self._outlined(self.field, timeline, outlines, remote) if full else None, extras
        extras = []

        def blocks() -> Iterator[Centred]:
            for block, extra in self.map(function, progress):
                if len(block.cells):
                    extras.append(extra)
                    yield block

        new = blocks()
        first = list(islice(new, 1))
        return self.collect(self.field, timeline, chain(first, new)) if first else None, extras

    @classmethod
    def side_by_side(cls, members: Sequence[Series]) -> Series:
        """Series on the same dates as one, in which each has the same total weight."""
        columns = [(s.cells, s.weights / s.weights.sum(), s.scales, s.squares) for s in members]
        cells, weights, scales, squares = map(np.concatenate, zip(*columns))
        first, parts = members[0], [part for one in members for part in one._parts]
        whole = cls(first.field, first.timeline, cells, weights, scales, squares, parts, members)
        others = [one.remote for one in members[1:]]
        return replace(whole, remote=first.remote and first.remote.followed_by(others))

    def renamed(self, name: str) -> Series:
        """For messages, if it comes from an array."""
        if not isinstance(source := self.field.source, ArraySource):
            return self
        return replace(self, field=replace(self.field, source=replace(source, name=name)))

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
        return any(part.has_gaps for part in self._parts)

    @cached_property
    def shares(self) -> np.ndarray:
        """Weights for the stored columns that make the field's variance 1, which float32 holds."""
        weights = self.weights * self.scales**2
        return weights / (weights * self.squares).sum()

    def map(self, function: Callable[[Stored], T], progress: Progress = SILENT) -> Iterator[T]:
        """`function` of each block, in the order of the columns."""
        if self.remote:
            yield from self._remotely(self.remote, function).results()
            return
        for span, part in zip(self._spans, progress.each(self._parts)):
            own = self.cells[span], self.scales[span], self.squares[span]
            yield function(Stored(span, part.values(), part.gaps, *own))  # type: ignore[misc]

    def sum(
        self, function: Callable[[Stored], np.ndarray], progress: Progress = SILENT
    ) -> np.ndarray:
        """The sum of `function` over the blocks, in float64, taken where they lie."""
        if self.remote:
            return self._remotely(self.remote, function).total()
        return super().sum(function, progress)

    def sum_among(
        self,
        columns: np.ndarray,
        function: Callable[[Stored], np.ndarray],
        progress: Progress = SILENT,
    ) -> np.ndarray:
        """As `sum`, for a `function` that gives zero for a block with none of these `columns`."""
        if not self.remote:
            return self.sum(function, progress)
        needed = np.unique(np.searchsorted([span.stop for span in self._spans], columns, "right"))
        return self._remotely(self.remote, function).only(needed.tolist()).total()

    def join_and_sum(
        self,
        function: Callable[[Stored], tuple[np.ndarray, np.ndarray]],
        progress: Progress = SILENT,
    ) -> tuple[np.ndarray, np.ndarray]:
        """In one pass, `join` of the first results of a `function` and `sum` of the second."""
        if self.remote:
            made = self._remotely(self.remote, function).kept()
            pieces = made.then(itemgetter(0)).results()
            return joined(pieces, self.size), made.then(itemgetter(1)).total()
        pieces, total = [], np.zeros(())
        for piece, term in self.map(function, progress):
            pieces.append(piece)
            total = total + term
        return joined(pieces, self.size), total

    @property
    def _spans(self) -> list[slice]:
        ends = list(accumulate(part.width for part in self._parts))
        return list(map(slice, [0, *ends], ends))

    def _remotely(self, remote: Remote, function: Callable[[Stored], Any]) -> Remote:
        return remote.then(lambda kept, span: function(kept.at(span)), self._spans)

    def project(self, vectors: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """vectors @ X as stored: (k, dates) gives (k, columns), in float32."""
        return self.join(partial(_projected, vectors.astype(np.float32)), progress)

    def column(self, column: int) -> np.ndarray:
        """One column's centred values, (dates,), in the field's units."""
        own = np.array([column])
        return (
            self.sum_among(own, lambda block: block.among(own)[1].sum(axis=1)) * self.scales[column]
        )


def numbers_in(values: Any) -> np.ndarray:
    """A caller's `values` as an array with dates along its first axis."""
    try:
        array = np.asanyarray(values)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "fiub" or not array.ndim or not array.size:
        raise TeleconnectError(
            "Give `values` as an array of numbers, with dates along its first axis."
        )
    return array


def _kept_and_noted(fitted: Fitted) -> tuple[Kept, tuple[Outline, Note]]:
    block, parts, note = noted(fitted)
    kept = Kept.of(block)._replace(beside=parts)
    return kept, (kept.outline(), note)


def _kept_with(function: Callable[[Stored], tuple[Centred, T]], block: Stored) -> tuple[Kept, T]:
    made, extra = function(block)
    return Kept.of(made), extra


def _refilled(fill: Callable[..., tuple[np.ndarray, np.ndarray]], kept: Kept) -> Kept:
    if kept.packed_gaps is None:
        return kept
    values, shift = fill(kept.at(slice(0, len(kept.cells))), kept.beside)
    squares = column_squares(values)
    return kept._replace(values=values.astype(np.float32), squares=squares, beside=[shift])


def _shift(block: Remote) -> np.ndarray:
    return block.then(lambda kept: kept.beside[0]).results()[0]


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

"""The reader and the store for blocks that lie on other machines.

`core` says what to do with each block, and never where or when. That is left to a `Remote`, which
`api` implements with Dask.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any, Protocol, TypeVar

import numpy as np

from .blocks import RawBlock
from .linalg import column_squares
from .progress import SILENT, Progress
from .reader import BlockReader, LocalReader, dates_with_values, on_dates
from .store import BlockAndSummary, BlockStore, Fill, Shifts
from .stored import Layout, PackedBlock, Stored
from .workspace import Workspace

P = TypeVar("P")
T = TypeVar("T")
_PROBE_CELLS = 2048  # how many cells are looked at first, for the dates that have data


class Remote(Protocol):
    """Items on other machines, in the order of their cells. Functions sent to them must pickle."""

    def then(self, function: Callable[..., Any], *per_item: Sequence[Any]) -> Remote:
        """`function` of each item, to be worked out when it is needed.

        It is given the item, and then the item's entry in each list of `per_item`.
        """

    def persist(self) -> Remote:
        """Work the items out once, and leave them there for many passes."""

    def only(self, numbers: Sequence[int]) -> Remote:
        """The items with these `numbers`, counted from 0."""

    def followed_by(self, others: Sequence[Any]) -> Remote:
        """These items, and then those of `others` of the same class."""

    def results(self) -> list[Any]:
        """Bring the items to this process."""

    def total(self) -> np.ndarray:
        """Add the items up in float64 where they lie, and bring only the sum."""


def remote_blocks(source: Any, keep: np.ndarray | None) -> Remote | None:
    """A source's raw blocks of the cells flagged in `keep`; None if it lies in this process."""
    if not hasattr(source, "remote"):
        return None
    return source.remote(keep)


def reader_for(
    source: Any, keep: np.ndarray | None, workspace: Workspace, progress: Progress
) -> BlockReader:
    """Choose the reader that suits a `field.Source`. The stores made from it follow suit."""
    blocks = remote_blocks(source, keep)
    if blocks is None:
        return LocalReader(source, keep, workspace, progress)
    return DistributedReader(source, keep, workspace, progress, blocks)


class DistributedReader(BlockReader):
    """Reads a source whose raw `blocks` lie on other machines."""

    def __init__(
        self,
        source: Any,
        keep: np.ndarray | None,
        workspace: Workspace,
        progress: Progress,
        blocks: Remote,
    ) -> None:
        super().__init__(source, keep, workspace, progress)
        self._blocks = blocks

    def dates_with_data(self) -> np.ndarray:
        """Look at a few cells first, and at all of them only if a date is empty there."""
        probe = remote_blocks(self._source, self._middle_cells())
        if probe is None:
            probe = self._blocks
        has_data = probe.then(dates_with_values).total() > 0
        if has_data.all():
            return has_data
        return self._blocks.then(dates_with_values).total() > 0

    def _middle_cells(self) -> np.ndarray:
        """Flag some chosen cells in the middle of the grid, as the first may all be ice or land."""
        grid_size = self._source.grid.size
        flags = np.zeros(grid_size, bool)
        if self._keep is None:
            middle = grid_size // 2
            flags[middle : middle + _PROBE_CELLS] = True
        else:
            chosen = np.flatnonzero(self._keep)
            middle = chosen[len(chosen) // 2]
            span = slice(middle, middle + _PROBE_CELLS)
            flags[span] = self._keep[span]
        return flags

    def expect(self, size: int) -> None:
        """Refuse nothing, as the scheduler manages the other machines' memory."""

    def map(
        self, dates: np.ndarray, prepare: Callable[[RawBlock], P], function: Callable[[P], T]
    ) -> Iterator[T]:
        """Work on all the blocks at once, and bring their results here."""
        return iter(self._begin_pass(dates, prepare, function).results())

    def store(
        self,
        dates: np.ndarray,
        prepare: Callable[[RawBlock], P],
        function: Callable[[P], BlockAndSummary[T]],
    ) -> tuple[BlockStore | None, list[T]]:
        """Leave each block on the machine that made it."""
        return DistributedStore.collect(self._begin_pass(dates, prepare, function))

    def _begin_pass(
        self, dates: np.ndarray, prepare: Callable[[RawBlock], P], function: Callable[[P], Any]
    ) -> Remote:
        self.unread = False
        return self._blocks.then(partial(_prepare_and_apply, dates, prepare, function))


class DistributedStore(BlockStore):
    """`PackedBlock`s that stay on other machines. Passes over them report no progress."""

    def __init__(self, layout: Layout, blocks: Remote) -> None:
        super().__init__(layout)
        self._blocks = blocks

    @classmethod
    def collect(cls, results: Remote) -> tuple[DistributedStore | None, list[Any]]:
        """Store the blocks of some `BlockAndSummary` items. Returns the same as `derive`."""
        results = results.persist()
        numbers = []
        layouts = []
        summaries = []
        for number, (layout, summary) in enumerate(results.then(_layout_and_summary).results()):
            summaries.append(summary)
            if layout is not None:
                numbers.append(number)
                layouts.append(layout)
        if not numbers:
            return None, summaries
        blocks = results.only(numbers).then(itemgetter(0))
        return cls(Layout.concatenate(layouts), blocks), summaries

    def _apply(self, function: Callable[[Stored], Any]) -> Remote:
        return self._blocks.then(partial(_unpack_and_apply, function), self.layout.spans())

    def map(self, function: Callable[[Stored], T], progress: Progress = SILENT) -> Iterator[T]:
        """Work on all the blocks at once, and bring their results here."""
        yield from self._apply(function).results()

    def sum(
        self, function: Callable[[Stored], np.ndarray], progress: Progress = SILENT
    ) -> np.ndarray:
        """Add the results up where they lie."""
        return self._apply(function).total()

    def sum_over(
        self, numbers: Sequence[int], function: Callable[[Stored], np.ndarray], progress: Progress
    ) -> np.ndarray:
        """Make tasks for the numbered blocks alone."""
        return self._apply(function).only(numbers).total()

    def map_and_sum(
        self, function: Callable[[Stored], tuple[T, np.ndarray]], progress: Progress
    ) -> tuple[list[T], np.ndarray]:
        """Bring only the first results here, and add up the second where they lie."""
        pairs = self._apply(function).persist()
        return pairs.then(itemgetter(0)).results(), pairs.then(itemgetter(1)).total()

    def derive(
        self, function: Callable[[Stored], BlockAndSummary[T]], progress: Progress
    ) -> tuple[BlockStore | None, list[T]]:
        """Leave each new block on the machine that made it."""
        return DistributedStore.collect(self._apply(function))

    def fill_gaps(self, fill: Fill, progress: Progress) -> tuple[BlockStore, Shifts]:
        """Fill the blocks where they lie. Their shifts stay there too, until they are fetched."""
        blocks = self._blocks.then(partial(_fill_block, fill)).persist()
        squares = np.concatenate(blocks.then(attrgetter("squares")).results())
        shifts: Shifts = []
        for number, span in enumerate(self.layout.spans()):
            if self.layout.has_gaps[number]:
                shifts.append((span, partial(_fetch_shift, blocks.only([number]))))
        return DistributedStore(self.layout._replace(squares=squares), blocks), shifts

    def discard_fill_arrays(self) -> None:
        """Leave them with their blocks, as removing them would take another pass."""

    def followed_by(self, others: Sequence[DistributedStore]) -> BlockStore:
        """Share the blocks of all the stores."""
        layout = Layout.concatenate([store.layout for store in (self, *others)])
        blocks = self._blocks.followed_by([store._blocks for store in others])
        return DistributedStore(layout, blocks)


def _prepare_and_apply(
    dates: np.ndarray, prepare: Callable[[RawBlock], P], function: Callable[[P], T], raw: RawBlock
) -> T:
    return function(prepare(on_dates(dates, raw)))


def _unpack_and_apply(function: Callable[[Stored], T], block: PackedBlock, span: slice) -> T:
    return function(block.at(span))


def _layout_and_summary(result: BlockAndSummary[T]) -> tuple[Layout | None, T]:
    block, summary = result
    layout = None if block is None else block.layout()
    return layout, summary


def _fill_block(fill: Fill, block: PackedBlock) -> PackedBlock:
    """Fill a block's gaps, if it has any. Its shift takes the place of its `fill_arrays`."""
    if block.packed_gaps is None:
        return block
    values, shift = fill(block.at(slice(0, len(block.cells))), block.fill_arrays)
    squares = column_squares(values)
    return block._replace(values=values.astype(np.float32), squares=squares, fill_arrays=[shift])


def _fetch_shift(filled_block: Remote) -> np.ndarray:
    (shift,) = filled_block.then(lambda block: block.fill_arrays[0]).results()
    return shift

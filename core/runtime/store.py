"""Where a series' blocks lie: the interface of a store, and the store of a single process.

`distributed.DistributedStore` is the other implementation. Nothing outside `runtime` asks which
of the two it has.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Optional, TypeVar

import numpy as np

from .blocks import Blocks, sum_arrays
from .linalg import column_squares
from .progress import SILENT, Progress
from .stored import Layout, PackedBlock, Stored
from .workspace import Fetch, Workspace

T = TypeVar("T")
# A block to store, or None to leave it out, and anything small that the caller wants to know.
BlockAndSummary = tuple[Optional[PackedBlock], T]
# Given a block with gaps and its `fill_arrays`: its filled values, and how its means moved.
Fill = Callable[[Stored, Sequence[np.ndarray]], tuple[np.ndarray, np.ndarray]]
# For each block that was filled: its span, and the means' shifts that `Fill` gave.
Shifts = list[tuple[slice, Fetch]]


class BlockStore(Blocks[Stored], ABC):
    """The blocks of a series, stored for many passes.

    A function that is passed over them may be sent to other machines. So it must pickle, must
    change nothing outside itself, and should return little.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @property
    def size(self) -> int:
        """The number of columns in all the blocks."""
        return len(self.layout.cells)

    @abstractmethod
    def sum_over(
        self, numbers: Sequence[int], function: Callable[[Stored], np.ndarray], progress: Progress
    ) -> np.ndarray:
        """The float64 sum of `function` over only the blocks with these `numbers`, from 0."""

    @abstractmethod
    def map_and_sum(
        self, function: Callable[[Stored], tuple[T, np.ndarray]], progress: Progress
    ) -> tuple[list[T], np.ndarray]:
        """In one pass, list the first results of `function` and add up the second."""

    @abstractmethod
    def derive(
        self, function: Callable[[Stored], BlockAndSummary[T]], progress: Progress
    ) -> tuple[BlockStore | None, list[T]]:
        """Store the blocks that `function` makes from these, in the same place.

        Returns the new store, or None if every block was left out, and all the summaries.
        """

    @abstractmethod
    def fill_gaps(self, fill: Fill, progress: Progress) -> tuple[BlockStore, Shifts]:
        """Replace each block that has gaps with its filled one. This store is used up."""

    @abstractmethod
    def discard_fill_arrays(self) -> None:
        """Allow the blocks' `fill_arrays` to be freed, as their gaps will not be filled."""

    @abstractmethod
    def followed_by(self, others: Sequence[Any]) -> BlockStore:
        """A store of these blocks, and then those of `others` of the same class. None is copied."""


class _LocalBlock(NamedTuple):
    """The large arrays of a `PackedBlock`, in a workspace."""

    values: Fetch
    packed_gaps: Fetch | None
    fill_arrays: Sequence[Fetch] = ()


class LocalStore(BlockStore):
    """Blocks in this process: in memory within a workspace's budget, and on disk beyond it."""

    def __init__(self, layout: Layout, blocks: list[_LocalBlock], workspace: Workspace) -> None:
        super().__init__(layout)
        self._blocks = blocks
        self._workspace = workspace

    @classmethod
    def collect(
        cls, results: Iterable[BlockAndSummary[T]], workspace: Workspace
    ) -> tuple[LocalStore | None, list[T]]:
        """Store blocks as they arrive. Returns the same as `derive`."""
        blocks = []
        layouts = []
        summaries = []
        for block, summary in results:
            summaries.append(summary)
            if block is not None:
                blocks.append(_put_in_workspace(block, workspace))
                layouts.append(block.layout())
        if not blocks:
            return None, summaries
        return cls(Layout.concatenate(layouts), blocks, workspace), summaries

    def _fetch(self, number: int, span: slice) -> Stored:
        block = self._blocks[number]
        return Stored(
            span=span,
            values=block.values(),
            packed_gaps=block.packed_gaps,
            cells=self.layout.cells[span],
            scales=self.layout.scales[span],
            squares=self.layout.squares[span],
        )

    def map(self, function: Callable[[Stored], T], progress: Progress = SILENT) -> Iterator[T]:
        """Apply `function` to one block at a time, as the results are asked for."""
        for number, span in enumerate(progress.each(self.layout.spans())):
            yield function(self._fetch(number, span))

    def sum_over(
        self, numbers: Sequence[int], function: Callable[[Stored], np.ndarray], progress: Progress
    ) -> np.ndarray:
        """Fetch only the numbered blocks, and add up their results in order."""
        spans = self.layout.spans()
        terms = (function(self._fetch(number, spans[number])) for number in progress.each(numbers))
        return sum_arrays(terms)

    def map_and_sum(
        self, function: Callable[[Stored], tuple[T, np.ndarray]], progress: Progress
    ) -> tuple[list[T], np.ndarray]:
        """Add each term as it comes, so that only one is in memory."""
        results = []
        total = np.zeros(())
        for result, term in self.map(function, progress):
            results.append(result)
            total = total + term
        return results, total

    def derive(
        self, function: Callable[[Stored], BlockAndSummary[T]], progress: Progress
    ) -> tuple[BlockStore | None, list[T]]:
        """Put the new blocks in the same workspace."""
        return LocalStore.collect(self.map(function, progress), self._workspace)

    def fill_gaps(self, fill: Fill, progress: Progress) -> tuple[BlockStore, Shifts]:
        """Replace the blocks one by one, so that memory never holds both versions of them all."""
        squares = self.layout.squares.copy()
        shifts: Shifts = []
        for number, span in enumerate(progress.each(self.layout.spans())):
            if not self.layout.has_gaps[number]:
                continue
            fill_arrays = [fetch() for fetch in self._blocks[number].fill_arrays]
            values, shift = fill(self._fetch(number, span), fill_arrays)
            self._discard_fill_arrays_of(number)
            shifts.append((span, self._workspace.keep(shift)))
            squares[span] = column_squares(values)
            fetch_values = self._workspace.keep(values.astype(np.float32))
            self._blocks[number] = self._blocks[number]._replace(values=fetch_values)
        layout = self.layout._replace(squares=squares)
        return LocalStore(layout, self._blocks, self._workspace), shifts

    def discard_fill_arrays(self) -> None:
        """Give their share of the budget back to the workspace."""
        for number in range(len(self._blocks)):
            self._discard_fill_arrays_of(number)

    def _discard_fill_arrays_of(self, number: int) -> None:
        self._blocks[number] = self._blocks[number]._replace(fill_arrays=())

    def followed_by(self, others: Sequence[LocalStore]) -> BlockStore:
        """Share the blocks of all the stores. Any derived ones go to this store's workspace."""
        stores = [self, *others]
        layout = Layout.concatenate([store.layout for store in stores])
        blocks = [block for store in stores for block in store._blocks]
        return LocalStore(layout, blocks, self._workspace)


def _put_in_workspace(block: PackedBlock, workspace: Workspace) -> _LocalBlock:
    fill_arrays = [workspace.keep(array) for array in block.fill_arrays]
    packed_gaps = None if block.packed_gaps is None else workspace.keep(block.packed_gaps)
    return _LocalBlock(workspace.keep(block.values), packed_gaps, fill_arrays)

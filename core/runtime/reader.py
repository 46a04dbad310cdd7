"""Passes over a source's raw blocks: the interface of a reader, and that of a single process.

`distributed.DistributedReader` is the other implementation, and `distributed.reader_for` chooses.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from .blocks import RawBlock, in_threads
from .progress import Progress
from .store import BlockAndSummary, BlockStore, LocalStore
from .workspace import Fetch, Workspace

P = TypeVar("P")
T = TypeVar("T")


class BlockReader(ABC):
    """Reads the cells of a `source` that are flagged in `keep`, or all if that is None.

    Each pass cuts every block to the flagged `dates`, gives it to `prepare`, and gives the outcome
    to `function`. `prepare` may run in any thread. `unread` is true until the first pass begins.
    """

    def __init__(
        self, source: Any, keep: np.ndarray | None, workspace: Workspace, progress: Progress
    ) -> None:
        self._source = source
        self._keep = keep
        self._workspace = workspace
        self._progress = progress
        self.unread = True

    @abstractmethod
    def dates_with_data(self) -> np.ndarray:
        """Flag the source's dates on which any chosen cell has a value."""

    @abstractmethod
    def expect(self, size: int) -> None:
        """Refuse now if it is known that a store of `size` bytes would find no room."""

    @abstractmethod
    def map(
        self, dates: np.ndarray, prepare: Callable[[RawBlock], P], function: Callable[[P], T]
    ) -> Iterator[T]:
        """Make a pass where the source lies, and give the results in the order of the cells."""

    @abstractmethod
    def store(
        self,
        dates: np.ndarray,
        prepare: Callable[[RawBlock], P],
        function: Callable[[P], BlockAndSummary[T]],
    ) -> tuple[BlockStore | None, list[T]]:
        """Make a pass that stores blocks where the source lies; see `BlockStore.derive`."""

    def map_here(
        self, dates: np.ndarray, prepare: Callable[[RawBlock], P], function: Callable[[P], T]
    ) -> Iterator[T]:
        """As `map`, but in this process wherever the source lies, and one block at a time."""
        self.unread = False
        blocks = (on_dates(dates, block) for block in self._raw_blocks())
        for prepared in in_threads(prepare, blocks, self._workspace.threads):
            self._progress.check()
            yield function(prepared)

    def _raw_blocks(self) -> Iterator[RawBlock]:
        return self._source.blocks(self._workspace, self._keep, self._progress)


class LocalReader(BlockReader):
    """Reads a file or an array in this process."""

    _begun_pass: Iterator[RawBlock] | None = None

    def dates_with_data(self) -> np.ndarray:
        """Read until every date has shown a value, which usually takes one block.

        The next pass goes on from there, as some files must be read whole for their first block.
        """
        remaining = self._raw_blocks()
        has_data = np.zeros(len(self._source.timeline), bool)
        already_read: deque[tuple[np.ndarray, Fetch]] = deque()
        for cells, values in remaining:
            has_data |= dates_with_values((cells, values))
            already_read.append((cells, self._workspace.keep(values)))
            if has_data.all():
                break
        self._begun_pass = chain(_drain(already_read), remaining)
        return has_data

    def _raw_blocks(self) -> Iterator[RawBlock]:
        if self._begun_pass is None:
            return super()._raw_blocks()
        blocks = self._begun_pass
        self._begun_pass = None
        return blocks

    def expect(self, size: int) -> None:
        """Check the workspace's budget and disk."""
        self._workspace.expect(size)

    def map(
        self, dates: np.ndarray, prepare: Callable[[RawBlock], P], function: Callable[[P], T]
    ) -> Iterator[T]:
        """Make the pass in this process, which is where the source lies."""
        return self.map_here(dates, prepare, function)

    def store(
        self,
        dates: np.ndarray,
        prepare: Callable[[RawBlock], P],
        function: Callable[[P], BlockAndSummary[T]],
    ) -> tuple[BlockStore | None, list[T]]:
        """Put the blocks in the workspace."""
        return LocalStore.collect(self.map_here(dates, prepare, function), self._workspace)


def dates_with_values(block: RawBlock) -> np.ndarray:
    """Flag the dates on which any cell of a block has a value."""
    _, values = block
    return ~np.isnan(values).all(axis=1)


def on_dates(dates: np.ndarray, block: RawBlock) -> RawBlock:
    """Cut a block to the flagged `dates`, with no copy if that is all of them."""
    if dates.all():
        return block
    cells, values = block
    return cells, values[dates]


def _drain(blocks: deque[tuple[np.ndarray, Fetch]]) -> Iterator[RawBlock]:
    """Fetch the waiting blocks in turn, and let go of each so that its memory is freed."""
    while blocks:
        cells, fetch = blocks.popleft()
        yield cells, fetch()

"""Blocks of cells, (dates, cells): the unit in which every method sees a stack.

There is one way to pass over them: hand `Blocks` a function of one block that changes nothing
outside itself, and have its results summed or joined.
"""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from itertools import product
from operator import iadd
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .linalg import column_squares, safe_divide
from .progress import SILENT, Progress

B = TypeVar("B")
T = TypeVar("T")
BLOCK_VALUES = 2**20  # a block stays near the processor's cache
RUN_VALUES = 2**18  # for results of which several copies are alive at once
_THREADS = min(os.cpu_count() or 1, 3)  # more would only wait for memory
RawBlock = tuple[np.ndarray, np.ndarray]  # rising cell numbers; values (dates, cells), NaN in gaps


class Block(NamedTuple):
    """Prepared cells. `values` is float64 (dates, cells), NaN where `gaps`, if any, is true.

    `normals`, (times of year, cells), are the means that a field's preparation took from them.
    """

    cells: np.ndarray
    values: np.ndarray
    gaps: np.ndarray | None
    normals: np.ndarray = np.empty((0, 0))

    @classmethod
    def of(cls, cells: np.ndarray, values: np.ndarray) -> Block:
        """From `values` with NaN in their gaps."""
        return cls(cells, values, gaps if (gaps := np.isnan(values)).any() else None)

    def centred(self) -> Centred:
        """Less each cell's mean, and with zero in the gaps."""
        if self.gaps is None:
            values = self.values - self.values.mean(axis=0)
        else:
            values = np.where(self.gaps, 0.0, self.values)
            means = safe_divide(values.sum(axis=0), (~self.gaps).sum(axis=0), 0.0)
            np.subtract(values, means, out=values, where=~self.gaps)
        return Centred(self.cells, values, self.gaps, column_squares(values))

    def rows(self, rows: np.ndarray) -> Block:
        """Some of the dates, by mask or by row numbers. The `normals` are not kept."""
        return Block(self.cells, self.values[rows], None if self.gaps is None else self.gaps[rows])

    def columns(self, span: slice) -> Block:
        """A run of the cells, sharing this block's memory."""
        gaps = None if self.gaps is None else self.gaps[:, span]
        return Block(self.cells[span], self.values[:, span], gaps, self.normals[:, span])


class Centred(NamedTuple):
    """As `Block`, less each cell's mean and with zero in the gaps; and the sums of squares."""

    cells: np.ndarray
    values: np.ndarray
    gaps: np.ndarray | None
    squares: np.ndarray


class Blocks(Generic[B]):
    """Anything that a method passes over. A subclass gives `map`, and its number of cells."""

    @property
    def size(self) -> int:
        """At least as many cells as its blocks have together."""
        raise NotImplementedError

    def map(self, function: Callable[[B], T], progress: Progress = SILENT) -> Iterator[T]:
        """`function` of each block in turn, for results that are too large to hold."""
        raise NotImplementedError

    def sum(self, function: Callable[[B], np.ndarray], progress: Progress = SILENT) -> np.ndarray:
        """The sum of `function` over the blocks, in float64."""
        results = self.map(function, progress)
        return reduce(iadd, results, next(results).astype(np.float64))

    def join(self, function: Callable[[B], np.ndarray], progress: Progress = SILENT) -> np.ndarray:
        """The results side by side, for a `function` whose last axis runs along the cells."""
        return joined(self.map(function, progress), self.size)


def joined(results: Iterable[np.ndarray], size: int) -> np.ndarray:
    """Arrays side by side along their last axis, at most `size` long, with no second copy."""
    whole, end = np.empty(0), 0
    for result in results:
        if not end:
            whole = np.empty((*result.shape[:-1], size), result.dtype)
        whole[..., end : (end := end + result.shape[-1])] = result
    return whole[..., :end]


def block_width(dates: int) -> int:
    """How many cells give a block about `BLOCK_VALUES` values; never under 32."""
    return max(BLOCK_VALUES // dates, 32)


def chunk_slices(count: int, each: int, values: int | None = None) -> list[slice]:
    """`count` items of `each` values, in runs of at most `values`."""
    step = max((values or RUN_VALUES) // max(each, 1), 1)
    return [slice(first, min(first + step, count)) for first in range(0, count, step)]


def array_blocks(values: np.ndarray, width: int | None = None) -> Iterator[RawBlock]:
    """An array with dates along its first axis, as blocks of cells."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    values = values.reshape(len(values), -1)
    width = width or block_width(len(values))
    for start in range(0, values.shape[1], width):
        block = values[:, start : start + width]
        yield np.arange(start, start + block.shape[1]), block


def map_runs(shape: tuple[int, ...], width: int) -> list[tuple[slice, tuple[slice, ...]]]:
    """A map of this `shape` in boxes of at most `width` cells that follow one another.

    Each comes as its cell numbers, and as a slice for each axis.

    >>> [(cells.start, cells.stop) for cells, _ in map_runs((2, 3), 2)]
    [(0, 2), (2, 3), (3, 5), (5, 6)]
    """
    axes = [
        chunk_slices(size, math.prod(shape[axis + 1 :]), width) for axis, size in enumerate(shape)
    ]
    found, end = [], 0
    for box in product(*axes):
        found.append((slice(end, end := end + math.prod(s.stop - s.start for s in box)), box))
    return found


def chosen_block(values: np.ndarray, cells: slice, keep: np.ndarray | None) -> RawBlock:
    """A box of `map_runs` with the dates first, cut to the cells that are flagged, if any are."""
    numbers, values = np.arange(cells.start, cells.stop), values.reshape(len(values), -1)
    if keep is not None and not keep.all():
        numbers, values = numbers[keep], values.compress(keep, axis=1)
    return numbers, values if values.dtype.kind == "f" else values.astype(np.float64)


def in_threads(work: Callable[[B], T], blocks: Iterable[B], most: int) -> Iterator[T]:
    """`work` on each block, in order, while up to `most` of the next ones are read."""
    if (threads := min(most, _THREADS)) < 1:
        yield from map(work, blocks)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[T]] = deque()
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

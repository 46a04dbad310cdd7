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
BLOCK_VALUES = 2**20  # a block of this many values stays near the processor's cache
CHUNK_VALUES = 2**18  # a smaller size, for results of which several copies are alive at once
MIN_BLOCK_WIDTH = 32  # cells, however many dates there are
_MAX_THREADS = min(os.cpu_count() or 1, 3)  # more would only wait for memory

# Cells as they are read: their ascending numbers, and values (dates, cells) with NaN in gaps.
RawBlock = tuple[np.ndarray, np.ndarray]


class Block(NamedTuple):
    """The prepared series of some cells.

    cells: their ascending numbers in the flattened grid.
    values: float64 (dates, cells), with NaN in gaps.
    gaps: flags those NaNs; None if there are none.
    normals: (times of year, cells), the means that a field's preparation removed.
    """

    cells: np.ndarray
    values: np.ndarray
    gaps: np.ndarray | None
    normals: np.ndarray = np.empty((0, 0))

    @classmethod
    def of(cls, cells: np.ndarray, values: np.ndarray) -> Block:
        """Make a block from `values` that have NaN in their gaps."""
        gaps = np.isnan(values)
        return cls(cells, values, gaps if gaps.any() else None)

    def centred(self) -> Centred:
        """Subtract each cell's mean over its observed dates, and put zero in the gaps."""
        if self.gaps is None:
            values = self.values - self.values.mean(axis=0)
        else:
            values = np.where(self.gaps, 0.0, self.values)
            counts = (~self.gaps).sum(axis=0)
            means = safe_divide(values.sum(axis=0), counts, 0.0)
            np.subtract(values, means, out=values, where=~self.gaps)
        return Centred(self.cells, values, self.gaps, column_squares(values))

    def rows(self, rows: np.ndarray) -> Block:
        """Select dates, by flags or by row numbers. The result has no `normals`."""
        gaps = None if self.gaps is None else self.gaps[rows]
        return Block(self.cells, self.values[rows], gaps)

    def columns(self, span: slice) -> Block:
        """Select consecutive cells. The result shares this block's memory."""
        gaps = None if self.gaps is None else self.gaps[:, span]
        return Block(self.cells[span], self.values[:, span], gaps, self.normals[:, span])


class Centred(NamedTuple):
    """A `Block` less each cell's mean, and with zero in the gaps.

    squares: each cell's sum of squared `values`.
    """

    cells: np.ndarray
    values: np.ndarray
    gaps: np.ndarray | None
    squares: np.ndarray


class Blocks(Generic[B]):
    """Anything that a method passes over. A subclass implements `size` and `map`."""

    @property
    def size(self) -> int:
        """An upper bound on the number of cells in all the blocks."""
        raise NotImplementedError

    def map(self, function: Callable[[B], T], progress: Progress = SILENT) -> Iterator[T]:
        """Apply `function` to each block in turn, for results too large to hold all at once."""
        raise NotImplementedError

    def sum(self, function: Callable[[B], np.ndarray], progress: Progress = SILENT) -> np.ndarray:
        """The sum of `function` over the blocks, in float64."""
        return sum_arrays(self.map(function, progress))

    def join(self, function: Callable[[B], np.ndarray], progress: Progress = SILENT) -> np.ndarray:
        """The results side by side, for a `function` whose last axis runs along the cells."""
        return join_arrays(self.map(function, progress), self.size)


def sum_arrays(arrays: Iterator[np.ndarray]) -> np.ndarray:
    """Add up one or more arrays in float64, as they arrive. None of them is changed."""
    total = next(arrays).astype(np.float64)
    return reduce(iadd, arrays, total)


def join_arrays(arrays: Iterable[np.ndarray], size: int) -> np.ndarray:
    """Concatenate arrays along their last axis as they arrive, so that none is in memory twice.

    size: an upper bound on their total length along that axis.
    """
    result = np.empty(0)
    start = 0
    for array in arrays:
        if start == 0:
            result = np.empty((*array.shape[:-1], size), array.dtype)
        end = start + array.shape[-1]
        result[..., start:end] = array
        start = end
    return result[..., :start]


def block_width(dates: int) -> int:
    """The number of cells that gives a block of so many `dates` about `BLOCK_VALUES` values."""
    return max(BLOCK_VALUES // dates, MIN_BLOCK_WIDTH)


def chunk_slices(count: int, each: int, values: int | None = None) -> list[slice]:
    """Cut `count` items into chunks that are small enough to work on at once.

    each: the number of values in one item.
    values: the most in a chunk, by default `CHUNK_VALUES`. A chunk has at least one item.

    >>> [(chunk.start, chunk.stop) for chunk in chunk_slices(5, 10, 20)]
    [(0, 2), (2, 4), (4, 5)]
    """
    max_values = values if values else CHUNK_VALUES
    step = max(max_values // max(each, 1), 1)
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def array_blocks(values: np.ndarray, width: int | None = None) -> Iterator[RawBlock]:
    """Cut an array with dates along its first axis into blocks of `width` cells.

    Masked values become NaN. The default width is `block_width`.
    """
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    values = values.reshape(len(values), -1)
    if not width:
        width = block_width(len(values))
    for start in range(0, values.shape[1], width):
        block = values[:, start : start + width]
        yield np.arange(start, start + block.shape[1]), block


def map_boxes(shape: tuple[int, ...], width: int) -> list[tuple[slice, tuple[slice, ...]]]:
    """Cut a map of this `shape` into boxes of at most `width` consecutive cells.

    Each box comes as the slice of its cell numbers, and as a slice for each axis.

    >>> [(cells.start, cells.stop) for cells, _ in map_boxes((2, 3), 2)]
    [(0, 2), (2, 3), (3, 5), (5, 6)]
    """
    slices_by_axis = []
    for axis, length in enumerate(shape):
        cells_per_step = math.prod(shape[axis + 1 :])
        slices_by_axis.append(chunk_slices(length, cells_per_step, width))
    boxes = []
    start = 0
    for box in product(*slices_by_axis):
        end = start + math.prod(side.stop - side.start for side in box)
        boxes.append((slice(start, end), box))
        start = end
    return boxes


def chosen_block(values: np.ndarray, cells: slice, keep: np.ndarray | None) -> RawBlock:
    """Turn a box of a stack into a block of floating-point values.

    values: (dates, ...), the box.
    cells: the numbers of its cells.
    keep: flags those of its cells to take; None takes all.
    """
    numbers = np.arange(cells.start, cells.stop)
    values = values.reshape(len(values), -1)
    if keep is not None and not keep.all():
        numbers = numbers[keep]
        values = values.compress(keep, axis=1)
    if values.dtype.kind != "f":
        values = values.astype(np.float64)
    return numbers, values


def in_threads(work: Callable[[B], T], blocks: Iterable[B], max_threads: int) -> Iterator[T]:
    """Do `work` on each block in other threads while the next are read, keeping their order.

    With `max_threads` under 1, all is done in the caller's thread.
    """
    threads = min(max_threads, _MAX_THREADS)
    if threads < 1:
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

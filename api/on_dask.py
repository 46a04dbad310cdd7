"""Dask arrays as blocks of cells. The user's scheduler does all the scheduling."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import dask
import dask.array
import numpy as np
from dask.base import get_scheduler

from ..core.runtime.blocks import (
    MIN_BLOCK_WIDTH,
    RawBlock,
    block_width,
    chosen_block,
    chunk_slices,
    map_boxes,
    sum_arrays,
)
from ..core.runtime.progress import Progress
from ..core.runtime.stored import STORED_VALUE_BYTES
from ..core.runtime.workspace import MEGABYTE, Fetch, Workspace
from .sources import XarraySource

TASK_VALUES = 2**22  # enough work to outweigh a task's overhead, and 16 MB as it is stored
_TERMS_PER_SUM = 8  # how many results one task adds up
_LOCAL_BUDGET_SHARE = 0.25  # the most of the memory budget that a local scheduler may hold

Box = tuple[slice, ...]  # a slice for each axis of a map


class _OpaqueFunction:
    """Wraps a function, so that Dask neither searches it for tasks nor copies it into each one."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


def _run_steps(item: Any, *steps: Sequence[Any]) -> Any:
    """Pass an item through some steps. Each is an `_OpaqueFunction` and its further arguments."""
    for wrapper, *arguments in steps:
        item = wrapper.function(item, *arguments)
    return item


def _add(*terms: np.ndarray) -> np.ndarray:
    return sum_arrays(iter(terms))


class Tasks:
    """The `Remote` of `core.runtime.distributed`, as a list of Dask's delayed objects.

    Nothing is scattered, so the scheduler can work out again whatever a lost worker held.

    items: for each, a tuple of a delayed object and the steps that it has still to go through.
    """

    def __init__(self, items: Iterable[tuple[Any, ...]]) -> None:
        self._items = list(items)

    @classmethod
    def of(cls, delayed_objects: Iterable[Any]) -> Tasks:
        """Items that have no steps to go through yet."""
        return cls((delayed,) for delayed in delayed_objects)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Pickle as an empty object.

        A block function may refer to its series, which must not take its task graph along.
        """
        return object, ()

    def then(self, function: Callable[..., Any], *per_item: Sequence[Any]) -> Tasks:
        """Add a step to each item. Nothing is computed yet."""
        wrapper = dask.delayed(_OpaqueFunction(function), pure=False, traverse=False)
        items = []
        for item, *arguments in zip(self._items, *per_item):
            step = (wrapper, *arguments)
            items.append((*item, step))
        return Tasks(items)

    def _delayed(self) -> list[Any]:
        """One task for all of an item's steps, so that nothing between them is stored or moved."""
        run_steps = dask.delayed(_run_steps, name="teleconnect", pure=False)
        return [run_steps(*item) for item in self._items]

    def persist(self) -> Tasks:
        """Compute the items, and leave them with the workers."""
        return Tasks.of(dask.persist(*self._delayed()))

    def only(self, numbers: Sequence[int]) -> Tasks:
        """The items with these `numbers`, counted from 0."""
        return Tasks(self._items[number] for number in numbers)

    def followed_by(self, others: Sequence[Tasks]) -> Tasks:
        """These items, and then those of the `others`."""
        items = list(self._items)
        for tasks in others:
            items += tasks._items
        return Tasks(items)

    def results(self) -> list[Any]:
        """Compute the items, and bring them to this process."""
        return list(dask.compute(*self._delayed()))

    def total(self) -> np.ndarray:
        """Add the items up in float64 by a tree of tasks, and bring only the sum."""
        add = dask.delayed(_add, pure=False)
        terms = self._delayed()
        while True:  # even a single item is added, which makes it float64
            groups = chunk_slices(len(terms), 1, _TERMS_PER_SUM)
            terms = [add(*terms[group]) for group in groups]
            if len(terms) <= 1:
                return np.array(terms[0].compute())  # what came from a worker may be read-only


@dataclass(frozen=True, eq=False)
class OnDask(XarraySource):
    """A source whose `values` are a Dask array, in any chunks.

    distributed: whether Dask also prepares and stores the blocks. If not, it only reads them, and
        the workspace stores them.
    """

    distributed: bool = True

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Pickle as an empty object, for the same reason as `Tasks`."""
        return object, ()

    def remote(self, keep: np.ndarray | None) -> Tasks | None:
        """Tasks that read the cells flagged in `keep`, or all; None if not `distributed`."""
        if not self.distributed:
            return None
        width = max(TASK_VALUES // len(self.rows), MIN_BLOCK_WIDTH)
        spans = []
        boxes = []
        for cells, box in map_boxes(self.grid.shape, width):
            if keep is None or keep[cells].any():
                spans.append(cells)
                boxes.append(box)
        flags = [_flags_of(keep, cells) for cells in spans]
        return Tasks.of(self._delayed_boxes(boxes)).then(chosen_block, spans, flags)

    def _delayed_boxes(self, boxes: Sequence[Box]) -> list[Any]:
        """Rechunk the values so that each box, with all its dates, is one delayed array.

        Only the bounding box of them all is rechunked, so that a small area costs little.
        """
        edges_by_axis = [_edges(sides) for sides in zip(*boxes)]
        bounds = [slice(edges[0], edges[-1]) for edges in edges_by_axis]
        chunk_sizes = [tuple(np.diff(edges).tolist()) for edges in edges_by_axis]
        bounded = self.values[(slice(None), *bounds)][self._dates]
        chunks = bounded.rechunk((-1, *chunk_sizes)).to_delayed()[0, ...]
        delayed_boxes = []
        for box in boxes:
            position = [bisect_left(edges, side.start) for edges, side in zip(edges_by_axis, box)]
            delayed_boxes.append(chunks[tuple(position)])
        return delayed_boxes

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """Bring the cells flagged in `keep`, or all, to this process, within the budget.

        The map is read in strips of whole chunks, so that each chunk is read once.
        """
        values = self.values[self._dates]
        if values.ndim == 1:
            values = values[:, None]
        window_values = workspace.window_bytes // values.itemsize
        rows_per_strip = window_values * values.shape[1] // values.size
        cells_per_row = self.grid.size // values.shape[1]
        for rows in _group_chunks(values.chunks[1], rows_per_strip):
            yield from _strip_blocks(values[:, rows], rows.start * cells_per_row, keep, workspace)


def _strip_blocks(
    strip: Any, first_cell: int, keep: np.ndarray | None, workspace: Workspace
) -> Iterator[RawBlock]:
    """Read a strip of a Dask array a few dates at a time, and lay it out anew as blocks of cells.

    strip: (dates, rows, ...), whose cells are numbered from `first_cell`.
    """
    spans = []
    boxes = []
    for cells_in_strip, box in map_boxes(strip.shape[1:], block_width(len(strip))):
        cells = slice(first_cell + cells_in_strip.start, first_cell + cells_in_strip.stop)
        if keep is None or keep[cells].any():
            spans.append(cells)
            boxes.append(box)
    if not boxes:
        return

    window_values = workspace.window_bytes // strip.itemsize
    dates_per_window = window_values * len(strip) // strip.size
    pieces_by_box: list[list[Fetch]] = [[] for _ in boxes]
    for dates in _group_chunks(strip.chunks[0], dates_per_window):
        window = strip[dates].compute()
        for pieces, box in zip(pieces_by_box, boxes):
            pieces.append(workspace.keep(window[(slice(None), *box)].copy()))

    for cells in spans:
        values = np.concatenate([fetch() for fetch in pieces_by_box.pop(0)])
        yield chosen_block(values, cells, _flags_of(keep, cells))


def _flags_of(keep: np.ndarray | None, cells: slice) -> np.ndarray | None:
    return None if keep is None else keep[cells]


def _edges(sides: Sequence[slice]) -> list[int]:
    """Every position at which one of the `sides` starts or stops, in ascending order."""
    return sorted({side.start for side in sides} | {side.stop for side in sides})


def _group_chunks(chunk_sizes: Sequence[int], length: int) -> list[slice]:
    """Group the whole chunks along an axis into slices of about this `length`."""
    length = max(length, 1)
    chunk_ends = np.cumsum(chunk_sizes).tolist()
    stops = [max(ends) for _, ends in groupby(chunk_ends, lambda end: (end - 1) // length)]
    starts = [0, *stops[:-1]]
    return [slice(start, stop) for start, stop in zip(starts, stops)]


def on_dask(sources: Sequence[XarraySource], memory_mb: float) -> list[XarraySource]:
    """Put all the inputs of a call on Dask, given that some of them are Dask arrays.

    Only a cluster of `distributed` can keep more than fits in memory. On a local scheduler, what
    is too large for the budget therefore goes through the scratch file.
    """
    client = getattr(get_scheduler(), "__self__", None)
    on_cluster = hasattr(client, "scheduler_info")
    value_count = sum(len(source.rows) * source.grid.size for source in sources)
    fits_memory = STORED_VALUE_BYTES * value_count <= _LOCAL_BUDGET_SHARE * memory_mb * MEGABYTE
    converted: list[XarraySource] = []
    for source in sources:
        fields = {**vars(source), "values": dask.array.asarray(source.values)}
        converted.append(OnDask(**fields, distributed=on_cluster or fits_memory))
    return converted

"""Dask arrays as blocks of cells. The user's scheduler does all the scheduling."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import groupby
from typing import Any

import dask
import dask.array
import numpy as np
from dask.base import get_scheduler

from ..core.runtime.blocks import RawBlock, block_width, chosen_block, chunk_slices, map_runs
from ..core.runtime.progress import Progress
from ..core.runtime.workspace import Workspace
from .sources import Labelled

TASK_VALUES = 2**22  # enough work to outweigh a task's overhead, and 16 MB as it is kept
_FAN_IN = 8


class _Sent:
    """A function as one opaque value, so that Dask neither searches it nor copies it by task."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function


def _call(item: Any, *steps: Sequence[Any]) -> Any:
    for sent, *own in steps:
        item = sent.function(item, *own)
    return item


def _add(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    return reduce(operator.iadd, others, first.astype(np.float64))


class Tasks:
    """The `Remote` of `core`, as a list of Dask's delayed objects.

    Nothing is scattered, so the scheduler can work out again whatever a lost worker held.
    """

    def __init__(self, items: Iterable[Any]) -> None:
        """Each item is a delayed object, and then the steps that it is still to go through."""
        self._items = list(items)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A block function may refer to its series, which must not take its graph along."""
        return object, ()

    def then(self, function: Callable[..., Any], *each: Sequence[Any]) -> Tasks:
        sent = dask.delayed(_Sent(function), pure=False, traverse=False)
        return Tasks((*item, (sent, *own)) for item, *own in zip(self._items, *each))

    def _delayed(self) -> list[Any]:
        """One task for all of an item's steps, so that nothing between them is stored or moved."""
        call = dask.delayed(_call, name="teleconnect", pure=False)
        return [call(*item) for item in self._items]

    def persist(self) -> Tasks:
        return Tasks(zip(dask.persist(*self._delayed())))

    def only(self, numbers: Sequence[int]) -> Tasks:
        return Tasks([self._items[number] for number in numbers])

    def followed_by(self, others: Sequence[Tasks]) -> Tasks:
        return Tasks([item for one in (self, *others) for item in one._items])

    def results(self) -> list[Any]:
        return list(dask.compute(*self._delayed()))

    def total(self) -> np.ndarray:
        items, add = self._delayed(), dask.delayed(_add, pure=False)
        while len(items := [add(*items[run]) for run in chunk_slices(len(items), 1, _FAN_IN)]) > 1:
            continue
        return np.array(items[0].compute())  # what came from a worker may be read-only


@dataclass(frozen=True, eq=False)
class OnDask(Labelled):
    """A source whose `values` are a Dask array, in any chunks.

    Without `spread`, Dask only reads it, and the workspace keeps the blocks.
    """

    spread: bool = True

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """As for `Tasks`."""
        return object, ()

    def remote(self, keep: np.ndarray | None) -> Tasks | None:
        """The raw blocks that have a cell flagged in `keep`, or all."""
        if not self.spread:
            return None
        boxes = map_runs(self.grid.shape, max(TASK_VALUES // len(self.rows), 32))
        wanted = [n for n, (cells, _) in enumerate(boxes) if keep is None or keep[cells].any()]
        boxes = [boxes[number] for number in wanted]
        # Only the box around those is rechunked, so that a small area costs little.
        edges = [
            sorted({e for s in axis for e in (s.start, s.stop)})
            for axis in zip(*(box for _, box in boxes))
        ]
        around = self.values[(slice(None), *(slice(own[0], own[-1]) for own in edges))]
        chunks = -1, *(tuple(np.diff(own).tolist()) for own in edges)
        pieces = around[self._dates].rechunk(chunks).to_delayed()[0, ...]
        numbers = [{edge: n for n, edge in enumerate(own)} for own in edges]
        items = [pieces[tuple(own[s.start] for own, s in zip(numbers, box))] for _, box in boxes]
        flags = [None if keep is None else keep[cells] for cells, _ in boxes]
        return Tasks(zip(items)).then(chosen_block, [cells for cells, _ in boxes], flags)

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """Here, within the budget. Each chunk is read once, and laid out anew in the workspace."""
        values = self.values[self._dates]
        values = values if values.ndim > 1 else values[:, None]
        most = workspace.window_bytes // values.itemsize
        bands = _grouped(values.chunks[1], most * values.shape[1] // values.size)
        row = self.grid.size // values.shape[1]
        for band in bands:
            own, first = values[:, band], band.start * row
            boxes = [
                (slice(first + cells.start, first + cells.stop), box)
                for cells, box in map_runs(own.shape[1:], block_width(len(own)))
                if keep is None or keep[first:][cells].any()
            ]
            pieces: list[list[Any]] = [[] for _ in boxes]
            for dates in _grouped(own.chunks[0], most * len(own) // own.size) if boxes else ():
                slab = own[dates].compute()
                for kept, (_, box) in zip(pieces, boxes):
                    kept.append(workspace.keep(slab[(slice(None), *box)].copy()))
            for cells, _ in boxes:
                whole = np.concatenate([fetch() for fetch in pieces.pop(0)])
                yield chosen_block(whole, cells, None if keep is None else keep[cells])


def _grouped(chunks: Sequence[int], most: int) -> list[slice]:
    """Whole chunks, in runs of about `most` places."""
    ends = np.cumsum(chunks).tolist()
    stops = [max(run) for _, run in groupby(ends, lambda end: (end - 1) // max(most, 1))]
    return list(map(slice, [0, *stops], stops))


def on_dask(sources: Sequence[Labelled], memory_mb: float) -> list[Labelled]:
    """The inputs of one call, of which some are Dask arrays.

    Only `distributed` can keep more than fits in memory. On a local scheduler, what is too large
    for the budget therefore goes through the scratch file.
    """
    owner = getattr(get_scheduler(), "__self__", None)
    small = sum(4 * len(one.rows) * one.grid.size for one in sources) <= memory_mb * 2**20 / 4
    make = partial(OnDask, spread=hasattr(owner, "scheduler_info") or small)
    return [make(**{**vars(one), "values": dask.array.asarray(one.values)}) for one in sources]

"""Sorting the windows in which a file is read into the blocks in which it is analysed.

A window has some dates of a rectangle of the file. A block has all dates of some consecutive cells
of the analysed area. Both are arrays of (dates, cells).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.runtime.blocks import RawBlock, block_width
from ...core.runtime.workspace import Fetch, Workspace


class Route(NamedTuple):
    """Which columns of a window go to a block, and which columns they become there."""

    block: int
    window_columns: np.ndarray
    block_columns: np.ndarray


class _Piece(NamedTuple):
    """Values that wait for the rest of their block, with their rows and columns in it."""

    dates: np.ndarray
    columns: np.ndarray
    fetch: Fetch


class BlockAssembly:
    """Gathers windows into blocks, and hands each block over once it is complete and next in turn.

    cells: the rising numbers of the analysed cells in the grid.
    workspace: stores the pieces that have to wait, in memory or in its scratch file.
    """

    def __init__(self, cells: np.ndarray, date_count: int, workspace: Workspace) -> None:
        self._date_count = date_count
        self._workspace = workspace
        self._width = block_width(date_count)
        self._block_cells = np.split(cells, range(self._width, len(cells), self._width))
        self._values_lacking = [len(block) * date_count for block in self._block_cells]
        self._pieces: dict[int, list[_Piece]] = defaultdict(list)
        self._next_block = 0

    def routes(self, positions: np.ndarray) -> list[Route]:
        """Return a route for each block that a window has cells of.

        positions: for each cell of the window, its position among the analysed cells, or -1.
        """
        unused_count = (positions < 0).sum()  # these sort first
        window_columns = np.argsort(positions, kind="stable")[unused_count:]
        blocks, block_columns = np.divmod(positions[window_columns], self._width)
        cuts = np.flatnonzero(np.diff(blocks)) + 1
        by_block = zip(
            np.unique(blocks).tolist(),
            np.split(window_columns, cuts),
            np.split(block_columns, cuts),
        )
        return [Route(*route) for route in by_block]

    def add(self, window: np.ndarray, dates: np.ndarray, routes: list[Route]) -> Iterator[RawBlock]:
        """Take in a window, and yield the blocks that are then ready.

        dates: the row in a block of each row of the window.
        """
        for block, window_columns, block_columns in routes:
            values = _take_columns(window, window_columns)
            self._values_lacking[block] -= values.size
            self._pieces[block].append(_Piece(dates, block_columns, self._store(values, block)))
            while self._next_is_complete():
                yield self._block_cells[self._next_block], self._join_next()
                self._next_block += 1

    def _store(self, values: np.ndarray, block: int) -> Fetch:
        """Copy values into the workspace, unless they complete the block that is due."""
        if block == self._next_block and not self._values_lacking[block]:
            return partial(np.asarray, values)
        return self._workspace.keep(values.copy())

    def _next_is_complete(self) -> bool:
        any_remain = self._next_block < len(self._block_cells)
        return any_remain and not self._values_lacking[self._next_block]

    def _join_next(self) -> np.ndarray:
        """Put the pieces of the next block together, and let go of them."""
        pieces = self._pieces.pop(self._next_block)
        first = pieces[0]
        if len(pieces) == 1 and isinstance(_slice_if_consecutive(first.dates), slice):
            return first.fetch()
        cell_count = len(self._block_cells[self._next_block])
        values = np.empty((self._date_count, cell_count), first.fetch().dtype)
        for piece in pieces:
            rows = _slice_if_consecutive(piece.dates)
            columns = _slice_if_consecutive(piece.columns)
            if not isinstance(rows, slice) and not isinstance(columns, slice):
                rows = rows[:, None]  # every row with every column, and not pair by pair
            values[rows, columns] = piece.fetch()
        return values


def _take_columns(window: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return `window[:, columns]` in the fastest way, which may give a view."""
    index = _slice_if_consecutive(columns)
    # take is the faster where dates are the slow axis, and indexing where they are not.
    if not isinstance(index, slice) and window.flags.c_contiguous:
        return window.take(columns, axis=1)
    return window[:, index]


def _slice_if_consecutive(numbers: np.ndarray) -> slice | np.ndarray:
    """Turn consecutive numbers into a slice, which numpy copies faster."""
    if (np.diff(numbers) == 1).all():
        return slice(int(numbers[0]), int(numbers[-1]) + 1)
    return numbers

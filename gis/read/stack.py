"""A dated stack on a grid, and reading it as blocks of cells in the order its file favours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Protocol

import numpy as np

from ...core.runtime import limits
from ...core.runtime.blocks import RawBlock, block_width
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Fetch, Workspace
from ...core.time.axes import Axis
from ...core.time.calendars import Date
from ...core.time.stamps import Stamps
from ...core.timeline import Timeline
from ..geometry.grid import Grid, Placement

_LARGEST_WINDOW = 32 * 2**20  # bytes; reading one must not hold up a cancel
_MOST_CODES = 12  # to list


@dataclass(frozen=True)
class RasterSource:
    """A raster and what QGIS knows about it. `nodata` maps bands, from 0, to ranges of values."""

    uri: str
    name: str
    crs: str = ""
    nodata: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)
    dates: Sequence[Date] = ()
    variable: str = ""
    select: str = ""
    stamp: str = "auto"
    missing: str = ""  # the user's codes, as `Missing.parse` reads them
    progress: Progress = field(default=SILENT, compare=False)  # for a cancel while it is opened
    copy: object = field(default=None, compare=False)  # keeps a file from an archive unpacked


@dataclass
class Notes:
    """What reading a file turned up, for the log and the report.

    `facts` tell how it was understood, by topic. `warnings` are doubts that the user should check.
    Values are read after the log has had these, so it hears of later ones through `relay`.
    """

    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    packing_step: float = 0.0  # the largest between two values that a file can store
    axis: Axis | None = None  # of a file without dates
    _missing: list[str] = field(default_factory=list)
    _log: Callable[[str], None] | None = None
    _warn: Callable[[str], None] | None = None

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            if self._warn:
                self._warn(text)

    def missing(self, text: str) -> None:
        """Words for some values that are taken as missing."""
        if text and text not in self._missing and len(self._missing) < _MOST_CODES:
            self._missing.append(text)
            self.facts["Taken as missing"] = ", and ".join(self._missing)
            if self._log:
                self._log(f"taken as missing: {text}")

    def stamps_or_axis(self, dates: Stamps | Axis) -> Stamps | None:
        """Keep an axis that stands for dates in doubt, for when the first date is known."""
        if isinstance(dates, Stamps):
            return dates
        self.axis = dates
        return None

    def converted(self, text: str) -> None:
        alike = self.facts.get("Conversion", text) == text
        self.facts["Conversion"] = text if alike else "each band or file by its own scale"

    def include(self, other: Notes) -> None:
        """Those of another file of the same series. The first to state any other fact keeps it."""
        for text in other._missing:
            self.missing(text)
        if "Conversion" in other.facts:
            self.converted(other.facts["Conversion"])
        self.packing_step = max(self.packing_step, other.packing_step)
        self.facts.update({**other.facts, **self.facts})
        for text in other.warnings:
            self.warn(text)

    def relay(self, name: str, progress: Progress) -> None:
        """Tell the log what is known, and from now on whatever else turns up."""
        self._log = lambda text: progress.log(f"{name}: {text}.")
        self._warn = lambda text: progress.warn(f"{name}: {text}")
        if self.facts:
            self._log("; ".join(f"{topic.lower()}: {text}" for topic, text in self.facts.items()))
        for text in self.warnings:
            self._warn(text)


class Bands(Protocol):
    """A file's images in its own order. It stores `chunk`, (bands, rows, columns), together."""

    chunk: tuple[int, int, int]
    dtype: type

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Physical values at rising band numbers, NaN where missing."""


@dataclass(frozen=True, eq=False)
class Stack:
    """`bands` holds the file's band, from 0, for each date of `timeline`.

    A reader gives it undated, with the file's `stamps` for its bands; `dating` makes the timeline.
    """

    name: str
    placement: Placement
    timeline: Timeline
    bands: np.ndarray
    reader: Bands
    files: Sequence[str] = ()
    units: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)
    stamps: Stamps | None = None
    copy: object = None  # keeps an archive unpacked; it comes last, so that the file closes first

    def __post_init__(self) -> None:
        limits.enforce(len(self.bands), limits.DATES, "dates", "Use a shorter period.")

    @property
    def grid(self) -> Grid:
        return self.placement.grid

    @property
    def description(self) -> str:
        """The variable's name and long name, where the file has them."""
        return self.notes.facts.get("Variable", "")

    def take(self, rows: np.ndarray) -> Stack:
        return replace(self, timeline=self.timeline.take(rows), bands=self.bands[rows])

    def maps(self, dates: np.ndarray) -> np.ndarray:
        """Whole maps, (dates, rows, columns), at these rows of the timeline."""
        _, rows, columns = self.placement
        bands, back = np.unique(self.bands[dates], return_inverse=True)
        values = self.reader.read(bands, slice(0, len(rows)), slice(0, len(columns)))
        for axis, order in enumerate(
            (back, np.argsort(rows), np.argsort(columns)[(columns < 0).sum() :])
        ):
            if not np.array_equal(order, np.arange(values.shape[axis])):
                values = values.take(order, axis=axis)
        return values

    def blocks(
        self, workspace: Workspace, keep: np.ndarray | None = None, progress: Progress = SILENT
    ) -> Iterator[RawBlock]:
        """The cells marked in `keep`, in rising order.

        The blocks depend on neither the file's layout nor the budget, so results do not either.
        """
        cells = np.arange(self.grid.size) if keep is None else np.flatnonzero(keep)
        assembly = _Assembly(cells, len(self.bands), workspace)
        places = np.full(self.grid.size, -1, np.int32)
        places[cells] = np.arange(len(cells))
        runs, windows = self._windows(workspace)
        if len(runs) > 1:
            workspace.expect(len(cells) * len(self.bands) * np.dtype(self.reader.dtype).itemsize)
        for number, (rows, columns) in enumerate(windows):
            grid_columns = self.placement.columns[columns]
            here = places[self.placement.rows[rows, None] * self.grid.columns + grid_columns]
            shares = assembly.shares(np.where(grid_columns < 0, -1, here).ravel())
            for dates in progress.share(number, len(windows)).each(runs if shares else ()):
                values = self.reader.read(self.bands[dates], rows, columns)
                for block in assembly.add(values.reshape(len(dates), -1), dates, shares):
                    progress.check()
                    yield block

    def _windows(self, workspace: Workspace) -> tuple[list[np.ndarray], list[tuple[slice, slice]]]:
        """Runs of dates, and rectangles from the north, made of whole chunks of the file."""
        room = min(workspace.window_bytes, _LARGEST_WINDOW) // np.dtype(self.reader.dtype).itemsize
        whole = (int(self.bands.max()) + 1, len(self.placement.rows), len(self.placement.columns))
        size = window_size(self.reader.chunk, whole, room)
        order = np.argsort(self.bands)
        runs = np.split(order, np.flatnonzero(np.diff(self.bands[order] // size[0])) + 1)
        rows, columns = (
            [
                slice(first, min(first + size[axis], whole[axis]))
                for first in range(0, whole[axis], size[axis])
            ]
            for axis in (1, 2)
        )
        rows.sort(key=lambda span: self.placement.rows[span.start])
        return runs, list(product(rows, columns))


def window_size(chunk: Sequence[int], whole: Sequence[int], room: int) -> list[int]:
    """The (dates, rows, columns) of as many whole chunks as fit in `room` values, or of one."""
    size = [min(length, extent) for length, extent in zip(chunk, whole)]
    for axis in (0, 2, 1):  # dates first: windows that hold them all need no scratch file
        size[axis] = min(size[axis] * max(room // int(np.prod(size)), 1), whole[axis])
        if size[axis] < whole[axis]:
            break
    return size


_Share = tuple[int, np.ndarray, np.ndarray]  # a block; columns of a window; their columns in it


class _Assembly:
    """Sorts windows into blocks, and hands each over once it is whole and next in turn."""

    def __init__(self, cells: np.ndarray, dates: int, workspace: Workspace) -> None:
        self._width, self._dates, self._workspace = block_width(dates), dates, workspace
        self._cells = np.split(cells, range(self._width, len(cells), self._width))
        self._lacking = [len(block) * dates for block in self._cells]
        self._pieces: dict[int, list[tuple[np.ndarray, np.ndarray, Fetch]]] = defaultdict(list)
        self._next = 0

    def shares(self, places: np.ndarray) -> list[_Share]:
        sources = np.argsort(places, kind="stable")[(places < 0).sum() :]
        blocks, columns = np.divmod(places[sources], self._width)
        cuts = np.flatnonzero(np.diff(blocks)) + 1
        parts = zip(np.unique(blocks).tolist(), np.split(sources, cuts), np.split(columns, cuts))
        return list(parts)

    def add(
        self, window: np.ndarray, dates: np.ndarray, shares: list[_Share]
    ) -> Iterator[RawBlock]:
        for block, sources, columns in shares:
            span = _span(sources)
            # take is the faster where dates are the slow axis, and indexing where they are not.
            by_take = not isinstance(span, slice) and window.flags.c_contiguous
            piece = window.take(sources, axis=1) if by_take else window[:, span]
            self._lacking[block] -= piece.size
            if block == self._next and not self._lacking[block]:
                self._pieces[block].append((dates, columns, partial(np.asarray, piece)))
            else:
                self._pieces[block].append((dates, columns, self._workspace.keep(piece.copy())))
            while self._next < len(self._cells) and not self._lacking[self._next]:
                yield self._cells[self._next], self._join(self._pieces.pop(self._next))
                self._next += 1

    def _join(self, pieces: list[tuple[np.ndarray, np.ndarray, Fetch]]) -> np.ndarray:
        if len(pieces) == 1 and isinstance(_span(pieces[0][0]), slice):
            return pieces[0][2]()
        values = np.empty((self._dates, len(self._cells[self._next])), pieces[0][2]().dtype)
        for dates, columns, fetch in pieces:
            rows, span = _span(dates), _span(columns)
            scattered = not isinstance(rows, slice) and not isinstance(span, slice)
            values[dates[:, None] if scattered else rows, span] = fetch()
        return values


def _span(numbers: np.ndarray) -> slice | np.ndarray:
    """Consecutive numbers as a slice, which numpy copies faster."""
    if (np.diff(numbers) == 1).all():
        return slice(int(numbers[0]), int(numbers[-1]) + 1)
    return numbers

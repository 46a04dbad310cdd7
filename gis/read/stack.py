"""A stack of dated maps in a file: where it comes from, what is known of it, and its values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Protocol

import numpy as np

from ...core.runtime import limits
from ...core.runtime.blocks import RawBlock, chunk_slices
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...core.time.axes import Axis
from ...core.time.calendars import Date
from ...core.time.stamps import Stamps
from ...core.timeline import Timeline
from ..geometry.grid import Grid, Placement
from .block_assembly import BlockAssembly

_LARGEST_WINDOW = 32 * 2**20  # bytes; reading a window must not hold up a cancel
_MOST_CODES = 12  # of missing values, that the notes list


@dataclass(frozen=True)
class RasterSource:
    """A raster to open, with what QGIS and the user have said about it.

    uri: a path, or a sublayer such as NETCDF:"a.nc":sst.
    name: what messages call it.
    crs: a coordinate system assigned in QGIS, as WKT. It wins over the file's.
    nodata: for each band, from 0, the ranges of values that are set as nodata in QGIS.
    dates: those set for its bands in QGIS. The file's own dates win over these.
    variable: which variable to read, if there are several.
    select: which level or member to read, as "level=500".
    stamp: where a date lies in the interval that it stands for.
    missing: the user's codes for missing values, as `Missing.parse` reads them.
    progress: lets the user cancel while it is being opened.
    copy: keeps a file from an archive unpacked for as long as this source exists.
    """

    uri: str
    name: str
    crs: str = ""
    nodata: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)
    dates: Sequence[Date] = ()
    variable: str = ""
    select: str = ""
    stamp: str = "auto"
    missing: str = ""
    progress: Progress = field(default=SILENT, compare=False)
    copy: object = field(default=None, compare=False)


@dataclass
class Notes:
    """What reading a file turned up, for the log and the report.

    Values are read after the log has had the first notes, so it hears of later ones through
    `relay`.

    facts: how the file was understood, by topic.
    warnings: doubts that the user should check.
    packing_step: the largest step between two neighbouring values that a packed file can store.
    axis: the time axis of a file that has no dates.
    """

    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    packing_step: float = 0.0
    axis: Axis | None = None
    _missing: list[str] = field(default_factory=list)
    _log: Callable[[str], None] | None = None
    _warn: Callable[[str], None] | None = None

    def warn(self, text: str) -> None:
        """Add a warning, unless it is there already."""
        if text not in self.warnings:
            self.warnings.append(text)
            if self._warn:
                self._warn(text)

    def record_missing(self, text: str) -> None:
        """Record that the values described by `text` are taken as missing."""
        if text and text not in self._missing and len(self._missing) < _MOST_CODES:
            self._missing.append(text)
            self.facts["Taken as missing"] = ", and ".join(self._missing)
            if self._log:
                self._log(f"taken as missing: {text}")

    def stamps_or_axis(self, dates: Stamps | Axis) -> Stamps | None:
        """Return stamps as they are. Store an axis until the first date is known, and give None."""
        if isinstance(dates, Stamps):
            return dates
        self.axis = dates
        return None

    def record_conversion(self, text: str) -> None:
        """Record how stored values are scaled, or that the scaling differs from part to part."""
        if self.facts.get("Conversion", text) == text:
            self.facts["Conversion"] = text
        else:
            self.facts["Conversion"] = "each band or file by its own scale"

    def include(self, other: Notes) -> None:
        """Add the notes of another file of the same series.

        Missing values, conversions and warnings are combined. Any other fact stays as the first
        file stated it.
        """
        for text in other._missing:
            self.record_missing(text)
        if "Conversion" in other.facts:
            self.record_conversion(other.facts["Conversion"])
        self.packing_step = max(self.packing_step, other.packing_step)
        for topic, text in other.facts.items():
            self.facts.setdefault(topic, text)
        for text in other.warnings:
            self.warn(text)

    def relay(self, name: str, progress: Progress) -> None:
        """Tell the log what is known, and from then on whatever else turns up."""
        self._log = lambda text: progress.log(f"{name}: {text}.")
        self._warn = lambda text: progress.warn(type(text)(f"{name}: {text}"))  # keeps its kind
        if self.facts:
            self._log("; ".join(f"{topic.lower()}: {text}" for topic, text in self.facts.items()))
        for text in self.warnings:
            self._warn(text)


class Bands(Protocol):
    """A reader of a file's images, with bands, rows and columns in the file's order.

    chunk: how many (bands, rows, columns) the file stores together, and so are best read together.
    dtype: of the values that `read` returns.
    """

    chunk: tuple[int, int, int]
    dtype: type

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Return physical values, (bands, rows, columns), with NaN where they are missing.

        bands: rising numbers, from 0.
        """


@dataclass(frozen=True, eq=False)
class Stack:
    """A map for each date, on a regular grid. Values are read only when they are asked for.

    A format's reader gives it undated, with the file's `stamps`; `dating` makes the timeline.

    placement: the grid, and where each of the file's rows and columns lies in it.
    bands: the file's band, from 0, for each date of `timeline`.
    files: the files that it is read from.
    stamps: the file's dates for `bands`, until they have become the timeline.
    copy: keeps an archive unpacked. It is the last field, so that the file closes before it goes.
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
    copy: object = None

    def __post_init__(self) -> None:
        limits.enforce(len(self.bands), limits.DATES, "dates", "Use a shorter period.")

    @property
    def grid(self) -> Grid:
        """The regular grid on which its maps are given."""
        return self.placement.grid

    @property
    def description(self) -> str:
        """The variable's name and long name, where the file has them."""
        return self.notes.facts.get("Variable", "")

    def take(self, rows: np.ndarray) -> Stack:
        """Return the stack with only these rows of its timeline."""
        return replace(self, timeline=self.timeline.take(rows), bands=self.bands[rows])

    def maps(self, dates: np.ndarray) -> np.ndarray:
        """Read complete maps, (dates, rows, columns), at these rows of the timeline."""
        _, grid_rows, grid_columns = self.placement
        bands, date_order = np.unique(self.bands[dates], return_inverse=True)
        values = self.reader.read(bands, slice(0, len(grid_rows)), slice(0, len(grid_columns)))

        row_order = np.argsort(grid_rows)
        repeated_columns = (grid_columns < 0).sum()  # these sort first, and are left out
        column_order = np.argsort(grid_columns)[repeated_columns:]
        for axis, order in enumerate((date_order, row_order, column_order)):
            if not np.array_equal(order, np.arange(values.shape[axis])):
                values = values.take(order, axis=axis)
        return values

    def blocks(
        self, workspace: Workspace, keep: np.ndarray | None = None, progress: Progress = SILENT
    ) -> Iterator[RawBlock]:
        """Yield blocks of cells in rising order: their numbers, and values of (dates, cells).

        The file is read in the windows that suit its layout, which are then sorted into blocks.
        The blocks depend on neither that layout nor the memory budget, so results do not either.

        keep: a flag for each cell of the grid; by default, all are read.
        """
        cells = np.arange(self.grid.size) if keep is None else np.flatnonzero(keep)
        assembly = BlockAssembly(cells, len(self.bands), workspace)
        position_of_cell = np.full(self.grid.size, -1, np.int32)
        position_of_cell[cells] = np.arange(len(cells))

        date_runs, rectangles = self._windows(workspace)
        if len(date_runs) > 1:  # then no block is complete until the last run has been read
            workspace.expect(len(cells) * len(self.bands) * np.dtype(self.reader.dtype).itemsize)
        for number, (rows, columns) in enumerate(rectangles):
            grid_rows = self.placement.rows[rows, None]
            grid_columns = self.placement.columns[columns]
            positions = position_of_cell[grid_rows * self.grid.columns + grid_columns]
            positions[:, grid_columns < 0] = -1  # a repeated column
            routes = assembly.routes(positions.ravel())
            runs_to_read = date_runs if routes else []
            for dates in progress.share(number, len(rectangles)).each(runs_to_read):
                values = self.reader.read(self.bands[dates], rows, columns)
                for block in assembly.add(values.reshape(len(dates), -1), dates, routes):
                    progress.check()
                    yield block

    def _windows(self, workspace: Workspace) -> tuple[list[np.ndarray], list[tuple[slice, slice]]]:
        """Divide the file into windows that are made of complete chunks, and fit the budget.

        Returns runs of dates, as rows of the timeline, and rectangles of the file's rows and
        columns, from the north. Each run in each rectangle is a window.
        """
        window_bytes = min(workspace.window_bytes, _LARGEST_WINDOW)
        most_values = window_bytes // np.dtype(self.reader.dtype).itemsize
        row_count = len(self.placement.rows)
        column_count = len(self.placement.columns)
        file_shape = (int(self.bands.max()) + 1, row_count, column_count)
        depth, height, width = window_size(self.reader.chunk, file_shape, most_values)

        dates_in_file_order = np.argsort(self.bands)
        run_of_date = self.bands[dates_in_file_order] // depth
        date_runs = np.split(dates_in_file_order, np.flatnonzero(np.diff(run_of_date)) + 1)
        row_spans = chunk_slices(row_count, 1, height)
        row_spans.sort(key=lambda span: self.placement.rows[span.start])
        return date_runs, list(product(row_spans, chunk_slices(column_count, 1, width)))


def window_size(chunk: Sequence[int], shape: Sequence[int], most_values: int) -> list[int]:
    """Return the size of a window of as many chunks as fit in `most_values`, and at least one.

    All sizes are (dates, rows, columns). The window grows along the dates first, since windows
    that hold all dates need no scratch file; then along the columns; then along the rows.

    >>> window_size(chunk=(1, 2, 10), shape=(12, 50, 20), most_values=1000)
    [12, 4, 20]
    """
    size = [min(length, extent) for length, extent in zip(chunk, shape)]
    for axis in (0, 2, 1):
        factor = max(most_values // int(np.prod(size)), 1)
        size[axis] = min(size[axis] * factor, shape[axis])
        if size[axis] < shape[axis]:
            break
    return size

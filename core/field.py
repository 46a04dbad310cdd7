"""A field: the chosen cells of a source, prepared block by block as they are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from .errors import TeleconnectError
from .prepare import Fitted, Preparation, Preparer, Tally, check_dates
from .runtime.blocks import Block, Blocks, RawBlock, array_blocks
from .runtime.distributed import reader_for
from .runtime.progress import SILENT, Progress
from .runtime.reader import BlockReader
from .runtime.store import BlockAndSummary, BlockStore
from .runtime.stored import STORED_VALUE_BYTES
from .runtime.workspace import Workspace
from .time.joins import common_rows
from .timeline import Timeline

T = TypeVar("T")
S = TypeVar("S", bound="Source")
_SPARSE_WARNING_PERCENT = 10  # of the cells with data; leaving out more than this is warned of
# As shares of the largest weight: how far below zero rounding may put one, and the least allowed.
_WEIGHT_ROUNDING = 1e-6
_SMALLEST_WEIGHT = 1e-9


class Source(Protocol):
    """Dated values that can be read in blocks of cells: a file, or an array.

    A source that lies on other machines also has `remote(keep)`, which gives its blocks there;
    see `runtime.distributed`.
    """

    @property
    def name(self) -> str:
        """What messages call the source."""

    @property
    def units(self) -> str:
        """The units of its values; empty if they are unknown."""

    @property
    def timeline(self) -> Timeline:
        """The date of each row of its blocks."""

    @property
    def grid(self) -> Any:
        """Where its cells lie. `core` asks only for their number, `grid.size`."""

    def take(self: S, rows: np.ndarray) -> S:
        """The same source on only these `rows` of its timeline."""

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """Read the cells flagged in `keep`, or all if that is None, in ascending order."""


@dataclass(frozen=True, eq=False)
class ArraySource:
    """A `Source` on an array with dates along its first axis.

    width: the number of cells in a block; by default, `block_width`.
    """

    values: np.ndarray
    timeline: Timeline
    name: str = "the stack"
    units: str = ""
    width: int | None = None

    @property
    def grid(self) -> np.ndarray:
        """The first map, which stands in for a grid because it has the right `size`."""
        return self.values[0]

    def take(self, rows: np.ndarray) -> ArraySource:
        """The same source on only these `rows` of its timeline."""
        return replace(self, values=self.values[rows], timeline=self.timeline.take(rows))

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """Give the cells flagged in `keep`, or all if that is None."""
        for cells, values in array_blocks(self.values, self.width):
            if keep is None:
                yield cells, values
            else:
                chosen = keep[cells]
                yield cells[chosen], values[:, chosen]


class Coverage:
    """Which chosen cells were found to have data, whether or not they could be analysed."""

    def __init__(self) -> None:
        # By the identity of a grid, which is kept with its flags so that no other can take that.
        self._by_grid: dict[int, tuple[Any, np.ndarray]] = {}

    def add(self, grid: Any, cells: np.ndarray) -> None:
        """Note that these cells of a grid have data."""
        if id(grid) not in self._by_grid:
            self._by_grid[id(grid)] = (grid, np.zeros(grid.size, bool))
        _, flags = self._by_grid[id(grid)]
        flags[cells] = True

    def flags(self, grid: Any) -> np.ndarray | None:
        """A flag for each cell of a grid; None if nothing on that grid was read."""
        _, flags = self._by_grid.get(id(grid), (grid, None))
        return flags


@dataclass(frozen=True, eq=False)
class Field(Blocks[Block]):
    """The chosen cells of a `source`, which pass through a `preparation` as they are read.

    Each pass reads the source again; `Series` stores a field for methods that make many. Cells
    that are empty, constant or too sparse are left out, and so are dates with no value at all.

    keep: a flag for each cell of the grid; None chooses all.
    weigh: gives a weight for each cell of the grid, when one is first needed; None gives 1.
    progress: the stretch of the run that reading takes.
    place: what messages call a cell.
    coverage: filled in as it is read. Copies that are made with `replace` share it.

    The second cell here is constant, so only the first has a mean:

    >>> source = ArraySource(np.array([[1.0, 5], [2, 5], [6, 5]]), Timeline.undated(3))
    >>> Field(source, Preparation("none")).join(lambda block: block.values.mean(axis=0))
    array([3.])
    """

    source: Source
    preparation: Preparation
    keep: Any = None
    weigh: Callable[[], np.ndarray] | None = None
    workspace: Workspace = field(default_factory=Workspace)
    progress: Progress = SILENT
    place: str = "cell"
    coverage: Coverage = field(default_factory=Coverage)

    @property
    def name(self) -> str:
        """What messages call the field, which is the name of its source."""
        return self.source.name

    @property
    def grid(self) -> Any:
        """The source's whole grid, including the cells that are not chosen."""
        return self.source.grid

    @property
    def size(self) -> int:
        """How many cells are chosen. Preparation may leave some of them out."""
        if self.keep is None:
            return int(self.grid.size)
        return int(self.keep.sum())

    @property
    def units(self) -> str:
        """The units of the prepared values."""
        if self.preparation.method in ("standardized", "zscore"):
            return "standard deviations"
        return self.source.units

    @cached_property
    def weights(self) -> np.ndarray:
        """A weight for each cell of the grid, chosen or not."""
        if self.weigh is None:
            return np.ones(self.grid.size)
        return self.weigh()

    @cached_property
    def rows(self) -> np.ndarray:
        """Flags the source's dates on which any chosen cell has a value: those of `timeline`."""
        check_dates(self.preparation, self.source.timeline, self.name)
        has_data = self._reader.dates_with_data()
        if not has_data.any():
            raise TeleconnectError(
                f"All chosen cells of '{self.name}' are missing on all chosen dates. "
                "Check its nodata value, the period, and `chosen_area`."
            )
        return has_data

    @cached_property
    def preparer(self) -> Preparer:
        """The preparation, set up for the dates of `timeline`."""
        timeline = self.source.timeline.take(self.rows)
        return Preparer(self.preparation, timeline, self.name, self.progress)

    @property
    def timeline(self) -> Timeline:
        """The source's dates, without those on which every chosen cell is missing."""
        return self.preparer.timeline

    @cached_property
    def _reader(self) -> BlockReader:
        return reader_for(self.source, self.keep, self.workspace, self.progress)

    def map(self, function: Callable[[Block], T], progress: Progress = SILENT) -> Iterator[T]:
        """Apply `function` to each prepared block, in the order of the cells."""
        for result in self.map_fitted(lambda fitted: function(_as_block(fitted))):
            progress.check()
            yield result

    def map_fitted(self, function: Callable[[Fitted], T]) -> Iterator[T]:
        """Apply `function` to each prepared block with its fit, wherever the source lies."""
        is_first_pass = self._reader.unread
        results = self._reader.map(self.rows, self.preparer, partial(_apply_and_tally, function))
        yield from self._analysed_results(results, is_first_pass)

    def fitted(self) -> Iterator[Fitted]:
        """Bring each prepared block with its fit to this process, one at a time."""
        is_first_pass = self._reader.unread
        results = self._reader.map_here(
            self.rows, self.preparer, lambda fitted: (fitted, fitted.tally)
        )
        yield from self._analysed_results(results, is_first_pass)

    def store(
        self, function: Callable[[Fitted], BlockAndSummary[T]], copies: int = 1
    ) -> tuple[BlockStore, list[T]]:
        """Read the field once, and store what `function` makes of each block where the source lies.

        function: gives the block to store, and a small summary of it.
        copies: how many stores of this size there must be room for.

        Returns the store, and the summary of each of its blocks.
        """
        self._reader.expect(copies * STORED_VALUE_BYTES * self.size * len(self.source.timeline))
        is_first_pass = self._reader.unread
        pack = partial(_pack_and_tally, function)
        store, results = self._reader.store(self.rows, self.preparer, pack)
        summaries = list(self._analysed_results(results, is_first_pass))
        return cast(BlockStore, store), summaries  # a field with no block was refused just above

    def _analysed_results(
        self, results: Iterable[tuple[Any, Tally]], is_first_pass: bool
    ) -> Iterator[Any]:
        """Pass on the results of the blocks that have an analysed cell.

        At the end, refuse a field that has none. The first pass also logs what was left out.
        """
        total = Tally()
        for result, tally in results:
            total = total.plus(tally)
            if tally.cells_with_data is not None:
                self.coverage.add(self.grid, tally.cells_with_data)
            if tally.analysed:
                yield result
        if not total.analysed:
            raise TeleconnectError(
                f"No {self.place} of '{self.name}' can be analysed: {self._describe_omitted(total)}"
                ". Use a stack that varies from year to year, lower `min_valid`, or change "
                "`chosen_area`."
            )
        if is_first_pass:
            self._log_tally(total)

    def _describe_omitted(self, tally: Tally) -> str:
        return (
            f"{tally.empty:,} {self.place}s with no data, {tally.sparse:,} with under "
            f"{self.preparation.min_valid:g}% of the dates, {tally.constant:,} constant; "
            f"{(~self.rows).sum():,} wholly empty dates"
        )

    def _log_tally(self, tally: Tally) -> None:
        self.progress.log(
            f"{self.name}: {self.timeline.describe()}. {tally.analysed:,} {self.place}s analysed, "
            f"with {tally.gaps:,} gaps. Left out: {self._describe_omitted(tally)}."
        )
        with_data = tally.analysed + tally.sparse + tally.constant
        if 100 * tally.sparse > _SPARSE_WARNING_PERCENT * with_data:
            self.progress.warn(
                f"{tally.sparse:,} of the {with_data:,} {self.place}s of '{self.name}' that have "
                f"data ({100 * tally.sparse / with_data:.0f}%) are left out, as they have under "
                f"{self.preparation.min_valid:g}% of the dates. To keep more, lower `min_valid`, "
                "or choose months that they have."
            )


def _apply_and_tally(function: Callable[[Fitted], T], fitted: Fitted) -> tuple[T | None, Tally]:
    """Apply `function` unless the block has no analysed cell, and add the block's tally."""
    if not fitted.tally.analysed:
        return None, fitted.tally
    return function(fitted), fitted.tally


def _pack_and_tally(
    function: Callable[[Fitted], BlockAndSummary[T]], fitted: Fitted
) -> BlockAndSummary[tuple[T | None, Tally]]:
    """As `_apply_and_tally`, for a pass that stores blocks. The tally goes with the summary."""
    if not fitted.tally.analysed:
        return None, (None, fitted.tally)
    block, summary = function(fitted)
    return block, (summary, fitted.tally)


def _as_block(fitted: Fitted) -> Block:
    """Put NaN back in the gaps, and the mean back if the method is 'none'. It works in place."""
    cells, values, gaps, _ = fitted.block
    normals = fitted.fit.normals
    if fitted.fit.preparer.settings.method == "none":
        values += normals[0]
    if gaps is not None:
        values[gaps] = np.nan
    return Block(cells, values, gaps, normals)


def positive_weights(weights: np.ndarray) -> np.ndarray:
    """Check cells' weights, and make those that are zero, up to rounding, tiny and positive.

    A cell on a pole has no area, yet must not vanish from a mean.

    >>> positive_weights(np.array([-4e-8, 0, 1])).tolist()
    [1e-09, 1e-09, 1.0]
    """
    smallest = weights.min()
    largest = weights.max()
    if not 0 < largest < np.inf or smallest < -_WEIGHT_ROUNDING * largest:
        raise TeleconnectError(
            f"`weights` run from {smallest:g} to {largest:g}. Give finite ones that are not "
            "negative, such as the cosine of each latitude in radians."
        )
    return np.maximum(weights, _SMALLEST_WEIGHT * largest)


def on_common_dates(sources: Sequence[S], progress: Progress = SILENT, leader: int = 0) -> list[S]:
    """Cut the sources to the dates that all of them have, and log it if any loses a date.

    leader: the position of the source that comes first on a tie; see `common_rows`.
    """
    timelines = [source.timeline for source in sources]
    names = [source.name for source in sources]
    rows_by_source = common_rows(timelines, names, progress, leader)
    aligned = [source.take(rows) for source, rows in zip(sources, rows_by_source)]
    if any(len(rows) < len(timeline) for timeline, rows in zip(timelines, rows_by_source)):
        progress.log(f"Using the dates that all inputs have: {aligned[0].timeline.describe()}.")
    return aligned

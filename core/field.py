"""A field: the chosen cells of a source, prepared block by block as they are read."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from operator import itemgetter
from typing import Any, Protocol, TypeVar

import numpy as np

from .errors import TeleconnectError
from .prepare import Fitted, Preparation, Preparer, check_dates
from .runtime.blocks import Block, Blocks, RawBlock, array_blocks, in_threads
from .runtime.distributed import Remote, remote_blocks
from .runtime.progress import SILENT, Progress
from .runtime.workspace import Fetch, Workspace
from .time.joins import common_rows
from .timeline import Timeline

T = TypeVar("T")
S = TypeVar("S", bound="Source")


class Source(Protocol):
    """Dated values that can be read in blocks of cells: a file, or an array.

    One that lies on other machines also has `remote(keep)`, which gives its blocks there.
    """

    @property
    def name(self) -> str:
        """What messages call it."""

    @property
    def units(self) -> str:
        """Those of its values; empty if unknown."""

    @property
    def timeline(self) -> Timeline:
        """Its dates."""

    @property
    def grid(self) -> Any:
        """Where its cells lie. `core` asks only for their number, `grid.size`."""

    def take(self: S, rows: np.ndarray) -> S:
        """The same on some of its dates."""

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """The cells flagged in `keep`, or all if that is None, in rising order."""


@dataclass(frozen=True, eq=False)
class ArraySource:
    """A `Source` on an array with dates along its first axis. `width` is the cells in a block."""

    values: np.ndarray
    timeline: Timeline
    name: str = "the stack"
    units: str = ""
    width: int | None = None

    @property
    def grid(self) -> np.ndarray:
        """Its first map."""
        return self.values[0]

    def take(self, rows: np.ndarray) -> ArraySource:
        """The same on some of its dates."""
        return replace(self, values=self.values[rows], timeline=self.timeline.take(rows))

    def blocks(self, workspace: Workspace, keep: Any, progress: Progress) -> Iterator[RawBlock]:
        """The cells flagged in `keep`, or all if that is None."""
        for cells, values in array_blocks(self.values, self.width):
            yield (cells, values) if keep is None else (cells[keep[cells]], values[:, keep[cells]])


@dataclass(frozen=True, eq=False)
class Field(Blocks[Block]):
    """Each pass reads the source again; `Series` stores a field for methods that make many.

    keep: a flag for each cell of the grid; None keeps all.
    weigh: gives a weight for each cell of the grid, when one is first needed; None gives 1.
    progress: the stretch of the run that reading takes.
    place: what messages call a cell.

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

    @property
    def name(self) -> str:
        """The source's."""
        return self.source.name

    @property
    def grid(self) -> Any:
        """The source's."""
        return self.source.grid

    @property
    def size(self) -> int:
        """How many cells are chosen. Preparation may leave some of them out."""
        return int(self.grid.size if self.keep is None else self.keep.sum())

    @property
    def units(self) -> str:
        """Those of the prepared values."""
        scaled = self.preparation.method in ("standardized", "zscore")
        return "standard deviations" if scaled else self.source.units

    @cached_property
    def weights(self) -> np.ndarray:
        """One for each cell of the grid."""
        return self.weigh() if self.weigh else np.ones(self.grid.size)

    @cached_property
    def preparer(self) -> Preparer:
        """The preparation on `timeline`."""
        timeline = self.source.timeline.take(self._first_pass[0])
        return Preparer(self.preparation, timeline, self.name, self.progress)

    @property
    def timeline(self) -> Timeline:
        """The source's, without the dates on which every chosen cell is missing."""
        return self.preparer.timeline

    @cached_property
    def _first_pass(self) -> tuple[np.ndarray, list[Iterator[RawBlock]]]:
        """The dates that have a value, and the pass that was begun to find them.

        That usually takes one block. The pass is not repeated, as some files must be read whole
        for their first block.
        """
        check_dates(self.preparation, self.source.timeline, self.name)
        if self._remote:
            return self._require_some(self._filled_remotely(self._remote)), [iter(())]
        raw = self.source.blocks(self.workspace, self.keep, self.progress)
        filled = np.zeros(len(self.source.timeline), bool)
        seen: deque[tuple[np.ndarray, Fetch]] = deque()
        for cells, values in raw:
            filled |= _with_values((cells, values))
            seen.append((cells, self.workspace.keep(values)))
            if filled.all():
                break
        waiting = (seen.popleft() for _ in range(len(seen)))
        begun = chain(((cells, fetch()) for cells, fetch in waiting), raw)
        return self._require_some(filled), [begun]

    @cached_property
    def _remote(self) -> Remote | None:
        return remote_blocks(self.source, self.keep)

    def _filled_remotely(self, blocks: Remote) -> np.ndarray:
        """The block in the middle usually tells, where the first may be all ice or land."""
        middle = self.size // 2 if self.keep is None else np.flatnonzero(self.keep)[self.size // 2]
        near = np.zeros(self.grid.size, bool)
        near[middle : middle + 2048] = True if self.keep is None else self.keep[middle:][:2048]
        probe = remote_blocks(self.source, near) or blocks
        filled = probe.then(_with_values).total() > 0
        return filled if filled.all() else blocks.then(_with_values).total() > 0

    def _require_some(self, filled: np.ndarray) -> np.ndarray:
        if not filled.any():
            raise TeleconnectError(
                f"All chosen cells of '{self.name}' are missing on all chosen dates. "
                "Check its nodata value, the period, and `chosen_area`."
            )
        return filled

    @property
    def rows(self) -> np.ndarray:
        """A flag for each of the source's dates: whether it is in `timeline`."""
        return self._first_pass[0]

    def fitted(self) -> Iterator[Fitted]:
        """Each block with its fit. The first pass ends by logging what was left out."""
        (filled, begun), tally = self._first_pass, np.zeros(5, int)
        first = bool(begun)
        raw = begun.pop() if first else None
        if raw is None or self._remote:
            raw = self.source.blocks(self.workspace, self.keep, self.progress)
        if not filled.all():
            raw = ((cells, values[filled]) for cells, values in raw)
        for one in in_threads(self.preparer, raw, self.workspace.threads):
            self.progress.check()
            tally += one.tally
            if len(one.fit.cells):
                yield one
        self._report(tally, first)

    def fitted_remotely(
        self, function: Callable[[Fitted], tuple[Any, T]], keep: bool = True
    ) -> tuple[Remote, list[T]] | None:
        """As `fitted`, where the source lies; None if that is here.

        `function` gives two things of each block: one to `keep` there, and a small one to bring.
        """
        if not self._remote:
            return None
        filled, begun = self._first_pass
        made = self._remote.then(partial(_fit_then, filled, self.preparer, function))
        made = made.kept() if keep else made
        tallies, brought = zip(*made.then(itemgetter(0, 2)).results())
        self._report(np.sum(tallies, axis=0), bool(begun))
        begun.clear()
        analysed = [number for number, tally in enumerate(tallies) if tally[0]]
        return made.only(analysed).then(itemgetter(1)), [brought[number] for number in analysed]

    def map_fitted(self, function: Callable[[Fitted], T]) -> Iterator[T]:
        """`function` of each block with its fit, wherever the source lies."""
        found = self.fitted_remotely(lambda one: (None, function(one)), keep=False)
        return iter(found[1]) if found else map(function, self.fitted())

    def _report(self, tally: np.ndarray, first: bool) -> None:
        (analysed, empty, sparse, constant, gaps), filled = tally.tolist(), self.rows
        left_out = (
            f"{empty:,} {self.place}s with no data, {sparse:,} with under "
            f"{self.preparation.min_valid:g}% of the dates, {constant:,} constant; "
            f"{(~filled).sum():,} wholly empty dates"
        )
        if not analysed:
            raise TeleconnectError(
                f"No {self.place} of '{self.name}' can be analysed: {left_out}. Use a stack that "
                "varies from year to year, lower `min_valid`, or change `chosen_area`."
            )
        if first:
            self.progress.log(
                f"{self.name}: {self.timeline.describe()}. {analysed:,} {self.place}s analysed, "
                f"with {gaps:,} gaps. Left out: {left_out}."
            )
        if first and 10 * sparse > (with_data := analysed + sparse + constant):
            self.progress.warn(
                f"{sparse:,} of the {with_data:,} {self.place}s of '{self.name}' that have data "
                f"({100 * sparse / with_data:.0f}%) are left out, as they have under "
                f"{self.preparation.min_valid:g}% of the dates. To keep more, lower `min_valid`, "
                "or choose months that they have."
            )

    def map(self, function: Callable[[Block], T], progress: Progress = SILENT) -> Iterator[T]:
        """`function` of each prepared block, in the order of the cells."""
        for result in self.map_fitted(lambda one: function(_as_block(one))):
            progress.check()
            yield result


def _with_values(raw: RawBlock) -> np.ndarray:
    return ~np.isnan(raw[1]).all(axis=1)


def _fit_then(
    filled: np.ndarray, preparer: Preparer, function: Callable[[Fitted], tuple], raw: RawBlock
) -> tuple:
    one = preparer(raw if filled.all() else (raw[0], raw[1][filled]))
    return (one.tally, *(function(one) if len(one.fit.cells) else (None, None)))


def _as_block(fitted: Fitted) -> Block:
    (cells, values, gaps, _), fit, _ = fitted
    if fit.preparer.settings.method == "none":
        values += fit.normals[0]
    if gaps is not None:
        values[gaps] = np.nan
    return Block(cells, values, gaps, fit.normals)


def positive_weights(weights: np.ndarray) -> np.ndarray:
    """Weights, with those that are zero or rounding errors of zero made tiny and positive.

    A cell on a pole has no area, yet must not vanish from a mean.

    >>> positive_weights(np.array([-4e-8, 0, 1])).tolist()
    [1e-09, 1e-09, 1.0]
    """
    largest = weights.max()
    if not 0 < largest < np.inf or weights.min() < -1e-6 * largest:
        raise TeleconnectError(
            f"`weights` run from {weights.min():g} to {largest:g}. Give finite ones that are not "
            "negative, such as the cosine of each latitude in radians."
        )
    return np.maximum(weights, 1e-9 * largest)


def on_common_dates(sources: Sequence[S], progress: Progress = SILENT, leader: int = 0) -> list[S]:
    """The sources on the dates that all of them have. On a tie, that at `leader` comes first."""
    rows = common_rows(
        [one.timeline for one in sources], [one.name for one in sources], progress, leader
    )
    shared = [one.take(own) for one, own in zip(sources, rows)]
    if any(len(own) < len(one.timeline) for one, own in zip(sources, rows)):
        progress.log(f"Using the dates that all inputs have: {shared[0].timeline.describe()}.")
    return shared

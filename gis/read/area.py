"""From a stack to prepared cells: the period, the area and the weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ...core.dates.joins import common_rows
from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable
from ...core.prepare import Preparation, Prepared
from ...core.runtime.progress import SILENT, Progress
from ...core.runtime.workspace import Workspace
from ...core.series import Series
from ..geometry.grid import Grid
from ..geometry.shapes import Box, Shapes
from .reader import sample_map
from .stack import RasterSource, Stack


@dataclass(frozen=True)
class Area:
    mask: RasterSource | Shapes | None = None
    extent: Box | None = None

    def keep(self, grid: Grid, name: str, progress: Progress = SILENT) -> np.ndarray:
        """A flag for each cell of the grid."""
        keep = np.ones(grid.size, bool)
        if isinstance(self.mask, RasterSource):
            keep = np.nan_to_num(sample_map(self.mask, grid, progress)) != 0
        elif self.mask is not None:
            keep = ~keep
            keep[np.concatenate(self.mask.cells(grid, progress))] = True
        if self.extent is not None:
            boxed = np.zeros(grid.size, bool)
            boxed[self.extent.cells(grid, progress)] = True
            keep &= boxed
            west, east = self.extent[:2]
            if -180 < west < -90 and 90 < east < 180:
                # QGIS's dialog swaps the ends of a box that is typed across the date line.
                progress.warn(
                    f"EXTENT runs east from {west:g} to {east:g}, through Greenwich. For the part "
                    f"across the date line, write {east:g},{west + 360:g}."
                )
        if not keep.any():
            given = [word for word, used in (("MASK", self.mask), ("EXTENT", self.extent)) if used]
            raise TeleconnectError(
                f"No cell centre of '{name}' ({grid.describe()}) lies in the "
                f"{' and '.join(given)}. "
                "Choose an area that overlaps the grid, and check its coordinate system."
            )
        return keep


@dataclass(frozen=True, eq=False)
class Field:
    """A stack, with the cells chosen for analysis and how to prepare them."""

    stack: Stack
    keep: np.ndarray
    weighted: bool
    preparation: Preparation
    workspace: Workspace
    progress: Progress

    @property
    def name(self) -> str:
        return self.stack.name

    @property
    def grid(self) -> Grid:
        return self.stack.grid

    @cached_property
    def areas(self) -> np.ndarray:
        return self.grid.areas(self.progress)

    @cached_property
    def weights(self) -> np.ndarray:
        return cell_weights(self.areas, self.weighted, self.name, self.progress)

    @property
    def units(self) -> str:
        scaled = self.preparation.method in ("standardized", "zscore")
        return "standard deviations" if scaled else self.stack.units

    def prepared(self, progress: Progress) -> Prepared:
        raw = self.stack.blocks(self.workspace, self.keep, progress)
        timeline = self.stack.timeline
        return Prepared(raw, timeline, self.preparation, self.workspace, progress, self.name)

    def cell_series(self, cell: int) -> IndexTable:
        """One cell's prepared series, named after its place."""
        x, y = self.grid.centres(np.array(cell))
        name, keep = f"({x:.6g}, {y:.6g})", np.arange(self.grid.size) == cell
        try:
            prepared = replace(self, keep=keep).prepared(
                Progress(cancelled=self.progress.cancelled)
            )
            (block,) = prepared
        except TeleconnectError as error:
            raise type(error)(
                f"The cell at {name} has no usable series; try another. {error}"
            ) from None
        return IndexTable(name, prepared.timeline, [name], block.values)

    def load(self, progress: Progress, copies: int = 1) -> Loaded:
        """`copies` is how many series of this size the method will store."""
        self.workspace.expect(copies * 4 * int(self.keep.sum()) * len(self.stack.timeline))
        prepared = self.prepared(progress)
        series = Series.collect(prepared.centred(), prepared.timeline, self.workspace, self.weights)
        return Loaded(self, series)


@dataclass(frozen=True, eq=False)
class Loaded:
    field: Field
    series: Series


def cell_weights(areas: np.ndarray, weighted: bool, name: str, progress: Progress) -> np.ndarray:
    if weighted and np.isnan(areas).any():
        progress.warn(f"{name} has no coordinate system, so all its cells weigh the same.")
        weighted = False
    # A cell centred beyond a pole has no area, yet must not vanish from means.
    return np.maximum(areas, 1e-9 * areas.max()) if weighted else np.ones(len(areas))


def on_common_dates(stacks: Sequence[Stack], progress: Progress) -> list[Stack]:
    rows = common_rows([stack.timeline for stack in stacks], [stack.name for stack in stacks])
    shared = [stack.take(own) for stack, own in zip(stacks, rows)]
    if any(len(own) < len(stack.timeline) for stack, own in zip(stacks, rows)):
        progress.log(f"Using the dates that all inputs have: {shared[0].timeline.describe()}.")
    return shared


def load_together(fields: Sequence[Field], progress: Progress) -> list[Loaded]:
    """On their common dates. A date that one finds wholly empty is dropped from all."""
    stacks = on_common_dates([field.stack for field in fields], progress)
    while True:
        loaded = [
            replace(field, stack=stack).load(progress.share(number, len(fields)))
            for number, (field, stack) in enumerate(zip(fields, stacks))
        ]
        filled = [
            stack.timeline.rows_at(one.series.timeline.ticks) for stack, one in zip(stacks, loaded)
        ]
        shared = reduce(np.intersect1d, filled)
        if all(len(rows) == len(shared) for rows in filled):
            return loaded
        progress.log(
            f"{len(stacks[0].timeline) - len(shared)} dates are empty in an input and are dropped "
            "from all."
        )
        stacks = [stack.take(shared) for stack in stacks]

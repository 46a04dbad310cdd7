"""What a run notes as it goes, so that the explorer can show the series behind any cell."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.time.seasons import season_of
from ...gis.geometry.grid import Grid
from ...gis.read.linked import link_to, relative
from ...gis.read.stack import RasterSource, Stack
from ...results.provenance import Provenance, StackLink


class _Analysed(NamedTuple):
    """A field as a method had it, and how it was brought onto another grid, if it was."""

    field: Field
    resampling: str


class Tracing:
    """The makings of a run's `Provenance`. A stack is known by the identity of its grid.

    stacks, fields: those that `inputs` opened and made.
    rasters: the path and the grid of each map that was written, by its output's name.
    index_table: the index as the run last noted it, if it has one.
    """

    def __init__(self) -> None:
        self.stacks: list[tuple[RasterSource, Stack]] = []
        self.fields: list[Field] = []
        self.rasters: dict[str, tuple[str, Grid]] = {}
        self.index_table: IndexTable | None = None
        self._events: list[int] = []
        self._analysed: dict[int, _Analysed] = {}

    def analysed(self, field: Field, opened: Stack | None = None, resampling: str = "") -> None:
        """Note a field that lost dates after `inputs` made it, or that `inputs` did not make.

        If it was brought onto another grid by `resampling`, `opened` is the stack that it was.
        """
        grid = opened.grid if opened else field.grid
        self._analysed[id(grid)] = _Analysed(field, resampling)

    def index(self, table: IndexTable, events: Sequence[int] = ()) -> IndexTable:
        """Note the run's index, and give it back. `events` is +1, 0 or -1 for each of its dates.

        The last one counts, so a run that lags or averages its index notes it again.
        """
        self.index_table = table
        self._events = [int(level) for level in events]
        return table

    def field_of(self, grid: Grid) -> Field | None:
        """The field that was analysed of the stack that has this grid, if there is one."""
        if id(grid) in self._analysed:
            return self._analysed[id(grid)].field
        return next((field for field in reversed(self.fields) if field.grid is grid), None)

    def cells_with_data(self, grid: Grid) -> np.ndarray:
        """Flags the cells of a grid that lie in the chosen area and were found to have data."""
        has_data = np.zeros(grid.size, bool)
        for field in [*self.fields, *(analysed.field for analysed in self._analysed.values())]:
            flags = field.coverage.flags(grid)
            if flags is not None:
                has_data |= flags
        return has_data

    def stack_number(self, grid: Grid | None) -> int:
        """Which of the stacks a raster on this grid maps. On no stack's own grid, the first."""
        for number, (_, stack) in enumerate(self.stacks):
            if stack.grid is grid:
                return number
        return 0

    def provenance(self, sidecar_path: str) -> Provenance:
        """All that was noted, with paths that are relative to the sidecar's folder."""
        folder = os.path.dirname(sidecar_path)
        rasters = {
            name: (relative(path, folder), self.stack_number(grid))
            for name, (path, grid) in self.rasters.items()
        }
        links = [self._link(source, stack, folder) for source, stack in self.stacks]
        return Provenance(links, rasters, self.index_table, self._events)

    def _link(self, source: RasterSource, stack: Stack, folder: str) -> StackLink:
        field = self.field_of(stack.grid)
        if field is None:
            return link_to(source, stack, folder)
        dates = field.source.timeline
        is_by_season = dates.step.name == "year" and bool(dates.stated_intervals)
        analysed = self._analysed.get(id(stack.grid))
        if analysed and not is_by_season:
            stack = stack.take(np.isin(stack.timeline.ticks, dates.ticks))
        link = replace(
            link_to(source, stack, folder),
            preparation=field.preparation,
            resampling=analysed.resampling if analysed else "",
        )
        if not is_by_season:
            return link
        is_yearly = stack.timeline.step.name == "year"
        was_read_as_seasons = (
            is_yearly and dates.stated_intervals[0] in stack.timeline.stated_intervals
        )
        season = "" if was_read_as_seasons else season_of(dates).as_numbers
        return replace(link, season=season, years=dates.ticks.tolist())

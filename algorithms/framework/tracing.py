"""What a run notes as it goes, so that the explorer can show the series behind any cell."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.time.seasons import season_of
from ...gis.geometry.grid import Grid
from ...gis.read.linked import link_to, relative
from ...gis.read.stack import RasterSource, Stack
from ...results.provenance import Provenance, StackLink


class Tracing:
    """`inputs` tells it of stacks, fields and the index, and `Outputs` of rasters."""

    def __init__(self) -> None:
        self.stacks: list[tuple[RasterSource, Stack]] = []
        self.fields: list[Field] = []
        self.rasters: dict[str, tuple[str, Grid]] = {}
        self._index: IndexTable | None = None
        self._events: list[int] = []
        self._analysed: dict[int, tuple[Field, str]] = {}

    def analysed(self, field: Field, opened: Stack | None = None, resampling: str = "") -> None:
        """For a field that lost dates after `inputs` made it, or that `inputs` did not make.

        If it was brought onto another grid by `resampling`, `opened` is the stack that it was.
        """
        key = id(opened.grid if opened else field.grid)
        self._analysed[key] = field, resampling

    def index(self, table: IndexTable, events: Sequence[int] = ()) -> IndexTable:
        """The last one counts, so a run that lags or averages its index says so again."""
        self._index, self._events = table, [int(level) for level in events]
        return table

    def trail(self, path: str) -> Provenance:
        """For the explorer's file at `path`. A raster on no stack's own grid gets the first."""
        folder, grids = os.path.dirname(path), [id(stack.grid) for _, stack in self.stacks]
        rasters = {
            name: (relative(file, folder), grids.index(id(grid)) if id(grid) in grids else 0)
            for name, (file, grid) in self.rasters.items()
        }
        links = [self._link(source, stack, folder) for source, stack in self.stacks]
        return Provenance(links, rasters, self._index, self._events)

    def _link(self, source: RasterSource, stack: Stack, folder: str) -> StackLink:
        field, resampling = self._analysed.get(id(stack.grid), (None, ""))
        if field and not _by_season(field):
            stack = stack.take(np.isin(stack.timeline.ticks, field.source.timeline.ticks))
        link = link_to(source, stack, folder)
        field = field or next((one for one in self.fields[::-1] if one.grid is stack.grid), None)
        if not field:
            return link
        link = replace(link, preparation=field.preparation, resampling=resampling)
        if not _by_season(field):
            return link
        dates = field.source.timeline
        as_read = (
            stack.timeline.step.name == "year"
            and dates.stated_intervals[0] in stack.timeline.stated_intervals
        )
        season = "" if as_read else season_of(dates).as_numbers
        return replace(link, season=season, years=dates.ticks.tolist())


def _by_season(field: Field) -> bool:
    dates = field.source.timeline
    return dates.step.name == "year" and bool(dates.stated_intervals)

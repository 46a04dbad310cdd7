"""What a run notes as it goes, so that the explorer can show the series behind any cell."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.dates.seasons import season_of
from ...core.field import Field
from ...core.formats.trail import StackLink, Trail
from ...core.indices.table import IndexTable
from ...core.prepare import Preparation
from ...core.timeline import Timeline
from ...gis.geometry.grid import Grid
from ...gis.read.linked import link_to, relative
from ...gis.read.stack import RasterSource, Stack


class Tracing:
    """`inputs` tells it of stacks, fields and the index, and `Outputs` of rasters."""

    def __init__(self) -> None:
        self.stacks: list[tuple[RasterSource, Stack]] = []
        self.fields: list[Field] = []
        self.rasters: dict[str, tuple[str, Grid]] = {}
        self._index: IndexTable | None = None
        self._events: list[int] = []
        self._analysed: dict[int, tuple[Timeline, Preparation, str]] = {}

    def analysed(self, field: Field, opened: Stack | None = None, resampling: str = "") -> None:
        """For a field that lost dates after `inputs` made it, or that `inputs` did not make.

        If it was brought onto another grid by `resampling`, `opened` is the stack that it was.
        """
        key = id(opened.grid if opened else field.grid)
        self._analysed[key] = field.source.timeline, field.preparation, resampling

    def index(self, table: IndexTable, events: Sequence[int] = ()) -> IndexTable:
        """The last one counts, so a run that lags or averages its index says so again."""
        self._index, self._events = table, [int(level) for level in events]
        return table

    def trail(self, path: str) -> Trail:
        """For the explorer's file at `path`. A raster on no stack's own grid gets the first."""
        folder, grids = os.path.dirname(path), [id(stack.grid) for _, stack in self.stacks]
        rasters = {
            name: (relative(file, folder), grids.index(id(grid)) if id(grid) in grids else 0)
            for name, (file, grid) in self.rasters.items()
        }
        links = [self._link(source, stack, folder) for source, stack in self.stacks]
        return Trail(links, rasters, self._index, self._events)

    def _link(self, source: RasterSource, stack: Stack, folder: str) -> StackLink:
        if id(stack.grid) in self._analysed:
            dates, steps, resampling = self._analysed[id(stack.grid)]
            link = link_to(source, stack.take(np.isin(stack.timeline.ticks, dates.ticks)), folder)
            return replace(link, preparation=steps, resampling=resampling)
        link = link_to(source, stack, folder)
        for field in [one for one in self.fields if one.grid is stack.grid][-1:]:
            link, dates = replace(link, preparation=field.preparation), field.source.timeline
            if dates.step.name == "year" and dates.stated:
                season = season_of(dates).listed * (stack.timeline.step.name != "year")
                link = replace(link, season=season, years=dates.ticks.tolist())
        return link

"""Reading the stacks behind a result: the series of a place, and the map of a date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from qgis.core import QgsProcessingUtils

from ..algorithms.framework import settings
from ..algorithms.framework.subjects import stack_meaning, stack_variable
from ..core.errors import Cancelled, TeleconnectError
from ..core.runtime.progress import Progress
from ..core.runtime.workspace import Workspace
from ..core.timeline import Timeline
from ..gis.read.linked import open_link
from ..gis.read.regrid import regridded
from ..gis.read.stack import Stack
from ..results.description import Description, Pairing
from ..results.exploring import Area, History, ReadyStack, analysed_field, history
from ..results.live_maps import LiveMap, LiveMaps, date_words
from ..results.sentences import SeasonAndLag
from .subjects import Subject


class SeriesRequest(NamedTuple):
    """Which of a run's stacks to read. `band` and `pairing` are as for `exploring.history`."""

    stack: int
    band: str = ""
    pairing: SeasonAndLag | None = None


def spare_workspace() -> Workspace:
    """Room for one more prepared stack. Its scratch file goes when nothing refers to it."""
    return Workspace(settings.memory_budget() / 4, QgsProcessingUtils.tempFolder())


class LinkedStacks:
    """Opens a result's stacks when they are first needed, and keeps them open while it lives.

    Its methods run in one thread at a time, and touch no layer or widget. Their `other_files` are
    those of the project's layers, among which a stack that has moved may be found.

    meanings: what each opened stack is of, by its number.
    files_with_layers: the opened files that were then layers of the project.
    """

    def __init__(self, subject: Subject) -> None:
        self.meanings: dict[int, str] = {}
        self.files_with_layers: frozenset[str] = frozenset()
        self._subject = subject
        self._workspace = spare_workspace()
        self._stacks: dict[int, Stack] = {}
        self._live_maps: dict[tuple[int, str], LiveMaps] = {}  # of the latest stack and season

    def history(
        self, request: SeriesRequest, area: Area, other_files: Sequence[str], progress: Progress
    ) -> History:
        """The mean series of an area of the result's grid, as the run prepared it."""
        provenance = self._subject.provenance
        link = provenance.stacks[request.stack]
        stack = self._open(request.stack, other_files, progress)
        grid = self._subject.stack.grid
        stack_cells = stack.grid.locate(*grid.centres(area.cells), grid.crs)
        is_on_stack = stack_cells >= 0
        cells, positions = np.unique(stack_cells[is_on_stack], return_inverse=True)
        stack_area = Area(cells, np.bincount(positions, area.weights[is_on_stack]))
        no_series = f"'{stack.name}' has no series here: it is missing, or constant."
        if not len(cells):
            raise TeleconnectError(no_series)
        try:
            series = history(
                provenance, link, stack, stack_area, request.band, request.pairing, progress
            )
        except Cancelled:
            raise
        except TeleconnectError:
            raise TeleconnectError(no_series) from None
        return replace(series, cell=replace(series.cell, title=self._name(request.stack)))

    def date_map(
        self,
        request: SeriesRequest,
        timeline: Timeline,
        row: int,
        lag: int,
        other_files: Sequence[str],
        progress: Progress,
    ) -> LiveMap:
        """The stack as the run prepared it, `lag` steps before a row of a plot's timeline.

        The first date takes a pass over the stack, and any other then comes at once.
        """
        season = request.pairing.season if request.pairing else ""
        key = (request.stack, season)
        if key not in self._live_maps:
            self._live_maps = {}
            self._live_maps[key] = self._prepare(request.stack, season, other_files, progress)
        live_maps = self._live_maps[key]
        stack_row = _row_before(live_maps.timeline, timeline, row, lag)
        if stack_row < 0:
            raise TeleconnectError(f"The stack has no map for {date_words(timeline, row)}.")
        return live_maps.of_date(stack_row)

    def _prepare(
        self, number: int, season: str, other_files: Sequence[str], progress: Progress
    ) -> LiveMaps:
        link = self._subject.provenance.stacks[number]
        stack = self._open(number, other_files, progress)
        field, quantity = analysed_field(link, stack, season, progress)
        ready = ReadyStack(field.source, self._workspace, progress, field.preparation)
        about = Description(
            title=self._name(number),
            meaning=self.meanings[number],
            credit=self._subject.description.credit,
            pairing=Pairing(months=season or link.season),
        )
        return LiveMaps(ready, ready.seasonal, quantity, about)

    def _name(self, number: int) -> str:
        """What an opened stack is of, or its name where another one is of the same."""
        stack = self._stacks[number]
        variable = stack_variable(stack)
        variables = [stack_variable(opened) for opened in self._stacks.values()]
        return variable if variable and variables.count(variable) == 1 else stack.name

    def _open(self, number: int, other_files: Sequence[str], progress: Progress) -> Stack:
        link = self._subject.provenance.stacks[number]
        if number not in self._stacks:
            stack = open_link(link, self._subject.folder, other_files)
            self._stacks[number] = stack
            self.meanings[number] = stack_meaning(stack)
            self.files_with_layers |= set(stack.files) & set(other_files)
        if link.resampling:
            grid = self._subject.stack.grid
            return regridded(self._stacks[number], grid, link.resampling, progress)
        return self._stacks[number]


def _row_before(stack_dates: Timeline, plot_dates: Timeline, row: int, lag: int) -> int:
    """The stack's row that is `lag` steps before a row of a plot, or -1 if it has none."""
    if stack_dates.step == plot_dates.step and stack_dates.calendar == plot_dates.calendar:
        tick = plot_dates.ticks[row] - lag * plot_dates.step.stride
        return int(stack_dates.rows_at(np.array([tick]))[0])
    nearest_row = int(np.abs(stack_dates.axis() - plot_dates.axis()[row]).argmin())
    return nearest_row - lag if 0 <= nearest_row - lag < len(stack_dates) else -1

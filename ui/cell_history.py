"""The base of every result's panel, which reads the series behind a clicked cell."""

from __future__ import annotations

from concurrent.futures import Future
from contextlib import suppress
from functools import partial

import numpy as np
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer

from ..algorithms.framework.features import Features
from ..algorithms.framework.messages import as_messages
from ..algorithms.framework.subjects import stack_meaning
from ..core.errors import TeleconnectError
from ..core.runtime.progress import Progress
from ..gis.geometry.shapes import Place
from ..gis.read.linked import open_link
from ..gis.read.reader import split_uri
from ..gis.read.regrid import regridded
from ..gis.read.stack import Stack
from ..maps.frames import place_words
from ..reports.explorer import history_plot
from ..results import colours
from ..results.description import UNNAMED_PHASES
from ..results.exploring import History, history
from ..results.sentences import SeasonAndLag
from .debounced import DebouncedTask
from .overlay import Overlay
from .panel import Panel, label
from .plot import Plot
from .subjects import Subject

_REST_MS = 30  # after a click, before the stack is read


class HistoryPanel(Panel):
    """A panel that reads the series behind a clicked cell, in a thread.

    cell: the one that was clicked, or -1.
    history: its series, once that has been read.
    remark: a label that says why there is none.
    """

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self.cell = -1
        self.history: History | None = None
        self.remark = label()
        self._open_stacks: dict[int, Stack] = {}
        self._reading = DebouncedTask(self, rest_ms=_REST_MS)

    def place(self) -> Place:
        """The centre of the clicked cell."""
        x, y = self.grid.centres(np.array(self.cell))
        return Place(float(x), float(y), self.grid.crs)

    def place_words(self) -> str:
        """The centre of the clicked cell, for a reader."""
        place = self.place()
        return place_words(place.x, place.y, self.grid.geographic)

    def show_again(self, *_: object) -> None:
        """Show the clicked cell anew, after another band or another stack is chosen."""
        if self.cell >= 0:
            with self.showing_errors():
                self.show_cell(self.cell)

    def forget_history(self) -> None:
        """Go back to having no clicked cell."""
        self._reading.cancel()
        self.cell = -1
        self.history = None
        self.remark.clear()
        self.draw_history()

    def read_history(
        self, stack: int | None = None, band: str = "", pairing: SeasonAndLag | None = None
    ) -> None:
        """Start to read the clicked cell's series. `draw_history` is called when it has come.

        stack: which of the provenance's stacks. By default, the one that the layer maps.
        band, pairing: as for `results.exploring.history`.
        """
        self._reading.cancel()
        self.history = None
        if stack is None:
            stack = self.subject.description.stack(0)
        if not 0 <= stack < len(self.subject.provenance.stacks):
            self.remark.setText(
                self.subject.note or "This map has no link to a stack, so no series can be shown."
            )
            self.draw_history()
            return
        read = partial(self._read, stack, self.place(), band, pairing, _raster_files_of_project())
        self._reading.start(read, self._receive)

    def _read(
        self,
        stack_number: int,
        place: Place,
        band: str,
        pairing: SeasonAndLag | None,
        other_files: list[str],
        progress: Progress,
    ) -> History:
        """Runs in the thread, so it must not touch a layer or a widget."""
        provenance = self.subject.provenance
        link = provenance.stacks[stack_number]
        if stack_number not in self._open_stacks:
            self._open_stacks[stack_number] = open_link(link, self.subject.folder, other_files)
        stack = self._open_stacks[stack_number]
        if link.resampling:
            stack = regridded(stack, self.grid, link.resampling, progress)
        with suppress(TeleconnectError):
            cell = place.cell(stack.grid)
            if cell >= 0:
                return history(provenance, link, stack, cell, band, pairing, progress)
        raise TeleconnectError(f"'{stack.name}' has no series here: it is missing, or constant.")

    def _receive(self, outcome: Future[History]) -> None:
        self.remark.clear()
        try:
            with as_messages():
                self.history = self.arranged(outcome.result())
        except QgsProcessingException as error:
            self.remark.setText(str(error))
        self.draw_history()

    def arranged(self, cell_history: History) -> History:
        """A history as this panel shows it. A subclass may rename it, or put it on other dates."""
        return cell_history

    def draw_history(self) -> None:
        """Draw `history`. It is called whenever that has come, or gone."""
        raise NotImplementedError

    def meaning_in(self, stack: int) -> str:
        """What one of the provenance's stacks is of. It is empty until that has been read."""
        if stack not in self._open_stacks:
            return ""
        return stack_meaning(self._open_stacks[stack])

    def plot_history(
        self, plot: Plot, meaning: str, phases: tuple[str, str] = UNNAMED_PHASES, caption: str = ""
    ) -> None:
        """Show `history` in a plot, or clear that if there is none.

        phases, caption: for an index with events, their names, and a remark that has {red} and
            {blue} for those.
        """
        if self.history is None:
            plot.display(None)
            return
        red, blue = colours.by_phase(phases, *phases)
        has_events = len(self.history.events) > 0
        self.remark.setText(caption.format(red=red, blue=blue) if has_events else "")
        draw = partial(history_plot, self.history, meaning, phases=phases)
        plot.display(draw, Features.of_index(self.history.table()))

    def release(self) -> None:
        """Stop any reading, before the panel is deleted."""
        self._reading.close()
        super().release()


def _raster_files_of_project() -> list[str]:
    """Where a stack that has been moved may be found."""
    layers = QgsProject.instance().mapLayers().values()
    return [split_uri(layer.source())[0] for layer in layers if isinstance(layer, QgsRasterLayer)]

"""On any other result: its bands, and a cell's value in words, over the series behind it."""

from __future__ import annotations

import math
import os
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

import numpy as np
from qgis.core import QgsProject, QgsRasterLayer

from ..algorithms.framework.features import Features
from ..core.errors import TeleconnectError
from ..core.formats.trail import Trail
from ..core.runtime.progress import Progress
from ..core.stats.exploring import History, history
from ..gis.geometry.shapes import Place
from ..gis.read import own_format as keys
from ..gis.read.linked import open_link
from ..gis.read.reader import split_uri
from ..gis.read.stack import Stack
from ..reports import looks
from ..reports.explorer import history_plot
from ..reports.frames import degrees
from ..reports.sentences import Reading, explain, same_band, season_and_lag, worded
from .afterthought import Afterthought
from .bands import Bands
from .canvas import Overlay
from .panel import Panel, label
from .plot import Plot
from .subjects import Subject, cell_values, of_same_run


class ResultPanel(Panel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._trail: Trail = subject.content
        self._metadata, self._cell = subject.stack.metadata, -1
        self._algorithm = self._metadata.get(keys.ALGORITHM_KEY, "")
        self._output = self._metadata.get(keys.OUTPUT_KEY, "")
        self._stacks: dict[int, Stack] = {}
        self._reading = Afterthought(self, rest=30)
        self.history: History | None = None
        self.bands, self.sentence, self.plot = Bands(layer_id, subject), label(), Plot()
        self.bands.box.currentIndexChanged.connect(lambda _: self._show_band())
        for widget in (self.bands, self.sentence, self.status):
            self.rows.addWidget(widget)
        self.rows.addWidget(self.plot, 1)
        self.resume()

    def resume(self) -> None:
        super().resume()
        self._forget("Click the map to read a cell's value, and to see the series behind it.")

    def _forget(self, words: str) -> None:
        self._reading.cancel()
        self._cell, self.history = -1, None
        self.sentence.setText(words)
        self.status.setText(self.subject.note)
        self.plot.display(None)

    def _show_band(self) -> None:
        if self._cell >= 0:
            with self.explaining():
                self.show_cell(self._cell)

    def show_cell(self, cell: int) -> None:
        if cell < 0:
            self._forget("That place is off the map.")
            return
        self._cell, number = cell, self.bands.box.currentIndex()
        names, index = self.bands.names, self._trail.index
        stored = looks.from_text(self._metadata.get(keys.LOOK_KEY, ""))
        reading = Reading(
            dict(zip(names, cell_values(self.subject.stack, cell))),
            names[number],
            self.subject.stack.units,
            worded(self.subject.meaning, self._metadata.get(keys.TITLE_KEY, "")),
            stored[number % len(stored)] if stored else None,
            index.names[0] if index and index.title and len(index.names) == 1 else "",
        )
        passed, p = (self._tested(output, reading.band) for output in ("SIGNIFICANT", "P_VALUE"))
        p = math.nan if p is None or self._output == "P_VALUE" else p
        x, y = map(float, self.grid.centres(np.array(cell)))
        place = (
            f"{degrees(y, 'NS')}, {degrees(x, 'EW')}" if self.grid.geographic else f"{x:g}, {y:g}"
        )
        self.sentence.setText(
            f"{place}. {explain(self._algorithm, self._output, reading, passed, p)}"
        )
        self.history = None
        if self._trail.stacks:
            layers = QgsProject.instance().mapLayers().values()
            files = [
                split_uri(one.source())[0] for one in layers if isinstance(one, QgsRasterLayer)
            ]
            work = partial(self._history, Place(x, y, self.grid.crs), reading, files)
            self._reading.start(work, self._show_history)

    def _tested(self, output: str, band: str) -> float | None:
        """The cell's value in another map of the run; None if no such map goes with this band."""
        folder, link = self.subject.folder, (self._trail.rasters or {}).get(output, ("", 0))[0]
        if output == "SIGNIFICANT" and keys.SIGNIFICANCE_KEY in self._metadata:
            folder, link = (
                os.path.dirname(self.layer.source()),
                self._metadata[keys.SIGNIFICANCE_KEY],
            )
        with suppress(TeleconnectError):
            if link and (found := of_same_run(os.path.join(folder, link), self.subject)):
                stack, names = found
                if (number := same_band(band, self.bands.names, names)) >= 0:
                    return cell_values(stack, self._cell)[number]
        return None

    def _history(
        self, place: Place, reading: Reading, files: list[str], progress: Progress
    ) -> History:
        """In a thread. Where bands are named for stacks, each has its own."""
        links, band = self._trail.stacks, reading.band
        number = same_band(band, (), [link.source["name"] for link in links], loosely=True)
        if number < 0:
            number = (self._trail.rasters or {}).get(self._output, ("", 0))[1] % len(links)
        if number not in self._stacks:
            self._stacks[number] = open_link(links[number], self.subject.folder, files)
        stack, pairing = self._stacks[number], season_and_lag(self._algorithm, reading)
        with suppress(TeleconnectError):
            if (cell := place.cell(stack.grid)) >= 0:
                return history(self._trail, links[number], stack, cell, band, pairing, progress)
        raise TeleconnectError(f"'{stack.name}' has no series here: it is missing, or constant.")

    def _show_history(self, outcome: Future[History]) -> None:
        self.plot.display(None)
        with self.explaining():
            self.history = found = outcome.result()
            self.status.setText(
                "Red marks the positive years, and blue the negative." * bool(len(found.events))
            )
            drawing = partial(history_plot, found, self.subject.meaning)
            self.plot.display(drawing, Features.of_index(found.table()))

    def release(self) -> None:
        self._reading.close()
        super().release()

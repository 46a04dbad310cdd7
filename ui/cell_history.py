"""What every result's panel reads at a cell: its values, and the series behind it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

import numpy as np
from qgis.core import QgsProcessingException, QgsProject, QgsRasterLayer

from ..algorithms.framework.features import Features
from ..algorithms.framework.messages import as_messages
from ..algorithms.framework.shared import LONGEST_LAG
from ..algorithms.framework.subjects import stack_meaning
from ..core.errors import TeleconnectError
from ..core.runtime.progress import Progress
from ..core.time.parsing import parse_lags
from ..gis.geometry.shapes import Place
from ..gis.read import own_format as keys
from ..gis.read.linked import open_link
from ..gis.read.reader import split_uri
from ..gis.read.regrid import regridded
from ..gis.read.stack import Stack
from ..maps.frames import place_words
from ..reports.explorer import history_plot
from ..results import colours, looks
from ..results.exploring import History, history
from ..results.sentences import Reading, worded
from .canvas import Overlay
from .debounced import DebouncedTask
from .panel import Panel, label
from .plot import Plot
from .subjects import Subject, cell_values

_LAGGED = ("correlate", "pointcorrelation", "partialr")  # a band for each series


def reading_at(subject: Subject, cell: int, band: int) -> Reading:
    """`band` counts from 0."""
    metadata, index = subject.stack.metadata, subject.trail.index
    stored = looks.from_text(metadata.get(keys.LOOK_KEY, ""))
    given = _parameters(metadata)
    forecast = metadata.get(keys.ALGORITHM_KEY) == "outlook"  # whose bands name the season
    named = index if index and index.title and len(index.names) == 1 else None
    return Reading(
        dict(zip(subject.bands, cell_values(subject.stack, cell))),
        subject.bands[band],
        subject.stack.units,
        worded(subject.meaning, metadata.get(keys.TITLE_KEY, "")),
        stored[band % len(stored)] if stored else None,
        named.names[0] if named else "",
        given.get("MONTHS") or given.get("SEASON", "") * (not forecast),
        *_lag(subject, given, subject.bands[band]),
        single=bool(given.get("MONTHS")),
        phases=named.phases(named.names[0]) if named else Reading.phases,
    )


def _parameters(metadata: Mapping[str, str]) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        return {k: str(v) for k, v in json.loads(metadata.get(keys.PARAMETERS_KEY, "")).items()}
    return {}


def _lag(subject: Subject, given: Mapping[str, str], band: str) -> tuple[int, str]:
    """By how many of which steps the series of this band led, where the run had a lag for it."""
    algorithm, index = subject.stack.metadata.get(keys.ALGORITHM_KEY), subject.trail.index
    with suppress(TeleconnectError, IndexError):
        lags = parse_lags(given.get("LAG", "0"), LONGEST_LAG)
        if algorithm == "composite":
            return lags[0], "month"
        if algorithm in _LAGGED and index and band in index.names:
            step = "month" if given.get("SEASON") else index.timeline.step.name
            return lags[index.names.index(band) * (len(lags) > 1)], step
    return 0, "month"


class HistoryPanel(Panel):
    """Reads the clicked `cell`'s `history` in a thread. `remark` says why there is none."""

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        metadata = self.subject.stack.metadata
        self.algorithm = metadata.get(keys.ALGORITHM_KEY, "")
        self.output = metadata.get(keys.OUTPUT_KEY, "")
        self.cell, self.remark = -1, label()
        self.history: History | None = None
        self._stacks: dict[int, Stack] = {}
        self._reading = DebouncedTask(self, rest=30)

    def place(self) -> Place:
        x, y = map(float, self.grid.centres(np.array(self.cell)))
        return Place(x, y, self.grid.crs)

    def place_words(self) -> str:
        return place_words(*self.place()[:2], self.grid.geographic)

    def show_again(self, *_: object) -> None:
        """After another band, or another stack, is chosen."""
        if self.cell >= 0:
            with self.explaining():
                self.show_cell(self.cell)

    def forget_history(self) -> None:
        self._reading.cancel()
        self.cell, self.history = -1, None
        self.remark.clear()
        self.draw_history()

    def read_history(
        self, stack: int | None = None, band: str = "", pairing: tuple[str, int] | None = None
    ) -> None:
        """In one of the trail's stacks: by default, that which the layer maps."""
        self._reading.cancel()
        self.history, trail = None, self.subject.trail
        if stack is None:
            stack = trail.stack_of(self.output, os.path.basename(self.layer.source()))
        if not trail.stacks or stack < 0:
            self.remark.setText(
                self.subject.note or "This map has no link to a stack, so no series can be shown."
            )
            self.draw_history()
            return
        layers = QgsProject.instance().mapLayers().values()
        files = [split_uri(one.source())[0] for one in layers if isinstance(one, QgsRasterLayer)]
        self._reading.start(
            partial(self._read, stack, self.place(), band, pairing, files), self._arrived
        )

    def _read(
        self,
        number: int,
        place: Place,
        band: str,
        pairing: tuple[str, int] | None,
        files: list[str],
        progress: Progress,
    ) -> History:
        trail = self.subject.trail
        link = trail.stacks[number]
        if number not in self._stacks:
            self._stacks[number] = open_link(link, self.subject.folder, files)
        stack = self._stacks[number]
        if link.resampling:
            stack = regridded(stack, self.grid, link.resampling, progress)
        with suppress(TeleconnectError):
            if (cell := place.cell(stack.grid)) >= 0:
                return history(trail, link, stack, cell, band, pairing, progress)
        raise TeleconnectError(f"'{stack.name}' has no series here: it is missing, or constant.")

    def _arrived(self, outcome: Future[History]) -> None:
        self.remark.clear()
        try:
            with as_messages():
                self.history = self.arranged(outcome.result())
        except QgsProcessingException as error:
            self.remark.setText(str(error))
        self.draw_history()

    def arranged(self, found: History) -> History:
        """A panel may put the series on other dates."""
        return found

    def draw_history(self) -> None:
        """Whenever `history` has come, or gone."""
        raise NotImplementedError

    def meaning_in(self, stack: int) -> str:
        """Of one of the trail's stacks, once it has been read."""
        return stack_meaning(self._stacks[stack]) if stack in self._stacks else ""

    def plot_history(
        self, plot: Plot, meaning: str, phases: tuple[str, str] = Reading.phases, caption: str = ""
    ) -> None:
        """If the index has events, `phases` names them, and `caption` has {red} and {blue}."""
        if (found := self.history) is None:
            plot.display(None)
            return
        red, blue = colours.by_phase(phases, *phases)
        self.remark.setText(caption.format(red=red, blue=blue) if len(found.events) else "")
        draw = partial(history_plot, found, meaning, phases=phases)
        plot.display(draw, Features.of_index(found.table()))

    def release(self) -> None:
        self._reading.close()
        super().release()

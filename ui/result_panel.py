"""On any other result: its bands, and a cell's value in words, over the series behind it."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from dataclasses import replace

from ..core.errors import TeleconnectError
from ..gis.read import own_format as keys
from ..results.exploring import History
from ..results.sentences import Reading, explain, same_band, season_and_lag
from .bands import Bands
from .canvas import Overlay
from .cell_history import HistoryPanel, reading_at
from .panel import label
from .plot import Plot
from .subjects import Subject, cell_values, of_same_run


class ResultPanel(HistoryPanel):
    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self._trail, self._metadata = subject.trail, subject.stack.metadata
        self.bands, self.sentence, self.plot = Bands(layer_id, subject), label(), Plot()
        self.bands.box.currentIndexChanged.connect(self.show_again)
        self.remark = self.status
        for widget in (self.bands, self.sentence, self.status):
            self.rows.addWidget(widget)
        self.rows.addWidget(self.plot, 1)
        self.resume()

    def resume(self) -> None:
        super().resume()
        self._forget("Click the map to read a cell's value, and to see the series behind it.")

    def _forget(self, words: str) -> None:
        self.forget_history()
        self.sentence.setText(words)
        self.status.setText(self.subject.note)

    def show_cell(self, cell: int) -> None:
        if cell < 0:
            self._forget("That place is off the map.")
            return
        self.cell, number = cell, self.bands.box.currentIndex()
        reading = reading_at(self.subject, cell, number)
        passed, p = (self._tested(output, reading.band) for output in ("SIGNIFICANT", "P_VALUE"))
        p = math.nan if p is None or self.output == "P_VALUE" else p
        words = explain(self.algorithm, self.output, reading, passed, p)
        self.sentence.setText(f"{self.place_words()}. {words}")
        pairing = season_and_lag(self.algorithm, reading)
        self.read_history(self._stack_of(number), reading.band, pairing)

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
                    return cell_values(stack, self.cell)[number]
        return None

    def _stack_of(self, band: int) -> int | None:
        """Where bands are for stacks, each has its own; a comparison's reference has none."""
        names = [link.source["name"] for link in self._trail.stacks]
        if self.algorithm == "somcompare":
            if self.output == "GROUP_REGIONS":
                return band - 1
            return band * len(names) // len(self.bands.names)
        number = same_band(self.bands.names[band], (), names, loosely=True)
        return None if number < 0 else number

    def arranged(self, found: History) -> History:
        """With the index named for its lag."""
        if found.index is None:
            return found
        reading = reading_at(self.subject, self.cell, self.bands.box.currentIndex())
        if pairing := season_and_lag(self.algorithm, reading):
            reading = replace(reading, lag=pairing[1])
        names = [reading.shifted(name) for name in found.index.names]
        return replace(found, index=replace(found.index, names=names))

    def draw_history(self) -> None:
        index = self._trail.index
        phases = index.phases(index.names[0]) if index and index.title else Reading.phases
        caption = "Red marks the {red} years, and blue the {blue} years."
        self.plot_history(self.plot, self.subject.meaning, phases, caption)

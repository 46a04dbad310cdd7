"""The panel of any result that has none of its own: a cell's value in words, over its series."""

from __future__ import annotations

from dataclasses import replace

from ..results.exploring import History
from .band_chooser import BandChooser
from .cell_history import HistoryPanel
from .overlay import Overlay
from .panel import label
from .plot import Plot
from .readings import reading_at, sentence_at
from .subjects import Subject


class ResultPanel(HistoryPanel):
    """A choice of band, the sentence for the clicked cell, and a plot of the series behind it."""

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self.bands = BandChooser(layer_id, subject)
        self.sentence = label()
        self.plot = Plot()
        self.remark = self.status
        self.bands.box.currentIndexChanged.connect(self.show_again)
        for widget in (self.bands, self.sentence, self.status):
            self.rows.addWidget(widget)
        self.rows.addWidget(self.plot, 1)
        self.resume()

    def resume(self) -> None:
        """Start afresh, with no clicked cell."""
        super().resume()
        self._forget("Click the map to read a cell's value, and to see the series behind it.")

    def _forget(self, words: str) -> None:
        self.forget_history()
        self.sentence.setText(words)
        self.status.setText(self.subject.note)

    def show_cell(self, cell: int) -> None:
        """Speak of a cell, and start to read its series. -1 is a place off the map."""
        if cell < 0:
            self._forget("That place is off the map.")
            return
        self.cell = cell
        band = self.bands.box.currentIndex()
        self.sentence.setText(f"{self.place_words()}. {sentence_at(self.subject, cell, band)}")
        reading = reading_at(self.subject, cell, band)
        stack = self.subject.description.stack(band)
        self.read_history(stack, reading.band_name, reading.season_and_lag)

    def arranged(self, cell_history: History) -> History:
        """With the index named for its lag."""
        index = cell_history.index
        if index is None:
            return cell_history
        reading = reading_at(self.subject, self.cell, self.bands.box.currentIndex())
        names = [reading.with_lag(name) for name in index.names]
        return replace(cell_history, index=replace(index, names=names))

    def draw_history(self) -> None:
        """Plot the cell's series and the index, with any events marked."""
        high, low = self.subject.description.phases
        caption = "Red marks the {red} years, and blue the {blue} years."
        self.plot_history(self.plot, self.subject.meaning, (high, low), caption)

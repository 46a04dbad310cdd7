"""The panel of any result that has none of its own: a cell's value in words, over its series."""

from __future__ import annotations

from dataclasses import replace

from ..results.exploring import History, dates_of
from ..results.sentences import Reading
from .band_chooser import BandChooser
from .cell_history import HistoryPanel
from .linked_stacks import SeriesRequest
from .overlay import Overlay
from .readings import reading_at
from .subjects import Subject


class ResultPanel(HistoryPanel):
    """A choice of band, the sentence for the clicked cell, and a plot of the series behind it."""

    def __init__(self, layer_id: str, subject: Subject, overlay: Overlay) -> None:
        super().__init__(layer_id, subject, overlay)
        self.bands = BandChooser(layer_id, subject)
        self.plot = self.series_plot
        self.remark = self.status
        self.bands.box.currentIndexChanged.connect(self.show_again)
        self.lay_out([self.bands], [self.sentence, self.status], [self.plot, self.back_button])

    def _reading_of_place(self) -> Reading:
        """Only a result whose cells have their own seasons depends on which cell this is."""
        return reading_at(self.subject, max(self.cell, 0), self.band_index())

    def series_request(self) -> SeriesRequest:
        """With the season and the lag of this band or this cell."""
        pairing = self._reading_of_place().season_and_lag
        return super().series_request()._replace(pairing=pairing)

    def arranged(self, cell_history: History) -> History:
        """On the dates that the run used, and with the index named for its lag."""
        description = self.subject.description
        request = self.series_request()
        cell_history = cell_history.on_dates_used(
            dates_of(description, request.band, request.stack)
        )
        index = cell_history.index
        if index is None:
            return cell_history
        reading = self._reading_of_place()
        names = [reading.with_lag(label) for label in index.labels]
        return replace(cell_history, index=replace(index, names=names))

    def draw_history(self) -> None:
        """Plot the cell's series and the index, with any events marked."""
        high, low = self.subject.description.phases
        caption = "Red marks the {red} years, and blue the {blue} years."
        self.plot_history(self.plot, self.subject.meaning, (high, low), caption)

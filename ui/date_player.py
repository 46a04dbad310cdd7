"""A slider through a stack's dates, which can play them."""

from __future__ import annotations

from collections.abc import Callable

from qgis.PyQt.QtCore import Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QLabel, QSlider, QWidget

from ..core.timeline import Timeline
from ..results.live_maps import date_words
from .panel import stepper, tool_button

_FRAME_MS = 300
_WIDEST_DATE = "Dec 2000-Feb 2000"


class DatePlayer(QWidget):
    """Emits `date_chosen` when the user, or playing, moves the slider.

    is_busy: tells whether the last date is still being drawn. Playing waits, so it skips none.
    """

    date_chosen = pyqtSignal()

    def __init__(self, is_busy: Callable[[], bool]) -> None:
        super().__init__()
        self._is_busy = is_busy
        self._timeline = Timeline.undated(1)
        self._timer = QTimer(self)
        self._timer.setInterval(_FRAME_MS)
        self._timer.timeout.connect(self._play_next)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.valueChanged.connect(self._announce)
        self.label = QLabel()
        # A label that grew with its text would move the slider under the pointer.
        self.label.setMinimumWidth(self.fontMetrics().horizontalAdvance(_WIDEST_DATE))
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.play_button = tool_button("Play", "Map one date after another", self._toggle)
        row = stepper(self.slider, self._step)
        row.setContentsMargins(0, 0, 0, 0)
        row.insertWidget(0, self.play_button)
        row.addWidget(self.label)
        self.setLayout(row)

    @property
    def row(self) -> int:
        """The chosen date's row in the timeline."""
        return int(self.slider.value())

    @property
    def time(self) -> float:
        """The chosen date's place on `Timeline.axis`."""
        return float(self._timeline.axis()[self.row])

    def go_to(self, timeline: Timeline, time: float) -> None:
        """Stand at the date of a timeline that is nearest to a time, and emit nothing."""
        self._timeline = timeline
        self.slider.blockSignals(True)
        self.slider.setMaximum(len(timeline) - 1)
        self.slider.setValue(int(abs(timeline.axis() - time).argmin()))
        self.slider.blockSignals(False)
        self.label.setText(date_words(timeline, self.row))

    def pause(self) -> None:
        """Stop playing."""
        self._timer.stop()
        self.play_button.setText("Play")

    def _toggle(self) -> None:
        if self._timer.isActive():
            self.pause()
            return
        self._timer.start()
        self.play_button.setText("Pause")
        if self.row == self.slider.maximum():
            self.slider.setValue(0)
        else:
            self.date_chosen.emit()

    def _play_next(self) -> None:
        if self.row == self.slider.maximum():
            self.pause()
        elif not self._is_busy():
            self._step(1)

    def _step(self, offset: int) -> None:
        self.slider.setValue(self.row + offset)

    def _announce(self, row: int) -> None:
        self.label.setText(date_words(self._timeline, row))
        self.date_chosen.emit()

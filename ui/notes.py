"""The words of a panel, which scroll when the dock is too low for them."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QEvent, QObject, QSize, Qt
from qgis.PyQt.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

_FEWEST_LINES = 3  # that stay in view


class Note(QLabel):
    """A paragraph that takes no room while it is empty, and never widens the dock.

    Its text is never taken for rich text, as it may hold names that a user has chosen.
    """

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.hide()

    def setText(self, text: str) -> None:
        """Show a text, or hide the paragraph if it is empty."""
        super().setText(text)
        # Without a parent, a visible widget would open as a window.
        self.setVisible(bool(text) and self.parent() is not None)

    def clear(self) -> None:
        """Hide the paragraph."""
        self.setText("")


class Notes(QScrollArea):
    """Paragraphs that ask for the height that they need, and make do with a few lines."""

    def __init__(self, paragraphs: Sequence[Note]) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        page = QWidget()
        column = QVBoxLayout(page)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        for paragraph in paragraphs:
            column.addWidget(paragraph)
            paragraph.setText(paragraph.text())
        self.setWidget(page)  # which makes this the filter of the page's events

    def sizeHint(self) -> QSize:
        """The height of all of the text, at the width that is left beside a scroll bar."""
        width = self.width() - self.verticalScrollBar().sizeHint().width()
        return QSize(0, max(self.widget().heightForWidth(width), 0))

    def minimumSizeHint(self) -> QSize:
        """A few lines, or all of the text if that is less."""
        least_height = _FEWEST_LINES * self.fontMetrics().lineSpacing()
        return QSize(0, min(least_height, self.sizeHint().height()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ask for another height when the text, or its width, has changed."""
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return bool(super().eventFilter(watched, event))

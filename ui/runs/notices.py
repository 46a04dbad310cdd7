"""Messages in QGIS's message bar, which can offer one action."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from html import escape

from qgis.core import Qgis
from qgis.gui import QgisInterface, QgsMessageBarItem
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtWidgets import QMessageBox, QPushButton, QTextBrowser

from ...algorithms import provider

_SECONDS = 12
_MOST_NAMES = 3
_SHORT_MESSAGE = 60  # characters; more may not fit the bar over a canvas of 670 pixels


def quoted_names(names: Sequence[str]) -> str:
    """The first few names, each once, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    text = ", ".join(f"'{name}'" for name in distinct[:_MOST_NAMES])
    if len(distinct) > _MOST_NAMES:
        text += f" and {len(distinct) - _MOST_NAMES} more"
    return text


class Notices(QObject):
    """Shows at most one message on each topic, and takes them all away when the project closes.

    On a small screen the bar shows some 50 characters, so a message has no title, and starts with
    what matters most. It is kept to one line, and its tooltip has all of it.
    """

    def __init__(self, iface: QgisInterface, parent: QObject) -> None:
        super().__init__(parent)
        self._bar = iface.messageBar()
        self._items: dict[str, QgsMessageBarItem] = {}
        self._actions: dict[str, Callable[[], object]] = {}
        self._bar.widgetRemoved.connect(self._forget_closed)

    def offer(
        self, topic: str, text: str, label: str, action: Callable[[], object], urgent: bool = False
    ) -> None:
        """Show a message with a button. An urgent one stays until the user closes it."""
        button = QPushButton(label)
        button.clicked.connect(lambda: self._act(topic))
        level = Qgis.MessageLevel.Warning if urgent else Qgis.MessageLevel.Info
        self._push(topic, text, level, 0 if urgent else _SECONDS, button)
        self._actions[topic] = action

    def confirm(self, text: str) -> None:
        """Say that something has been done."""
        self._push("outcome", text, Qgis.MessageLevel.Success, _SECONDS)

    def warn(self, text: str) -> None:
        """Say why something has not been done. A button gives all of a long text."""
        button = None
        if len(text) > _SHORT_MESSAGE:
            button = QPushButton("More…")
            button.clicked.connect(lambda: self._show_in_full(text))
        self._push("outcome", text, Qgis.MessageLevel.Warning, 0, button)

    def _show_in_full(self, text: str) -> None:
        box = QMessageBox(QMessageBox.Icon.Warning, provider.NAME, text, parent=self._bar.window())
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def button(self, topic: str) -> QPushButton | None:
        """The button of the message on a topic, while that is in the bar."""
        item = self._item(topic)
        return None if item is None else item.findChild(QPushButton)

    def clear(self, topic: str = "") -> None:
        """Take away the message on a topic, or all of them."""
        for name in [topic] if topic else list(self._items):
            item = self._item(name)
            self._items.pop(name, None)
            self._actions.pop(name, None)
            if item is not None:
                self._bar.popWidget(item)

    def _act(self, topic: str) -> None:
        action = self._actions.get(topic)
        self.clear(topic)
        if action is not None:
            action()

    def _forget_closed(self, *_: object) -> None:
        """An action may hold layers, whose files stay open for as long as it lives."""
        for topic in list(self._actions):
            if self._item(topic) is None:
                del self._actions[topic]

    def _item(self, topic: str) -> QgsMessageBarItem | None:
        item = self._items.get(topic)
        if item is None or sip.isdeleted(item) or item not in self._bar.items():
            return None
        return item

    def _push(
        self, topic: str, text: str, level: object, seconds: int, button: QPushButton | None = None
    ) -> None:
        self.clear(topic)
        item = QgsMessageBarItem("", escape(text, quote=False), level, seconds)
        item.setToolTip(f"<p>{escape(text, quote=False)}</p>")  # Qt wraps only rich text
        if button is not None:
            item.layout().addWidget(button)
        self._items[topic] = item
        browser = item.findChild(QTextBrowser)
        if browser is not None:
            _OneLine(item, browser, text)
        self._bar.pushItem(item)


class _OneLine(QObject):
    """Shortens a message to the width that it has, as the bar would show half of a second line."""

    def __init__(self, item: QgsMessageBarItem, browser: QTextBrowser, text: str) -> None:
        super().__init__(item)
        self._text = " ".join(text.split())
        browser.setLineWrapMode(QTextBrowser.LineWrapMode.NoWrap)
        browser.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        browser.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        browser.viewport().installEventFilter(self)

    def eventFilter(self, viewport: QObject, event: QEvent) -> bool:
        """Fit the text again when its room has changed."""
        if event.type() == QEvent.Type.Resize:
            browser = viewport.parent()
            room = viewport.width() - 2 * int(browser.document().documentMargin())
            line = browser.fontMetrics().elidedText(self._text, Qt.TextElideMode.ElideRight, room)
            browser.setPlainText(line)
        return False

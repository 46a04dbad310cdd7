"""Finding room for the explorer in QGIS's window, on a screen of any size."""

from __future__ import annotations

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QMainWindow

_AREA = Qt.DockWidgetArea.RightDockWidgetArea
_WIDTH = 390  # pixels; the panels are laid out for this
_HEIGHT_FOR_TWO = 1200  # pixels; in a lower window, a panel and the toolbox cannot share a side
_PROCESSING_DOCKS = ("ProcessingToolbox", "ResultsDock")  # the names of their classes


def add_to_window(iface: QgisInterface, dock: QgsDockWidget) -> None:
    """Dock the explorer on the right. In a low window, that side's docks become tabs.

    So do those that are closed, as Processing opens its Results Viewer after every run.
    """
    window = iface.mainWindow()
    neighbours = [
        other
        for other in window.findChildren(QDockWidget)
        if window.dockWidgetArea(other) == _AREA and not other.isFloating()
    ]
    iface.addDockWidget(_AREA, dock)
    if window.height() < _HEIGHT_FOR_TWO:
        for neighbour in neighbours:
            window.tabifyDockWidget(dock, neighbour)
    dock.setUserVisible(True)
    window.resizeDocks([dock], [_WIDTH], Qt.Orientation.Horizontal)


def raise_over_processing(window: QMainWindow, dock: QgsDockWidget) -> None:
    """Bring an open explorer to the front, if it is one of Processing's tabs that hides it."""
    for other in window.tabifiedDockWidgets(dock):
        is_in_front = not other.visibleRegion().isEmpty()
        is_processings = other.metaObject().className() in _PROCESSING_DOCKS
        if is_processings and is_in_front and dock.isVisible():
            dock.raise_()

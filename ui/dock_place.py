"""Finding room for the explorer in QGIS's window, on a screen of any size."""

from __future__ import annotations

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QMainWindow

_AREA = Qt.DockWidgetArea.RightDockWidgetArea
_WIDTH = 390  # pixels; the panels are laid out for this
_HEIGHT_FOR_TWO = 1200  # pixels; in a lower window, a panel and the toolbox cannot share a side
_TOOLBOX = "ProcessingToolbox"


def add_to_window(iface: QgisInterface, dock: QgsDockWidget) -> None:
    """Dock the explorer on the right. In a low window, it shares its place with a tab."""
    window = iface.mainWindow()
    neighbour = _neighbour(window)
    iface.addDockWidget(_AREA, dock)
    if neighbour is not None and window.height() < _HEIGHT_FOR_TWO:
        window.tabifyDockWidget(neighbour, dock)
    dock.setUserVisible(True)
    window.resizeDocks([dock], [_WIDTH], Qt.Orientation.Horizontal)


def raise_over_toolbox(window: QMainWindow, dock: QgsDockWidget) -> None:
    """Bring an open explorer to the front, if it is the toolbox's tab that hides it."""
    for other in window.tabifiedDockWidgets(dock):
        is_in_front = not other.visibleRegion().isEmpty()
        if other.objectName() == _TOOLBOX and is_in_front and dock.isVisible():
            dock.raise_()


def _neighbour(window: QMainWindow) -> QDockWidget | None:
    """The toolbox, even if it is closed, as it will be opened; or else any dock that is open."""
    docks = [
        dock
        for dock in window.findChildren(QDockWidget)
        if window.dockWidgetArea(dock) == _AREA and not dock.isFloating()
    ]
    toolboxes = [dock for dock in docks if dock.objectName() == _TOOLBOX]
    open_docks = [dock for dock in docks if dock.isVisible()]
    return next(iter(toolboxes + open_docks), None)

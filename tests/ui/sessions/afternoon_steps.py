"""What an analyst does in test_afternoon.py, with the mouse and the keyboard."""

from canvas_truth import require_on_canvas
from desktop import settle, wait
from qgis import utils
from qgis.core import QgsProject
from qgis.PyQt.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from qgis.PyQt.QtGui import QDragEnterEvent, QDropEvent
from qgis.PyQt.QtWidgets import QApplication, QDockWidget, QLabel, QTreeView
from qgis.utils import iface
from stepping import HERE, dock, problems

PROJECT = QgsProject.instance()
SCREEN = (1366, 768)


def runs():
    return utils.plugins["teleconnect"].desktop.runs


def open_the_toolbox_and_the_explorer():
    iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox").show()
    utils.plugins["teleconnect"].desktop.action.trigger()
    settle()


def drag_in(path):
    """Drop a file on the window, accept all that QGIS offers, and return the new layers."""
    before = set(PROJECT.mapLayers())
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    how = (
        Qt.DropAction.CopyAction,
        data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    answering = QTimer()
    answering.timeout.connect(_accept_all_sublayers)
    answering.start(100)
    QApplication.sendEvent(iface.mainWindow(), QDragEnterEvent(QPoint(5, 5), *how))
    QApplication.sendEvent(iface.mainWindow(), QDropEvent(QPointF(5, 5), *how))
    try:
        wait(lambda: set(PROJECT.mapLayers()) - before and not QApplication.activeModalWidget(), 60)
    finally:
        answering.stop()
    settle()
    return [layer for key, layer in PROJECT.mapLayers().items() if key not in before]


def _accept_all_sublayers():
    question = QApplication.activeModalWidget()
    if question is not None:
        question.findChild(QTreeView).selectAll()
        question.accept()


def press(run, action):
    dock().run_list.row_of(run).buttons[action].click()
    settle()


def look_at(run, picture):
    """The run is selected, and the canvas shows it and nothing else. The window is photographed."""
    layer = run.main_layer
    try:
        wait(lambda: dock().panel is not None and dock().panel.layer_id == layer.id(), 60)
        assert iface.activeLayer() is layer and runs().current is run
        fills = [one for one in run.layers if one.name().startswith("No result")]
        require_on_canvas(layer, fills)
        for shown in PROJECT.layerTreeRoot().checkedLayers():
            assert runs().run_of(shown) in (run, None) or not shown.isSpatial(), shown.name()
        require_window_fits()
        assert problems == []
    finally:
        iface.mainWindow().grab().save(str(HERE / f"{picture}.png"))


def require_window_fits():
    window = iface.mainWindow()
    for size in (window.size(), window.minimumSizeHint()):
        assert size.width() <= SCREEN[0] and size.height() <= SCREEN[1], size
    assert iface.mapCanvas().width() >= 500 and iface.mapCanvas().height() >= 400


def explorer_words():
    labels = dock().panel.findChildren(QLabel)
    return " ".join(label.text() for label in labels if label.isVisible())

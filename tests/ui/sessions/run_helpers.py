"""What the two sessions of test_runs.py share."""

import gc

from desktop import dialog, finish, settle
from qgis import utils
from qgis.core import QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QApplication
from qgis.utils import iface
from stepping import dock

PROJECT = QgsProject.instance()
ROOT = PROJECT.layerTreeRoot()


def runs():
    return utils.plugins["teleconnect"].desktop.runs


def latest(algorithm_id):
    return next(run for run in runs().listed if run.algorithm == algorithm_id)


def new_run(algorithm_id, **values):
    before = list(runs().listed)
    log = finish(dialog(algorithm_id, **values))
    added = [run for run in runs().listed if run not in before]
    assert len(added) == 1, log
    return added[0]


def button(run, name):
    return dock().run_list.row_of(run).buttons[name]


def press(run, name):
    assert button(run, name).isEnabled(), button(run, name).toolTip()
    button(run, name).click()
    settle(0.05)


def titles_in_list():
    view = dock().run_list.view
    return [view.topLevelItem(row).text(0) for row in range(view.topLevelItemCount())]


def drawn():
    """The layers that the project draws, from the top."""
    visible_ids = [node.layerId() for node in ROOT.findLayers() if node.isVisible()]
    return [layer for layer in ROOT.layerOrder() if layer.id() in visible_ids]


def node_of(layer):
    return ROOT.findLayer(layer.id())


def assert_alone(run, above=("stations",)):
    """Only the run is drawn, between the user's points and the user's basemap."""
    names = [layer.name() for layer in drawn() if layer not in run.layers]
    assert sorted(names) == sorted([*above, "basemap"]), names
    assert all(layer in run.layers for layer in drawn()[len(above) : -1]), drawn()
    assert iface.activeLayer() in run.layers and runs().current is run
    assert iface.activeLayer() in drawn() or not iface.activeLayer().isSpatial()


def messages():
    return " ".join(item.text() for item in iface.messageBar().items())


def contents(layer):
    """What must survive keeping: a layer's name, its style, and its rows or its bands."""
    renderer = layer.renderer()
    if isinstance(layer, QgsVectorLayer):
        columns = [name for name in layer.fields().names() if name != "fid"]
        rows = [[str(feature[name]) for name in columns] for feature in layer.getFeatures()]
        return [layer.name(), renderer and renderer.type(), layer.opacity(), columns, rows]
    return [layer.name(), renderer.type(), renderer.opacity(), layer.bandCount()]


class Browser(QObject):
    """Takes the place of the user's browser."""

    def __init__(self):
        super().__init__()
        self.paths = []
        QDesktopServices.setUrlHandler("file", self, "open")

    @pyqtSlot(QUrl)
    def open(self, url):
        self.paths.append(url.toLocalFile())


def dialog_of(run):
    """Press 'Edit and run again', and return the dialog that opens."""
    press(run, "edit")
    gc.collect()  # the dialog must live on without a reference
    windows = [window for window in QApplication.topLevelWidgets() if window.isVisible()]
    (window,) = (window for window in windows if hasattr(window, "createProcessingParameters"))
    return window


def edit(run, then_run=False):
    """The values with which a run's dialog opens."""
    window = dialog_of(run)
    values = window.createProcessingParameters()
    if then_run:
        values["log"] = finish(window)
    else:
        window.close()
    return values


def answer_dialog(answer):
    """Have the next modal dialog passed to `answer`. The list returned gets what that returns."""
    results = []

    def look():
        window = QApplication.activeModalWidget()
        if window is None:
            QTimer.singleShot(30, look)
            return
        try:
            results.append(answer(window))
        except Exception:
            window.reject()  # or the session would wait for ever
            raise

    QTimer.singleShot(30, look)
    return results

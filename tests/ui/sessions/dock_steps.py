"""The explorer's dock: meshes, small screens, dialogs, and letting go of files."""

import gc
import os
from pathlib import Path

from desktop import WINDOW, click_map, dialog, explore, finish, settle, wait
from framing_steps import CANVAS, PROJECT, correlate, new_project, plugin, transformed
from qgis.core import QgsMeshLayer, QgsRasterLayer
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QDialog, QDockWidget, QLabel
from qgis.utils import iface
from stepping import HERE, dock, problems


def click_place(lon, lat):
    place = transformed(lon, lat, PROJECT.crs())
    click_map((place.x(), place.y()))


def toolbox():
    return iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox")


def is_open(path):
    descriptors = Path("/proc/self/fd").iterdir()
    return os.path.realpath(path) in map(os.path.realpath, descriptors)


def explore_a_mesh():
    new_project()
    plugin().action.trigger()
    mesh = PROJECT.addMapLayer(QgsMeshLayer(str(HERE / "globe.nc"), "globe", "mdal"))
    panel = explore(dock(), mesh)
    click_place(220, 10)
    assert "10°N, 140°W" in panel.sentence.text()
    live_map = dock().overlay.live_layer()
    assert live_map.dataProvider().sample(transformed(220, 10, PROJECT.crs()), 1)[0] > 0.999
    correlate("globe.nc")
    assert plugin().views.name == "Pacific-centred"
    plugin().runs.switch_back_on()
    settle(0.05)
    assert not plugin().views.name and mesh in CANVAS.layers()
    correlate("cap.nc")
    assert plugin().views.name == "North polar"
    belt = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "belt.nc"), "belt"))
    settle(0.05)
    assert CANVAS.extent().contains(belt.extent()) and not plugin().views.name


def fit_a_small_screen():
    toolbox().setUserVisible(True)
    correlate("europe.nc")
    correlate("box.nc")
    finish(dialog("correlate", INPUT=str(HERE / "belt.nc"), INDEX=str(HERE / "index.csv")))
    raster = plugin().runs.current.main_layer
    tabs = iface.mainWindow().tabifiedDockWidgets(dock())
    assert {"Processing Toolbox", "Results Viewer"} <= {tab.windowTitle() for tab in tabs}
    assert dock().height() > 500
    assert not dock().visibleRegion().isEmpty()  # a run brings it in front of the toolbox
    panel = explore(dock(), raster)
    click_place(200, 10)
    wait(lambda: panel.history is not None, 10)
    window = iface.mainWindow()
    assert (window.width(), window.height()) == WINDOW
    assert CANVAS.width() > 600 and CANVAS.height() > 500
    assert len(dock().run_list.rows) == 5 and dock().run_list.isVisible()
    assert panel.visibleRegion().boundingRect() == panel.rect()
    assert panel.plot.height() > 120

    window.resize(WINDOW[0], 450)
    settle(0.05)
    assert window.height() == 450 and dock().scroll_area.verticalScrollBar().isVisible()
    window.resize(*WINDOW)
    dock().pick_button.click()
    panel.clear_button.click()
    settle(0.05)
    texts = [label.text() for label in dock().findChildren(QLabel) if label.isVisible()]
    assert not any("Click the map" in text for text in texts)


def close_two_dialogs_in_either_order():
    for order in (1, -1):
        errors_before = len(problems)
        for number in (0, 2):  # by timers, as a dialog that waited would hold up this step
            QTimer.singleShot(0, dock().start_buttons[number].click)
        closed = []

        def close_next(order=order, closed=closed):
            gc.collect()  # nothing but the main window holds the dialogs
            dialogs = iface.mainWindow().findChildren(QDialog)
            dialogs = [one for one in dialogs if one.isVisible() and hasattr(one, "algorithm")]
            if len(dialogs) + len(closed) == 2 and dialogs:
                closed.append(dialogs[::order][0])
                closed[-1].close()

        timer = QTimer()
        timer.timeout.connect(close_next)
        timer.start(100)
        wait(lambda closed=closed: len(closed) == 2, 30)
        wait(lambda closed=closed: all(map(sip.isdeleted, closed)), 5)
        timer.stop()
        assert problems[errors_before:] == []


def release_removed_files():
    path = str(HERE / "box.nc")
    stack = PROJECT.addMapLayer(QgsRasterLayer(path, "box"))
    explore(dock(), stack)
    click_place(200, 10)
    raster = correlate("box.nc")
    result_path = raster.source()
    panel = explore(dock(), raster)
    click_place(200, 10)
    wait(lambda: panel.history is not None, 10)
    assert is_open(path) and is_open(result_path)
    PROJECT.removeMapLayer(stack)
    dock().close()
    wait(lambda: not is_open(path), 5)

    plugin().action.trigger()
    panel = explore(dock(), raster)
    click_place(200, 10)
    wait(lambda: panel.history is not None, 10)
    PROJECT.removeMapLayer(raster)
    dock().close()
    wait(lambda: not is_open(path) and not is_open(result_path), 5)

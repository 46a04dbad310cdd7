"""Installing, unloading and reloading."""

import sys

from desktop import click_map, explore, install, layers, settle
from dialog_steps import added_by
from processing.core.ProcessingConfig import ProcessingConfig
from qgis import utils
from qgis.core import (
    QgsApplication,
)
from qgis.PyQt.QtWidgets import QAction, QDockWidget
from qgis.utils import iface
from stepping import dock

CANVAS_ITEMS = len(iface.mapCanvas().scene().items())


def install_the_zip():
    install().desktop.action.trigger()
    settle()
    assert dock().isVisible() and all(start.isVisible() for start in dock().start_buttons)
    assert "Teleconnect" in [action.text() for action in iface.rasterMenu().actions()]
    assert ProcessingConfig.getSetting("TELECONNECT_MEMORY_MB") in (2048, "2048")


def traces():
    window = iface.mainWindow()
    return {
        "provider": QgsApplication.processingRegistry().providerById("teleconnect") is not None,
        "dock": bool(window.findChildren(QDockWidget, "TeleconnectExplorer")),
        "actions": any(
            "Teleconnect" in action.text()
            for action in window.findChildren(QAction) + iface.rasterMenu().actions()
        ),
        "settings": "TELECONNECT_MEMORY_MB" in ProcessingConfig.settings,
        "layer": any("Correlation with" in name for name in layers()),
        "tool": type(iface.mapCanvas().mapTool()).__name__ == "PickTool",
        "marks": len(iface.mapCanvas().scene().items()) > CANVAS_ITEMS,
        "modules": [name for name in sys.modules if name.startswith("teleconnect")],
    }


def unload_and_reload():
    explore(dock(), layers()["Synthetic SST"])
    click_map((-139, 1))
    assert all(traces().values()), traces()
    assert utils.unloadPlugin("teleconnect")
    settle()
    assert not any(traces().values()), traces()
    assert utils.loadPlugin("teleconnect") and utils.startPlugin("teleconnect")
    utils.plugins["teleconnect"].desktop.action.trigger()
    explore(dock(), layers()["Synthetic SST"])
    assert "EOF loadings of Synthetic SST" in added_by(
        "eof", INPUT=layers()["Synthetic SST"], COUNT=1
    )

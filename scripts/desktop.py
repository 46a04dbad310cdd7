"""Driving the real QGIS desktop under Xvfb, in a clean profile with its network features off."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import build_zip
from command_line import program

SCREEN = (1366, 768)  # a small laptop's, in pixels
WINDOW = (1366, 700)  # what a title bar and a task bar leave of it
_LEAST_TURNS = 5  # of the event loop: a new run is grouped, shown and framed in a turn each
_SETTINGS = """
[qgis]
checkVersion=false
showTips=false
askToSaveProjectChanges=false
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[app]
news-feed\\items\\httpsfeedqgisorg\\disabled=true
plugin_installer\\checkOnStart=false
askToSaveMemoryLayers=false
[plugin-manager]
automatically-check-for-updates=false
[fonts]
downloadMissingFonts=false
[PythonPlugins]
processing=true
db_manager=false
MetaSearch=false
grassprovider=false
sagaprovider=false
otbprovider=false
"""
_START = """
import sys
from qgis.PyQt.QtCore import QTimer
sys.path[:0] = {folders!r}
QTimer.singleShot(0, lambda: __import__("runpy").run_path({script!r}, run_name="in_desktop"))
"""


def launch(script: Path, folder: Path, seconds: float = 900) -> str:
    """Run `script` inside QGIS, and return what it printed.

    It runs in `folder`, where teleconnect.zip is built, and is stopped after so many `seconds`.
    """
    settings = folder / "profiles" / "default" / "QGIS" / "QGIS3.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text(_SETTINGS)
    build_zip.build(folder / "teleconnect.zip")
    import_folders = [str(Path(__file__).parent), str(script.parent)]
    startup = folder / "start.py"
    startup.write_text(_START.format(folders=import_folders, script=str(script)))
    options = [
        "--nologo",
        "--noversioncheck",
        "--profiles-path",
        str(folder),
        "--code",
        str(startup),
    ]
    width, height = SCREEN
    server_options = f"-screen 0 {width}x{height}x24 -dpi 96"  # at any other, Qt scales its pixels
    screen = [shutil.which("xvfb-run") or "xvfb-run", "-a", "-s", server_options]
    environment = {**os.environ, "QT_QPA_PLATFORM": "xcb", "QTWEBENGINE_DISABLE_SANDBOX": "1"}
    environment.pop("QGIS_CUSTOM_CONFIG_PATH", None)
    with open(folder / "output.txt", "w+") as output:
        process = subprocess.Popen(
            [*screen, program("qgis.bin", "qgis"), *options],
            cwd=folder, env=environment, stdout=output, stderr=output, start_new_session=True,
        )  # fmt: skip
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
        output.seek(0)
        return output.read()


# The rest runs inside QGIS.


def wait(until: Callable[[], object], seconds: float = 240) -> None:
    """Let QGIS handle its events until a condition holds, for at most so many `seconds`."""
    from qgis.PyQt.QtCore import QEventLoop, QTimer

    end = time.monotonic() + seconds
    while not until():
        if time.monotonic() > end:
            raise TimeoutError("QGIS did not get there in time")
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()


def settle(seconds: float = 0.3) -> None:
    """Wait for so many `seconds`, and then until the map is drawn."""
    from qgis.utils import iface

    end = time.monotonic() + seconds
    turns = count()
    wait(lambda: next(turns) >= _LEAST_TURNS and time.monotonic() > end)
    wait(lambda: not iface.mapCanvas().isDrawing())


def install() -> Any:
    """Install the ZIP through the plugin manager, as a user does, and return the plugin."""
    import pyplugin_installer
    from qgis import utils

    pyplugin_installer.instance().installFromZipFile(os.path.abspath("teleconnect.zip"))
    return utils.plugins["teleconnect"]


def layers() -> dict[str, Any]:
    """Return the project's layers by name."""
    from qgis.core import QgsProject

    return {layer.name(): layer for layer in QgsProject.instance().mapLayers().values()}


def dialog(algorithm_id: str, **values: object) -> Any:
    """Open an algorithm's dialog, with these values set and all else at its default."""
    import processing

    window = processing.createAlgorithmDialog(f"teleconnect:{algorithm_id}", values)
    window.show()
    return window


def finish(window: Any) -> str:
    """Press Run, wait for the background task, close the dialog, and return its log."""
    from qgis.PyQt.QtWidgets import QTextEdit

    window.runButton().click()
    wait(window.runButton().isEnabled)
    log = window.findChild(QTextEdit, "txtLog").toPlainText()
    window.close()
    settle(0.1)
    return str(log)


def click_map(*places: tuple[float, float]) -> None:
    """Press at the first place, drag through the others, and release."""
    from qgis.core import QgsPointXY
    from qgis.PyQt.QtCore import QEvent, QPointF, Qt
    from qgis.PyQt.QtGui import QMouseEvent
    from qgis.PyQt.QtWidgets import QApplication
    from qgis.utils import iface

    canvas = iface.mapCanvas()
    button = Qt.MouseButton.LeftButton

    def send(kind: QEvent.Type, place: tuple[float, float]) -> None:
        pixel = canvas.getCoordinateTransform().transform(QgsPointXY(*place))
        position = QPointF(pixel.x(), pixel.y())
        event = QMouseEvent(kind, position, button, button, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(canvas.viewport(), event)

    send(QEvent.Type.MouseButtonPress, places[0])
    for place in places[1:]:
        send(QEvent.Type.MouseMove, place)
    send(QEvent.Type.MouseButtonRelease, places[-1])
    settle()


def explore(dock: Any, layer: Any) -> Any:
    """Make the layer active, and return its panel once it is ready, with the map tool on."""
    from qgis.utils import iface

    iface.setActiveLayer(layer)
    wait(lambda: dock.panel is not None and dock.panel.layer_id == layer.id())
    if dock.pick_button.isEnabled() and not dock.pick_button.isChecked():
        dock.pick_button.click()
    return dock.panel


def show_world() -> None:
    """Zoom to the whole globe in degrees, and wait until it is drawn."""
    from qgis.core import QgsRectangle
    from qgis.utils import iface

    iface.mapCanvas().setExtent(QgsRectangle(-184, -92, 184, 92))
    iface.mapCanvas().refresh()
    settle()

"""Follows docs/tutorial.md in the real desktop, on the synthetic sample, and saves its pictures.

It needs xvfb-run and, for the reports, chromium. The README's picture is of ERSST, and is redrawn
only where TELECONNECT_DATA names the folder of public data.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import traceback
from pathlib import Path

import desktop
from desktop import click_map, dialog, explore, finish, layers, settle, show_world

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
REPORTS = {"sata": 1500, "somcompare": 1250}  # how many pixels of each to show
_VISIBLE_PARTS = ("Layers", "mMapNavToolBar", "mPluginToolBar", "mFileToolBar")
_BROWSER_OPTIONS = (
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--hide-scrollbars",
)


def follow_the_tutorial() -> None:
    """Take the steps of the tutorial inside QGIS, and save pictures in the current folder."""
    from qgis import utils
    from qgis.core import QgsProject
    from qgis.PyQt.QtCore import Qt
    from qgis.PyQt.QtWidgets import QDockWidget, QToolBar
    from qgis.utils import iface

    window = iface.mainWindow()
    plugin = desktop.install()
    for part in (*window.findChildren(QDockWidget), *window.findChildren(QToolBar)):
        part.setVisible(part.objectName() in _VISIBLE_PARTS)
    plugin.desktop.action.trigger()
    dock = plugin.desktop.dock
    window.resize(1400, 640)
    window.resizeDocks(
        [window.findChild(QDockWidget, "Layers"), dock], [260, 310], Qt.Orientation.Horizontal
    )

    def save_picture(name: str, widget: object = window) -> None:
        iface.messageBar().clearWidgets()
        settle(0.6)
        widget.grab().save(f"{name}.png")

    def show_only(*names: str) -> None:
        for node in QgsProject.instance().layerTreeRoot().findLayers():
            node.setItemVisibilityChecked(node.name() in names)
            node.setExpanded(node.name() in names[:1])
        show_world()

    def analyse(algorithm_id: str, picture: str = "", **values: object) -> None:
        results = [layer for name, layer in layers().items() if not name.startswith("Synthetic")]
        QgsProject.instance().removeMapLayers([layer.id() for layer in results])
        QgsProject.instance().layerTreeRoot().removeChildrenGroupWithoutLayers()
        form = dialog(algorithm_id, REPORT=os.path.abspath(f"{algorithm_id}.html"), **values)
        form.resize(900, 640)
        if picture:
            save_picture(picture, form)
        print(finish(form), flush=True)
        utils.plugins["processing"].resultsDock.hide()
        window.resize(1400, 640)

    finish(dialog("sampledata"))
    sample = layers()
    sst = sample["Synthetic SST"]
    rain = sample["Synthetic rain"]
    pressure = sample["Synthetic pressure"]
    model = sample["Synthetic model pressure"]
    index = sample["Synthetic ENSO index"]
    dock.views.show_coasts()
    show_only()
    explore(dock, sst)
    click_map((-140, 1))
    save_picture("stack")

    analyse("sata", "sata-dialog", INPUT=sst, INDICES=[index])
    show_only("SATA loadings of Synthetic SST", "SATA centres of Synthetic SST")
    explore(dock, layers()["SATA loadings of Synthetic SST"]).table_box.setLayer(index)
    save_picture("sata")

    analyse("correlationsom", INPUT=pressure, CLUSTERS=12, SOM=os.path.abspath("pressure.som"))
    show_only("SOM region outlines of Synthetic pressure")
    explore(dock, layers()["SOM regions of Synthetic pressure"])
    click_map((-22, 65))
    save_picture("som")
    analyse("somcompare", SOM=os.path.abspath("pressure.som"), INPUTS=[model])

    analyse("eomsap", INPUTS=[sst, rain], NAMES="SST, rain", INDEX=index)
    show_only("Patterns of SST, rain during La Niña")
    explore(dock, layers()["Patterns of SST, rain during La Niña"])
    click_map((-157, 1))
    save_picture("eomsap")

    analyse("composite", INPUT=rain, SEASON="DJF", INDEX=index)
    show_only(*sorted(name for name in layers() if name.startswith(("Composite", "Significant c"))))
    explore(dock, next(layer for name, layer in layers().items() if name.startswith("Composite")))
    click_map((143, -28))
    save_picture("composite")
    draw_readme_picture()


def draw_readme_picture() -> None:
    """Draw the correlation of ERSST with the ONI, if the public data is there."""
    import processing

    data = Path(os.environ.get("TELECONNECT_DATA", IMAGES.parents[2] / "shared" / "data"))
    stack = data / "sst" / "ersst_global_2010-2020.nc"
    if stack.exists():
        inputs = {"INPUT": str(stack), "INDEX": str(data / "indices" / "oni.data")}
        maps = {name: os.path.abspath(f"{name}.tif") for name in ("R", "SIGNIFICANT")}
        processing.run("teleconnect:correlate", {**inputs, **maps})
        sheet = {
            "TITLE": "Sea surface temperature against the Oceanic Niño Index",
            "CREDIT": "NOAA ERSST v5 (Huang et al. 2017); ONI from NOAA CPC",
            "SIZE": "two columns",
            "OUTPUT": os.path.abspath("ersst.png"),
        }
        processing.run("teleconnect:mapsheet", {"INPUT": maps["R"], **sheet})


def photograph_report(folder: Path, report: str, height: int) -> None:
    """Save the top `height` pixels of a report, as Chromium shows it."""
    command = [
        shutil.which("chromium") or "chromium",
        *_BROWSER_OPTIONS,
        f"--window-size=1100,{height}",
        f"--user-data-dir={folder / 'browser'}",
        f"--screenshot={folder / report}-report.png",
        folder / f"{report}.html",
    ]
    subprocess.run(command, check=True, capture_output=True)


def main() -> None:
    """Start QGIS on this script, photograph the reports, and copy all pictures to the docs."""
    from PIL import Image

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(desktop.launch(Path(__file__).resolve(), folder))
        for report, height in REPORTS.items():
            photograph_report(folder, report, height)
        IMAGES.mkdir(exist_ok=True)
        for picture in folder.glob("*.png"):
            Image.open(picture).convert("RGB").save(IMAGES / picture.name, optimize=True)


if __name__ == "__main__":
    main()
elif __name__ == "in_desktop":
    try:
        follow_the_tutorial()
    except Exception:
        print(traceback.format_exc(), flush=True)
    os._exit(0)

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
from desktop import click_map, dialog, explore, finish, layers, settle

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
REPORTS = {"sata": 1500, "somcompare": 1250}  # how many pixels of each to show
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
    """Take the steps of the tutorial inside QGIS, and save pictures in the current folder.

    Nothing is tidied between the steps, so the pictures are of the window as a user finds it.
    """
    from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProject
    from qgis.PyQt.QtWidgets import QDockWidget
    from qgis.utils import iface

    window = iface.mainWindow()
    window.resize(*desktop.WINDOW)
    plugin = desktop.install()
    window.findChild(QDockWidget, "Browser").close()  # it would show this machine's folders
    window.findChild(QDockWidget, "ProcessingToolbox").show()
    plugin.desktop.action.trigger()
    dock = plugin.desktop.dock

    def save_picture(name: str, widget: object = window) -> None:
        settle(1.5)
        widget.grab().save(f"{name}.png")

    def click(lon: float, lat: float) -> None:
        explore(dock, iface.activeLayer())
        degrees = QgsCoordinateReferenceSystem("EPSG:4326")
        project = QgsProject.instance()
        place = QgsCoordinateTransform(degrees, project.crs(), project).transform(lon, lat)
        click_map((place.x(), place.y()))

    def analyse(algorithm_id: str, picture: str = "", **values: object) -> None:
        form = dialog(algorithm_id, **values)
        if picture:
            save_picture(picture, form)
        print(finish(form), flush=True)
        settle()
        if algorithm_id in REPORTS:
            shutil.copy(plugin.desktop.runs.current.document, f"{algorithm_id}.html")

    analyse("sampledata")
    sample = layers()
    sst = sample["Synthetic SST"]
    rain = sample["Synthetic rain"]
    index = sample["Synthetic ENSO index"]
    click(-140, 1)
    save_picture("stack")

    analyse("sata", "sata-dialog", INPUT=sst, INDICES=[index])
    click(-140, 1)
    save_picture("sata")

    analyse("composite", INPUT=rain, SEASON="DJF", INDEX=index)
    click(143, -28)
    save_picture("composite")

    som_file = os.path.abspath("pressure.som")
    analyse("correlationsom", INPUT=sample["Synthetic pressure"], CLUSTERS=12, SOM=som_file)
    click(-22, 65)
    save_picture("som")
    analyse("somcompare", SOM=som_file, INPUTS=[sample["Synthetic model pressure"]])

    analyse("eomsap", INPUTS=[sst, rain], NAMES="SST, rain", INDEX=index)
    names = [name for name in layers() if name.startswith("Patterns") and "La Niña" in name]
    iface.setActiveLayer(layers()[names[0]])
    settle()
    click(-157, 1)
    save_picture("eomsap")
    draw_readme_picture()


def draw_readme_picture() -> None:
    """Draw the correlation of ERSST with the ONI, if the public data is there."""
    import processing

    data = Path(os.environ.get("TELECONNECT_DATA", IMAGES.parents[2] / "shared" / "data"))
    stack = data / "sst" / "ersst_global_2010-2020.nc"
    if stack.exists():
        inputs = {"INPUT": str(stack), "INDEX": str(data / "indices" / "oni.data")}
        r_map = os.path.abspath("r.tif")
        processing.run("teleconnect:correlate", {**inputs, "R": r_map})
        sheet = {
            "TITLE": "Sea surface temperature against the Oceanic Niño Index",
            "CREDIT": "NOAA ERSST v5 (Huang et al. 2017); ONI from NOAA CPC",
            "SIZE": "two columns",
            "OUTPUT": os.path.abspath("ersst.png"),
        }
        processing.run("teleconnect:mapsheet", {"INPUT": r_map, **sheet})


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

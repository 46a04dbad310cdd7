"""SATA through qgis_process, on the sample or on the stack in INPUT. The results go to demo/."""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from command_line import QgisProcess
from headless import ROOT, start_qgis

if TYPE_CHECKING:
    from qgis.core import QgsVectorLayer

FOLDER = ROOT / "demo"
OUTPUTS = {
    "SUMMARY": "summary.csv",
    "COMPONENTS": "components.csv",
    "LOADINGS": "loadings.tif",
    "CENTRES": "centres.gpkg",
    "REPORT": "report.html",
}


def analyse() -> None:
    """Run SATA on the environment's INPUT, or else on the synthetic sample."""
    with tempfile.TemporaryDirectory() as profile:
        qgis = QgisProcess(Path(profile))
        inputs: dict[str, object] = {name: os.environ.get(name) for name in ("INPUT", "FIRST_DATE")}
        if not inputs["INPUT"]:
            inputs = {
                "INPUT": FOLDER / "synthetic_sst.tif",
                "INDICES": FOLDER / "synthetic_enso.csv",
            }
            qgis.run("sampledata", SST=inputs["INPUT"], INDEX=inputs["INDICES"])
        inputs = {name: value for name, value in inputs.items() if value}
        outputs = {name: FOLDER / file for name, file in OUTPUTS.items()}
        qgis.run("sata", **inputs, **outputs)


def countries() -> QgsVectorLayer:
    """QGIS's own world map as thin outlines, to lay over a result. QGIS must have been started."""
    from qgis.core import QgsFillSymbol, QgsSingleSymbolRenderer, QgsVectorLayer

    from teleconnect.algorithms.framework.settings import world_map

    layer = QgsVectorLayer(f"{world_map()}|layername=countries", "Countries", "ogr")
    outline = {"style": "no", "outline_color": "#444444", "outline_width": "0.12"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(outline)))
    layer.setReadOnly(True)
    return layer


def save_project() -> None:
    """Save a QGIS project that shows the results over the countries."""
    start_qgis()
    from qgis.core import QgsProject, QgsRasterLayer, QgsReferencedRectangle, QgsVectorLayer

    project = QgsProject.instance()
    loadings = QgsRasterLayer(str(FOLDER / OUTPUTS["LOADINGS"]), "SATA loadings")

    def vector_layer(output: str) -> QgsVectorLayer:
        return QgsVectorLayer(str(FOLDER / OUTPUTS[output]), f"SATA {output.lower()}")

    summary = vector_layer("SUMMARY")
    components = vector_layer("COMPONENTS")
    centres = vector_layer("CENTRES")
    for layer in (summary, components, loadings, countries(), centres):
        project.addMapLayer(layer, False)
        project.layerTreeRoot().insertLayer(0, layer)
    project.setCrs(loadings.crs())
    view = QgsReferencedRectangle(loadings.extent(), loadings.crs())
    project.viewSettings().setDefaultViewExtent(view)
    if not project.write(str(FOLDER / "demo.qgs")):
        raise RuntimeError(project.error())
    project.clear()


if __name__ == "__main__":
    try:
        analyse()
        save_project()
    except RuntimeError as error:
        sys.exit(str(error))
    print(f"Open {FOLDER / 'demo.qgs'} in QGIS, and {FOLDER / OUTPUTS['REPORT']} in a browser.")

"""The session of test_surfaces.py. It runs what jobs.json lists, and notes each surface's text."""

import json
import os
import traceback

import processing
from build_models import Example, Step, build
from desktop import install, settle, wait
from processing.gui.Postprocessing import handleAlgorithmResults
from processing.tools.dataobjects import createContext
from qgis.core import (
    QgsApplication,
    QgsLayoutItemLabel,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel
from qgis.utils import iface
from stepping import HERE, dock

PROJECT = QgsProject.instance()


def to_load(files):
    """Outputs as a dialog gives them when 'Open output file' is ticked."""
    return {
        name: QgsProcessingOutputLayerDefinition(path, PROJECT) if path.endswith(".tif") else path
        for name, path in files.items()
    }


def execute(algorithm, parameters):
    """Run it, and return the function that loads its layers."""
    feedback = QgsProcessingFeedback()
    context = createContext(feedback)
    _, succeeded = algorithm.run(parameters, context, feedback, {}, False)
    assert succeeded
    return lambda: handleAlgorithmResults(algorithm, context, feedback)


def algorithm_of(job):
    registry = QgsApplication.processingRegistry()
    return registry.createAlgorithmById(f"teleconnect:{job['algorithm']}")


def draw_sheet(job):
    processing.run("teleconnect:mapsheet", {"INPUT": job["map"], "OUTPUT": job["sheet"]})


def run_directly(job):
    execute(algorithm_of(job), {**job["inputs"], **to_load(job["files"])})()
    if job["report"] and "REPORT" not in job["files"]:
        execute(algorithm_of(job), {**job["inputs"], "REPORT": job["report"]})
    draw_sheet(job)


def run_in_a_model(job):
    """The map goes straight into a second step, which draws the sheet."""
    outputs = {name: name for name in job["files"]}
    steps = [
        Step("first", job["algorithm"], "First", job["inputs"], outputs),
        Step("sheet", "mapsheet", "Sheet", {"INPUT": f"@first.{job['main']}"}, {"OUTPUT": "SHEET"}),
    ]
    files = {f"first:{name}": file for name, file in to_load(job["files"]).items()}
    execute(build(Example("", "Model", "", {}, steps)), {**files, "sheet:SHEET": job["sheet"]})()


def run_as_a_batch(job):
    """A batch gives empty text for the outputs without a name, and loads after its last row."""
    algorithm = algorithm_of(job)
    unnamed = {output.name(): "" for output in algorithm.destinationParameterDefinitions()}
    rows = [job["files"], {job["main"]: job["map"].replace(".tif", "_second_row.tif")}]
    loaders = [execute(algorithm, {**job["inputs"], **unnamed, **to_load(row)}) for row in rows]
    for load in loaders:
        load()
    draw_sheet(job)


def legend_of(layer):
    model = iface.layerTreeView().layerTreeModel()
    entries = model.layerLegendNodes(PROJECT.layerTreeRoot().findLayer(layer))
    return [entry.data(Qt.ItemDataRole.DisplayRole) or "" for entry in entries]


def layout_texts(layer):
    from teleconnect.algorithms.framework.layers import raster_source
    from teleconnect.algorithms.framework.sheets import make_sheet
    from teleconnect.ui.layout import add_layout

    layout = add_layout(make_sheet(raster_source(layer)))
    labels = [item for item in layout.items() if isinstance(item, QgsLayoutItemLabel)]
    labels.sort(key=lambda label: (label.pos().y(), label.pos().x()))
    return [label.currentText() for label in labels]


def surfaces_of(job):
    ways = {"model": run_in_a_model, "batch": run_as_a_batch}
    ways.get(job["way"], run_directly)(job)
    (layer,) = [layer for layer in PROJECT.mapLayers().values() if layer.source() == job["map"]]
    settle(0.05)  # as the last run that was loaded is selected first
    iface.setActiveLayer(layer)
    wait(lambda: dock().panel is not None and dock().panel.layer_id == layer.id(), 30)
    panel = dock().panel
    labels = [label for label in panel.findChildren(QLabel) if label.isVisibleTo(panel)]
    return {
        "name": [layer.name()],
        "legend": legend_of(layer),
        "layer": layer.metadata().abstract().splitlines(),
        "explorer": [label.text() for label in labels],
        "layout": layout_texts(layer),
    }


try:
    install().desktop.action.trigger()
    outcomes = {}
    for job in json.loads((HERE / "jobs.json").read_text()):
        try:
            outcomes[job["key"]] = surfaces_of(job)
        except Exception:
            outcomes[job["key"]] = traceback.format_exc()
        (HERE / "surfaces.json").write_text(json.dumps(outcomes))
        PROJECT.clear()
except Exception:
    traceback.print_exc()
finally:
    os._exit(0)

"""Runs from the algorithms' dialogs, and the layers that they add."""

import json
import re
import shutil
import sys
from pathlib import Path

from desktop import dialog, finish, layers, settle, wait
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis import utils
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QTextEdit
from qgis.utils import iface
from stepping import HERE

TASKS = QgsApplication.taskManager()
CANVAS_FILE = re.compile(r"\.(stipple|no_result|marks)\.gpkg")


started = []
TASKS.taskAdded.connect(started.append)


def outputs_since(before):
    """The new layers, without those that only the canvas needs: dots, blank cells and marks."""
    new = [layer for key, layer in QgsProject.instance().mapLayers().items() if key not in before]
    return [layer for layer in new if not CANVAS_FILE.search(layer.source())]


def added_by(algorithm_id, **values):
    """The layers that a run from the dialog adds, by name, with their renderers' types."""
    before, tasks = set(QgsProject.instance().mapLayers()), len(started)
    log = finish(dialog(algorithm_id, **values))
    assert len(started) > tasks and "Execution failed" not in log, log
    new = outputs_since(before)
    return {layer.name(): layer.renderer() and layer.renderer().type() for layer in new}


def run_the_three_analyses():
    assert added_by("sampledata")["Synthetic SST"] == "singlebandpseudocolor"
    sst, rain, pressure = (layers()[f"Synthetic {name}"] for name in ("SST", "rain", "pressure"))
    if Qgis.QGIS_VERSION_INT >= 33800:
        assert sst.temporalProperties().isActive()
    assert (added := added_by("sata", INPUT=sst)) == {
        "SATA loadings of Synthetic SST": "singlebandpseudocolor",
        "SATA centres of Synthetic SST": "RuleRenderer",
        "SATA components of Synthetic SST": None,
        "SATA summary of Synthetic SST": None,
    }, added
    assert (added := added_by("correlationsom", INPUT=pressure)) == {
        "SOM regions of Synthetic pressure": "paletted",
        "SOM patterns of Synthetic pressure": "singlebandpseudocolor",
        "SOM region outlines of Synthetic pressure": "categorizedSymbol",
        "SOM summary of Synthetic pressure": None,
    }, added
    assert layers()["SOM region outlines of Synthetic pressure"].labelsEnabled()
    added = added_by("eomsap", INPUTS=[sst, rain], INDEX=layers()["Synthetic ENSO index"])
    assert added == {
        "Patterns of Synthetic SST, Synthetic rain during El Niño": "paletted",
        "Patterns of Synthetic SST, Synthetic rain during La Niña": "paletted",
        "EOMSAP confidence of Synthetic SST, Synthetic rain": "singlebandpseudocolor",
        "EOMSAP patterns of Synthetic SST, Synthetic rain": None,
    }, added


def outputs_that_vary():
    sst, rain = layers()["Synthetic SST"], layers()["Synthetic rain"]
    assert "EOT loadings of Synthetic SST" in added_by("eot", INPUT=sst, COUNT=1)
    added = added_by("extendedsata", INPUTS=[sst, rain], COUNT=1, NAMES="a,b")
    assert added["Extended SATA loadings of b"] == "singlebandpseudocolor"


def run_every_dialog_with_its_defaults():
    """Only what has no default is chosen, from NetCDF and CSV layers in the project."""
    project, inputs = QgsProject.instance(), json.loads((HERE / "inputs.json").read_text())
    before, opened = set(project.mapLayers()), {}
    resources = Path(sys.modules["teleconnect"].__file__).with_name("resources")
    shutil.copy(HERE / "catalogue.json", resources)

    def chosen(value):
        if isinstance(value, list):
            return [chosen(item) for item in value]
        kind = {".nc": QgsRasterLayer, ".csv": QgsVectorLayer}.get(Path(str(value)).suffix)
        if kind and value not in opened:
            opened[value] = project.addMapLayer(kind(value, Path(value).stem))
        return opened.get(value, value)

    for algorithm in QgsApplication.processingRegistry().providerById("teleconnect").algorithms():
        if not isinstance(algorithm, QgsProcessingModelAlgorithm):
            values = {
                name: value if one.type() == "file" else chosen(value)
                for name, value in inputs[algorithm.name()].items()
                if (one := algorithm.parameterDefinition(name)).defaultValue() is None
            }
            added = added_by(algorithm.name(), **values)
            assert bool(added) != (algorithm.name() == "mapsheet"), algorithm.name()
            assert not {*added.values()} & {"singlebandgray", "multibandcolor"}, added
            kept = before | {layer.id() for layer in opened.values()}
            project.removeMapLayers(list(set(project.mapLayers()) - kept))
    project.removeMapLayers(list(set(project.mapLayers()) - before))


def colours_in(shown, box):
    settings = QgsMapSettings()
    settings.setLayers(shown)
    settings.setOutputSize(QSize(90, 60))
    settings.setExtent(box)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image = job.renderedImage()
    return [image.pixelColor(x, y).getRgb()[:3] for x in range(90) for y in range(60)]


def layers_arrive_in_one_group_that_is_fit_to_show():
    project, root = QgsProject.instance(), QgsProject.instance().layerTreeRoot()
    before, given = set(project.mapLayers()), {"INDEX": layers()["Synthetic ENSO index"]}
    added_by("correlate", INPUT=layers()["Synthetic rain"], MONTHS="12,1,2", LAG=1, **given)
    settle()
    group = root.findLayer(iface.activeLayer().id()).parent()
    assert group.parent() is root and group.name() == iface.activeLayer().name()
    nodes = group.children()
    assert [(node.name().split(" of ")[0], node.itemVisibilityChecked()) for node in nodes] == [
        ("Significant cells", True),
        (group.name().split(" of ")[0], True),
        ("Significance", False),
    ], [node.name() for node in nodes]
    model, main = iface.layerTreeView().layerTreeModel(), nodes[1].layer()
    legend = [one.data(Qt.ItemDataRole.DisplayRole) for one in model.layerLegendNodes(nodes[1])]
    assert iface.activeLayer() is main and legend[:2] == ["synthetic ENSO", "−1 to −0.8"], legend
    dry = QgsRectangle(118, -9, 127, -3)
    plain, dotted = (colours_in([one.layer() for one in nodes[n:2]], dry) for n in (1, 0))
    assert all(red > blue + 50 for red, _, blue in plain)
    assert 0.5 < sum(a == b for a, b in zip(plain, dotted)) / len(plain) < 0.98
    project.removeMapLayers(list(set(project.mapLayers()) - before))


def widget_of(window, name):
    return window.mainWidget().wrappers[name].wrappedWidget()


def type_a_season_and_a_box_across_the_date_line():
    window = dialog("eof", INPUT=layers()["Synthetic SST"], COUNT=1, MONTHS="6,7")
    assert window.createProcessingParameters()["MONTHS"] == "6,7"
    widget_of(window, "MONTHS").selectAll()
    QTest.keyClicks(widget_of(window, "MONTHS"), "Sep-Nov")
    QTest.keyClicks(widget_of(window, "REGION"), "171E, 171°W, 6s, 6N")
    assert "90 dates" in (log := finish(window)) and " 24 cells analysed" in log, log
    QgsProject.instance().removeMapLayers([v.id() for k, v in layers().items() if "SON" in k])


def rerun_onto_open_layers():
    before, stack = set(QgsProject.instance().mapLayers()), layers()["Synthetic SST"]
    files = {"LOADINGS": str(HERE / "again.tif"), "COMPONENTS": str(HERE / "again.gpkg")}
    added_by("sata", INPUT=stack, COUNT=1, **files)
    loadings, series = (
        next(one for one in QgsProject.instance().mapLayers().values() if file in one.source())
        for file in files.values()
    )
    added_by("sata", INPUT=stack, COUNT=1, SUMMARY=f"{files['COMPONENTS']}|layername=other")
    added_by("sata", INPUT=stack, COUNT=2, **files)
    assert loadings.bandCount() == 2 and series.fields().names()[-2:] == ["SC1", "SC2"]
    QgsProject.instance().removeMapLayers(list(set(QgsProject.instance().mapLayers()) - before))


def cancel_a_run():
    before = set(layers())
    window = dialog(
        "correlationsom",
        INPUT=layers()["Synthetic SST"],
        EPOCHS=10_000,
        REGIONS=str(HERE / "cancelled.tif"),
    )
    window.runButton().click()
    wait(lambda: "cells analysed" in window.findChild(QTextEdit, "txtLog").toPlainText())
    window.cancelButton().click()
    wait(window.runButton().isEnabled, 20)
    window.close()
    assert set(layers()) == before and not list(HERE.glob("cancelled*")) + list(
        HERE.glob(".teleconnect*")
    )


def run_a_batch():
    window = BatchAlgorithmDialog(
        QgsApplication.processingRegistry().createAlgorithmById("teleconnect:sata")
    )
    window.show()
    panel, before = window.mainWidget(), set(QgsProject.instance().mapLayers())
    while panel.batchRowCount() < 2:
        panel.addRow()
    for row, name in enumerate(("SST", "rain")):
        for parameter, value in (("INPUT", layers()[f"Synthetic {name}"].id()), ("COUNT", 2)):
            panel.wrappers[row][panel.parameter_to_column[parameter]].setParameterValue(
                value, QgsProcessingContext()
            )
        for output, suffix in (("LOADINGS", "tif"), ("CENTRES", "gpkg")):
            panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column[output]).setValue(
                str(HERE / f"{output}{row}.{suffix}")
            )
    panel.checkLoadLayersOnCompletion.setChecked(True)
    window.runButton().click()
    wait(
        lambda: (
            len(QgsProject.instance().mapLayers()) >= len(before) + 4
            and window.runButton().isEnabled()
        ),
        30,
    )
    window.close()
    settle()
    new = outputs_since(before)
    assert (
        sorted(layer.renderer().type() for layer in new)
        == ["RuleRenderer"] * 2 + ["singlebandpseudocolor"] * 2
    )
    last, first = utils.plugins["teleconnect"].desktop.runs.listed[:2]
    root = QgsProject.instance().layerTreeRoot()
    nodes = [root.findLayer(run.main_layer.id()) for run in (first, last)]
    assert {*first.layers, *last.layers} >= set(new) and nodes[0].parent() is not nodes[1].parent()
    assert [node.isVisible() for node in nodes] == [False, True]

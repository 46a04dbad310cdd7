"""Runs inside the QGIS desktop, step by step, and leaves each step's outcome in steps.json."""

import json
import os
import re
import shutil
import sys
import traceback
from pathlib import Path

from desktop import click_map, dialog, explore, finish, install, layers, settle, show_world, wait
from processing.core.ProcessingConfig import ProcessingConfig
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis import utils
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProcessingContext,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, QSize, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QComboBox, QDockWidget, QGraphicsView, QLineEdit, QTextEdit
from qgis.utils import iface

HERE, TASKS = Path.cwd(), QgsApplication.taskManager()
problems, started = [], []


def dock():
    return utils.plugins["teleconnect"].desktop.dock


def added_by(algorithm_id, **values):
    """The layers that a run from the dialog adds, by name, with their renderers' types."""
    before, tasks = set(QgsProject.instance().mapLayers()), len(started)
    log = finish(dialog(algorithm_id, **values))
    assert len(started) > tasks and "Execution failed" not in log, log
    new = [layer for key, layer in QgsProject.instance().mapLayers().items() if key not in before]
    return {layer.name(): layer.renderer() and layer.renderer().type() for layer in new}


def value_at(layer, x, y):
    return layer.dataProvider().sample(QgsPointXY(x, y), 1)[0]


def preview():
    return QgsProject.instance().mapLayer(dock().overlay.map.layer_id)


def install_the_zip():
    install().desktop.action.trigger()
    settle()
    assert dock().isVisible() and all(start.isVisible() for start in dock().starts)
    assert "Teleconnect" in [action.text() for action in iface.rasterMenu().actions()]
    assert ProcessingConfig.getSetting("TELECONNECT_MEMORY_MB") in (2048, "2048")


def run_the_three_analyses():
    assert added_by("sampledata")["Synthetic SST"] == "singlebandpseudocolor"
    sst, rain, pressure = (layers()[f"Synthetic {name}"] for name in ("SST", "rain", "pressure"))
    if Qgis.QGIS_VERSION_INT >= 33800:
        assert sst.temporalProperties().isActive()
    assert added_by("sata", INPUT=sst) == {
        "SATA loadings of Synthetic SST": "singlebandpseudocolor",
        "SATA centres of Synthetic SST": "RuleRenderer",
        "SATA components of Synthetic SST": None,
        "SATA summary of Synthetic SST": None,
    }
    assert added_by("correlationsom", INPUT=pressure) == {
        "SOM regions of Synthetic pressure": "paletted",
        "SOM patterns of Synthetic pressure": "singlebandpseudocolor",
        "SOM region outlines of Synthetic pressure": "categorizedSymbol",
        "SOM summary of Synthetic pressure": None,
    }
    assert layers()["SOM region outlines of Synthetic pressure"].labelsEnabled()
    assert added_by("eomsap", INPUTS=[sst, rain], INDEX=layers()["Synthetic ENSO index"]) == {
        "Patterns of Synthetic SST, Synthetic rain during El Niño": "paletted",
        "Patterns of Synthetic SST, Synthetic rain during La Niña": "paletted",
        "EOMSAP confidence of Synthetic SST, Synthetic rain": "singlebandpseudocolor",
        "EOMSAP patterns of Synthetic SST, Synthetic rain": None,
    }


def outputs_that_vary():
    sst, rain = layers()["Synthetic SST"], layers()["Synthetic rain"]
    assert "EOT loadings of Synthetic SST" in added_by("eot", INPUT=sst, COUNT=1)
    assert (
        added_by("extendedsata", INPUTS=[sst, rain], COUNT=1, NAMES="a,b")["SATA loadings of b"]
        == "singlebandpseudocolor"
    )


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


def layers_arrive_in_one_group_that_is_fit_to_show():
    project, root = QgsProject.instance(), QgsProject.instance().layerTreeRoot()
    before, given = set(project.mapLayers()), {"INDEX": layers()["Synthetic ENSO index"]}
    added_by("correlate", INPUT=layers()["Synthetic rain"], MONTHS="12,1,2", LAG=1, **given)
    settle()
    pair = "of Synthetic rain with Synthetic ENSO index (DJF, lag 1)"
    assert root.findGroup(f"r {pair}").parent() is root
    nodes = root.findGroup(f"r {pair}").children()
    assert [(node.name(), node.itemVisibilityChecked()) for node in nodes] == [
        (f"Significant cells {pair}", True),
        (f"r {pair}", True),
        (f"Significance {pair}", False),
    ]
    model, main = iface.layerTreeView().layerTreeModel(), nodes[1].layer()
    legend = [one.data(Qt.ItemDataRole.DisplayRole) for one in model.layerLegendNodes(nodes[1])]
    assert iface.activeLayer() is main and legend[:2] == ["synthetic_ENSO", "−1 to −0.8"], legend
    dry = QgsRectangle(118, -9, 127, -3)
    plain, dotted = (colours_in([one.layer() for one in nodes[n:2]], dry) for n in (1, 0))
    assert all(red > blue + 50 for red, _, blue in plain)
    assert 0.5 < sum(a == b for a, b in zip(plain, dotted)) / len(plain) < 0.98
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


def pick_a_season_and_type_a_box_across_the_date_line():
    window = dialog("eof", INPUT=layers()["Synthetic SST"], COUNT=1, MONTHS="6,7")
    assert window.createProcessingParameters()["MONTHS"] == "6,7"
    (months,) = [box for box in window.findChildren(QComboBox) if box.currentText() == "6,7"]
    months.setCurrentIndex(months.findText("SON"))
    (line,) = window.findChildren(QLineEdit, "mCondensedLineEdit")
    QTest.keyClicks(line, "171,-171,-6,6")
    line.editingFinished.emit()
    assert "90 dates" in (log := finish(window)) and " 24 cells analysed" in log, log
    QgsProject.instance().removeMapLayers([v.id() for k, v in layers().items() if "(SON)" in k])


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


def explore_a_stack():
    show_world()
    stack = layers()["Synthetic SST"]
    panel = explore(dock(), stack)
    tasks = len(started)
    click_map((-139, 1))
    assert (
        preview().name() == "Correlation with (-139.5, 1.5)"
        and value_at(preview(), -139, 1) > 0.999
    )
    click_map((-100, 1), (-50, 1), (-10, -14))
    assert (
        value_at(preview(), -28, -38) < -0.6
        and preview().renderer().type() == "singlebandpseudocolor"
    )
    assert (
        iface.activeLayer() is stack and sum("Correlation with" in name for name in layers()) == 1
    )
    wait(lambda: "Its significance" in layers())
    veil = layers()["Its significance"]
    assert (value_at(veil, -28, -38), value_at(veil, 75, -8)) == (1, 0)
    for suffix, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("csv", b"date,value,anomaly")):
        panel.plot.export(str(HERE / f"plot.{suffix}"))
        assert (HERE / f"plot.{suffix}").read_bytes().startswith(start)
    panel.slider.setValue(13)
    assert (stack.renderer().usesBands(), panel.date.text()) == ([14], "1992-02-01")
    click_map((20, 5))
    assert "No series here" in panel.status.text() and len(started) == tasks


def explore_components():
    loadings, centres = (
        layers()[f"SATA {part} of Synthetic SST"] for part in ("loadings", "centres")
    )
    panel = explore(dock(), loadings)
    panel.table.setLayer(layers()["Synthetic ENSO index"])
    assert "synthetic_ENSO, r = 0.99, lag 0" in panel.status.text(), panel.status.text()
    panel.component.setCurrentIndex(2)
    settle()
    assert loadings.renderer().usesBands() == [3]
    assert [rule.label() for rule in centres.renderer().rootRule().children() if rule.active()] == [
        "SC3",
        "other components",
    ]
    assert "SC1" in panel.component.itemText(0) and "may be chance" in panel.component.itemText(9)
    iface.setActiveLayer(centres)
    settle()
    assert dock().panel is panel


def explore_lags_and_t_mode():
    given = {"INPUT": layers()["Synthetic pressure"], "COUNT": 2, "RESAMPLES": 0}
    added = {*added_by("eof", LAG="0,3,6", **given), *added_by("eof", ORIENTATION="T", **given)}
    loadings = layers()["EOF loadings of Synthetic pressure (lag 0,3,6)"]
    panel = explore(dock(), loadings)
    panel.component.setCurrentIndex(1)
    panel.lag.setCurrentIndex(2)
    settle()
    assert loadings.renderer().usesBands() == [6] and panel.lag.currentText() == "lag 6"
    maps = layers()["T-mode EOF maps of Synthetic pressure"]
    panel = explore(dock(), maps)
    panel.component.setCurrentIndex(1)
    settle()
    assert maps.renderer().usesBands() == [2] and not panel.lag.count()
    QgsProject.instance().removeMapLayers([layers()[name].id() for name in added])
    settle()


def explore_a_som():
    regions = layers()["SOM regions of Synthetic pressure"]
    panel = explore(dock(), regions)
    click_map((-22, 65))
    cluster = int(value_at(regions, -22, 65))
    assert preview().name() == f"Pattern of cluster {cluster}"
    assert f"Cluster {cluster} " in panel.status.text() and "stability is" in panel.status.text()
    expected = (
        layers()["SOM patterns of Synthetic pressure"]
        .dataProvider()
        .sample(QgsPointXY(-25, 37), cluster)[0]
    )
    assert abs(value_at(preview(), -25, 37) - expected) < 2e-4 and expected < -0.3
    panel.scope.setCurrentIndex(1)
    settle()
    x, y = panel.plot.figure.axes[0].transData.transform((2, 0)) / panel.plot.devicePixelRatioF()
    QTest.mouseClick(
        panel.plot, Qt.MouseButton.LeftButton, pos=QPoint(round(x), panel.plot.height() - round(y))
    )
    assert preview().name() == "Pattern of unit 3"


def explore_a_joined_som():
    before, given = set(QgsProject.instance().mapLayers()), {"CLUSTERS": 4, "RESAMPLES": 0}
    sst, pressure = layers()["Synthetic SST"], layers()["Synthetic pressure"]
    added = added_by("correlationsom", INPUT=sst, TARGETS=[pressure], LAG="0,3", **given)
    assert sum(name.startswith("SOM patterns in ") for name in added) == 4, added
    regions = layers()["SOM regions of Synthetic SST (lag 0,3)"]
    panel = explore(dock(), regions)
    click_map((-139, 1))
    panel.part.setCurrentIndex(3)
    cluster, part = int(value_at(regions, -139, 1)), "in Synthetic pressure at lag 3"
    assert preview().name() == f"Pattern of cluster {cluster} {part}"
    provider = layers()[f"SOM patterns {part} (lag 0,3)"].dataProvider()
    expected = provider.sample(QgsPointXY(121, -11), cluster)[0]
    assert abs(value_at(preview(), 121, -11) - expected) < 2e-4 and expected > 0.3
    QgsProject.instance().removeMapLayers(list(set(QgsProject.instance().mapLayers()) - before))


def explore_rules():
    panel = explore(dock(), layers()["Patterns of Synthetic SST, Synthetic rain during La Niña"])
    click_map((-157, 1))
    text = panel.text.toPlainText()
    assert "During La Niña, Synthetic SST drops, Synthetic rain drops" in text and "lift" in text, (
        text
    )
    assert "beats chance (p = " in text, text


def save_and_reopen():
    QgsProject.instance().removeMapLayers(
        [layer.id() for name, layer in layers().items() if "Synthetic" not in name[:9]]
    )
    (folder := HERE / "saved").mkdir()
    added_by(
        "sata",
        INPUT=layers()["Synthetic SST"],
        LOADINGS=str(folder / "loadings.tif"),
        CENTRES=str(folder / "centres.gpkg"),
    )
    explore(dock(), layers()["Synthetic SST"])
    click_map((-139, 1))
    assert QgsProject.instance().write(str(folder / "project.qgs"))
    assert "/map_" not in (folder / "project.qgs").read_text("utf-8")
    QgsProject.instance().clear()
    assert QgsProject.instance().read(str(folder.rename(HERE / "moved") / "project.qgs"))
    assert all(
        node.layer().isValid() for node in QgsProject.instance().layerTreeRoot().findLayers()
    )
    (loadings,) = [layer for layer in layers().values() if layer.source().endswith("loadings.tif")]
    (centres,) = [layer for layer in layers().values() if "centres.gpkg" in layer.source()]
    explore(dock(), loadings).component.setCurrentIndex(1)
    assert centres.renderer().rootRule().children()[1].active()
    QgsProject.instance().clear()
    added_by("sampledata")


def run_the_models():
    sst, rain, pressure, model, index = (
        layers()[f"Synthetic {n}"]
        for n in ("SST", "rain", "pressure", "model pressure", "ENSO index")
    )
    ramp = "singlebandpseudocolor"
    for name, inputs, expected in (
        ("SATA step by hand", {"INPUT": sst}, {"Component": None, "Residuals": ramp}),
        (
            "SATA paper workflow",
            {"INPUT": sst, "INDICES": [index]},
            {
                "SATA loadings": ramp,
                "SATA centres": "RuleRenderer",
                "SATA against indices": None,
                "SATA against EOT": None,
            },
        ),
        (
            "SOM paper workflow",
            {"INPUT": pressure, "INPUTS": [model]},
            {"Reference regions": "paletted", "Model regions": "paletted", "Comparison": None},
        ),
        (
            "EOMSAP paper workflow",
            {"INPUTS": [sst, rain], "INDEX": index},
            {"El Niño patterns": "paletted", "La Niña patterns": "paletted", "Patterns": None},
        ),
    ):
        assert (added := added_by(name, **inputs)) == expected, added
        designer = utils.plugins["teleconnect"].desktop.open_model(f"teleconnect:{name}")
        assert designer.model().validate()[0], designer.model().validate()
        assert len(designer.findChild(QGraphicsView).items()) > 8
        designer.close()
    # QGIS itself first tries each of a model's intermediate rasters as a vector layer.
    problems[:] = [one for one in problems if not re.match(r"OGR: Cannot open \S+\.tif", one)]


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
    new = [layer for key, layer in QgsProject.instance().mapLayers().items() if key not in before]
    assert (
        sorted(layer.renderer().type() for layer in new)
        == ["RuleRenderer"] * 2 + ["singlebandpseudocolor"] * 2
    )


def remove_layers_under_the_dock():
    show_world()
    explore(dock(), layers()["Synthetic rain"])
    click_map((-139, 1))
    QgsProject.instance().removeMapLayer(layers()["Synthetic rain"])
    settle()
    assert not any("Correlation with" in name for name in layers())
    iface.setActiveLayer(layers()["Synthetic model pressure"])
    QgsApplication.processEvents()
    QgsProject.instance().removeMapLayer(
        layers()["Synthetic model pressure"]
    )  # while it is prepared
    wait(lambda: not TASKS.countActiveTasks())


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


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    install_the_zip, run_every_dialog_with_its_defaults, run_the_three_analyses,
    layers_arrive_in_one_group_that_is_fit_to_show,
    pick_a_season_and_type_a_box_across_the_date_line,
    outputs_that_vary, rerun_onto_open_layers, cancel_a_run, explore_a_stack,
    explore_components, explore_lags_and_t_mode, explore_a_joined_som, explore_a_som, explore_rules,
    save_and_reopen, run_the_models, run_a_batch, remove_layers_under_the_dock, unload_and_reload,
    leave_no_error_in_the_log,
]  # fmt: skip


def note_problem(message, tag, level):
    if (
        level in (Qgis.MessageLevel.Warning, Qgis.MessageLevel.Critical)
        and "cancelled" not in message
    ):
        problems.append(f"{tag}: {message}")


iface.mainWindow().resize(1500, 950)
settle()
CANVAS_ITEMS = len(iface.mapCanvas().scene().items())
sys.excepthook = lambda *error: problems.append("".join(traceback.format_exception(*error)))
QgsApplication.messageLog().messageReceived.connect(note_problem)
TASKS.taskAdded.connect(started.append)
outcomes = {}
for step in STEPS:
    try:
        step()
        outcomes[step.__name__] = "passed"
    except Exception:
        outcomes[step.__name__] = traceback.format_exc() + "\n".join(problems)
    (HERE / "steps.json").write_text(json.dumps(outcomes))
os._exit(0)

"""The first session of test_runs.py. Nothing is tidied between its steps."""

import json
import resource
import signal

import processing
from desktop import finish, install, layers, settle, wait
from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsMeshLayer,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelOutput,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.core import QgsProcessingModelChildAlgorithm as Step
from qgis.core import QgsProcessingModelChildParameterSource as Value
from qgis.PyQt.QtCore import QMetaObject, QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QLineEdit
from qgis.utils import iface
from run_helpers import (
    PROJECT,
    ROOT,
    Browser,
    answer_dialog,
    assert_alone,
    button,
    contents,
    drawn,
    edit,
    latest,
    messages,
    new_run,
    node_of,
    press,
    runs,
    titles_in_list,
)
from stepping import HERE, dock, problems, take

WORK = HERE / "work"
PROJECT_FILE = WORK / "my study.qgz"
RESULTS = WORK / "my_study_results"
POINTS = ("stations", "towns")


def show_a_new_run_alone_without_the_explorer():
    install()
    for layer in (
        QgsRasterLayer(str(WORK / "basemap.tif"), "basemap"),
        QgsVectorLayer(str(WORK / "stations.gpkg"), "stations"),
        QgsVectorLayer(str(WORK / "index.csv"), "index"),
        QgsRasterLayer(str(WORK / "ocean.nc"), "ocean"),
        QgsMeshLayer(str(WORK / "ocean.nc"), "ocean mesh", "mdal"),
    ):
        assert layer.isValid(), layer.name()
        PROJECT.addMapLayer(layer, False)
        ROOT.insertLayer(0, layer)
    iface.setActiveLayer(layers()["basemap"])  # QGIS would add the result down there
    zoomed = []
    connection = runs().layer_shown.connect(zoomed.append)
    run = new_run("eof", INPUT=layers()["ocean"], COUNT=2, RESAMPLES=0)
    assert_alone(run)
    runs().layer_shown.disconnect(connection)
    assert zoomed == [run.main_layer] and iface.activeLayer() is run.main_layer
    group = node_of(run.main_layer).parent()
    assert group.parent() is ROOT and [node.layer() for node in group.children()] == run.layers


def switch_the_users_layers_back_on_with_one_click():
    runs().notices.button("switched off").click()
    settle(0.05)
    assert {"ocean", "ocean mesh"} <= {layer.name() for layer in drawn()}
    utils.plugins["teleconnect"].desktop.action.trigger()
    settle()
    assert not dock().run_list.restore_button.isVisible()
    press(latest("eof"), "show")
    assert_alone(latest("eof"))
    node_of(layers()["ocean mesh"]).setItemVisibilityChecked(True)
    node_of(layers()["ocean mesh"]).setItemVisibilityChecked(False)  # now it is the user's choice
    dock().run_list.restore_button.click()
    assert layers()["ocean"] in drawn() and layers()["ocean mesh"] not in drawn()


def give_every_run_a_group():
    anomalies = new_run("anomalies", INPUT=layers()["ocean"])
    assert_alone(anomalies)
    assert len(node_of(anomalies.main_layer).parent().children()) == 1
    index = new_run("importindex", FILE=str(WORK / "index.csv"))
    assert not index.has_map and anomalies.main_layer in drawn()
    assert not button(index, "show").isEnabled() and node_of(index.main_layer).parent() is not ROOT
    run = new_run(
        "correlate", INPUT=anomalies.main_layer, INDEX=index.main_layer, LAG=0, METHOD="spearman"
    )
    assert_alone(run)
    assert any(isinstance(layer, QgsVectorLayer) for layer in drawn()[1:]), "there are no dots"
    assert titles_in_list() == [run.title, index.title, anomalies.title, latest("eof").title]


def go_back_by_selecting():
    eof = latest("eof")
    table = next(layer for layer in eof.layers if not layer.isSpatial())
    iface.setActiveLayer(table)
    settle(0.05)
    assert_alone(eof)
    correlation = latest("correlate")
    significance = correlation.outputs["SIGNIFICANT"].layer
    iface.setActiveLayer(significance)
    settle(0.05)
    assert_alone(correlation)
    assert correlation.main_layer not in drawn()
    iface.setActiveLayer(layers()["ocean"])
    settle(0.05)
    assert [layer.name() for layer in drawn()] == ["ocean", "stations", "basemap"]
    iface.setActiveLayer(correlation.main_layer)
    settle(0.05)
    assert_alone(correlation)
    assert significance not in drawn()


def tick_a_box_to_compare_two_runs():
    """The press selects the group, and the release ticks it."""
    view = iface.layerTreeView()
    group = node_of(latest("eof").main_layer).parent()
    view.scrollTo(view.node2index(group))
    box = view.visualRect(view.node2index(group))
    place = QPoint(box.left() + 9, box.center().y())
    window = iface.mainWindow()
    place = view.viewport().mapTo(window, place)
    QTest.mousePress(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    settle(0.1)
    QTest.mouseRelease(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    settle(0.1)
    assert latest("eof").main_layer in drawn() and latest("correlate").main_layer in drawn()
    press(latest("correlate"), "show")
    assert_alone(latest("correlate"))


def leave_a_new_layer_of_the_users_out_of_the_group():
    towns = PROJECT.addMapLayer(QgsVectorLayer(str(WORK / "towns.gpkg"), "towns"))
    settle(0.05)
    assert node_of(towns).parent() is ROOT
    press(latest("eof"), "show")
    assert_alone(latest("eof"), POINTS)


def follow_the_layers_panel():
    eof = latest("eof")
    group = node_of(eof.main_layer).parent()
    group.setName("Two patterns")
    position = ROOT.children().index(node_of(layers()["towns"])) + 1
    ROOT.insertChildNode(position, group.clone())
    ROOT.removeChildNode(group)
    latest("anomalies").main_layer.setName("Departures")
    settle(0.05)
    assert titles_in_list()[0] == "Two patterns" and titles_in_list()[-1] == "Departures"
    again = new_run("anomalies", INPUT=layers()["ocean"])
    twin = new_run("anomalies", INPUT=layers()["ocean"])
    assert twin.title == twin.main_layer.name() == f"{again.title} (2)"
    PROJECT.removeMapLayers([layer.id() for layer in (*again.layers, *twin.layers)])
    settle(0.05)
    assert len(titles_in_list()) == 4 and len(ROOT.findGroups()) == 4


def list_a_run_that_is_only_a_report():
    press(latest("eof"), "show")
    browser = Browser()
    report = str(HERE / "named.html")
    processing.run("teleconnect:trend", {"INPUT": layers()["ocean"], "REPORT": report})
    settle(0.05)
    press(latest("trend"), "report")
    assert browser.paths == [report] and not latest("trend").is_temporary
    assert_alone(latest("eof"), POINTS)


def give_each_step_of_a_model_its_group():
    model = QgsProcessingModelAlgorithm("chain")
    inner = Step("teleconnect:anomalies")
    inner.addParameterSources("INPUT", [Value.fromStaticValue(layers()["ocean"].id())])
    inner_id = model.addChildAlgorithm(inner)
    for algorithm_id in ("eot", "sata"):
        step = Step(f"teleconnect:{algorithm_id}")
        step.setChildId(algorithm_id)
        step.addParameterSources("INPUT", [Value.fromChildOutput(inner_id, "OUTPUT")])
        step.addParameterSources("COUNT", [Value.fromStaticValue(1)])
        step.addParameterSources("RESAMPLES", [Value.fromStaticValue(0)])
        model_output = QgsProcessingModelOutput(algorithm_id, algorithm_id)
        model_output.setChildId(algorithm_id)
        model_output.setChildOutputName("LOADINGS")
        step.setModelOutputs({algorithm_id: model_output})
        model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    model.setProvider(QgsApplication.processingRegistry().providerById("model"))
    before = list(runs().listed)
    window = processing.createAlgorithmDialog(model.create(), {})
    window.show()
    log = finish(window)
    added = [run for run in runs().listed if run not in before]
    assert sorted(run.algorithm for run in added) == ["eot", "sata"], log
    assert all(node_of(run.main_layer).parent().parent() is ROOT for run in added)
    assert len(ROOT.findGroups()) == 6
    assert_alone(added[0], POINTS)


def edit_and_run_again():
    first = latest("correlate")
    values = edit(first, then_run=True)
    assert values["METHOD"] in ("spearman", 1) and "failed" not in values["log"], values
    second = latest("correlate")
    assert second is not first and second.settings["METHOD"] == values["METHOD"]
    assert second.inputs["INDEX"][0].layer is latest("importindex").main_layer
    assert_alone(second, POINTS)


def remove_and_undo():
    run = latest("correlate")
    before = {layer.id(): contents(layer) for layer in run.layers}
    towns = node_of(layers()["towns"])
    node_of(run.main_layer).parent().insertChildNode(0, towns.clone())
    ROOT.removeChildNode(towns)
    press(run, "remove")
    assert run not in runs().listed and not set(before) & set(PROJECT.mapLayers())
    assert layers()["towns"] in drawn() and runs().current is runs().listed[0]
    runs().notices.button("removed").click()
    settle(0.05)
    assert {layer.id(): contents(layer) for layer in run.layers} == before
    assert_alone(run, POINTS)
    deleted = []
    run.main_layer.willBeDeleted.connect(lambda: deleted.append(True))
    press(run, "remove")
    press(latest("trend"), "remove")
    wait(lambda: deleted, 5)  # its file is released with the offer to undo
    assert (HERE / "named.html").exists()


def hand_layers_to_a_run_that_replaces_their_file():
    named = {"LOADINGS": str(HERE / "named.tif"), "RESAMPLES": 0}
    first = new_run("eot", INPUT=layers()["ocean"], COUNT=1, **named)
    second = new_run("eot", INPUT=layers()["ocean"], COUNT=2, **named)
    assert second.main_layer.bandCount() == 2 and "LOADINGS" not in first.outputs
    assert_alone(second, POINTS)
    press(first, "remove")


def ask_for_the_projects_file_first():
    run = latest("correlate")
    asked = answer_dialog(lambda window: window.reject())
    press(run, "keep")
    assert asked and run.is_temporary and "Save the project first" in messages()

    def name_the_file(window):
        window.findChild(QLineEdit, "fileNameEdit").setText(str(PROJECT_FILE))
        QMetaObject.invokeMethod(window, "accept")  # which is protected

    RESULTS.write_text("A file of the user's is in the folder's way.")
    answer_dialog(name_the_file)
    press(run, "keep")
    assert PROJECT_FILE.exists() and "cannot be kept in" in messages(), messages()
    assert RESULTS.read_text().startswith("A file") and run.is_temporary
    RESULTS.unlink()


def leave_nothing_on_a_full_disk():
    assert PROJECT.fileName()
    run = latest("eof")
    sources = [layer.source() for layer in run.layers]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        button(run, "keep").click()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Free some space" in messages() and not RESULTS.exists(), messages()
    assert [layer.source() for layer in run.layers] == sources


def keep_a_run_with_the_runs_of_its_inputs():
    assert PROJECT.fileName()
    run = latest("correlate")
    run.main_layer.renderer().setOpacity(0.8)
    chain = [run, latest("anomalies"), latest("importindex")]
    before = {layer.id(): contents(layer) for member in chain for layer in member.layers}
    (RESULTS / "Departures").mkdir(parents=True)
    press(run, "keep")
    assert not PROJECT.isDirty()
    assert [member for member in runs().listed if member.is_kept] == [
        member for member in runs().listed if member in chain
    ], messages()
    assert {key: contents(PROJECT.mapLayer(key)) for key in before} == before
    assert all(PROJECT.mapLayer(key).source().startswith(str(RESULTS)) for key in before)
    assert not any((RESULTS / "Departures").iterdir()) and (RESULTS / "Departures_2").is_dir()
    assert button(run, "keep").text() == "Kept"


def ask_before_qgis_exits():
    def cancel(window):
        window.reject()
        return window.text()

    PROJECT.setDirty(False)
    texts = answer_dialog(cancel)
    iface.actionExit().trigger()
    assert "4 temporary results will be lost" in texts[0], texts


def offer_to_keep_on_saving_and_after_closing():
    assert PROJECT.fileName()
    press(latest("correlate"), "show")
    iface.actionSaveProject().trigger()
    settle(0.05)
    assert runs().notices.button("unkept").text() == "Keep all"
    project_layers = PROJECT.mapLayers()
    saved = {
        "temporary folder": QgsProcessingUtils.tempFolder(),
        "titles": titles_in_list(),
        "layers": {key: contents(project_layers[key]) for key in runs().ledger.layer_ids()},
    }
    (HERE / "saved.json").write_text(json.dumps(saved))
    iface.newProject()
    settle(0.05)
    assert titles_in_list() == [] and "my study.qgz has results" in messages()
    runs().notices.button("unkept").click()
    settle()
    assert titles_in_list() == saved["titles"] and not runs().keeper.temporary_runs(), messages()
    assert runs().notices.button("unkept") is None and runs().keeper.may_exit()


def come_back_when_the_plugin_is_loaded_again():
    titles = titles_in_list()
    assert utils.unloadPlugin("teleconnect")
    assert utils.loadPlugin("teleconnect") and utils.startPlugin("teleconnect")
    assert [run.title for run in runs().listed if run.is_kept] == titles


def leave_no_error_while_making_runs():
    assert problems == []


STEPS = [
    show_a_new_run_alone_without_the_explorer, switch_the_users_layers_back_on_with_one_click,
    give_every_run_a_group, go_back_by_selecting, tick_a_box_to_compare_two_runs,
    leave_a_new_layer_of_the_users_out_of_the_group, follow_the_layers_panel,
    list_a_run_that_is_only_a_report, give_each_step_of_a_model_its_group, edit_and_run_again,
    remove_and_undo, hand_layers_to_a_run_that_replaces_their_file,
    ask_for_the_projects_file_first, leave_nothing_on_a_full_disk,
    keep_a_run_with_the_runs_of_its_inputs, ask_before_qgis_exits,
    offer_to_keep_on_saving_and_after_closing, come_back_when_the_plugin_is_loaded_again,
    leave_no_error_while_making_runs,
]  # fmt: skip

# QGIS first tries a model's inner rasters as vector layers, and logs what the message bar shows.
take(STEPS, harmless=lambda tag, message: tag in ("OGR", "Messages"))

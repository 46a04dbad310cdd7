"""The second session of test_runs.py: the project has moved, and the temporary folder is gone."""

import json
from pathlib import Path

from desktop import click_map, explore, install, layers, settle, wait
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.utils import iface
from run_helpers import (
    PROJECT,
    ROOT,
    Browser,
    assert_alone,
    button,
    contents,
    dialog_of,
    drawn,
    edit,
    latest,
    messages,
    node_of,
    press,
    runs,
    titles_in_list,
)
from stepping import HERE, dock, problems, take

MOVED = HERE / "deeper" / "moved"
SAVED = json.loads((HERE / "saved.json").read_text())
POINTS = ("stations", "towns")


def reopen_whole():
    install().desktop.action.trigger()
    iface.addProject(str(MOVED / "my study.qgz"))
    settle()
    assert titles_in_list() == SAVED["titles"]
    assert all(layer.isValid() for layer in PROJECT.mapLayers().values())
    assert {key: contents(PROJECT.mapLayer(key)) for key in SAVED["layers"]} == SAVED["layers"]
    assert_alone(latest("correlate"), POINTS)
    assert dock().run_list.restore_button.isVisible() and "lost" not in messages()


def show_a_series(layer):
    iface.setActiveLayer(layer)
    settle()  # a layer that has been kept gets a new panel
    panel = explore(dock(), layer)
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    place = QgsCoordinateTransform(degrees, PROJECT.crs(), PROJECT).transform(160, 5)
    click_map((place.x(), place.y()))
    wait(lambda: not panel.plot_to_export.empty, 20)
    assert not panel.subject.note, panel.subject.note
    return panel


def find_every_runs_stack_and_report():
    from teleconnect.gis.read.linked import open_link

    browser = Browser()
    for algorithm_id in ("correlate", "eof", "sata"):
        run = latest(algorithm_id)
        press(run, "show")
        assert_alone(run, POINTS)
        subject = show_a_series(run.main_layer).subject
        (link,) = subject.provenance.stacks
        assert len(open_link(link, subject.folder).timeline) == 144
        if run.document:
            press(run, "report")
    assert len(browser.paths) == 2
    assert all(MOVED in Path(path).parents and Path(path).is_file() for path in browser.paths)


def run_again_from_the_kept_inputs():
    for algorithm_id in ("correlate", "sata"):
        earlier = latest(algorithm_id)
        values = edit(earlier, then_run=True)
        assert latest(algorithm_id) is not earlier, values["log"]
        assert latest(algorithm_id).is_temporary and earlier.is_kept


def list_a_result_that_is_dragged_in():
    path = next(run for run in runs().listed if run.is_kept and run.algorithm == "correlate")
    path = path.main_layer.source()
    iface.newProject()
    PROJECT.addMapLayer(QgsRasterLayer(str(MOVED / "ocean.nc"), "ocean"))
    layer = iface.addRasterLayer(path, "dragged")
    settle()
    run = latest("correlate")
    assert titles_in_list() == ["dragged"] and drawn()[1] is layer
    assert all(runs().run_of(other) is run for other in drawn())  # its dots, and any fill
    assert node_of(layer).parent() is ROOT and button(run, "report").isEnabled()
    dialog_of(run).close()
    assert "Choose them again" in messages()  # the file knows its index only by name
    index_name = run.inputs["INDEX"][0].name
    index = PROJECT.addMapLayer(QgsVectorLayer(str(MOVED / "index.csv"), index_name))
    values = edit(run)
    assert values["INDEX"] == index.id()
    assert values["METHOD"] in ("spearman", 1) and "Departures_2" in values["INPUT"], values

    (HERE / "other").mkdir()
    PROJECT.setFileName(str(HERE / "other" / "other.qgs"))
    press(run, "keep")
    assert layer.source().startswith(str(HERE / "other")) and Path(path).is_file(), messages()
    show_a_series(layer)
    kept_path = layer.source()
    press(run, "remove")
    assert drawn() == [layers()["ocean"]] and Path(kept_path).is_file()


def leave_no_error_after_reopening():
    assert problems == []


STEPS = [
    reopen_whole, find_every_runs_stack_and_report, run_again_from_the_kept_inputs,
    list_a_result_that_is_dragged_in, leave_no_error_after_reopening,
]  # fmt: skip

take(STEPS, harmless=lambda tag, message: tag == "Messages")

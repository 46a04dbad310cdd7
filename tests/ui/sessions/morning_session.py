"""The second session of test_afternoon.py, after the study's folder has moved."""

import json
import os

from afternoon_steps import PROJECT, look_at, open_the_toolbox_and_the_explorer, press, runs
from canvas_truth import pixel_of, require_whole_pacific
from desktop import click_map, install, settle, wait
from qgis.utils import iface
from stepping import HERE, dock, problems, take

STUDY = HERE / "moved study"


def notes():
    return json.loads((HERE / "notes.json").read_text())


def reopen_the_project():
    install()
    open_the_toolbox_and_the_explorer()
    iface.addProject(str(STUDY / "study.qgz"))
    settle(1)
    look_at(runs().current, "reopened")


def find_every_layer_and_row():
    assert sorted(PROJECT.mapLayers()) == notes()["layers"]
    assert all(layer.isValid() for layer in PROJECT.mapLayers().values())
    for layer_id, rows in notes()["rows"].items():
        assert PROJECT.mapLayer(layer_id).featureCount() == rows, layer_id


def go_back_to_each_run_and_find_its_report():
    assert [run.title for run in runs().listed] == notes()["titles"]
    for run in runs().listed:
        press(run, "show")
        look_at(run, run.algorithm)
        assert run.document.startswith(str(STUDY)) and os.path.getsize(run.document)


def click_the_pacific_and_get_its_series():
    (sata,) = [run for run in runs().listed if run.algorithm == "sata"]
    press(sata, "show")
    look_at(sata, "sata")
    require_whole_pacific()
    if not dock().pick_button.isChecked():
        dock().pick_button.click()
    place = iface.mapCanvas().getCoordinateTransform().toMapCoordinates(*pixel_of(-140, 0))
    click_map((place.x(), place.y()))
    wait(lambda: dock().panel.history is not None, 30)
    iface.mainWindow().grab().save("clicked.png")


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    reopen_the_project, find_every_layer_and_row, go_back_to_each_run_and_find_its_report,
    click_the_pacific_and_get_its_series, leave_no_error_in_the_log,
]  # fmt: skip


take(STEPS, harmless=lambda tag, message: False)

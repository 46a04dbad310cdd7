"""The first session of test_afternoon.py. Nothing is ever tidied away."""

import ast
import json

from afternoon_steps import (
    PROJECT,
    drag_in,
    explorer_words,
    look_at,
    open_the_toolbox_and_the_explorer,
    press,
    runs,
)
from canvas_truth import require_whole_pacific
from desktop import dialog, finish, install, settle
from qgis.core import QgsProcessingContext, QgsProcessingUtils, QgsRasterLayer
from qgis.utils import iface
from stepping import HERE, problems, take

STUDY = HERE / "study"
users_layers = {}  # by the name of their file
results = {}  # by the id of their algorithm


def drag(file_name):
    layers = drag_in(STUDY / file_name)
    users_layers[file_name] = [layer.id() for layer in layers]
    rasters = [layer for layer in layers if isinstance(layer, QgsRasterLayer)]
    return (rasters or layers)[0]


def oni():
    return users_layers["oni.data"][0]


def analyse(algorithm_id, **values):
    """Run a dialog with its default, temporary outputs, and look at the canvas."""
    earlier = list(runs().listed)
    log = finish(dialog(algorithm_id, **values))
    assert "Execution failed" not in log, log
    settle()
    (results[algorithm_id],) = [run for run in runs().listed if run not in earlier]
    look_at(results[algorithm_id], algorithm_id)


def start():
    install()
    open_the_toolbox_and_the_explorer()


def drag_in_a_netcdf_from_0_to_360_degrees():
    sst = drag("ersst_global_2010-2020.nc")
    assert sst.extent().xMaximum() > 350


def drag_in_an_index_that_qgis_cannot_open():
    index = drag("oni.data")
    values = {feature[0][:7]: feature[1] for feature in index.getFeatures()}
    assert values["1997-12"] == float(
        (STUDY / "oni.data").read_text().split("\n 1997")[1].split()[11]
    )


def run_sata():
    analyse("sata", INDICES=[oni()])  # the stack is left as the dialog offers it
    require_whole_pacific()
    assert "ONI" in explorer_words()


def run_a_composite():
    analyse("composite", INPUT=drag("bali_rain.nc"), SEASON="SON", INDEX=oni())


def find_the_source_stack_offered_after_a_run():
    form = dialog("trend")
    settle()
    offered = form.createProcessingParameters()["INPUT"]
    form.close()
    assert offered in users_layers["bali_rain.nc"]


def pick_the_index_file_in_a_dialog_and_find_it_in_the_history():
    form = dialog("correlate", INDEX=str(STUDY / "oni.data"))
    settle()
    values = form.createProcessingParameters()
    context = QgsProcessingContext()
    context.setProject(PROJECT)
    command = form.algorithm().asPythonCommand(values, context)
    has_complaint = form.messageBar().currentItem() is not None
    form.close()
    assert values["INDEX"] == oni() and not has_complaint
    recorded = ast.literal_eval(ast.parse(command).body[0].value.args[1])
    assert recorded["INDEX"] == str(STUDY / "oni.data")


def run_seasons_and_leads():
    analyse("leadlag", INDEX=oni())


def run_eomsap():
    sst = [key for key in users_layers["ersst_global_2010-2020.nc"] if _is_raster(key)]
    analyse("eomsap", INPUTS=sst, INDEX=oni())


def _is_raster(layer_id):
    return isinstance(PROJECT.mapLayer(layer_id), QgsRasterLayer)


def run_an_outlook():
    analyse("outlook", PREDICTOR=drag("monsoon_model.nc"), TARGET=drag("monsoon_observed.nc"))
    assert "act on it" in explorer_words()


def go_back_to_each_in_the_list():
    assert len(results) == 5
    for algorithm_id, run in results.items():
        press(run, "show")
        look_at(run, f"list_{algorithm_id}")
        if algorithm_id == "sata":
            require_whole_pacific()


def go_back_to_each_in_the_layers_panel():
    for algorithm_id in ("composite", "sata", "leadlag", "outlook", "eomsap"):
        iface.setActiveLayer(results[algorithm_id].main_layer)
        settle()
        look_at(results[algorithm_id], f"selected_{algorithm_id}")


def save_and_accept_the_offer_to_keep():
    PROJECT.setFileName(str(STUDY / "study.qgz"))
    iface.actionSaveProject().trigger()
    settle()
    runs().notices.button("unkept").click()
    settle()
    assert not PROJECT.isDirty()
    assert all(run.is_kept for run in runs().listed)
    look_at(results["eomsap"], "saved")


def find_every_layer_that_was_dragged_in():
    for layer_ids in users_layers.values():
        assert all(PROJECT.layerTreeRoot().findLayer(layer_id) for layer_id in layer_ids)
    rows = {
        key: layer.featureCount()
        for key, layer in PROJECT.mapLayers().items()
        if hasattr(layer, "featureCount")
    }
    notes = {
        "temporary folder": QgsProcessingUtils.tempFolder(),
        "layers": sorted(PROJECT.mapLayers()),
        "rows": rows,
        "titles": [run.title for run in runs().listed],
    }
    (HERE / "notes.json").write_text(json.dumps(notes))


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    start, drag_in_a_netcdf_from_0_to_360_degrees, drag_in_an_index_that_qgis_cannot_open,
    run_sata, run_a_composite, find_the_source_stack_offered_after_a_run,
    pick_the_index_file_in_a_dialog_and_find_it_in_the_history, run_seasons_and_leads, run_eomsap,
    run_an_outlook, go_back_to_each_in_the_list, go_back_to_each_in_the_layers_panel,
    save_and_accept_the_offer_to_keep, find_every_layer_that_was_dragged_in,
    leave_no_error_in_the_log,
]  # fmt: skip


def is_harmless(tag, message):
    """QGIS tries a picked file with its own readers, and it logs the offer to keep as a warning."""
    is_of_picked_file = (tag == "OGR" and "oni.data" in message) or "provider pointcloud" in message
    return is_of_picked_file or "temporary results will be" in message


take(STEPS, harmless=is_harmless)

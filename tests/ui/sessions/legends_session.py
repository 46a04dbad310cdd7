"""The session of test_legends.py."""

import processing
from desktop import install, settle
from qgis import utils
from qgis.core import QgsDateTimeRange, QgsProject, QgsSingleBandGrayRenderer
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.utils import iface
from stepping import HERE, problems, take

PROJECT = QgsProject.instance()
VIEW = iface.layerTreeView()
DOUBT = "don't act on it"


def node_of(name):
    (layer,) = PROJECT.mapLayersByName(name)
    return PROJECT.layerTreeRoot().findLayer(layer)


def legend(name):
    entries = VIEW.layerTreeModel().layerLegendNodes(node_of(name))
    return [entry.data(Qt.ItemDataRole.DisplayRole) for entry in entries]


def signs(name):
    indicators = VIEW.indicators(node_of(name))
    return [sign.toolTip() for sign in indicators if sign.objectName() == "TeleconnectWarning"]


def drag_in(file, name):
    layer = iface.addRasterLayer(str(HERE / file), name)
    settle(0.1)
    return layer


def head_a_netcdf_with_its_dates():
    install()
    layer = drag_in("rain.nc", "rain")
    assert legend("rain") == ["Red: Jan 1990", "Green: Feb 1990", "Blue: Mar 1990"], legend("rain")
    layer.setRenderer(QgsSingleBandGrayRenderer(layer.dataProvider(), 14))
    layer.setDefaultContrastEnhancement()
    settle(0.1)
    assert legend("rain")[0] == "Feb 1991" and not signs("rain") and not layer.metadata().abstract()


def head_a_netcdf_that_has_levels():
    drag_in("levels.nc", "levels")
    heading = legend("levels")[0]
    assert "30 Feb 2000" in heading and "500" in heading and "since" not in heading, heading


def follow_the_temporal_controller():
    path = str(HERE / "anomalies.tif")
    processing.run("teleconnect:anomalies", {"INPUT": str(HERE / "rain.nc"), "OUTPUT": path})
    layer = drag_in("anomalies.tif", "anomalies")
    assert legend("anomalies")[0] == "Jan 1990"
    if hasattr(layer.temporalProperties(), "fixedRangePerBand"):  # from QGIS 3.38
        iface.mapCanvas().setTemporalRange(layer.temporalProperties().fixedRangePerBand()[15])
        settle(0.1)
        assert legend("anomalies")[0] == "Mar 1991"
        iface.mapCanvas().setTemporalRange(QgsDateTimeRange(QDateTime(), QDateTime()))


def check_the_outlook():
    keys = legend("outlook")
    assert keys[0] == "Sep-Nov 2019" and len(keys) == len(set(keys)) == 15, keys
    (sign,) = signs("outlook")
    node = node_of("outlook")
    model = VIEW.layerTreeModel()
    tooltip = model.data(model.node2index(node), Qt.ItemDataRole.ToolTipRole)
    for text in (sign, tooltip, node.layer().htmlMetadata()):
        assert DOUBT in text, text
    assert "Dates used: " in tooltip and "F test" in tooltip and tooltip.count(DOUBT) == 1


def warn_of_a_result_that_is_dragged_in():
    inputs = {"INDEX": str(HERE / "index.csv"), "TARGET": str(HERE / "rain.nc")}
    seasons = {"PREDICTOR_SEASON": "JJA", "TARGET_SEASON": "SON"}
    output = {"LIKELIEST": str(HERE / "outlook.tif")}
    processing.run("teleconnect:outlook", {**inputs, **seasons, **output})
    drag_in("outlook.tif", "outlook")
    check_the_outlook()


def keep_the_users_own_abstract():
    layer = node_of("outlook").layer()
    metadata = layer.metadata()
    metadata.setAbstract("For the ministry.")
    layer.setMetadata(metadata)
    settle(0.1)
    assert layer.metadata().abstract().endswith("For the ministry.")
    check_the_outlook()


def move_the_layer_into_a_group():
    node = node_of("outlook")
    PROJECT.layerTreeRoot().addGroup("mine").addChildNode(node.clone())
    node.parent().removeChildNode(node)
    settle(0.1)
    check_the_outlook()


def reopen_the_project():
    path = HERE / "project.qgs"
    assert PROJECT.write(str(path)) and "legend/label-0" not in path.read_text("utf-8")
    iface.newProject()
    iface.addProject(str(path))
    settle()
    check_the_outlook()
    assert legend("rain")[0] == "Feb 1991"


def unload_and_start_again():
    utils.unloadPlugin("teleconnect")
    assert not signs("outlook") and legend("outlook")[0] != "Sep-Nov 2019"
    assert utils.loadPlugin("teleconnect") and utils.startPlugin("teleconnect")
    settle(0.1)
    check_the_outlook()
    assert not problems, problems


STEPS = [
    head_a_netcdf_with_its_dates, head_a_netcdf_that_has_levels, follow_the_temporal_controller,
    warn_of_a_result_that_is_dragged_in, keep_the_users_own_abstract, move_the_layer_into_a_group,
    reopen_the_project, unload_and_start_again,
]  # fmt: skip

take(STEPS, harmless=lambda tag, message: tag == "OGR" or DOUBT in message)

"""The explorer's panels for stacks, components, SOMs and rules."""

import gc
import threading
import weakref

from desktop import click_map, dialog, explore, layers, settle, show_world, wait
from dialog_steps import TASKS, added_by, started
from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsPointXY,
    QgsProject,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface
from stepping import HERE, dock


def value_at(layer, x, y):
    return layer.dataProvider().sample(QgsPointXY(x, y), 1)[0]


def click_in_degrees(*places):
    utils.plugins["teleconnect"].desktop.framing.choose("")
    show_world()
    click_map(*places)


def added_layer(names, *parts):
    """The one of some new layers that has all these parts in its name."""
    (name,) = [name for name in names if all(part in name for part in parts)]
    return layers()[name]


def preview():
    return QgsProject.instance().mapLayer(dock().overlay.correlation_map.layer_id)


def explore_a_stack():
    stack = layers()["Synthetic SST"]
    panel = explore(dock(), stack)
    tasks = len(started)
    click_in_degrees((-139, 1))
    assert (
        preview().name() == "Correlation with 1.5°N, 139.5°W"
        and value_at(preview(), -139, 1) > 0.999
    )
    click_in_degrees((-100, 1), (-50, 1), (-10, -14))
    assert (
        value_at(preview(), -28, -38) < -0.6
        and preview().renderer().type() == "singlebandpseudocolor"
    )
    assert (
        iface.activeLayer() is stack and sum("Correlation with" in name for name in layers()) == 1
    )
    wait(lambda: "Significant cells" in layers(), 20)
    dots = next(layers()["Significant cells"].getFeatures()).geometry()
    assert dots.contains(QgsPointXY(-28, -38)) and not dots.contains(QgsPointXY(75, -8))
    for suffix, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("csv", b"date,value,anomaly")):
        panel.plot.export(str(HERE / f"plot.{suffix}"))
        assert (HERE / f"plot.{suffix}").read_bytes().startswith(start)
    panel.slider.setValue(13)
    settle()
    assert (stack.renderer().usesBands(), panel.date_label.text()) == ([1], "Feb 1992")
    assert preview().name().startswith("Feb 1992: anomaly of ")
    click_in_degrees((20, 5))
    assert "No series here" in panel.sentence.text() and len(started) == tasks


def explore_components():
    loadings, centres = (
        layers()[f"SATA {part} of Synthetic SST"] for part in ("loadings", "centres")
    )
    panel = explore(dock(), loadings)
    wait(lambda: "SC1 matches synthetic ENSO, r = 0.99" in panel.status.text(), 20)
    panel.component_box.setCurrentIndex(2)
    settle()
    assert loadings.renderer().usesBands() == [3]
    assert [rule.label() for rule in centres.renderer().rootRule().children() if rule.active()] == [
        "SC3",
        "other components",
    ]
    assert "SC1" in panel.component_box.itemText(0) and "unstable" in panel.component_box.itemText(
        9
    )
    iface.setActiveLayer(centres)
    settle()
    assert dock().panel is panel


def explore_lags_and_t_mode():
    given = {"INPUT": layers()["Synthetic pressure"], "COUNT": 2, "RESAMPLES": 0}
    added = {*added_by("eof", LAG="0,3,6", **given), *added_by("eof", ORIENTATION="T", **given)}
    loadings = added_layer(added, "EOF loadings", "0,3,6")
    panel = explore(dock(), loadings)
    panel.component_box.setCurrentIndex(1)
    panel.lag_box.setCurrentIndex(2)
    settle()
    assert loadings.renderer().usesBands() == [6] and panel.lag_box.currentText() == "lag 6"
    maps = layers()["T-mode EOF maps of Synthetic pressure"]
    panel = explore(dock(), maps)
    panel.component_box.setCurrentIndex(1)
    settle()
    assert maps.renderer().usesBands() == [2] and not panel.lag_box.count()
    QgsProject.instance().removeMapLayers([layers()[name].id() for name in added])
    settle()


def explore_a_som():
    regions = layers()["SOM regions of Synthetic pressure"]
    panel = explore(dock(), regions)
    click_in_degrees((-22, 65))
    cluster = int(value_at(regions, -22, 65))
    assert preview().name() == f"Pattern of cluster {cluster}"
    assert f"Cluster {cluster} " in panel.status.text() and "stability is" in panel.status.text()
    expected = (
        layers()["SOM patterns of Synthetic pressure"]
        .dataProvider()
        .sample(QgsPointXY(-25, 37), cluster)[0]
    )
    assert abs(value_at(preview(), -25, 37) - expected) < 2e-4 and expected < -0.3
    panel.scope_box.setCurrentIndex(1)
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
    regions = added_layer(added, "SOM regions of")
    panel = explore(dock(), regions)
    click_in_degrees((-139, 1))
    panel.part_box.setCurrentIndex(3)
    cluster, part = int(value_at(regions, -139, 1)), "in Synthetic pressure 3 months later"
    assert preview().name() == f"Pattern of cluster {cluster} {part}"
    provider = added_layer(added, f"SOM patterns {part}").dataProvider()
    expected = provider.sample(QgsPointXY(121, -11), cluster)[0]
    assert abs(value_at(preview(), 121, -11) - expected) < 2e-4 and expected > 0.3
    QgsProject.instance().removeMapLayers(list(set(QgsProject.instance().mapLayers()) - before))


def explore_rules():
    panel = explore(dock(), layers()["Patterns of Synthetic SST, Synthetic rain during La Niña"])
    click_in_degrees((-157, 1))
    text = panel.rules_text.text()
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
    click_in_degrees((-139, 1))
    assert QgsProject.instance().write(str(folder / "project.qgs"))
    assert "/map_" not in (folder / "project.qgs").read_text("utf-8")
    QgsProject.instance().clear()
    assert QgsProject.instance().read(str(folder.rename(HERE / "moved") / "project.qgs"))
    settle()  # the run that was on view is selected once the project has been read
    assert all(
        node.layer().isValid() for node in QgsProject.instance().layerTreeRoot().findLayers()
    )
    (loadings,) = [layer for layer in layers().values() if layer.source().endswith("loadings.tif")]
    (centres,) = [layer for layer in layers().values() if "centres.gpkg" in layer.source()]
    explore(dock(), loadings).component_box.setCurrentIndex(1)
    assert centres.renderer().rootRule().children()[1].active()
    QgsProject.instance().clear()
    added_by("sampledata")


def remove_layers_under_the_dock():
    explore(dock(), layers()["Synthetic rain"])
    click_in_degrees((-139, 1))
    QgsProject.instance().removeMapLayer(layers()["Synthetic rain"])
    settle()
    assert not any("Correlation with" in name for name in layers())
    iface.setActiveLayer(layers()["Synthetic model pressure"])
    QgsApplication.processEvents()
    QgsProject.instance().removeMapLayer(
        layers()["Synthetic model pressure"]
    )  # while it is prepared
    wait(lambda: not TASKS.countActiveTasks())


def leave_no_garbage_to_the_explorers_threads():
    """Python may collect in any thread, and QGIS crashes if a closed dialog's layers go there."""
    from teleconnect.ui import debounced, preparation

    threads, load = [], preparation.load_subject

    def litter():
        (window := dialog("sata")).close()
        window.cycle = window
        weakref.finalize(window, lambda: threads.append(threading.current_thread()))

    gc.disable()
    preparation.load_subject = lambda *given: (gc.collect(), load(*given))[1]
    try:
        litter()
        explore(dock(), layers()["Synthetic pressure"])
        litter()
        (later := debounced.DebouncedTask(dock())).start(lambda _: gc.collect(), threads.append)
        wait(lambda: len(threads) == 3, 10)
        later.close()
    finally:
        gc.enable()
        preparation.load_subject = load
    assert threads[:2] == [threading.main_thread()] * 2

"""The session of test_live_explorer.py."""

from pathlib import Path

import numpy as np
from desktop import click_map, explore, install, settle, wait
from looking import (
    CANVAS,
    PROJECT,
    TRUTH,
    is_raster,
    layer,
    on_map,
    r_at,
    rendered,
    run,
    series_at,
    view,
)
from qgis.core import QgsPointXY, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QColor, QMouseEvent, QWheelEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication
from stepping import HERE, dock, problems, take

STACK = str(HERE / "sst.nc")
VALUES = TRUTH["values"].astype(float)
ANOMALIES = VALUES - np.tile(VALUES.reshape(20, 12, 17, 36).mean(axis=0), (20, 1, 1))
LON, LAT = np.meshgrid(TRUTH["lon"], TRUTH["lat"])
DECEMBER_1997 = 95
LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
NO_KEY = Qt.KeyboardModifier.NoModifier


def at(values, lon, lat):
    return values[..., (lon == LON) & (lat == LAT)][..., 0]


def words(value):
    return f"{value:.3g}".replace("-", "\N{MINUS SIGN}")


def move(widget, point, buttons=NO_BUTTON):
    event = QMouseEvent(QEvent.Type.MouseMove, QPointF(point), NO_BUTTON, buttons, NO_KEY)
    QApplication.sendEvent(widget, event)


def pixel_of(lon, lat):
    pixel = CANVAS.getCoordinateTransform().transform(QgsPointXY(*on_map(lon, lat)))
    return QPoint(round(pixel.x()), round(pixel.y()))


def hover(lon, lat):
    move(CANVAS.viewport(), pixel_of(lon, lat))
    settle(0.12)
    return dock().panel.readout.text()


def on_plot(plot, time):
    plot.repaint()
    return QPoint(plot.pixel_of(time), 60)


def drag(plot, start, end):
    first, last = on_plot(plot, start), on_plot(plot, end)
    QTest.mousePress(plot, LEFT, pos=first)
    move(plot, last, LEFT)
    QTest.mouseRelease(plot, LEFT, pos=last)
    plot.repaint()
    return plot.figure.axes[-1].get_xlim()


def live_value(lon, lat):
    """What the file of the layer on the canvas holds."""
    raster = dock().overlay.live_layer()
    places = (QgsPointXY(lon + turn, lat) for turn in (0, -360))
    return raster.dataProvider().sample(next(filter(raster.extent().contains, places)), 1)[0]


def plotted(panel):
    panel.plot.repaint()
    return panel.plot.traces[0].values


def draw_box(panel, corner, opposite):
    if not panel.area_button.isChecked():
        panel.area_button.click()
    click_map(on_map(*corner), on_map(*opposite))


def mean_in(values, flags):
    return np.average(values[..., flags], -1, np.cos(np.radians(LAT[flags])))


def start_at_the_layers_date_and_ask_for_pick():
    from teleconnect.ui.layer_bands import display_band

    stack = PROJECT.addMapLayer(QgsRasterLayer(STACK, "sst"))
    display_band(stack, 14)
    panel = explore(dock(), stack)
    view("Pacific-centred")
    assert panel.date_label.text() == "Feb 1991" and panel.hint.text().startswith("Click the map")
    dock().pick_button.click()
    settle(0.05)
    assert panel.hint.text().startswith("Press Pick")
    assert hover(200, 30) == f"{words(at(VALUES, 200, 30)[13])} °C in Feb 1991 (30°N, 160°W)"


def read_zoom_and_click_a_plot():
    panel = explore(dock(), layer("sst.nc"))
    plot = panel.plot
    click_map(on_map(200, 30))
    series = at(ANOMALIES, 200, 30)
    r = np.corrcoef(series, at(ANOMALIES, 150, 0))[0, 1]
    assert hover(150, 0) == f"correlation {words(r)} (0°, 150°E)"
    start, end = drag(plot, 1996, 2000)
    assert abs(start - 1996) < 0.1 and abs(end - 2000) < 0.1 and plot.reset_button.isVisible()
    assert np.allclose(drag(plot, 1998, 1997), (start + 1, end + 1), atol=0.05)
    point = QPointF(on_plot(plot, 1997.92))
    turn = (QPoint(), QPoint(0, 240), NO_BUTTON, NO_KEY, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(plot, QWheelEvent(point, point, *turn))
    move(plot, on_plot(plot, 1997.92))
    assert np.ptp(plot.figure.axes[0].get_xlim()) < 2.2
    assert plot.hover_box.text() == f"Dec 1997\nanomaly: {words(series[DECEMBER_1997])} °C"
    QTest.mouseClick(plot, LEFT, pos=on_plot(plot, 1997.92))
    assert abs(live_value(40, -20) - at(ANOMALIES, 40, -20)[DECEMBER_1997]) < 1e-4
    plot.reset_button.click()
    plot.repaint()
    assert np.ptp(plot.figure.axes[0].get_xlim()) > 19 and not plot.reset_button.isVisible()


def switch_and_play():
    panel = dock().panel
    panel.anomalies_box.click()
    wait(lambda: panel.view.quantity == "value", 10)
    assert abs(live_value(40, -20) - at(VALUES, 40, -20)[DECEMBER_1997]) < 1e-4
    assert np.allclose(plotted(panel), at(VALUES, 200, 30), atol=1e-4)
    panel.season_box.setCurrentIndex(panel.season_box.findData("SON"))
    wait(lambda: panel.date_label.text() == "Sep-Nov 1997", 10)
    autumns = VALUES.reshape(20, 12, 17, 36)[:, 8:11].mean(axis=1)
    assert np.allclose(plotted(panel), at(autumns, 200, 30), atol=1e-4)
    panel.slider.setValue(17)
    panel.player.play_button.click()
    wait(lambda: panel.player.play_button.text() == "Play", 10)
    assert abs(live_value(40, -20) - at(autumns, 40, -20)[-1]) < 1e-4
    panel.anomalies_box.click()
    panel.season_box.setCurrentIndex(0)
    panel.clear_button.click()
    assert len(PROJECT.mapLayers()) == 1 and panel.layer.renderer().usesBands() == [14]
    assert panel.date_label.text() == "Feb 1991"


def draw_areas_across_the_date_line():
    panel = dock().panel
    draw_box(panel, (155, 65), (215, 5))
    mean = mean_in(ANOMALIES, (abs(LON - 185) < 30) & (abs(LAT - 35) < 30))
    assert np.allclose(plotted(panel), mean, atol=1e-4)
    assert abs(live_value(150, -40) - np.corrcoef(mean, at(ANOMALIES, 150, -40))[0, 1]) < 1e-4
    view("North polar")
    for lon in range(5, 360, 40):  # a ring round the pole
        QTest.mouseClick(CANVAS.viewport(), LEFT, pos=pixel_of(lon, 65))
    QTest.mouseClick(CANVAS.viewport(), Qt.MouseButton.RightButton, pos=pixel_of(0, 65))
    assert np.allclose(plotted(panel), mean_in(ANOMALIES, LAT > 65), atol=1e-4)
    view("Pacific-centred")


def key_the_live_map_and_let_nothing_show_through():
    from teleconnect.results import colours

    explore(dock(), layer("sst.nc"))
    click_map(on_map(200, 30))
    wait(lambda: dock().overlay.significance_map.layer, 10)
    settle(0.1)
    assert rendered(is_raster)(60, 60) == QColor(colours.NO_RESULT).rgba()
    keys = dict(dock().overlay.no_result_map.layer.renderer().legendSymbologyItems())
    assert keys[colours.NO_RESULT_WORDS].name() == colours.NO_RESULT
    dots = rendered(lambda drawn: drawn.name() == "Significant cells")
    assert len(np.unique(dots(210, -30, 8))) > 1 and len(np.unique(dots(300, -30, 2))) == 1


def plot_a_results_own_dates_and_map_one():
    from teleconnect.results.facts import facts_of

    panel = run("correlate", "R", INPUT=STACK, INDEX=str(HERE / "short.csv"))
    assert dock().overlay.live_map is None
    facts = facts_of(panel.subject.description, "a")
    assert "1995–2002" in panel.facts.text() and facts.test in panel.facts.text()
    labels = series_at(panel, 200, 30).cell.timeline.labels
    assert (labels[0], labels[-1]) == ("1995-01-01", "2002-12-01")
    assert "That is significant" in panel.sentence.text()
    QTest.mouseClick(panel.plot, LEFT, pos=on_plot(panel.plot, 1997.92))
    wait(lambda: dock().overlay.live_map, 10)
    assert abs(live_value(40, -20) - at(ANOMALIES, 40, -20)[DECEMBER_1997]) < 1e-4
    panel.back_button.click()
    assert dock().overlay.live_map is None

    draw_box(panel, (105, 75), (195, 35))
    wait(lambda: panel.history is not None, 10)
    in_box = (abs(LON - 150) < 45) & (abs(LAT - 55) < 20)
    r = np.zeros(LON.shape)
    places = zip(LON[in_box], LAT[in_box])
    r[in_box] = [r_at(panel.layer, (lon + 180) % 360 - 180, lat) for lon, lat in places]
    assert f"mean correlation is {words(mean_in(r, in_box))}," in panel.sentence.text()
    assert np.allclose(plotted(panel), mean_in(ANOMALIES, in_box)[60:156], atol=1e-4)


def give_way_to_a_result_that_is_switched_on():
    explore(dock(), layer("sst.nc"))
    click_map(on_map(200, 30))
    group = PROJECT.layerTreeRoot().findLayer(layer("correlate_R.tif").id()).parent()
    assert dock().overlay.live_map and not group.isVisible()
    group.setItemVisibilityChecked(True)
    wait(lambda: not dock().overlay.correlation_map.layer, 5)


def lay_an_index_over_a_component_unasked():
    few = {"INPUT": STACK, "COUNT": 2, "RESAMPLES": 0}
    panel = run("eof", "LOADINGS", INDICES=[str(HERE / "index.csv")], **few)
    assert panel.status.text().startswith("EOF1 matches a"), panel.status.text()
    panel = run("eot", "LOADINGS", **few)
    wait(lambda: panel.status.text().startswith("Add a table"), 10)
    PROJECT.addMapLayer(QgsVectorLayer("unrelated.csv", "unrelated"))
    panel = explore(dock(), layer("eot_LOADINGS.tif"))
    wait(lambda: panel.status.text().startswith("None of the project's indices"), 10)
    PROJECT.addMapLayer(QgsVectorLayer("index.csv", "index"))
    panel = explore(dock(), layer("eot_LOADINGS.tif"))
    wait(lambda: "EOT1 matches a" in panel.status.text(), 10)
    plotted(panel)
    assert np.corrcoef(panel.plot.traces[1].values, TRUTH["a"])[0, 1] > 0.95


def close_the_stack_with_its_layer():
    descriptors = Path("/proc/self/fd")
    series_at(explore(dock(), layer("correlate_R.tif")), 200, 30)
    PROJECT.removeMapLayer(layer("sst.nc"))
    dock().close()
    settle()
    assert not [file for file in descriptors.glob("*") if file.resolve().name == "sst.nc"]


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    start_at_the_layers_date_and_ask_for_pick, read_zoom_and_click_a_plot, switch_and_play,
    draw_areas_across_the_date_line, key_the_live_map_and_let_nothing_show_through,
    plot_a_results_own_dates_and_map_one, give_way_to_a_result_that_is_switched_on,
    lay_an_index_over_a_component_unasked, close_the_stack_with_its_layer,
    leave_no_error_in_the_log,
]  # fmt: skip

(HERE / "work").mkdir()
install().desktop.action.trigger()
# QGIS logs its success in saving a CRS as a warning.
take(STEPS, harmless=lambda tag, message: tag == "OGR" or message.startswith("Saved user CRS"))

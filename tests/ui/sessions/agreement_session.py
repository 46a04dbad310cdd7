"""The session of test_agreement.py."""

import processing
from desktop import click_map, explore, install, settle, wait
from framing_steps import CANVAS, PROJECT, correlate, message_button, new_project, plugin
from qgis.core import QgsCoordinateReferenceSystem, QgsMeshLayer, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtWidgets import QApplication, QSplitter, QTextBrowser
from qgis.utils import iface
from run_helpers import drawn, messages, node_of, runs, titles_in_list
from stepping import HERE, dock, problems, take

OCEAN = str(HERE / "ocean.nc")
LONG_NAME = "Monthly rain of the island, from the stations and the satellites, 1990 to 1999"


def add_stack(name):
    layer = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / f"{name}.nc"), name))
    settle(0.1)
    return layer


def add_mesh(name):
    layer = PROJECT.addMapLayer(QgsMeshLayer(str(HERE / f"{name}.nc"), f"{name} mesh", "mdal"))
    settle(0.1)
    return layer


def select(layer):
    iface.setActiveLayer(layer)
    settle(0.1)


def require_explored(layer):
    wait(lambda: dock().panel is not None and dock().panel.layer is layer, 5)


def require_in_view(layer):
    assert layer in CANVAS.layers() and CANVAS.extent().contains(layer.extent())
    assert CANVAS.extent().width() < 3 * layer.extent().width()


def give_the_canvas_and_the_explorer_back_to_the_users_layers():
    new_project()
    island = add_stack("island")
    correlate("ocean.nc")
    dock().run_list.restore_button.click()
    settle(0.1)
    assert drawn() == [island] and runs().current is None
    assert not dock().run_list.view.topLevelItem(0).font(0).bold()
    require_explored(island)
    require_in_view(island)


def follow_a_stack_that_is_ticked_over_the_result():
    new_project()
    result = correlate("ocean.nc")
    ocean = add_stack("ocean")
    runs().show(runs().run_of(result))
    settle(0.1)
    node_of(ocean).setItemVisibilityChecked(True)
    settle(0.1)
    assert drawn()[0] is ocean and runs().current is None
    require_explored(ocean)
    node_of(ocean).setItemVisibilityChecked(False)
    settle(0.1)
    assert runs().current is runs().run_of(result)
    require_explored(result)


def exported_index():
    """The words for the index on Export's sheet, which is also saved by a run."""
    from teleconnect.ui.export.request import ParameterReader, sheet_of

    dock().export_menu.actions()[0].trigger()
    preview = dock().export_menu.previews[-1]
    parameters = preview.form.parameters()
    preview.close()
    processing.run("teleconnect:mapsheet", {**parameters, "OUTPUT": str(HERE / "sheet.svg")})
    plot = sheet_of(ParameterReader().read(parameters)).panels[0].plot
    assert plot.index_label in (HERE / "sheet.svg").read_text("utf-8")
    return plot.index_label


def export_the_index_that_is_on_screen():
    new_project()
    table = PROJECT.addMapLayer(QgsVectorLayer(str(HERE / "indices.csv"), "indices"))
    values = {"INPUT": OCEAN, "LOADINGS": "TEMPORARY_OUTPUT", "COUNT": 2, "RESAMPLES": 0}
    processing.runAndLoadResults("teleconnect:eof", {**values, "REPORT": None})
    settle(0.1)
    panel = explore(dock(), runs().current.main_layer)
    wait(lambda: panel.match is not None, 10)
    assert panel.match.index == "a" and exported_index().startswith(panel.match.words())
    panel.component_box.setCurrentIndex(1)
    assert panel.match is None and exported_index() == "No index matches"
    panel.table_box.setLayer(table)
    assert panel.match.index == "z" and exported_index().startswith(panel.match.words())


def say_why_a_view_does_not_draw_a_mesh():
    new_project()
    mesh = add_mesh("ocean")
    correlate("ocean.nc")
    plugin().framing.choose("Pacific-centred")
    select(mesh)
    assert plugin().views.name == "Pacific-centred" and "cannot draw a mesh" in messages()
    message_button().click()
    settle(0.1)
    require_in_view(mesh)


def bring_a_small_stack_into_view_and_withdraw_the_offer():
    for add in (add_mesh, add_stack):
        new_project()
        island = add("island")
        PROJECT.addMapLayer(QgsVectorLayer("LineString?crs=EPSG:4326", "rivers", "memory"))
        PROJECT.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
        correlate("ocean.nc")
        assert "not whole" in messages()
        select(island)
        require_in_view(island)
        assert "not whole" not in messages() and "Switched off" not in messages()


def keep_the_users_zoom_on_a_stack_that_is_in_view():
    island = iface.activeLayer()
    CANVAS.zoomByFactor(0.3)
    extent = CANVAS.extent()
    select(PROJECT.mapLayersByName("rivers")[0])
    select(island)
    assert CANVAS.extent() == extent
    CANVAS.zoomByFactor(200)
    select(PROJECT.mapLayersByName("rivers")[0])
    select(island)
    require_in_view(island)


def name_only_the_users_layers_as_switched_off():
    new_project()
    run = runs().run_of(correlate("island.nc"))
    panel = explore(dock(), add_stack("island"))
    panel.slider.setValue(3)
    settle(0.1)
    click_map((115, -9))  # which gives the live map another style
    assert dock().overlay.live_map is not None
    runs().show(run)
    assert "Switched off: 'island'." in messages(), messages()
    assert [node.name() for node in runs().switched_off()] == ["island"]
    correlate("island.nc")
    assert "Switched off" not in messages()


def leave_no_line_at_an_earlier_date():
    panel = explore(dock(), PROJECT.mapLayersByName("island")[0])
    click_map((115, -9))
    settle(0.1)
    plain = panel.plot.grab().toImage()
    buttons = (Qt.MouseButton.NoButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(
        panel.plot, QMouseEvent(QEvent.Type.MouseMove, QPointF(150, 50), *buttons)
    )
    panel.slider.setValue(100)
    settle(0.1)
    click_map((115, -9))
    settle(0.1)
    assert panel.plot.grab().toImage().copy(140, 0, 20, 100) == plain.copy(140, 0, 20, 100)


def list_a_dragged_in_result_by_its_title():
    new_project()
    values = {"INPUT": OCEAN, "INDEX": str(HERE / "index.csv"), "R": str(HERE / "r.tif")}
    processing.run("teleconnect:correlate", {**values, "REPORT": None})
    layer = iface.addRasterLayer(values["R"], "r")
    settle(0.1)
    assert titles_in_list()[0].startswith("Correlation of") and layer.name() == "r"
    layer.setName("Mine")
    settle(0.05)
    assert titles_in_list() == ["Mine"]


def give_the_words_the_room_of_an_empty_plot():
    panel = explore(dock(), iface.activeLayer())
    panel.warnings.setText("Warning: the record is too short to tell this from chance. " * 30)
    settle(0.1)
    assert panel.plot.empty and panel.plot.height() < 10
    click_map((20, 0))
    wait(lambda: not panel.plot.empty and panel.plot.height() > 150, 5)


def let_the_user_enlarge_the_list():
    for _ in range(6):
        correlate("island.nc")
    view = dock().run_list.view
    assert view.textElideMode() == Qt.TextElideMode.ElideMiddle
    assert view.verticalScrollBar().maximum() > 0
    splitter = dock().findChild(QSplitter)
    splitter.moveSplitter(300, 1)
    correlate("island.nc")
    assert view.verticalScrollBar().maximum() == 0 and len(titles_in_list()) == 8


def require_one_line():
    settle(0.05)
    text = iface.messageBar().currentItem().findChild(QTextBrowser)
    assert text.document().firstBlock().layout().lineCount() == 1, text.toPlainText()
    assert text.document().idealWidth() <= text.viewport().width() + 1 <= 670, text.toPlainText()
    assert len(text.toPlainText()) > 30


def fit_each_message_on_one_line():
    width = dock().width() + CANVAS.width() - 670
    iface.mainWindow().resizeDocks([dock()], [width], Qt.Orientation.Horizontal)
    new_project()
    add_stack("island").setName(LONG_NAME)
    add_stack("ocean")
    correlate("island.nc")
    require_one_line()
    assert LONG_NAME in iface.messageBar().currentItem().toolTip()
    correlate("island.nc")
    runs().remove(runs().current)
    require_one_line()
    PROJECT.setFileName(str(HERE / "A study of the rain on the island, second draft.qgz"))
    iface.actionSaveProject().trigger()
    require_one_line()
    runs().notices.button("unkept").click()
    assert "Kept" in iface.messageBar().currentItem().text()
    require_one_line()


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    give_the_canvas_and_the_explorer_back_to_the_users_layers,
    follow_a_stack_that_is_ticked_over_the_result, export_the_index_that_is_on_screen,
    say_why_a_view_does_not_draw_a_mesh, bring_a_small_stack_into_view_and_withdraw_the_offer,
    keep_the_users_zoom_on_a_stack_that_is_in_view, name_only_the_users_layers_as_switched_off,
    leave_no_line_at_an_earlier_date, list_a_dragged_in_result_by_its_title,
    give_the_words_the_room_of_an_empty_plot, let_the_user_enlarge_the_list,
    fit_each_message_on_one_line, leave_no_error_in_the_log,
]  # fmt: skip
EXPECTED = ("Could not reproject view", "will be lost", "cannot draw a mesh")

install().desktop.action.trigger()
take(STEPS, harmless=lambda tag, text: tag == "OGR" or any(words in text for words in EXPECTED))

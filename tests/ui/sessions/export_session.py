"""The session of test_export.py."""

import numpy as np
from desktop import click_map, dialog, explore, finish, install, settle, wait
from layout_steps import preview
from looking import CANVAS, DEGREES, PROJECT, TRUTH, layer, on_map, pixels_of, trigger
from qgis import utils
from qgis.core import QgsCoordinateTransform, QgsLayoutExporter
from qgis.PyQt.QtCore import QObject, QTimer, QUrl, pyqtSlot
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QApplication, QLineEdit
from qgis.utils import iface
from stepping import HERE, dock, problems, take

VALUES = TRUTH["values"].astype(float)
ANOMALIES = VALUES - np.tile(VALUES.reshape(10, 12, 9, 36).mean(axis=0), (10, 1, 1))


class Viewer(QObject):
    """Stands in for the program that opens a saved file."""

    path = ""

    @pyqtSlot(QUrl)
    def open(self, url):
        self.path = url.toLocalFile()


def at(sheet, values, lon, lat):
    x, y = sheet.grid.centres(np.arange(sheet.grid.size))
    return values[(x % 360 == lon) & (y == lat)].item()


def layout_in_designer():
    (designer,) = iface.openLayoutDesigners()
    name = designer.masterLayout().name()
    designer.close()
    settle(0.05)
    return PROJECT.layoutManager().layoutByName(name)


def page_of(layout):
    return pixels_of(QgsLayoutExporter(layout).renderPageToImage(0, dpi=60)).view(np.uint8)


def export_the_date_that_is_shown():
    from teleconnect.ui.layer_bands import display_band

    stack = iface.addRasterLayer(str(HERE / "sst.nc"), "sst")
    panel = explore(dock(), stack)
    display_band(stack, 31)
    window = preview()
    (on_sheet,) = window.sheet.panels
    assert np.isclose(at(window.sheet, on_sheet.values, 200, 10), VALUES[30, 3, 20])
    assert window.frameGeometry().width() <= 1366 and window.frameGeometry().height() <= 700
    window.close()

    panel.slider.setValue(95)
    wait(panel.overlay.live_layer, 10)
    window = preview()
    (on_sheet,) = window.sheet.panels
    assert np.isclose(at(window.sheet, on_sheet.values, 200, 10), ANOMALIES[95, 3, 20], atol=1e-4)
    assert "1997" in window.sheet.title + window.sheet.period
    window.close()


def save_a_live_correlation_map_and_open_it():
    click_map(on_map(180, 10))
    window = preview()
    click_map(on_map(60, -20))  # it replaces the live map, but not the sheet's
    window.form.widgets["TITLE"].setText("From the date line")
    wait(lambda: window.sheet is not None)
    sheet = window.sheet
    (on_sheet,) = sheet.panels
    r = np.corrcoef(ANOMALIES[:, 3, 18], ANOMALIES[:, 5, 21])[0, 1]
    assert np.isclose(at(sheet, on_sheet.values, 210, -10), r, atol=1e-4)
    assert at(sheet, on_sheet.dots, 210, -10) and not at(sheet, on_sheet.dots, 60, -20)

    def choose_the_file():
        chooser = QApplication.activeModalWidget()
        chooser.findChild(QLineEdit).setText(str(HERE / "figure"))
        chooser.accept()

    QDesktopServices.setUrlHandler("file", viewer := Viewer(), "open")
    QTimer.singleShot(200, choose_the_file)
    window.save_button.click()
    window.close()
    wait(lambda: not window.is_saving)
    QDesktopServices.unsetUrlHandler("file")
    assert viewer.path == str(HERE / "figure.pdf"), window.message.text()
    assert (HERE / "figure.pdf").read_bytes().startswith(b"%PDF")


def make_it_a_layout_with_its_base_point_and_delete_that():
    layer_count = PROJECT.count()
    trigger(dock().export_menu, "Map sheet as a print")
    layout = layout_in_designer()
    layers = layout.itemById("Map 1").layers()
    star = [one for one in layers if one.name() == "Marks"][-1]
    transform = QgsCoordinateTransform(star.crs(), DEGREES, PROJECT)
    place = transform.transform(next(star.getFeatures()).geometry().asPoint())
    assert np.allclose([place.x(), place.y()], [60, -20], atol=0.01)
    assert any(one.name().startswith("Dots") for one in layers)
    PROJECT.layoutManager().removeLayout(layout)
    settle(0.05)
    assert PROJECT.count() <= layer_count and not PROJECT.layerTreeRoot().findGroups()


def keep_a_temporary_result_and_move_its_layout():
    runs = utils.plugins["teleconnect"].desktop.runs
    finish(dialog("eof", INPUT=layer("sst.nc"), COUNT=2, RESAMPLES=0, REPORT=None))
    wait(lambda: dock().panel is not None and dock().panel.subject.run)
    trigger(dock().export_menu, "Map sheet as a print")
    layout = layout_in_designer()
    before = page_of(layout)
    run = runs.run_of(dock().panel.layer)
    assert len(runs.listed) == 2  # with the saved sheet
    runs.show(run)
    runs.switch_back_on()
    settle(0.05)
    layers = layout.itemById("Map 1").layers()
    assert not any(PROJECT.layerTreeRoot().findLayer(one).isVisible() for one in layers)
    assert not any(map(runs.run_of, layers))

    window = preview()
    PROJECT.setFileName(str(HERE / "work" / "project.qgz"))
    assert runs.keeper.keep([run])
    window.form.widgets["BANDS"].setText("2")  # an open preview follows the result to its new file
    wait(lambda: window.message.text() != "Drawing…")
    assert window.sheet is not None, window.message.text()
    iface.newProject()
    assert window.isHidden()
    assert iface.addProject(str((HERE / "work").rename(HERE / "moved") / "project.qgz"))
    settle()
    (layout,) = PROJECT.layoutManager().layouts()
    assert len(runs.listed) == 2 and all(one.isValid() for one in PROJECT.mapLayers().values())
    assert not set(CANVAS.layers()) & set(layout.itemById("Map 1").layers())
    assert (np.abs(page_of(layout).astype(int) - before) > 64).mean() < 0.002


def unload_while_saving():
    explore(dock(), layer("sst.nc"))
    preview().save(str(HERE / "late.png"))
    assert utils.unloadPlugin("teleconnect")
    settle(0.5)
    assert "Map sheet" not in [one.windowTitle() for one in QApplication.topLevelWidgets()]
    assert all("was cancelled" in problem for problem in problems), problems


STEPS = [
    export_the_date_that_is_shown, save_a_live_correlation_map_and_open_it,
    make_it_a_layout_with_its_base_point_and_delete_that,
    keep_a_temporary_result_and_move_its_layout, unload_while_saving,
]  # fmt: skip

(HERE / "work").mkdir()
install().desktop.action.trigger()
# QGIS logs its success in saving a CRS as a warning.
take(STEPS, harmless=lambda tag, message: tag == "OGR" or message.startswith("Saved user CRS"))

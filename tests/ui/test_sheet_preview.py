"""The preview of a sheet, on a synthetic result and without a desktop."""

import threading

import pytest
from desktop import wait
from qgis.core import (
    QgsDateTimeRange,
    QgsLayoutItemMap,
    QgsMapSettings,
    QgsMeshLayer,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QDateTime, Qt
from qgis.PyQt.QtWidgets import QApplication

from support.fields import climate
from support.files import box, write_nc, write_shapes, write_tif
from teleconnect.ui.export import preview as preview_module
from teleconnect.ui.export.on_screen import parameters_of_layer
from teleconnect.ui.export.preview import SheetPreview
from teleconnect.ui.export.request import ParameterReader, sheet_of
from teleconnect.ui.layer_bands import display_band


@pytest.fixture
def result(run, project, tmp_path):
    stack = write_tif(tmp_path / "a.tif", climate(), (120, 5, 0, 20, 0, -5))
    loadings = run("eof", "LOADINGS", INPUT=stack, COUNT=3, RESAMPLES=0)["LOADINGS"]
    layer = project.addMapLayer(QgsRasterLayer(loadings, "loadings"))
    display_band(layer, 2)
    return layer


@pytest.fixture
def window(result):
    window = SheetPreview(None, parameters_of_layer(result, "", QgsMapSettings()))
    window.show()
    yield window
    window.shut_down()
    sip.delete(window)


def settled(window):
    wait(lambda: window.message.text() not in ("Drawing…", "Saving…"), 60)
    return window.sheet


def add_box(project, path):
    write_shapes(path, {"a": box(130, 150, -5, 5)})
    return project.addMapLayer(QgsVectorLayer(str(path), path.stem))


def test_it_starts_from_the_band_on_screen_and_follows_the_options(window, monkeypatch):
    threads = set()
    make = preview_module.sheet_of

    def noting_thread(*arguments):
        threads.add(threading.current_thread())
        return make(*arguments)

    monkeypatch.setattr(preview_module, "sheet_of", noting_thread)
    assert [panel.band for panel in settled(window).panels] == [2]
    first_picture, first_title = window.page.picture.toImage(), window.sheet.title
    widgets = window.form.widgets
    assert widgets["CAPTIONS"].placeholderText() == window.sheet.panels[0].caption
    assert f"Data: {widgets['CREDIT'].placeholderText()}" in window.sheet.notes
    widgets["TITLE"].edit_action.trigger()
    widgets["TITLE"].insert("!")
    widgets["RANGE"].setText("-0.5, 0.5")
    window.form.band_menu().actions()[0].trigger()
    assert window.sheet is None and not window.save_button.isEnabled()
    sheet = settled(window)
    assert sheet.title == f"{first_title}!" and [panel.band for panel in sheet.panels] == [1, 2, 3]
    assert 0.5 in sheet.look.values and window.page.picture.toImage() != first_picture
    assert threads and threading.main_thread() not in threads
    assert window.minimumSizeHint().height() < window.height() <= 680 and window.width() <= 1366


def test_an_error_is_shown_with_its_remedy_until_it_is_put_right(window, tmp_path):
    window.form.widgets["BANDS"].setText("7")
    assert settled(window) is None and "Give numbers from 1 to 3" in window.message.text()
    assert not window.save_button.isEnabled() and not window.layout_button.isEnabled()
    window.form.widgets["BANDS"].setText("3")
    assert settled(window) is not None and window.save_button.isEnabled()
    window.save(str(tmp_path / "sheet.doc"))
    settled(window)
    assert "End its name in .pdf" in window.message.text() and window.save_button.isEnabled()


def test_saving_opens_the_file_and_history_can_repeat_it(window, tmp_path, monkeypatch):
    import processing
    from qgis.gui import QgsGui

    opened = []
    monkeypatch.setattr(preview_module.QDesktopServices, "openUrl", opened.append)
    window.form.widgets["TITLE"].setText("Our figure")
    settled(window)
    path = tmp_path / "sheet.svg"
    window.save(str(path))
    settled(window)
    assert [url.toLocalFile() for url in opened] == [str(path)]
    first = path.read_text("utf-8")
    assert "Our figure" in first and window.sheet.panels[0].caption in first

    if hasattr(QgsGui, "historyProviderRegistry"):
        command = QgsGui.historyProviderRegistry().queryEntries()[-1].entry["python_command"]
    else:
        from processing.core.ProcessingLog import ProcessingLog

        command = ProcessingLog.getLogEntries()[-1].text
    path.unlink()
    exec(command, {"processing": processing})
    assert path.read_text("utf-8").count("</text>") == first.count("</text>")
    assert "Our figure" in path.read_text("utf-8")


def test_the_layout_has_the_options_of_the_window(window, project, tmp_path):
    layouts = []
    window.layout_added.connect(layouts.append)
    sites = add_box(project, tmp_path / "sites.gpkg")
    QApplication.processEvents()
    window.form.widgets["OVERLAY"].item(0).setCheckState(Qt.CheckState.Checked)
    window.form.widgets["SIZE"].setCurrentText("one column")
    settled(window)
    window.layout_button.click()
    (layout,) = layouts
    assert layout.pageCollection().page(0).pageSize().width() == pytest.approx(89)
    (item,) = [item for item in layout.items() if isinstance(item, QgsLayoutItemMap)]
    assert "sites" in [layer.name() for layer in item.layers()]

    project.removeMapLayer(sites)
    QApplication.processEvents()
    assert window.form.widgets["OVERLAY"].count() == 0 and settled(window) is not None
    project.removeMapLayer(window.form.parameters()["INPUT"])
    assert window.isHidden()


def test_only_the_users_layers_that_show_over_the_map_are_overlays(result, project, tmp_path):
    root = project.layerTreeRoot()
    over, hidden = (add_box(project, tmp_path / f"{name}.gpkg") for name in ("over", "hidden"))
    root.findLayer(hidden).setItemVisibilityChecked(False)
    under = QgsVectorLayer(over.source(), "under")
    root.addLayer(project.addMapLayer(under, False))
    assert parameters_of_layer(result, "", QgsMapSettings())["OVERLAY"] == [over.id()]


@pytest.mark.parametrize("kind", ["raster", "mesh"])
def test_a_stack_gives_the_date_of_the_temporal_controller(run, project, tmp_path, kind):
    path = str(write_nc(tmp_path / "a.nc", climate()))
    if kind == "mesh":
        layer = QgsMeshLayer(path, "a", "mdal")
    else:
        layer = QgsRasterLayer(run("anomalies", "OUTPUT", INPUT=path)["OUTPUT"], "a")
        if not hasattr(layer.temporalProperties(), "bandForTemporalRange"):
            pytest.skip("this QGIS has no dates for a raster's bands")
        layer.loadDefaultStyle()  # which dates its bands, as loading a run's output does
    project.addMapLayer(layer)
    canvas = QgsMapSettings()
    assert parameters_of_layer(layer, "", canvas)["BANDS"] == "1"
    start = QDateTime.fromString("1991-03-05T00:00:00Z", Qt.DateFormat.ISODate)
    canvas.setIsTemporal(True)
    canvas.setTemporalRange(QgsDateTimeRange(start, start.addDays(1)))
    sheet = sheet_of(ParameterReader().read(parameters_of_layer(layer, "", canvas)))
    assert [panel.band for panel in sheet.panels] == [15]

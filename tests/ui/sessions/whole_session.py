"""The session of test_whole_results.py."""

import shutil

import processing
from desktop import click_map, explore, install, settle, wait
from framing_steps import (
    BLANK,
    CANVAS,
    PROJECT,
    correlate,
    go_back_to,
    is_marked,
    message_button,
    new_project,
    picture_of,
    pixel_of,
    plugin,
    transformed,
)
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from qgis.utils import iface
from stepping import HERE, dock, problems, take

OCEAN = str(HERE / "ocean.nc")
ICE = (60, 60)
LAND = (20, 0)
ROOT = PROJECT.layerTreeRoot()


def load(algorithm_id, **values):
    processing.runAndLoadResults(f"teleconnect:{algorithm_id}", {"REPORT": None, **values})
    settle(0.1)
    return plugin().runs.listed[0].main_layer


def click(lon, lat):
    place = transformed(lon, lat, PROJECT.crs())
    click_map((place.x(), place.y()))
    settle(0.1)


def drawn_names():
    return [node.name().split(":")[0] for node in ROOT.findLayers() if node.isVisible()]


def is_grey(picture, place):
    from teleconnect.results import colours

    return picture.pixelColor(*pixel_of(*place)) == QColor(colours.NO_RESULT)


def keys_of(raster):
    return [(label, colour.name()) for label, colour in raster.renderer().legendSymbologyItems()]


def require_north_up(lon, lat):
    x, y = pixel_of(lon, lat)
    x_north, y_north = pixel_of(lon, lat + 1)
    assert y_north < y - 20 and abs(x_north - x) <= 1


def leave_a_crs_that_is_made_for_another_place():
    new_project()
    PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "chile.tif"), "chile"))
    settle(0.1)
    correlate("maule.nc")  # partly in the next zone
    assert PROJECT.crs().authid() == "EPSG:32719" and message_button() is None
    correlate("bali.nc")
    require_north_up(115, -9)
    correlate("hispaniola.nc")
    require_north_up(-72.9, 18)
    go_back_to("maule.nc")
    assert PROJECT.crs().authid() == "EPSG:32719"
    go_back_to("bali.nc")
    assert message_button().text() == "Undo"
    message_button().click()
    assert PROJECT.crs().authid() == "EPSG:32719"


def offer_to_leave_a_crs_that_the_user_chose():
    new_project()
    correlate("bali.nc")
    custom = "PROJ:+proj=tmerc +lon_0=-70 +datum=WGS84"
    for definition, suits in (
        ("EPSG:32750", True),
        ("EPSG:3832", True),  # its area crosses the date line
        ("EPSG:32719", False),
        ("EPSG:3413", False),
        (custom, False),
    ):
        crs = QgsCoordinateReferenceSystem(definition)
        PROJECT.setCrs(crs)
        plugin().runs.show(plugin().runs.current)
        settle(0.05)
        assert PROJECT.crs() == crs and (message_button() is None) == suits, definition
    message_button().click()
    require_north_up(115, -9)
    plugin().framing.action.trigger()
    assert PROJECT.crs() == crs


def require_dots_star_and_fill():
    assert drawn_names() == ["Significant cells", "Base point", "dragged", "No result"]
    dots = picture_of("Significant cells")
    assert is_marked(dots, 200, -30) and not is_marked(dots, *ICE)
    assert is_marked(picture_of("Base point"), 190, 10)
    assert is_grey(picture_of("No result"), ICE) and not is_marked(picture_of("No result"), *LAND)


def give_a_dragged_in_result_its_layers():
    new_project()
    folder = HERE / "study"
    folder.mkdir()
    values = {"INPUT": OCEAN, "POINT": "-170,10 [EPSG:4326]", "R": str(folder / "r.tif")}
    processing.run("teleconnect:pointcorrelation", {**values, "REPORT": None})
    files = set(folder.glob("*"))
    raster = iface.addRasterLayer(values["R"], "dragged")
    settle(0.2)
    require_dots_star_and_fill()
    assert iface.activeLayer() is raster and not plugin().runs.current.is_temporary
    assert {path for path in folder.glob("*") if path.suffix != ".xml"} <= files
    ROOT.findLayer(raster.id()).setItemVisibilityChecked(False)
    settle(0.05)
    assert drawn_names() == []
    ROOT.findLayer(raster.id()).setItemVisibilityChecked(True)

    PROJECT.write(str(folder / "study.qgz"))
    new_project()
    shutil.move(folder, HERE / "moved")
    iface.addProject(str(HERE / "moved" / "study.qgz"))
    settle(0.3)
    require_dots_star_and_fill()


def switch_and_remove_them_with_their_map():
    runs = plugin().runs
    dragged = runs.current
    correlate("bali.nc")
    assert "Base point" not in drawn_names()
    runs.show(dragged)
    settle(0.1)
    require_dots_star_and_fill()
    runs.remove(dragged)
    settle(0.1)
    assert not [node for node in ROOT.findLayers() if "Base point" in node.name()]
    runs.notices.button("removed").click()
    settle(0.2)
    require_dots_star_and_fill()


def colour_a_result_that_has_lost_its_style():
    new_project()
    path = str(HERE / "moved" / "r.tif")
    styled = QgsRasterLayer(path, "styled")
    (HERE / "moved" / "r.qml").unlink()
    iface.addRasterLayer(path, "bare")
    settle(0.1)
    assert keys_of(iface.activeLayer()) == keys_of(styled)


def clear_the_land_and_key_the_ice_of_a_live_map():
    from teleconnect.results import colours

    new_project()
    stack = PROJECT.addMapLayer(QgsRasterLayer(OCEAN, "ocean"))
    settle(0.1)
    explore(dock(), stack)
    plugin().views.show_coasts(False)
    click(200, 30)
    assert stack not in CANVAS.layers() and ROOT.findLayer(stack.id()).isVisible()
    for view in ("Pacific-centred", "North polar"):
        plugin().framing.choose(view)
        settle(0.1)
        picture = picture_of("")
        assert is_grey(picture, ICE) and picture.pixelColor(*pixel_of(20, 3)) == BLANK
    assert picture.pixelColor(*pixel_of(45, -10)) == BLANK  # a corner, outside the globe
    (fill,) = PROJECT.mapLayersByName("No result")
    assert list(dict(fill.renderer().legendSymbologyItems())) == [colours.NO_RESULT_WORDS]
    plugin().framing.choose("")
    dock().panel.clear_button.click()
    settle(0.1)
    assert CANVAS.layers() == [stack] and len(PROJECT.mapLayers()) == 1


def sheet_of_live_map():
    from teleconnect.algorithms.framework.sheet_options import SheetOptions
    from teleconnect.algorithms.framework.sheet_rasters import raster_sheet
    from teleconnect.core.runtime.progress import SILENT
    from teleconnect.gis.read.stack import RasterSource

    wait(lambda: dock().overlay.live_map, 10)
    path = dock().overlay.save_live_map(str(HERE))
    return raster_sheet(RasterSource(path, "live"), SheetOptions(), SILENT, None)[0]


def require_variable_and_credit():
    sheet = sheet_of_live_map()
    assert "sea surface temperature" in sheet.title, sheet.title
    assert any(note.startswith("Data: ocean") for note in sheet.notes), sheet.notes
    return sheet


def name_the_variable_and_the_data_on_a_live_maps_sheet():
    panel = explore(dock(), PROJECT.mapLayersByName("ocean")[0])
    click(200, 30)
    require_variable_and_credit()
    sheet = {"INPUT": dock().overlay.save_live_map(str(HERE)), "OUTPUT": str(HERE / "sheet.png")}
    processing.run("teleconnect:mapsheet", sheet)
    settle(0.05)
    assert problems == []  # such as a warning about its sidecar
    panel.season_box.setCurrentIndex(panel.season_box.findData("SON"))
    wait(lambda: "SON" in panel.view.quantity, 10)
    panel.slider.setValue(3)
    settle(0.1)
    require_variable_and_credit()
    outputs = {"REGIONS": "TEMPORARY_OUTPUT", "CLUSTERS": 3, "RESAMPLES": 0}
    panel = explore(dock(), load("correlationsom", INPUT=OCEAN, **outputs))
    click(200, 30)
    require_variable_and_credit()


def show_a_soms_pattern_alone_and_key_its_ice_on_a_sheet():
    panel = dock().panel
    assert not [layer for layer in CANVAS.layers() if "SOM regions" in layer.name()]
    assert is_grey(picture_of(""), ICE)
    assert sheet_of_live_map().panels[0].no_result.sum() == 9
    panel._map_date(panel.history.cell.timeline, 5)
    wait(lambda: "1990" in dock().overlay.live_map.band, 10)
    assert require_variable_and_credit().panels[0].no_result.sum() == 9


def components(**values):
    outputs = {"LOADINGS": "TEMPORARY_OUTPUT", "COUNT": 2, "RESAMPLES": 0}
    panel = explore(dock(), load("eof", INPUT=OCEAN, **outputs, **values))
    wait(lambda: not panel.status.text().startswith("Looking"), 10)
    return panel


def seek_an_index_only_among_indices():
    new_project()
    site = QgsVectorLayer("Point?crs=EPSG:4326", "site", "memory")
    feature = QgsFeature()
    feature.setGeometry(QgsGeometry.fromWkt("POINT(-170 10)"))
    site.dataProvider().addFeatures([feature])
    load("profile", INPUT=OCEAN, SITES=site, OUTPUT="TEMPORARY_OUTPUT")
    panel = components()
    assert panel.match is None and panel.status.text().startswith("Add a table")
    load("importindex", FILE=str(HERE / "index.csv"), OUTPUT="TEMPORARY_OUTPUT")
    assert components().match.index == "a"


def draw_no_index_that_may_be_chance():
    new_project()
    PROJECT.addMapLayer(QgsVectorLayer(str(HERE / "unrelated.csv"), "unrelated"))
    for values in ({}, {"INDICES": [str(HERE / "unrelated.csv")]}):
        panel = components(**values)
        assert panel.match is None and panel.status.text().startswith("None of the")
        assert "no index" not in panel.verdict.text()
    panel.table_box.setLayer(PROJECT.mapLayersByName("unrelated")[0])
    assert panel.match.index == "z" and "may be chance" in panel.status.text()


def state_a_match_once():
    panel = components(INDICES=[str(HERE / "index.csv")])
    assert f"{panel.status.text()} {panel.verdict.text()}".count("matches a") == 1


def leave_no_error_in_the_log():
    assert problems == []


STEPS = [
    leave_a_crs_that_is_made_for_another_place, offer_to_leave_a_crs_that_the_user_chose,
    give_a_dragged_in_result_its_layers, switch_and_remove_them_with_their_map,
    colour_a_result_that_has_lost_its_style, clear_the_land_and_key_the_ice_of_a_live_map,
    name_the_variable_and_the_data_on_a_live_maps_sheet,
    show_a_soms_pattern_alone_and_key_its_ice_on_a_sheet, seek_an_index_only_among_indices,
    draw_no_index_that_may_be_chance, state_a_match_once, leave_no_error_in_the_log,
]  # fmt: skip

install().desktop.action.trigger()
take(STEPS, harmless=lambda tag, message: tag == "OGR" or "Could not reproject view" in message)

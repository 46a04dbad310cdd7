"""Sheets from the explorer, and their print layouts."""

import numpy as np
from desktop import click_map, explore, settle, wait
from looking import (
    CANVAS,
    DEGREES,
    PROJECT,
    TRUTH,
    colour_of,
    layer,
    on_map,
    pixels_of,
    require_whole,
    run,
    series_at,
    trigger,
    view,
)
from qgis.core import (
    QgsCoordinateTransform,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsPointXY,
    QgsRasterLayer,
)
from qgis.utils import iface
from stepping import HERE, dock

NAME = """<b>"it's" [% 6*7 %] $CURRENT_DATE"""


def require_a_whole_sheet(layout):
    maps = [one for one in layout.items() if isinstance(one, QgsLayoutItemMap)]
    assert len(maps) == 3 and all(one.isValid() for item in maps for one in item.layers())
    pixels = pixels_of(QgsLayoutExporter(layout).renderPageToImage(0, dpi=101.6))  # 4 a mm
    item = layout.itemById("Map 1")
    transform = QgsCoordinateTransform(DEGREES, item.crs(), PROJECT)
    for lon, lat in ((173, 10), (187, 10), (-3, -20), (3, -20)):
        at = transform.transform(QgsPointXY(lon, lat))
        at = item.mapToScene(item.mapToItemCoords(at.toQPointF())) * 4
        patch = pixels[int(at.y()) - 2 : int(at.y()) + 3, int(at.x()) - 2 : int(at.x()) + 3]
        assert colour_of(layer("composite_ANOMALY.tif"), lon, lat) in patch, (lon, lat)


def preview():
    trigger(dock().export_menu, "Map sheet as PDF")
    window = dock().export_menu.previews[-1]
    wait(lambda: window.message.text() != "Drawing…")
    assert window.sheet is not None, window.message.text()
    return window


def open_a_layout():
    stack = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "rain.nc"), NAME), False)
    given = {"INDEX": str(HERE / "index.csv"), "INDEX_FIELDS": ["a"], "RESAMPLES": 199}
    panel = run("composite", "ANOMALY SIGNIFICANT", INPUT=stack, SEASON="JAS", **given)
    PROJECT.removeMapLayer(stack)
    found = series_at(panel, 180, 30)
    assert np.allclose(
        found.cell.values[:, 0], TRUTH["values"][:, 6, 18].reshape(-1, 4, 3)[:, 2].mean(1)
    )
    assert "In high a years, Jul\N{EN DASH}Sep is drier" in panel.sentence.text()
    window = preview()
    window.form.band_menu().actions()[0].trigger()
    wait(lambda: window.sheet is not None)
    window.layout_button.click()
    window.close()
    (designer,) = iface.openLayoutDesigners()
    layout = designer.layout()
    texts = [one.currentText() for one in layout.items() if isinstance(one, QgsLayoutItemLabel)]
    for text in (
        f"Composite of {NAME}, JAS, by a",
        "1990\N{EN DASH}2009",
        "(c) high a minus low a",
    ):
        assert text in texts, texts
    assert "(a, b) anomaly (mm/day)" in texts and any("Method: Composite" in text for text in texts)
    designer.close()
    require_a_whole_sheet(layout)


def offer_the_sheets_dialog():
    """The preview has what is on screen: a date of a stack, and then a live correlation map."""
    from teleconnect.ui.layer_bands import display_band

    stack = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "pacific.tif"), "pacific"))
    panel = explore(dock(), stack)
    display_band(stack, 31)
    window = preview()
    (on_sheet,) = window.sheet.panels
    assert np.allclose(on_sheet.values, TRUTH["values"][30, 6:13, 12:29].ravel())
    assert window.form.parameters()["PROJECTION"] == "pacific"
    window.close()

    click_map(on_map(180, 10))
    window = preview()
    click_map(on_map(270, -20))  # it replaces the live map, but not the sheet's
    window.form.widgets["TITLE"].setText("From the date line")
    wait(lambda: window.sheet is not None)
    (on_sheet,) = window.sheet.panels
    base = 2 * 17 + 6
    assert on_sheet.values[base] > 0.999 and on_sheet.dots[base + 1] and not on_sheet.dots[-1]
    window.layout_button.click()
    (designer,) = iface.openLayoutDesigners()
    layout = designer.layout()
    (mark,) = [one for one in layout.itemById("Map 1").layers() if one.name() == "Marks"][-1:]
    transform = QgsCoordinateTransform(mark.crs(), DEGREES, PROJECT)
    place = transform.transform(next(mark.getFeatures()).geometry().asPoint())
    assert np.allclose([place.x() % 360, place.y()], [180, 10], atol=0.01)
    designer.close()
    window.close()
    PROJECT.layoutManager().removeLayout(layout)
    PROJECT.removeMapLayer(panel.layer_id)
    settle(0.05)
    assert not any("date line" in group.name() for group in PROJECT.layerTreeRoot().findGroups())


def save_and_reopen():
    view("North polar")
    assert PROJECT.write(str(HERE / "work" / "project.qgs"))
    assert "/map_" not in (HERE / "work" / "project.qgs").read_text("utf-8")
    iface.newProject()
    settle(0.05)
    assert not CANVAS.layers() and not dock().views.name
    assert iface.addProject(str((HERE / "work").rename(HERE / "moved") / "project.qgs"))
    settle()
    assert all(one.isValid() for one in PROJECT.mapLayers().values())
    assert dock().views.name == "North polar" and CANVAS.layers()[0].name() == "Coasts"
    require_whole(layer("composite_ANOMALY.tif"), 30)
    assert len(series_at(explore(dock(), layer("composite_ANOMALY.tif")), 180, 30).events) == 20
    require_a_whole_sheet(PROJECT.layoutManager().layouts()[0])
    view("Back")
    assert PROJECT.crs() == DEGREES

"""Sheets from the explorer, and their print layouts."""

import numpy as np
from desktop import explore, settle, wait
from looking import (
    CANVAS,
    DEGREES,
    PROJECT,
    TRUTH,
    colour_of,
    layer,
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
    for text in (window.sheet.title, window.sheet.period, "(c) high a minus low a"):
        assert text in texts, texts
    assert any(NAME in text for text in texts), texts
    assert "(a, b) anomaly (mm/day)" in texts and any("Method: Composite" in text for text in texts)
    designer.close()
    require_a_whole_sheet(layout)


def offer_the_sheets_dialog():
    window = preview()
    parameters = window.form.parameters()
    window.close()
    assert parameters["PROJECTION"] == "pacific", parameters
    assert parameters["INPUT"] == layer("composite_ANOMALY.tif").id()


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

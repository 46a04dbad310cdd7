"""Runs inside the QGIS desktop: the general panel, the views and the layout. See test_views.py."""

import json
import os
import shutil
import sys
import traceback
from collections import Counter
from pathlib import Path

import numpy as np
from desktop import click_map, dialog, explore, finish, install, settle, wait
from processing.tools.dataobjects import createContext
from qgis import utils
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsGeometry,
    QgsLayoutExporter,
    QgsLayoutItemLabel,
    QgsLayoutItemMap,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QColor, QImage
from qgis.PyQt.QtWidgets import QApplication, QToolButton
from qgis.utils import iface

HERE, PROJECT, CANVAS = Path.cwd(), QgsProject.instance(), iface.mapCanvas()
TRUTH, DEGREES = np.load("truth.npz"), QgsCoordinateReferenceSystem("EPSG:4326")
NAME = """<b>"it's" [% 6*7 %] $CURRENT_DATE"""
BLANK = 0xFFFF00FF
# Each view, and a latitude that it shows.
VIEWS = {
    "Pacific-centred": 30,
    "Atlantic-centred": 30,
    "Equal Earth, Pacific": -30,
    "North polar": 30,
    "South polar": -30,
}
problems = []


def dock():
    return utils.plugins["teleconnect"].desktop.dock


def layer(file):
    return next(one for one in PROJECT.mapLayers().values() if file in one.source())


def run(algorithm_id, outputs, **values):
    files = {name: str(HERE / "work" / f"{algorithm_id}_{name}.tif") for name in outputs.split()}
    log = finish(dialog(algorithm_id, REPORT=None, **files, **values))
    assert "Execution failed" not in log, log
    return explore(dock(), layer(next(iter(files.values()))))


def trigger(menu, text):
    next(one for one in menu.actions() if one.text().startswith(text)).trigger()


def view(name):
    trigger(dock().view_menu, name)
    settle(0.05)


def on_map(lon, lat):
    """By QGIS's own transformation, which the plugin's drawing does not use."""
    crs = CANVAS.mapSettings().destinationCrs()
    point = QgsCoordinateTransform(DEGREES, crs, PROJECT).transform(QgsPointXY(lon, lat))
    return point.x(), point.y()


def series_at(panel, lon, lat):
    click_map(on_map(lon, lat))
    wait(lambda: panel.history is not None, 10)
    return panel.history


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_ARGB32)
    data = image.constBits().asstring(image.sizeInBytes())
    return np.frombuffer(data, np.uint32).reshape(image.height(), -1)


def rendered(keep):
    """The canvas's layers that pass `keep`, on magenta, as a function from a place to a patch."""
    settings = QgsMapSettings(CANVAS.mapSettings())
    settings.setLayers([one for one in CANVAS.layers() if keep(one)])
    settings.setDevicePixelRatio(1)
    settings.setBackgroundColor(QColor(BLANK))
    (job := QgsMapRendererSequentialJob(settings)).start()
    job.waitForFinished()
    pixels = pixels_of(job.renderedImage())

    def patch(lon, lat, reach=0):
        at = settings.mapToPixel().transform(QgsPointXY(*on_map(lon, lat)))
        x, y = int(at.x()), int(at.y())
        return pixels[y - reach : y + reach + 1, x - reach : x + reach + 1]

    return patch


def is_raster(one):
    return isinstance(one, QgsRasterLayer)


def colour_of(raster, lon, lat):
    """What the layer's own style makes of its own value."""
    places = (QgsPointXY(lon + turn, lat) for turn in (0, -360, 360))
    place = next(filter(raster.extent().contains, places))
    value = raster.dataProvider().sample(place, raster.renderer().usesBands()[0])[0]
    return QColor(*raster.renderer().shader().shade(value)[1:]).rgba()


def require_whole(raster, lat):
    """Cells lie where they should, and no pixel is blank along the parallel or at 0° and 180°."""
    patch = rendered(is_raster)
    edge = {"Pacific-centred": 0, "Atlantic-centred": 180, "Equal Earth, Pacific": 330}
    edge = edge.get(dock().views.name, np.nan)
    for lon in np.arange(0, 360, 0.25):
        if not abs((lon - edge + 180) % 360 - 180) < 2.5:
            assert BLANK not in patch(lon, lat, 1), (dock().views.name, lon)
            if lon % 10 in (3, 7):
                assert patch(lon, lat) == colour_of(raster, lon, lat), (dock().views.name, lon)
    if lat > 0 and "polar" in dock().views.name:
        assert BLANK not in patch(0, 90, 3)


def dots():
    rules = layer("correlate_SIGNIFICANT.stipple").renderer().rootRule().children()
    return [rule.label() for rule in rules if rule.active()]


def explain_a_correlation():
    install().desktop.action.trigger()
    (HERE / "work").mkdir()
    given = {"INPUT": str(HERE / "rain.nc"), "INDEX": str(HERE / "index.csv"), "START": "1992"}
    panel = run("correlate", "R SLOPE P_VALUE SIGNIFICANT", **given)
    assert CANVAS.layers()[0].name() == "Coasts" and dock().coasts.isChecked()
    assert CANVAS.extent().width() < 720  # the result's, not that of the repeated coasts
    CANVAS.setExtent(QgsRectangle(-190, -95, 190, 95))
    found, cell = series_at(panel, -160, 30), TRUTH["values"][24:, 6, 20].reshape(-1, 12)
    anomalies = (cell - cell.mean(axis=0)).ravel()
    assert np.allclose(found.cell.values[:, 0], anomalies, atol=1e-4)
    r = np.corrcoef(anomalies, found.index.values[:, 0])[0, 1]
    assert panel.sentence.text() == (
        f"30°N, 160°W. r = \N{MINUS SIGN}{-r:.2f}: this cell tends to be drier when a is high. "
        "That is significant at the map's false discovery rate (p < 0.001)."
    ), panel.sentence.text()
    panel.plot.export("plot.csv")
    assert Path("plot.csv").read_text().startswith("date,anomaly,a\n1992-01-01,")
    panel.plot.export("plot.png")
    panel.bands.box.setCurrentIndex(1)
    wait(lambda: panel.history is not None, 10)
    assert panel.history.index.names == ["b"] and "may be chance" in panel.sentence.text()
    for output in ("R", "SLOPE", "SIGNIFICANT"):
        assert layer(f"correlate_{output}.tif").renderer().usesBands() == [2]
    assert dots() == ["b"]
    other = explore(dock(), layer("correlate_SLOPE"))
    assert other.bands.box.currentText() == "b"
    other.bands.box.setCurrentIndex(0)
    iface.setActiveLayer(layer(".stipple"))
    wait(lambda: dock().panel is panel, 10)
    assert panel.bands.box.currentText() == "a" and PROJECT.crs() == DEGREES


def do_without_the_stack():
    panel = explore(dock(), layer("correlate_P_VALUE"))
    moved = (HERE / "rain.nc").rename(HERE / "moved.nc")
    try:
        click_map((-160, 30))
        wait(lambda: "no longer where it was" in panel.status.text(), 10)
        assert "That is significant" in panel.sentence.text() and panel.plot.empty
        found = PROJECT.addMapLayer(QgsRasterLayer(str(moved), "moved"), False)
        assert len(series_at(panel, -160, 30).cell.values) == 216
        PROJECT.removeMapLayer(found)
    finally:
        moved.rename(HERE / "rain.nc")


def show_each_view():
    raster = layer("correlate_R.tif")
    panel, before = explore(dock(), raster), set(PROJECT.mapLayers())
    for name, lat in VIEWS.items():
        view(name)
        assert [one.name() for one in CANVAS.layers()[:3]] == ["Coasts", "Borders", "Graticule"]
        require_whole(raster, lat)
        patch = rendered(lambda one: one.name() not in ("Coasts", "Borders", "Graticule"))
        for lon, significant in ((150, True), (210, True), (90, False), (270, False)):
            counts = Counter(patch(lon, lat, 4).ravel().tolist())
            assert counts.most_common(1)[0][0] == colour_of(raster, lon, lat), (name, lon)
            assert (len(counts) > 4) == significant, (name, lon, counts)
        coasts = rendered(lambda one: one.name() == "Coasts")
        shores = ((-81.3, 30), (121.9, 30)) if lat > 0 else ((-71.4, -30), (153.2, -30))
        assert all((coasts(*shore, 2) != BLANK).any() for shore in shores), name
        assert all((coasts(-125, y * np.sign(lat)) == BLANK).all() for y in np.arange(1, 32, 0.2))
        click_map(on_map(-160, lat))
        assert panel.sentence.text().startswith(f"30°{'NS'[lat < 0]}, 160°W"), name
    panel.bands.box.setCurrentIndex(1)
    settle(0.05)
    require_whole(raster, lat)
    view("Back")
    assert PROJECT.crs() == DEGREES and raster in CANVAS.layers()
    assert set(PROJECT.mapLayers()) == before


def draw_a_box_and_pick_a_point():
    for name, lat in (*VIEWS.items(), ("no code", 30)):
        if name in VIEWS:
            view(name)
            assert PROJECT.crs().authid(), name
        else:
            PROJECT.setCrs(QgsCoordinateReferenceSystem("PROJ:+proj=eqc +lon_0=170 +R=6371000"))
            CANVAS.setExtent(QgsRectangle(-2e7, -1e7, 2e7, 1e7))
        window = dialog("pointcorrelation", INPUT=str(HERE / "rain.nc"))
        wrappers, (x, y) = window.mainWidget().wrappers, on_map(-160, lat)
        wrappers["EXTENT"].widget.setOutputExtentFromDrawOnCanvas()
        click_map((x - 4e5, y - 4e5), (x + 4e5, y + 4e5))
        wrappers["POINT"].wrappedWidget().findChild(QToolButton).click()
        click_map((x, y))
        given, context = window.createProcessingParameters(), createContext()
        from teleconnect.algorithms.framework.values import read_value
        from teleconnect.gis.geometry.grid import Grid

        box, point = (
            read_value(window.algorithm().parameterDefinition(key), given, context)
            for key in ("EXTENT", "POINT")
        )
        window.close()
        grid, cell = Grid(-5, 95, 10, 10, 19, 36, DEGREES.toWkt()), (90 - lat) // 10 * 36 + 20
        assert (box.cells(grid).tolist(), point.cell(grid)) == ([cell], cell), (name, given)
    coasts = rendered(lambda one: one.name() == "Coasts")
    assert all((coasts(-125, lat) == BLANK).all() for lat in np.arange(-60, 32, 0.2))
    assert all((coasts(*shore, 2) != BLANK).any() for shore in ((-71.4, -30), (153.2, -30)))
    view("North polar")
    assert len(QgsApplication.coordinateReferenceSystemRegistry().userCrsList()) == 4
    view("Back")
    PROJECT.setCrs(DEGREES)


def click_a_stack_from_0_to_360():
    (group,) = PROJECT.layerTreeRoot().findGroups()
    group.setItemVisibilityChecked(False)
    stack = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "rain.nc"), "rain"), False)
    PROJECT.layerTreeRoot().insertLayer(0, stack)
    panel = explore(dock(), stack)
    panel.slider.setValue(5)
    CANVAS.setExtent(QgsRectangle(-10, -95, 370, 95))
    click_map((220, 30))
    temporary = PROJECT.mapLayer(dock().overlay.map.layer_id)
    assert temporary.dataProvider().sample(QgsPointXY(220, 30), 1)[0] > 0.999
    wet = QColor(colour_of(temporary, 220, 30))
    assert wet.green() > wet.red()
    dock().overlay.hide_map()
    coasts = rendered(lambda one: one.name() == "Coasts")
    assert (coasts(360 - 71.4, -30, 2) != BLANK).any()
    for name in ("Atlantic-centred", "North polar"):
        view(name)
        require_whole(stack, 30)
    view("Back")
    PROJECT.removeMapLayer(stack)
    group.setItemVisibilityChecked(True)


def keep_outlines_and_centres_whole():
    from teleconnect.ui.views import VIEWS as OWN

    halves = "((150 20,175 20,175 50,150 50,150 20)),((-185 20,-150 20,-150 50,-185 50,-185 20))"
    region = QgsGeometry.fromWkt(f"MULTIPOLYGON({halves})")
    pieces = {name: len(one.shape(region).asGeometryCollection()) for name, one in OWN.items()}
    assert list(pieces.values()) == [1, 2, 1, 1, 0], pieces
    panel = run("sata", "LOADINGS", INPUT=str(HERE / "pacific.tif"), COUNT=1, RESAMPLES=0)
    centres = next(one for one in PROJECT.mapLayers().values() if "centres" in one.name())
    place = next(centres.getFeatures()).geometry().asPoint()
    for name in ("Pacific-centred", "Atlantic-centred"):
        view(name)
        patch = rendered(lambda one: one.name() == centres.name())
        assert BLANK not in patch(place.x(), place.y(), 1), name
        patch = rendered(lambda one: one.name() == layer("sata_LOADINGS").name())
        for lon in (130, 173, 187, 270):
            assert patch(lon, 10) == colour_of(layer("sata_LOADINGS"), lon, 10)
        assert patch(110, 10) == BLANK
    click_map(on_map(200, 10))
    loading = layer("sata_LOADINGS").dataProvider().sample(QgsPointXY(200, 10), 1)[0]
    assert f"{abs(loading):.3g} on the map of SC1" in panel.sentence.text(), panel.sentence.text()
    view("Back")
    gone = PROJECT.layerTreeRoot().findLayer(centres.id()).parent()
    gone.parent().removeChildNode(gone)


def step_through_bands_with_their_own_looks():
    given = {"INPUT": str(HERE / "pacific.tif"), "INDEX": str(HERE / "index.csv")}
    panel = run("leadlag", "BEST", INDEX_FIELDS=["a"], MAX_LAG=1, **given)
    view("Pacific-centred")
    found, best = series_at(panel, 200, 10), layer("leadlag_BEST")
    r = best.dataProvider().sample(QgsPointXY(200, 10), 1)[0]
    both = found.table().values
    assert abs(np.corrcoef(both[~np.isnan(both).any(axis=1)].T)[0, 1] - r) < 1e-4
    panel.bands.box.setCurrentIndex(1)
    assert best.renderer().type() == "paletted" and best.renderer().classes()[0].label == "DJF"
    panel.bands.box.setCurrentIndex(0)
    assert best.renderer().type() == "singlebandpseudocolor"


def r_at(raster, lon, lat, band=1):
    return raster.dataProvider().sample(QgsPointXY(lon, lat), band)[0]


def plotted_r(panel, lon, lat):
    """Between the first and the last column of the plot's data."""
    series_at(panel, lon, lat)
    panel.plot.export("plot.csv")
    rows = [line.split(",") for line in Path("plot.csv").read_text().splitlines()[1:]]
    return np.corrcoef([[float(row[n]) for row in rows] for n in (1, -1)])[0, 1]


def shot(name):
    settle(0.05)
    dock().grab().save(f"{name}.png")


def discard(*algorithm_ids):
    for algorithm_id in algorithm_ids:
        group = PROJECT.layerTreeRoot().findLayer(layer(f"{algorithm_id}_").id()).parent()
        group.parent().removeChildNode(group)


def plot_a_cell_with_its_component():
    rain, pacific = str(HERE / "rain.nc"), str(HERE / "pacific.tif")
    few = {"COUNT": 2, "RESAMPLES": 0}
    run("extendedsata", "CORRELATIONS", INPUTS=[pacific, rain], LAG="0,2", **few)
    panel = explore(dock(), raster := layer("CORRELATIONS_rain"))
    panel.lag.setCurrentIndex(1)
    assert abs(plotted_r(panel, -160, 30) - r_at(raster, -160, 30, 2)) < 1e-4
    assert panel.history.cell.title == "rain"
    panel.table.setLayer(PROJECT.addMapLayer(QgsVectorLayer("index.csv", "index"), False))
    shot("modes")
    PROJECT.removeMapLayer(panel.table.currentLayer())
    panel = run("eof", "LOADINGS", INPUT=pacific, ORIENTATION="T", **few)
    assert len(series_at(panel, 200, 10).cell.values) == 240
    run("coupled", "LOADINGS RESPONSE_LOADINGS", INPUT=pacific, RESPONSE=rain, LAG=1, **few)
    for name, lon in (("coupled_LOADINGS", 200), ("coupled_RESPONSE", -160)):
        panel = explore(dock(), layer(name))
        assert abs(plotted_r(panel, lon, 10) - r_at(layer(name), lon, 10)) < 1e-4, name
    discard("extendedsata", "eof", "coupled")


def plot_a_cell_with_its_events():
    given = {"INDEX": str(HERE / "index.csv"), "INDEX_FIELDS": ["a"], "RESAMPLES": 0, "LAG": 1}
    stacks = [str(HERE / "rain.nc"), str(HERE / "pacific.tif")]
    panel = run("eomsap", "POSITIVE_MAP", INPUTS=stacks, CONFIDENCE=30, **given)
    panel.variable.setCurrentIndex(1)
    found = series_at(panel, -160, 10)
    index = found.index.values[:, 0]
    assert found.cell.title == "pacific" and np.corrcoef(index, TRUTH["a"][:-1])[0, 1] > 0.95
    assert np.corrcoef(found.cell.values[:, 0], TRUTH["values"][1:, 8, 20])[0, 1] > 0.95
    assert np.array_equal(found.events == 1, index >= index.mean() + index.std())
    shot("rules")
    discard("eomsap")


def explain_a_som_and_a_comparison():
    rain, pacific, som = (str(HERE / name) for name in ("rain.nc", "pacific.tif", "work/a.som"))
    small = {"ROWS": 2, "COLUMNS": 3, "CLUSTERS": 2, "RESAMPLES": 0, "MONTHS": "1,2,3"}
    panel = run("correlationsom", "REGIONS", INPUT=pacific, SOM=som, **small)
    own = series_at(panel, 200, 10).cell.values
    cluster = r_at(layer("correlationsom_REGIONS"), 200, 10)
    assert len(own) == 60
    assert panel.sentence.text().endswith(f"Cluster {cluster:.0f} (Jan\N{EN DASH}Mar).")
    shot("som")
    outputs = "REGIONS PATTERNS DIFFERENCES AGREEMENT GROUP_REGIONS"
    run("somcompare", outputs, SOM=som, INPUTS=[pacific, rain], GROUPS="G=1", RESAMPLES=0)
    for output in outputs.split():
        panel = explore(dock(), layer(f"somcompare_{output}"))
        panel.bands.box.setCurrentIndex(panel.bands.box.count() - 1)
        found = series_at(panel, 200, 10)
        assert found.cell.title == "rain" and np.allclose(found.cell.values, own, atol=1e-4)
        assert "In rain" in panel.sentence.text(), panel.sentence.text()
    shot("comparison")
    panel.bands.box.setCurrentIndex(0)
    assert panel.plot.empty and "no link to a stack" in panel.status.text()
    discard("correlationsom", "somcompare")


def load_dots_and_legends_but_no_unwanted_coasts():
    dock().coasts.click()
    root, rain = PROJECT.layerTreeRoot(), str(HERE / "rain.nc")
    for name, main, given in (
        ("pointcorrelation", "R", {"POINT": "200,30"}),
        ("partialr", "OUTPUT", {"INDEX": str(HERE / "index.csv")}),
    ):
        node = root.findLayer(run(name, main, INPUT=rain, **given).layer_id)
        assert node.isExpanded() and node.parent().children()[0].name().startswith("Significant c")
        discard(name)
    panel = run("toprank", "OUTPUT", INPUT=rain)
    assert root.findLayer(panel.layer_id).isExpanded()
    PROJECT.removeMapLayer(panel.layer_id)
    assert "Coasts" not in [one.name() for one in CANVAS.layers()]
    dock().coasts.click()


def name_the_season_and_the_lag():
    given = {"INPUT": str(HERE / "rain.nc"), "INDEX": str(HERE / "index.csv"), "MONTHS": "DJF"}
    panel = run("partialr", "OUTPUT", LAG="1,-3", **given)
    assert series_at(panel, -160, 30).index.names == ["a one month earlier"]
    words = "in Dec\N{EN DASH}Feb, this cell tends to be drier one month after a is high."
    assert words in panel.sentence.text(), panel.sentence.text()
    shot("winters")
    panel.bands.box.setCurrentIndex(1)
    assert series_at(panel, -160, 30).index.names == ["b three months later"]
    discard("partialr")
    panel = run("aggregate", "OUTPUT", INPUT=given["INPUT"], PERIOD="season", MONTHS="DJF")
    assert panel.date.text() == "Dec 1990-Feb 1991"
    PROJECT.removeMapLayer(panel.layer_id)


def open_results_of_the_first_release():
    for name in ("loadings", "regions", "patterns"):
        for file in (Path(__file__).parents[1] / "stored" / "v1").glob(f"{name}.*"):
            shutil.copy(file, HERE)
        old = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / f"{name}.tif"), name))
        panel = explore(dock(), old)
        panel.show_cell(27)
        assert "no series can be shown" in panel.remark.text() and not panel.subject.note
        PROJECT.removeMapLayer(old)


def open_a_layout():
    stack = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "rain.nc"), NAME), False)
    given = {"INDEX": str(HERE / "index.csv"), "INDEX_FIELDS": ["a"], "RESAMPLES": 199}
    panel = run("composite", "ANOMALY SIGNIFICANT", INPUT=stack, SEASON="JAS", **given)
    PROJECT.removeMapLayer(stack)
    found = series_at(panel, 180, 30)
    assert np.allclose(
        found.cell.values[:, 0], TRUTH["values"][:, 6, 18].reshape(-1, 4, 3)[:, 2].mean(1)
    )
    assert "In the positive years of a, Jul\N{EN DASH}Sep is drier" in panel.sentence.text()
    trigger(dock().export_menu, "Map sheet as a print")
    assert "are saved in" in panel.status.text(), panel.status.text()
    (designer,) = iface.openLayoutDesigners()
    layout = designer.layout()
    texts = [one.currentText() for one in layout.items() if isinstance(one, QgsLayoutItemLabel)]
    for text in (
        f"Composite of {NAME}, JAS, by a",
        "1990\N{EN DASH}2009",
        "(c) positive less negative",
    ):
        assert text in texts, texts
    assert "(a, b) anomaly (mm/day)" in texts and any("Method: Composite" in text for text in texts)
    designer.close()
    require_a_whole_sheet(layout)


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


def offer_the_sheets_dialog():
    seen = {}

    def read_and_close():
        for window in QApplication.topLevelWidgets():
            if window.isVisible() and hasattr(window, "createProcessingParameters"):
                try:
                    seen.update(window.createProcessingParameters())
                finally:
                    window.reject()

    (timer := QTimer()).timeout.connect(read_and_close)
    timer.start(200)
    trigger(dock().export_menu, "Map sheet as PDF")
    timer.stop()
    assert seen["PROJECTION"] in ("pacific", 1) and "composite_ANOMALY" in seen["INPUT"], seen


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


def unload_in_a_view():
    view("South polar")
    assert utils.unloadPlugin("teleconnect")
    settle()
    assert CANVAS.layers() and all(PROJECT.mapLayer(one.id()) for one in CANVAS.layers())
    # QGIS 3.22 logs this now and then during the session, when it draws a raster in a view.
    assert [one for one in problems if "Could not reproject view extent" not in one] == []


STEPS = [
    explain_a_correlation, do_without_the_stack, show_each_view, draw_a_box_and_pick_a_point,
    click_a_stack_from_0_to_360,
    keep_outlines_and_centres_whole, step_through_bands_with_their_own_looks,
    plot_a_cell_with_its_component, plot_a_cell_with_its_events, explain_a_som_and_a_comparison,
    load_dots_and_legends_but_no_unwanted_coasts, name_the_season_and_the_lag,
    open_results_of_the_first_release, open_a_layout,
    offer_the_sheets_dialog, save_and_reopen, unload_in_a_view,
]  # fmt: skip


def note_problem(message, tag, level):
    if message.startswith("Saved user CRS"):  # QGIS logs its success as a warning
        return
    if level in (Qgis.MessageLevel.Warning, Qgis.MessageLevel.Critical) and tag != "OGR":
        problems.append(f"{tag}: {message}")


iface.mainWindow().resize(1500, 950)
sys.excepthook = lambda *error: problems.append("".join(traceback.format_exception(*error)))
QgsApplication.messageLog().messageReceived.connect(note_problem)
outcomes = {}
for step in STEPS:
    try:
        step()
        outcomes[step.__name__] = "passed"
    except Exception:
        outcomes[step.__name__] = traceback.format_exc() + "\n".join(problems)
        iface.mainWindow().grab().save(f"{step.__name__}.png")
    (HERE / "steps.json").write_text(json.dumps(outcomes))
os._exit(0)

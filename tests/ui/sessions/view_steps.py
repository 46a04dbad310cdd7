"""The views: whole maps, coasts and outlines, and picking places in them."""

from collections import Counter

import numpy as np
from desktop import click_map, dialog, explore, settle
from looking import (
    BLANK,
    CANVAS,
    DEGREES,
    PROJECT,
    colour_of,
    discard,
    layer,
    on_map,
    rendered,
    require_whole,
    run,
    view,
)
from processing.tools.dataobjects import createContext
from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QToolButton
from stepping import HERE, dock, problems

# Each view, and a latitude that it shows.
VIEWS = {
    "Pacific-centred": 30,
    "Atlantic-centred": 30,
    "Equal Earth, Pacific": -30,
    "North polar": 30,
    "South polar": -30,
}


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
        wrappers["EXTENT"].wrappedWidget().setOutputExtentFromDrawOnCanvas()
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
    from teleconnect.ui.layer_bands import display_band

    (group,) = PROJECT.layerTreeRoot().findGroups()
    group.setItemVisibilityChecked(False)
    stack = PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "rain.nc"), "rain"), False)
    PROJECT.layerTreeRoot().insertLayer(0, stack)
    explore(dock(), stack)
    display_band(stack, 6)
    CANVAS.setExtent(QgsRectangle(-10, -95, 370, 95))
    click_map((220, 30))
    temporary = PROJECT.mapLayer(dock().overlay.correlation_map.layer_id)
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
    assert f"r = {loading:.2f}" in panel.sentence.text(), panel.sentence.text()
    view("Back")
    gone = PROJECT.layerTreeRoot().findLayer(centres.id()).parent()
    gone.parent().removeChildNode(gone)


def load_dots_and_legends_but_no_unwanted_coasts():
    dock().coasts_button.click()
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
    dock().coasts_button.click()


def unload_in_a_view():
    view("South polar")
    assert utils.unloadPlugin("teleconnect")
    settle()
    assert CANVAS.layers() and all(PROJECT.mapLayer(one.id()) for one in CANVAS.layers())
    # QGIS 3.22 logs the first now and then during the session, when it draws a raster in a view.
    expected = ("Could not reproject view extent", "will be lost when QGIS closes")
    assert [one for one in problems if not any(words in one for words in expected)] == []

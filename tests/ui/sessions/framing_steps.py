"""Each kind of result comes into view in one piece, or one click away from that."""

import numpy as np
import processing
from desktop import install, settle
from qgis import utils
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor
from qgis.utils import iface
from stepping import HERE

PROJECT = QgsProject.instance()
CANVAS = iface.mapCanvas()
DEGREES = QgsCoordinateReferenceSystem("EPSG:4326")
BLANK = QColor("magenta")
results = {}  # each input's first layer of correlations


def plugin():
    return utils.plugins["teleconnect"].desktop


def new_project():
    iface.newProject(False)
    settle(0)


def correlate(file, **values):
    """Run on an input, and leave the canvas as it comes."""
    if file.endswith(".tif"):
        values["FIRST_DATE"] = "1990-01"
    outputs = dict.fromkeys(("R", "SIGNIFICANT"), "TEMPORARY_OUTPUT")
    inputs = {"INPUT": str(HERE / file), "INDEX": str(HERE / "index.csv"), "REPORT": None}
    processing.runAndLoadResults("teleconnect:correlate", {**inputs, **outputs, **values})
    settle(0.1)
    raster = plugin().runs.current.main_layer
    results.setdefault(file, raster)
    return raster


def go_back_to(file):
    plugin().runs.show(plugin().runs.run_of(results[file]))
    settle(0.05)
    return results[file]


def message_button():
    return plugin().framing.notices.button("view")


def transformed(lon, lat, crs):
    """By QGIS's own transformation, which the plugin's drawing does not use."""
    if crs.isGeographic():
        return QgsPointXY(lon, lat)
    return QgsCoordinateTransform(DEGREES, crs, PROJECT).transform(QgsPointXY(lon, lat))


def pixel_of(lon, lat):
    place = transformed(lon, lat, PROJECT.crs())
    assert CANVAS.extent().contains(place), (lon, lat, CANVAS.extent())
    pixel = CANVAS.getCoordinateTransform().transform(place)
    return int(pixel.x()), int(pixel.y())


def picture_of(name):
    settings = QgsMapSettings(CANVAS.mapSettings())
    settings.setLayers([layer for layer in CANVAS.layers() if layer.name().startswith(name)])
    settings.setDevicePixelRatio(1)
    settings.setBackgroundColor(BLANK)
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()


def is_marked(picture, lon, lat, reach=5):
    x, y = pixel_of(lon, lat)
    offsets = range(-reach, reach + 1)
    return any(picture.pixelColor(x + dx, y + dy) != BLANK for dx in offsets for dy in offsets)


def own_colour(raster, lon, lat):
    places = [transformed(lon + turn, lat, raster.crs()) for turn in (0, -360)]
    place = next(filter(raster.extent().contains, places))
    value = raster.dataProvider().sample(place, 1)[0]
    return QColor(*raster.renderer().shader().shade(value)[1:])


def require_one_piece(raster, west, east, lat):
    """Along a parallel, the cells are in view, side by side, in their colours, and fill the map."""
    picture = picture_of(raster.name())
    longitudes = np.arange(west, east, 2.0).tolist()
    pixels = np.array([pixel_of(lon, lat) for lon in longitudes])
    assert np.abs(np.diff(pixels, axis=0)).max() < 40
    assert np.ptp(pixels[:, 0]) > 0.25 * CANVAS.width()
    colours = [picture.pixelColor(*pixel) for pixel in pixels.tolist()]
    assert BLANK not in colours
    agree = [colour == own_colour(raster, lon, lat) for colour, lon in zip(colours, longitudes)]
    assert np.mean(agree) > 0.95  # a pixel on a cell's edge may be its neighbour's


def require_dots_over_the_pacific(lat):
    dots = picture_of("Significant cells")
    assert all(is_marked(dots, lon, lat) for lon in (155, 179, 181, 205))
    assert np.mean([is_marked(dots, lon, lat) for lon in range(255, 281, 5)]) < 0.5


def follow_each_result_without_the_explorer():
    install()
    for file, view, west, east, lat in (
        ("globe.nc", "Pacific-centred", 2, 359, 2),
        ("box.nc", "", 122, 289, 2),
        ("belt.nc", "Pacific-centred", 3, 358, 2),
        ("cap.nc", "North polar", 2, 359, 42),
        ("europe.nc", "", -19, 39, 52),
    ):
        raster = correlate(file)
        assert plugin().views.name == view, file
        assert view or PROJECT.crs() == DEGREES
        require_one_piece(raster, west, east, lat)
        if file != "europe.nc":
            require_dots_over_the_pacific(lat)
    assert is_marked(picture_of("Borders"), 14.6, 52.5)
    require_one_piece(go_back_to("globe.nc"), 2, 359, 2)
    assert is_marked(picture_of("Coasts"), 288.6, -30, reach=2)
    assert plugin().dock is None


def show_projected_grids():
    for file, view, lat in (
        ("equal_area.tif", "Pacific-centred", 2),
        ("arctic.tif", "North polar", 68),
    ):
        raster = correlate(file)
        assert plugin().views.name == view
        require_one_piece(raster, 3, 358, lat)
        require_dots_over_the_pacific(lat)


def zoom_to_the_analysed_cells():
    raster = correlate("belt.nc", REGION="150E,150W,10S,10N")
    require_one_piece(raster, 151, 209, 2)
    assert not CANVAS.extent().contains(transformed(130, 0, PROJECT.crs()))


def keep_the_users_own_view():
    framing = plugin().framing
    framing.choose("Atlantic-centred")
    go_back_to("globe.nc")
    assert plugin().views.name == "Atlantic-centred"
    assert message_button().text() == "Centre on the Pacific"
    framing.choose("North polar")
    require_one_piece(go_back_to("cap.nc"), 2, 359, 42)
    assert message_button() is None
    require_one_piece(go_back_to("belt.nc"), 3, 358, 2)  # most of it is off a polar map
    message_button().click()
    assert plugin().views.name == "North polar"
    framing.choose("")


def undo_with_one_click():
    go_back_to("globe.nc")
    assert message_button().text() == "Undo"
    message_button().click()
    assert PROJECT.crs() == DEGREES
    belt = go_back_to("belt.nc")
    assert PROJECT.crs() == DEGREES  # the user has said no
    message_button().click()
    require_one_piece(belt, 3, 358, 2)
    plugin().framing.action.trigger()
    assert PROJECT.crs() == DEGREES


def offer_where_the_users_work_could_suffer():
    new_project()
    farms = QgsVectorLayer("Polygon?crs=EPSG:4326", "Farms", "memory")
    farm = QgsFeature()
    farm.setGeometry(QgsGeometry.fromWkt("POLYGON((-20 0,20 0,20 20,-20 20,-20 0))"))
    farms.dataProvider().addFeatures([farm])
    PROJECT.addMapLayer(farms)
    settle(0.05)
    raster = correlate("globe.nc")
    assert PROJECT.crs() == DEGREES
    message_button().click()
    require_one_piece(raster, 2, 359, 2)
    picture = picture_of("Farms")
    assert [is_marked(picture, lon, 10) for lon in (10, 180, 350)] == [True, False, True]
    farms.selectAll()
    settle(0.05)
    assert picture_of("Farms").pixelColor(*pixel_of(10, 10)) == CANVAS.selectionColor()
    farms.startEditing()
    settle(0.05)
    assert farms in CANVAS.layers()
    farms.rollBack()
    settle(0.05)
    assert farms not in CANVAS.layers()

    PROJECT.removeMapLayer(farms)
    mercator = QgsCoordinateReferenceSystem("EPSG:3857")
    PROJECT.setCrs(mercator)
    require_one_piece(correlate("europe.nc"), -19, 39, 52)
    assert message_button() is None
    raster = correlate("box.nc")
    assert PROJECT.crs() == mercator
    message_button().click()
    require_one_piece(raster, 122, 289, 2)
    plugin().framing.action.trigger()
    assert PROJECT.crs() == mercator

    new_project()
    PROJECT.addMapLayer(QgsRasterLayer(str(HERE / "arctic.tif"), "arctic"))
    settle(0.05)
    require_one_piece(correlate("arctic.tif"), 3, 358, 68)
    assert PROJECT.crs().authid() == "EPSG:3413" and message_button() is None


def start_again_in_an_emptied_project():
    new_project()
    for _ in range(2):
        raster = correlate("belt.nc")
        require_one_piece(raster, 3, 358, 2)
        plugin().runs.remove(plugin().runs.current)
        settle(0.05)
        assert PROJECT.crs() == DEGREES

"""Runs on the inputs of test_views.py, and looks at what the canvas then draws."""

import numpy as np
from desktop import click_map, dialog, explore, finish, settle, wait
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QColor, QImage
from qgis.utils import iface
from stepping import HERE, dock

PROJECT, CANVAS = QgsProject.instance(), iface.mapCanvas()


TRUTH, DEGREES = np.load("truth.npz"), QgsCoordinateReferenceSystem("EPSG:4326")


BLANK = 0xFFFF00FF


def layer(file):
    """The layer whose source has this in it. A raster comes before the shapes that go with it."""
    matches = [one for one in PROJECT.mapLayers().values() if file in one.source()]
    return max(matches, key=is_raster)


def run(algorithm_id, outputs, **values):
    files = {name: str(HERE / "work" / f"{algorithm_id}_{name}.tif") for name in outputs.split()}
    log = finish(dialog(algorithm_id, REPORT=None, **files, **values))
    assert "Execution failed" not in log, log
    if dock().views.is_automatic:  # these steps start from degrees, and choose their own views
        view("Back")
    return explore(dock(), layer(next(iter(files.values()))))


def discard(*algorithm_ids):
    for algorithm_id in algorithm_ids:
        group = PROJECT.layerTreeRoot().findLayer(layer(f"{algorithm_id}_").id()).parent()
        group.parent().removeChildNode(group)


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


def r_at(raster, lon, lat, band=1):
    return raster.dataProvider().sample(QgsPointXY(lon, lat), band)[0]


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

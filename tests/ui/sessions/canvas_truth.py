"""Comparing the canvas, as it is on the screen, with a raster's own values and colours."""

import numpy as np
from desktop import settle
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor, QImage
from qgis.utils import iface

_DEGREES = QgsCoordinateReferenceSystem("EPSG:4326")
_MOST_CELLS = 1500


def _as_array(image):
    image = image.convertToFormat(QImage.Format.Format_ARGB32)
    data = image.constBits().asstring(image.sizeInBytes())
    return np.frombuffer(data, np.uint32).reshape(image.height(), -1)


def _screen_pixels():
    """The canvas's colours, (rows, columns)."""
    settle()
    return _as_array(iface.mapCanvas().viewport().grab().toImage())


def _under_lines_and_marks(no_result_layers):
    """Flags the pixels that dots, marks, coasts, borders and the graticule lie over."""
    settings = QgsMapSettings(iface.mapCanvas().mapSettings())
    fills = [layer.name() for layer in no_result_layers]
    vectors = [layer for layer in settings.layers() if isinstance(layer, QgsVectorLayer)]
    settings.setLayers([layer for layer in vectors if layer.name() not in fills])
    settings.setBackgroundColor(QColor(0, 0, 0, 0))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return _as_array(job.renderedImage()) != 0


def pixel_of(lon, lat):
    """The column and row of a place on the canvas, by QGIS's own transformation; None if off it."""
    settings = iface.mapCanvas().mapSettings()
    transform = QgsCoordinateTransform(_DEGREES, settings.destinationCrs(), QgsProject.instance())
    for turn in (0, 360, -360):  # a canvas in degrees may run past 180°
        point = transform.transform(QgsPointXY(lon + turn, lat))
        if settings.visibleExtent().contains(point):
            pixel = settings.mapToPixel().transform(point)
            return int(pixel.x()), int(pixel.y())
    return None


def _cells(layer):
    """The longitude, latitude and value of a sample of cells, in the band that a layer shows."""
    dataset = gdal.Open(layer.source())
    band = dataset.GetRasterBand(layer.renderer().usesBands()[0])
    values = band.ReadAsArray().astype(float)
    values[values == band.GetNoDataValue()] = np.nan
    west, width, _, north, _, height = dataset.GetGeoTransform()
    chosen = np.random.default_rng(0).permutation(values.size)[:_MOST_CELLS]
    rows, columns = np.divmod(chosen, values.shape[1])
    lon = west + width * (columns + 0.5)
    lat = north + height * (rows + 0.5)
    return list(zip(lon.tolist(), lat.tolist(), values[rows, columns].tolist()))


def _palette(layer):
    """A function from a value to the colour that a layer's own style gives it; None if clear."""
    renderer = layer.renderer()
    if renderer.type() == "paletted":
        colours = {entry.value: entry.color for entry in renderer.classes()}
        return lambda value: _opaque(colours.get(value))
    return lambda value: _opaque(QColor(*renderer.shader().shade(value)[1:]))


def _opaque(colour):
    return colour.rgba() if colour is not None and colour.alpha() == 255 else None


def require_on_canvas(layer, no_result_layers):
    """The whole of a result is in view, in its own colours, and no other map shows anywhere."""
    from teleconnect.results.colours import NO_RESULT

    pixels = _screen_pixels()
    covered = _under_lines_and_marks(no_result_layers)
    colour_of = _palette(layer)
    blank_colours = {iface.mapCanvas().canvasColor().rgba(), QColor(NO_RESULT).rgba()}
    places = []
    compared = []
    wrong = []
    for lon, lat, value in _cells(layer):
        colour = None if np.isnan(value) else colour_of(value)
        pixel = pixel_of(lon, lat)
        if colour is not None:
            assert pixel, f"{layer.name()}: the cell at {lon}, {lat} is out of view"
            places.append(pixel)
        if pixel is None or covered[pixel[1], pixel[0]]:
            continue
        # A cell of a global grid is under two pixels wide, so its centre may round to the next.
        column, row = pixel
        patch = pixels[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        expected = blank_colours if colour is None else {colour}
        compared.append(colour)
        if not expected & set(patch.ravel().tolist()):
            wrong.append((lon, lat, value))
    assert sum(colour is not None for colour in compared) > len(places) / 3, "little is uncovered"
    assert wrong == [], f"{layer.name()}: {len(wrong)} cells have another colour, as {wrong[0]}"
    spans = np.ptp(places, axis=0) / pixels.shape[::-1]
    assert spans.max() > 0.4, f"{layer.name()} is only a speck"

    # This holds for the whole canvas. Edges are blended, so only patches of one colour count.
    foreign = ~covered & ~np.isin(pixels, list(blank_colours | _legend_colours(layer)))
    corner = pixels[:-1, :-1]
    is_patch = (corner == pixels[1:, :-1]) & (corner == pixels[:-1, 1:])
    assert (foreign[:-1, :-1] & is_patch).mean() < 0.001, f"a map shows beside {layer.name()}"


def _legend_colours(layer):
    return {colour.rgba() for _, colour in layer.renderer().legendSymbologyItems()}


def require_whole_pacific():
    """The equator runs unbroken from Indonesia to Peru."""
    columns = [pixel_of(lon, 0)[0] for lon in (130, 179, -179, -85)]
    assert columns == sorted(columns), columns

"""The cells that shapes select."""

from osgeo import ogr

from teleconnect.core.runtime.progress import SILENT
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.gis.geometry.shapes import Shapes


def test_a_line_selects_every_cell_that_it_passes_through():
    line = ogr.CreateGeometryFromWkt("LINESTRING(0.5 2.5,3.5 2.5,3.5 0.5)")
    shapes = Shapes("track", wgs84(), [bytes(line.ExportToWkb())], {})
    (cells,) = shapes.cells(Grid(0, 3, 1, 1, 3, 4, wgs84()), SILENT)
    assert cells.tolist() == [0, 1, 2, 3, 7, 11]

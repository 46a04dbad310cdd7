"""The weights of regridding, at gaps, at the poles and between systems."""

import numpy as np
from numpy.testing import assert_allclose
from osgeo import osr

from teleconnect.core.runtime.progress import SILENT
from teleconnect.gis.geometry.crs import wgs84
from teleconnect.gis.geometry.grid import Grid
from teleconnect.gis.geometry.resampling import Resampler


def test_cubic_is_bilinear_beside_a_gap_or_an_edge():
    values = np.random.default_rng(0).standard_normal((1, 12, 12))
    values[0, 6, 6] = np.nan
    source, target = Grid(0, 12, 1, 1, 12, 12, wgs84()), Grid(0.3, 11.7, 1, 1, 11, 11, wgs84())
    cubic, linear = (
        Resampler(source, target, way, SILENT)(values)[0] for way in ("cubic", "bilinear")
    )
    beside = np.ones((11, 11), bool)
    beside[1:10, 1:10] = False
    beside[4:8, 4:8] = True
    assert_allclose(cubic[beside], linear[beside])
    assert (np.abs(cubic - linear)[~beside] > 1e-6).all()


def test_the_half_of_a_row_that_lies_past_a_pole_has_no_weight():
    source, target = Grid(0, 95, 10, 10, 19, 1, wgs84()), Grid(0, 105, 10, 30, 7, 1, wgs84())
    values = np.zeros((1, 19, 1))
    values[0, [0, -1]] = 3
    found = Resampler(source, target, "average", SILENT)(values)
    assert_allclose(found.ravel(), [1, 0, 0, 0, 0, 0, 1])  # 5 of the 15 degrees on the globe


def test_between_systems_cells_count_by_their_area():
    polar = osr.SpatialReference()
    polar.ImportFromProj4("+proj=laea +lat_0=90 +datum=WGS84")
    source = Grid(-180, 90, 10, 5, 6, 36, wgs84())
    target = Grid(-4e6, 4e6, 8e6, 8e6, 1, 1, polar.ExportToWkt())  # holds the whole cap
    latitudes = np.repeat(source.y, 36)
    found = Resampler(source, target, "average", SILENT)(latitudes.reshape(1, 6, 36))
    assert_allclose(found.item(), np.average(latitudes, weights=np.cos(np.radians(latitudes))))

"""The projections, against QGIS's coordinate systems and on places that PROJ would refuse."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from teleconnect.maps.projections import EqualEarth, PolarStereographic

CURVED = [EqualEarth(150), PolarStereographic(1), PolarStereographic(-1)]


@pytest.mark.usefixtures("either_gdal")
@pytest.mark.parametrize("projection", CURVED)
def test_any_place_is_projected_quietly_and_alike_in_every_thread(projection, capfd):
    lon = np.array([0, 900, -900, 10, 10, np.nan, 10])
    lat = np.array([90, 0, 0, -90, 95, 0, np.nan])
    expected = projection.forward(lon, lat)
    assert np.isfinite(expected).all(axis=0).tolist() == [True] * 5 + [False] * 2
    with ThreadPoolExecutor(4) as pool:
        for points in pool.map(lambda _: projection.forward(lon, lat), range(40)):
            assert_array_equal(points, expected)
    assert "ERROR" not in capfd.readouterr().err
    assert projection.forward(np.empty(0), np.empty(0))[0].shape == (0,)


def test_equal_earth_keeps_both_edges_of_the_map_apart():
    x, _ = EqualEarth(150).forward(np.array([-30, 330, 340]), np.array(0.0))
    assert_allclose(x / x[1], [-1, 1, 190 / 180])


@pytest.mark.usefixtures("qgis")
def test_each_view_puts_places_where_its_coordinate_system_does():
    from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProject

    from teleconnect.ui.views import VIEWS

    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    for name, view in VIEWS.items():
        frame = view.frame
        places = np.random.default_rng(0).uniform(frame[1::2], frame[2::2], (50, 2))
        transform = QgsCoordinateTransform(degrees, view.crs, QgsProject.instance())
        expected = [transform.transform(lon, lat) for lon, lat in places.tolist()]
        x, y = view.forward(*places.T)
        assert_allclose(x, [point.x() for point in expected], atol=0.1, err_msg=name)
        assert_allclose(y, [point.y() for point in expected], atol=0.1, err_msg=name)
        assert_allclose(view.inverse(x, y), places.T, atol=0.01, err_msg=name)

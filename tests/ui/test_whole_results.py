"""A result shows whole however it comes onto the canvas. The steps: sessions/whole_session.py."""

import numpy as np
import pytest
from osgeo import gdal, osr

from support.files import write_index, write_nc
from support.sessions import Session

SESSION = Session("whole_session.py")
MONTHS = 120


def write_inputs(folder):
    """Synthetic: `a` moves the Pacific. There is ice round 60°E 60°N, and land round 20°E 0°."""
    draws = np.random.default_rng(0)
    a, unrelated = draws.standard_normal((2, MONTHS))
    write_index(folder / "index.csv", {"a": a})
    write_index(folder / "unrelated.csv", {"z": unrelated})

    lon, lat = np.arange(0.0, 360, 10), np.arange(80.0, -81, -10)
    values = draws.standard_normal((MONTHS, len(lat), len(lon))).astype(np.float32)
    values += np.outer(a, 2.0 * (np.abs(lon - 180) <= 40))[:, None]
    values[:, 1:4, 5:8] = -1.8
    values[:, 7:10, 1:4] = np.nan
    about = {"units": "degC", "long_name": "sea surface temperature"}
    write_nc(folder / "ocean.nc", values, lon, lat, attributes=about)

    region = values[:, :6, 15:21].copy()
    steps = np.arange(6) / 2
    for name, west, south in (("bali", 114, -10), ("hispaniola", -73, 17.5), ("maule", -74, -37)):
        write_nc(folder / f"{name}.nc", region, west + steps, south + steps)
    zone = osr.SpatialReference()
    zone.ImportFromEPSG(32719)
    driver = gdal.GetDriverByName("GTiff")
    raster = driver.Create(str(folder / "chile.tif"), 6, 6, MONTHS, gdal.GDT_Float32)
    raster.SetGeoTransform((3e5, 1000, 0, 6.3e6, 0, -1000))
    raster.SetSpatialRef(zone)
    raster.WriteRaster(0, 0, 6, 6, region.tobytes())


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    write_inputs(folder)
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)

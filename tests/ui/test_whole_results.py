"""A result shows whole however it comes onto the canvas. The steps: sessions/whole_session.py."""

import json
import re
import shutil
from pathlib import Path

import desktop
import numpy as np
import pytest
from osgeo import gdal, osr

from support.files import write_index, write_nc

SESSION = Path(__file__).parent / "sessions" / "whole_session.py"
STEPS = re.findall(r"\w+", re.search(r"STEPS = \[(.*?)\]", SESSION.read_text("utf-8"), re.S)[1])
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
    if not shutil.which("xvfb-run"):
        pytest.skip("xvfb-run is not installed")
    folder = tmp_path_factory.mktemp("whole")
    write_inputs(folder)
    printed = desktop.launch(SESSION, folder)
    steps = folder / "steps.json"
    return json.loads(steps.read_text()) if steps.exists() else {}, printed


@pytest.mark.parametrize("step", STEPS)
def test_in_the_desktop(session, step):
    outcomes, printed = session
    never = f"It never ran. QGIS said:\n{printed}"
    assert outcomes.get(step) == "passed", outcomes.get(step, never)

"""Results in one piece, on a small screen. The steps are in sessions/framing_session.py."""

import numpy as np
import pytest
from osgeo import gdal, osr

from support.files import write_index, write_nc
from support.sessions import Session

SESSION = Session("framing_session.py")
MONTHS = 60


def synthetic(index, lon, lat):
    """Cells within 50° of the date line follow the index, and all others are noise."""
    noise = np.random.default_rng(1).standard_normal((MONTHS, *np.broadcast(lon, lat).shape))
    follows = np.abs(lon % 360 - 180) < 50
    return (noise + 3 * index[:, None, None] * follows).astype(np.float32)


def write_projected(path, index, definition, half_width, half_height):
    reference = osr.SpatialReference()
    reference.SetFromUserInput(definition)
    degrees = reference.CloneGeogCS()
    for system in (reference, degrees):
        system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    rows, columns = 20, 36
    width, height = 2 * half_width / columns, 2 * half_height / rows
    x = -half_width + width * (np.arange(columns) + 0.5)
    y = half_height - height * (np.arange(rows) + 0.5)
    centres = [(easting, northing) for northing in y.tolist() for easting in x.tolist()]
    places = np.array(osr.CoordinateTransformation(reference, degrees).TransformPoints(centres))
    values = synthetic(index, *places[:, :2].T.reshape(2, rows, columns))
    raster = gdal.GetDriverByName("GTiff").Create(
        str(path), columns, rows, MONTHS, gdal.GDT_Float32
    )
    raster.SetGeoTransform((-half_width, width, 0, half_height, 0, -height))
    raster.SetSpatialRef(reference)
    raster.WriteRaster(0, 0, columns, rows, values.tobytes())


def write_inputs(folder):
    index = np.random.default_rng(0).standard_normal(MONTHS)
    write_index(folder / "index.csv", {"a": index})
    for name, (west, east, south, north) in {
        "globe": (0, 350, -80, 80),
        "belt": (-175, 175, -20, 20),
        "box": (125, 285, -20, 20),
        "cap": (0, 350, 30, 80),
        "europe": (-15, 35, 40, 60),
    }.items():
        lon = np.arange(west, east + 1.0, 10)
        lat = np.arange(south, north + 1.0, 10)
        write_nc(folder / f"{name}.nc", synthetic(index, lon[None, :], lat[:, None]), lon, lat)
    write_projected(folder / "equal_area.tif", index, "EPSG:6933", 17367530.4, 7e6)
    write_projected(folder / "arctic.tif", index, "EPSG:3413", 3e6, 3e6)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("framing")
    write_inputs(folder)
    return SESSION.play(folder)


@pytest.mark.parametrize("step", SESSION.steps)
def test_in_the_desktop(session, step):
    session.require_passed(step)

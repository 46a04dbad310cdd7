"""Grids as models have them, and fields that hold their own coordinates."""

import netCDF4
import numpy as np
from osgeo import osr

from teleconnect.gis.read.reader import open_raster
from teleconnect.gis.read.stack import RasterSource

EAST, NORTH = {"units": "degrees_east"}, {"units": "degrees_north"}
PLANE, CUBE = ("j", "i"), ("time", "j", "i")


def vectors(lon, lat):
    """Unit vectors along a first axis: as three dates, a field that tells where it came from."""
    lon, lat = np.radians(np.broadcast_arrays(lon, lat))
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def to_degrees(crs, x, y):
    """By PROJ, as a peer."""
    source, target = osr.SpatialReference(), osr.SpatialReference()
    source.SetFromUserInput(crs)
    target.SetFromUserInput("+proj=longlat +datum=WGS84")
    source.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    x, y = np.broadcast_arrays(x, y)
    points = np.column_stack([x.ravel(), y.ravel()]).astype(float).tolist()
    moved = np.array(osr.CoordinateTransformation(source, target).TransformPoints(points))
    return moved[:, 0].reshape(x.shape), moved[:, 1].reshape(x.shape)


def about(pole_lon, pole_lat):
    return f"+proj=ob_tran +o_proj=longlat +o_lat_p={pole_lat} +lon_0={pole_lon + 180} +datum=WGS84"


def tripolar():
    """4° by 3° from 78°S to 60°N, then a cap that folds along the line between two poles."""
    lon, lat = np.meshgrid(np.arange(2.0, 360, 4), np.arange(-76.5, 60, 3))
    z = np.linspace(1, 0, 21)[1::2, None]
    cap = np.tan(np.radians(15)) * (
        np.cos(np.radians(lon[0])) + 1j * z * np.sin(np.radians(lon[0]))
    )
    cap_lat = 90 - 2 * np.degrees(np.arctan(np.abs(cap)))
    return np.vstack([lon, np.degrees(np.angle(cap))]) + 73, np.vstack([lat, cap_lat])


def write_arrays(path, first_month=0, chunks=None, **arrays):
    """Each array is (dimensions, values, attributes). A monthly time axis is added."""
    with netCDF4.Dataset(path, "w") as file:
        for name, (dimensions, values, attributes) in arrays.items():
            for dimension, size in zip(dimensions, np.shape(values)):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, size)
            options = {"chunksizes": chunks} if name == "v" else {}
            attributes = dict(attributes)
            fill = attributes.pop("_FillValue", None)
            variable = file.createVariable(name, "f8", dimensions, fill_value=fill, **options)
            variable[...] = values
            variable.setncatts(attributes)
        time = file.createVariable("time", "f8", ("time",))
        time[:], time.units = first_month + np.arange(len(time)), "months since 2001-01-01"
    return path


def write_curvilinear(path, lon, lat, values=None, **more):
    values = vectors(lon, lat) if values is None else values
    arrays = {
        "longitude": (PLANE, lon, EAST),
        "latitude": (PLANE, lat, NORTH),
        "v": (CUBE, values, {"coordinates": "latitude longitude"}),
    }
    return write_arrays(path, **{**arrays, **more})


def opened(path, **options):
    return open_raster(RasterSource(str(path), "a", **options))


def centres(grid):
    x, y = np.meshgrid(grid.x, grid.y)
    return (x, y) if grid.geographic else to_degrees(grid.crs, x, y)


def errors(stack):
    """Degrees between each cell and where its `vectors` came from; NaN where it has none."""
    chord = np.linalg.norm(stack.maps(np.arange(3)) - vectors(*centres(stack.grid)), axis=0)
    return np.degrees(2 * np.arcsin(chord / 2))

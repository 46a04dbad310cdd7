"""Writing inputs and reading outputs with libraries other than the plugin's own reader."""

import json
from dataclasses import dataclass

import cftime
import netCDF4
import numpy as np
import rasterio
from osgeo import ogr, osr
from rasterio.transform import Affine

GLOBAL = (-180, 30, 0, 90, 0, -30)  # the grid of `fields.climate`


def months(count, year=1990, month=1):
    return [
        f"{year + n // 12:04d}-{n % 12 + 1:02d}-01" for n in range(month - 1, month - 1 + count)
    ]


def write_tif(path, values, transform=GLOBAL, names="monthly", crs="EPSG:4326", **options):
    values = values[None] if values.ndim == 2 else values
    count, height, width = values.shape
    scales, offsets = options.pop("scales", None), options.pop("offsets", None)
    place = {"crs": crs, "transform": Affine.from_gdal(*transform)}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=values.dtype, **place, **options
    ) as file:
        file.write(values)
        if names:
            file.descriptions = months(count) if names == "monthly" else names
        if scales:
            file.scales, file.offsets = scales, offsets
    return path


def write_nc(
    path, values, lon=None, lat=None, time=None, units="days since 1990-01-01", calendar="standard",
    time_name="time", attributes=None, fill=None, kind="NETCDF4", **options,
):  # fmt: skip
    count, rows, columns = values.shape
    lon = -180 + (np.arange(columns) + 0.5) * 360 / columns if lon is None else lon
    lat = 90 - (np.arange(rows) + 0.5) * 180 / rows if lat is None else lat
    if time is None:
        dates = [
            cftime.datetime(1990 + n // 12, n % 12 + 1, 1, calendar=calendar) for n in range(count)
        ]
        time = cftime.date2num(dates, units, calendar)
    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, axis, unit in (
            (time_name, time, units),
            ("lat", lat, "degrees_north"),
            ("lon", lon, "degrees_east"),
        ):
            file.createDimension(name, None if name == time_name else len(axis))
            file.createVariable(name, "f8", (name,))[:] = axis
            file[name].units = unit
        file[time_name].calendar = calendar
        variable = file.createVariable(
            "v", values.dtype, (time_name, "lat", "lon"), fill_value=fill, **options
        )
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes or {})
        variable[:] = values
    return path


def write_zarr(path, values, attributes=None, fill=None, version=2, first=None):
    """The variable v on `write_nc`'s grid. `first` is (name, values, attributes), for time's."""
    count, rows, columns = values.shape
    days = (np.array(months(count), "M8[D]") - np.datetime64("1990-01-01")).astype(float)
    axes = [
        first or ("time", days, {"units": "days since 1990-01-01"}),
        ("lat", 90 - (np.arange(rows) + 0.5) * 180 / rows, {"units": "degrees_north"}),
        ("lon", (np.arange(columns) + 0.5) * 360 / columns - 180, {"units": "degrees_east"}),
    ]
    path.mkdir()
    group = {"zarr_format": version, **({"node_type": "group"} if version == 3 else {})}
    (path / ("zarr.json" if version == 3 else ".zgroup")).write_text(json.dumps(group))
    for name, array, facts in [*axes, ("v", values, attributes or {})]:
        (folder := path / name).mkdir()
        names = [axis[0] for axis in axes] if name == "v" else [name]
        facts = {key: np.asarray(value).tolist() for key, value in facts.items()}
        own = {"zarr_format": version, "shape": array.shape}
        own["fill_value"] = fill if name == "v" else "NaN"
        if version == 2:
            own.update(chunks=array.shape, dtype=array.dtype.str, order="C")
            own.update(compressor=None, filters=None)
            (folder / ".zattrs").write_text(json.dumps({"_ARRAY_DIMENSIONS": names, **facts}))
        else:
            own.update(node_type="array", data_type=array.dtype.name, dimension_names=names)
            own["chunk_grid"] = {"name": "regular", "configuration": {"chunk_shape": array.shape}}
            own["chunk_key_encoding"] = {"name": "v2", "configuration": {"separator": "."}}
            own["codecs"] = [{"name": "bytes", "configuration": {"endian": "little"}}]
            own["attributes"] = facts
        (folder / ("zarr.json" if version == 3 else ".zarray")).write_text(json.dumps(own))
        (folder / ".".join("0" * array.ndim)).write_bytes(array.tobytes())
    return path


def write_index(path, columns, dates=None):
    values = np.column_stack(list(columns.values()))
    rows = [
        [date, *map(repr, row.tolist())] for date, row in zip(dates or months(len(values)), values)
    ]
    lines = [",".join(row).replace("nan", "") for row in rows]
    path.write_text("\n".join([",".join(["date", *columns]), *lines]) + "\n", "utf-8")
    return path


def write_shapes(path, shapes, epsg=4326, layer=None):
    """`shapes` maps names to WKT. They join a GeoPackage that exists."""
    crs = osr.SpatialReference()
    crs.SetFromUserInput(epsg if isinstance(epsg, str) else f"EPSG:{epsg}")
    crs.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    driver = ogr.GetDriverByName("ESRI Shapefile" if path.suffix == ".shp" else "GPKG")
    file = driver.Open(str(path), 1) if path.exists() else driver.CreateDataSource(str(path))
    layer = file.CreateLayer(
        layer or path.stem, crs, ogr.CreateGeometryFromWkt([*shapes.values()][0]).GetGeometryType()
    )
    layer.CreateField(ogr.FieldDefn("name", ogr.OFTString))
    for name, wkt in shapes.items():
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetField("name", name)
        feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        layer.CreateFeature(feature)
    return path


def box(west, east, south, north):
    return f"POLYGON(({west} {south},{east} {south},{east} {north},{west} {north},{west} {south}))"


@dataclass
class Raster:
    values: np.ndarray
    names: list
    x: np.ndarray
    y: np.ndarray
    profile: dict
    tags: dict

    def at(self, x, y):
        """Every band at the nearest cell, with longitudes 360 apart the same."""
        return self.values[
            :, np.abs(self.y - y).argmin(), np.abs((self.x - x + 180) % 360 - 180).argmin()
        ]

    @property
    def flat(self):
        return self.values.reshape(len(self.values), -1)


def read(path):
    with rasterio.open(path) as file:
        step = file.transform
        x, y = (
            step.c + (np.arange(file.width) + 0.5) * step.a,
            step.f + (np.arange(file.height) + 0.5) * step.e,
        )
        values = file.read(masked=True).astype(float).filled(np.nan)
        return Raster(values, list(file.descriptions), x, y, file.profile, file.tags())

"""GeoPackages to write into, and what a vector file holds."""

from osgeo import gdal, ogr

from support.files import box, write_shapes

AREA = {"a": box(-90, 90, -60, 60)}


def tables(path):
    """Each layer's rows."""
    file = ogr.Open(str(path))
    return {layer.GetName(): [row.items() for row in layer] for layer in file}


def sizes(path):
    return {name: len(rows) for name, rows in tables(path).items()}


def translate(path, source, **options):
    gdal.Translate(str(path), str(source), **options).FlushCache()
    return path


def package(folder):
    write_shapes(folder / "proj.gpkg", AREA, layer="roads")
    return write_shapes(folder / "proj.gpkg", AREA, layer="mask")

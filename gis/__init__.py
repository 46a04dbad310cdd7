"""Rasters, grids and tables in and out, through GDAL."""

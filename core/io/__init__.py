"""Files and conventions that need no GDAL."""

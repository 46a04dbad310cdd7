"""GDAL's data types as numpy's."""

from __future__ import annotations

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError


def stored_type(gdal_type: int, name: str) -> np.dtype:
    """Return numpy's type for one of GDAL's. Complex numbers in the file `name` are refused."""
    if gdal.DataTypeIsComplex(gdal_type):
        raise TeleconnectError(f"'{name}' holds complex numbers. Convert it to real ones first.")
    return np.dtype(gdal.GetDataTypeName(gdal_type).lower().replace("byte", "uint8"))

"""The attributes and numbers of the arrays in a NetCDF."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from osgeo import gdal

from ..gdal_calls import as_array
from .declared import declared_by

Arrays = Mapping[str, gdal.MDArray]


def attributes(array: gdal.MDArray) -> dict[str, Any]:
    found = {item.GetName(): item.Read() for item in array.GetAttributes(["SHOW_ALL=YES"])}
    return {**found, "units": array.GetUnit() or str(found.get("units", found.get("Units", "")))}


def is_numeric(array: gdal.MDArray) -> bool:
    return bool(array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC)


def numbers(array: gdal.MDArray) -> np.ndarray:
    double = gdal.ExtendedDataType.Create(gdal.GDT_Float64)
    values = as_array(array.Read(buffer_datatype=double), np.float64)
    values = values.reshape([dimension.GetSize() for dimension in array.GetDimensions()])
    scale, offset = scaling(array)
    return values * scale + offset


def scaling(array: gdal.MDArray) -> tuple[float, float]:
    """The scale and the offset. GDAL's HDF5 driver leaves them among the attributes."""
    own = (array.GetScale(), array.GetOffset())
    declared = declared_by(attributes(array), "", "", None, own)
    return declared.scaling or declared.stated_scaling or (1.0, 0.0)

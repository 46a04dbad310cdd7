"""The arrays of a NetCDF, HDF5 or Zarr, described for the CF rules."""

from __future__ import annotations

import textwrap
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io.cf.declared import Declared, declared_by, default_fill, names_product
from ...core.io.cf.variables import CFVariable
from ..gdal_calls import as_array, reading
from .data_types import stored_type
from .opening import open_dataset
from .zarr_stores import is_version_3

_SHOW_ALL = ["SHOW_ALL=YES"]
_LONGEST_CREDIT = 160  # characters of each part
_LONGEST_INSTITUTION = 129  # some files tell their whole history there


class GdalVariable(CFVariable):
    """One of GDAL's multidimensional arrays. `dimension_paths` include the dimensions' groups."""

    def __init__(self, array: gdal.MDArray) -> None:
        dimensions = array.GetDimensions()
        self.array = array
        self.name = array.GetName()
        self.path = array.GetFullName()
        self.dimensions = tuple(dimension.GetName() for dimension in dimensions)
        self.dimension_paths = tuple(dimension.GetFullName() for dimension in dimensions)
        self.shape = tuple(dimension.GetSize() for dimension in dimensions)
        self.is_numeric = array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC

    @cached_property
    def attributes(self) -> dict[str, Any]:
        """Its attributes, which are read once."""
        return attributes(self.array)

    def numbers(self) -> np.ndarray:
        """Read the whole array as float64, unpacked."""
        double = gdal.ExtendedDataType.Create(gdal.GDT_Float64)
        values = as_array(self.array.Read(buffer_datatype=double), np.float64)
        scale, offset = scaling(self.array)
        return values.reshape(self.shape) * scale + offset

    def texts(self) -> list[str]:
        """Read the whole array as text."""
        return [str(text) for text in self.array.Read()]


def open_arrays(path: str) -> gdal.Dataset:
    """Open a file for its arrays.

    GDAL tells NetCDF-4 from HDF5 only by its ending, and WRF's files have none. So an HDF5 that
    bears NetCDF's mark is opened again as NetCDF.
    """
    dataset = open_dataset(path, gdal.OF_MULTIDIM_RASTER)
    named_hdf5 = path.lower().endswith(("h5", "hdf5", "he5"))
    if dataset.GetDriver().ShortName != "HDF5" or named_hdf5:
        return dataset
    file_attributes = dataset.GetRootGroup().GetAttributes(_SHOW_ALL) or ()
    if any(attribute.GetName() == "_NCProperties" for attribute in file_attributes):
        with suppress(TeleconnectError), reading(path):
            return open_dataset(f'NETCDF:"{path}"', gdal.OF_MULTIDIM_RASTER) or dataset
    return dataset


def all_arrays(group: gdal.Group, prefix: str = "") -> dict[str, gdal.MDArray]:
    """Return the arrays of a group and of all groups within it, by names such as 'group/sst'."""
    names = group.GetMDArrayNames(_SHOW_ALL) or ()
    arrays = {prefix + name: group.OpenMDArray(name) for name in names}
    for name in group.GetGroupNames() or ():
        arrays.update(all_arrays(group.OpenGroup(name), f"{prefix}{name}/"))
    return arrays


def all_variables(dataset: gdal.Dataset) -> dict[str, GdalVariable]:
    """Describe every array of a file, by the names of `all_arrays`."""
    arrays = all_arrays(dataset.GetRootGroup())
    return {name: GdalVariable(array) for name, array in arrays.items()}


def attributes(array: gdal.MDArray) -> dict[str, Any]:
    """Return an array's attributes. They always include `units`, as text."""
    by_name = {item.GetName(): item.Read() for item in array.GetAttributes(_SHOW_ALL)}
    by_name["units"] = array.GetUnit() or str(by_name.get("units", by_name.get("Units", "")))
    return by_name


def scaling(array: gdal.MDArray) -> tuple[float, float]:
    """Return the scale and the offset. GDAL's HDF5 driver leaves them among the attributes."""
    gdal_scaling = (array.GetScale(), array.GetOffset())
    return declared_by(attributes(array), "", "", None, gdal_scaling).any_scaling


def credit_of(dataset: gdal.Dataset) -> str:
    """Return what a file says of itself: its title, or else its source, and who made it."""
    texts = {}
    for attribute in dataset.GetRootGroup().GetAttributes() or ():
        key = attribute.GetName().lower()
        if key not in ("title", "source", "institution"):
            continue
        text = attribute.Read()
        if isinstance(text, str):
            texts[key] = textwrap.shorten(text, _LONGEST_CREDIT, placeholder=" …")
    parts = [texts.get("title") or texts.get("source")]
    institution = texts.get("institution", "")
    if len(institution) <= _LONGEST_INSTITUTION:
        parts.append(institution)
    credit = ", ".join(dict.fromkeys(filter(None, parts)))
    return credit.encode("utf-8", "replace").decode()


def declared_of(dataset: gdal.Dataset, array: gdal.MDArray, name: str, path: str) -> Declared:
    """Return what the file at `path` says of the values of one of its arrays."""
    is_zarr = dataset.GetDriver().ShortName == "Zarr"
    array_attributes = attributes(array)
    product = {
        attribute.GetName(): attribute.Read()
        for attribute in dataset.GetRootGroup().GetAttributes() or ()
        if names_product(attribute.GetName())
    }
    fill = array.GetNoDataValueAsDouble()
    # Zarr needs a value for chunks that were never written, and its libraries default to 0.
    has_zarr_default = is_zarr and fill == 0
    declared = declared_by(
        {**product, **array_attributes},
        name,
        path,
        None if has_zarr_default else fill,
        (array.GetScale(), array.GetOffset()),
    )
    dtype = stored_type(array.GetDataType().GetNumericDataType(), name)
    return replace(
        declared,
        scaling=declared.scaling or declared.stated_scaling,
        default_fill=None if is_zarr else default_fill(dtype, array_attributes, declared.unsigned),
        zero_in_doubt=has_zarr_default and not is_version_3(path),
    )

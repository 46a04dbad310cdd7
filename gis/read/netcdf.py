"""NetCDF, HDF5 and Zarr through GDAL's multidimensional API, which leaves the values alone."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ...core.errors import TeleconnectError
from ...core.io.cf.variables import auxiliary_names
from ...core.timeline import Timeline
from ...results.keys import DATA_KEY
from ..gdal_calls import reading
from .choices import choose_positions, choose_variable
from .netcdf_arrays import GdalVariable, all_variables, credit_of, declared_of, open_arrays
from .netcdf_axes import Axes
from .netcdf_dates import array_stamps
from .netcdf_place import placed
from .netcdf_size import refuse_if_cut_short
from .netcdf_values import ArrayBands
from .stack import Notes, RasterSource, Stack
from .zarr_stores import metadata_files

_ERA5_VERSION = "expver"  # ERA5 keeps its final data at 1, and its latest months at 5


def open_netcdf(source: RasterSource, path: str, variable: str) -> Stack:
    """Open a variable of the file at `path`. Its name may be empty if there is no choice."""
    with reading(source.name):
        dataset = open_arrays(path)
        variables = all_variables(dataset)
        refuse_if_cut_short(path)
        name = choose_variable(_map_names(variables, variable, source.name), variable, source.name)
        axes = Axes.of(variables[name], variables, source.name)
        if not all(axes.variable.shape):
            raise TeleconnectError(f"'{source.name}' holds no dates. Download it again.")
        file_format = dataset.GetDriver().ShortName.replace("netCDF", "NetCDF")
        declared = declared_of(dataset, axes.variable.array, name, path)
        notes = Notes({"Format": file_format, "Variable": declared.title})
        layers = _layers(axes, source, notes)
        stamps = array_stamps(axes, layers[0], notes)
        timeline = Timeline.undated(axes.date_count)
        values = ArrayBands(source, dataset, axes, layers, declared, notes)
        placement, reader = placed(axes, values, source, notes)
        return Stack(
            source.name,
            placement,
            timeline,
            np.arange(axes.date_count),
            reader,
            metadata_files(path) if file_format == "Zarr" else [path],
            declared.units,
            {DATA_KEY: credit_of(dataset)},
            notes=notes,
            stamps=stamps,
        )


def has_coordinates(path: str) -> bool:
    """Whether an HDF5 file is placed by coordinate variables, as NetCDF is."""
    with reading(path):
        dataset = open_arrays(path)
        if dataset.GetDriver().ShortName == "netCDF":
            return True
        return any(map(_is_coordinate, all_variables(dataset).values()))


def _is_coordinate(variable: GdalVariable) -> bool:
    if variable.attributes.get("CLASS") == "DIMENSION_SCALE":
        return True
    return len(variable.shape) == 1 and variable.name.lower().startswith("lat")


def variables_in(path: str, variable: str, file: str) -> list[str]:
    """Return the names that `open_netcdf` would choose from, if it were asked for `variable`."""
    with reading(file):
        dataset = open_arrays(path)
        return _map_names(all_variables(dataset), variable, file)


def _map_names(variables: Mapping[str, GdalVariable], requested: str, file: str) -> list[str]:
    """Name the variables that are maps. Unless one is requested, series of maps hide the rest."""
    auxiliary = auxiliary_names(variables.values())
    maps = [
        name
        for name, variable in variables.items()
        if len(variable.shape) >= 2
        and variable.is_numeric
        and not auxiliary & {name, variable.name}
        and not name.lower().endswith(("bnds", "bounds"))
    ]
    if not maps:
        raise TeleconnectError(f"'{file}' has no maps in it. Choose a gridded file.")
    series = [name for name in maps if len(variables[name].shape) > 2]
    return series if series and not requested else maps


def _layers(axes: Axes, source: RasterSource, notes: Notes) -> list[dict[str, int]]:
    """Return the positions to read along the other dimensions, then any that fill their gaps.

    Only ERA5's versions are merged in that way, and only if the user has not selected one.
    """
    others = [axes.dimensions[axis] for axis in axes.others]
    labels = {dimension.name: dimension.labels() for dimension in others}
    versions = labels.get(_ERA5_VERSION, [])
    if len(versions) < 2 or _ERA5_VERSION in source.select.lower():
        return [choose_positions(labels, source.select, source.name)]
    del labels[_ERA5_VERSION]
    positions = choose_positions(labels, source.select, source.name)
    order = sorted(range(len(versions)), key=lambda position: versions[position].zfill(9))
    merged = " then ".join(versions[position] for position in order)
    notes.facts["Variable"] += f", merged from {_ERA5_VERSION} {merged}"
    return [{**positions, _ERA5_VERSION: position} for position in order]

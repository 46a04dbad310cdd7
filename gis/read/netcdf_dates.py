"""The dates of a NetCDF variable, by the CF rules."""

from __future__ import annotations

from collections.abc import Mapping

from osgeo import gdal

from ...core.io.cf import dates
from ...core.time.stamps import Stamps
from .netcdf_arrays import Arrays, GdalVariable
from .netcdf_axes import Axes
from .stack import Notes


def array_stamps(axes: Axes, positions: Mapping[str, int], notes: Notes) -> Stamps | None:
    """Return the dates of the maps, at the chosen `positions` of the other dimensions.

    Where there are none, `notes` gets whatever the axis tells of the spacing.
    """
    time = None if axes.time is None else axes.dimensions[axes.time]
    variables = list(axes.variables.values())
    series = dates.ImageSeries(time, positions, axes.variable.attributes, variables)
    stamps = dates.series_dates(series, notes)
    return None if stamps is None else notes.stamps_or_axis(stamps)


def time_stamps(time: gdal.MDArray, arrays: Arrays, notes: Notes) -> Stamps:
    """Return the dates in a time variable of one dimension. Its bounds may be among `arrays`."""
    variables = [GdalVariable(array) for array in arrays.values()]
    return dates.time_stamps(GdalVariable(time), variables, notes, positions={})

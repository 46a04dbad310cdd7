"""The dates of a NetCDF variable, by the CF rules."""

from __future__ import annotations

from collections.abc import Mapping

from ...core.io.cf import dates
from ...core.time.stamps import Stamps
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

"""From xarray and pandas objects to tables of indices."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError, listing
from ..core.indices.table import IndexTable, join_tables
from ..core.io.missing import without_codes
from ..core.io.tables.bookkeeping import without_bookkeeping
from ..core.names import distinct
from .calls import PROGRESS
from .datasets import REAL_KINDS, variables_of
from .times import Times
from .values import without_declared
from .variables import decoded


def index_table(
    data: Any, argument: str = "index", columns: Any = None, missing: str = ""
) -> IndexTable:
    """Make a table from a DataArray, a Dataset, or a pandas Series or DataFrame.

    argument: its name in the user's call, for messages.
    columns: the names of the series to pick, or None for all.
    missing: the user's codes for this input, as `Missing.parse` reads them.
    """
    if hasattr(data, "to_xarray"):
        data = _from_pandas(data, argument)
    names = variables_of(data) if isinstance(data, xr.Dataset) else []
    if names:
        tables = [_table(data[name], data, argument) for name in names]
        table = replace(join_tables(tables), title=argument)
    elif isinstance(data, xr.DataArray):
        table = _table(data, data, argument)
    else:
        raise TeleconnectError(
            f"`{argument}` is of type {type(data).__name__}, with no dated series. Give a "
            "DataArray or a Dataset with a time coordinate, or a pandas object indexed by date."
        )
    table = without_bookkeeping(table, PROGRESS)
    table = table.pick([] if columns is None else list(map(str, np.ravel(columns))))
    values = without_codes(table.values, table.names, argument, missing, PROGRESS)
    return replace(table, values=values)


def _from_pandas(data: Any, argument: str) -> xr.DataArray:
    """Convert a Series or a DataFrame to an array of (time, series), in its local time."""
    is_frame = data.ndim == 2
    not_numbers = TeleconnectError(
        f"`{argument}` has columns that are not numbers. Make its dates the index, as with "
        "`set_index`, and drop any text."
    )
    dtypes = data.dtypes if is_frame else [data.dtype]
    if any(dtype.kind in "Mm" for dtype in dtypes):  # pandas would turn dates into numbers
        raise not_numbers
    try:
        values = data.to_numpy(float, na_value=np.nan).reshape(len(data), -1)
    except (TypeError, ValueError):
        raise not_numbers from None
    dates = data.index.tz_localize(None) if getattr(data.index, "tz", None) else data.index
    names = data.columns if is_frame else [data.name or argument]
    coordinates = {"time": ("time", dates.to_numpy()), "series": list(map(str, names))}
    return xr.DataArray(values, coordinates, ("time", "series"))


def _table(array: xr.DataArray, parent: Any, argument: str) -> IndexTable:
    """Make a table from one array, which lies along time and at most one more dimension."""
    title = str(array.name or argument)
    times = Times.of(array, parent, title)
    others = [key for key in array.dims if key != times.dimension]
    across = [key for key in others if array.sizes[key] > 1]
    if not across and array.name is None:  # its only label is then the best name for its series
        across = others[:1]
    if len(across) > 1 or array.dtype.kind not in REAL_KINDS:
        raise TeleconnectError(
            f"`{argument}` has {array.dtype} values along {listing(array.dims)}. Give numbers "
            "along time and at most one more dimension, as by taking a mean over a region."
        )
    names = distinct(map(str, array[across[0]].values)) if across else [title]
    array = decoded(array)
    values = array.transpose(times.dimension, ...).values.reshape(len(times.order), -1)
    values = without_declared(values, array, parent, title)
    values = values[times.order].astype(float)
    return IndexTable(title, times.timeline, names, np.where(np.isfinite(values), values, np.nan))

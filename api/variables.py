"""xarray's variables, decoded or not, described for the CF rules."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from ..core.io.cf.declared import Declared, declared_by, default_fill, product_attributes
from ..core.io.cf.variables import LINKING_ATTRIBUTES, CFVariable
from ..core.time.calendars import GREGORIAN, Date, calendar_named, second_number
from .calls import PROGRESS

# Attributes that xarray moves to `encoding` once it has applied them.
_CODES = ("_FillValue", "missing_value")
_PACKING = ("scale_factor", "add_offset", "_Unsigned")
_EPOCH = Date(1970)
_SINCE_EPOCH = "seconds since 1970-01-01"


class XarrayVariable(CFVariable):
    """One of xarray's variables. Dates and durations that it has decoded become numbers again."""

    def __init__(self, key: Hashable, variable: xr.Variable) -> None:
        self.key = key
        self.variable = variable
        self.name = str(key)
        self.path = f"/{key}"
        self.dimensions = tuple(map(str, variable.dims))
        self.shape = variable.shape
        self._first_object = None
        if variable.dtype.kind == "O" and variable.size:
            self._first_object = variable[(slice(1),) * variable.ndim].values.flat[0]
        self.holds_dates = variable.dtype.kind == "M" or hasattr(self._first_object, "month")
        self.is_numeric = self.holds_dates or variable.dtype.kind in "iufm"

    @property
    def holds_periods(self) -> bool:
        """Whether its dates are pandas' periods. `numbers` gives their starts."""
        return hasattr(self._first_object, "start_time")

    @cached_property
    def attributes(self) -> dict[str, Any]:
        """Its attributes, with the links that xarray has moved and the units of `numbers`."""
        attributes = _plain({**_encoded(self.variable, LINKING_ATTRIBUTES), **self.variable.attrs})
        if self.holds_dates:
            calendar = getattr(self._first_object, "calendar", GREGORIAN)
            attributes.update(units=_SINCE_EPOCH, calendar=calendar)
        elif self.variable.dtype.kind == "m":
            attributes.update(units="days")
        return attributes

    @property
    def scaling(self) -> tuple[float, float]:
        """The scale and the offset that xarray has not applied."""
        return declared_by(self.attributes, "", "", None, (None, None)).any_scaling

    def numbers(self) -> np.ndarray:
        """Read it as float64: dates in seconds since 1970, and durations in days."""
        values = self.variable.values
        if self.holds_dates:
            return _seconds_since_epoch(values, calendar_named(self.attributes["calendar"]))
        if values.dtype.kind == "m":
            return np.asarray(values / np.timedelta64(1, "D"))
        scale, offset = self.scaling
        return np.asarray(values.astype(float) * scale + offset)

    def texts(self) -> list[str]:
        """Read it as text. xarray gives a classic NetCDF's characters as bytes."""
        values = self.variable.values.tolist()
        return [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values]


class NamedLog:
    """Passes on what the rules report about one input, each thing once, after its name."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._reported: set[str] = set()

    def _is_new(self, text: str) -> bool:
        is_new = bool(text) and text not in self._reported
        self._reported.add(text)
        return is_new

    def warn(self, text: str) -> None:
        """Warn of a doubt."""
        if self._is_new(text):
            PROGRESS.warn(f"'{self._name}': {text}")

    def record_missing(self, text: str) -> None:
        """Log values that are taken as missing."""
        if self._is_new(text):
            PROGRESS.log(f"'{self._name}': taken as missing: {text}.")

    def record_conversion(self, text: str) -> None:
        """Log how stored numbers become physical values."""
        if self._is_new(text):
            PROGRESS.log(f"'{self._name}': conversion: {text}.")


def companions(array: xr.DataArray, parent: Any) -> dict[Hashable, xr.Variable]:
    """Return an array's coordinates, and the other variables of its `parent` if it has one.

    parent: what the user gave. If that is a Dataset, it may hold bounds, leads and cell areas.
    """
    variables = dict(parent.variables) if isinstance(parent, xr.Dataset) else {}
    variables.pop(array.name, None)
    variables.update(array.coords.variables)
    return variables


def decoded(array: xr.DataArray) -> xr.DataArray:
    """Have xarray mask and unpack an array that was opened without. Others are returned as is."""
    if not {*_CODES, *_PACKING} & set(array.attrs):
        return array
    dataset = xr.decode_cf(
        xr.Dataset({"v": array.variable}),
        decode_times=False,
        decode_timedelta=False,
        decode_coords=False,
    )
    variable = dataset["v"].variable
    result = xr.DataArray(variable, array.coords, name=array.name)
    result.encoding = variable.encoding
    return result


def stored_dtype(array: xr.DataArray) -> np.dtype:
    """Return the type of the integers that a `decoded` array was stored as, or else its own."""
    in_file = np.dtype(array.encoding.get("dtype", array.dtype))
    return in_file if in_file.kind in "iu" else array.dtype


def declared_of(array: xr.DataArray, parent: Any) -> Declared:
    """Return what the file of a `decoded` array declared. Its `scaling` is what xarray applied."""
    dtype = stored_dtype(array)
    attributes = product_attributes(parent.attrs)
    attributes.update(_encoded(array.variable, _PACKING))
    for key, code in _encoded(array.variable, _CODES).items():
        # xarray has masked these, but may have missed a decimal code of another precision. Any
        # other value that equals a code came later, as from a file that is packed differently.
        may_remain = dtype.kind == "f" and np.all(code)
        attributes[key] = code if may_remain else np.nan
    attributes.update(array.attrs)
    path = str(array.encoding.get("source", ""))
    declared = declared_by(_plain(attributes), str(array.name or ""), path, None, (None, None))
    is_zarr = "chunks" in array.encoding
    return replace(
        declared,
        scaling=declared.stated_scaling,
        default_fill=None if is_zarr else default_fill(dtype, attributes, declared.unsigned),
    )


def _encoded(variable: xr.Variable, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: variable.encoding[key] for key in keys if variable.encoding.get(key) is not None}


def _plain(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """Turn numpy's numbers and arrays into Python's numbers and lists."""
    return {
        str(key): value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value
        for key, value in attributes.items()
    }


def _seconds_since_epoch(values: np.ndarray, calendar: str) -> np.ndarray:
    """Count whole seconds to dates of numpy, pandas, cftime or Python. A missing one gives NaN."""
    if values.dtype.kind == "M":
        rounded = (values + np.timedelta64(500, "ms")).astype("M8[s]")
        return np.where(np.isnat(rounded), np.nan, rounded.astype(np.int64))
    epoch = second_number(_EPOCH, calendar)
    seconds = [
        second_number(date_of(value), calendar) - epoch if value == value else np.nan
        for value in values.flat
    ]
    return np.array(seconds, float).reshape(values.shape)


def date_of(value: Any) -> Date:
    """Convert a date of pandas, cftime or Python, or the start of one of pandas' periods."""
    value = getattr(value, "start_time", value)
    if not hasattr(value, "hour"):
        return Date(value.year, value.month, value.day)
    second = 3600 * value.hour + 60 * value.minute + value.second
    return Date(value.year, value.month, value.day, second)

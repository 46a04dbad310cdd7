"""What a file declares about a variable's values, in one form for every format."""

from __future__ import annotations

import base64
import math
import os
import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

Scaling = tuple[float, float]  # a scale and an offset

# Attributes are named here as `_normalised` spells them.
_CODE_KEYS = (
    "fillvalue",
    "missingvalue",
    "missingvalues",
    "codemissingvalue",
    "nodata",
    "nodatavalue",
)
_VALUE_KEYS = {
    *_CODE_KEYS,
    *("validrange", "validmin", "validmax"),
    *("scalefactor", "addoffset", "unsigned"),
    *("flagvalues", "flagmeanings", "flagmasks"),
    *("units", "gribunit", "netcdfvarname"),
}
# What the NetCDF library leaves in places that were never written.
_DEFAULT_FILLS = {
    "int16": -32767,
    "uint16": 65535,
    "int32": -2147483647,
    "uint32": 4294967295,
    "int64": 2 - 2**63,
    "uint64": 2**64 - 2,
}
_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan)", re.I)
_RANGE_SEPARATOR = re.compile(r"(?<=\d)-|(?<=\d) - |\bto\b")
_NOT_IN_A_LIST = re.compile(r"[^\s,;{}\[\]()fdbsul]", re.I)  # the letters are CDL's suffixes
_BASE64_DOUBLE = re.compile(r"[A-Za-z0-9+/]{11}=")  # xarray's _FillValue in Zarr 3


@dataclass(frozen=True)
class Declared:
    """What the attributes of a variable say about its values.

    title: its name, and its long name in brackets.
    product: text that may name the product, such as the name of the file.
    codes: the stored numbers that mean missing.
    default_fill: the number that the NetCDF library leaves in unwritten places, if that applies.
    valid: the valid range. Files give it in stored units or in physical ones.
    flags: stored numbers, each with its meaning.
    scaling: a scale and an offset that are known not to have been applied yet.
    stated_scaling: those in the attributes, which a conversion may have applied already.
    unsigned: whether signed integers stand for unsigned ones.
    zero_in_doubt: whether its fill is 0, which may only be a library's default.
    grib_celsius: whether GDAL calls it °C, as it does every GRIB message in K.
    complete: whether it can hold no undeclared code.
    """

    title: str = ""
    units: str = ""
    product: str = ""
    codes: tuple[float, ...] = ()
    default_fill: float | None = None
    valid: tuple[float, float] | None = None
    flags: tuple[tuple[float, str], ...] = ()
    scaling: Scaling | None = None
    stated_scaling: Scaling | None = None
    unsigned: bool = False
    zero_in_doubt: bool = False
    grib_celsius: bool = False
    complete: bool = False

    @property
    def any_scaling(self) -> Scaling:
        """The scale and the offset from either source, or else 1 and 0."""
        return self.scaling or self.stated_scaling or (1.0, 0.0)


def declared_by(
    attributes: Mapping[str, object],
    name: str,
    path: str,
    nodata: float | None,
    scaling: tuple[float | None, float | None],
) -> Declared:
    """Read the attributes of the variable `name` in the file at `path`.

    nodata, scaling: the missing value, and the scale and the offset, that the library which
        opened the file has itself understood.
    """
    by_key = {_normalised(key): value for key, value in attributes.items()}
    codes = numbers_in([nodata, *(by_key.get(key) for key in _CODE_KEYS)])
    stated_scale = _first_number(by_key.get("scalefactor"))
    stated_offset = _first_number(by_key.get("addoffset"))
    return Declared(
        title=_title(name, _long_name(by_key)),
        units=_printable(by_key.get("units", "")),
        product=f"{by_key.get('shortname', '')} {os.path.basename(path)}",
        codes=tuple(dict.fromkeys(codes)),
        valid=_valid_range(by_key),
        flags=_flags(by_key),
        scaling=_library_scaling(*scaling, stated_scale, stated_offset),
        stated_scaling=_scaling(stated_scale, stated_offset),
        unsigned=str(by_key.get("unsigned")).lower() == "true",
    )


def default_fill(dtype: np.dtype, attributes: Mapping[str, object], unsigned: bool) -> float | None:
    """Return what a NetCDF holds in the unwritten places of integers that name no fill."""
    if "_FillValue" in attributes or unsigned:
        return None
    return _DEFAULT_FILLS.get(str(dtype))


def product_attributes(file_attributes: Mapping[str, object]) -> dict[str, object]:
    """Return those of a whole file's attributes that name its product."""
    return {key: value for key, value in file_attributes.items() if names_product(key)}


def names_product(key: str) -> bool:
    """Whether this attribute of a whole file names its product, as NASA's ShortName does."""
    return key.lower() in ("shortname", "short_name")


def is_relevant(key: str) -> bool:
    """Whether this attribute bears on how values are read."""
    return _normalised(key) in _VALUE_KEYS


def numbers_in(value: object) -> list[float]:
    """Return the numbers in an attribute of any type. Those written without a point stay `int`.

    >>> numbers_in("{0, 1e2}"), numbers_in("-99.9f"), numbers_in("0-100"), numbers_in("none")
    ([0, 100.0], [-99.9], [0, 100], [])
    """
    if isinstance(value, (tuple, list)):
        return [number for item in value for number in numbers_in(item)]
    if isinstance(value, str):
        return _numbers_in_text(value)
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return [value]
    return []


def _numbers_in_text(text: str) -> list[float]:
    if _BASE64_DOUBLE.fullmatch(text):
        return list(struct.unpack("<d", base64.b64decode(text)))
    text = _RANGE_SEPARATOR.sub(" ", text)
    if _NOT_IN_A_LIST.search(_NUMBER.sub("", text)):
        return []
    words = _NUMBER.findall(text)
    return [int(word) if word.lstrip("+-").isdigit() else float(word) for word in words]


def _first_number(value: object) -> float | None:
    numbers = numbers_in(value)
    return numbers[0] if numbers else None


@lru_cache(maxsize=4096)
def _normalised(key: str) -> str:
    """Spell _FillValue, fill_value and FillValue alike."""
    return re.sub(r"[_ ]", "", key.lower())


def _printable(text: object) -> str:
    """Drop the zeros that Fortran pads text with, and the carriage return of Windows."""
    return re.sub(r"[\x00-\x1f\x7f]+", " ", str(text)).strip()


def _long_name(by_key: Mapping[str, object]) -> str:
    """The long name, or else the standard name. cfgrib writes 'unknown' where there is none."""
    standard_name = _printable(by_key.get("standardname", "")).removeprefix("unknown")
    return _printable(by_key.get("longname", "")) or standard_name


def _title(name: str, long_name: str) -> str:
    if name and long_name and name != long_name:
        return f"{name} ({long_name})"
    return name if name else long_name


def _valid_range(by_key: Mapping[str, object]) -> tuple[float, float] | None:
    """Read valid_range, or else valid_min and valid_max, of which either may be absent."""
    ends = numbers_in(by_key.get("validrange"))
    if len(ends) != 2:
        low = _first_number(by_key.get("validmin"))
        high = _first_number(by_key.get("validmax"))
        ends = [-math.inf if low is None else low, math.inf if high is None else high]
    if not any(map(math.isfinite, ends)):
        return None
    return ends[0], ends[1]


def _flags(by_key: Mapping[str, object]) -> tuple[tuple[float, str], ...]:
    """Pair flag_values with flag_meanings. With flag_masks they are bits, and not values."""
    if "flagmasks" in by_key:
        return ()
    values = numbers_in(by_key.get("flagvalues"))
    meanings = re.findall(r"[^\s,{}()\[\]']+", str(by_key.get("flagmeanings", "")))
    if len(meanings) != len(values):
        meanings = [""] * len(values)
    return tuple(zip(values, meanings))


def _scaling(scale: float | None, offset: float | None) -> Scaling | None:
    """Return the pair, or None if it changes nothing or is not finite. A scale of 0 means 1."""
    pair = (float(scale or 1), float(offset or 0))
    if pair == (1, 0) or not all(map(math.isfinite, pair)):
        return None
    return pair


def _library_scaling(
    scale: float | None,
    offset: float | None,
    stated_scale: float | None,
    stated_offset: float | None,
) -> Scaling | None:
    """Return the library's scaling. If it found only one half, the attributes give the other."""
    if _scaling(scale, offset) is None:
        return None
    if not scale:
        scale = stated_scale
    if scale and offset is None:
        offset = stated_offset
    return _scaling(scale, offset)

"""The one rule for packing: how stored numbers become physical values."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from .declared import Declared
from .stack import Notes

_MODIS = re.compile(r"(?<![a-z])(?:M[OYC]D|VNP|VJ[12])(\d\d)|(?<![a-z])MODIS", re.I)
_FRACTION = re.compile(r"ndvi|(?<![a-z])evi2?(?![a-z])|reflectance", re.I)


class Packing(NamedTuple):
    """value = stored × scale + offset. `words` say so for the log."""

    scale: float = 1.0
    offset: float = 0.0
    words: str = ""

    @property
    def packed(self) -> bool:
        return (self.scale, self.offset) != (1.0, 0.0)


def packing_of(declared: Declared, notes: Notes) -> Packing:
    """As CF has it, except for the NASA products that use the same attributes in other ways."""
    scale, offset = declared.scaling or declared.stated_scaling or (1.0, 0.0)
    if (scale, offset) == (1, 0):
        return Packing()
    modis = _MODIS.search(declared.product)
    stated = declared.stated_scaling
    if modis and stated and math.isclose(stated[0], scale, rel_tol=1e-6):
        offset = stated[1]  # GDAL's HDF4 driver takes every offset for one to subtract
    if scale >= 10 and math.log10(scale) % 1 == 0:
        if modis or (scale >= 1000 and _FRACTION.search(f"{declared.title} {declared.units}")):
            words = f"{_plus(-offset)}divided by {scale:.7g}, as for MODIS land products"
            return Packing(1 / scale, -offset / scale, words)
        if scale == 10_000:
            notes.warn(
                "Its values are multiplied by their scale of 10000. MODIS land products mean to "
                "be divided by it: if this is one, put its name, such as MOD13A3, in the file's."
            )
    if modis and "04" <= (modis[1] or "") <= "08" and offset < 0:
        words = f"{_plus(-offset)}times {scale:.7g}, as for MODIS atmosphere products"
        return Packing(scale, -offset * scale, words)
    return Packing(scale, offset, f"times {scale:.7g}, {_plus(offset)}".rstrip(", "))


def _plus(offset: float) -> str:
    return f"{'plus' if offset > 0 else 'minus'} {abs(offset):.7g}, " if offset else ""


def still_packed(kinds: np.ndarray, declared: Declared, name: str) -> bool:
    """For decimals whose scale is only in metadata, which tools copy whether or not they unpack.

    `kinds` are the different values in a sample.
    """
    scale, offset = declared.stated_scaling or (1.0, 0.0)
    if (kinds % 1).any():
        return False
    if kinds.any() and scale % 1 == 0 and not ((kinds - offset) % scale).any():
        raise TeleconnectError(
            f"'{name}' has a scale of {scale:g} and an offset of {offset:g} in its metadata, and "
            "its values do not show whether they were applied. Use the file that it was made "
            "from, or remove scale_factor and add_offset from its metadata."
        )
    return True


def stored_type(gdal_type: int, name: str) -> np.dtype:
    if gdal.DataTypeIsComplex(gdal_type):
        raise TeleconnectError(f"'{name}' holds complex numbers. Convert it to real ones first.")
    return np.dtype(gdal.GetDataTypeName(gdal_type).lower().replace("byte", "uint8"))

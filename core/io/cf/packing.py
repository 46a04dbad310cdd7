"""How stored numbers become physical values."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from .declared import Declared
from .variables import ReadingLog

# The group is the product's number, as 13 in MOD13A3.
_MODIS = re.compile(r"(?<![a-z])(?:M[OYC]D|VNP|VJ[12])(\d\d)|(?<![a-z])MODIS", re.I)
_MODIS_ATMOSPHERE = ("04", "05", "06", "07", "08")
_FRACTION = re.compile(r"ndvi|(?<![a-z])evi2?(?![a-z])|reflectance", re.I)


class Packing(NamedTuple):
    """The line value = stored × scale + offset, and its `description` for the log."""

    scale: float = 1.0
    offset: float = 0.0
    description: str = ""

    @property
    def packed(self) -> bool:
        """Whether the values differ from the stored numbers."""
        return (self.scale, self.offset) != (1.0, 0.0)

    def unpack(self, stored: float) -> float:
        """Return the physical value of a stored number."""
        return stored * self.scale + self.offset

    def pack(self, value: float) -> float:
        """Return the stored number of a physical value, not rounded."""
        return (value - self.offset) / self.scale


def packing_of(declared: Declared, log: ReadingLog) -> Packing:
    """Read the scale and the offset as CF does, except in NASA products that mean other things.

    CF                   stored × scale + offset
    MODIS land           (stored - offset) / scale
    MODIS atmosphere     (stored - offset) × scale
    """
    scale, offset = declared.any_scaling
    if (scale, offset) == (1, 0):
        return Packing()
    modis = _MODIS.search(declared.product)
    stated = declared.stated_scaling
    if modis and stated and math.isclose(stated[0], scale, rel_tol=1e-6):
        offset = stated[1]  # GDAL's HDF4 driver takes every offset for one to subtract
    if scale >= 10 and math.log10(scale) % 1 == 0:
        is_fraction = _FRACTION.search(f"{declared.title} {declared.units}")
        if modis or (scale >= 1000 and is_fraction):
            words = f"{_addition(-offset)}divided by {scale:.7g}, as for MODIS land products"
            return Packing(1 / scale, -offset / scale, words)
        if scale == 10_000:
            log.warn(
                "Its values are multiplied by their scale of 10000. MODIS land products mean to "
                "be divided by it: if this is one, put its name, such as MOD13A3, in the file's."
            )
    if modis and modis[1] in _MODIS_ATMOSPHERE and offset < 0:
        words = f"{_addition(-offset)}times {scale:.7g}, as for MODIS atmosphere products"
        return Packing(scale, -offset * scale, words)
    return Packing(scale, offset, f"times {scale:.7g}, {_addition(offset)}".rstrip(", "))


def _addition(offset: float) -> str:
    """Word an offset as 'plus 3, ' or 'minus 3, '. An offset of 0 has no words."""
    if not offset:
        return ""
    operation = "plus" if offset > 0 else "minus"
    return f"{operation} {abs(offset):.7g}, "


def still_packed(distinct: np.ndarray, declared: Declared, name: str) -> bool:
    """Whether floats whose scale is only in their metadata have yet to be unpacked.

    Tools copy those attributes whether or not they unpack. Packed numbers are whole, so decimals
    among the `distinct` values of a sample show that they did. Whole numbers that could also be
    the result of unpacking are refused.
    """
    if (distinct % 1).any():
        return False
    scale, offset = declared.stated_scaling or (1.0, 0.0)
    if distinct.any() and scale % 1 == 0 and not ((distinct - offset) % scale).any():
        raise TeleconnectError(
            f"'{name}' has a scale of {scale:g} and an offset of {offset:g} in its metadata, and "
            "its values do not show whether they were applied. Use the file that it was made "
            "from, or remove scale_factor and add_offset from its metadata."
        )
    return True

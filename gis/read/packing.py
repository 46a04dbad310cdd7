"""Stored numbers as physical values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.formats.fills import HUGE, are_fills

UNDECLARED_CODE = -9999.0


@dataclass(frozen=True)
class Packing:
    """`codes` and `valid` are in stored units; `excluded` ranges are physical."""

    codes: tuple[float, ...] = ()
    scale: float = 1.0
    offset: float = 0.0
    valid: tuple[float, float] | None = None
    excluded: tuple[tuple[float, float], ...] = ()

    @property
    def packed(self) -> bool:
        return (self.scale, self.offset) != (1.0, 0.0)

    def precision(self, stored: np.dtype) -> type:
        """float32 where it holds every value exactly."""
        return np.float32 if np.can_cast(stored, np.float32) and not self.packed else np.float64

    def unpack(
        self, stored: np.ndarray, dtype: type, ordinary: Callable[[], bool] = bool
    ) -> np.ndarray:
        """NaN where missing, which is tested before scaling. `stored` may be overwritten.

        `ordinary` is `is_ordinary` for the file. It is asked only when a huge value turns up.
        """
        values: np.ndarray = stored.astype(dtype, copy=not stored.flags.writeable)
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        with np.errstate(over="ignore"):
            codes = np.array(self.codes).astype(stored.dtype if stored.dtype.kind == "f" else float)
        for code in codes[(codes >= low) & (codes <= high)]:
            np.copyto(values, np.nan, where=values == code)
        least, most = self.valid or (-np.inf, np.inf)
        if low < least or high > most:
            np.copyto(values, np.nan, where=(values < least) | (values > most))
        if low < -HUGE or high > HUGE:
            np.copyto(values, np.nan, where=are_fills(values))
            if (huge := np.abs(values) > HUGE).any() and ordinary():
                values[huge] = np.nan
        if self.packed:
            values *= self.scale
            values += self.offset
        for first, last in self.excluded:
            slack = 1e-7 * abs(first) if first == last else 0  # QGIS holds them as float64
            np.copyto(values, np.nan, where=(values >= first - slack) & (values <= last + slack))
        return values


def declared_codes(codes: Iterable[object]) -> tuple[float, ...]:
    """The numbers among them; -9999 if a file declares none."""
    numbers = tuple(float(code) for code in codes if isinstance(code, (int, float)))
    return numbers or (UNDECLARED_CODE,)


def as_sequence(value: object) -> Sequence[object]:
    return value if isinstance(value, (tuple, list)) else [value]


def stored_type(gdal_type: int, name: str) -> np.dtype:
    if gdal.DataTypeIsComplex(gdal_type):
        raise TeleconnectError(f"'{name}' holds complex numbers. Convert it to real ones first.")
    return np.dtype(gdal.GetDataTypeName(gdal_type).lower().replace("byte", "uint8"))


def sampled_dates(count: int) -> list[int]:
    """Those on which a file's values are judged, whatever part of it is read."""
    return sorted({0, count // 2, count - 1})

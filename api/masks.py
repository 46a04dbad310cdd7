"""What the rules have decided about an array's values, in a small form that Dask can send."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.io import fills
from ..core.io.cf.packing import Packing
from ..core.io.cf.stored import Range
from ..core.io.cf.valid_range import range_for_decimals


@dataclass(frozen=True)
class Mask:
    """Removes missing values from any window of an array that xarray has unpacked.

    The rules speak of stored numbers, so each window is packed again to be compared with them.

    applied: the packing that xarray applied.
    intended: the packing that the file means. It differs for some MODIS products.
    integers: whether the stored numbers are whole.
    codes, valid: in stored units.
    user_codes: as physical values. They count even where no stored number could give them.
    any_huge: whether every huge value is missing, and not only the customary fills.
    unconfirmed_dates: if `valid` has not been tried on all of an array of decimals, the number of
        its dates. Each window then keeps its own rare values just outside the range.
    """

    applied: Packing
    intended: Packing
    integers: bool
    codes: tuple[float, ...] = ()
    valid: Range | None = None
    user_codes: tuple[float, ...] = ()
    any_huge: bool = False
    unconfirmed_dates: int = 0

    @property
    def rescales(self) -> bool:
        """Whether xarray's values are not those that the file means."""
        applied = self.applied
        return (applied.scale, applied.offset) != (self.intended.scale, self.intended.offset)

    def repacked(self, window: np.ndarray) -> np.ndarray:
        """Return the stored numbers as floats. They may be the window itself: never change them."""
        if not self.applied.packed:
            return window.astype(float_type(window), copy=False)
        stored = np.array(window, np.float64)
        stored -= self.applied.offset
        stored /= self.applied.scale
        if self.integers:
            return np.rint(stored, out=stored)
        nearest = np.rint(stored)  # codes are whole as a rule, and must come back exactly
        return np.where(np.isclose(stored, nearest, rtol=1e-6, atol=0), nearest, stored)

    def stored(self, window: np.ndarray) -> np.ndarray:
        """Return the stored numbers, with NaN where they are missing."""
        stored = self.repacked(window)
        return with_nan(stored, self._is_missing(window, stored))

    def __call__(self, window: np.ndarray) -> np.ndarray:
        """Return the physical values, with NaN where they are missing."""
        stored = self.repacked(window)
        values = stored * self.intended.scale + self.intended.offset if self.rescales else window
        values = values.astype(float_type(window), copy=False)
        return with_nan(values, self._is_missing(window, stored))

    def _is_missing(self, window: np.ndarray, stored: np.ndarray) -> np.ndarray:
        missing = np.abs(stored) > fills.HUGE
        if missing.any() and not self.any_huge:
            missing = fills.are_fills(stored)
        for code in self.codes:
            missing |= stored == code
        for code in self.user_codes:
            missing |= window == code
        if self.valid is not None:
            least, most = self.valid
            if self.unconfirmed_dates:
                rest = with_nan(stored, missing)
                widened = range_for_decimals(self.valid, [rest], self.unconfirmed_dates)
                least, most = widened or self.valid
            missing |= (stored < least) | (stored > most)
        return missing


def float_type(values: Any) -> np.dtype:
    """Return the smallest type of float that holds an array's values."""
    return np.promote_types(values.dtype, np.float32)


def with_nan(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Return floats with NaN where `missing`. They are copied only if any are."""
    if not missing.any():
        return values
    return np.where(missing, values.dtype.type(np.nan), values)

"""A variable's numbers as the file stores them, and the type that they are stored in."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ...runtime.progress import SILENT, Progress

Range = tuple[float, float]  # the lowest and the highest

_SMALLEST_CODE = 1e-30  # nearer to 0 than this, single precision may round a code to 0


class Stored(NamedTuple):
    """The bands of a file that share their attributes, and a way to read them.

    name: of the file, for messages.
    read: takes bands, rows and columns, and returns their stored numbers in that shape.
    bands: the numbers of these bands in the file.
    shape: (rows, columns).
    chunk_dates, chunk_shape: the dates, and the (rows, columns), in one chunk of the file.
    read_chunks: yields all the stored numbers, for a reader that does so better than map by map.
    """

    name: str
    read: Callable[[np.ndarray, slice, slice], np.ndarray]
    bands: np.ndarray
    shape: tuple[int, int]
    dtype: np.dtype
    chunk_dates: int
    chunk_shape: tuple[int, int] = (1, 1)
    progress: Progress = SILENT
    read_chunks: Callable[[], Iterable[np.ndarray]] | None = None

    def whole_maps(self, positions: Iterable[int]) -> np.ndarray:
        """Read the maps at these positions among `bands`, each once and in the file's order."""
        rows, columns = self.shape
        bands = self.bands[sorted(set(positions))]
        return self.read(bands, slice(0, rows), slice(0, columns))


class StoredType(NamedTuple):
    """The type of the stored numbers, which attributes need not share.

    unsigned: whether the variable is marked _Unsigned.
    wrap: what to add to negative values to make them unsigned; 0 if nothing.
    """

    dtype: np.dtype
    unsigned: bool
    wrap: int

    @classmethod
    def of(cls, dtype: np.dtype, unsigned: bool) -> StoredType:
        """Describe a type. Signed integers that are marked as unsigned wrap at 2 ** bits."""
        wraps = unsigned and dtype.kind == "i"
        return cls(dtype, unsigned, 2 ** (8 * dtype.itemsize) if wraps else 0)

    @property
    def is_float(self) -> bool:
        """Whether it can hold decimals."""
        return self.dtype.kind == "f"

    def unwrapped(self, number: float) -> float:
        """Return the unsigned number that an attribute stands for, if the variable is unsigned.

        >>> StoredType.of(np.dtype("int8"), unsigned=True).unwrapped(-6)
        250
        """
        span = self.wrap if self.wrap else 2 ** (8 * self.dtype.itemsize)
        if self.unsigned and -span / 2 <= number < 0:
            return number + span
        return number

    def as_stored(self, codes: Iterable[float]) -> list[float]:
        """Return the stored numbers that these codes may stand for.

        An attribute may have another precision than its variable, and -99.9 is a different number
        in each. So for floats each code also counts as it is in single precision.
        """
        if not self.is_float:
            return [float(self.unwrapped(code)) for code in codes if code % 1 == 0]
        numbers = set()
        with np.errstate(over="ignore"):
            for code in codes:
                numbers.add(float(self.dtype.type(code)))
                single = np.float32(code)
                if _SMALLEST_CODE < abs(single) < np.inf:
                    numbers.add(float(self.dtype.type(single)))
                    numbers.add(float(self.dtype.type(float(str(single)))))
        return [number for number in numbers if not math.isnan(number)]


def value_range(values: np.ndarray) -> Range:
    """Return the lowest and the highest value, passing over NaN."""
    return float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))

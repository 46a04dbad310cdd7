"""A block of a series, as it is kept for many passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .blocks import Block, Centred
from .linalg import safe_divide
from .workspace import Fetch

_MOST_BITS = 30  # columns between 1e-9 and 1e9 long are stored as they are


class Stored(NamedTuple):
    """One block of a series: the columns in `span`, with the series' arrays cut to them.

    `values` is float32 (dates, columns), centred. Its gaps hold the values that the series filled
    in, or else zero.
    """

    span: slice
    values: np.ndarray
    packed_gaps: Fetch | None
    cells: np.ndarray
    scales: np.ndarray
    squares: np.ndarray

    def unit(self) -> np.ndarray:
        """The columns at unit length, whose products are correlations."""
        return self.values * safe_divide(np.ones(1), np.sqrt(self.squares), 0.0).astype(np.float32)

    def unit_runs(self, width: int) -> list[tuple[slice, np.ndarray]]:
        """`unit` in runs of at most `width` columns, each with its span in the series."""
        unit, (first, end) = self.unit(), (self.span.start, self.span.stop)
        starts = range(first, end, width)
        return [
            (slice(at, min(at + width, end)), unit[:, at - first :][:, :width]) for at in starts
        ]

    def gaps(self) -> np.ndarray | None:
        """A flag for each value; None if the block has no gaps."""
        if self.packed_gaps is None:
            return None
        return np.unpackbits(self.packed_gaps(), axis=0, count=len(self.values)).view(bool)

    def with_gaps(self) -> Block:
        """The stored values in float64, with NaN put back."""
        gaps, values = self.gaps(), self.values.astype(np.float64)
        return Block(self.cells, values if gaps is None else np.where(gaps, np.nan, values), gaps)

    def whole(self) -> Block:
        """The stored values in float64, with the filled ones as if they had been observed."""
        return Block(self.cells, self.values.astype(np.float64), None)

    def among(self, columns: np.ndarray) -> tuple[slice, np.ndarray]:
        """Which of the series' rising `columns` lie in this block, and their float64 values."""
        first, last = np.searchsorted(columns, (self.span.start, self.span.stop))
        values = self.values.take(columns[first:last] - self.span.start, axis=1)
        return slice(first, last), values.astype(np.float64)


class Outline(NamedTuple):
    """All of a `Kept` block that a series must know, wherever the block lies."""

    cells: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    has_gaps: bool


class Kept(NamedTuple):
    """The arrays of a `Stored` block, with any that are kept `beside` them to fill its gaps."""

    values: np.ndarray
    packed_gaps: np.ndarray | None
    cells: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    beside: Sequence[np.ndarray] = ()

    @classmethod
    def of(cls, block: Centred) -> Kept:
        """In single precision."""
        cells, values, gaps, squares = block
        exponents = np.frexp(squares)[1] // 2  # dividing by a power of two changes no digit
        scales = np.ldexp(1.0, np.where(np.abs(exponents) > _MOST_BITS, exponents, 0))
        single = (values if (scales == 1).all() else values / scales).astype(np.float32, order="C")
        packed = None if gaps is None else np.packbits(gaps, 0)
        return cls(single, packed, cells, scales, squares / scales**2)

    def outline(self) -> Outline:
        """Without the values."""
        return Outline(self.cells, self.scales, self.squares, self.packed_gaps is not None)

    def at(self, span: slice) -> Stored:
        """As these columns of a series."""
        gaps = None if self.packed_gaps is None else self.packed_gaps.view
        return Stored(span, self.values, gaps, self.cells, self.scales, self.squares)

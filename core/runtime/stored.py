"""The forms of a series' block: packed for storage, and as a method sees it on a pass."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from .blocks import Block, Centred
from .linalg import safe_divide
from .workspace import Fetch

STORED_VALUE_BYTES = 4  # float32
# Columns whose length is within this power of two of 1 (about 1e-9 to 1e9) are stored unscaled.
_LARGEST_UNSCALED_EXPONENT = 30


class Stored(NamedTuple):
    """One block of a series, as a method sees it.

    span: the series' columns that it holds.
    values: float32 (dates, columns), centred and divided by `scales`. The gaps hold the values
        that the series filled in, or else zero.
    packed_gaps: fetches the gaps' flags, eight dates to a byte; None if the block has no gaps.
    cells, scales, squares: the series' arrays of those names, cut to `span`.
    """

    span: slice
    values: np.ndarray
    packed_gaps: Fetch | None
    cells: np.ndarray
    scales: np.ndarray
    squares: np.ndarray

    def unit_columns(self) -> np.ndarray:
        """The columns scaled to unit length, so that their dot products are correlations."""
        inverse_lengths = safe_divide(np.ones(1), np.sqrt(self.squares), 0.0)
        return self.values * inverse_lengths.astype(np.float32)

    def unit_chunks(self, width: int) -> list[tuple[slice, np.ndarray]]:
        """The `unit_columns` in chunks of at most `width`, each with its span in the series."""
        unit = self.unit_columns()
        chunks = []
        for start in range(self.span.start, self.span.stop, width):
            span = slice(start, min(start + width, self.span.stop))
            offset = start - self.span.start
            chunks.append((span, unit[:, offset : offset + width]))
        return chunks

    def gaps(self) -> np.ndarray | None:
        """Flags the values that were not observed, (dates, columns); None if all were."""
        if self.packed_gaps is None:
            return None
        return np.unpackbits(self.packed_gaps(), axis=0, count=len(self.values)).view(bool)

    def with_gaps(self) -> Block:
        """The stored values in float64, with NaN put back in the gaps."""
        gaps = self.gaps()
        values = self.values.astype(np.float64)
        if gaps is not None:
            values = np.where(gaps, np.nan, values)
        return Block(self.cells, values, gaps)

    def as_observed(self) -> Block:
        """The stored values in float64, with the filled ones as if they had been observed."""
        return Block(self.cells, self.values.astype(np.float64), None)

    def select_columns(self, columns: np.ndarray) -> tuple[slice, np.ndarray]:
        """Pick those of a series' ascending `columns` that lie in this block.

        Returns the slice of `columns` that they are, and their values in float64.
        """
        first, end = np.searchsorted(columns, (self.span.start, self.span.stop))
        values = self.values.take(columns[first:end] - self.span.start, axis=1)
        return slice(first, end), values.astype(np.float64)


class Layout(NamedTuple):
    """All that is known of some consecutive blocks without fetching their values.

    cells, scales, squares: one entry for each column; see `Series`.
    widths: each block's number of columns.
    has_gaps: whether each block may have gaps.
    """

    cells: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    widths: list[int]
    has_gaps: list[bool]

    @classmethod
    def concatenate(cls, layouts: Sequence[Layout]) -> Layout:
        """The layout of the blocks of all these `layouts`, one after another."""
        return cls(
            cells=np.concatenate([layout.cells for layout in layouts]),
            scales=np.concatenate([layout.scales for layout in layouts]),
            squares=np.concatenate([layout.squares for layout in layouts]),
            widths=[width for layout in layouts for width in layout.widths],
            has_gaps=[flag for layout in layouts for flag in layout.has_gaps],
        )

    def spans(self) -> list[slice]:
        """The columns of each block."""
        ends = accumulate(self.widths)
        return [slice(end - width, end) for end, width in zip(ends, self.widths)]


class PackedBlock(NamedTuple):
    """A block as it goes into a store. Its arrays are those of `Stored`.

    fill_arrays: what is stored with it for filling its gaps.
    """

    values: np.ndarray
    packed_gaps: np.ndarray | None
    cells: np.ndarray
    scales: np.ndarray
    squares: np.ndarray
    fill_arrays: Sequence[np.ndarray] = ()

    @classmethod
    def of(cls, block: Centred, fill_arrays: Sequence[np.ndarray] = ()) -> PackedBlock:
        """Convert a block to float32, and its gaps to bits.

        A column so large or small that float32 could not hold its products is first divided by a
        power of two near its length, which changes none of its binary digits.
        """
        _, square_exponents = np.frexp(block.squares)
        length_exponents = square_exponents // 2
        extreme = np.abs(length_exponents) > _LARGEST_UNSCALED_EXPONENT
        scales = np.ldexp(1.0, np.where(extreme, length_exponents, 0))
        scaled = block.values / scales if extreme.any() else block.values
        return cls(
            values=scaled.astype(np.float32, order="C"),
            packed_gaps=None if block.gaps is None else np.packbits(block.gaps, axis=0),
            cells=block.cells,
            scales=scales,
            squares=block.squares / scales**2,
            fill_arrays=fill_arrays,
        )

    def layout(self) -> Layout:
        """Describe the block without its values."""
        has_gaps = self.packed_gaps is not None
        return Layout(self.cells, self.scales, self.squares, [len(self.cells)], [has_gaps])

    def at(self, span: slice) -> Stored:
        """The block as a method sees it, when it holds this `span` of a series' columns."""
        fetch_gaps = None if self.packed_gaps is None else self.packed_gaps.view
        return Stored(span, self.values, fetch_gaps, self.cells, self.scales, self.squares)

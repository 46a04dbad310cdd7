"""Levels as sets of dates, packed with one bit for each date into 64-bit words.

The dates that two sets share are then a bitwise and, and their number is a count of bits.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

DATES_PER_WORD = 64
_QUARTERS_PER_WORD = 4  # of 16 bits each


class DateSets(NamedTuple):
    """The dates on which each cell is at +1, those at -1, and those on which it has any level.

    Each is (words, cells), of uint64.
    """

    rise: np.ndarray
    drop: np.ndarray
    valid: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> DateSets:
        """Pack `levels`, (dates, cells), which have NaN in gaps."""
        rise = _pack(levels == 1)
        drop = _pack(levels == -1)
        valid = _pack(~np.isnan(levels))
        return cls(rise, drop, valid)

    def levels(self, date_count: int) -> np.ndarray:
        """The inverse of `of`, for a record of so many dates.

        >>> DateSets.of(np.array([[1.0], [np.nan], [0], [-1]])).levels(4).ravel().tolist()
        [1.0, nan, 0.0, -1.0]
        """
        rise, drop, valid = (_unpack(words, date_count) for words in self)
        levels = rise.astype(np.float32) - drop
        return np.where(valid, levels, np.nan)

    def at(self, level: int) -> np.ndarray:
        """The dates at a `level` of +1 or -1. Level 0 is never part of a pattern."""
        return self.rise if level > 0 else self.drop

    def columns(self, span: slice) -> DateSets:
        """The sets of a run of cells."""
        return DateSets(*(words[:, span] for words in self))

    def reordered(self, rows: np.ndarray) -> DateSets:
        """The sets with their dates in each of several other orders, (words, orders, cells).

        rows: (orders, dates), the row from which each date takes its level; -1 makes a gap.
        """
        words_last = np.array(self).transpose(0, 2, 1).copy()  # (3, cells, words)
        flags = np.unpackbits(words_last.view(np.uint8), axis=2)
        flags = np.pad(flags, ((0, 0), (0, 0), (0, 1)))  # a last date in no set, for row -1
        padding = -rows.shape[1] % DATES_PER_WORD
        rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=-1)
        flags = flags.take(rows, axis=2)  # (3, cells, orders, dates)
        words = np.packbits(flags, axis=3).view(np.uint64)
        return DateSets(*words.transpose(0, 3, 2, 1).copy())


def _pack(flags: np.ndarray) -> np.ndarray:
    """Flags, (dates, cells), as (words, cells)."""
    date_count, cell_count = flags.shape
    padding = -date_count % DATES_PER_WORD
    padded = np.zeros((cell_count, date_count + padding), bool)
    padded[:, :date_count] = flags.T
    words = np.packbits(padded, axis=1).view(np.uint64)
    return np.ascontiguousarray(words.T)


def _unpack(words: np.ndarray, date_count: int) -> np.ndarray:
    """Words, (words, cells), as 0 or 1 for each date, (dates, cells)."""
    bytes_by_cell = words.T.copy().view(np.uint8)
    flags = np.unpackbits(bytes_by_cell, axis=1)
    return flags[:, :date_count].T


def _bit_count_table() -> np.ndarray:
    """How many bits are set in each number of 16 bits."""
    numbers = np.arange(2**16, dtype=np.uint16)
    bits = np.unpackbits(numbers.view(np.uint8)).reshape(-1, 16)
    return bits.sum(axis=1, dtype=np.uint8)


_BIT_COUNTS = _bit_count_table()


def count_dates(words: np.ndarray) -> np.ndarray:
    """The number of dates in each set. The words are along the first axis, which is summed."""
    if hasattr(np, "bitwise_count"):  # numpy 2
        return np.bitwise_count(words).sum(axis=0, dtype=np.int64)
    quarters = np.ascontiguousarray(words).view(np.uint16)
    counts = _BIT_COUNTS[quarters].sum(axis=0, dtype=np.int64)
    by_set = counts.reshape(*words.shape[1:], _QUARTERS_PER_WORD)
    return by_set.sum(axis=-1)

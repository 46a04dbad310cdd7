"""Spotting a classic NetCDF file that is cut short. Its library would read zeros in silence."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from ...core.errors import TeleconnectError

# By type number: byte, char, short, int, float, double, ubyte, ushort, uint, int64 and uint64.
_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))
_WORD_BYTES = 4  # tags and types have this size, and all else is padded to it
_STREAMING = 2**32 - 1  # in place of a number of records that is not known


def refuse_if_cut_short(path: str) -> None:
    """Refuse a classic NetCDF that is shorter than its header says.

    Call it after the library has accepted the header, which is not checked here.
    """
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        magic = file.read(4)
        if magic[:3] != b"CDF":
            return
        needed = _Header(file, version=magic[3]).data_end()
    size = os.path.getsize(path)
    if size < needed:
        raise TeleconnectError(
            f"'{path}' is cut short: it has {size:,} of {needed:,} bytes. Copy or download it "
            "again."
        )


class _Extent(NamedTuple):
    """A variable's place in bytes. Along the unlimited dimension, it is its first record's."""

    start: int
    size: int
    has_records: bool


def _padded(size: int) -> int:
    return size + -size % _WORD_BYTES


class _Header:
    """Reads a header of version 1, 2 or 5, from just after its first four bytes."""

    def __init__(self, file: BinaryIO, version: int) -> None:
        self._file = file
        self._count_bytes = 8 if version == 5 else 4
        self._offset_bytes = 4 if version == 1 else 8

    def data_end(self) -> int:
        """Return the position just after the last value of any variable."""
        record_count = self._count()
        dimension_lengths = [self._count() for _ in self._named_items()]
        self._skip_attributes()
        variables = [self._variable(dimension_lengths) for _ in self._named_items()]
        recorded = [variable for variable in variables if variable.has_records]
        ends = [
            variable.start + variable.size for variable in variables if not variable.has_records
        ]
        if recorded and 0 < record_count < _STREAMING:
            record_bytes = sum(_padded(variable.size) for variable in recorded)
            if len(recorded) == 1:  # a lone variable's records are not padded
                record_bytes = recorded[0].size
            to_last_record = (record_count - 1) * record_bytes
            ends += [variable.start + to_last_record + variable.size for variable in recorded]
        return max(ends, default=0)

    def _variable(self, dimension_lengths: list[int]) -> _Extent:
        """Read a variable's entry, after its name. The unlimited dimension has a length of 0."""
        dimension_count = self._count()
        shape = [dimension_lengths[self._count()] for _ in range(dimension_count)]
        self._skip_attributes()
        size = self._type_bytes() * math.prod(filter(None, shape))
        self._count()  # the header's own figure for the size
        start = self._integer(self._offset_bytes)
        return _Extent(start, size, has_records=0 in shape)

    def _integer(self, size: int) -> int:
        return int.from_bytes(self._file.read(size), "big")

    def _count(self) -> int:
        return self._integer(self._count_bytes)

    def _type_bytes(self) -> int:
        return _TYPE_BYTES.get(self._integer(_WORD_BYTES), 1)

    def _skip_array(self, item_bytes: int) -> None:
        """Pass over a count, and that many items."""
        self._file.seek(_padded(self._count() * item_bytes), os.SEEK_CUR)

    def _named_items(self) -> Iterator[None]:
        """Go through a list, and stop after the name of each item for the caller to read it."""
        self._integer(_WORD_BYTES)  # the tag that says what the list holds
        for _ in range(self._count()):
            self._skip_array(item_bytes=1)
            yield

    def _skip_attributes(self) -> None:
        for _ in self._named_items():
            self._skip_array(self._type_bytes())

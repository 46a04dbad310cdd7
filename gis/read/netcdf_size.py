"""Spotting a classic NetCDF file that is cut short. Its library would read zeros in silence."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import BinaryIO

from ...core.errors import TeleconnectError

_TYPE_BYTES = dict(enumerate((1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8), 1))


def require_whole(path: str) -> None:
    """Call it after the library has accepted the header."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        magic = file.read(4)
        needed = _Header(file, magic[3]).data_end() if magic[:3] == b"CDF" else 0
    if (size := os.path.getsize(path)) < needed:
        raise TeleconnectError(
            f"'{path}' is cut short: it has {size:,} of {needed:,} bytes. Copy or download it "
            "again."
        )


class _Header:
    def __init__(self, file: BinaryIO, version: int) -> None:
        self._file = file
        self._count_bytes, self._offset_bytes = (
            (8 if version == 5 else 4),
            (4 if version == 1 else 8),
        )

    def _number(self, size: int = 0) -> int:
        return int.from_bytes(self._file.read(size or self._count_bytes), "big")

    def _skip(self, item_bytes: int = 1) -> None:
        """A count and that many items, padded to four bytes."""
        size = self._number() * item_bytes
        self._file.seek(size + -size % 4, os.SEEK_CUR)

    def _named_items(self) -> Iterator[None]:
        self._number(4)
        for _ in range(self._number()):
            self._skip()
            yield

    def _skip_attributes(self) -> None:
        for _ in self._named_items():
            self._skip(_TYPE_BYTES.get(self._number(4), 1))

    def data_end(self) -> int:
        records = self._number()
        lengths = [self._number() for _ in self._named_items()]
        self._skip_attributes()
        ends, per_record = [0], []
        for _ in self._named_items():
            shape = [lengths[self._number()] for _ in range(self._number())]
            self._skip_attributes()
            size = _TYPE_BYTES.get(self._number(4), 1) * math.prod(filter(None, shape))
            self._number()
            start = self._number(self._offset_bytes)
            if 0 in shape:  # it runs along the unlimited dimension
                per_record.append((start, size))
            else:
                ends.append(start + size)
        stride = sum(size + (-size % 4 if len(per_record) > 1 else 0) for _, size in per_record)
        if 0 < records < 2**32 - 1:
            ends += [start + (records - 1) * stride + size for start, size in per_record]
        return max(ends)

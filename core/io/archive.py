"""Files of plain arrays: a ZIP of header.json and .npy members, which numpy.load also opens."""

from __future__ import annotations

import json
import math
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, Literal, NamedTuple

import numpy as np
from numpy.lib import format as npy

from ..errors import TeleconnectError

_READ_BYTES = 2**22  # about how much of an array is read at once, when only some rows are needed


class Streamed(NamedTuple):
    """An array too large for memory, whose `rows` come as consecutive chunks to be written."""

    shape: tuple[int, ...]
    dtype: type
    rows: Iterable[np.ndarray]


class _OpenArray(NamedTuple):
    """An array of an archive, whose `member` is about to read the first value."""

    member: IO[bytes]
    shape: tuple[int, ...]
    dtype: np.dtype


def _write_members(
    path: str,
    mode: Literal["w", "a"],
    header_name: str,
    header: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray | Streamed],
) -> None:
    """Write or append a JSON header, and a .npy member for each array."""
    with zipfile.ZipFile(path, mode) as archive:
        archive.writestr(zipfile.ZipInfo(f"{header_name}.json"), json.dumps(header, indent=1))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_array(member, array)


def _write_array(member: IO[bytes], array: np.ndarray | Streamed) -> None:
    descriptor = npy.dtype_to_descr(np.dtype(array.dtype))
    layout = {"descr": descriptor, "fortran_order": False, "shape": array.shape}
    npy.write_array_header_1_0(member, layout)
    chunks = array.rows if isinstance(array, Streamed) else [array]
    for chunk in chunks:
        member.write(chunk.astype(array.dtype, copy=False).tobytes())


@dataclass(frozen=True)
class Format:
    """One kind of archive, such as a file of saved modes.

    name: identifies the kind, in the header and in messages.
    version: the one that is written, and the newest that can be read.
    remedy: a sentence that tells the user how to get a good file.
    """

    name: str
    version: int
    remedy: str

    def write(
        self, path: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray | Streamed]
    ) -> None:
        """Store the arrays uncompressed, and the header with this format's name and version."""
        full_header = {"format": self.name, "version": self.version, **header}
        _write_members(path, "w", "header", full_header, arrays)

    def extend(
        self, path: str, name: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> None:
        """Add arrays to a file that `write` made, with a header of their own in `name`.json."""
        _write_members(path, "a", name, header, arrays)

    @contextmanager
    def open(self, path: str) -> Iterator[Archive]:
        """Open a file of this format, for a `with` block.

        Whatever goes wrong with the file's content inside the block is reported as damage.
        """
        try:
            with zipfile.ZipFile(path) as archive:
                yield Archive(archive, self._read_header(archive, path))
        except (TeleconnectError, MemoryError):
            raise
        except FileNotFoundError as error:
            raise TeleconnectError(f"'{path}' does not exist. {self.remedy}") from error
        except Exception as error:  # zipfile and numpy report damage in a dozen ways
            raise TeleconnectError(
                f"'{path}' is damaged, or is not a {self.name} file ({error}). {self.remedy}"
            ) from error

    def _read_header(self, archive: zipfile.ZipFile, path: str) -> dict[str, Any]:
        """Refuse a file that is compressed, of another format or too new, and give its header."""
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it is compressed")
        header = json.loads(archive.read("header.json"))
        if header["format"] != self.name:
            raise ValueError(f"it is a {header['format']} file")
        if header["version"] > self.version:
            raise TeleconnectError(
                f"'{path}' has format version {header['version']}, from a newer Teleconnect; this "
                f"one reads up to version {self.version}. Update the plugin."
            )
        return dict(header)


@dataclass(frozen=True)
class Archive:
    """A file that `Format.open` has opened. Only arrays of plain numbers can be read from it."""

    file: zipfile.ZipFile
    header: dict[str, Any]

    def extension(self, name: str) -> Archive | None:
        """The same file with the header that `Format.extend` added as `name`; None if none was."""
        if f"{name}.json" not in self.file.namelist():
            return None
        header = json.loads(self.file.read(f"{name}.json"))
        return Archive(self.file, dict(header))

    def _open_array(self, name: str) -> _OpenArray:
        """Read an array's header, and check that the file holds just what it claims."""
        member = self.file.open(f"{name}.npy")
        npy.read_magic(member)
        shape, fortran_order, dtype = npy.read_array_header_1_0(member)
        stored_bytes = self.file.getinfo(f"{name}.npy").file_size - member.tell()
        claimed_bytes = math.prod(shape) * dtype.itemsize
        if dtype.kind not in "iuf" or fortran_order or claimed_bytes != stored_bytes:
            raise ValueError(f"'{name}' is not a plain array")
        if 0 in shape[1:] or stored_bytes > os.path.getsize(str(self.file.filename)):
            raise ValueError(f"'{name}' claims more rows than the file holds")
        return _OpenArray(member, shape, dtype)

    def shape(self, name: str) -> tuple[int, ...]:
        """An array's shape, checked against its size in the file without reading its values."""
        return self._open_array(name).shape

    def array(self, name: str) -> np.ndarray:
        """Read a whole array. The result cannot be written to."""
        member, shape, dtype = self._open_array(name)
        return np.frombuffer(member.read(), dtype).reshape(shape)

    def rows(self, name: str, runs: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """Read some of an array's rows in one pass, without holding the rest in memory.

        runs: arrays of row numbers, which ascend within and between them. Each gives one result.
        """
        member, shape, dtype = self._open_array(name)
        row_count, *row_shape = shape
        row_bytes = math.prod(row_shape) * dtype.itemsize
        next_row = 0
        for number, run in enumerate(runs, 1):
            # The last run reads on to the end, where the checksum is tested.
            end = row_count if number == len(runs) else int(run[-1]) + 1
            pieces = []
            while next_row < end:
                count = min(end - next_row, _READ_BYTES // row_bytes + 1)
                values = np.frombuffer(member.read(count * row_bytes), dtype)
                chosen = run[(run >= next_row) & (run < next_row + count)]
                pieces.append(values.reshape(count, *row_shape)[chosen - next_row])
                next_row += count
            yield np.concatenate(pieces)

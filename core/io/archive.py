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


class Streamed(NamedTuple):
    """An array too large to hold, as consecutive runs of its rows."""

    shape: tuple[int, ...]
    dtype: type
    rows: Iterable[np.ndarray]


def _store(
    path: str,
    mode: Literal["w", "a"],
    title: str,
    header: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray | Streamed],
) -> None:
    with zipfile.ZipFile(path, mode) as archive:
        archive.writestr(zipfile.ZipInfo(f"{title}.json"), json.dumps(header, indent=1))
        for name, array in arrays.items():
            rows = array.rows if isinstance(array, Streamed) else [array]
            descriptor = npy.dtype_to_descr(np.dtype(array.dtype))
            layout = {"descr": descriptor, "fortran_order": False, "shape": array.shape}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, layout)
                for run in rows:
                    member.write(run.astype(array.dtype, copy=False).tobytes())


@dataclass(frozen=True)
class Format:
    """`remedy` tells the user how to get a good file."""

    name: str
    version: int
    remedy: str

    def write(
        self, path: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray | Streamed]
    ) -> None:
        """Store the arrays uncompressed, and the header with this format's name and version."""
        _store(
            path, "w", "header", {"format": self.name, "version": self.version, **header}, arrays
        )

    def extend(
        self, path: str, name: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
    ) -> None:
        """Add arrays to a file that `write` made, with a header of their own in `name`.json."""
        _store(path, "a", name, header, arrays)

    @contextmanager
    def open(self, path: str) -> Iterator[Archive]:
        """Whatever goes wrong with the file's content inside the block is reported as damage."""
        try:
            with zipfile.ZipFile(path) as archive:
                yield Archive(archive, self._header(archive, path))
        except (TeleconnectError, MemoryError):
            raise
        except FileNotFoundError as error:
            raise TeleconnectError(f"'{path}' does not exist. {self.remedy}") from error
        except Exception as error:  # zipfile and numpy report damage in a dozen ways
            raise TeleconnectError(
                f"'{path}' is damaged, or is not a {self.name} file ({error}). {self.remedy}"
            ) from error

    def _header(self, archive: zipfile.ZipFile, path: str) -> dict[str, Any]:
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
        """What `Format.extend` added under this name, if anything."""
        if f"{name}.json" not in self.file.namelist():
            return None
        return Archive(self.file, dict(json.loads(self.file.read(f"{name}.json"))))

    def _open(self, name: str) -> tuple[IO[bytes], tuple[int, ...], np.dtype]:
        member = self.file.open(f"{name}.npy")
        npy.read_magic(member)
        shape, by_column, dtype = npy.read_array_header_1_0(member)
        size = self.file.getinfo(f"{name}.npy").file_size - member.tell()
        if dtype.kind not in "iuf" or by_column or math.prod(shape) * dtype.itemsize != size:
            raise ValueError(f"'{name}' is not a plain array")
        if 0 in shape[1:] or size > os.path.getsize(str(self.file.filename)):
            raise ValueError(f"'{name}' claims more rows than the file holds")
        return member, shape, dtype

    def shape(self, name: str) -> tuple[int, ...]:
        """An array's shape, checked against its size in the file without reading its values."""
        return self._open(name)[1]

    def array(self, name: str) -> np.ndarray:
        """A whole array, read-only."""
        member, shape, dtype = self._open(name)
        return np.frombuffer(member.read(), dtype).reshape(shape)

    def rows(self, name: str, runs: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """An array's rows at each run of row numbers, all rising, without holding the rest."""
        member, shape, dtype = self._open(name)
        row_bytes, first = math.prod(shape[1:]) * dtype.itemsize, 0
        for number, run in enumerate(runs, 1):
            # The last run reads on to the end, where the checksum is tested.
            end, pieces = shape[0] if number == len(runs) else int(run[-1]) + 1, []
            while first < end:
                count = min(end - first, 2**22 // row_bytes + 1)
                rows = np.frombuffer(member.read(count * row_bytes), dtype)
                inside = run[(run >= first) & (run < first + count)]
                pieces.append(rows.reshape(count, *shape[1:])[inside - first])
                first += count
            yield np.concatenate(pieces)

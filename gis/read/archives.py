"""Rasters in zip and gzip files, as copies that last until QGIS closes.

GDAL's /vsizip/ is no use here: the NetCDF library can read it only on some Linux systems, and
every jump back in a compressed file starts again from far before.
"""

from __future__ import annotations

import atexit
import gzip
import io
import os
import re
import shutil
import tempfile
import threading
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from .file_lists import by_number, rasters_among
from .zarr_stores import store_of

_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b\x08"
_LOCK = threading.Lock()
_copies: dict[str, tuple[object, tempfile.TemporaryDirectory[str]]] = {}


@atexit.register
def _remove_copies() -> None:
    for _, copy in _copies.values():
        with suppress(OSError):
            copy.cleanup()


class _Cancellable(io.FileIO):
    """One member of an archive may take minutes to unpack."""

    def __init__(self, path: str, progress: Progress) -> None:
        super().__init__(path)
        self._progress = progress

    def read(self, size: int | None = -1) -> bytes:
        self._progress.check()
        return super().read(size)


def _magic(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(4)
    except (OSError, ValueError):
        return b""


def is_archive(path: str) -> bool:
    """By its content, as the Climate Data Store also gives zips that are named .nc."""
    return _magic(path).startswith((_ZIP, _GZIP))


def holds_rasters(path: str) -> bool:
    if _magic(path).startswith(_GZIP):
        return bool(rasters_among([Path(path).with_suffix("")]))
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(rasters_among(map(Path, archive.namelist())))
    except (OSError, ValueError, zipfile.BadZipFile):
        return False


def unpacked(path: str, progress: Progress) -> list[Path]:
    """The rasters in an archive, which is unpacked once for as long as it does not change."""
    key = os.path.realpath(path)
    try:
        with _LOCK:
            status = os.stat(path)
            state = (status.st_size, status.st_mtime_ns, status.st_ino)
            known, copy = _copies.get(key, (None, None))
            if copy is None or known != state or not os.path.isdir(copy.name):
                copy = tempfile.TemporaryDirectory(prefix="teleconnect-")
                try:
                    with _Cancellable(path, progress) as file:
                        _unpack(file, path, copy.name)
                except BaseException:
                    copy.cleanup()
                    raise
                _copies[key] = state, copy
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise TeleconnectError(
            f"'{path}' is an archive that is damaged or cut short ({error}). Copy or download it "
            "again."
        ) from error
    except (OSError, RuntimeError) as error:  # no room, a password, or an unknown compression
        raise TeleconnectError(
            f"'{path}' cannot be unpacked in '{tempfile.gettempdir()}' ({error}). Unpack it "
            "yourself, and choose what it holds."
        ) from error
    folder = Path(copy.name)
    if store_of(copy.name):
        return [folder]
    inside = list(folder.rglob("*"))
    return by_number(rasters_among(inside) or (inside if _magic(path)[:3] == _GZIP else []))


def _unpack(file: io.FileIO, path: str, folder: str) -> None:
    if _magic(path) == _ZIP:
        with zipfile.ZipFile(file) as archive:
            if sum(item.file_size for item in archive.infolist()) > shutil.disk_usage(folder).free:
                raise OSError("there is no room")
            for item in archive.infolist():
                archive.extract(item, folder)  # which keeps every name inside the folder
    else:
        name = re.sub(r"\.gz$", "", os.path.basename(path), flags=re.I)
        with gzip.open(file) as packed, open(os.path.join(folder, name), "wb") as copy:
            shutil.copyfileobj(packed, copy)

"""Rasters in zip and gzip files, as copies that last while they are needed.

GDAL's /vsizip/ is no use here: the NetCDF library can read it only on some Linux systems, and
every jump back in a compressed file starts again from far before.

QGIS runs no `atexit` handlers. So a run removes its copies as it ends, and any other copy, such as
the explorer's, goes with the last stack that reads it, or with the plugin.
"""

from __future__ import annotations

import gzip
import io
import os
import re
import shutil
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from .file_lists import by_number, rasters_among
from .foreign import first_bytes
from .zarr_stores import store_of

_ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b\x08"


class UnpackedArchive:
    """A temporary folder with an archive's content. It is removed when nothing refers to this.

    rasters: the rasters in it, by the numbers in their names.
    remove: removes the folder at once. It may be called more than once.
    """

    def __init__(self, parent: str) -> None:
        self.folder = tempfile.mkdtemp(prefix="teleconnect-", dir=parent)
        self.rasters: list[Path] = []
        self.remove = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


class _Run(NamedTuple):
    """Where a run unpacks archives, and its copies so far, by `_version_of` their archive."""

    folder: str
    copies: dict[object, UnpackedArchive]


_current_run: ContextVar[_Run | None] = ContextVar("run", default=None)
_shared_copies: weakref.WeakValueDictionary[object, UnpackedArchive] = weakref.WeakValueDictionary()


@contextmanager
def unpacking_in(folder: str) -> Iterator[None]:
    """Unpack in `folder`, once each, the archives that this thread opens inside the block.

    The copies are removed when the block ends, however it ends.
    """
    run = _Run(folder, {})
    token = _current_run.set(run)
    try:
        yield
    finally:
        _current_run.reset(token)
        for copy in run.copies.values():
            copy.remove()


def remove_shared_copies() -> None:
    """Remove the copies that were made outside a run, even if a stack still refers to them."""
    for copy in list(_shared_copies.values()):
        copy.remove()
    _shared_copies.clear()


def is_archive(path: str) -> bool:
    """Tell whether a file is a zip or gzip file.

    Its content decides, as the Climate Data Store also gives zips that are named .nc.
    """
    return _signature(path).startswith((_ZIP_SIGNATURE, _GZIP_SIGNATURE))


def holds_rasters(path: str) -> bool:
    """Tell, from names alone and without unpacking, whether a file is an archive of rasters."""
    if _is_gzip(path):
        return bool(rasters_among([Path(path).with_suffix("")]))
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(rasters_among(map(Path, archive.namelist())))
    except (OSError, ValueError, zipfile.BadZipFile):
        return False


def unpacked(path: str, progress: Progress) -> UnpackedArchive:
    """Unpack an archive, or reuse its copy. Keep the result for as long as its rasters are read."""
    run = _current_run.get()
    parent = run.folder if run else tempfile.gettempdir()
    copies = run.copies if run else _shared_copies
    try:
        version = _version_of(path)
        copy = copies.get(version)
        if copy is None or not os.path.isdir(copy.folder):
            copy = _new_copy(path, parent, progress)
            copies[version] = copy
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise TeleconnectError(
            f"'{path}' is an archive that is damaged or cut short ({error}). Copy or download it "
            "again."
        ) from error
    except (OSError, RuntimeError) as error:  # no room, a password, or an unknown compression
        raise TeleconnectError(
            f"'{path}' cannot be unpacked in '{parent}' ({error}). Unpack it yourself, and choose "
            "what it holds."
        ) from error
    return copy


def _version_of(path: str) -> object:
    """Return a key that changes when the file does, so that no stale copy is reused."""
    status = os.stat(path)
    return os.path.realpath(path), status.st_size, status.st_mtime_ns, status.st_ino


def _signature(path: str) -> bytes:
    return first_bytes(path, len(_ZIP_SIGNATURE))


def _is_gzip(path: str) -> bool:
    return _signature(path).startswith(_GZIP_SIGNATURE)


class _CancellableFile(io.FileIO):
    """A file that checks for a cancel at each read, as a single member may take minutes."""

    def __init__(self, path: str, progress: Progress) -> None:
        super().__init__(path)
        self._progress = progress

    def read(self, size: int | None = -1) -> bytes:
        self._progress.check()
        return super().read(size)


def _new_copy(path: str, parent: str, progress: Progress) -> UnpackedArchive:
    """Unpack an archive in a new folder under `parent`. A failure or a cancel leaves nothing."""
    copy = UnpackedArchive(parent)
    try:
        with _CancellableFile(path, progress) as file:
            if _signature(path) == _ZIP_SIGNATURE:
                _unpack_zip(file, copy.folder)
            else:
                _unpack_gzip(file, os.path.basename(path), copy.folder)
    except BaseException:
        copy.remove()
        raise
    if store_of(copy.folder):
        copy.rasters = [Path(copy.folder)]
        return copy
    contents = list(Path(copy.folder).rglob("*"))
    rasters = rasters_among(contents)
    if not rasters and _is_gzip(path):  # its only file is tried, whatever its ending
        rasters = contents
    copy.rasters = by_number(rasters)
    return copy


def _unpack_zip(file: io.FileIO, folder: str) -> None:
    with zipfile.ZipFile(file) as archive:
        needed_bytes = sum(member.file_size for member in archive.infolist())
        if needed_bytes > shutil.disk_usage(folder).free:
            raise OSError("there is no room")
        for member in archive.infolist():
            archive.extract(member, folder)  # which keeps every name inside the folder


def _unpack_gzip(file: io.FileIO, archive_name: str, folder: str) -> None:
    name = re.sub(r"\.gz$", "", archive_name, flags=re.I)
    with gzip.open(file) as packed, open(os.path.join(folder, name), "wb") as copy:
        shutil.copyfileobj(packed, copy)

"""Opening a user's file with GDAL, so that no shell can act on its name.

libnetcdf 4.9.3, as conda-forge builds it, runs `getfattr PATH | grep` in a shell with PATH
unquoted. It does so for every file with HDF5's signature, so for all of NetCDF-4, on every system
but Windows. Opening `days>30mm.nc` would empty the file `30mm.nc`. A path with one of the shell's
operators is therefore opened through a link with a plain name.

Other paths keep their names. Spaces, quotes and brackets can only make that command fail, which
the library ignores, and a second name has a cost: GDAL shares one handle among all who open a file
by one name, and HDF5 can crash when a file with text variables has two.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import gdal

from ...core.errors import TeleconnectError
from ..write.ingredients import file_in, ingredients_of

_SHELL_OPERATOR = re.compile(r"[;&|<>$`\n]")
_NOT_PLAIN = re.compile(r"[^\w.-]")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SMALLEST_USER_BLOCK = 512  # bytes
_VIRTUAL_HEAD_BYTES = 1024
_VIRTUAL = re.compile(rb"<(VRTDataset|OGRVRTDataSource)", re.I)
_SESSION = uuid.uuid4()
_LINKING = threading.Lock()


def open_dataset(uri: str, flags: int) -> gdal.Dataset:
    """Open a file as `gdal.OpenEx` does, but safely. Call it inside `guarded`.

    uri: a path, or a sublayer such as NETCDF:"a.nc":sst.
    flags: GDAL's, such as `gdal.OF_RASTER`.
    """
    flags |= gdal.OF_VERBOSE_ERROR
    if os.name != "posix" or uri.startswith("/vsi"):
        return gdal.OpenEx(uri, flags)
    path = file_in(uri)
    if not _is_readable_file(path):
        return gdal.OpenEx(uri, flags)
    _refuse_unsafe_sources(path)
    through_hdf5_driver = uri != path and uri.upper().startswith("HDF5:")
    if through_hdf5_driver or not _reaches_shell(path):
        return gdal.OpenEx(uri, flags)
    with _plain_link(path) as link:  # the library keeps the file open, so the link can go at once
        return gdal.OpenEx(uri.replace(path, link, 1), flags)


def is_unsafe(uri: str) -> bool:
    """Tell whether a shell would act on the path if anything but `open_dataset` opened it."""
    if os.name != "posix" or not _SHELL_OPERATOR.search(uri):
        return False
    path = file_in(uri)
    return _is_readable_file(path) and _reaches_shell(path)


def _is_readable_file(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _reaches_shell(path: str) -> bool:
    """Tell whether the NetCDF library would pass a shell operator in this file's path on."""
    return bool(_SHELL_OPERATOR.search(path)) and _is_hdf5(path)


@contextmanager
def _plain_link(path: str) -> Iterator[str]:
    """Give a link to the file, whose path has no shell operator, for the length of the block.

    It has the same name each time for the same file, so that GDAL shares the file's handle.
    """
    parent = tempfile.gettempdir()
    if _SHELL_OPERATOR.search(parent):
        # Reviewed: it gets a private folder, whose making fails if anything is in its place.
        parent = "/tmp"  # nosec B108
    status = os.stat(path)
    identity = uuid.uuid5(_SESSION, f"{status.st_dev} {status.st_ino} {status.st_mtime_ns}")
    folder = os.path.join(parent, f"teleconnect-{identity.hex}")
    # GDAL tells NetCDF-4 from HDF5 by the ending, so the name stays as like as it can.
    link = os.path.join(folder, _NOT_PLAIN.sub("_", os.path.basename(path)))
    with _LINKING:
        os.mkdir(folder, 0o700)
        try:
            os.symlink(os.path.abspath(path), link)
            yield link
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _is_hdf5(path: str) -> bool:
    """Look for HDF5's signature: at the start, or after a user block of 512 · 2ⁿ bytes."""
    size = os.path.getsize(path)
    offset = 0
    with open(path, "rb") as file:
        while offset < size:
            file.seek(offset)
            if file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE:
                return True
            offset = max(2 * offset, _SMALLEST_USER_BLOCK)
    return False


def _refuse_unsafe_sources(path: str) -> None:
    """Refuse a virtual file (VRT) that draws on a file whose path would reach the shell.

    No link can help there: GDAL opens the sources by itself, under their own names.
    """
    with open(path, "rb") as file:
        if not _VIRTUAL.search(file.read(_VIRTUAL_HEAD_BYTES)):
            return
    for source, _ in ingredients_of(path):
        operator = _SHELL_OPERATOR.search(source)
        if operator and os.path.isfile(source) and _is_hdf5(source):
            raise TeleconnectError(
                f"'{os.path.basename(path)}' draws on '{source}', and the NetCDF library cannot "
                f"safely open a path with {operator[0]!r} in it. Rename that file or folder, or "
                "choose the NetCDF file itself."
            )

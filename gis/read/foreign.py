"""Naming the formats that GDAL cannot read, so that they are not taken for damaged files."""

from __future__ import annotations

import re
from pathlib import Path

from ...core.errors import TeleconnectError

_HEAD_BYTES = 4096
_TAR_SIGNATURE_AT = slice(257, 262)
_OTHER_ARCHIVE_SIGNATURES = (b"BZh", b"7z\xbc", b"Rar!", b"\xfd7zXZ")  # bzip2, 7-Zip, RAR and xz


def first_bytes(path: str | Path, count: int = _HEAD_BYTES) -> bytes:
    """Return the start of a file, or nothing if the path is not that of a readable file."""
    try:
        with open(path, "rb") as file:
            return file.read(count)
    except (OSError, ValueError):
        return b""


def refuse_if_foreign(path: str) -> None:
    """Raise, with a remedy, for GrADS and CPT grids, ENVI headers and unsupported archives."""
    file = Path(path)
    head = first_bytes(file)
    if not head:
        return
    for control in (file, file.with_suffix(".ctl")):
        if re.search(rb"^\s*dset\s", first_bytes(control), re.I | re.M):
            raise TeleconnectError(
                f"'{file.name}' is part of a GrADS dataset, which QGIS cannot read. Convert it to "
                f"NetCDF, as with: cdo -f nc import_binary {control.name} {control.stem}.nc"
            )
    if re.search(rb"xmlns:cpt|cpt:(nfields|field|nrow)", head):
        raise TeleconnectError(
            f"'{file.name}' is in the format of the Climate Predictability Tool (CPT), which QGIS "
            "cannot read as a grid. Get the same data as NetCDF, or convert it with the Python "
            "package cptio."
        )
    if head.startswith(b"ENVI"):
        raise TeleconnectError(f"'{file.name}' is an ENVI header. Choose the data file beside it.")
    if head[_TAR_SIGNATURE_AT] == b"ustar" or head.startswith(_OTHER_ARCHIVE_SIGNATURES):
        raise TeleconnectError(f"'{file.name}' is an archive. Unpack it, and choose what it holds.")

"""Naming the formats that GDAL cannot read, so that they are not taken for damaged files."""

from __future__ import annotations

import re
from pathlib import Path

from ...core.errors import TeleconnectError


def _head(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(4096)
    except (OSError, ValueError):
        return b""


def refuse_if_foreign(path: str) -> None:
    file = Path(path)
    if not (head := _head(file)):
        return
    for control in (file, file.with_suffix(".ctl")):
        if re.search(rb"^\s*dset\s", _head(control), re.I | re.M):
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
    if head[257:262] == b"ustar" or head.startswith((b"BZh", b"7z\xbc", b"Rar!", b"\xfd7zXZ")):
        raise TeleconnectError(f"'{file.name}' is an archive. Unpack it, and choose what it holds.")

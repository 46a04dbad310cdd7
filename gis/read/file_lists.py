"""The rasters that a folder or a TerrSet group holds."""

from __future__ import annotations

import re
from pathlib import Path

from ...core.errors import TeleconnectError, listing
from ...core.formats.group_file import listed_names

RASTER_SUFFIXES = [
    ".tif",
    ".tiff",
    ".nc",
    ".nc4",
    ".cdf",
    ".grib",
    ".grib2",
    ".grb",
    ".grb2",
    ".rst",
    ".img",
    ".asc",
    ".bil",
    ".sdat",
    ".hdf",
    ".h5",
    ".jp2",
]
GROUP_SUFFIXES = (".rgf", ".ts", ".tsf")


def files_in_folder(folder: Path) -> list[Path]:
    """By the numbers in their names, so that t2 comes before t10."""
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in RASTER_SUFFIXES and not path.name.startswith(".")
    ]
    if not files:
        raise TeleconnectError(
            f"'{folder}' holds no rasters ({listing(RASTER_SUFFIXES)}). Choose the folder that "
            "has the files, and unpack any archives."
        )
    return sorted(files, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


def files_in_group(group: Path) -> tuple[Path, list[Path]]:
    """The file that lists a TerrSet group's images, and those. Like Windows, it ignores case."""
    beside = {path.name.lower(): path for path in group.parent.iterdir()}
    if group.suffix.lower() == ".tsf":
        if f"{group.stem}.rgf".lower() not in beside:
            raise TeleconnectError(
                f"The layout of '{group.name}' is not public. Choose the .rgf file that lists the "
                "same images, and give FIRST_DATE."
            )
        group = beside[f"{group.stem}.rgf".lower()]
    files = []
    for name in listed_names(group.read_text("utf-8-sig", "replace"), group.name):
        if f"{name}.rst".lower() not in beside:
            raise TeleconnectError(
                f"'{group.name}' lists '{name}', but {name}.rst is not beside it. Copy it there."
            )
        files.append(beside[f"{name}.rst".lower()])
    return group, files

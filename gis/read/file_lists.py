"""The rasters that a folder or a TerrSet group holds."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ...core.errors import TeleconnectError, listing
from ...core.io.group_file import listed_names
from .foreign import refuse_if_foreign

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
    ".hdf4",
    ".hdf5",
    ".he5",
    ".grib1",
    ".grb1",
    ".zarr",
    ".jp2",
]
_RAW_SUFFIXES = ("", ".dat", ".bin", ".raw", ".envi", ".bsq", ".bip", ".flt")
GROUP_SUFFIXES = (".rgf", ".ts", ".tsf")


def rasters_among(paths: Iterable[Path]) -> list[Path]:
    """By their endings. Raw numbers, as ENVI has them, count if a header lies beside them."""
    paths = [path for path in paths if not path.name.startswith(".")]
    headed = {str(path)[:-4] for path in paths if path.suffix.lower() == ".hdr"}
    return [
        path
        for path in paths
        if path.suffix.lower() in RASTER_SUFFIXES
        or (
            path.suffix.lower() in _RAW_SUFFIXES and headed & {str(path), str(path.with_suffix(""))}
        )
    ]


def files_in_folder(folder: Path) -> list[Path]:
    """By the numbers in their names. Zips count only where nothing has been unpacked."""
    inside = [path for path in folder.iterdir() if not path.name.startswith(".")]
    # CHIRPS, for one, gives some of its dates as .tif and others as .tif.gz.
    packed = {path.with_suffix(""): path for path in inside if path.suffix.lower() == ".gz"}
    files = [
        path if path.exists() else packed.get(path, path)
        for path in rasters_among(dict.fromkeys([*inside, *packed]))
    ] or [path for path in inside if path.suffix.lower() in (".zip", ".gz")]
    if not files:
        for path in inside:
            if path.suffix.lower() in (".ctl", ".tsv"):
                refuse_if_foreign(str(path))
        raise TeleconnectError(
            f"'{folder}' holds no rasters ({listing(RASTER_SUFFIXES, 40)}). Choose the folder that "
            "has the files."
        )
    return by_number(files)


def by_number(files: Iterable[Path]) -> list[Path]:
    """So that t2 comes before t10."""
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

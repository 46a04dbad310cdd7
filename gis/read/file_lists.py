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
    """Pick out the rasters by their endings, leaving out hidden files.

    A file of raw numbers, as ENVI has them, counts if its header is among the paths too.

    >>> paths = map(Path, ["a.tif", "b.dat", "b.hdr", "c.dat", "._a.tif"])
    >>> [path.name for path in rasters_among(paths)]
    ['a.tif', 'b.dat']
    """
    visible = [path for path in paths if not path.name.startswith(".")]
    header_stems = {str(path)[: -len(".hdr")] for path in visible if path.suffix.lower() == ".hdr"}

    def is_raster(path: Path) -> bool:
        if path.suffix.lower() in _RAW_SUFFIXES:
            return str(path) in header_stems or str(path.with_suffix("")) in header_stems
        return path.suffix.lower() in RASTER_SUFFIXES

    return [path for path in visible if is_raster(path)]


def files_in_folder(folder: Path) -> list[Path]:
    """Return a folder's rasters, ordered by the numbers in their names.

    A gzipped raster counts unless it also lies there unpacked: CHIRPS, for one, gives some of its
    dates as .tif and others as .tif.gz. Other archives count only where there is no raster.
    """
    contents = [path for path in folder.iterdir() if not path.name.startswith(".")]
    gzipped = {path.with_suffix(""): path for path in contents if path.suffix.lower() == ".gz"}
    rasters = rasters_among(dict.fromkeys([*contents, *gzipped]))
    files = [path if path.exists() else gzipped.get(path, path) for path in rasters]
    if not files:
        files = [path for path in contents if path.suffix.lower() in (".zip", ".gz")]
    if not files:
        for path in contents:
            if path.suffix.lower() in (".ctl", ".tsv"):  # GrADS and CPT have their own messages
                refuse_if_foreign(str(path))
        raise TeleconnectError(
            f"'{folder}' holds no rasters ({listing(RASTER_SUFFIXES, 40)}). Choose the folder that "
            "has the files."
        )
    return by_number(files)


def by_number(files: Iterable[Path]) -> list[Path]:
    """Sort files by name, comparing numbers by their value, so that t2 comes before t10."""

    def with_padded_numbers(path: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.lower())

    return sorted(files, key=with_padded_numbers)


def files_in_group(group: Path) -> tuple[Path, list[Path]]:
    """Return the file that lists a TerrSet group's images, and the images in its order.

    For a .tsf file, the list is the .rgf beside it. Letter case is ignored, as on Windows.
    """
    in_folder = {path.name.lower(): path for path in group.parent.iterdir()}
    if group.suffix.lower() == ".tsf":
        list_name = f"{group.stem}.rgf".lower()
        if list_name not in in_folder:
            raise TeleconnectError(
                f"The layout of '{group.name}' is not public. Choose the .rgf file that lists the "
                "same images, and give FIRST_DATE."
            )
        group = in_folder[list_name]
    images = []
    for name in listed_names(group.read_text("utf-8-sig", "replace"), group.name):
        image_name = f"{name}.rst".lower()
        if image_name not in in_folder:
            raise TeleconnectError(
                f"'{group.name}' lists '{name}', but {name}.rst is not beside it. Copy it there."
            )
        images.append(in_folder[image_name])
    return group, images

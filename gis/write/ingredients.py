"""The files that an input is made of, however indirectly, and the sidecars of a file."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from osgeo import gdal

from ...core.errors import TeleconnectError
from ..gdal_calls import guarded
from ..read.zarr_stores import metadata_files, store_of

# Endings of sidecars that follow a file's full name, as in a.tif.aux.xml.
_AFTER_NAME = (".aux.xml", ".ovr", ".msk", "-wal", "-shm", "-journal")
# Endings of sidecars that take the place of a file's ending, as a.dbf beside a.shp.
_AFTER_STEM = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"),
    ".csv": (".csvt",),
    ".rst": (".rdc", ".smp", ".ref"),
    **dict.fromkeys((".asc", ".bil", ".bip", ".bsq", ".flt", ".sdat"), (".prj", ".hdr")),
}
# Drivers whose files have no other parts, and are slow to open.
_SELF_CONTAINED = ("netCDF", "HDF5", "GRIB", "GPKG", "XLSX", "ODS")
_VRT_SOURCE = re.compile(r"<(?:SourceFilename|SourceDataset|SrcDataSource)\b[^>]*>([^<]+)", re.I)
_VIRTUAL_PREFIX = re.compile(r"^(?:vrt://|(?:/vsi\w+/[{]?)+)")
# The text between the separators of a URI. The colon of a Windows drive is no separator.
_URI_PIECE = re.compile(r'(?:\b[A-Za-z]:[\\/])?[^":|?{},]+')


class Ingredient(NamedTuple):
    """A file that an input needs, and that no output may therefore overwrite.

    table: in a file of several tables, the table that is used: empty for none, None if unknown.
    """

    path: str
    table: str | None = None


def sidecars(path: str | Path) -> list[Path]:
    """Return the files that GDAL would read as part of this file, whether or not they exist."""
    path = Path(path)
    after_stem = [path.with_suffix(suffix) for suffix in _AFTER_STEM.get(path.suffix.lower(), ())]
    after_name = [Path(f"{path}{ending}") for ending in _AFTER_NAME]
    return after_stem + after_name


def file_in(uri: str, folder: str = "") -> str:
    """Return the existing file or folder that a URI refers to, or "" if there is none.

    uri: a path, or a form such as NETCDF:"a.nc":sst, /vsizip/a.zip/b.tif or a.gpkg|layerid=0.
        For a member of an archive, the result is the archive.
    folder: where a relative path starts.
    """
    without_prefix = _VIRTUAL_PREFIX.sub("", uri)
    quoted = re.findall(r'"([^"]+)"', without_prefix)
    before_options = re.split(r"[|?]", without_prefix)[0]
    for candidate in (uri, *quoted, before_options, *_URI_PIECE.findall(without_prefix)):
        path = Path(folder, candidate)
        if os.path.isfile(path):
            return str(path)
        if os.path.isdir(path) and (candidate == uri or store_of(str(path))):
            return str(path)
        if "/vsi" in uri:
            for parent in path.parents:
                if os.path.isfile(parent):
                    return str(parent)
    return ""


def ingredients_of(uri: str, table: str | None = None, listed: bool = False) -> list[Ingredient]:
    """Return every file that an input needs, however indirectly, with their sidecars and styles.

    table: the table that the input uses, as in `Ingredient`.
    listed: whether GDAL has already named this file among a dataset's, so that it need not be
        opened to look for further parts.
    """
    main_file = file_in(uri)
    if not main_file:  # a database, or a layer in memory
        return [Ingredient(uri, table)]
    files = [Ingredient(main_file, table)]
    if not listed:
        files += [Ingredient(path) for path in _all_parts(main_file)]
    ingredients = list(files)
    for path, _ in files:
        ingredients += [Ingredient(str(sidecar)) for sidecar in sidecars(path)]
        ingredients.append(Ingredient(f"{os.path.splitext(path)[0]}.qml"))
    return ingredients


def _all_parts(main_file: str) -> Iterator[str]:
    """Yield the real path of each of a file's parts, of their parts, and so on, once each."""
    visited = {os.path.realpath(main_file)}
    waiting = [main_file]
    while waiting:
        for part in _direct_parts(waiting.pop()):
            path = os.path.realpath(part)
            if path not in visited:
                visited.add(path)
                waiting.append(path)
                yield path


def _direct_parts(path: str) -> Iterator[str]:
    """Yield the files that this file or folder draws on directly.

    A file that cannot be opened has no parts: its reader will say what is wrong with it.
    """
    store = store_of(path)
    if store:
        store_folder = store[0]
        if os.path.isdir(path):
            yield from metadata_files(store_folder)
        else:
            yield store_folder
        return
    with suppress(TeleconnectError), guarded("", ""):
        driver = gdal.IdentifyDriver(path)
        if not driver:
            return
        if driver.ShortName in ("VRT", "OGR_VRT"):
            yield from _vrt_sources(path)
        elif os.path.isdir(path):
            yield from (str(inside) for inside in Path(path).rglob("*") if inside.is_file())
        elif driver.ShortName not in _SELF_CONTAINED:
            dataset_files = gdal.OpenEx(
                path, gdal.OF_VERBOSE_ERROR, [driver.ShortName]
            ).GetFileList()
            yield from dataset_files or ()


def _vrt_sources(path: str) -> Iterator[str]:
    """Yield the files that a VRT names, whether relative to itself or to the working folder.

    The XML is searched here because GDAL leaves out sources that are not plain file names.
    """
    xml = Path(path).read_text("utf-8", "replace")
    for escaped_uri in _VRT_SOURCE.findall(xml):
        uri = html.unescape(escaped_uri)
        for folder in (os.path.dirname(path), ""):
            file = file_in(uri, folder)
            if file:
                yield file

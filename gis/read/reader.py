"""The one way to open a raster."""

from __future__ import annotations

import os
import re
from contextlib import nullcontext, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError, listing
from ...core.runtime.progress import SILENT, Progress, SideNote
from ..gdal_calls import prints_diverted, reading
from ..geometry.grid import Grid
from .archives import holds_rasters, is_archive, unpacked
from .bands import open_bands
from .choices import choose_variable
from .dating import with_dates
from .foreign import refuse_if_foreign
from .netcdf import has_coordinates, open_netcdf, variables_in
from .opening import open_dataset
from .own_format import FORMAT_KEY
from .stack import RasterSource, Stack
from .zarr_stores import store_of

_SUBLAYER = re.compile(
    r'(?:NETCDF|HDF5):(?:"(?P<quoted>.+)"|(?P<bare>.+)):(?P<variable>[^:"]+)', re.I
)
_ZARR_SUBLAYER = re.compile(
    r'ZARR:(?:"(?P<quoted>.+)"|(?P<bare>.+?)):(?P<variable>/[^:"]*)(?P<slice>:.+)?'
)
# The NetCDF library reads such a path only on Linux, so the zip is unpacked instead.
_NETCDF_IN_ZIP = re.compile(
    r"/vsizip/\{?(?P<archive>.+?\.(?:zip|nc))\}?/(?P<member>.+\.(?:nc4?|h5|hdf5|he5))", re.I
)


def open_raster(source: RasterSource) -> Stack:
    """Open a raster in the order of its dates: the file's, or else those set in QGIS, if any."""
    return with_dates(open_undated(source), source)


def open_undated(source: RasterSource) -> Stack:
    """Open a raster of any format in the file's order, with its stamps but no timeline."""
    path, variable = split_uri(source.uri)
    driver = _raster_driver(path)
    if not driver and (_NETCDF_IN_ZIP.fullmatch(path) or is_archive(path)):
        return _open_archive(source, path)
    if driver in ("", "XYZ"):
        refuse_if_foreign(path)

    # NetCDF-4 is HDF5 inside, and falls to that driver where the NetCDF library cannot open it.
    if driver.startswith("HDF5") or source.uri.upper().startswith("HDF5:"):
        is_like_netcdf = has_coordinates(path)
    else:
        is_like_netcdf = bool(variable) or driver in ("netCDF", "Zarr")
    if is_like_netcdf:
        stack = open_netcdf(source, path, source.variable or variable)
    else:
        with prints_diverted() if driver == "GRIB" else nullcontext():
            stack = open_bands(source)

    zarr_sublayer = _ZARR_SUBLAYER.fullmatch(source.uri)
    if zarr_sublayer and zarr_sublayer["slice"]:
        stack.notes.warn(
            SideNote("The layer shows one slice of a variable; all of its dates are read.")
        )
    return stack


def split_uri(uri: str) -> tuple[str, str]:
    """Return a raster's file or Zarr store, and the variable that the URI names, if any.

    >>> split_uri('NETCDF:"ersst.nc":sst')
    ('ersst.nc', 'sst')
    """
    path = uri
    variable = ""
    sublayer = _SUBLAYER.fullmatch(uri) or _ZARR_SUBLAYER.fullmatch(uri)
    if sublayer:
        path = sublayer["quoted"] or sublayer["bare"]
        variable = sublayer["variable"].strip("/")
    store = store_of(path)
    if store:
        store_folder, variable_in_store = store
        return store_folder, variable or variable_in_store
    return path, variable


def is_raster(path: str) -> bool:
    """Tell whether a path is a raster, a Zarr store or an archive of rasters."""
    return bool(store_of(path) or _raster_driver(path)) or holds_rasters(path)


def _raster_driver(path: str) -> str:
    """Return the name of GDAL's driver for a raster, or "" for anything else."""
    if path.startswith("/vsi") and path.lower().rstrip("/").endswith(".zarr"):
        return "Zarr"
    if os.path.isdir(path):
        return "Zarr" if store_of(path) else ""
    if not os.path.isfile(path):
        return ""
    with reading(path):
        driver = gdal.IdentifyDriverEx(path, gdal.OF_RASTER)
    if not driver:
        return ""
    if driver.ShortName == "GRIB" and is_archive(path):  # it finds a message in an uncompressed zip
        return ""
    return str(driver.ShortName)


def archive_members(source: RasterSource) -> list[RasterSource]:
    """Unpack an archive, and return a source for each of its files that has the chosen variable.

    Any other source is returned as its only part.
    """
    path, variable_in_uri = split_uri(source.uri)
    variable = source.variable or variable_in_uri
    in_zip = _NETCDF_IN_ZIP.fullmatch(path)
    if in_zip:
        copy = unpacked(in_zip["archive"], source.progress)
        files = _find_member(copy.rasters, in_zip["member"])
    elif is_archive(path) and not _raster_driver(path):
        copy = unpacked(path, source.progress)
        files = copy.rasters
    else:
        return [source]

    if len(files) > 1 and all(_raster_driver(str(file)) in ("netCDF", "HDF5") for file in files):
        variables_by_file = {file: variables_in(str(file), variable, file.name) for file in files}
        names = list(dict.fromkeys(chain.from_iterable(variables_by_file.values())))
        variable = choose_variable(names, variable, source.name)
        files = [file for file in files if variable in variables_by_file[file]]
    if not files:
        raise TeleconnectError(f"'{path}' holds no raster. Unpack it, and look at what it holds.")

    parts = []
    for file in files:
        name = source.name if len(files) == 1 and source.name else file.name
        parts.append(replace(source, uri=str(file), name=name, variable=variable, copy=copy))
    return parts


def _find_member(files: list[Path], member: str) -> list[Path]:
    """Return the shallowest unpacked file whose path ends in `member`, in a list; or none."""
    matches = [file for file in files if file.as_posix().endswith(f"/{member}")]
    matches.sort(key=lambda file: len(file.parts))
    return matches[:1]


def _open_archive(source: RasterSource, path: str) -> Stack:
    """Open the only raster in an archive. The stack names the archive, and keeps it unpacked."""
    parts = archive_members(source)
    if len(parts) > 1:
        raise TeleconnectError(
            f"'{source.name}' holds several files: {listing(part.name for part in parts)}. Join "
            "them with 'Build stack', or unpack it and choose one."
        )
    stack = open_undated(parts[0])
    stack.notes.facts["Format"] += " in an archive"
    in_zip = _NETCDF_IN_ZIP.fullmatch(path)
    archive = in_zip["archive"] if in_zip else path
    return replace(stack, files=[archive], copy=parts[0].copy)


def plugin_metadata(uri: str) -> dict[str, str]:
    """Return the metadata of a raster that this plugin wrote, and nothing for any other file."""
    if uri.lower().endswith((".tif", ".tiff")) and os.path.isfile(uri):
        with suppress(TeleconnectError), reading(uri):
            metadata = open_dataset(uri, gdal.OF_RASTER).GetMetadata()
            return dict(metadata) if FORMAT_KEY in metadata else {}
    return {}


def read_map(source: RasterSource, band: int = 1) -> tuple[Stack, np.ndarray]:
    """Return a raster's stack, and one band of it as a value for each cell of its grid.

    band: counted from 1, in the file's order and not in that of the dates.
    """
    stack = open_raster(source)
    if not 1 <= band <= len(stack.bands):
        raise TeleconnectError(
            f"'{source.name}' has no band {band}. Choose one from 1 to {len(stack.bands)}."
        )
    dates_in_file_order = np.argsort(stack.bands)
    return stack, stack.maps(dates_in_file_order[[band - 1]]).ravel()


def sample_map(source: RasterSource, grid: Grid, progress: Progress = SILENT) -> np.ndarray:
    """Return a raster's first band at the centre of each cell of another grid; NaN outside it."""
    stack, values = read_map(source)
    if stack.grid.matches(grid):
        return values
    sampled = np.empty(grid.size, values.dtype)
    for cells in grid.cell_chunks(progress):
        source_cells = stack.grid.locate(*grid.centres(cells), grid.crs)
        sampled[cells] = np.where(source_cells >= 0, values[source_cells], np.nan)
    return sampled


def band_names(stack: Stack) -> list[str]:
    """Name each row of a stack's timeline: by its date in words, or else its band's description."""
    if stack.timeline.dated:
        return [stack.timeline.words(row) for row in range(len(stack.bands))]
    names = [""] * len(stack.bands)
    if stack.files and stack.notes.facts.get("Format", "").split()[0] not in ("NetCDF", "Zarr"):
        with suppress(TeleconnectError), reading(stack.name):
            dataset = open_dataset(stack.files[0], gdal.OF_RASTER)
            if dataset.RasterCount > stack.bands.max():
                numbers = (stack.bands + 1).tolist()
                names = [dataset.GetRasterBand(number).GetDescription() for number in numbers]
    return names

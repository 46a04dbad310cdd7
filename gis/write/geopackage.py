"""Adding tables to an existing GeoPackage.

The tables go in through a transaction. A new file in its place would lose the other layers, and
QGIS would go on reading the old one.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from osgeo import gdal, ogr

from ...core.errors import TeleconnectError
from ..gdal_calls import guarded

_REMEDY = "Check the disk's space, and that no other program is writing to it."
_CONTENTS = (
    "SELECT name, CASE WHEN type = 'view' THEN type ELSE coalesce(data_type, 'other') END FROM "
    "sqlite_master LEFT JOIN gpkg_contents ON name = table_name WHERE type IN ('table', 'view')"
)
PLAIN_TABLES = ("features", "attributes", "aspatial")


@contextmanager
def _guarded(path: str | Path, failure: str, remedy: str) -> Iterator[None]:
    """Act as `guarded`, but give a locked database its own remedy: disk space would not help."""
    try:
        with guarded(failure, remedy):
            yield
    except TeleconnectError as error:
        if "database is locked" not in str(error):
            raise
        raise TeleconnectError(
            f"'{Path(path).name}' is locked, as QGIS or another program is editing it. Save or "
            "discard those edits, or close that program, and run again. Or choose another file."
        ) from error


def table_kinds(path: str | Path) -> dict[str, str]:
    """Return the kind of each table, such as "features" or "view", by its name in lower case.

    The result is empty if the file does not exist or is not a GeoPackage.
    """
    with _guarded(path, f"'{path}' cannot be opened", "Choose another file."):
        driver = gdal.IdentifyDriver(str(path)) if os.path.isfile(path) else None
        if not driver or driver.ShortName != "GPKG":
            return {}
        dataset = gdal.OpenEx(str(path), gdal.OF_VERBOSE_ERROR)
        rows = dataset.ExecuteSQL(_CONTENTS)
        kinds = {row.GetField(0).lower(): row.GetField(1) for row in rows}
        dataset.ReleaseResultSet(rows)
    return kinds


@contextmanager
def joining(path: Path, tables: Mapping[str, Path]) -> Iterator[None]:
    """Copy tables into the GeoPackage at `path`, and commit them only if the block succeeds.

    tables: for the name of each new table, a file whose only layer holds its rows. An existing
        table of that name is replaced.
    """
    failure = f"'{path.name}' cannot be written"
    if _past_size_limit(path):
        raise TeleconnectError(f"{failure} (it is past the limit on a file's size). {_REMEDY}")
    with _guarded(path, failure, _REMEDY):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
        dataset.StartTransaction()
    try:
        with _guarded(path, failure, _REMEDY):
            for table, file in tables.items():
                _copy_layer(file, dataset, table)
        yield
        with _guarded(path, failure, _REMEDY):
            dataset.CommitTransaction()
    except BaseException:
        with suppress(TeleconnectError), guarded(failure, _REMEDY):
            dataset.RollbackTransaction()
        raise
    finally:
        with suppress(TeleconnectError), guarded(failure, _REMEDY):
            del dataset  # closes the file


def _past_size_limit(path: Path) -> bool:
    """Tell whether the file is already larger than this process is allowed to write.

    SQLite could then not even restore the pages that it had changed.
    """
    if sys.platform == "win32":
        return False
    import resource

    soft_limit, _ = resource.getrlimit(resource.RLIMIT_FSIZE)  # negative if there is none
    return 0 <= soft_limit < path.stat().st_size


def _copy_layer(file: Path, dataset: gdal.Dataset, table: str) -> None:
    """Copy a file's layer row by row, as GDAL's CopyLayer would start a second transaction."""
    source = gdal.OpenEx(str(file), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
    layer = source.GetLayer(0)
    copy = dataset.CreateLayer(table, layer.GetSpatialRef(), layer.GetGeomType(), ["OVERWRITE=YES"])
    copy.CreateFields(layer.schema)
    for feature in layer:
        row = ogr.Feature(copy.GetLayerDefn())
        row.SetFrom(feature)
        copy.CreateFeature(row)
    copy.SyncToDisk()  # or the spatial index would be made on closing, outside the transaction

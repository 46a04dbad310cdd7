"""Index tables from text files, workbooks, NetCDF and other layers."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from osgeo import gdal, ogr

from ...core.errors import TeleconnectError, listing
from ...core.indices.table import IndexTable
from ...core.io.tables.bookkeeping import without_bookkeeping
from ...core.io.tables.cells import Row
from ...core.io.tables.identities import identify_series
from ...core.io.tables.month_names import Languages
from ...core.io.tables.numbers import is_number
from ...core.io.tables.reading import read_index, without_codes
from ...core.runtime import limits
from ...core.runtime.progress import SILENT, Progress
from ...core.timeline import Timeline
from ..gdal_calls import configured, reading
from .excel_1904 import copy_with_dashes, counts_from_1904, shifted
from .netcdf_series import is_netcdf, read_series
from .opening import open_dataset

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".ods", ".xls")
LAYER_SUFFIXES = (".gpkg", ".sqlite", ".dbf", ".shp", ".geojson", ".json", ".fgb", ".parquet")
_NO_HEADERS = {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("XLSX", "ODS", "XLS")}


@dataclass(frozen=True)
class TableSource:
    """A file, with one of its layers; or `rows` that QGIS has already read.

    `missing` lists codes for missing values, as '-99.9; 8888', or is 'none' if it has no others
    than those that it declares.
    """

    name: str
    path: str = ""
    layer: str = ""
    rows: list[Row] | None = None
    stamp: str = "auto"
    missing: str = ""


def cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return "" if value is None else str(value).strip()


def read_table(
    source: TableSource,
    missing: str = "",
    dated: bool = True,
    progress: Progress = SILENT,
    languages: Callable[[], Languages] = Languages,
    columns: Sequence[str] = (),
) -> IndexTable:
    missing = missing or source.missing
    content: str | list[Row]
    if source.rows is not None:
        content = source.rows
    elif not os.path.isfile(source.path):
        raise TeleconnectError(f"There is no file '{source.path}'. Choose an existing table.")
    elif is_netcdf(source.path):
        table = read_series(source.path, source.name, source.stamp, progress)
        table = without_codes(without_bookkeeping(table, progress).pick(columns), missing, progress)
        table = identify_series(table, {}, [], progress)
        return table if dated else replace(table, timeline=Timeline.undated(len(table.values)))
    elif counts_from_1904(source.path):
        content = _rows_from_1904(source, progress)
    elif source.path.lower().endswith(SHEET_SUFFIXES + LAYER_SUFFIXES):
        content = _layer_rows(source, progress)
    else:
        size = os.path.getsize(source.path)
        limits.enforce(size, limits.TABLE_BYTES, "bytes in a table", "Use a shorter one.")
        content = Path(source.path).read_text("utf-8-sig", "replace")
    return read_index(
        content, source.name, missing, dated, progress, source.stamp, languages, columns
    )


def _layer_rows(source: TableSource, progress: Progress) -> list[Row]:
    with reading(source.name), configured(**_NO_HEADERS):
        dataset = open_dataset(source.path, gdal.OF_VECTOR)
        layer = _chosen_layer(dataset, source)
        limits.enforce(layer.GetFeatureCount(), limits.TABLE_ROWS, "rows", "Use fewer.")
        rows = list(_rows(layer, progress))
        # A workbook's first rows stay rows, since its header may lie under a title.
        if not source.path.lower().endswith(SHEET_SUFFIXES):
            rows.insert(0, Row(0, [field.GetName() for field in layer.schema]))
    return rows


def _rows_from_1904(source: TableSource, progress: Progress) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, os.path.basename(source.path))
        copy_with_dashes(source.path, copy)
        rows = _layer_rows(replace(source, path=copy), progress)
    return [row._replace(cells=list(map(shifted, row.cells))) for row in rows]


def _rows(layer: ogr.Layer, progress: Progress = SILENT) -> Iterator[Row]:
    layer.ResetReading()
    for number, feature in enumerate(layer, 1):
        progress.check()
        yield Row(number, [cell_text(feature.GetField(n)) for n in range(feature.GetFieldCount())])


def _chosen_layer(dataset: gdal.Dataset, source: TableSource) -> ogr.Layer:
    """The named one, or the only one with numbers: a sheet of notes does not count."""
    layers = [dataset.GetLayer(index) for index in range(dataset.GetLayerCount())]
    tables = [
        layer
        for layer in layers
        if layer.GetName() != "layer_styles"
        and sum(any(map(is_number, row.cells)) for row in islice(_rows(layer), 100)) > 1
    ]
    chosen = [layer for layer in tables if source.layer.lower() in ("", layer.GetName().lower())]
    if source.path.lower().endswith(".gpkg"):  # the table that an output to this file would be
        chosen = [one for one in chosen if one.GetName() == Path(source.path).stem] or chosen
    if len(chosen) == 1:
        return chosen[0]
    if not tables:
        raise TeleconnectError(f"'{source.name}' has no rows of numbers. Choose another table.")
    raise TeleconnectError(
        f"'{source.name}' holds these tables: {listing(layer.GetName() for layer in tables)}. Add "
        "the one you want to QGIS and use that layer, or name it as SHEET in 'Import climate "
        "index'."
    )


def sheet_count(path: str) -> int:
    """0 for anything but a readable workbook."""
    if os.path.isfile(path) and path.lower().endswith(SHEET_SUFFIXES):
        with suppress(TeleconnectError), reading(path):
            return int(open_dataset(path, gdal.OF_VECTOR).GetLayerCount())
    return 0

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
from .excel_1904 import copy_with_dashes, corrected_cell, counts_from_1904
from .netcdf_series import is_netcdf, read_series
from .opening import open_dataset

SHEET_SUFFIXES = (".xlsx", ".xlsm", ".ods", ".xls")
LAYER_SUFFIXES = (".gpkg", ".sqlite", ".dbf", ".shp", ".geojson", ".json", ".fgb", ".parquet")
_NO_HEADERS = {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("XLSX", "ODS", "XLS")}
_LARGEST_PLAIN_INTEGER = 1e15  # a float below this holds every digit
_SAMPLED_ROWS = 100  # of each layer, to see whether it has numbers


@dataclass(frozen=True)
class TableSource:
    """Where a table is to be read from.

    name: names it in messages.
    path, layer: a file, and which of its layers or sheets, if it has several.
    rows: in place of a file, the rows that QGIS has already read.
    stamp: which end of its interval a date marks.
    missing: lists codes for missing values, as '-99.9; 8888', or is 'none' if the table has no
        others than those that it declares.
    """

    name: str
    path: str = ""
    layer: str = ""
    rows: list[Row] | None = None
    stamp: str = "auto"
    missing: str = ""


def cell_text(value: object) -> str:
    """Return a field's value as the text of a cell. A whole number loses its .0."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_PLAIN_INTEGER:
        return str(int(value))
    return str(value).strip()


def read_table(
    source: TableSource,
    missing: str = "",
    dated: bool = True,
    progress: Progress = SILENT,
    languages: Callable[[], Languages] = Languages,
    columns: Sequence[str] = (),
) -> IndexTable:
    """Read a table of any format. The arguments are as in `read_index`.

    missing: takes the place of the source's list, unless it is empty.
    """
    if not missing:
        missing = source.missing
    content: str | list[Row]
    if source.rows is not None:
        content = source.rows
    elif not os.path.isfile(source.path):
        raise TeleconnectError(f"There is no file '{source.path}'. Choose an existing table.")
    elif is_netcdf(source.path):
        return _netcdf_table(source, missing, dated, columns, progress)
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


def sheet_count(path: str) -> int:
    """Count the sheets of a workbook. Anything else, or one that cannot be read, has 0."""
    if os.path.isfile(path) and _is_workbook(path):
        with suppress(TeleconnectError), reading(path):
            return int(open_dataset(path, gdal.OF_VECTOR).GetLayerCount())
    return 0


def _is_workbook(path: str) -> bool:
    return path.lower().endswith(SHEET_SUFFIXES)


def _netcdf_table(
    source: TableSource, missing: str, dated: bool, columns: Sequence[str], progress: Progress
) -> IndexTable:
    """Read a NetCDF's series, and treat them as `read_index` treats those of cells."""
    table = read_series(source.path, source.name, source.stamp, progress)
    table = without_bookkeeping(table, progress).pick(columns)
    table = without_codes(table, missing, progress)
    table = identify_series(table, sources={}, notes=[], progress=progress)
    if dated:
        return table
    return replace(table, timeline=Timeline.undated(len(table.values)))


def _layer_rows(source: TableSource, progress: Progress) -> list[Row]:
    """Read a sheet or a vector layer as rows of text, its header among them."""
    with reading(source.name), configured(**_NO_HEADERS):
        dataset = open_dataset(source.path, gdal.OF_VECTOR)
        layer = _chosen_layer(dataset, source)
        limits.enforce(layer.GetFeatureCount(), limits.TABLE_ROWS, "rows", "Use fewer.")
        rows = list(_feature_rows(layer, progress))
        # A workbook's first rows stay rows, since its header may lie under a title.
        if not _is_workbook(source.path):
            field_names = [field.GetName() for field in layer.schema]
            rows.insert(0, Row(0, field_names))
    return rows


def _rows_from_1904(source: TableSource, progress: Progress) -> list[Row]:
    """Read a workbook in the 1904 date system, with the dates that Excel shows."""
    with tempfile.TemporaryDirectory() as folder:
        copy = os.path.join(folder, os.path.basename(source.path))
        copy_with_dashes(source.path, copy)
        rows = _layer_rows(replace(source, path=copy), progress)
    return [row._replace(cells=list(map(corrected_cell, row.cells))) for row in rows]


def _feature_rows(layer: ogr.Layer, progress: Progress = SILENT) -> Iterator[Row]:
    layer.ResetReading()
    for line, feature in enumerate(layer, 1):
        progress.check()
        values = map(feature.GetField, range(feature.GetFieldCount()))
        yield Row(line, list(map(cell_text, values)))


def _is_data_layer(layer: ogr.Layer) -> bool:
    """Return whether a layer has rows of numbers, and is not a sheet of notes or QGIS's styles."""
    if layer.GetName() == "layer_styles":
        return False
    first_rows = islice(_feature_rows(layer), _SAMPLED_ROWS)
    numeric_row_count = sum(any(map(is_number, row.cells)) for row in first_rows)
    return numeric_row_count > 1


def _chosen_layer(dataset: gdal.Dataset, source: TableSource) -> ogr.Layer:
    """Return the layer that the source names, or else the only one with numbers."""
    layers = [dataset.GetLayer(index) for index in range(dataset.GetLayerCount())]
    tables = list(filter(_is_data_layer, layers))
    if not tables:
        raise TeleconnectError(f"'{source.name}' has no rows of numbers. Choose another table.")
    candidates = tables
    if source.layer:
        candidates = [layer for layer in tables if layer.GetName().lower() == source.layer.lower()]
    if source.path.lower().endswith(".gpkg"):
        # An output to this file is the table that has the file's name.
        stem = Path(source.path).stem
        named_as_file = [layer for layer in candidates if layer.GetName() == stem]
        if named_as_file:
            candidates = named_as_file
    if len(candidates) == 1:
        return candidates[0]
    raise TeleconnectError(
        f"'{source.name}' holds these tables: {listing(layer.GetName() for layer in tables)}. Add "
        "the one you want to QGIS and use that layer, or name it as SHEET in 'Import climate "
        "index'."
    )

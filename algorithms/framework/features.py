"""Writing a table, with or without geometry, to a file or to another of QGIS's sinks."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsVectorFileWriter,
    QgsWkbTypes,
)
from qgis.PyQt import QtCore

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable
from ...core.io.tables.identities import description_columns
from ...core.io.tables.periods import interval_columns
from ...core.names import spreadsheet_text
from ...core.runtime.progress import Progress
from ...core.timeline import Timeline
from ...gis.gdal_calls import guarded
from ...gis.read.vectors import reads_back_complete

Columns = Mapping[str, Any]  # a list or an array for each name
_REMEDY = "Check its path and the disk's free space."
_CSV_TYPES = {str: "String", int: "Integer64", float: "Real"}
_ROWS_BETWEEN_CHECKS = 16  # for a cancel
_ODS_SMALLEST = 1e-9
_ODS_LARGEST = 1e20


class Schema(NamedTuple):
    """What QGIS needs to create a sink or a file for a table."""

    fields: QgsFields
    geometry_type: Any
    crs: QgsCoordinateReferenceSystem


@dataclass(frozen=True)
class Features:
    """A table to write, with or without a geometry for each row.

    columns: each column by its name. A list is text. An array is numbers, with NaN for no value.
    geometries: one for each row, or none.
    shape: QGIS's name for the type of the geometries, such as "Point".
    crs: their coordinate system, as WKT.
    types: str, int or float, for those columns whose type is not that of their values.
    """

    columns: Columns
    geometries: Sequence[QgsGeometry] = ()
    shape: str = "NoGeometry"
    crs: str = ""
    types: Mapping[str, type] | None = None

    @classmethod
    def of_index(cls, table: IndexTable, integers: bool = False) -> Features:
        """Return an index table's dates, series and descriptive columns, as floats or integers.

        An undated table gets a row for every band, so that it can be joined in order.
        """
        columns: dict[str, Any] = {}
        if table.timeline.dated:
            columns["date"] = table.timeline.labels
        else:
            table = table.padded_to(Timeline.undated(table.timeline.length))
            columns["band"] = table.timeline.ticks + 1
        columns.update(zip(table.names, table.values.T))
        columns.update(interval_columns(table.timeline))
        columns.update(description_columns(table))
        types = dict.fromkeys(table.names, int) if integers else None
        return cls(columns, types=types)

    @classmethod
    def of_records(cls, records: Sequence[Any], names: Sequence[str]) -> Features:
        """Return a row for each of one or more records, and a column for each named attribute."""
        columns: dict[str, Any] = {}
        for name in names:
            values = [getattr(record, name) for record in records]
            is_text = isinstance(values[0], str)
            columns[name] = values if is_text else np.array(values)
        return cls(columns)

    def schema(self) -> Schema:
        """Return the table's fields, type of geometry and coordinate system, in QGIS's terms."""
        qt_types = _qt_types()
        fields = QgsFields()
        for name, column_type in zip(self.columns, self._column_types()):
            fields.append(QgsField(name, qt_types[column_type]))
        geometry_type = QgsWkbTypes.parseType(self.shape)
        crs = QgsCoordinateReferenceSystem.fromWkt(self.crs)
        return Schema(fields, geometry_type, crs)

    def fill(self, sink: QgsFeatureSink, output: str, progress: Progress) -> None:
        """Add every row to a sink. `output` is the output's name, for messages."""
        fields = self.schema().fields
        for number, row in enumerate(self._rows(progress)):
            feature = QgsFeature(fields)
            feature.setAttributes(row)
            if self.geometries:
                feature.setGeometry(self.geometries[number])
            if not sink.addFeature(feature):
                raise _write_error(output, sink.lastError())

    def save(self, path: str, output: str, progress: Progress, table: str = "") -> None:
        """Write the table to a file, in the format that the path's ending names.

        output: the output's name, for messages.
        table: the table's name within the file.
        """
        if path.lower().endswith(".csv"):
            self._save_csv(Path(path), progress)
            return
        is_index_table = next(iter(self.columns), "") in ("date", "band")
        if is_index_table and path.lower().endswith(".ods"):
            self._require_magnitudes_for_ods(output)
        # QGIS's writer does not report a failure to close, as on a full disk.
        with guarded(f"{output} cannot be written", _REMEDY):
            self._save_with_qgis(path, output, progress, table)
            first_column = next(iter(self.columns.values()))
            if not reads_back_complete(path, len(first_column), bool(self.crs)):
                raise _write_error(output, "the file came out incomplete")

    def _column_types(self) -> list[type]:
        types = {name: _natural_type(column) for name, column in self.columns.items()}
        types.update(self.types or {})
        return list(types.values())

    def _rows(self, progress: Progress) -> Iterator[list[Any]]:
        """Yield each row as Python's own values, with None for a missing number."""
        columns = map(_python_values, self.columns.values(), self._column_types())
        for number, row in enumerate(zip(*columns)):
            if number % _ROWS_BETWEEN_CHECKS == 0:
                progress.check()
            yield list(row)

    def _save_with_qgis(self, path: str, output: str, progress: Progress, table: str) -> None:
        extension = Path(path).suffix[1:].lower()
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = QgsVectorFileWriter.driverForExtension(extension)
        options.fileEncoding = "UTF-8"
        options.layerName = table
        writer = QgsVectorFileWriter.create(
            path, *self.schema(), QgsCoordinateTransformContext(), options
        )
        try:
            if writer.hasError():
                raise _write_error(output, writer.errorMessage())
            self.fill(writer, output, progress)
        finally:
            del writer  # which closes the file

    def _require_magnitudes_for_ods(self, output: str) -> None:
        """Refuse very small or large series, as GDAL writes an ODS with fixed decimals."""
        _, *series = self.columns.items()
        for name, values in series:
            if not isinstance(values, np.ndarray):
                continue
            magnitude = np.fmax.reduce(np.abs(values), initial=0)
            if magnitude and not _ODS_SMALLEST < magnitude < _ODS_LARGEST:
                raise TeleconnectError(
                    f"{output} has values near {magnitude:.0e} in '{name}', which an .ods file "
                    "would lose. Save it as .csv, .xlsx or .gpkg."
                )

    def _save_csv(self, path: Path, progress: Progress) -> None:
        with open(path, "w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(spreadsheet_text, self.columns))
            for row in self._rows(progress):
                writer.writerow(
                    spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row
                )
        # Without a .csvt file, QGIS would load every column as text.
        type_names = [_CSV_TYPES[column_type] for column_type in self._column_types()]
        path.with_suffix(".csvt").write_text(",".join(type_names))


def geometry_of(wkb: bytes) -> QgsGeometry:
    """Return QGIS's geometry for a shape in well-known binary."""
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    return geometry


def _natural_type(column: Any) -> type:
    if not isinstance(column, np.ndarray):
        return str
    return int if column.dtype.kind in "iu" else float


def _python_values(column: Any, column_type: type) -> Any:
    if column_type is str:
        return column
    return [None if math.isnan(number) else column_type(number) for number in column.tolist()]


def _qt_types() -> dict[type, Any]:
    """Return the type that a QgsField takes for each of ours. The enum changed in QGIS 3.38."""
    if Qgis.QGIS_VERSION_INT >= 33800:
        meta = QtCore.QMetaType.Type
        return {str: meta.QString, int: meta.Int, float: meta.Double}
    variant = QtCore.QVariant.Type
    return {str: variant.String, int: variant.Int, float: variant.Double}


def _write_error(output: str, reason: str) -> TeleconnectError:
    return TeleconnectError(f"{output} cannot be written ({reason}). {_REMEDY}")

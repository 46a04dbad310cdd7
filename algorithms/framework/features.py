"""Writing a table, with or without geometry, to a file or to another of QGIS's sinks."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True)
class Features:
    """Lists are text, unless `types` says otherwise; arrays are numbers, with NaN for none."""

    columns: Columns
    geometries: Sequence[QgsGeometry] = ()
    shape: str = "NoGeometry"
    crs: str = ""
    types: Mapping[str, type] | None = None

    @classmethod
    def of_index(cls, table: IndexTable, whole: bool = False) -> Features:
        """An undated table has a row for every band, so that it can be joined in order."""
        first: dict[str, Any] = {"date": table.timeline.labels}
        if not table.timeline.dated:
            table = table.padded_to(Timeline.undated(table.timeline.length))
            first = {"band": table.timeline.ticks + 1}
        types = dict.fromkeys(table.names, int) if whole else None
        series = dict(zip(table.names, table.values.T))
        notes = {**interval_columns(table.timeline), **description_columns(table)}
        return cls({**first, **series, **notes}, types=types)

    def kinds(self) -> list[type]:
        natural = {
            name: (int if c.dtype.kind in "iu" else float) if isinstance(c, np.ndarray) else str
            for name, c in self.columns.items()
        }
        return list({**natural, **(self.types or {})}.values())

    def rows(self, progress: Progress) -> Iterator[list[Any]]:
        columns = [
            values if kind is str else [None if math.isnan(v) else kind(v) for v in values.tolist()]
            for kind, values in zip(self.kinds(), self.columns.values())
        ]
        for number, row in enumerate(zip(*columns)):
            if not number % 16:
                progress.check()
            yield list(row)

    def layout(self) -> tuple[QgsFields, Any, QgsCoordinateReferenceSystem]:
        if Qgis.QGIS_VERSION_INT >= 33800:
            meta = QtCore.QMetaType.Type
            types = {str: meta.QString, int: meta.Int, float: meta.Double}
        else:
            variant = QtCore.QVariant.Type
            types = {str: variant.String, int: variant.Int, float: variant.Double}
        fields = QgsFields()
        for name, kind in zip(self.columns, self.kinds()):
            fields.append(QgsField(name, types[kind]))
        return (
            fields,
            QgsWkbTypes.parseType(self.shape),
            QgsCoordinateReferenceSystem.fromWkt(self.crs),
        )

    def fill(self, sink: QgsFeatureSink, output: str, progress: Progress) -> None:
        fields = self.layout()[0]
        for number, row in enumerate(self.rows(progress)):
            feature = QgsFeature(fields)
            feature.setAttributes(row)
            if self.geometries:
                feature.setGeometry(self.geometries[number])
            if not sink.addFeature(feature):
                raise _unwritten(output, sink.lastError())

    def save(self, path: str, output: str, progress: Progress, table: str = "") -> None:
        if path.lower().endswith(".csv"):
            self._save_csv(Path(path), progress)
            return
        if path.lower().endswith(".ods") and next(iter(self.columns)) in ("date", "band"):
            self._require_plain_sizes(output)
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = QgsVectorFileWriter.driverForExtension(Path(path).suffix[1:].lower())
        options.fileEncoding, options.layerName = "UTF-8", table
        # QGIS's writer does not report a failure to close, as on a full disk.
        with guarded(f"{output} cannot be written", _REMEDY):
            writer = QgsVectorFileWriter.create(
                path, *self.layout(), QgsCoordinateTransformContext(), options
            )
            try:
                if writer.hasError():
                    raise _unwritten(output, writer.errorMessage())
                self.fill(writer, output, progress)
            finally:
                del writer
            if not reads_back_complete(
                path, len(next(iter(self.columns.values()))), bool(self.crs)
            ):
                raise _unwritten(output, "the file came out incomplete")

    def _require_plain_sizes(self, output: str) -> None:
        """GDAL writes an ODS with a fixed number of decimals."""
        for name, values in list(self.columns.items())[1:]:
            size = isinstance(values, np.ndarray) and np.fmax.reduce(np.abs(values), initial=0)
            if size and not 1e-9 < size < 1e20:
                raise TeleconnectError(
                    f"{output} has values near {size:.0e} in '{name}', which an .ods file would "
                    "lose. Save it as .csv, .xlsx or .gpkg."
                )

    def _save_csv(self, path: Path, progress: Progress) -> None:
        with open(path, "w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(spreadsheet_text, self.columns))
            for row in self.rows(progress):
                writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in row)
        # Without this, QGIS would load every column as text.
        path.with_suffix(".csvt").write_text(",".join(_CSV_TYPES[kind] for kind in self.kinds()))


def _unwritten(output: str, reason: str) -> TeleconnectError:
    return TeleconnectError(f"{output} cannot be written ({reason}). {_REMEDY}")


def geometry_of(wkb: bytes) -> QgsGeometry:
    (geometry := QgsGeometry()).fromWkb(wkb)
    return geometry

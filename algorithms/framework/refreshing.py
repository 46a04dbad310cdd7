"""Bringing the project's layers up to date after a run has replaced their files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from qgis.core import QgsDataProvider, QgsMapLayer, QgsProcessingContext, QgsRasterLayer
from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtXml import QDomDocument

from ...gis.write.staging import file_identity
from .layers import location
from .styles import has_our_dates


class Changed(NamedTuple):
    path: str
    table: str
    qml: str


def refresh_layers(context: QgsProcessingContext, changed: Sequence[Changed]) -> None:
    """Otherwise the map, and runs that read through a layer, would keep the old content."""
    project = context.project()
    if project is None or project.thread() != QThread.currentThread():
        return
    files = {(file_identity(one.path), one.table.lower()): one for one in changed}
    names = {Path(one.path).name for one in changed}
    for layer in project.mapLayers().values():
        if any(name in layer.source() for name in names) and not layer.isEditable():
            path, table = location(layer)
            if one := files.get((file_identity(path), (table or "").lower())) or files.get(
                (file_identity(path), "")
            ):
                _reopen(layer, one)


def _reopen(layer: QgsMapLayer, changed: Changed) -> None:
    # On closing the old file, GDAL saves its statistics and band names as the new one's.
    notes = Path(f"{changed.path}.aux.xml")
    written = notes.read_bytes() if notes.exists() else b""
    layer.reload()
    if written:
        notes.write_bytes(written)
    else:
        notes.unlink(missing_ok=True)
    options = QgsDataProvider.ProviderOptions()
    layer.setDataSource(layer.source(), layer.name(), layer.providerType(), options)
    if isinstance(layer, QgsRasterLayer) and has_our_dates(layer):
        style = QDomDocument()
        style.setContent(changed.qml)
        layer.importNamedStyle(style, QgsMapLayer.StyleCategory.Temporal)
    layer.triggerRepaint()

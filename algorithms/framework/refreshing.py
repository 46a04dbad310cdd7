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


class ChangedFile(NamedTuple):
    """A file that a run wrote, with its table if it is a GeoPackage, and the output's style."""

    path: str
    table: str
    qml: str


def refresh_layers(context: QgsProcessingContext, changed: Sequence[ChangedFile]) -> None:
    """Reopen the project's layers whose files were replaced, except those being edited.

    Otherwise the map, and runs that read through a layer, would keep the old content.
    """
    project = context.project()
    if project is None or project.thread() != QThread.currentThread():
        return
    changes = {}
    file_names = set()
    for change in changed:
        changes[file_identity(change.path), change.table.lower()] = change
        file_names.add(Path(change.path).name)

    for layer in project.mapLayers().values():
        may_be_affected = any(name in layer.source() for name in file_names)
        if not may_be_affected or layer.isEditable():
            continue
        path, table = location(layer)
        identity = file_identity(path)
        change_of_table = changes.get((identity, (table or "").lower()))
        change_of_file = changes.get((identity, ""))
        latest = change_of_table or change_of_file
        if latest:
            _reopen(layer, latest)


def _reopen(layer: QgsMapLayer, change: ChangedFile) -> None:
    """Point a layer at the new content. It keeps its style, but takes the new bands' dates."""
    _reload_keeping_sidecar(layer, change.path)
    options = QgsDataProvider.ProviderOptions()
    layer.setDataSource(layer.source(), layer.name(), layer.providerType(), options)
    if isinstance(layer, QgsRasterLayer) and has_our_dates(layer):
        style = QDomDocument()
        style.setContent(change.qml)
        layer.importNamedStyle(style, QgsMapLayer.StyleCategory.Temporal)
    layer.triggerRepaint()


def _reload_keeping_sidecar(layer: QgsMapLayer, path: str) -> None:
    """Reload a layer, and leave the file's .aux.xml as the run wrote it.

    On closing the old file, GDAL saves its statistics and band names as the new one's.
    """
    sidecar = Path(f"{path}.aux.xml")
    content = sidecar.read_bytes() if sidecar.exists() else b""
    layer.reload()
    if content:
        sidecar.write_bytes(content)
    else:
        sidecar.unlink(missing_ok=True)

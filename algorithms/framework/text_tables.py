"""Index files that QGIS cannot open, such as NOAA's oni.data, as the values of parameters.

On the desktop such a file is shown by a layer in memory, which remembers its path (see
`ui/index_layers.py`). The file stays the only copy of the data, and a run reads it afresh.
"""

from __future__ import annotations

import os
from typing import Any

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer

FILE_PROPERTY = "teleconnect/table_file"
# With it GDAL opens any text, however badly, and so QGIS keeps the file in a list of layers.
TEXT_PREFIX = "CSV:"
_SUFFIXES = (".data", ".dat", ".txt", ".ascii", ".indices")


def text_table_in(text: str) -> str:
    """Return the path of such a file, given with or without `TEXT_PREFIX`; else nothing."""
    path = text.removeprefix(TEXT_PREFIX)
    if path.lower().endswith(_SUFFIXES) and os.path.isfile(path):
        return path
    return ""


def text_table_of(layer: QgsMapLayer) -> str:
    """Return the path of the file that a layer stands for, or nothing for any other layer."""
    if layer.providerType() == "memory":
        return str(layer.customProperty(FILE_PROPERTY) or "")
    if layer.source().startswith(TEXT_PREFIX):
        return text_table_in(layer.source())
    return ""


def text_table_named(value: Any, project: QgsProject | None) -> str:
    """Return the file that a parameter's value names, by its path or by its unfiltered layer."""
    if isinstance(value, str):
        path = text_table_in(value)
        if path or project is None:
            return path
        layers = project.mapLayers().values()
        value = next((layer for layer in layers if value in (layer.id(), layer.source())), None)
    if isinstance(value, QgsVectorLayer) and not value.subsetString():
        return text_table_of(value)
    return ""

"""Taking a parameter's value out of the wrappers that dialogs and models put around it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)


def plain_value(value: Any, context: QgsProcessingContext) -> Any:
    """Return a value without QGIS's wrappers, or None if it is unset. A path becomes text."""
    if isinstance(value, QgsProcessingOutputLayerDefinition):
        value = value.sink
    elif isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    if isinstance(value, QgsProperty):
        value = value.value(context.expressionContext())[0]

    is_null = type(value).__name__ == "QVariant" and value.isNull()
    is_empty = isinstance(value, (str, list)) and not value
    if is_null or is_empty:
        return None
    if isinstance(value, Path):
        return os.fspath(value)
    return value


def as_list(value: Any) -> list[Any]:
    """Return the items of a list or a tuple. Any other value is a single item."""
    if isinstance(value, (list, tuple)):
        return list(value)
    return [value]

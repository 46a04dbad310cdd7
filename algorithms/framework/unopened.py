"""Input parameters that keep QGIS from opening a file whose path a shell would act on.

QGIS opens a layer's file to check the value, as `qgis_process` does before every run, and to write
it in the history. That goes past `open_dataset`, which alone opens such a file safely.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import qgis.core as qgs

from ...core.errors import TeleconnectError
from ...gis.read.opening import is_unsafe
from .unwrapping import as_list

_OPENING_KINDS = (
    qgs.QgsProcessingParameterRasterLayer,
    qgs.QgsProcessingParameterVectorLayer,
    qgs.QgsProcessingParameterMapLayer,
    qgs.QgsProcessingParameterMultipleLayers,
    qgs.QgsProcessingParameterExtent,  # a box or a CRS may be given as a layer
    qgs.QgsProcessingParameterCrs,
)


def refuse_unsafe_path(name: str, value: Any) -> None:
    """Refuse such a path as the value of the parameter `name`, before QGIS opens it by itself."""
    if isinstance(value, str) and is_unsafe(value):
        raise TeleconnectError(
            f"{name} is '{value}', and QGIS cannot safely open a NetCDF file whose path has any of "
            "; & | < > $ ` in it. Rename that file or its folder."
        )


def _names_unsafe_file(value: Any) -> bool:
    """Return whether a value is such a path, or has one in a list or between semicolons."""
    if isinstance(value, (list, tuple)):
        return any(map(_names_unsafe_file, value))
    if not isinstance(value, str):
        return False
    possible_paths = {value, *value.split(";")}
    return any(map(is_unsafe, possible_paths))


@cache
def unopened(kind: Any) -> Any:
    """Return a class of parameter like `kind` that accepts and writes such a path as plain text."""
    if kind not in _OPENING_KINDS:
        return kind

    class Unopened(kind):
        def checkValueIsAcceptable(self, value: Any, context: Any = None) -> Any:
            return _names_unsafe_file(value) or super().checkValueIsAcceptable(value, context)

        def valueAsPythonString(self, value: Any, context: Any) -> Any:
            if _names_unsafe_file(value):
                return repr(value)
            return super().valueAsPythonString(value, context)

        def valueAsJsonObject(self, value: Any, context: Any) -> Any:
            if _names_unsafe_file(value):
                return value
            return super().valueAsJsonObject(value, context)

        def valueAsString(self, value: Any, context: Any) -> Any:
            if _names_unsafe_file(value) and isinstance(value, str):
                return value, True
            return super().valueAsString(value, context)

        def valueAsStringList(self, value: Any, context: Any) -> Any:
            if _names_unsafe_file(value):
                return [str(item) for item in as_list(value)], True
            return super().valueAsStringList(value, context)

    Unopened.__name__ = kind.__name__  # `processing.algorithmHelp` shows it
    return Unopened

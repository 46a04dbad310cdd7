"""Parameters that take tables, also those in files that only our own reader can open.

QGIS's own classes refuse such a file in a dialog, and leave it out of the history.
"""

from __future__ import annotations

from typing import Any

import qgis.core as qgs

from .text_tables import TEXT_PREFIX, text_table_named
from .unopened import unopened
from .unwrapping import as_list

_OneLayer: Any = unopened(qgs.QgsProcessingParameterVectorLayer)
_SeveralLayers: Any = unopened(qgs.QgsProcessingParameterMultipleLayers)


def _text_table(value: Any, context: Any) -> str:
    return text_table_named(value, context.project() if context else None)


class Table(_OneLayer):
    """One table. The history has the path of a text file, whichever layer showed it."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> Any:
        """Accept a text file unopened. The run reads it, and explains any fault."""
        return bool(_text_table(value, context)) or super().checkValueIsAcceptable(value, context)

    def valueAsPythonString(self, value: Any, context: Any) -> Any:
        """Write the value for a script, and for the history."""
        path = _text_table(value, context)
        return repr(path) if path else super().valueAsPythonString(value, context)

    def valueAsJsonObject(self, value: Any, context: Any) -> Any:
        """Write the value for JSON."""
        return _text_table(value, context) or super().valueAsJsonObject(value, context)

    def valueAsStringList(self, value: Any, context: Any) -> Any:
        """Write the value for a command of `qgis_process`."""
        path = _text_table(value, context)
        return ([path], True) if path else super().valueAsStringList(value, context)


class Tables(_SeveralLayers):
    """A list of tables. A text file is written with a prefix, by which a dialog can list it."""

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> Any:
        """Accept text files unopened, and leave the other items to QGIS."""
        if not _has_text_table(value, context):
            return super().checkValueIsAcceptable(value, context)
        others = [item for item in as_list(value) if not _text_table(item, context)]
        return not others or super().checkValueIsAcceptable(others, context)

    def valueAsPythonString(self, value: Any, context: Any) -> Any:
        """Write the value for a script, and for the history."""
        if not _has_text_table(value, context):
            return super().valueAsPythonString(value, context)
        return repr(self.valueAsJsonObject(value, context))

    def valueAsJsonObject(self, value: Any, context: Any) -> Any:
        """Write the value for JSON."""
        if not _has_text_table(value, context):
            return super().valueAsJsonObject(value, context)
        sources = []
        for item in as_list(value):
            path = _text_table(item, context)
            if path:
                sources.append(TEXT_PREFIX + path)
            else:
                sources.append(_source_of(item, context))
        return sources

    def valueAsStringList(self, value: Any, context: Any) -> Any:
        """Write the value for a command of `qgis_process`."""
        if not _has_text_table(value, context):
            return super().valueAsStringList(value, context)
        return self.valueAsJsonObject(value, context), True


def _has_text_table(value: Any, context: Any) -> bool:
    return any(_text_table(item, context) for item in as_list(value))


def _source_of(item: Any, context: Any) -> str:
    """Return the source of an item that is a layer or names one, and otherwise its text."""
    if isinstance(item, str):
        item = qgs.QgsProcessingUtils.mapLayerFromString(item, context, False) or item
    return str(item.source() if isinstance(item, qgs.QgsMapLayer) else item)


# `processing.algorithmHelp` shows these names.
Table.__name__ = _OneLayer.__name__
Tables.__name__ = _SeveralLayers.__name__

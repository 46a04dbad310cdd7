"""The migration of models that 2.0.0 saved.

Their inputs for months and boxes name the classes `Months` and `Box` of this module as their
widgets. QGIS 3 imports those before it shows such a model's dialog, and would fail without them.
Both return QGIS's standard widget. QGIS 4.4 no longer looks for them.
"""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis
from qgis.gui import QgsGui, QgsProcessingGui


class _StandardWidget:
    """Stands for a widget's class. Calling it returns QGIS's standard widget for the parameter."""

    def __new__(cls, parameter: Any, dialog: Any, *_: object) -> Any:
        registry = QgsGui.processingGuiRegistry()
        dialog_class = type(dialog).__name__
        if dialog_class == "ModelerParametersDialog":  # the model is a step of another
            widget = registry.createModelerParameterWidget(
                dialog.model, dialog.childId, parameter, dialog.context
            )
        else:
            modes = _dialog_modes()
            mode = modes.Batch if dialog_class == "BatchAlgorithmDialog" else modes.Standard
            widget = registry.createParameterWidgetWrapper(parameter, mode)
        widget.setDialog(dialog)
        return widget


def _dialog_modes() -> Any:
    """The enumeration of the kinds of dialog, which later releases of QGIS have moved."""
    if hasattr(Qgis, "ProcessingMode"):
        return Qgis.ProcessingMode
    return QgsProcessingGui.WidgetType


# Saved models hold these names and that of this module, so none of them can change.
Months = _StandardWidget
Box = _StandardWidget

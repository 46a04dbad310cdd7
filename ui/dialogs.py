"""Opening the dialogs of the plugin's algorithms."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.PyQt import sip

from ..algorithms import provider


def open_dialog(algorithm_id: str, parameters: Mapping[str, object] | None = None) -> Any:
    """Open an algorithm's dialog with these parameters filled in, and return it at once.

    The main window owns the dialog, which deletes itself when it is closed. Processing's
    `execAlgorithmDialog` would wait for that in an event loop of its own. With two such loops,
    the outer one wakes after its dialog has been deleted.
    """
    from qgis import processing

    dialog = processing.createAlgorithmDialog(
        f"{provider.ID}:{algorithm_id}", dict(parameters or {})
    )
    sip.transferto(dialog, dialog)  # its Python half must live for as long as the window
    dialog.rejected.connect(dialog.close)  # Esc would only hide it
    dialog.show()
    return dialog

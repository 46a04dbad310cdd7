"""The object through which QGIS loads and unloads the plugin."""

from __future__ import annotations

import sys
from typing import Any

from qgis.core import QgsApplication

from .algorithms.provider import Provider


class TeleconnectPlugin:
    """Adds the algorithms to Processing and, on the desktop only, the user interface."""

    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        """Register the algorithms. This is all that qgis_process calls."""
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()  # so that the example models find their steps

    def initGui(self) -> None:
        """Register the algorithms and add the user interface. The desktop calls this."""
        from .ui import desktop

        self.initProcessing()
        self.desktop = desktop.Desktop(self._iface)

    def unload(self) -> None:
        """Remove everything that the plugin added, and forget its modules."""
        if self.desktop is not None:
            self.desktop.remove()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = None
        self.desktop = None
        # QGIS forgets only the modules that an import statement named, so an update would go on
        # running the old algorithms.
        prefix = f"{__package__}."
        plugin_modules = [name for name in sys.modules if name.startswith(prefix)]
        for name in plugin_modules:
            del sys.modules[name]

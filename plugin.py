"""Wiring: the provider always, the user interface only on the desktop."""

from __future__ import annotations

import sys
from typing import Any

from qgis.core import QgsApplication

from .algorithms.provider import Provider


class TeleconnectPlugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)
            self._provider.refreshAlgorithms()  # now the example models can find their steps

    def initGui(self) -> None:
        from .ui import desktop

        self.initProcessing()
        self.desktop = desktop.Desktop(self._iface)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.remove()
        if self._provider is not None:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = self.desktop = None
        # QGIS forgets only the modules that an import statement named, so an update would go on
        # running the old algorithms.
        for name in [name for name in sys.modules if name.startswith(f"{__package__}.")]:
            del sys.modules[name]

"""Starting QGIS without a screen, with this checkout as the plugin."""

from __future__ import annotations

import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
_alive: list[object] = []


def register() -> None:
    """Make the checkout importable as `teleconnect`, whatever its folder is called."""
    spec = importlib.util.spec_from_file_location("teleconnect", ROOT / "__init__.py")
    if spec and spec.loader and "teleconnect" not in sys.modules:
        sys.modules["teleconnect"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["teleconnect"])


def start_qgis() -> Any:
    """With a scratch profile, and the provider loaded."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from qgis.core import QgsApplication

    register()
    profile = tempfile.TemporaryDirectory()
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = profile.name
    application = QgsApplication([], False, profile.name)
    application.initQgis()
    plugin = sys.modules["teleconnect"].classFactory(None)
    plugin.initProcessing()
    _alive.extend([profile, application, plugin])
    return application

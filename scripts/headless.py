"""Starting QGIS without a screen, with this checkout as the plugin."""

from __future__ import annotations

import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
_keep_alive: list[object] = []  # what must not be garbage collected while QGIS runs


def register() -> None:
    """Make the checkout importable as `teleconnect`, whatever its folder is called."""
    spec = importlib.util.spec_from_file_location("teleconnect", ROOT / "__init__.py")
    if spec and spec.loader and "teleconnect" not in sys.modules:
        sys.modules["teleconnect"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["teleconnect"])


def gdal_exceptions(on: bool) -> None:
    """Choose whether GDAL raises its errors, or only returns a code."""
    from osgeo import gdal, ogr, osr

    # Before GDAL 3.7 each has its own switch, and they must be undone in reverse order.
    if on:
        for module in (gdal, ogr, osr):
            module.UseExceptions()
    else:
        for module in (osr, ogr, gdal):
            module.DontUseExceptions()


def start_qgis() -> Any:
    """Start QGIS with a scratch profile, Processing and the provider, as qgis_process has them."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from qgis.core import QgsApplication

    register()
    profile = tempfile.TemporaryDirectory()
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = profile.name
    application = QgsApplication([], False, profile.name)
    application.initQgis()
    sys.path.append(os.path.join(application.pkgDataPath(), "python", "plugins"))
    from processing.core.Processing import Processing

    Processing.initialize()
    gdal_exceptions(True)  # Processing does this in QGIS 3.44; in 3.22, any other plugin may
    plugin = sys.modules["teleconnect"].classFactory(None)
    plugin.initProcessing()
    _keep_alive.extend([profile, application, plugin])
    return application

"""The plugin's files, and the provider's settings."""

from __future__ import annotations

import configparser
import os
import sys
from functools import lru_cache
from pathlib import Path

from qgis.core import QgsApplication, QgsSettings

from ...core.errors import TeleconnectError
from ...core.runtime.workspace import DEFAULT_BUDGET_MB

RESOURCES = Path(__file__).parents[2] / "resources"
ICON = str(RESOURCES / "icon.svg")

# The names of the provider's settings.
MEMORY = "TELECONNECT_MEMORY_MB"
PYTHON = "TELECONNECT_PYTHON"
_GROUP = "Processing/Configuration/"  # where Processing's options page keeps its values


@lru_cache(maxsize=1)
def version() -> str:
    """Return the plugin's version, from metadata.txt."""
    metadata = configparser.ConfigParser(interpolation=None)
    metadata.read(RESOURCES.parent / "metadata.txt", "utf-8")
    return metadata["general"]["version"]


def world_map() -> str:
    """Return the path of the map of countries that comes with QGIS."""
    return os.path.join(QgsApplication.pkgDataPath(), "resources", "data", "world_map.gpkg")


def stored(name: str) -> str:
    """Return one of the provider's settings, or nothing if it is unset."""
    return str(QgsSettings().value(_GROUP + name) or "")


def store(name: str, value: str) -> None:
    """Save one of the provider's settings in the user's profile."""
    QgsSettings().setValue(_GROUP + name, value)
    # The options page holds its own copy, and would write the old value back.
    page = sys.modules.get("processing.core.ProcessingConfig")
    if page and name in page.ProcessingConfig.settings:
        page.ProcessingConfig.settings[name].value = value


def memory_budget() -> float:
    """Return the memory budget in megabytes: the environment's, the setting, or the default."""
    text = os.environ.get(MEMORY) or stored(MEMORY) or str(DEFAULT_BUDGET_MB)
    text = text.strip()
    is_number = text.replace(".", "", 1).isdecimal()
    if not is_number or float(text) == 0:
        raise TeleconnectError(
            f"The memory budget is '{text}'. Give a number of megabytes, such as 2048, in {MEMORY} "
            "or under Settings > Options > Processing > Providers > Teleconnect."
        )
    return float(text)

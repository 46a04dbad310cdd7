"""The Processing provider, which finds the algorithms and the example models."""

from __future__ import annotations

import importlib
import pkgutil
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..gis.read.archives import remove_shared_copies
from ..results.declaration import declared_statistics
from .framework import settings
from .framework.base import GROUPS, Algorithm
from .framework.destinations import RASTER_SUFFIXES, SHAPE_SUFFIXES, TABLE_SUFFIXES
from .framework.statistic_algorithm import algorithm_class
from .framework.unwrapping import plain_value

ID = "teleconnect"
NAME = "Teleconnect"
MODELS = settings.RESOURCES / "models"
_RASTER_DRIVER = "GTiff"


def algorithm_classes() -> list[type[Algorithm]]:
    """Return the algorithms in the groups' folders, and those of the declared statistics.

    Both are discovered, so a new one needs no entry here.
    """
    classes = []
    for group in GROUPS:
        folder = Path(__file__).with_name(group)
        for module in pkgutil.iter_modules([str(folder)], f"{__package__}.{group}."):
            classes += _algorithms_in(module.name)
    for name, statistic in declared_statistics().items():
        classes.append(algorithm_class(name, statistic))
    return classes


def _algorithms_in(module_name: str) -> list[type[Algorithm]]:
    """Import a module, and return its direct subclasses of `Algorithm`."""
    members = vars(importlib.import_module(module_name)).values()
    return [member for member in members if Algorithm in getattr(member, "__bases__", ())]


def _extensions(suffixes: tuple[str, ...]) -> list[str]:
    return [suffix.removeprefix(".") for suffix in suffixes]


class Provider(QgsProcessingProvider):
    """Teleconnect's entry in the Processing toolbox."""

    def id(self) -> str:
        """Return the first part of every algorithm's id, as in teleconnect:sata."""
        return ID

    def name(self) -> str:
        """Return the name in the toolbox."""
        return NAME

    def icon(self) -> QIcon:
        """Return the plugin's icon."""
        return QIcon(settings.ICON)

    def svgIconPath(self) -> str:
        """Return the file of the plugin's icon."""
        return settings.ICON

    def versionInfo(self) -> str:
        """Return the plugin's version."""
        return settings.version()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        """Return the endings of a raster output, which is always a GeoTIFF."""
        return _extensions(RASTER_SUFFIXES)

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """Return GDAL's driver with each ending. QGIS 4 asks this in place of the endings alone."""
        return [(_RASTER_DRIVER, extension) for extension in _extensions(RASTER_SUFFIXES)]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        """Return the endings of an output with geometry."""
        return _extensions(SHAPE_SUFFIXES)

    def supportedOutputTableExtensions(self) -> list[str]:
        """Return the endings of an output without geometry."""
        return _extensions(TABLE_SUFFIXES)

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        """Make GeoPackage the default for tables, with or without geometry."""
        return "gpkg"

    def defaultRasterFileExtension(self) -> str:
        """Make GeoTIFF the default for rasters."""
        return "tif"

    def defaultRasterFileFormat(self) -> str:
        """Return GDAL's driver for rasters. QGIS 4 asks this in place of the ending."""
        return _RASTER_DRIVER

    def isSupportedOutputValue(self, value: Any, parameter: Any, context: Any) -> tuple[bool, str]:
        """Also accept proj.gpkg|layername=new, which a dialog would take for an unknown format."""
        if parameter.type() == "sink":
            destination = str(plain_value(value, context))
            if ".gpkg|layername=" in destination.lower():
                return True, ""
        return super().isSupportedOutputValue(value, parameter, context)

    def unload(self) -> None:
        """Remove the files unpacked from archives. QGIS calls this as it closes, too."""
        remove_shared_copies()

    def loadAlgorithms(self) -> None:
        """Add the algorithms, and the example models if the provider is already registered."""
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
        # A model can find its steps only once this provider is in the registry.
        if QgsApplication.processingRegistry().providerById(ID) is not None:
            self._add_models()

    def _add_models(self) -> None:
        for path in sorted(MODELS.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)

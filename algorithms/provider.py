"""The Processing provider."""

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
from .framework.values import plain

ID, NAME = "teleconnect", "Teleconnect"
MODELS = settings.RESOURCES / "models"
_RASTER_DRIVER = "GTiff"


def algorithm_classes() -> list[type[Algorithm]]:
    """Those of the groups' folders and the declared statistics. A new one needs no entry here."""
    modules = [
        importlib.import_module(found.name)
        for group in GROUPS
        for found in pkgutil.iter_modules(
            [str(Path(__file__).with_name(group))], f"{__package__}.{group}."
        )
    ]
    written_out = [
        one
        for module in modules
        for one in vars(module).values()
        if Algorithm in getattr(one, "__bases__", ())
    ]
    declared = [algorithm_class(*entry) for entry in declared_statistics().items()]
    return [*written_out, *declared]


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return ID

    def name(self) -> str:
        return NAME

    def icon(self) -> QIcon:
        return QIcon(settings.ICON)

    def svgIconPath(self) -> str:
        return settings.ICON

    def versionInfo(self) -> str:
        return settings.version()

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in RASTER_SUFFIXES]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 asks this, and defaultRasterFileFormat, in place of the extensions."""
        return [(_RASTER_DRIVER, suffix[1:]) for suffix in RASTER_SUFFIXES]

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in SHAPE_SUFFIXES]

    def supportedOutputTableExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in TABLE_SUFFIXES]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def defaultRasterFileFormat(self) -> str:
        return _RASTER_DRIVER

    def isSupportedOutputValue(self, value: Any, parameter: Any, context: Any) -> tuple[bool, str]:
        """The dialog would take proj.gpkg|layername=new for an unknown format."""
        if parameter.type() == "sink" and ".gpkg|layername=" in str(plain(value, context)).lower():
            return True, ""
        return super().isSupportedOutputValue(value, parameter, context)

    def unload(self) -> None:
        """QGIS calls this as it closes, too."""
        remove_shared_copies()

    def loadAlgorithms(self) -> None:
        for algorithm in algorithm_classes():
            self.addAlgorithm(algorithm())
        if QgsApplication.processingRegistry().providerById(ID) is not None:
            self._add_models()

    def _add_models(self) -> None:
        """A model can find its steps only once this provider is in the registry."""
        for path in sorted(MODELS.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)

"""The Processing provider."""

from __future__ import annotations

from importlib import import_module

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import settings
from .base import Algorithm
from .outputs import RASTER_SUFFIXES, SHAPE_SUFFIXES, TABLE_SUFFIXES

ID, NAME = "teleconnect", "Teleconnect"
MODELS = settings.RESOURCES / "models"
# Each is the id of an algorithm, and the name of its module. The reference follows this order.
ALGORITHM_IDS = (
    "sampledata", "download", "buildstack", "importindex", "anomalies", "aggregate", "regrid",
    "correlate", "toprank", "profile", "partialr", "pointcorrelation", "teleconnectivity",
    "compareindices",
    "sata", "extendedsata", "eot", "eof",
    "correlationsom", "somcompare",
    "quantize", "classifyevents", "eomsap", "eomsaptable",
)  # fmt: skip


def algorithm_class(algorithm_id: str) -> type[Algorithm]:
    members = vars(import_module(f".{algorithm_id}", __package__)).values()
    return next(
        one for one in members if isinstance(one, type) and vars(one).get("ID") == algorithm_id
    )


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

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in SHAPE_SUFFIXES]

    def supportedOutputTableExtensions(self) -> list[str]:
        return [suffix[1:] for suffix in TABLE_SUFFIXES]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def loadAlgorithms(self) -> None:
        for algorithm_id in ALGORITHM_IDS:
            self.addAlgorithm(algorithm_class(algorithm_id)())
        if QgsApplication.processingRegistry().providerById(ID) is not None:
            self._add_models()

    def _add_models(self) -> None:
        """A model can find its steps only once this provider is in the registry."""
        for path in sorted(MODELS.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)

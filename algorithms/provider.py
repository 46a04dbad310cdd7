"""The Processing provider."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .associations.classifyevents import ClassifyEvents
from .associations.eomsap import Eomsap
from .associations.eomsaptable import EomsapTable
from .associations.quantize import Quantize
from .framework import settings
from .framework.destinations import RASTER_SUFFIXES, SHAPE_SUFFIXES, TABLE_SUFFIXES
from .patterns.eof import Eof
from .patterns.eot import Eot
from .patterns.extendedsata import ExtendedSata
from .patterns.sata import Sata
from .prepare.aggregate import Aggregate
from .prepare.anomalies import Anomalies
from .prepare.buildstack import BuildStack
from .prepare.download import Download
from .prepare.importindex import ImportIndex
from .prepare.regrid import Regrid
from .prepare.sampledata import SampleData
from .series.compareindices import CompareIndices
from .series.correlate import Correlate
from .series.partialr import PartialR
from .series.pointcorrelation import PointCorrelation
from .series.profile import Profile
from .series.teleconnectivity import Teleconnectivity
from .series.toprank import TopRank
from .som.correlationsom import CorrelationSom
from .som.somcompare import SomCompare

ID, NAME = "teleconnect", "Teleconnect"
MODELS = settings.RESOURCES / "models"
_RASTER_DRIVER = "GTiff"
# The reference follows this order.
ALGORITHMS = (
    SampleData,
    Download,
    BuildStack,
    ImportIndex,
    Anomalies,
    Aggregate,
    Regrid,
    Correlate,
    TopRank,
    Profile,
    PartialR,
    PointCorrelation,
    Teleconnectivity,
    CompareIndices,
    Sata,
    ExtendedSata,
    Eot,
    Eof,
    CorrelationSom,
    SomCompare,
    Quantize,
    ClassifyEvents,
    Eomsap,
    EomsapTable,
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

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
        if QgsApplication.processingRegistry().providerById(ID) is not None:
            self._add_models()

    def _add_models(self) -> None:
        """A model can find its steps only once this provider is in the registry."""
        for path in sorted(MODELS.glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            if model.fromFile(str(path)):
                self.addAlgorithm(model)

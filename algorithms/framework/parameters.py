"""Short ways to declare a parameter. Each takes its name, label and help."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

Source = QgsProcessing.SourceType
_Number = QgsProcessingParameterNumber.Type
_File = QgsProcessingParameterFile.Behavior


def explained(parameter: Parameter, help_text: str) -> Parameter:
    parameter.setHelp(help_text)
    return parameter


def advanced(*parameters: Parameter) -> list[Parameter]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return list(parameters)


def whole(name: str, label: str, help_text: str, default: int, low: int, high: int) -> Parameter:
    number = QgsProcessingParameterNumber(name, label, _Number.Integer, default, False, low, high)
    return explained(number, help_text)


def real(
    name: str, label: str, help_text: str, default: float | None, low: float, high: float
) -> Parameter:
    optional = default is None
    number = QgsProcessingParameterNumber(name, label, _Number.Double, default, optional, low, high)
    number.setMetadata({"widget_wrapper": {"decimals": 3 if high <= 100 else 6}})
    return explained(number, help_text)


def choice(
    name: str, label: str, help_text: str, options: Sequence[str], default: str = ""
) -> Parameter:
    """The default is the first option, unless given."""
    chosen = default or options[0]
    enum = QgsProcessingParameterEnum(name, label, list(options), False, chosen, False, True)
    return explained(enum, help_text)


def flag(name: str, label: str, help_text: str, default: bool) -> Parameter:
    return explained(QgsProcessingParameterBoolean(name, label, default), help_text)


def text(
    name: str, label: str, help_text: str, default: str | None = None, required: bool = False
) -> Parameter:
    return explained(
        QgsProcessingParameterString(name, label, default, False, not required), help_text
    )


def raster(name: str, label: str, help_text: str, optional: bool = False) -> Parameter:
    return explained(QgsProcessingParameterRasterLayer(name, label, None, optional), help_text)


def table(name: str, label: str, help_text: str, optional: bool = False) -> Parameter:
    layer = QgsProcessingParameterVectorLayer(name, label, [Source.TypeVector], None, optional)
    return explained(layer, help_text)


def several(
    name: str, label: str, help_text: str, rasters: bool, optional: bool = False
) -> Parameter:
    kind = Source.TypeRaster if rasters else Source.TypeVector
    layers = QgsProcessingParameterMultipleLayers(name, label, kind, None, optional)
    return explained(layers, help_text)


def fields(name: str, label: str, help_text: str, parent: str) -> Parameter:
    columns = QgsProcessingParameterField(
        name, label, None, parent, allowMultiple=True, optional=True
    )
    return explained(columns, help_text)


def path(
    name: str, label: str, help_text: str, optional: bool = False, folder: bool = False
) -> Parameter:
    behaviour = _File.Folder if folder else _File.File
    return explained(
        QgsProcessingParameterFile(name, label, behaviour, optional=optional), help_text
    )


def raster_output(name: str, label: str, help_text: str, on: bool = True) -> Parameter:
    output = QgsProcessingParameterRasterDestination(name, label, None, True, on)
    return explained(output, help_text)


def table_output(
    name: str, label: str, help_text: str, kind: object = Source.TypeVector, on: bool = True
) -> Parameter:
    return explained(
        QgsProcessingParameterFeatureSink(name, label, kind, None, True, on), help_text
    )


def file_output(name: str, label: str, help_text: str, file_filter: str) -> Parameter:
    output = QgsProcessingParameterFileDestination(name, label, file_filter, None, True, True)
    return explained(output, help_text)


def report_output() -> Parameter:
    help_text = "One self-contained page with the figures, the parameters and the method."
    return file_output("REPORT", "Report", help_text, "HTML files (*.html)")

"""Declaring parameters. Each is a class attribute of its algorithm, and takes its name from that.

A class of parameters can be an attribute too, which puts them all there. A later parameter of the
same name takes the earlier one's place.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import qgis.core as qgs
from qgis.core import QgsProcessingParameterDefinition as Definition

from ...gis.read.stack import RasterSource
from ...gis.read.tables import TableSource
from ...results.option import Option
from .table_parameters import Table, Tables
from .unopened import unopened

T = TypeVar("T")
Source = qgs.QgsProcessing.SourceType
_SUCH_AS = ", such as "
NAMES: set[str] = set()  # of all parameters, for wording messages
_LARGEST_SHORT_NUMBER = 100  # a field that goes no higher shows 3 decimals, and any other 6


@dataclass(eq=False)
class Parameter(Generic[T]):
    """A parameter or an output of an algorithm. T is the type of its value in a run.

    kind: QGIS's class for its definition.
    options: the keywords for that class, such as `defaultValue`.
    is_advanced: whether the dialog folds it away under 'Advanced Parameters'.
    example: it follows the label in dialogs, since QGIS's text fields have no placeholder.
    """

    kind: type
    label: str
    help: str
    options: Mapping[str, Any]
    is_advanced: bool = False
    name: str = ""
    example: str = ""
    _fixed_name: str = ""

    def __set_name__(self, _: type, name: str) -> None:
        self.name = self._fixed_name or name
        NAMES.add(self.name)

    def named(self, name: str) -> Parameter[T]:
        """Return a copy with a name that its attribute cannot have, such as TITLE."""
        return replace(self, _fixed_name=name)

    def advanced(self, is_advanced: bool = True) -> Parameter[T]:
        """Return a copy that is among the dialog's advanced parameters, or with False is not."""
        return replace(self, is_advanced=is_advanced)

    def such_as(self, example: str) -> Parameter[T]:
        """Return a copy whose label ends with an example of what to type."""
        return replace(self, example=example)

    def but(self, help_text: str = "", **options: Any) -> Parameter[T]:
        """Return a copy with another help text, or with other keywords for QGIS's class."""
        return replace(self, help=help_text or self.help, options={**self.options, **options})

    def definition(self) -> Definition:
        """Build QGIS's definition of the parameter."""
        description = self.label
        if self.example:
            description += f"{_SUCH_AS}{self.example}"
        definition = unopened(self.kind)(self.name, description, **self.options)
        definition.setHelp(self.help)
        if self.is_advanced:
            definition.setFlags(definition.flags() | Definition.Flag.FlagAdvanced)
        if _is_real_number(definition):
            decimals = 3 if definition.maximum() <= _LARGEST_SHORT_NUMBER else 6
            definition.setMetadata({"widget_wrapper": {"decimals": decimals}})
        return definition


def _is_real_number(definition: Definition) -> bool:
    if definition.type() != "number":
        return False
    return definition.dataType() == qgs.QgsProcessingParameterNumber.Type.Double


Output = Parameter[None]


def without_example(description: str) -> str:
    """Return a parameter's label, from the description that its dialog shows."""
    return description.partition(_SUCH_AS)[0]


def declared(owner: type) -> dict[str, Parameter[Any]]:
    """Collect the parameters of a class and of its groups, by name, in the dialog's order."""
    parameters: dict[str, Parameter[Any]] = {}
    for value in vars(owner).values():
        if isinstance(value, Parameter):
            parameters[value.name] = value
        elif isinstance(value, type):
            parameters.update(declared(value))
    return parameters


def from_option(option: Option[T]) -> Parameter[T]:
    """Declare a parameter that `api` offers too, with the default and the range of its `Option`."""
    label = option.label
    default = option.default
    if isinstance(default, bool):
        parameter: Any = flag(label, option.help, default)
    elif isinstance(default, int):
        parameter = integer(label, option.help, default, int(option.lowest), int(option.highest))
    elif default is None or isinstance(default, float):
        parameter = real(label, option.help, default, option.highest)
        if default is not None and default.is_integer():  # so that help pages say 50, and not 50.0
            parameter = parameter.but(defaultValue=int(default))
        parameter = parameter.but(minValue=option.lowest)
    elif option.choices:
        parameter = choice(label, option.help, option.choices, str(default))
    else:
        parameter = text(label, option.help, str(default))
    return parameter


def of_kind(kind: type, label: str, help_text: str, **options: Any) -> Parameter[Any]:
    """Declare a parameter of any of QGIS's classes. `options` are that class's keywords."""
    return Parameter(kind, label, help_text, options)


def integer(label: str, help_text: str, default: int, low: int, high: int) -> Parameter[int]:
    """Declare a whole number from `low` to `high`, with both ends."""
    kind = qgs.QgsProcessingParameterNumber
    return of_kind(kind, label, help_text, defaultValue=default, minValue=low, maxValue=high)


def real(label: str, help_text: str, default: float | None, high: float) -> Parameter[float]:
    """Declare a real number from 0 to `high`. With no default it is optional, and None if unset."""
    kind = qgs.QgsProcessingParameterNumber
    number = of_kind(kind, label, help_text, type=kind.Type.Double, minValue=0, maxValue=high)
    return number.but(defaultValue=default, optional=default is None)


def choice(label: str, help_text: str, options: Sequence[str], default: str = "") -> Parameter[str]:
    """Declare a choice among texts. Without a `default`, that is the first of them."""
    enum = of_kind(qgs.QgsProcessingParameterEnum, label, help_text, usesStaticStrings=True)
    return enum.but(options=list(options), defaultValue=default or options[0])


def flag(label: str, help_text: str, default: bool) -> Parameter[bool]:
    """Declare a check box."""
    return of_kind(qgs.QgsProcessingParameterBoolean, label, help_text, defaultValue=default)


def text(label: str, help_text: str, default: str | None = None) -> Parameter[str]:
    """Declare a line of text, which may be left empty."""
    kind = qgs.QgsProcessingParameterString
    return of_kind(kind, label, help_text, defaultValue=default, optional=True)


def months(label: str, help_text: str) -> Parameter[str]:
    """Declare a set of months, as plain text.

    QGIS's own list of choices would silently drop any months that it lacks.
    """
    return text(label, help_text).such_as("DJF, Jun-Sep or 12,1,2")


def raster(label: str, help_text: str, optional: bool = False) -> Parameter[RasterSource]:
    """Declare a raster, given as a layer or a file."""
    return of_kind(qgs.QgsProcessingParameterRasterLayer, label, help_text, optional=optional)


def rasters(label: str, help_text: str, optional: bool = False) -> Parameter[list[RasterSource]]:
    """Declare a list of rasters."""
    kind = qgs.QgsProcessingParameterMultipleLayers
    return of_kind(kind, label, help_text, layerType=Source.TypeRaster, optional=optional)


def table(label: str, help_text: str) -> Parameter[TableSource]:
    """Declare a table, given as a layer or a file. It needs no geometry."""
    return of_kind(Table, label, help_text, types=[Source.TypeVector])


def tables(label: str, help_text: str, optional: bool = False) -> Parameter[list[TableSource]]:
    """Declare a list of tables."""
    return of_kind(Tables, label, help_text, layerType=Source.TypeVector, optional=optional)


def columns(label: str, help_text: str, parent: str) -> Parameter[list[str]]:
    """Declare an optional choice among the columns of the table parameter named `parent`."""
    field = of_kind(
        qgs.QgsProcessingParameterField, label, help_text, parentLayerParameterName=parent
    )
    return field.but(allowMultiple=True, optional=True)


def path(
    label: str, help_text: str, optional: bool = False, folder: bool = False
) -> Parameter[str]:
    """Declare an existing file or folder that is not opened as a layer."""
    kind = qgs.QgsProcessingParameterFile
    behaviour = kind.Behavior.Folder if folder else kind.Behavior.File
    return of_kind(kind, label, help_text, behavior=behaviour, optional=optional)


def raster_output(label: str, help_text: str, on: bool = True) -> Output:
    """Declare an optional raster output. `on` tells whether it is written by default."""
    kind = qgs.QgsProcessingParameterRasterDestination
    return of_kind(kind, label, help_text, optional=True, createByDefault=on)


def table_output(
    label: str, help_text: str, shape: Any = Source.TypeVector, on: bool = True
) -> Output:
    """Declare an optional table output, or with a `shape` a layer of points, lines or polygons."""
    kind = qgs.QgsProcessingParameterFeatureSink
    return of_kind(kind, label, help_text, type=shape, optional=True, createByDefault=on)


def file_output(label: str, help_text: str, file_filter: str) -> Output:
    """Declare an optional output that is no layer. `file_filter` is as 'HTML files (*.html)'."""
    kind = qgs.QgsProcessingParameterFileDestination
    return of_kind(kind, label, help_text, fileFilter=file_filter, optional=True)

"""Parameters' values as plain data, read on the main thread so that the run never touches a layer.

Numbers, choices and flags are not left to QGIS's `parameterAs` calls, which would turn a mistyped
value into the default without a word.
"""

from __future__ import annotations

import math
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingContext, QgsProcessingParameters

from ...core.errors import TeleconnectError, require_choice
from .layer_values import LAYER_TYPES, read_layers
from .parameters import Definition
from .place_values import read_box, read_point, valid_crs_text
from .unopened import refuse_unsafe_path
from .unwrapping import as_list, plain_value

_FLAG_SYNONYMS = {"1": "true", "yes": "true", "0": "false", "no": "false"}


def read_value(
    definition: Definition, parameters: dict[str, Any], context: QgsProcessingContext
) -> Any:
    """Return one parameter's value, or its default, as plain data. A bad value is refused.

    parameters: the values of all the run's parameters, as QGIS passes them.
    """
    name = definition.name()
    kind = definition.type()
    value = plain_value(parameters.get(name), context)
    if value is None:
        value = plain_value(definition.defaultValue(), context)
    if value is None:
        return _unset_value(definition)

    if kind in LAYER_TYPES:
        return read_layers(definition, value, context)
    if kind == "number":
        return _read_number(definition, value)
    if kind == "enum":
        return _read_choice(definition, value)
    if kind == "boolean":
        return _read_flag(name, value)
    if kind == "field":
        return _read_column_names(value)
    if kind == "point":
        return read_point(definition, value, context)
    if kind == "extent":
        refuse_unsafe_path(name, value)
        return read_box(definition, value, context)
    if kind == "crs":
        refuse_unsafe_path(name, value)
        crs = QgsProcessingParameters.parameterAsCrs(definition, value, context)
        return valid_crs_text(crs, name, value)
    return _read_text(value)


def _unset_value(definition: Definition) -> Any:
    """Return what stands for no value in an optional parameter. A required one is refused."""
    if not definition.flags() & Definition.Flag.FlagOptional:
        raise TeleconnectError(
            f"{definition.name()} ({definition.description()}) is not set. Choose it."
        )
    if definition.type() in ("string", "file", "crs"):
        return ""
    if definition.type() in ("multilayer", "field"):
        return []
    return None


def _read_number(definition: Definition, value: Any) -> float:
    """Return a number within the parameter's range, as an int if the parameter takes integers."""
    takes_integers = definition.dataType() == type(definition).Type.Integer
    minimum = definition.minimum()
    maximum = definition.maximum()
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan

    is_in_range = minimum <= number <= maximum
    if not is_in_range or (takes_integers and not number.is_integer()):
        noun = "whole number" if takes_integers else "number"
        raise TeleconnectError(
            f"{definition.name()} is {value}. Give a {noun} from {minimum:,.10g} to "
            f"the limit of {maximum:,.10g}."
        )
    return int(number) if takes_integers else number


def _read_choice(definition: Definition, value: Any) -> str:
    """Return the option that `value` names, in any case, or that it numbers from 0."""
    options = definition.options()
    by_number = {str(number): option for number, option in enumerate(options)}
    by_name = {option.lower(): option for option in options}
    spellings = {**by_number, **by_name}
    text = str(value)
    choice = spellings.get(text.strip().lower(), text)
    require_choice(definition.name().lower(), choice, options)
    return str(choice)


def _read_flag(name: str, value: Any) -> bool:
    word = str(value).lower()
    word = _FLAG_SYNONYMS.get(word, word)
    require_choice(name.lower(), word, ("true", "false"))
    return word == "true"


def _read_column_names(value: Any) -> list[str]:
    """Return the names in a list, or in text with semicolons between them."""
    names = []
    for item in as_list(value):
        names += str(item).split(";")
    return [name for name in names if name]


def _read_text(value: Any) -> str:
    """Return text or a path. A layer gives its source, and a list is joined with commas."""
    if isinstance(value, QgsMapLayer):
        return str(value.source())
    items = map(str, as_list(value))
    return ",".join(items).strip()

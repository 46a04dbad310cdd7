"""MISSING, which every algorithm that reads values has, and what it says of each input."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...core.io.missing import settings_by_input
from ...gis.read.reader import split_uri
from ...gis.read.stack import RasterSource
from ...gis.read.tables import TableSource
from . import parameters as p
from .parameters import Definition


class Codes:
    """The parameter for missing-value codes, which `with_missing_parameter` adds."""

    MISSING = (
        p.text(
            "Missing-value codes",
            "Values that mean 'no data' but that the file does not declare, with semicolons "
            "between. With 'none', only declared codes count. They apply to the stack; in any "
            "other input, or if there are several stacks, only where they lie apart from the "
            "real values. To choose the input, put its name first, as in ndvi: 0; INDEX: -99.",
        )
        .such_as("0; -999 or none")
        .advanced()
    )


_DATA_TYPES = ("raster", "vector", "multilayer")
_SIDE_MAPS = ("CORE", "PHASE", "REFERENCE", "OVERLAY")  # like a mask, they only say where
_STACK_PARTS = "LAYERS"  # the parts of one stack, whose algorithm gives them the codes itself


class _Input(NamedTuple):
    """A raster or a table, with its parameter's name and its position if that takes a list."""

    parameter: str
    position: int
    source: RasterSource | TableSource


def with_missing_parameter(definitions: Iterable[Definition]) -> list[Definition]:
    """Return an algorithm's parameters, with MISSING after its inputs if it reads any data."""
    parameters = list(definitions)
    names = [parameter.name() for parameter in parameters]
    reads_data = any(parameter.type() in _DATA_TYPES for parameter in parameters)
    if reads_data and Codes.MISSING.name not in names:
        last_input = max(
            position
            for position, parameter in enumerate(parameters)
            if not parameter.isDestination()
        )
        parameters.insert(last_input + 1, Codes.MISSING.definition())
    return parameters


def with_missing_codes(
    values: Mapping[str, Any], definitions: Iterable[Definition]
) -> dict[str, Any]:
    """Return a copy of a run's values, in which each raster and table has its part of MISSING."""
    updated = {
        name: list(value) if isinstance(value, list) else value for name, value in values.items()
    }
    text = values.get(Codes.MISSING.name)
    inputs = _rasters_and_tables(values)
    if not text or not inputs or _STACK_PARTS in values:
        return updated

    data_inputs = _data_inputs(inputs, definitions)
    main_input = _main_input(inputs, data_inputs)
    aliases = [_aliases(entry, values) for entry in inputs]
    codes_by_input = settings_by_input(text, aliases, main_input, data_inputs)
    for entry, codes in zip(inputs, codes_by_input):
        source = replace(entry.source, missing=codes)
        if isinstance(values[entry.parameter], list):
            updated[entry.parameter][entry.position] = source
        else:
            updated[entry.parameter] = source
    return updated


def _rasters_and_tables(values: Mapping[str, Any]) -> list[_Input]:
    inputs = []
    for name, value in values.items():
        items = value if isinstance(value, list) else [value]
        for position, item in enumerate(items):
            if isinstance(item, (RasterSource, TableSource)):
                inputs.append(_Input(name, position, item))
    return inputs


def _data_inputs(inputs: list[_Input], definitions: Iterable[Definition]) -> list[int]:
    """Return the numbers of the inputs whose values are analysed, unlike a mask's."""
    data_parameters = {
        definition.name()
        for definition in definitions
        if definition.type() in _DATA_TYPES and definition.name() not in _SIDE_MAPS
    }
    return [number for number, entry in enumerate(inputs) if entry.parameter in data_parameters]


def _main_input(inputs: list[_Input], data_inputs: list[int]) -> int | None:
    """Return the number of the only stack, or with no stack, of the only table; otherwise None."""
    stacks = [number for number in data_inputs if isinstance(inputs[number].source, RasterSource)]
    candidates = stacks or data_inputs
    return candidates[0] if len(candidates) == 1 else None


def _aliases(entry: _Input, values: Mapping[str, Any]) -> list[str]:
    """Return all that a user may call an input: its parameter, layer, file, or name in NAMES."""
    source = entry.source
    if isinstance(source, RasterSource):
        path, _ = split_uri(source.uri)
    else:
        path = source.path
    file = Path(path)
    aliases = [entry.parameter, source.name, file.name, file.stem]
    if entry.parameter == "INPUTS":
        typed_names = str(values.get("NAMES", "")).split(",")
        if entry.position < len(typed_names):
            aliases.append(typed_names[entry.position].strip())
    return aliases

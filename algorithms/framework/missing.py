"""MISSING, which every algorithm that reads values has, and what it says of each input."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.io.missing import settings_by_input
from ...gis.read.reader import split_uri
from ...gis.read.stack import RasterSource
from ...gis.read.tables import TableSource
from . import parameters as p
from .parameters import Definition


class Codes:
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
_ONE_SERIES = "LAYERS"  # the parts of one stack, which `buildstack` gives its codes


def with_missing(definitions: Iterable[Definition]) -> list[Definition]:
    """An algorithm's parameters, with MISSING after its inputs if it reads a raster or a table."""
    parameters = list(definitions)
    names = [parameter.name() for parameter in parameters]
    reads_values = any(parameter.type() in _DATA_TYPES for parameter in parameters)
    if reads_values and Codes.MISSING.name not in names:
        inputs = [n for n, parameter in enumerate(parameters) if not parameter.isDestination()]
        parameters.insert(inputs[-1] + 1, Codes.MISSING.definition())
    return parameters


def with_codes(values: Mapping[str, Any], definitions: Iterable[Definition]) -> dict[str, Any]:
    """A run's values, in which each raster and table has its share of MISSING."""
    updated = {
        name: list(value) if isinstance(value, list) else value for name, value in values.items()
    }
    data = {one.name() for one in definitions if one.type() in _DATA_TYPES} - set(_SIDE_MAPS)
    places = [
        (name, position, source)
        for name, value in values.items()
        for position, source in enumerate(value if isinstance(value, list) else [value])
        if isinstance(source, (RasterSource, TableSource)) and name != _ONE_SERIES
    ]
    text = values.get(Codes.MISSING.name)
    if not text or not places or _ONE_SERIES in values:
        return updated
    inputs = [n for n, (name, _, _) in enumerate(places) if name in data]
    stacks = [n for n in inputs if isinstance(places[n][2], RasterSource)]
    candidates = stacks or inputs
    main = candidates[0] if len(candidates) == 1 else None
    shares = settings_by_input(text, [_names(values, *place) for place in places], main, inputs)
    for (name, position, source), share in zip(places, shares):
        if isinstance(values[name], list):
            updated[name][position] = replace(source, missing=share)
        else:
            updated[name] = replace(source, missing=share)
    return updated


def _names(
    values: Mapping[str, Any], parameter: str, position: int, source: RasterSource | TableSource
) -> list[str]:
    """All that a user may call an input: its parameter, its layer, its file, or its own name."""
    file = Path(split_uri(source.uri)[0] if isinstance(source, RasterSource) else source.path)
    typed = str(values.get("NAMES", "")).split(",") if parameter == "INPUTS" else []
    own_name = [name.strip() for name in typed[position : position + 1]]
    return [parameter, source.name, file.name, file.stem, *own_name]

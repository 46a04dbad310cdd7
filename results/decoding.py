"""From JSON that may be damaged or hostile to dataclasses, checked against their annotations."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints


def parse_json(text: str) -> Any:
    """The value of a JSON text. Any fault is a ValueError, also nesting that is too deep."""
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def decode(annotation: Any, value: Any) -> Any:
    """A JSON value as the type of an annotation, or a ValueError if it is not of that type.

    The annotation is str, bool, int, float, a Sequence, a Mapping from str, or a dataclass of
    those. Numbers must be finite. A dataclass takes its defaults for fields that are absent, and
    ignores those that it does not know, so that a later release can add some.

    >>> decode(Mapping[str, Sequence[int]], {"lags": [0, 3]})
    {'lags': (0, 3)}
    """
    if is_dataclass(annotation):
        return _decode_dataclass(annotation, value)
    if get_origin(annotation) is Sequence:
        _require(value, list)
        (entry_type,) = get_args(annotation)
        return tuple(decode(entry_type, entry) for entry in value)
    if get_origin(annotation) is Mapping:
        _require(value, dict)
        key_type, entry_type = get_args(annotation)
        return {decode(key_type, key): decode(entry_type, entry) for key, entry in value.items()}
    if annotation is float:
        return _finite_number(value)
    _require(value, annotation)
    if annotation is str:
        # JSON can hold half of a surrogate pair, which no file or font can.
        return value.encode("utf-8", "replace").decode("utf-8")
    return value


def _decode_dataclass(dataclass_type: Any, value: Any) -> Any:
    _require(value, dict)
    arguments = {
        name: decode(annotation, value[name])
        for name, annotation in _annotations(dataclass_type).items()
        if name in value
    }
    try:
        return dataclass_type(**arguments)
    except TypeError:
        raise ValueError("a field is missing") from None


@cache
def _annotations(dataclass_type: Any) -> dict[str, Any]:
    return get_type_hints(dataclass_type)


def _finite_number(value: Any) -> Any:
    _require(value, int, float)
    try:
        is_finite = math.isfinite(value)
    except OverflowError:
        is_finite = False
    if not is_finite:
        raise ValueError("a number is not finite")
    return value


def _require(value: Any, *types: type) -> None:
    # Not isinstance, to which True is an int.
    if type(value) not in types:
        raise ValueError(f"a value is of type {type(value).__name__}, not {types[0].__name__}")

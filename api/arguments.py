"""The checks of a function's arguments, against the declarations that the dialogs use too."""

from __future__ import annotations

import re
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..core.errors import TeleconnectError, require_choice
from ..results.declared.options import LAGS, StackOptions
from ..results.option import Option, options_in

_STACK_OPTIONS = {option.name: option for option in options_in(StackOptions)}
# These are texts in a dialog. Python may also give numbers, lists or dates.
_LIST_ARGUMENTS = ("months", "season", "positive_years", "negative_years")
_DATE_ARGUMENTS = ("start", "end", "first_date")
_MIDNIGHT = re.compile(r"[T ]00:00.*")


def checked_argument(name: str, value: Any, default: Any, option: Option[Any] | None) -> Any:
    """Refuse an argument of the wrong type or range, and return it in the form that `core` takes.

    default: the argument's default in the function.
    option: its declaration, if the function's method has one.
    """
    if option is LAGS:
        return as_text(value)
    if name in _LIST_ARGUMENTS:
        return "" if value is None else as_text(value)
    if name in _DATE_ARGUMENTS:
        return _date_text(value)
    if name == "area_weight":  # it may also be an array of weights
        return value

    if option is None:
        option = _STACK_OPTIONS.get(name)
    if option is not None:
        _require_as_declared(option, value)
    elif name == "memory_mb":
        _require_real(name, value, 0, np.inf)
    else:
        _require_type_of(default, name, value)
    return value


def as_text(value: Any) -> str:
    """Write a value as it would be typed in a dialog, with commas between the items of a list.

    >>> as_text([12, 1, 2])
    '12,1,2'
    """
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    items = np.ravel(list(value))
    return ",".join(map(str, items))


def _date_text(value: Any) -> str:
    """Write a year or a date as text, without a time of midnight. None gives an empty text."""
    if isinstance(value, str):
        return value
    if not value:
        return ""
    return _MIDNIGHT.sub("", str(value))


def _require_as_declared(option: Option[Any], value: Any) -> None:
    if value is None and option.default is None:
        return
    lowest, highest = option.python_range
    if isinstance(option.default, (bool, str)):
        _require_type_of(option.default, option.name, value)
    elif isinstance(option.default, int):
        _require_integer(option.name, value, int(lowest), int(highest))
    else:
        _require_real(option.name, value, lowest, highest)
    if option.choices:
        require_choice(option.name, value, option.choices)


def _require_type_of(default: Any, name: str, value: Any) -> None:
    """Where the default is a flag or a text, the value must be one too."""
    if isinstance(default, bool) and not isinstance(value, (bool, np.bool_)):
        raise _refusal(name, value, "True or False")
    if isinstance(default, str) and not isinstance(value, str):
        raise _refusal(name, value, "text")


def _require_integer(name: str, value: Any, lowest: int, highest: int) -> None:
    is_integer = isinstance(value, Integral) and not isinstance(value, bool)
    if not (is_integer and lowest <= int(value) <= highest):
        raise _refusal(name, value, f"a whole number from {lowest:,} to {highest:,}")


def _require_real(name: str, value: Any, lowest: float, highest: float) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and lowest <= value <= highest):
        raise _refusal(name, value, f"a number from {lowest} to {highest}")


def _refusal(name: str, value: Any, expected: str) -> TeleconnectError:
    return TeleconnectError(f"`{name}` is {value!r:.60}. Give {expected}.")

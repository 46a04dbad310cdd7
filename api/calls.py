"""What every call shares: checked arguments, and messages in Python's words."""

from __future__ import annotations

import inspect
import logging
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np

from ..core.errors import TeleconnectError, listing, replace_terms, require_choice
from ..core.runtime import limits
from ..core.runtime.progress import Progress
from ..core.time.parsing import parse_lags
from ..results.declaration import Option

F = TypeVar("F", bound=Callable[..., Any])
_LONGEST_LAG = 1000
_WHOLE = {
    "count": (1, limits.COMPONENTS),
    "resamples": (0, 99_999),
    "seed": (0, 2**63),
    "lag": (-_LONGEST_LAG, _LONGEST_LAG),
    "epochs": (1, 10_000),
    **dict.fromkeys(("clusters", "rows", "columns"), (1, limits.SOM_UNITS)),
}
_REAL = {
    "false_discovery_rate": 1,
    **dict.fromkeys(("threshold", "memory_mb"), np.inf),
    **dict.fromkeys(("top_percent", "min_valid", "confidence", "support", "lift"), 100),
    **dict.fromkeys(("sigma", "index_sigma"), 100),
}
_LISTS = ("months", "season", "positive_years", "negative_years")
_DATES = ("start", "end", "first_date")
_WORDS = {
    "preparation.method": "`preprocess`",
    "workspace.budget_mb": "`memory_mb`",
    "workspace.folder": "the environment's TMPDIR",
    "chosen_area": "`mask` and `extent`",
    "aggregation": "xarray's `resample`",
    "index_aggregation": "xarray's `resample`",
    "stacking": "`xarray.concat`",
    "regridding": "xarray's `coarsen`",
    "weights": "`area_weight`",
}


class TeleconnectWarning(UserWarning):
    """Something that the plugin would show as a warning in its log."""


@dataclass
class Call:
    """A call of a public function: its plain arguments as a run's settings, and its warnings."""

    settings: Mapping[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


_CALL: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    """The call that this thread is in, or an empty one."""
    return _CALL.get(Call())


def _warn(text: str) -> None:
    """Warn at the user's own line, and note the warning for the result's descriptions."""
    text = replace_terms(text, _WORDS.get)
    call = current_call()
    if text not in call.warnings:
        call.warnings.append(text)
    package = __name__.rpartition(".api.")[0]
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith((f"{package}.", "functools")):
        frame = frame.f_back
        level += 1
    warnings.warn(text, TeleconnectWarning, stacklevel=level)


def _log(text: str) -> None:
    logging.getLogger("teleconnect").info(replace_terms(text, _WORDS.get))


PROGRESS = Progress(log=_log, warn=_warn)


def _listed(value: Any) -> str:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return ",".join(map(str, np.ravel(list(value)))) if several else str(value)


def lags_in(lag: Any) -> list[int]:
    """From a number, a list of them, or text such as '0,3,6'."""
    return parse_lags(_listed(lag), _LONGEST_LAG)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _require(fits: bool, name: str, value: Any, expected: str) -> None:
    if not fits:
        raise TeleconnectError(f"`{name}` is {value!r:.60}. Give {expected}.")


def _require_whole(name: str, value: Any, low: int, high: int) -> None:
    fits = _is_number(value) and isinstance(value, Integral) and low <= int(value) <= high
    _require(fits, name, value, f"a whole number from {low:,} to {high:,}")


def _require_real(name: str, value: Any, low: float, high: float) -> None:
    fits = _is_number(value) and low <= value <= high
    _require(fits, name, value, f"a number from {low} to {high}")


def _require_like(name: str, value: Any, default: Any) -> None:
    """Where the default is a flag or a text, so must the value be."""
    if isinstance(default, bool):
        _require(isinstance(value, (bool, np.bool_)), name, value, "True or False")
    elif isinstance(default, str):
        _require(isinstance(value, str), name, value, "text")


def _checked(name: str, value: Any, default: Any) -> Any:
    """An argument that is known by its name, in the form that the functions take."""
    if name in _LISTS:
        return "" if value is None else _listed(value)
    if name in _DATES:
        return value if isinstance(value, str) else re.sub(r"[T ]00:00.*", "", str(value or ""))
    if value is None and default is None:
        return None
    if name in _WHOLE and isinstance(default, int):
        _require_whole(name, value, *_WHOLE[name])
    elif name in _REAL:
        _require_real(name, value, 0, _REAL[name])
    elif name != "area_weight":  # which may also be an array of weights
        _require_like(name, value, default)
    return value


def _checked_option(option: Option, value: Any) -> Any:
    """An argument that its statistic has declared."""
    if isinstance(option.default, (bool, str)):
        _require_like(option.name, value, option.default)
    elif isinstance(option.default, int):
        _require_whole(option.name, value, int(option.lowest), int(option.highest))
    else:
        _require_real(option.name, value, option.lowest, option.highest)
    if option.choices:
        require_choice(option.name, value, option.choices)
    return value


def _signature(
    function: Callable[..., Any], shared: Any, without: Iterable[str]
) -> inspect.Signature:
    """A function's own, with the fields of `shared` in place of its `**options`."""
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[:-1]
    left_out = {*signature.parameters, *without}
    for option in fields(shared):
        if option.name not in left_out:
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(option.name, kind, default=option.default))
    return signature.replace(parameters=parameters)


def _bind(
    name: str, signature: inspect.Signature, args: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments of a call of the function `name`. A misspelt keyword gets a suggestion."""
    known = signature.parameters
    for keyword in keywords:
        if keyword not in known:
            suggestions = get_close_matches(keyword.lower(), known) or known
            raise TeleconnectError(
                f"{name} has no parameter `{keyword}`. Try: {listing(suggestions, 40)}."
            )
    try:
        return dict(signature.bind(*args, **keywords).arguments)
    except TypeError as error:
        raise TeleconnectError(f"{name}: {error}.") from None


def _settings(signature: inspect.Signature, arguments: Mapping[str, Any]) -> dict[str, str]:
    """The plain arguments and defaults, named and written as an algorithm's parameters are."""
    settings = {}
    for name, parameter in signature.parameters.items():
        value = arguments.get(name, parameter.default)
        if isinstance(value, (bool, np.bool_)):
            settings[name.upper()] = "yes" if value else "no"
        elif isinstance(value, (str, Real)) or (name == "lag" and value is not None):
            settings[name.upper()] = _listed(value)
    return settings


def public(
    shared: Any, without: Iterable[str] = (), declared: Sequence[Option] = ()
) -> Callable[[F], F]:
    """A decorator that checks a function's arguments, and words its messages for Python.

    shared, without: the function's `**options` are the fields of this dataclass, bar these.
    declared: arguments that bring their own type and range.
    """
    declared_options = {option.name: option for option in declared}

    def decorate(function: F) -> F:
        signature = _signature(function, shared, without)

        def checked(name: str, value: Any) -> Any:
            if name in declared_options:
                return _checked_option(declared_options[name], value)
            return _checked(name, value, signature.parameters[name].default)

        @wraps(function)
        def call(*args: Any, **keywords: Any) -> Any:
            arguments = _bind(function.__name__, signature, args, keywords)
            this_call = Call()
            token = _CALL.set(this_call)
            try:
                arguments = {name: checked(name, value) for name, value in arguments.items()}
                this_call.settings = _settings(signature, arguments)
                return function(**arguments)
            except TeleconnectError as error:
                error.args = (replace_terms(str(error), _WORDS.get),)
                raise
            finally:
                _CALL.reset(token)

        call.__signature__ = signature  # type: ignore[attr-defined]
        return cast(F, call)

    return decorate

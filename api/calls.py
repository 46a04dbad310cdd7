"""What every call shares: checked arguments, and messages in Python's words."""

from __future__ import annotations

import inspect
import logging
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import wraps
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np

from ..core.errors import TeleconnectError, listing, replace_terms
from ..core.runtime.progress import GraveWarning, Progress, SideNote
from ..core.time.parsing import parse_lags
from ..results.declared.options import LONGEST_LAG
from ..results.option import Option
from .arguments import as_text, checked_argument

F = TypeVar("F", bound=Callable[..., Any])
# Python's words for the terms that `core` puts between backticks in its messages.
_PYTHON_TERMS = {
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
    """A call of a public function: its plain arguments as a run's settings, and its warnings.

    variables: by an input's name, what it is of.
    index_months: the season of an index that has only one in each year.
    """

    settings: Mapping[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    index_months: str = ""


_CALL: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    """Return the call that this thread is in, or an empty one outside any call."""
    return _CALL.get(Call())


def _warn(text: str) -> None:
    """Warn at the user's own line, and note what bears on the result for its descriptions."""
    worded = str(replace_terms(text, _PYTHON_TERMS.get))
    call = current_call()
    if worded not in call.warnings and not isinstance(text, SideNote):
        call.warnings.append(GraveWarning(worded) if isinstance(text, GraveWarning) else worded)
    warnings.warn(worded, TeleconnectWarning, stacklevel=_depth_in_package())


def _depth_in_package() -> int:
    """Count the frames from this one up to the user's code. That is its caller's `stacklevel`."""
    package = __name__.rpartition(".api.")[0]
    inner_modules = (f"{package}.", "functools")
    frame = inspect.currentframe()
    depth = 0
    while frame and frame.f_globals.get("__name__", "").startswith(inner_modules):
        frame = frame.f_back
        depth += 1
    return depth


def _log(text: str) -> None:
    logging.getLogger("teleconnect").info(replace_terms(text, _PYTHON_TERMS.get))


PROGRESS = Progress(log=_log, warn=_warn)


def lags_in(lag: Any) -> list[int]:
    """Read lags from a number, a list of numbers, or a text such as '0,3,6'."""
    return parse_lags(as_text(lag), LONGEST_LAG)


def _signature(
    function: Callable[..., Any], shared: Any, without: Iterable[str]
) -> inspect.Signature:
    """Return a function's signature, with the fields of `shared` in place of its `**options`."""
    signature = inspect.signature(function)
    *parameters, _ = signature.parameters.values()
    excluded = {*signature.parameters, *without}
    for option in fields(shared):
        if option.name not in excluded:
            kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(option.name, kind, default=option.default))
    return signature.replace(parameters=parameters)


def _bind(
    name: str, signature: inspect.Signature, args: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """Name the arguments of a call of the function `name`. A misspelt one gets a suggestion."""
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
    """Write the plain arguments and the defaults as an algorithm's parameters are written."""
    settings = {}
    for name, parameter in signature.parameters.items():
        value = arguments.get(name, parameter.default)
        if isinstance(value, (bool, np.bool_)):
            settings[name.upper()] = "yes" if value else "no"
        elif isinstance(value, (str, Real)):
            settings[name.upper()] = str(value)
    return settings


def public(
    shared: Any, without: Iterable[str] = (), declared: Sequence[Option[Any]] = ()
) -> Callable[[F], F]:
    """Make a decorator that checks a function's arguments, and words its messages for Python.

    shared, without: the function's `**options` are the fields of this dataclass, bar these.
    declared: the options of its method, each with its type and its range or choices.
    """
    declared_options = {option.name: option for option in declared}

    def decorate(function: F) -> F:
        signature = _signature(function, shared, without)

        def checked(name: str, value: Any) -> Any:
            default = signature.parameters[name].default
            return checked_argument(name, value, default, declared_options.get(name))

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
                error.args = (replace_terms(str(error), _PYTHON_TERMS.get),)
                raise
            finally:
                _CALL.reset(token)

        call.__signature__ = signature  # type: ignore[attr-defined]
        return cast(F, call)

    return decorate

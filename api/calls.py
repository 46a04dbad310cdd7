"""What every call shares: checked arguments, and messages in Python's words."""

from __future__ import annotations

import inspect
import logging
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import fields
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from typing import Any, TypeVar, cast

import numpy as np

from ..core.errors import TeleconnectError, listing, replace_terms
from ..core.runtime import limits
from ..core.runtime.progress import Progress
from ..core.time.parsing import parse_lags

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


def _warn(text: str) -> None:
    package = __name__.rpartition(".api.")[0]
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith((f"{package}.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(replace_terms(text, _WORDS.get), TeleconnectWarning, stacklevel=level)


def _log(text: str) -> None:
    logging.getLogger("teleconnect").info(replace_terms(text, _WORDS.get))


PROGRESS = Progress(log=_log, warn=_warn)


def _listed(value: Any) -> str:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return ",".join(map(str, np.ravel(list(value)))) if several else str(value)


def lags_in(lag: Any) -> list[int]:
    """From a number, a list of them, or text such as '0,3,6'."""
    return parse_lags(_listed(lag), _LONGEST_LAG)


def _checked(name: str, value: Any, default: Any) -> Any:
    number = isinstance(value, Real) and not isinstance(value, bool)
    if name in _LISTS:
        return "" if value is None else _listed(value)
    if name in _DATES:
        return value if isinstance(value, str) else re.sub(r"[T ]00:00.*", "", str(value or ""))
    if value is None and default is None:
        return None
    if name in _WHOLE and isinstance(default, int):
        low, high = _WHOLE[name]
        fits = number and isinstance(value, Integral) and low <= int(value) <= high
        wanted = f"a whole number from {low:,} to {high:,}"
    elif name in _REAL:
        fits, wanted = number and 0 <= value <= _REAL[name], f"a number from 0 to {_REAL[name]}"
    elif isinstance(default, bool) and name != "area_weight":
        fits, wanted = isinstance(value, (bool, np.bool_)), "True or False"
    else:
        fits, wanted = isinstance(value, str) or not isinstance(default, str), "text"
    if not fits:
        raise TeleconnectError(f"`{name}` is {value!r:.60}. Give {wanted}.")
    return value


def public(shared: Any, without: Iterable[str] = ()) -> Callable[[F], F]:
    """For a function whose `**options` are the fields of a `shared` dataclass, bar some."""

    def decorate(function: F) -> F:
        whole = inspect.signature(function)
        own = dict(list(whole.parameters.items())[:-1])
        for one in fields(shared):
            if one.name not in (*own, *without):
                kind = inspect.Parameter.KEYWORD_ONLY
                own[one.name] = inspect.Parameter(one.name, kind, default=one.default)
        signature = whole.replace(parameters=list(own.values()))

        @wraps(function)
        def call(*args: Any, **named: Any) -> Any:
            for name in named.keys() - own.keys():
                like = get_close_matches(name.lower(), own) or own
                raise TeleconnectError(
                    f"{function.__name__} has no parameter `{name}`. Try: {listing(like, 40)}."
                )
            try:
                given = signature.bind(*args, **named).arguments
            except TypeError as error:
                raise TeleconnectError(f"{function.__name__}: {error}.") from None
            try:
                return function(**{n: _checked(n, v, own[n].default) for n, v in given.items()})
            except TeleconnectError as error:
                error.args = (replace_terms(str(error), _WORDS.get),)
                raise

        call.__signature__ = signature  # type: ignore[attr-defined]
        return cast(F, call)

    return decorate

"""The parts of a description that follow from a run's settings, whichever algorithm it was.

`settings` are the parameters that were set, by name, as the text that a report lists.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from . import keys
from .description import Pairing

_METHOD_PARAMETERS = ("METHOD", "PREPROCESS", "ROTATION", "LOADING")
_UNREMARKABLE_CHOICES = ("", "none", "auto")


def period_setting(settings: Mapping[str, str], prefix: str = "") -> str:
    """The period that the user typed. With the `prefix` 'BASE_', the base period.

    >>> period_setting({"START": "1991", "END": "2020"})
    'from 1991 to 2020'
    """
    start = settings.get(f"{prefix}START")
    end = settings.get(f"{prefix}END")
    words = []
    if start:
        words.append(f"from {start}")
    if end:
        words.append(f"to {end}")
    return " ".join(words)


def method_line(
    title: str, name: str, settings: Mapping[str, str], version: str, base_period: str = ""
) -> str:
    """One line on how a result was made.

    title, name: the algorithm's. A choice that only repeats the name is left out.
    base_period: that of the climatology, where the settings give none.

    >>> method_line("EOF", "eof", {"PREPROCESS": "zscore", "DETREND": "yes"}, "3.0.0")
    'EOF (zscore, detrended), with Teleconnect 3.0.0.'
    """
    choices = [settings.get(parameter, "") for parameter in _METHOD_PARAMETERS]
    choices = [choice for choice in choices if choice not in (*_UNREMARKABLE_CHOICES, name)]
    base_period = period_setting(settings, "BASE_") or base_period
    if base_period:
        choices.append(f"base period {base_period}")
    if settings.get("DETREND") == "yes":
        choices.append("detrended")
    if choices:
        title = f"{title} ({', '.join(choices)})"
    software = f"Teleconnect {version}".strip()
    return f"{title}, with {software}."


def stack_credit(metadata: Mapping[str, str], name: str) -> str:
    """Whose data a stack is of: what its metadata say, or else its `name`."""
    return metadata.get(keys.CREDIT_KEY) or metadata.get(keys.DATA_KEY) or name


def data_credit(metadata: Mapping[str, str], settings: Mapping[str, str]) -> str:
    """Whose data a result is of. A run that noted no stack has only the name of its input."""
    if keys.DATA_KEY not in metadata:
        return settings.get("INPUT", "")
    return metadata.get(keys.CREDIT_KEY) or metadata[keys.DATA_KEY]


def completed_pairing(declared: Pairing, settings: Mapping[str, str]) -> Pairing:
    """A pairing with the run's index, months and lag."""
    index = settings.get("INDEX", "")
    columns = settings.get("INDEX_FIELDS", "")
    if index and columns:
        index = f"{columns}, from {index}"
    single_months = settings.get("MONTHS", "")
    return replace(
        declared,
        index=index,
        months=declared.months or single_months or settings.get("SEASON", ""),
        single_months=bool(single_months),
        lag=settings.get("LAG", ""),
    )

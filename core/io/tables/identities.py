"""How a table says what its series are: in its labels and notes, or in columns of our own.

A table that we write has a text column `X_about` for each series X whose name does not tell what
it is. A column survives every format, a memory layer and an attribute join, as metadata would not.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ...indices.catalogue import (
    KNOWN_INDICES,
    ONE_MONTH,
    THREE_MONTHS,
    TWO_MONTHS,
    Identity,
    Window,
)
from ...indices.recognition import index_of_file, is_plain_title, may_be_anomalies
from ...indices.table import IndexTable
from ...runtime.progress import SILENT, Progress
from ...time.months import running_months
from .layout import TextSeries

_SUFFIX = "_about"
_WINDOW_WORDS = {
    ONE_MONTH: "not a running mean",
    TWO_MONTHS: "running mean of the month and the one before",
    THREE_MONTHS: "centred running mean of three months",
}
_UNKNOWN = "no known index"


def window_of_labels(labels: Iterable[str]) -> Window:
    """The window of rows or columns that are all labelled as DJF, JFM... or as DECJAN, JANFEB...

    >>> window_of_labels(["DJF 1950", "JFM 1950"]).months, window_of_labels(["Jan", "Feb"]).months
    (3, 1)
    """
    lengths = set()
    for label in set(labels):
        lengths.add(running_months(re.sub(r"[\W\d_]", "", label)))
        if 1 in lengths:
            return ONE_MONTH
    if lengths == {2}:
        return TWO_MONTHS
    return THREE_MONTHS if lengths == {3} else ONE_MONTH


def _description(identity: Identity) -> str:
    name = identity.index.name if identity.index else _UNKNOWN
    fitted = " and fitted to a response stack" if identity.fitted else ""
    return f"{name}: {_WINDOW_WORDS[identity.window]}{fitted}"


_DESCRIBED = {
    _description(Identity(index, window, fitted)): Identity(index, window, fitted)
    for index in (None, *KNOWN_INDICES.values())
    for window in _WINDOW_WORDS
    for fitted in (False, True)
}


def description_columns(table: IndexTable) -> dict[str, list[str]]:
    """A column of text for each series that its name alone would not identify."""
    columns = {}
    for column, name in enumerate(table.names):
        identity = table.identities[name]._replace(window=table.window(name))
        by_name = table.identity_by_name(name, column)
        same_window = identity.window == by_name.window or not table.has_monthly_rows
        is_told = identity.index == by_name.index and same_window
        is_told = is_told and identity.fitted == by_name.fitted
        if not is_told and name + _SUFFIX not in table.names:
            columns[name + _SUFFIX] = [_description(identity)] * len(table.timeline)
    return columns


def descriptions_in(titles: Sequence[str], columns: Sequence[Sequence[str]]) -> dict[str, str]:
    """The inverse of `description_columns`, by the names of the series."""
    descriptions = {}
    for title, cells in zip(titles, columns):
        # An attribute join adds _2 to a title that both tables have, and leaves some rows empty.
        if match := re.fullmatch(rf"(.+){_SUFFIX}(_\d+)?", title):
            descriptions[match[1] + (match[2] or "")] = next(filter(None, cells), "")
    return descriptions


def identified(
    table: IndexTable,
    parts: Mapping[str, TextSeries],
    notes: Sequence[str],
    progress: Progress = SILENT,
) -> IndexTable:
    """A table just read, with what its file says of each series. `parts` are by their names.

    A series' own title comes first. The `notes` and the file's name count only for a series whose
    title says nothing. Labels of running seasons overrule the window that an index usually has.
    """
    file_index = index_of_file(table.title, notes)
    identities = {}
    for column, name in enumerate(table.names):
        identity = table.identity_by_name(name, column)
        is_the_index = file_index and is_plain_title(name, table.title, len(parts) == 1)
        if is_the_index and may_be_anomalies(table.values[:, column]):
            identity = Identity.of(file_index)
        if part := parts.get(name):
            if part.window != ONE_MONTH:
                identity = identity._replace(window=part.window)
            identity = _DESCRIBED.get(part.descriptions.get(name, ""), identity)
        identities[name] = identity
    table = replace(table, identities=identities)
    _log_identities(table, progress)
    return table


def _log_identities(table: IndexTable, progress: Progress) -> None:
    for name, identity in table.identities.items():
        facts = []
        if index := identity.index:
            facts.append(f"the {index.full_name}, whose high values mean {index.high}")
        if table.window(name) != ONE_MONTH:
            facts.append(f"a {_WINDOW_WORDS[identity.window]}")
        if facts:
            progress.log(f"{table.title}: '{name}' is read as {', and as '.join(facts)}.")

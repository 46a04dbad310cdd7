"""How a table says what its series are: in its labels and notes, or in columns of our own.

A table that we write has a text column `X_about` for each series X whose name does not tell what
it is. A column survives every format, a memory layer and an attribute join, as metadata would not.

    date        ANOM  ANOM_about
    1982-01-01  0.0   ONI: centred running mean of three months
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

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
# An attribute join adds _2 to a title that both tables have.
_DESCRIPTION_TITLE = re.compile(rf"(.+){_SUFFIX}(_\d+)?")
_NOT_A_LETTER = re.compile(r"[\W\d_]")
_WINDOW_WORDS = {
    ONE_MONTH: "not a running mean",
    TWO_MONTHS: "running mean of the month and the one before",
    THREE_MONTHS: "centred running mean of three months",
}


def _description(identity: Identity) -> str:
    """Return the text of a column `X_about`. Saved tables hold it, so it must not change."""
    name = identity.index.name if identity.index else "no known index"
    fitted = " and fitted to a response stack" if identity.fitted else ""
    return f"{name}: {_WINDOW_WORDS[identity.window]}{fitted}"


_ALL_IDENTITIES = [
    Identity(index, window, fitted)
    for index, window, fitted in product(
        [None, *KNOWN_INDICES.values()], _WINDOW_WORDS, [False, True]
    )
]
_IDENTITY_OF_DESCRIPTION = {_description(identity): identity for identity in _ALL_IDENTITIES}


def window_of_labels(labels: Iterable[str]) -> Window:
    """Return the window of rows or columns that are all labelled DJF, JFM... or DECJAN, JANFEB...

    >>> window_of_labels(["DJF 1950", "JFM 1950"]).months, window_of_labels(["Jan", "Feb"]).months
    (3, 1)
    """
    lengths = set()
    for label in set(labels):
        length = running_months(_NOT_A_LETTER.sub("", label))
        if length == 1:
            return ONE_MONTH
        lengths.add(length)
    if lengths == {2}:
        return TWO_MONTHS
    if lengths == {3}:
        return THREE_MONTHS
    return ONE_MONTH


def description_columns(table: IndexTable) -> dict[str, list[str]]:
    """Return a column of text for each series that its name alone would not identify."""
    columns = {}
    for column, name in enumerate(table.names):
        identity = table.identities[name]._replace(window=table.window(name))
        by_name = table.identity_by_name(name, column)
        if not table.has_monthly_rows:  # then the window has no effect
            by_name = by_name._replace(window=identity.window)
        title = name + _SUFFIX
        if identity != by_name and title not in table.names:
            columns[title] = [_description(identity)] * len(table.timeline)
    return columns


def descriptions_in(titles: Sequence[str], columns: Sequence[Sequence[str]]) -> dict[str, str]:
    """Read back the text of each of the `description_columns`, by the name of its series."""
    descriptions = {}
    for title, cells in zip(titles, columns):
        match = _DESCRIPTION_TITLE.fullmatch(title)
        if match:
            name, join_suffix = match.groups(default="")
            filled_cells = filter(None, cells)  # a join leaves some rows empty
            descriptions[name + join_suffix] = next(filled_cells, "")
    return descriptions


def identify_series(
    table: IndexTable,
    sources: Mapping[str, TextSeries],
    notes: Sequence[str],
    progress: Progress = SILENT,
) -> IndexTable:
    """Give a table that has just been read what its file says of each series, and log that.

    A series' title comes first. The notes and the file's name count only for a series whose title
    says nothing. Labels of running seasons overrule the window that an index usually has, and a
    column `X_about` overrules everything.

    sources: by name, what each series of the file was read from.
    notes: the lines of text above and below the values.
    """
    file_index = index_of_file(table.title, notes)
    is_only_series = len(sources) == 1
    identities = {}
    for column, name in enumerate(table.names):
        identity = table.identity_by_name(name, column)
        is_named_by_file = file_index and is_plain_title(name, table.title, is_only_series)
        if is_named_by_file and may_be_anomalies(table.values[:, column]):
            identity = Identity.of(file_index)
        if name in sources:
            source = sources[name]
            if source.window != ONE_MONTH:
                identity = identity._replace(window=source.window)
            description = source.descriptions.get(name, "")
            identity = _IDENTITY_OF_DESCRIPTION.get(description, identity)
        identities[name] = identity
    table = replace(table, identities=identities)
    _log_identities(table, progress)
    return table


def _log_identities(table: IndexTable, progress: Progress) -> None:
    for name, identity in table.identities.items():
        facts = []
        index = identity.index
        if index:
            facts.append(f"the {index.full_name}, whose high values mean {index.high}")
        if table.window(name) != ONE_MONTH:
            facts.append(f"a {_WINDOW_WORDS[identity.window]}")
        if facts:
            progress.log(f"{table.title}: '{name}' is read as {', and as '.join(facts)}.")

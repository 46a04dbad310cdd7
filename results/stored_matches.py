"""Each component's best match among a run's indices, as the explorer's file stores it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.indices.table import IndexTable
from ..core.io.archive import Archive
from ..core.methods.matching.match import LaggedIndex, Match

_MEMBER = "matches"  # the name of both the header's entry and the array
# The fields of a match that are stored, and the type of each.
_FIELDS: dict[str, type] = {
    "index": str,
    "index_label": str,
    "lag": int,
    "r": float,
    "n": int,
    "p": float,
    "prewhitening": str,
    "p_adjusted": float,
    "p_family": float,
    "deseasoned": bool,
    "lag_in_doubt": bool,
}


def add_matches(
    header: dict[str, Any], arrays: dict[str, Any], matches: Sequence[Match | None]
) -> None:
    """Add a match, or None, for each component to an archive's header and arrays."""
    entries: list[dict[str, Any] | None] = []
    columns = []
    for match in matches:
        if match is None:
            entries.append(None)
            continue
        entry = {name: kind(getattr(match, name)) for name, kind in _FIELDS.items()}
        entries.append({**entry, "step": match.lagged_index.step})
        columns.append(match.aligned)
    if columns:
        header[_MEMBER] = entries
        arrays[_MEMBER] = np.column_stack(columns)


def read_matches(archive: Archive, components: IndexTable) -> list[Match | None]:
    """What `add_matches` stored. The list is empty if the run had no indices.

    A match comes back with its index at its own lag only, and without its curve of r.
    """
    entries = archive.header.get(_MEMBER)
    if not entries:
        return []
    match_count = sum(entry is not None for entry in entries)
    expected_shape = (len(components.timeline), match_count)
    if len(entries) != len(components.names) or archive.shape(_MEMBER) != expected_shape:
        raise ValueError("its matches do not fit its components")
    columns = iter(archive.array(_MEMBER).T)
    matches: list[Match | None] = []
    for name, values, entry in zip(components.names, components.values.T, entries):
        if entry is None:
            matches.append(None)
            continue
        fields = {field: kind(entry[field]) for field, kind in _FIELDS.items()}
        rows = partial(_rows_at_one_lag, fields["lag"], len(values))
        index = LaggedIndex(next(columns), rows, str(entry["step"]))
        matches.append(Match(name, curve=np.empty(0), values=values, lagged_index=index, **fields))
    return matches


def _rows_at_one_lag(stored_lag: int, date_count: int, lags: Sequence[int]) -> np.ndarray:
    """The rows of an index that is on the series' dates already. Other lags have none."""
    is_stored_lag = np.array(lags)[:, None] == stored_lag
    return np.where(is_stored_lag, np.arange(date_count), -1)

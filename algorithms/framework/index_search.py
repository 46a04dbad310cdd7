"""Seeking the index that goes with each component, for a run that was not given it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.errors import Cancelled, TeleconnectError, listing
from ...core.indices.table import IndexTable
from ...core.methods.matching.compare import Matching, best_match, compare_indices
from ...core.methods.matching.match import Match
from ...core.runtime.progress import Progress
from ...gis.read.tables import TableSource, read_table
from .month_names import languages


def best_matches(
    components: IndexTable, sources: Sequence[TableSource], settings: Matching, progress: Progress
) -> list[Match | None]:
    """Each component's best match in any of the tables, tested together as in a run.

    A table is passed over if it holds no series on the components' dates, or holds components.
    """
    tables = []
    for source in sources:
        try:
            table = read_table(source, languages=languages)
            if set(table.names).isdisjoint(components.names):
                compare_indices(components, [table], replace(settings, resamples=0), progress)
                tables.append(table)
        except Cancelled:
            raise
        except TeleconnectError:
            continue
    matches = compare_indices(components, tables, settings, progress)
    return [best_match(matches, name) for name in components.names]


def column_matches(
    components: IndexTable,
    sources: Sequence[TableSource],
    column: str,
    settings: Matching,
    progress: Progress,
) -> list[Match]:
    """Each component's match, significant or not, with the first series that has this name."""
    names: list[str] = []
    for source in sources:
        table = read_table(source, languages=languages)
        if column in table.names:
            return compare_indices(components, [table.pick([column])], settings, progress)
        names.extend(table.names)
    raise TeleconnectError(
        f"`indices` has no series '{column}'. Set `index_column` to one of {listing(names)}."
    )

"""Mining the columns of a table."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...field import ArraySource, Field
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from .levels import DateSets, are_levels, count_dates, quantize
from .miner import Pattern, Thresholds, mine

_ROWS_AT_ONCE = 64 * 128  # whole words, and few enough to stay in the processor's cache


class Rule(NamedTuple):
    """A strong pattern in a table, for the `event` +1 or -1. Support and confidence are percent."""

    event: int
    pattern: Pattern
    support: float
    confidence: float
    lift: float


def mine_table(
    levels: np.ndarray, core: np.ndarray, thresholds: Thresholds, progress: Progress = SILENT
) -> list[Rule]:
    """Find the strong patterns among a table's columns, by event and size.

    They are those that `mine` finds frequent, and whose confidence and lift pass the thresholds.

    levels: (rows, variables), each -1, 0, +1 or NaN.
    core: (rows,), the events, likewise.

    The paper's Table 1, at its support of 20%, and with the El Niño patterns that never fail:

    >>> table = np.array([
    ...     [1, 1, 1, 1, 1, 1, 1, 0, 1, 0],  # A1
    ...     [1, 0, 1, 1, 1, 1, 0, 1, 1, 1],
    ...     [1, 1, 0, 1, 1, 1, 1, 1, 0, 1],
    ...     [0, 0, 1, 1, 0, 1, 0, 1, 0, 1],
    ...     [1, 1, 0, 1, 0, 1, 1, 0, 1, 0],  # A5
    ...     [1, 1, 0, 0, 1, -1, -1, 0, 0, -1],  # ENSO
    ... ], float).T  # fmt: skip
    >>> rules = mine_table(table[:, :5], table[:, 5], Thresholds(support=20, confidence=100))
    >>> [(rule.pattern, round(rule.lift, 2)) for rule in rules if rule.event == 1]
    [(((0, 1),), 1.25), (((2, 1),), 1.25), (((0, 1), (2, 1)), 1.67)]
    """
    rules = []
    for frequent in mine(column_sets(levels), DateSets.of(core[:, None]), thresholds, progress):
        strong = frequent.strong(thresholds)
        if len(strong.cells):
            rules.append(Rule(strong.event, strong.pattern, *strong.measures()[:, 0].tolist()))
    return rules


def lost_with_trend(rules: Sequence[Rule], steady: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Flags the `rules` that keep under half of their confidence in the `steady` levels.

    Confidence counts from the pattern's share of all dates, which any event would give.
    """
    variables = column_sets(steady)
    events = DateSets.of(core[:, None])
    flags = np.zeros(len(rules), bool)
    for number, rule in enumerate(rules):
        items = [(variables[column], level) for column, level in rule.pattern]
        valid = reduce(np.bitwise_and, (sets.valid for sets, _ in items), events.valid)
        pattern = reduce(np.bitwise_and, (sets.at(level) for sets, level in items), valid)
        event = events.at(rule.event) & valid
        confidence = safe_divide(count_dates(pattern & event), count_dates(event), 0.0)
        usual = safe_divide(count_dates(pattern), count_dates(valid), 0.0)
        with_trend = rule.confidence * (1 - 1 / rule.lift)
        flags[number] = 100 * (confidence - usual).item() < with_trend / 2
    return flags


def column_sets(levels: np.ndarray) -> list[DateSets]:
    """Each column of (rows, variables) as the date sets of one cell."""
    runs = range(0, len(levels), _ROWS_AT_ONCE)
    words = np.concatenate([DateSets.of(levels[at : at + _ROWS_AT_ONCE]) for at in runs], axis=1)
    return [DateSets(*np.ascontiguousarray(one)[..., None]) for one in words.transpose(2, 0, 1)]


def require_levels(table: IndexTable) -> np.ndarray:
    """The table's values, (rows, variables), if every one is a level or missing."""
    for name, column in zip(table.names, table.values.T):
        if not are_levels(column):
            raise TeleconnectError(
                f"'{name}' has values other than -1, 0 and +1. Turn `quantized` off."
            )
    return table.values


def table_levels(table: IndexTable, method: str, sigma: float, progress: Progress) -> np.ndarray:
    """The columns prepared as cells would be, and quantized. A constant one has no levels."""
    if are_levels(table.values):
        progress.warn(
            "The variables hold only -1, 0 and +1. If these are levels, turn `quantized` on."
        )
    source = ArraySource(
        table.values, table.timeline, table.title, width=2**22 // len(table.values) or 1
    )
    levels = np.full(table.values.shape, np.nan, np.float32)
    with Workspace() as workspace:
        field = Field(source, Preparation(method, min_valid=0), None, None, workspace, progress)
        rows = table.timeline.rows_at(field.timeline.ticks)[:, None]
        for cells, own in field.map(lambda block: (block.cells, quantize(block.values, sigma))):
            levels[rows, cells] = own
    return levels

"""Mining the columns of a table, which is a grid of one cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...field import ArraySource, Field
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime.blocks import Block
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from .date_sets import DATES_PER_WORD, DateSets, count_dates
from .levels import are_levels, quantize
from .miner import Pattern, Thresholds, mine

_ROWS_AT_ONCE = 128 * DATES_PER_WORD  # whole words, and few enough to stay in the processor's cache
_VALUES_PER_BLOCK = 2**22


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
    variables = column_sets(levels)
    events = DateSets.of(core[:, None])
    rules = []
    for frequent in mine(variables, events, thresholds, progress):
        strong = frequent.strong(thresholds)
        if len(strong.cells):
            support, confidence, lift = strong.measures()[:, 0].tolist()
            rules.append(Rule(strong.event, strong.pattern, support, confidence, lift))
    return rules


def lost_with_trend(rules: Sequence[Rule], detrended: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Flags the `rules` that keep under half of their excess confidence once trends are out.

    Any event would give a pattern a confidence equal to its share of all dates. The excess is

        100 (n(AE) / n(E) - n(A) / N) = confidence × (1 - 1 / lift).

    detrended: (rows, variables), the levels for the test against chance. core: (rows,), the events.
    """
    variables = column_sets(detrended)
    events = DateSets.of(core[:, None])
    is_lost = np.zeros(len(rules), bool)
    for number, rule in enumerate(rules):
        excess_with_trend = rule.confidence * (1 - 1 / rule.lift)
        excess_without_trend = _excess_confidence(rule, variables, events)
        is_lost[number] = excess_without_trend < excess_with_trend / 2
    return is_lost


def _excess_confidence(rule: Rule, variables: Sequence[DateSets], events: DateSets) -> float:
    """100 (n(AE) / n(E) - n(A) / N), on the dates that the events and the rule's variables have."""
    valid = events.valid
    pattern_dates = events.valid
    for column, level in rule.pattern:
        valid = valid & variables[column].valid
        pattern_dates = pattern_dates & variables[column].at(level)
    event_dates = events.at(rule.event) & valid
    both = count_dates(pattern_dates & event_dates)
    share_of_events = safe_divide(both, count_dates(event_dates), 0.0)
    share_of_all = safe_divide(count_dates(pattern_dates), count_dates(valid), 0.0)
    return 100 * (share_of_events - share_of_all).item()


def column_sets(levels: np.ndarray) -> list[DateSets]:
    """Each column of `levels`, (rows, variables), as the date sets of one cell."""
    pieces = []
    for start in range(0, len(levels), _ROWS_AT_ONCE):
        pieces.append(DateSets.of(levels[start : start + _ROWS_AT_ONCE]))
    words = np.concatenate(pieces, axis=1)  # (3, words, variables)
    columns = []
    for column_words in words.transpose(2, 0, 1):
        as_one_cell = np.ascontiguousarray(column_words)[..., None]
        columns.append(DateSets(*as_one_cell))
    return columns


def require_levels(table: IndexTable) -> np.ndarray:
    """The table's values, (rows, variables). It is refused unless each is a level or missing."""
    for name, column in zip(table.names, table.values.T):
        if not are_levels(column):
            raise TeleconnectError(
                f"'{name}' has values other than -1, 0 and +1. Turn `quantized` off."
            )
    return table.values


def table_levels(table: IndexTable, method: str, sigma: float, progress: Progress) -> np.ndarray:
    """The levels of a table's columns, (rows, variables). A constant column has none.

    method: that of the `Preparation`, which the columns go through first as a grid's cells would.
    sigma: as for `quantize`.
    """
    if are_levels(table.values):
        progress.warn(
            "The variables hold only -1, 0 and +1. If these are levels, turn `quantized` on."
        )

    def quantize_block(block: Block) -> tuple[np.ndarray, np.ndarray]:
        return block.cells, quantize(block.values, sigma)

    columns_per_block = max(_VALUES_PER_BLOCK // len(table.values), 1)
    source = ArraySource(table.values, table.timeline, table.title, width=columns_per_block)
    preparation = Preparation(method, min_valid=0)
    levels = np.full(table.values.shape, np.nan, np.float32)
    with Workspace() as workspace:
        field = Field(source, preparation, None, None, workspace, progress)
        rows = table.timeline.rows_at(field.timeline.ticks)
        for columns, block_levels in field.map(quantize_block):
            levels[rows[:, None], columns] = block_levels
    return levels

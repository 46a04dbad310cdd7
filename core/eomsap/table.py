"""Mining the columns of a table."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..progress import SILENT, Progress
from .levels import DateSets
from .miner import Pattern, Thresholds, mine


class Rule(NamedTuple):
    event: int
    pattern: Pattern
    support: float
    confidence: float
    lift: float


def mine_table(
    levels: np.ndarray, core: np.ndarray, thresholds: Thresholds, progress: Progress = SILENT
) -> list[Rule]:
    """The strong patterns among the columns of `levels` (rows, variables), by event and size."""
    variables = [DateSets.of(column[:, None]) for column in levels.T]
    rules = []
    for frequent in mine(variables, DateSets.of(core[:, None]), thresholds, progress):
        strong = frequent.strong(thresholds)
        if len(strong.cells):
            rules.append(Rule(strong.event, strong.pattern, *strong.measures()[:, 0].tolist()))
    return rules

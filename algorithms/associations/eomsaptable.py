from __future__ import annotations

import numpy as np

from ...core.eomsap.events import classify
from ...core.eomsap.fields import MEASURES
from ...core.eomsap.miner import pattern_code
from ...core.eomsap.table import mine_table, require_levels, table_levels
from ...core.errors import TeleconnectError
from ...core.indices.table import joined
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from .association_parameters import (
    Mining,
    chosen_thresholds,
    one_series,
)


class EomsapTable(Algorithm):
    TITLE, CITATION = "EOMSAP on a table", citations.EOMSAP
    PURPOSE = (
        "Mines the columns of a table, such as the profiles of several regions and variables, for "
        "those that rise or drop together during the events of one column."
    )

    TABLE = p.table("Table", "A column for each variable, and a row for each date.")
    CORE_FIELD = p.text(
        "Column with the events", "The index, in the table or in one of the further tables."
    ).but(optional=False)
    FIELDS = p.columns("Variables", "Without a choice, every other column of numbers.", "TABLE")
    TABLES = p.tables(
        "Further tables", "Other profiles, or the index. They are joined by date.", optional=True
    )
    QUANTIZED = p.flag("The values are already -1, 0 and +1", "Take them as they are.", False)
    MINING = Mining
    PREPROCESS = shared.preprocess("none").but(
        "Of the variables. Choose zscore, as the paper does, if they still have their seasonal "
        "cycle."
    )
    PATTERNS = p.table_output(
        "Patterns", "A row for each: event, pattern, size, support, confidence, lift."
    )

    def perform(self, job: Job) -> None:
        thresholds, method, progress = chosen_thresholds(job), job[self.PREPROCESS], job.progress
        dated = bool(job[self.TABLES]) or (method != "none" and not job[self.QUANTIZED])
        sources = job[self.TABLE], *job[self.TABLES]
        tables = [inputs.table(job, source, dated=dated) for source in sources]
        has_events = [
            job[self.CORE_FIELD].casefold() in map(str.casefold, one.names) for one in tables
        ]
        table = joined(tables, progress, int(np.argmax(has_events)))
        core = one_series(table.pick([job[self.CORE_FIELD]]), "CORE_FIELD")
        names = [name for name in table.pick(job[self.FIELDS]).names if name not in core.names]
        if not names:
            raise TeleconnectError(
                "The table has only the events' column. Add at least one variable."
            )
        if job[self.QUANTIZED]:
            require_levels(core)
            levels = require_levels(table.pick(names))
        else:
            levels = table_levels(table.pick(names), method, job[Mining.SIGMA], progress)
        events = classify(core.names[0], core.values[:, 0], job[Mining.INDEX_SIGMA], None, progress)
        events.require_some()
        rules = mine_table(levels, events.levels, thresholds, progress)
        advice = "" if rules else " Try a lower CONFIDENCE."
        progress.log(f"{len(rules):,} patterns meet the thresholds.{advice}")
        columns = {
            "event": np.array([rule.event for rule in rules], int),
            "pattern": [pattern_code(rule.pattern, names) for rule in rules],
            "size": np.array([len(rule.pattern) for rule in rules], int),
            **{name: np.array([getattr(rule, name) for rule in rules]) for name in MEASURES},
        }
        job.outputs.table(self.PATTERNS, Features(columns), f"EOMSAP patterns of {table.title}")

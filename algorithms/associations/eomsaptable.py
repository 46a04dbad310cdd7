from __future__ import annotations

import numpy as np

from ...core import prepare
from ...core.eomsap.events import classify
from ...core.eomsap.fields import MEASURES
from ...core.eomsap.miner import pattern_code
from ...core.eomsap.table import mine_table, require_levels, table_levels
from ...core.errors import TeleconnectError
from ...core.indices.table import joined
from ..framework import citations
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from . import association_parameters as shared


class EomsapTable(Algorithm):
    ID, TITLE, GROUP = "eomsaptable", "EOMSAP on a table", "associations"
    CITATION = citations.EOMSAP
    SUMMARY = (
        "Mines the columns of a table, such as the profiles of several regions and variables, for "
        "those that rise or drop together during the events of one column."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.table("TABLE", "Table", "A column for each variable, and a row for each date."),
            p.text(
                "CORE_FIELD",
                "Column with the events",
                "The index, in the table or in one of the further tables.",
                required=True,
            ),
            p.fields(
                "FIELDS", "Variables", "Without a choice, every other column of numbers.", "TABLE"
            ),
            p.several(
                "TABLES",
                "Further tables",
                "Other profiles, or the index. They are joined by date.",
                False,
                True,
            ),
            p.flag(
                "QUANTIZED", "The values are already -1, 0 and +1", "Take them as they are.", False
            ),
            *shared.thresholds(),
            *p.advanced(
                p.choice(
                    "PREPROCESS",
                    "Preparation",
                    "Of the variables. Choose zscore, as the paper does, if they still have their "
                    "seasonal cycle.",
                    prepare.METHODS,
                ),
            ),
            p.table_output(
                "PATTERNS",
                "Patterns",
                "A row for each: event, pattern, size, support, confidence, lift.",
            ),
        ]

    def perform(self, job: Job) -> None:
        thresholds = shared.chosen_thresholds(job)
        dated = bool(job["TABLES"]) or (job["PREPROCESS"] != "none" and not job["QUANTIZED"])
        table = joined(
            [job.index(source, dated=dated) for source in (job["TABLE"], *job["TABLES"])]
        )
        core = shared.one_series(table.pick([job["CORE_FIELD"]]), "CORE_FIELD")
        names = [name for name in table.pick(job["FIELDS"]).names if name not in core.names]
        if not names:
            raise TeleconnectError(
                "The table has only the events' column. Add at least one variable."
            )
        variables = table.pick(names)
        if job["QUANTIZED"]:
            require_levels(core)
            levels = require_levels(variables)
        else:
            levels = table_levels(variables, job["PREPROCESS"], job["SIGMA"], job.progress)
        events = classify(core.names[0], core.values[:, 0], job["INDEX_SIGMA"], None, job.progress)
        events.require_some()
        rules = mine_table(levels, events.levels, thresholds, job.progress)
        job.progress.log(
            f"{len(rules):,} patterns meet the "
            f"thresholds.{'' if rules else ' Try a lower CONFIDENCE.'}"
        )
        columns = {
            "event": np.array([rule.event for rule in rules], int),
            "pattern": [pattern_code(rule.pattern, names) for rule in rules],
            "size": np.array([len(rule.pattern) for rule in rules], int),
            **{name: np.array([getattr(rule, name) for rule in rules]) for name in MEASURES},
        }
        job.outputs.table("PATTERNS", Features(columns), f"EOMSAP patterns of {table.title}")

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable, join_tables
from ...core.methods.eomsap.events import classify, prepared_index
from ...core.methods.eomsap.fields import MEASURES
from ...core.methods.eomsap.levels import DetrendingQuantizer
from ...core.methods.eomsap.miner import pattern_code
from ...core.methods.eomsap.permutation_test import rule_p_values
from ...core.methods.eomsap.table import (
    Rule,
    lost_with_trend,
    mine_table,
    require_levels,
    table_levels,
)
from ...core.methods.eomsap.trends import EventTrend
from ...core.prepare import Preparation
from ...core.runtime.blocks import chunk_slices
from ...core.stats.multiple_testing import LEVEL
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from .association_parameters import (
    EventNames,
    Mining,
    chosen_shifts,
    chosen_thresholds,
    named_events,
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
    EVENTS = EventNames
    PREPROCESS = shared.preprocess("none").but(
        "Choose zscore, as the paper does, if the columns still have their seasonal cycle. The "
        "events' column then loses it too."
    )
    PATTERNS = p.table_output(
        "Patterns",
        "A row for each: event (+1 for high, -1 for low), pattern, size, support, confidence, "
        "lift, p against chance, phase (the event's name), and shared_trend (1 if mostly that).",
    )

    def perform(self, job: Job) -> None:
        thresholds, method, progress = chosen_thresholds(job), job[self.PREPROCESS], job.progress
        dated = bool(job[self.TABLES]) or (method != "none" and not job[self.QUANTIZED])
        sources = job[self.TABLE], *job[self.TABLES]
        tables = [
            inputs.table(job, source, dated=dated, one_season=len(sources) > 1)
            for source in sources
        ]
        has_events = [
            job[self.CORE_FIELD].casefold() in map(str.casefold, one.names) for one in tables
        ]
        table = join_tables(tables, progress, int(np.argmax(has_events)))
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
            levels = table_levels(
                table.pick(names), method, job[Mining.SIGMA], progress.part(0, 0.3)
            )
        values = prepared_index(
            core.names[0], core.values[:, 0], core.timeline, Preparation(method), progress
        )
        events = classify(core.names[0], values, job[Mining.INDEX_SIGMA], None, progress)
        events.require_events()
        rules = mine_table(levels, events.levels, thresholds, progress.part(0.3, 0.4))
        advice = "" if rules else " Try a lower CONFIDENCE."
        progress.log(f"{len(rules):,} patterns meet the thresholds.{advice}")
        phases = named_events(job, core, core.names[0])
        trend = EventTrend.of(events.values[:, None], table.timeline)
        chance, is_trend = self._test(job, table.pick(names), events.levels, rules, trend)
        if trend.notable:
            progress.warn(
                f"{trend.words(events.name)} Patterns that are mostly a shared trend: "
                f"{is_trend.sum():,} of {len(rules):,}."
            )
        columns = {
            "event": np.array([rule.event for rule in rules], int),
            "pattern": [pattern_code(rule.pattern, names) for rule in rules],
            "size": np.array([len(rule.pattern) for rule in rules], int),
            **{name: np.array([getattr(rule, name) for rule in rules]) for name in MEASURES},
            "p": chance,
            "phase": [phases[rule.event] for rule in rules],
            "shared_trend": is_trend.astype(int),
        }
        job.outputs.table(self.PATTERNS, Features(columns), f"EOMSAP patterns of {table.title}")

    def _test(
        self,
        job: Job,
        table: IndexTable,
        events: np.ndarray,
        rules: Sequence[Rule],
        trend: EventTrend,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each rule's p, and whether it is mostly a trend that it shares with the events."""
        table, events = table.take(~np.isnan(events)), events[~np.isnan(events)]
        shifts = chosen_shifts(job, table.timeline, job[self.QUANTIZED])
        chance = np.full(len(rules), np.nan)
        is_trend = np.zeros(len(rules), bool)
        can_test = shifts and not shifts.obstacle
        if not rules or not (can_test or trend.notable):
            return chance, is_trend
        levels = self._steady_levels(job, table, trend)
        if trend.notable:
            is_trend = lost_with_trend(rules, levels, events)
        if shifts and can_test:
            progress = job.progress.part(0.4, 0.95)
            chance = rule_p_values(rules, levels, events, chosen_thresholds(job), shifts, progress)
            job.progress.log(
                f"Patterns that beat chance, with p under {LEVEL}: {(chance < LEVEL).sum():,}."
            )
        return chance, is_trend

    def _steady_levels(self, job: Job, table: IndexTable, trend: EventTrend) -> np.ndarray:
        steadying = DetrendingQuantizer(table.timeline, trend)
        blocks = [
            table.values[:, span] for span in chunk_slices(len(table.names), len(table.values))
        ]
        if job[self.QUANTIZED]:
            return np.hstack([steadying.of_levels(block) for block in blocks])
        return np.hstack([steadying.levels(block, job[Mining.SIGMA]) for block in blocks])

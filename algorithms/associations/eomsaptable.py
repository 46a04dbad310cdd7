"""The algorithm 'EOMSAP on a table'."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.errors import TeleconnectError
from ...core.indices.table import IndexTable, join_tables
from ...core.methods.eomsap.events import Events, classify, prepared_index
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
from ...core.timeline import Timeline
from ...results.declared.patterns import RULES_TEST
from ...results.description import Description
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.assessment import NO_RESAMPLES, SHORT_RECORD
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
    """Association patterns among the columns of a table. See `core.methods.eomsap.table`."""

    TITLE = "EOMSAP on a table"
    CITATION = citations.EOMSAP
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
        """Quantize the columns, mine and test their patterns, and write a row for each."""
        thresholds = chosen_thresholds(job)
        progress = job.progress
        table = self._joined_table(job)
        core = one_series(table.pick([job[self.CORE_FIELD]]), "CORE_FIELD")
        variables = self._variables(job, table, core)
        levels = self._levels(job, variables, core)
        events = self._events(job, core)

        rules = mine_table(levels, events.levels, thresholds, progress.part(0.3, 0.4))
        advice = "" if rules else " Try a lower CONFIDENCE."
        progress.log(f"{len(rules):,} patterns meet the thresholds.{advice}")
        phases = named_events(job, core, core.names[0])
        trend = EventTrend.of(events.values[:, None], table.timeline)
        p_values, is_trend = self._test(job, variables, events.levels, rules, trend)
        if trend.notable:
            progress.warn(
                f"{trend.words(events.name)} Patterns that are mostly a shared trend: "
                f"{is_trend.sum():,} of {len(rules):,}."
            )
        self._describe(job, table.timeline.take(~np.isnan(events.levels)), p_values)
        columns = _columns(rules, variables.names, phases, p_values, is_trend)
        job.outputs.table(self.PATTERNS, Features(columns), f"EOMSAP patterns of {table.subject}")

    def _describe(self, job: Job, dates: Timeline, p_values: np.ndarray) -> None:
        """Note the dates that have events, and the test, for the table's layer."""
        job.outputs.offer(self.PATTERNS, Description().on_dates(dates))
        if not job[Mining.RESAMPLES]:
            job.outputs.assessment.omit_test(NO_RESAMPLES)
        elif len(p_values) and np.isnan(p_values).all():
            job.outputs.assessment.omit_test(SHORT_RECORD)
        else:
            job.outputs.declare_test(RULES_TEST)

    def _joined_table(self, job: Job) -> IndexTable:
        """Read the tables, and join them on the dates of the first that has the events' column."""
        sources = [job[self.TABLE], *job[self.TABLES]]
        is_joined = len(sources) > 1
        is_prepared = job[self.PREPROCESS] != "none" and not job[self.QUANTIZED]
        needs_dates = is_joined or is_prepared
        tables = [
            inputs.table(job, source, dated=needs_dates, one_season=is_joined) for source in sources
        ]
        core_name = job[self.CORE_FIELD].casefold()
        has_events = [core_name in map(str.casefold, table.names) for table in tables]
        return join_tables(tables, job.progress, int(np.argmax(has_events)))

    def _variables(self, job: Job, table: IndexTable, core: IndexTable) -> IndexTable:
        """Pick the columns of FIELDS, or else all, but never that of the events."""
        candidates = table.pick(job[self.FIELDS]).names
        names = [name for name in candidates if name not in core.names]
        if not names:
            raise TeleconnectError(
                "The table has only the events' column. Add at least one variable."
            )
        return table.pick(names)

    def _levels(self, job: Job, variables: IndexTable, core: IndexTable) -> np.ndarray:
        """Return the variables as -1, 0 and +1, (dates, variables)."""
        if job[self.QUANTIZED]:
            require_levels(core)
            return require_levels(variables)
        progress = job.progress.part(0, 0.3)
        return table_levels(variables, job[self.PREPROCESS], job[Mining.SIGMA], progress)

    def _events(self, job: Job, core: IndexTable) -> Events:
        name = core.names[0]
        preparation = Preparation(job[self.PREPROCESS])
        values = prepared_index(name, core.values[:, 0], core.timeline, preparation, job.progress)
        events = classify(name, values, job[Mining.INDEX_SIGMA], None, job.progress)
        events.require_events()
        return events

    def _test(
        self,
        job: Job,
        variables: IndexTable,
        events: np.ndarray,
        rules: Sequence[Rule],
        trend: EventTrend,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each rule's p, and whether it is mostly a trend that it shares with the events.

        p is NaN if there is no test.
        """
        is_classified = ~np.isnan(events)
        variables = variables.take(is_classified)
        events = events[is_classified]
        shifts = chosen_shifts(job, variables.timeline, job[self.QUANTIZED])
        p_values = np.full(len(rules), np.nan)
        is_trend = np.zeros(len(rules), bool)
        can_test = shifts and not shifts.obstacle
        if not rules or not (can_test or trend.notable):
            return p_values, is_trend

        levels = self._steady_levels(job, variables, trend)
        if trend.notable:
            is_trend = lost_with_trend(rules, levels, events)
        if shifts and can_test:
            progress = job.progress.part(0.4, 0.95)
            p_values = rule_p_values(
                rules, levels, events, chosen_thresholds(job), shifts, progress
            )
            significant_count = (p_values < LEVEL).sum()
            job.progress.log(
                f"Patterns that beat chance, with p under {LEVEL}: {significant_count:,}."
            )
        return p_values, is_trend

    def _steady_levels(self, job: Job, variables: IndexTable, trend: EventTrend) -> np.ndarray:
        """Return the levels of the variables less their trends and seasonal cycles."""
        steadying = DetrendingQuantizer(variables.timeline, trend)
        date_count, variable_count = variables.values.shape
        levels = []
        for columns in chunk_slices(variable_count, date_count):
            block = variables.values[:, columns]
            if job[self.QUANTIZED]:
                levels.append(steadying.of_levels(block))
            else:
                levels.append(steadying.levels(block, job[Mining.SIGMA]))
        return np.hstack(levels)


def _columns(
    rules: Sequence[Rule],
    names: Sequence[str],
    phases: Mapping[int, str],
    p_values: np.ndarray,
    is_trend: np.ndarray,
) -> dict[str, Any]:
    """Lay the rules out as the columns of PATTERNS. `names` are those of the variables."""
    columns: dict[str, Any] = {
        "event": np.array([rule.event for rule in rules], int),
        "pattern": [pattern_code(rule.pattern, names) for rule in rules],
        "size": np.array([len(rule.pattern) for rule in rules], int),
    }
    for measure in MEASURES:
        columns[measure] = np.array([getattr(rule, measure) for rule in rules])
    columns["p"] = p_values
    columns["phase"] = [phases[rule.event] for rule in rules]
    columns["shared_trend"] = is_trend.astype(int)
    return columns

"""Putting indices on the dates of some series, and preparing both sides alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import listing
from ...indices.preparing import evident_preparation, marked_cycles, prepared_like
from ...indices.season_values import moving_seasons
from ...indices.table import IndexTable
from ...prepare import Preparation
from ...runtime.blocks import chunk_slices
from ...runtime.progress import Progress
from ...time.joins import Join
from ...time.steps import MONTHS_IN
from ...timeline import Timeline
from .match import LaggedIndex


def without_marked_cycles(table: IndexTable, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The values less any seasonal cycle that is plain to see, and flags for those that lost one.

    A series stays as it is if nothing would be left of it.
    """
    has_cycle = marked_cycles(table.values, table.timeline)
    if not has_cycle.any():
        return table.values, has_cycle
    anomalies = prepared_like(table.values, table.timeline, Preparation("anomalies"))
    has_anomalies = ~np.isnan(anomalies).all(axis=0)
    deseasoned = has_cycle & has_anomalies
    if deseasoned.any():
        names = [name for name, flag in zip(table.names, deseasoned) if flag]
        progress.log(f"The seasonal cycle was taken from {listing(names)}.")
    return np.where(deseasoned, anomalies, table.values), deseasoned


def preparation_to_match(
    values: np.ndarray, timeline: Timeline, deseasoned: bool, of_stack: Preparation | None
) -> Preparation:
    """What an index must lose to be like a series: the cycle, or the cycle and trend, or nothing.

    values: (dates of `timeline`,), the series as it came.
    deseasoned: whether it has lost a cycle since, in `without_marked_cycles`.
    of_stack: the preparation of the stack behind the series, if that is known.
    """
    evident = evident_preparation(values, timeline)
    stack_was_detrended = of_stack is not None and of_stack.detrend
    if evident.detrend or stack_was_detrended:
        method = "anomalies" if timeline.dated else "none"
        return Preparation(method, detrend=True)
    if deseasoned:
        return Preparation("anomalies")
    return evident


class JoinedIndices:
    """Tables of `indices`, each joined by date to a table of `series` at all the `lags`."""

    def __init__(
        self, series: IndexTable, indices: Sequence[IndexTable], lags: list[int], progress: Progress
    ) -> None:
        self._tables = [_join(series, table.trimmed(), lags, progress) for table in indices]
        self._progress = progress
        self._by_preparation: dict[Preparation, list[LaggedIndex]] = {}

    def prepared(self, preparation: Preparation) -> list[LaggedIndex]:
        """Every index in turn, under a `preparation`. Series that need the same one share it."""
        if preparation not in self._by_preparation:
            indices = []
            for table in self._tables:
                indices += _prepared_columns(table, preparation, self._progress)
            self._by_preparation[preparation] = indices
        return self._by_preparation[preparation]


class _JoinedTable(NamedTuple):
    """A table of indices, its join to the series, and flags for its dates that some lag reaches."""

    table: IndexTable
    join: Join
    is_reached: np.ndarray
    step: str


def _join(
    series: IndexTable, table: IndexTable, lags: list[int], progress: Progress
) -> _JoinedTable:
    table = moving_seasons(table, series.timeline, progress)
    titles = (series.title, table.title)
    join = Join(series.timeline, table.timeline, titles, lags)
    progress.log(join.words())
    is_reached = np.zeros(len(table.timeline) + 1, bool)  # the last place takes row -1
    for span in chunk_slices(len(lags), len(series.timeline)):
        is_reached[join.rows(lags[span])] = True
    step = _step_word(join.lag_step.name, series.timeline)
    return _JoinedTable(table, join, is_reached[:-1], step)


def _step_word(step_name: str, timeline: Timeline) -> str:
    """What a sentence calls one step of lag."""
    if step_name == "irregular":
        return "day"
    if timeline.dated and step_name in ("day", *MONTHS_IN):
        return step_name
    return "step"


def _prepared_columns(
    joined: _JoinedTable, preparation: Preparation, progress: Progress
) -> list[LaggedIndex]:
    """A table's columns, prepared over the dates that the lags reach.

    A column stays as it is if nothing would be left of it.
    """
    reached = joined.table.take(joined.is_reached)
    if preparation == Preparation("none"):
        prepared, _ = without_marked_cycles(reached, progress)
    else:
        prepared = prepared_like(reached.values, reached.timeline, preparation)
        is_emptied = np.isnan(prepared).all(axis=0)
        prepared = np.where(is_emptied, reached.values, prepared)
    values = np.full(joined.table.values.shape, np.nan)
    values[joined.is_reached] = prepared
    return [LaggedIndex(column, joined.join.rows, joined.step) for column in values.T]

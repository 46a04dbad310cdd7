"""The algorithm 'Classify events'."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.indices.table import IndexTable
from ...core.io.fills import ALWAYS_FILL
from ...core.methods.eomsap.events import Events, classify, prepared_index
from ...core.methods.eomsap.trends import EventTrend
from ...core.prepare import Preparation
from ...results.description import Description
from ..framework import citations, inputs
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Bounds, Common, Index, Preparing
from .association_parameters import EventNames, Mining, named_events


class ClassifyEvents(Algorithm):
    """The first step of EOMSAP on its own: an index becomes -1, 0 and +1."""

    TITLE = "Classify events"
    CITATION = citations.EOMSAP
    PURPOSE = (
        "Marks each date of an index as a high event (+1), a low event (-1) or neutral (0), by its "
        "distance from the period's mean or by a fixed threshold. For ONI those are El Niño and La "
        "Niña. No minimum duration is applied."
    )

    SERIES = Index
    SIGMA = Mining.INDEX_SIGMA.advanced(False)
    THRESHOLD = p.real(
        "Or a fixed threshold",
        "Events are at or above this value, and at or below its negative, as 0.5 for the ONI. "
        "It applies to the index as given, with its seasonal cycle and trend.",
        None,
        ALWAYS_FILL,
    )
    BOUNDS = Bounds
    EVENTS = EventNames
    PREPROCESS = Preparing.PREPROCESS.but(
        "Every choice but none takes the mean of each calendar month from the index, which keeps "
        "its units."
    )
    DETREND = Preparing.DETREND.but("Remove the index's linear trend.")
    OUTPUT = p.table_output(
        "Events", "An index table of -1, 0 and +1, which EOMSAP takes as it is."
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Classify each series of the index table, and write the events as an index table."""
        table = inputs.within_period(job, inputs.index(job))
        series_events = self._classify(job, table)
        phases = [named_events(job, table, name) for name in table.names]
        for events in series_events:
            _warn_of_trend(job, events, table)

        job.outputs.offer(self.OUTPUT, Description().on_dates(table.timeline))
        levels = np.column_stack([events.levels for events in series_events])
        features = Features.of_index(replace(table, values=levels), integers=True)
        job.outputs.table(self.OUTPUT, features, f"Events of {table.subject}")
        if job.outputs.wants(self.REPORT):
            from ...reports.events import events_report

            with report(job, table.subject, 0.5) as page:
                labelled = [
                    replace(events, name=table.label(events.name)) for events in series_events
                ]
                events_report(page, table.timeline, labelled, phases)

    def _classify(self, job: Job, table: IndexTable) -> list[Events]:
        """Find each series' events. A fixed threshold applies to the unprepared values."""
        threshold = job[self.THRESHOLD]
        preparation = Preparation(job[self.PREPROCESS], job[self.DETREND])
        columns = job.progress.part(0, 0.5).each(list(table.values.T))
        series_events = []
        for name, values in zip(table.names, columns):
            if threshold is None:
                values = prepared_index(name, values, table.timeline, preparation, job.progress)
            events = classify(name, values, job[self.SIGMA], threshold, job.progress)
            series_events.append(events)
        return series_events


def _warn_of_trend(job: Job, events: Events, table: IndexTable) -> None:
    """Warn if the high and low events are mostly the early and late years."""
    trend = EventTrend.of(events.values[:, None], table.timeline)
    if trend.notable:
        job.progress.warn(
            f"{trend.words(events.name)} To remove a straight trend first, use DETREND "
            "with no THRESHOLD."
        )

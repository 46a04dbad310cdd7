from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.eomsap.events import classify
from ...core.formats.fills import BEYOND
from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from . import association_parameters


class ClassifyEvents(Algorithm):
    ID, TITLE, GROUP = "classifyevents", "Classify events", "associations"
    CITATION = citations.EOMSAP
    SUMMARY = (
        "Marks each date of an index as El Niño (+1), La Niña (-1) or neutral (0), by its distance "
        "from the period's mean or by a fixed threshold. No minimum duration is applied."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            *common.index(),
            association_parameters.index_sigma("SIGMA"),
            p.real(
                "THRESHOLD",
                "Or a fixed threshold",
                "Events are at or above this value, and at or below its negative, as 0.5 for the "
                "ONI.",
                None,
                0,
                BEYOND,
            ),
            *p.advanced(*common.bounds()),
            *association_parameters.event_names(),
            p.table_output(
                "OUTPUT", "Events", "An index table of -1, 0 and +1, which EOMSAP takes as it is."
            ),
            p.report_output(),
        ]

    def perform(self, job: Job) -> None:
        table = job.index(job["INDEX"], job["INDEX_FIELDS"]).trimmed()
        table = table.take(table.timeline.select(job["START"], job["END"]))
        classified = [
            classify(name, values, job["SIGMA"], job["THRESHOLD"], job.progress)
            for name, values in zip(
                table.names, job.progress.part(0, 0.5).each(list(table.values.T))
            )
        ]
        levels = replace(table, values=np.column_stack([events.levels for events in classified]))
        job.outputs.table(
            "OUTPUT", Features.of_index(levels, whole=True), f"Events of {table.title}"
        )
        if job.outputs.wants("REPORT"):
            from ...reports.indices import events_report

            with job.report(table.title, 0.5) as page:
                events_report(
                    page, table.timeline, classified, association_parameters.named_events(job)
                )

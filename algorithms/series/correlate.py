from __future__ import annotations

from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Index, One, Preparing
from .correlation_maps import Maps, write_correlations


class Correlate(Algorithm):
    TITLE, CITATION = "Correlate with an index", citations.SATA
    PURPOSE = (
        "Correlates and regresses every cell on each series of an index table, on the dates that "
        "both have. The series are used as they are. It replaces TerrSet's Correlate."
    )

    INPUT, SERIES, LAG, METHOD = One.INPUT, Index, shared.lag("the index"), One.METHOD
    FALSE_DISCOVERY_RATE = p.real(
        "False discovery rate",
        "The share of the significant cells that may be so by chance.",
        0.05,
        1,
    ).advanced()
    PREPARING, MAPS = Preparing, Maps

    def perform(self, job: Job) -> None:
        index, field = inputs.index(job), inputs.field(job, until=0.95)
        write_correlations(job, field, index, job[self.LAG], job[self.FALSE_DISCOVERY_RATE])

from __future__ import annotations

from ...core.methods.links.maps import lagged_index, prepared_index
from ..framework import citations, inputs, shared
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Index, Preparing
from .correlation_maps import TEST, Maps, write_correlations


class Correlate(Algorithm):
    TITLE, CITATION = "Correlate with an index", citations.SATA
    PURPOSE = (
        "Correlates and regresses every cell on each series of an index table, on the dates that "
        "both have, and tests the link against chance. The series lose the seasonal cycle and the "
        "trend if the stack does, and keep their units. It replaces TerrSet's Correlate."
    )
    EXPLANATION = (
        "Each cell was correlated with each series on the dates that both have. The series lost "
        f"what the stack lost, over those dates. {TEST}"
    )

    INPUT, SERIES, LAG, METHOD = Common.INPUT, Index, shared.lag("the index"), Common.METHOD
    FALSE_DISCOVERY_RATE, PREPARING, MAPS = Common.FALSE_DISCOVERY_RATE, Preparing, Maps

    def perform(self, job: Job) -> None:
        index, field = inputs.index(job), inputs.field(job, until=0.9)
        series = prepared_index(field, lagged_index(field, index, [job[self.LAG]]))
        write_correlations(job, field, series, job[self.LAG])

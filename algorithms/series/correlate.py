"""The algorithm 'Correlate with an index'."""

from __future__ import annotations

from ...core.methods.links.maps import lagged_index, prepared_index
from ..framework import citations, inputs, shared
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Index, Preparing
from .correlation_maps import READING_SHARE, TEST, Maps, write_correlations


class Correlate(Algorithm):
    """Maps of each cell's correlation with an index. See `core.methods.links`."""

    TITLE = "Correlate with an index"
    CITATION = f"{citations.SATA} {citations.BENJAMINI_HOCHBERG}"
    PURPOSE = (
        "Correlates and regresses every cell on each series of an index table, on the dates that "
        "both have, and tests the link against chance. The series lose the seasonal cycle and the "
        "trend if the stack does, and keep their units. It replaces TerrSet's Correlate."
    )
    EXPLANATION = (
        "Each cell was correlated with each series on the dates that both have. The series lost "
        f"what the stack lost, over those dates. {TEST}"
    )

    INPUT = Common.INPUT
    SERIES = Index
    LAG = shared.lag("the index")
    METHOD = Common.METHOD
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
    PREPARING = Preparing
    MAPS = Maps

    def perform(self, job: Job) -> None:
        """Put the index on the stack's dates, prepare it like the stack, and write the maps."""
        table = inputs.index(job)
        field = inputs.field(job, until=READING_SHARE)
        lag = job[self.LAG]
        index = prepared_index(field, lagged_index(field, table, [lag]))
        write_correlations(job, field, index, lag)

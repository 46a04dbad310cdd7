from __future__ import annotations

from ...core.stats.regression import Regression
from ..framework import citations, inputs, rasters, styles
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Index, One, Preparing


class PartialR(Algorithm):
    TITLE, CITATION = "Partial correlation", citations.SATA
    PURPOSE = (
        "Maps each cell's correlation with each series of an index table once the other series are "
        "allowed for, on the dates that the cell and all the series have."
    )

    INPUT, SERIES, PREPARING = One.INPUT, Index, Preparing
    OUTPUT = p.raster_output("Partial correlation", "A band for each series.")

    def perform(self, job: Job) -> None:
        index, field = inputs.index(job), inputs.field(job)
        fit = Regression(
            index.values_for(field.timeline, field.name, 0, job.progress),
            index.names,
            job.workspace,
        )
        title = f"Partial r of {field.name} with {index.title}"
        table = {self.OUTPUT: Raster(title, styles.diverging(1), index.names)}
        rasters.cell_maps(job, field, lambda block: {"output": fit.partial_r(block)}, table)

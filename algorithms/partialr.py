from __future__ import annotations

from ..core.regression import Regression
from ..gis.writer import RasterPlan
from . import citations, common, styles
from . import parameters as p
from .base import Algorithm
from .job import Job


class PartialR(Algorithm):
    ID, TITLE, GROUP = "partialr", "Partial correlation", "series"
    CITATION = citations.SATA
    SUMMARY = (
        "Maps each cell's correlation with each series of an index table once the other series are "
        "allowed for, on the dates that the cell and all the series have."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            *common.index(),
            *common.preparation("anomalies"),
            p.raster_output("OUTPUT", "Partial correlation", "A band for each series."),
        ]

    def perform(self, job: Job) -> None:
        index, field = job.index(job["INDEX"], job["INDEX_FIELDS"]), common.field(job)
        prepared = field.prepared(job.progress)
        regression = Regression(index.on(prepared.timeline, field.name), index.names)
        job.outputs.blocks(
            "OUTPUT",
            RasterPlan(field.grid, index.names),
            ((block.cells, regression.partial_r(block)) for block in prepared),
            styles.diverging(1),
            f"Partial r of {field.name} with {index.title}",
        )

from __future__ import annotations

from ...core.runtime.blocks import runs
from ...core.stats.regression import Regression
from ...gis.write.writer import RasterPlan
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.streams import write_stream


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
        regression = Regression(index.on(prepared.timeline, field.name), index.names, job.workspace)
        pieces = (
            block.columns(span)
            for block in prepared
            for span in runs(len(block.cells), len(index.names))
        )
        title = f"Partial r of {field.name} with {index.title}"
        write_stream(
            job,
            "OUTPUT",
            (RasterPlan(field.grid, index.names), styles.diverging(1), title),
            ((piece.cells, regression.partial_r(piece)) for piece in pieces),
        )

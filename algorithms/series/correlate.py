from __future__ import annotations

from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from .correlation_maps import p_output, r_output, write_correlations


class Correlate(Algorithm):
    ID, TITLE, GROUP = "correlate", "Correlate with an index", "series"
    CITATION = citations.SATA
    SUMMARY = (
        "Correlates and regresses every cell on each series of an index table, on the dates that "
        "both have. The series are used as they are. It replaces TerrSet's Correlate."
    )

    def parameters(self) -> list[p.Parameter]:
        rate = "The share of the significant cells that may be so by chance."
        return [
            common.stack(),
            *common.index(),
            common.lag("the index"),
            *p.advanced(
                common.method(),
                p.real("FALSE_DISCOVERY_RATE", "False discovery rate", rate, 0.05, 0, 1),
            ),
            *common.preparation("anomalies"),
            r_output(),
            p.raster_output("R2", "r²", "The square of r.", on=False),
            p.raster_output(
                "SLOPE",
                "Slope",
                "The cell's change for one unit of the index, by least squares for either method.",
                on=False,
            ),
            p.raster_output(
                "INTERCEPT", "Intercept", "The cell's value where the index is 0.", on=False
            ),
            p_output(),
            p.raster_output(
                "SIGNIFICANT",
                "Significant cells",
                "1 where r passes at the false discovery rate, else 0.",
                on=False,
            ),
            p.raster_output(
                "RESIDUALS", "Residuals", "The stack with all the series regressed out.", on=False
            ),
        ]

    def perform(self, job: Job) -> None:
        index = job.index(job["INDEX"], job["INDEX_FIELDS"])
        write_correlations(job, common.field(job), index)

from __future__ import annotations

from qgis.core import QgsProcessingParameterPoint

from ...core.errors import TeleconnectError
from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from .correlation_maps import p_output, r_output, write_correlations


class PointCorrelation(Algorithm):
    ID, TITLE, GROUP = "pointcorrelation", "Point correlation map", "series"
    CITATION = citations.TELECONNECTIVITY
    SUMMARY = "Correlates the series of the cell under a point with that of every cell."

    def parameters(self) -> list[p.Parameter]:
        point = QgsProcessingParameterPoint("POINT", "Base point")
        return [
            common.stack(),
            p.explained(
                point, "Pick it on the canvas with the … button, or type it as -20,65 [EPSG:4326]."
            ),
            common.lag("the base point"),
            *p.advanced(common.method()),
            *common.preparation("anomalies"),
            r_output(),
            p_output(),
        ]

    def perform(self, job: Job) -> None:
        field, point = common.field(job), job["POINT"]
        cell = point.cell(field.grid)
        if cell < 0:
            raise TeleconnectError(
                f"POINT ({point.x:g}, {point.y:g}) is outside '{field.name}' "
                f"({field.grid.describe()}). Pick a point on the stack."
            )
        write_correlations(job, field, field.cell_series(cell))

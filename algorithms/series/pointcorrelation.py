from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingParameterPoint

from ...core.errors import TeleconnectError
from ...core.methods.links.maps import cell_series, lagged_index, prepared_index
from ...gis.geometry.shapes import Place
from ...maps.frames import place_words
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .correlation_maps import TEST, Maps, write_correlations


class PointCorrelation(Algorithm):
    TITLE, CITATION = "Point correlation map", citations.TELECONNECTIVITY
    PURPOSE = "Correlates the series of the cell under a point with that of every cell."
    EXPLANATION = f"{PURPOSE} {TEST}"

    INPUT = Common.INPUT
    POINT: p.Parameter[Place] = p.of(
        QgsProcessingParameterPoint,
        "Base point",
        "Pick it on the canvas with the … button, or type it as -20,65 [EPSG:4326].",
    )
    LAG, METHOD, PREPARING = shared.lag("the base point"), Common.METHOD, Preparing
    FALSE_DISCOVERY_RATE, R, P_VALUE = Common.FALSE_DISCOVERY_RATE, Maps.R, Maps.P_VALUE
    SIGNIFICANT, REPORT = Maps.SIGNIFICANT, Maps.REPORT

    def perform(self, job: Job) -> None:
        field, point = inputs.field(job, until=0.9), job[self.POINT]
        if (cell := point.cell(field.grid)) < 0:
            raise TeleconnectError(
                f"POINT ({point.x:g}, {point.y:g}) is outside '{field.name}' "
                f"({field.grid.describe()}). Pick a point on the stack."
            )
        x, y = map(float, field.grid.centres(np.array(cell)))
        name = place_words(x, y, field.grid.geographic)
        if lag := job[self.LAG]:  # the base point's dates may then lie outside MONTHS or SEASON
            earlier = inputs.in_season(job, inputs.stack(job, months=False), lag)
            whole = replace(field, source=earlier)
            base = prepared_index(field, lagged_index(field, cell_series(whole, cell, name), [lag]))
        else:
            base = lagged_index(field, cell_series(field, cell, name), [0])
        write_correlations(job, field, base, lag)

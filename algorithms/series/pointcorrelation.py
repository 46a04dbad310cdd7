"""The algorithm 'Point correlation map'."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingParameterPoint

from ...core.errors import TeleconnectError
from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.methods.links.maps import cell_series, lagged_index, prepared_index
from ...gis.geometry.shapes import Place
from ...maps.frames import place_words
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.marks import cell_marks
from ..framework.shared import Common, Preparing
from .correlation_maps import READING_SHARE, TEST, Maps, write_correlations


class PointCorrelation(Algorithm):
    """The correlation of every cell with one cell, which serves as the index."""

    TITLE = "Point correlation map"
    CITATION = f"{citations.TELECONNECTIVITY} {citations.BENJAMINI_HOCHBERG}"
    PURPOSE = "Correlates the series of the cell under a point with that of every cell."
    EXPLANATION = f"{PURPOSE} {TEST}"

    INPUT = Common.INPUT
    POINT: p.Parameter[Place] = p.of_kind(
        QgsProcessingParameterPoint,
        "Base point",
        "Pick it on the canvas with the … button, or type it as -20,65 [EPSG:4326].",
    )
    LAG = shared.lag("the base point")
    METHOD = Common.METHOD
    PREPARING = Preparing
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
    R = Maps.R
    P_VALUE = Maps.P_VALUE
    SIGNIFICANT = Maps.SIGNIFICANT
    REPORT = Maps.REPORT

    def perform(self, job: Job) -> None:
        """Take the series of the cell under the point, and map its correlations."""
        field = inputs.field(job, until=READING_SHARE)
        point = job[self.POINT]
        cell = point.cell(field.grid)
        if cell < 0:
            raise TeleconnectError(
                f"POINT ({point.x:g}, {point.y:g}) is outside '{field.name}' "
                f"({field.grid.describe()}). Pick a point on the stack."
            )
        lag = job[self.LAG]
        marks = cell_marks(field.grid, cell, "Base point")
        write_correlations(job, field, _base_series(job, field, cell, lag), lag, marks)


def _base_series(job: Job, field: Field, cell: int, lag: int) -> IndexTable:
    """Return a cell's prepared series, `lag` steps earlier, on the field's dates."""
    x, y = field.grid.centres(np.array(cell))
    name = place_words(float(x), float(y), field.grid.geographic)
    if not lag:
        return lagged_index(field, cell_series(field, cell, name), [0])
    # The base point's dates may lie outside MONTHS or SEASON.
    all_months = inputs.stack(job, months=False)
    earlier_field = replace(field, source=inputs.in_season(job, all_months, lag))
    series = cell_series(earlier_field, cell, name)
    return prepared_index(field, lagged_index(field, series, [lag]))

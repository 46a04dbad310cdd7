"""The maps that `correlate` and `pointcorrelation` share."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.stats.correlation import correlation_maps
from ...core.stats.regression import Regression
from ...core.stats.significance import discoveries
from ...reports import colours
from ..framework import parameters as p
from ..framework import rasters, styles
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import One


class Maps:
    R = p.raster_output("Correlation", "r at every cell, a band for each series.")
    R2 = p.raster_output("r²", "The square of r.", on=False)
    SLOPE = p.raster_output(
        "Slope",
        "The cell's change for one unit of the index, by least squares for either method.",
        on=False,
    )
    INTERCEPT = p.raster_output("Intercept", "The cell's value where the index is 0.", on=False)
    P_VALUE = p.raster_output(
        "p value",
        "Two-sided, from the effective sample size, which allows for autocorrelation.",
        on=False,
    )
    SIGNIFICANT = p.raster_output(
        "Significant cells", "1 where r passes at the false discovery rate, else 0.", on=False
    )
    RESIDUALS = p.raster_output(
        "Residuals", "The stack with all the series regressed out.", on=False
    )


def write_correlations(
    job: Job, field: Field, index: IndexTable, lag: int, rate: float = 0
) -> None:
    wants, names, pair = job.outputs.wants, index.names, f"of {field.name} with {index.title}"
    series = index.values_for(field.timeline, field.name, lag, job.progress)
    neighbours = (
        field.timeline.neighbours() if wants(Maps.P_VALUE) or wants(Maps.SIGNIFICANT) else None
    )
    regression = Regression(series, names, job.workspace) if wants(Maps.RESIDUALS) else None
    shades = [(0, styles.CLEAR, "not significant"), (1, "#60" + colours.INK[1:], "significant")]
    passing = Raster(f"Significance {pair}", styles.classes(shades), names, "", np.int16, 2)
    table = {
        Maps.R: Raster(f"r {pair}", styles.diverging(1), names),
        Maps.R2: Raster(f"r² {pair}", styles.sequential((0, 1)), names),
        Maps.SLOPE: Raster(f"Slope {pair}", styles.diverging(), names),
        Maps.INTERCEPT: Raster(f"Intercept {pair}", styles.diverging(), names),
        Maps.P_VALUE: Raster(f"p {pair}", styles.sequential((0, 0.1), reverse=True), names),
        Maps.RESIDUALS: Raster(
            f"Residuals {pair}", styles.diverging(), field.timeline, field.units
        ),
        Maps.SIGNIFICANT: replace(
            passing, measure="p_value", finish=partial(discoveries, rate=rate)
        ),
    }
    statistic = partial(correlation_maps, series, job[One.METHOD], neighbours, regression)
    rasters.cell_maps(job, field, statistic, table)

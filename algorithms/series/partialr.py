from __future__ import annotations

from functools import partial

from ...core.methods.links.maps import lagged_index, prepared_index, regression_maps
from ...core.methods.links.regression import Regression
from ...results import looks
from ...results.declared import links
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common, Index, Preparing
from .correlation_maps import TEST, Maps, reserve_tests, tests_of, write_links


class PartialR(Algorithm):
    TITLE, CITATION = "Partial correlation and linear model", citations.SATA
    PURPOSE = (
        "Fits each cell to several series at once, each at its own lag, and maps its correlation "
        "with each once the others are allowed for. The series lose the seasonal cycle and the "
        "trend if the stack does."
    )
    EXPLANATION = (
        "Each cell was fitted by least squares, with an intercept, on the dates that it and all "
        "the series have. The series lost what the stack lost, over the dates that all have. Each "
        f"is tested with the others regressed out of both sides. {TEST}"
    )

    INPUT, SERIES = Common.INPUT, Index
    LAG = shared.lags(
        "One for all the series, one for each, or several for a single series. At a positive lag, "
        "the series comes first.",
        with_season="months",
    )
    FALSE_DISCOVERY_RATE, PREPARING = Common.FALSE_DISCOVERY_RATE, Preparing
    OUTPUT = p.raster_output("Partial correlation", "A band for each series.")
    COEFFICIENTS = p.raster_output(
        "Coefficients", "The cell's change for one unit of each series, given the others.", on=False
    )
    R2 = p.raster_output("R²", "The share of the cell's variance that all explain.", on=False)
    P_VALUE, SIGNIFICANT = Maps.P_VALUE, Maps.SIGNIFICANT
    RESIDUALS, REPORT = Maps.RESIDUALS, Maps.REPORT

    def perform(self, job: Job) -> None:
        given, field = inputs.index(job), inputs.field(job, until=0.9)
        lags = inputs.lags(job, self.LAG, with_season="months")
        index = prepared_index(field, lagged_index(field, given, lags), True)
        names, pair = index.names, f"of {field.name} with {index.title}"
        table = {
            self.OUTPUT: Raster(
                f"Partial r {pair}",
                looks.diverging(1),
                names,
                map_name="r",
                description=links.PARTIAL_R,
            ),
            self.COEFFICIENTS: Raster(
                f"Coefficients {pair}", looks.diverging(), names, description=links.COEFFICIENTS
            ),
            self.R2: Raster(
                f"R² {pair}", looks.sequential((0, 1)), ["R2"], description=links.JOINT_R2
            ),
        }
        reserve_tests(job, index, regressed=True)
        fit = Regression(index.values, names, job.workspace)
        statistic = partial(regression_maps, fit, tests_of(job, index, given_others=True))
        write_links(job, field, index, lags, statistic, table, "partial r")

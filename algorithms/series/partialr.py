"""The algorithm 'Partial correlation and linear model'."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...core.methods.links.maps import lagged_index, prepared_index, regression_maps
from ...core.methods.links.regression import Regression
from ...results import looks
from ...results.declared import links
from ...results.sentences import fill
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common, Index, Preparing
from .correlation_maps import READING_SHARE, TEST, Maps, reserve_tests, tests_of, write_links


class PartialR(Algorithm):
    """A multiple regression at each cell. See `core.methods.links.regression`."""

    TITLE = "Partial correlation and linear model"
    CITATION = f"{citations.SATA} {citations.BENJAMINI_HOCHBERG}"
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

    INPUT = Common.INPUT
    SERIES = Index
    LAG = shared.lags(
        "One for all the series, one for each, or several for a single series. At a positive lag, "
        "the series comes first.",
        with_season="months",
    )
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
    PREPARING = Preparing
    OUTPUT = p.raster_output("Partial correlation", "A band for each series.")
    COEFFICIENTS = p.raster_output(
        "Coefficients", "The cell's change for one unit of each series, given the others.", on=False
    )
    R2 = p.raster_output("R²", "The share of the cell's variance that all explain.", on=False)
    P_VALUE = Maps.P_VALUE
    SIGNIFICANT = Maps.SIGNIFICANT
    RESIDUALS = Maps.RESIDUALS
    REPORT = Maps.REPORT

    def perform(self, job: Job) -> None:
        """Lag and prepare the series, fit every cell to them all, and write the maps."""
        table = inputs.index(job)
        field = inputs.field(job, until=READING_SHARE)
        lags = inputs.lags(job, self.LAG, with_season="months")
        index = prepared_index(field, lagged_index(field, table, lags), True)

        reserve_tests(job, index, regressed=True)
        regression = Regression(index.values, index.names, job.workspace)
        tests = tests_of(job, index, given_others=True)
        statistic = partial(regression_maps, regression, tests)
        subject = job.outputs.subjects.paired(field, index.subject)
        main_rasters = self._rasters(subject, index.names, field.units)
        write_links(job, field, index, lags, statistic, main_rasters, "partial r")

    def _rasters(
        self, subject: str, series_names: Sequence[str], units: str
    ) -> dict[p.Output, Raster]:
        partial_r = Raster(
            f"Partial r of {subject}",
            looks.diverging(1),
            series_names,
            map_name="r",
            description=links.PARTIAL_R,
        )
        coefficients = Raster(
            f"Coefficients of {subject}",
            looks.diverging(),
            series_names,
            fill(links.SLOPE.units, {"units": units}).strip(),
            description=links.COEFFICIENTS,
        )
        r2 = Raster(
            f"R² of {subject}", looks.sequential((0, 1)), ["R2"], description=links.JOINT_R2
        )
        return {self.OUTPUT: partial_r, self.COEFFICIENTS: coefficients, self.R2: r2}

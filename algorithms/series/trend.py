"""The algorithm 'Trend'."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...core.methods.trend import slope
from ...core.methods.trend.shape import CURVE, STEP
from ...core.runtime.stored_maps import StoredMaps
from ...core.stats.multiple_testing import benjamini_hochberg
from ...core.units.numbers import percent_words
from ...results.declared import trend as declared
from ...results.declared.options import TrendOptions
from ...results.description import ChanceTest, Description
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Period, Preparing, Weighted
from .correlation_maps import READING_SHARE, Maps

_NOTABLE_PERCENT = 10  # of the significant area; steps and curves in less of it get no warning
_REPORTED_MAPS = ("slope", "p_value", "shape", "plain_means", "adjusted_means")


class Trend(Algorithm):
    """The slope of each cell's yearly means, with its test. See `core.methods.trend`."""

    TITLE = "Trend"
    CITATION = f"{citations.TREND} {citations.BENJAMINI_HOCHBERG}"
    PURPOSE = (
        "Maps how fast each cell changes through the years, apart from its seasonal cycle, and "
        "whether that is more than its slow swings could give."
    )
    EXPLANATION = (
        "The slope, tau and p all describe each cell's yearly means, which are corrected for any "
        "missing months. The Theil-Sen slope is the median slope between all pairs of years, and "
        "tau is Kendall's statistic of those pairs. p is the chance that swings with no lasting "
        "change would give so clear a line, or so clear a step. The line is judged against the "
        "cell's own swings of five years or longer. Significant cells pass Benjamini and "
        "Hochberg's false discovery rate over the map."
    )

    INPUT = Common.INPUT
    METHOD = p.from_option(TrendOptions.METHOD)
    PERIOD = Period
    AREA = Weighted
    MIN_VALID = Preparing.MIN_VALID
    FALSE_DISCOVERY_RATE = Common.FALSE_DISCOVERY_RATE
    SLOPE = rasters.output_of(declared.SLOPE)
    TAU = rasters.output_of(declared.TAU)
    P_VALUE = Maps.P_VALUE.but(
        "Two-sided. It allows for slow swings, and finds curves and steps too."
    )
    SIGNIFICANT = Maps.SIGNIFICANT.but("1 where the trend passes at the false discovery rate.")
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Write the maps of the trend in one pass over the stack, and then the report."""
        season = job[Period.SEASON]
        source = slope.source_for_trend(inputs.stack(job), season, job[Period.MONTHS], job.progress)
        subject = job.outputs.subjects.of(source)
        field = inputs.plain_field(job, source, READING_SHARE, "anomalies")

        wants_tau = job.outputs.wants(self.TAU)
        wants_report = job.outputs.wants(self.REPORT)
        statistic = slope.Trend(
            field.timeline, job[self.METHOD], wants_tau, job.workspace, details=True
        )
        statistic.check(job.progress)
        outputs = self._rasters(job, subject, slope.slope_units(source))
        with_dates = partial(Description.on_dates, timeline=statistic.fitted_dates)
        outputs = {output: raster.described(with_dates) for output, raster in outputs.items()}
        stored_names = _REPORTED_MAPS if wants_report else ("p_value", "shape")
        maps = rasters.cell_maps(job, field, statistic, outputs, stored_names)
        weights = field.weights[maps.cells]
        rate = job[self.FALSE_DISCOVERY_RATE]
        job.outputs.assessment.caution(_shape_warning(maps, weights, rate))

        if wants_report:
            from ...reports.area_maps import AreaMaps
            from ...reports.trend import trend_report

            reported_maps = AreaMaps(maps, weights, slope.yearly_units(source), rate)
            with report(job, subject, READING_SHARE) as page:
                trend_report(page, statistic, reported_maps, atlas(field.grid, maps.cells))

    def _rasters(self, job: Job, subject: str, slope_units: str) -> dict[p.Output, Raster]:
        """Declare the run's test, and return the raster of each output."""
        test = ChanceTest(declared.TEST_NAME, job[self.FALSE_DISCOVERY_RATE], over_map=True)
        test_outputs = (self.P_VALUE, self.SIGNIFICANT)
        return {
            self.SLOPE: Raster.of(declared.SLOPE, subject, ["slope"], slope_units),
            self.TAU: Raster.of(declared.TAU, subject, ["tau"]),
            **rasters.test_maps(job, test, test_outputs, f"the trend of {subject}", ["slope"]),
        }


def _shape_warning(maps: StoredMaps, weights: np.ndarray, rate: float) -> str:
    """Word a warning if much of the significant change is not a straight line."""
    is_significant = benjamini_hochberg(maps.band("p_value", 0), rate) == 1
    if not is_significant.any():
        return ""
    is_bent = np.isin(maps.band("shape", 0), (STEP, CURVE))
    percent = 100 * np.average(is_bent[is_significant], weights=weights[is_significant])
    if percent < _NOTABLE_PERCENT:
        return ""
    return (
        f"In {percent_words(percent)} of the significant area, the change is a step or a curve, "
        "and not a straight line. Do not extend the slope there into the future."
    )

"""What `correlate`, `pointcorrelation` and `partialr` share: the test, its maps and the report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.methods.links import shared_trend
from ...core.methods.links.maps import correlation_maps, correlation_tests, with_shared_trend
from ...core.methods.links.regression import Regression, regression_bytes
from ...core.methods.links.shared_trend import SharedTrend
from ...core.runtime.blocks import Block
from ...core.runtime.stored_maps import StoredMaps
from ...core.stats.multiple_testing import benjamini_hochberg
from ...core.stats.significance import CorrelationTests
from ...results import looks
from ...results.declared import links
from ...results.description import ChanceTest
from ..framework import parameters as p
from ..framework import rasters
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common

TEST = (
    "For p, the seasonal cycle and the linear trend were taken from both sides, and the t test "
    "used the number of independent dates that their autocorrelations at all lags imply. p is 1 "
    "where that reverses the sign of r. Significant cells pass Benjamini and Hochberg's false "
    "discovery rate over the map."
)
_MOST_CAVEATS = 5


class Maps:
    R = rasters.output_of(links.R)
    R2 = rasters.output_of(links.R2)
    SLOPE = rasters.output_of(links.SLOPE)
    INTERCEPT = rasters.output_of(links.INTERCEPT)
    P_VALUE = p.raster_output(
        "p value",
        "Two-sided. It allows for memory, and gives a shared cycle or trend no credit.",
        on=False,
    )
    SIGNIFICANT = p.raster_output(
        "Significant cells", "1 where r passes at the false discovery rate, else 0."
    )
    RESIDUALS = p.raster_output(
        "Residuals", "The stack with all the series regressed out.", on=False
    )
    REPORT = Common.REPORT


def _tested(job: Job) -> bool:
    return any(map(job.outputs.wants, (Maps.P_VALUE, Maps.SIGNIFICANT, Maps.REPORT)))


def reserve_tests(job: Job, index: IndexTable, regressed: bool) -> None:
    """Before any regression, so that one refusal names a budget for both."""
    if _tested(job):
        size, what = 160 * index.values.size, f"testing {len(index.names):,} series"
        remedy = "pick fewer in INDEX_FIELDS, or leave out P_VALUE, SIGNIFICANT and REPORT"
        job.workspace.require(size + regressed * regression_bytes(index.values), what, remedy)
        job.workspace.reserve(size, what, remedy)


def tests_of(job: Job, index: IndexTable, given_others: bool = False) -> CorrelationTests | None:
    """None if no output needs them."""
    if not _tested(job):
        return None
    return correlation_tests(index, job.get(Common.METHOD, "pearson"), job.progress, given_others)


def write_correlations(job: Job, field: Field, index: IndexTable, lag: int) -> None:
    """`index` is on the field's dates, where its `lag` put it."""
    names = index.names
    subject = f"{field.name} with {index.title}"
    wanted = job.outputs.wants(Maps.RESIDUALS)
    reserve_tests(job, index, regressed=wanted)
    regression = Regression(index.values, names, job.workspace) if wanted else None
    table = {
        Maps.R: Raster.of(links.R, subject, names),
        Maps.R2: Raster.of(links.R2, subject, names),
        Maps.SLOPE: Raster.of(links.SLOPE, subject, names),
        Maps.INTERCEPT: Raster.of(links.INTERCEPT, subject, names),
    }
    options = job[Common.METHOD], tests_of(job, index), regression
    write_links(
        job, field, index, [lag], partial(correlation_maps, index.values, *options), table, "r"
    )


def write_links(
    job: Job,
    field: Field,
    index: IndexTable,
    lags: Sequence[int],
    statistic: Callable[[Block], Mapping[str, np.ndarray]],
    own: Mapping[p.Output, Raster],
    measure: str,
) -> None:
    """An algorithm's `own` maps, and the shared ones. `measure` is what the report calls r."""
    names = index.names
    subject = f"{field.name} with {index.title}"
    rate, reported = job[Common.FALSE_DISCOVERY_RATE], job.outputs.wants(Maps.REPORT)
    job.outputs.tracing.index(index)
    test = ChanceTest(links.TEST_NAME, rate, over_map=True)
    tests = rasters.test_maps(job, test, (Maps.P_VALUE, Maps.SIGNIFICANT), subject, names)
    residuals = Raster(f"Residuals of {subject}", looks.diverging(), field.timeline, field.units)
    table = {
        **own,
        Maps.P_VALUE: tests[Maps.P_VALUE],
        Maps.RESIDUALS: residuals,
        Maps.SIGNIFICANT: tests[Maps.SIGNIFICANT],
    }
    table = rasters.paired_with_index(job, table, index, lags)
    keep = ["r", "p_value"] if reported else []
    if _tested(job):
        trend = SharedTrend(index.values, index.timeline, given_others=measure != "r")
        statistic = partial(with_shared_trend, statistic, trend)
        keep += shared_trend.MEASURES
    held = rasters.cell_maps(job, field, statistic, table, keep)
    caveats = _shared_trends(field, index, held, measure) if _tested(job) else []
    for caveat in caveats:
        job.progress.log(caveat)
    if reported:
        from ...reports.links import links_report

        cells = held.cells
        maps = zip(held.maps("r"), (benjamini_hochberg(p, rate) for p in held.maps("p_value")))
        with report(job, f"{field.name} with {index.title}", 0.9) as page:
            drawn = atlas(field.grid, cells)
            links_report(page, index, maps, field.weights[cells], drawn, measure, rate, caveats)


def _shared_trends(field: Field, index: IndexTable, held: StoredMaps, measure: str) -> list[str]:
    """A finding for each of the series whose maps owe the most to slow change."""
    shares = shared_trend.slow_shares(held, field.weights[held.cells])
    steps = field.preparation
    cycle = steps.method == "none" and field.timeline.dated and field.timeline.step.name != "year"
    findings = [
        shared_trend.shared_trend_words(
            f"the map of {measure} with {index.names[band]}", shares[band], steps.detrend, cycle
        )
        for band in np.argsort(-np.abs(shares))[:_MOST_CAVEATS]
    ]
    return [finding for finding in findings if finding]

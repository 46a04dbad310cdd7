"""What `correlate`, `pointcorrelation` and `partialr` share: the test, its maps and the report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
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
from ...results.description import ChanceTest, Mark
from ..framework import parameters as p
from ..framework import rasters
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common

TEST = (
    "For p, the seasonal cycle, a parabola in time (a line, with under 15 dates) and any abrupt "
    "steps of the index were removed from both sides. p is 1 where that reverses the sign of r. "
    "Otherwise it is from a two-sided t test, with an effective sample size for autocorrelation. "
    "Significant cells pass Benjamini and Hochberg's false discovery rate over the map."
)
READING_SHARE = 0.9  # of the progress bar; the report takes the rest
_BLOCK_WEIGHT = "block_weight"
_MOST_CAVEATS = 5
_TEST_BYTES = 160  # what the tests take for each value of the index table


class Maps:
    """The outputs of a correlation. Other algorithms with a test borrow some of them."""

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


def _needs_tests(job: Job) -> bool:
    """Return whether the run writes a map or a report. The residuals alone need no test."""
    return job.outputs.wants_other_than(Maps.RESIDUALS)


def reserve_tests(job: Job, index: IndexTable, regressed: bool) -> None:
    """Reserve the memory for the tests, if an output needs them.

    regressed: whether a `Regression` will follow. Its memory is then counted here too, so that one
        refusal names a budget for both.
    """
    if not _needs_tests(job):
        return
    purpose = f"testing {len(index.names):,} series"
    remedy = "pick fewer in INDEX_FIELDS"
    test_bytes = _TEST_BYTES * index.values.size
    total_bytes = test_bytes
    if regressed:
        total_bytes += regression_bytes(index.values)
    job.workspace.require(total_bytes, purpose, remedy)
    job.workspace.reserve(test_bytes, purpose, remedy)


def tests_of(job: Job, index: IndexTable, given_others: bool = False) -> CorrelationTests | None:
    """Set up the test of each series, or return None if no output needs it.

    given_others: whether to test partial correlations, with the other series regressed out.
    """
    if not _needs_tests(job):
        return None
    method = job.get(Common.METHOD, "pearson")
    return correlation_tests(index, method, job.progress, given_others)


def write_correlations(
    job: Job, field: Field, index: IndexTable, lag: int, marks: Sequence[Mark] = ()
) -> None:
    """Correlate and regress every cell on each series, and write the maps and the report.

    index: prepared, and on the field's dates, where its `lag` put it.
    marks: the place of the index, if it has one.
    """
    wants_residuals = job.outputs.wants(Maps.RESIDUALS)
    reserve_tests(job, index, regressed=wants_residuals)
    regression = None
    if wants_residuals:
        regression = Regression(index.values, index.names, job.workspace)
    subject = _subject(job, field, index)
    main_rasters = {
        Maps.R: Raster.of(links.R, subject, index.names),
        Maps.R2: Raster.of(links.R2, subject, index.names),
        Maps.SLOPE: Raster.of(links.SLOPE, subject, index.names, field.units),
        Maps.INTERCEPT: Raster.of(links.INTERCEPT, subject, index.names, field.units),
    }
    tests = tests_of(job, index)
    statistic = partial(correlation_maps, index.values, job[Common.METHOD], tests, regression)
    write_links(job, field, index, [lag], statistic, main_rasters, "r", marks)


def write_links(
    job: Job,
    field: Field,
    index: IndexTable,
    lags: Sequence[int],
    statistic: Callable[[Block], Mapping[str, np.ndarray]],
    main_rasters: Mapping[p.Output, Raster],
    measure: str,
    marks: Sequence[Mark] = (),
) -> None:
    """Write an algorithm's maps in one pass, with the test's and the residuals, and its report.

    statistic: gives all of those maps for a block of cells.
    main_rasters: the outputs that are particular to the algorithm.
    measure: what the report calls the correlation: 'r' or 'partial r'.
    """
    job.outputs.tracing.index(index)
    outputs = {**main_rasters, **_shared_rasters(job, field, index)}
    outputs = rasters.paired_with_index(job, outputs, index, lags)
    with_marks = partial(replace, marks=marks)
    outputs = {output: raster.described(with_marks) for output, raster in outputs.items()}

    wants_report = job.outputs.wants(Maps.REPORT)
    stored_names = ["r", "p_value"] if wants_report else []
    if _needs_tests(job):
        trend = SharedTrend(index.values, index.timeline, given_others=measure != "r")
        statistic = partial(with_shared_trend, statistic, trend)
        statistic = partial(_with_block_means, statistic, field.weights)
        stored_names += [*shared_trend.MEASURES, _BLOCK_WEIGHT]
    maps = rasters.cell_maps(job, field, statistic, outputs, stored_names)

    caveats = []
    if _needs_tests(job):
        caveats = _shared_trend_caveats(field, index, maps, measure)
    for caveat in caveats:
        job.progress.log(caveat)
        job.outputs.assessment.caution(caveat)
    if wants_report:
        _write_report(job, field, index, maps, measure, caveats)


def _subject(job: Job, field: Field, index: IndexTable) -> str:
    return job.outputs.subjects.paired(field, index.subject)


def _shared_rasters(job: Job, field: Field, index: IndexTable) -> dict[p.Output, Raster]:
    """Declare the run's test, and return the rasters of p, the residuals and significance."""
    subject = _subject(job, field, index)
    test = ChanceTest(links.TEST_NAME, job[Common.FALSE_DISCOVERY_RATE], over_map=True)
    test_outputs = (Maps.P_VALUE, Maps.SIGNIFICANT)
    test_rasters = rasters.test_maps(job, test, test_outputs, subject, index.names)
    residuals = Raster(f"Residuals of {subject}", looks.diverging(), field.timeline, field.units)
    return {
        Maps.P_VALUE: test_rasters[Maps.P_VALUE],
        Maps.RESIDUALS: residuals,
        Maps.SIGNIFICANT: test_rasters[Maps.SIGNIFICANT],
    }


def _with_block_means(
    statistic: Callable[[Block], Mapping[str, np.ndarray]], weights: np.ndarray, block: Block
) -> dict[str, np.ndarray]:
    """Return a block's maps, with the measures of a shared trend averaged over its cells.

    Only their means over the area are needed, so a block can be stored as one cell of its weight.
    """
    maps = dict(statistic(block))
    cell_weights = weights[block.cells]
    for measure in shared_trend.MEASURES:
        maps[measure] = np.average(maps[measure], axis=1, weights=cell_weights)[:, None]
    maps[_BLOCK_WEIGHT] = np.array([[cell_weights.sum()]])
    return maps


def _shared_trend_caveats(
    field: Field, index: IndexTable, maps: StoredMaps, measure: str
) -> list[str]:
    """Word a finding for each of the series whose maps owe the most to slow change."""
    shares = shared_trend.slow_shares(maps, maps.band(_BLOCK_WEIGHT, 0))
    preparation = field.preparation
    timeline = field.timeline
    has_cycle = preparation.method == "none" and timeline.dated and timeline.step.name != "year"
    largest_first = np.argsort(-np.abs(shares))
    caveats = []
    for band in largest_first[:_MOST_CAVEATS]:
        map_name = f"the map of {measure} with {index.labels[band]}"
        caveat = shared_trend.shared_trend_words(
            map_name, shares[band], preparation.detrend, has_cycle
        )
        if caveat:
            caveats.append(caveat)
    return caveats


def _write_report(
    job: Job,
    field: Field,
    index: IndexTable,
    maps: StoredMaps,
    measure: str,
    caveats: list[str],
) -> None:
    from ...reports.links import links_report

    rate = job[Common.FALSE_DISCOVERY_RATE]
    significant = (benjamini_hochberg(p_values, rate) for p_values in maps.maps("p_value"))
    bands = zip(maps.maps("r"), significant)
    with report(job, _subject(job, field, index), READING_SHARE) as page:
        maps_atlas = atlas(field.grid, maps.cells)
        weights = field.weights[maps.cells]
        links_report(page, index, bands, weights, maps_atlas, measure, rate, caveats)

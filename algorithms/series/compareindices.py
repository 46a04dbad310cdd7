"""The algorithm 'Compare with climate indices'."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...core.indices.table import IndexTable
from ...core.methods.matching.compare import SURROGATES, Matching, compare_indices
from ...core.methods.matching.match import Match
from ...core.seasonal import seasonal_table
from ...core.stats import prewhiten
from ...core.stats.multiple_testing import LEVEL
from ...results.declared.options import LONGEST_LAG
from ...results.description import ChanceTest, Description
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.assessment import NO_RESAMPLES, SHORT_RECORD
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Bounds, Common, Period

# The attributes of a `Match` that are columns of the output.
_TEST = ChanceTest("Monte Carlo test with phase-randomised surrogates and the max-T rule", LEVEL)
_COLUMNS = ("series", "index", "lag", "r", "n", "p", "p_adjusted", "prewhitening", "p_family")


class CompareIndices(Algorithm):
    """The best lag of each series against each index. See `core.methods.matching`."""

    TITLE = "Compare with climate indices"
    CITATION = citations.SATA
    PURPOSE = (
        "Finds which known indices your series follow, at what lag, and whether that could be "
        "chance."
    )
    EXPLANATION = (
        "Each series was correlated with each index at every lag, and the lag of largest |r| was "
        "kept. A plain seasonal cycle was first taken from either side. p is the SATA paper's t "
        "test of the prewhitened pair at that lag. For the adjusted p the search was repeated with "
        "phase-randomised copies of the series, both on the values less their cycle, a parabola in "
        "time and any abrupt steps, and on their changes from step to step. The family p also "
        "allows for all the indices and series tried. A match needs an r of 0.5 in size."
    )

    SERIES = p.table("Series", "An index table, such as the components of SATA.")
    INDICES = p.tables("Climate indices", "Index tables. Every series in them is compared.")
    MAX_LAG = p.integer(
        "Longest lag",
        "In steps, either way. At a positive lag the index comes first. For series of one season a "
        "year, it counts months for a monthly index, and years for a yearly one.",
        Matching.max_lag,
        0,
        LONGEST_LAG,
    ).advanced()
    PREWHITEN = p.choice(
        "Prewhitening",
        "For p alone. auto takes differences, and second differences if the first are still "
        "autocorrelated above 0.5. trend preserving is Wang and Swail's (2001) method.",
        prewhiten.CHOICES,
    ).advanced()
    BOUNDS = Bounds
    SEASON = Period.SEASON.but(
        "One value for each year: the mean of these months of the series. The index's months "
        "follow from the lag. A table of one value a year is taken to be of this season."
    )
    MONTHS = Period.MONTHS
    RESAMPLES = shared.resamples("So many surrogates repeat the search.", SURROGATES)
    SEED = Common.SEED.but("For the surrogates.")
    OUTPUT = p.table_output(
        "Comparison",
        "A row for each pair: series, index, lag, r, n, p (the paper's), p_adjusted (for memory "
        "and the lags searched), prewhitening, p_family (for all the indices and series too; "
        "this one decides).",
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Compare every series with every index, and write a row for each pair."""
        series = inputs.within_period(job, inputs.table(job, job[self.SERIES]))
        season = inputs.chosen_season(job)
        if season:
            series = seasonal_table(series, season, progress=job.progress)
        indices = [inputs.compared_table(job, source) for source in job[self.INDICES]]
        matching = Matching(
            max_lag=job[self.MAX_LAG],
            prewhiten=job[self.PREWHITEN],
            months=job[self.MONTHS],
            resamples=job[self.RESAMPLES],
            seed=job[self.SEED],
        )
        progress = job.progress.part(0, 0.5)
        matches = compare_indices(series, indices, matching, progress, job.workspace)

        self._describe(job, series, matches)
        table = Features.of_records(matches, _COLUMNS)
        job.outputs.table(self.OUTPUT, table, f"{series.subject} against indices")
        if job.outputs.wants(self.REPORT):
            from ...reports.indices import comparison_report

            with report(job, series.subject, 0.5) as page:
                comparison_report(page, series, matches)

    def _describe(self, job: Job, series: IndexTable, matches: Sequence[Match]) -> None:
        """Note the test, and the dates on which some series was paired with some index."""
        is_paired = np.zeros(len(series.timeline), bool)
        for match in matches:
            is_paired |= ~np.isnan(match.values) & ~np.isnan(match.aligned)
        if is_paired.any():
            job.outputs.offer(self.OUTPUT, Description().on_dates(series.timeline.take(is_paired)))
        if not job[self.RESAMPLES]:
            job.outputs.assessment.omit_test(NO_RESAMPLES)
        elif all(np.isnan(match.p_family) for match in matches):
            job.outputs.assessment.omit_test(SHORT_RECORD)
        else:
            job.outputs.declare_test(_TEST)

from __future__ import annotations

import numpy as np

from ...core.methods.matching.compare import SURROGATES, Matching, compare_indices
from ...core.seasonal import seasonal_table
from ...core.stats import prewhiten
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Bounds, Common, Period


class CompareIndices(Algorithm):
    TITLE, CITATION = "Compare with climate indices", citations.SATA
    PURPOSE = (
        "Finds which known indices your series follow, at what lag, and whether that could be "
        "chance."
    )
    EXPLANATION = (
        "Each series was correlated with each index at every lag, and the lag of largest |r| was "
        "kept. A plain seasonal cycle was first taken from either side. p is the SATA paper's t "
        "test of the prewhitened pair at that lag. For the adjusted p the search was repeated with "
        "phase-randomised copies of the series, both on the detrended values and on their changes "
        "from step to step. The family p also allows for all the indices and series tried. A "
        "match needs an r of 0.5 in size."
    )

    SERIES = p.table("Series", "An index table, such as the components of SATA.")
    INDICES = p.tables("Climate indices", "Index tables; every column is compared.")
    MAX_LAG = p.whole(
        "Longest lag",
        "In steps, either way. At a positive lag the index comes first. For series of one season a "
        "year, it counts months for a monthly index, and years for a yearly one.",
        12,
        0,
        shared.LONGEST_LAG,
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
        series = inputs.within_period(job, inputs.table(job, job[self.SERIES]))
        if season := inputs.season_asked(job):
            series = seasonal_table(series, season, progress=job.progress)
        indices = [inputs.compared_table(job, source) for source in job[self.INDICES]]
        search = job[self.MAX_LAG], job[self.PREWHITEN], job[self.MONTHS]
        settings = Matching(*search, job[self.RESAMPLES], job[self.SEED])
        matches = compare_indices(
            series, indices, settings, job.progress.part(0, 0.5), job.workspace
        )
        names = ("series", "index", "lag", "r", "n", "p", "p_adjusted", "prewhitening", "p_family")
        columns = {name: [getattr(match, name) for match in matches] for name in names}
        table = Features(
            {k: v if isinstance(v[0], str) else np.array(v) for k, v in columns.items()}
        )
        job.outputs.table(self.OUTPUT, table, f"{series.title} against indices")
        if job.outputs.wants(self.REPORT):
            from ...reports.indices import comparison_report

            with report(job, series.title, 0.5) as page:
                comparison_report(page, series, matches)

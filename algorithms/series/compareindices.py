from __future__ import annotations

import numpy as np

from ...core.indices.compare import compare_indices
from ...core.stats import prewhiten
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Bounds, One


class CompareIndices(Algorithm):
    TITLE, CITATION = "Compare with climate indices", citations.SATA
    PURPOSE = (
        "Finds which known indices your series follow, at what lag, and whether that could be "
        "chance."
    )
    EXPLANATION = (
        "Each series was correlated with each index at every lag, and the lag of largest |r| was "
        "kept. p is the t test of the prewhitened pair at that lag. The adjusted p uses the "
        "effective sample size of the prewhitened pair and Šidák's correction for the lags "
        "searched, and is 1 if prewhitening reverses the sign."
    )

    SERIES = p.table("Series", "An index table, such as the components of SATA.")
    INDICES = p.tables("Climate indices", "Index tables; every column is compared.")
    MAX_LAG = p.whole(
        "Longest lag",
        "In steps, either way. At a positive lag the index comes first.",
        12,
        0,
        shared.LONGEST_LAG,
    ).advanced()
    PREWHITEN = p.choice(
        "Prewhitening",
        "auto takes differences, and second differences if the first are still autocorrelated "
        "above 0.5. trend preserving is Wang and Swail's (2001) method.",
        prewhiten.CHOICES,
    ).advanced()
    BOUNDS = Bounds
    OUTPUT = p.table_output(
        "Comparison", "A row for each pair: series, index, lag, r, n, p, p_adjusted, prewhitening."
    )
    REPORT = One.REPORT

    def perform(self, job: Job) -> None:
        series = inputs.within_period(job, inputs.table(job, job[self.SERIES]))
        indices = [inputs.table(job, source) for source in job[self.INDICES]]
        options = job[self.MAX_LAG], job[self.PREWHITEN], job.progress.part(0, 0.5), job.workspace
        matches = compare_indices(series, indices, *options)
        names = ("series", "index", "lag", "r", "n", "p", "p_adjusted", "prewhitening")
        columns = {name: [getattr(match, name) for match in matches] for name in names}
        table = Features({**columns, **{name: np.array(columns[name]) for name in names[2:-1]}})
        job.outputs.table(self.OUTPUT, table, f"{series.title} against indices")
        if job.outputs.wants(self.REPORT):
            from ...reports.indices import comparison_report

            with report(job, series.title, 0.5) as page:
                comparison_report(page, series, matches)

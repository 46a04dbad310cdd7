from __future__ import annotations

import numpy as np

from ...core.indices.compare import compare_indices
from ...core.stats import prewhiten
from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job


class CompareIndices(Algorithm):
    ID, TITLE, GROUP = "compareindices", "Compare with climate indices", "series"
    CITATION = citations.SATA
    SUMMARY = (
        "Finds which known indices your series follow, at what lag, and whether that could be "
        "chance."
    )
    METHOD = (
        "Each series was correlated with each index at every lag, and the lag of largest |r| was "
        "kept. p is the t test of the prewhitened pair at that lag. The adjusted p uses the "
        "effective sample size of the prewhitened pair and Šidák's correction for the lags "
        "searched, and is 1 if prewhitening reverses the sign."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            p.table("SERIES", "Series", "An index table, such as the components of SATA."),
            p.several(
                "INDICES", "Climate indices", "Index tables; every column is compared.", False
            ),
            *p.advanced(
                p.whole(
                    "MAX_LAG",
                    "Longest lag",
                    "In steps, either way. At a positive lag the index comes first.",
                    12,
                    0,
                    common.LONGEST_LAG,
                ),
                p.choice(
                    "PREWHITEN",
                    "Prewhitening",
                    "auto takes differences, and second differences if the first are still "
                    "autocorrelated above 0.5. trend preserving is Wang and Swail's (2001) method.",
                    prewhiten.CHOICES,
                ),
                *common.bounds(),
            ),
            p.table_output(
                "OUTPUT",
                "Comparison",
                "A row for each pair: series, index, lag, r, n, p, p_adjusted, prewhitening.",
            ),
            p.report_output(),
        ]

    def perform(self, job: Job) -> None:
        series = job.index(job["SERIES"]).trimmed()
        series = series.take(series.timeline.select(job["START"], job["END"]))
        indices = [job.index(source) for source in job["INDICES"]]
        matches = compare_indices(
            series,
            indices,
            job["MAX_LAG"],
            job["PREWHITEN"],
            job.progress.part(0, 0.5),
            job.workspace,
        )
        names = ("series", "index", "lag", "r", "n", "p", "p_adjusted", "prewhitening")
        columns = {name: [getattr(match, name) for match in matches] for name in names}
        numbers = {name: np.array(columns[name]) for name in names[2:-1]}
        job.outputs.table(
            "OUTPUT", Features({**columns, **numbers}), f"{series.title} against indices"
        )
        if job.outputs.wants("REPORT"):
            from ...reports.indices import comparison_report

            with job.report(series.title, 0.5) as page:
                comparison_report(page, series, matches)

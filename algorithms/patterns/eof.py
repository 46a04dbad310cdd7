from __future__ import annotations

from ...core.eof import LOADINGS, ROTATIONS, eof
from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from . import mode_outputs
from .mode_outputs import Findings


class Eof(Algorithm):
    ID, TITLE, GROUP = "eof", "EOF", "patterns"
    CITATION = citations.EOF
    SUMMARY = (
        "Empirical orthogonal functions, or S-mode principal components, with optional varimax "
        "rotation."
    )
    METHOD = (
        "The components are the leading eigenvectors of the weighted covariance of the prepared "
        "series, scaled to unit variance and signed so that the largest absolute loading is "
        "positive. Varimax uses Kaiser's normalisation. North's error is the variance explained "
        "times the root of 2 over the number of dates; it takes the dates as independent, so it is "
        "a lower bound. Gaps count as zero anomaly."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            mode_outputs.count(),
            mode_outputs.indices(),
            p.choice(
                "ROTATION",
                "Rotation",
                "varimax turns the modes towards regional patterns.",
                ROTATIONS,
            ),
            *p.advanced(
                p.choice(
                    "LOADING",
                    "Loadings are",
                    "correlation is usual for EOFs; partial correlation compares with SATA's and "
                    "EOT's maps.",
                    LOADINGS,
                )
            ),
            *common.preparation("anomalies"),
            *mode_outputs.outputs(
                "each cell's correlation with it.",
                "north_error_percent (empty after rotation).",
                centres=False,
            ),
        ]

    def perform(self, job: Job) -> None:
        (loaded,) = mode_outputs.load(job, [common.field(job)], job.progress.part(0, 0.4))
        indices = mode_outputs.read_indices(job, loaded)
        modes = eof(
            loaded.series,
            job["COUNT"],
            job["ROTATION"],
            job["LOADING"],
            job.progress.part(0.4, 0.7),
        )
        mode_outputs.write_findings(
            job, Findings("EOF", modes, [loaded], indices, job["LOADING"]), 0.7
        )

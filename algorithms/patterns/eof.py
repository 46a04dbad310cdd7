from __future__ import annotations

from ...core.decomposition.modes import LOADING_KINDS
from ...core.decomposition.rotation import ROTATIONS
from ...core.eof import eof
from ..framework import citations, inputs
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import One, Preparing
from .mode_outputs import (
    TESTS,
    Asked,
    Written,
    load,
    resampling,
    summary_with,
    write_modes,
)


class Eof(Algorithm):
    TITLE, CITATION = "EOF", citations.EOF
    PURPOSE = (
        "Empirical orthogonal functions, or S-mode principal components, with optional varimax "
        "rotation."
    )
    EXPLANATION = (
        "The components are the leading eigenvectors of the weighted covariance of the prepared "
        "series, scaled to unit variance and signed so that the largest absolute loading is "
        "positive. Varimax uses Kaiser's normalisation. North's error is the variance explained "
        "times the root of 6 over the number of independent dates that the component is worth; "
        f"modes whose bars overlap may be mixtures. {TESTS}"
    )

    INPUT, ASKED = One.INPUT, Asked
    ROTATION = p.choice("Rotation", "varimax turns the modes towards regional patterns.", ROTATIONS)
    LOADING = p.choice(
        "Loadings are",
        "correlation is usual for EOFs; partial correlation compares with SATA's and EOT's maps.",
        LOADING_KINDS,
    ).advanced()
    PREPARING, WRITTEN = Preparing, Written
    LOADINGS = Written.LOADINGS.but("A band for each component: each cell's correlation with it.")
    SUMMARY = summary_with("north_error_percent (empty after rotation).")

    def perform(self, job: Job) -> None:
        (series,), indices = load(job, [inputs.field(job)])
        options = job[Asked.COUNT], job[self.ROTATION], job[self.LOADING]
        write_modes(
            job, eof(series, *options, job.progress.part(0.3, 0.7), resampling(job)), indices, "EOF"
        )

from __future__ import annotations

from ...core.decomposition.modes import LOADING_KINDS
from ...core.decomposition.rotation import ROTATIONS
from ...core.eof import eof
from ...core.methods.tmode import eof_t, refuse_lags
from ..framework import citations
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .mode_outputs import (
    LAGGED,
    T_MODE,
    TESTS,
    Forms,
    ModeOutputs,
    ModeParameters,
    field_for,
    in_t_mode,
    joined,
    lags_of,
    load,
    resampling,
    summary_with,
    write_modes,
)


class Eof(Algorithm):
    TITLE, CITATION = "EOF", citations.EOF
    PURPOSE = (
        "Empirical orthogonal functions, or principal components, in S-mode or T-mode, with "
        "optional varimax rotation. With several lags they are extended EOFs, or MSSA."
    )
    EXPLANATION = (
        "The components are the leading eigenvectors of the weighted covariance of the prepared "
        "series, scaled to unit variance and signed so that the largest absolute loading is "
        "positive. Varimax uses Kaiser's normalisation. North's error is the variance explained "
        "times the root of 6 over the number of independent dates that the component is worth; "
        f"modes whose bars overlap may be mixtures. {TESTS} {LAGGED} {T_MODE}"
    )

    INPUT, ASKED = Common.INPUT, ModeParameters
    ROTATION = p.choice("Rotation", "varimax turns the modes towards regional patterns.", ROTATIONS)
    LOADING = p.choice(
        "Loadings are",
        "correlation is usual for EOFs; partial correlation compares with SATA's and EOT's maps.",
        LOADING_KINDS,
    ).advanced()
    FORMS = Forms
    PREPARING, WRITTEN = Preparing, ModeOutputs
    LOADINGS = ModeOutputs.LOADINGS.but(
        "A band for each component: each cell's correlation with it."
    )
    SUMMARY = summary_with("north_error_percent (empty after rotation).")

    def perform(self, job: Job) -> None:
        lags, images = lags_of(job), in_t_mode(job)
        if images:
            refuse_lags(lags)
        members, indices = load(job, [field_for(job, lags)])
        options = job[ModeParameters.COUNT], job[self.ROTATION], job[self.LOADING]
        method, series = eof_t if images else eof, joined(job, members, lags)
        modes = method(series, *options, job.progress.part(0.3, 0.7), resampling(job))
        write_modes(job, modes, indices, "T-mode EOF" if images else "EOF")

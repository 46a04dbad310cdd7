"""The algorithm 'EOF'."""

from __future__ import annotations

from ...core.eof import eof
from ...core.methods.tmode import eof_t, refuse_lags
from ...results.declared.options import EofOptions
from ..framework import citations
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .mode_inputs import (
    chosen_lags,
    field_for_lags,
    fitting_progress,
    in_t_mode,
    join_with_lags,
    load,
    resampling,
)
from .mode_outputs import write_modes
from .mode_parameters import (
    LAGGED,
    T_MODE,
    TESTS,
    ModeOutputs,
    ModeParameters,
    Variants,
    summary_with,
)


class Eof(Algorithm):
    """Empirical orthogonal functions of one stack. `core.eof` has the method."""

    TITLE = "EOF"
    CITATION = citations.EOF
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

    INPUT = Common.INPUT
    DECOMPOSITION = ModeParameters
    ROTATION = p.from_option(EofOptions.ROTATION)
    LOADING = p.from_option(EofOptions.LOADING).advanced()
    VARIANTS = Variants
    PREPARING = Preparing
    OUTPUTS = ModeOutputs
    LOADINGS = ModeOutputs.LOADINGS.but(
        "A band for each component: each cell's correlation with it."
    )
    SUMMARY = summary_with("north_error_percent (empty after rotation).")

    def perform(self, job: Job) -> None:
        """Decompose the stack, with any lagged copies of it, and write the modes."""
        lags = chosen_lags(job)
        is_t_mode = in_t_mode(job)
        if is_t_mode:
            refuse_lags(lags)
        members, indices = load(job, [field_for_lags(job, lags)])
        series = join_with_lags(job, members, lags)
        decompose = eof_t if is_t_mode else eof
        modes = decompose(
            series,
            job[ModeParameters.COUNT],
            job[self.ROTATION],
            job[self.LOADING],
            fitting_progress(job),
            resampling(job),
        )
        method = "T-mode EOF" if is_t_mode else "EOF"
        write_modes(job, modes, indices, method)

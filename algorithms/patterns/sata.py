"""The algorithm 'SATA'."""

from __future__ import annotations

from ...core.errors import TeleconnectError
from ...core.methods.tmode import sata_t
from ..framework import citations, inputs
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common
from .mode_inputs import fitting_progress, in_t_mode, load, resampling
from .mode_outputs import write_modes
from .mode_parameters import T_MODE, ModeParameters, Variants
from .sata_run import METHOD, SataParameters, run_sata


class Sata(Algorithm):
    """The sequential autoencoder on one stack. `core.sata` has the method."""

    TITLE = "SATA"
    CITATION = citations.SATA
    EXPLANATION = f"{METHOD} {T_MODE}"
    PURPOSE = (
        "Finds teleconnections one after another with the sequential autoencoder for "
        "teleconnection analysis. Each is a time series and a map, and may have several centres of "
        "action."
    )

    INPUT = Common.INPUT
    PARAMETERS = SataParameters
    ORIENTATION = Variants.ORIENTATION
    TOP_PERCENT = SataParameters.TOP_PERCENT.but(
        f"{SataParameters.TOP_PERCENT.help} In T-mode, that of the dates; try 5."
    )
    SUMMARY = SataParameters.SUMMARY.but(
        f"{SataParameters.SUMMARY.help} T-mode has dates for cells."
    )

    def perform(self, job: Job) -> None:
        """Find the components in S-mode or in T-mode, and write them."""
        if in_t_mode(job):
            self._perform_t_mode(job)
        else:
            run_sata(job, [inputs.field(job)])

    def _perform_t_mode(self, job: Job) -> None:
        if job[SataParameters.ENGINE] != "exact":
            raise TeleconnectError(
                "T-mode has only the exact engine. Set `engine` to 'exact', or `orientation` to "
                "'S'."
            )
        (series,), indices = load(job, [inputs.field(job)])
        count = job[ModeParameters.COUNT]
        top_percent = job[self.TOP_PERCENT]
        modes = sata_t(series, count, top_percent, fitting_progress(job), resampling(job))
        write_modes(job, modes, indices, "T-mode SATA")

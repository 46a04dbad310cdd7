from __future__ import annotations

from ...core.errors import TeleconnectError
from ...core.methods.tmode import sata_t
from ..framework import citations, inputs
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Common
from .mode_outputs import T_MODE, Forms, ModeParameters, in_t_mode, load, resampling, write_modes
from .sata_run import METHOD, SataOptions, run_sata


class Sata(Algorithm):
    TITLE, CITATION, EXPLANATION = "SATA", citations.SATA, f"{METHOD} {T_MODE}"
    PURPOSE = (
        "Finds teleconnections one after another with the sequential autoencoder for "
        "teleconnection analysis. Each is a time series and a map, and may have several centres of "
        "action."
    )

    INPUT, OPTIONS = Common.INPUT, SataOptions
    ORIENTATION = Forms.ORIENTATION
    TOP_PERCENT = SataOptions.TOP_PERCENT.but(
        f"{SataOptions.TOP_PERCENT.help} In T-mode, that of the dates; try 5."
    )
    SUMMARY = SataOptions.SUMMARY.but(f"{SataOptions.SUMMARY.help} T-mode has dates for cells.")

    def perform(self, job: Job) -> None:
        if not in_t_mode(job):
            run_sata(job, [inputs.field(job)])
            return
        if job[SataOptions.ENGINE] != "exact":
            raise TeleconnectError(
                "T-mode has only the exact engine. Set `engine` to 'exact', or `orientation` to "
                "'S'."
            )
        (series,), indices = load(job, [inputs.field(job)])
        options = job[ModeParameters.COUNT], job[self.TOP_PERCENT], job.progress.part(0.3, 0.7)
        write_modes(job, sata_t(series, *options, resampling(job)), indices, "T-mode SATA")

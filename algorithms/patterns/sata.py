from __future__ import annotations

from ..framework import citations, inputs
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import One
from .sata_run import METHOD, SataOptions, run_sata


class Sata(Algorithm):
    TITLE, CITATION, EXPLANATION = "SATA", citations.SATA, METHOD
    PURPOSE = (
        "Finds teleconnections one after another with the sequential autoencoder for "
        "teleconnection analysis. Each is a time series and a map, and may have several centres of "
        "action."
    )

    INPUT, OPTIONS = One.INPUT, SataOptions

    def perform(self, job: Job) -> None:
        run_sata(job, [inputs.field(job)])

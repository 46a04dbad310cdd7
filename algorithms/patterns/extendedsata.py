from __future__ import annotations

from itertools import product
from typing import Any

from qgis.core import QgsProcessingOutputMultipleLayers

from ..framework import citations, inputs
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Stacks
from .mode_outputs import LAGGED, OF_EACH_FIELD, Forms, field_for, lags_of
from .sata_run import METHOD, SataOptions, run_sata


class ExtendedSata(Algorithm):
    TITLE, CITATION = "Extended SATA", citations.SATA
    PURPOSE = (
        "SATA on several variables or lags at once, each on its own grid, over their common "
        "dates. The first stack's loadings and residuals go to the files chosen; the others' go "
        "beside them, with the stack's name added."
    )
    EXPLANATION = (
        f"{METHOD} The stacks were joined along their cells, each with the same total weight. "
        f"{LAGGED}"
    )

    STACKS, OPTIONS = Stacks, SataOptions
    INPUTS = Stacks.INPUTS.but("The variables, on any grids, with the same time step.")
    LAG = Forms.LAG.advanced(False)

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputMultipleLayers("ALL_LOADINGS", "Loadings of every stack"))

    def perform(self, job: Job) -> None:
        lags = lags_of(job)
        fields = [field_for(job, lags, one) for one in inputs.named_sources(job)]
        for field, output in product(fields[1:], OF_EACH_FIELD):
            job.outputs.sibling(output, field.name)  # so that a name in use is refused first
        if len({field.units for field in fields}) > 1:
            job.progress.warn(
                "The stacks keep their own units, so the one with the largest numbers will "
                "dominate. Set PREPROCESS to 'standardized' to give them equal say."
            )
        run_sata(job, fields, lags)

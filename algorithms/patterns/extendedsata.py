"""The algorithm 'Extended SATA'."""

from __future__ import annotations

from itertools import product
from typing import Any

from qgis.core import QgsProcessingOutputMultipleLayers

from ...core.runtime.progress import GraveWarning
from ..framework import citations, inputs
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.shared import Stacks
from .mode_inputs import chosen_lags, field_for_lags
from .mode_parameters import LAGGED, PER_FIELD_OUTPUTS, Variants
from .sata_run import METHOD, SataParameters, run_sata


class ExtendedSata(Algorithm):
    """SATA on several stacks or lags, which are joined along their cells."""

    TITLE = "Extended SATA"
    CITATION = citations.SATA
    PURPOSE = (
        "SATA on several variables or lags at once, each on its own grid, over their common "
        "dates. The first stack's loadings and residuals go to the files chosen; the others' go "
        "beside them, with the stack's name added."
    )
    EXPLANATION = (
        f"{METHOD} The stacks were joined along their cells, each with the same total weight. "
        f"{LAGGED}"
    )

    STACKS = Stacks
    PARAMETERS = SataParameters
    INPUTS = Stacks.INPUTS.but("The variables, on any grids, with the same time step.")
    LAG = Variants.LAG.advanced(False)

    def initAlgorithm(self, configuration: Any = None) -> None:
        """Add the list of every stack's loadings to the declared outputs."""
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputMultipleLayers("ALL_LOADINGS", "Loadings of every stack"))

    def perform(self, job: Job) -> None:
        """Prepare each stack, and run SATA on them all."""
        lags = chosen_lags(job)
        fields = [field_for_lags(job, lags, source) for source in inputs.named_sources(job)]
        for field, output in product(fields[1:], PER_FIELD_OUTPUTS):
            job.outputs.sibling(output, field.name)  # so that a name in use is refused first
        units = {field.units for field in fields}
        if len(units) > 1:
            job.progress.warn(
                GraveWarning(
                    "The stacks keep their own units, so the one with the largest numbers will "
                    "dominate. Set PREPROCESS to 'standardized' to give them equal say."
                )
            )
        run_sata(job, fields, lags, "Extended SATA")

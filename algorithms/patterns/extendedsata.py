from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

from qgis.core import QgsProcessingOutputMultipleLayers

from ...core.series import Series
from ...gis.read.area import Loaded
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.job import Job
from . import mode_outputs
from .sata import Sata


class ExtendedSata(Sata):
    ID, TITLE = "extendedsata", "Extended SATA"
    SUMMARY = (
        "SATA on several variables at once, each on its own grid, over their common dates. The "
        "first "
        "stack's loadings and residuals go to the files chosen; the others' go beside them, with "
        "the "
        "stack's name added."
    )
    METHOD = (
        f"{Sata.METHOD} The stacks were joined along their cells, each with the same total weight."
    )

    def inputs(self) -> list[p.Parameter]:
        return common.stacks("The variables, on any grids, with the same time step.")

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputMultipleLayers("ALL_LOADINGS", "Loadings of every stack"))

    def load(self, job: Job) -> tuple[Sequence[Loaded], Series]:
        fields = [common.field(job, job.stack(source)) for source in common.named_inputs(job)]
        for field, output in product(fields[1:], ("LOADINGS", "RESIDUALS")):
            job.outputs.sibling(output, field.name)  # so that a name in use is refused first
        if (
            job["PREPROCESS"] in ("none", "anomalies")
            and len({field.units for field in fields}) > 1
        ):
            job.progress.warn(
                "The stacks keep their own units, so the one with the largest numbers will "
                "dominate. "
                "Set PREPROCESS to 'standardized' to give them equal say."
            )
        inputs = mode_outputs.load(job, fields, job.progress.part(0, 0.3))
        return inputs, Series.joined([one.series for one in inputs])

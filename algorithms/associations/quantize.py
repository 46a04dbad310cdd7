from __future__ import annotations

import numpy as np

from ...core.methods.eomsap.levels import quantize
from ...core.runtime.blocks import Block
from ...core.stats.slow_change import MOSTLY_PERCENT, trend_percent
from ...results import colours, looks
from ..framework import citations, inputs, rasters, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common, Preparing
from .association_parameters import (
    LEVELS_KEY,
    Mining,
)

_NOTABLE_AREA_PERCENT = 10


def _levels(sample: np.ndarray, meaning: str) -> looks.Look:
    rise, drop = colours.rise_and_drop(meaning)
    entries = [(1, rise, "rises"), (0, colours.NEUTRAL, "normal"), (-1, drop, "drops")]
    return looks.classes(entries)(sample, meaning)


class Quantize(Algorithm):
    TITLE, CITATION = "Quantize", citations.EOMSAP
    PURPOSE = (
        "Marks each cell on each date as +1 (unusually high), -1 (unusually low) or 0. EOMSAP does "
        "this itself, and takes a stack made here as it is."
    )

    INPUT, SIGMA = Common.INPUT, Mining.SIGMA.advanced(False)
    PREPARING, PREPROCESS = Preparing, shared.preprocess("zscore")
    OUTPUT = p.raster_output("Levels", "A stack of -1, 0 and +1.")

    def perform(self, job: Job) -> None:
        field, sigma = inputs.field(job), job[self.SIGMA]
        look = f"{field.name} levels", _levels, field.timeline
        table = {self.OUTPUT: Raster(*look, dtype=np.int16, metadata={LEVELS_KEY: "1"})}

        def statistic(block: Block) -> dict[str, np.ndarray]:
            trend = trend_percent(np.nan_to_num(block.values), field.timeline)
            return {"output": quantize(block.values, sigma), "trend": trend[None]}

        maps = rasters.cell_maps(job, field, statistic, table, keep=["trend"])
        is_trend = maps.band("trend", 0) >= MOSTLY_PERCENT
        area = 100 * np.average(is_trend, weights=field.weights[maps.cells])
        if area >= _NOTABLE_AREA_PERCENT:
            job.progress.warn(
                f"In {area:.0f}% of the area, {field.name} is mostly a trend or a step over the "
                "period, so its levels there stand for early and late years. To remove a straight "
                "trend first, use DETREND."
            )

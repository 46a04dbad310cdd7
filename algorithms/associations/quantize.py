"""The algorithm 'Quantize'."""

from __future__ import annotations

import numpy as np

from ...core.methods.eomsap.levels import quantize
from ...core.runtime.blocks import Block
from ...core.stats.slow_change import MOSTLY_PERCENT, trend_percent
from ...results import colours, looks
from ...results.declared.options import EomsapOptions
from ..framework import citations, inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common, Preparing
from .association_parameters import LEVELS_KEY, Mining

_NOTABLE_AREA_PERCENT = 10  # a trend in less of the area gets no warning


def _levels_look(sample: np.ndarray, meaning: str) -> looks.Look:
    """Colour a rise and a drop as suits what the variable is, which is its `meaning`."""
    rise, drop = colours.rise_and_drop(meaning)
    entries = [(1, rise, "rises"), (0, colours.NEUTRAL, "normal"), (-1, drop, "drops")]
    return looks.classes(entries)(sample, meaning)


class Quantize(Algorithm):
    """The step of EOMSAP that turns a variable into levels, on its own."""

    TITLE = "Quantize"
    CITATION = citations.EOMSAP
    PURPOSE = (
        "Marks each cell on each date as +1 (unusually high), -1 (unusually low) or 0. EOMSAP does "
        "this itself, and takes a stack made here as it is."
    )

    INPUT = Common.INPUT
    SIGMA = Mining.SIGMA.advanced(False)
    PREPARING = Preparing
    PREPROCESS = p.from_option(EomsapOptions.PREPROCESS).advanced()
    OUTPUT = p.raster_output("Levels", "A stack of -1, 0 and +1.")

    def perform(self, job: Job) -> None:
        """Write the levels, and warn if in much of the area they only follow a trend."""
        field = inputs.field(job)
        sigma = job[self.SIGMA]
        raster = Raster(
            f"Levels of {job.outputs.subjects.of(field)}",
            _levels_look,
            field.timeline,
            dtype=np.int16,
            metadata={LEVELS_KEY: "1"},
        )

        def statistic(block: Block) -> dict[str, np.ndarray]:
            trend = trend_percent(np.nan_to_num(block.values), field.timeline)
            return {"output": quantize(block.values, sigma), "trend": trend[None]}

        maps = rasters.cell_maps(job, field, statistic, {self.OUTPUT: raster}, keep=["trend"])
        is_trend = maps.band("trend", 0) >= MOSTLY_PERCENT
        area_percent = 100 * np.average(is_trend, weights=field.weights[maps.cells])
        if area_percent >= _NOTABLE_AREA_PERCENT:
            job.progress.warn(
                f"In {area_percent:.0f}% of the area, {field.name} is mostly a trend or a step "
                "over the period, so its levels there stand for early and late years. To remove a "
                "straight trend first, use DETREND."
            )

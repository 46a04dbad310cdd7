from __future__ import annotations

import numpy as np

from ...core.indices.table import IndexTable
from ...core.sample import Sample
from ...gis.geometry.crs import wgs84
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import land_mask
from ...results import looks
from ..framework import parameters as p
from ..framework import rasters, settings
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common


class SampleData(Algorithm):
    TITLE = "Make sample data"
    PURPOSE = (
        "Makes small synthetic global stacks, monthly from 1991 to 2020, to try the methods on. "
        "They have a seasonal cycle, a trend, noise, an ENSO-like mode, a South Atlantic dipole "
        "and six pressure modes. Rain in eastern Australia and southern Africa follows ENSO by "
        "three months. Nothing in them is observed."
    )

    SEED = Common.SEED.but("The same seed gives the same data.")
    SST = p.raster_output("Synthetic SST", "Sea surface temperature in °C, on a 3° grid.")
    PRESSURE = p.raster_output("Synthetic pressure", "Sea level pressure in hPa.")
    RAIN = p.raster_output("Synthetic rain", "Rain in mm a day.")
    MODEL_PRESSURE = p.raster_output(
        "Synthetic model pressure",
        "Pressure on a 4° grid, from a climate with a weak ENSO and a displaced Atlantic seesaw.",
    )
    INDEX = p.table_output("Synthetic ENSO index", "The series of the planted ENSO.")
    OTHER_INDICES = p.table_output(
        "Other synthetic indices", "The series of the other planted modes.", on=False
    )

    def perform(self, job: Job) -> None:
        sample = Sample(job[self.SEED])
        grid, coarse = (Grid(-180, 90, n, n, 180 // n, 360 // n, wgs84()) for n in (3, 4))
        fields = (
            (
                self.SST,
                "°C",
                grid,
                sample.sst(grid.x, grid.y, land_mask(settings.world_map(), grid)),
            ),
            (self.PRESSURE, "hPa", grid, sample.pressure(grid.x, grid.y)),
            (self.RAIN, "mm/day", grid, sample.rain(grid.x, grid.y)),
            (self.MODEL_PRESSURE, "hPa", coarse, sample.pressure(coarse.x, coarse.y, True)),
        )
        for number, (output, units, own, values) in enumerate(job.progress.each(fields)):
            look = output.label, looks.sequential(), sample.timeline, units
            raster = Raster(
                *look,
                height=-number,
                meaning=looks.meaning_of("", units, output.label),
                metadata={"TITLE": f"{output.label}; not observed"},
            )
            rasters.maps(job, output, raster, own, values)
        first, *others = sample.indices
        for output, modes in ((self.INDEX, [first]), (self.OTHER_INDICES, others)):
            columns = np.column_stack([sample.indices[mode] for mode in modes])
            table = IndexTable("", sample.timeline, [f"synthetic_{m}" for m in modes], columns)
            job.outputs.table(output, Features.of_index(table), output.label)

from __future__ import annotations

import numpy as np

from ...core.indices.table import IndexTable
from ...core.sample import Sample
from ...gis.geometry.crs import wgs84
from ...gis.geometry.grid import Grid
from ...gis.geometry.outlines import land
from ...gis.write.writer import RasterPlan
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework import settings, styles
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job


class SampleData(Algorithm):
    ID, TITLE, GROUP = "sampledata", "Make sample data", "prepare"
    SUMMARY = (
        "Makes small synthetic global stacks, monthly from 1991 to 2020, to try the methods on. "
        "They "
        "have a seasonal cycle, a trend, noise, an ENSO-like mode, a South Atlantic dipole and six "
        "pressure modes. Nothing in them is observed."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            *p.advanced(common.seed("The same seed gives the same data.")),
            p.raster_output("SST", "Synthetic SST", "Sea surface temperature in °C, on a 3° grid."),
            p.raster_output("PRESSURE", "Synthetic pressure", "Sea level pressure in hPa."),
            p.raster_output("RAIN", "Synthetic rain", "Rain in mm a day."),
            p.raster_output(
                "MODEL_PRESSURE",
                "Synthetic model pressure",
                "Pressure on a 4° grid, from a climate with a weak ENSO and a displaced Atlantic "
                "seesaw.",
            ),
            p.table_output("INDEX", "Synthetic ENSO index", "The series of the planted ENSO."),
            p.table_output(
                "OTHER_INDICES",
                "Other synthetic indices",
                "The series of the other planted modes.",
                on=False,
            ),
        ]

    def perform(self, job: Job) -> None:
        sample = Sample(job["SEED"])
        grid, coarse = (
            Grid(-180, 90, size, size, 180 // size, 360 // size, wgs84()) for size in (3, 4)
        )
        fields = (
            (
                "SST",
                "SST",
                "°C",
                grid,
                sample.sst(grid.x, grid.y, land(settings.world_map(), grid)),
            ),
            ("PRESSURE", "pressure", "hPa", grid, sample.pressure(grid.x, grid.y)),
            ("RAIN", "rain", "mm/day", grid, sample.rain(grid.x, grid.y)),
            (
                "MODEL_PRESSURE",
                "model pressure",
                "hPa",
                coarse,
                sample.pressure(coarse.x, coarse.y, True),
            ),
        )
        for number, (name, title, units, own, values) in enumerate(job.progress.each(fields)):
            metadata = {"TITLE": f"Synthetic {title}; not observed"}
            plan = RasterPlan(own, timeline=sample.timeline, units=units, metadata=metadata)
            job.outputs.maps(
                name, plan, values, None, styles.sequential(), f"Synthetic {title}", -number
            )
        modes = list(sample.indices)
        for name, title, own_modes in (
            ("INDEX", "Synthetic ENSO index", modes[:1]),
            ("OTHER_INDICES", "Other synthetic indices", modes[1:]),
        ):
            columns = np.column_stack([sample.indices[mode] for mode in own_modes])
            names = [f"synthetic_{mode}" for mode in own_modes]
            job.outputs.table(
                name, Features.of_index(IndexTable(title, sample.timeline, names, columns)), title
            )

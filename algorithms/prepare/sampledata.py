"""The algorithm *Make sample data*."""

from __future__ import annotations

from typing import NamedTuple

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

_CELL_DEGREES = 3
_MODEL_CELL_DEGREES = 4


class _SyntheticStack(NamedTuple):
    output: p.Output
    units: str
    grid: Grid
    values: np.ndarray


class SampleData(Algorithm):
    """Writes synthetic stacks, and the series of the modes that were planted in them."""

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
        """Write the four stacks and the two index tables."""
        sample = Sample(job[self.SEED])
        for position, stack in enumerate(job.progress.each(self._stacks(sample))):
            label = stack.output.label
            raster = Raster(
                title=label,
                style=looks.sequential(),
                bands=sample.timeline,
                units=stack.units,
                height=-position,
                meaning=looks.meaning_of("", stack.units, label),
                metadata={"TITLE": f"{label}; not observed"},
            )
            rasters.maps(job, stack.output, raster, stack.grid, stack.values)
        enso, *other_modes = sample.indices
        _write_indices(job, self.INDEX, sample, [enso])
        _write_indices(job, self.OTHER_INDICES, sample, other_modes)

    def _stacks(self, sample: Sample) -> list[_SyntheticStack]:
        grid = _global_grid(_CELL_DEGREES)
        model_grid = _global_grid(_MODEL_CELL_DEGREES)
        is_land = land_mask(settings.world_map(), grid)
        sst = sample.sst(grid.x, grid.y, is_land)
        pressure = sample.pressure(grid.x, grid.y)
        rain = sample.rain(grid.x, grid.y)
        model_pressure = sample.pressure(model_grid.x, model_grid.y, model=True)
        return [
            _SyntheticStack(self.SST, "°C", grid, sst),
            _SyntheticStack(self.PRESSURE, "hPa", grid, pressure),
            _SyntheticStack(self.RAIN, "mm/day", grid, rain),
            _SyntheticStack(self.MODEL_PRESSURE, "hPa", model_grid, model_pressure),
        ]


def _global_grid(cell_degrees: int) -> Grid:
    return Grid(
        west=-180,
        north=90,
        width=cell_degrees,
        height=cell_degrees,
        rows=180 // cell_degrees,
        columns=360 // cell_degrees,
        crs=wgs84(),
    )


def _write_indices(job: Job, output: p.Output, sample: Sample, modes: list[str]) -> None:
    names = [f"synthetic_{mode}" for mode in modes]
    values = np.column_stack([sample.indices[mode] for mode in modes])
    table = IndexTable("", sample.timeline, names, values)
    job.outputs.table(output, Features.of_index(table), output.label)

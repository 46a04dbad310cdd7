from __future__ import annotations

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.errors import TeleconnectError
from ...core.methods.overview import Overview
from ...gis.read.area import area_weights
from ...gis.read.file_lists import GROUP_SUFFIXES, files_in_folder, files_in_group
from ...gis.read.file_series import join_files
from ...gis.read.reader import archive_members, is_raster, open_raster, split_uri
from ...gis.read.stack import RasterSource, Stack
from ..framework import inputs, rasters
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from ..framework.missing import Codes
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Dating, Period, Region


class BuildStack(Algorithm):
    TITLE = "Build stack"
    PURPOSE = (
        "Makes one dated stack from a folder of rasters, a list of layers, a TerrSet group file, "
        "or one variable and level of a NetCDF or GRIB file. Files are ordered by their own dates, "
        "else by the dates in their names, else by number. The log shows the order."
    )

    SOURCE = p.path(
        "File",
        "A NetCDF, GRIB, HDF5, zip or TerrSet .rgf file, or the path of a Zarr or a folder.",
        True,
    )
    FOLDER = p.path(
        "Or a folder of rasters", "Every raster in it, each with one date or many.", True, True
    )
    LAYERS = p.rasters("Or layers", "Undated layers keep the order of this list.", optional=True)
    VARIABLE = p.text("Variable", "Needed if a file has several; the error lists them.")
    SELECT = p.text("Level or member", "As level=500, or level=500, member=0.")
    PERIOD, REGION = Period, Region
    FIRST_DATE = Dating.FIRST_DATE.advanced(False)
    OUTPUT = p.raster_output("Stack", "A GeoTIFF with one band for each date.")
    REPORT = Common.REPORT.but(
        "What was understood of the files, with maps and a series that expose a misread."
    )

    def perform(self, job: Job) -> None:
        stack = inputs.stack(job, self._gather(job))
        if stack.description:  # by which later runs tell rain in mm from sea level in mm
            job.outputs.metadata["long_name"] = stack.description
        keep = inputs.chosen_cells(job, stack.grid, stack.name)
        values = inputs.in_season(job, stack)
        blocks = values.blocks(job.workspace, keep, job.progress.part(0.3, 0.9))
        stack = replace(stack, timeline=values.timeline, units=values.units)
        if not job.outputs.wants(self.REPORT):
            rasters.stack(job, self.OUTPUT, stack, blocks)
            return
        from ...reports.stack import stack_report

        overview = Overview(area_weights(stack.grid, stack.name, job.progress), len(stack.timeline))
        rasters.stack(job, self.OUTPUT, stack, watched := overview.watch(blocks))
        deque(watched, 0)  # for a run that asks for the report alone
        asked = {"Variable": job[self.VARIABLE], "Level or member": job[self.SELECT]}
        facts = {**asked, **stack.notes.facts, "Grid": stack.grid.describe()}
        cells = np.flatnonzero(keep)
        with report(job, stack.name, 0.9) as page:
            stack_report(
                page, facts, stack.timeline, overview, atlas(stack.grid, cells), cells, stack.units
            )

    def _gather(self, job: Job) -> Stack:
        given, sources = job[self.SOURCE] or job[self.FOLDER], job[self.LAYERS]
        if sum(map(bool, (job[self.SOURCE], job[self.FOLDER], sources))) != 1:
            raise TeleconnectError("Give exactly one of SOURCE, FOLDER and LAYERS.")
        path, variable, order = Path(given), job[self.VARIABLE], "user"
        file, within = split_uri(given)
        if given and not Path(file).exists():
            raise TeleconnectError(f"'{given}' does not exist. Check the path.")
        folder = path.is_dir() and not is_raster(given)  # a Zarr store is one raster
        if given and (folder or path.suffix.lower() in GROUP_SUFFIXES):
            order = "names" if folder else "group"
            listed, files = (path, files_in_folder(path)) if folder else files_in_group(path)
            job.protect([str(listed)])
            sources = [RasterSource(str(file), file.name) for file in files]
        elif given:
            sources, order = [RasterSource(given, variable or within or Path(file).stem)], "names"
        select, stamp = job[self.SELECT], job[Dating.STAMP]
        missing = job[Codes.MISSING]
        wholes = [
            replace(
                one,
                variable=variable,
                select=select,
                stamp=stamp,
                missing=missing,
                progress=job.progress,
            )
            for one in sources
        ]
        sources = []
        for whole in job.progress.still().each(wholes):
            if len(parts := archive_members(whole)) > 1:
                job.protect([whole.uri])
            sources += parts if len(parts) > 1 else [whole]
        if len(sources) == 1:
            return open_raster(sources[0])
        name = variable or (path.stem if given else "Stack")
        return join_files(sources, name, job[Dating.STEP], order, job.progress.part(0, 0.3))

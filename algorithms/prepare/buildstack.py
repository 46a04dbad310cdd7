"""The algorithm *Build stack*."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.errors import TeleconnectError
from ...core.methods.overview import Overview
from ...core.runtime.blocks import RawBlock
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

# How far the progress bar stands after each stage.
_JOINED = 0.3
_WRITTEN = 0.9


class BuildStack(Algorithm):
    """Joins files or layers into one dated GeoTIFF."""

    TITLE = "Build stack"
    PURPOSE = (
        "Makes one dated stack from a folder of rasters, a list of layers, a TerrSet group file, "
        "or one variable and level of a NetCDF or GRIB file. Files are ordered by their own dates, "
        "else by the dates in their names, else by number. The log shows the order."
    )

    SOURCE = p.path(
        "File",
        "A NetCDF, GRIB, HDF5, zip or TerrSet .rgf file, or the path of a Zarr or a folder.",
        optional=True,
    )
    FOLDER = p.path(
        "Or a folder of rasters",
        "Every raster in it, each with one date or many.",
        optional=True,
        folder=True,
    )
    LAYERS = p.rasters("Or layers", "Undated layers keep the order of this list.", optional=True)
    VARIABLE = p.text("Variable", "Needed if a file has several; the error lists them.")
    SELECT = p.text("Level or member", "As level=500, or level=500, member=0.")
    PERIOD = Period
    REGION = Region
    FIRST_DATE = Dating.FIRST_DATE.advanced(False)
    OUTPUT = p.raster_output("Stack", "A GeoTIFF with one band for each date.")
    REPORT = Common.REPORT.but(
        "What was understood of the files, with maps and a series that expose a misread."
    )

    def perform(self, job: Job) -> None:
        """Join the sources, cut them to the period, area and season, and write the stack."""
        stack = inputs.stack(job, self._joined_stack(job))
        if stack.description:  # by which later runs tell rain in mm from sea level in mm
            job.outputs.metadata["long_name"] = stack.description
        is_in_area = inputs.chosen_cells(job, stack.grid, stack.name)
        source = inputs.in_season(job, stack)
        blocks = source.blocks(job.workspace, is_in_area, job.progress.part(_JOINED, _WRITTEN))
        stack = replace(stack, timeline=source.timeline, units=source.units)
        if job.outputs.wants(self.REPORT):
            self._write_with_report(job, stack, blocks, is_in_area)
        else:
            rasters.stack(job, self.OUTPUT, stack, blocks)

    def _write_with_report(
        self, job: Job, stack: Stack, blocks: Iterable[RawBlock], is_in_area: np.ndarray
    ) -> None:
        """Write the stack, and gather the report's overview from the same pass over its blocks."""
        from ...reports.stack import stack_report

        weights = area_weights(stack.grid, stack.name, job.progress)
        overview = Overview(weights, len(stack.timeline))
        watched_blocks = overview.watch(blocks)
        rasters.stack(job, self.OUTPUT, stack, watched_blocks)
        deque(watched_blocks, maxlen=0)  # reads them, for a run that asks for the report alone

        facts = {
            "Variable": job[self.VARIABLE],
            "Level or member": job[self.SELECT],
            **stack.notes.facts,
            "Grid": stack.grid.describe(),
        }
        cells = np.flatnonzero(is_in_area)
        with report(job, job.outputs.subjects.of(stack), _WRITTEN) as page:
            maps = atlas(stack.grid, cells)
            stack_report(page, facts, stack.timeline, overview, maps, cells, stack.units)

    def _joined_stack(self, job: Job) -> Stack:
        """Open SOURCE, FOLDER or LAYERS as one stack."""
        choices = (job[self.SOURCE], job[self.FOLDER], job[self.LAYERS])
        if sum(map(bool, choices)) != 1:
            raise TeleconnectError("Give exactly one of SOURCE, FOLDER and LAYERS.")
        path = job[self.SOURCE] or job[self.FOLDER]
        variable = job[self.VARIABLE]
        if path:
            sources, order = _sources_at(job, path, variable)
            default_name = Path(path).stem
        else:
            sources = job[self.LAYERS]
            order = "user"
            default_name = "Stack"

        sources = [self._with_reading_options(job, source) for source in sources]
        sources = _with_archives_expanded(job, sources)
        if len(sources) == 1:
            return open_raster(sources[0])
        progress = job.progress.part(0, _JOINED)
        return join_files(sources, variable or default_name, job[Dating.STEP], order, progress)

    def _with_reading_options(self, job: Job, source: RasterSource) -> RasterSource:
        return replace(
            source,
            variable=job[self.VARIABLE],
            select=job[self.SELECT],
            stamp=job[Dating.STAMP],
            missing=job[Codes.MISSING],
            progress=job.progress,
        )


def _sources_at(job: Job, uri: str, variable: str) -> tuple[list[RasterSource], str]:
    """Return the rasters of a file, a folder or a TerrSet group, and `join_files`'s `order`."""
    file, variable_in_uri = split_uri(uri)
    if not Path(file).exists():
        raise TeleconnectError(f"'{uri}' does not exist. Check the path.")

    path = Path(uri)
    if path.is_dir() and not is_raster(uri):  # a Zarr store is one raster
        listed_in = path
        files = files_in_folder(path)
        order = "names"
    elif path.suffix.lower() in GROUP_SUFFIXES:
        listed_in, files = files_in_group(path)
        order = "group"
    else:
        name = variable or variable_in_uri or Path(file).stem
        return [RasterSource(uri, name)], "names"
    job.protect([str(listed_in)])
    return [RasterSource(str(member), member.name) for member in files], order


def _with_archives_expanded(job: Job, sources: list[RasterSource]) -> list[RasterSource]:
    """Replace each archive of several rasters by its members, and protect the archive."""
    expanded = []
    for source in job.progress.still().each(sources):
        members = archive_members(source)
        if len(members) > 1:
            job.protect([source.uri])
            expanded += members
        else:
            expanded.append(source)
    return expanded

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingParameterMapLayer

from ...core.errors import TeleconnectError, listing
from ...core.indices.table import IndexTable
from ...core.methods.profile import STATISTICS, make_site, profile
from ...gis.geometry.shapes import Shapes
from ...gis.read.reader import sample_map
from ...gis.read.sites import site_cells
from ...gis.read.stack import RasterSource
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Common, Preparing

_VALUE_BYTES = 64  # a value of the table: in three arrays, and as a Python number while written


class Profile(Algorithm):
    TITLE, CITATION = "Profile over sites", citations.SATA
    PURPOSE = (
        "Summarises the cells of each site on every date, giving an index table. With a phase map, "
        "cells whose sign is against the site's dominant one are inverted first, so that the poles "
        "of a dipole do not cancel. It replaces TerrSet's Profile."
    )

    INPUT = Common.INPUT
    SITES: p.Parameter[RasterSource | Shapes] = p.of(
        QgsProcessingParameterMapLayer,
        "Sites",
        "Points, polygons, or a raster of classes where 0 is no site.",
        types=[p.Source.TypeRaster, p.Source.TypeVectorAnyGeometry],
    )
    PHASE = p.raster("Phase map", "A map whose sign gives each cell's phase, such as r.", True)
    STATISTIC = p.choice(
        "Statistic", "The mean and the standard deviation are weighted by area.", STATISTICS
    )
    NAME_FIELD = p.text(
        "Field with the sites' names",
        "Without it, a field called name, else the first with distinct texts.",
    ).advanced()
    PREPARING, PREPROCESS = Preparing, shared.preprocess("none").advanced(False)
    OUTPUT = p.table_output("Profiles", "An index table with a column for each site.")
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        field, progress = inputs.field(job, until=0.8), job.progress
        members = site_cells(job[self.SITES], field.grid, job[self.NAME_FIELD], progress)
        phase = sample_map(job[self.PHASE], field.grid, progress) if job[self.PHASE] else None
        sites = [make_site(own[field.keep[own]], field.weights, phase) for own in members.values()]
        keep, dates = np.zeros(field.grid.size, bool), field.source.timeline
        for site in sites:
            keep[site.cells] = True
        if not keep.any():
            raise TeleconnectError(
                f"No site has a cell of '{field.name}' ({field.grid.describe()}). Check that the "
                "sites overlap it, and any REGION, MASK, EXTENT and PHASE."
            )
        what = f"a table of {len(sites):,} sites and {len(dates):,} dates"
        size = _VALUE_BYTES * len(dates) * len(sites)
        job.workspace.reserve_temporary(size, what, "use fewer sites or dates")
        field = replace(field, keep=keep)
        values, counts = profile(field, sites, job[self.STATISTIC], progress)
        table = IndexTable(field.name, field.timeline, list(members), values).padded_to(dates)
        if empty := listing(name for name, count in zip(members, counts) if not count):
            progress.warn(f"These sites have no usable cell, so their columns are empty: {empty}.")
        job.outputs.table(self.OUTPUT, Features.of_index(table), f"Profiles of {field.name}")
        if job.outputs.wants(self.REPORT):
            from ...reports.profile import profile_report

            with report(job, field.name, 0.8) as page:
                profile_report(page, table, counts, field.units)

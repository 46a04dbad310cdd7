from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingParameterMapLayer

from ...core.errors import TeleconnectError, listing
from ...core.indices.table import IndexTable
from ...core.runtime.workspace import REPORT_BYTES
from ...core.stats.profile import STATISTICS, make_site, profile
from ...gis.read.reader import sample_map
from ...gis.read.sites import site_cells
from ..framework import citations
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job

_VALUE_BYTES = 64  # a value of the table: in three arrays, and as a Python number while written


class Profile(Algorithm):
    ID, TITLE, GROUP = "profile", "Profile over sites", "series"
    CITATION = citations.SATA
    SUMMARY = (
        "Summarises the cells of each site on every date, giving an index table. With a phase map, "
        "cells whose sign is against the site's dominant one are inverted first, so that the poles "
        "of a dipole do not cancel. It replaces TerrSet's Profile."
    )

    def parameters(self) -> list[p.Parameter]:
        kinds = [p.Source.TypeRaster, p.Source.TypeVectorAnyGeometry]
        sites = QgsProcessingParameterMapLayer("SITES", "Sites", None, False, kinds)
        return [
            common.stack(),
            p.explained(sites, "Points, polygons, or a raster of classes where 0 is no site."),
            p.raster(
                "PHASE", "Phase map", "A map whose sign gives each cell's phase, such as r.", True
            ),
            p.choice(
                "STATISTIC",
                "Statistic",
                "The mean and the standard deviation are weighted by area.",
                STATISTICS,
            ),
            *p.advanced(
                p.text(
                    "NAME_FIELD",
                    "Field with the sites' names",
                    "Without it, a field called name, else the first with distinct texts.",
                )
            ),
            *common.preparation("none", shown=True),
            p.table_output("OUTPUT", "Profiles", "An index table with a column for each site."),
            p.report_output(),
        ]

    def perform(self, job: Job) -> None:
        field = common.field(job)
        members = site_cells(job["SITES"], field.grid, job["NAME_FIELD"], job.progress)
        phase = sample_map(job["PHASE"], field.grid, job.progress) if job["PHASE"] else None
        sites = [
            make_site(cells[field.keep[cells]], field.weights, phase) for cells in members.values()
        ]
        keep = np.zeros(field.grid.size, bool)
        for site in sites:
            keep[site.cells] = True
        if not keep.any():
            raise TeleconnectError(
                f"No site has a cell of '{field.name}' ({field.grid.describe()}). Check that the "
                "sites "
                "overlap it, and any MASK, EXTENT and PHASE."
            )
        count = len(field.stack.timeline)
        job.workspace.reserve(
            _VALUE_BYTES * count * len(sites) - REPORT_BYTES,
            f"a table of {len(sites):,} sites and {count:,} dates",
            "use fewer sites or dates",
        )
        prepared = replace(field, keep=keep).prepared(job.progress.part(0, 0.8))
        dates = prepared.timeline
        values, counts = profile(
            prepared,
            len(dates),
            sites,
            field.weights,
            job["STATISTIC"],
            job.workspace,
            job.progress,
        )
        table = IndexTable(field.name, dates, list(members), values).over(field.stack.timeline)
        if not counts.all():
            empty = listing(name for name, count in zip(members, counts) if not count)
            job.progress.warn(
                f"These sites have no usable cell, so their columns are empty: {empty}."
            )
        job.outputs.table("OUTPUT", Features.of_index(table), f"Profiles of {field.name}")
        if job.outputs.wants("REPORT"):
            from ...reports.indices import profile_report

            with job.report(field.name, 0.8) as page:
                profile_report(page, table, counts, field.units)

"""The algorithm 'Profile over sites'."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from qgis.core import QgsProcessingParameterMapLayer

from ...core.errors import TeleconnectError, listing
from ...core.field import Field
from ...core.indices.table import IndexTable
from ...core.methods.profile import STATISTICS, Site, make_site, profile
from ...gis.geometry.shapes import Shapes
from ...gis.read.reader import sample_map
from ...gis.read.sites import site_cells
from ...gis.read.stack import RasterSource
from ...results.description import Description
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Common, Preparing

_VALUE_BYTES = 64  # a value of the table: in three arrays, and as a Python number while written


class Profile(Algorithm):
    """A series for each site, from the site's cells. See `core.methods.profile`."""

    TITLE = "Profile over sites"
    TAKES_RESULTS = True
    CITATION = citations.SATA
    PURPOSE = (
        "Summarises the cells of each site on every date, giving an index table. With a phase map, "
        "cells whose sign is against the site's dominant one are inverted first, so that the poles "
        "of a dipole do not cancel. It replaces TerrSet's Profile."
    )

    INPUT = Common.INPUT
    SITES: p.Parameter[RasterSource | Shapes] = p.of_kind(
        QgsProcessingParameterMapLayer,
        "Sites",
        "Points, polygons, or a raster of classes where 0 is no site.",
        types=[p.Source.TypeRaster, p.Source.TypeVectorAnyGeometry],
    )
    PHASE = p.raster(
        "Phase map", "A map whose sign gives each cell's phase, such as r.", optional=True
    )
    STATISTIC = p.choice(
        "Statistic", "The mean and the standard deviation are weighted by area.", STATISTICS
    )
    NAME_FIELD = p.text(
        "Field with the sites' names",
        "Without it, a field called name, else the first with distinct texts.",
    ).advanced()
    PREPARING = Preparing
    PREPROCESS = shared.preprocess("none").advanced(False)
    OUTPUT = p.table_output("Profiles", "An index table with a column for each site.")
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Summarise each site on every date, and write the series as an index table."""
        field = inputs.field(job, until=0.8)
        sites_by_name = self._sites(job, field)
        names = list(sites_by_name)
        sites = list(sites_by_name.values())
        in_sites = _cells_in_sites(field, sites)
        dates = field.source.timeline
        purpose = f"a table of {len(sites):,} sites and {len(dates):,} dates"
        table_bytes = _VALUE_BYTES * len(dates) * len(sites)
        job.workspace.reserve_temporary(table_bytes, purpose, "use fewer sites or dates")

        field = replace(field, keep=in_sites)
        values, cell_counts = profile(field, sites, job[self.STATISTIC], job.progress)
        table = IndexTable(field.name, field.timeline, names, values).padded_to(dates)
        job.outputs.offer(self.OUTPUT, Description(units=field.units).on_dates(field.timeline))
        empty_sites = listing(name for name, count in zip(names, cell_counts) if not count)
        if empty_sites:
            job.progress.warn(
                f"These sites have no usable cell, so their columns are empty: {empty_sites}."
            )

        subject = job.outputs.subjects.of(field)
        job.outputs.table(self.OUTPUT, Features.of_index(table), f"Profiles of {subject}")
        if job.outputs.wants(self.REPORT):
            from ...reports.profile import profile_report

            with report(job, subject, 0.8) as page:
                profile_report(page, table, cell_counts, field.units)

    def _sites(self, job: Job, field: Field) -> dict[str, Site]:
        """Return each site by its name, with those of its cells that lie in the analysed area."""
        cells_by_name = site_cells(job[self.SITES], field.grid, job[self.NAME_FIELD], job.progress)
        phase = None
        if job[self.PHASE]:
            phase = sample_map(job[self.PHASE], field.grid, job.progress)
        sites = {}
        for name, cells in cells_by_name.items():
            in_area = field.keep[cells]
            sites[name] = make_site(cells[in_area], field.weights, phase)
        return sites


def _cells_in_sites(field: Field, sites: Sequence[Site]) -> np.ndarray:
    """Flag the cells of the grid that are in any site. There must be some."""
    in_sites = np.zeros(field.grid.size, bool)
    for site in sites:
        in_sites[site.cells] = True
    if not in_sites.any():
        raise TeleconnectError(
            f"No site has a cell of '{field.name}' ({field.grid.describe()}). Check that the "
            "sites overlap it, and any REGION, MASK, EXTENT and PHASE."
        )
    return in_sites

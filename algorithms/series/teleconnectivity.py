from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core.errors import listing
from ...core.methods.teleconnectivity import check_cells, dipoles, teleconnectivity
from ...core.series import Series
from ...gis.geometry.grid import Grid
from ...results import colours, looks
from ...results.declared.links import TELECONNECTIVITY
from ..framework import citations, inputs, rasters, styles
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.shared import Common, Preparing

_NOTABLE_AREA_PERCENT = 10


class Teleconnectivity(Algorithm):
    TITLE, CITATION = "Teleconnectivity map", citations.TELECONNECTIVITY
    PURPOSE = (
        "Maps the size of each cell's strongest negative correlation with any other, and links the "
        "peaks that are each other's opposite. Its time grows with the square of the cells."
    )

    INPUT = Common.INPUT
    COUNT = p.whole("Most links", "The strongest are kept.", 20, 1, 10_000).advanced()
    PREPARING = Preparing
    OUTPUT = p.raster_output("Teleconnectivity", "From 0, where no correlation is negative, to 1.")
    LINKS = p.table_output(
        "Dipole links",
        "Lines between dipole centres: link, r, x1, y1, x2, y2, trend_percent (the share of r "
        "that is only opposite trends), and shared_trend (1 from 50%).",
        p.Source.TypeVectorLine,
    )

    def perform(self, job: Job) -> None:
        field = inputs.field(job, until=0.1)
        check_cells(field.size)
        series, grid = Series.of(field), field.grid
        result = teleconnectivity(series, job.progress.part(0.1, 1))
        pairs = dipoles(result, series.cells, grid.shape, grid.wraps, job[self.COUNT])
        ends = np.array(pairs, int).reshape(-1, 2)
        is_trend = result.is_shared_trend
        note = _trend_note(100 * np.average(is_trend, weights=series.weights), is_trend[ends[:, 0]])
        if note:
            job.progress.warn(f"{note} To remove a straight trend first, use DETREND.")
        raster = Raster(
            f"Teleconnectivity of {field.name}",
            looks.sequential(palette=colours.SEQUENTIAL),
            ["teleconnectivity"],
            description=replace(TELECONNECTIVITY, note=note),
        )
        rasters.maps(job, self.OUTPUT, raster, grid, [result.strength], series.cells)
        places = [axis for side in ends.T for axis in grid.centres(series.cells[side])]
        columns = {"link": np.arange(1, len(ends) + 1), "r": result.lowest[ends[:, 0]].clip(-1)}
        columns.update(zip(("x1", "y1", "x2", "y2"), places))
        columns["trend_percent"] = result.trend_percent[ends[:, 0]]
        columns["shared_trend"] = is_trend[ends[:, 0]].astype(int)
        lines = [_line(grid, *link) for link in zip(*places)]
        links = Features(columns, lines, "MultiLineString", grid.crs)
        qml = styles.vector_qml(styles.links_renderer(), job.outputs.run)
        job.outputs.table(self.LINKS, links, f"Dipoles of {field.name}", qml)


def _trend_note(area_percent: float, link_is_trend: np.ndarray) -> str:
    """Empty unless opposite trends make a link, or a notable part of the map."""
    if area_percent < _NOTABLE_AREA_PERCENT and not link_is_trend.any():
        return ""
    note = (
        f"In {area_percent:.0f}% of the area, a cell's strongest opposite is mostly an opposite "
        "trend, and not a teleconnection."
    )
    if link_is_trend.any():
        note += f" Links of that kind: {listing(np.flatnonzero(link_is_trend) + 1)}."
    return note


def _line(grid: Grid, x1: float, y1: float, x2: float, y2: float) -> QgsGeometry:
    """The shorter way round, in two pieces if that crosses the date line."""
    pieces, width = [[(x1, y1), (x2, y2)]], grid.east - grid.west
    (west, west_y), (east, east_y) = sorted(pieces[0])
    if grid.wraps and east - west > width / 2:
        edge = 180 if grid.geographic else grid.east
        crossing = east_y + (west_y - east_y) * (edge - east) / (west + width - east)
        pieces = [[(east, east_y), (edge, crossing)], [(edge - width, crossing), (west, west_y)]]
    return QgsGeometry.fromMultiPolylineXY([[QgsPointXY(*at) for at in one] for one in pieces])

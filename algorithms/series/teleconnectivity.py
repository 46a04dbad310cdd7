"""The algorithm 'Teleconnectivity map'."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core.errors import listing
from ...core.methods.teleconnectivity import check_cells, dipoles, teleconnectivity
from ...core.runtime.progress import GraveWarning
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

_NOTABLE_AREA_PERCENT = 10  # opposite trends in less of the area get no warning


class Teleconnectivity(Algorithm):
    """Each cell's strongest negative correlation. See `core.methods.teleconnectivity`."""

    TITLE = "Teleconnectivity map"
    CITATION = citations.TELECONNECTIVITY
    PURPOSE = (
        "Maps the size of each cell's strongest negative correlation with any other, and links the "
        "peaks that are each other's opposite. Its time grows with the square of the cells."
    )

    INPUT = Common.INPUT
    COUNT = p.integer("Most links", "The strongest are kept.", 20, 1, 10_000).advanced()
    PREPARING = Preparing
    OUTPUT = p.raster_output("Teleconnectivity", "From 0, where no correlation is negative, to 1.")
    LINKS = p.table_output(
        "Dipole links",
        "Lines between dipole centres: link, r, x1, y1, x2, y2, trend_percent (the share of r "
        "that is only opposite trends), and shared_trend (1 from 50%).",
        p.Source.TypeVectorLine,
    )

    def perform(self, job: Job) -> None:
        """Map the teleconnectivity, and draw a line between the two centres of each dipole."""
        field = inputs.field(job, until=0.1)
        check_cells(field.size)
        series = Series.of(field)
        grid = field.grid
        result = teleconnectivity(series, job.progress.part(0.1, 1))
        pairs = dipoles(result, series.cells, grid.shape, grid.wraps, job[self.COUNT])
        starts, ends = np.array(pairs, int).reshape(-1, 2).T  # columns of the series

        is_trend = result.is_shared_trend
        trend_area_percent = 100 * np.average(is_trend, weights=series.weights)
        note = _trend_note(trend_area_percent, is_trend[starts])
        if note:
            job.progress.warn(
                GraveWarning(f"{note} To remove a straight trend first, use DETREND.")
            )
        subject = job.outputs.subjects.of(field)
        raster = Raster(
            f"Teleconnectivity of {subject}",
            looks.sequential(palette=colours.SEQUENTIAL),
            ["teleconnectivity"],
            description=replace(TELECONNECTIVITY, note=note),
        )
        rasters.maps(job, self.OUTPUT, raster, grid, [result.strength], series.cells)

        x1, y1 = grid.centres(series.cells[starts])
        x2, y2 = grid.centres(series.cells[ends])
        columns = {
            "link": np.arange(1, len(starts) + 1),
            "r": result.lowest[starts].clip(-1),
            "x1": x1,
            "y1": y1,
            "x2": x2,
            "y2": y2,
            "trend_percent": result.trend_percent[starts],
            "shared_trend": is_trend[starts].astype(int),
        }
        lines = [_line(grid, *link) for link in zip(x1, y1, x2, y2)]
        links = Features(columns, lines, "MultiLineString", grid.crs)
        qml = styles.vector_qml(styles.links_renderer(), job.outputs.run)
        job.outputs.table(self.LINKS, links, f"Dipoles of {subject}", qml)


def _trend_note(area_percent: float, link_is_trend: np.ndarray) -> str:
    """Word a caveat if opposite trends make a link, or a notable part of the map."""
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
    """Join two places the shorter way round, in two pieces if that crosses the date line."""
    start = (x1, y1)
    end = (x2, y2)
    (west_x, west_y), (east_x, east_y) = sorted([start, end])
    width = grid.east - grid.west
    if not grid.wraps or east_x - west_x <= width / 2:
        return QgsGeometry.fromMultiPolylineXY([[QgsPointXY(*start), QgsPointXY(*end)]])

    edge_x = 180 if grid.geographic else grid.east
    length_x = west_x + width - east_x
    edge_y = east_y + (west_y - east_y) * (edge_x - east_x) / length_x
    to_edge = [QgsPointXY(east_x, east_y), QgsPointXY(edge_x, edge_y)]
    from_edge = [QgsPointXY(edge_x - width, edge_y), QgsPointXY(west_x, west_y)]
    return QgsGeometry.fromMultiPolylineXY([to_edge, from_edge])

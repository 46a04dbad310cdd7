from __future__ import annotations

import numpy as np

from ...core.stats.teleconnectivity import check_cells, dipoles, teleconnectivity
from ...gis.geometry.grid import Grid
from ...gis.write.writer import RasterPlan
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features, lines_wkb
from ..framework.job import Job


class Teleconnectivity(Algorithm):
    ID, TITLE, GROUP = "teleconnectivity", "Teleconnectivity map", "series"
    CITATION = citations.TELECONNECTIVITY
    SUMMARY = (
        "Maps the size of each cell's strongest negative correlation with any other, and links the "
        "peaks that are each other's opposite. Its time grows with the square of the cells."
    )

    def parameters(self) -> list[p.Parameter]:
        return [
            common.stack(),
            *p.advanced(p.whole("COUNT", "Most links", "The strongest are kept.", 20, 1, 10_000)),
            *common.preparation("anomalies"),
            p.raster_output(
                "OUTPUT", "Teleconnectivity", "From 0, where no correlation is negative, to 1."
            ),
            p.table_output(
                "LINKS",
                "Dipole links",
                "Lines between dipole centres: link, r, x1, y1, x2, y2.",
                p.Source.TypeVectorLine,
            ),
        ]

    def perform(self, job: Job) -> None:
        field = common.field(job)
        check_cells(int(field.keep.sum()))
        series, grid = field.load(job.progress.part(0, 0.1)).series, field.grid
        result = teleconnectivity(series, job.progress.part(0.1, 1))
        plan, title = RasterPlan(grid, ["teleconnectivity"]), f"Teleconnectivity of {field.name}"
        job.outputs.maps(
            "OUTPUT", plan, [result.strength], series.cells, styles.sequential(), title
        )
        ends = np.array(
            dipoles(result, series.cells, grid.shape, grid.wraps, job["COUNT"]), int
        ).reshape(-1, 2)
        (x1, y1), (x2, y2) = (grid.centres(series.cells[side]) for side in ends.T)
        columns = {
            "link": np.arange(1, len(ends) + 1),
            "r": result.lowest[ends[:, 0]].clip(-1),
            "x1": x1,
            "y1": y1,
            "x2": x2,
            "y2": y2,
        }
        lines = [lines_wkb(_segments(grid, *link)) for link in zip(x1, y1, x2, y2)]
        qml = styles.vector_qml(styles.links_renderer(), job.outputs.run)
        job.outputs.table(
            "LINKS",
            Features(columns, lines, "MultiLineString", grid.crs),
            f"Dipoles of {field.name}",
            qml,
        )


def _segments(grid: Grid, x1: float, y1: float, x2: float, y2: float) -> list[tuple[float, ...]]:
    """The shorter way round, in two pieces if that crosses the date line."""
    (west, west_y), (east, east_y) = sorted([(x1, y1), (x2, y2)])
    half = (grid.east - grid.west) / 2
    if not grid.wraps or east - west <= half:
        return [(x1, y1, x2, y2)]
    edge = 180 if grid.geographic else grid.east
    crossing = east_y + (west_y - east_y) * (edge - east) / (west + 2 * half - east)
    return [(east, east_y, edge, crossing), (edge - 2 * half, crossing, west, west_y)]

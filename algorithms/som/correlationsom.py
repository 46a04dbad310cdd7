from __future__ import annotations

from dataclasses import asdict

import numpy as np

from ...core.formats import companion
from ...core.runtime import limits
from ...core.som.embedding import check_dates
from ...core.som.file import Recipe, save_som
from ...core.som.lattice import NEIGHBOURHOODS, TOPOLOGIES, Lattice
from ...core.som.maps import CorrelationMaps
from ...core.som.organise import (
    ENGINES,
    INITIALISATIONS,
    LINKAGES,
    Som,
    SomSettings,
    organise,
    reserve_matrices,
)
from ...gis.geometry.outlines import class_polygons
from ...gis.read.area import Field
from ...gis.write.writer import RasterPlan
from ...reports import colours
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.streams import write_stream
from .som_outputs import SOM_FILES, cluster_names, regions_style, unit_columns

_REPEATED_IN_COMPARISONS = ("MONTHS", "PREPROCESS", "DETREND", "MIN_VALID", "METHOD", "LAG")


class CorrelationSom(Algorithm):
    ID, TITLE, GROUP = "correlationsom", "Correlation-map SOM", "som"
    CITATION = citations.SOM
    SUMMARY = (
        "Sorts the correlation maps of all cells with a self-organising map, and so divides the "
        "world "
        "into regions that share a teleconnection pattern. It works at the stack's own resolution."
    )
    METHOD = (
        "A self-organising map was trained on the point correlation map of every analysed cell, "
        "using an embedding that keeps the weighted Euclidean distances between the maps exactly. "
        "Its units were clustered hierarchically, those with no hits joining the nearest that has "
        "some, and clusters are numbered by falling frequency. "
        "Patterns are weighted means of the correlation maps assigned. Gaps count as zero anomaly."
    )

    def parameters(self) -> list[p.Parameter]:
        most = limits.SOM_UNITS
        return [
            common.stack(),
            p.whole(
                "CLUSTERS",
                "Number of clusters",
                "How many patterns the units are grouped into.",
                24,
                1,
                most,
            ),
            *p.advanced(
                p.whole(
                    "ROWS", "Rows of units", "The height of the self-organising map.", 15, 1, most
                ),
                p.whole("COLUMNS", "Columns of units", "Its width.", 20, 1, most),
                p.choice(
                    "TOPOLOGY", "Shape of the units", "Hexagons have six neighbours.", TOPOLOGIES
                ),
                p.choice(
                    "NEIGHBOURHOOD",
                    "Neighbourhood",
                    "How a unit's pull fades with distance.",
                    NEIGHBOURHOODS,
                ),
                p.choice(
                    "INITIALISATION",
                    "Start",
                    "linear spans the first two principal components; random draws maps by SEED.",
                    INITIALISATIONS,
                ),
                p.choice(
                    "LINKAGE",
                    "Clustering",
                    "ward gives clusters of similar size; single tends to give one large one.",
                    LINKAGES,
                ),
                common.method(),
                common.lag("the base point"),
                p.choice(
                    "ENGINE",
                    "Engine",
                    "minisom trains one map at a time, for at most 500 steps a unit, and needs the "
                    "MiniSom package.",
                    ENGINES,
                ),
                p.whole("EPOCHS", "Epochs", "Passes over the correlation maps.", 30, 1, 10_000),
                common.seed("For the random start and the minisom engine."),
            ),
            *common.preparation("anomalies"),
            p.raster_output("REGIONS", "Base regions", "Each base point's cluster, from 1."),
            p.table_output(
                "REGION_POLYGONS",
                "Region outlines",
                "The regions as labelled polygons, with the summary's columns.",
                p.Source.TypeVectorPolygon,
            ),
            p.raster_output(
                "PATTERNS", "Cluster patterns", "A band for each cluster: its mean correlation map."
            ),
            p.raster_output(
                "UNITS",
                "Best matching units",
                "Each base point's unit, from 1, row by row.",
                on=False,
            ),
            p.raster_output(
                "UNIT_PATTERNS",
                "Unit patterns",
                "A band for each unit; nodata if it has no hits.",
                on=False,
            ),
            p.table_output(
                "SUMMARY",
                "Summary",
                "A row for each: cluster, hits, frequency_percent, quantisation_error.",
            ),
            p.table_output(
                "UNIT_SUMMARY",
                "Unit summary",
                "The same for each unit, with its row, column and cluster.",
                on=False,
            ),
            p.file_output(
                "SOM",
                "SOM file",
                "For 'Compare with a SOM'. It takes 4 bytes for each unit at each cell.",
                SOM_FILES,
            ),
            p.report_output(),
        ]

    def perform(self, job: Job) -> None:
        names = (
            "CLUSTERS",
            "NEIGHBOURHOOD",
            "INITIALISATION",
            "LINKAGE",
            "ENGINE",
            "EPOCHS",
            "SEED",
        )
        settings = SomSettings(
            Lattice(job["ROWS"], job["COLUMNS"], job["TOPOLOGY"]), *(job[n] for n in names)
        )
        field, progress = common.field(job), job.progress
        check_dates(len(field.stack.timeline))
        reserve_matrices(job.workspace, len(field.stack.timeline), settings.lattice.units)
        copies = 2 + (job["METHOD"] != "pearson" or job["LAG"] != 0) + (job["LAG"] != 0)
        series = field.load(progress.part(0, 0.05), copies).series
        som = organise(
            CorrelationMaps.of(series, job["METHOD"], job["LAG"], progress),
            settings,
            progress.part(0.05, 0.7),
        )
        progress.log(
            f"Quantisation error {som.quantisation_error:.3f}; topographic error "
            f"{100 * som.topographic_error:.1f}%."
        )
        patterns = som.maps.draw(som.cluster_means, progress.part(0.7, 0.72))
        if path := job.outputs.companion("REGIONS", "PATTERNS", "UNITS"):
            companion.save_som(path, job.outputs.run, som, progress.part(0.72, 0.76))
        if job.outputs.wants("SOM"):
            recipe = Recipe(
                name=field.name,
                period=series.timeline.describe(),
                step=str(series.timeline.step),
                grid=asdict(field.grid),
                **{name.lower(): job[name] for name in _REPEATED_IN_COMPARISONS},
            )
            save_som(job.outputs.file("SOM"), som, patterns, recipe, progress.part(0.76, 0.8))
        _write_rasters(job, field, som, patterns)
        _write_tables(job, field, som)
        if job.outputs.wants("REPORT"):
            from ...reports.som import som_report

            with job.report(field.name, 0.85) as page:
                som_report(page, som, patterns, job.atlas(field.grid, series.cells))


def _write_rasters(job: Job, field: Field, som: Som, patterns: np.ndarray) -> None:
    out, found, grid, cells = job.outputs, som.assignment, field.grid, som.maps.base.cells
    plan, style = RasterPlan(grid, ["cluster"], dtype=np.int16), regions_style(found.count)
    out.maps("REGIONS", plan, [found.clusters + 1], cells, style, f"SOM regions of {field.name}", 3)
    plan = RasterPlan(grid, cluster_names(found.count))
    out.maps(
        "PATTERNS", plan, patterns, cells, styles.diverging(1), f"SOM patterns of {field.name}", 2
    )
    units = [f"Unit {unit + 1}" for unit in range(found.lattice.units)]
    style = styles.classes(
        [(n + 1, colours.category(c), units[n]) for n, c in enumerate(found.unit_clusters.tolist())]
    )
    plan = RasterPlan(grid, ["unit"], dtype=np.int16)
    out.maps("UNITS", plan, [found.units + 1], cells, style, f"SOM units of {field.name}")
    drawn = som.maps.draw_blocks(som.unit_means, job.progress.part(0.8, 0.85))
    blocks = ((cells[span], block) for span, block in zip(som.maps.spans(len(units)), drawn))
    look = RasterPlan(grid, units), styles.diverging(1), f"SOM unit patterns of {field.name}"
    write_stream(job, "UNIT_PATTERNS", look, blocks)


def _write_tables(job: Job, field: Field, som: Som) -> None:
    out, found = job.outputs, som.assignment
    summary = {
        "cluster": np.arange(1, found.count + 1),
        "hits": found.hits,
        "frequency_percent": found.frequency_percent,
        "quantisation_error": som.cluster_errors,
    }
    out.table("SUMMARY", Features(summary), f"SOM summary of {field.name}")
    by_unit = {**unit_columns(found), "quantisation_error": som.unit_errors}
    out.table("UNIT_SUMMARY", Features(by_unit), f"SOM unit summary of {field.name}")
    if out.wants("REGION_POLYGONS"):
        classes, hit = np.zeros(field.grid.size, np.int32), np.flatnonzero(found.hits)
        classes[som.maps.base.cells] = found.clusters + 1
        shapes = class_polygons(field.grid, classes, found.count)
        columns = {name: values[hit] for name, values in summary.items()}
        regions = Features(
            columns, [shapes[cluster] for cluster in hit], "MultiPolygon", field.grid.crs
        )
        qml = styles.vector_qml(styles.regions_renderer((hit + 1).tolist()), out.run, "cluster")
        out.table("REGION_POLYGONS", regions, f"SOM region outlines of {field.name}", qml)

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from qgis.core import QgsProcessingOutputMultipleLayers

from ...core.field import Field
from ...core.methods.som.distant_links import RemoteLinks
from ...core.methods.som.file import Recipe, save_som
from ...core.methods.som.lattice import NEIGHBOURHOODS, TOPOLOGIES, Lattice
from ...core.methods.som.organise import (
    ENGINES,
    INITIALISATIONS,
    LINKAGES,
    Som,
    SomSettings,
    correlation_som,
)
from ...core.methods.som.region_tests import assess_regions, warn_of_months
from ...core.methods.som.stability import Stability
from ...core.methods.som.trends import pattern_trend_percent
from ...core.names import distinct
from ...core.runtime import limits
from ...gis.geometry.outlines import class_polygons
from ...results import colours, looks, sidecar
from ...results.declared import patterns as declared
from ...results.description import Description
from ..framework import citations, inputs, rasters, shared, styles
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features, geometry_of
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Period, Preparing, Stacks
from .som_outputs import SOM_FILES, cluster_names, patterns_description, regions_style

_MOST = limits.SOM_UNITS


class CorrelationSom(Algorithm):
    TITLE, CITATION = "Correlation-map SOM", citations.SOM
    PURPOSE = (
        "Sorts the correlation maps of all cells with a self-organising map, and so divides the "
        "world into regions that share a teleconnection pattern. It works at the stack's own "
        "resolution, and can join maps with other variables and at several lags."
    )
    EXPLANATION = (
        "A self-organising map was trained on the point correlation map of every analysed cell (on "
        "a fine grid, of a weighted sample, after which all were assigned), "
        "using an embedding that keeps the weighted Euclidean distances between the maps exactly. "
        "Its units were clustered hierarchically, those with no hits joining the nearest that has "
        "some, and clusters are numbered by falling frequency. Patterns are weighted means of the "
        "correlation maps assigned. Gaps were filled by iterated EOF reconstruction. "
        "Any maps with further stacks or at several lags were joined, each with the same weight. "
        "For stability the map was trained and clustered again, on a thinned grid, with the dates "
        "resampled in blocks of two years. Remote correlations were tested without trend or "
        "seasonal cycle, allowing for memory and for the search over cells and regions."
    )

    INPUT = Common.INPUT
    TARGETS = p.rasters(
        "Further stacks to correlate with",
        "Other variables, on any grids, with the same time step. A base point's maps with them are "
        "joined to that with its own stack. REGION, MASK and EXTENT do not apply to them.",
        optional=True,
    ).advanced()
    NAMES = Stacks.NAMES.but("Short names for the further stacks, in order, with commas between.")
    CLUSTERS = p.whole(
        "Number of clusters", "How many patterns the units are grouped into.", 24, 1, _MOST
    )
    ROWS = p.whole(
        "Rows of units", "The height of the self-organising map.", 15, 1, _MOST
    ).advanced()
    COLUMNS = p.whole("Columns of units", "Its width.", 20, 1, _MOST).advanced()
    TOPOLOGY = p.choice(
        "Shape of the units", "Hexagons have six neighbours.", TOPOLOGIES
    ).advanced()
    NEIGHBOURHOOD = p.choice(
        "Neighbourhood", "How a unit's pull fades with distance.", NEIGHBOURHOODS
    ).advanced()
    INITIALISATION = p.choice(
        "Start",
        "linear spans the first two principal components; random draws maps by SEED.",
        INITIALISATIONS,
    ).advanced()
    LINKAGE = p.choice(
        "Clustering",
        "ward gives clusters of similar size; single tends to give one large one.",
        LINKAGES,
    ).advanced()
    METHOD = Common.METHOD
    LAG = shared.lags(
        "The maps at several are joined. At a positive lag, the base point comes first."
    ).advanced()
    ENGINE = p.choice(
        "Engine",
        "minisom trains one map at a time, for at most 500 steps a unit, and needs the MiniSom "
        "package.",
        ENGINES,
    ).advanced()
    EPOCHS = p.whole("Epochs", "Passes over the correlation maps.", 30, 1, 10_000).advanced()
    RESAMPLES = shared.resamples(
        "Refits on resampled years, which tell how stable each region is.", 30, 9999
    )
    SEED = Common.SEED.but("For the resampling, the random start and the minisom engine.")
    PREPARING = Preparing
    REGIONS = p.raster_output("Base regions", "Each base point's cluster, from 1.")
    REGION_POLYGONS = p.table_output(
        "Region outlines",
        "The regions as labelled polygons, with the summary's columns.",
        p.Source.TypeVectorPolygon,
    )
    PATTERNS = p.raster_output(
        "Cluster patterns",
        "A band for each cluster: its mean correlation map. Those of further stacks and lags go "
        "beside it, with the name and the lag added.",
    )
    STABILITY = p.raster_output(
        "Stability",
        "The percent of the refits in which each base point stays with its region.",
        on=False,
    )
    UNITS = p.raster_output(
        "Best matching units", "Each base point's unit, from 1, row by row.", on=False
    )
    UNIT_PATTERNS = p.raster_output(
        "Unit patterns", "A band for each unit; nodata if it has no hits.", on=False
    )
    SUMMARY = p.table_output(
        "Summary",
        "A row for each: cluster, hits, frequency_percent, quantisation_error, stability_percent "
        "(a region holds from 60), remote_r (its pattern's strongest r far from it), remote_p, "
        "trend_percent (from 50, the pattern is mostly a shared trend).",
    )
    UNIT_SUMMARY = p.table_output(
        "Unit summary",
        "A row for each: unit, row, column, cluster, hits, frequency_percent, quantisation_error.",
        on=False,
    )
    SOM = p.file_output(
        "SOM file",
        "For 'Compare with a SOM'. It takes 4 bytes for each unit at each cell, and up to 6 kB for "
        "each date. A SOM of several stacks or lags cannot be compared with.",
        SOM_FILES,
    )
    REPORT = Common.REPORT

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(
            QgsProcessingOutputMultipleLayers("ALL_PATTERNS", "Patterns of every stack and lag")
        )

    def perform(self, job: Job) -> None:
        lattice = Lattice(job[self.ROWS], job[self.COLUMNS], job[self.TOPOLOGY])
        kinds = (
            job[self.NEIGHBOURHOOD],
            job[self.INITIALISATION],
            job[self.LINKAGE],
            job[self.ENGINE],
        )
        chosen = SomSettings(lattice, job[self.CLUSTERS], *kinds, job[self.EPOCHS], job[self.SEED])
        field, progress, out = inputs.field(job, until=0.05), job.progress, job.outputs
        targets, lags = self._targets(job, field), list(dict.fromkeys(inputs.lags(job, self.LAG)))
        suffixes = [f"{one.name[:45]}_lag{lag}" for one in (field, *targets) for lag in lags]
        layers = {  # claimed now, so that a name in use is refused first
            output: [output, *(out.sibling(output, one) for one in distinct(suffixes)[1:])]
            for output in (self.PATTERNS, self.UNIT_PATTERNS)
        }
        som = correlation_som(
            field, chosen, job[self.METHOD], lags, progress.part(0.05, 0.5), targets
        )
        warn_of_months(som, job[Period.MONTHS], progress)
        patterns = som.maps.draw(som.cluster_means, progress.part(0.5, 0.52))
        tests = job[self.RESAMPLES], out.wants(self.STABILITY)
        held, links = assess_regions(som, patterns, *tests, progress.part(0.52, 0.72))
        trend_percent = pattern_trend_percent(som, patterns, progress.still())
        description = patterns_description(held, trend_percent)
        if job[self.RESAMPLES]:
            out.declare_test(declared.STABILITY_TEST)
        for part in som.maps.parts:
            out.tracing.analysed(part.series.field)
        if path := out.claim_sidecar(self.REGIONS, self.PATTERNS, self.UNITS):
            sidecar.save_som(path, out.run, som, held.percent, progress.part(0.72, 0.76))
        if out.wants(self.SOM):
            recipe = Recipe.of(field, job[Period.MONTHS], job[self.METHOD], lags[0])
            save_som(out.file(self.SOM), som, patterns, recipe, progress.part(0.76, 0.8))
        self._write_rasters(job, field, som, held, description)
        _write_patterns(
            job, som, description, patterns, layers[self.PATTERNS], layers[self.UNIT_PATTERNS]
        )
        self._write_tables(job, field, som, held, links, trend_percent)
        if out.wants(self.REPORT):
            from ...reports.som import som_report

            with report(job, field.name, 0.85) as page:
                members = [part.series for part in som.maps.parts]
                atlases = [atlas(one.field.grid, one.cells) for one in members]
                som_report(page, som, patterns, held, links, trend_percent, atlases)

    def _targets(self, job: Job, field: Field) -> list[Field]:
        sources = inputs.named_sources(job, self.TARGETS)
        others = [one for one in sources if replace(one, name=field.name) != job[self.INPUT]]
        if len(others) < len(sources):
            job.progress.log(f"{field.name} is in TARGETS too, and counts once.")
        names = distinct((one.name for one in others), [field.name])
        stacks = (inputs.stack(job, replace(one, name=name)) for one, name in zip(others, names))
        return [inputs.field(job, stack, until=0.05, masked=False) for stack in stacks]

    def _write_rasters(
        self, job: Job, field: Field, som: Som, held: Stability, description: Description
    ) -> None:
        found, grid, cells, of = som.assignment, field.grid, som.maps.base.cells, f"of {field.name}"
        raster = Raster(
            f"SOM regions {of}",
            regions_style(found.count, description.captions),
            ["cluster"],
            "",
            np.int16,
            3,
            description=replace(declared.SOM_REGIONS, note=description.note),
        )
        rasters.maps(job, self.REGIONS, raster, grid, [found.clusters + 1], cells)
        raster = Raster(
            f"SOM stability {of}",
            looks.sequential((0, 100)),
            ["stability"],
            "%",
            description=declared.SOM_STABILITY,
        )
        rasters.maps(job, self.STABILITY, raster, grid, [held.cell_percent], cells)
        units = _unit_names(found.lattice)
        shades = map(colours.category, found.unit_clusters.tolist())
        style = looks.classes(list(zip(range(1, len(units) + 1), shades, units)))
        raster = Raster(
            f"SOM units {of}", style, ["unit"], dtype=np.int16, description=declared.SOM_UNITS
        )
        rasters.maps(job, self.UNITS, raster, grid, [found.units + 1], cells)

    def _write_tables(
        self,
        job: Job,
        field: Field,
        som: Som,
        held: Stability,
        links: RemoteLinks,
        trend_percent: np.ndarray,
    ) -> None:
        out, found, summary = job.outputs, som.assignment, som.summary()
        summary.update(stability_percent=held.percent, remote_r=links.r, remote_p=links.p)
        summary["trend_percent"] = trend_percent
        out.table(self.SUMMARY, Features(summary), f"SOM summary of {field.name}")
        out.table(
            self.UNIT_SUMMARY, Features(som.unit_summary()), f"SOM unit summary of {field.name}"
        )
        if out.wants(self.REGION_POLYGONS):
            classes, hit = np.zeros(field.grid.size, np.int32), np.flatnonzero(found.hits)
            classes[som.maps.base.cells] = found.clusters + 1
            shapes = class_polygons(field.grid, classes, found.count)
            columns = {name: values[hit] for name, values in summary.items()}
            outlines = [geometry_of(shapes[cluster]) for cluster in hit]
            regions = Features(columns, outlines, "MultiPolygon", field.grid.crs)
            qml = styles.vector_qml(styles.regions_renderer((hit + 1).tolist()), out.run, "cluster")
            out.table(self.REGION_POLYGONS, regions, f"SOM region outlines of {field.name}", qml)


def _unit_names(lattice: Lattice) -> list[str]:
    return [f"Unit {unit + 1}" for unit in range(lattice.units)]


def _write_patterns(
    job: Job,
    som: Som,
    description: Description,
    patterns: np.ndarray,
    of_clusters: list[p.Output],
    of_units: list[p.Output],
) -> None:
    """Each part of the maps has an output in either list."""
    maps, found, style = som.maps, som.assignment, looks.diverging(1)
    for number, (part, clusters, units) in enumerate(zip(maps.parts, of_clusters, of_units)):
        field = part.series.field
        of = f"in {part.label}" if maps.is_joined else f"of {field.name}"
        raster = Raster(
            f"SOM patterns {of}",
            style,
            cluster_names(found.count),
            height=1 if number else 2,
            description=description,
        )
        rasters.maps(job, clusters, raster, field.grid, patterns[:, part.span], part.series.cells)
        progress = job.progress.part(0.8, 0.85).share(number, len(maps.parts))
        raster = Raster(
            f"SOM unit patterns {of}",
            style,
            _unit_names(found.lattice),
            description=declared.SOM_PATTERNS,
        )
        rasters.blocks(
            job,
            units,
            raster,
            field.grid,
            maps.for_part(part).draw_chunks(som.unit_means, progress),
        )
    if paths := job.outputs.paths(*of_clusters):
        job.outputs.results["ALL_PATTERNS"] = paths

"""The algorithm 'Correlation-map SOM'."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from qgis.core import QgsProcessingOutputMultipleLayers

from ...core.field import Field
from ...core.methods.som.distant_links import RemoteLinks
from ...core.methods.som.file import Recipe, save_som
from ...core.methods.som.lattice import Lattice
from ...core.methods.som.maps import Part
from ...core.methods.som.organise import Som, SomSettings, correlation_som
from ...core.methods.som.region_tests import assess_regions, warn_of_months
from ...core.methods.som.stability import Stability
from ...core.methods.som.trends import pattern_trend_percent
from ...core.names import distinct
from ...core.time.wording import lag_words
from ...gis.geometry.outlines import class_polygons
from ...results import colours, looks, sidecar
from ...results.declared import patterns as declared
from ...results.declared.options import SomOptions
from ...results.description import Description, Pairing
from ..framework import citations, inputs, rasters, shared, styles
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features, geometry_of
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Period, Preparing, Stacks
from .som_outputs import SOM_FILES, assess_som, category_legend, cluster_names, patterns_description

_LONGEST_NAME = 45  # characters of a stack's name that go into the name of a further file


class CorrelationSom(Algorithm):
    """Regions whose cells have similar correlation maps. `core.methods.som` has the method."""

    TITLE = "Correlation-map SOM"
    CITATION = citations.SOM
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
        "resampled in blocks of up to two years. Remote correlations were tested without the "
        "seasonal cycle and any trend, curve or step, allowing for autocorrelation and for the "
        "search over cells and regions."
    )

    INPUT = Common.INPUT
    TARGETS = p.rasters(
        "Further stacks to correlate with",
        "Other variables, on any grids, with the same time step. A base point's maps with them are "
        "joined to that with its own stack. REGION, MASK and EXTENT do not apply to them.",
        optional=True,
    ).advanced()
    NAMES = Stacks.NAMES.but("Short names for the further stacks, in order, with commas between.")
    CLUSTERS = p.from_option(SomOptions.CLUSTERS)
    ROWS = p.from_option(SomOptions.ROWS).advanced()
    COLUMNS = p.from_option(SomOptions.COLUMNS).advanced()
    TOPOLOGY = p.from_option(SomOptions.TOPOLOGY).advanced()
    NEIGHBOURHOOD = p.from_option(SomOptions.NEIGHBOURHOOD).advanced()
    INITIALISATION = p.from_option(SomOptions.INITIALISATION).advanced()
    LINKAGE = p.from_option(SomOptions.LINKAGE).advanced()
    METHOD = Common.METHOD
    LAG = shared.lags(
        "The maps at several are joined. At a positive lag, the base point comes first."
    ).advanced()
    ENGINE = p.from_option(SomOptions.ENGINE).advanced()
    EPOCHS = p.from_option(SomOptions.EPOCHS).advanced()
    RESAMPLES = p.from_option(SomOptions.RESAMPLES).advanced()
    SEED = p.from_option(SomOptions.SEED).advanced()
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
        """Add the list of every stack's and lag's patterns to the declared outputs."""
        super().initAlgorithm(configuration)
        self.addOutput(
            QgsProcessingOutputMultipleLayers("ALL_PATTERNS", "Patterns of every stack and lag")
        )

    def perform(self, job: Job) -> None:
        """Train and cluster the map, test its regions, and write the outputs."""
        progress = job.progress
        outputs = job.outputs
        settings = self._settings(job)
        field = inputs.field(job, until=0.05)
        targets = self._targets(job, field)
        lags = list(dict.fromkeys(inputs.lags(job, self.LAG)))  # each once, in the order given
        # These are claimed before the training, so that a name in use is refused first.
        cluster_outputs = _part_outputs(job, self.PATTERNS, [field, *targets], lags)
        unit_outputs = _part_outputs(job, self.UNIT_PATTERNS, [field, *targets], lags)

        method = job[self.METHOD]
        som = correlation_som(field, settings, method, lags, progress.part(0.05, 0.5), targets)
        warn_of_months(som, job[Period.MONTHS], progress)
        patterns = som.maps.draw(som.cluster_means, progress.part(0.5, 0.52))
        stability, links = assess_regions(
            som,
            patterns,
            job[self.RESAMPLES],
            outputs.wants(self.STABILITY),
            progress.part(0.52, 0.72),
        )
        trend_percent = pattern_trend_percent(som, patterns, progress.still())
        description = patterns_description(stability, trend_percent)
        assess_som(job, stability, links, trend_percent, job[self.RESAMPLES])
        for part in som.maps.parts:
            outputs.tracing.analysed(part.series.field)

        self._save_som(job, field, som, patterns, stability, lags[0])
        self._write_regions(job, field, som, description)
        self._write_stability(job, field, som, stability)
        self._write_units(job, field, som)
        _write_patterns(job, som, description, patterns, cluster_outputs, unit_outputs)
        self._write_tables(job, field, som, _summary(som, stability, links, trend_percent))
        if outputs.wants(self.REPORT):
            from ...reports.som import som_report

            with report(job, job.outputs.subjects.of(field), 0.85) as page:
                members = [part.series for part in som.maps.parts]
                atlases = [atlas(series.field.grid, series.cells) for series in members]
                som_report(page, som, patterns, stability, links, trend_percent, atlases)

    def _settings(self, job: Job) -> SomSettings:
        return SomSettings(
            lattice=Lattice(job[self.ROWS], job[self.COLUMNS], job[self.TOPOLOGY]),
            clusters=job[self.CLUSTERS],
            neighbourhood=job[self.NEIGHBOURHOOD],
            initialisation=job[self.INITIALISATION],
            linkage=job[self.LINKAGE],
            engine=job[self.ENGINE],
            epochs=job[self.EPOCHS],
            seed=job[self.SEED],
        )

    def _targets(self, job: Job, field: Field) -> list[Field]:
        """Prepare the further stacks, under distinct names, leaving out any that is INPUT again."""
        sources = inputs.named_sources(job, self.TARGETS)
        others = [
            source for source in sources if replace(source, name=field.name) != job[self.INPUT]
        ]
        if len(others) < len(sources):
            job.progress.log(f"{field.name} is in TARGETS too, and counts once.")
        names = distinct((source.name for source in others), [field.name])
        targets = []
        for source, name in zip(others, names):
            stack = inputs.stack(job, replace(source, name=name))
            targets.append(inputs.field(job, stack, until=0.05, masked=False))
        return targets

    def _save_som(
        self, job: Job, field: Field, som: Som, patterns: np.ndarray, stability: Stability, lag: int
    ) -> None:
        """Write the sidecar that the explorer reads, and any file for 'Compare with a SOM'."""
        outputs = job.outputs
        sidecar_path = outputs.claim_sidecar(self.REGIONS, self.PATTERNS, self.UNITS)
        if sidecar_path:
            progress = job.progress.part(0.72, 0.76)
            sidecar.save_som(sidecar_path, outputs.run, som, stability.percent, progress)
        if outputs.wants(self.SOM):
            recipe = Recipe.of(field, job[Period.MONTHS], job[self.METHOD], lag)
            save_som(outputs.file(self.SOM), som, patterns, recipe, job.progress.part(0.76, 0.8))

    def _write_regions(self, job: Job, field: Field, som: Som, description: Description) -> None:
        """Map each base point's cluster, with the captions and the note of the patterns."""
        raster = Raster(
            f"SOM regions of {job.outputs.subjects.of(field)}",
            looks.classes(category_legend(description.captions)),
            ["cluster"],
            dtype=np.int16,
            height=3,
            description=replace(declared.SOM_REGIONS, note=description.note),
        )
        clusters = som.assignment.clusters + 1
        rasters.maps(job, self.REGIONS, raster, field.grid, [clusters], som.maps.base.cells)

    def _write_stability(self, job: Job, field: Field, som: Som, stability: Stability) -> None:
        raster = Raster(
            f"SOM stability of {job.outputs.subjects.of(field)}",
            looks.sequential((0, 100)),
            ["stability"],
            "%",
            description=declared.SOM_STABILITY,
        )
        cells = som.maps.base.cells
        rasters.maps(job, self.STABILITY, raster, field.grid, [stability.cell_percent], cells)

    def _write_units(self, job: Job, field: Field, som: Som) -> None:
        """Map each base point's best matching unit, in the colour of that unit's cluster."""
        assignment = som.assignment
        names = _unit_names(assignment.lattice)
        legend = []
        for unit, cluster in enumerate(assignment.unit_clusters.tolist()):
            legend.append((unit + 1, colours.category(cluster), names[unit]))
        raster = Raster(
            f"SOM units of {job.outputs.subjects.of(field)}",
            looks.classes(legend),
            ["unit"],
            dtype=np.int16,
            description=declared.SOM_UNITS,
        )
        units = assignment.units + 1
        rasters.maps(job, self.UNITS, raster, field.grid, [units], som.maps.base.cells)

    def _write_tables(
        self, job: Job, field: Field, som: Som, summary: Mapping[str, np.ndarray]
    ) -> None:
        outputs = job.outputs
        outputs.table(
            self.SUMMARY, Features(summary), f"SOM summary of {job.outputs.subjects.of(field)}"
        )
        unit_summary = Features(som.unit_summary())
        outputs.table(
            self.UNIT_SUMMARY, unit_summary, f"SOM unit summary of {job.outputs.subjects.of(field)}"
        )
        if outputs.wants(self.REGION_POLYGONS):
            self._write_outlines(job, field, som, summary)

    def _write_outlines(
        self, job: Job, field: Field, som: Som, summary: Mapping[str, np.ndarray]
    ) -> None:
        """Write a polygon, with its row of the summary, for each cluster that has base points."""
        assignment = som.assignment
        grid = field.grid
        classes = np.zeros(grid.size, np.int32)
        classes[som.maps.base.cells] = assignment.clusters + 1
        shapes = class_polygons(grid, classes, assignment.count)

        occupied = np.flatnonzero(assignment.hits)
        columns = {name: values[occupied] for name, values in summary.items()}
        outlines = [geometry_of(shapes[cluster]) for cluster in occupied]
        regions = Features(columns, outlines, "MultiPolygon", grid.crs)
        renderer = styles.regions_renderer((occupied + 1).tolist())
        qml = styles.vector_qml(renderer, job.outputs.run, "cluster")
        title = f"SOM region outlines of {job.outputs.subjects.of(field)}"
        job.outputs.table(self.REGION_POLYGONS, regions, title, qml)


def _part_outputs(
    job: Job, output: p.Output, fields: Sequence[Field], lags: Sequence[int]
) -> list[p.Output]:
    """Return an output for each field and lag: the chosen file, and then files beside it."""
    suffixes = []
    for field in fields:
        for lag in lags:
            suffixes.append(f"{field.name[:_LONGEST_NAME]}_lag{lag}")
    siblings = [job.outputs.sibling(output, suffix) for suffix in distinct(suffixes)[1:]]
    return [output, *siblings]


def _summary(
    som: Som, stability: Stability, links: RemoteLinks, trend_percent: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the columns of SUMMARY, with a row for each cluster."""
    return {
        **som.summary(),
        "stability_percent": stability.percent,
        "remote_r": links.r,
        "remote_p": links.p,
        "trend_percent": trend_percent,
    }


def _unit_names(lattice: Lattice) -> list[str]:
    return [f"Unit {unit + 1}" for unit in range(lattice.units)]


def _pairing(part: Part, band_names: Sequence[str]) -> Pairing:
    """Say by how long the base region comes before a part's patterns, if it does."""
    if not part.lag:
        return Pairing()
    pairing = Pairing.of_lags(band_names, [part.lag], part.series.timeline.step.name)
    return replace(pairing, series="the base region")


def _write_patterns(
    job: Job,
    som: Som,
    description: Description,
    patterns: np.ndarray,
    cluster_outputs: Sequence[p.Output],
    unit_outputs: Sequence[p.Output],
) -> None:
    """Write the mean correlation maps of the clusters and of the units.

    patterns: those of the clusters, (clusters, cells of all parts). A part is one field at one
        lag, and has an output in either list.
    """
    maps = som.maps
    style = looks.diverging(1)
    for number, part in enumerate(maps.parts):
        field = part.series.field
        subject = f"of {job.outputs.subjects.of(field)}"
        if maps.is_joined:
            when = lag_words(-part.lag, part.series.timeline.step.name) or "at the same time"
            subject = f"in {job.outputs.subjects.of(field)} {when}"
        names = cluster_names(som.assignment.count)
        raster = Raster(
            f"SOM patterns {subject}",
            style,
            names,
            height=2 if number == 0 else 1,
            description=replace(description, pairing=_pairing(part, names)),
        )
        bands = patterns[:, part.span]
        rasters.maps(job, cluster_outputs[number], raster, field.grid, bands, part.series.cells)

        names = _unit_names(som.assignment.lattice)
        raster = Raster(
            f"SOM unit patterns {subject}",
            style,
            names,
            description=replace(declared.SOM_PATTERNS, pairing=_pairing(part, names)),
        )
        progress = job.progress.part(0.8, 0.85).share(number, len(maps.parts))
        blocks = maps.for_part(part).draw_chunks(som.unit_means, progress)
        rasters.blocks(job, unit_outputs[number], raster, field.grid, blocks)
    paths = job.outputs.paths(*cluster_outputs)
    if paths:
        job.outputs.results["ALL_PATTERNS"] = paths

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...core.runtime import limits
from ...core.som import comparison
from ...core.som.comparison import Comparison, compare
from ...core.som.file import load_som
from ...core.som.organise import reserve_matrices
from ...gis.geometry.grid import Grid
from ...gis.like_som import maps_like, reference_grid
from ...gis.write.writer import RasterPlan, spread
from ...reports import colours
from ..framework import citations, styles
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from .som_outputs import cluster_names, regions_style

_CELL_BYTES = 32  # a SOM file can name a far larger grid than it holds cells of


class SomCompare(Algorithm):
    ID, TITLE, GROUP = "somcompare", "Compare with a SOM", "som"
    CITATION = citations.SOM
    SUMMARY = (
        "Measures how well models, or other periods, reproduce the teleconnections of a saved SOM. "
        "The stacks may have any grid, calendar and period."
    )
    METHOD = (
        "Each stack was regridded to the reference grid and prepared as the reference was. Its "
        "correlation maps were assigned to the stored prototypes, over the cells that both have, "
        "and "
        "all measures are over those cells, with the reference's weights. Agreement and outside "
        "are "
        "the stack's base points inside and outside a cluster's reference region, each divided by "
        "that region."
    )

    def parameters(self) -> list[p.Parameter]:
        each = "A band for each stack and cluster"
        return [
            p.path("SOM", "SOM file", "From 'Correlation-map SOM', on the reference data."),
            *common.stacks("The stacks to compare with the reference."),
            *common.dating(),
            *common.area(weights=False),
            p.raster_output(
                "REGIONS", "Base regions", "A band for each stack: each base point's cluster."
            ),
            p.raster_output("PATTERNS", "Cluster patterns", f"{each}: the mean correlation map."),
            p.raster_output(
                "DIFFERENCES", "Pattern differences", f"{each}: its pattern less the reference's."
            ),
            p.raster_output(
                "AGREEMENT",
                "Agreement",
                f"{each}: 1 the same, 2 missing, 3 extra, 0 in neither region.",
            ),
            p.table_output(
                "SUMMARY",
                "Summary",
                "A row for each: dataset, cluster, frequency_percent, frequency_change_percent, "
                "rmse, agreement, outside, hits.",
            ),
            p.report_output(),
        ]

    def perform(self, job: Job) -> None:
        saved, sources = load_som(job["SOM"]), common.named_inputs(job)
        recipe, grid = saved.recipe, reference_grid(saved)
        limits.enforce(
            len(sources) * saved.assignment.count,
            limits.DATES,
            "bands",
            "Compare fewer stacks at once.",
        )
        job.progress.log(
            f"Reference: {recipe.name}, {recipe.period}. Preparation: {recipe.preprocess}"
            f"{', detrended' if recipe.detrend else ''}; months: {recipe.months or 'all'}; "
            f"{recipe.method} correlation at lag {recipe.lag}."
        )
        what = f"the reference's grid of {grid.size:,} cells"
        job.workspace.require(_CELL_BYTES * grid.size, what, "use a coarser reference")
        stacks = [job.stack(source) for source in sources]
        dates = max(len(stack.timeline) for stack in stacks)
        reserve_matrices(job.workspace, dates, saved.assignment.lattice.units, trained=False)
        keep, results = common.chosen_area(job).keep(grid, recipe.name, job.progress), []
        for number, (source, stack) in enumerate(zip(sources, stacks)):
            progress = job.progress.part(0, 0.6).share(number, len(sources))
            maps = maps_like(saved, stack, keep, job.workspace, progress.part(0, 0.5))
            results.append(compare(saved, maps, source.name, progress.part(0.5, 1)))
            if len(lacking := np.flatnonzero(results[-1].other.hits == 0) + 1):
                job.progress.log(
                    f"{source.name} has no hits in cluster {', '.join(map(str, lacking))}."
                )
        _write_rasters(job, grid, results, recipe.name)
        job.outputs.table("SUMMARY", Features(_summary(results)), f"Comparison with {recipe.name}")
        if job.outputs.wants("REPORT"):
            from ...reports.som_comparison import comparison_report

            with job.report(recipe.name, 0.65) as page:
                comparison_report(
                    page, recipe.name, results, [job.atlas(grid, r.cells) for r in results]
                )


def _write_rasters(job: Job, grid: Grid, results: Sequence[Comparison], reference: str) -> None:
    count, against = results[0].other.count, f"against {reference}"
    names = [f"{result.name}: {name}" for result in results for name in cluster_names(count)]

    def each(
        draw: Callable[[Comparison, int], np.ndarray], clusters: int = count
    ) -> Iterator[np.ndarray]:
        return (
            spread(draw(r, cluster), r.cells, grid.size)
            for r in results
            for cluster in range(clusters)
        )

    plan, out = RasterPlan(grid, [result.name for result in results], dtype=np.int16), job.outputs
    regions = each(lambda result, _: result.other.clusters + 1, 1)
    out.maps("REGIONS", plan, regions, None, regions_style(count), f"Regions {against}", 3)
    plan = RasterPlan(grid, names)
    out.maps(
        "PATTERNS", plan, each(Comparison.pattern), None, styles.diverging(1), f"Patterns {against}"
    )
    out.maps(
        "DIFFERENCES",
        plan,
        each(Comparison.difference),
        None,
        styles.diverging(0.5),
        f"Differences {against}",
        2,
    )
    states = [
        (0, styles.CLEAR, "neither"),
        (comparison.SAME, colours.SAME, "same"),
        (comparison.MISSING, colours.MISSING, "missing"),
        (comparison.EXTRA, colours.EXTRA, "extra"),
    ]
    plan = RasterPlan(grid, names, dtype=np.int16)
    out.maps(
        "AGREEMENT",
        plan,
        each(Comparison.agreement_map),
        None,
        styles.classes(states),
        f"Agreement {against}",
        0,
    )


def _summary(results: Sequence[Comparison]) -> dict[str, Any]:
    count = results[0].other.count
    measures = ("frequency_change_percent", "rmse", "agreement", "outside")
    return {
        "dataset": [result.name for result in results for _ in range(count)],
        "cluster": np.tile(np.arange(1, count + 1), len(results)),
        "frequency_percent": np.concatenate([result.other.frequency_percent for result in results]),
        **{
            name: np.concatenate([getattr(result, name) for result in results]) for name in measures
        },
        "hits": np.concatenate([result.other.hits for result in results]),
    }

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import listing
from ...core.methods.som import comparison
from ...core.methods.som.comparison import Comparison, compare, maps_like
from ...core.methods.som.file import SavedSom, load_som
from ...core.methods.som.groups import Groups
from ...core.methods.som.organise import reserve_matrices
from ...core.methods.som.permutation_test import against_chance, working_bytes
from ...core.runtime import limits
from ...gis.geometry.grid import Grid
from ...gis.read.regrid import regridded
from ...gis.read.stack import Stack
from ...gis.write.writer import spread_over_grid
from ...results import colours, looks
from ...results.declared import patterns as declared
from ..framework import citations, inputs, rasters, shared
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Dating, Region, Stacks
from .som_outputs import cluster_names, regions_style

_CELL_BYTES = 32  # a SOM file can name a far larger grid than it holds cells of
_EACH = "A band for each stack and cluster"
_STATES = [
    (0, looks.CLEAR, "neither"),
    (comparison.SAME, colours.SAME, "same"),
    (comparison.MISSING, colours.MISSING, "missing"),
    (comparison.EXTRA, colours.EXTRA, "extra"),
]


class SomCompare(Algorithm):
    TITLE, CITATION = "Compare with a SOM", citations.SOM
    PURPOSE = (
        "Measures how well models, or other periods, reproduce the teleconnections of a saved SOM. "
        "The stacks may have any grid, calendar and period."
    )
    EXPLANATION = (
        "Each stack was regridded to the reference grid and prepared as the reference was. Its "
        "correlation maps were assigned to the stored prototypes, over the cells that both have, "
        "and all measures are over those cells, with the reference's weights. Agreement and "
        "outside are the stack's base points inside and outside a cluster's reference region, each "
        "divided by that region. For the tests, each record lost its trend (a parabola, and any "
        "abrupt step) and was cut into blocks of two years, which were pooled and dealt out again "
        "in the same numbers, sharing as much weather as the real records do. A region's p is for "
        "the RMSE between the two detrended mean correlation maps of its cells, and allows for the "
        "number of regions. The frequencies keep any trend, so each record got its own trend back "
        "for their range, and for the p of an empty cluster."
    )

    SOM = p.path("SOM file", "From 'Correlation-map SOM', on the reference data.")
    STACKS, DATING, REGION = Stacks, Dating, Region
    INPUTS = Stacks.INPUTS.but("The stacks to compare with the reference.")
    GROUPS = p.text(
        "Groups of clusters",
        "Names for the teleconnections in the SOM's report, as ENSO=3,7; NAO=5,10. Each group is "
        "also measured and tested as a whole.",
    )
    RESAMPLES = shared.resamples(
        "How often the years of the reference and a stack are dealt out again.", 199, 9999
    )
    SEED = Common.SEED.but("For the resampling.")
    REGIONS = p.raster_output("Base regions", "A band for each stack: each base point's cluster.")
    PATTERNS = p.raster_output("Cluster patterns", f"{_EACH}: the mean correlation map.")
    DIFFERENCES = p.raster_output(
        "Pattern differences", f"{_EACH}: its pattern less the reference's."
    )
    AGREEMENT = p.raster_output(
        "Agreement", f"{_EACH}: 1 the same, 2 missing, 3 extra, 0 in neither region."
    )
    SUMMARY = p.table_output(
        "Summary",
        "A row for each: dataset, cluster, frequency_percent, frequency_change_percent, rmse, "
        "agreement, outside, hits, chance_low and chance_high (the range of the change in "
        "frequency that chance and the records' trends give), p, detrended_rmse (of the region's "
        "mean correlation map, which p tests), and empty_p (of a cluster with no hits).",
    )
    GROUP_SUMMARY = p.table_output(
        "Group summary",
        "With GROUPS, a row for each: dataset, group, clusters, reference_percent, and the "
        "summary's measures.",
    )
    GROUP_REGIONS = p.raster_output(
        "Group regions",
        "With GROUPS, a band for the reference and for each stack: each base point's group, from "
        "1, or 0 for none.",
        on=False,
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        saved, sources = load_som(job[self.SOM]), inputs.named_sources(job)
        recipe, grid, bands = (
            saved.recipe,
            Grid(**saved.recipe.grid),
            len(sources) * saved.assignment.count,
        )
        groups = Groups.parse(job[self.GROUPS], saved.assignment.count)
        if not groups and job.outputs.wants(self.GROUP_REGIONS):
            job.progress.warn("GROUPS is empty, so GROUP_REGIONS is not written.")
        limits.enforce(bands, limits.DATES, "bands", "Compare fewer stacks at once.")
        job.progress.log(
            f"Reference: {recipe.name}, {recipe.period}. Preparation: {recipe.preprocess}"
            f"{', detrended' if recipe.detrend else ''}; "
            f"season: {recipe.season or 'none'}; months: {recipe.months or 'all'}; "
            f"{recipe.method} correlation at lag {recipe.lag}."
        )
        what = f"the reference's grid of {grid.size:,} cells"
        job.workspace.require(_CELL_BYTES * grid.size, what, "use a coarser reference")
        saved, stacks = _told_apart(saved, [inputs.stack(job, source) for source in sources])
        recipe = saved.recipe
        dates = max(len(stack.timeline) for stack in stacks)
        units, resamples = saved.assignment.lattice.units, job[self.RESAMPLES]
        for_test = working_bytes(saved, dates) if resamples else 0
        reserve_matrices(job.workspace, dates, units, trained=False, temporary_bytes=for_test)
        keep, results = inputs.chosen_cells(job, grid, recipe.name), []
        for number, stack in enumerate(stacks):
            progress = job.progress.part(0, 0.6).share(number, len(stacks))
            stack = regridded(stack, grid, "auto", progress)
            maps = maps_like(saved, stack, keep, job.workspace, progress.part(0, 0.3))
            job.outputs.tracing.analysed(maps.base.field, stacks[number], "auto")
            result = compare(saved, maps, stack.name, progress.part(0.3, 0.5))
            chance = against_chance(
                saved, maps, resamples, job[self.SEED], progress.part(0.5, 1), groups, result.empty
            )
            results.append(replace(result, chance=chance))
            if lacking := listing(np.flatnonzero(result.empty) + 1, 10_000):
                progress.log(f"{stack.name} has no hits in cluster {lacking}.")
            if not isinstance(chance, str):
                progress.log(f"{stack.name} against chance: p = {chance.overall_p:.2g}.")
            elif resamples:
                progress.warn(f"{stack.name} can't be tested against chance: {chance}.")
        against = f"against {recipe.name}"
        if months := recipe.season or recipe.months:
            against += f", {months}"
        self._write_rasters(job, grid, results, against)
        job.outputs.table(
            self.SUMMARY, Features(_summary(results)), f"Comparison with {recipe.name}"
        )
        if groups:
            self._write_groups(job, grid, results, groups)
        if job.outputs.wants(self.REPORT):
            from ...reports.som_comparison import comparison_report

            with report(
                job, f"{listing([one.name for one in results], 3)} {against}", 0.65
            ) as page:
                comparison_report(
                    page, recipe.name, results, [atlas(grid, r.cells) for r in results], groups
                )

    def _write_rasters(
        self, job: Job, grid: Grid, results: Sequence[Comparison], against: str
    ) -> None:
        count, stacks = results[0].other.count, [result.name for result in results]
        if job[self.RESAMPLES]:
            job.outputs.declare_test(declared.COMPARISON_TEST)
        description = replace(declared.COMPARED_REGIONS, stacks=list(range(len(stacks))))
        raster = Raster(
            f"Regions {against}",
            regions_style(count),
            stacks,
            "",
            np.int16,
            3,
            description=description,
        )
        regions = (spread_over_grid(r.other.clusters + 1, r.cells, grid.size) for r in results)
        rasters.maps(job, self.REGIONS, raster, grid, regions)
        names = [f"{stack}: {name}" for stack in stacks for name in cluster_names(count)]
        band_stacks = np.repeat(np.arange(len(stacks)), count).tolist()
        descriptions = {
            self.PATTERNS: declared.COMPARED_PATTERNS,
            self.DIFFERENCES: declared.COMPARED_DIFFERENCES,
            self.AGREEMENT: declared.COMPARED_AGREEMENT,
        }
        for output, draw, style, dtype, height in (
            (self.PATTERNS, Comparison.pattern, looks.diverging(1), np.float32, 1),
            (
                self.DIFFERENCES,
                Comparison.difference,
                looks.diverging(0.5, neutral=True),
                np.float32,
                2,
            ),
            (self.AGREEMENT, Comparison.agreement_map, looks.classes(_STATES), np.int16, 0),
        ):
            maps = (
                spread_over_grid(draw(r, n), r.cells, grid.size)
                for r in results
                for n in range(count)
            )
            description = replace(descriptions[output], stacks=band_stacks)
            raster = Raster(
                f"{output.name.title()} {against}",
                style,
                names,
                "",
                dtype,
                height,
                description=description,
            )
            rasters.maps(job, output, raster, grid, maps)

    def _write_groups(
        self, job: Job, grid: Grid, results: Sequence[Comparison], groups: Groups
    ) -> None:
        saved, rows = results[0].saved, [result.group_summary(groups) for result in results]
        columns = {
            "dataset": [result.name for result in results for _ in groups.names],
            "group": groups.names * len(results),
            "clusters": groups.cluster_lists * len(results),
            **{name: np.concatenate([own[name] for own in rows]) for name in rows[0]},
        }
        reference = saved.recipe.name
        job.outputs.table(self.GROUP_SUMMARY, Features(columns), f"Groups against {reference}")
        key = [(n + 1, colours.category(n), name) for n, name in enumerate(groups.names)]
        style = looks.classes([(0, looks.CLEAR, "no group"), *key])
        bands = [reference, *(result.name for result in results)]
        band_stacks = list(range(-1, len(results)))  # the reference has none
        description = replace(declared.COMPARED_GROUPS, stacks=band_stacks)
        raster = Raster(
            f"Group regions against {reference}",
            style,
            bands,
            "",
            np.int16,
            4,
            description=description,
        )
        found = [(saved.assignment, saved.cells), *((r.other, r.cells) for r in results)]
        maps = (
            spread_over_grid(groups.cluster_groups[one.clusters] + 1, at, grid.size)
            for one, at in found
        )
        rasters.maps(job, self.GROUP_REGIONS, raster, grid, maps)


def _summary(results: Sequence[Comparison]) -> dict[str, Any]:
    count = results[0].other.count
    measures = ("frequency_change_percent", "rmse", "agreement", "outside")
    tests = [result.chance_summary() for result in results]
    return {
        "dataset": [result.name for result in results for _ in range(count)],
        "cluster": np.tile(np.arange(1, count + 1), len(results)),
        "frequency_percent": np.concatenate([result.other.frequency_percent for result in results]),
        **{
            name: np.concatenate([getattr(result, name) for result in results]) for name in measures
        },
        "hits": np.concatenate([result.other.hits for result in results]),
        **{name: np.concatenate([test[name] for test in tests]) for name in tests[0]},
    }


def _told_apart(saved: SavedSom, stacks: list[Stack]) -> tuple[SavedSom, list[Stack]]:
    """Two periods of the same data get their years in their names."""

    def dated(name: str, period: str) -> str:
        years = re.findall(r"(\d+)-\d\d-\d\d", period)[:2]
        return f"{name} {'–'.join(years)}".strip()

    name, period = saved.recipe.name, saved.recipe.period
    periods = [one.timeline.describe() for one in stacks]
    clashes = [
        one.name == name and dated(name, own) != dated(name, period)
        for one, own in zip(stacks, periods)
    ]
    if not any(clashes):
        return saved, stacks
    return replace(saved, recipe=replace(saved.recipe, name=dated(name, period))), [
        replace(one, name=dated(name, own)) if clash else one
        for one, own, clash in zip(stacks, periods, clashes)
    ]

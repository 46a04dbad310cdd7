"""The algorithm 'Compare with a SOM'."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ...core.errors import listing
from ...core.methods.som import comparison
from ...core.methods.som.comparison import Comparison, compare, maps_like
from ...core.methods.som.file import Recipe, SavedSom, load_som
from ...core.methods.som.groups import Groups
from ...core.methods.som.organise import reserve_matrices
from ...core.methods.som.permutation_test import against_chance, working_bytes
from ...core.runtime import limits
from ...core.runtime.progress import Progress, SideNote
from ...core.units.numbers import p_words
from ...gis.geometry.grid import Grid
from ...gis.read.regrid import regridded
from ...gis.read.stack import Stack
from ...gis.write.writer import spread_over_grid
from ...results import colours, looks
from ...results.declared import patterns as declared
from ...results.description import DatesUsed, Pairing
from ..framework import citations, inputs, rasters, shared
from ..framework import parameters as p
from ..framework.assessment import NO_RESAMPLES
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.marks import class_numbers
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Dating, Region, Stacks
from .comparison_tables import group_summary_columns, summary_columns
from .som_outputs import category_legend, cluster_names

_CELL_BYTES = 32  # a SOM file can name a far larger grid than it holds cells of
_BAND_ORDER = "A band for each stack and cluster"
_AGREEMENT_LEGEND = [
    (0, colours.NEUTRAL, "neither"),
    (comparison.SAME, colours.SAME, "same"),
    (comparison.MISSING, colours.MISSING, "missing"),
    (comparison.EXTRA, colours.EXTRA, "extra"),
]


class SomCompare(Algorithm):
    """Other stacks against a saved SOM. See `core.methods.som.comparison`."""

    TITLE = "Compare with a SOM"
    CITATION = citations.SOM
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
        "abrupt step) and was cut into blocks of years (usually two), which were pooled and dealt "
        "out again in the same numbers, sharing as much weather as the real records do. A region's "
        "p is for the RMSE between the two detrended mean correlation maps of its cells, and "
        "allows for the number of regions. The frequencies keep any trend, so each record got its "
        "own trend back for their range, and for the p of an empty cluster."
    )

    SOM = p.path("SOM file", "From 'Correlation-map SOM', on the reference data.")
    STACKS = Stacks
    DATING = Dating
    REGION = Region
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
    PATTERNS = p.raster_output("Cluster patterns", f"{_BAND_ORDER}: the mean correlation map.")
    DIFFERENCES = p.raster_output(
        "Pattern differences", f"{_BAND_ORDER}: its pattern less the reference's."
    )
    AGREEMENT = p.raster_output(
        "Agreement", f"{_BAND_ORDER}: 1 the same, 2 missing, 3 extra, 0 in neither region."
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
        """Compare each stack with the saved SOM, and write the maps, the tables and the report."""
        saved = load_som(job[self.SOM])
        sources = inputs.named_sources(job)
        grid = Grid(**saved.recipe.grid)
        groups = Groups.parse(job[self.GROUPS], saved.assignment.count)
        if not groups and job.outputs.wants(self.GROUP_REGIONS):
            job.progress.warn(SideNote("GROUPS is empty, so GROUP_REGIONS is not written."))
        band_count = len(sources) * saved.assignment.count
        limits.enforce(band_count, limits.DATES, "bands", "Compare fewer stacks at once.")
        job.progress.log(_recipe_words(saved.recipe))
        purpose = f"the reference's grid of {grid.size:,} cells"
        job.workspace.require(_CELL_BYTES * grid.size, purpose, "use a coarser reference")

        stacks = [inputs.stack(job, source) for source in sources]
        against = f"of {_subject(job, saved.recipe, stacks)}"
        saved, stacks = _with_distinct_names(saved, stacks)
        results = self._compare_all(job, saved, stacks, grid, groups)

        reference = saved.recipe.name
        _assess(job, results, job[self.RESAMPLES])
        self._write_regions(job, grid, results, against)
        self._write_cluster_maps(job, grid, results, against)
        job.outputs.table(
            self.SUMMARY, Features(summary_columns(results)), f"Comparison with {reference}"
        )
        if groups:
            group_summary = Features(group_summary_columns(results, groups))
            job.outputs.table(self.GROUP_SUMMARY, group_summary, f"Groups against {reference}")
            self._write_group_regions(job, grid, results, groups)
        if job.outputs.wants(self.REPORT):
            from ...reports.som_comparison import comparison_report

            with report(job, against.removeprefix("of "), 0.65) as page:
                atlases = [atlas(grid, result.cells) for result in results]
                comparison_report(page, reference, results, atlases, groups)

    def _compare_all(
        self, job: Job, saved: SavedSom, stacks: Sequence[Stack], grid: Grid, groups: Groups
    ) -> list[Comparison]:
        """Bring each stack to the reference's grid, assign its maps, and test the differences."""
        resamples = job[self.RESAMPLES]
        date_count = max(len(stack.timeline) for stack in stacks)
        test_bytes = working_bytes(saved, date_count) if resamples else 0
        unit_count = saved.assignment.lattice.units
        reserve_matrices(
            job.workspace, date_count, unit_count, trained=False, temporary_bytes=test_bytes
        )
        in_area = inputs.chosen_cells(job, grid, saved.recipe.name)

        results = []
        for number, stack in enumerate(stacks):
            progress = job.progress.part(0, 0.6).share(number, len(stacks))
            on_grid = regridded(stack, grid, "auto", progress)
            maps = maps_like(saved, on_grid, in_area, job.workspace, progress.part(0, 0.3))
            job.outputs.tracing.analysed(maps.base.field, stack, "auto")
            result = compare(saved, maps, on_grid.name, progress.part(0.3, 0.5))
            chance = against_chance(
                saved, maps, resamples, job[self.SEED], progress.part(0.5, 1), groups, result.empty
            )
            result = replace(result, chance=chance)
            _log_result(result, resamples, progress)
            results.append(result)
        return results

    def _write_regions(
        self, job: Job, grid: Grid, results: Sequence[Comparison], against: str
    ) -> None:
        """Map each base point's cluster, with a band for each stack."""
        legend = category_legend(cluster_names(results[0].other.count))
        bands = [
            spread_over_grid(result.other.clusters + 1, result.cells, grid.size)
            for result in results
        ]
        numbers = []
        for result, regions in zip(results, bands):
            numbers += class_numbers(grid, regions, result.name)
        description = replace(
            declared.COMPARED_REGIONS, stacks=list(range(len(results))), marks=numbers
        )
        raster = Raster(
            f"SOM regions {against}",
            looks.classes(legend),
            [result.name for result in results],
            dtype=np.int16,
            height=3,
            description=description,
        )
        rasters.maps(job, self.REGIONS, _with_dates(job, raster, results), grid, bands)

    def _write_cluster_maps(
        self, job: Job, grid: Grid, results: Sequence[Comparison], against: str
    ) -> None:
        """Write the three rasters that have a band for each stack and cluster."""
        cluster_count = results[0].other.count
        bands = product(results, cluster_names(cluster_count))
        band_names = [f"{result.name}: {cluster}" for result, cluster in bands]
        band_stacks = np.repeat(np.arange(len(results)), cluster_count).tolist()

        raster = Raster(
            f"SOM patterns {against}",
            looks.diverging(1),
            band_names,
            description=replace(declared.COMPARED_PATTERNS, stacks=band_stacks),
        )
        patterns = _cluster_bands(results, Comparison.pattern, grid)
        rasters.maps(job, self.PATTERNS, _with_dates(job, raster, results), grid, patterns)

        raster = Raster(
            f"SOM differences {against}",
            looks.diverging(0.5, neutral=True),
            band_names,
            height=2,
            description=replace(declared.COMPARED_DIFFERENCES, stacks=band_stacks),
        )
        differences = _cluster_bands(results, Comparison.difference, grid)
        rasters.maps(job, self.DIFFERENCES, _with_dates(job, raster, results), grid, differences)

        raster = Raster(
            f"SOM agreement {against}",
            looks.classes(_AGREEMENT_LEGEND),
            band_names,
            dtype=np.int16,
            height=0,
            description=replace(declared.COMPARED_AGREEMENT, stacks=band_stacks),
        )
        agreements = _cluster_bands(results, Comparison.agreement_map, grid)
        rasters.maps(job, self.AGREEMENT, _with_dates(job, raster, results), grid, agreements)

    def _write_group_regions(
        self, job: Job, grid: Grid, results: Sequence[Comparison], groups: Groups
    ) -> None:
        """Map each base point's group, with a band for the reference and one for each stack."""
        saved = results[0].saved
        reference = saved.recipe.name
        legend = [(0, colours.NEUTRAL, "no group"), *category_legend(groups.names)]
        band_stacks = list(range(-1, len(results)))  # the reference has no stack in this run
        raster = Raster(
            f"Group regions against {reference}",
            looks.classes(legend),
            [reference, *(result.name for result in results)],
            dtype=np.int16,
            height=4,
            description=replace(declared.COMPARED_GROUPS, stacks=band_stacks),
        )
        assignments = [(saved.assignment, saved.cells)]
        assignments += [(result.other, result.cells) for result in results]
        bands = (
            spread_over_grid(groups.cluster_groups[assignment.clusters] + 1, cells, grid.size)
            for assignment, cells in assignments
        )
        rasters.maps(job, self.GROUP_REGIONS, _with_dates(job, raster, results), grid, bands)


def _assess(job: Job, results: Sequence[Comparison], resamples: int) -> None:
    """Declare the run's test, and warn of the stacks whose differences may be chance."""
    assessment = job.outputs.assessment
    if any(result.test for result in results):
        job.outputs.declare_test(declared.COMPARISON_TEST)
    else:
        assessment.omit_test(str(results[0].chance) if resamples else NO_RESAMPLES)
    within_chance = [
        f"{result.name} ({p_words(result.test.overall_p)})"
        for result in results
        if result.test and not result.test.differs
    ]
    if within_chance:
        assessment.caution(
            f"{listing(within_chance)}: any difference from the reference may be chance."
        )


def _with_dates(job: Job, raster: Raster, results: Sequence[Comparison]) -> Raster:
    """Add the reference's months, and to each band the dates of the stack that it maps."""
    tracing = job.outputs.tracing
    recipe = results[0].saved.recipe
    description = raster.description
    band_dates = {}
    for name, number in zip(raster.band_names, description.stacks):
        if number < 0:
            continue
        _, stack = tracing.stacks[number]
        field = tracing.field_of(stack.grid)
        if field and field.timeline.dated:
            band_dates[name] = DatesUsed.of(field.timeline)
    pairing = Pairing(months=recipe.season or recipe.months, single_months=bool(recipe.months))
    return replace(raster, description=replace(description, band_dates=band_dates, pairing=pairing))


def _recipe_words(recipe: Recipe) -> str:
    """Say how the reference was prepared, which is how each stack will be."""
    preparation = f"{recipe.preprocess}, detrended" if recipe.detrend else recipe.preprocess
    season = recipe.season if recipe.season else "none"
    months = recipe.months if recipe.months else "all"
    return (
        f"Reference: {recipe.name}, {recipe.period}. Preparation: {preparation}; "
        f"season: {season}; months: {months}; {recipe.method} correlation at lag {recipe.lag}."
    )


def _subject(job: Job, recipe: Recipe, stacks: Sequence[Stack]) -> str:
    """Say what is compared, as 'rain against ERA5, DJF'. Periods of one stack go by their years."""
    subjects = job.outputs.subjects
    compared = listing(map(subjects.of, stacks), 3)
    reference = recipe.name
    reference_years = _name_with_years("", recipe.period)
    if reference_years and all(stack.name == recipe.name for stack in stacks):
        compared += f", {subjects.years()}"
        reference = reference_years
    months = recipe.season or recipe.months
    subject = f"{compared} against {reference}"
    return f"{subject}, {months}" if months else subject


def _log_result(result: Comparison, resamples: int, progress: Progress) -> None:
    empty_clusters = listing(np.flatnonzero(result.empty) + 1, limits.SOM_UNITS)
    if empty_clusters:
        progress.log(f"{result.name} has no hits in cluster {empty_clusters}.")
    chance = result.chance  # a text gives the reason why there was no test
    if not isinstance(chance, str):
        progress.log(f"{result.name} against chance: {p_words(chance.overall_p)}.")
    elif resamples:
        progress.warn(f"{result.name} can't be tested against chance: {chance}.")


def _cluster_bands(
    results: Sequence[Comparison], draw: Callable[[Comparison, int], np.ndarray], grid: Grid
) -> Iterator[np.ndarray]:
    """Draw a map for each stack and, within it, for each cluster, one at a time."""
    for result in results:
        for cluster in range(result.other.count):
            yield spread_over_grid(draw(result, cluster), result.cells, grid.size)


def _with_distinct_names(saved: SavedSom, stacks: list[Stack]) -> tuple[SavedSom, list[Stack]]:
    """Add the years to the names of the reference and of any other period of the same data."""
    recipe = saved.recipe
    dated_reference = _name_with_years(recipe.name, recipe.period)
    renamed_stacks = []
    for stack in stacks:
        dated_name = _name_with_years(stack.name, stack.timeline.describe())
        if stack.name == recipe.name and dated_name != dated_reference:
            stack = replace(stack, name=dated_name)
            saved = replace(saved, recipe=replace(recipe, name=dated_reference))
        renamed_stacks.append(stack)
    return saved, renamed_stacks


def _name_with_years(name: str, period: str) -> str:
    """Follow a name with the years of the first two dates in `period`, as 'sst 1982–2017'."""
    years = re.findall(r"(\d+)-\d\d-\d\d", period)[:2]
    return f"{name} {'–'.join(years)}".strip()

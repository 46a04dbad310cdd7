"""The algorithm *Project onto saved modes*."""

from __future__ import annotations

from dataclasses import replace

from ...core.errors import TeleconnectError, listing
from ...core.saved_modes.checks import check_projection
from ...core.saved_modes.dates import in_saved_months
from ...core.saved_modes.file import load_modes
from ...core.saved_modes.latest import Latest, latest_values
from ...core.saved_modes.projection import project_onto_modes
from ...core.saved_modes.saved import Reference, SavedModes
from ...core.saved_modes.sums import CLIMATOLOGIES, MIN_COVER, ProjectionSettings
from ...core.timeline import STEP_CHOICES
from ...gis.read.stack import Stack
from ...results.description import Description
from ..framework import citations
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Base, Bounds, Common, Dating, Region
from ..framework.subjects import stack_variable
from .project_inputs import AS_SAVED, cut_to_dates_needed, on_saved_grid, open_with_saved_dates

# How far the progress bar stands after each stage.
_OPENED = 0.3
_PROJECTED = 0.8


class Project(Algorithm):
    """Applies the saved components of a decomposition to new stacks."""

    TITLE = "Project onto saved modes"
    CITATION = f"{citations.SATA}; {citations.EOF}"
    PURPOSE = (
        "Finds the saved components of SATA, EOT or EOF in new months, other data or a model, on "
        "any grid. One map is enough, so you can follow your own index month by month."
    )
    EXPLANATION = (
        "Each stack was brought to the saved units and grid, prepared with the chosen climatology, "
        "and summed with the cell weights that give the components in the saved analysis. Missing "
        "cells were taken to follow the components' regression patterns. A map with gaps that the "
        "saved analysis itself saw keeps the filling that it had there. Cover is the share of a "
        "component's absolute weights, each times its cell's standard deviation, that had data."
    )

    MODES = p.path("Modes file", "From SATA, Extended SATA, EOT or EOF.")
    INPUT = Common.INPUT.but(
        "The same variable at the same time step, on any grid. A single map may be dated by its "
        "file's name."
    )
    FURTHER_INPUTS = p.rasters(
        "Further stacks", "For Extended SATA: its other variables, in their order.", optional=True
    )
    CLIMATOLOGY = p.choice(
        "Climatology",
        "stored: the saved means, trend and deviations, for new months of the same product. own: "
        "the stack's own means and trend, which removes a model's bias. own, rescaled: also gives "
        "each cell the saved variance.",
        CLIMATOLOGIES,
    )
    DATING = Dating
    STEP = Dating.STEP.but(options=[AS_SAVED, *STEP_CHOICES], defaultValue=AS_SAVED)
    BASE = Base
    BASE_START = Base.BASE_START.but("For the stack's own climatology. Without one, the period.")
    REGION = Region.REGION.advanced()
    MASK = Region.MASK.but("Cells of the first stack outside it count as missing.")
    EXTENT = Region.EXTENT
    MIN_COVER = p.real(
        "Cover a component must have (%)",
        "With data on less of its weight, a component has no value on that date.",
        MIN_COVER,
        100,
    ).advanced()
    OUTPUT = p.table_output("Components", "An index table with each component's series.")
    SUMMARY = p.table_output(
        "Latest values",
        "A row for each: component, date, value, standardized, percentile (in the saved record) "
        "and cover_percent.",
        on=False,
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Fit the stacks to the saved modes, and write the components and their latest values."""
        saved = load_modes(job[self.MODES], job.workspace)
        period = (job[Bounds.START], job[Bounds.END])
        settings = self._settings(job, period)
        stacks = self._stacks(job, saved, settings, period)
        name = stacks[0].name
        dates = stacks[0].timeline
        # The stacks also have the dates of the base period and of the lags, which get no value.
        is_output_date = dates.select(*period) & in_saved_months(dates, saved.record.timeline, name)
        progress = job.progress.part(_OPENED, _PROJECTED)
        projection = project_onto_modes(
            saved, stacks, settings, job.workspace, progress, is_output_date
        )
        projection = check_projection(saved, projection, stacks, settings, job.progress)
        latest = latest_values(saved, projection)
        job.outputs.offer(self.OUTPUT, Description().on_dates(projection.table.timeline))

        subject = stack_variable(stacks[0]) or name
        title = f"{saved.method} components in {subject}"
        components = replace(projection.table, title=title)
        job.outputs.table(self.OUTPUT, Features.of_index(components), title)
        summary = Features.of_records(latest, Latest._fields)
        job.outputs.table(self.SUMMARY, summary, f"Latest {title}")
        if job.outputs.wants(self.REPORT):
            from ...reports.saved_modes import projection_report

            with report(job, subject, _PROJECTED) as page:
                projection_report(page, saved, projection, latest, settings.climatology)

    def _settings(self, job: Job, period: tuple[str, str]) -> ProjectionSettings:
        """Return how to apply the modes. Without a base period, the analysed `period` serves."""
        base = (job[Base.BASE_START], job[Base.BASE_END])
        has_base = any(base)
        settings = ProjectionSettings(
            job[self.CLIMATOLOGY], job[self.MIN_COVER], base if has_base else period
        )
        if has_base and settings.climatology == "stored":
            raise TeleconnectError(
                "A base period is for the stack's own climatology. Set `climatology` to 'own', or "
                "clear `base_start` and `base_end`."
            )
        return settings

    def _stacks(
        self, job: Job, saved: SavedModes, settings: ProjectionSettings, period: tuple[str, str]
    ) -> list[Stack]:
        """Return a stack for each saved field, with that field's time step, units and grid."""
        sources = [job[self.INPUT], *job[self.FURTHER_INPUTS]]
        if len(sources) != len(saved.references):
            names = listing(f"'{reference.name}'" for reference in saved.references)
            raise TeleconnectError(
                f"The modes were made from {names}, and {len(sources)} stacks are given. Give one "
                "for each, in that order: the first as `input`, any others as `further_inputs`."
            )
        stacks = []
        for number, (source, reference) in enumerate(zip(sources, saved.references)):
            job.progress.log(_saved_field_words(saved.method, reference))
            stack = open_with_saved_dates(job, source, reference)
            stack = cut_to_dates_needed(stack, reference, period, settings.base)
            job.progress.log(f"{stack.name}: {stack.timeline.describe()}.")
            progress = job.progress.part(0, _OPENED).share(number, len(sources))
            is_masked = number == 0  # the area applies to the first stack alone
            stacks.append(on_saved_grid(job, stack, reference, is_masked, progress))
        return stacks


def _saved_field_words(method: str, reference: Reference) -> str:
    """Return the log's line on a field that the modes were made from."""
    preparer = reference.climatology.preparer
    preparation = preparer.settings.method
    if preparer.settings.detrend:
        preparation += ", detrended"
    return (
        f"Saved: {method} of {reference.name}, {preparer.timeline.describe()}. "
        f"Preparation: {preparation}."
    )

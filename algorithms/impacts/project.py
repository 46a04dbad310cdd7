from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.saved_modes.checks import check_projection
from ...core.saved_modes.dates import in_saved_months
from ...core.saved_modes.file import load_modes
from ...core.saved_modes.latest import Latest, latest_values
from ...core.saved_modes.projection import project_onto_modes
from ...core.saved_modes.saved import SavedModes
from ...core.saved_modes.sums import CLIMATOLOGIES, MIN_COVER, ProjectionSettings
from ...core.timeline import STEP_CHOICES
from ...gis.read.stack import Stack
from ..framework import citations
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import report
from ..framework.shared import Base, Bounds, Common, Dating, Region
from .project_inputs import AS_SAVED, dated_like, needed, placed_like


class Project(Algorithm):
    TITLE, CITATION = "Project onto saved modes", f"{citations.SATA}; {citations.EOF}"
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
        saved = load_modes(job[self.MODES], job.workspace)
        base, period = (
            (job[Base.BASE_START], job[Base.BASE_END]),
            (job[Bounds.START], job[Bounds.END]),
        )
        settings = ProjectionSettings(
            job[self.CLIMATOLOGY], job[self.MIN_COVER], base if any(base) else period
        )
        if any(base) and settings.climatology == "stored":
            raise TeleconnectError(
                "A base period is for the stack's own climatology. Set `climatology` to 'own', or "
                "clear `base_start` and `base_end`."
            )
        stacks = self._stacks(job, saved, settings, period)
        dates, name = stacks[0].timeline, stacks[0].name
        wanted = dates.select(*period) & in_saved_months(dates, saved.record.timeline, name)
        found = project_onto_modes(
            saved, stacks, settings, job.workspace, job.progress.part(0.3, 0.8), wanted
        )
        found = check_projection(saved, found, stacks, settings, job.progress)
        title, latest = f"{saved.method} components in {name}", latest_values(saved, found)
        job.outputs.table(self.OUTPUT, Features.of_index(replace(found.table, title=title)), title)
        job.outputs.table(self.SUMMARY, Features(_columns(latest)), f"Latest {title}")
        if job.outputs.wants(self.REPORT):
            from ...reports.saved_modes import projection_report

            with report(job, name, 0.8) as page:
                projection_report(page, saved, found, latest, settings.climatology)

    def _stacks(
        self, job: Job, saved: SavedModes, settings: ProjectionSettings, period: tuple[str, str]
    ) -> list[Stack]:
        sources, stacks = [job[self.INPUT], *job[self.FURTHER_INPUTS]], []
        if len(sources) != len(saved.references):
            names = listing(f"'{one.name}'" for one in saved.references)
            raise TeleconnectError(
                f"The modes were made from {names}, and {len(sources)} stacks are given. Give one "
                "for each, in that order: the first as `input`, any others as `further_inputs`."
            )
        for number, (source, reference) in enumerate(zip(sources, saved.references)):
            fitted = reference.climatology.preparer
            job.progress.log(
                f"Saved: {saved.method} of {reference.name}, {fitted.timeline.describe()}. "
                f"Preparation: {fitted.settings.method}{', detrended' * fitted.settings.detrend}."
            )
            stack = needed(dated_like(job, source, reference), reference, period, settings.base)
            job.progress.log(f"{stack.name}: {stack.timeline.describe()}.")
            progress = job.progress.part(0, 0.3).share(number, len(sources))
            stacks.append(placed_like(job, stack, reference, not number, progress))
        return stacks


def _columns(latest: list[Latest]) -> dict[str, Any]:
    return {
        name: list(column) if isinstance(column[0], str) else np.array(column)
        for name, column in zip(Latest._fields, zip(*latest))
    }

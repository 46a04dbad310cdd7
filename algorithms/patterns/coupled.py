"""The algorithm 'Coupled modes (MCA, CCA)'."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...core.field import Field
from ...core.methods.coupled.modes import METHODS, SHIFTS, Coupled, PairVerdict, coupled, paired
from ...core.runtime import limits
from ...core.series import Series
from ...results import sidecar
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.areas import area, area_parameters
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Preparing
from .mode_layers import write_loadings
from .mode_warnings import assess_pairs


class CoupledModes(Algorithm):
    """Maximum covariance or canonical correlation analysis. See `core.methods.coupled`."""

    TITLE = "Coupled modes (MCA, CCA)"
    CITATION = citations.COUPLED
    PURPOSE = (
        "Finds pairs of patterns, one in each of two stacks, that vary together, at once or at a "
        "lag. The stacks may have different grids."
    )
    EXPLANATION = (
        "mca is the singular value decomposition of the weighted cross-covariance. cca is the "
        "canonical correlation of each stack's leading EOFs. Loadings are each cell's correlation "
        "with its own stack's series. For p, the response was shifted round in time, with its "
        "cycle, trend (a parabola) and any abrupt steps left in place, and the pair was fitted "
        "again: p is the share of shifts at which it covaries as much, apart from those and the "
        "earlier pairs. Any gaps were filled by iterated EOF reconstruction."
    )

    INPUT = Common.INPUT
    RESPONSE = p.raster("Response stack", "The second stack, on any grid.")
    LAG = shared.lag("the first stack").but(
        f"{shared.IN_MONTHS} At a positive lag, the first stack comes first. SEASON or MONTHS are "
        "then those of the response."
    )
    METHOD = p.choice(
        "Method",
        "mca gives the pairs of greatest covariance, and cca those of greatest correlation.",
        METHODS,
    )
    COUNT = p.integer("Number of pairs", "cca gives at most one an EOF.", 3, 1, limits.COMPONENTS)
    EOFS = p.integer(
        "EOFs of the first stack, for cca", "More fit more noise.", 5, 1, limits.COMPONENTS
    ).advanced()
    RESPONSE_EOFS = replace(EOFS, label="EOFs of the response, for cca")
    RESAMPLES = shared.resamples("The most shifts in time that are tried.", SHIFTS)
    PREPARING = Preparing
    PREPROCESS = shared.preprocess("standardized")
    RESPONSE_AREA = area_parameters("RESPONSE_", "Response")

    LOADINGS = p.raster_output(
        "Loadings", "A band for each pair: each cell's correlation with its own stack's series."
    )
    RESPONSE_LOADINGS = p.raster_output("Response loadings", "The same for the response.")
    COMPONENTS = p.table_output(
        "Components",
        "An index table on the first stack's dates: MCA1 and so on, and MCA1_response, which has "
        "the response's values LAG steps later.",
    )
    SUMMARY = p.table_output(
        "Summary",
        "A row for each pair: component, correlation, squared_covariance_percent, p, "
        "variance_percent, response_variance_percent and trend_percent (the part of the pair's "
        "covariance that a shared trend, curve or step gives).",
    )
    REPORT = Common.REPORT

    def perform(self, job: Job) -> None:
        """Pair the two stacks by date, find their coupled modes, and write them."""
        field, response_field = self._fields(job)
        lag_steps = inputs.lag_in_steps(job, job[self.LAG])
        series, response = paired(field, response_field, lag_steps, job.progress.part(0, 0.4))
        pairs = coupled(
            series,
            response,
            method=job[self.METHOD],
            count=job[self.COUNT],
            eofs=(job[self.EOFS], job[self.RESPONSE_EOFS]),
            shifts=job[self.RESAMPLES],
            progress=job.progress.part(0.4, 0.75),
        )
        verdicts = pairs.verdicts()
        for verdict in verdicts:
            job.record.feedback.pushInfo(verdict.words())
        assess_pairs(job, verdicts, job[self.RESAMPLES])

        subjects = job.outputs.subjects
        subject = subjects.paired(response_field, subjects.of(field))
        _trace_inputs(job, pairs, series, response)
        self._write_rasters(job, pairs, verdicts)
        self._write_tables(job, pairs, subject)
        if job.outputs.wants(self.REPORT):
            from ...reports.coupled import coupled_report

            with report(job, subject, 0.75) as page:
                atlases = [atlas(side.field.grid, side.cells) for side in (series, response)]
                coupled_report(page, pairs, atlases)

    def _fields(self, job: Job) -> tuple[Field, Field]:
        """Prepare the first stack and the response, each within its own area.

        SEASON and MONTHS are the response's. At a lag, the first stack's months follow from them.
        """
        lag = job[self.LAG]
        stack = inputs.stack(job, months=not lag)
        field = inputs.field(job, inputs.in_season(job, stack, lag))
        response_stack = inputs.stack(job, job[self.RESPONSE])
        response = inputs.field(job, response_stack, masked=False)
        in_area = area(job, "RESPONSE_").flags(response.grid, response.name, job.progress)
        return field, replace(response, keep=in_area)

    def _write_rasters(self, job: Job, pairs: Coupled, verdicts: Sequence[PairVerdict]) -> None:
        sidecar_path = job.outputs.claim_sidecar(self.LOADINGS, self.RESPONSE_LOADINGS)
        if sidecar_path:
            sidecar.save_modes(sidecar_path, job.outputs.run, pairs.modes, verdicts)
        method = pairs.modes.prefix
        sides = {self.LOADINGS: pairs.modes, self.RESPONSE_LOADINGS: pairs.response}
        for output, modes in sides.items():
            of_response = output is self.RESPONSE_LOADINGS
            partner = pairs.modes.series if of_response else pairs.response.series
            maps = modes.maps[:1]
            write_loadings(job, output, modes, maps, method, verdicts, of_response, partner)

    def _write_tables(self, job: Job, pairs: Coupled, subject: str) -> None:
        method = pairs.modes.prefix
        components = pairs.table(f"{method} components of {subject}")
        job.outputs.table(self.COMPONENTS, Features.of_index(components), components.title)
        summary = Features(pairs.summary())
        job.outputs.table(self.SUMMARY, summary, f"{method} summary of {subject}")


def _trace_inputs(job: Job, pairs: Coupled, series: Series, response: Series) -> None:
    """Record both fields, and the response's components on its own dates."""
    tracing = job.outputs.tracing
    tracing.analysed(series.field)
    tracing.analysed(response.field)
    table = pairs.response.table(f"{pairs.modes.prefix} components of {response.field.name}")
    names = [f"{name}_response" for name in pairs.modes.names]
    tracing.index(replace(table, names=names))

from __future__ import annotations

from dataclasses import replace

from ...core.methods.coupled.modes import METHODS, SHIFTS, coupled, paired
from ...core.runtime import limits
from ...results import sidecar
from ...results.declared import patterns
from ..framework import citations, inputs, shared
from ..framework import parameters as p
from ..framework.areas import area, area_parameters
from ..framework.base import Algorithm
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Preparing
from .mode_outputs import write_loadings


class CoupledModes(Algorithm):
    TITLE, CITATION = "Coupled modes (MCA, CCA)", citations.COUPLED
    PURPOSE = (
        "Finds pairs of patterns, one in each of two stacks, that vary together, at once or at a "
        "lag. The stacks may have different grids."
    )
    EXPLANATION = (
        "mca is the singular value decomposition of the weighted cross-covariance. cca is the "
        "canonical correlation of each stack's leading EOFs. Loadings are each cell's correlation "
        "with its own stack's series. For p, the response was shifted round in time, with its "
        "cycle and trend left in place, and the pair was fitted again: p is the share of shifts at "
        "which it covaries as much, apart from cycle, trend and the earlier pairs. Any gaps were "
        "filled by iterated EOF reconstruction."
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
    COUNT = p.whole("Number of pairs", "cca gives at most one an EOF.", 3, 1, limits.COMPONENTS)
    EOFS = p.whole(
        "EOFs of the first stack, for cca", "More fit more noise.", 5, 1, limits.COMPONENTS
    ).advanced()
    RESPONSE_EOFS = replace(EOFS, label="EOFs of the response, for cca")
    RESAMPLES = shared.resamples("The most shifts in time that are tried.", SHIFTS)
    PREPARING, PREPROCESS = Preparing, shared.preprocess("standardized")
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
        lag = job[self.LAG]
        first = inputs.field(job, inputs.in_season(job, inputs.stack(job, months=not lag), lag))
        second = inputs.field(job, inputs.stack(job, job[self.RESPONSE]), masked=False)
        keep = area(job, "RESPONSE_").flags(second.grid, second.name, job.progress)
        second = replace(second, keep=keep)
        steps = inputs.lag_in_steps(job, lag)
        series, response = paired(first, second, steps, job.progress.part(0, 0.4))
        eofs = job[self.EOFS], job[self.RESPONSE_EOFS]
        options = job[self.METHOD], job[self.COUNT], eofs, job[self.RESAMPLES]
        found = coupled(series, response, *options, job.progress.part(0.4, 0.75))
        out, method, subject = job.outputs, found.modes.prefix, f"{first.name} and {second.name}"
        for verdict in (verdicts := found.verdicts()):
            job.record.feedback.pushInfo(verdict.words())
        if job[self.RESAMPLES]:
            out.declare_test(patterns.COUPLED_TEST)
        for one in (series, response):
            out.tracing.analysed(one.field)
        answers = found.response.table(f"{method} components of {second.name}")
        out.tracing.index(replace(answers, names=[f"{one}_response" for one in found.modes.names]))
        if path := out.claim_sidecar(self.LOADINGS, self.RESPONSE_LOADINGS):
            sidecar.save_modes(path, out.run, found.modes, verdicts)
        for output, modes in (
            (self.LOADINGS, found.modes),
            (self.RESPONSE_LOADINGS, found.response),
        ):
            of_response = output is self.RESPONSE_LOADINGS
            write_loadings(job, output, modes, modes.maps[:1], method, verdicts, of_response)
        table = found.table(f"{method} components of {subject}")
        out.table(self.COMPONENTS, Features.of_index(table), table.title)
        out.table(self.SUMMARY, Features(found.summary()), f"{method} summary of {subject}")
        if out.wants(self.REPORT):
            from ...reports.coupled import coupled_report

            with report(job, subject, 0.75) as page:
                atlases = [atlas(one.field.grid, one.cells) for one in (series, response)]
                coupled_report(page, found, atlases)

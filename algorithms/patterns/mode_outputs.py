"""The parameters and outputs that all decompositions share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.decomposition.component_links import with_distant_links
from ...core.decomposition.covariance import reserve_matrix
from ...core.decomposition.images import reserve_images
from ...core.decomposition.lagged import (
    check_lags,
    lagged_copies,
    select_lagged_months,
    with_lagged_response,
)
from ...core.decomposition.modes import Modes
from ...core.decomposition.stability import RESAMPLES, Resampling
from ...core.field import Field, on_common_dates
from ...core.indices.season_values import moving_seasons
from ...core.indices.table import IndexTable
from ...core.methods.matching.compare import Matching, compare_indices
from ...core.methods.tmode import ORIENTATIONS, refuse_saving
from ...core.runtime import limits
from ...core.saved_modes.file import save_modes
from ...core.series import Series
from ...gis.read.stack import RasterSource
from ...results import sidecar
from ...results.declared import patterns
from ...results.findings.component_trends import trend_findings
from ...results.findings.components import match_columns, verdicts_of
from ..framework import inputs, shared, styles
from ..framework import parameters as p
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import atlas, report
from ..framework.shared import Common, Period
from .mode_layers import centre_features, write_correlations, write_loadings, write_residuals

_STABILITY = (
    "For stability, the prepared dates were drawn again in blocks of up to two years, and the "
    "method refitted. A component recurs if a refit's cell weights give, on the whole record, a "
    "series that correlates with it at 0.7 or more. It is stable if 90% of the resamples do so, "
    "and fairly stable from 50%. For a distant link, the component's best cell was correlated with "
    "the cells beyond 1.5 times the distance at which the field's correlation falls to 1/e. Both "
    "first lost their seasonal cycle and any trend, curve or step. The test allows for "
    "autocorrelation, for what nearness explains, and for the number of cells. A robust component "
    "is at least fairly stable, and has a distant link (p < 0.05) if one can be tested."
)
TESTS = (
    "Any gaps were filled by iterated EOF reconstruction; loadings and variance use observed dates "
    f"only. {_STABILITY}"
)
LAGGED = (
    "With lags, the prepared field was joined along its cells with copies of itself so many steps "
    "earlier, each centred and with the same total weight."
)
T_MODE = (
    "In T-mode, dates and cells swap roles: each prepared image was standardised over the area, "
    "the components are maps, and each date has a loading, from its observed cells. For stability "
    "the blocks were dealt into two halves, and a map recurs if both give one like it."
)


class ModeParameters:
    COUNT = p.whole(
        "Number of components", "Fewer come out if the data hold fewer.", 10, 1, limits.COMPONENTS
    )
    INDICES = p.tables(
        "Compare with these indices",
        "Index tables. The report names each component's best match among them, within 12 steps.",
        optional=True,
    )
    RESAMPLES = shared.resamples(
        "The years are drawn anew so many times, to see which components recur, and up to ten "
        "times as often (five for EOT) for one that is near the edge of a grade.",
        RESAMPLES,
        10_000,
    )
    SEED = Common.SEED.but("For the resamples and for the test of the indices.")


class Forms:
    ORIENTATION = p.choice(
        "Orientation",
        "S finds series that recur over space. T finds maps that recur over time: LOADINGS then "
        "holds the maps, and COMPONENTS each date's loading.",
        ORIENTATIONS,
    ).advanced()
    LAG = shared.lags(
        "The field is taken at each, side by side, to show how a pattern grows and travels. At a "
        "positive lag it comes before the component. The loadings get a band for each."
    ).advanced()


class ModeOutputs:
    LOADINGS = p.raster_output(
        "Loadings", "A band for each component: each cell's partial correlation with it."
    )
    CORRELATIONS = p.raster_output(
        "Plain correlations", "The same with plain r, which no other component changes.", on=False
    )
    COMPONENTS = p.table_output("Components", "An index table with each component's series.")
    SUMMARY = p.table_output(
        "Summary",
        "A row for each: component, variance_percent, area_km2 (where loading² ≥ 0.5), "
        "correlation_area_km2 (the same by plain r), stability_percent, remote_p (of its link "
        "with a distant place; empty if none can be tested), robust (1 if stability_percent is 50 "
        "or more and any remote_p is under 0.05, else 0), trend_r (its correlation with time); "
        "with indices, the best one's match, match_r, match_lag and match_p, which allows for "
        "all the components, indices and lags that were tried.",
    )
    RESIDUALS = p.raster_output(
        "Residuals", "The prepared stack with the components regressed out.", on=False
    )
    MODES = p.file_output(
        "Modes file",
        "The patterns with their climatology, for 'Project onto saved modes'.",
        "Teleconnect modes (*.modes)",
    ).but(createByDefault=False)
    REPORT = Common.REPORT


OF_EACH_FIELD = ModeOutputs.LOADINGS, ModeOutputs.CORRELATIONS, ModeOutputs.RESIDUALS


class WrittenWithCentres:
    LOADINGS, COMPONENTS, SUMMARY = (
        ModeOutputs.LOADINGS,
        ModeOutputs.COMPONENTS,
        ModeOutputs.SUMMARY,
    )
    CENTRES = p.table_output(
        "Centres of action",
        "The cells that define each component: component, phase, r, x, y, and any lag. T-mode has "
        "none.",
        p.Source.TypeVectorPoint,
    )
    OTHERS = ModeOutputs


def summary_with(columns: str) -> p.Output:
    return ModeOutputs.SUMMARY.but(f"{ModeOutputs.SUMMARY.help} Also {columns}")


def in_t_mode(job: Job) -> bool:
    if (images := job.get(Forms.ORIENTATION, "S") == "T") and job.outputs.wants(ModeOutputs.MODES):
        refuse_saving()
    return images


def lags_of(job: Job) -> list[int]:
    check_lags(lags := inputs.lags(job, Forms.LAG))
    return lags


def field_for(job: Job, lags: Sequence[int], source: RasterSource | None = None) -> Field:
    """MONTHS are those of the components, so the lagged copies need others too."""
    stack = inputs.stack(job, source, months=False)
    return inputs.field(job, select_lagged_months(stack, lags, job[Period.MONTHS]))


def joined(job: Job, members: Sequence[Series], lags: Sequence[int]) -> Series:
    return lagged_copies(
        members, lags, job[Period.MONTHS], job[ModeParameters.COUNT], job.progress.still()
    )


def resampling(job: Job) -> Resampling:
    return Resampling(job[ModeParameters.RESAMPLES], job[ModeParameters.SEED])


def load(
    job: Job, fields: Sequence[Field], response_lag: int = 0, matrices: int = 2
) -> tuple[list[Series], list[IndexTable]]:
    """The fields on their common dates, and the indices. Whatever cannot work is refused first.

    matrices: how many of dates × dates the method holds at once.
    """
    sources = [field.source for field in (fields[:-1] if response_lag else fields)]
    date_count = len(on_common_dates(sources)[0].timeline)
    if in_t_mode(job):
        reserve_images(job.workspace, date_count, job[ModeParameters.COUNT])
    else:
        reserve_matrix(job.workspace, date_count, job[ModeParameters.COUNT], matrices)
    loaded = with_lagged_response(fields, response_lag, job.progress.part(0, 0.3))
    tables = [inputs.compared_table(job, source) for source in job[ModeParameters.INDICES]]
    for table in tables:
        dates = loaded[0].timeline
        moving_seasons(table, dates).lagged(dates, fields[0].name, [0])
    return loaded, tables


def write_modes(
    job: Job,
    modes: Modes,
    indices: Sequence[IndexTable],
    method: str,
    losses: Sequence[Sequence[float]] = (),
) -> Modes:
    """Every output that decompositions share, in the progress bar's last 30%.

    It gives the modes back with their distant links, for any further output.
    """
    if job[ModeParameters.RESAMPLES]:
        modes = with_distant_links(modes, job.progress.still())
        job.outputs.declare_test(patterns.STABILITY_TEST)
    out, members = job.outputs, [maps[0].series for maps in modes.maps_by_field]
    subject = ", ".join(series.field.name for series in members)
    table = modes.table(f"{method} components of {subject}")
    matching = Matching(seed=job[ModeParameters.SEED], preparation=members[0].field.preparation)
    matches = compare_indices(table, indices, matching, job.progress.still())
    verdicts = verdicts_of(modes, matches)
    for sentence in [verdict.words() for verdict in verdicts] + trend_findings(modes, verdicts):
        job.record.feedback.pushInfo(sentence)
    for series in members:
        out.tracing.analysed(series.field)
    if modes.response:
        out.tracing.analysed(modes.response.series.field)
        out.tracing.index(replace(table, timeline=modes.response.series.timeline))
    if path := out.claim_sidecar(ModeOutputs.LOADINGS, ModeOutputs.CORRELATIONS):
        sidecar.save_modes(path, out.run, modes, verdicts)
    if out.wants(ModeOutputs.MODES):
        labels = [(one.title, one.doubtful) for one in verdicts]
        save_modes(out.file(ModeOutputs.MODES), replace(modes.saved, method=method, labels=labels))
    for number, maps in enumerate(modes.maps_by_field):
        name = maps[0].series.field.name
        loadings, plain, residuals = (
            out.sibling(own, name) if number else own for own in OF_EACH_FIELD
        )
        write_loadings(job, loadings, modes, maps, method)
        write_correlations(job, plain, modes, maps, method)
        write_residuals(job, residuals, modes, maps, method)
        out.results.setdefault("ALL_LOADINGS", []).extend(out.paths(loadings))
    out.table(ModeOutputs.COMPONENTS, Features.of_index(table), table.title)
    areas = [one.field.grid.areas(job.progress) for one in members]
    pairs = zip(areas, modes.maps_by_field)
    summary = modes.summary(np.concatenate([a[m.series.cells] for a, maps in pairs for m in maps]))
    columns = {**summary, **match_columns(verdicts)}
    whole: dict[str, type] = {name: int for name in ("robust", "match_lag") if name in columns}
    out.table(ModeOutputs.SUMMARY, Features(columns, types=whole), f"{method} summary of {subject}")
    if out.wants(WrittenWithCentres.CENTRES) and modes.centres:
        qml = styles.vector_qml(styles.centres_renderer(modes.names), out.run)
        centres = centre_features(modes, members[0].field.grid.crs)
        out.table(WrittenWithCentres.CENTRES, centres, f"{method} centres of {subject}", qml)
    if out.wants(ModeOutputs.REPORT):
        from ...reports.modes import add_loss_curves, maps_to_draw, modes_report

        shown = [*maps_to_draw(modes), *filter(None, [modes.response])]
        used = {
            _STABILITY: job[ModeParameters.RESAMPLES],
            LAGGED: modes.lags,
            T_MODE: in_t_mode(job),
        }
        with report(job, subject, 0.75, [text for text in used if not used[text]]) as page:
            panels = [(one, atlas(one.series.field.grid, one.series.cells)) for one in shown]
            modes_report(page, modes, panels, summary, verdicts, matches)
            if losses:
                add_loss_curves(page, losses)
    return modes

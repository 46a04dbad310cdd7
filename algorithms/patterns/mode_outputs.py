"""The writing of the outputs that all decompositions share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.decomposition.component_links import with_distant_links
from ...core.decomposition.modes import Modes
from ...core.indices.table import IndexTable
from ...core.methods.matching.compare import Matching, compare_indices
from ...core.methods.matching.match import Match
from ...core.saved_modes.file import save_modes
from ...results import sidecar
from ...results.findings.component_trends import trend_findings
from ...results.findings.components import ComponentVerdict, match_columns, verdicts_of
from ..framework import styles
from ..framework.features import Features
from ..framework.job import Job
from ..framework.reporting import atlas, report
from .mode_inputs import in_t_mode
from .mode_layers import centre_features, write_correlations, write_loadings, write_residuals
from .mode_parameters import (
    LAGGED,
    PER_FIELD_OUTPUTS,
    STABILITY,
    T_MODE,
    ModeOutputs,
    ModeParameters,
    OutputsWithCentres,
)
from .mode_warnings import assess_components

_INTEGER_COLUMNS = ("robust", "match_lag")  # they are NaN where unknown, so their arrays are floats


def write_modes(
    job: Job,
    modes: Modes,
    indices: Sequence[IndexTable],
    method: str,
    losses: Sequence[Sequence[float]] = (),
) -> Modes:
    """Test the modes and write every shared output, in the progress bar's last 30%.

    indices: the tables among which each component's best match is sought.
    method: its name in the layers' titles, such as 'SATA'.
    losses: for each component, the loss at each epoch, if a network was trained.

    Returns the modes with their distant links, for any further output.
    """
    if job[ModeParameters.RESAMPLES]:
        modes = with_distant_links(modes, job.progress.still())
    subject = _subject(job, modes)
    components = modes.table(f"{method} components of {subject}")
    matches = _match_indices(job, modes, components, indices)
    verdicts = verdicts_of(modes, matches)
    _log_findings(job, modes, verdicts)
    is_detrended = modes.series.field.preparation.detrend
    assess_components(job, verdicts, job[ModeParameters.RESAMPLES], is_detrended)

    _trace_inputs(job, modes, components)
    _save_modes(job, modes, verdicts, method)
    _write_rasters(job, modes, method)
    job.outputs.table(ModeOutputs.COMPONENTS, Features.of_index(components), components.title)
    summary = modes.summary(_cell_areas(job, modes))
    _write_summary(job, summary, verdicts, f"{method} summary of {subject}")
    if job.outputs.wants(OutputsWithCentres.CENTRES) and modes.centres:
        _write_centres(job, modes, f"{method} centres of {subject}")
    if job.outputs.wants(ModeOutputs.REPORT):
        _write_report(job, modes, summary, verdicts, matches, losses)
    return modes


def _subject(job: Job, modes: Modes) -> str:
    """List what the decomposed fields are of."""
    names = [job.outputs.subjects.of(maps[0].series.field) for maps in modes.maps_by_field]
    return ", ".join(names)


def _match_indices(
    job: Job, modes: Modes, components: IndexTable, indices: Sequence[IndexTable]
) -> list[Match]:
    first_field = modes.maps[0].series.field
    matching = Matching(seed=job[ModeParameters.SEED], preparation=first_field.preparation)
    return compare_indices(components, indices, matching, job.progress.still())


def _log_findings(job: Job, modes: Modes, verdicts: Sequence[ComponentVerdict]) -> None:
    findings = [verdict.words() for verdict in verdicts]
    findings += trend_findings(modes, verdicts)
    for finding in findings:
        job.record.feedback.pushInfo(finding)


def _trace_inputs(job: Job, modes: Modes, components: IndexTable) -> None:
    """Record which fields and dates were analysed, for the outputs' descriptions."""
    tracing = job.outputs.tracing
    for maps in modes.maps_by_field:
        tracing.analysed(maps[0].series.field)
    if modes.response:
        response = modes.response.series
        tracing.analysed(response.field)
        tracing.index(replace(components, timeline=response.timeline))


def _save_modes(job: Job, modes: Modes, verdicts: Sequence[ComponentVerdict], method: str) -> None:
    """Write the sidecar that the explorer reads, and any file for 'Project onto saved modes'."""
    outputs = job.outputs
    sidecar_path = outputs.claim_sidecar(ModeOutputs.LOADINGS, ModeOutputs.CORRELATIONS)
    if sidecar_path:
        sidecar.save_modes(sidecar_path, outputs.run, modes, verdicts)
    if outputs.wants(ModeOutputs.MODES):
        labels = [(verdict.title, verdict.doubtful) for verdict in verdicts]
        path = outputs.file(ModeOutputs.MODES)
        save_modes(path, replace(modes.saved, method=method, labels=labels))


def _write_rasters(job: Job, modes: Modes, method: str) -> None:
    """Write the first field's rasters to the chosen files, and the others' beside them."""
    outputs = job.outputs
    for number, maps in enumerate(modes.maps_by_field):
        field_outputs = list(PER_FIELD_OUTPUTS)
        if number > 0:
            name = maps[0].series.field.name
            field_outputs = [outputs.sibling(output, name) for output in field_outputs]
        loadings, correlations, residuals = field_outputs
        write_loadings(job, loadings, modes, maps, method)
        write_correlations(job, correlations, modes, maps, method)
        write_residuals(job, residuals, modes, maps, method)
        all_loadings = outputs.results.setdefault("ALL_LOADINGS", [])
        all_loadings.extend(outputs.paths(loadings))


def _cell_areas(job: Job, modes: Modes) -> np.ndarray:
    """Return the area of each column of the decomposed series, field by field and lag by lag."""
    areas = []
    for maps in modes.maps_by_field:
        grid_areas = maps[0].series.field.grid.areas(job.progress)
        for loading_map in maps:
            areas.append(grid_areas[loading_map.series.cells])
    return np.concatenate(areas)


def _write_summary(
    job: Job, summary: Mapping[str, Any], verdicts: Sequence[ComponentVerdict], title: str
) -> None:
    columns = {**summary, **match_columns(verdicts)}
    types: dict[str, type] = {name: int for name in _INTEGER_COLUMNS if name in columns}
    job.outputs.table(ModeOutputs.SUMMARY, Features(columns, types=types), title)


def _write_centres(job: Job, modes: Modes, title: str) -> None:
    renderer = styles.centres_renderer(modes.names)
    qml = styles.vector_qml(renderer, job.outputs.run)
    first_field = modes.maps[0].series.field
    centres = centre_features(modes, first_field.grid.crs)
    job.outputs.table(OutputsWithCentres.CENTRES, centres, title, qml)


def _write_report(
    job: Job,
    modes: Modes,
    summary: Mapping[str, Any],
    verdicts: Sequence[ComponentVerdict],
    matches: Sequence[Match],
    losses: Sequence[Sequence[float]],
) -> None:
    from ...reports.modes import add_loss_curves, maps_to_draw, modes_report

    loading_maps = list(maps_to_draw(modes))
    if modes.response:
        loading_maps.append(modes.response)
    with report(job, _subject(job, modes), 0.75, _unused_paragraphs(job, modes)) as page:
        panels = []
        for loading_map in loading_maps:
            series = loading_map.series
            panels.append((loading_map, atlas(series.field.grid, series.cells)))
        modes_report(page, modes, panels, summary, verdicts, matches)
        if losses:
            add_loss_curves(page, losses)


def _unused_paragraphs(job: Job, modes: Modes) -> list[str]:
    """List the paragraphs of the method's explanation that do not apply to this run."""
    paragraphs = []
    if not job[ModeParameters.RESAMPLES]:
        paragraphs.append(STABILITY)
    if not modes.lags:
        paragraphs.append(LAGGED)
    if not in_t_mode(job):
        paragraphs.append(T_MODE)
    return paragraphs

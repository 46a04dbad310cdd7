"""The parameters and outputs that SATA, EOT and EOF share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.decomposition.covariance import reserve_matrix
from ...core.decomposition.modes import Modes, residual_blocks
from ...core.formats import companion
from ...core.indices.compare import Match, best_match, compare_indices
from ...core.indices.table import IndexTable
from ...core.runtime import limits
from ...core.runtime.progress import SILENT, Progress
from ...gis.geometry.crs import transform, wgs84
from ...gis.read.area import Field, Loaded, load_together, on_common_dates
from ...gis.write.writer import RasterPlan
from ..framework import parameters as p
from ..framework import styles
from ..framework.features import Features, point_wkb
from ..framework.job import Job
from ..framework.streams import write_stream


def count() -> p.Parameter:
    return p.whole(
        "COUNT",
        "Number of components",
        "Fewer come out if the data hold fewer.",
        10,
        1,
        limits.COMPONENTS,
    )


def indices() -> p.Parameter:
    words = (
        "Index tables. The report names each component's best match among them, within 12 steps."
    )
    return p.several("INDICES", "Compare with these indices", words, rasters=False, optional=True)


def outputs(loadings: str, summary: str, centres: bool = True) -> list[p.Parameter]:
    points = "The cells that define each component: component, phase, r, x, y."
    return [
        p.raster_output("LOADINGS", "Loadings", f"A band for each component: {loadings}"),
        p.table_output("COMPONENTS", "Components", "An index table with each component's series."),
        p.table_output(
            "SUMMARY",
            "Summary",
            "A row for each: component, variance_percent, area_km2 (where loading² ≥ 0.5), "
            f"{summary}",
        ),
        *(
            [p.table_output("CENTRES", "Centres of action", points, p.Source.TypeVectorPoint)]
            if centres
            else []
        ),
        p.raster_output(
            "RESIDUALS",
            "Residuals",
            "The prepared stack with the components regressed out.",
            on=False,
        ),
        p.report_output(),
    ]


def load(job: Job, fields: Sequence[Field], progress: Progress) -> list[Loaded]:
    """On their common dates, unless the budget cannot hold the method's matrices."""
    dates = len(on_common_dates([one.stack for one in fields], SILENT)[0].timeline)
    reserve_matrix(job.workspace, dates, job["COUNT"])
    return load_together(fields, progress)


def read_indices(job: Job, loaded: Loaded) -> list[IndexTable]:
    """Before the analysis, so that a table that cannot be joined does not waste it."""
    tables = [job.index(source) for source in job["INDICES"]]
    for table in tables:
        table.lagged(loaded.series.timeline, loaded.field.name, [0])
    return tables


@dataclass(frozen=True, eq=False)
class Findings:
    """`inputs` are the fields whose columns, side by side, are those of the modes."""

    method: str
    modes: Modes
    inputs: Sequence[Loaded]
    indices: Sequence[IndexTable]
    loading: str = "partial correlation"
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    response: tuple[Loaded, np.ndarray] | None = None
    losses: Sequence[Sequence[float]] = ()

    @property
    def subject(self) -> str:
        return ", ".join(one.field.name for one in self.inputs)

    def spans(self) -> list[slice]:
        ends = np.cumsum([len(one.series.cells) for one in self.inputs]).tolist()
        return [slice(first, end) for first, end in zip([0, *ends], ends)]


def write_findings(job: Job, found: Findings, start: float) -> None:
    modes, timeline, out = found.modes, found.inputs[0].series.timeline, job.outputs
    if path := out.companion("LOADINGS"):
        companion.save_modes(path, out.run, modes, timeline)
    _write_rasters(job, found, start)
    series = IndexTable(
        f"{found.method} components of {found.subject}", timeline, modes.names, modes.components
    )
    out.table("COMPONENTS", Features.of_index(series), series.title)
    areas = np.concatenate([one.field.areas[one.series.cells] for one in found.inputs])
    summary: dict[str, Any] = {
        "component": modes.names,
        "variance_percent": modes.variance_percent,
        "area_km2": modes.strong_area(areas),
        **modes.details,
        **found.columns,
    }
    out.table("SUMMARY", Features(summary), f"{found.method} summary of {found.subject}")
    if out.wants("CENTRES"):
        qml = styles.vector_qml(styles.centres_renderer(modes.names), out.run)
        centres = _centres(found, found.inputs[0].field.grid.crs)
        out.table("CENTRES", centres, f"{found.method} centres of {found.subject}", qml)
    matches = (
        compare_indices(series, found.indices, progress=job.progress.still())
        if found.indices
        else []
    )
    for name in modes.names:
        if match := best_match(matches, name):
            job.feedback.pushInfo(f"{name}: {match.words()}")
    if out.wants("REPORT"):
        _write_report(job, found, summary, matches, start)


def _write_rasters(job: Job, found: Findings, start: float) -> None:
    modes, out, written = found.modes, job.outputs, []
    for number, (one, span) in enumerate(zip(found.inputs, found.spans())):
        name, grid, series = one.field.name, one.field.grid, one.series
        loadings, residuals = (
            out.sibling(key, name) if number else key for key in ("LOADINGS", "RESIDUALS")
        )
        plan, title = RasterPlan(grid, modes.names), f"{found.method} loadings of {name}"
        out.maps(loadings, plan, modes.loadings[:, span], series.cells, styles.diverging(1), title)
        plan = RasterPlan(grid, timeline=series.timeline, units=one.field.units)
        blocks = residual_blocks(series, modes.basis, job.progress.part(start, start + 0.05))
        title = f"{found.method} residuals of {name}"
        write_stream(job, residuals, (plan, styles.diverging(), title), blocks, with_units=True)
        written.append(loadings)
    out.results["ALL_LOADINGS"] = out.paths(written)
    if found.response:
        other, values = found.response
        plan, title = (
            RasterPlan(other.field.grid, modes.names),
            f"{found.method} loadings of {other.field.name}",
        )
        out.maps("RESPONSE_LOADINGS", plan, values, other.series.cells, styles.diverging(1), title)


def _centres(found: Findings, crs: str) -> Features:
    """In WGS 84 if some of them have no place in `crs`."""
    centres = found.modes.centres
    columns, phase, r = (np.concatenate(part) for part in zip(*centres))
    x, y, owners = np.empty(len(r)), np.empty(len(r)), np.empty(len(r), object)
    for one, span in zip(found.inputs, found.spans()):
        own = (columns >= span.start) & (columns < span.stop)
        places = one.field.grid.centres(one.series.cells[columns[own] - span.start])
        x[own], y[own] = transform(*places, one.field.grid.crs, crs)
        owners[own] = one.field.name
    if np.isnan(x).any() and crs != wgs84():
        return _centres(found, wgs84())
    names = np.repeat(found.modes.names, [len(one.r) for one in centres]).tolist()
    table = {"component": names, "phase": phase, "r": r, "x": x, "y": y}
    if len(found.inputs) > 1:
        table["input"] = owners.tolist()
    return Features(table, list(map(point_wkb, x, y)), "Point", crs)


def _write_report(
    job: Job, found: Findings, summary: Mapping[str, Any], matches: Sequence[Match], start: float
) -> None:
    from ...reports.modes import MapPanel, loss_curves, modes_report

    shown = [
        (one, found.modes.loadings[:, s], s.start) for one, s in zip(found.inputs, found.spans())
    ]
    panels = [
        MapPanel(one.field.name, job.atlas(one.field.grid, one.series.cells), values, offset)
        for one, values, offset in (*shown, *([(*found.response, None)] if found.response else []))
    ]
    units = {one.field.units for one in found.inputs}
    label = (
        "standard deviations" if found.method == "EOF" else units.pop() if len(units) == 1 else ""
    )
    with job.report(found.subject, start + 0.05) as page:
        timeline = found.inputs[0].series.timeline
        modes_report(page, found.modes, timeline, panels, summary, matches, (found.loading, label))
        if found.losses:
            loss_curves(page, found.losses)

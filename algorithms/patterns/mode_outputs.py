"""The parameters and outputs that all decompositions share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core.decomposition.covariance import reserve_matrix
from ...core.decomposition.modes import LoadingMap, Modes
from ...core.field import Field, on_common_dates
from ...core.formats import companion
from ...core.indices.compare import best_match, compare_indices
from ...core.indices.table import IndexTable
from ...core.runtime import limits
from ...core.series import Series
from ...gis.geometry.crs import transform, wgs84
from ..framework import inputs, rasters, styles
from ..framework import parameters as p
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import One


class Asked:
    COUNT = p.whole(
        "Number of components", "Fewer come out if the data hold fewer.", 10, 1, limits.COMPONENTS
    )
    INDICES = p.tables(
        "Compare with these indices",
        "Index tables. The report names each component's best match among them, within 12 steps.",
        optional=True,
    )


class Written:
    LOADINGS = p.raster_output(
        "Loadings", "A band for each component: each cell's partial correlation with it."
    )
    COMPONENTS = p.table_output("Components", "An index table with each component's series.")
    SUMMARY = p.table_output(
        "Summary", "A row for each: component, variance_percent, area_km2 (where loading² ≥ 0.5)."
    )
    RESIDUALS = p.raster_output(
        "Residuals", "The prepared stack with the components regressed out.", on=False
    )
    REPORT = One.REPORT


class WrittenWithCentres:
    LOADINGS, COMPONENTS, SUMMARY = Written.LOADINGS, Written.COMPONENTS, Written.SUMMARY
    CENTRES = p.table_output(
        "Centres of action",
        "The cells that define each component: component, phase, r, x, y.",
        p.Source.TypeVectorPoint,
    )
    OTHERS = Written


def summary_with(columns: str) -> p.Output:
    return Written.SUMMARY.but(f"{Written.SUMMARY.help[:-1]}, {columns}")


def load(job: Job, fields: Sequence[Field]) -> tuple[list[Series], list[IndexTable]]:
    """The fields on their common dates, and the indices. Whatever cannot work is refused first."""
    dates = on_common_dates([field.source for field in fields])[0].timeline
    reserve_matrix(job.workspace, len(dates), job[Asked.COUNT])
    loaded = Series.together(fields, job.progress.part(0, 0.3))
    tables = [inputs.table(job, source) for source in job[Asked.INDICES]]
    for table in tables:
        table.lagged(loaded[0].timeline, fields[0].name, [0])
    return loaded, tables


def write_modes(
    job: Job,
    modes: Modes,
    indices: Sequence[IndexTable],
    method: str,
    losses: Sequence[Sequence[float]] = (),
) -> None:
    """Every output that decompositions share, in the progress bar's last 30%."""
    out, members = job.outputs, [one.series for one in modes.maps]
    subject = ", ".join(series.field.name for series in members)
    if path := out.companion(Written.LOADINGS):
        companion.save_modes(path, out.run, modes)
    for number, one in enumerate(modes.maps):
        field, usual = one.series.field, (Written.LOADINGS, Written.RESIDUALS)
        loadings, residuals = (out.sibling(own, field.name) if number else own for own in usual)
        write_loadings(job, loadings, modes, one, method)
        title, left = (
            f"{method} residuals of {field.name}",
            modes.residuals(one.series, job.progress.part(0.7, 0.75)),
        )
        raster = Raster(title, styles.diverging(), one.series.timeline, field.units)
        rasters.blocks(job, residuals, raster, field.grid, left)
        out.results.setdefault("ALL_LOADINGS", []).extend(out.paths(loadings))
    table = modes.table(f"{method} components of {subject}")
    out.table(Written.COMPONENTS, Features.of_index(table), table.title)
    summary = modes.summary(
        np.concatenate([s.field.grid.areas(job.progress)[s.cells] for s in members])
    )
    out.table(Written.SUMMARY, Features(summary), f"{method} summary of {subject}")
    if out.wants(WrittenWithCentres.CENTRES):
        qml = styles.vector_qml(styles.centres_renderer(modes.names), out.run)
        centres = _centres(modes, members[0].field.grid.crs)
        out.table(WrittenWithCentres.CENTRES, centres, f"{method} centres of {subject}", qml)
    matches = compare_indices(table, indices, progress=job.progress.still())
    for name in modes.names:
        if match := best_match(matches, name):
            job.record.feedback.pushInfo(f"{name}: {match.words()}")
    if out.wants(Written.REPORT):
        from ...reports.modes import loss_curves, modes_report

        shown = [*modes.maps, *filter(None, [modes.response])]
        panels = [(one, atlas(one.series.field.grid, one.series.cells)) for one in shown]
        with report(job, subject, 0.75) as page:
            modes_report(page, modes, panels, summary, matches)
            if losses:
                loss_curves(page, losses)


def write_loadings(job: Job, output: p.Output, modes: Modes, one: LoadingMap, method: str) -> None:
    field = one.series.field
    raster = Raster(f"{method} loadings of {field.name}", styles.diverging(1), modes.names)
    rasters.maps(job, output, raster, field.grid, one.loadings, one.series.cells)


def _centres(modes: Modes, crs: str) -> Features:
    """In WGS 84 if some of them have no place in `crs`."""
    columns, phase, r = (np.concatenate(part) for part in zip(*modes.centres))
    x, y, owners = np.empty(len(r)), np.empty(len(r)), np.empty(len(r), object)
    for series, _, offset in modes.maps:
        own, grid = (columns >= offset) & (columns - offset < series.size), series.field.grid
        east, north = grid.centres(modes.series.cells[columns[own]])
        x[own], y[own] = transform(east, north, grid.crs, crs)
        owners[own] = series.field.name
    if np.isnan(x).any() and crs != wgs84():
        return _centres(modes, wgs84())
    names = np.repeat(modes.names, [len(one.r) for one in modes.centres]).tolist()
    table = {"component": names, "phase": phase, "r": r, "x": x, "y": y}
    if len(modes.maps) > 1:
        table["input"] = owners.tolist()
    return Features(table, list(map(QgsGeometry.fromPointXY, map(QgsPointXY, x, y))), "Point", crs)

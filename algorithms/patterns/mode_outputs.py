"""The parameters and outputs that all decompositions share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core.decomposition.covariance import reserve_matrix
from ...core.decomposition.modes import LoadingMap, Modes
from ...core.decomposition.stability import RESAMPLES, Resampling
from ...core.decomposition.verdicts import match_columns, verdicts_of
from ...core.field import Field, on_common_dates
from ...core.formats import companion
from ...core.indices.compare import Matching, compare_indices
from ...core.indices.table import IndexTable
from ...core.projection.file import save_modes
from ...core.runtime import limits
from ...core.series import Series
from ...gis.geometry.crs import transform, wgs84
from ...reports import looks
from ..framework import inputs, rasters, shared, styles
from ..framework import parameters as p
from ..framework.features import Features
from ..framework.job import Job
from ..framework.rasters import Raster
from ..framework.reporting import atlas, report
from ..framework.shared import One

TESTS = (
    "Gaps were filled by iterated EOF reconstruction; loadings and variance use observed dates "
    "only. For stability, the prepared dates were drawn again in blocks of up to two years, and "
    "the method refitted. A component recurs if a refit's cell weights give, on the whole record, "
    "a series that correlates with it at 0.7 or more. It is robust if half the resamples do so."
)


class Asked:
    COUNT = p.whole(
        "Number of components", "Fewer come out if the data hold fewer.", 10, 1, limits.COMPONENTS
    )
    INDICES = p.tables(
        "Compare with these indices",
        "Index tables. The report names each component's best match among them, within 12 steps.",
        optional=True,
    )
    RESAMPLES = shared.resamples(
        "The years are drawn anew so many times, to see which components recur.", RESAMPLES, 10_000
    )
    SEED = One.SEED.but("For the resamples and for the test of the indices.")


class Written:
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
        "correlation_area_km2 (the same by plain r), stability_percent, robust (1 or 0); with "
        "indices, the best one's match, match_r, match_lag and match_p.",
    )
    RESIDUALS = p.raster_output(
        "Residuals", "The prepared stack with the components regressed out.", on=False
    )
    MODES = p.file_output(
        "Modes file",
        "The patterns with their climatology, for 'Project onto saved modes'.",
        "Teleconnect modes (*.modes)",
    ).but(createByDefault=False)
    REPORT = One.REPORT


OF_EACH_FIELD = Written.LOADINGS, Written.CORRELATIONS, Written.RESIDUALS


class WrittenWithCentres:
    LOADINGS, COMPONENTS, SUMMARY = Written.LOADINGS, Written.COMPONENTS, Written.SUMMARY
    CENTRES = p.table_output(
        "Centres of action",
        "The cells that define each component: component, phase, r, x, y.",
        p.Source.TypeVectorPoint,
    )
    OTHERS = Written


def summary_with(columns: str) -> p.Output:
    return Written.SUMMARY.but(f"{Written.SUMMARY.help} Also {columns}")


def resampling(job: Job) -> Resampling:
    return Resampling(job[Asked.RESAMPLES], job[Asked.SEED])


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
    table = modes.table(f"{method} components of {subject}")
    matching = Matching(seed=job[Asked.SEED], preparation=members[0].field.preparation)
    matches = compare_indices(table, indices, matching, job.progress.still())
    verdicts = verdicts_of(modes, matches)
    for verdict in verdicts:
        job.record.feedback.pushInfo(verdict.words())
    if path := out.companion(Written.LOADINGS, Written.CORRELATIONS):
        companion.save_modes(path, out.run, modes, verdicts)
    if out.wants(Written.MODES):
        labels = [(one.title, one.doubtful) for one in verdicts]
        save_modes(out.file(Written.MODES), replace(modes.saved, method=method, labels=labels))
    for number, one in enumerate(modes.maps):
        field = one.series.field
        loadings, plain, residuals = (
            out.sibling(own, field.name) if number else own for own in OF_EACH_FIELD
        )
        write_loadings(job, loadings, modes, one, method)
        raster = Raster(f"{method} correlations of {field.name}", looks.diverging(1), modes.names)
        rasters.maps(
            job, plain, replace(raster, height=0), field.grid, one.correlations, one.series.cells
        )
        title, left = (
            f"{method} residuals of {field.name}",
            modes.residuals(one.series, job.progress.part(0.7, 0.75)),
        )
        raster = Raster(title, looks.diverging(), one.series.timeline, field.units)
        rasters.blocks(job, residuals, raster, field.grid, left)
        out.results.setdefault("ALL_LOADINGS", []).extend(out.paths(loadings))
    out.table(Written.COMPONENTS, Features.of_index(table), table.title)
    summary = modes.summary(
        np.concatenate([s.field.grid.areas(job.progress)[s.cells] for s in members])
    )
    columns = {**summary, **match_columns(verdicts)}
    whole: dict[str, type] = {name: int for name in ("robust", "match_lag") if name in columns}
    out.table(Written.SUMMARY, Features(columns, types=whole), f"{method} summary of {subject}")
    if out.wants(WrittenWithCentres.CENTRES):
        qml = styles.vector_qml(styles.centres_renderer(modes.names), out.run)
        centres = _centres(modes, members[0].field.grid.crs)
        out.table(WrittenWithCentres.CENTRES, centres, f"{method} centres of {subject}", qml)
    if out.wants(Written.REPORT):
        from ...reports.modes import loss_curves, modes_report

        shown = [*modes.maps, *filter(None, [modes.response])]
        panels = [(one, atlas(one.series.field.grid, one.series.cells)) for one in shown]
        with report(job, subject, 0.75) as page:
            modes_report(page, modes, panels, summary, verdicts, matches)
            if losses:
                loss_curves(page, losses)


def write_loadings(job: Job, output: p.Output, modes: Modes, one: LoadingMap, method: str) -> None:
    field = one.series.field
    raster = Raster(f"{method} loadings of {field.name}", looks.diverging(1), modes.names)
    rasters.maps(job, output, raster, field.grid, one.loadings, one.series.cells)


def _centres(modes: Modes, crs: str) -> Features:
    """In WGS 84 if some of them have no place in `crs`."""
    columns, phase, r = (np.concatenate(part) for part in zip(*modes.centres))
    x, y, owners = np.empty(len(r)), np.empty(len(r)), np.empty(len(r), object)
    for series, *_, offset in modes.maps:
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

"""A decomposition's rasters and centres. A raster is of one field, from its map at each lag."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core.decomposition.modes import LoadingMap, Modes
from ...core.methods.coupled.modes import PairVerdict
from ...core.methods.tmode import MapModes
from ...core.methods.verdict import Verdict
from ...core.stats.multiple_testing import LEVEL
from ...gis.geometry.crs import transform, wgs84
from ...gis.write.writer import spread_over_grid
from ...results import looks
from ...results.declared import patterns
from ...results.description import Description
from ...results.findings.components import NOT_TESTED, verdicts_of
from ..framework import rasters
from ..framework.features import Features
from ..framework.job import Job
from ..framework.parameters import Output
from ..framework.rasters import Raster

Maps = Sequence[LoadingMap]


def write_loadings(
    job: Job,
    output: Output,
    modes: Modes,
    maps: Maps,
    method: str,
    pairs: Sequence[PairVerdict] = (),
    of_response: bool = False,
) -> None:
    """The `pairs` of coupled fields have a test of their own."""
    name, bands = maps[0].series.field.name, _bands(modes)
    raster = Raster(f"{method} loadings of {name}", looks.diverging(1), bands)
    measure = patterns.loading_measure(modes)
    if isinstance(modes, MapModes):
        raster = Raster(f"{method} maps of {name}", looks.diverging(), bands, "standard deviations")
    description = _pair_description(modes, pairs) if pairs else _description(modes)
    description = replace(description, measures=[measure], of_response=of_response)
    raster = replace(raster, description=description)
    _write(job, output, raster, maps, [one.loadings for one in maps])


def write_correlations(job: Job, output: Output, modes: Modes, maps: Maps, method: str) -> None:
    title = f"{method} correlations of {maps[0].series.field.name}"
    description = replace(_description(modes), measures=patterns.CORRELATIONS.measures)
    raster = Raster(title, looks.diverging(1), _bands(modes), height=0, description=description)
    _write(job, output, raster, maps, [one.correlations for one in maps])


def write_residuals(job: Job, output: Output, modes: Modes, maps: Maps, method: str) -> None:
    """Of lagged copies, those of the one nearest to lag 0, on its own dates."""
    series = min(maps, key=lambda one: abs(one.lag or 0)).series
    field, copy = series.field, series.copy
    dates = copy.origin.timeline.take(copy.rows) if copy else series.timeline
    units = "standard deviations" if isinstance(modes, MapModes) else field.units
    raster = Raster(f"{method} residuals of {field.name}", looks.diverging(), dates, units)
    left = modes.residuals(series, job.progress.part(0.7, 0.75))
    rasters.blocks(job, output, raster, field.grid, left)


def _bands(modes: Modes) -> list[str]:
    return [f"{name}, lag {lag}" for name in modes.names for lag in modes.lags] or modes.names


def _captions(modes: Modes, verdicts: Sequence[Verdict]) -> list[str]:
    return [
        f"{one.name}{lag}{one.caveat}: {share:.1f}% of variance"
        for one, share in zip(verdicts, modes.variance_percent)
        for lag in [f", lag {lag}" for lag in modes.lags] or [""]
    ]


def _pair_description(modes: Modes, pairs: Sequence[PairVerdict]) -> Description:
    note = f"A pair may be chance if its p is {LEVEL} or more." * any(one.doubtful for one in pairs)
    if np.isnan([one.p for one in pairs]).all():
        note = "The pairs were not tested, so any of them may be chance."
    return replace(patterns.LOADINGS, captions=_captions(modes, pairs), note=note)


def _description(modes: Modes) -> Description:
    verdicts = verdicts_of(modes, [])
    notes = [f"The variance is that of {one.series.field.name}." for one in [modes.response] if one]
    if any(verdict.doubtful and verdict.unstable for verdict in verdicts):
        notes.append("An unstable component recurs in under half the resamples of the years.")
    if any(verdict.doubtful and verdict.unlinked for verdict in verdicts):
        notes.append("One with no distant link may be only neighbouring cells that vary together.")
    if obstacles := [verdict.link.obstacle for verdict in verdicts if verdict.link.obstacle]:
        notes.append(f"Links between distant places could not be tested: {obstacles[0]}.")
    if np.isnan(modes.stability).all():
        notes.append(NOT_TESTED)
    return replace(patterns.LOADINGS, captions=_captions(modes, verdicts), note=" ".join(notes))


def _write(
    job: Job, output: Output, raster: Raster, maps: Maps, values: Sequence[np.ndarray]
) -> None:
    """Component by component, and within each lag by lag. Copies may lack some of the cells."""
    first = maps[0].series
    cells = (first.copy.origin if first.copy else first).cells
    places = [np.searchsorted(cells, one.series.cells) for one in maps]
    bands = (
        spread_over_grid(row, at, len(cells))
        for rows in zip(*values)
        for row, at in zip(rows, places)
    )
    rasters.maps(job, output, raster, first.field.grid, bands, cells)


def centre_features(modes: Modes, crs: str) -> Features:
    """In WGS 84 if some of them have no place in `crs`."""
    columns, phase, r = (np.concatenate(part) for part in zip(*modes.centres))
    x, y, owners = np.empty(len(r)), np.empty(len(r)), np.empty(len(r), object)
    lags = np.zeros(len(r), int)
    for series, _, _, offset, lag in modes.maps:
        own, grid = (columns >= offset) & (columns - offset < series.size), series.field.grid
        east, north = grid.centres(modes.series.cells[columns[own]])
        x[own], y[own] = transform(east, north, grid.crs, crs)
        owners[own], lags[own] = series.field.name, lag or 0
    if np.isnan(x).any() and crs != wgs84():
        return centre_features(modes, wgs84())
    names = np.repeat(modes.names, [len(one.r) for one in modes.centres]).tolist()
    table = {"component": names, "phase": phase, "r": r, "x": x, "y": y}
    if len(modes.maps_by_field) > 1:
        table["input"] = owners.tolist()
    if modes.lags:
        table["lag"] = lags
    return Features(table, list(map(QgsGeometry.fromPointXY, map(QgsPointXY, x, y))), "Point", crs)

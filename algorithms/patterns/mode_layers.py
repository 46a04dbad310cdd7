"""A decomposition's rasters and centres. A raster is of one field, from its map at each lag."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ...core.decomposition.modes import LoadingMap, Modes
from ...core.methods.coupled.modes import PairVerdict
from ...core.methods.tmode import MapModes
from ...core.methods.verdict import Verdict
from ...core.series import Series
from ...core.stats.multiple_testing import LEVEL
from ...core.time.seasons import season_of
from ...core.time.wording import lag_words
from ...gis.geometry.crs import transform, wgs84
from ...gis.write.writer import spread_over_grid
from ...results import looks
from ...results.declared import patterns
from ...results.description import Description, Mark, Pairing
from ...results.findings.components import NOT_TESTED, verdicts_of
from ..framework import rasters
from ..framework.features import Features
from ..framework.job import Job
from ..framework.marks import cell_marks
from ..framework.parameters import Output
from ..framework.rasters import Raster

FieldMaps = Sequence[LoadingMap]  # of one field, at each lag


def write_loadings(
    job: Job,
    output: Output,
    modes: Modes,
    maps: FieldMaps,
    method: str,
    pairs: Sequence[PairVerdict] = (),
    of_response: bool = False,
    partner: Series | None = None,
) -> None:
    """Write one field's loadings, or in T-mode its component maps.

    pairs: the verdicts of coupled modes, which have a test of their own.
    of_response: whether the field is the one that is explained.
    partner: for coupled modes, the other field.
    """
    pairing = _pairing(job, modes, maps, of_response, partner)
    name = _paired_subject(job, modes, maps, pairing)
    bands = _band_names(modes)
    if isinstance(modes, MapModes):
        raster = Raster(f"{method} maps of {name}", looks.diverging(), bands, "standard deviations")
    else:
        raster = Raster(f"{method} loadings of {name}", looks.diverging(1), bands)
    description = _pair_description(modes, pairs) if pairs else _description(modes)
    measure = patterns.loading_measure(modes)
    description = replace(description, measures=[measure], of_response=of_response)
    description = replace(
        description,
        pairing=pairing,
        marks=[] if of_response else _base_point_marks(modes),
    )
    raster = replace(raster, description=description)
    loadings = [loading_map.loadings for loading_map in maps]
    _write_bands(job, output, raster, maps, loadings)


def write_correlations(
    job: Job, output: Output, modes: Modes, maps: FieldMaps, method: str
) -> None:
    """Write the plain correlation of one field's cells with each component."""
    pairing = _pairing(job, modes, maps)
    raster = Raster(
        f"{method} correlations of {_paired_subject(job, modes, maps, pairing)}",
        looks.diverging(1),
        _band_names(modes),
        height=0,
        description=replace(
            _description(modes),
            measures=patterns.CORRELATIONS.measures,
            pairing=pairing,
            marks=_base_point_marks(modes),
        ),
    )
    correlations = [loading_map.correlations for loading_map in maps]
    _write_bands(job, output, raster, maps, correlations)


def write_residuals(job: Job, output: Output, modes: Modes, maps: FieldMaps, method: str) -> None:
    """Write one field with the components regressed out.

    Of several lagged copies, that nearest to lag 0 is written, on its own dates.
    """
    nearest = min(maps, key=lambda loading_map: abs(_lag_of(loading_map)))
    series = nearest.series
    field = series.field
    dates = series.timeline
    if series.copy:
        dates = series.copy.origin.timeline.take(series.copy.rows)
    units = "standard deviations" if isinstance(modes, MapModes) else field.units
    title = f"{method} residuals of {_subject(job, maps)}"
    raster = Raster(title, looks.diverging(), dates, units)
    residuals = modes.residuals(series, job.progress.part(0.7, 0.75))
    rasters.blocks(job, output, raster, field.grid, residuals)


def _subject(job: Job, maps: FieldMaps) -> str:
    return job.outputs.subjects.of(maps[0].series.field)


def _paired_subject(job: Job, modes: Modes, maps: FieldMaps, pairing: Pairing) -> str:
    """Name a field, and any other field that it was paired with, each with its own months."""
    if modes.lags or not pairing.series:
        return _subject(job, maps)
    return job.outputs.subjects.paired_as(maps[0].series.field, pairing)


def _lag_of(loading_map: LoadingMap) -> int:
    return 0 if loading_map.lag is None else loading_map.lag


def _lag_suffixes(modes: Modes) -> list[str]:
    """Return what follows a component's name in each of its bands."""
    if not modes.lags:
        return [""]
    return [f", lag {lag}" for lag in modes.lags]


def _caption_suffixes(modes: Modes) -> list[str]:
    """Return when each of a component's maps is, as ', 3 months earlier'."""
    if not modes.lags:
        return [""]
    step = modes.series.timeline.step.name
    return [f", {lag_words(lag, step) or 'the same date'}" for lag in modes.lags]


def _band_names(modes: Modes) -> list[str]:
    return [name + suffix for name, suffix in product(modes.names, _lag_suffixes(modes))]


def _pairing(
    job: Job,
    modes: Modes,
    maps: FieldMaps,
    of_response: bool = False,
    partner: Series | None = None,
) -> Pairing:
    """Say what a field was paired with, and when: another field, or at its lags the component."""
    bands = _band_names(modes)
    timeline = maps[0].series.timeline
    if modes.lags:
        leads = [-lag for _, lag in product(modes.names, modes.lags)]
        return replace(Pairing.of_lags(bands, leads, timeline.step.name), series="the component")
    if modes.response:
        partner = modes.series if of_response else modes.response.series
    if partner is None:
        return Pairing()
    lag = job.values["LAG"]
    step = timeline.step.name
    months = ""
    if job.values.get("SEASON"):
        step = "month"
        months = season_of(timeline).name
    elif job.values.get("MONTHS") and lag:  # the two fields then have different months
        months = ",".join(map(str, dict.fromkeys(date.month for date in timeline.dates)))
    pairing = Pairing.of_lags(bands, [lag if of_response else -lag], step)
    return replace(pairing, series=job.outputs.subjects.of(partner.field), months=months)


def _base_point_marks(modes: Modes) -> list[Mark]:
    """Mark the base point of each component, if the method has them in its details."""
    if not {"x", "y"} <= modes.details.keys():
        return []
    series = modes.series
    marks = []
    for name, centres in zip(modes.names, modes.centres):
        (cell,) = series.cells[centres.columns]
        marks += cell_marks(series.field.grid, cell, "Base point", name)
    return marks


def _captions(modes: Modes, verdicts: Sequence[Verdict]) -> list[str]:
    """Word each band for a legend, with any doubt about its component and the variance."""
    captions = []
    for verdict, percent in zip(verdicts, modes.variance_percent):
        for suffix in _caption_suffixes(modes):
            captions.append(f"{verdict.name}{suffix}{verdict.caveat}: {percent:.1f}% of variance")
    return captions


def _pair_description(modes: Modes, pairs: Sequence[PairVerdict]) -> Description:
    """Describe the loadings of coupled modes, with a note if a pair may be chance."""
    p_values = [pair.p for pair in pairs]
    if np.isnan(p_values).all():
        note = "The pairs were not tested, so any of them may be chance."
    elif any(pair.doubtful for pair in pairs):
        note = f"A pair may be chance if its p is {LEVEL} or more."
    else:
        note = ""
    return replace(patterns.LOADINGS, captions=_captions(modes, pairs), note=note)


def _description(modes: Modes) -> Description:
    """Describe the loadings, with a note that explains each caveat in the captions."""
    verdicts = verdicts_of(modes, [])
    doubtful = [verdict for verdict in verdicts if verdict.doubtful]
    obstacles = [verdict.link.obstacle for verdict in verdicts if verdict.link.obstacle]
    notes = []
    if modes.response:
        notes.append("The variance is that of the response.")
    if any(verdict.unstable for verdict in doubtful):
        notes.append("An unstable component recurs in under half the resamples of the years.")
    if any(verdict.unlinked for verdict in doubtful):
        notes.append("One with no distant link may be only neighbouring cells that vary together.")
    if obstacles:
        notes.append(f"Links between distant places could not be tested: {obstacles[0]}.")
    if np.isnan(modes.stability).all():
        notes.append(NOT_TESTED)
    return replace(patterns.LOADINGS, captions=_captions(modes, verdicts), note=" ".join(notes))


def _write_bands(
    job: Job, output: Output, raster: Raster, maps: FieldMaps, values: Sequence[np.ndarray]
) -> None:
    """Write bands component by component, and within each component lag by lag.

    values: for each of the `maps`, an array of (components, its cells).
    """
    first = maps[0].series
    # A lagged copy may lack some of the field's cells.
    cells = first.copy.origin.cells if first.copy else first.cells
    positions = [np.searchsorted(cells, loading_map.series.cells) for loading_map in maps]

    def bands() -> Iterator[np.ndarray]:
        for component_rows in zip(*values):
            for row, position in zip(component_rows, positions):
                yield spread_over_grid(row, position, len(cells))

    rasters.maps(job, output, raster, first.field.grid, bands(), cells)


def centre_features(modes: Modes, crs: str) -> Features:
    """Make a point for each cell that defines a component.

    The points are in `crs`, or in WGS 84 if some of them have no place in that.
    """
    columns = np.concatenate([centres.columns for centres in modes.centres])
    x = np.empty(len(columns))
    y = np.empty(len(columns))
    field_names = np.empty(len(columns), object)
    lags = np.zeros(len(columns), int)
    for loading_map in modes.maps:
        field = loading_map.series.field
        positions = columns - loading_map.offset
        in_map = (positions >= 0) & (positions < loading_map.series.size)
        grid_x, grid_y = field.grid.centres(modes.series.cells[columns[in_map]])
        x[in_map], y[in_map] = transform(grid_x, grid_y, field.grid.crs, crs)
        field_names[in_map] = field.name
        lags[in_map] = _lag_of(loading_map)
    if np.isnan(x).any() and crs != wgs84():
        return centre_features(modes, wgs84())

    counts = [len(centres.r) for centres in modes.centres]
    table = {
        "component": np.repeat(modes.names, counts).tolist(),
        "phase": np.concatenate([centres.phase for centres in modes.centres]),
        "r": np.concatenate([centres.r for centres in modes.centres]),
        "x": x,
        "y": y,
    }
    if len(modes.maps_by_field) > 1:
        table["input"] = field_names.tolist()
    if modes.lags:
        table["lag"] = lags
    points = [QgsGeometry.fromPointXY(QgsPointXY(*place)) for place in zip(x, y)]
    return Features(table, points, "Point", crs)

"""The three decompositions: SATA, EOF and EOT."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..core import eof as _eof
from ..core import eot as _eot
from ..core import sata as _sata
from ..core.decomposition.component_links import with_distant_links
from ..core.decomposition.covariance import reserve_matrix
from ..core.decomposition.images import reserve_images
from ..core.decomposition.lagged import (
    check_lags,
    lagged_copies,
    select_lagged_months,
    with_lagged_response,
)
from ..core.decomposition.modes import LoadingMap, Modes
from ..core.decomposition.stability import Resampling
from ..core.field import Field
from ..core.indices.table import IndexTable
from ..core.methods import tmode
from ..core.methods.matching.compare import Matching, compare_indices
from ..core.series import Series
from ..core.time.seasons import years_apart
from ..results.declared import patterns as declared
from ..results.declared.options import EofOptions, EotOptions, SataOptions
from ..results.description import ChanceTest, Description
from ..results.findings.component_trends import trend_findings
from ..results.findings.components import match_columns, verdicts_of
from ..results.option import options_in
from .calls import PROGRESS, current_call, lags_in, public
from .inputs import Options
from .results import along, apart, dataset, pattern_descriptions
from .sources import XarraySource


@public(Options, declared=options_in(SataOptions))
def sata(
    data: xr.DataArray | xr.Dataset,
    count: int = SataOptions.COUNT.default,
    *,
    top_percent: float = SataOptions.TOP_PERCENT.default,
    orientation: str = SataOptions.ORIENTATION.default,
    indices: Any = None,
    resamples: int = SataOptions.RESAMPLES.default,
    seed: int = SataOptions.SEED.default,
    preprocess: str = SataOptions.PREPROCESS.default,
    **options: Any,
) -> xr.Dataset:
    """Teleconnections by the sequential autoencoder (He and Eastman 2020), with the exact engine.

    top_percent: the share of the area that makes each component.
    orientation: 'S' finds series that recur over space, and 'T' maps that recur over time.
    indices: an index, or a list of them, among which each component's best `match` is named.
    resamples: for `stability_percent`; 0 leaves out that, `remote_p` and `robust`.

    Gives `components` (time, component), `loadings` (partial correlations), `correlations`,
    `centres` (the phase of each component's cells), `variance_percent` and the other summaries.
    Among those, `remote_p` tests a link with a distant place, and `trend_r` is r with time.
    """
    shared = Options(preprocess=preprocess, **options)
    source = shared.source(data)
    tables = _tables(shared, indices)
    (series,) = _load([shared.field(source)], count, orientation)
    testing = Resampling(resamples, seed)
    if orientation == "T":
        modes: Modes = tmode.sata_t(series, count, top_percent, PROGRESS, testing)
    else:
        modes = _sata.sata(series, count, top_percent, None, PROGRESS, testing)
    return _result("SATA", modes, source, tables, testing)


@public(Options, declared=options_in(EofOptions))
def eof(
    data: xr.DataArray | xr.Dataset,
    count: int = EofOptions.COUNT.default,
    *,
    rotation: str = EofOptions.ROTATION.default,
    loading: str = EofOptions.LOADING.default,
    orientation: str = EofOptions.ORIENTATION.default,
    lag: int | str | Sequence[int] = EofOptions.LAG.default,
    indices: Any = None,
    resamples: int = EofOptions.RESAMPLES.default,
    seed: int = EofOptions.SEED.default,
    **options: Any,
) -> xr.Dataset:
    """Empirical orthogonal functions, or with several lags extended EOFs (MSSA).

    rotation: 'none' or 'varimax'.
    loading: 'correlation' or 'partial correlation'.
    lag: in calendar steps, which with a `season` are years. With any but 0, the maps have the
        dimension `lag`.

    The other parameters and the result are as for `sata`, with `north_error_percent`.
    """
    shared = Options(**options)
    lags = lags_in(lag)
    tables = _tables(shared, indices)
    check_lags(lags)
    if orientation == "T":
        tmode.refuse_lags(lags)
    (source,) = shared.sources([("data", data)])
    source = select_lagged_months(source, lags, shared.months)
    members = _load([shared.field(source)], count, orientation)
    series = lagged_copies(members, lags, shared.months, count, PROGRESS)
    method = tmode.eof_t if orientation == "T" else _eof.eof
    testing = Resampling(resamples, seed)
    modes = method(series, count, rotation, loading, PROGRESS, testing)
    return _result("EOF", modes, source, tables, testing)


@public(Options, declared=options_in(EotOptions))
def eot(
    data: xr.DataArray | xr.Dataset,
    count: int = EotOptions.COUNT.default,
    *,
    response: xr.DataArray | xr.Dataset | None = None,
    lag: int = EotOptions.LAG.default,
    criterion: str = EotOptions.CRITERION.default,
    indices: Any = None,
    resamples: int = EotOptions.RESAMPLES.default,
    seed: int = EotOptions.SEED.default,
    preprocess: str = EotOptions.PREPROCESS.default,
    **options: Any,
) -> xr.Dataset:
    """Empirical orthogonal teleconnections (van den Dool et al. 2000).

    response: the field to explain, on any grid. `mask`, `extent` and given weights are not for it.
    lag: how many calendar steps later the response comes; with a `season`, how many months.
    criterion: 'correlation' sums r², and 'variance' the variance explained.

    The result is as for `sata`, with each base point's `base_lon` and `base_lat`. With a response
    or a lag it has `response_loadings`, whose coordinates are named as `response_lat`.
    """
    shared = Options(preprocess=preprocess, **options)
    tables = _tables(shared, indices)
    inputs = [("data", data)]
    if response is not None:
        inputs.append(("response", response))
    sources = shared.sources(inputs)
    source = sources[0]
    fields = [shared.field(shared.in_months(source))]
    if response is not None or lag:
        fields.append(_response_field(shared, sources[-1], lag, masked=response is None))
    if shared.season:
        lag = years_apart(lag)

    series, *responses = _load(fields, count, "S", lag)
    response_series = responses[0] if responses else None
    testing = Resampling(resamples, seed)
    modes = _eot.eot(series, count, criterion, response_series, PROGRESS, testing, lag)

    result = _result("EOT", modes, source, tables, testing)
    result = result.assign(along("component", _base_points(modes, source)))
    if modes.response:
        response_loadings = _labelled(modes.response, modes.response.loadings)
        result["response_loadings"] = apart(response_loadings, "response")
    return result


def _response_field(shared: Options, source: XarraySource, lag: int, masked: bool) -> Field:
    """Prepare the field that EOT explains. At a lag, its dates may lie outside `months`."""
    if not lag:
        source = shared.in_months(source)
    return shared.field(shared.in_season(source, -lag), masked=masked)


def _base_points(modes: Modes, source: XarraySource) -> dict[str, np.ndarray]:
    """Return the longitude and the latitude of each EOT's base point, in degrees."""
    columns = np.concatenate([centres.columns for centres in modes.centres])
    cells = modes.series.cells[columns]
    longitudes, latitudes = source.grid.degrees
    return {"base_lon": longitudes[cells], "base_lat": latitudes[cells]}


def _tables(shared: Options, indices: Any) -> list[IndexTable]:
    """Read `indices`, which is an index, a list of them, or None."""
    if indices is None:
        return []
    if not isinstance(indices, (list, tuple)):
        indices = [indices]
    return [shared.table(index, "indices") for index in indices]


def _load(fields: Sequence[Field], count: int, orientation: str, lag: int = 0) -> list[Series]:
    """Read the fields on their common dates, once it is clear that the method fits in memory."""
    date_count = min(len(field.source.timeline) for field in fields)
    reserve = reserve_images if orientation == "T" else reserve_matrix
    reserve(fields[0].workspace, date_count, count)
    return with_lagged_response(fields, lag, PROGRESS)


def _labelled(loading_map: LoadingMap, values: np.ndarray, units: str = "1") -> xr.DataArray:
    """Put `values`, (components, cells), on the grid of a loading map's field."""
    series = loading_map.series
    return series.field.grid.labelled(values, series.cells, ["component"], units)


def _result(
    method: str,
    modes: Modes,
    source: XarraySource,
    indices: Sequence[IndexTable],
    testing: Resampling,
) -> xr.Dataset:
    """Test the modes, log the findings, and gather the series, the maps and the summary."""
    if testing.count:
        modes = with_distant_links(modes, PROGRESS)
    series = modes.series
    matching = Matching(seed=testing.seed, preparation=series.field.preparation)
    matches = compare_indices(modes.table(method), indices, matching, PROGRESS)
    verdicts = verdicts_of(modes, matches)
    findings = [verdict.words() for verdict in verdicts]
    findings += trend_findings(modes, verdicts)
    for finding in findings:
        PROGRESS.log(finding)

    variables = _series_and_maps(modes)
    cell_areas = source.grid.areas()[series.cells]
    summary = {**modes.summary(cell_areas), **match_columns(verdicts)}
    variables.update(along("component", summary))
    coordinates = {"component": modes.names, **source.times.coordinates(series.timeline)}
    descriptions = _descriptions(method, modes)
    return dataset(method, variables, coordinates, descriptions)


def _series_and_maps(modes: Modes) -> dict[str, Any]:
    """Return the variables `components`, `loadings`, `correlations` and any `centres`."""
    if isinstance(modes, tmode.MapModes):
        component_units = "1"
        loading_units = "standard deviations"
    else:
        component_units = modes.units
        loading_units = "1"
    attributes = {"units": component_units} if component_units else {}
    loadings = [_labelled(part, part.loadings, loading_units) for part in modes.maps]
    correlations = [_labelled(part, part.correlations) for part in modes.maps]
    variables = {
        "components": (("time", "component"), modes.components, attributes),
        "loadings": _along_lags(loadings, modes.lags),
        "correlations": _along_lags(correlations, modes.lags),
    }
    if modes.centres:
        phases = np.zeros(modes.loadings.shape, np.float32)
        for row, centres in zip(phases, modes.centres):
            row[centres.columns] = centres.phase
        variables["centres"] = _labelled(modes.maps[0], phases, "")
    return variables


def _along_lags(maps: Sequence[xr.DataArray], lags: Sequence[int]) -> xr.DataArray:
    """Join the maps of each lag along the dimension `lag`. Without lags there is only one."""
    if not lags:
        return maps[0]
    joined = xr.concat(maps, xr.DataArray(lags, dims="lag"))
    return joined.transpose("component", ...)


def _descriptions(method: str, modes: Modes) -> dict[str, Description]:
    """Describe the maps of the loadings and of the plain correlations."""
    loadings = replace(declared.LOADINGS, measures=[declared.loading_measure(modes)])
    descriptions = {"loadings": loadings, "correlations": declared.CORRELATIONS}
    test = ChanceTest()
    if not np.isnan(modes.stability).all():
        is_t_mode = current_call().settings.get("ORIENTATION", "").upper() == "T"
        test = declared.stability_test(is_t_mode)
    return pattern_descriptions(descriptions, method, modes.series.field, test)

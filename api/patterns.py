"""The three decompositions."""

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
from ..core.decomposition.stability import RESAMPLES, Resampling
from ..core.errors import require_choice
from ..core.field import Field
from ..core.indices.table import IndexTable
from ..core.methods import tmode
from ..core.methods.matching.compare import Matching, compare_indices
from ..core.series import Series
from ..core.time.seasons import years_apart
from ..results.declared import patterns as declared
from ..results.description import ChanceTest, Description
from ..results.findings.component_trends import trend_findings
from ..results.findings.components import match_columns, verdicts_of
from .calls import PROGRESS, lags_in, public
from .inputs import Options
from .results import along, apart, dataset
from .sources import XarraySource


@public(Options)
def sata(
    data: xr.DataArray | xr.Dataset,
    count: int = 10,
    *,
    top_percent: float = 0.5,
    orientation: str = "S",
    indices: Any = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    preprocess: str = "standardized",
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
    source, tables = shared.source(data), _tables(shared, indices)
    (series,) = _load([shared.field(source)], count, orientation)
    testing = Resampling(resamples, seed)
    if orientation == "T":
        modes: Modes = tmode.sata_t(series, count, top_percent, PROGRESS, testing)
    else:
        modes = _sata.sata(series, count, top_percent, None, PROGRESS, testing)
    return _result("SATA", modes, source, tables, testing)


@public(Options)
def eof(
    data: xr.DataArray | xr.Dataset,
    count: int = 10,
    *,
    rotation: str = "none",
    loading: str = "correlation",
    orientation: str = "S",
    lag: int | Sequence[int] = (0,),
    indices: Any = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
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
    source = select_lagged_months(shared.sources([("data", data)])[0], lags, shared.months)
    members = _load([shared.field(source)], count, orientation)
    series = lagged_copies(members, lags, shared.months, count, PROGRESS)
    method = tmode.eof_t if orientation == "T" else _eof.eof
    testing = Resampling(resamples, seed)
    modes = method(series, count, rotation, loading, PROGRESS, testing)
    return _result("EOF", modes, source, tables, testing)


@public(Options)
def eot(
    data: xr.DataArray | xr.Dataset,
    count: int = 10,
    *,
    response: xr.DataArray | xr.Dataset | None = None,
    lag: int = 0,
    criterion: str = "correlation",
    indices: Any = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    preprocess: str = "standardized",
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
    sources = shared.sources([("data", data), *[("response", response)] * (response is not None)])
    fields = [shared.field(shared.in_months(sources[0]))]
    if response is not None or lag:
        later = sources[-1] if lag else shared.in_months(sources[-1])
        fields.append(shared.field(shared.in_season(later, -lag), masked=response is None))
    if shared.season:
        lag = years_apart(lag)
    series, *others = _load(fields, count, "S", lag)
    explained, testing = others[0] if others else None, Resampling(resamples, seed)
    modes = _eot.eot(series, count, criterion, explained, PROGRESS, testing, lag)
    found = _result("EOT", modes, sources[0], tables, testing)
    bases = series.cells[np.concatenate([one.columns for one in modes.centres])]
    places = (one[bases] for one in sources[0].grid.degrees)
    found = found.assign(along("component", dict(zip(("base_lon", "base_lat"), places))))
    if modes.response:
        found["response_loadings"] = apart(
            _map(modes.response, modes.response.loadings), "response"
        )
    return found


def _tables(shared: Options, indices: Any) -> list[IndexTable]:
    listed = indices if isinstance(indices, (list, tuple)) else [indices] * (indices is not None)
    return [shared.table(one, "indices") for one in listed]


def _load(fields: Sequence[Field], count: int, orientation: str, lag: int = 0) -> list[Series]:
    require_choice("orientation", orientation, tmode.ORIENTATIONS)
    reserve = reserve_images if orientation == "T" else reserve_matrix
    reserve(fields[0].workspace, min(len(one.source.timeline) for one in fields), count)
    return with_lagged_response(fields, lag, PROGRESS)


def _map(own: LoadingMap, values: np.ndarray, units: str = "1") -> xr.DataArray:
    return own.series.field.grid.labelled(values, own.series.cells, ["component"], units)


def _result(
    method: str,
    modes: Modes,
    source: XarraySource,
    indices: Sequence[IndexTable],
    testing: Resampling,
) -> xr.Dataset:
    if testing.count:
        modes = with_distant_links(modes, PROGRESS)
    series, images = modes.series, isinstance(modes, tmode.MapModes)
    matching = Matching(seed=testing.seed, preparation=series.field.preparation)
    verdicts = verdicts_of(modes, compare_indices(modes.table(method), indices, matching, PROGRESS))
    for sentence in [verdict.words() for verdict in verdicts] + trend_findings(modes, verdicts):
        PROGRESS.log(sentence)
    units = "1" if images else modes.units
    found = {
        "components": (("time", "component"), modes.components, {"units": units} if units else {})
    }
    for name, unit in (
        ("loadings", "standard deviations" if images else "1"),
        ("correlations", "1"),
    ):
        maps = [_map(one, getattr(one, name), unit) for one in modes.maps]
        if modes.lags:
            maps = [
                xr.concat(maps, xr.DataArray(modes.lags, dims="lag")).transpose("component", ...)
            ]
        found[name] = maps[0]
    if modes.centres:
        phases = np.zeros(modes.loadings.shape, np.float32)
        for row, centres in zip(phases, modes.centres):
            row[centres.columns] = centres.phase
        found["centres"] = _map(modes.maps[0], phases, "")
    summary = {**modes.summary(source.grid.areas()[series.cells]), **match_columns(verdicts)}
    coordinates = {"component": modes.names, **source.times.coordinates(series.timeline)}
    descriptions = _descriptions(method, modes, testing)
    return dataset(method, {**found, **along("component", summary)}, coordinates, descriptions)


def _descriptions(method: str, modes: Modes, testing: Resampling) -> dict[str, Description]:
    """Those of the loadings and the plain correlations."""
    field = modes.series.field
    test = declared.STABILITY_TEST if testing.count else ChanceTest()
    loadings = replace(declared.LOADINGS, measures=[declared.loading_measure(modes)])
    descriptions = {"loadings": loadings, "correlations": declared.CORRELATIONS}
    return {
        name: replace(
            description.on_dates(field.timeline),
            title=f"{method} {name} of {field.name}",
            test=test,
        )
        for name, description in descriptions.items()
    }

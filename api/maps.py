"""The statistics of each cell, with their tests against chance."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import require_choice
from ..core.field import Field
from ..core.methods.composite import events
from ..core.methods.composite.composite import BANDS, RESAMPLES, TERCILES, Composite
from ..core.methods.links import maps, shared_trend
from ..core.methods.trend.slope import Trend, slope_units, source_for_trend
from ..core.prepare import METHODS
from ..core.seasonal import seasonal
from ..core.stats import correlation
from ..core.stats.multiple_testing import FALSE_DISCOVERY_RATE
from ..core.time.seasons import season_of
from .calls import PROGRESS, public
from .inputs import Options
from .results import along, cell_maps, dataset

_SLOW = dict.fromkeys(shared_trend.MEASURES, "1")


@public(Options)
def correlate(
    data: xr.DataArray | xr.Dataset,
    index: Any,
    *,
    index_fields: Any = None,
    lag: int = 0,
    method: str = "pearson",
    false_discovery_rate: float = FALSE_DISCOVERY_RATE,
    **options: Any,
) -> xr.Dataset:
    """Correlate and regress every cell on each series of an index, on the dates that both have.

    index: a DataArray, a Dataset, or a pandas Series or DataFrame. `index_fields` picks series.
    lag: in calendar steps, or with a `season` in months. At a positive lag the index comes first.
    method: 'pearson' or 'spearman'.

    Gives `r`, `r2`, `slope`, `intercept`, `p_value` and `significant`, each with the dimension
    `series` and those of a map; and `trend_share`, the part of each map of r that is only a trend,
    a curve or a step on both sides.
    """
    require_choice("method", method, correlation.METHODS)
    shared = Options(**options)
    table = shared.table(index, "index", index_fields)
    field = shared.field(shared.source(data))
    table = maps.prepared_index(field, maps.lagged_index(field, table, [lag]))
    tests = maps.correlation_tests(table, method, PROGRESS)
    statistic = partial(maps.correlation_maps, table.values, method, tests, None)
    slope = f"{field.units} per unit of the index".strip()
    units = {"r": "1", "r2": "1", "slope": slope, "intercept": field.units, "p_value": "1"}
    shared_change = shared_trend.SharedTrend(table.values, table.timeline)
    statistic = partial(maps.with_shared_trend, statistic, shared_change)
    found = cell_maps(field, statistic, {**units, **_SLOW}, "series", false_discovery_rate)
    subjects = [f"the map of r with {name}" for name in table.names]
    found["trend_share"] = _trend_shares(field, found, subjects, shared.detrend)
    return dataset("correlate", found, {"series": list(table.names)})


def _trend_shares(
    field: Field, maps: dict[str, xr.DataArray], subjects: list[str], detrended: bool
) -> xr.DataArray:
    """Takes the `_SLOW` maps out of `maps`, and warns of any band that is mostly a shared trend."""
    squares, products = (maps.pop(name) for name in _SLOW)
    shares = []
    for subject, *pair in zip(subjects, squares, products):
        values = np.array([field.grid.flat(band, "data") for band in pair])
        analysed = ~np.isnan(values[0])
        share = shared_trend.slow_share(
            values[0, analysed], values[1, analysed], field.weights[analysed]
        )
        if share >= shared_trend.MOSTLY:
            PROGRESS.warn(shared_trend.shared_trend_words(subject, share, detrended))
        shares.append(share)
    return xr.DataArray(shares, dims=squares.dims[0], attrs={"units": "1"})


@public(Options, without=["months"])
def composite(
    data: xr.DataArray | xr.Dataset,
    index: Any = None,
    *,
    season: Any = "",
    index_fields: Any = None,
    lag: int = 0,
    sigma: float = 0.5,
    threshold: float | None = None,
    positive_years: Any = "",
    negative_years: Any = "",
    false_discovery_rate: float = FALSE_DISCOVERY_RATE,
    resamples: int = RESAMPLES,
    seed: int = 0,
    **options: Any,
) -> xr.Dataset:
    """The typical `season`, as 'SON', in each phase of an index, or in listed years.

    lag: the index is taken for the season moved so many months earlier.
    sigma, threshold: events lie so many deviations from the mean, or else at ± this value.

    Gives `anomaly`, `p_value`, `significant`, `percent_of_normal` and `terciles` along `phase`
    (positive, negative, difference), and the events' `event_year`, `event_phase` and so on.
    `phase_name` has the phases' own names, as El Niño, and `trend_share` is as for `correlate`.
    For amounts such as rain in mm, the anomaly is that of the season's total.
    """
    shared, listed = Options(**options), (positive_years, negative_years)
    require_choice("preprocess", shared.preprocess, METHODS)
    events.require_one_kind(index is not None, listed)
    source = seasonal(shared.source(data), season, progress=PROGRESS)
    field_of = partial(shared.field, method="none")
    if index is None:
        field = field_of(source)
        phases = events.listed_events(field, listed)
    else:
        table, limits = shared.table(index, "index", index_fields), (sigma, threshold)
        field, phases = events.indexed_events(
            source, field_of, table, lag, limits, shared.detrend, PROGRESS
        )
    phases.check(PROGRESS)
    scaled = shared.preprocess in ("standardized", "zscore")
    units = {"anomaly": "standard deviations" if scaled else field.units}
    units.update(
        {"p_value": "1"} if resamples else {}, percent_of_normal="percent", terciles="percent"
    )
    statistic = Composite(phases, shared.detrend, scaled, resamples, seed, shared.min_valid)
    found = cell_maps(field, statistic, {**units, **_SLOW}, "phase", false_discovery_rate)
    subjects = [f"the composite of {label} years" for label in phases.band_labels]
    found["trend_share"] = _trend_shares(field, found, subjects, shared.detrend)
    thirds = [found["terciles"][first :: len(TERCILES)] for first in range(len(TERCILES))]
    found["terciles"] = xr.concat(thirds, xr.DataArray(list(TERCILES), dims="tercile"))
    for name in ("percent_of_normal", "terciles"):  # a difference has neither
        found[name] = found[name].pad(phase=(0, 1), keep_attrs=True).transpose("phase", ...)
    listing = {f"event_{name}": values for name, values in phases.columns().items()}
    coordinates = {"phase": BANDS, "phase_name": ("phase", phases.band_labels)}
    result = dataset("composite", {**found, **along("event", listing)}, coordinates)
    return result.assign_attrs(season=season_of(field.timeline).name)


@public(Options, without=["preprocess", "detrend"])
def trend(
    data: xr.DataArray | xr.Dataset,
    *,
    season: Any = "",
    method: str = "theil-sen",
    tau: bool = False,
    false_discovery_rate: float = FALSE_DISCOVERY_RATE,
    **options: Any,
) -> xr.Dataset:
    """How fast each cell changes through the years, apart from its seasonal cycle.

    season: as 'SON', for the trend of that season's means.
    method: 'theil-sen' or 'least squares'.

    Gives maps of the `slope` per decade, `p_value`, `significant`, and if asked Kendall's `tau`.
    All describe the yearly means.
    """
    shared = Options(**options)
    source = source_for_trend(shared.source(data), season, shared.months, PROGRESS)
    field = shared.field(source, method="anomalies")
    statistic = Trend(field.timeline, method, tau, field.workspace)
    statistic.check(PROGRESS)
    units = {"slope": slope_units(source), "p_value": "1"}
    units.update({"tau": "1"} if tau else {})
    found = cell_maps(field, statistic, units, "_band", false_discovery_rate)
    return dataset("trend", {name: maps[0] for name, maps in found.items()}, {})

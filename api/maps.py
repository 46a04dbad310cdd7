"""The statistics of each cell, with their tests against chance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..core.field import Field
from ..core.indices.table import IndexTable
from ..core.methods.composite import events
from ..core.methods.composite.composite import BANDS, TERCILES, Composite
from ..core.methods.composite.phases import Phases
from ..core.methods.links import maps, shared_trend
from ..core.methods.trend.slope import Trend, slope_units, source_for_trend
from ..core.seasonal import seasonal
from ..core.time.seasons import season_of
from ..results.declared import composite as declared_composite
from ..results.declared import links
from ..results.declared import trend as declared_trend
from ..results.declared.options import CompositeOptions, CorrelateOptions, TrendOptions
from ..results.description import Description, Pairing
from ..results.option import options_in
from .calls import PROGRESS, public
from .inputs import Options
from .results import along, cell_maps, dataset, with_test
from .subjects import paired_subject, subject_of

# The maps from which a shared trend's part is found, with their units. They are not returned.
_TREND_MAP_UNITS = dict.fromkeys(shared_trend.MEASURES, "1")


@public(Options, declared=options_in(CorrelateOptions))
def correlate(
    data: xr.DataArray | xr.Dataset,
    index: Any,
    *,
    index_fields: Any = None,
    lag: int = CorrelateOptions.LAG.default,
    method: str = CorrelateOptions.METHOD.default,
    false_discovery_rate: float = CorrelateOptions.FALSE_DISCOVERY_RATE.default,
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
    shared = Options(**options)
    table = shared.table(index, "index", index_fields)
    field = shared.field(shared.source(data))
    subject = paired_subject(field, table)
    table = maps.prepared_index(field, maps.lagged_index(field, table, [lag]))

    tests = maps.correlation_tests(table, method, PROGRESS)
    statistic = partial(maps.correlation_maps, table.values, method, tests, None)
    shared_change = shared_trend.SharedTrend(table.values, table.timeline)
    statistic = partial(maps.with_shared_trend, statistic, shared_change)
    descriptions = {
        cell_map.name: cell_map.describe(subject, field.units)
        for cell_map in links.CORRELATION_MAPS
    }
    units = {
        "r": "1",
        "r2": "1",
        "slope": descriptions["slope"].units,
        "intercept": descriptions["intercept"].units,
        "p_value": "1",
        **_TREND_MAP_UNITS,
    }
    variables = cell_maps(field, statistic, units, "series", false_discovery_rate)
    map_names = [f"the map of r with {name}" for name in table.labels]
    variables["trend_share"] = _pop_trend_shares(field, variables, map_names, shared.detrend)

    descriptions = with_test(descriptions, links.TEST_NAME, false_discovery_rate, subject)
    descriptions = paired_with_index(descriptions, table, lag, shared)
    return dataset("correlate", variables, {"series": list(table.names)}, descriptions)


def paired_with_index(
    descriptions: Mapping[str, Description], index: IndexTable, lag: int, shared: Options
) -> dict[str, Description]:
    """Descriptions with the lag, the dates and the phases of an index on the data's dates."""
    by_season = bool(shared.season)
    return {
        name: description.paired_with(index, [lag], by_season)
        for name, description in descriptions.items()
    }


def _pop_trend_shares(
    field: Field, variables: dict[str, xr.DataArray], map_names: Sequence[str], detrended: bool
) -> xr.DataArray:
    """The part of each band that is only a shared trend, with a warning where that is most of it.

    The maps that tell it are taken out of `variables`. `map_names` word the bands for the warning.
    """
    squares, products = (variables.pop(name) for name in _TREND_MAP_UNITS)
    shares = []
    for map_name, band_squares, band_products in zip(map_names, squares, products):
        cell_squares = field.grid.flat(band_squares, "data")
        cell_products = field.grid.flat(band_products, "data")
        analysed = ~np.isnan(cell_squares)
        share = shared_trend.slow_share(
            cell_squares[analysed], cell_products[analysed], field.weights[analysed]
        )
        if share >= shared_trend.MOSTLY:
            PROGRESS.warn(shared_trend.shared_trend_words(map_name, share, detrended))
        shares.append(share)
    return xr.DataArray(shares, dims=squares.dims[0], attrs={"units": "1"})


@public(Options, without=["months"], declared=options_in(CompositeOptions))
def composite(
    data: xr.DataArray | xr.Dataset,
    index: Any = None,
    *,
    season: Any = "",
    index_fields: Any = None,
    lag: int = CompositeOptions.LAG.default,
    sigma: float = CompositeOptions.SIGMA.default,
    threshold: float | None = CompositeOptions.THRESHOLD.default,
    positive_years: Any = "",
    negative_years: Any = "",
    false_discovery_rate: float = CompositeOptions.FALSE_DISCOVERY_RATE.default,
    resamples: int = CompositeOptions.RESAMPLES.default,
    seed: int = CompositeOptions.SEED.default,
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
    shared = Options(**options)
    listed_years = (positive_years, negative_years)
    events.require_one_kind(index is not None, listed_years)
    source = seasonal(shared.source(data), season, progress=PROGRESS)
    is_total = source.summary.total
    field_of = partial(shared.field, method="none")
    if index is None:
        field = field_of(source)
        phases = events.listed_events(field, listed_years)
        subject = f"{subject_of(field)} in listed years"
    else:
        table = shared.table(index, "index", index_fields)
        field, phases = events.indexed_events(
            source, field_of, table, lag, (sigma, threshold), shared.detrend, PROGRESS
        )
        subject = paired_subject(field, table, "by")
    phases.check(PROGRESS)

    standardized = shared.preprocess in ("standardized", "zscore")
    units = {"anomaly": "standard deviations" if standardized else field.units}
    if resamples:
        units["p_value"] = "1"
    units.update(percent_of_normal="percent", terciles="percent", **_TREND_MAP_UNITS)
    statistic = Composite(phases, shared.detrend, standardized, resamples, seed, shared.min_valid)
    variables = cell_maps(field, statistic, units, "phase", false_discovery_rate)
    map_names = [f"the composite of {label} years" for label in phases.band_labels]
    variables["trend_share"] = _pop_trend_shares(field, variables, map_names, shared.detrend)
    variables["terciles"] = _along_terciles(variables["terciles"])
    for name in ("percent_of_normal", "terciles"):  # a difference has neither
        padded = variables[name].pad(phase=(0, 1), keep_attrs=True)
        variables[name] = padded.transpose("phase", ...)
    event_columns = {f"event_{name}": values for name, values in phases.columns().items()}
    variables.update(along("event", event_columns))

    rate = false_discovery_rate if resamples else None
    descriptions = _composite_descriptions(subject, phases, lag, rate, is_total)
    coordinates = {"phase": BANDS, "phase_name": ("phase", phases.band_labels)}
    result = dataset("composite", variables, coordinates, descriptions)
    return result.assign_attrs(season=season_of(field.timeline).name)


def _along_terciles(odds: xr.DataArray) -> xr.DataArray:
    """From a band for each phase and tercile, phase by phase, to a dimension for each."""
    by_tercile = [odds[first :: len(TERCILES)] for first in range(len(TERCILES))]
    return xr.concat(by_tercile, xr.DataArray(list(TERCILES), dims="tercile"))


def _composite_descriptions(
    subject: str, phases: Phases, lag: int, rate: float | None, is_total: bool
) -> dict[str, Description]:
    """`rate` is the false discovery rate, or None if there was no test."""
    descriptions = {
        "anomaly": replace(declared_composite.anomaly(is_total), title=f"Composite of {subject}"),
        "percent_of_normal": replace(
            declared_composite.PERCENT_OF_NORMAL, title=f"Percent of normal of {subject}"
        ),
        "terciles": replace(declared_composite.TERCILE_ODDS, title=f"Odds of {subject}"),
    }
    if rate is not None:
        test_name = declared_composite.TEST_NAME
        descriptions = with_test(descriptions, test_name, rate, f"the composite of {subject}")
        sentence = declared_composite.SIGNIFICANT.sentence
        descriptions["significant"] = replace(descriptions["significant"], sentence=sentence)
    pairing = Pairing.of_lags(BANDS, [lag], "month")
    return {
        name: declared_composite.with_events(replace(description, pairing=pairing), phases)
        for name, description in descriptions.items()
    }


@public(Options, without=["preprocess", "detrend"], declared=options_in(TrendOptions))
def trend(
    data: xr.DataArray | xr.Dataset,
    *,
    season: Any = "",
    method: str = TrendOptions.METHOD.default,
    tau: bool = False,
    false_discovery_rate: float = TrendOptions.FALSE_DISCOVERY_RATE.default,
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
    if tau:
        units["tau"] = "1"
    one_band_maps = cell_maps(field, statistic, units, "_band", false_discovery_rate)
    variables = {name: bands[0] for name, bands in one_band_maps.items()}

    descriptions = {
        cell_map.name: cell_map.describe(subject_of(field))
        for cell_map in (declared_trend.SLOPE, declared_trend.TAU)
    }
    subject = f"the trend of {subject_of(field)}"
    descriptions = with_test(descriptions, declared_trend.TEST_NAME, false_discovery_rate, subject)
    descriptions = {name: value.on_dates(field.timeline) for name, value in descriptions.items()}
    return dataset("trend", variables, {}, descriptions)

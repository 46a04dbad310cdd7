"""Association patterns between variables and events."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError
from ..core.field import on_common_dates
from ..core.indices.catalogue import Identity
from ..core.indices.phase_names import phase_names
from ..core.methods.eomsap.fields import MEASURES, Associations
from ..core.methods.eomsap.miner import Thresholds
from ..core.methods.eomsap.search import Levels, SearchSettings, pattern_table, quantize_sources
from ..core.prepare import Preparation
from ..core.runtime import limits
from ..results.declared.options import EomsapOptions
from ..results.declared.patterns import RULES_TEST
from ..results.description import ChanceTest, Description
from ..results.option import options_in
from .calls import PROGRESS, public
from .inputs import Options, named_inputs
from .places import Places
from .results import along, dataset

_MEASURE_UNITS = {"support": "percent", "confidence": "percent", "lift": "1"}


@public(Options, declared=options_in(EomsapOptions))
def eomsap(
    inputs: Any,
    index: Any = None,
    *,
    index_fields: Any = None,
    core: xr.DataArray | xr.Dataset | None = None,
    confidence: float = EomsapOptions.CONFIDENCE.default,
    support: float = EomsapOptions.SUPPORT.default,
    lift: float = EomsapOptions.LIFT.default,
    sigma: float = EomsapOptions.SIGMA.default,
    index_sigma: float = EomsapOptions.INDEX_SIGMA.default,
    search: str = EomsapOptions.SEARCH.default,
    lag: int = EomsapOptions.LAG.default,
    resamples: int = EomsapOptions.RESAMPLES.default,
    seed: int = EomsapOptions.SEED.default,
    preprocess: str = EomsapOptions.PREPROCESS.default,
    **options: Any,
) -> xr.Dataset:
    """Map which variables rise or drop together during an index's high and low events.

    inputs: the variables, on one grid: a Dataset, a list, or a dictionary by name.
    core: in place of `index`, a field whose cells each have their own events.
    confidence, support: the least, in percent. lift: the least.
    sigma, index_sigma: the thresholds of the variables and of the events, in standard deviations.

    Gives the table of all patterns along `value`, with their `p`, the name of their `phase`, and
    whether they are mostly a `shared_trend`. `positive_map` and `negative_map` are for the index's
    high and low values, which for SOI are La Niña and El Niño. They have the `value` of each cell's
    leading pattern among those that beat chance, or 0.
    `confidence_maps`, `support_maps` and `lift_maps` have the widest of those, along `mapped`.
    """
    shared = Options(preprocess=preprocess, **options)
    variables = named_inputs(inputs, "inputs")
    thresholds = Thresholds(support, confidence, lift, search)
    if (index is None) == (core is None):
        raise TeleconnectError("Events need one source. Give either `index` or `core`.")
    if not variables:
        raise TeleconnectError("`inputs` has no variable with dates. Give at least one.")

    table = None
    if core is None:
        table = shared.table(index, "index", index_fields).require_one_series()
        sources = shared.sources(variables, grid=True)
        leader = 0
    else:
        sources = shared.sources([*variables, ("core", core)], grid=True)
        leader = len(variables)
    in_season = [shared.in_season(shared.in_months(source)) for source in sources]
    aligned = on_common_dates(in_season, PROGRESS, leader)

    preparation = Preparation(preprocess, shared.detrend)
    settings = SearchSettings(preparation, sigma, index_sigma, lag, resamples, seed)
    levels = quantize_sources(aligned, table, shared.field, settings, PROGRESS)
    associations = levels.find_patterns(thresholds, PROGRESS)
    if table is None:
        phases = phase_names(sources[-1].name, Identity())
    else:
        series_name = table.names[0]
        phases = phase_names(series_name, table.identities[series_name])
    return _result(levels, associations, phases, sources[0].grid)


def _result(
    levels: Levels, associations: Associations, phases: Mapping[int, str], grid: Places
) -> xr.Dataset:
    """Gather the table of patterns and their maps. `phases` names the events +1 and -1."""
    columns = pattern_table(levels.names, associations, phases)
    is_mapped = ~np.isnan(columns.pop("band"))
    for name in ("pattern", "phase"):
        columns[name] = np.array(columns[name], str)
    maps = _maps(associations, phases, grid)
    variables = {**along("value", columns), **maps}
    coordinates = {"value": columns["value"], "mapped": columns["value"][is_mapped]}

    test = RULES_TEST if associations.tested else ChanceTest()
    description = Description(phases=(phases[1], phases[-1]), test=test)
    description = description.on_dates(levels.field.timeline)
    return dataset("EOMSAP", variables, coordinates, dict.fromkeys(maps, description))


def _maps(
    associations: Associations, phases: Mapping[int, str], grid: Places
) -> dict[str, xr.DataArray]:
    """Map each cell's leading pattern in either event, and the measures of the widest patterns."""
    maps = {}
    for name, event in (("positive_map", 1), ("negative_map", -1)):
        leading = associations.leading(event)
        maps[name] = grid.labelled(np.where(leading < 0, np.nan, leading))
        maps[name].attrs["long_name"] = f"Patterns during {phases[event]}"
    widest = associations.mapped_patterns[: limits.PATTERN_BANDS]
    for measure in MEASURES:
        bands = [pattern.map(measure, grid.size) for pattern in widest]
        values = np.reshape(bands, (len(bands), grid.size))
        maps[f"{measure}_maps"] = grid.labelled(values, None, ["mapped"], _MEASURE_UNITS[measure])
    return maps

"""Association patterns between variables and events."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError
from ..core.field import on_common_dates
from ..core.indices.catalogue import Identity
from ..core.indices.phase_names import phase_names
from ..core.methods.eomsap.fields import MEASURES
from ..core.methods.eomsap.miner import Thresholds
from ..core.methods.eomsap.search import SearchSettings, pattern_table, quantize_sources
from ..core.prepare import Preparation
from ..core.runtime import limits
from ..results.declared.patterns import RULES_TEST
from ..results.description import ChanceTest, Description
from .calls import PROGRESS, public
from .inputs import Options, named_inputs
from .results import along, dataset


@public(Options)
def eomsap(
    inputs: Any,
    index: Any = None,
    *,
    index_fields: Any = None,
    core: xr.DataArray | xr.Dataset | None = None,
    confidence: float = 75,
    support: float = 5,
    lift: float = 1,
    sigma: float = 1,
    index_sigma: float = 1,
    search: str = "paper",
    lag: int = 0,
    resamples: int = 499,
    seed: int = 0,
    preprocess: str = "zscore",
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
    shared, given = Options(preprocess=preprocess, **options), named_inputs(inputs, "inputs")
    thresholds = Thresholds(support, confidence, lift, search)
    if (index is None) == (core is None):
        raise TeleconnectError("Events need one source. Give either `index` or `core`.")
    if not given:
        raise TeleconnectError("`inputs` has no variable with dates. Give at least one.")
    table = (
        None if index is None else shared.table(index, "index", index_fields).require_one_series()
    )
    sources = shared.sources([*given, *[("core", core)] * (core is not None)], grid=True)
    leader = 0 if core is None else len(given)
    chosen = [shared.in_season(shared.in_months(one)) for one in sources]
    grid = sources[0].grid
    aligned = on_common_dates(chosen, PROGRESS, leader)
    settings = SearchSettings(
        Preparation(preprocess, shared.detrend), sigma, index_sigma, lag, resamples, seed
    )
    levels = quantize_sources(aligned, table, shared.field, settings, PROGRESS)
    result = levels.find_patterns(thresholds, PROGRESS)
    if table is None:
        phases = phase_names(sources[-1].name, Identity())
    else:
        phases = phase_names(table.names[0], table.identities[table.names[0]])
    patterns = pattern_table(levels.names, result, phases)
    mapped = patterns["value"][~np.isnan(patterns.pop("band"))]
    texts = {name: np.array(patterns[name], str) for name in ("pattern", "phase")}
    found = along("value", {**patterns, **texts})
    for name, event in (("positive_map", 1), ("negative_map", -1)):
        leading = result.leading(event)
        found[name] = grid.labelled(np.where(leading < 0, np.nan, leading))
        found[name].attrs["long_name"] = f"Patterns during {phases[event]}"
    for measure, units in zip(MEASURES, ("percent", "percent", "1")):
        maps = [
            one.map(measure, grid.size) for one in result.mapped_patterns[: limits.PATTERN_BANDS]
        ]
        own = np.reshape(maps, (len(maps), grid.size))
        found[f"{measure}_maps"] = grid.labelled(own, None, ["mapped"], units)
    description = Description(
        phases=(phases[1], phases[-1]), test=RULES_TEST if result.tested else ChanceTest()
    ).on_dates(levels.field.timeline)
    map_names = ["positive_map", "negative_map", *(f"{measure}_maps" for measure in MEASURES)]
    coordinates = {"value": patterns["value"], "mapped": mapped}
    return dataset("EOMSAP", found, coordinates, dict.fromkeys(map_names, description))

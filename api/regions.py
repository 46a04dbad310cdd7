"""The SOM of correlation maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..core.methods.som import organise
from ..core.methods.som.lattice import Lattice
from ..core.methods.som.region_tests import assess_regions, warn_of_months
from ..core.methods.som.trends import pattern_trend_percent
from ..results.declared import patterns as declared
from ..results.declared.options import SomOptions
from ..results.description import ChanceTest
from ..results.option import options_in
from .calls import PROGRESS, lags_in, public
from .inputs import Options, named_inputs
from .results import along, apart, dataset, pattern_descriptions
from .sources import XarraySource

_DESCRIPTIONS = {
    "regions": declared.SOM_REGIONS,
    "units": declared.SOM_UNITS,
    "stability": declared.SOM_STABILITY,
    "patterns": declared.SOM_PATTERNS,
}


@public(Options, declared=options_in(SomOptions))
def correlation_som(
    data: xr.DataArray | xr.Dataset,
    clusters: int = SomOptions.CLUSTERS.default,
    *,
    targets: Any = None,
    rows: int = SomOptions.ROWS.default,
    columns: int = SomOptions.COLUMNS.default,
    topology: str = SomOptions.TOPOLOGY.default,
    neighbourhood: str = SomOptions.NEIGHBOURHOOD.default,
    initialisation: str = SomOptions.INITIALISATION.default,
    linkage: str = SomOptions.LINKAGE.default,
    method: str = SomOptions.METHOD.default,
    lag: int | str | Sequence[int] = SomOptions.LAG.default,
    engine: str = SomOptions.ENGINE.default,
    epochs: int = SomOptions.EPOCHS.default,
    resamples: int = SomOptions.RESAMPLES.default,
    seed: int = SomOptions.SEED.default,
    stability: bool = False,
    **options: Any,
) -> xr.Dataset:
    """Divide a field into regions whose cells have similar correlation maps.

    targets: further fields to correlate with, on any grids: a list, or a dictionary by name.
        `mask`, `extent` and given weights are not for them.
    lag: in calendar steps. At a positive lag the base point comes first.
    stability: whether to map how often each cell stays with its region.

    Gives maps of the `regions` and best matching `units`, from 1; each cluster's `patterns`, along
    `lag` too if there is any but 0; and the summary, with `stability_percent`, `remote_p` and
    `trend_percent`, from 50 of which a pattern is mostly a shared trend. A target named rain adds
    `rain_patterns`, on `rain_lat` and so on.
    """
    shared = Options(**options)
    lags = list(dict.fromkeys(lags_in(lag)))  # each once, in the order given
    lattice = Lattice(rows, columns, topology)
    settings = organise.SomSettings(
        lattice, clusters, neighbourhood, initialisation, linkage, engine, epochs, seed
    )
    sources = shared.sources([("data", data), *named_inputs(targets, "targets")])
    field = shared.field(shared.in_months(sources[0]))
    target_fields = [shared.field(shared.in_months(source), masked=False) for source in sources[1:]]

    som = organise.correlation_som(field, settings, method, lags, PROGRESS, target_fields)
    warn_of_months(som, shared.months, PROGRESS)
    patterns = som.maps.draw(som.cluster_means)
    region_stability, links = assess_regions(som, patterns, resamples, stability, PROGRESS)

    grid = field.grid
    cells = som.maps.base.cells
    variables = {
        "regions": grid.labelled(som.assignment.clusters + 1.0, cells),
        "units": grid.labelled(som.assignment.units + 1.0, cells),
    }
    if stability:
        variables["stability"] = grid.labelled(
            region_stability.cell_percent, cells, units="percent"
        )
    variables.update(_pattern_maps(som, patterns, sources, lags))

    summary = som.summary()
    summary["stability_percent"] = region_stability.percent
    summary["remote_r"] = links.r
    summary["remote_p"] = links.p
    summary["trend_percent"] = pattern_trend_percent(som, patterns, PROGRESS)
    variables.update(along("cluster", summary))
    test = declared.REGIONS_TEST if region_stability.measured else ChanceTest()
    descriptions = pattern_descriptions(_DESCRIPTIONS, "SOM", field, test)
    coordinates = {"cluster": summary["cluster"]}
    return dataset("correlation-map SOM", variables, coordinates, descriptions)


def _pattern_maps(
    som: organise.Som, patterns: np.ndarray, sources: Sequence[XarraySource], lags: Sequence[int]
) -> dict[str, xr.DataArray]:
    """Cut the clusters' `patterns`, (clusters, cells of all parts), into a variable for each input.

    The parts run input by input, and within each input lag by lag.
    """
    variables = {}
    for number, source in enumerate(sources):
        first_part = number * len(lags)
        lag_maps = []
        for part in som.maps.parts[first_part : first_part + len(lags)]:
            values = patterns[:, part.span]
            lag_maps.append(source.grid.labelled(values, part.series.cells, ["cluster"], "1"))
        maps = lag_maps[0]
        if any(lags):
            maps = xr.concat(lag_maps, xr.DataArray(lags, dims="lag"))
        maps = maps.transpose("cluster", ...)
        if number == 0:
            variables["patterns"] = maps
        else:
            variables[f"{source.name}_patterns"] = apart(maps, source.name)
    return variables

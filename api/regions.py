"""The SOM of correlation maps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import xarray as xr

from ..core.field import Field
from ..core.methods.som import organise
from ..core.methods.som.lattice import Lattice
from ..core.methods.som.region_tests import assess_regions, warn_of_months
from ..core.methods.som.trends import pattern_trend_percent
from ..results.declared import patterns as declared
from ..results.description import ChanceTest, Description
from .calls import PROGRESS, lags_in, public
from .inputs import Options, named_inputs
from .results import along, apart, dataset


@public(Options)
def correlation_som(
    data: xr.DataArray | xr.Dataset,
    clusters: int = 24,
    *,
    targets: Any = None,
    rows: int = 15,
    columns: int = 20,
    topology: str = Lattice().topology,
    neighbourhood: str = "epanechnikov",
    initialisation: str = "linear",
    linkage: str = "ward",
    method: str = "pearson",
    lag: int | Sequence[int] = (0,),
    engine: str = "batch",
    epochs: int = 30,
    resamples: int = 30,
    seed: int = 0,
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
    shared, lags = Options(**options), list(dict.fromkeys(lags_in(lag)))
    kinds = neighbourhood, initialisation, linkage, engine, epochs, seed
    settings = organise.SomSettings(Lattice(rows, columns, topology), clusters, *kinds)
    sources = shared.sources([("data", data), *named_inputs(targets, "targets")])
    field, *others = (shared.field(shared.in_months(one), one is sources[0]) for one in sources)
    som = organise.correlation_som(field, settings, method, lags, PROGRESS, others)
    warn_of_months(som, shared.months, PROGRESS)
    patterns = som.maps.draw(som.cluster_means)
    held, links = assess_regions(som, patterns, resamples, stability, PROGRESS)
    grid, cells, placed = field.grid, som.maps.base.cells, som.assignment
    found = {
        "regions": grid.labelled(placed.clusters + 1.0, cells),
        "units": grid.labelled(placed.units + 1.0, cells),
    }
    if stability:
        found["stability"] = grid.labelled(held.cell_percent, cells, units="percent")
    for number, source in enumerate(sources):
        maps = [
            source.grid.labelled(patterns[:, part.span], part.series.cells, ["cluster"], "1")
            for part in som.maps.parts[number * len(lags) :][: len(lags)]
        ]
        own = xr.concat(maps, xr.DataArray(lags, dims="lag")) if any(lags) else maps[0]
        own = own.transpose("cluster", ...)
        if number:
            found[f"{source.name}_patterns"] = apart(own, source.name)
        else:
            found["patterns"] = own
    summary = som.summary()
    summary.update(stability_percent=held.percent, remote_r=links.r, remote_p=links.p)
    summary["trend_percent"] = pattern_trend_percent(som, patterns, PROGRESS)
    found.update(along("cluster", summary))
    descriptions = _descriptions(field, bool(resamples))
    return dataset("correlation-map SOM", found, {"cluster": summary["cluster"]}, descriptions)


def _descriptions(field: Field, tested: bool) -> dict[str, Description]:
    test = declared.STABILITY_TEST if tested else ChanceTest()
    descriptions = {
        "regions": declared.SOM_REGIONS,
        "units": declared.SOM_UNITS,
        "stability": declared.SOM_STABILITY,
        "patterns": declared.SOM_PATTERNS,
    }
    return {
        name: replace(
            description.on_dates(field.timeline), title=f"SOM {name} of {field.name}", test=test
        )
        for name, description in descriptions.items()
    }
